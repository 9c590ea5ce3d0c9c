//! The real text that is most like an `old_text` that is not there.
//!
//! Invariant: this only suggests. Nothing is ever written at a place that it finds.

use std::ops::Range;

use bstr::ByteSlice;

use super::likeness::{Signature, pair_up};
use super::squash::squash;
use crate::text::Lines;
use crate::text::excerpt::surroundings;
use crate::text::words::is_solid;

const GRAM: usize = 4;
/// The start of a long text is enough to find it.
const VOTING_BYTES: usize = 2048;

const CANDIDATES: usize = 10;
const ALIGNED_LINES: usize = 300;

/// A stretch of the file, and how it compares with the text that was asked for.
pub struct Nearest {
    pub place: Range<usize>,
    /// The start of its first line that differs.
    pub differs_at: usize,
    /// From 0 to 1.
    pub likeness: f32,
}

pub fn nearest(text: &[u8], lines: &Lines, old: &[u8]) -> Option<Nearest> {
    let wanted: Vec<&[u8]> = old.lines().filter(|line| is_solid(line)).collect();
    let compare = |starts: Range<usize>| {
        let rough = starts.start..text.len().min(starts.end + old.len());
        let [first, last] = lines.span(&rough);
        if lines.range(first, last).len() > 4 * old.len() + 1000 {
            // In minified text, a line is far too much to show.
            let place = surroundings(text, &rough, 0);
            let likeness = Signature::of(old).likeness_within(Signature::of(&text[place.clone()]));
            return Some(Nearest { differs_at: place.start, place, likeness });
        }
        let slack = 2 + wanted.len().min(60) / 3;
        let last = last.max(lines.number(starts.end) + wanted.len()) + slack;
        by_line(text, lines, first.saturating_sub(slack).max(1)..=last.min(lines.count()), &wanted)
    };
    let candidates = likely_starts(text, &old[..old.len().min(VOTING_BYTES)]);
    candidates.filter_map(compare).reduce(|best, next| if next.likeness > best.likeness { next } else { best })
}

/// Each four bytes that the text shares with the needle vote for where the needle would start.
/// Other indentation shifts the later votes, so they are counted in buckets.
fn likely_starts(text: &[u8], needle: &[u8]) -> impl Iterator<Item = Range<usize>> {
    const SLOTS: usize = 1 << 12;
    let slot = |gram: u32| (gram.wrapping_mul(0x9E37_79B1) >> 20) as usize;
    let is_telling = |gram: &[u8; GRAM]| gram.iter().filter(|byte| byte.is_ascii_whitespace()).count() < 3;
    let mut table = [(0, 0); SLOTS];
    for (offset, gram) in needle.array_windows().enumerate().rev().filter(|(_, gram)| is_telling(gram)) {
        let gram = u32::from_le_bytes(*gram);
        table[slot(gram)] = (gram, offset as u32);
    }
    let stride = if text.len() > 100_000 { (needle.len() / 48).clamp(1, 5) } else { 1 };
    let bucket_bits = (needle.len() / 8).max(16).ilog2();
    let mut votes = vec![0_u32; (text.len() >> bucket_bits) + 2];
    for (at, gram) in text.array_windows::<GRAM>().enumerate().step_by(stride) {
        let gram = u32::from_le_bytes(*gram);
        let (known, offset) = table[slot(gram)];
        if known == gram {
            votes[at.saturating_sub(offset as usize) >> bucket_bits] += 1;
        }
    }
    let mut best: Vec<(u32, usize)> = Vec::with_capacity(CANDIDATES + 1);
    let mut threshold = 0;
    for (bucket, [here, next]) in votes.array_windows().enumerate() {
        if here + next > threshold && *here > 0 {
            best.insert(best.partition_point(|other| other.0 >= here + next), (here + next, bucket));
            best.truncate(CANDIDATES);
            threshold = best.get(CANDIDATES - 1).map_or(0, |last| last.0);
        }
    }
    best.into_iter().map(move |(_, bucket)| bucket << bucket_bits..(bucket + 2) << bucket_bits)
}

fn by_line(text: &[u8], lines: &Lines, numbers: std::ops::RangeInclusive<usize>, wanted: &[&[u8]]) -> Option<Nearest> {
    let line = |range: &Range<usize>| text[range.clone()].trim_ascii_end();
    let real: Vec<Range<usize>> = numbers.map(|n| lines.range(n, n)).filter(|range| is_solid(line(range))).collect();
    let aligned = &wanted[..wanted.len().min(ALIGNED_LINES)];
    let quoted: Vec<_> = aligned.iter().map(|line| Signature::of(line)).collect();
    let found: Vec<_> = real.iter().take(2 * ALIGNED_LINES).map(|range| Signature::of(line(range))).collect();
    let likeness = |row: usize, column: usize| match row {
        _ if row == 0 || row + 1 == wanted.len() => quoted[row].likeness_within(found[column]),
        _ => quoted[row].likeness(found[column]),
    };
    let pairs = pair_up(quoted.len(), found.len(), 0.3, likeness);
    let (first, last) = (pairs.first()?.1, (pairs.last()?.1 + wanted.len() - aligned.len()).min(real.len() - 1));
    let weight = |row: usize| aligned[row].trim_ascii().len().min(40) as f32;
    let shared: f32 = pairs.iter().map(|&(row, column)| likeness(row, column) * weight(row)).sum();
    let same = wanted
        .iter()
        .zip(&real[first..=last])
        .take_while(|(wanted, real)| squash(wanted) == squash(line(real)))
        .count();
    Some(Nearest {
        place: real[first].start..real[last].end,
        differs_at: real[if same == wanted.len() { first } else { (first + same).min(last) }].start,
        likeness: shared / (0..aligned.len()).map(weight).sum::<f32>(),
    })
}
