//! The validators.
//!
//! Invariant: a format is one module with one row here. Where two rows claim a name, the first wins.

mod json;
pub(crate) mod sql;
mod toml;
mod yaml;

use crate::registry::Language;

pub(crate) static LANGUAGES: &[&Language] = &[
    &json::JSON,
    &json::JSON5,
    &json::JSONC,
    &json::JSON_LINES,
    &yaml::YAML,
    &yaml::JSON_OR_YAML,
    &toml::TOML,
];
