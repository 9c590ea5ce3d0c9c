//! The symbols of one text, nested as they are written.
//!
//! Invariant: symbols are in the order of their starts, a parent before its children, and the work
//! of finding them is bounded however the text is nested.

use std::collections::{HashMap, HashSet};
use std::ops::{ControlFlow, Range};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, Parser, QueryCursor, QueryCursorOptions, StreamingIterator};

use super::languages::Language;
use crate::model::{Code, Refusal};
use crate::structure::lines::{Lines, is_blank, joined, skip};

/// Error recovery is superlinear on some texts, and no real file comes near this.
const TIME_LIMIT: Duration = Duration::from_secs(8);
const MAX_NODE_DEPTH: u32 = 400;
pub const MAX_NAME_BYTES: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Definition,
    Namespace,
    Variable,
    Implementation,
    Element,
}

/// What can lead up to a definition, in the order in which it is usually written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    Notice,
    Comment,
    Doc,
    Decorator,
    Export,
}

impl Part {
    pub fn is_comment(self) -> bool {
        self <= Self::Doc
    }
}

pub struct Symbol {
    pub role: Role,
    pub name: String,
    /// Other spellings, which tell it from symbols of the same name. The first is the most exact.
    pub labels: Vec<String>,
    /// Another name that it defines, as `b` in `a = b = 1`.
    pub companion: Option<String>,
    pub parent: Option<usize>,
    pub span: Range<usize>,
    /// Whether it is an element with no end tag.
    pub is_unclosed: bool,
}

impl Symbol {
    pub fn spellings(&self) -> impl Iterator<Item = &String> {
        self.labels.iter().chain([&self.name])
    }
}

pub struct Outline<'t> {
    pub language: &'static Language,
    pub text: &'t [u8],
    pub lines: Lines<'t>,
    pub has_errors: bool,
    pub symbols: Vec<Symbol>,
    pub by_spelling: OnceLock<HashMap<String, Vec<usize>>>,
    /// In order and disjoint.
    pieces: Vec<(Part, Range<usize>)>,
    /// The strings of more than one line, in order and disjoint.
    pub verbatim: Vec<Range<usize>>,
    /// The starts of those that are documentation.
    prose: HashSet<usize>,
}

/// What the query's matches have marked so far.
#[derive(Default)]
struct Marks {
    /// Each with the start of its `@part`.
    symbols: Vec<(Symbol, Option<usize>)>,
    callable: HashSet<usize>,
    closed: HashSet<usize>,
    void: Vec<Range<usize>>,
    pieces: Vec<(Part, Range<usize>)>,
    verbatim: Vec<Range<usize>>,
    prose: HashSet<usize>,
}

impl<'t> Outline<'t> {
    pub fn parse(language: &'static Language, text: &'t [u8]) -> Result<Self, Refusal> {
        let deadline = Instant::now() + TIME_LIMIT;
        let progress = || match Instant::now() < deadline {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        };
        let too_slow = || Refusal::new(Code::TooLarge, "its symbols take too long to find; use `old_text` alone");
        let mut parser = Parser::new();
        parser.set_language(&(language.grammar)()).expect("a bundled grammar fits the parser");
        let mut read = |offset: usize, _| text.get(offset..).unwrap_or_default();
        let mut parsing = |_: &_| progress();
        let options = ParseOptions::new().progress_callback(&mut parsing);
        let tree = parser.parse_with_options(&mut read, None, Some(options)).ok_or_else(too_slow)?;

        let (query, mut cursor, mut marks) = (language.query(), QueryCursor::new(), Marks::default());
        cursor.set_max_start_depth(Some(MAX_NODE_DEPTH));
        let mut matching = |_: &_| progress();
        let options = QueryCursorOptions::new().progress_callback(&mut matching);
        let mut matches = cursor.matches_with_options(query, tree.root_node(), text, options);
        while let Some(found) = matches.next() {
            let names = query.capture_names();
            let captures = found.captures().iter().map(|c| (names[c.index as usize], c.node));
            marks.take(text, &captures.collect::<Vec<_>>());
        }
        drop(matches);
        if progress().is_break() {
            return Err(too_slow());
        }
        let symbols = marks.nested();
        let Marks { mut pieces, verbatim, prose, .. } = marks;
        // Of two marks on one comment the more particular stays, and of nested ones the outer.
        pieces.sort_by_key(|(part, span)| (span.start, *part == Part::Comment));
        pieces.dedup_by(|(_, next), (_, kept)| next.start < kept.end);
        let (lines, verbatim) = (Lines::new(text), joined(verbatim));
        let has_errors = tree.root_node().has_error();
        Ok(Self { language, text, lines, has_errors, symbols, by_spelling: OnceLock::new(), pieces, verbatim, prose })
    }

