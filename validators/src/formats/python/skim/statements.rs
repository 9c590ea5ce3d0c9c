//! The skim's statements and blocks.

use memchr::memmem;

use super::expressions::Shape;
use super::strings::Kind;
use super::tokens::{Indent, Token};
use super::{Context, Skim, require};

/// How far into a function a `global` or a `nonlocal` is checked against the text before it.
const DECLARATION_REACH: usize = 4096;

impl Skim<'_> {
    pub(super) fn module(&mut self) -> Option<()> {
        let mut preamble = |read: fn(&mut Self) -> Option<()>| {
            self.is_at(Indent::default()) && self.attempt(|skim| read(skim).and_then(|()| skim.end_line()))
        };
        preamble(|skim| require(skim.strings()? == Kind::Text));
        while preamble(|skim| skim.import_from(true)) {}
        self.statements(Indent::default())?;
        require(self.token() == Token::End)
    }

    fn statements(&mut self, indent: Indent) -> Option<()> {
        while self.token() != Token::End && self.is_at(indent) {
            self.statement()?;
        }
        Some(())
    }

    fn is_at(&self, indent: Indent) -> bool {
        self.cursor.indent == indent
    }

    /// Moves past `keyword` if it goes on with the statement that is at `indent`.
    fn clause(&mut self, keyword: Token, indent: Indent) -> bool {
        self.token() == keyword && self.is_at(indent) && self.eat(keyword)
    }

    fn end_line(&mut self) -> Option<()> {
        require(self.token() == Token::Newline)?;
        self.cursor.find_line();
        Some(())
    }

    /// A colon and what it leads to.
    fn block(&mut self, context: Context) -> Option<()> {
        let (outer, around) = (self.cursor.indent, std::mem::replace(&mut self.context, context));
        self.expect(Token::Colon)?;
        if self.token() == Token::Newline {
            self.end_line()?;
            let indent = self.cursor.indent;
            require(indent.is_deeper_than(outer))?;
            self.nested(|skim| skim.statements(indent))?;
        } else {
            self.line()?;
        }
        self.context = around;
        Some(())
    }

    fn statement(&mut self) -> Option<()> {
        let (indent, context) = (self.cursor.indent, self.context);
        let is_async = self.eat(Token::Async);
        let keyword = self.token();
        match keyword {
            Token::Def => return self.function(is_async),
            Token::For | Token::With => require(!(is_async && context.forbids_await))?,
            _ if is_async => return None,
            Token::If | Token::While | Token::Try | Token::Class | Token::At => {}
            _ => return self.line(),
        }
        self.cursor.advance();
        match keyword {
            Token::If => loop {
                self.named()?;
                self.block(context)?;
                if !self.clause(Token::Elif, indent) {
                    break;
                }
            },
            Token::While => self.named().and_then(|_| self.block(context.looping()))?,
            Token::For => {
                self.loop_targets()?;
                self.expressions()?;
                self.block(context.looping())?;
            }
            Token::With => return self.with_items().and_then(|()| self.block(context)),
            Token::Try => return self.handlers(indent),
            Token::Class => return self.class(),
            _ => return self.decorator(indent),
        }
        if self.clause(Token::Else, indent) { self.block(context) } else { Some(()) }
    }

    fn decorator(&mut self, indent: Indent) -> Option<()> {
        self.named()?;
        self.end_line()?;
        let mut next = self.cursor;
        if next.token == Token::Async {
            next.advance();
            require(next.token == Token::Def)?;
        }
        require(self.is_at(indent) && matches!(next.token, Token::At | Token::Def | Token::Class))
    }

    fn function(&mut self, is_async: bool) -> Option<()> {
        self.expect(Token::Def)?;
        self.expect(Token::Name)?;
        let start = self.cursor.at;
        self.expect(Token::OpenRound)?;
        self.parameters(Token::CloseRound)?;
        if self.eat(Token::Arrow) {
            self.expression()?;
        }
        let outer = self.function_start.replace(start);
        self.block(self.context.function(is_async))?;
        self.function_start = outer;
        Some(())
    }

    fn class(&mut self) -> Option<()> {
        self.expect(Token::Name)?;
        if self.token() == Token::OpenRound {
            self.bracketed(Token::CloseRound, |skim| skim.arguments(false))?;
        }
        self.block(self.context.class())
    }

    fn with_items(&mut self) -> Option<()> {
        let item = |skim: &mut Self| {
            skim.expression()?;
            require(!skim.eat(Token::As) || skim.primary()? < Shape::Value)
        };
        let in_brackets = |skim: &mut Self| {
            skim.bracketed(Token::CloseRound, |skim| skim.list(Token::CloseRound, item))?;
            require(skim.token() == Token::Colon)
        };
        if self.token() == Token::OpenRound && self.attempt(in_brackets) {
            Some(())
        } else {
            self.series(Token::Comma, item)
        }
    }

    /// What follows `try`.
    fn handlers(&mut self, indent: Indent) -> Option<()> {
        let (context, mut has_handler, mut is_bare) = (self.context, false, false);
        self.block(context)?;
        while !is_bare && self.clause(Token::Except, indent) {
            (has_handler, is_bare) = (true, self.token() == Token::Colon);
            if !is_bare {
                self.expression()?;
                self.alias()?;
            }
            self.block(context)?;
        }
        if has_handler && self.clause(Token::Else, indent) {
            self.block(context)?;
        }
        if self.clause(Token::Finally, indent) { self.block(context) } else { require(has_handler) }
    }

    /// Simple statements, up to the next line.
    fn line(&mut self) -> Option<()> {
        self.simple_statement()?;
        while self.eat(Token::Semicolon) && self.token() != Token::Newline {
            // Here the parser takes this name for the keyword.
            require(self.cursor.spelling() != b"match")?;
            self.simple_statement()?;
        }
        self.end_line()
    }

    fn simple_statement(&mut self) -> Option<()> {
        let keyword = self.token();
        match keyword {
            Token::From => return self.import_from(false),
            Token::Pass | Token::Jump | Token::Return | Token::Raise | Token::Assert | Token::Del => {}
            Token::Import | Token::Global | Token::Nonlocal => {}
            _ => return self.assignment(),
        }
        self.cursor.advance();
        let is_bare = self.token() == Token::Newline;
        let mut pair = |separator: Token| {
            self.expression()?;
            if self.eat(separator) { self.expression().map(drop) } else { Some(()) }
        };
        match keyword {
            Token::Raise if !is_bare => pair(Token::From),
            Token::Assert => pair(Token::Comma),
            Token::Jump => require(self.context.in_loop),
            Token::Return => require(self.context.in_function && (is_bare || self.expressions().is_some())),
            Token::Del => require(self.expressions()? <= Shape::Targets),
            Token::Import => self.series(Token::Comma, |skim| skim.module_name().and_then(|()| skim.alias())),
            Token::Nonlocal if self.context.depth < 2 => None,
            Token::Global | Token::Nonlocal => self.series(Token::Comma, Self::declared_name),
            _ => Some(()),
        }
    }

    /// Also an expression on its own.
    fn assignment(&mut self) -> Option<()> {
        let mut target = self.value()?;
        if self.eat(Token::Update) {
            return require(target <= Shape::Place).and_then(|()| self.value().map(drop));
        }
        if self.eat(Token::Colon) {
            require(target <= Shape::Place)?;
            self.expression()?;
            return if self.eat(Token::Equals) { self.value().map(drop) } else { Some(()) };
        }
        while self.eat(Token::Equals) {
            require(target < Shape::Value)?;
            target = self.value()?;
        }
        Some(())
    }

    /// A name that its function has not used yet, since no text before it holds it.
    fn declared_name(&mut self) -> Option<()> {
        let before = &self.cursor.text[self.function_start.unwrap_or(self.cursor.start)..self.cursor.start];
        require(before.len() <= DECLARATION_REACH && memmem::find(before, self.cursor.spelling()).is_none())?;
        self.expect(Token::Name)
    }

    fn import_from(&mut self, is_future: bool) -> Option<()> {
        self.expect(Token::From)?;
        require(is_future == (self.cursor.spelling() == b"__future__"))?;
        let start = self.cursor.start;
        while self.token() == Token::Dot || self.cursor.spelling() == b"..." {
            self.cursor.advance();
        }
        if is_future {
            self.expect(Token::Name)?;
        } else if self.cursor.start == start || self.token() != Token::Import {
            self.module_name()?;
        }
        self.expect(Token::Import)?;
        let name = |skim: &mut Self| skim.expect(Token::Name).and_then(|()| skim.alias());
        match self.token() {
            Token::Star => require(self.context.depth == 0 && self.eat(Token::Star)),
            Token::OpenRound => self.bracketed(Token::CloseRound, |skim| {
                require(skim.token() == Token::Name).and_then(|()| skim.list(Token::CloseRound, name))
            }),
            _ => self.series(Token::Comma, name),
        }
    }

    fn module_name(&mut self) -> Option<()> {
        self.series(Token::Dot, |skim| skim.expect(Token::Name))
    }

    fn alias(&mut self) -> Option<()> {
        if self.eat(Token::As) { self.expect(Token::Name) } else { Some(()) }
    }
}
