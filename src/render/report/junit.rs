//! JUnit XML, with a test case for each file.

use std::fmt::Write;

use super::inert;
use super::summary::{listed, one_line};
use crate::model::{CheckReport, FileFinding};
use crate::render::plain_line;

pub fn suite(report: &CheckReport) -> String {
    let (mut cases, mut failures) = (String::new(), 0);
    let mut with_findings = report.by_file().peekable();
    for path in &report.checked {
        let findings = with_findings.next_if(|file| file[0].path == *path).unwrap_or_default();
        failures += usize::from(findings.iter().any(FileFinding::is_error));
        case(&mut cases, path, &result(findings));
    }
    for skipped in &report.skipped {
        let result = format!("<skipped message=\"{}\"/>", escaped(&skipped.reason));
        case(&mut cases, &skipped.path, &result);
    }
    // Jenkins fails a report that has no case.
    if cases.is_empty() {
        case(&mut cases, "no files to check", "");
    }
    let skipped = report.skipped.len();
    let tests = (report.checked.len() + skipped).max(1);
    let counts = format!(r#"name="editgate" tests="{tests}" failures="{failures}" errors="0""#);
    let xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {counts}>\n\
         <testsuite {counts} skipped=\"{skipped}\">\n{cases}</testsuite>\n</testsuites>\n"
    );
    inert::without_openers(xml, "&#91;")
}

fn case(xml: &mut String, path: &str, result: &str) {
    let path = escaped(path);
    let _ = writeln!(xml, r#"<testcase classname="editgate" name="{path}" file="{path}" time="0">{result}</testcase>"#);
}

fn result(findings: &[FileFinding]) -> String {
    let (shown, rest) = listed(findings);
    let lines = shown.into_iter().map(|it| one_line(&it.path, it)).chain(rest);
    let details = lines.map(|line| escaped(&line)).collect::<Vec<_>>().join("&#10;");
    match findings.iter().find(|it| it.is_error()) {
        Some(FileFinding { finding, .. }) => {
            format!(r#"<failure type="{}" message="{}">{details}</failure>"#, finding.code, escaped(&finding.message))
        }
        None if findings.is_empty() => String::new(),
        None => format!("<system-out>{details}</system-out>"),
    }
}

/// XML 1.0 has no way to write most control characters or the two non-characters.
fn escaped(text: &str) -> String {
    let mut xml = String::with_capacity(text.len());
    for c in plain_line(text).chars() {
        match c {
            '&' => xml += "&amp;",
            '<' => xml += "&lt;",
            '>' => xml += "&gt;",
            '"' => xml += "&quot;",
            '\u{FFFE}' | '\u{FFFF}' => xml.extend(c.escape_unicode()),
            _ => xml.push(c),
        }
    }
    xml
}
