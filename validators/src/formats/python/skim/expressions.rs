//! The skim's expressions. With no tree to build, precedence matters only where it forbids something.

use super::tokens::Token;
use super::{Skim, require};

/// What an expression can be the target of. Each does for less than the one before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shape {
    Name,
    /// An attribute or an item.
    Place,
    /// A tuple or a list of targets.
    Targets,
    /// The same with a `*` in it, which cannot be deleted.
    Unpacking,
    Value,
}

impl Skim<'_> {
    /// One expression, or a tuple without brackets.
    pub(super) fn expressions(&mut self) -> Option<Shape> {
        self.tuple(Self::expression)
    }

    /// What a `for` assigns to. It stops at `in`.
    pub(super) fn loop_targets(&mut self) -> Option<()> {
        require(self.tuple(Self::primary)? < Shape::Value)?;
        self.expect(Token::In)
    }

    fn tuple(&mut self, item: fn(&mut Self) -> Option<Shape>) -> Option<Shape> {
        let is_starred = self.token() == Token::Star;
        let mut shape = self.starred_or(item)?;
        require(!is_starred || self.token() == Token::Comma)?;
        while self.eat(Token::Comma) {
            shape = shape.max(Shape::Targets);
            if matches!(self.token(), Token::Newline | Token::Equals | Token::In | Token::Colon) {
                break;
            }
            shape = shape.max(self.starred_or(item)?);
        }
        Some(shape)
    }

    fn starred_or(&mut self, item: fn(&mut Self) -> Option<Shape>) -> Option<Shape> {
        if self.eat(Token::Star) { Some(self.primary()?.max(Shape::Unpacking)) } else { item(self) }
    }

    /// What may stand alone, or on the right of `=`.
    pub(super) fn value(&mut self) -> Option<Shape> {
        if !self.eat(Token::Yield) {
            return self.expressions();
        }
        require(self.context.in_function)?;
        if self.eat(Token::From) {
            self.expression()?;
        } else if !matches!(self.token(), Token::Newline | Token::CloseRound) {
            self.expressions()?;
        }
        Some(Shape::Value)
    }

    /// An expression, which may be given a name with `:=`.
    pub(super) fn named(&mut self) -> Option<Shape> {
        let shape = self.expression()?;
        self.after_name(shape)
    }

    pub(super) fn after_name(&mut self, shape: Shape) -> Option<Shape> {
        if shape == Shape::Name && self.eat(Token::Walrus) {
            self.expression().map(|_| Shape::Value)
        } else {
            Some(shape)
        }
    }

    pub(super) fn expression(&mut self) -> Option<Shape> {
        self.nested(|skim| {
            if !skim.eat(Token::Lambda) {
                return skim.conditional_without_lambda();
            }
            skim.parameters(Token::Colon)?;
            skim.expression().map(|_| Shape::Value)
        })
    }

    pub(super) fn conditional_without_lambda(&mut self) -> Option<Shape> {
        let shape = self.operation()?;
        if !self.eat(Token::If) {
            return Some(shape);
        }
        self.operation()?;
        self.expect(Token::Else)?;
        self.expression().map(|_| Shape::Value)
    }

    /// Operands and the operators on and between them.
    fn operation(&mut self) -> Option<Shape> {
        let (mut least, mut may_negate) = (Shape::Name, true);
        loop {
            if matches!(self.token(), Token::Not | Token::Sign | Token::Tilde | Token::Await) {
                least = Shape::Value;
                while may_negate && self.eat(Token::Not) {}
                while self.eat(Token::Sign) || self.eat(Token::Tilde) {}
                require(!(self.eat(Token::Await) && self.context.forbids_await))?;
            }
            let shape = self.primary()?;
            let operator = self.token();
            match operator {
                Token::Sign | Token::Star | Token::DoubleStar | Token::Slash | Token::At | Token::Binary => {}
                Token::And | Token::Or | Token::In | Token::Is | Token::Not => {}
                _ => return Some(shape.max(least)),
            }
            self.cursor.advance();
            match operator {
                Token::Is => drop(self.eat(Token::Not)),
                Token::Not => self.expect(Token::In)?,
                _ => {}
            }
            (least, may_negate) = (Shape::Value, matches!(operator, Token::And | Token::Or));
        }
    }

    /// An atom, and the attributes, calls and subscripts after it.
    pub(super) fn primary(&mut self) -> Option<Shape> {
        let mut shape = match self.token() {
            Token::Name => self.expect(Token::Name).map(|()| Shape::Name)?,
            Token::Constant => self.expect(Token::Constant).map(|()| Shape::Value)?,
            Token::Prefix => self.strings().map(|_| Shape::Value)?,
            Token::OpenRound => self.bracketed(Token::CloseRound, |skim| skim.sequence(Token::CloseRound))?,
            Token::OpenSquare => self.bracketed(Token::CloseSquare, |skim| skim.sequence(Token::CloseSquare))?,
            Token::OpenCurly => self.bracketed(Token::CloseCurly, Self::set_or_dictionary)?,
            _ => return None,
        };
        loop {
            shape = match self.token() {
                Token::Dot => {
                    self.cursor.advance();
                    self.expect(Token::Name).map(|()| Shape::Place)?
                }
                Token::OpenRound => {
                    self.bracketed(Token::CloseRound, |skim| skim.arguments(true)).map(|()| Shape::Value)?
                }
                Token::OpenSquare => self.bracketed(Token::CloseSquare, Self::subscripts).map(|()| Shape::Place)?,
                _ => return Some(shape),
            };
        }
    }

    pub(super) fn bracketed<T>(&mut self, close: Token, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.cursor.advance();
        let inside = self.nested(read)?;
        self.expect(close).map(|()| inside)
    }

    /// The inside of a list, a tuple, a generator or plain brackets.
    fn sequence(&mut self, close: Token) -> Option<Shape> {
        match self.token() {
            token if token == close => return Some(Shape::Value),
            Token::Yield if close == Token::CloseRound => return self.value(),
            _ => {}
        }
        let is_starred = self.token() == Token::Star;
        let mut shape = self.starred_or(Self::named)?.max(Shape::Targets);
        if !self.eat(Token::Comma) {
            let is_list = close == Token::CloseSquare;
            require(is_list || !is_starred)?;
            let is_comprehension = !is_starred && self.comprehension()?;
            return Some(if is_list && !is_comprehension { shape } else { Shape::Value });
        }
        self.list(close, |skim| skim.starred_or(Self::named).map(|item| shape = shape.max(item)))?;
        Some(shape)
    }

    fn set_or_dictionary(&mut self) -> Option<Shape> {
        let mut has_keys = None;
        self.list(Token::CloseCurly, |skim| {
            let (first, is_first) = (skim.token(), has_keys.is_none());
            let is_spread = skim.eat(Token::Star) || skim.eat(Token::DoubleStar);
            if is_spread { skim.primary() } else { skim.expression() }?;
            let has_value = !is_spread && skim.eat(Token::Colon);
            let is_pair = has_value || first == Token::DoubleStar;
            require(*has_keys.get_or_insert(is_pair) == is_pair)?;
            if has_value {
                skim.expression()?;
            }
            let is_comprehension = is_first && !is_spread && skim.comprehension()?;
            require(!is_comprehension || skim.token() == Token::CloseCurly)
        })?;
        Some(Shape::Value)
    }

    /// The `for` and `if` clauses after an item. Says whether there were any.
    pub(super) fn comprehension(&mut self) -> Option<bool> {
        let mut has_clause = false;
        while matches!(self.token(), Token::For | Token::Async) {
            has_clause = true;
            require(!(self.eat(Token::Async) && self.context.forbids_await))?;
            self.expect(Token::For)?;
            self.loop_targets()?;
            self.series(Token::If, |skim| skim.operation().map(drop))?;
        }
        Some(has_clause)
    }

    fn subscripts(&mut self) -> Option<()> {
        require(self.token() != Token::CloseSquare)?;
        self.list(Token::CloseSquare, |skim| {
            if skim.token() != Token::Colon {
                skim.expression()?;
            }
            for _ in ["upper", "step"] {
                if skim.eat(Token::Colon) && !matches!(skim.token(), Token::Colon | Token::Comma | Token::CloseSquare) {
                    skim.expression()?;
                }
            }
            Some(())
        })
    }
}
