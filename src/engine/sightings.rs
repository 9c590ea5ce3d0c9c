//! Where edits have written the texts that later operations look for.
//!
//! Invariant: each place of such a text is either untouched since the file was read, or sighted.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use bstr::ByteSlice;

use super::pieces::{Id, Pieces};
use super::watch::Needles;
use crate::matcher::{Sought, Squashed, squash};

/// A longer text would make each edit's surroundings too costly to search.
const LONGEST_NEEDLE: usize = 1024;
/// Covers what squashing two halves makes of their seam, and of a character that is cut.
pub const SLACK: usize = 8;

pub struct Sightings {
    needles: Needles,
    /// For each needle, the first byte of each place, oldest first. A later edit may have spoiled it.
    seen: Vec<Vec<Id>>,
    /// By the text that was asked for, and whether loosely.
    sifted: HashMap<(Vec<u8>, bool), Sifted>,
}

/// The places that held a text when it was last asked for. One that did not is seen again if an
/// edit mends it, so it need not be checked twice.
#[derive(Default)]
struct Sifted {
    places: Vec<Id>,
    /// How many sightings it has taken in.
    taken: usize,
}

/// `range` of `text`, and on each side what squashes to at least `count` bytes.
pub fn with_solids(text: &Pieces, range: Range<usize>, count: usize) -> Range<usize> {
    text.widen(range, (count + SLACK) * 3 / 2, |side| squash(side).len() >= count + SLACK)
}

impl Sightings {
    pub fn new<'a>(needles: impl Iterator<Item = &'a [u8]>) -> Self {
        let needles = Needles::new(needles.filter(|needle| needle.len() <= LONGEST_NEEDLE).map(squash));
        Self { seen: vec![Vec::new(); needles.len()], needles, sifted: HashMap::new() }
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

    /// Where in `text` the written places of `needle` may start, unless it is not watched or there are
    /// more than `most`.
    pub fn places(&mut self, text: &Pieces, needle: &[u8], sought: Sought, most: usize) -> Option<Vec<usize>> {
        let (squashed, is_loose) = (squash(needle), sought == Sought::Loosely);
        let seen = &self.seen[self.needles.id(&squashed)?];
        let Sifted { places, taken } = self.sifted.entry((needle.to_vec(), is_loose)).or_default();
        places.extend(&seen[std::mem::replace(taken, seen.len())..]);
        let holds = |&start: &usize| {
            let near = text.read(with_solids(text, start..start, squashed.len()));
            if is_loose { squash(&near).contains_str(&squashed) } else { near.contains_str(needle) }
        };
        let (mut starts, mut unchecked) = (BTreeSet::new(), places.len());
        while unchecked > 0 && starts.len() <= most {
            unchecked -= 1;
            if !text.offset(places[unchecked]).filter(holds).is_some_and(|start| starts.insert(start)) {
                places.swap_remove(unchecked);
            }
        }
        (starts.len() <= most).then(|| starts.into_iter().collect())
    }
}
