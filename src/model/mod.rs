//! The one request and the one outcome that every interface translates to and from.

mod config;
mod error;
mod fields;
mod input;
mod json;
pub mod limits;
mod outcome;
mod refusal;
mod report;
mod request;
mod retry;
mod secret;
mod wire;

pub use config::{CONFIG_FILE, Config};
pub use error::{Error, Result};
pub(crate) use fields::Fields;
pub use input::{Input, Overrides};
pub(crate) use json::parse_json;
pub use outcome::{Applied, FileSummary, Finding, LogEntry, Outcome, Rejection, Report, Status, Validation};
pub use refusal::{Code, Refusal};
pub use report::{Check, CheckReport, Excerpt, FileFinding, Repaired, Selection, Skipped};
pub use request::{Action, Controls, Hunk, MatchPolicy, OnError, Opaque, Operation, Order, Policy, Request};
pub use retry::Retry;
pub(crate) use secret::is_secret;

/// Implements `Display` and `FromStr` for enums by the names that they have in JSON.
macro_rules! named_as_in_json {
    ($($name:ty),+) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, f)
            }
        }

        impl std::str::FromStr for $name {
            type Err = serde::de::value::Error;

            fn from_str(name: &str) -> std::result::Result<Self, Self::Err> {
                serde::Deserialize::deserialize(serde::de::value::StrDeserializer::new(name))
            }
        }
    )+};
}

pub(crate) use named_as_in_json;

named_as_in_json!(Code, MatchPolicy, OnError, Order, Policy, Status);
