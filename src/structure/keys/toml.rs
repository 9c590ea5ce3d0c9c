//! Edits TOML in place.
//!
//! Invariant: a new pair lands in the section of its table, and a new header only where a section
//! ends. A table that loses its last key is still there, as it would be in JSON.

use std::ops::Range;

use serde_json::Value;

use super::ledger::INNERMOST;
use super::toml_writer::{
    ARRAY_SPACING, Sections, TABLE_SPACING, flattened, inline, is_tabular, key, spaced, unwritable,
};
use super::{Editor, Stop, commas, describe};
use crate::structure::document::{Id, Kind, Layout, Node, Quote};
use crate::structure::lines::{is_blank, skip_back};

/// How a table is written into its parent.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Inline,
    Dotted,
    Headed,
}

impl Form {
    fn of(node: &Node) -> Self {
        match node.layout() {
            Some(Layout::Section | Layout::Implicit) => Self::Headed,
            Some(Layout::Dotted) => Self::Dotted,
            _ => Self::Inline,
        }
    }
}

fn is_headed(node: &Node) -> bool {
    Form::of(node) == Form::Headed
}

pub fn replace(editor: &mut Editor, id: Id, value: &Value) -> Result<(), Stop> {
    check(editor, id, value)?;
    let (node, lines) = (editor.node(id), &editor.document.lines);
    if !node.is_scattered() {
        editor.put(node.value.clone(), in_place_of(editor, id, value));
    } else if let Some(table) = inline_table_around(editor, id) {
        let entry = format!("{} = {}", dotted_path(editor, id), inline(value, Quote::Double));
        editor.put(editor.node(only_pair(editor, table, id)?).span(), entry);
    } else if let (Kind::Map(Layout::Section), Value::Object(map)) = (&node.kind, value) {
        let body = lines.next(node.value.start);
        for statement in editor.document.statements(id) {
            if statement.start == node.start {
                editor.cut(body..lines.next(statement.end));
            } else {
                editor.cut(with_blank_lines_before(editor, lines.whole(statement)));
            }
        }
        let text = sections(editor, id).body(&header_path(editor, id), map);
        editor.insert_lines(body, text, INNERMOST);
    } else if let Some(name) = &node.key {
        let statements = editor.document.statements(id);
        let old_place = statements.first().map(|first| lines.start(first.start));
        let stays = Form::of(&node) == Form::Dotted || is_tabular(value);
        cut_statements(editor, id, statements, stays);
        place(editor, editor.parent(id), name, value, Form::of(&node), old_place.filter(|_| stays))?;
    } else {
        return Err(only_tables(editor, editor.parent(id)));
    }
    Ok(())
}

/// `value`, written as the inline value `id` is.
fn in_place_of(editor: &Editor, id: Id, value: &Value) -> String {
    let (node, lines) = (editor.node(id), &editor.document.lines);
    let quote = node.quote().unwrap_or_else(|| neighbours_quote(editor, id));
    let first = node.children.first().map(|&first| editor.node(first));
    match (&node.kind, value) {
        (Kind::Date, _) => dated(value, quote),
        (Kind::List(_), Value::Array(items)) if !items.is_empty() => {
            let item = |item| item_like(first.as_ref(), item, quote);
            match first.as_ref().filter(|first| lines.is_first(first.start)) {
                Some(first) => {
                    let line = |value| format!("{}{},\n", lines.indent(first.start), item(value));
                    format!("[\n{}{}]", items.iter().map(line).collect::<String>(), lines.indent(node.start))
                }
                None => {
                    let items: Vec<String> = items.iter().map(item).collect();
                    ARRAY_SPACING.of(editor.document, id).enclose("[]", &items)
                }
            }
        }
        (Kind::Map(_), Value::Object(_)) => spaced(value, quote, TABLE_SPACING.of(editor.document, id)),
        _ => inline(value, quote),
    }
}

fn item_like(model: Option<&Node>, value: &Value, quote: Quote) -> String {
    match model.map(|model| &model.kind) {
        Some(Kind::Date) => dated(value, quote),
        _ => inline(value, quote),
    }
}

