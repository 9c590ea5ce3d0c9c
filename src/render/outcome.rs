//! The reply to a request: a line a file, or what the next attempt needs.

use std::collections::HashMap;
use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use editgate_validators::Severity;

use super::{plain_line, plain_text};
use crate::model::{Applied, Code, FileSummary, MatchPolicy, Outcome, Rejection, Status, Validation};
use crate::text::excerpt::{clip, fenced, name_lines};

const LISTED_FILES: usize = 60;
const SHOWN_MATCHES: usize = 5;
/// Later rejections get only their first line.
const FULL_REJECTIONS: usize = 8;
const LISTED_REJECTIONS: usize = 50;
const FINDINGS_A_FILE: usize = 3;
const LISTED_INVALID: usize = 10;

/// The whole reply.
pub fn outcome(outcome: &Outcome) -> String {
    let mut text = match &outcome.diff {
        Some(diff) if outcome.dry_run => plain_text(diff).into_owned(),
        _ => String::new(),
    };
    files(outcome, &mut text);
    text += &failures(outcome);
    for note in outcome.notes.iter().take(LISTED_INVALID) {
        let _ = writeln!(text, "note: {}", plain_line(note));
    }
    more(&mut text, outcome.notes.len(), LISTED_INVALID, "notes");
    let count = outcome.files.len();
    let _ = match (&outcome.transaction_id, &outcome.undone) {
        (Some(id), Some(undone)) => writeln!(text, "undid {undone} (transaction {id})"),
        (Some(id), _) if !outcome.success => {
            writeln!(text, "partly saved: only the files above with +/- (transaction {id})")
        }
        (Some(_), _) if count == 1 => Ok(()),
        (Some(id), _) => writeln!(text, "{count} files changed (transaction {id})"),
        (None, _) if outcome.dry_run => writeln!(text, "dry run: nothing was written"),
        (None, _) if outcome.success => {
            writeln!(text, "the edits leave every file as it is; nothing was written")
        }
        // The refusal says that the batch was rolled back, and a note names any file that was not.
        (None, _) if outcome.rejected.iter().any(|rejection| rejection.code == Code::CheckFailed) => Ok(()),
        (None, _) => writeln!(text, "nothing was written"),
    };
    if let Some(id) = &outcome.retry_id {
        let index = outcome.first_failed_edit();
        let _ = writeln!(
            text,
            "resend only what changes: {{\"retry\": \"{id}\", \"edits\": [{{\"index\": {index}, ...}}]}}"
        );
    }
    text
}

fn more(text: &mut String, count: usize, listed: usize, what: &str) {
    if count > listed {
        let _ = writeln!(text, "({} more {what} not listed)", count - listed);
    }
}

fn files(outcome: &Outcome, text: &mut String) {
    let verdicts: HashMap<&str, &Validation> =
        outcome.validations.iter().map(|verdict| (verdict.path.as_str(), verdict)).collect();
    let verdict = |file: &FileSummary| verdicts.get(file.path.as_str()).copied();
    let mut files: Vec<_> = outcome.files.iter().collect();
    if files.len() > LISTED_FILES {
        files.sort_by_key(|file| verdict(file).is_none_or(|verdict| verdict.findings.is_empty()));
    }
    for file in files.iter().take(LISTED_FILES) {
        *text += &file_line(file, verdict(file));
        if let (Some(id), 1, true, None) = (&outcome.transaction_id, files.len(), outcome.success, &outcome.undone) {
            let _ = write!(text, " (transaction {id})");
        }
        text.push('\n');
    }
    more(text, files.len(), LISTED_FILES, "files");
    let remarkable: Vec<_> =
        outcome.applied.iter().filter(|applied| applied.rung > MatchPolicy::Exact || applied.note.is_some()).collect();
    remarkable.iter().take(SHOWN_MATCHES).for_each(|applied| remark(applied, text));
    more(text, remarkable.len(), SHOWN_MATCHES, "tolerant matches and remarks");
}

fn file_line(file: &FileSummary, verdict: Option<&Validation>) -> String {
    let what = match (&file.moved_from, file.created, file.deleted) {
        (.., true) => "deleted, ".into(),
        (Some(from), ..) => format!("moved from {from}, "),
        (_, true, _) => "created, ".into(),
        _ => String::new(),
    };
    let mut line = format!("{}: {what}+{} -{}", file.path, file.lines_added, file.lines_removed);
    let Some(verdict) = verdict else { return plain_line(&line).into_owned() };
    let _ = match (verdict.status, verdict.findings.first()) {
        (Status::Skipped, _) => {
            write!(line, ", not validated: {}", verdict.reason.as_deref().unwrap_or_default())
        }
        (Status::Preexisting, Some(first)) => {
            write!(line, ", no new errors; line {}: {}", first.line, first.message)
        }
        (status, Some(first)) => {
            write!(line, ", {status}; warning at line {}: {}", first.line, first.message)
        }
        (status, None) => write!(line, ", {status}"),
    };
    if let Some(from) = verdict.unchecked_from {
        let _ = write!(line, "; unchecked from line {from}");
    }
    plain_line(&line).into_owned()
}

