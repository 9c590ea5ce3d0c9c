//! One value of a [`Document`](super::Document), as its readers give it and its users see it.

use std::ops::Range;

pub type Id = u32;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Bool(bool),
    Number,
    Date,
    String(Quote),
    Map(Layout),
    List(Layout),
    Alias,
}

#[derive(Clone)]
pub struct Node<'d> {
    pub kind: Kind,
    /// What a string holds, or how a number or a date is written.
    pub text: &'d str,
    pub parent: Option<Id>,
    /// `None` for an item, a root, and a member whose key is not a scalar.
    pub key: Option<&'d str>,
    /// Where its key, dash or header starts, or else its value.
    pub start: usize,
    /// YAML: just past the `:` or `-` that leads to the value.
    pub lead: Option<usize>,
    /// Without anchor or tag. For a TOML section, from the end of its header to its last pair.
    pub value: Range<usize>,
    /// In ascending order. There are none until the whole text is read.
    pub children: &'d [Id],
}

impl Node<'_> {
    pub(super) fn new(kind: Kind, start: usize, value: Range<usize>) -> Self {
        Self { kind, text: "", parent: None, key: None, start, lead: None, value, children: &[] }
    }

    pub fn layout(&self) -> Option<Layout> {
        match self.kind {
            Kind::Map(layout) | Kind::List(layout) => Some(layout),
            _ => None,
        }
    }

    pub(super) fn has_text(&self) -> bool {
        matches!(self.kind, Kind::Number | Kind::Date | Kind::String(_))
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
            Kind::String(quote) => Some(quote),
            _ => None,
        }
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.value.end
    }
}
