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
