//! Tells which YAML keys a loader takes for the same one.

use granit_parser::{Event, ScalarStyle, Tag};

use crate::keys::fingerprint;

/// Equal for keys that are the same; `None` for those that may repeat.
pub(super) fn of_event(key: &Event) -> Option<u64> {
    match key {
        Event::Alias { anchor_id, .. } => Some(fingerprint(("alias", anchor_id))),
        Event::Scalar { value, style, tag, .. } => of_scalar(value, *style, tag.as_deref()),
        _ => None,
    }
}

fn of_scalar(value: &str, style: ScalarStyle, tag: Option<&Tag>) -> Option<u64> {
    match tag {
        Some(tag) if !tag.is_yaml_core_schema_tag("str") => Some(fingerprint((tag.parts(), value))),
        None if matches!(style, ScalarStyle::Plain { .. }) => of_plain(value),
        _ => Some(of_string(value)),
    }
}

pub(super) fn of_string(value: &str) -> u64 {
    fingerprint(value)
}

/// For a key with no quotes and no tag.
pub(super) fn of_plain(value: &str) -> Option<u64> {
    // Merge keys repeat, and so do the conditions of Azure Pipelines.
    let may_repeat = value == "<<" || value.starts_with("${{");
    (!may_repeat).then(|| typed(value).unwrap_or_else(|| of_string(value)))
}

/// The identity of a plain scalar that is not a string under the core schema.
fn typed(value: &str) -> Option<u64> {
    match value {
        "" | "~" | "null" | "Null" | "NULL" => Some(fingerprint(("null", 0))),
        "true" | "True" | "TRUE" => Some(fingerprint(("bool", 1))),
        "false" | "False" | "FALSE" => Some(fingerprint(("bool", 0))),
        _ if value.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => {
            // Loaders disagree on what `010` is, so such numbers are compared as they are spelt.
            let integer = match value.strip_prefix("0x") {
                Some(hex) => i128::from_str_radix(hex, 16).ok(),
                None => value.parse().ok().filter(|_| value == "0" || !value.starts_with('0')),
            };
            let spelt = || value.parse::<f64>().ok().map(|_| fingerprint(("number", value)));
            integer.map(|integer| fingerprint(("integer", integer))).or_else(spelt)
        }
        _ => None,
    }
}