/// JSON has no dates, so a string that spells one stands for one where a date is expected.
fn dated(value: &Value, quote: Quote) -> String {
    match value {
        Value::String(text) if text.parse::<toml_datetime::Datetime>().is_ok() => text.clone(),
        _ => inline(value, quote),
    }
}

pub fn add(editor: &mut Editor, id: Id, name: Option<&str>, value: &Value, makes_parents: bool) -> Result<(), Stop> {
    check(editor, id, value)?;
    let node = editor.node(id);
    let inline_table = inline_table_around(editor, id);
    if let Some(list) = (!node.is_scattered()).then_some(id).or(inline_table) {
        let quote = neighbours_quote(editor, id);
        let text = item_like(editor.neighbours(id).next().filter(|_| name.is_none()).as_ref(), value, quote);
        let (entry, spacing) = match name {
            Some(name) => (format!("{} = {text}", under(dotted_path(editor, id), name)), TABLE_SPACING),
            None => (text, ARRAY_SPACING),
        };
        let indent = commas::indent_for_entry(editor, list, "    ", false);
        commas::append(editor, list, &entry, indent, spacing);
        return Ok(());
    }
    let Some(name) = name else {
        if !value.is_object() {
            return Err(only_tables(editor, id));
        }
        let model = node.children.last().copied().unwrap_or(id);
        let text = sections(editor, model).item(&header_path(editor, id), value);
        append_sections(editor, id, text);
        return Ok(());
    };
    let is_table = |node: &Node| node.is_map() || node.is_scattered();
    let form = match editor.neighbours(id).find(is_table) {
        _ if node.parent.is_none() => Form::Headed,
        Some(neighbour) if Form::of(&neighbour) != Form::Dotted || makes_parents => Form::of(&neighbour),
        None if makes_parents => Form::Headed,
        _ => Form::Inline,
    };
    place(editor, id, name, value, form, None)
}

/// Writes `name = value` into `table`, in `form` if both allow it, and at `old_place` if given.
fn place(
    editor: &mut Editor,
    table: Id,
    name: &str,
    value: &Value,
    form: Form,
    old_place: Option<usize>,
) -> Result<(), Stop> {
    let (node, lines) = (editor.node(table), &editor.document.lines);
    let is_dotted = node.layout() == Some(Layout::Dotted);
    let is_implicit = node.layout() == Some(Layout::Implicit);
    let writer = sections(editor, table);
    let depth = editor.depth(table);

    if is_tabular(value) && (is_implicit || (form == Form::Headed && (!is_dotted || old_place.is_some()))) {
        let text = Sections { nests: true, ..writer }.table(&under(header_path(editor, table), name), value);
        match old_place {
            Some(at) => editor.insert_lines(at, text[1..].to_owned(), depth),
            None => append_sections(editor, table, text),
        }
        return Ok(());
    }

    let path = under(dotted_path(editor, table), name);
    let pairs = if form == Form::Dotted { flattened(path, value) } else { vec![(path, value)] };
    let text: String = pairs.iter().map(|(path, value)| writer.pair(path, value)).collect();
    if let Some(at) = old_place {
        editor.insert_lines(at, text, INNERMOST);
    } else if is_implicit || (node.parent.is_none() && node.value.is_empty() && !node.children.is_empty()) {
        // The pairs need a section of their own, ahead of the table's first header.
        if editor.draft.headed.contains(&table) {
            return Err(Stop::Overlap);
        }
        let at = above_comments(editor, &editor.node(node.children[0]), table);
        let header = if is_implicit { format!("[{}]\n", header_path(editor, table)) } else { String::new() };
        editor.insert_lines(at, format!("{header}{text}\n"), if is_implicit { depth } else { INNERMOST });
        editor.plan.headed = Some(table);
    } else {
        let is_empty_file = node.parent.is_none() && node.children.is_empty();
        let at = if is_empty_file { editor.document.text.len() } else { lines.next(node.value.end) };
        editor.insert_lines(at, text, INNERMOST);
    }
    Ok(())
}

