//! Words, white space and the punctuation that has an ASCII twin.

use std::ops::Range;

/// A byte of a word or number, as the word-boundary guard counts them.
pub const fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// ASCII white space, newlines included.
pub const fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace()
}

/// Whether `offset` lies between two bytes of one word or number.
pub fn splits_word(text: &[u8], offset: usize) -> bool {
    offset > 0 && offset < text.len() && is_word(text[offset - 1]) && is_word(text[offset])
}

/// If `text` starts with typographic punctuation or a Unicode space: its length and its ASCII twin.
#[inline]
pub fn ascii_twin(text: &[u8]) -> Option<(usize, &'static [u8])> {
    Some(match text {
        [0xC2, 0xA0, ..] => (2, b" "),
        [0xE2, 0x80, 0x80..=0x8A | 0xAF, ..] | [0xE2, 0x81, 0x9F, ..] | [0xE3, 0x80, 0x80, ..] => (3, b" "),
        [0xE2, 0x80, 0x90..=0x95, ..] | [0xE2, 0x88, 0x92, ..] => (3, b"-"),
        [0xE2, 0x80, 0x98..=0x9B | 0xB2, ..] => (3, b"'"),
        [0xE2, 0x80, 0x9C..=0x9F | 0xB3, ..] => (3, b"\""),
        [0xE2, 0x80, 0xA6, ..] => (3, b"..."),
        _ => return None,
    })
}

/// Whether `text` starts with a letter, a digit or `_`, of any script.
pub fn starts_word(text: &[u8]) -> bool {
    text.first().is_some_and(|&byte| is_word(byte) || !byte.is_ascii() && ascii_twin(text).is_none())
}

/// The words and punctuation marks of `text`, without the white space between them.
pub fn tokens(text: &[u8]) -> Vec<Range<usize>> {
    let mut tokens = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let rest = &text[at..];
        let (size, solid) = match ascii_twin(rest) {
            Some((size, twin)) => (size, twin != b" "),
            None if rest.starts_with(b"...") => (3, true),
            None => ((0..rest.len()).take_while(|&i| starts_word(&rest[i..])).count().max(1), !is_space(rest[0])),
        };
        if solid {
            tokens.push(at..at + size);
        }
        at += size;
    }
    tokens
}

/// A token as it compares under tolerant matching.
pub fn folded(token: &[u8]) -> &[u8] {
    ascii_twin(token).map_or(token, |(_, twin)| twin)
}

/// `range` of `text` without the white space at its ends.
pub fn trimmed(text: &[u8], range: Range<usize>) -> Range<usize> {
    let rest = text[range.clone()].trim_ascii_start();
    let start = range.end - rest.len();
    start..start + rest.trim_ascii_end().len()
}

/// The first offset from `at` that is not spacing within a line.
pub fn skip_spacing(text: &[u8], mut at: usize) -> usize {
    loop {
        at += match (text.get(at), ascii_twin(&text[at..])) {
            (Some(&byte), _) if byte != b'\n' && is_space(byte) => 1,
            (_, Some((size, b" "))) => size,
            _ => return at,
        };
    }
}

/// Where the spacing that ends at `at` starts, within its line.
pub fn skip_spacing_back(text: &[u8], mut at: usize) -> usize {
    while let Some(size) = (1..=at.min(3)).find(|&size| skip_spacing(&text[at - size..at], 0) == size) {
        at -= size;
    }
    at
}

/// Whether `line` holds a word or a mark.
pub fn is_solid(line: &[u8]) -> bool {
    skip_spacing(line, 0) < line.len()
}
