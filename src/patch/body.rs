//! The lines of one hunk, which Begin Patch and unified diffs write alike.

use super::Line;
use crate::model::{Action, Hunk, Operation, Result};

/// The two sides of a hunk.
#[derive(Default)]
pub struct Body {
    pub old: Vec<u8>,
    pub new: Vec<u8>,
    pub old_lines: usize,
    pub new_lines: usize,
    /// Whether each side is marked as having no final newline.
    pub old_is_open: bool,
    pub new_is_open: bool,
}

/// Whether a hunk can hold `line`. An empty line is empty context.
pub fn is_body(line: &Line) -> bool {
    matches!(line.text, [] | [b'\r'] | [b' ' | b'-' | b'+', ..] | [b'\\', b' ', ..])
}

/// Whether `line` adds or removes.
pub fn is_change(line: &Line) -> bool {
    matches!(line.text, [b'-' | b'+', ..])
}

/// `lines` without the empty ones at the end, which only set a hunk apart from what follows.
pub fn without_padding<'a>(lines: &'a [Line<'a>]) -> &'a [Line<'a>] {
    &lines[..lines.iter().rposition(|line| !line.text.is_empty()).map_or(0, |last| last + 1)]
}

impl Body {
    pub fn new(lines: &[Line]) -> Self {
        let mut body = Self::default();
        let mut last = b' ';
        for line in lines {
            let (sign, text) = match line.text {
                [b'\\', ..] => {
                    body.old_is_open |= last != b'+';
                    body.new_is_open |= last != b'-';
                    continue;
                }
                [sign @ (b' ' | b'-' | b'+'), text @ ..] => (*sign, text),
                text => (b' ', text),
            };
            for (side, count, other) in
                [(&mut body.old, &mut body.old_lines, b'+'), (&mut body.new, &mut body.new_lines, b'-')]
            {
                if sign != other {
                    side.extend_from_slice(text);
                    side.push(b'\n');
                    *count += 1;
                }
            }
            last = sign;
        }
        body
    }

    /// Both sides as strings. If `may_be_bytes` and they are not UTF-8, a character stands for a byte.
    pub fn into_texts(self, start: &Line, may_be_bytes: bool, hunk: &mut Hunk) -> Result<(String, String)> {
        hunk.bytewise = may_be_bytes && [&self.old, &self.new].iter().any(|side| str::from_utf8(side).is_err());
        let text = |side: Vec<u8>| {
            if hunk.bytewise { Ok(side.into_iter().map(char::from).collect()) } else { start.utf8(side) }
        };
        Ok((text(self.old)?, text(self.new)?))
    }

    pub fn into_replacement(self, path: &str, start: &Line, may_be_bytes: bool, mut hunk: Hunk) -> Result<Operation> {
        hunk.at_end |= self.old_is_open || self.new_is_open;
        hunk.final_newline = (self.old_is_open != self.new_is_open).then_some(self.old_is_open);
        let (old_text, new_text) = self.into_texts(start, may_be_bytes, &mut hunk)?;
        Ok(operation(path, Action::Replace { old_text, new_text }, hunk))
    }
}

pub fn operation(path: &str, action: Action, hunk: Hunk) -> Operation {
    let mut operation = Operation::new(path, action);
    operation.controls.hunk = Some(Box::new(hunk));
    operation
}

/// The text after a hunk's `@@` and its numbers, if it has any.
pub fn label(header: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(header.strip_prefix(b"@@")?);
    let is_numbers = |range: &str| range.bytes().all(|byte| b"0123456789,+-. ".contains(&byte));
    let label = match text.split_once("@@") {
        Some((range, label)) if is_numbers(range) => label,
        Some((label, "")) => label,
        _ => &text,
    };
    Some(label.trim().to_owned()).filter(|label| !is_numbers(label))
}
