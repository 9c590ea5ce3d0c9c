//! `TEXT`: what passes as YAML also passes with a tab in a comment, which rules the skim out.
#![no_main]

use editgate_validators::{Subject, Verdict};

fn is_clean(text: &str) -> bool {
    matches!(Subject::new("a.yaml").check(text.as_bytes()), Verdict::Checked { problems, .. } if problems.is_empty())
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    if !text.starts_with('\u{feff}') && is_clean(text) {
        assert!(is_clean(&format!("#\t\n{text}")));
    }
});
