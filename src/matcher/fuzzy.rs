//! Windows of a squashed text within a few edits of a needle.
//!
//! A needle cut into k + 1 pieces keeps one whole through k edits, so only the places of the
//! pieces are examined, each along 2k + 1 diagonals.

use std::ops::Range;

use bstr::ByteSlice;

use super::search::occurrences;
use crate::text::words::splits_word;

/// The comparisons after which a search gives up, at a fixed cost plus this many for each byte.
const WORK_PER_BYTE: usize = 64;
const BASE_WORK: usize = 20_000_000;

/// The text is too repetitive, or the needle too plain, to tell its windows apart.
pub struct TooManyCandidates;

/// The distinct windows within `bound` characters of `needle` that `accept` takes, up to `enough`.
pub fn windows(
    text: &[u8],
    needle: &[u8],
    bound: usize,
    enough: usize,
    accept: impl Fn(&Range<usize>) -> bool,
) -> Result<Vec<Range<usize>>, TooManyCandidates> {
    let characters: Vec<char> = needle.chars().collect();
    let bound = bound.min(characters.len() / 3);
    // A character can be three bytes more or less than the one that it stands for.
    let slack = if needle.is_ascii() && text.is_ascii() { bound } else { bound * 4 };
    let mut work = BASE_WORK + text.len() * WORK_PER_BYTE;
    let mut found: Vec<(usize, Range<usize>)> = Vec::new();
    let is_edge = |at: usize| !splits_word(text, at) && text.get(at).is_none_or(|byte| byte & 0xC0 != 0x80);
    for start in candidate_starts(text, needle, bound, slack) {
        if text[start].is_ascii_whitespace() || !is_edge(start) {
            continue;
        }
        let mut ends = prefixes_within(&text[start..], needle, slack, &mut work);
        if work == 0 {
            return Err(TooManyCandidates);
        }
        ends.retain(|&(_, size)| size > 0 && !text[start + size - 1].is_ascii_whitespace() && is_edge(start + size));
        if slack > bound {
            ends.retain_mut(|(distance, size)| {
                let window: Vec<char> = text[start..start + *size].chars().collect();
                let whole = prefixes_within(&window, &characters, bound, &mut work)
                    .into_iter()
                    .find(|end| end.1 == window.len());
                whole.inspect(|end| *distance = end.0).is_some()
            });
        }
        ends.sort_by_key(|&(distance, size)| (distance, size.abs_diff(needle.len())));
        let Some((distance, window)) =
            ends.iter().map(|&(d, size)| (d, start..start + size)).find(|end| accept(&end.1))
        else {
            continue;
        };
        let rank = |distance: usize, window: &Range<usize>| (distance, window.len().abs_diff(needle.len()));
        let is_full = found.len() == enough;
        match found.last_mut() {
            // The same place, with a word more or less at its start.
            Some(last)
                if start - last.1.start <= 2 * slack
                    && start < last.1.end
                    && (distance != last.0 || window.end <= last.1.end) =>
            {
                if rank(distance, &window) < rank(last.0, &last.1) {
                    *last = (distance, window);
                }
            }
            _ if is_full => break,
            _ => found.push((distance, window)),
        }
    }
    Ok(found.into_iter().map(|(_, window)| window).collect())
}

fn candidate_starts(text: &[u8], needle: &[u8], bound: usize, slack: usize) -> impl Iterator<Item = usize> {
    let offsets: Vec<usize> = needle.char_indices().map(|(start, ..)| start).chain([needle.len()]).collect();
    let cut = |piece: usize| offsets[piece * (offsets.len() - 1) / (bound + 1)];
    // A bit for each offset, so that stretches with no candidate are passed over quickly.
    let mut bits = vec![0_u64; text.len().div_ceil(64)];
    for piece in 0..=bound {
        let mut marked = 0;
        for at in occurrences(text, &needle[cut(piece)..cut(piece + 1)]) {
            let end = (at + slack + 1).saturating_sub(cut(piece)).min(text.len());
            for start in at.saturating_sub(cut(piece) + slack).max(marked)..end {
                bits[start / 64] |= 1 << (start % 64);
            }
            marked = end;
        }
    }
    let words = bits.into_iter().enumerate().filter(|(_, word)| *word != 0);
    words.flat_map(|(index, word)| (0..64).filter(move |bit| word >> bit & 1 == 1).map(move |bit| index * 64 + bit))
}

/// The distance and size of each prefix of `text` that is within `bound` edits of `needle`.
fn prefixes_within<T: Eq>(text: &[T], needle: &[T], bound: usize, work: &mut usize) -> Vec<(usize, usize)> {
    // For each diagonal (text offset - needle offset + bound + 1), how much of the needle fits.
    let mut reached: Vec<Option<usize>> = vec![None; 2 * bound + 3];
    let mut prefixes = Vec::new();
    for edits in 0..=bound {
        let mut left = None;
        for diagonal in bound + 1 - edits..=bound + 1 + edits {
            let before = reached[diagonal];
            let grown = before.max(reached[diagonal + 1]).map(|row| row + 1).max(left);
            left = before;
            let Some(row) = grown.or((edits == 0).then_some(0)) else { continue };
            let Some(most) = (text.len() + bound + 1).checked_sub(diagonal) else { continue };
            let row = row.min(needle.len()).min(most);
            let Some(column) = (row + diagonal).checked_sub(bound + 1) else { continue };
            let run = common_run(&needle[row..], &text[column..]);
            *work = work.saturating_sub(1 + run / 16);
            reached[diagonal] = Some(row + run);
            if row + run == needle.len() && before != Some(needle.len()) {
                prefixes.push((edits, column + run));
            }
        }
    }
    prefixes
}

fn common_run<T: Eq>(a: &[T], b: &[T]) -> usize {
    let whole = 16 * a.as_chunks::<16>().0.iter().zip(b.as_chunks::<16>().0).take_while(|(a, b)| a == b).count();
    whole + a[whole..].iter().zip(&b[whole..]).take_while(|(a, b)| a == b).count()
}
