//! The two formats for reading: annotated source, and a line a finding.

use std::fmt::Write;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use anstyle::{AnsiColor, Style};

use super::inert;
use super::summary::{count, from_folder, listed, one_line, remarks, styled_line, totals};
use crate::model::{CheckReport, Excerpt, FileFinding};
use crate::render::{coloured_diff, plain_line, plain_text};

/// In colour if the `columns` of a terminal are given.
pub fn annotated(report: &CheckReport, columns: Option<usize>) -> String {
    let renderer = columns.map_or(Renderer::plain(), |columns| Renderer::styled().term_width(columns));
    let style = |colour: Option<AnsiColor>| {
        columns.map_or(Style::new(), |_| Style::new().bold().fg_color(colour.map(Into::into)))
    };
    let mut text = String::new();
    for file in report.by_file() {
        let path = inert::lines(&plain_line(&from_folder(&report.base, &file[0].path)));
        let (findings, rest) = listed(file);
        let repair = repair_of(report, &file[0].path);
        for (position, finding) in (1..).zip(&findings) {
            let (level, colour) = match finding.is_error() {
                true => (Level::ERROR, AnsiColor::BrightRed),
                false => (Level::WARNING, AnsiColor::Yellow),
            };
            // The snippet is not left to name the place: that of a long line does not start at column 1.
            let _ = writeln!(text, "{}", styled_line(&path, finding, style(None), style(Some(colour))));
            let mut group =
                Group::with_level(level).elements(finding.excerpt.as_ref().map(|it| snippet(it, finding.finding.line)));
            if position == findings.len() {
                let help = repair.map(|repair| format!("--fix will {}", shown(repair)));
                group = group
                    .elements(rest.as_ref().map(|rest| Level::NOTE.message(rest)))
                    .elements(help.map(|help| Level::HELP.message(help)));
            }
            if !group.is_empty() {
                let _ = writeln!(text, "{}", renderer.render(&[group]));
            }
            text.push('\n');
        }
    }
    let diff = inert::lines(&plain_text(report.diff.as_deref().unwrap_or_default()));
    text += &if columns.is_some() { coloured_diff(&diff) } else { diff };
    text += &inert::lines(&remarks(report, &report.base));
    let style = style(Some(if report.success { AnsiColor::Green } else { AnsiColor::BrightRed }));
    let _ = writeln!(text, "{style}{}{style:#}", totals(report, "--fix"));
    inert::without_openers(text, "\\[")
}

/// Lists files until `most` findings are listed, those with errors first if that is not all.
pub fn short(report: &CheckReport, most: usize, fix_option: &str) -> String {
    let mut files: Vec<_> = report.by_file().collect();
    if report.findings.len() > most {
        files.sort_by_key(|file| !file.iter().any(FileFinding::is_error));
    }
    let (mut text, mut lines) = (String::new(), 0);
    for (position, file) in files.iter().enumerate() {
        if lines >= most {
            let _ = writeln!(text, "({} not listed)", count(files.len() - position, "more file"));
            break;
        }
        let path = from_folder(&report.base, &file[0].path);
        let (findings, rest) = listed(file);
        lines += findings.len();
        text.extend(findings.into_iter().map(|finding| one_line(&path, finding) + "\n"));
        text.extend(rest.map(|rest| format!("({rest} in {})\n", plain_line(&path))));
    }
    text += &plain_text(report.diff.as_deref().unwrap_or_default());
    inert::lines(&format!("{text}{}{}\n", remarks(report, &report.base), totals(report, fix_option)))
}

fn repair_of<'a>(report: &'a CheckReport, path: &str) -> Option<&'a str> {
    let found = report.fixable.binary_search_by(|file| file.path.as_str().cmp(path)).ok()?;
    Some(&report.fixable[found].repair)
}

/// Made safe before it is laid out, so that the marks below it line up.
fn shown(text: &str) -> String {
    let pieces: Vec<_> = text.split('\t').map(plain_line).collect();
    inert::without_openers(pieces.join("\t"), "\\[")
}

fn snippet(excerpt: &Excerpt, line: usize) -> Snippet<'static, Annotation<'static>> {
    let [before, fault, after] = excerpt.line.each_ref().map(|part| shown(part));
    let above = excerpt.above.as_ref().map_or(String::new(), |above| shown(above) + "\n");
    let start = above.len() + before.len();
    Snippet::source(format!("{above}{before}{fault}{after}"))
        .line_start(line - usize::from(excerpt.above.is_some()))
        .fold(false)
        .annotation(AnnotationKind::Primary.span(start..start + fault.len()))
}
