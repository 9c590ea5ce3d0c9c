//! Turns a format's proposed fixes into a repair.
//!
//! Invariant: a repair is offered only for a file that is checked and broken, and only if the
//! result has no problem at all.

use std::ops::Range;

use crate::gate::Gate;
use crate::scan::{Source, Text};
use crate::{Format, Subject, change, disguise, stack};

/// Edits that make a broken file valid without changing its data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repair {
    /// Each range and its replacement, sorted and disjoint.
    pub edits: Vec<(Range<usize>, String)>,
    /// What the edits do, such as "remove 2 trailing commas".
    pub description: String,
}

impl Repair {
    /// `text` with the edits made.
    pub fn apply(&self, text: &[u8]) -> Vec<u8> {
        change::splice(text, self.edits.iter().map(|(range, new)| (range.clone(), new.as_bytes())))
    }
}

/// A kind of fix in words: a verb, and a noun whose plural takes an `s`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Remedy(pub &'static str, pub &'static str);

pub(crate) const ADD_COMMA: Remedy = Remedy("add", "missing comma");
pub(crate) const REQUOTE: Remedy = Remedy("requote", "string");

pub(crate) struct Fix {
    pub range: Range<usize>,
    pub text: String,
    pub remedy: Remedy,
}

impl Fix {
    pub fn new(range: Range<usize>, text: impl Into<String>, remedy: Remedy) -> Self {
        Self { range, text: text.into(), remedy }
    }
}

pub(crate) fn propose(subject: &Subject, format: Format, bytes: &[u8]) -> Option<Repair> {
    let gate = Gate::new(subject, format);
    let text = Text::new(bytes);
    let source = Source::new(subject, text.as_str(), 0);
    let mut fixes = stack::guard(bytes, format.0.stack_per_token, || (format.0.fixes)(&source)).ok()?;
    fixes.sort_by_key(|fix| (fix.range.start, fix.range.end));
    if fixes.is_empty() || fixes.windows(2).any(|pair| pair[0].range.end > pair[1].range.start) {
        return None;
    }
    let scan = gate.glance(&text);
    if scan.is_clean() || disguise::stand_in(bytes).is_some() || disguise::of(&gate, &text, &scan).is_some() {
        return None;
    }
    let description = describe(&fixes);
    let edits = fixes.into_iter().map(|fix| (fix.range, fix.text)).collect();
    let repair = Repair { edits, description };
    gate.glance(&Text::new(&repair.apply(bytes))).is_clean().then_some(repair)
}

fn describe(fixes: &[Fix]) -> String {
    let mut counts: Vec<(Remedy, usize)> = Vec::new();
    for fix in fixes {
        match counts.iter_mut().find(|(remedy, _)| *remedy == fix.remedy) {
            Some((_, count)) => *count += 1,
            None => counts.push((fix.remedy, 1)),
        }
    }
    let phrase = |(Remedy(verb, noun), count): (Remedy, usize)| {
        format!("{verb} {count} {noun}{}", if count == 1 { "" } else { "s" })
    };
    counts.into_iter().map(phrase).collect::<Vec<_>>().join(", ")
}
