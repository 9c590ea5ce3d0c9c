//! Keeps a user's text from acting as a command in a CI log.
//!
//! GitHub's runner obeys a line that starts with `::`, and `##[` anywhere. Azure's obeys `##vso[`.

use std::fmt::Write;

use serde::Serialize;

use crate::render::escape::is_hazard;

const COMMAND_OPENERS: [&str; 2] = ["##[", "##vso["];

/// `text` with the bracket of each command opener written as `bracket`.
pub fn without_openers(text: String, bracket: &str) -> String {
    COMMAND_OPENERS.iter().fold(text, |text, opener| match text.contains(opener) {
        true => text.replace(opener, &opener.replace('[', bracket)),
        false => text,
    })
}

/// Lines of plain text, with a backslash in whatever would be a command.
pub fn lines(text: &str) -> String {
    let mut inert = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let (margin, words) = line.split_at(line.len() - line.trim_start().len());
        inert.extend([margin, if words.starts_with("::") { "\\" } else { "" }, words]);
    }
    without_openers(inert, "\\[")
}

/// One line of JSON. Whatever is a hazard can only be in a string, where an escape means the same.
pub fn json(value: &impl Serialize) -> String {
    let json = without_openers(serde_json::to_string(value).unwrap_or_default(), "\\u005b");
    let mut inert = String::with_capacity(json.len() + 1);
    for c in json.chars() {
        if is_hazard(c) {
            let _ = write!(inert, "\\u{:04x}", u32::from(c));
        } else {
            inert.push(c);
        }
    }
    inert + "\n"
}