    /// The string that the line starting at `offset` is inside of, and whether it is documentation.
    pub fn string_around(&self, offset: usize) -> Option<(Range<usize>, bool)> {
        let index = self.verbatim.partition_point(|span| span.start < offset).checked_sub(1)?;
        let span = self.verbatim[index].clone();
        (offset < span.end).then(|| (span.clone(), self.prose.contains(&span.start)))
    }

    /// The comment, decorator or keyword that holds the byte at `offset`.
    pub fn piece_around(&self, offset: usize) -> Option<(Part, Range<usize>)> {
        let index = self.pieces.partition_point(|(_, span)| span.end <= offset);
        self.pieces.get(index).filter(|(_, span)| span.start <= offset).cloned()
    }

    pub fn comment_around(&self, offset: usize) -> Option<Range<usize>> {
        self.piece_around(offset).filter(|(part, _)| part.is_comment()).map(|(_, span)| span)
    }
}

impl Marks {
    fn take(&mut self, text: &[u8], captures: &[(&str, Node)]) {
        let find = |wanted: &str| captures.iter().find(|(name, _)| *name == wanted).map(|c| c.1);
        for &(capture, node) in captures {
            let role = match capture {
                "definition" => Role::Definition,
                "namespace" => Role::Namespace,
                "variable" => Role::Variable,
                "implementation" => Role::Implementation,
                "element" => Role::Element,
                _ => {
                    self.mark(text, capture, node);
                    continue;
                }
            };
            let Some(written) = find("name").and_then(|name| spelling(text, name)) else {
                continue;
            };
            let part = find("part");
            let is_one_of_several = |part: &Node| {
                let mut cursor = node.walk();
                node.named_children(&mut cursor).any(|other| other != *part && !other.is_extra())
            };
            let node = part.filter(is_one_of_several).unwrap_or(node);

            let (name, labels) = match role {
                Role::Element => (format!("#{written}"), Vec::new()),
                Role::Implementation => implementation_names(&written, find("trait").and_then(|n| spelling(text, n))),
                _ => {
                    let name = written.trim_matches(['"', '\'']).to_owned();
                    let label = find("qualifier").map(|word| format!("{} {name}", word.kind()));
                    (name, label.into_iter().collect())
                }
            };
            let span = without_next_semicolon(text, node).unwrap_or_else(|| trimmed(text, node));
            let companion = find("companion").and_then(|node| spelling(text, node));
            let symbol = Symbol { role, name, labels, companion, parent: None, span, is_unclosed: false };
            self.symbols.push((symbol, part.map(|part| part.start_byte())));
        }
    }

    fn mark(&mut self, text: &[u8], capture: &str, node: Node) {
        let has_lines = node.start_position().row < node.end_position().row;
        let mut piece = |part| self.pieces.push((part, trimmed(text, node)));
        match capture {
            "notice" => piece(Part::Notice),
            "comment" => piece(Part::Comment),
            "doc" => piece(Part::Doc),
            "decorator" => piece(Part::Decorator),
            "export" => piece(Part::Export),
            "callable" => self.callable.extend([node.start_byte()]),
            "closed" => self.closed.extend([node.start_byte()]),
            "prose" => self.prose.extend([node.start_byte()]),
            "void" => self.void.push(node.byte_range()),
            "verbatim" if has_lines => self.verbatim.push(node.byte_range()),
            _ => {}
        }
    }

