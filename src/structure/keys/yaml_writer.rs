//! Writes values as YAML.
//!
//! Invariant: readers of YAML 1.1 and of 1.2 both get back the value that was given.

use std::fmt::Write;

use serde_json::{Number, Value};

use super::commas::Spacing;
use crate::structure::document::{Document, Layout, Node, Quote, older_reading};

pub const FLOW_SPACING: Spacing = Spacing { after_comma: true, inside_brackets: false };

/// How far a file indents a map, and a list, under a key.
#[derive(Clone, Copy)]
pub struct Habits {
    pub map_indent: usize,
    list_indent: usize,
}

impl Habits {
    pub fn of(document: &Document) -> Self {
        let indent = |is_kind: fn(&Node) -> bool| {
            let nested = |node: &Node| node.key.is_some() && node.layout() == Some(Layout::Block);
            let node = document.nodes().filter(nested).find(|node| is_kind(node))?;
            document.lines.column(node.value.start).checked_sub(document.lines.column(node.start))
        };
        let list_indent = indent(|node| node.is_list());
        let map_indent = indent(|node| node.is_map()).or(list_indent).filter(|&n| n > 0).unwrap_or(2);
        Self { map_indent, list_indent: list_indent.unwrap_or(map_indent) }
    }
}

/// Writes block style. No text that it returns ends in a newline.
pub struct Writer {
    habits: Habits,
    /// Whether the lines that will follow let a block scalar end where it should.
    may_open: bool,
    /// Whether the newline after the text is one that the file does not really have.
    loses_newline: bool,
    /// Whether the text written last is a block scalar.
    pub is_open: bool,
    /// What must follow the text for that scalar to keep its last newline.
    pub ending: &'static str,
}

impl Writer {
    pub fn new(habits: Habits, may_open: bool, loses_newline: bool) -> Self {
        Self { habits, may_open, loses_newline, is_open: false, ending: "" }
    }

    /// The members of a map or list at `column`, without the first one's indentation.
    pub fn members(&mut self, value: &Value, column: usize) -> String {
        let entries: Vec<(Option<&str>, &Value)> = match value {
            Value::Object(map) => map.iter().map(|(key, value)| (Some(&**key), value)).collect(),
            _ => value.as_array().into_iter().flatten().map(|item| (None, item)).collect(),
        };
        let member = |(key, value)| self.member(key, value, column, Quote::Plain);
        entries.into_iter().map(member).collect::<Vec<_>>().join(&new_line(column))
    }

    /// `key: value`, or `- value`, for a line that is indented to `column`.
    pub fn member(&mut self, key: Option<&str>, value: &Value, column: usize, quote: Quote) -> String {
        let lead = key.map_or("-".to_owned(), |key| self::key(key, false) + ":");
        let place = if key.is_some() { Lead::Key } else { Lead::Dash };
        lead + &self.after(place, value, column, quote, None)
    }

    /// What follows the `:` or `-` of a member at `column`. `content` is the column for the lines
    /// of a block scalar, if not the usual one.
    pub fn after(&mut self, lead: Lead, value: &Value, column: usize, quote: Quote, content: Option<usize>) -> String {
        let inner = column
            + match lead {
                Lead::Key if value.is_array() => self.habits.list_indent,
                Lead::Key => self.habits.map_indent,
                Lead::Dash | Lead::DashAndProperties => 2,
            };
        if is_collection(value) {
            let gap = if lead == Lead::Dash { " ".to_owned() } else { new_line(inner) };
            return gap + &self.members(value, inner);
        }
        let text = value.as_str().filter(|_| self.may_open);
        let block = text.and_then(|text| block_scalar(text, quote, content.unwrap_or(inner)));
        self.is_open = block.is_some();
        let needs_newline = self.is_open && text.is_some_and(|text| text.ends_with('\n'));
        self.ending = if needs_newline && self.loses_newline { "\n" } else { "" };
        format!(" {}", block.unwrap_or_else(|| inline(value, quote, false, FLOW_SPACING)))
    }
}

/// What stands before a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lead {
    Key,
    Dash,
    /// A collection cannot start on this line: its first key would take the anchor or the tag.
    DashAndProperties,
}

