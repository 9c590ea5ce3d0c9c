//! The validators.
//!
//! Invariant: each format has one row here. Where two rows claim a name, the first wins.

mod html;
mod javascript;
mod json;
mod python;
mod rust;
pub(crate) mod sql;
mod toml;
mod xml;
mod yaml;

use crate::registry::Language;

pub(crate) static LANGUAGES: &[&Language] = &[
    &json::JSON,
    &json::JSONC,
    &json::JSON5,
    &json::JSON_LINES,
    &yaml::YAML,
    &yaml::JSON_OR_YAML,
    &toml::TOML,
    &html::HTML,
    &xml::XML,
    &javascript::TYPESCRIPT,
    &javascript::TSX,
    &javascript::JAVASCRIPT,
    &python::PYTHON,
    &rust::RUST,
    &sql::SQL,
];

/// Makes a skim give up, through `?`, unless something `holds`.
fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}
