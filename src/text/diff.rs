//! The difference between two texts, by line and then by word.
//!
//! Invariant: changes are sorted and disjoint, never cut a word or a character, and everything
//! between them is the same on both sides.

use std::hash::Hash;
use std::ops::Range;

use similar::{Algorithm, DiffTag};

use super::words::{is_word, tokens};
use super::{Splice, line_end, line_start, newlines};
pub use editgate_validators::Change;

/// A changed stretch larger than this is not worth comparing word by word.
const WORD_DIFF_BYTES: usize = 16 * 1024;

/// Items `old` of one sequence became items `new` of another.
pub type Block = Change;

/// The blocks in which two sequences differ. An equal head is always kept, and then an equal tail.
pub fn align<T: Eq + Hash + Ord>(old: &[T], new: &[T]) -> Vec<Block> {
    let Change { old: from, new: to } = narrow(old, new);
    if from.is_empty() && to.is_empty() {
        return Vec::new();
    }
    if from.is_empty() || to.is_empty() || (from.len(), to.len()) == (1, 1) {
        return vec![Block { old: from, new: to }];
    }
    let mut blocks: Vec<Block> = Vec::new();
    let (mut i, mut j) = (from.start, to.start);
    for op in similar::capture_diff_slices(Algorithm::Myers, &old[from], &new[to]) {
        let block = Block { old: i..i + op.old_range().len(), new: j..j + op.new_range().len() };
        (i, j) = (block.old.end, block.new.end);
        match blocks.last_mut() {
            _ if op.tag() == DiffTag::Equal => {}
            Some(last) if last.old.end == block.old.start => (last.old.end, last.new.end) = (i, j),
            _ => blocks.push(block),
        }
    }
    blocks
}

/// What is left of two sequences without their equal head and tail.
pub fn narrow<T: Eq>(old: &[T], new: &[T]) -> Change {
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    Change { old: head..old.len() - tail, new: head..new.len() - tail }
}

/// The byte ranges in which `old` and `new` differ.
pub fn difference(old: &[u8], new: &[u8]) -> Vec<Change> {
    let mut changes = Vec::new();
    for block in align_pieces(&split_lines(old), &split_lines(new)) {
        let (from, to) = (&old[block.old.clone()], &new[block.new.clone()]);
        changes.extend(word_difference(from, to).into_iter().map(|words| shifted(words, &block)));
    }
    changes
}

/// The splices that turn `old`, which stands at `offset`, into `new`.
pub fn splices_between(offset: usize, old: &[u8], new: &[u8]) -> Vec<Splice> {
    let splice = |change: Change| Splice::new(offset + change.old.start..offset + change.old.end, &new[change.new]);
    difference(old, new).into_iter().map(splice).collect()
}

/// How many lines `changes` remove and add.
pub fn line_counts(old: &[u8], new: &[u8], changes: &[Change]) -> (usize, usize) {
    let (mut removed, mut added) = (0, 0);
    let mut changes = changes.iter().peekable();
    while let Some(first) = changes.next() {
        let lead = first.old.start - line_start(old, first.old.start);
        let (mut last, mut end) = (first, line_end(old, first.old.end));
        while let Some(next) = changes.next_if(|next| next.old.start < end || end == old.len()) {
            last = next;
            if next.old.end >= end {
                end = line_end(old, next.old.end);
            }
        }
        let from = split_lines(&old[first.old.start - lead..end]);
        let to = split_lines(&new[first.new.start - lead..last.new.end + (end - last.old.end)]);
        for block in align(&from, &to) {
            removed += block.old.len();
            added += block.new.len();
        }
    }
    (removed, added)
}

fn split_lines(text: &[u8]) -> Vec<&[u8]> {
    let mut lines = Vec::with_capacity(newlines(text) + 1);
    lines.extend(bstr::ByteSlice::lines_with_terminator(text));
    lines
}

/// `align` over the consecutive pieces of two texts, in bytes.
fn align_pieces(old: &[&[u8]], new: &[&[u8]]) -> Vec<Change> {
    fn measurer<'a>(pieces: &'a [&[u8]]) -> impl FnMut(Range<usize>) -> Range<usize> + 'a {
        let (mut index, mut offset) = (0, 0);
        move |range| {
            let [start, end] = [range.start, range.end].map(|to| {
                offset += pieces[index..to].iter().map(|piece| piece.len()).sum::<usize>();
                index = to;
                offset
            });
            start..end
        }
    }
    let (mut in_old, mut in_new) = (measurer(old), measurer(new));
    align(old, new).into_iter().map(|block| Change { old: in_old(block.old), new: in_new(block.new) }).collect()
}

fn word_difference(old: &[u8], new: &[u8]) -> Vec<Change> {
    let middle = widen_to_words(old, new, narrow(old, new));
    let (from, to) = (&old[middle.old.clone()], &new[middle.new.clone()]);
    if from.is_empty() || to.is_empty() || from.len() + to.len() > WORD_DIFF_BYTES {
        return vec![middle];
    }
    let mut changes: Vec<Change> = Vec::new();
    for change in align_pieces(&split_words(from), &split_words(to)) {
        let change = shifted(change, &middle);
        match changes.last_mut() {
            // A space that two rewritten words happen to share is not worth keeping apart.
            Some(last) if &old[last.old.end..change.old.start] == b" " => {
                (last.old.end, last.new.end) = (change.old.end, change.new.end);
            }
            _ => changes.push(change),
        }
    }
    changes
}

fn widen_to_words(old: &[u8], new: &[u8], mut change: Change) -> Change {
    let cuts = |text: &[u8], at: usize| {
        let joins = |byte: u8| is_word(byte) || !byte.is_ascii();
        at > 0 && at < text.len() && joins(text[at - 1]) && joins(text[at])
    };
    while cuts(old, change.old.start) || cuts(new, change.new.start) {
        change.old.start -= 1;
        change.new.start -= 1;
    }
    while cuts(old, change.old.end) || cuts(new, change.new.end) {
        change.old.end += 1;
        change.new.end += 1;
    }
    change
}

/// Tokens, newlines and the runs of white space between them.
fn split_words(text: &[u8]) -> Vec<&[u8]> {
    let mut pieces = Vec::new();
    let mut at = 0;
    for token in tokens(text).into_iter().chain(std::iter::once(text.len()..text.len())) {
        pieces.extend(text[at..token.start].chunk_by(|a, b| *a != b'\n' && *b != b'\n'));
        at = token.end;
        pieces.extend(Some(&text[token]).filter(|token| !token.is_empty()));
    }
    pieces
}

fn shifted(inner: Change, outer: &Change) -> Change {
    Change {
        old: outer.old.start + inner.old.start..outer.old.start + inner.old.end,
        new: outer.new.start + inner.new.start..outer.new.start + inner.new.end,
    }
}
