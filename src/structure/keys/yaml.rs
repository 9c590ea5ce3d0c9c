//! Edits YAML in place.
//!
//! Invariant: no surviving token changes its column, and no block scalar gains or loses a line
//! because of what is written or removed after it.

use std::ops::Range;

use serde_json::Value;

use super::ledger::INNERMOST;
use super::yaml_writer::{
    FLOW_SPACING, Habits, Lead, Writer, can_be_plain, flow_entry, inline, is_collection, new_line,
};
use super::{Editor, Stop, commas, describe};
use crate::structure::document::{Id, Kind, Layout, Node, Quote};
use crate::structure::lines::{is_blank, skip, skip_back};
use crate::structure::wording::quoted;

/// The longest key that YAML allows without a `?`, less room for escapes.
const MAX_KEY_BYTES: usize = 1000;

pub fn replace(editor: &mut Editor, id: Id, value: &Value) -> Result<(), Stop> {
    check_keys(editor, id, None, value)?;
    let node = editor.node(id);
    let stale_tag = stale_tag(editor, id, value);
    let in_flow = node.parent.is_some_and(|parent| !is_block(&editor.node(parent)));
    let stays_flow = node.layout() == Some(Layout::Flow) && !node.children.is_empty();
    let properties_end = properties(editor, id).map(|span| span.end).max();

    if node.parent.is_none() {
        replace_root(editor, id, value);
    } else if node.lead.is_none() && node.value.is_empty() && editor.node(editor.parent(id)).is_map() {
        give_value(editor, id, value, in_flow)?;
    } else if in_flow || stays_flow {
        replace_inline(editor, id, value, in_flow);
    } else if is_block(&node) && is_collection(value) && node.is_list() == value.is_array() {
        let (lines, start) = (&editor.document.lines, node.value.start);
        let mut writer = writer(editor, node.value.end, lines.column(start) + 1);
        let text = writer.members(value, lines.column(start));
        editor.put(start..lines.end(node.value.end), text + writer.ending);
        editor.plan.open_ended = writer.is_open;
    } else {
        let kept = properties(editor, id).filter(|span| Some(span) != stale_tag.as_ref());
        let kept: String = kept.map(|span| format!(" {}", &editor.document.text[span])).collect();
        if replace_block(editor, id, value, &kept, properties_end) {
            return Ok(());
        }
        replace_inline(editor, id, value, false);
    }
    if let Some(tag) = stale_tag {
        let text = editor.document.bytes();
        let after = skip(text, tag.end, is_blank);
        let is_followed = after < node.value.end.max(properties_end.unwrap_or(0)) && !b"#\n".contains(&text[after]);
        editor.cut(if is_followed { tag.start..after } else { skip_back(text, tag.start, is_blank)..tag.end });
    }
    Ok(())
}

/// Gives a value to a key that has no colon, as in `{a}` or `? a`.
fn give_value(editor: &mut Editor, id: Id, value: &Value, in_flow: bool) -> Result<(), Stop> {
    let (node, lines) = (editor.node(id), &editor.document.lines);
    let (at, gap) = match in_flow {
        true if lines.is_one_line(&node.span()) => (node.value.end, String::new()),
        true => {
            let name = describe(editor.document, id);
            return Err(editor.refuse(id, format!("the key {name} spans lines; use `old_text`")));
        }
        false => (lines.end(node.value.end), new_line(lines.column(node.start))),
    };
    editor.put(at..at, format!("{gap}: {}", inline(value, Quote::Plain, true, FLOW_SPACING)));
    Ok(())
}

fn replace_inline(editor: &mut Editor, id: Id, value: &Value, in_flow: bool) {
    let node = editor.node(id);
    let is_flow = node.layout() == Some(Layout::Flow);
    let spacing = if is_flow { FLOW_SPACING.of(editor.document, id) } else { FLOW_SPACING };
    let quote = node.quote().unwrap_or_else(|| neighbours_quote(editor, id));
    let text = inline(value, quote, in_flow, spacing);
    // In `{"a":"b"}` only a quote may follow the colon directly.
    let needs_gap = node.value.is_empty() || node.lead == Some(node.value.start);
    editor.put(node.value.clone(), if needs_gap { format!(" {text}") } else { text });
}

