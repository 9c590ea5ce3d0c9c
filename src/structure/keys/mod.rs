//! `set`, `remove` and `within` by key path.
//!
//! Invariant: the document is never changed. A [`Draft`] remembers what the splices so far have
//! done to it, and a call that is refused leaves the draft as it was.

mod anchors;
mod commas;
mod editor;
mod json;
mod ledger;
mod locate;
mod path;
mod toml;
mod toml_writer;
mod yaml;
mod yaml_writer;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::OnceLock;

use serde_json::Value;

use self::editor::{Action, Editor, Plan, Stop};
use self::ledger::{Ledger, Runs};
use self::locate::{Located, Place, Recent, kind_name, locate};
use self::path::Form;
pub use self::path::{KeyPath, Step, describe, spell_key};
use super::Resolved;
use super::document::{Document, Id, Kind};
use super::wording::quoted;
use crate::model::{Code, Refusal};

#[derive(Default)]
pub struct Draft {
    /// Whether the caller added the text's last newline, and will take it away again.
    pub is_unterminated: bool,
    ledger: Ledger,
    recent: Recent,
    /// Nodes whose value was replaced or removed.
    claimed: HashSet<Id>,
    /// Nodes with a change at or under them.
    touched: HashSet<Id>,
    rosters: HashMap<Id, Roster>,
    /// Of all lists together.
    pub removed_item_count: usize,
    comma_lists: HashMap<Id, commas::State>,
    /// YAML: nodes whose new text ends in a block scalar.
    open_ended: HashSet<Id>,
    /// YAML: whether an anchored value has changed, and its aliases with it.
    aliases_changed: bool,
    /// TOML: tables that were given a header.
    headed: HashSet<Id>,
    json_habits: OnceLock<json::Habits>,
    yaml_habits: OnceLock<yaml_writer::Habits>,
}

/// What has left and joined one container.
#[derive(Default)]
struct Roster {
    removed: Runs,
    /// The same for a list, one by one and in order.
    removed_items: Vec<usize>,
    added: usize,
    added_keys: HashSet<String>,
}

impl Draft {
    pub fn set(
        &mut self,
        document: &Document,
        path: &KeyPath,
        value: &Value,
        occurrence: Option<usize>,
    ) -> Result<Resolved, Refusal> {
        let located = self.recent.locate(document, path);
        let place = located.choose(document, occurrence)?;

        let id = self.unclaimed(document, &located, place)?;
        let action = match located.missing {
            [] if document.holds(id, value, !self.aliases_changed) => {
                return Ok(Resolved::default());
            }
            [] => Action::Replace(Cow::Borrowed(value)),
            _ => self.creation(document, &located, id, value)?,
        };
        self.perform(document, &located, id, &action)
    }

    pub fn remove(
        &mut self,
        document: &Document,
        path: &KeyPath,
        occurrence: Option<usize>,
    ) -> Result<Resolved, Refusal> {
        let located = self.recent.locate(document, path);
        if !located.missing.is_empty() {
            let changed = located.places.iter().find(|&&at| self.collides(document, &located, at));
            return Err(match changed {
                Some(place) => self.overlap(document, &located, place.written()),
                None => located.not_found(document),
            });
        }
        let id = self.unclaimed(document, &located, located.choose(document, occurrence)?)?;
        self.perform(document, &located, id, &Action::Remove)
    }

    /// `path`, whose indexes count the items that are left, with those of the text as it was given.
    pub fn as_given(&self, document: &Document, path: KeyPath) -> Result<KeyPath, Refusal> {
        if self.removed_item_count == 0 {
            return Ok(path);
        }
        let mut given = KeyPath { steps: Vec::new(), ..path };
        for mut step in path.steps {
            if let Some(index) = step.index(usize::MAX).filter(|&index| index < usize::MAX) {
                let located = locate(document, &given);
                let lists = located.places.iter().filter(|_| located.missing.is_empty());
                match lists.map(|list| self.removed_items(document.target(list.node))).collect::<Vec<_>>()[..] {
                    [removed] if !removed.is_empty() => {
                        let kept_before = |position: &usize| position - removed.element_offset(position).unwrap_or(0);
                        step.name =
                            index.saturating_add(removed.partition_point(|at| kept_before(at) <= index)).to_string();
                    }
                    ref lists if lists.iter().all(|removed| removed.is_empty()) => {}
                    _ => return Err(self.overlap(document, &located, located.places[0].written())),
                }
            }
            given.steps.push(step);
        }
        Ok(given)
    }

