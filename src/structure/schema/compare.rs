//! Tells the violations that an edit caused from those that were there.
//!
//! Invariant: each old violation excuses at most one new one, of the same rule under the same
//! keys. Lines never matter, and a list index matters only while the list keeps its length.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::Checked;
use super::explain::Violation;
use crate::structure::document::{Document, Id, Kind};

/// The ways in which two violations can be the same, the surest first.
#[derive(Clone, Copy)]
enum Likeness {
    /// The value is as it was, wherever it is now.
    Content,
    /// Something inside the value changed, and it is where it was.
    Position,
    /// Something inside the value changed, and a list above it grew or shrank.
    Shifted,
}

/// For each violation of `new`, whether `old` had it.
pub fn preexisting(old: &Checked, new: &Checked) -> Vec<bool> {
    let (mut old_side, mut new_side) = (Side::new(old), Side::new(new));
    for likeness in [Likeness::Content, Likeness::Position, Likeness::Shifted] {
        let mut waiting: HashMap<_, Vec<usize>> = HashMap::new();
        for (index, print) in old_side.unmatched(likeness) {
            waiting.entry(print).or_default().push(index);
        }
        for (index, print) in new_side.unmatched(likeness) {
            let Some(candidates) = waiting.get_mut(&print) else { continue };
            let lengths = |side: &Side, index: usize| side.lists(index).map(|(_, length)| length).collect::<Vec<_>>();
            let fits = |&mut old_index: &mut usize| {
                !matches!(likeness, Likeness::Shifted) || lengths(&old_side, old_index) != lengths(&new_side, index)
            };
            if let Some(old_index) = candidates.pop_if(fits) {
                (old_side.matched[old_index], new_side.matched[index]) = (true, true);
            }
        }
    }
    new_side.matched
}

struct Side<'c, 't> {
    checked: &'c Checked<'t>,
    matched: Vec<bool>,
    digests: HashMap<Id, u64>,
}

impl<'c, 't> Side<'c, 't> {
    fn new(checked: &'c Checked<'t>) -> Self {
        Self { checked, matched: vec![false; checked.violations.len()], digests: HashMap::new() }
    }

    /// The violations that are not matched yet and can be by `likeness`, each with a fingerprint.
    fn unmatched(&mut self, likeness: Likeness) -> Vec<(usize, u64)> {
        let document = &self.checked.document;
        let mut prints = Vec::new();
        for (index, Violation { node, route, rule, is_about_key, .. }) in self.checked.violations.iter().enumerate() {
            // One wrong scalar in the place of another is a new mistake.
            let is_scalar = !is_about_key && document.node(document.target(*node)).layout().is_none();
            let mut hasher = DefaultHasher::new();
            (route, rule).hash(&mut hasher);
            match likeness {
                _ if self.matched[index] => continue,
                Likeness::Content => digest(document, *node, &mut self.digests).hash(&mut hasher),
                _ if is_scalar => continue,
                Likeness::Position => self.lists(index).for_each(|(at, _)| at.hash(&mut hasher)),
                Likeness::Shifted => {}
            }
            prints.push((index, hasher.finish()));
        }
        prints
    }

    /// The index and the length of each list, or stream of documents, that a violation is in.
    fn lists(&self, index: usize) -> impl Iterator<Item = (usize, usize)> {
        let document = &self.checked.document;
        document.ancestry(self.checked.violations[index].node).filter_map(|id| match document.node(id).parent {
            None => Some((document.position(id), document.roots.len())),
            Some(list) => {
                document.node(list).is_list().then(|| (document.position(id), document.node(list).children.len()))
            }
        })
    }
}

/// A hash of the data at `id`, whatever its layout and quoting.
fn digest(document: &Document, id: Id, known: &mut HashMap<Id, u64>) -> u64 {
    if let Some(&digest) = known.get(&id) {
        return digest;
    }
    let mut hasher = DefaultHasher::new();
    match document.node(id).kind {
        Kind::String(_) => document.node(id).text.hash(&mut hasher),
        Kind::Map(_) | Kind::List(_) => {
            for &child in document.node(id).children {
                (document.node(child).key, digest(document, child, known)).hash(&mut hasher);
            }
        }
        _ => (0, &document.text[document.node(id).value.clone()]).hash(&mut hasher),
    }
    *known.entry(id).or_insert(hasher.finish())
}
