//! The one shape that every edit ends in: a byte range and what replaces it.

use std::ops::Range;

/// Replaces `range` with `text`.
#[derive(Clone, Debug, PartialEq, Eq)]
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