    /// The node of `place`, if it can be edited as the text was given.
    fn unclaimed(&self, document: &Document, located: &Located, at: Place) -> Result<Id, Refusal> {
        if self.collides(document, located, at) {
            return Err(self.overlap(document, located, at.written()));
        }
        located.direct(document, at)
    }

    /// Whether an earlier call changed or made what the path is about.
    fn collides(&self, document: &Document, located: &Located, place: Place) -> bool {
        let id = place.written();
        let was_added = |step: &Step, roster: &Roster| match step.index(usize::MAX) {
            Some(index) if document.node(id).is_list() => index < document.node(id).children.len() + roster.added,
            _ => roster.added_keys.contains(&step.name),
        };
        document.ancestry(id).any(|id| self.claimed.contains(&id))
            || match located.missing.first() {
                None => id == place.node && self.touched.contains(&id),
                Some(step) => {
                    let sources = [id].into_iter().chain(document.merged_maps(id));
                    sources.filter_map(|source| self.rosters.get(&source)).any(|roster| was_added(step, roster))
                }
            }
    }

    /// After an overlap the call is made again on the edited text, where a removal may have given
    /// its index to another item. That must not happen unnoticed.
    fn overlap(&self, document: &Document, located: &Located, id: Id) -> Refusal {
        let first_removed = |list: Id| self.removed_items(list).first().copied();

        let has_moved = |id: Id| {
            let first = document.node(id).parent.and_then(first_removed);
            first.is_some_and(|first| first <= document.position(id))
        };
        let indexes_past_a_removal =
            located.missing.first().is_some_and(|step| step.name != "-") && first_removed(id).is_some();
        let key = &located.path.written;
        if indexes_past_a_removal || document.ancestry(id).any(has_moved) {
            let message = format!(
                "{key} builds on an earlier operation, and a removal before it shifts its index; \
                 put the removal last, or use `order: \"sequential\"`"
            );
            return Refusal::new(Code::Conflict, message).at([document.line_of(id)]);
        }
        let message = format!("{key} builds on an earlier operation; use `order: \"sequential\"`");
        Refusal::new(Code::Overlap, message).at([document.line_of(id)])
    }

