//! Reads TOML into a [`Document`].
//!
//! Invariant: a table is one node however its statements are spread over the file. A key or header
//! that is defined twice is two nodes, so that one of them can be removed.

use std::borrow::Cow;
use std::collections::HashMap;

use toml_parser::decoder::{Encoding, ScalarKind};
use toml_parser::lexer::TokenKind;
use toml_parser::parser::{Event, EventKind, RecursionGuard, parse_document};
use toml_parser::{ParseError, Source};

use super::{Document, Fault, Id, Kind, Layout, Node, Quote};

/// Bounds both nested values and the parts of a key, as the `toml` crate does.
const MAX_DEPTH: usize = 80;

pub fn read(document: &mut Document) -> Result<(), Fault> {
    let source = Source::new(document.text);
    let root = document.add(None, None, Node::new(Kind::Map(Layout::Section), 0, 0..0));
    let (open, key, tables, last_items) = Default::default();
    let mut reader = Reader { document, source, section: root, open, key, start: 0, tables, last_items };
    // A statement at a time, since its tokens and events take many times its size.
    let (mut tokens, mut events, mut depth) = (Vec::new(), Vec::<Event>::new(), 0_usize);
    for token in source.lex() {
        tokens.push(token);
        match token.kind() {
            TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => depth += 1,
            TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => depth = depth.saturating_sub(1),
            kind if kind == TokenKind::Eof || kind == TokenKind::Newline && depth == 0 => {
                let mut error = None;
                parse_document(&tokens, &mut RecursionGuard::new(&mut events, MAX_DEPTH as u32), &mut error);
                checked(error)?;
                events.drain(..).try_for_each(|event| reader.take(event))?;
                tokens.clear();
            }
            _ => {}
        }
    }
    reader.close_section();
    Ok(())
}

fn checked(error: Option<ParseError>) -> Result<(), Fault> {
    let Some(error) = error else { return Ok(()) };
    Err(Fault(error.unexpected().or(error.context()).map_or(0, |span| span.start())))
}

struct Reader<'d, 't> {
    document: &'d mut Document<'t>,
    source: Source<'t>,
    section: Id,
    /// The arrays and inline tables whose end has not come yet.
    open: Vec<Id>,
    /// The parts of the key being read, and where its statement starts.
    key: Vec<Cow<'t, str>>,
    start: usize,
    /// The tables, and lists of them, that later statements may add to.
    tables: HashMap<(Id, Cow<'t, str>), Id>,
    /// The last table so far of each such list.
    last_items: HashMap<Id, Id>,
}

impl<'t> Reader<'_, 't> {
    fn take(&mut self, event: Event) -> Result<(), Fault> {
        let span = event.span().start()..event.span().end();
        let raw = self.source.get(event).ok_or(Fault(span.start))?;
        let (mut decoded, mut error) = (Cow::Borrowed(""), None);
        match event.kind() {
            EventKind::SimpleKey => {
                raw.decode_key(&mut decoded, &mut error);
                if self.key.is_empty() {
                    self.start = span.start;
                }
                self.key.push(decoded);
            }
            EventKind::StdTableClose => self.header(span.end, false)?,
            EventKind::ArrayTableClose => self.header(span.end, true)?,
            EventKind::Scalar => {
                let (kind, text) = match raw.decode_scalar(&mut decoded, &mut error) {
                    ScalarKind::String => (Kind::String(quote(event.encoding())), &*decoded),
                    ScalarKind::Boolean(value) => (Kind::Bool(value), ""),
                    ScalarKind::DateTime => (Kind::Date, raw.as_str()),
                    ScalarKind::Float | ScalarKind::Integer(_) => (Kind::Number, raw.as_str()),
                };
                let id = self.value(Node { text, ..Node::new(kind, span.start, span.clone()) })?;
                self.finish(id, span.end);
            }
            EventKind::InlineTableOpen | EventKind::ArrayOpen => {
                let kind = if event.kind() == EventKind::ArrayOpen { Kind::List } else { Kind::Map };
                let id = self.value(Node::new(kind(Layout::Flow), span.start, span))?;
                self.open.push(id);
            }
            EventKind::InlineTableClose | EventKind::ArrayClose => {
                let id = self.open.pop().ok_or(Fault(span.start))?;
                self.finish(id, span.end);
            }
            _ => {}
        }
        checked(error)
    }

