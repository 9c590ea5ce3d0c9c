//! What the text formats have in common: which findings to list, and the lines after them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use anstyle::Style;

use crate::model::{CheckReport, FileFinding, Finding};
use crate::render::plain_line;

const LISTED_SKIPPED: usize = 3;
const LISTED_REMARKS: usize = 20;

/// The findings of one file that are worth listing, in order, and a line about the rest.
pub fn listed(file: &[FileFinding]) -> (Vec<&FileFinding>, Option<String>) {
    let mut listed: Vec<_> = FileFinding::shown(file).into_iter().map(|index| &file[index]).collect();
    listed.sort_by_key(|it| (it.finding.line, it.finding.column));
    let rest = file.len() - listed.len();
    (listed, (rest > 0).then(|| format!("{} not listed", count(rest, "more finding"))))
}

/// `path:line:column: severity[code]: message`.
pub fn one_line(path: &str, finding: &FileFinding) -> String {
    styled_line(path, finding, Style::new(), Style::new())
}

/// The same, with its place and its kind in these styles.
pub fn styled_line(path: &str, it: &FileFinding, place: Style, kind: Style) -> String {
    let Finding { line, column, severity, code, message, .. } = &it.finding;
    let (path, message) = (plain_line(path), plain_line(message));
    format!("{place}{path}:{line}:{column}:{place:#} {kind}{severity}[{code}]{kind:#}: {message}")
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `path`, which is from the root, as seen from `base`.
pub fn from_folder<'a>(base: &str, path: &'a str) -> Cow<'a, str> {
    if base.is_empty() || std::path::Path::new(path).is_absolute() {
        return path.into();
    }
    let shared = base.split('/').zip(path.split('/')).take_while(|(a, b)| a == b).count();
    let up = base.split('/').skip(shared).map(|_| "..");
    up.chain(path.split('/').skip(shared)).collect::<Vec<_>>().join("/").into()
}

/// What was skipped, repaired and noted, a line each, with paths as seen from `base`.
pub fn remarks(report: &CheckReport, base: &str) -> String {
    let mut by_reason = BTreeMap::<&str, Vec<&str>>::new();
    for skipped in &report.skipped {
        by_reason.entry(&skipped.reason).or_default().push(&skipped.path);
    }
    let skipped = by_reason.into_iter().map(|(reason, paths)| {
        let named: Vec<_> = paths.iter().take(LISTED_SKIPPED).map(|path| from_folder(base, path)).collect();
        let rest = paths.len() - named.len();
        let rest = if rest == 0 { String::new() } else { format!(" and {rest} more") };
        format!("skipped {}{rest}: {reason}", named.join(", "))
    });
    let fixed = report.fixed.iter().map(|it| format!("fixed {}: {}", from_folder(base, &it.path), it.repair));
    let notes = report.notes.iter().map(|note| format!("note: {note}"));
    [first_few(skipped), first_few(fixed), first_few(notes)].concat()
}

fn first_few(lines: impl ExactSizeIterator<Item = String>) -> String {
    let rest = lines.len().saturating_sub(LISTED_REMARKS);
    let rest = (rest > 0).then(|| format!("({rest} more not listed)"));
    lines.take(LISTED_REMARKS).chain(rest).map(|line| format!("{}\n", plain_line(&line))).collect()
}

/// The last line of a report. `fix_option` is how its reader would ask for repairs.
pub fn totals(report: &CheckReport, fix_option: &str) -> String {
    let errors = report.findings.iter().filter(|it| it.is_error()).count();
    let failing = report.by_file().filter(|file| file.iter().any(FileFinding::is_error)).count();
    let mut line = format!("{} checked: ", count(report.files_checked, "file"));
    line += &match errors {
        0 => "no errors".into(),
        _ => format!("{} in {}", count(errors, "error"), count(failing, "file")),
    };
    if report.findings.len() > errors {
        line += &format!(", {}", count(report.findings.len() - errors, "warning"));
    }
    if !report.fixable.is_empty() {
        line += &format!("; {fix_option} repairs {}", count(report.fixable.len(), "file"));
    }
    if let Some(id) = &report.transaction_id {
        line += &format!("; {} fixed (transaction {id})", count(report.fixed.len(), "file"));
    }
    line
}
