//! Writes values into JSON, JSONC, JSON5 and JSON Lines.
//!
//! Invariant: new text takes a dialect's liberty, such as a bare key, only where the file already
//! does, and a JSON Lines record stays on its line.

use serde_json::Value;

use super::commas::{self, Spacing};
use super::{Editor, Stop};
use crate::structure::document::{Document, Id, Node, Quote, Syntax};
use crate::structure::lines::{is_blank, skip_back};

/// How a file is written, judged by the first example of each thing.
#[derive(Clone)]
pub struct Habits {
    unit: String,
    colon: String,
    key_quote: Quote,
    string_quote: Quote,
    list_spacing: Spacing,
    map_spacing: Spacing,
    scalar_lists_on_one_line: bool,
}

impl Habits {
    fn of(document: &Document) -> Self {
        let lines = &document.lines;
        let members = || document.nodes().filter(|node| node.key.is_some());
        let unit = document.nodes().filter(|node| lines.is_first(node.start)).find_map(|node| {
            lines.indent(node.start).strip_prefix(lines.indent(document.node(node.parent?).value.start))
        });
        let colon = members().find_map(|node| colon_of(document, &node)).unwrap_or(": ");
        let spacing = |is_kind: fn(&Node) -> bool| {
            let usual = Spacing { after_comma: colon.ends_with(' '), inside_brackets: false };
            let holding = |least: usize| {
                let is_example =
                    |node: &Node| node.children.len() >= least && is_kind(node) && lines.is_one_line(&node.value);
                (0..).zip(document.nodes()).find(|(_, node)| is_example(node)).map(|(id, _)| id)
            };
            let example = holding(1).map(|any| holding(2).unwrap_or(any));
            example.map_or(usual, |id| usual.of(document, id))
        };
        let is_scalar_list = |node: &Node| {
            node.is_list() && node.children.first().is_some_and(|&id| document.node(id).layout().is_none())
        };
        let scalar_list = document.nodes().find(is_scalar_list);
        Self {
            unit: unit.unwrap_or("  ").to_owned(),
            colon: colon.to_owned(),
            key_quote: members().next().map_or(Quote::Double, |node| key_quote(document, &node)),
            string_quote: document.nodes().find_map(|node| node.quote()).unwrap_or(Quote::Double),
            list_spacing: spacing(|node| node.is_list()),
            map_spacing: spacing(|node| node.is_map()),
            scalar_lists_on_one_line: scalar_list.is_some_and(|list| lines.is_one_line(&list.value)),
        }
    }

    /// The file's habits, with those that `model` shows in their place.
    fn like(editor: &Editor, model: Option<Id>) -> Self {
        let document = editor.document;
        let mut habits = editor.draft.json_habits.get_or_init(|| Self::of(document)).clone();
        let Some(id) = model else { return habits };
        let node = document.node(id);
        habits.string_quote = node.quote().unwrap_or(habits.string_quote);
        if node.key.is_some() {
            habits.colon = colon_of(document, &node).map_or(habits.colon, str::to_owned);
            habits.key_quote = key_quote(document, &node);
        }
        if node.is_map() {
            habits.map_spacing = habits.map_spacing.of(document, id);
        } else if node.is_list() && !node.children.is_empty() {
            habits.list_spacing = habits.list_spacing.of(document, id);
            habits.scalar_lists_on_one_line = document.lines.is_one_line(&node.value);
        }
        habits
    }

    /// `value` on one line, or spread over lines under one that has `indent`.
    fn write(&self, value: &Value, indent: Option<&str>) -> String {
        let is_flat = |items: &Vec<Value>| !items.iter().any(|v| v.is_array() || v.is_object());
        let stays_flat = self.scalar_lists_on_one_line && value.as_array().is_some_and(is_flat);
        let indent = indent.filter(|_| !stays_flat);
        let inner = indent.map(|indent| format!("{indent}{}", self.unit));
        let entry = |key, value| self.entry(key, value, inner.as_deref());
        let (brackets, spacing, entries): (_, _, Vec<String>) = match value {
            Value::String(text) => return string(text, self.string_quote),
            Value::Array(items) => ("[]", self.list_spacing, items.iter().map(|v| entry(None, v)).collect()),
            Value::Object(map) => ("{}", self.map_spacing, map.iter().map(|(k, v)| entry(Some(k), v)).collect()),
            scalar => return scalar.to_string(),
        };
        match indent.zip(inner.as_deref()) {
            Some((indent, inner)) if !entries.is_empty() => {
                let (open, close) = brackets.split_at(1);
                format!("{open}\n{inner}{}\n{indent}{close}", entries.join(&format!(",\n{inner}")))
            }
            _ => spacing.enclose(brackets, &entries),
        }
    }

