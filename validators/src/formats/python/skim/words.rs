//! Measures and names the skim's words, many bytes at a time.
//!
//! A loop over bytes would end at a branch that cannot be foreseen, and so would a search among the
//! keywords. Those two branches would take more time than the rest of the skim.

use super::tokens::Token::{self, *};

const LANES: usize = size_of::<u128>();
/// A 1 in each byte.
const ONES: u128 = u128::MAX / 0xff;
const HIGH_BITS: u128 = ONES << 7;

#[rustfmt::skip]
const KEYWORDS: [(&str, Token); 35] = [
    ("True", Constant), ("False", Constant), ("None", Constant), ("break", Jump), ("continue", Jump), ("and", And),
    ("or", Or), ("not", Not), ("in", In), ("is", Is), ("if", If), ("elif", Elif), ("else", Else), ("lambda", Lambda),
    ("await", Await), ("yield", Yield), ("async", Async), ("for", For), ("while", While), ("try", Try),
    ("except", Except), ("finally", Finally), ("with", With), ("as", As), ("def", Def), ("class", Class),
    ("return", Return), ("pass", Pass), ("raise", Raise), ("assert", Assert), ("del", Del), ("global", Global),
    ("nonlocal", Nonlocal), ("import", Import), ("from", From),
];

static BY_SLOT: [(u128, Token); 128] = {
    let (mut table, mut index) = ([(0, Name); 128], 0);
    while index < KEYWORDS.len() {
        let (word, token) = (lanes(KEYWORDS[index].0.as_bytes()), KEYWORDS[index].1);
        assert!(table[slot(word)].0 == 0, "`slot` needs a factor that tells the keywords apart");
        (table[slot(word)], index) = ((word, token), index + 1);
    }
    table
};

const fn slot(word: u128) -> usize {
    ((word as u64).wrapping_mul(0x2aa3_300b_2b71_1343) >> 57) as usize
}

/// The first bytes of `text`, and zeros if it is short.
const fn lanes(text: &[u8]) -> u128 {
    if let Some(first) = text.first_chunk() {
        return u128::from_le_bytes(*first);
    }
    let mut padded = [0; LANES];
    padded.split_at_mut(text.len()).0.copy_from_slice(text);
    u128::from_le_bytes(padded)
}

/// How many bytes at the start of `text` pass. `failing` sets a bit in each lane that does not.
fn run(text: &[u8], failing: impl Fn(u128) -> u128) -> usize {
    let mut size = 0;
    loop {
        let more = failing(lanes(&text[size..])).trailing_zeros() as usize / 8;
        size += more;
        if more < LANES {
            return size;
        }
    }
}

pub(super) fn leading_spaces(text: &[u8]) -> usize {
    run(text, |bytes| bytes ^ (ONES * u128::from(b' ')))
}

/// The ASCII letters, digits and underscores at the start of `text`.
#[inline]
pub(super) fn word_size(text: &[u8]) -> usize {
    run(text, |bytes| {
        // Adding to a lane of seven bits sets its eighth if the lane is large enough.
        let reaches = |lanes: u128, least: u8| lanes + ONES * u128::from(0x80 - least);
        let within = |lanes: u128, first: u8, last: u8| reaches(lanes, first) & !reaches(lanes, last + 1);
        let ascii = bytes & !HIGH_BITS;
        let is_word = within(ascii | (ONES << 5), b'a', b'z') | within(ascii, b'0', b'9') | within(ascii, b'_', b'_');
        (bytes | !is_word) & HIGH_BITS
    })
}

/// What the word of `size` bytes at the start of `text` is.
pub(super) fn name_or_keyword(text: &[u8], size: usize) -> Token {
    let word = lanes(text) & ((1 << (8 * size.min(LANES - 1))) - 1);
    let (keyword, token) = BY_SLOT[slot(word)];
    std::hint::select_unpredictable(keyword == word, token, Name)
}
