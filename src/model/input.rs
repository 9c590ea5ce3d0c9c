//! What a caller sends, before a retry is joined with the batch that it amends.

use serde_json::{Map, Value};

use super::wire::{named, request};
use super::{OnError, Policy, Request, Result, Retry};

/// What a caller sends: a batch, or amendments to one that was refused.
#[derive(Clone, Debug)]
pub enum Input {
    /// A whole batch.
    Request(Request),
    /// Amendments to a stored batch.
    Retry(Retry),
}

/// Rules from outside a request, such as a command line's. They win over the request's own.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// Write nothing, whatever the request says.
    pub dry_run: bool,
    /// What to save when an operation fails.
    pub on_error: Option<OnError>,
    /// How strict the gate is.
    pub validation: Option<Policy>,
    /// More project checks to run.
    pub checks: Vec<String>,
}

impl Overrides {
    pub(super) fn apply(self, mut request: Request) -> Request {
        request.dry_run |= self.dry_run;
        request.on_error = self.on_error.unwrap_or(request.on_error);
        request.validation = self.validation.or(request.validation);
        request.checks.retain(|name| !self.checks.contains(name));
        request.checks.extend(self.checks);
        request
    }
}

impl From<Request> for Input {
    fn from(request: Request) -> Self {
        Self::Request(request)
    }
}

impl Input {
    /// Reads a JSON request.
    pub fn from_json(value: Value) -> Result<Self> {
        let value = if value.is_array() { Value::Object(Map::from_iter([("edits".into(), value)])) } else { value };
        let mut fields = named(value)?;
        let Some(id) = fields.optional("retry")? else { return request(fields).map(Self::Request) };
        let amendments = fields.list("edits")?.unwrap_or_default();
        Ok(Self::Retry(Retry { id, amendments, options: fields.into_map(), overrides: Vec::new() }))
    }

    /// The same input under `overrides`.
    #[must_use]
    pub fn with(self, overrides: Overrides) -> Self {
        match self {
            Self::Request(request) => Self::Request(overrides.apply(request)),
            Self::Retry(mut retry) => {
                retry.overrides.push(overrides);
                Self::Retry(retry)
            }
        }
    }
}
