//! Notices when an operation writes the `old_text` of a later one.
//!
//! Only such an operation can match more, or more exactly, after the earlier ones. So the others
//! need no second search, and a large batch stays linear.

use std::collections::HashMap;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input};

use super::history::intersect;
use super::ledger::Ledger;
use crate::matcher::squash;

/// Each splice costs twice the longest needle, so a longer text is watched in blocks of this size.
const BLOCK: usize = 512;
/// Allows for splices that write only white space.
const SPARE_SPLICES: usize = 32;

/// Texts to look for, numbered. They are squashed, which covers every rung but Levenshtein's.
pub struct Needles {
    ids: HashMap<Vec<u8>, usize>,
    automaton: Option<AhoCorasick>,
}

impl Needles {
    pub fn new(needles: impl Iterator<Item = Vec<u8>>) -> Self {
        let mut needles: Vec<_> = needles.filter(|needle| !needle.is_empty()).collect();
        needles.sort_unstable();
        needles.dedup();
        let build = || {
            AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).prefilter(false).build(&needles).ok()
        };
        let automaton = if needles.is_empty() { None } else { build() };
        // Without an automaton nothing is looked for.
        Self { ids: needles.into_iter().zip(0..).filter(|_| automaton.is_some()).collect(), automaton }
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn longest(&self) -> usize {
        self.automaton.as_ref().map_or(0, AhoCorasick::max_pattern_len)
    }

    /// The number of a squashed `needle`, if it is looked for.
    pub fn id(&self, needle: &[u8]) -> Option<usize> {
        self.ids.get(needle).copied()
    }

    /// The number and the place of each needle in a squashed `text` that has a part in `range`.
    pub fn hits(&self, text: &[u8], range: Range<usize>) -> impl Iterator<Item = (usize, Range<usize>)> {
        let reach =
            range.start.saturating_sub(self.longest()).min(text.len())..text.len().min(range.end + self.longest());
        let input = Input::new(text).range(reach);
        let hits = self.automaton.iter().flat_map(move |automaton| automaton.find_overlapping_iter(input.clone()));
        hits.map(|hit| (hit.pattern().as_usize(), hit.range())).filter(move |(_, place)| intersect(place, &range))
    }
}

pub struct Watch {
    needles: Needles,
    is_written: Vec<bool>,
    /// Whether a text counts as written once what is next to it changes. That can give it the line
    /// break or the word boundary that it lacked.
    minds_neighbours: bool,
}

impl Watch {
    pub fn new<'a>(texts: impl Iterator<Item = &'a [u8]>, minds_neighbours: bool) -> Self {
        let needles = Needles::new(texts.flat_map(blocks));
        Self { is_written: vec![false; needles.len()], needles, minds_neighbours }
    }

    pub fn is_idle(&self) -> bool {
        self.is_written.is_empty()
    }

    /// Looks around `range` of the current text, whose splice `ledger` has just taken with `anchor`.
    pub fn observe(&mut self, ledger: &Ledger, range: Range<usize>, anchor: usize) {
        let (text, reach) = (ledger.text(), self.needles.longest());
        let wide = text.widen(range.clone(), 2 * reach, |side| solid_reach(side.iter(), reach) < side.len());
        let before = solid_reach(text.read(wide.start..range.start).iter().rev(), reach);
        let after = solid_reach(text.read(range.end..wide.end).iter(), reach);
        // Any number of insertions can share an offset, and only the nearest are within reach.
        let most = reach + SPARE_SPLICES;
        let (preview, written) = ledger.preview(range.start - before..range.end + after, (&range, anchor), most);
        let [start, end] = [written.start, written.end].map(|end| squash(&preview[..end]).len());
        // Where only white space changes, or text only goes, what is on either side has changed.
        let touched = if start == end || self.minds_neighbours { start.saturating_sub(1)..end + 2 } else { start..end };
        for (needle, _) in self.needles.hits(&squash(&preview), touched) {
            self.is_written[needle] = true;
        }
    }

    /// Whether `needle` may now be at a place where it was not.
    pub fn saw(&self, needle: &[u8]) -> bool {
        blocks(needle).any(|block| self.needles.id(&block).is_none_or(|id| self.is_written[id]))
    }
}

/// `text` squashed, in at least one block. The last overlaps the one before, since a short one
/// would be seen everywhere.
fn blocks(text: &[u8]) -> impl Iterator<Item = Vec<u8>> + use<> {
    let squashed = squash(text);
    (1..=squashed.len().div_ceil(BLOCK).max(1)).map(move |count| {
        let end = squashed.len().min(count * BLOCK);
        squashed[end.saturating_sub(BLOCK)..end].to_vec()
    })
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
