//! Names the characters that break a file while looking like a space, or like nothing.

use crate::{Code, Problem};

const NAMES: [(char, &str); 7] = [
    ('\u{a0}', "a no-break space"),
    ('\u{2009}', "a thin space"),
    ('\u{200b}', "a zero-width space"),
    ('\u{202f}', "a narrow no-break space"),
    ('\u{2060}', "a word joiner"),
    ('\u{3000}', "an ideographic space"),
    ('\u{feff}', "a byte-order mark"),
];
/// How far from an error to look, in bytes. The parser may stumble only on the line after.
const REACH: usize = 32;

/// Adds to each syntax error the invisible character that is near it.
pub(crate) fn point_out(text: &str, problems: &mut [Problem]) {
    for problem in problems.iter_mut().filter(|problem| problem.code == Code::Syntax) {
        let at = problem.range.start;
        let near = &text[text.floor_char_boundary(at.saturating_sub(REACH))..text.ceil_char_boundary(at + REACH)];
        if let Some((character, name)) = NAMES.iter().find(|(character, _)| near.contains(*character)) {
            problem.message = format!("{}; {name} (U+{:04X}) is nearby", problem.message, u32::from(*character));
        }
    }
}
