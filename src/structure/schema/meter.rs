//! Bounds the work of one validation.
//!
//! Invariant: alternatives that refer back to themselves can take time exponential in the depth of
//! a document, and the validator cannot be told to stop. So each `allOf`, `anyOf` and `oneOf` gets
//! a last branch that changes no verdict, counts, and unwinds when the count runs out.

use std::cell::Cell;

use jsonschema::error::ValidationErrorKind;
use jsonschema::paths::Location;
use jsonschema::{Keyword, ValidationError};
use serde_json::{Map, Value};

pub const KEYWORD: &str = "x-editgate-meter";

const BASE_STEPS: usize = 100_000;
const STEPS_PER_NODE: usize = 100;

thread_local! {
    static STEPS_LEFT: Cell<usize> = const { Cell::new(0) };
}

/// Allows the validation of a document of `nodes` on this thread.
pub fn refill(nodes: usize) {
    STEPS_LEFT.set(BASE_STEPS + STEPS_PER_NODE * nodes);
}

pub fn install(schema: &mut Map<String, Value>) {
    for (keyword, passes) in [("allOf", true), ("anyOf", false), ("oneOf", false)] {
        if let Some(Value::Array(branches)) = schema.get_mut(keyword) {
            branches.push(Value::from_iter([(KEYWORD, passes)]));
        }
    }
}

/// Whether `errors` are those of the added branch.
pub fn is_branch(errors: &[ValidationError]) -> bool {
    errors.iter().any(|error| matches!(error.kind(), ValidationErrorKind::Custom { .. }))
}

pub fn keyword<'a>(
    _: &'a Map<String, Value>,
    passes: &'a Value,
    _: Location,
) -> Result<Box<dyn for<'i> Keyword<'i>>, ValidationError<'a>> {
    Ok(Box::new(Meter { passes: *passes == true }))
}

struct Meter {
    passes: bool,
}

impl<'i> Keyword<'i> for Meter {
    fn validate(&self, instance: &'i Value) -> Result<(), ValidationError<'i>> {
        if self.is_valid(instance) { Ok(()) } else { Err(ValidationError::custom("")) }
    }

    fn is_valid(&self, _: &'i Value) -> bool {
        match STEPS_LEFT.get().checked_sub(1) {
            Some(left) => STEPS_LEFT.set(left),
            None => std::panic::resume_unwind(Box::new(())),
        }
        self.passes
    }
}
