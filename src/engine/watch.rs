//! Notices when an operation writes the `old_text` of a later one.
//!
//! Only such an operation can match more, or more exactly, after the earlier ones. So the others
//! need no second search, and a large batch stays linear.

use std::collections::HashMap;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::ledger::{Ledger, intersect};
use crate::matcher::squash;

/// Needles are watched in squashed form, which covers every rung but Levenshtein's.
pub struct Watch {
    ids: HashMap<Vec<u8>, usize>,
    automaton: Option<AhoCorasick>,
    is_written: Vec<bool>,
}

impl Watch {
    pub fn new<'a>(needles: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut needles: Vec<Vec<u8>> = needles.map(squash).filter(|needle| !needle.is_empty()).collect();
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
            let before = solid_reach(text[..range.start].iter().rev(), reach);
            let after = solid_reach(text[range.end..].iter(), reach);
            let (preview, written) = ledger.preview(text, range.start - before..range.end + after, range.start);
            let [start, end] = [written.start, written.end].map(|end| squash(&preview[..end]).len());
            // Where only white space changes, or text only goes, what is on either side has changed.
            let touched = if start == end { start.saturating_sub(1)..end + 2 } else { start..end };
            for hit in
                automaton.find_overlapping_iter(&squash(&preview)).filter(|hit| intersect(&hit.range(), &touched))
            {
                self.is_written[hit.pattern().as_usize()] = true;
            }
        }
    }

    /// Whether `needle` may now be at a place where it was not.
    pub fn saw(&self, needle: &[u8]) -> bool {
        self.ids.get(&squash(needle)).is_none_or(|&id| self.is_written[id])
    }
}

/// How many of `bytes` it takes to have at least `count` left after squashing.
fn solid_reach<'a>(bytes: impl Iterator<Item = &'a u8>, count: usize) -> usize {
    let mut solid = 0;
    let is_wanted = |byte: &&u8| {
        solid += usize::from(!byte.is_ascii_whitespace() && **byte & 0xC0 != 0x80);
        solid <= count
    };
    bytes.take_while(is_wanted).count()
}
