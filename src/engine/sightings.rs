//! Where edits have written the texts that later operations look for.
//!
//! Invariant: each place of such a text is either untouched since the file was read, or sighted.

use std::ops::Range;

use super::pieces::{Id, Pieces};
use super::watch::Needles;
use crate::matcher::{Squashed, squash};

/// A longer text would make each edit's surroundings too costly to search.
const LONGEST_NEEDLE: usize = 1024;
/// Covers what squashing two halves makes of their seam, and of a character that is cut.
pub const SLACK: usize = 8;

pub struct Sightings {
    needles: Needles,
    /// For each needle, the first byte of each place. A later edit may have spoiled the place.
    seen: Vec<Vec<Id>>,
}

/// `range` of `text`, and on each side what squashes to at least `count` bytes.
pub fn with_solids(text: &Pieces, range: Range<usize>, count: usize) -> Range<usize> {
    text.widen(range, (count + SLACK) * 3 / 2, |side| squash(side).len() >= count + SLACK)
}

impl Sightings {
    pub fn new<'a>(needles: impl Iterator<Item = &'a [u8]>) -> Self {
        let needles = Needles::new(needles.filter(|needle| needle.len() <= LONGEST_NEEDLE).map(squash));
        Self { seen: vec![Vec::new(); needles.len()], needles }
    }

    /// Looks at the ranges of `text` that were `written`, in order.
    pub fn scan(&mut self, text: &Pieces, written: impl Iterator<Item = Range<usize>>) {
        let (reach, mut written) = (self.needles.longest(), written.peekable());
        while let Some(mut range) = written.next() {
            while let Some(next) = written.next_if(|next| next.start <= range.end + reach) {
                range.end = next.end;
            }
            let window = with_solids(text, range.clone(), reach);
            let bytes = text.read(window.clone());
            let squashed = Squashed::new(&bytes);
            let [start, end] = [range.start, range.end].map(|at| squashed.size_before(at - window.start));
            // New white space next to a place can make it an exact one.
            for (needle, place) in self.needles.hits(squashed.bytes(), start.saturating_sub(SLACK)..end + SLACK) {
                self.seen[needle].extend(text.id(window.start + squashed.source(place.start, place.end).start));
            }
        }
    }

    /// Where in `text` the written places of `needle` start, unless it is not watched or there are
    /// more than `most`.
    pub fn places(&mut self, text: &Pieces, needle: &[u8], most: usize) -> Option<Vec<usize>> {
        let needle = squash(needle);
        let seen = &mut self.seen[self.needles.id(&needle)?];
        seen.sort_unstable();
        seen.dedup();
        let (mut places, mut unchecked) = (Vec::new(), seen.len());
        while unchecked > 0 && places.len() <= most {
            unchecked -= 1;
            // The place may start in the middle of the dots that an ellipsis squashes to.
            let holds = |&start: &usize| {
                let rest = squash(&text.read(start..with_solids(text, start..start, needle.len()).end));
                rest.windows(needle.len()).take(3).any(|window| window == needle)
            };
            match text.offset(seen[unchecked]).filter(holds) {
                Some(start) => places.push(start),
                None => drop(seen.swap_remove(unchecked)),
            }
        }
        (places.len() <= most).then_some(places)
    }
}
