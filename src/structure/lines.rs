//! Lines and runs of bytes.
//!
//! Invariant: a question about a line costs a look-up and never a scan of it, so that many edits
//! to a file of one long line stay cheap.

use std::ops::Range;

use crate::text;

/// The lines of a text by offset.
pub struct Lines<'t> {
    text: &'t [u8],
    index: text::Lines<'t>,
}

impl<'t> Lines<'t> {
    pub fn new(text: &'t [u8]) -> Self {
        Self { text, index: text::Lines::new(text) }
    }

    /// The number of the line that holds `offset`, from 1.
    pub fn number(&self, offset: usize) -> usize {
        self.index.number(offset)
    }

    pub fn start(&self, offset: usize) -> usize {
        self.index.start(self.number(offset))
    }

    /// Where the line's newline is.
    pub fn end(&self, offset: usize) -> usize {
        let next = self.next(offset);
        next - usize::from(next > offset && self.text[next - 1] == b'\n')
    }

    /// Where the next line starts.
    pub fn next(&self, offset: usize) -> usize {
        self.index.start(self.number(offset) + 1)
    }

    pub fn column(&self, offset: usize) -> usize {
        offset - self.start(offset)
    }

    pub fn indent(&self, offset: usize) -> &'t str {
        indent_of(&self.text[self.start(offset)..])
    }

    /// Whether only indentation comes before `offset` on its line.
    pub fn is_first(&self, offset: usize) -> bool {
        let before = skip_back(self.text, offset, is_blank);
        before == 0 || self.text[before - 1] == b'\n'
    }

    pub fn is_one_line(&self, range: &Range<usize>) -> bool {
        self.end(range.start) >= range.end
    }

    /// The line that holds `offset`, without its indentation and its ending.
    pub fn content(&self, offset: usize) -> &'t [u8] {
        self.text[self.start(offset)..self.end(offset)].trim_ascii()
    }

    /// The lines that `range` touches, with the last newline.
    pub fn whole(&self, range: Range<usize>) -> Range<usize> {
        self.start(range.start)..self.next(range.end)
    }

    /// `range` with the indentation before it and the rest of its last line, where those hold
    /// nothing else but a separator or a comment.
    pub fn widened(&self, range: Range<usize>) -> Range<usize> {
        let start = if self.is_first(range.start) { self.start(range.start) } else { range.start };
        let after = skip(self.text, range.end, |byte| is_blank(byte) || b",;".contains(&byte));
        match self.text[after..] {
            [] | [b'\n' | b'#', ..] | [b'/', b'/', ..] => start..self.next(after),
            _ => start..after,
        }
    }
}

pub fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

pub fn indent_of(line: &[u8]) -> &str {
    str::from_utf8(text::indentation(line)).unwrap_or_default()
}

/// The first offset at or after `from` whose byte is not `skipped`.
pub fn skip(text: &[u8], from: usize, skipped: impl Fn(u8) -> bool) -> usize {
    let from = from.min(text.len());
    from + text[from..].iter().take_while(|&&byte| skipped(byte)).count()
}

/// The start of the run of `skipped` bytes that ends at `from`.
pub fn skip_back(text: &[u8], from: usize, skipped: impl Fn(u8) -> bool) -> usize {
    from - text[..from].iter().rev().take_while(|&&byte| skipped(byte)).count()
}

/// `ranges` in order, with those that overlap made one.
pub fn joined(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    ranges
}
