//! `RULES FILE~OLD~NEW~OLD~NEW...`: however a text matches, the same words end up changed.
#![no_main]

use editgate::{MatchPolicy, Operation, Order, Request};
use editgate_fuzz::{Scratch, parts};

const POLICIES: [MatchPolicy; 4] = [
    MatchPolicy::Exact,
    MatchPolicy::WhitespaceInsensitive,
    MatchPolicy::UnicodePunctuationInsensitive,
    MatchPolicy::BoundedLevenshtein,
];

fn solid(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect()
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&rules, data)) = data.split_first() else { return };
    let [file, texts @ ..] = &parts(data).collect::<Vec<_>>()[..] else { return };
    let edit = |[old, new]: &[&[u8]; 2]| {
        let mut operation = Operation::replace("n.txt", String::from_utf8_lossy(old), String::from_utf8_lossy(new));
        operation.controls.match_policy = POLICIES[usize::from(rules & 3)];
        operation.controls.replace_all = Some(rules & 4 != 0);
        operation
    };
    let order = [Order::Auto, Order::Snapshot, Order::Sequential][usize::from(rules >> 3) % 3];
    let request = Request { order, ..Request::new(texts.as_chunks().0.iter().map(edit)) };
    let Some((outcome, after)) = Scratch::new("n.txt", file).round_trip(request.into()) else { return };

    // White space aside, one match of ASCII text is a plain replacement.
    if let ([applied], [old, new]) = (&outcome.applied[..], texts)
        && data.is_ascii()
        && applied.count == 1
        && applied.rung <= MatchPolicy::WhitespaceInsensitive
        && applied.note.is_none()
    {
        let [file, old, new, after] = [file, old, new, &&after[..]].map(|text| solid(text));
        let replaced_at = |at: usize| file[at..].strip_prefix(&old[..]).map(|rest| [&file[..at], &new, rest].concat());
        assert!((0..=file.len()).filter_map(replaced_at).any(|wanted| wanted == after));
    }
});
