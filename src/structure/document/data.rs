//! A [`Document`] as JSON data.
//!
//! Invariant: the work is linear in the text. Aliases and merges spend from a fixed allowance, and
//! a document that needs more has no data.

use serde_json::{Map, Number, Value};

use super::{Document, Id, Kind, Node, Quote, older_reading};

/// How many bytes of values aliases may add to a document, with a node counted as `NODE_COST`.
const ALIAS_ALLOWANCE: usize = 32 << 20;
const NODE_COST: usize = 64;
const MAX_DEPTH: usize = 600;

impl Document<'_> {
    /// What is left to spend on [`Self::data`] at the start.
    pub fn allowance(&self) -> usize {
        ALIAS_ALLOWANCE + 4 * (self.text.len() + self.nodes().len() * NODE_COST)
    }

    /// The value of `id`, with aliases and merges followed. A number that JSON lacks is null.
    pub fn data(&self, id: Id, allowance: &mut usize) -> Option<Value> {
        self.expand(id, allowance, 0)
    }

    fn expand(&self, id: Id, allowance: &mut usize, depth: usize) -> Option<Value> {
        let id = self.target(id);
        let mut spend = |cost| allowance.checked_sub(cost).map(|left| *allowance = left);
        spend(NODE_COST).filter(|()| depth < MAX_DEPTH)?;
        let Node { kind, text, .. } = self.node(id);
        Some(match kind {
            Kind::Null | Kind::Alias => Value::Null,
            Kind::Bool(value) => Value::Bool(value),
            Kind::Number => {
                spend(text.len())?;
                number(text).map_or(Value::Null, Value::Number)
            }
            Kind::Date => Value::from(text),
            Kind::String(_) => {
                spend(text.len())?;
                Value::from(text)
            }
            Kind::List(_) => {
                let items = self.node(id).children.iter();
                items.map(|&item| self.expand(item, allowance, depth + 1)).collect::<Option<_>>()?
            }
            Kind::Map(_) => {
                let mut map = Map::new();
                for source in std::iter::once(id).chain(self.merged_maps(id)) {
                    for &member in self.node(source).children {
                        let Some(key) = self.node(member).key else { continue };
                        *allowance = allowance.checked_sub(key.len() + NODE_COST)?;
                        if !self.is_merge(member) && (source == id || !map.contains_key(key)) {
                            map.insert(key.to_owned(), self.expand(member, allowance, depth + 1)?);
                        }
                    }
                }
                Value::Object(map)
            }
        })
    }

    /// Whether every reader finds `value` at `id`, digit for digit. An alias counts only if
    /// `follow_aliases`, and a map with merges never does.
    pub fn holds(&self, id: Id, value: &Value, follow_aliases: bool) -> bool {
        let id = if follow_aliases { self.target(id) } else { id };
        let Node { kind, text: old, children, .. } = self.node(id);
        let holds = |id, value| self.holds(id, value, follow_aliases);
        match (kind, value) {
            (Kind::Null, Value::Null) => true,
            (Kind::Bool(old), Value::Bool(new)) => old == *new,
            (Kind::Number, Value::Number(new)) => {
                let has_radix = old.starts_with('0') && old[1..].starts_with(char::is_alphanumeric);
                !has_radix && number(old).as_ref() == Some(new)
            }
            (Kind::Date, Value::String(new)) => old == new,
            (Kind::String(quote), Value::String(new)) => {
                let is_bare = quote == Quote::Plain && !self.tags.contains_key(&id);
                old == new && !(is_bare && older_reading(old).is_some())
            }
            (Kind::List(_), Value::Array(items)) => {
                children.len() == items.len() && children.iter().zip(items).all(|(&id, item)| holds(id, item))
            }
            (Kind::Map(_), Value::Object(members)) => {
                children.len() == members.len()
                    && members.iter().all(|(key, value)| match self.members_named(id, key)[..] {
                        [member] => !self.is_merge(member) && holds(member, value),
                        _ => false,
                    })
            }
            _ => false,
        }
    }
}

/// A number of any of the syntaxes as JSON has it. `None` if it is not finite.
pub fn number(written: &str) -> Option<Number> {
    let digits = written.trim_start_matches(['+', '-']).replace('_', "");
    let sign = if written.starts_with('-') { "-" } else { "" };
    let radix = match digits.get(..2) {
        Some("0x" | "0X") => 16,
        Some("0o") => 8,
        Some("0b") => 2,
        _ => 10,
    };
    let decimal = if radix == 10 {
        let (mantissa, exponent) = digits.split_at(digits.find(['e', 'E']).unwrap_or(digits.len()));
        let mantissa = mantissa.trim_start_matches('0');
        let before = if mantissa.is_empty() || mantissa.starts_with('.') { "0" } else { "" };
        let after = if mantissa.ends_with('.') { "0" } else { "" };
        format!("{sign}{before}{mantissa}{after}{exponent}")
    } else {
        format!("{sign}{}", u128::from_str_radix(&digits[2..], radix).ok()?)
    };
    decimal.parse::<Number>().ok().filter(|number| number.as_f64().is_some())
}
