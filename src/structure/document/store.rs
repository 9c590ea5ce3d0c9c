//! The nodes of a document, in 40 bytes each and with no allocation of their own.
//!
//! Invariant: a text that differs from how it is written is kept in `decoded`, and no other is copied.

use std::ops::Range;

use super::node::{Id, Kind, Node};

/// Stands for no parent, lead or key. The size limits keep offsets below it.
const NONE: u32 = u32::MAX;

/// Offsets into the document's text followed by `decoded`.
type Span = [u32; 2];

struct Packed {
    kind: Kind,
    /// How much of each end of the value is not its text, unless that had to be decoded.
    quotes: Option<u8>,
    parent: u32,
    start: u32,
    lead: u32,
    value: Span,
    key: Span,
}

pub struct Store<'t> {
    text: &'t str,
    decoded: String,
    /// By ascending id.
    decoded_values: Vec<(Id, Span)>,
    nodes: Vec<Packed>,
    /// Those of each node in turn, and where each node's start.
    children: Vec<Id>,
    first_child: Vec<u32>,
}

fn packed(range: &Range<usize>) -> Span {
    [range.start as u32, range.end as u32]
}

impl<'t> Store<'t> {
    pub fn new(text: &'t str) -> Self {
        let (decoded, decoded_values, nodes, children, first_child) = Default::default();
        Self { text, decoded, decoded_values, nodes, children, first_child }
    }

    pub fn len(&self) -> Id {
        self.nodes.len() as Id
    }

    pub fn push(&mut self, node: &Node) -> Id {
        let (id, written) = (self.len(), &self.text[node.value.clone()]);
        let is_inside = |&quotes: &u8| {
            written.get(quotes.into()..node.text.len() + usize::from(quotes)) == Some(node.text)
                && written.len() == node.text.len() + 2 * usize::from(quotes)
        };
        let quotes = if node.has_text() { [0, 1].into_iter().find(is_inside) } else { Some(0) };
        if quotes.is_none() {
            let span = self.keep(node.text);
            self.decoded_values.push((id, span));
        }
        let key = node.key.map_or([NONE; 2], |key| self.keep(key));
        let (parent, lead) = (node.parent.unwrap_or(NONE), node.lead.map_or(NONE, |lead| lead as u32));
        let (start, value) = (node.start as u32, packed(&node.value));
        self.nodes.push(Packed { kind: node.kind, quotes, parent, start, lead, value, key });
        id
    }

    /// Where `text` is, which is copied unless it is a part of the document's.
    fn keep(&mut self, text: &str) -> Span {
        let offset = text.as_bytes().first().and_then(|first| self.text.as_bytes().element_offset(first));
        let start = offset.unwrap_or_else(|| {
            self.decoded.push_str(text);
            self.text.len() + self.decoded.len() - text.len()
        });
        packed(&(start..start + text.len()))
    }

    pub fn pop(&mut self) {
        self.nodes.pop();
        self.decoded_values.pop_if(|(id, _)| *id as usize == self.nodes.len());
    }

    /// Gives `id` the kind and the place of `like`, which is a map or a list.
    pub fn reshape(&mut self, id: Id, like: &Node) {
        let node = &mut self.nodes[id as usize];
        (node.kind, node.start, node.value) = (like.kind, like.start as u32, packed(&like.value));
    }

    pub fn set_end(&mut self, id: Id, end: usize) {
        let [start, old_end] = &mut self.nodes[id as usize].value;
        *old_end = (*start).max(end as u32);
    }

    /// Lists each node's children, once all are there.
    pub fn link(&mut self) {
        // Each count becomes the end of its run, and moves down to its start as the run is filled.
        let members = self.nodes.iter().enumerate().filter(|(_, node)| node.parent != NONE);
        let mut ends = vec![0; self.nodes.len() + 1];
        members.clone().for_each(|(_, node)| ends[node.parent as usize] += 1);
        let total = ends.iter_mut().fold(0, |total, count| {
            *count += total;
            *count
        });
        self.children = vec![0; total as usize];
        for (id, node) in members.rev() {
            ends[node.parent as usize] -= 1;
            self.children[ends[node.parent as usize] as usize] = id as Id;
        }
        self.first_child = ends;
    }

    #[inline]
    pub fn get(&self, id: Id) -> Node<'_> {
        let Packed { kind, quotes, parent, start, lead, value, key } = self.nodes[id as usize];
        let some = |number: u32| Some(number).filter(|&number| number != NONE);
        let mut node = Node::new(kind, start as usize, value[0] as usize..value[1] as usize);
        if node.has_text() {
            let decoded = || self.decoded_values[self.decoded_values.partition_point(|&(other, _)| other < id)].1;
            node.text =
                self.read(quotes.map(u32::from).map_or_else(decoded, |quotes| [value[0] + quotes, value[1] - quotes]));
        }
        if let Some(&[first, end]) = self.first_child.get(id as usize..id as usize + 2) {
            node.children = &self.children[first as usize..end as usize];
        }
        Node {
            parent: some(parent),
            lead: some(lead).map(|lead| lead as usize),
            key: some(key[0]).map(|_| self.read(key)),
            ..node
        }
    }

    fn read(&self, span: Span) -> &str {
        let [start, end] = span.map(|offset| offset as usize);
        match start.checked_sub(self.text.len()) {
            Some(start) => &self.decoded[start..end - self.text.len()],
            None => &self.text[start..end],
        }
    }
}