    /// How to make the missing end of a path under `id`.
    fn creation<'a>(
        &self,
        document: &Document,
        located: &Located<'a>,
        id: Id,
        value: &'a Value,
    ) -> Result<Action<'a>, Refusal> {
        let (first, rest) = (&located.missing[0], &located.missing[1..]);
        let refuse = |cause: String| {
            let message = format!("{} cannot be set: {cause}", located.path.written);
            Err(Refusal::new(Code::Conflict, message).at([document.line_of(id)]))
        };
        if let Some(key) = located.dotted_key(document, id).or_else(|| located.likely_dotted_key(document, id)) {
            return refuse(format!(
                "the keys there may have such dots in them; write that part as {}, or use a JSON \
                 Pointer to make nested keys",
                quoted(&spell_key(&key))
            ));
        }
        if id == document.roots[0] && first.form == Form::Bare && first.name == "$" && !rest.is_empty() {
            return refuse("a key path starts at its first key, with no `$.`".into());
        }
        match document.node(id).kind {
            Kind::Map(_) if document.text[document.node(id).value.clone()].starts_with("{{") => {
                refuse(format!("{} is a template's directive; use `old_text`", describe(document, id)))
            }
            Kind::Null => Ok(Action::Replace(nested(located.path, located.missing, value)?)),
            Kind::Map(_) if first.form != Form::Index => {
                Ok(Action::Add(Some(&first.name), nested(located.path, rest, value)?))
            }
            Kind::List(_) => {
                let end = document.node(id).children.len() + self.added_to(id);
                if first.index(end) != Some(end) {
                    let mut refusal = located.not_found(document);
                    refusal.message += "; use `[-]` to append";
                    return Err(refusal);
                }
                Ok(Action::Add(None, nested(located.path, rest, value)?))
            }
            Kind::Map(_) => Err(located.not_found(document)),
            kind => refuse(format!(
                "{} is {}, which has no keys; set it to a whole new value",
                describe(document, id),
                kind_name(kind)
            )),
        }
    }

    fn perform(
        &mut self,
        document: &Document,
        located: &Located,
        id: Id,
        action: &Action,
    ) -> Result<Resolved, Refusal> {
        let mut editor = Editor { document, draft: self, plan: Plan::default() };
        let planned = editor.plan(id, action, located.missing.len() > 1);
        let mut plan = editor.plan;
        let changes = std::mem::take(&mut plan.changes);
        let splices = match planned {
            Ok(()) => self.ledger.record(document.bytes(), changes),
            Err(Stop::Overlap) => None,
            Err(Stop::Refused(refusal)) => return Err(refusal),
        };
        let splices = splices.ok_or_else(|| self.overlap(document, located, id))?;
        let note = (!plan.notes.is_empty()).then(|| plan.notes.join("; "));
        self.remember(document, id, action, plan);
        Ok(Resolved { splices, note })
    }

    fn remember(&mut self, document: &Document, id: Id, action: &Action, plan: Plan) {
        if let Action::Add(key, _) = action {
            let roster = self.rosters.entry(id).or_default();
            roster.added += 1;
            roster.added_keys.extend(key.map(str::to_owned));
        } else {
            self.claimed.insert(id);
        }
        if let (Action::Remove, Some(parent)) = (action, document.node(id).parent) {
            let position = document.position(id);
            let Roster { removed, removed_items, .. } = self.rosters.entry(parent).or_default();
            removed.add(position..position + 1);
            if document.node(parent).is_list() {
                removed_items.insert(removed_items.partition_point(|&other| other < position), position);
                self.removed_item_count += 1;
            }
        }
        for id in document.ancestry(id) {
            self.touched.insert(id);
            self.aliases_changed |= document.anchors.contains_key(&id);
        }
        self.claimed.extend(plan.emptied);
        self.headed.extend(plan.headed);
        if plan.open_ended {
            self.open_ended.insert(id);
        } else {
            self.open_ended.remove(&id);
        }
        if let Some((list, event)) = plan.comma_list {
            self.comma_lists.entry(list).or_default().remember(event);
        }
    }

    fn removed_items(&self, list: Id) -> &[usize] {
        self.rosters.get(&list).map_or(&[], |roster| &roster.removed_items)
    }

    fn added_to(&self, container: Id) -> usize {
        self.rosters.get(&container).map_or(0, |roster| roster.added)
    }

    /// The first position at or after `from` whose child was not removed.
    fn first_live(&self, container: Option<Id>, from: usize) -> usize {
        let roster = container.and_then(|container| self.rosters.get(&container));
        roster.map_or(from, |roster| roster.removed.on_from(from))
    }
}

/// `value` inside the maps and lists that `steps` name.
fn nested<'v>(path: &KeyPath, steps: &[Step], value: &'v Value) -> Result<Cow<'v, Value>, Refusal> {
    steps.iter().try_rfold(Cow::Borrowed(value), |inner, step| {
        Ok(Cow::Owned(match (step.implies_list(), step.index(0)) {
            (false, _) => Value::from_iter([(step.name.clone(), inner.into_owned())]),
            (true, Some(0)) => Value::Array(vec![inner.into_owned()]),
            (true, _) => {
                let message = format!("{} makes a new list, whose first index is 0", path.written);
                return Err(Refusal::new(Code::OutOfRange, message));
            }
        }))
    })
}

pub fn scopes(document: &Document, path: &KeyPath) -> Result<Vec<Range<usize>>, Refusal> {
    let located = locate(document, path);
    if !located.missing.is_empty() {
        return Err(located.not_found(document));
    }
    let mut scopes: Vec<Range<usize>> = Vec::new();
    for &place in located.places.iter() {
        let first = scopes.len();
        for statement in document.statements(located.direct(document, place)?) {
            // Statements with only comments between them are one place.
            match scopes[first..].last_mut() {
                Some(last) if document.next_token(last.end) >= statement.start => {
                    last.end = document.lines.widened(statement).end;
                }
                _ => scopes.push(document.lines.widened(statement)),
            }
        }
    }
    Ok(scopes)
}

pub fn name_at(document: &Document, offset: usize) -> Option<String> {
    document.ancestry(document.node_at(offset)?).find_map(|id| path::spell(document, id))
}
