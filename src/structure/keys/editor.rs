//! What the writers of all syntaxes plan a call through.

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

use super::ledger::{Change, INNERMOST};
use super::{Draft, anchors, commas, json, toml, yaml};
use crate::model::{Code, Refusal};
use crate::structure::document::{Document, Id, Node, Syntax};

/// How many of a container's last members show what its style is.
const NEIGHBOURS: usize = 8;

/// What one call is about to do.
#[derive(Default)]
pub struct Plan {
    pub changes: Vec<Change>,
    pub notes: Vec<String>,
    /// A container that lost its last member and was rewritten.
    pub emptied: Option<Id>,
    pub comma_list: Option<(Id, commas::Event)>,
    pub open_ended: bool,
    pub headed: Option<Id>,
}

/// Why a plan was given up.
pub enum Stop {
    /// It needs bytes that an earlier call has taken.
    Overlap,
    Refused(Refusal),
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

/// Plans one call. Each syntax adds its changes through this.
pub struct Editor<'e, 't> {
    pub document: &'e Document<'t>,
    pub draft: &'e Draft,
    pub plan: Plan,
}

pub enum Action<'a> {
    Replace(Cow<'a, Value>),
    /// A member under a key, or an item.
    Add(Option<&'a str>, Cow<'a, Value>),
    Remove,
}

impl<'e, 't> Editor<'e, 't> {
    /// `makes_parents` says that an added value is there only to hold a deeper key.
    pub fn plan(&mut self, id: Id, action: &Action, makes_parents: bool) -> Result<(), Stop> {
        anchors::check(self, id, action)?;
        match (self.document.syntax, action) {
            (Syntax::Yaml, Action::Replace(value)) => yaml::replace(self, id, value),
            (Syntax::Yaml, Action::Add(key, value)) => yaml::add(self, id, *key, value),
            (Syntax::Yaml, Action::Remove) => yaml::remove(self, id),
            (Syntax::Toml, Action::Replace(value)) => toml::replace(self, id, value),
            (Syntax::Toml, Action::Add(key, value)) => toml::add(self, id, *key, value, makes_parents),
            (Syntax::Toml, Action::Remove) => toml::remove(self, id),
            (_, Action::Replace(value)) => json::replace(self, id, value),
            (_, Action::Add(key, value)) => json::add(self, id, *key, value),
            (_, Action::Remove) => commas::remove(self, self.parent(id), id),
        }
    }

    pub fn node(&self, id: Id) -> Node<'e> {
        self.document.node(id)
    }

    /// A root stands for its own parent.
    pub fn parent(&self, id: Id) -> Id {
        self.node(id).parent.unwrap_or(id)
    }

    /// The rank of a new member of `container` among insertions at one offset.
    pub fn depth(&self, container: Id) -> usize {
        self.document.ancestry(container).count()
    }

    /// The last few children of `container`, the last first.
    pub fn neighbours(&self, container: Id) -> impl Iterator<Item = Node<'e>> + use<'e, 't> {
        let document = self.document;
        document.node(container).children.iter().rev().take(NEIGHBOURS).map(|&id| document.node(id))
    }

    /// The last child of `container` before `position` that was not removed.
    pub fn live_before(&self, container: Id, position: usize) -> Option<Id> {
        let roster = self.draft.rosters.get(&container);
        let end = roster.map_or(position, |roster| roster.removed.back_from(position));
        Some(self.node(container).children[end.checked_sub(1)?])
    }

    /// Whether every sibling that `id` had is removed.
    pub fn is_last_left(&self, id: Id) -> bool {
        let (parent, position) = (self.parent(id), self.document.position(id));
        self.live_before(parent, position).is_none()
            && self.draft.first_live(Some(parent), position + 1) == self.node(parent).children.len()
    }

    pub fn cut(&mut self, range: Range<usize>) {
        self.plan.changes.push(Change::Cut(range));
    }

    pub fn put(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.plan.changes.push(Change::Put(range, text.into(), INNERMOST));
    }

    pub fn insert(&mut self, at: usize, text: impl Into<String>, depth: usize) {
        self.plan.changes.push(Change::Put(at..at, text.into(), depth));
    }

    pub fn insert_lines(&mut self, at: usize, text: String, depth: usize) {
        self.plan.changes.push(Change::Lines(at, text, depth));
    }

    pub fn refuse(&self, id: Id, message: String) -> Stop {
        Refusal::new(Code::Conflict, message).at([self.document.line_of(id)]).into()
    }
}
