//! Grows YAML texts from a fixed seed, by small changes to valid ones.
//!
//! Invariant: a text that the skim vouches for has no problem for the parser either.

mod random;

use editgate_validators::{Subject, Verdict};
use random::Random;

const ROUNDS: usize = 20_000;
const SEEDS: [&str; 5] = [
    "a: &a\n  - b: c # d\n    'e': [f, {g: \"h\"}]\ni: *a\n",
    "- |-\n\n  a\n    b\n- !t c\n  d\n",
    "---\na:\n- - b\n  - \"c\\n\n    d\"\n...\n",
    "1: a\r\n<<: {\r\n  b: c,\r\n}\r\n",
    "a: b",
];
#[rustfmt::skip]
const PIECES: [&str; 44] = [
    "", "\n", "\n ", "\n  ", "\r\n", "\r", " ", "- ", "-", ": ", ":", "a", "\na: ", "\n0x1: ", "\n'a': ", "#", " #", "'",
    "\"", "\\", "[", "]", "{", "}", ",", "|", ">", "+", "&a ", "*a", "*b", "!t ", "? ", "---", "...", "%", "@", "<<", "1",
    "é", "\u{80}", "\u{feff}", "\u{7f}", "\0",
];

fn is_clean(text: &str) -> bool {
    matches!(Subject::new("a.yaml").check(text.as_bytes()), Verdict::Checked { problems, .. } if problems.is_empty())
}

#[test]
fn the_skim_passes_nothing_that_the_parser_faults() {
    let (mut random, mut passed) = (Random::new(), 0);
    let mut texts = SEEDS.map(String::from);
    for round in 0..ROUNDS {
        let which = round % SEEDS.len();
        let mut text = if random.below(12) == 0 { SEEDS[which].into() } else { texts[which].clone() };
        let start = text.floor_char_boundary(random.below(text.len() + 1));
        let end = text.floor_char_boundary(start + random.below(2));
        text.replace_range(start..end, PIECES[random.below(PIECES.len())]);
        // A byte-order mark is in order only at the very start.
        if !text.starts_with('\u{feff}') && is_clean(&text) {
            // The skim leaves any text with a tab to the parser.
            assert!(is_clean(&format!("#\t\n{text}")), "{text:?}");
            (texts[which], passed) = (text, passed + 1);
        }
    }
    assert!((ROUNDS / 5..ROUNDS * 4 / 5).contains(&passed), "{passed} passed");
}
