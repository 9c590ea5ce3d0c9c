//! Finds indentation whose meaning depends on the width of a tab, which the parser lets by.

use ruff_python_ast::token::{TokenKind, Tokens};
use ruff_text_size::Ranged;

use crate::{Problem, lines};

/// The interpreter measures each indentation with both of these, and wants the same blocks.
const TAB_WIDTHS: [usize; 2] = [1, 8];

pub(super) fn first_problem(text: &str, tokens: &Tokens) -> Option<Problem> {
    lines::past(text, 0, "\t")?;
    let (mut levels, mut starts_line, mut opens_block) = (vec![[0; 2]], true, false);
    for token in tokens.iter().filter(|token| !token.kind().is_trivia()) {
        match token.kind() {
            TokenKind::Newline => starts_line = true,
            TokenKind::Indent => opens_block = true,
            TokenKind::Dedent => drop(levels.pop()),
            _ if std::mem::take(&mut starts_line) => {
                let (start, end) = (lines::start(text, token.start().into()), usize::from(token.start()));
                // A joined line, a form feed or a lone CR has rules of its own.
                let is_joined = text[..start].trim_end().ends_with('\\');
                if is_joined || text[start..end].contains(|c| c != ' ' && c != '\t') {
                    return None;
                }
                let (own, outer) = (TAB_WIDTHS.map(|tab| width(&text[start..end], tab)), *levels.last()?);
                let fits = if opens_block { own[0] > outer[0] && own[1] > outer[1] } else { own == outer };
                if !fits {
                    return Some(Problem::syntax(start..end, "tabs and spaces are mixed in the indentation"));
                }
                levels.extend(std::mem::take(&mut opens_block).then_some(own));
            }
            _ => {}
        }
    }
    None
}

fn width(indent: &str, tab: usize) -> usize {
    indent.bytes().fold(0, |column, byte| if byte == b'\t' { (column / tab + 1) * tab } else { column + 1 })
}
