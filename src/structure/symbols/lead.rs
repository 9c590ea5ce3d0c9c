//! What leads up to a definition: comments, decorators and `export`.
//!
//! Invariant: the pieces are contiguous, each with the whitespace that follows it, and they end
//! where the definition proper starts.

use std::ops::Range;

use tree_sitter::Node;

use super::outline::{Outline, Symbol};
use crate::structure::lines::skip;

/// In the order in which they are usually written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Comment,
    Doc,
    Decorator,
    Export,
}

pub struct Lead {
    pub pieces: Vec<(Part, Range<usize>)>,
    /// Where the definition proper starts.
    pub core: usize,
}

impl Lead {
    pub fn of(outline: &Outline, symbol: &Symbol) -> Self {
        let wrappers = outline.language.conventions.wrappers;
        let mut node = outline.node_of(symbol);
        while let Some(parent) = node.parent().filter(|parent| wrappers.contains(&parent.kind())) {
            node = parent;
        }
        let mut start = node.start_byte().min(symbol.span.start);
        // A comment belongs to what is right below it; an attribute does across blank lines too.
        let (mut next, mut is_attached) = (start, true);
        while let Some((part, span)) = piece_before(outline, next) {
            is_attached &= outline.lines.number(next) <= outline.lines.number(span.end - 1) + 1;
            match part {
                Part::Decorator => (start, is_attached) = (span.start, true),
                Part::Comment | Part::Doc if is_attached && outline.lines.is_first(span.start) => {
                    start = span.start;
                }
                Part::Comment | Part::Doc => is_attached = false,
                Part::Export => break,
            }
            next = span.start;
        }
        Self::starting_at(outline, start)
    }

    pub fn starting_at(outline: &Outline, mut at: usize) -> Self {
        let mut pieces: Vec<(Part, Range<usize>)> = Vec::new();
        while let Some((part, span)) =
            piece_around(outline, at).filter(|(_, span)| span.start == at)
        {
            at = skip(outline.text, span.end, |byte| byte.is_ascii_whitespace());
            match pieces.last_mut() {
                Some((_, last)) if part == Part::Comment && !outline.lines.is_first(span.start) => {
                    last.end = at;
                }
                _ => pieces.push((part, span.start..at)),
            }
        }
        Self { pieces, core: at }
    }

    pub fn start(&self) -> usize {
        self.pieces.first().map_or(self.core, |(_, span)| span.start)
    }

    pub fn has(&self, part: Part) -> bool {
        self.pieces.iter().any(|(other, _)| *other == part)
    }
}

/// The piece that only whitespace parts from `offset`.
fn piece_before(outline: &Outline, offset: usize) -> Option<(Part, Range<usize>)> {
    let last = outline.text[..offset].iter().rposition(|byte| !byte.is_ascii_whitespace())?;
    piece_around(outline, last).filter(|(_, span)| span.end <= offset)
}

/// The comment that holds the byte at `offset`, without a final newline.
pub fn comment_around(outline: &Outline, offset: usize) -> Option<Range<usize>> {
    let (part, span) = piece_around(outline, offset)?;
    (part <= Part::Doc).then(|| span.start..span.start + outline.text[span].trim_ascii_end().len())
}

fn piece_around(outline: &Outline, offset: usize) -> Option<(Part, Range<usize>)> {
    outline.text.get(offset)?;
    let root = outline.tree.root_node();
    let leaf = root.descendant_for_byte_range(offset, offset + 1)?;
    let mut node = root;
    loop {
        if let Some(part) = part_of(outline, node) {
            return Some((part, node.byte_range())).filter(|(_, span)| !span.is_empty());
        }
        node = node.child_with_descendant(leaf).filter(|_| node != leaf)?;
    }
}

fn part_of(outline: &Outline, node: Node) -> Option<Part> {
    let (conventions, kind) = (&outline.language.conventions, node.kind());
    let text = outline.text.get(node.byte_range())?;
    let opens = |openers: &[&str]| openers.iter().any(|opener| text.starts_with(opener.as_bytes()));
    if conventions.comments.contains(&kind) {
        let part = if opens(conventions.doc_comments) { Part::Doc } else { Part::Comment };
        (!opens(conventions.file_comments)).then_some(part)
    } else if conventions.decorators.contains(&kind) {
        Some(Part::Decorator)
    } else {
        (!node.is_named() && conventions.exports.contains(&kind)).then_some(Part::Export)
    }
}