/// Rewrites a member from its lead on, unless the old and the new value are both inline.
fn replace_block(editor: &mut Editor, id: Id, value: &Value, properties: &str, properties_end: Option<usize>) -> bool {
    let (document, node) = (editor.document, editor.node(id));
    let (lines, lead) = (&document.lines, node.lead.unwrap_or(node.value.start));
    let column = lines.column(node.start);
    let quote = node.quote().unwrap_or(Quote::Plain);
    let was_block_scalar = matches!(quote, Quote::Block { .. });
    let content = skip(document.bytes(), lines.end(node.value.start), |byte| b" \n".contains(&byte));
    let content = (was_block_scalar && content < node.value.end).then(|| lines.column(content));

    let mut writer = writer(editor, node.value.end, content.filter(|_| value.is_string()).unwrap_or(column + 1));
    let place = match (editor.node(editor.parent(id)).is_map(), properties.is_empty()) {
        (true, _) => Lead::Key,
        (false, true) => Lead::Dash,
        (false, false) => Lead::DashAndProperties,
    };
    let text = writer.after(place, value, column, quote, content);
    if !is_block(&node) && !was_block_scalar && !is_collection(value) && !writer.is_open {
        return false;
    }

    // The comment beside the key stays, or else the one beside an inline value.
    let comment_after = |offset: usize| {
        let end = document.comment_end(skip(document.bytes(), offset, is_blank))?;
        Some(&document.text[offset..end])
    };
    let beside_value = match quote {
        Quote::Block { .. } => {
            comment_after(skip(document.bytes(), node.value.start, |byte| !byte.is_ascii_whitespace()))
        }
        _ if is_block(&node) => None,
        _ => comment_after(node.value.end),
    };
    let comment = comment_after(properties_end.unwrap_or(lead)).or(beside_value).unwrap_or_default();
    let (first, rest) = text.split_at(text.find('\n').unwrap_or(text.len()));
    editor.put(lead..lines.end(node.value.end), format!("{properties}{first}{comment}{rest}{}", writer.ending));
    editor.plan.open_ended = writer.is_open;
    true
}

/// Only a null root is ever replaced, and always by a collection.
fn replace_root(editor: &mut Editor, id: Id, value: &Value) {
    let (document, old) = (editor.document, editor.node(id).value.clone());
    editor.cut(skip_back(document.bytes(), old.start, is_blank)..old.end);
    let next = document.next_token(old.end);
    let at = if next < document.text.len() { document.lines.start(next) } else { next };
    let mut writer = writer(editor, at.saturating_sub(1), 1);
    let text = writer.members(value, 0);
    editor.insert_lines(at, format!("{text}{}\n", writer.ending), 0);
}

/// The anchor and the tag of `id`, in the order they are written.
fn properties(editor: &Editor, id: Id) -> impl Iterator<Item = Range<usize>> + use<> {
    let anchor = editor.document.anchors.get(&id).map(|anchor| anchor.span.clone());
    let mut spans = [anchor, editor.document.tags.get(&id).map(|tag| tag.span.clone())];
    spans.sort_by_key(|span| span.as_ref().map(|span| span.start));
    spans.into_iter().flatten()
}

/// The tag of `id`, if it would give `value` another type.
fn stale_tag(editor: &mut Editor, id: Id, value: &Value) -> Option<Range<usize>> {
    let tag = editor.document.tags.get(&id)?;
    let fits = match (tag.standard.as_deref(), &editor.node(id).kind, value) {
        (Some("int"), _, Value::Number(number)) => !number.as_str().contains(['.', 'e', 'E']),
        (Some("float"), _, Value::Number(number)) => number.as_str().contains(['.', 'e', 'E']),
        (Some("bool"), _, Value::Bool(_))
        | (Some("str") | None, Kind::String(_), Value::String(_))
        | (Some("seq") | None, Kind::List(_), Value::Array(_))
        | (Some("map") | None, Kind::Map(_), Value::Object(_)) => true,
        _ => false,
    };
    if tag.standard.is_none() || !fits {
        let name = quoted(&editor.document.text[tag.span.clone()]);
        let fate = if fits { "stays on the new value" } else { "went with the old value" };
        editor.plan.notes.push(format!("the tag {name} {fate}"));
    }
    (!fits).then(|| tag.span.clone())
}