fn remark(applied: &Applied, text: &mut String) {
    let mut parts = Vec::new();
    parts.extend((applied.rung > MatchPolicy::Exact).then(|| format!("matched {}", applied.rung)));
    parts.extend(applied.note.clone());
    parts.extend(
        applied.after.filter(|_| applied.written.is_some()).map(|lines| format!("wrote {}:", name_lines(lines))),
    );
    let line =
        format!("{}: {}: {}", applied.path, edit_name(&[applied.index], applied.label.as_deref()), parts.join("; "));
    let _ = writeln!(text, "{}", plain_line(&line));
    if let Some(written) = &applied.written {
        let _ = writeln!(text, "{}", plain_text(&fenced(written.as_bytes(), usize::MAX)));
    }
}

fn edit_name(indexes: &[usize], label: Option<&str>) -> String {
    match (indexes, label) {
        ([index], Some(label)) => format!("edit {index} ({})", clip(label.as_bytes(), 60)),
        ([index], None) => format!("edit {index}"),
        _ => format!(
            "edits {}",
            clip(indexes.iter().map(usize::to_string).collect::<Vec<_>>().join(", ").as_bytes(), 100)
        ),
    }
}

/// Only the rejections and the files that failed the gate.
pub fn failures(outcome: &Outcome) -> String {
    let mut text = String::new();
    let is_same = |a: &Rejection, b: &Rejection| (&a.path, a.code, &a.message) == (&b.path, b.code, &b.message);
    let groups: Vec<_> = outcome.rejected.chunk_by(is_same).collect();
    for (position, group) in groups.iter().take(LISTED_REJECTIONS).enumerate() {
        let first = &group[0];
        let indexes: Vec<_> = group.iter().filter_map(|rejection| rejection.index).collect();
        let path = clip(first.path.as_bytes(), 300);
        let place = first.lines.first().map_or(path.clone(), |line| format!("{path}:{line}"));
        let name = if indexes.is_empty() { String::new() } else { edit_name(&indexes, first.label.as_deref()) };
        let head: Vec<_> = [place, name, first.code.to_string()].into_iter().filter(|part| !part.is_empty()).collect();
        let message = if position < FULL_REJECTIONS {
            &first.message
        } else {
            first.message.split([';', '\n']).next().unwrap_or_default()
        };
        let _ = writeln!(text, "{}: {}", plain_line(&head.join(": ")), plain_text(message));
    }
    more(&mut text, groups.len(), LISTED_REJECTIONS, "rejections");
    let invalid: Vec<_> = outcome.invalid_files().collect();
    invalid.iter().take(LISTED_INVALID).for_each(|verdict| findings(verdict, &mut text));
    more(&mut text, invalid.len(), LISTED_INVALID, "invalid files");
    text
}

fn findings(verdict: &Validation, text: &mut String) {
    let errors: Vec<_> = verdict.findings.iter().filter(|finding| finding.severity == Severity::Error).collect();
    for finding in errors.iter().take(FINDINGS_A_FILE) {
        let cause = finding.operation.map_or(String::new(), |index| format!("edit {index}: "));
        let line = format!(
            "{}:{}:{}: {cause}{}: {}",
            verdict.path, finding.line, finding.column, finding.code, finding.message
        );
        let _ = writeln!(text, "{}", plain_line(&line));
    }
    more(text, errors.len() + verdict.omitted, FINDINGS_A_FILE, "findings");
    if let Some(repair) = &verdict.repair {
        let _ = writeln!(text, "to mend it: {}", plain_line(repair));
    }
}

/// A unified diff for a terminal.
pub fn coloured_diff(diff: &str) -> String {
    let mut text = String::new();
    for line in plain_text(diff).lines() {
        let style = match line.as_bytes() {
            [b'd', ..] | [b'-', b'-', b'-', b' ', ..] | [b'+', b'+', b'+', b' ', ..] => Style::new().bold(),
            [b'-', ..] => AnsiColor::Red.on_default(),
            [b'+', ..] => AnsiColor::Green.on_default(),
            [b'@', ..] => AnsiColor::Cyan.on_default(),
            _ => Style::new(),
        };
        let _ = writeln!(text, "{style}{line}{style:#}");
    }
    text
}
