//! The skim's lists of parameters and of arguments, which have an order and repeat no name.

use super::expressions::Shape;
use super::tokens::Token;
use super::{Skim, require};
use crate::keys::fingerprint;

/// How far a list has got.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Part {
    Start,
    Positional,
    /// Past a `/`.
    Either,
    /// Just past a bare `*`, which must have a name after it.
    Star,
    Keywords,
    /// Past a `**`.
    Rest,
}

impl Skim<'_> {
    /// A function's or a lambda's, and the `close` after them.
    pub(super) fn parameters(&mut self, close: Token) -> Option<()> {
        let (mut part, mut has_default) = (Part::Start, false);
        self.distinct(close, |skim| {
            let sign = skim.token();
            let (latest, next) = match sign {
                Token::Slash if part == Part::Positional => return skim.expect(sign).map(|()| part = Part::Either),
                Token::Star => (Part::Either, Part::Keywords),
                Token::DoubleStar if part != Part::Star => (Part::Keywords, Part::Rest),
                Token::Name if part == Part::Start => (part, Part::Positional),
                Token::Name if part == Part::Either => (part, part),
                Token::Name => (Part::Keywords, if part == Part::Positional { part } else { Part::Keywords }),
                _ => return None,
            };
            require(std::mem::replace(&mut part, next) <= latest)?;
            if sign != Token::Name {
                skim.cursor.advance();
            }
            if sign == Token::Star && skim.token() == Token::Comma {
                part = Part::Star;
                return Some(());
            }
            skim.note_name(skim.cursor.spelling());
            skim.expect(Token::Name)?;
            if close == Token::CloseRound && skim.eat(Token::Colon) {
                skim.expression()?;
            }
            if sign == Token::Name && skim.eat(Token::Equals) {
                has_default = true;
                return skim.expression().map(drop);
            }
            require(!has_default || part >= Part::Keywords)
        })?;
        require(part != Part::Star)?;
        self.expect(close)
    }

    /// What is between the brackets of a call, or else of a class.
    pub(super) fn arguments(&mut self, is_call: bool) -> Option<()> {
        let mut part = Part::Start;
        self.distinct(Token::CloseRound, |skim| {
            let (is_first, spelling) = (part == Part::Start, skim.cursor.spelling());
            if skim.eat(Token::DoubleStar) {
                part = Part::Rest;
                return skim.expression().map(drop);
            }
            if is_first {
                part = Part::Positional;
            }
            if skim.eat(Token::Star) {
                return require(part < Part::Rest).and_then(|()| skim.expression().map(drop));
            }
            let shape = skim.expression()?;
            if shape == Shape::Name && skim.eat(Token::Equals) {
                part = if part == Part::Rest { part } else { Part::Keywords };
                skim.note_name(spelling);
                return skim.expression().map(drop);
            }
            skim.after_name(shape)?;
            let is_generator = is_first && is_call && skim.comprehension()?;
            require(part == Part::Positional && (!is_generator || skim.token() == Token::CloseRound))
        })
    }

    fn note_name(&mut self, name: &[u8]) {
        self.names.push(fingerprint(name), 0..0);
    }

    /// A list in which no name is noted twice.
    fn distinct(&mut self, close: Token, item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        let (mark, mut has_duplicate) = (self.names.mark(), false);
        self.list(close, item)?;
        self.names.close(mark, |_| has_duplicate = true);
        require(!has_duplicate)
    }
}