    /// The symbols in order with their parents, and without local variables.
    fn nested(&mut self) -> Vec<Symbol> {
        let mut marked = std::mem::take(&mut self.symbols);
        marked.sort_by_key(|(s, _)| (s.span.start, usize::MAX - s.span.end, s.labels.is_empty()));
        marked.dedup_by_key(|(symbol, _)| symbol.span.clone());
        self.void.sort_by_key(|tag| tag.start);

        let (mut symbols, mut open) = (Vec::<Symbol>::new(), Vec::<usize>::new());
        for (mut symbol, part) in marked {
            while open.pop_if(|&mut index| symbols[index].span.end <= symbol.span.start).is_some() {}
            symbol.parent = open.last().copied();
            if let Ok(tag) = self.void.binary_search_by_key(&symbol.span.start, |tag| tag.start) {
                symbol.span.end = self.void[tag].end;
            } else {
                symbol.is_unclosed = symbol.role == Role::Element && !self.closed.contains(&symbol.span.start);
            }
            let is_local = symbol.role == Role::Variable
                && symbol.parent.is_some_and(|parent| symbols[parent].role != Role::Namespace)
                && !part.is_some_and(|part| self.callable.contains(&part));
            if !is_local {
                open.push(symbols.len());
                symbols.push(symbol);
            }
        }
        symbols
    }
}

/// The span of `node`, without the whitespace that some kinds end in.
fn trimmed(text: &[u8], node: Node) -> Range<usize> {
    let length = text.get(node.byte_range()).map_or(0, |bytes| bytes.trim_ascii_end().len());
    node.start_byte()..node.start_byte() + length
}

/// The span of `node` without its last `;`, if that starts a later line of code. Code that is written
/// without semicolons guards a line with one, and the grammar gives it to the statement above.
fn without_next_semicolon(text: &[u8], node: Node) -> Option<Range<usize>> {
    let last = node.child(node.child_count().checked_sub(1)?).filter(|last| last.kind() == ";")?;
    let code = std::iter::successors(last.prev_sibling(), Node::prev_sibling).find(|other| !other.is_extra())?;
    let starts_code = text.get(skip(text, last.end_byte(), is_blank)).is_some_and(|next| !next.is_ascii_whitespace());
    (starts_code && code.end_position().row < last.start_position().row).then(|| node.start_byte()..code.end_byte())
}

/// The text of `node` with its whitespace made single spaces, unless it is too long for a name.
fn spelling(text: &[u8], node: Node) -> Option<String> {
    let bytes = text.get(node.byte_range()).filter(|bytes| (1..MAX_NAME_BYTES).contains(&bytes.len()))?;
    Some(String::from_utf8_lossy(bytes).split_whitespace().collect::<Vec<_>>().join(" "))
}

/// The name of the type that a block implements, and the ways to name the block itself.
fn implementation_names(target: &str, interface: Option<String>) -> (String, Vec<String>) {
    let bare = |path: &str| {
        let plain = path.split('<').next().unwrap_or(path);
        plain.rsplit([':', ' ', '&']).next().filter(|name| !name.is_empty()).unwrap_or(path).to_owned()
    };
    let mut labels = Vec::new();
    for target in [target.to_owned(), bare(target)] {
        let Some(interface) = &interface else {
            labels.push(format!("impl {target}"));
            continue;
        };
        for interface in [interface.clone(), bare(interface)] {
            labels.push(format!("impl {interface} for {target}"));
            labels.push(format!("{interface} for {target}"));
            labels.push(format!("<{target} as {interface}>"));
        }
    }
    (bare(target), labels)
}
