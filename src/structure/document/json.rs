//! Reads JSON, JSONC, JSON5 and JSON Lines into a [`Document`], from tokens and with no other tree.
//!
//! Invariant: every liberty of the dialects is accepted, since the gate judges which a file may
//! take. A missing comma is not, since edits rely on finding them.

use std::ops::Range;

use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

use super::{Document, Fault, Id, Kind, Layout, Node, Quote};

const MAX_DEPTH: usize = 512;

pub fn read(document: &mut Document) -> Result<(), Fault> {
    read_root(document, 0..document.text.len())
}

pub fn read_lines(document: &mut Document) -> Result<(), Fault> {
    let mut start = 0;
    for line in document.text.split_inclusive('\n') {
        read_root(document, start..start + line.len())?;
        start += line.len();
    }
    Ok(())
}

fn read_root(document: &mut Document, range: Range<usize>) -> Result<(), Fault> {
    let (base, scanner) = (range.start, Scanner::new(&document.text[range], &ScannerOptions::default()));
    let mut reader = Reader { document, scanner, base };
    let Some(first) = reader.next()? else { return Ok(()) };
    reader.value(first, None, None, 0)?;
    reader.next()?.map_or(Ok(()), |_| Err(reader.fault()))
}

struct Reader<'d, 't> {
    document: &'d mut Document<'t>,
    scanner: Scanner<'t>,
    /// Where the scanner's text starts.
    base: usize,
}

impl<'t> Reader<'_, 't> {
    fn next(&mut self) -> Result<Option<Token<'t>>, Fault> {
        loop {
            match self.scanner.scan().map_err(|error| Fault(self.base + error.range().start))? {
                Some(Token::CommentLine(_) | Token::CommentBlock(_)) => {}
                token => return Ok(token),
            }
        }
    }

    fn required(&mut self) -> Result<Token<'t>, Fault> {
        self.next()?.ok_or_else(|| self.fault())
    }

    fn span(&self) -> Range<usize> {
        self.base + self.scanner.token_start()..self.base + self.scanner.token_end()
    }

    fn fault(&self) -> Fault {
        Fault(self.span().start)
    }

    /// Reads the value that starts with `first`. A member has a `key`, and where that starts.
    fn value(
        &mut self,
        first: Token,
        parent: Option<Id>,
        key: Option<(&str, usize)>,
        depth: usize,
    ) -> Result<(), Fault> {
        let span = self.span();
        let (kind, text) = match &first {
            Token::Null => (Kind::Null, ""),
            Token::Boolean(value) => (Kind::Bool(*value), ""),
            Token::Number(text) => (Kind::Number, *text),
            Token::String(text) if self.document.bytes()[span.start] == b'\'' => (Kind::String(Quote::Single), &**text),
            Token::String(text) => (Kind::String(Quote::Double), &**text),
            Token::OpenBrace if depth < MAX_DEPTH => (Kind::Map(Layout::Flow), ""),
            Token::OpenBracket if depth < MAX_DEPTH => (Kind::List(Layout::Flow), ""),
            _ => return Err(self.fault()),
        };
        let node = Node { text, ..Node::new(kind, key.map_or(span.start, |(_, start)| start), span) };
        let id = self.document.add(parent, key.map(|(name, _)| name), node);
        match kind {
            Kind::Map(_) => self.entries(id, &Token::CloseBrace, |reader, name| reader.member(name, id, depth + 1)),
            Kind::List(_) => {
                self.entries(id, &Token::CloseBracket, |reader, first| reader.value(first, Some(id), None, depth + 1))
            }
            _ => Ok(()),
        }
    }

    fn entries(
        &mut self,
        id: Id,
        close: &Token,
        entry: impl Fn(&mut Self, Token) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut token = self.required()?;
        while token != *close {
            entry(self, token)?;
            token = match self.required()? {
                Token::Comma => self.required()?,
                token if token == *close => token,
                _ => return Err(self.fault()),
            };
        }
        self.document.nodes.set_end(id, self.span().end);
        Ok(())
    }

    fn member(&mut self, name: Token, map: Id, depth: usize) -> Result<(), Fault> {
        let span = self.span();
        let key = match &name {
            Token::String(key) => key,
            Token::Word(_) | Token::Number(_) | Token::Boolean(_) | Token::Null => &self.document.text[span.clone()],
            _ => return Err(self.fault()),
        };
        if self.required()? != Token::Colon {
            return Err(self.fault());
        }
        let first = self.required()?;
        self.value(first, Some(map), Some((key, span.start)), depth)
    }
}
