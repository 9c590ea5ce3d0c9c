//! Grows texts from a fixed seed, by small changes to valid ones.
//!
//! Invariant: a text that a skim vouches for has no problem for the parser either.

mod random;

use std::collections::BTreeMap;

use editgate_validators::{Subject, Verdict};
use random::Random;

const ROUNDS: usize = 8_000;

#[derive(serde::Deserialize)]
struct Recipe {
    unskimmed: String,
    seeds: Vec<String>,
    pieces: Vec<String>,
}

#[test]
fn a_skim_passes_nothing_that_the_parser_faults() {
    let recipes: BTreeMap<String, Recipe> = toml::from_str(include_str!("../fixtures/skims.toml")).unwrap();
    for (path, Recipe { unskimmed, seeds, pieces }) in recipes {
        let is_clean = |text: &str| matches!(Subject::new(&path).check(text.as_bytes()), Verdict::Checked { problems, .. } if problems.is_empty());
        let (mut random, mut passed, mut texts) = (Random::new(), 0, seeds.clone());
        for round in 0..ROUNDS {
            let which = round % seeds.len();
            let mut text = if random.below(12) == 0 { &seeds } else { &texts }[which].clone();
            let start = text.floor_char_boundary(random.below(text.len() + 1));
            let end = text.floor_char_boundary(start + random.below(2));
            text.replace_range(start..end, &pieces[random.below(pieces.len())]);
            // A byte-order mark is in order only at the very start.
            if !text.starts_with('\u{feff}') && is_clean(&text) {
                assert!(is_clean(&format!("{unskimmed}{text}")), "{path}: {text:?}");
                (texts[which], passed) = (text, passed + 1);
            }
        }
        assert!((ROUNDS / 10..ROUNDS * 4 / 5).contains(&passed), "{path}: {passed} passed");
    }
}
