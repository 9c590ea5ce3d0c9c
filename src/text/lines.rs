//! Offsets as lines and columns, and lines as offsets. Both count from 1.

use std::ops::Range;

use super::words::is_space;

/// Where each line of a text starts.
#[derive(Debug)]
pub struct Lines {
    // The size limits keep every offset within 32 bits.
    starts: Vec<u32>,
    size: usize,
}

impl Lines {
    pub fn new(text: &[u8]) -> Self {
        let mut starts = Vec::with_capacity(text.len() / 32 + 1);
        starts.push(0);
        starts.extend(memchr::memchr_iter(b'\n', text).map(|at| at as u32 + 1));
        Self { starts, size: text.len() }
    }

    /// How many lines there are. A final newline starts none.
    pub fn count(&self) -> usize {
        self.starts.len() - usize::from(self.starts.last() == Some(&(self.size as u32)))
    }

    /// The line that holds `offset`.
    pub fn number(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start as usize <= offset)
    }

    /// The first and last line that `range` touches.
    pub fn span(&self, range: &Range<usize>) -> [usize; 2] {
        [self.number(range.start), self.number(range.end.saturating_sub(1).max(range.start))]
    }

    /// Where `line` starts, or the end of the text for a line past it.
    pub fn start(&self, line: usize) -> usize {
        self.starts.get(line.saturating_sub(1)).map_or(self.size, |&start| start as usize)
    }

    /// The bytes of lines `first` to `last`, with the final line ending.
    pub fn range(&self, first: usize, last: usize) -> Range<usize> {
        self.start(first)..self.start(last.saturating_add(1))
    }

    /// The line and the column, in characters, of each offset. Offsets in ascending order cost
    /// one pass in all, however long their line is.
    pub fn positions<'a>(&'a self, text: &'a [u8]) -> impl FnMut(usize) -> (usize, usize) + 'a {
        let (mut last, mut column) = (0, 1);
        move |offset| {
            let offset = offset.min(text.len());
            let line = self.number(offset);
            if !(self.start(line)..=offset).contains(&last) {
                (last, column) = (self.start(line), 1);
            }
            column += text[last..offset].iter().filter(|&&byte| byte & 0xC0 != 0x80).count();
            last = offset;
            (line, column)
        }
    }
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