    fn header(&mut self, end: usize, is_item: bool) -> Result<(), Fault> {
        self.close_section();
        self.start = self.document.text[..self.start].trim_end_matches([' ', '\t', '[']).len();
        self.start = self.document.next_token(self.start);
        let (parent, name) = self.descend(self.document.roots[0], Layout::Implicit)?;
        let section = Node::new(Kind::Map(Layout::Section), self.start, end..end);
        let known = self.tables.get(&(parent, name.clone())).copied();
        self.section = if is_item {
            let list = known.filter(|&id| self.document.node(id).is_list());
            let list = list.unwrap_or_else(|| self.table(parent, name, Kind::List(Layout::Section)));
            let item = self.document.add(Some(list), None, section);
            self.last_items.insert(list, item);
            item
        } else {
            let implied = known.filter(|&id| self.document.node(id).layout() == Some(Layout::Implicit));
            let id = implied.unwrap_or_else(|| self.table(parent, name, Kind::Map(Layout::Section)));
            self.document.nodes.reshape(id, &section);
            id
        };
        Ok(())
    }

    fn close_section(&mut self) {
        let end = self.document.node(self.section).value.end;
        let tables: Vec<Id> = self.document.ancestry(self.section).collect();
        self.document.reach.extend(tables.into_iter().map(|table| (table, end)));
    }

    fn value(&mut self, node: Node) -> Result<Id, Fault> {
        let container = self.open.last().copied().unwrap_or(self.section);
        if self.document.node(container).is_list() {
            return Ok(self.document.add(Some(container), None, node));
        }
        if self.key.len() > 1 && !self.open.is_empty() {
            let Document { nodes, inline_pairs, .. } = &mut *self.document;
            inline_pairs.entry(container).or_insert_with(|| {
                (container..nodes.len()).filter(|&id| nodes.get(id).parent == Some(container)).collect()
            });
        }
        let (parent, name) = self.descend(container, Layout::Dotted)?;
        let id = self.document.add(Some(parent), Some(&name), Node { start: self.start, ..node });
        if let Some(pairs) = self.document.inline_pairs.get_mut(&container) {
            pairs.push(id);
        }
        Ok(id)
    }

    /// Ends a value, and with it the dotted tables and the section that it is the last pair of.
    fn finish(&mut self, mut id: Id, end: usize) {
        let container = self.open.last().copied().unwrap_or(self.section);
        loop {
            self.document.nodes.set_end(id, end);
            match self.document.node(id).parent {
                Some(parent) if id != container => id = parent,
                _ => return,
            }
        }
    }

    /// Follows all of the key but its last part, making the tables that are missing.
    fn descend(&mut self, mut table: Id, layout: Layout) -> Result<(Id, Cow<'t, str>), Fault> {
        let mut parts = std::mem::take(&mut self.key);
        let name = parts.pop().ok_or(Fault(self.start))?;
        if !parts.is_empty() && parts.len() + self.document.ancestry(table).count() > 2 * MAX_DEPTH {
            return Err(Fault(self.start));
        }
        for part in parts {
            table = match self.tables.get(&(table, part.clone())).copied() {
                None => self.table(table, part, Kind::Map(layout)),
                Some(id) if layout == Layout::Dotted && self.document.node(id).layout() != Some(layout) => {
                    return Err(Fault(self.start));
                }
                Some(id) if self.document.node(id).is_list() => *self.last_items.get(&id).ok_or(Fault(self.start))?,
                Some(id) => id,
            };
        }
        Ok((table, name))
    }

    fn table(&mut self, parent: Id, name: Cow<'t, str>, kind: Kind) -> Id {
        let node = Node::new(kind, self.start, self.start..self.start);
        let id = self.document.add(Some(parent), Some(&name), node);
        self.tables.insert((parent, name), id);
        id
    }
}

fn quote(encoding: Option<Encoding>) -> Quote {
    match encoding {
        Some(Encoding::LiteralString) => Quote::Single,
        Some(Encoding::MlLiteralString) => Quote::TripleSingle,
        Some(Encoding::MlBasicString) => Quote::TripleDouble,
        _ => Quote::Double,
    }
}