/// The start of the first statement of `table`, or of the comment that heads it. A comment that
/// opens the file is about the file, and stays first.
fn above_comments(editor: &Editor, first_child: &Node, table: Id) -> usize {
    let lines = &editor.document.lines;
    let mut first = first_child.clone();
    let mut start = if editor.node(table).parent.is_some() { editor.node(table).start } else { first.start };
    // A header may come after those of its children.
    while let Some(child) = first.children.first().filter(|_| first.is_scattered()) {
        first = editor.node(*child);
        start = start.min(first.start);
    }
    let header = lines.start(start);
    let mut at = header;
    while at > 0 && lines.content(at - 1).starts_with(b"#") {
        at = lines.start(at - 1);
    }
    if at == 0 { header } else { at }
}

/// Adds `text`, which opens with a blank line, after the last section in or under `table`.
fn append_sections(editor: &mut Editor, table: Id, text: String) {
    let (document, lines) = (editor.document, &editor.document.lines);
    let end = document.text.len();
    let reach = document.ancestry(table).find_map(|id| document.reach.get(&id));
    let last_line = lines.next(reach.copied().unwrap_or(end));
    let mut at = if editor.node(table).parent.is_none() { end } else { last_line };
    // Comments right below a section are its own, unless a header is right below them.
    while at < end && lines.content(at).starts_with(b"#") {
        at = lines.next(at);
    }
    if at < end && !lines.content(at).is_empty() {
        at = last_line;
    }
    let ledger = &editor.draft.ledger;
    let kept = ledger.deleted.back_from(at);
    let has_gap = (kept == 0 || lines.content(kept - 1).is_empty()) && !ledger.has_insertion_in(kept..=at);
    editor.insert_lines(at, text[usize::from(has_gap)..].to_owned(), editor.depth(table));
}

pub fn remove(editor: &mut Editor, id: Id) -> Result<(), Stop> {
    let (parent_id, lines) = (editor.parent(id), &editor.document.lines);
    let parent = editor.node(parent_id);
    let is_written_only_by_children =
        matches!(parent.kind, Kind::Map(Layout::Dotted | Layout::Implicit) | Kind::List(Layout::Section));
    let vanishes = is_written_only_by_children && editor.is_last_left(id) && editor.draft.added_to(parent_id) == 0;
    editor.plan.emptied = vanishes.then_some(parent_id);

    let inline_parent = (!parent.is_scattered()).then_some(parent_id);
    if let Some(list) = inline_parent.or_else(|| inline_table_around(editor, parent_id)) {
        let entry = only_pair(editor, list, id)?;
        if !vanishes {
            return commas::remove(editor, list, entry);
        }
        editor.put(editor.node(entry).span(), format!("{} = {{}}", dotted_path(editor, parent_id)));
        return Ok(());
    }

    let statements = editor.document.statements(id);
    let old_place = statements.first().map(|first| lines.start(first.start));
    let stays = vanishes && parent.is_map() && is_headed(&parent) == is_headed(&editor.node(id));
    cut_statements(editor, id, statements, stays);
    if let Some(name) = parent.key.filter(|_| vanishes) {
        let empty = if parent.is_list() { Value::Array(Vec::new()) } else { Value::Object(Default::default()) };
        place(editor, editor.parent(parent_id), name, &empty, Form::of(&parent), old_place.filter(|_| stays))?;
    }
    Ok(())
}

/// Cuts the lines of `id`, and one of the two gaps around each section. If something `stays` in
/// the place of the first statement, both of its gaps do too.
fn cut_statements(editor: &mut Editor, id: Id, statements: Vec<Range<usize>>, stays: bool) {
    let (text, lines) = (editor.document.bytes(), &editor.document.lines);
    let deleted = &editor.draft.ledger.deleted;
    for (index, statement) in statements.into_iter().enumerate() {
        let mut range = lines.whole(statement);
        if is_headed(&editor.node(id)) && !(stays && index == 0) {
            let mut below = deleted.on_from(range.end);
            let has_gap_below = below == text.len() || lines.content(below).is_empty();
            if deleted.back_from(range.start) == 0 {
                while below < text.len() && lines.content(below).is_empty() {
                    below = deleted.on_from(lines.next(below));
                }
                range.end = below;
            } else if has_gap_below {
                range = with_blank_lines_before(editor, range);
            }
        }
        editor.cut(range);
    }
}

