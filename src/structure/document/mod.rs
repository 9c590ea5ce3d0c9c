//! One tree, with byte spans, for JSON, YAML and TOML.
//!
//! Invariant: a node's spans are exact and lie on character boundaries. Aliases are links and are
//! never copied, and no node is more than a few hundred levels deep.

mod data;
mod json;
mod toml;
mod yaml;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::{Index, Range};
use std::sync::OnceLock;

pub use self::data::number;
pub use self::yaml::{Reading, older_reading};
use super::lines::{self, Lines};
use crate::model::{Code, Refusal};

pub type Id = usize;

/// A map with more members than this is searched through an index.
const SCANNED_MEMBERS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// JSON, with or without the liberties of JSONC and JSON5.
    Json,
    JsonLines,
    Yaml,
    Toml,
}

impl Syntax {
    pub fn named(format: &str) -> Option<Self> {
        match format {
            "json" | "jsonc" | "json5" => Some(Self::Json),
            "jsonl" => Some(Self::JsonLines),
            "yaml" => Some(Self::Yaml),
            "toml" => Some(Self::Toml),
            _ => None,
        }
    }
}

/// How a map or a list is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Between brackets, with commas.
    Flow,
    /// YAML: a map of one member with no braces, as in `[a: 1]`.
    Pair,
    /// YAML: by indentation.
    Block,
    /// TOML: the root, a table under its own `[header]`, or a list of `[[headers]]`.
    Section,
    /// TOML: a table that only the headers of its children name.
    Implicit,
    /// TOML: a table that only dotted keys name.
    Dotted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quote {
    Plain,
    Single,
    Double,
    TripleSingle,
    TripleDouble,
    /// A YAML block scalar. A `greedy` one takes the blank lines after it as content.
    Block {
        folded: bool,
        greedy: bool,
    },
}

#[derive(Debug)]
pub enum Kind<'t> {
    Null,
    Bool(bool),
    /// As it is written.
    Number(Cow<'t, str>),
    Date(&'t str),
    String(Cow<'t, str>, Quote),
    Map(Layout),
    List(Layout),
    Alias(Id),
}

pub struct Node<'t> {
    pub kind: Kind<'t>,
    pub parent: Option<Id>,
    /// Its place among its parent's children.
    pub position: usize,
    /// `None` for an item, a root, and a member whose key is not a scalar.
    pub key: Option<Cow<'t, str>>,
    /// Where its key, dash or header starts, or else its value.
    pub start: usize,
    /// YAML: just past the `:` or `-` that leads to the value.
    pub lead: Option<usize>,
    /// Without anchor or tag. For a TOML section, from the end of its header to its last pair.
    pub value: Range<usize>,
    pub children: Vec<Id>,
    by_key: OnceLock<Box<[Id]>>,
}

impl<'t> Node<'t> {
    fn new(kind: Kind<'t>, start: usize, value: Range<usize>) -> Self {
        let (children, by_key) = (Vec::new(), OnceLock::new());
        Self { kind, parent: None, position: 0, key: None, start, lead: None, value, children, by_key }
    }

    pub fn layout(&self) -> Option<Layout> {
        match self.kind {
            Kind::Map(layout) | Kind::List(layout) => Some(layout),
            _ => None,
        }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.kind, Kind::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.kind, Kind::List(_))
    }

    /// Whether it is a TOML table, or a list of them, that is spread over statements.
    pub fn is_scattered(&self) -> bool {
        matches!(self.layout(), Some(Layout::Section | Layout::Implicit | Layout::Dotted))
    }

    pub fn quote(&self) -> Option<Quote> {
        match self.kind {
            Kind::String(_, quote) => Some(quote),
            _ => None,
        }
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.value.end
    }
}

pub struct Anchor {
    /// Of `&name`.
    pub span: Range<usize>,
    pub aliases: Vec<Id>,
}

pub struct Tag {
    pub span: Range<usize>,
    /// `str` for `!!str`, and `None` for an application's own tag.
    pub standard: Option<String>,
}

/// Where a text stops making sense.
struct Fault(usize);

