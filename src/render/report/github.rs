//! GitHub Actions' workflow commands, which become annotations on a pull request.

use std::fmt::Write;

use super::inert;
use super::summary::{listed, remarks, totals};
use crate::model::{CheckReport, FileFinding, Finding};
use crate::render::{plain_line, plain_text};

pub fn commands(report: &CheckReport) -> String {
    let mut findings: Vec<_> = report.by_file().flat_map(|file| listed(file).0).collect();
    // A job shows only its first fifty.
    findings.sort_by_key(|finding| !finding.is_error());
    let mut text = String::new();
    for FileFinding { path, finding, end_column, .. } in findings {
        let Finding { line, column, severity, code, message, .. } = finding;
        // The log shows only the message, so that has the place too.
        let message = data(&plain_line(&format!("{path}:{line}:{column}: {message}")));
        let file = plain_line(&data(path)).replace(':', "%3A").replace(',', "%2C");
        let _ = writeln!(
            text,
            "::{severity} file={file},line={line},endLine={line},col={column},endColumn={end_column},title=editgate ({code})::{message}"
        );
    }
    let diff = plain_text(report.diff.as_deref().unwrap_or_default());
    let rest = format!("{diff}{}{}\n", remarks(report, ""), totals(report, "--fix"));
    inert::without_openers(text, "\\[") + &inert::lines(&rest)
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}
