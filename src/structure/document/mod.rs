//! One tree, with byte spans, for JSON, YAML and TOML.
//!
//! Invariant: a node's spans are exact and lie on character boundaries. Aliases are links and are
//! never copied, and no node is more than a few hundred levels deep.

mod data;
mod json;
mod node;
mod store;
mod toml;
mod yaml;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::sync::{Mutex, OnceLock, PoisonError};

pub use self::data::number;
pub use self::node::{Id, Kind, Layout, Node, Quote};
use self::store::Store;
pub use self::yaml::{Reading, older_reading};
use super::lines::{self, Lines};
use crate::model::{Code, Refusal};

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
    nodes: Store<'t>,
    /// YAML: ids ascend with offsets, so the anchors inside a node are a range.
    pub anchors: BTreeMap<Id, Anchor>,
    /// YAML: what each alias stands for.
    targets: HashMap<Id, Id>,
    pub tags: HashMap<Id, Tag>,
    /// TOML: where the last section in or under a table ends.
    pub reach: HashMap<Id, usize>,
    /// TOML: the pairs of each inline table that has dotted keys.
    inline_pairs: HashMap<Id, Vec<Id>>,
    by_start: OnceLock<Vec<Id>>,
    /// The members of large maps, in the order of their keys.
    by_key: Mutex<HashMap<Id, Vec<Id>>>,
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
            nodes: Store::new(text),
            targets: HashMap::new(),
            by_key: Mutex::default(),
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
        document.nodes.link();
        Ok(document)
    }

    fn add(&mut self, parent: Option<Id>, key: Option<&str>, node: Node) -> Id {
        let id = self.nodes.push(&Node { parent, key, ..node });
        self.roots.extend(parent.is_none().then_some(id));
        id
    }

    #[inline]
    pub fn node(&self, id: Id) -> Node<'_> {
        self.nodes.get(id)
    }

    /// Its place among its parent's children, or among the roots.
    pub fn position(&self, id: Id) -> usize {
        let siblings = self.node(id).parent.map_or(&self.roots[..], |parent| self.node(parent).children);
        siblings.partition_point(|&other| other < id)
    }

    pub fn bytes(&self) -> &'t [u8] {
        self.text.as_bytes()
    }

    pub fn nodes(&self) -> impl ExactSizeIterator<Item = Node<'_>> {
        (0..self.nodes.len()).map(|id| self.node(id))
    }

    pub fn line_of(&self, id: Id) -> usize {
        self.lines.number(self.node(id).start)
    }

    /// `id`, its parent, and so on to the root.
    pub fn ancestry(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |&id| self.node(id).parent)
    }

    /// Whether nothing at all is written for `id`, as in an empty document.
    pub fn is_vacant(&self, id: Id) -> bool {
        matches!(self.node(id).kind, Kind::Null) && self.node(id).value.is_empty()
    }

    /// The node itself, or what it is an alias of.
    pub fn target(&self, id: Id) -> Id {
        self.targets.get(&id).copied().unwrap_or(id)
    }

    /// What stands between the commas of a flow container, in order.
    pub fn entries(&self, container: Id) -> &[Id] {
        self.inline_pairs.get(&container).map_or(self.node(container).children, Vec::as_slice)
    }

    /// The members of `map` that are written with `key`: more than one if it is a duplicate.
    pub fn members_named(&self, map: Id, key: &str) -> Vec<Id> {
        let (children, key_of) = (self.node(map).children, |id: Id| self.node(id).key);
        if children.len() <= SCANNED_MEMBERS {
            return children.iter().copied().filter(|&id| key_of(id) == Some(key)).collect();
        }
        let mut by_key = self.by_key.lock().unwrap_or_else(PoisonError::into_inner);
        let sorted = by_key.entry(map).or_insert_with(|| {
            let mut sorted = children.to_vec();
            sorted.sort_by_key(|&id| key_of(id));
            sorted
        });
        let first = sorted.partition_point(|&id| key_of(id) < Some(key));
        sorted[first..].iter().copied().take_while(|&id| key_of(id) == Some(key)).collect()
    }

    /// Whether `id` is the value of a YAML merge key.
    pub fn is_merge(&self, id: Id) -> bool {
        self.syntax == Syntax::Yaml
            && self.node(id).key == Some("<<")
            && !matches!(self.bytes()[self.node(id).start], b'"' | b'\'')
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
            if self.node(source).is_map() {
                found.push(source);
                pending.extend(merges(source));
            } else {
                pending.extend(self.node(source).children.iter().rev());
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
        while let Some(node) = pending.pop().map(|id| self.node(id)) {
            if node.is_scattered() {
                pending.extend(node.children);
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
            ids.sort_by_key(|&id| self.node(id).start);
            ids
        });
        let after = by_start.partition_point(|&id| self.node(id).start <= offset);
        let last = by_start[after.checked_sub(1)?];
        self.ancestry(last).find(|&id| self.lines.widened(self.node(id).span()).contains(&offset))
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
