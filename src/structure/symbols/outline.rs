//! The symbols of one text, nested as they are written.
//!
//! Invariant: symbols are in the order of their starts, a parent before its children, and the work
//! of finding them is bounded however the text is nested.

use std::collections::HashSet;
use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use tree_sitter::{
    Node, ParseOptions, Parser, QueryCursor, QueryCursorOptions, StreamingIterator, Tree,
};

use super::languages::Language;
use crate::model::{Code, Refusal};
use crate::structure::lines::{Lines, joined, skip_back};

/// Error recovery is superlinear on some texts, and no real file comes near this.
const TIME_LIMIT: Duration = Duration::from_secs(8);
const MAX_NODE_DEPTH: u32 = 400;
const MAX_NAME_BYTES: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Definition,
    Namespace,
    Variable,
    Implementation,
    Element,
}

pub struct Symbol {
    pub role: Role,
    pub name: String,
    /// Other spellings, which tell it from symbols of the same name. The first is the most exact.
    pub labels: Vec<String>,
    pub parent: Option<usize>,
    pub span: Range<usize>,
}

pub struct Outline<'t> {
    pub language: &'static Language,
    pub text: &'t [u8],
    pub lines: Lines<'t>,
    pub tree: Tree,
    pub symbols: Vec<Symbol>,
    /// The strings of more than one line, in order and disjoint.
    verbatim: Vec<Range<usize>>,
    /// The starts of those that are documentation.
    prose: HashSet<usize>,
}

/// What the query's matches have marked so far.
#[derive(Default)]
struct Marks {
    /// Each with the start of its `@part`.
    symbols: Vec<(Symbol, Option<usize>)>,
    callable: HashSet<usize>,
    void: Vec<Range<usize>>,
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
        let too_slow = || {
            Refusal::new(Code::TooLarge, "its symbols take too long to find; use `old_text` alone")
        };
        let mut parser = Parser::new();
        parser.set_language(&(language.grammar)()).expect("a bundled grammar fits the parser");
        let mut read = |offset: usize, _| text.get(offset..).unwrap_or_default();
        let mut parsing = |_: &_| progress();
        let options = ParseOptions::new().progress_callback(&mut parsing);
        let tree =
            parser.parse_with_options(&mut read, None, Some(options)).ok_or_else(too_slow)?;

        let (query, mut cursor, mut marks) =
            (language.query(), QueryCursor::new(), Marks::default());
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
        let (verbatim, prose) = (joined(marks.verbatim), marks.prose);
        Ok(Self { language, text, lines: Lines::new(text), tree, symbols, verbatim, prose })
    }

    /// The string that the line starting at `offset` is inside of, and whether it is documentation.
    pub fn string_around(&self, offset: usize) -> Option<(Range<usize>, bool)> {
        let index = self.verbatim.partition_point(|span| span.start < offset).checked_sub(1)?;
        let span = self.verbatim[index].clone();
        (offset < span.end).then(|| (span.clone(), self.prose.contains(&span.start)))
    }

    /// The outermost node that is `symbol` and nothing more, or else the nearest around it.
    pub fn node_of(&self, symbol: &Symbol) -> Node<'_> {
        let root = self.tree.root_node();
        root.descendant_for_byte_range(symbol.span.start, symbol.span.end).unwrap_or(root)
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
                    self.mark(capture, node);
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
            let end = skip_back(text, node.end_byte(), |byte| byte.is_ascii_whitespace());
            let (name, labels) = match role {
                Role::Element => (format!("#{written}"), Vec::new()),
                Role::Implementation => {
                    implementation_names(&written, find("trait").and_then(|n| spelling(text, n)))
                }
                _ => {
                    let name = written.trim_matches(['"', '\'']).to_owned();
                    let label = find("qualifier").map(|word| format!("{} {name}", word.kind()));
                    (name, label.into_iter().collect())
                }
            };
            let span = node.start_byte()..end.max(node.start_byte());
            let symbol = Symbol { role, name, labels, parent: None, span };
            self.symbols.push((symbol, part.map(|part| part.start_byte())));
        }
    }

    fn mark(&mut self, capture: &str, node: Node) {
        let has_lines = node.start_position().row < node.end_position().row;
        match capture {
            "callable" => self.callable.extend([node.start_byte()]),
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
            while open.pop_if(|&mut index| symbols[index].span.end <= symbol.span.start).is_some() {
            }
            symbol.parent = open.last().copied();
            if let Ok(tag) = self.void.binary_search_by_key(&symbol.span.start, |tag| tag.start) {
                symbol.span.end = self.void[tag].end;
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

/// The text of `node` with its whitespace made single spaces, unless it is too long for a name.
fn spelling(text: &[u8], node: Node) -> Option<String> {
    let bytes =
        text.get(node.byte_range()).filter(|bytes| (1..MAX_NAME_BYTES).contains(&bytes.len()))?;
    Some(String::from_utf8_lossy(bytes).split_whitespace().collect::<Vec<_>>().join(" "))
}

/// The name of the type that a block implements, and the ways to name the block itself.
fn implementation_names(target: &str, interface: Option<String>) -> (String, Vec<String>) {
    let bare = |path: &str| {
        let plain = path.split('<').next().unwrap_or(path);
        plain
            .rsplit([':', ' ', '&'])
            .next()
            .filter(|name| !name.is_empty())
            .unwrap_or(path)
            .to_owned()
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
