//! Follows a key path through a document.
//!
//! Invariant: every place that the path leads furthest to is reported, so a duplicate key or a
//! second document is never passed over.

use std::collections::HashSet;
use std::sync::Arc;

use super::path::{Form, KeyPath, Step, describe, spell_key};
use crate::model::{Code, Refusal};
use crate::structure::document::{Document, Id, Kind, Syntax};
use crate::structure::wording::{listed, nearest, pick, quoted};

/// So many of a map's keys show how they are written.
const SAMPLED_KEYS: usize = 512;

#[derive(Clone, Copy)]
pub struct Place {
    pub node: Id,
    /// The first node that the path entered through an alias or a merge, and the place it left.
    detour: Option<(Id, Id)>,
}

pub struct Located<'p> {
    pub path: &'p KeyPath,
    /// At least one.
    pub places: Arc<[Place]>,
    /// The steps that lead nowhere from `places`.
    pub missing: &'p [Step],
}

pub fn locate<'p>(document: &Document, path: &'p KeyPath) -> Located<'p> {
    locate_under(document, filled_roots(document), path)
}

fn filled_roots(document: &Document) -> impl Iterator<Item = Id> {
    document.roots.iter().copied().filter(|&root| !document.is_vacant(root))
}

fn locate_under<'p>(document: &Document, roots: impl Iterator<Item = Id>, path: &'p KeyPath) -> Located<'p> {
    let mut places: Vec<Place> = roots.map(|node| Place { node, detour: None }).collect();
    if places.is_empty() {
        places.push(Place { node: document.roots[0], detour: None });
    }
    let mut missing = &path.steps[..];
    while let [step, rest @ ..] = missing {
        let mut next = Vec::new();
        places.iter().for_each(|&place| follow(document, place, step, &mut next));
        if next.is_empty() {
            break;
        }
        if !document.anchors.is_empty() {
            // Duplicate keys that alias one node would otherwise double the places at each step.
            let mut seen = HashSet::new();
            next.retain(|place| seen.insert(place.node));
        }
        (places, missing) = (next, rest);
    }
    if !missing.is_empty() {
        places.iter_mut().for_each(|place| *place = place.entered(document));
    }
    Located { path, places: places.into(), missing }
}

/// The last path that was followed. A batch that sets one key in each of many documents would
/// otherwise search all of them every time.
#[derive(Default)]
pub struct Recent(Option<(Vec<Step>, Arc<[Place]>, usize)>);

impl Recent {
    pub fn locate<'p>(&mut self, document: &Document, path: &'p KeyPath) -> Located<'p> {
        if let Some((_, places, followed)) = self.0.as_ref().filter(|(steps, ..)| *steps == path.steps) {
            return Located { path, places: places.clone(), missing: &path.steps[*followed..] };
        }
        let located = locate(document, path);
        self.0 = Some((path.steps.clone(), located.places.clone(), located.followed()));
        located
    }
}

fn follow(document: &Document, place: Place, step: &Step, found: &mut Vec<Place>) {
    let Place { node, detour } = place.entered(document);
    let children = document.node(node).children;
    if document.node(node).is_list() {
        let item = step.index(children.len()).and_then(|index| children.get(index));
        found.extend(item.map(|&node| Place { node, detour }));
    } else if document.node(node).is_map() {
        let members = document.members_named(node, &step.name);
        if members.is_empty()
            && let Some((member, source)) = document.inherited(node, &step.name)
        {
            found.push(Place { node: member, detour: detour.or(Some((source, node))) });
        }
        found.extend(members.into_iter().map(|node| Place { node, detour }));
    }
}

impl Place {
    fn entered(self, document: &Document) -> Self {
        let node = document.target(self.node);
        Self { node, detour: self.detour.or((node != self.node).then_some((node, self.node))) }
    }

    /// The last node on the path that is where the path says.
    pub fn written(self) -> Id {
        self.detour.map_or(self.node, |(_, left)| left)
    }
}

