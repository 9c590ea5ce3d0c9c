//! How the current text differs from the one that was read.
//!
//! Invariant: the changes are sorted and disjoint. Those that touched the same bytes are one.

use std::ops::Range;

use super::tally::{Entry, Handle, Tally};
use crate::text::Change;

/// Its weight is how much longer it makes the text.
struct Record {
    old: Range<usize>,
    new_size: usize,
    /// The last operation to touch it.
    cause: usize,
}

#[derive(Default)]
pub struct History(Tally<Record>);

/// Whether two changes touch the same bytes. An insertion does only inside the other.
pub fn intersect(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

/// Where a change is in the current text.
fn now(entry: &Entry<Record>) -> Range<usize> {
    let start = entry.item.old.start.wrapping_add_signed(entry.before);
    start..start + entry.item.new_size
}

/// Where `offset` of the text that was read is now, given the `last` change that comes before it.
fn forth(last: Option<&Entry<Record>>, offset: usize) -> usize {
    last.map_or(offset, |last| now(last).end + offset.saturating_sub(last.item.old.end))
}

/// Where `offset` of the current text was, given the `last` change that starts before it.
fn back(last: Option<&Entry<Record>>, offset: usize) -> usize {
    last.map_or(offset, |last| last.item.old.end + offset.saturating_sub(now(last).end))
}

impl History {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each change, with the operation that caused it.
    pub fn changes(&self) -> impl Iterator<Item = (Change, usize)> {
        let [_, first] = self.0.seek(|_| false);
        self.0.onward(first).map(|entry| (Change { old: entry.item.old.clone(), new: now(&entry) }, entry.item.cause))
    }

    /// Where a range of the text that was read is now, or the operation that changed it.
    pub fn forward(&self, range: &Range<usize>) -> Result<Range<usize>, usize> {
        let [last, next] = self.0.seek(|entry| entry.item.old.end <= range.start);
        if let Some(next) = next.filter(|next| intersect(&next.item.old, range)) {
            return Err(next.item.cause);
        }
        let start = forth(last.as_ref(), range.start);
        Ok(start..start + range.len())
    }

    /// Where `offset` of the text that was read is now, ahead of whatever was inserted there.
    pub fn ahead_of_insertions(&self, offset: usize) -> usize {
        let [last, _] = self.0.seek(|entry| entry.item.old.start < offset);
        forth(last.as_ref(), offset)
    }

    /// Where a range of the current text was. An end that lies inside a change moves out to its edge.
    pub fn backward(&self, range: &Range<usize>) -> Range<usize> {
        let [last, next] = self.around(range.start);
        let inside = next.filter(|next| now(next).start < range.start);
        let start = inside.map_or_else(|| back(last.as_ref(), range.start), |change| change.item.old.start);
        let [last, _] = self.0.seek(|entry| now(entry).start < range.end);
        start..back(last.as_ref(), range.end).max(start)
    }

    /// Whether an operation wrote any of this range of the current text.
    pub fn is_written(&self, range: &Range<usize>) -> bool {
        matches!(self.around(range.start), [_, Some(next)] if intersect(&now(&next), range))
    }

    fn around(&self, offset: usize) -> [Option<Entry<'_, Record>>; 2] {
        self.0.seek(|entry| now(entry).end <= offset)
    }

    /// Takes in `steps`, which lead on from the current text, and the operation behind each.
    pub fn extend(&mut self, steps: &[Change], causes: &[usize]) {
        let mut latest = None;
        for (step, &cause) in steps.iter().zip(causes) {
            let range = step.new.start..step.new.start + step.old.len();
            latest = Some(self.add(range, step.new.len(), cause, latest));
        }
    }

    /// Notes that `range` becomes `size` bytes. The step before is in `latest`, and may have cut
    /// away the part of it that lay before `range`.
    fn add(&mut self, range: Range<usize>, size: usize, cause: usize, latest: Option<Handle>) -> Handle {
        let [last, next] = self.around(range.start);
        let start = back(last.as_ref(), range.start);
        let mut record = Record { old: start..start + range.len(), new_size: 0, cause };
        let (mut extent, mut joined, mut following) = (range.clone(), Vec::new(), None);
        for entry in self.0.onward(next) {
            let place = now(&entry);
            if place.start >= range.end && Some(entry.handle) != latest {
                following = Some(entry.handle);
                break;
            }
            extent = extent.start.min(place.start)..extent.end.max(place.end);
            record.old = record.old.start.min(entry.item.old.start)..back(Some(&entry), extent.end);
            record.cause = record.cause.max(entry.item.cause);
            joined.push(entry.handle);
        }
        record.new_size = extent.len() - range.len() + size;
        let growth = record.new_size as isize - record.old.len() as isize;
        joined.into_iter().for_each(|handle| self.0.remove(handle));
        self.0.insert(following, record, growth)
    }
}
