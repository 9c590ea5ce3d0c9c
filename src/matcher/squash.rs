//! Text without the differences that tolerant matching forgives.
//!
//! Invariant: two texts squash alike exactly when they have the same words and marks on the same
//! non-blank lines. A space survives only between two words, so words never join or split.

use crate::text::words::{ascii_twin, is_space, is_word};

const SPACE: u8 = 1;
const NEWLINE: u8 = 2;
const SOLID: u8 = 4;
const WORD: u8 = 8;
/// How far `source` may have to squash again.
const MARK_EVERY: usize = 256;

static CLASSES: [u8; 256] = {
    let mut classes = [SOLID; 256];
    let mut byte = 0;
    while byte < 256 {
        if byte == b'\n' as usize {
            classes[byte] = NEWLINE;
        } else if is_space(byte as u8) {
            classes[byte] = SPACE;
        } else if byte >= 0x80 || is_word(byte as u8) {
            classes[byte] = SOLID | WORD;
        }
        byte += 1;
    }
    classes
};

/// How far squashing has got.
#[derive(Clone, Copy, Default)]
struct Progress {
    read: usize,
    written: usize,
    /// The white space since the last solid byte.
    gap: u8,
    /// The class of that byte.
    last: u8,
}

impl Progress {
    /// Squashes one byte, or one character that has an ASCII twin.
    #[inline(always)]
    fn step(&mut self, text: &[u8], write: &mut impl FnMut(usize, u8)) {
        let byte = text[self.read];
        if byte >= 0xC2
            && let Some((size, twin)) = ascii_twin(&text[self.read..])
        {
            self.read += size;
            twin.iter().for_each(|&byte| self.push(byte, write));
        } else {
            self.read += 1;
            self.push(byte, write);
        }
    }

    // Free of branches, since white space comes at random: a byte that is not kept is overwritten.
    #[inline(always)]
    fn push(&mut self, byte: u8, write: &mut impl FnMut(usize, u8)) {
        let class = CLASSES[usize::from(byte)];
        let solid = class >> 2 & 1;
        let separates = solid & (self.gap >> 1 | self.gap & (class & self.last) >> 3);
        write(self.written, if self.gap & NEWLINE == 0 { b' ' } else { b'\n' });
        self.written += usize::from(separates);
        write(self.written, byte);
        self.written += usize::from(solid);
        self.gap = (self.gap | class) & 3 & solid.wrapping_sub(1);
        self.last = if solid == 0 { self.last } else { class };
    }
}

/// A squashed text, and the way back to its source.
pub struct Squashed<'t> {
    source: &'t [u8],
    bytes: Vec<u8>,
    marks: Vec<Progress>,
}

impl<'t> Squashed<'t> {
    pub fn new(source: &'t [u8]) -> Self {
        let mut bytes = vec![0; source.len() + 2];
        let mut marks = Vec::with_capacity(source.len() / MARK_EVERY + 1);
        let mut progress = Progress::default();
        while progress.read < source.len() {
            marks.push(progress);
            let stop = source.len().min(progress.read + MARK_EVERY);
            while progress.read < stop {
                progress.step(source, &mut |at, byte| bytes[at] = byte);
            }
        }
        bytes.truncate(progress.written);
        Self { source, bytes, marks }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The source bytes from squashed byte `start` to the one before `end`.
    pub fn source(&self, start: usize, end: usize) -> std::ops::Range<usize> {
        self.origin(start).start..self.origin(end - 1).end
    }

    /// How many squashed bytes come of the source before `offset`.
    pub fn size_before(&self, offset: usize) -> usize {
        let passed = self.marks.partition_point(|mark| mark.read <= offset);
        let mut progress = self.marks[..passed].last().copied().unwrap_or_default();
        while progress.read < offset {
            progress.step(self.source, &mut |_, _| {});
        }
        progress.written
    }

    fn origin(&self, offset: usize) -> std::ops::Range<usize> {
        let mut progress = self.marks[self.marks.partition_point(|mark| mark.written <= offset) - 1];
        loop {
            let start = progress.read;
            progress.step(self.source, &mut |_, _| {});
            if progress.written > offset {
                return start..progress.read;
            }
        }
    }
}

/// `text` squashed, as a needle.
pub fn squash(text: &[u8]) -> Vec<u8> {
    let mut bytes = Squashed::new(text).bytes;
    if bytes.first() == Some(&b'\n') {
        bytes.remove(0);
    }
    bytes
}
