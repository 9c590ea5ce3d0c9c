//! Adds to and removes from anything between brackets: JSON, YAML's flow style, and TOML's arrays
//! and inline tables.
//!
//! Invariant: after every call each surviving entry but the last has one comma, and the last has
//! one only if the list was written that way.

use super::ledger::Runs;
use super::{Editor, Stop};
use crate::structure::document::{Document, Id};
use crate::structure::lines::{is_blank, skip};

/// What earlier calls did to one list.
#[derive(Default)]
pub struct State {
    removed: Runs,
    tail: Option<Tail>,
}

/// Where additions go, and how they are set out.
#[derive(Clone)]
pub struct Tail {
    at: usize,
    indent: Option<String>,
}

pub enum Event {
    Removed(usize),
    Added(Tail),
}

impl State {
    pub fn remember(&mut self, event: Event) {
        match event {
            Event::Removed(position) => self.removed.add(position..position + 1),
            Event::Added(tail) => self.tail = Some(tail),
        }
    }
}

/// The spaces of a list on one line.
#[derive(Clone, Copy)]
pub struct Spacing {
    pub after_comma: bool,
    pub inside_brackets: bool,
}

impl Spacing {
    /// As `list` has it, where it shows.
    pub fn of(self, document: &Document, list: Id) -> Self {
        let (text, entries) = (document.bytes(), document.entries(list));
        let is_spaced = |at: usize| (text[at + 1] != b'\n').then(|| is_blank(text[at + 1]));
        let comma = entries.first().filter(|_| entries.len() > 1).and_then(|&id| comma_of(document, id));
        let inside = entries.first().and_then(|_| is_spaced(document.node(list).value.start));
        Self {
            after_comma: comma.and_then(is_spaced).unwrap_or(self.after_comma),
            inside_brackets: inside.unwrap_or(self.inside_brackets),
        }
    }

    /// `entries` between `brackets`, such as `"[]"`.
    pub fn enclose(self, brackets: &str, entries: &[String]) -> String {
        let (open, close) = brackets.split_at(1);
        let pad = space(self.inside_brackets && !entries.is_empty());
        let comma = if self.after_comma { ", " } else { "," };
        format!("{open}{pad}{}{pad}{close}", entries.join(comma))
    }
}

fn space(wanted: bool) -> &'static str {
    if wanted { " " } else { "" }
}

fn comma_of(document: &Document, entry: Id) -> Option<usize> {
    let at = document.next_token(document.node(entry).value.end);
    (document.bytes().get(at) == Some(&b',')).then_some(at)
}

/// The end of the comments that follow `offset` on its line, or `offset` if there are none.
fn after_comments(document: &Document, mut offset: usize) -> usize {
    while let Some(end) = document.comment_end(skip(document.bytes(), offset, is_blank)) {
        offset = end;
    }
    offset
}

/// One list, as the earlier calls left it.
struct List<'e> {
    entries: &'e [Id],
    state: Option<&'e State>,
    open: usize,
    close: usize,
    has_trailing_comma: bool,
}

impl<'e> List<'e> {
    fn new(editor: &Editor<'e, '_>, id: Id) -> Self {
        let (entries, span) = (editor.document.entries(id), &editor.node(id).value);
        let last_comma = entries.last().and_then(|&last| comma_of(editor.document, last));
        let state = editor.draft.comma_lists.get(&id);
        Self { entries, state, open: span.start, close: span.end - 1, has_trailing_comma: last_comma.is_some() }
    }

    fn tail(&self) -> Option<&'e Tail> {
        self.state?.tail.as_ref()
    }

    fn live_before(&self, position: usize) -> Option<Id> {
        let end = self.state.map_or(position, |state| state.removed.back_from(position));
        Some(self.entries[end.checked_sub(1)?])
    }

    fn has_live_after(&self, position: usize) -> bool {
        self.state.map_or(position + 1, |state| state.removed.on_from(position + 1)) < self.entries.len()
    }
}

/// The indentation of a new entry of `id`, if it gets a line of its own. In an empty list it does
/// if `expand` is set or the brackets are on different lines, and is then one `unit` deep.
pub fn indent_for_entry(editor: &Editor, id: Id, unit: &str, expand: bool) -> Option<String> {
    let (list, lines) = (List::new(editor, id), &editor.document.lines);
    if let Some(tail) = list.tail() {
        return tail.indent.clone();
    }
    match list.entries.last().map(|&last| editor.node(last).start) {
        Some(start) => lines.is_first(start).then(|| lines.indent(start).to_owned()),
        None => {
            (expand || !lines.is_one_line(&editor.node(id).value)).then(|| format!("{}{unit}", lines.indent(list.open)))
        }
    }
}

