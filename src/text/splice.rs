//! The one shape that every edit ends in: a byte range and what replaces it.

use std::ops::Range;

/// Replaces `range` with `text`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Splice {
    /// The bytes that go.
    pub range: Range<usize>,
    /// The bytes that come.
    pub text: Vec<u8>,
}

impl Splice {
    /// A splice that puts `text` in the place of `range`.
    pub fn new(range: Range<usize>, text: impl Into<Vec<u8>>) -> Self {
        Self { range, text: text.into() }
    }
}

/// `text` with `splices` applied. They are sorted and disjoint.
///
/// They go in by descending offset, so that none moves another, and into a buffer of the final
/// size, so that each byte is copied once.
pub fn spliced<'a>(text: &[u8], splices: impl DoubleEndedIterator<Item = &'a Splice> + Clone) -> Vec<u8> {
    let size = splices.clone().fold(text.len(), |size, s| size + s.text.len() - s.range.len());
    let mut result = vec![0; size];
    let (mut unread, mut unwritten) = (text.len(), size);
    for splice in splices.rev() {
        for piece in [&text[splice.range.end..unread], &splice.text] {
            result[unwritten - piece.len()..unwritten].copy_from_slice(piece);
            unwritten -= piece.len();
        }
        unread = splice.range.start;
    }
    result[..unwritten].copy_from_slice(&text[..unread]);
    result
}

/// Like `spliced`, for a text that is not needed afterwards.
pub fn splice_in_place(text: &mut Vec<u8>, splices: &[Splice]) {
    let old_size = text.len();
    let size = splices.iter().fold(old_size, |size, s| size + s.text.len() - s.range.len());
    let kept_after =
        |index: usize| splices[index].range.end..splices.get(index + 1).map_or(old_size, |s| s.range.start);
    text.resize(size.max(old_size), 0);
    // What moves towards the start goes first to last, and the rest last to first, so that neither
    // lands on bytes that have yet to move.
    let mut end = splices.first().map_or(0, |first| first.range.start);
    for (index, splice) in splices.iter().enumerate() {
        let (kept, to) = (kept_after(index), end + splice.text.len());
        end = to + kept.len();
        if to < kept.start {
            text.copy_within(kept, to);
        }
    }
    for (index, splice) in splices.iter().enumerate().rev() {
        let kept = kept_after(index);
        let to = end - kept.len();
        if to > kept.start {
            text.copy_within(kept, to);
        }
        end = to - splice.text.len();
    }
    // A new text may cover bytes that had to move first.
    for (index, splice) in splices.iter().enumerate() {
        text[end..][..splice.text.len()].copy_from_slice(&splice.text);
        end += splice.text.len() + kept_after(index).len();
    }
    text.truncate(size);
}