pub fn new_line(column: usize) -> String {
    format!("\n{}", " ".repeat(column))
}

/// Whether `value` has members, and so can be written in block style.
pub fn is_collection(value: &Value) -> bool {
    value.as_array().is_some_and(|items| !items.is_empty()) || value.as_object().is_some_and(|map| !map.is_empty())
}

/// `value` on one line. A string gets `quote` if that can hold it.
pub fn inline(value: &Value, quote: Quote, in_flow: bool, spacing: Spacing) -> String {
    let entry = |key, value| flow_entry(key, value, quote, FLOW_SPACING);
    match value {
        Value::String(text) => string(text, quote, in_flow),
        Value::Number(value) => number(value),
        Value::Array(items) => spacing.enclose("[]", &items.iter().map(|item| entry(None, item)).collect::<Vec<_>>()),
        Value::Object(map) => spacing.enclose("{}", &map.iter().map(|(k, v)| entry(Some(k), v)).collect::<Vec<_>>()),
        _ => value.to_string(),
    }
}

pub fn flow_entry(key: Option<&str>, value: &Value, quote: Quote, spacing: Spacing) -> String {
    let key = key.map(|key| self::key(key, true) + ": ").unwrap_or_default();
    key + &inline(value, quote, true, spacing)
}

fn key(text: &str, in_flow: bool) -> String {
    // As keys these are names of coordinates and counts, and the usual readers take them so.
    if matches!(text, "y" | "n") { text.to_owned() } else { string(text, Quote::Plain, in_flow) }
}

/// YAML 1.1 takes `1e-5` for a string: a float needs a point, and its exponent a sign.
fn number(value: &Number) -> String {
    let text = value.to_string();
    let Some((mantissa, exponent)) = text.split_once(['e', 'E']) else { return text };
    let point = if mantissa.contains('.') { "" } else { ".0" };
    let sign = if exponent.starts_with(['+', '-']) { "" } else { "+" };
    format!("{mantissa}{point}e{sign}{exponent}")
}

fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

pub fn can_be_plain(text: &str, in_flow: bool) -> bool {
    let starts_an_indicator = text.starts_with(|c| ",[]{}#&*!|>'\"%@`?:".contains(c))
        || text == "-"
        || ["- ", "---", "..."].iter().any(|start| text.starts_with(start));
    let ends_early = text.contains(": ")
        || text.contains(" #")
        || text.ends_with(':')
        || (in_flow && text.contains(|c| ",[]{}:?".contains(c)));
    !starts_an_indicator
        && !ends_early
        && text.trim() == text
        && !text.contains(needs_escape)
        && older_reading(text).is_none()
}

fn string(text: &str, quote: Quote, in_flow: bool) -> String {
    match quote {
        Quote::Single if !text.contains(needs_escape) => format!("'{}'", text.replace('\'', "''")),
        Quote::Plain | Quote::Block { .. } if can_be_plain(text, in_flow) => text.to_owned(),
        _ => {
            let mut quoted = String::new();
            for c in Value::from(text).to_string().chars() {
                if needs_escape(c) {
                    let _ = write!(quoted, "\\u{:04X}", u32::from(c));
                } else {
                    quoted.push(c);
                }
            }
            quoted
        }
    }
}

/// `text` as a block scalar, if it calls for one and needs no indicator but for its last newline.
fn block_scalar(text: &str, quote: Quote, column: usize) -> Option<String> {
    let (body, chomping) = text.strip_suffix('\n').map_or((text, "-"), |body| (body, ""));
    let indicator = match quote {
        Quote::Block { folded: true, .. } if !body.contains('\n') => '>',
        Quote::Block { .. } => '|',
        Quote::Plain if text.contains('\n') => '|',
        _ => return None,
    };
    let fits = body.starts_with(|c: char| !c.is_whitespace())
        && body.rsplit('\n').next().is_some_and(|last| !last.trim().is_empty())
        && !body.contains(|c| needs_escape(c) && c != '\n' && c != '\t');
    let line = |line: &str| if line.is_empty() { "\n".to_owned() } else { new_line(column) + line };
    fits.then(|| format!("{indicator}{chomping}{}", body.split('\n').map(line).collect::<String>()))
}