pub fn add(editor: &mut Editor, id: Id, key: Option<&str>, value: &Value) -> Result<(), Stop> {
    check_keys(editor, id, key, value)?;
    let (node, lines) = (editor.node(id), &editor.document.lines);
    let quote = neighbours_quote(editor, id);
    match node.layout() {
        Some(Layout::Block) => {
            let column = lines.column(node.value.start);
            let mut end = lines.end(node.value.end);
            // Comments that are indented under the last member belong to it.
            while lines.indent(lines.next(end)).len() > column && lines.content(lines.next(end)).starts_with(b"#") {
                end = lines.end(end + 1);
            }
            let mut writer = writer(editor, end, column + 1);
            let member = writer.member(key, value, column, quote);
            let text = format!("{}{member}{}\n", " ".repeat(column), writer.ending);
            if editor.draft.is_unterminated
                && lines.next(node.value.end) == editor.document.text.len()
                && open_scalar(editor, id).is_some()
            {
                editor.plan.notes.push("the block scalar that ended the file now ends in a newline".to_owned());
            }

            editor.insert_lines(lines.next(end), text, editor.depth(id));
            editor.plan.open_ended = writer.is_open;
        }
        // Block style has no way to write an empty map, so `{}` shows no taste for flow style.
        Some(Layout::Flow) if becomes_block(editor, id, value) => {
            let whole = match key {
                Some(key) => Value::from_iter([(key, value.clone())]),
                None => Value::Array(vec![value.clone()]),
            };
            editor.plan.emptied = Some(id);
            return replace(editor, id, &whole);
        }
        Some(Layout::Flow) => {
            let unit = " ".repeat(habits(editor).map_indent);
            let indent = commas::indent_for_entry(editor, id, &unit, false);
            let entry = flow_entry(key, value, quote, FLOW_SPACING);
            commas::append(editor, id, &entry, indent, FLOW_SPACING);
        }
        _ => {
            let span = &node.value;
            editor.insert(span.start, "{", editor.depth(id));
            editor.insert(span.end, format!(", {}}}", flow_entry(key, value, quote, FLOW_SPACING)), editor.depth(id));
            editor.plan.emptied = Some(id);
        }
    }
    Ok(())
}

fn becomes_block(editor: &Editor, id: Id, value: &Value) -> bool {
    let node = editor.node(id);
    let is_in_block = node.parent.is_some_and(|parent| is_block(&editor.node(parent)));
    is_in_block
        && node.children.is_empty()
        && editor.draft.added_to(id) == 0
        && editor.document.lines.is_one_line(&node.value)
        && (node.is_map() || is_collection(value))
}

pub fn remove(editor: &mut Editor, id: Id) -> Result<(), Stop> {
    let (document, parent_id) = (editor.document, editor.parent(id));
    let (node, parent, lines) = (editor.node(id), editor.node(parent_id), &document.lines);
    if parent.layout() == Some(Layout::Flow) {
        return commas::remove(editor, parent_id, id);
    }
    let own_lines = lines.whole(node.span());
    let previous = editor.live_before(parent_id, document.position(id));
    let shares_a_line = !lines.is_first(parent.value.start);
    let empty = if parent.is_list() { "[]" } else { "{}" };

    if editor.is_last_left(id) && editor.draft.added_to(parent_id) == 0 {
        let after_properties = properties(editor, parent_id).map(|span| span.end).max();
        match after_properties.or(parent.lead).filter(|_| !shares_a_line && is_block(&parent)) {
            Some(lead) => {
                editor.put(lead..lead, format!(" {empty}"));
                editor.cut(own_lines);
            }
            None if is_block(&parent) => editor.put(node.start..lines.end(node.value.end), empty),
            None => editor.put(node.span(), empty),
        }
        editor.plan.emptied = Some(parent_id);
    } else if shares_a_line && previous.is_none() {
        // What comes next moves up beside the dash, which an added member cannot do.
        if editor.is_last_left(id) {
            return Err(Stop::Overlap);
        }
        let is_space = |byte: u8| byte.is_ascii_whitespace();
        editor.cut(node.start..editor.draft.ledger.skip(document.bytes(), own_lines.end, is_space));
    } else {
        if let Some(greedy) = previous.and_then(|previous| open_scalar(editor, previous)) {
            keep_out_of_scalar(editor, own_lines.end, lines.column(node.start), greedy);
        }
        editor.cut(own_lines);
    }
    Ok(())
}

