//! Amends a refused batch field by field, so that it need not be sent again.

use serde_json::{Map, Value};

use super::wire::{named, request};
use super::{Error, Fields, Overrides, Request, Result};

/// Changes to a refused batch, which is stored under `id`.
#[derive(Clone, Debug)]
pub struct Retry {
    /// The `retry_id` of the refusal.
    pub id: String,
    pub(super) amendments: Vec<Value>,
    pub(super) options: Map<String, Value>,
    pub(super) overrides: Vec<Overrides>,
}

impl Retry {
    /// The stored batch with the amendments made.
    pub(crate) fn amend(self, stored: Value) -> Result<Request> {
        let mut batch = Fields::new(stored)?;
        let mut edits = batch.list("edits")?.unwrap_or_default();
        let count = edits.len();
        for (position, amendment) in self.amendments.into_iter().enumerate() {
            amend_one(&mut edits, count, amendment).map_err(|error| error.within(format!("edits[{position}]")))?;
        }
        edits.retain(|edit| !edit.is_null());
        let mut batch = batch.into_map();
        batch.extend(self.options.into_iter().filter(|(_, value)| !value.is_null()));
        batch.insert("edits".into(), edits.into());
        Ok(self
            .overrides
            .into_iter()
            .fold(request(Fields::new(batch.into())?)?, |request, overrides| overrides.apply(request)))
    }
}

fn amend_one(edits: &mut Vec<Value>, count: usize, amendment: Value) -> Result<()> {
    let mut fields = named(amendment)?;
    let dropped = fields.optional("drop")?.unwrap_or(false);
    let Some(index) = fields.optional::<usize>("index")? else {
        if dropped {
            return Err(fields.missing("index"));
        }
        edits.push(fields.into_map().into());
        return Ok(());
    };
    let Some(Value::Object(edit)) = edits[..count].get_mut(index) else {
        return Err(Error::Request(format!("the batch has no edit {index}; its indexes run from 0 to {}", count - 1)));
    };
    if fields.has("old_text")
        && let Some(Value::Object(hunk)) = edit.get_mut("hunk")
    {
        hunk.remove("other_readings");
    }
    // These two exclude each other, so the one that is sent takes the other's place.
    for (sent, other) in [("occurrence", "replace_all"), ("replace_all", "occurrence")] {
        if fields.has(sent) {
            edit.remove(other);
        }
    }
    let sets_value = edit.contains_key("value");
    edit.extend(fields.into_map().into_iter().filter(|(key, value)| !value.is_null() || key == "value" && sets_value));
    if dropped {
        edits[index] = Value::Null;
    }
    Ok(())
}
