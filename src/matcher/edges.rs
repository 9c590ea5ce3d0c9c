//! Whether a match starts and ends where its text says that it should.

use std::ops::Range;

use crate::text::words::{is_word, skip_spacing, skip_spacing_back, splits_word};
use crate::text::{ends_line, indentation, starts_line};

/// Whether `place` is made of whole lines.
pub fn is_whole_lines(text: &[u8], place: &Range<usize>) -> bool {
    starts_line(text, place.start) && (starts_line(text, place.end) || ends_line(text, place.end))
}

/// Whether neither end of `place` is inside a word or number.
pub fn is_whole_words(text: &[u8], place: &Range<usize>) -> bool {
    !splits_word(text, place.start) && !splits_word(text, place.end)
}

/// Whether the same bytes at `place` are an exact match, and not part of a longer word or the
/// tail of a deeper indentation.
pub fn is_exact(text: &[u8], place: &Range<usize>) -> bool {
    let needle = &text[place.clone()];
    let indent = indentation(needle).len();
    let is_indented = indent > 0 && !ends_line(needle, indent);
    if is_indented && !starts_line(text, place.start) && starts_line(text, skip_spacing_back(text, place.start)) {
        return false;
    }
    is_whole_words(text, place) || needle.iter().all(|&byte| is_word(byte))
}

/// What the white space at one end of a text asks of the file there.
#[derive(Clone, Copy, PartialEq)]
enum Edge {
    Anything,
    Spacing,
    LineBreak,
}

/// What a text asks of the file around its first and last word, under tolerant matching.
#[derive(Clone, Copy)]
pub struct Edges {
    start: Edge,
    end: Edge,
}

impl Edges {
    pub fn of(needle: &[u8], whole_lines: bool) -> Self {
        let (first, last) = (skip_spacing(needle, 0), skip_spacing_back(needle, needle.len()));
        let edge = |breaks: bool, is_spaced: bool| match () {
            () if breaks || whole_lines => Edge::LineBreak,
            () if is_spaced => Edge::Spacing,
            () => Edge::Anything,
        };
        // More than one leading space is indentation, which only the start of a line has.
        let is_indented = first > 1 || needle.starts_with(b"\t");
        Self {
            start: edge(is_indented || ends_line(needle, first), first > 0),
            end: edge(starts_line(needle, last), last < needle.len()),
        }
    }

    /// Whether `place`, which runs from word to word, has these edges.
    pub fn fit(self, text: &[u8], place: &Range<usize>) -> bool {
        let fits = |edge, breaks: bool, is_spaced: bool| {
            breaks || edge == Edge::Anything || edge == Edge::Spacing && is_spaced
        };
        let (before, after) = (skip_spacing_back(text, place.start), skip_spacing(text, place.end));
        is_whole_words(text, place)
            && fits(self.start, starts_line(text, before), before < place.start)
            && fits(self.end, ends_line(text, after), after > place.end)
    }
}
