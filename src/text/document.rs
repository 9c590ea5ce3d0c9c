//! A file as operations see it, and the way back to the file as it is saved.
//!
//! Invariant: the view has no mark, only LF, and a final newline unless it is empty. So a file
//! gives the same matches however it was saved, and `restore` returns every habit that it had.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;

use super::{Change, Lines, narrow};

/// Decoded content and its view.
#[derive(Debug)]
pub struct Document<'a> {
    content: &'a [u8],
    view: Cow<'a, [u8]>,
    /// The offsets in the view of the newlines that are CRLF in the file.
    crlf: Vec<u32>,
    lacks_final_newline: bool,
}

/// New content, and how it differs from the old.
#[derive(Debug)]
pub struct Rewritten {
    pub content: Vec<u8>,
    pub changes: Vec<Change>,
}

/// `text` with LF for CRLF.
pub fn fold_endings(text: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\r', text).is_some() { Cow::Owned(text.replace("\r\n", "\n")) } else { Cow::Borrowed(text) }
}

impl<'a> Document<'a> {
    pub fn new(content: &'a [u8]) -> Self {
        let view = fold_endings(content);
        let crlf = match view {
            Cow::Borrowed(_) => Vec::new(),
            Cow::Owned(_) => content.find_iter("\r\n").enumerate().map(|(n, at)| (at - n) as u32).collect(),
        };
        Self::with_view(content, view, crlf)
    }

    /// A document in which CR is a byte like any other, for a diff that spells out its endings.
    pub fn verbatim(content: &'a [u8]) -> Self {
        Self::with_view(content, Cow::Borrowed(content), Vec::new())
    }

    fn with_view(content: &'a [u8], mut view: Cow<'a, [u8]>, mut crlf: Vec<u32>) -> Self {
        let lacks_final_newline = content.last().is_some_and(|&last| last != b'\n');
        if lacks_final_newline {
            if !crlf.is_empty() && crlf.last().map(|&at| at as usize) == view.rfind_byte(b'\n') {
                crlf.push(view.len() as u32);
            }
            view = Cow::Owned([&view[..], b"\n"].concat());
        }
        Self { content, view, crlf, lacks_final_newline }
    }

    pub fn view(&self) -> &[u8] {
        &self.view
    }

    pub fn has_final_newline(&self) -> bool {
        !self.lacks_final_newline
    }

    /// The content for `edited`, a view that differs from this one by `changes`.
    pub fn restore(&self, edited: Vec<u8>, changes: &[Change], final_newline: bool) -> Rewritten {
        let mut result = if self.crlf.is_empty() {
            Rewritten { content: edited, changes: changes.to_vec() }
        } else {
            self.restore_endings(&edited, changes)
        };
        if !final_newline && result.content.pop_if(|last| *last == b'\n').is_some() && !self.crlf.is_empty() {
            result.content.pop_if(|last| *last == b'\r');
        }
        if self.lacks_final_newline || !final_newline {
            self.compare_tails(&mut result);
        }
        result
    }

    fn restore_endings(&self, edited: &[u8], changes: &[Change]) -> Rewritten {
        let lines = Lines::new(&self.view);
        let mut content = Vec::with_capacity(edited.len() + self.crlf.len());
        let mut restored = Vec::with_capacity(changes.len());
        let mut copied = 0;
        for change in changes {
            self.copy_with_endings(copied..change.old.start, &mut content);
            let start = content.len();
            let [mut line, last] = lines.span(&change.old);
            // Whole new lines follow the line above them; rewritten ones, those they replace.
            if change.old.is_empty() && lines.start(line) == change.old.start {
                line = (line - 1).max(1);
            }
            for piece in edited[change.new.clone()].lines_with_terminator() {
                match piece.strip_suffix(b"\n") {
                    Some(text) if self.crlf.binary_search(&(lines.start(line + 1) as u32 - 1)).is_ok() => {
                        content.extend_from_slice(text);
                        content.extend_from_slice(b"\r\n");
                    }
                    _ => content.extend_from_slice(piece),
                }
                line += usize::from(!change.old.is_empty() && line < last);
            }
            let old = self.in_content(change.old.start)..self.in_content(change.old.end);
            restored.push(Change { old, new: start..content.len() });
            copied = change.old.end;
        }
        self.copy_with_endings(copied..self.view.len(), &mut content);
        Rewritten { content, changes: restored }
    }

    fn in_content(&self, offset: usize) -> usize {
        offset + self.crlf.partition_point(|&at| (at as usize) < offset)
    }

    fn copy_with_endings(&self, range: Range<usize>, content: &mut Vec<u8>) {
        let (start, end) = (self.in_content(range.start), self.in_content(range.end));
        let size = self.content.len();
        content.extend_from_slice(&self.content[start.min(size)..end.min(size)]);
        // What lies past the content is the newline that only the view has.
        content.extend_from_slice(&b"\r\n"[2 - (end.max(size) - start.max(size))..]);
    }

    /// Dropping the final newline can touch bytes outside any change, so the end is compared anew.
    fn compare_tails(&self, result: &mut Rewritten) {
        let (old, new) = (self.content, &result.content);
        while result.changes.pop_if(|last| last.old.end + 2 > old.len() || last.new.end + 2 > new.len()).is_some() {}
        let (from, to) = result.changes.last().map_or((0, 0), |last| (last.old.end, last.new.end));
        if old[from..] != new[to..] {
            let tail = narrow(&old[from..], &new[to..]);
            result.changes.push(Change {
                old: from + tail.old.start..from + tail.old.end,
                new: to + tail.new.start..to + tail.new.end,
            });
        }
    }
}
