//! Offsets as lines and columns, and lines as offsets. Both count from 1.

use std::borrow::Cow;
use std::ops::Range;

use super::words::is_space;

/// Newlines are counted far faster than they are listed, so only a count for each block is kept.
const BLOCK: usize = 256;

/// A text's lines.
#[derive(Debug)]
pub struct Lines<'t> {
    text: &'t [u8],
    /// How many newlines come before each block, and in all. The size limits keep that in 32 bits.
    before: Vec<u32>,
}

/// How many newlines `text` has.
pub fn newlines(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}

impl<'t> Lines<'t> {
    pub fn new(text: &'t [u8]) -> Self {
        let mut total = 0;
        let totals = text.chunks(BLOCK).map(|block| {
            total += newlines(block) as u32;
            total
        });
        Self { text, before: std::iter::once(0).chain(totals).collect() }
    }

    /// How many lines there are. A final newline starts none.
    pub fn count(&self) -> usize {
        self.text.len().checked_sub(1).map_or(0, |last| self.number(last))
    }

    /// The line that holds `offset`.
    pub fn number(&self, offset: usize) -> usize {
        let offset = offset.min(self.text.len());
        1 + self.before[offset / BLOCK] as usize + newlines(&self.text[offset / BLOCK * BLOCK..offset])
    }

    /// The first and last line that `range` touches.
    pub fn span(&self, range: &Range<usize>) -> [usize; 2] {
        [self.number(range.start), self.number(range.end.saturating_sub(1).max(range.start))]
    }

    /// Where `line` starts, or the end of the text for a line past it.
    pub fn start(&self, line: usize) -> usize {
        let Some(above) = line.checked_sub(2) else { return 0 };
        let block = self.before.partition_point(|&count| count as usize <= above) - 1;
        let from = self.text.len().min(block * BLOCK);
        let end = memchr::memchr_iter(b'\n', &self.text[from..]).nth(above - self.before[block] as usize);
        end.map_or(self.text.len(), |end| from + end + 1)
    }

    /// The bytes of lines `first` to `last`, with the final line ending.
    pub fn range(&self, first: usize, last: usize) -> Range<usize> {
        self.start(first)..self.start(last.saturating_add(1))
    }

    /// The line and the column, in characters, of each offset. Offsets in ascending order cost
    /// one pass in all, however long their line is.
    pub fn positions(&self) -> impl FnMut(usize) -> (usize, usize) {
        let (mut last, mut column) = (0, 1);
        move |offset| {
            let offset = offset.min(self.text.len());
            let line = self.number(offset);
            if !(self.start(line)..=offset).contains(&last) {
                (last, column) = (self.start(line), 1);
            }
            column += self.text[last..offset].iter().filter(|&&byte| byte & 0xC0 != 0x80).count();
            last = offset;
            (line, column)
        }
    }
}

/// Whether `offset` is the start of a line.
pub fn starts_line(text: &[u8], offset: usize) -> bool {
    offset == 0 || text[offset - 1] == b'\n'
}

/// Whether `offset` is at a newline or at the end.
pub fn ends_line(text: &[u8], offset: usize) -> bool {
    text.get(offset).is_none_or(|&byte| byte == b'\n')
}

/// The start of the line that holds `offset`.
pub fn line_start(text: &[u8], offset: usize) -> usize {
    memchr::memrchr(b'\n', &text[..offset]).map_or(0, |at| at + 1)
}

/// The end of the line that holds `offset`, after its newline.
pub fn line_end(text: &[u8], offset: usize) -> usize {
    memchr::memchr(b'\n', &text[offset..]).map_or(text.len(), |at| offset + at + 1)
}

/// The spaces and tabs that `line` starts with.
pub fn indentation(line: &[u8]) -> &[u8] {
    &line[..line.iter().take_while(|&&byte| matches!(byte, b' ' | b'\t')).count()]
}

/// Whether `text` is nothing but white space.
pub fn is_blank(text: &[u8]) -> bool {
    text.iter().all(|&byte| is_space(byte))
}

/// `text` as whole lines: with a final newline, unless it is empty.
pub fn terminated(mut text: Cow<[u8]>) -> Cow<[u8]> {
    if text.last().is_some_and(|&last| last != b'\n') {
        text.to_mut().push(b'\n');
    }
    text
}
