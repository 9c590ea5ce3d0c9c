//! Turns the validator's errors into violations that point at one node each.
//!
//! Invariant: a message quotes keys and the schema, never a value. What depends on something that
//! cannot be known here, such as a custom tag or a remote schema, is not reported.

use jsonschema::error::{TypeKind, ValidationErrorKind as Fault};
use jsonschema::paths::LocationSegment;
use jsonschema::{JsonType, ValidationError};
use serde_json::Value;

use super::bundle::Bundle;
use super::meter;
use crate::structure::document::{Document, Id, Kind, Node, Quote, Reading, number, older_reading};
use crate::structure::keys::{describe, spell_key};
use crate::structure::wording::{clipped, listed, nearest, quoted};

const DETAIL_CHARS: usize = 160;
/// How many schemas are searched for the keys that one allows.
const MAX_BASES: usize = 32;

pub struct Violation {
    /// The node that breaks the rule, as it is written.
    pub node: Id,
    /// The keys that lead to it, with no list indexes.
    pub route: String,
    /// What is wrong, in words that depend on neither its place nor its neighbours.
    pub rule: String,
    pub message: String,
    /// Whether it is about a key, whatever that key's value is.
    pub is_about_key: bool,
    depth: usize,
    mismatch: Mismatch,
}

/// How strongly a violation shows that an alternative of `anyOf` or `oneOf` was not the one meant.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mismatch {
    Detail,
    Type,
    Constant,
}

pub struct Explainer<'e, 't> {
    pub document: &'e Document<'t>,
    pub root: Id,
    pub bundle: &'e Bundle,
}

/// Where an error is.
struct Spot {
    node: Id,
    route: String,
    depth: usize,
}

impl Explainer<'_, '_> {
    pub fn explain(&self, error: &ValidationError, found: &mut Vec<Violation>) {
        let Some(spot) = self.spot(error) else { return };
        let place = || describe(self.document, spot.node);
        let mut report = |rule: String, hint: &str, mismatch| {
            let message = format!("{}: {rule}{hint}", place());
            let (node, route, depth) = (spot.node, spot.route.clone(), spot.depth);
            found.push(Violation { node, route, rule, message, is_about_key: false, depth, mismatch });
        };
        match error.kind() {
            Fault::AdditionalProperties { unexpected } | Fault::UnevaluatedProperties { unexpected } => {
                let allowed = self.allowed_keys(error);
                found.extend(unexpected.iter().filter_map(|key| self.unknown_key(&spot, key, &allowed)));
            }
            Fault::PropertyNames { error } => {
                found.extend(error.instance().as_str().and_then(|key| self.unknown_key(&spot, key, &[])));
            }
            Fault::FalseSchema if forbids_other_keys(error) => {
                let keys = self.keys(spot.node);
                found.extend(keys.filter_map(|key| self.unknown_key(&spot, key, &[])));
            }
            Fault::AnyOf { context } | Fault::OneOfNotValid { context } => {
                match self.best_alternative(context, spot.depth) {
                    Ok(violations) => found.extend(violations),
                    Err(rule) => report(rule, "", Mismatch::Type),
                }
            }
            Fault::Not { .. } | Fault::OneOfMultipleValid { .. } if self.bundle.has_holes => {}
            Fault::Not { schema } => {
                let shown = Some(schema.to_string()).filter(|shown| !shown.contains(meter::KEYWORD));
                let shown = shown.map_or("what the schema forbids".to_owned(), |it| clipped(&it, DETAIL_CHARS));
                report(format!("must not match {shown}"), "", Mismatch::Detail);
            }
            Fault::BacktrackLimitExceeded { .. } => {}
            Fault::Required { property } => {
                let key = property.as_str().unwrap_or_default();
                let allowed = self.allowed_keys(error);
                let typo = nearest(key, self.keys(spot.node).filter(|key| !allowed.contains(key)));
                let hint = typo.map(|typo| format!("; is {} a typo of it?", quoted(typo)));
                report(format!("{} is required", quoted(&spell_key(key))), &hint.unwrap_or_default(), Mismatch::Detail);
            }
            Fault::Type { kind } => {
                let types: Vec<JsonType> = match kind {
                    TypeKind::Single(only) => vec![*only],
                    TypeKind::Multiple(several) => several.iter().collect(),
                };
                if !types.iter().any(|&wanted| self.may_read_as(spot.node, wanted)) {
                    let names: Vec<String> = types.iter().map(ToString::to_string).collect();
                    let hint = format!(", not {}", JsonType::from(&**error.instance()));
                    report(format!("must be {}", names.join(" or ")), &hint, Mismatch::Type);
                }
            }
            Fault::Enum { options } => {
                let options = options.as_array().map_or(&[][..], Vec::as_slice);
                if !options.iter().any(|option| self.may_read_as(spot.node, option.into())) {
                    let sent = error.instance().as_str().unwrap_or_default();
                    let near = nearest(sent, options.iter().filter_map(Value::as_str));
                    let hint = near.map(|near| format!("; did you mean {}?", Value::from(near)));
                    let shown = listed(options.iter().map(|option| clipped(&option.to_string(), 40)));
                    report(format!("must be one of {shown}"), &hint.unwrap_or_default(), Mismatch::Constant);
                }
            }
            Fault::Constant { expected_value } => {
                if !self.may_read_as(spot.node, (&**expected_value).into()) {
                    report(
                        format!("must be {}", clipped(&expected_value.to_string(), DETAIL_CHARS)),
                        "",
                        Mismatch::Constant,
                    );
                }
            }
            Fault::FalseSchema => report("is not allowed".to_owned(), "", Mismatch::Detail),
            _ => report(clipped(&error.masked_with("the value").to_string(), DETAIL_CHARS), "", Mismatch::Detail),
        }
    }

