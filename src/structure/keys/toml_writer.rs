//! Writes values as TOML.
//!
//! Invariant: the text is TOML 1.0, so an inline table stays on one line, and a value is written
//! only after [`unwritable`] has found nothing in it.

use serde_json::{Map, Value};
use toml_writer::{ToTomlKey, ToTomlValue, TomlStringBuilder};

use super::commas::Spacing;
use crate::structure::document::Quote;

pub const ARRAY_SPACING: Spacing = Spacing { after_comma: true, inside_brackets: false };
pub const TABLE_SPACING: Spacing = Spacing { after_comma: true, inside_brackets: true };

/// Why TOML cannot hold `value`, and what to do instead.
pub fn unwritable(value: &Value) -> Option<&'static str> {
    match value {
        Value::Null => Some("TOML has no null; use `remove`, or leave the key out"),
        Value::Number(number) => {
            let is_float = number.as_str().contains(['.', 'e', 'E']);
            let fits = if is_float { number.as_f64().is_some() } else { number.is_i64() };
            (!fits).then_some("TOML has no number that large; send it as a string")
        }
        Value::Array(items) => items.iter().find_map(unwritable),
        Value::Object(map) => map.values().find_map(unwritable),
        _ => None,
    }
}

pub fn key(name: &str) -> String {
    name.to_toml_key()
}

/// `value` for the right of an `=`. Strings get `quote` if that can hold them.
pub fn inline(value: &Value, quote: Quote) -> String {
    spaced(value, quote, if value.is_array() { ARRAY_SPACING } else { TABLE_SPACING })
}

pub fn spaced(value: &Value, quote: Quote, spacing: Spacing) -> String {
    match value {
        Value::String(text) => string(text, quote),
        Value::Array(items) => spacing.enclose("[]", &items.iter().map(|item| inline(item, quote)).collect::<Vec<_>>()),
        Value::Object(map) => {
            let pair = |(name, value): (&String, _)| format!("{} = {}", key(name), inline(value, quote));
            spacing.enclose("{}", &map.iter().map(pair).collect::<Vec<_>>())
        }
        _ => value.to_string(),
    }
}

fn string(text: &str, quote: Quote) -> String {
    let builder = TomlStringBuilder::new(text);
    let styled = match quote {
        Quote::Single => builder.as_literal(),
        Quote::TripleSingle => builder.as_ml_literal().or(Some(builder.as_ml_basic())),
        Quote::TripleDouble => Some(builder.as_ml_basic()),
        _ => None,
    };
    styled.unwrap_or_else(|| builder.as_basic()).to_toml_value()
}

/// The dotted keys under `path` that spell `value`, each with what it is set to.
pub fn flattened(path: String, value: &Value) -> Vec<(String, &Value)> {
    match value.as_object().filter(|map| !map.is_empty()) {
        Some(map) => map.iter().flat_map(|(k, v)| flattened(format!("{path}.{}", key(k)), v)).collect(),
        None => vec![(path, value)],
    }
}

/// Whether `value` can stand under `[headers]` or `[[headers]]`.
pub fn is_tabular(value: &Value) -> bool {
    value.is_object() || value.as_array().is_some_and(|items| !items.is_empty() && items.iter().all(Value::is_object))
}

/// Writes whole lines under headers.
pub struct Sections<'s> {
    /// Of each pair.
    pub indent: &'s str,
    pub equals: &'s str,
    pub quote: Quote,
    /// Whether tables inside get headers too.
    pub nests: bool,
}

impl Sections<'_> {
    pub fn pair(&self, key: &str, value: &Value) -> String {
        format!("{}{key}{}{}\n", self.indent, self.equals, inline(value, self.quote))
    }

    /// A tabular `value` at `path`, with a blank line before each header.
    pub fn table(&self, path: &str, value: &Value) -> String {
        match value {
            Value::Array(items) => items.iter().map(|item| self.item(path, item)).collect(),
            Value::Object(map) if !map.is_empty() && self.nests && map.values().all(is_tabular) => self.body(path, map),
            _ => self.headed(format!("[{path}]"), path, value),
        }
    }

    /// One table of the list at `path`.
    pub fn item(&self, path: &str, value: &Value) -> String {
        self.headed(format!("[[{path}]]"), path, value)
    }

    fn headed(&self, header: String, path: &str, value: &Value) -> String {
        let body = value.as_object().map(|map| self.body(path, map));
        format!("\n{header}\n{}", body.unwrap_or_default())
    }

    /// What follows the header of the table at `path`.
    pub fn body(&self, path: &str, map: &Map<String, Value>) -> String {
        let (tables, pairs): (Vec<_>, Vec<_>) = map.iter().partition(|(_, v)| self.nests && is_tabular(v));
        let pairs = pairs.into_iter().map(|(name, value)| self.pair(&key(name), value));
        let tables = tables.into_iter().map(|(k, v)| self.table(&format!("{path}.{}", key(k)), v));
        pairs.chain(tables).collect()
    }
}
