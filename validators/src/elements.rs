//! Pairs start tags with end tags, for HTML and XML alike.
//!
//! Invariant: each tag costs constant time, amortised, however deep or unbalanced the document.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::problem::quote;
use crate::scan::Scan;
use crate::{Problem, lines};

/// The start of a tag: its `<` or `</`, and its name.
#[derive(Clone)]
pub(crate) struct Tag {
    /// Equal for names that are equal.
    pub name: u64,
    pub range: Range<usize>,
}

struct Open {
    tag: Tag,
    needs_end_tag: bool,
    /// A namesake inside this element that seems to have taken its end tag.
    usurper: Option<Range<usize>>,
}

pub(crate) struct Elements<'a> {
    text: &'a str,
    open: Vec<Open>,
    /// How many of `open[..counted]` have each name. Brought up to date only on a mismatch.
    counts: FxHashMap<u64, usize>,
    counted: usize,
    /// For each name, an end tag that is indented deeper than the start tag it closed.
    premature: FxHashMap<u64, Range<usize>>,
    reads_indentation: bool,
}

/// Runs `read` over the text, and if that finds a fault, again with an eye on indentation.
///
/// Counting tags blames the outermost `<div>`; indentation shows which one lost its partner.
pub(crate) fn scan_with(text: &str, read: impl Fn(Elements) -> Scan) -> Scan {
    let elements = |reads_indentation| {
        let (open, counts, premature) = Default::default();
        Elements { text, open, counts, counted: 0, premature, reads_indentation }
    };
    let scan = read(elements(false));
    if scan.is_clean() { scan } else { read(elements(true)).guessed_at_problems() }
}

impl Elements<'_> {
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    pub fn start(&mut self, tag: Tag, needs_end_tag: bool) {
        self.open.push(Open { tag, needs_end_tag, usurper: None });
    }

    pub fn is_open(&mut self, name: u64) -> bool {
        if self.open.last().is_some_and(|open| open.tag.name == name) {
            return true;
        }
        for open in &self.open[self.counted..] {
            *self.counts.entry(open.tag.name).or_default() += 1;
        }
        self.counted = self.open.len();
        self.counts.get(&name).is_some_and(|&count| count > 0)
    }

    pub fn end(&mut self, tag: Tag, scan: &mut Scan) {
        if !self.is_open(tag.name) {
            let range = self.premature.remove(&tag.name).unwrap_or(tag.range);
            let message = format!("{} has no start tag", quote(&self.spelling(&range)));
            return scan.report(Problem::syntax(range, message));
        }
        while self.open.last().is_some_and(|open| open.tag.name != tag.name) {
            self.abandon_innermost(scan);
        }
        if let Some(open) = self.pop() {
            self.compare_indentation(open, tag);
        }
    }

    /// Reports the elements left open, unless the scan never reached their end.
    pub fn finish(mut self, scan: &mut Scan) {
        while self.depth() > 0 && scan.stopped.is_none() {
            self.abandon_innermost(scan);
        }
    }

    fn pop(&mut self) -> Option<Open> {
        let open = self.open.pop()?;
        if self.counted > self.open.len() {
            self.counted = self.open.len();
            self.counts.entry(open.tag.name).and_modify(|count| *count -= 1);
        }
        Some(open)
    }

    fn compare_indentation(&mut self, open: Open, end: Tag) {
        if !self.reads_indentation || lines::content(self.text, end.range.start).start != end.range.start {
            return;
        }
        let indent = |tag: &Tag| lines::indent(self.text, tag.range.start);
        if indent(&end) > indent(&open.tag) {
            self.premature.entry(end.name).or_insert(end.range);
        } else if indent(&end) < indent(&open.tag)
            && let Some(parent) = self.open.last_mut().filter(|parent| parent.tag.name == end.name)
        {
            parent.usurper.get_or_insert(open.usurper.unwrap_or(open.tag.range));
        }
    }

    pub fn abandon_innermost(&mut self, scan: &mut Scan) {
        if let Some(open) = self.pop().filter(|open| open.needs_end_tag) {
            let range = open.usurper.unwrap_or(open.tag.range);
            scan.report(Problem::unclosed(range.clone(), &self.spelling(&range)));
        }
    }

    fn spelling(&self, tag: &Range<usize>) -> String {
        format!("{}>", self.text.get(tag.clone()).unwrap_or("<"))
    }
}
