//! `FORMAT TEXT`: a repair is offered only for a broken text, and leaves it valid.
#![no_main]

use editgate_validators::{Severity, Subject, Verdict};

fn is_valid(subject: &Subject, text: &[u8]) -> bool {
    matches!(subject.check(text), Verdict::Checked { problems, .. } if problems.iter().all(|problem| problem.severity != Severity::Error))
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&format, text)) = data.split_first() else { return };
    let names = ["a.json", "a.jsonc", "a.json5", "a.jsonl", "a.yaml", "a.toml"];
    let subject = Subject::new(names[usize::from(format) % names.len()]);
    let Some(repair) = subject.repair(text) else { return };
    let mut repaired = text.to_vec();
    for (range, new) in repair.edits.into_iter().rev() {
        repaired.splice(range, new.bytes());
    }
    assert!(!is_valid(&subject, text) && is_valid(&subject, &repaired));
});