/// Adds `entry` at the end of `id`, on a line of its own if it has an `indent`.
pub fn append(editor: &mut Editor, id: Id, entry: &str, indent: Option<String>, spacing: Spacing) {
    let (document, list, depth) = (editor.document, List::new(editor, id), editor.depth(id));
    let spacing = spacing.of(document, id);
    let new_line = indent.as_ref().map(|indent| format!("\n{indent}"));
    let mut gap = new_line.unwrap_or_else(|| space(spacing.after_comma).to_owned());
    let (mut before, after) = if list.has_trailing_comma { ("", ",") } else { (",", "") };

    let at = if let Some(tail) = list.tail() {
        tail.at
    } else if let Some(last) = list.live_before(list.entries.len()) {
        let value = &editor.node(last).value;
        let comma = comma_of(document, last);
        let end = comma.filter(|_| list.has_trailing_comma).map_or(value.end, |comma| comma + 1);
        // Its own comma may be gone, with the entries that followed it.
        let surviving = match comma {
            Some(comma) if comma == skip(document.bytes(), end, is_blank) => comma + 1,
            _ => end,
        };
        let comments = after_comments(document, surviving);
        let at = if indent.is_some() && comments > surviving { comments } else { end };
        if value.is_empty() && !list.has_trailing_comma {
            // YAML 1.1 reads `key:,` as a key that ends in a colon.
            before = " ,";
        }
        if at != end {
            editor.insert(end, std::mem::take(&mut before), depth);
        }
        at
    } else {
        // The bracket is rewritten with what must precede it, so that later entries fit in between.
        let is_space = |byte: u8| byte.is_ascii_whitespace();
        let content_end = editor.draft.ledger.skip_back(document.bytes(), list.close, is_space);
        let closing = if indent.is_some()
            || content_end > list.open + 1 && !document.lines.is_one_line(&(list.open..list.close))
        {
            let is_first = document.lines.is_first(list.close);
            let outer = document.lines.indent(if is_first { list.close } else { list.open });
            gap = format!("\n{}", indent.clone().unwrap_or_else(|| format!("{outer}  ")));
            format!("\n{outer}")
        } else {
            gap = space(spacing.inside_brackets).to_owned();
            gap.clone()
        };
        before = "";
        editor.cut(content_end..list.close);
        let bracket = list.close..list.close + 1;
        editor.put(bracket.clone(), closing + &document.text[bracket]);
        list.close
    };
    editor.insert(at, format!("{before}{gap}{entry}{after}"), depth);
    editor.plan.comma_list = Some((id, Event::Added(Tail { at, indent })));
}

/// Removes `entry` from `id`, with its comma, and with its line if it has that to itself.
pub fn remove(editor: &mut Editor, id: Id, entry: Id) -> Result<(), Stop> {
    let (document, list) = (editor.document, List::new(editor, id));
    let (text, ledger, span) = (document.bytes(), &editor.draft.ledger, editor.node(entry).span());
    let position = list.entries.partition_point(|&other| other < entry);
    let (previous, is_last) = (list.live_before(position), !list.has_live_after(position));
    let previous_comma = previous.and_then(|previous| comma_of(document, previous));
    let is_space = |byte: u8| byte.is_ascii_whitespace();
    editor.plan.comma_list = Some((id, Event::Removed(position)));

    if let Some(tail) = list.tail().filter(|_| is_last && !list.has_trailing_comma) {
        // The addition brought its own comma, which can only serve the entry before this one.
        let comma = previous_comma.ok_or(Stop::Overlap)?;
        if tail.at != span.end || ledger.skip(text, comma + 1, is_space) != span.start {
            return Err(Stop::Overlap);
        }
        editor.cut(comma..span.end);
        return Ok(());
    }

    let mut end = span.end;
    match comma_of(document, entry) {
        Some(comma) if comma == skip(text, end, is_blank) => end = comma + 1,
        Some(comma) => editor.cut(comma..comma + 1),
        None => {}
    }
    if let Some(comma) = previous_comma.filter(|_| is_last && !list.has_trailing_comma) {
        editor.cut(comma..comma + 1);
    }

    let left = ledger.skip_back(text, span.start, is_blank);
    let right = ledger.skip(text, end, is_blank);
    let line_end = ledger.skip(text, after_comments(document, right), is_blank);
    let (starts_line, ends_line) = (text[left - 1] == b'\n', text[line_end] == b'\n');
    let taken_to = if starts_line && ends_line { line_end } else { end };
    let empties = list.tail().is_none()
        && ledger.skip_back(text, left, is_space) == list.open + 1
        && ledger.skip(text, taken_to, is_space) == list.close;
    editor.cut(if empties {
        list.open + 1..list.close
    } else if starts_line && ends_line {
        left - 1..line_end
    } else if !ends_line && !is_last {
        span.start..right
    } else if starts_line {
        span.start..end
    } else {
        left..end
    });
    Ok(())
}
