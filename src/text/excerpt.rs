//! Short quotations for replies.
//!
//! Invariant: a quotation is the file's own text, and says so wherever it is cut.

use std::fmt::Write;
use std::ops::Range;

use bstr::ByteSlice;

/// `text` as a string, cut to about `limit` bytes.
pub fn clip(text: &[u8], limit: usize) -> String {
    if text.len() <= limit {
        return text.to_str_lossy().into_owned();
    }
    let end = char_start(text, limit);
    format!("{}[... {} more bytes]", text[..end].to_str_lossy(), text.len() - end)
}

/// The start of the character that holds `offset`.
pub fn char_start(text: &[u8], offset: usize) -> usize {
    (offset.saturating_sub(3)..=offset)
        .rfind(|&at| text.get(at).is_none_or(|byte| byte & 0xC0 != 0x80))
        .unwrap_or(offset)
}

/// `range` widened to whole lines, but by no more than `reach` bytes at either end.
pub fn surroundings(text: &[u8], range: &Range<usize>, reach: usize) -> Range<usize> {
    let floor = char_start(text, range.start.saturating_sub(reach));
    let start = text[floor..range.start].rfind_byte(b'\n').map_or(floor, |at| floor + at + 1);
    let last = range.end.saturating_sub(1).max(range.start);
    let ceiling = char_start(text, (range.end + reach).min(text.len())).max(last);
    start..text[last..ceiling].find_byte(b'\n').map_or(ceiling, |at| last + at + 1)
}

/// Up to `most` lines of `text` in a code fence that nothing in them can close.
pub fn fenced(text: &[u8], most: usize) -> String {
    const LINE_BYTES: usize = 500;
    const TOTAL_BYTES: usize = 4000;
    let mut lines = text.lines();
    let mut body = String::new();
    for line in lines.by_ref().take(most) {
        let _ = writeln!(body, "{}", clip(line, LINE_BYTES));
        if body.len() > TOTAL_BYTES {
            break;
        }
    }
    let longest_run = body.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest_run + 1).max(3));
    match lines.count() {
        0 => format!("{fence}\n{body}{fence}"),
        more => format!("{fence}\n{body}{fence}\n({more} more lines not shown)"),
    }
}

/// `line 3` or `lines 3-5`.
pub fn name_lines([first, last]: [usize; 2]) -> String {
    if first == last { format!("line {first}") } else { format!("lines {first}-{last}") }
}
