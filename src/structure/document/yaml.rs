//! Reads YAML into a [`Document`], with the types of the 1.2 core schema.
//!
//! Invariant: `cursor` is just past the last token accounted for. The parser reports no
//! indicators, so each `-`, `?` and `:` is found as the next token after the cursor.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle, Span, StructureStyle};

use super::{Anchor, Document, Fault, Id, Kind, Layout, Node, Quote, Tag};
use crate::structure::lines::{skip, skip_back};

pub fn read(document: &mut Document) -> Result<(), Fault> {
    let options = granit_parser::options! { emit_anchor_events: true, emit_comments: false };
    let mut events = Parser::new_from_str_with_options(document.text, options).peekable();
    let mut reader = Reader { document, cursor: 0, open: Vec::new(), anchored: HashMap::new() };
    while let Some(event) = events.next() {
        let (event, span) = event.map_err(|error| Fault(error.marker().byte_offset().unwrap_or(reader.cursor)))?;
        let anchor = events.next_if(|next| matches!(next, Ok((Event::Anchor { .. }, _))));
        let anchor = anchor.and_then(|anchor| anchor.ok()?.1.byte_range());
        reader.take(event, span, anchor).ok_or(Fault(reader.cursor))?;
    }
    Ok(())
}

struct Reader<'d, 't> {
    document: &'d mut Document<'t>,
    cursor: usize,
    open: Vec<Open>,
    anchored: HashMap<usize, Id>,
}

/// A collection whose end has not come yet.
struct Open {
    id: Id,
    /// The key that waits for its value.
    key: Option<Id>,
}

impl<'t> Reader<'_, 't> {
    /// `None` if the text is not laid out as the event says.
    fn take(&mut self, event: Event<'t>, span: Span, anchor: Option<Range<usize>>) -> Option<()> {
        let range = span.byte_range()?;
        match event {
            Event::DocumentStart { .. } | Event::DocumentEnd { .. } if !range.is_empty() => {
                self.cursor = range.end;
            }
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                let id = self.open.pop()?.id;
                if self.document.node(id).layout() == Some(Layout::Flow) {
                    self.cursor = range.end;
                }
                self.document.nodes.set_end(id, self.cursor);
            }
            event if event.is_node() => {
                let tag = match event.tag() {
                    Some(tag) => Some(Tag {
                        span: span.tag_span()?.byte_range()?,
                        standard: tag.suffix_in_namespace("tag:yaml.org,2002:").map(Cow::into_owned),
                    }),
                    None => None,
                };
                self.node(event, range, anchor, tag)?;
            }
            _ => {}
        }
        Some(())
    }

    fn node(
        &mut self,
        event: Event<'t>,
        range: Range<usize>,
        anchor: Option<Range<usize>>,
        tag: Option<Tag>,
    ) -> Option<()> {
        let (start, lead) = self.indicators()?;
        let properties = anchor.iter().chain(tag.as_ref().map(|tag| &tag.span));
        self.cursor = properties.fold(self.cursor, |cursor, span| cursor.max(span.end));
        let anchor_id = event.anchor_id();
        let (kind, text, value) = self.content(&event, range, tag.as_ref())?;
        let opens = matches!(kind, Kind::Map(_) | Kind::List(_));
        self.cursor = value.end;

        let node = Node { lead, text, ..Node::new(kind, start.min(value.start), value) };
        let id = self.attach(node);
        if let Event::Alias { anchor_id, .. } = event {
            let target = *self.anchored.get(&anchor_id)?;
            self.document.targets.insert(id, target);
            self.document.anchors.get_mut(&target)?.aliases.push(id);
        }
        if let Some((span, number)) = anchor.zip(anchor_id) {
            self.anchored.insert(number, id);
            self.document.anchors.insert(id, Anchor { span, aliases: Vec::new() });
        }
        self.document.tags.extend(tag.map(|tag| (id, tag)));
        if opens {
            self.open.push(Open { id, key: None });
        }
        Some(())
    }

    /// Moves past what introduces a node, and gives where it starts and where its lead ends.
    fn indicators(&mut self) -> Option<(usize, Option<usize>)> {
        let text = self.document.bytes();
        let mut at = self.document.next_token(self.cursor);
        let Some(open) = self.open.last() else { return Some((at, None)) };
        let parent = self.document.node(open.id);
        let is_block = parent.layout() == Some(Layout::Block);
        let stands_alone = |at: usize| text.get(at + 1).is_none_or(u8::is_ascii_whitespace);

        if let Some(key) = open.key {
            let has_colon = text.get(at) == Some(&b':') && (!is_block || stands_alone(at));
            if has_colon {
                self.cursor = at + 1;
            }
            return Some((self.document.node(key).start, has_colon.then_some(self.cursor)));
        }
        if is_block && parent.is_list() {
            self.cursor = at + 1;
            return (text.get(at) == Some(&b'-')).then_some((at, Some(self.cursor)));
        }
        if !is_block && text.get(at) == Some(&b',') {
            at = self.document.next_token(at + 1);
        }
        let is_explicit = parent.is_map() && text.get(at) == Some(&b'?') && stands_alone(at);
        self.cursor = at + usize::from(is_explicit);
        Some((at, None))
    }

    /// A node's kind, text and place.
    fn content<'e>(
        &self,
        event: &'e Event,
        range: Range<usize>,
        tag: Option<&Tag>,
    ) -> Option<(Kind, &'e str, Range<usize>)> {
        let token = self.document.next_token(self.cursor);
        let collection = |kind: fn(Layout) -> Kind, style: &StructureStyle| match style {
            StructureStyle::Block => (kind(Layout::Block), "", token..token),
            _ if !self.document.text[range.clone()].starts_with(['[', '{']) => (kind(Layout::Pair), "", token..token),
            _ => (kind(Layout::Flow), "", range.clone()),
        };
        Some(match event {
            Event::MappingStart { style, .. } => collection(Kind::Map, style),
            Event::SequenceStart { style, .. } => collection(Kind::List, style),
            Event::Alias { .. } => (Kind::Alias, "", range),
            Event::Scalar { value, style, .. } => {
                let value = &**value;
                let (value, quote, range) = match style {
                    ScalarStyle::SingleQuoted { .. } => (value, Quote::Single, range),
                    ScalarStyle::DoubleQuoted { .. } => (value, Quote::Double, range),
                    ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. } => {
                        let (quote, end) = self.block_scalar(token, range.end, value)?;
                        (value, quote, token..end)
                    }
                    _ if range.is_empty() => ("", Quote::Plain, self.cursor..self.cursor),
                    _ => (value, Quote::Plain, range),
                };
                let is_typed = match tag.map(|tag| tag.standard.as_deref()) {
                    Some(standard) => matches!(standard, Some("null" | "bool" | "int" | "float")),
                    None => quote == Quote::Plain,
                };
                (if is_typed { typed(value, quote) } else { Kind::String(quote) }, value, range)
            }
            _ => return None,
        })
    }

    /// The style and true end of a block scalar, whose reported span runs on to the next token.
    fn block_scalar(&self, header: usize, reported: usize, value: &str) -> Option<(Quote, usize)> {
        let text = self.document.bytes();
        let indicator = text.get(header).filter(|byte| b"|>".contains(byte))?;
        let header_end = skip(text, header + 1, |byte| b"+-123456789".contains(&byte));
        let last_line = value.trim_end_matches('\n').rsplit('\n').next().unwrap_or_default();
        let greedy =
            text[header..header_end].contains(&b'+') || (!last_line.is_empty() && last_line.trim_ascii().is_empty());
        let end = if value.is_empty() {
            header_end
        } else if greedy {
            skip_back(text, reported, |byte| byte != b'\n').saturating_sub(1)
        } else {
            self.document.lines.end(skip_back(text, reported, |byte| byte.is_ascii_whitespace()))
        };
        Some((Quote::Block { folded: *indicator == b'>', greedy }, end.max(header_end)))
    }

    /// Adds `node` to the open collection. A key gets a node too, for its anchor, but no parent.
    fn attach(&mut self, node: Node) -> Id {
        let Some(open) = self.open.last_mut() else { return self.document.add(None, None, node) };
        if self.document.node(open.id).is_list() {
            return self.document.add(Some(open.id), None, node);
        }
        let Some(key) = open.key.take() else { return *open.key.insert(self.document.nodes.push(&node)) };
        let written = self.document.node(self.document.target(key));
        let source = &self.document.text[written.value.clone()];
        let name = match written.kind {
            Kind::String(_) if written.text != source => Some(Cow::Owned(written.text.to_owned())),
            Kind::Map(_) | Kind::List(_) => None,
            _ => Some(Cow::Borrowed(source)),
        };
        // A plain key needs its node no longer, and most keys are plain.
        let is_plain = name.is_some()
            && self.document.node(key).kind != Kind::Alias
            && !self.document.anchors.contains_key(&key)
            && !self.document.tags.contains_key(&key);
        if is_plain {
            self.document.nodes.pop();
        }
        self.document.add(Some(open.id), name.as_deref(), node)
    }
}

