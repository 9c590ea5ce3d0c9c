//! A file as operations see it, and the way back to the file as it is saved.
//!
//! Invariant: the view has no mark, only LF, and a final newline unless it is empty. So a file
//! gives the same matches however it was saved, and `restore` returns every habit that it had.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;

use super::{Change, Lines, Splice, narrow, splice_in_place, spliced};

/// Decoded content and its view.
#[derive(Debug)]
pub struct Document<'a> {
    content: &'a [u8],
    view: Cow<'a, [u8]>,
    view_size: usize,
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
    if memchr::memchr(b'\r', text).is_none() {
        return Cow::Borrowed(text);
    }
    let mut folded = with_room(text.len());
    text.replace_into("\r\n", "\n", &mut folded);
    Cow::Owned(folded)
}

/// A buffer in which a text of `size` can be edited without moving. Room that is not used costs no memory.
fn with_room(size: usize) -> Vec<u8> {
    Vec::with_capacity(size + size / 8 + 1)
}

impl<'a> Document<'a> {
    pub fn new(content: &'a [u8]) -> Self {
        let view = fold_endings(content);
        let crlf = match view {
            Cow::Borrowed(_) => Vec::new(),
            Cow::Owned(_) => {
                let mut crlf = Vec::with_capacity(content.len() - view.len() + 1);
                crlf.extend(content.find_iter("\r\n").enumerate().map(|(n, at)| (at - n) as u32));
                crlf
            }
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
            if let Cow::Borrowed(_) = view {
                view = Cow::Owned(with_room(content.len()));
                view.to_mut().extend_from_slice(content);
            }
            view.to_mut().push(b'\n');
        }
        Self { content, view_size: view.len(), view, crlf, lacks_final_newline }
    }

    pub fn view(&self) -> &[u8] {
        &self.view
    }

    pub fn has_final_newline(&self) -> bool {
        !self.lacks_final_newline
    }

    /// The view with `splices` in. After this, only `restore` may be called.
    pub fn spliced(&mut self, splices: &[Splice]) -> Vec<u8> {
        match std::mem::take(&mut self.view) {
            Cow::Borrowed(view) => spliced(view, splices.iter()),
            Cow::Owned(mut view) => {
                splice_in_place(&mut view, splices);
                view
            }
        }
    }

    /// A copy of `view`, made where this one was. After this, only `restore` may be called.
    pub fn rewritten(&mut self, view: &[u8]) -> Vec<u8> {
        let mut copy = std::mem::take(&mut self.view).into_owned();
        view.clone_into(&mut copy);
        copy
    }

    /// The content for `edited`, a view that differs from this one by `changes`.
    pub fn restore(mut self, edited: Vec<u8>, changes: Vec<Change>, final_newline: bool) -> Rewritten {
        let mut result = if self.crlf.is_empty() {
            Rewritten { content: edited, changes }
        } else {
            self.view = Cow::default();
            let texts = self.with_endings(&edited, &changes);
            self.join(&changes, &texts, edited)
        };
        if !final_newline && result.content.pop_if(|last| *last == b'\n').is_some() && !self.crlf.is_empty() {
            result.content.pop_if(|last| *last == b'\r');
        }
        if self.lacks_final_newline || !final_newline {
            self.compare_tails(&mut result);
        }
        result
    }

    /// The new text of each change, with the line endings of its neighbours.
    fn with_endings(&self, edited: &[u8], changes: &[Change]) -> Vec<Vec<u8>> {
        let lines = Lines::new(self.content);
        let is_crlf = |line: usize| match &self.content[..lines.start(line + 1)] {
            head @ [.., b'\n'] => head.ends_with(b"\r\n"),
            _ => self.crlf.last().is_some_and(|&at| at as usize + 1 == self.view_size),
        };
        let text_of = |change: &Change| {
            let old = self.in_content(change.old.start)..self.in_content(change.old.end);
            let [mut line, last] = lines.span(&old);
            // Whole new lines follow the line above them; rewritten ones, those they replace.
            if change.old.is_empty() && lines.start(line) == old.start {
                line = (line - 1).max(1);
            }
            let mut text = Vec::with_capacity(change.new.len());
            for piece in edited[change.new.clone()].lines_with_terminator() {
                text.extend_from_slice(piece);
                if piece.ends_with(b"\n") && is_crlf(line) {
                    text.insert(text.len() - 1, b'\r');
                }
                line += usize::from(!change.old.is_empty() && line < last);
            }
            text
        };
        changes.iter().map(text_of).collect()
    }

    /// The content with `texts` in the places of `changes`. It is written over `spare`.
    fn join(&self, changes: &[Change], texts: &[Vec<u8>], mut spare: Vec<u8>) -> Rewritten {
        spare.clear();
        let mut result = Rewritten { content: spare, changes: Vec::with_capacity(changes.len()) };
        let mut copied = 0;
        for (change, text) in changes.iter().zip(texts) {
            self.copy_with_endings(copied..change.old.start, &mut result.content);
            let (old, start) =
                (self.in_content(change.old.start)..self.in_content(change.old.end), result.content.len());
            result.content.extend_from_slice(text);
            result.changes.push(Change { old, new: start..start + text.len() });
            copied = change.old.end;
        }
        self.copy_with_endings(copied..self.view_size, &mut result.content);
        result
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
