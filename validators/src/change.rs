//! Carries offsets between the text before an edit and the text after it.
//!
//! Invariant: changes are sorted and disjoint, so every look-up is a binary search.

use std::ops::Range;

/// One difference between an old text and a new one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// The bytes that were removed.
    pub old: Range<usize>,
    /// The bytes that stand in their place.
    pub new: Range<usize>,
}

impl Change {
    pub(crate) fn reversed(&self) -> Self {
        Self { old: self.new.clone(), new: self.old.clone() }
    }

    /// Whether the change wrote within `range` of the new text, or deleted from inside it.
    pub(crate) fn alters(&self, range: &Range<usize>) -> bool {
        self.new.start < range.end && range.start < self.new.end
    }
}

/// Where a byte of the new text came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// It was at this offset of the old text.
    Kept(usize),
    /// The change with this index wrote it.
    Written(usize),
}

pub(crate) fn origin(changes: &[Change], at: usize) -> Origin {
    let next = changes.partition_point(|change| change.new.end <= at);
    if changes.get(next).is_some_and(|change| change.new.start <= at) {
        return Origin::Written(next);
    }
    Origin::Kept(changes[..next].last().map_or(at, |last| at - last.new.end + last.old.end))
}

/// The old offset of `at`, or the start of what its change replaced.
pub(crate) fn old_offset(changes: &[Change], at: usize) -> usize {
    match origin(changes, at) {
        Origin::Kept(offset) => offset,
        Origin::Written(index) => changes[index].old.start,
    }
}

/// The index of the change whose new range holds `at` or ends there.
pub(crate) fn touching(changes: &[Change], at: usize) -> Option<usize> {
    let index = changes.partition_point(|change| change.new.end < at);
    changes.get(index).filter(|change| change.new.start <= at).map(|_| index)
}

/// The changes that alter `range` of the new text.
pub(crate) fn within<'a>(changes: &'a [Change], range: &Range<usize>) -> &'a [Change] {
    let from = &changes[changes.partition_point(|change| change.new.end <= range.start)..];
    &from[..from.partition_point(|change| change.alters(range))]
}

/// The changes without the bytes that both of their sides start or end with, index for index.
pub(crate) fn narrowed(old: &[u8], new: &[u8], changes: &[Change]) -> Vec<Change> {
    let narrow = |change: &Change| {
        let clamp = |range: &Range<usize>, len: usize| range.start.min(len)..range.end.min(len);
        let (from, to) = (clamp(&change.old, old.len()), clamp(&change.new, new.len()));
        let (before, after) = (&old[from.clone()], &new[to.clone()]);
        let head = before.iter().zip(after).take_while(|(a, b)| a == b).count();
        let ends = before[head..].iter().rev().zip(after[head..].iter().rev());
        let tail = ends.take_while(|(a, b)| a == b).count();
        Change { old: from.start + head..from.end - tail, new: to.start + head..to.end - tail }
    };
    changes.iter().map(narrow).collect()
}

/// `text` with each of the sorted, disjoint `edits` made.
pub(crate) fn splice<'a>(text: &[u8], edits: impl IntoIterator<Item = (Range<usize>, &'a [u8])>) -> Vec<u8> {
    let mut result = Vec::with_capacity(text.len());
    let mut copied = 0;
    for (range, replacement) in edits {
        result.extend_from_slice(&text[copied..range.start]);
        result.extend_from_slice(replacement);
        copied = range.end;
    }
    result.extend_from_slice(&text[copied..]);
    result
}
