//! Reads JSON, JSONC, JSON5 and JSON Lines into a [`Document`].
//!
//! Invariant: every liberty of the dialects is accepted, since the gate judges which a file may
//! take. A missing comma is not, since edits rely on finding them.

use std::borrow::Cow;
use std::ops::Range;

use jsonc_parser::ast::{ObjectPropName, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};

use super::{Document, Fault, Id, Kind, Layout, Node, Quote};

pub fn read(document: &mut Document) -> Result<(), Fault> {
    read_value(document, 0..document.text.len())
}

pub fn read_lines(document: &mut Document) -> Result<(), Fault> {
    let mut start = 0;
    for line in document.text.split_inclusive('\n') {
        read_value(document, start..start + line.len())?;
        start += line.len();
    }
    Ok(())
}

fn read_value(document: &mut Document, range: Range<usize>) -> Result<(), Fault> {
    let (text, base) = (document.text, range.start);
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let parsed = parse_to_ast(&text[range], &CollectOptions::default(), &options)
        .map_err(|error| Fault(base + error.range().start))?;
    if let Some(value) = parsed.value {
        add(document, None, None, value, base);
    }
    Ok(())
}

fn add<'t>(
    document: &mut Document<'t>,
    parent: Option<Id>,
    name: Option<ObjectPropName<'t>>,
    mut value: Value<'t>,
    base: usize,
) {
    let span = base + value.start()..base + value.end();
    let start = name.as_ref().map_or(span.start, |name| base + name.start());
    let key = name.map(|name| match name {
        ObjectPropName::String(string) => string.value,
        ObjectPropName::Word(word) => Cow::Borrowed(word.value),
    });
    let kind = match &mut value {
        Value::NullKeyword(_) => Kind::Null,
        Value::BooleanLit(literal) => Kind::Bool(literal.value),
        Value::NumberLit(literal) => Kind::Number(literal.value.into()),
        Value::StringLit(literal) => {
            let is_single = document.bytes()[span.start] == b'\'';
            let quote = if is_single { Quote::Single } else { Quote::Double };
            Kind::String(std::mem::take(&mut literal.value), quote)
        }
        Value::Object(_) => Kind::Map(Layout::Flow),
        Value::Array(_) => Kind::List(Layout::Flow),
    };
    let id = Some(document.add(parent, key, Node::new(kind, start, span)));
    match value {
        Value::Object(object) => {
            for member in object.properties {
                add(document, id, Some(member.name), member.value, base);
            }
        }
        Value::Array(array) => {
            for item in array.elements {
                add(document, id, None, item, base);
            }
        }
        _ => {}
    }
}
