//! Takes typed fields out of a JSON object.
//!
//! Invariant: a field that is missing, mistyped or left over is an error that names it.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Error, Result};

/// The fields of an object that have not been taken yet.
#[derive(Debug)]
pub struct Fields {
    left: Vec<(String, Value)>,
    asked: Vec<&'static str>,
}

impl Fields {
    pub fn new(value: Value) -> Result<Self> {
        match value {
            Value::Object(map) => Ok(Self { left: map.into_iter().collect(), asked: Vec::with_capacity(24) }),
            other => Err(Error::Request(format!("expected an object, found {}", kind(&other)))),
        }
    }

    /// Gives each field the name that `canonical` has for it.
    pub fn rename(&mut self, canonical: impl Fn(&str) -> Option<&'static str>) -> Result<()> {
        for index in 0..self.left.len() {
            let (alias, value) = &self.left[index];
            let Some(name) = canonical(alias).filter(|_| !value.is_null()) else { continue };
            if self.left.iter().any(|(other, given)| other == name && !given.is_null() && given != value) {
                return Err(Error::Request(format!("`{alias}` and `{name}` are one field; send one of them")));
            }
            name.clone_into(&mut self.left[index].0);
        }
        Ok(())
    }

    pub fn has(&self, name: &str) -> bool {
        self.left.iter().any(|(key, value)| key == name && !value.is_null())
    }

    /// The field as it was sent, `null` included.
    pub fn raw(&mut self, name: &'static str) -> Option<Value> {
        self.asked.push(name);
        let mut found = None;
        for (_, value) in self.left.extract_if(.., |(key, _)| key == name) {
            if found.is_none() || !value.is_null() {
                found = Some(value);
            }
        }
        found
    }

    /// The field, unless it is absent or `null`.
    pub fn optional<T: DeserializeOwned>(&mut self, name: &'static str) -> Result<Option<T>> {
        let Some(value) = self.raw(name).filter(|value| !value.is_null()) else { return Ok(None) };
        let found = kind(&value);
        // Some models send every number with a decimal point.
        let whole = value.as_f64().filter(|number| number.fract() == 0.0 && (0.0..1e15).contains(number));
        let value = whole.map_or(value, |number| (number as u64).into());
        serde_json::from_value(value).map(Some).map_err(|error| {
            let error = error.to_string();
            // The parser's own words would quote a wrong value, which may be a whole file.
            let expected = error.rsplit_once("expected ").map_or("a whole number", |(_, expected)| expected);
            let expected = expected.replace("usize", "a whole number").replace("f64", "a number");
            Error::Request(format!("`{name}` must be {expected}, and the request has {found} that is not"))
        })
    }

    pub fn required<T: DeserializeOwned>(&mut self, name: &'static str) -> Result<T> {
        self.optional(name)?.ok_or_else(|| self.missing(name))
    }

    /// A list, which may have been sent as a string of JSON or as its one element.
    pub fn list(&mut self, name: &'static str) -> Result<Option<Vec<Value>>> {
        let value = match self.raw(name) {
            Some(Value::String(text)) => {
                super::parse_json(text.as_bytes()).map_err(|error| error.within(format!("`{name}`")))?
            }
            other => other.unwrap_or_default(),
        };
        match value {
            Value::Null => Ok(None),
            Value::Array(items) => Ok(Some(items)),
            Value::Object(_) => Ok(Some(vec![value])),
            other => Err(Error::Request(format!("`{name}` must be a list, not {}", kind(&other)))),
        }
    }

    /// The error for an absent field. It names a leftover that may be a misspelling of it.
    pub fn missing(&self, name: &str) -> Error {
        Error::Request(match nearest(name, self.unread()) {
            Some(typo) => format!("unknown field `{typo}`; did you mean `{name}`?"),
            None => {
                let others: Vec<_> = self.unread().take(8).map(|key| format!("`{key:.40}`")).collect();
                let others = if others.is_empty() { String::new() } else { format!(" (found {})", others.join(", ")) };
                format!("missing field `{name}`{others}")
            }
        })
    }

    /// Fails on a field that nothing took. `owner` says what it does not belong to.
    pub fn finish(self, owner: impl std::fmt::Display) -> Result<()> {
        let Some(field) = self.unread().next() else { return Ok(()) };
        Err(Error::Request(match nearest(field, self.asked.iter().copied()) {
            Some(known) => format!("unknown field `{field:.60}`; did you mean `{known}`?"),
            None => {
                let known: Vec<_> = self.asked.iter().copied().filter(|name| *name != "hunk").collect();
                format!("unknown field `{field:.60}`; {owner} takes {}", known.join(", "))
            }
        }))
    }

    pub fn into_map(self) -> Map<String, Value> {
        self.left.into_iter().collect()
    }

    fn unread(&self) -> impl Iterator<Item = &str> {
        self.left.iter().filter(|(_, value)| !value.is_null()).map(|(key, _)| key.as_str())
    }
}

fn nearest<'a>(name: &str, others: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let close = |other: &&str| {
        other.len().abs_diff(name.len()) <= 2 && strsim::osa_distance(name, other) <= (name.len() / 4).min(2)
    };
    others.filter(close).min_by_key(|other| strsim::osa_distance(name, other))
}

fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    }
}