fn typed(value: &str, quote: Quote) -> Kind {
    match value {
        "" | "~" | "null" | "Null" | "NULL" => Kind::Null,
        "true" | "True" | "TRUE" => Kind::Bool(true),
        "false" | "False" | "FALSE" => Kind::Bool(false),
        text if is_number(text) => Kind::Number,
        _ => Kind::String(quote),
    }
}

fn is_number(text: &str) -> bool {
    let digits = |text: &str, radix| !text.is_empty() && text.chars().all(|c| c.is_digit(radix));
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    match text.split_at_checked(2) {
        Some(("0x", rest)) => digits(rest, 16),
        Some(("0o", rest)) => digits(rest, 8),
        _ if matches!(unsigned, ".inf" | ".Inf" | ".INF" | ".nan" | ".NaN" | ".NAN") => true,
        _ => unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') && text.parse::<f64>().is_ok(),
    }
}

/// What an unquoted scalar is to a reader that does not take it for a string.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Bool,
    Number,
    Other,
}

/// How YAML 1.1, or any reader more eager than the 1.2 core schema, may take a plain scalar.
pub fn older_reading(text: &str) -> Option<Reading> {
    let is_any = |words: &[&str]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    if is_any(&["y", "n", "yes", "no", "on", "off", "true", "false"]) {
        return Some(Reading::Bool);
    }
    if is_any(&["", "~", "null", "<<", "="]) || is_timestamp(text) {
        return Some(Reading::Other);
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    // Digits may be grouped by underscores, by commas in Ruby, and by colons in base 60. Some
    // readers drop those first, and some take them for digits.
    let is_numeric = |filler| {
        let bare = unsigned.replace(['_', ',', ':'], filler).to_ascii_lowercase();
        is_number(bare.strip_prefix("0b").unwrap_or(&bare))
    };
    let starts_as_number = text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
    (starts_as_number && (is_numeric("") || is_numeric("0"))).then_some(Reading::Number)
}

fn is_timestamp(text: &str) -> bool {
    let date = text.split(['T', 't', ' ']).next().unwrap_or(text);
    let mut fields = date.split('-');
    let mut field = |lengths: Range<usize>| {
        let digits = fields.next().unwrap_or_default();
        lengths.contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit())
    };
    field(4..5) && field(1..3) && field(1..3) && fields.next().is_none()
}
