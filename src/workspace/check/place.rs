//! Gives findings their file, their end, and the text around them.
//!
//! Invariant: the work for one finding is bounded, however long its line is.

use std::ops::Range;

use bstr::ByteSlice;
use editgate_validators::{Code, Severity};

use crate::model::{Excerpt, FileFinding, Finding};
use crate::text::excerpt::char_start;

/// The most bytes that are marked, and that are shown on either side.
const REACH: usize = 80;
const LONGEST_LINE_ABOVE: usize = 120;

/// `findings`, which are in `content` and in order.
pub fn placed(path: &str, findings: Vec<Finding>, content: &[u8], is_quotable: bool) -> Vec<FileFinding> {
    let place = |finding: Finding| FileFinding {
        path: path.into(),
        end_column: finding.column + content[marked(content, &finding)].chars().count().max(1),
        finding: Finding { operation: None, ..finding },
        excerpt: None,
    };
    let mut placed: Vec<_> = findings.into_iter().map(place).collect();
    for index in FileFinding::shown(&placed).into_iter().filter(|_| is_quotable && !content.is_empty()) {
        let it = &mut placed[index];
        it.excerpt = Some(excerpt(content, marked(content, &it.finding)));
    }
    placed
}

/// A finding about a file as a whole.
pub fn about_the_file(path: &str, severity: Severity, code: Code, message: &str) -> FileFinding {
    let message = message.into();
    let finding = Finding { line: 1, column: 1, severity, code, message, operation: None, range: 0..0 };
    FileFinding { path: path.into(), finding, end_column: 2, excerpt: None }
}

/// The start of the finding, as far as its first line goes.
fn marked(content: &[u8], finding: &Finding) -> Range<usize> {
    let start = char_start(content, finding.range.start.min(content.len()));
    let limit = char_start(content, finding.range.end.min(content.len()).min(start + REACH));
    start..end_of_line(content, start..limit.max(start))
}

fn end_of_line(content: &[u8], within: Range<usize>) -> usize {
    content[within.clone()].find_byteset("\r\n").map_or(within.end, |at| within.start + at)
}

fn excerpt(content: &[u8], marked: Range<usize>) -> Excerpt {
    // Where the line that goes on to `end` starts, if that is within `reach`.
    let start_of_line = |end: usize, reach: usize| {
        let floor = end.saturating_sub(reach);
        let newline = content[floor..end].rfind_byte(b'\n');
        newline.map(|at| floor + at + 1).or((floor == 0).then_some(0))
    };
    let text = |range: Range<usize>| content[range].to_str_lossy().into_owned();
    let start = start_of_line(marked.start, REACH);
    let before = match start {
        Some(start) => text(start..marked.start),
        None => format!("…{}", text(char_start(content, marked.start - REACH)..marked.start)),
    };
    let limit = char_start(content, content.len().min(marked.end + REACH)).max(marked.end);
    let end = end_of_line(content, marked.end..limit);
    let is_cut = content.get(end).is_some_and(|next| !b"\r\n".contains(next));
    let after = text(marked.end..end) + if is_cut { "…" } else { "" };
    let above = start.and_then(|start| {
        let end = start.checked_sub(1)?;
        Some(text(start_of_line(end, LONGEST_LINE_ABOVE)?..end).trim_end().to_owned())
    });
    Excerpt { above: above.filter(|line| !line.is_empty()), line: [before, text(marked), after] }
}
