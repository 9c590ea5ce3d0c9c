//! Carries a change within one line over to the file's version of that line.
//!
//! Invariant: words and spacing that the edit leaves alone come from the file, and a word that
//! the file has in another form than the edit believes is never changed.

use std::ops::Range;

use crate::text::words::{folded, starts_word, tokens};
use crate::text::{Block, align};

/// A line without spacing at its ends, in tokens.
struct Line<'a> {
    text: &'a [u8],
    tokens: Vec<Range<usize>>,
}

impl<'a> Line<'a> {
    fn new(text: &'a [u8]) -> Self {
        Self { text, tokens: tokens(text) }
    }

    fn words(&self, form: fn(&[u8]) -> &[u8]) -> Vec<&'a [u8]> {
        self.tokens.iter().map(|token| form(&self.text[token.clone()])).collect()
    }

    /// The spacing before token `index`, if that is between two tokens.
    fn gap(&self, index: usize) -> Option<&'a [u8]> {
        Some(&self.text[self.tokens.get(index.checked_sub(1)?)?.end..self.tokens.get(index)?.start])
    }

    fn slice(&self, tokens: Range<usize>) -> &'a [u8] {
        if tokens.is_empty() {
            &[]
        } else {
            &self.text[self.tokens[tokens.start].start..self.tokens[tokens.end - 1].end]
        }
    }
}

/// Whether two lines have the same words and marks.
pub fn is_same(quoted: &[u8], real: &[u8]) -> bool {
    Line::new(quoted).words(folded) == Line::new(real).words(folded)
}

/// `real` with the change from `old` to `new`, or nothing if the change touches drifted words.
pub fn merge_line(old: &[u8], new: &[u8], real: &[u8]) -> Option<Vec<u8>> {
    if old == real {
        return Some(new.to_vec());
    }
    let (old, new, real) = (Line::new(old), Line::new(new), Line::new(real));
    let drift = align(&old.words(folded), &real.words(folded));
    let changes = with_spacing_changes(&old, &new);
    let mut merged = Vec::new();
    // Where the file has each boundary between tokens. One inside drifted words has no such place.
    let in_real = |boundary: usize| {
        let passed = drift.partition_point(|block| block.old.start < boundary);
        passed
            .checked_sub(1)
            .map_or(Some(boundary), |last| Some(drift[last].new.end + boundary.checked_sub(drift[last].old.end)?))
    };
    let mut copied = 0;
    for Block { old: removed, new: added } in changes {
        let touches = |block: &Block| match block.old.is_empty() || removed.is_empty() {
            true => block.old.start <= removed.end && removed.start <= block.old.end,
            false => block.old.start < removed.end && removed.start < block.old.end,
        };
        if drift.iter().any(touches) {
            return None;
        }
        let (start, end) = (in_real(removed.start)?, in_real(removed.end)?);
        merged.extend(real.slice(copied..start));
        let gap = |in_new: usize, in_old: usize, in_real: usize| {
            let wanted = new.gap(in_new)?;
            let is_word = |index: usize| starts_word(new.slice(index..index + 1));
            let decides_words = is_word(in_new - 1) && is_word(in_new);
            let kept =
                real.gap(in_real).filter(|gap| old.gap(in_old) == Some(wanted) && !(decides_words && gap.is_empty()));
            Some(kept.unwrap_or(wanted))
        };
        merged.extend(gap(added.start, removed.start, start).unwrap_or_default());
        if !added.is_empty() {
            merged.extend(new.slice(added.clone()));
            merged.extend(gap(added.end, removed.end, end).unwrap_or_default());
        }
        copied = end;
    }
    merged.extend(real.slice(copied..real.tokens.len()));
    Some(merged)
}

/// The changed tokens, and an empty block wherever only the spacing between two changes.
fn with_spacing_changes(old: &Line, new: &Line) -> Vec<Block> {
    let (end_old, end_new) = (old.tokens.len(), new.tokens.len());
    let mut changes = Vec::new();
    let (mut i, mut j) = (0, 0);
    for block in align(&old.words(|word| word), &new.words(|word| word)).into_iter().map(Some).chain([None]) {
        let kept = block.as_ref().map_or(end_old, |block| block.old.start) - i;
        let respaced = (1..kept).filter(|step| old.gap(i + step) != new.gap(j + step));
        changes.extend(respaced.map(|step| Block { old: i + step..i + step, new: j + step..j + step }));
        (i, j) = block.as_ref().map_or((end_old, end_new), |block| (block.old.end, block.new.end));
        changes.extend(block);
    }
    changes
}
