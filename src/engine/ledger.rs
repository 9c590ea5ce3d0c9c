//! The changes made to one text so far.
//!
//! There are three texts: the one that was read, the current one, and the one that the pending
//! splices will make of it. Most batches never need a current text other than the first, and so
//! cost one copy. Invariant: pending splices are disjoint.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::ops::Range;

use super::history::{History, intersect};
use super::pieces::{Bookmark, Pieces};
use crate::text::{Change, Splice};

/// Insertions at one offset go by their anchor and then by arrival, before any replacement that
/// starts there. An anchor past the offset means that the insertion belongs to the text after it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    start: usize,
    removes: bool,
    anchor: usize,
    arrival: u32,
}

/// The stretch from an operation's first change to its last.
pub struct Span {
    /// In the text that was read.
    pub before: Range<usize>,
    /// In the edited text.
    pub after: Range<usize>,
}

pub struct Ledger<'a> {
    pending: BTreeSet<Position>,
    /// The pending splices and their operations, by arrival.
    splices: Vec<Splice>,
    operations: Vec<usize>,
    text: Pieces<'a>,
    history: History,
    /// The offsets in the text that was read where a flushed insertion belongs to the text after it.
    preceded: BTreeSet<usize>,
    /// Each flushed operation, where it was in the text that was read, and where it is.
    flushed: Vec<(usize, Range<usize>, Bookmark)>,
}

/// How to get the edited text.
pub enum Making {
    /// These splices go into the text that was read.
    Splices(Vec<Splice>),
    Made(Vec<u8>),
}

/// All that happened to the text that was read.
pub struct Account {
    pub making: Making,
    pub changes: Vec<Change>,
    /// The operation behind each change.
    pub causes: Vec<usize>,
    pub spans: BTreeMap<usize, Span>,
}

impl<'a> Ledger<'a> {
    pub fn new(as_read: &'a [u8]) -> Self {
        let (pending, splices, operations, history, preceded, flushed) = Default::default();
        Self { pending, splices, operations, text: Pieces::new(as_read), history, preceded, flushed }
    }