pub struct Document<'t> {
    pub syntax: Syntax,
    pub text: &'t str,
    pub lines: Lines<'t>,
    /// One for each document or line. A text with no value has a null root at its end.
    pub roots: Vec<Id>,
    nodes: Vec<Node<'t>>,
    /// YAML: ids ascend with offsets, so the anchors inside a node are a range.
    pub anchors: BTreeMap<Id, Anchor>,
    pub tags: HashMap<Id, Tag>,
    /// TOML: where the last section in or under a table ends.
    pub reach: HashMap<Id, usize>,
    /// TOML: the pairs of each inline table that has dotted keys.
    inline_pairs: HashMap<Id, Vec<Id>>,
    by_start: OnceLock<Vec<Id>>,
}

impl<'t> Index<Id> for Document<'t> {
    type Output = Node<'t>;

    fn index(&self, id: Id) -> &Node<'t> {
        &self.nodes[id]
    }
}

impl<'t> Document<'t> {
    pub fn parse(syntax: Syntax, bytes: &'t [u8]) -> Result<Self, Refusal> {
        let refuse = |code, offset, cause: &str| {
            let line = Lines::new(bytes).number(offset);
            let message = format!("its keys cannot be read: line {line} {cause}; use `old_text`");
            Refusal::new(code, message).at([line])
        };
        let text =
            str::from_utf8(bytes).map_err(|error| refuse(Code::Encoding, error.valid_up_to(), "is not UTF-8"))?;
        let mut document = Self {
            syntax,
            text,
            lines: Lines::new(bytes),
            roots: Vec::new(),
            nodes: Vec::new(),
            anchors: BTreeMap::new(),
            tags: HashMap::new(),
            reach: HashMap::new(),
            inline_pairs: HashMap::new(),
            by_start: OnceLock::new(),
        };
        let read = match syntax {
            Syntax::Json => json::read,
            Syntax::JsonLines => json::read_lines,
            Syntax::Yaml => yaml::read,
            Syntax::Toml => toml::read,
        };
        read(&mut document)
            .map_err(|Fault(at)| refuse(Code::Conflict, at, "has a syntax error, or is nested too deeply"))?;
        if document.roots.is_empty() {
            document.add(None, None, Node::new(Kind::Null, text.len(), text.len()..text.len()));
        }
        Ok(document)
    }

    fn add(&mut self, parent: Option<Id>, key: Option<Cow<'t, str>>, node: Node<'t>) -> Id {
        let id = self.nodes.len();
        let siblings = match parent {
            Some(parent) => &mut self.nodes[parent].children,
            None => &mut self.roots,
        };
        let position = siblings.len();
        siblings.push(id);
        self.nodes.push(Node { parent, position, key, ..node });
        id
    }

