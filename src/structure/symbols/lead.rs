//! What leads up to a definition: comments, decorators and `export`.
//!
//! Invariant: the pieces are contiguous, each with the whitespace that follows it, and they end
//! where the definition proper starts.

use std::ops::Range;

use bstr::ByteSlice;

use super::outline::{Outline, Part, Symbol};
use crate::structure::lines::{skip, skip_back};

/// A comment with one of these is about the whole file.
const FILE_MARKS: [&str; 6] = ["Copyright", "SPDX-", "Licensed ", "@license", "@ts-nocheck", "@flow"];

/// A comment with one of these stands on its own, whatever is below it.
#[rustfmt::skip]
const OWN_MARKS: [&str; 10] = [
    "@typedef", "@callback", "@fileoverview", "@jest-environment", "@vitest-environment", "#region", "#endregion",
    "# endregion", "# %%", "# ///",
];

pub struct Lead {
    pub pieces: Vec<(Part, Range<usize>)>,
    /// Where the definition proper starts.
    pub core: usize,
}

impl Lead {
    pub fn of(outline: &Outline, symbol: &Symbol) -> Self {
        Self::giving_way_to("", outline, symbol)
    }

    /// A comment that would stand on its own is part of this lead if `new_text` has its like.
    pub fn giving_way_to(new_text: &str, outline: &Outline, symbol: &Symbol) -> Self {
        let lines = &outline.lines;
        let mut start = symbol.span.start;
        // A comment belongs to what is right below it; an attribute does across blank lines too.
        let (mut next, mut is_attached, mut without_comments) = (start, true, start);
        while let Some((part, span)) = piece_before(outline, next) {
            is_attached &= lines.number(next) <= lines.number(span.end) + 1;
            let piece = &outline.text[span.clone()];
            match part {
                Part::Decorator | Part::Export => (start, is_attached) = (span.start, true),
                Part::Notice => break,
                _ if OWN_MARKS.iter().any(|mark| has_mark(piece, mark) && !has_mark(new_text.as_bytes(), mark)) => {
                    is_attached = false
                }
                _ if FILE_MARKS.iter().any(|mark| piece.contains_str(mark)) => {
                    return Self::starting_at(outline, without_comments);
                }
                _ if is_attached && lines.is_first(span.start) => start = span.start,
                _ => is_attached = false,
            }
            if part != Part::Comment && start == span.start {
                without_comments = start;
            }
            next = span.start;
        }
        Self::starting_at(outline, start)
    }

    pub fn starting_at(outline: &Outline, mut at: usize) -> Self {
        let mut pieces: Vec<(Part, Range<usize>)> = Vec::new();
        while let Some((part, span)) = outline.piece_around(at).filter(|(_, it)| it.start == at) {
            at = skip(outline.text, span.end, |byte| byte.is_ascii_whitespace());
            match pieces.last_mut() {
                Some((_, last)) if part.is_comment() && !outline.lines.is_first(span.start) => {
                    last.end = at;
                }
                _ => pieces.push((part, span.start..at)),
            }
        }
        Self { pieces, core: at }
    }

    pub fn has_decorator(&self) -> bool {
        self.pieces.iter().any(|(part, _)| *part == Part::Decorator)
    }

    pub fn start(&self) -> usize {
        self.pieces.first().map_or(self.core, |(_, span)| span.start)
    }
}

fn has_mark(text: &[u8], mark: &str) -> bool {
    let is_apart = |neighbour: Option<&u8>| !neighbour.is_some_and(u8::is_ascii_alphanumeric);
    text.find_iter(mark).any(|at| is_apart(text[..at].last()) && is_apart(text.get(at + mark.len())))
}

/// The piece that only whitespace parts from `offset`.
pub fn piece_before(outline: &Outline, offset: usize) -> Option<(Part, Range<usize>)> {
    let end = skip_back(outline.text, offset, |byte| byte.is_ascii_whitespace());
    outline.piece_around(end.checked_sub(1)?).filter(|(_, span)| span.end == end)
}