impl Located<'_> {
    fn followed(&self) -> usize {
        self.path.steps.len() - self.missing.len()
    }

    pub fn choose(&self, document: &Document, occurrence: Option<usize>) -> Result<Place, Refusal> {
        let subject = || match self.missing {
            [] => format!("{} is there", self.path.written),
            _ => format!("{} is missing, and a place to add it is there", self.path.written),
        };
        let place = *pick(&self.places, occurrence, subject, |place| (document.line_of(place.written()), None))?;
        occurrence.map_or(Ok(()), |_| self.refuse_earlier_document(document)).map(|()| place)
    }

    /// With one place there is nothing to pick, so `occurrence: 1` may mean the first document.
    fn refuse_earlier_document(&self, document: &Document) -> Result<(), Refusal> {
        let ([only], Some(first)) = (&*self.places, filled_roots(document).next()) else { return Ok(()) };
        let is_elsewhere = document.ancestry(only.written()).last() != Some(first);
        if !is_elsewhere || locate_under(document, [first].into_iter(), self.path).followed() + 1 < self.followed() {
            return Ok(());
        }
        let line = document.line_of(only.written());
        let message = format!(
            "`occurrence` counts the places of {}, not documents, and the only one is at line {line}; \
             leave it out to edit that one, or use `old_text` for another document",
            self.path.written
        );
        Err(Refusal::new(Code::Ambiguous, message).at([line]))
    }

    /// The node of `place`, unless it belongs to an anchor elsewhere.
    pub fn direct(&self, document: &Document, place: Place) -> Result<Id, Refusal> {
        let Some((source, left)) = place.detour else { return Ok(place.node) };
        let anchor = document.ancestry(source).find_map(|id| document.anchor_name(id));
        let anchor = anchor.map_or("a map".to_owned(), |name| format!("anchor {}", quoted(name)));
        let (way, alone) = match document.node(left).kind {
            Kind::Alias => ("an alias", "give a whole value to"),
            _ => ("a merge", "add an override with `old_text` to"),
        };
        let line = document.line_of(source);
        let message = format!(
            "{} is reached only through {way} of {anchor} at line {line}; edit {} to change every \
             use, or {alone} {}",
            self.path.written,
            describe(document, place.node),
            describe(document, left),
        );
        Err(Refusal::new(Code::Conflict, message).at([line]))
    }

    /// Says what is there in place of the first missing step.
    pub fn not_found(&self, document: &Document) -> Refusal {
        let id = self.places[0].node;
        let (node, name) = (document.node(id), describe(document, id));
        let (code, there) = match node.kind {
            Kind::List(_) => {
                let is_index = self.missing[0].index(0).is_some();
                let items = match node.children.len() {
                    0 => "an empty list".to_owned(),
                    count => format!("a list with indexes [0] to [{}]", count - 1),
                };
                (if is_index { Code::OutOfRange } else { Code::NotFound }, format!("is {items}"))
            }
            Kind::Map(_) => (Code::NotFound, self.keys_there(document)),
            _ => (Code::NotFound, format!("is {}, which has no keys", kind_name(node.kind))),
        };
        let message = format!("there is no {}: {name} {there}", self.path.written);
        Refusal::new(code, message).at([document.line_of(id)])
    }

    fn keys_there(&self, document: &Document) -> String {
        let members = self.places.iter().flat_map(|place| document.node(place.node).children);
        let mut keys: Vec<&str> = members.filter_map(|&id| document.node(id).key).collect();
        let mut seen = HashSet::new();
        keys.retain(|key| seen.insert(*key));
        if keys.is_empty() {
            return "has no keys".to_owned();
        }
        let show = |key: &str| quoted(&spell_key(key));
        let dotted = self.dotted_key(document, self.places[0].node);
        let near = dotted.as_deref().or_else(|| nearest(&self.missing[0].name, keys.clone()));
        let hint = near.map(|key| format!("; did you mean {}?", show(key))).unwrap_or_default();
        format!("has {}{hint}", listed(keys.into_iter().map(show)))
    }

    /// A key with dots in it, of `node` or of a map above it, that the path seems to have split.
    pub fn dotted_key(&self, document: &Document, node: Id) -> Option<String> {
        let followed = self.followed();
        document.ancestry(node).zip((0..=followed).rev()).find_map(|(map, first)| {
            let bare = self.path.steps[first..].iter().take_while(|step| step.form == Form::Bare);
            let names: Vec<&str> = bare.map(|step| step.name.as_str()).collect();
            let mut keys = (2.max(followed - first + 1)..=names.len()).map(|n| names[..n].join("."));
            keys.find(|key| !document.members_named(map, key).is_empty())
        })
    }

    /// The missing part of the path as one key, if that is how the keys of `map` are written: one
    /// starts as it does, most have dots, or they name packages, as `socket.io` does.
    pub fn likely_dotted_key(&self, document: &Document, map: Id) -> Option<String> {
        let bare = self.missing.iter().take_while(|step| step.form == Form::Bare);
        let names: Vec<&str> = bare.map(|step| step.name.as_str()).collect();
        let first = names.first().filter(|_| names.len() > 1)?;
        let map = document.node(map);
        let keys = map.children.iter().take(SAMPLED_KEYS).filter_map(|&id| document.node(id).key);
        let heads: Vec<_> = keys.clone().filter_map(|key| Some(key.split_once('.')?.0)).collect();
        let example = map.children.first().map(|&id| document.node(id));
        let lists_packages = document.syntax == Syntax::Json
            && map.key.is_some_and(|key| key.ends_with("ependencies"))
            && example.as_ref().is_some_and(|example| example.quote().is_some());
        let is_flat = example.is_some_and(|example| example.layout().is_none());
        (heads.contains(first) || heads.len() > usize::from(!is_flat).max(keys.count() / 2) || lists_packages)
            .then(|| names.join("."))
    }
}

pub fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Null => "null",
        Kind::Bool(_) => "a boolean",
        Kind::Number => "a number",
        Kind::Date => "a date",
        Kind::String(_) => "a string",
        Kind::Map(_) => "a map",
        Kind::List(_) => "a list",
        Kind::Alias => "an alias",
    }
}