    pub fn bytes(&self) -> &'t [u8] {
        self.text.as_bytes()
    }

    pub fn nodes(&self) -> impl ExactSizeIterator<Item = &Node<'t>> {
        self.nodes.iter()
    }

    pub fn line_of(&self, id: Id) -> usize {
        self.lines.number(self[id].start)
    }

    /// `id`, its parent, and so on to the root.
    pub fn ancestry(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    /// Whether nothing at all is written for `id`, as in an empty document.
    pub fn is_vacant(&self, id: Id) -> bool {
        matches!(self[id].kind, Kind::Null) && self[id].value.is_empty()
    }

    /// The node itself, or what it is an alias of.
    pub fn target(&self, id: Id) -> Id {
        if let Kind::Alias(target) = self[id].kind { target } else { id }
    }

    /// What stands between the commas of a flow container, in order.
    pub fn entries(&self, container: Id) -> &[Id] {
        self.inline_pairs.get(&container).unwrap_or(&self[container].children)
    }

    /// The members of `map` that are written with `key`: more than one if it is a duplicate.
    pub fn members_named(&self, map: Id, key: &str) -> Vec<Id> {
        let (children, key_of) = (&self[map].children, |id: Id| self[id].key.as_deref());
        if children.len() <= SCANNED_MEMBERS {
            return children.iter().copied().filter(|&id| key_of(id) == Some(key)).collect();
        }
        let sorted = self[map].by_key.get_or_init(|| {
            let mut sorted = children.clone();
            sorted.sort_by_key(|&id| key_of(id));
            sorted.into()
        });
        let first = sorted.partition_point(|&id| key_of(id) < Some(key));
        sorted[first..].iter().copied().take_while(|&id| key_of(id) == Some(key)).collect()
    }

    /// Whether `id` is the value of a YAML merge key.
    pub fn is_merge(&self, id: Id) -> bool {
        self.syntax == Syntax::Yaml
            && self[id].key.as_deref() == Some("<<")
            && !matches!(self.bytes()[self[id].start], b'"' | b'\'')
    }

    /// The maps that are merged into `map`, directly or not, each once and the strongest first.
    pub fn merged_maps(&self, map: Id) -> Vec<Id> {
        let mut found = Vec::new();
        if self.syntax != Syntax::Yaml {
            return found;
        }
        let merges = |map| self.members_named(map, "<<").into_iter().filter(|&id| self.is_merge(id));
        let mut pending: Vec<Id> = merges(map).collect();
        let mut seen = HashSet::new();
        while let Some(source) = pending.pop().map(|id| self.target(id)) {
            if source == map || !seen.insert(source) {
                continue;
            }
            if self[source].is_map() {
                found.push(source);
                pending.extend(merges(source));
            } else {
                pending.extend(self[source].children.iter().rev());
            }
        }
        found
    }

    /// The member that a merge key gives `map` under `key`, and the map that holds it.
    pub fn inherited(&self, map: Id, key: &str) -> Option<(Id, Id)> {
        let member = |source| Some((self.members_named(source, key).pop()?, source));
        self.merged_maps(map).into_iter().find_map(member)
    }

    /// `&name`, if the node has an anchor.
    pub fn anchor_name(&self, id: Id) -> Option<&'t str> {
        self.anchors.get(&id).map(|anchor| &self.text[anchor.span.clone()])
    }

    /// The stretches of text that define `id`, in order: one, except for a TOML table.
    pub fn statements(&self, id: Id) -> Vec<Range<usize>> {
        let mut spans = Vec::new();
        let mut pending = vec![id];
        while let Some(node) = pending.pop().map(|id| &self[id]) {
            if node.is_scattered() {
                pending.extend(&node.children);
            }
            if !node.is_scattered() || matches!(node.kind, Kind::Map(Layout::Section)) {
                spans.push(node.span());
            }
        }
        lines::joined(spans)
    }

    /// The innermost node whose key or value holds `offset`, or that a comment there follows.
    pub fn node_at(&self, offset: usize) -> Option<Id> {
        let by_start = self.by_start.get_or_init(|| {
            let mut ids: Vec<Id> = (0..self.nodes.len()).collect();
            ids.sort_by_key(|&id| self[id].start);
            ids
        });
        let after = by_start.partition_point(|&id| self[id].start <= offset);
        let last = by_start[after.checked_sub(1)?];
        self.ancestry(last).find(|&id| self.lines.widened(self[id].span()).contains(&offset))
    }

    /// The end of the comment that starts at `offset`, if one does.
    pub fn comment_end(&self, offset: usize) -> Option<usize> {
        let rest = &self.bytes()[offset..];
        let is_json = matches!(self.syntax, Syntax::Json | Syntax::JsonLines);
        if is_json && rest.starts_with(b"/*") {
            return memchr::memmem::find(&rest[2..], b"*/").map(|end| offset + end + 4);
        }
        let opens = rest.starts_with(if is_json { b"//" } else { b"#" });
        opens.then(|| offset + memchr::memchr(b'\n', rest).unwrap_or(rest.len()))
    }

    /// The first offset at or after `offset` that is neither whitespace nor in a comment.
    pub fn next_token(&self, mut offset: usize) -> usize {
        loop {
            let is_space = |c: char| match self.syntax {
                Syntax::Json => c.is_whitespace() || c == '\u{feff}',
                _ => c.is_ascii_whitespace(),
            };
            offset = self.text.len() - self.text[offset..].trim_start_matches(is_space).len();
            match self.comment_end(offset) {
                Some(end) => offset = end,
                None => return offset,
            }
        }
    }
}
