//! SARIF 2.1.0, with every field that GitHub's code scanning requires.

use std::collections::BTreeSet;

use editgate_validators::Code;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::model::{CheckReport, FileFinding};

/// GitHub rejects a run that has more.
const MOST_RESULTS: usize = 25_000;
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn log(report: &CheckReport) -> Value {
    let mut findings: Vec<_> = report.findings.iter().collect();
    let mut notes = report.notes.clone();
    if findings.len() > MOST_RESULTS {
        notes.push(format!("{} more findings are not listed", findings.len() - MOST_RESULTS));
        findings.sort_by_key(|finding| !finding.is_error());
        findings.truncate(MOST_RESULTS);
    }
    let codes: BTreeSet<Code> = findings.iter().map(|it| it.finding.code).collect();
    let notes = notes.iter().map(|note| json!({ "level": "note", "message": message(note) }));
    let mut run = json!({
        "tool": { "driver": {
            "name": "editgate",
            "version": env!("CARGO_PKG_VERSION"),
            "rules": Value::from_iter(codes.into_iter().map(rule)),
        } },
        "invocations": [{
            "executionSuccessful": true,
            "toolExecutionNotifications": Value::from_iter(notes),
        }],
        "columnKind": "unicodeCodePoints",
    });
    // Moved in afterwards, since the macro copies what it is given.
    run["results"] = findings.into_iter().map(result).collect();
    let mut log = json!({ "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0" });
    log["runs"] = vec![run].into();
    log
}

fn rule(code: Code) -> Value {
    let (fault, remedy) = match code {
        Code::Syntax => (
            "The file does not parse",
            "Correct the text. `editgate check --fix` makes the repairs that have one reading.",
        ),
        Code::DuplicateKey => {
            ("A key is given twice", "Readers keep only one of the values. Remove or rename the other.")
        }
        Code::ConflictMarker => ("A merge is not resolved", "Resolve it, and remove the markers."),
        Code::Schema => ("The data does not fit its schema", "Correct the data, or the schema."),
        Code::Encoding => ("The file is not in its format's encoding", "Save it as UTF-8."),
        Code::Unreadable => ("The file could not be read", "Check its permissions and its kind."),
        Code::TooLarge => {
            ("The file is past a limit on size or nesting", "Split it, or put it under `exclude` in editgate.toml.")
        }
    };
    json!({
        "id": code,
        "shortDescription": { "text": fault },
        "fullDescription": { "text": format!("{fault}. {remedy}") },
        "help": { "text": remedy },
    })
}

fn result(FileFinding { path, finding, end_column, .. }: &FileFinding) -> Value {
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    json!({
        "ruleId": finding.code,
        "level": finding.severity,
        "message": message(&finding.message),
        "locations": [{ "physicalLocation": {
            "artifactLocation": { "uri": format!("{scheme}{}", utf8_percent_encode(path, ENCODED)) },
            "region": {
                "startLine": finding.line,
                "startColumn": finding.column,
                "endLine": finding.line,
                "endColumn": end_column,
            },
        } }],
    })
}

/// Braces would be placeholders, and `[text](target)` a link.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "\\](") })
}
