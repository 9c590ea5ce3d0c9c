//! Notices when an operation writes the `old_text` of a later one.
//!
//! Only such an operation can match more, or more exactly, after the earlier ones. So the others
//! need no second search, and a large batch stays linear.

use std::collections::HashMap;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::ledger::{Ledger, intersect};

pub struct Watch<'a> {
    ids: HashMap<&'a [u8], usize>,
    automaton: Option<AhoCorasick>,
    is_written: Vec<bool>,
}

impl<'a> Watch<'a> {
    pub fn new(needles: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut needles: Vec<&[u8]> = needles.filter(|needle| !needle.is_empty()).collect();
        needles.sort_unstable();
        needles.dedup();
        let build = || {
            AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).prefilter(false).build(&needles).ok()
        };
        let automaton = if needles.is_empty() { None } else { build() };
        // Without an automaton nothing is known, so every needle may have been written.
        Self {
            is_written: vec![automaton.is_none(); needles.len()],
            ids: needles.into_iter().zip(0..).collect(),
            automaton,
        }
    }

    /// Looks around `ranges` of the current `text`, whose splices `ledger` has just taken.
    pub fn observe(&mut self, text: &[u8], ledger: &Ledger, ranges: &[Range<usize>]) {
        let Some(automaton) = &self.automaton else { return };
        let reach = automaton.max_pattern_len();
        for range in ranges {
            let around = range.start.saturating_sub(reach)..text.len().min(range.end + reach);
            let (preview, written) = ledger.preview(text, around, range.start);
            // A change next to a match can also be what makes it a whole word or a whole line.
            let touched = written.start.saturating_sub(1)..written.end + 1;
            for hit in automaton.find_overlapping_iter(&preview).filter(|hit| intersect(&hit.range(), &touched)) {
                self.is_written[hit.pattern().as_usize()] = true;
            }
        }
    }

    /// Whether `needle` may now be at a place where it was not.
    pub fn saw(&self, needle: &[u8]) -> bool {
        self.ids.get(needle).is_none_or(|&id| self.is_written[id])
    }
}