    /// `None` if the error is at or under a value that JSON cannot stand in for.
    fn spot(&self, error: &ValidationError) -> Option<Spot> {
        let mut spot = Spot { node: self.root, route: String::new(), depth: 0 };
        for segment in error.instance_path().segments() {
            let parent = Some(self.document.target(spot.node)).filter(|&id| !self.is_opaque(id))?;
            let name = match segment {
                LocationSegment::Property(name) => name.into_owned(),
                LocationSegment::Index(index) => index.to_string(),
            };
            spot.node = if self.document.node(parent).is_list() {
                *self.document.node(parent).children.get(name.parse::<usize>().ok()?)?
            } else {
                spot.route += &spell_key(&name);
                self.member(parent, &name)?
            };
            spot.route.push('.');
            spot.depth += 1;
        }
        Some(spot).filter(|spot| !self.is_opaque(self.document.target(spot.node)))
    }

    fn member(&self, map: Id, key: &str) -> Option<Id> {
        let map = self.document.target(map);
        let own = self.document.members_named(map, key).pop();
        own.or_else(|| Some(self.document.inherited(map, key)?.0))
    }

    fn keys(&self, map: Id) -> impl Iterator<Item = &str> {
        let members = self.document.node(self.document.target(map)).children.iter();
        members.filter(|&&id| !self.document.is_merge(id)).filter_map(|&id| self.document.node(id).key)
    }

    fn is_opaque(&self, id: Id) -> bool {
        self.document.tags.get(&id).is_some_and(|tag| tag.standard.is_none())
            || matches!(self.document.node(id), Node { kind: Kind::Number, text, .. } if number(text).is_none())
    }

    /// Whether a YAML 1.1 reader finds the type `wanted` where YAML 1.2 has a string.
    fn may_read_as(&self, id: Id, wanted: JsonType) -> bool {
        let Node { kind: Kind::String(Quote::Plain), text, .. } = self.document.node(self.document.target(id)) else {
            return false;
        };
        match older_reading(text) {
            Some(Reading::Bool) => wanted == JsonType::Boolean,
            Some(Reading::Number) => matches!(wanted, JsonType::Integer | JsonType::Number),
            _ => false,
        }
    }

