//! GitLab's Code Quality report.
//!
//! Invariant: no two fingerprints are equal, and none depends on a line number, so a finding that
//! only moves is not shown as one fixed and one new.

use std::collections::HashMap;

use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_128;

use crate::model::{CheckReport, FileFinding};

pub fn issues(report: &CheckReport) -> Vec<Value> {
    let mut seen = HashMap::<String, usize>::new();
    let issue = |it: &FileFinding| {
        let FileFinding { path, finding, .. } = it;
        let identity = format!("{path}\0{}\0{}", finding.code, finding.message);
        let repeats = seen.entry(identity.clone()).and_modify(|count| *count += 1).or_default();
        json!({
            "description": finding.message,
            "check_name": finding.code,
            "fingerprint": format!("{:032x}", xxh3_128(format!("{identity}\0{repeats}").as_bytes())),
            "severity": if it.is_error() { "major" } else { "minor" },
            "location": { "path": path, "lines": { "begin": finding.line } },
        })
    };
    report.findings.iter().map(issue).collect()
}