    fn entry(&self, key: Option<&str>, value: &Value, indent: Option<&str>) -> String {
        let value = self.write(value, indent);
        let Some(key) = key else { return value };
        let is_word = key.starts_with(|c: char| !c.is_ascii_digit())
            && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '$')
            && !["true", "false", "null", "NaN", "Infinity"].iter().any(|word| key.starts_with(word));
        let key = match self.key_quote {
            Quote::Plain if is_word => key.to_owned(),
            Quote::Plain => string(key, self.string_quote),
            quote => string(key, quote),
        };
        format!("{key}{}{value}", self.colon)
    }
}

/// The colon of a member with its spaces, unless a comment, a newline or alignment is there.
fn colon_of<'t>(document: &Document<'t>, member: &Node) -> Option<&'t str> {
    let (text, end) = (document.bytes(), member.value.start);
    let start = skip_back(text, end, |byte| is_blank(byte) || byte == b':');
    Some(&document.text[start..end]).filter(|colon| [":", ": ", " : "].contains(colon))
}

fn key_quote(document: &Document, member: &Node) -> Quote {
    match document.bytes()[member.start] {
        b'"' => Quote::Double,
        b'\'' => Quote::Single,
        _ => Quote::Plain,
    }
}

fn string(text: &str, quote: Quote) -> String {
    let double = Value::from(text).to_string();
    if quote != Quote::Single {
        return double;
    }
    let parts = double[1..double.len() - 1].split("\\\\");
    let parts: Vec<_> = parts.map(|part| part.replace("\\\"", "\"").replace('\'', "\\'")).collect();
    format!("'{}'", parts.join("\\\\"))
}

/// Whether `model` shows that a value like `value` is kept on one line here.
fn is_kept_on_one_line(document: &Document, model: &Node, value: &Value) -> bool {
    model.is_list() == value.is_array() && !model.children.is_empty() && document.lines.is_one_line(&model.value)
}

pub fn replace(editor: &mut Editor, id: Id, value: &Value) -> Result<(), Stop> {
    let (document, node) = (editor.document, editor.node(id));
    let lines = &document.lines;
    let may_spread = document.syntax == Syntax::Json
        && (lines.is_first(node.start) || !lines.is_one_line(&node.value))
        && !is_kept_on_one_line(document, &node, value);
    let indent = may_spread.then(|| lines.indent(node.start));
    // To learn the file's habits may take a look at all of it.
    let text = match (value, node.quote()) {
        (Value::String(text), Some(quote)) => string(text, quote),
        (Value::Null | Value::Bool(_) | Value::Number(_), _) => value.to_string(),
        _ => Habits::like(editor, Some(id)).write(value, indent),
    };
    editor.put(node.value.clone(), if document.is_vacant(id) { text + "\n" } else { text });
    Ok(())
}

pub fn add(editor: &mut Editor, id: Id, key: Option<&str>, value: &Value) -> Result<(), Stop> {
    let (document, node) = (editor.document, editor.node(id));
    let last = node.children.last().copied();
    let habits = Habits::like(editor, last);
    let stays_flat = habits.scalar_lists_on_one_line && node.is_list() && !value.is_object();
    let expand = document.syntax == Syntax::Json && document.lines.is_first(node.start) && !stays_flat;
    let indent = commas::indent_for_entry(editor, id, &habits.unit, expand);

    let model = editor.neighbours(id).find(|node| !node.children.is_empty() && node.is_list() == value.is_array());
    let spread = match model {
        Some(model) if is_kept_on_one_line(document, &model, value) => None,
        // As in `[{` … `}, {` … `}]`, where no entry starts a line.
        Some(model) => Some(indent.as_deref().unwrap_or(document.lines.indent(model.start))),
        None => indent.as_deref(),
    };
    let entry = habits.entry(key, value, spread);
    let spacing = if node.is_list() { habits.list_spacing } else { habits.map_spacing };
    commas::append(editor, id, &entry, indent, spacing);
    Ok(())
}