    /// The current text.
    pub fn text(&self) -> &Pieces<'a> {
        &self.text
    }

    /// From the text that was read to the current one.
    pub fn history(&self) -> &History {
        &self.history
    }

    pub fn is_empty(&self) -> bool {
        self.pending.is_empty() && self.history.is_empty()
    }

    pub fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    /// An operation whose change, pending or not, touches this range of the text that was read.
    pub fn toucher(&self, range: &Range<usize>) -> Option<usize> {
        let range = match self.history.forward(range) {
            Ok(range) => range,
            Err(operation) => return Some(operation),
        };
        // Insertions at either end touch nothing, however many they are.
        let from = Position { start: range.start, removes: true, ..Position::default() };
        let inside = self.pending.range(from..).take_while(|position| position.start < range.end);
        let mut near = self.pending.range(..from).next_back().into_iter().chain(inside);
        let toucher = near.find(|position| intersect(&self.splice(position).range, &range))?;
        Some(self.operations[toucher.arrival as usize])
    }

    fn splice(&self, position: &Position) -> &Splice {
        &self.splices[position.arrival as usize]
    }

    /// Moves `splices` of the text that was read to the current one, and gives their `anchor` there.
    pub fn forward(&self, splices: &mut [Splice], anchor: usize) -> usize {
        let was = splices.first().map_or(0, |first| first.range.start);
        for Splice { range, .. } in splices.iter_mut() {
            if Range::is_empty(range) && anchor <= range.start && self.preceded.contains(&range.start) {
                let start = self.history.ahead_of_insertions(range.start);
                *range = start..start;
            } else if let Ok(moved) = self.history.forward(range) {
                *range = moved;
            }
        }
        splices.first().map_or(anchor, |first| anchor.saturating_add(first.range.start).saturating_sub(was))
    }

    /// Adds splices of the current text that collide with none.
    pub fn add(&mut self, operation: usize, anchor: usize, splices: Vec<Splice>) {
        for splice in &splices {
            let position = Position {
                start: splice.range.start,
                removes: !splice.range.is_empty(),
                anchor,
                arrival: self.pending.len() as u32,
            };
            self.pending.insert(position);
        }
        self.operations.resize(self.pending.len(), operation);
        // Those of a `replace_all` can take more room than the file, so they are not copied needlessly.
        if self.splices.is_empty() {
            self.splices = splices;
        } else {
            self.splices.extend(splices);
        }
    }

    /// What `range` of the current text will be once the pending splices are in, as far as `most`
    /// of them on each side of the newest, which is at `focus` and has `anchor`. Also gives where
    /// in that the splices that start with it are.
    pub fn preview(
        &self,
        range: Range<usize>,
        (focus, anchor): (&Range<usize>, usize),
        most: usize,
    ) -> (Vec<u8>, Range<usize>) {
        let newest = Position { start: focus.start, removes: !focus.is_empty(), anchor, arrival: u32::MAX };
        let earlier = self.pending.range(..newest).rev().take_while(|it| self.splice(it).range.end >= range.start);
        let first = earlier.take(most).last().unwrap_or(&newest);
        let later = self.pending.range(newest..).take_while(|it| it.start <= range.end).take(most);
        let (mut preview, mut focused, mut copied) = (Vec::new(), None, range.start);
        for splice in self.pending.range(*first..newest).chain(later).map(|position| self.splice(position)) {
            preview.extend_from_slice(&self.text.read(copied.min(splice.range.start)..splice.range.start));
            let start = preview.len();
            preview.extend(&splice.text);
            if splice.range.start == focus.start {
                focused.get_or_insert(start..start).end = preview.len();
            }
            copied = splice.range.end;
        }
        preview.extend_from_slice(&self.text.read(copied.min(range.end)..range.end));
        (preview, focused.unwrap_or_default())
    }

    /// Puts the pending splices into the current text, and tells how that changes.
    pub fn flush(&mut self) -> Vec<Change> {
        let preceding = self.pending.iter().filter(|position| !position.removes && position.anchor > position.start);
        self.preceded.extend(preceding.map(|position| self.history.backward(&(position.start..position.start)).start));
        let (splices, steps, causes) = self.take_pending();
        self.text.splice(&splices, &steps);
        let as_read = |step: &Change| Change { old: self.history.backward(&step.old), new: step.new.clone() };
        for (operation, Span { before, after }) in spans(steps.iter().map(as_read), &causes) {
            self.flushed.push((operation, before, self.text.bookmark(&after)));
        }
        self.history.extend(&steps, &causes);
        steps
    }

    pub fn close(mut self) -> Account {
        if self.history.is_empty() {
            let (splices, changes, causes) = self.take_pending();
            let spans = spans(changes.iter().cloned(), &causes);
            return Account { making: Making::Splices(splices), changes, causes, spans };
        }
        self.flush();
        let (changes, causes) = self.history.changes().unzip();
        let locate = self.text.locator();
        let span = |(operation, before, bookmark)| (operation, Span { before, after: locate(bookmark) });
        let spans = self.flushed.into_iter().map(span).collect();
        Account { making: Making::Made(self.text.read(0..self.text.len()).into_owned()), changes, causes, spans }
    }

    /// The pending splices in order, the change that each makes, and the operation behind it.
    fn take_pending(&mut self) -> (Vec<Splice>, Vec<Change>, Vec<usize>) {
        let (mut splices, mut operations) = (take(&mut self.splices), take(&mut self.operations));
        let arrivals = self.pending.iter().map(|position| position.arrival as usize);
        if !arrivals.clone().is_sorted() {
            (splices, operations) = arrivals.map(|arrival| (take(&mut splices[arrival]), operations[arrival])).unzip();
        }
        self.pending.clear();
        let (mut removed, mut added) = (0, 0);
        let step = |splice: &Splice| {
            let start = splice.range.start + added - removed;
            (removed, added) = (removed + splice.range.len(), added + splice.text.len());
            Change { old: splice.range.clone(), new: start..start + splice.text.len() }
        };
        let steps = splices.iter().map(step).collect();
        (splices, steps, operations)
    }
}

/// The span of each of the `causes` of `changes`.
fn spans(changes: impl Iterator<Item = Change>, causes: &[usize]) -> BTreeMap<usize, Span> {
    let mut spans = BTreeMap::new();
    for (Change { old, new }, &operation) in changes.zip(causes) {
        let span = spans.entry(operation).or_insert(Span { before: old.clone(), after: new.clone() });
        (span.before.end, span.after.end) = (old.end, new.end);
    }
    spans
}