/// If the text of `id` ends in a block scalar, whether that is a greedy one.
fn open_scalar(editor: &Editor, mut id: Id) -> Option<bool> {
    loop {
        if editor.draft.claimed.contains(&id) || editor.draft.added_to(id) > 0 {
            return editor.draft.open_ended.contains(&id).then_some(false);
        }
        match editor.node(id).quote() {
            Some(Quote::Block { greedy, .. }) => return Some(greedy),
            _ => id = editor.live_before(id, editor.node(id).children.len())?,
        }
    }
}

/// The lines from `at` are about to follow a block scalar of a member at `column`. Takes away the
/// whitespace that would make them part of it.
fn keep_out_of_scalar(editor: &mut Editor, mut at: usize, column: usize, greedy: bool) {
    let (text, lines) = (editor.document.bytes(), &editor.document.lines);
    loop {
        at = editor.draft.ledger.deleted.on_from(at);
        let first = skip(text, at, is_blank);
        let is_too_deep = first - at > column || text[at..first].contains(&b'\t');
        match text.get(first) {
            Some(b'\n') if greedy => editor.cut(at..first + 1),
            Some(b'\n') if is_too_deep => editor.cut(at..first),
            Some(b'\n') => {}
            Some(b'#') if is_too_deep => {
                let kept = skip(text, at, |byte| byte == b' ').min(lines.start(at) + column);
                return editor.cut(kept..first);
            }
            // The newline that ends the scalar is part of its value, and the caller takes one.
            None if editor.draft.is_unterminated && !editor.draft.ledger.has_insertion_in(at..=at) => {
                return editor.insert(at, "\n", INNERMOST);
            }
            _ => return,
        }
        at = first + 1;
    }
}

fn habits(editor: &Editor) -> Habits {
    *editor.draft.yaml_habits.get_or_init(|| Habits::of(editor.document))
}

/// A writer for text that ends on the line of `end`, with block scalars at `content` or deeper.
fn writer(editor: &Editor, end: usize, content: usize) -> Writer {
    let text = editor.document.bytes();
    let mut at = editor.document.lines.next(end);
    let ends_the_file = editor.draft.ledger.deleted.on_from(at) == text.len();
    let may_open = loop {
        at = editor.draft.ledger.deleted.on_from(at);
        let first = skip(text, at, |byte| byte == b' ');
        match text.get(first) {
            Some(b'\n') if first - at <= content => at = first + 1,
            Some(b'\n' | b'\t') => break false,
            Some(_) => break editor.document.lines.column(first) < content,
            None => break true,
        }
    };
    Writer::new(habits(editor), may_open, ends_the_file && editor.draft.is_unterminated)
}

/// The quotes that the last strings in `container` all have, though one of them needs none.
fn neighbours_quote(editor: &Editor, container: Id) -> Quote {
    let strings = editor.neighbours(container).filter_map(|node| match &node.kind {
        Kind::String(quote) => Some((*quote, can_be_plain(node.text, false))),
        _ => None,
    });
    let strings: Vec<(Quote, bool)> = strings.collect();
    match strings.iter().find(|&&(_, is_by_choice)| is_by_choice) {
        Some(&(quote @ (Quote::Single | Quote::Double), _)) if strings.iter().all(|s| s.0 == quote) => quote,
        _ => Quote::Plain,
    }
}

fn is_block(node: &Node) -> bool {
    node.layout() == Some(Layout::Block)
}

fn check_keys(editor: &Editor, id: Id, key: Option<&str>, value: &Value) -> Result<(), Stop> {
    if key.is_some_and(|key| Value::from(key).to_string().len() > MAX_KEY_BYTES) {
        let place = describe(editor.document, id);
        let message = format!("a new key in {place} is longer than YAML allows; use a shorter one");
        return Err(editor.refuse(id, message));
    }
    match value {
        Value::Array(items) => items.iter().try_for_each(|item| check_keys(editor, id, None, item)),
        Value::Object(map) => map.iter().try_for_each(|(k, v)| check_keys(editor, id, Some(k), v)),
        _ => Ok(()),
    }
}
