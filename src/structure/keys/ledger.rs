//! The bytes that earlier edits of a document have taken.
//!
//! Invariant: the splices handed out never overlap, and insertions that share an offset come
//! deepest first, so each lands inside the container it was meant for. A set of changes is
//! recorded whole or not at all.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::structure::lines::joined;
use crate::text::Splice;

/// A set of numbers, held as maximal runs.
#[derive(Default)]
pub struct Runs(BTreeMap<usize, usize>);

impl Runs {
    /// `range` must not be in the set yet.
    pub fn add(&mut self, range: Range<usize>) {
        let end = self.0.remove(&range.end).unwrap_or(range.end);
        self.0.insert(self.back_from(range.start), end);
    }

    fn around(&self, at: usize) -> Option<Range<usize>> {
        let (&start, &end) = self.0.range(..=at).next_back()?;
        (at < end).then_some(start..end)
    }

    /// The first number at or after `at` that is not in the set.
    pub fn on_from(&self, at: usize) -> usize {
        self.around(at).map_or(at, |run| run.end)
    }

    /// One past the last number before `at` that is not in the set.
    pub fn back_from(&self, at: usize) -> usize {
        at.checked_sub(1).and_then(|before| self.around(before)).map_or(at, |run| run.start)
    }

    fn gaps_in(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let mut at = range.start;
        std::iter::from_fn(move || {
            let start = self.on_from(at);
            at = self.0.range(start..).next().map_or(range.end, |(&run, _)| run.min(range.end));
            (start < range.end).then_some(start..at)
        })
    }
}

/// The depth of text that must come before every other insertion at its offset.
pub const INNERMOST: usize = usize::MAX;

pub enum Change {
    /// Deletes whatever of the range is still there.
    Cut(Range<usize>),
    /// Replaces the range. The depth orders it if the range is empty.
    Put(Range<usize>, String, usize),
    /// Inserts whole lines, at a depth, at the start of a line.
    Lines(usize, String, usize),
}

#[derive(Default)]
pub struct Ledger {
    pub deleted: Runs,
    /// The start and end of each splice that is not an insertion.
    taken: BTreeMap<usize, usize>,
    /// The depth of the first and the last insertion at each offset.
    inserted: BTreeMap<usize, (usize, usize)>,
}

impl Ledger {
    /// The first surviving byte at or after `at` that is not `skipped`.
    pub fn skip(&self, text: &[u8], mut at: usize, skipped: impl Fn(u8) -> bool) -> usize {
        loop {
            at = self.deleted.on_from(at);
            match text.get(at) {
                Some(&byte) if skipped(byte) => at += 1,
                _ => return at,
            }
        }
    }

    /// The end of the last surviving byte before `at` that is not `skipped`.
    pub fn skip_back(&self, text: &[u8], mut at: usize, skipped: impl Fn(u8) -> bool) -> usize {
        loop {
            at = self.deleted.back_from(at);
            match text[..at].last() {
                Some(&byte) if skipped(byte) => at -= 1,
                _ => return at,
            }
        }
    }

    pub fn has_insertion_in(&self, range: std::ops::RangeInclusive<usize>) -> bool {
        self.inserted.range(range).next().is_some()
    }

    /// The splices for `changes`, or `None` if they collide with earlier ones.
    pub fn record(&mut self, text: &[u8], changes: Vec<Change>) -> Option<Vec<Splice>> {
        let (mut cuts, mut puts) = (Vec::new(), Vec::new());
        for change in changes {
            match change {
                Change::Cut(range) => cuts.push(range),
                Change::Put(range, new, depth) => puts.push((Splice::new(range, new), depth)),
                Change::Lines(at, new, depth) => puts.push((self.lines(text, at, new, depth), depth)),
            }
        }
        let mut deletions = Vec::new();
        for mut gap in joined(cuts).into_iter().flat_map(|cut| self.deleted.gaps_in(cut)) {
            for at in puts.iter().map(|(put, _)| put.range.start) {
                if gap.start < at && at < gap.end {
                    deletions.push(std::mem::replace(&mut gap.start, at)..at);
                }
            }
            deletions.push(gap);
        }
        let all_fit = deletions.iter().all(|range| self.is_free(range, INNERMOST))
            && puts.iter().all(|(put, depth)| self.is_free(&put.range, *depth));
        if !all_fit {
            return None;
        }

        for (Splice { range, .. }, depth) in &puts {
            if range.is_empty() {
                self.inserted.entry(range.start).or_insert((*depth, *depth)).1 = *depth;
            } else {
                self.taken.insert(range.start, range.end);
            }
        }
        let mut splices: Vec<Splice> = puts.into_iter().map(|(put, _)| put).collect();
        for range in deletions {
            self.deleted.add(range.clone());
            self.taken.insert(range.start, range.end);
            splices.push(Splice::new(range, ""));
        }
        splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
        Some(splices)
    }

    /// Lines can go in on either side of a newline, which lets an inner container grow after an
    /// outer one that ends on the same line has.
    fn lines(&self, text: &[u8], mut at: usize, new: String, depth: usize) -> Splice {
        if let Some((_, &end)) = self.taken.range(..at).next_back()
            && self.deleted.around(at).is_some()
        {
            at = at.max(end);
        }
        let is_late = self.inserted.get(&at).is_some_and(|&(first, _)| first < depth);
        match new.strip_suffix('\n') {
            Some(body) if is_late && text[..at].ends_with(b"\n") && self.deleted.back_from(at) == at => {
                Splice::new(at - 1..at - 1, format!("\n{body}"))
            }
            _ => Splice::new(at..at, new),
        }
    }

    fn is_free(&self, range: &Range<usize>, depth: usize) -> bool {
        let crosses_a_splice = self.taken.range(..range.end).next_back().is_some_and(|(_, &end)| end > range.start);
        let disturbs_an_insertion = if range.is_empty() {
            self.inserted.get(&range.start).is_some_and(|&(_, last)| last < depth)
        } else {
            self.inserted.range(range.start + 1..range.end).next().is_some()
        };
        !crosses_a_splice && !disturbs_an_insertion
    }
}
