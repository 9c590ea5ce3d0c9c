//! Looks around an offset for its line and its token.
//!
//! Invariant: a look at a line is bounded, so many findings in a minified file stay linear. A line
//! longer than the bound counts as several.

use std::ops::Range;

const REACH: usize = 1024;

pub(crate) fn start(text: &str, at: usize) -> usize {
    let from = text.floor_char_boundary(at.saturating_sub(REACH));
    memchr::memrchr(b'\n', &text.as_bytes()[from..at]).map_or(from, |newline| from + newline + 1)
}

/// The end of the line at `at`, before its line break.
pub(crate) fn end(text: &str, at: usize) -> usize {
    let to = text.ceil_char_boundary(at + REACH);
    memchr::memchr2(b'\n', b'\r', &text.as_bytes()[at..to]).map_or(to, |length| at + length)
}

/// The line at `at` without its indentation.
pub(crate) fn content(text: &str, at: usize) -> Range<usize> {
    let end = end(text, at);
    end - text[start(text, at)..end].trim_start_matches([' ', '\t']).len()..end
}

/// The width in bytes of the indentation of the line at `at`.
pub(crate) fn indent(text: &str, at: usize) -> usize {
    let line = text[start(text, at)..].bytes();
    line.take(REACH).take_while(|b| matches!(b, b' ' | b'\t')).count()
}

/// Each line with its offset, line break included.
pub(crate) fn with_offsets(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |next, line| {
        let start = *next;
        *next += line.len();
        Some((start, line))
    })
}

/// The word, or else the one character, at `at`.
pub(crate) fn token(text: &str, at: usize) -> Range<usize> {
    let at = text.floor_char_boundary(at);
    let word: usize = text[at..].chars().take(REACH).take_while(|&c| is_word(c)).map(char::len_utf8).sum();
    at..text.ceil_char_boundary(at + word.max(1))
}

pub(crate) fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The offset just past the next `needle` at or after `from`.
pub(crate) fn past(text: &str, from: usize, needle: &str) -> Option<usize> {
    let found = memchr::memmem::find(text.as_bytes().get(from..)?, needle.as_bytes())?;
    Some(from + found + needle.len())
}

/// Overwrites `range` with spaces, keeping line breaks and so every offset and line.
pub(crate) fn blank(text: &mut [u8], range: Range<usize>) {
    text[range].iter_mut().filter(|b| !matches!(b, b'\n' | b'\r')).for_each(|b| *b = b' ');
}

/// `bytes` as text of the same length, with `_` for each byte that is not UTF-8.
pub(crate) fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| {
        let mut text = String::with_capacity(error.as_bytes().len());
        for chunk in error.as_bytes().utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|_| '_'));
        }
        text
    })
}