fn with_blank_lines_before(editor: &Editor, mut range: Range<usize>) -> Range<usize> {
    let lines = &editor.document.lines;
    while range.start > 0 && lines.content(range.start - 1).is_empty() {
        range.start = lines.start(range.start - 1);
    }
    range
}

/// The inline table whose dotted keys make the table `id`, if it is such a table.
fn inline_table_around(editor: &Editor, id: Id) -> Option<Id> {
    let is_dotted = |id: &Id| editor.node(*id).layout() == Some(Layout::Dotted);
    let holder = editor.document.ancestry(id).find(|id| !is_dotted(id))?;
    (holder != id && !editor.node(holder).is_scattered()).then_some(holder)
}

/// The one entry of the inline `table` that spells `id`.
fn only_pair(editor: &Editor, table: Id, id: Id) -> Result<Id, Stop> {
    let mut pair = id;
    while editor.node(pair).is_scattered() {
        let [only] = editor.node(pair).children[..] else {
            let (name, table) = (describe(editor.document, id), describe(editor.document, table));
            let message = format!("{name} is several dotted keys in an inline table; set {table} whole");
            return Err(editor.refuse(id, message));
        };
        pair = only;
    }
    Ok(pair)
}

fn path_of(editor: &Editor, tables: impl Iterator<Item = Id>) -> String {
    let mut keys: Vec<String> = tables.filter_map(|id| editor.node(id).key.map(key)).collect();
    keys.reverse();
    keys.join(".")
}

/// The path of `table` as a header has it.
fn header_path(editor: &Editor, table: Id) -> String {
    path_of(editor, editor.document.ancestry(table))
}

/// The path of `table` from the section or inline table that its pairs are in.
fn dotted_path(editor: &Editor, table: Id) -> String {
    let is_dotted = |id: &Id| editor.node(*id).layout() == Some(Layout::Dotted);
    path_of(editor, editor.document.ancestry(table).take_while(is_dotted))
}

fn under(path: String, name: &str) -> String {
    if path.is_empty() { key(name) } else { format!("{path}.{}", key(name)) }
}

/// A writer in the style of the last pair of `table`.
fn sections<'t>(editor: &Editor<'_, 't>, table: Id) -> Sections<'t> {
    let document = editor.document;
    let last = editor.neighbours(table).find(|node| !is_headed(node));
    let is_tight = last.as_ref().filter(|pair| !pair.is_scattered()).is_some_and(|pair| {
        skip_back(document.bytes(), pair.value.start, |byte| is_blank(byte) || byte == b'=') + 1 == pair.value.start
    });
    Sections {
        indent: last.map_or("", |pair| document.lines.indent(pair.start)),
        equals: if is_tight { "=" } else { " = " },
        quote: neighbours_quote(editor, table),
        nests: !editor.neighbours(table).any(|node| matches!(node.kind, Kind::Map(Layout::Flow))),
    }
}

/// Single quotes if the last strings in `container` all have them.
fn neighbours_quote(editor: &Editor, container: Id) -> Quote {
    let mut quotes = editor.neighbours(container).filter_map(|node| node.quote()).peekable();
    let is_single = quotes.peek().is_some() && quotes.all(|quote| quote == Quote::Single);
    if is_single { Quote::Single } else { Quote::Double }
}

fn check(editor: &Editor, id: Id, value: &Value) -> Result<(), Stop> {
    unwritable(value).map_or(Ok(()), |cause| Err(editor.refuse(id, cause.to_owned())))
}

fn only_tables(editor: &Editor, list: Id) -> Stop {
    let name = describe(editor.document, list);
    editor.refuse(list, format!("{name} is written as [[tables]], so an item must be a table; set the whole list"))
}