    fn unknown_key(&self, map: &Spot, key: &str, allowed: &[&str]) -> Option<Violation> {
        // Editors let a file name its schema whether or not the schema expects that.
        let node = self.member(map.node, key).filter(|_| map.depth > 0 || key != "$schema")?;
        let hint = match nearest(key, allowed.iter().copied()) {
            Some(near) => format!("; did you mean {}?", quoted(near)),
            None if allowed.is_empty() => String::new(),
            None => format!("; the keys are {}", listed(allowed.iter().map(|key| quoted(key)))),
        };
        let rule = "is not a key that the schema allows".to_owned();
        Some(Violation {
            node,
            route: format!("{}{}.", map.route, spell_key(key)),
            message: format!("{} {rule}{hint}", describe(self.document, node)),
            rule,
            is_about_key: true,
            depth: map.depth + 1,
            mismatch: Mismatch::Detail,
        })
    }

    /// The `properties` of the schema whose keyword failed, and of those that it builds on.
    fn allowed_keys(&self, error: &ValidationError) -> Vec<&str> {
        let location = error.absolute_keyword_location().map_or("", |uri| uri.as_str());
        let file = location.split('#').next().unwrap_or_default();
        let schema = location.rsplit_once('/').and_then(|(schema, _)| self.bundle.lookup(schema));
        let sees_bases = !matches!(error.kind(), Fault::AdditionalProperties { .. });
        let (mut schemas, mut keys) = (Vec::from_iter(schema), Vec::new());
        for at in 0..MAX_BASES {
            let Some(schema) = schemas.get(at).copied() else { break };
            let properties = schema.get("properties").and_then(Value::as_object);
            keys.extend(properties.into_iter().flat_map(|map| map.keys()).map(String::as_str));
            if sees_bases {
                schemas.extend(schema.get("allOf").and_then(Value::as_array).into_iter().flatten());
                let base = schema.get("$ref").and_then(Value::as_str);
                let file = |base: &str| if base.starts_with('#') { file } else { "" };
                schemas.extend(base.and_then(|base| self.bundle.lookup(&format!("{}{base}", file(base)))));
            }
        }
        keys
    }

    /// The violations of the alternative that was most likely meant, or what all of them ask for.
    fn best_alternative(&self, alternatives: &[Vec<ValidationError>], depth: usize) -> Result<Vec<Violation>, String> {
        let explain = |errors: &Vec<ValidationError>| {
            let mut found = Vec::new();
            errors.iter().for_each(|error| self.explain(error, &mut found));
            found
        };
        let written = alternatives.iter().filter(|errors| !meter::is_branch(errors));
        let explained: Vec<Vec<Violation>> = written.map(explain).collect();
        let rules_out = |it: &&Violation| it.depth == depth && it.mismatch != Mismatch::Detail;
        let wants = explained.iter().map(|found| Some(&found.iter().find(rules_out)?.rule));
        if let Some(mut wants) = wants.collect::<Option<Vec<_>>>() {
            wants.dedup();
            let wants: Vec<&str> = wants.iter().map(|rule| rule.trim_start_matches("must be ")).collect();
            return Err(clipped(&format!("must be {}", wants.join(" or ")), DETAIL_CHARS));
        }
        // A wrong constant one level down is how a tagged union says "not this one".
        let is_other_tag = |it: &Violation| it.depth == depth + 1 && it.mismatch == Mismatch::Constant;
        let unlikeliness = |found: &Vec<Violation>| {
            (found.iter().any(|it| rules_out(&it)), found.iter().any(is_other_tag), found.len())
        };
        Ok(explained.into_iter().min_by_key(unlikeliness).unwrap_or_default())
    }
}

/// With no `properties` beside it, `additionalProperties: false` is reported as a false schema.
fn forbids_other_keys(error: &ValidationError) -> bool {
    let path = error.schema_path().as_str();
    path.ends_with("/additionalProperties") && !path.ends_with("/properties/additionalProperties")
}
