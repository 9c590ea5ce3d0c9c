//! What an edit means for YAML's anchors, aliases and merges.
//!
//! Invariant: no alias loses its anchor, and data that changes away from the addressed key is
//! named in a note.

use super::{Action, Editor, Stop, describe};
use crate::structure::document::Id;
use crate::structure::wording::{listed, quoted};

pub fn check(editor: &mut Editor, id: Id, action: &Action) -> Result<(), Stop> {
    let document = editor.document;
    if document.anchors.is_empty() {
        return Ok(());
    }
    let node = document.node(id);
    let lost = match action {
        Action::Add(..) => 0..0,
        Action::Replace(_) => node.value.clone(),
        Action::Remove => node.span(),
    };
    // An anchored key has the id just before its value's.
    let inside = document.anchors.range(id.saturating_sub(1)..);
    for (&anchored, anchor) in inside.take_while(|&(&at, a)| at <= id || a.span.start < lost.end) {
        let outside = |alias: &Id| !lost.contains(&document.node(*alias).value.start);
        if lost.contains(&anchor.span.start)
            && let Some(users) = users(editor, anchored, outside)
        {
            let name = describe(document, id);
            let message = format!("{name} holds {users}; set or remove those aliases first");
            return Err(editor.refuse(anchored, message));
        }
    }

    if let Action::Replace(value) = action
        && !value.is_object()
        && let Some(users) = users(editor, id, |&alias| is_merged(editor, alias))
    {
        let message = format!("{} must stay a map to be merged: it is {users}", describe(document, id));
        return Err(editor.refuse(id, message));
    }

    let changed = document.ancestry(id).skip(usize::from(matches!(action, Action::Remove)));
    let shared: Vec<String> = changed.filter_map(|id| users(editor, id, |_| true)).collect();
    editor.plan.notes.extend(shared.iter().map(|users| format!("aliases change too: {users}")));

    if let (Action::Remove, Some(key)) = (action, &node.key)
        && let Some((member, _)) = document.inherited(editor.parent(id), key)
    {
        let line = document.line_of(member);
        editor.plan.notes.push(format!("the value merged from line {line} applies in its place"));
    }
    Ok(())
}

fn is_merged(editor: &Editor, alias: Id) -> bool {
    let parent = editor.parent(alias);
    editor.document.is_merge(if editor.node(parent).is_list() { parent } else { alias })
}

/// Names the anchor of `id` and its `wanted` aliases, if any of those survive.
fn users(editor: &Editor, id: Id, wanted: impl Fn(&Id) -> bool) -> Option<String> {
    let document = editor.document;
    let survives = |alias: &Id| !document.ancestry(*alias).any(|id| editor.draft.claimed.contains(&id));
    let aliases = document.anchors.get(&id)?.aliases.iter().copied();
    let aliases: Vec<Id> = aliases.filter(wanted).filter(survives).collect();
    let noun = match aliases.len() {
        0 => return None,
        1 => "line",
        _ => "lines",
    };
    let lines = listed(aliases.into_iter().map(|alias| document.line_of(alias).to_string()));
    Some(format!("anchor {}, used at {noun} {lines}", quoted(document.anchor_name(id)?)))
}
