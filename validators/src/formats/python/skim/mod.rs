//! Vouches for Python in the everyday style, with no tree and at several times the parser's speed.
//!
//! Invariant: it never finds fault. It accepts only texts in which the parser and the compiler's
//! rules would find nothing, and gives up at whatever is rare or wrong: `None` always means "ask the
//! parser". It leaves out `match`, type parameters, `except*` and names that are not ASCII.

mod expressions;
mod signatures;
mod statements;
mod strings;
mod tokens;
mod words;

use super::context::Context;
use crate::formats::require;
use crate::keys::OpenKeys;
use tokens::{Cursor, Token};

/// Of blocks and expressions together. Any thread has the stack for it.
const MAX_DEPTH: usize = 48;

/// Whether `text` is valid. False says nothing.
pub(super) fn is_surely_valid(text: &str) -> bool {
    let (context, names) = Default::default();
    Skim { cursor: Cursor::new(text.as_bytes()), context, names, function_start: None, depth: 0 }.module().is_some()
}

/// A method starts on the first token of what it reads, and ends on the first token after it.
struct Skim<'a> {
    cursor: Cursor<'a>,
    context: Context,
    /// The parameters or keyword arguments of the lists that are open.
    names: OpenKeys,
    function_start: Option<usize>,
    depth: usize,
}

impl Skim<'_> {
    fn token(&self) -> Token {
        self.cursor.token
    }

    fn eat(&mut self, token: Token) -> bool {
        let is_there = self.token() == token;
        if is_there {
            self.cursor.advance();
        }
        is_there
    }

    fn expect(&mut self, token: Token) -> Option<()> {
        require(self.eat(token))
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        require(self.depth < MAX_DEPTH)?;
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Goes back to where it was unless `read` succeeds.
    fn attempt(&mut self, read: impl FnOnce(&mut Self) -> Option<()>) -> bool {
        let before = self.cursor;
        let succeeds = read(self).is_some();
        if !succeeds {
            self.cursor = before;
        }
        succeeds
    }

    /// Items between commas, up to and without `close`.
    fn list(&mut self, close: Token, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        while self.token() != close {
            item(self)?;
            if !self.eat(Token::Comma) {
                break;
            }
        }
        Some(())
    }

    /// At least one item, and no `separator` after the last.
    fn series(&mut self, separator: Token, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        item(self)?;
        while self.eat(separator) {
            item(self)?;
        }
        Some(())
    }
}
