//! Finds symbols by name, and names the symbol at an offset.
//!
//! Invariant: a name that [`Outline::name_of`] gives finds that symbol. A name that starts at the
//! top of the file wins over one that only ends a longer name.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use super::lead::Lead;
use super::outline::{MAX_NAME_BYTES, Outline, Role, Symbol};
use crate::model::{Code, Refusal};
use crate::structure::wording::{listed, quoted, typo_distance};

impl Outline<'_> {
    /// The symbols that `wanted` names: at least one.
    pub fn find(&self, wanted: &str) -> Result<Vec<usize>, Refusal> {
        let found = self.matching(wanted);
        if found.is_empty() { Err(self.not_found(wanted)) } else { Ok(found) }
    }

    fn matching(&self, wanted: &str) -> Vec<usize> {
        let wanted = wanted.trim();
        let wanted = wanted.strip_suffix("()").unwrap_or(wanted);
        let by_spelling = self.by_spelling.get_or_init(|| {
            let mut by_spelling: HashMap<_, Vec<_>> = HashMap::new();
            for (index, symbol) in self.symbols.iter().enumerate() {
                symbol.spellings().for_each(|spelling| by_spelling.entry(spelling.clone()).or_default().push(index));
            }
            by_spelling
        });
        let starts = wanted.rmatch_indices(['.', ':', '#']).map(|(joint, _)| joint + 1).take(MAX_NAME_BYTES).chain([0]);
        let candidates: BTreeSet<_> = starts.filter_map(|start| by_spelling.get(&wanted[start..])).flatten().collect();
        let matches = candidates.into_iter().filter_map(|&at| Some((at, self.matches(at, wanted)?)));
        let matches: Vec<(usize, bool)> = matches.collect();
        let any_is_whole = matches.iter().any(|&(_, is_whole)| is_whole);
        matches.into_iter().filter(|&(_, whole)| whole == any_is_whole).map(|(at, _)| at).collect()
    }

    /// If `wanted` ends the qualified name of a symbol, whether it is all of it. Matching from the
    /// end needs no splitting, so a name may hold dots of its own.
    fn matches(&self, index: usize, wanted: &str) -> Option<bool> {
        let symbol = &self.symbols[index];
        let parent = self.qualifier(symbol);
        symbol.spellings().find_map(|spelling| {
            let rest = wanted.strip_suffix(spelling.as_str())?;
            if rest.is_empty() {
                return Some(parent.is_none());
            }
            let rest = [".", "::", "#"].iter().find_map(|joint| rest.strip_suffix(joint))?;
            self.matches(parent?, rest)
        })
    }

    /// The symbol whose name comes before this one's. An id is unique in its file, and needs none.
    fn qualifier(&self, symbol: &Symbol) -> Option<usize> {
        symbol.parent.filter(|_| symbol.role != Role::Element)
    }

    fn qualified(&self, index: usize, is_exact: bool) -> String {
        let parent = |&index: &usize| self.qualifier(&self.symbols[index]);
        let spelling = |at: usize| {
            let symbol = &self.symbols[at];
            let wants_label = is_exact || (at == index && symbol.role == Role::Implementation);
            symbol.labels.first().filter(|_| wants_label).unwrap_or(&symbol.name).as_str()
        };
        let mut parts: Vec<&str> = std::iter::successors(Some(index), parent).map(spelling).collect();
        parts.reverse();
        parts.join(".")
    }

    /// The plainest name that tells a symbol from others, as far as any does.
    pub fn name_of(&self, index: usize) -> String {
        let (plain, exact) = (self.qualified(index, false), self.qualified(index, true));
        if plain == exact || self.matching(&plain).len() == 1 { plain } else { exact }
    }

    pub fn name_at(&self, offset: usize) -> Option<String> {
        let after = self.symbols.partition_point(|symbol| symbol.span.start <= offset);
        let leads_to_next = self.symbols.get(after).is_some_and(|s| Lead::of(self, s).start() <= offset);
        let last = if leads_to_next { Some(after) } else { after.checked_sub(1) };
        let mut around = std::iter::successors(last, |&index| self.symbols[index].parent);
        around.find(|&index| offset < self.symbols[index].span.end).map(|index| self.name_of(index))
    }

    pub fn scopes(&self, within: &str) -> Result<Vec<Range<usize>>, Refusal> {
        let scope = |index: usize| {
            let symbol = &self.symbols[index];
            let span = Lead::of(self, symbol).start()..symbol.span.end;
            let wide = self.lines.widened(span.clone());
            // What follows an element is text, whatever it looks like.
            let has_text_after = !self.text[span.end..wide.end].trim_ascii().is_empty();
            if symbol.role == Role::Element && has_text_after { wide.start..span.end } else { wide }
        };
        Ok(self.find(within)?.into_iter().map(scope).collect())
    }

    fn not_found(&self, wanted: &str) -> Refusal {
        let (owner, last) = wanted.rsplit_once(['.', ':']).unwrap_or(("", wanted));
        let owners: HashSet<usize> = self.matching(owner.trim_end_matches(':')).into_iter().collect();
        let all = || self.symbols.iter().enumerate();
        let closeness = |(index, symbol): (usize, &Symbol)| {
            let name = symbol.name.trim_start_matches('#');
            let is_elsewhere = !symbol.parent.is_some_and(|parent| owners.contains(&parent));
            let last = last.trim_start_matches('#');
            let shares_a_word = name.len().min(last.len()) > 3 && (name.contains(last) || last.contains(name));
            let distance = typo_distance(last, name).or(shares_a_word.then_some(usize::MAX))?;
            Some((distance, is_elsewhere, index))
        };
        let mut near: Vec<_> = all().filter_map(closeness).collect();
        near.sort_unstable();

        let is_neighbour = |symbol: &Symbol| match self.qualifier(symbol) {
            Some(parent) => owners.contains(&parent),
            None => owners.is_empty(),
        };
        let (opening, shown): (_, Vec<usize>) = if near.is_empty() {
            let neighbours = all().filter(|(_, symbol)| is_neighbour(symbol));
            ("there are", neighbours.map(|(index, _)| index).collect())
        } else {
            ("near it are", near.into_iter().map(|(.., index)| index).collect())
        };
        let mut seen = HashSet::new();
        let names = shown.into_iter().map(|index| quoted(&self.qualified(index, false)));
        let names: Vec<String> = names.filter(|name| seen.insert(name.clone())).collect();
        let there = match names.len() {
            0 => "none is defined there, so use `old_text`".to_owned(),
            _ => format!("{opening} {}", listed(names.into_iter())),
        };
        let doubt = match self.has_errors {
            true => " (the parser does not understand all of the file, and may have missed it)",
            false => "",
        };
        Refusal::new(Code::NotFound, format!("there is no symbol {}{doubt}; {there}", quoted(wanted)))
    }
}
