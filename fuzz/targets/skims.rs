//! `TEXT`: what passes as YAML or Python also passes after a line that rules the skim out.
#![no_main]

use editgate_validators::{Subject, Verdict};

fn is_clean(path: &str, text: &str) -> bool {
    matches!(Subject::new(path).check(text.as_bytes()), Verdict::Checked { problems, .. } if problems.is_empty())
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    for (path, unskimmed) in [("a.yaml", "#\t\n"), ("a.py", "\x0c\n")] {
        if !text.starts_with('\u{feff}') && is_clean(path, text) {
            assert!(is_clean(path, &format!("{unskimmed}{text}")));
        }
    }
});
