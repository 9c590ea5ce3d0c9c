//! Mends YAML that is indented with tabs.

use granit_parser::Event;

use super::{events, parse};
use crate::keys::fingerprint;
use crate::repair::{Fix, Remedy};
use crate::{change, lines};

/// Spaces for the tabs that indent, if every tab width that parses gives the same data.
pub(super) fn fixes(text: &str) -> Option<Vec<Fix>> {
    let first_error = parse(text).stop?.reached;
    if !text[lines::start(text, first_error)..].contains('\t') {
        return None;
    }
    let mut chosen: Option<(Vec<Fix>, Vec<u64>)> = None;
    for width in [indent_step(text), 2, 4, 8] {
        let fixes = expand_tabs(text, width)?;
        let edits = fixes.iter().map(|fix| (fix.range.clone(), fix.text.as_bytes()));
        let Some(data) = outline(&lines::into_text(change::splice(text.as_bytes(), edits))) else {
            continue;
        };
        match &chosen {
            Some((_, first)) if *first != data => return None,
            Some(_) => {}
            None => chosen = Some((fixes, data)),
        }
    }
    chosen.map(|(fixes, _)| fixes)
}

/// The indentation of the first line that is indented with spaces.
fn indent_step(text: &str) -> usize {
    let lines = text.lines().filter(|line| !line.trim().is_empty() && !line.trim().starts_with('#'));
    let mut indents = lines.map(|line| line.len() - line.trim_start_matches(' ').len());
    indents.find(|&indent| indent > 0).unwrap_or(2)
}

/// Expands the tabs in indentation, leaving those that a block scalar holds as text. Gives up
/// where a tab in a block scalar could be either.
fn expand_tabs(text: &str, width: usize) -> Option<Vec<Fix>> {
    let mut fixes = Vec::new();
    // The column of a block scalar's header, and the indentation of its first line.
    let mut block: Option<(usize, Option<&str>)> = None;
    for (start, line) in lines::with_offsets(text).filter(|(_, line)| !line.trim().is_empty()) {
        let mut indent = &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
        let columns =
            |indent: &str| indent.bytes().fold(0, |at, b| at + if b == b'\t' { width - at % width } else { 1 });
        block = block.filter(|(header, _)| columns(indent) > *header);
        match &mut block {
            Some((header, first @ None)) => {
                let spaces = indent.len() - indent.trim_start_matches(' ').len();
                indent = if spaces > *header { &indent[..spaces] } else { indent };
                *first = Some(indent);
            }
            Some((_, Some(first))) if indent.starts_with(*first) => {
                if first.contains('\t') && indent[first.len()..].contains('\t') {
                    return None;
                }
                indent = first;
            }
            _ => block = opens_block_scalar(line).then_some((columns(indent), None)),
        }
        if indent.contains('\t') {
            let spaces = " ".repeat(columns(indent));
            fixes.push(Fix::new(start..start + indent.len(), spaces, Remedy("reindent", "tabbed line")));
        }
    }
    Some(fixes)
}

pub(super) fn opens_block_scalar(line: &str) -> bool {
    let last_word = line.split(" #").next().and_then(|code| code.split_whitespace().next_back());
    let is_modifier = |c: char| c.is_ascii_digit() || "+-".contains(c);
    last_word.is_some_and(|word| matches!(word.trim_end_matches(is_modifier), "|" | ">"))
}

/// The data as one number for each event, if the text parses.
fn outline(text: &str) -> Option<Vec<u64>> {
    let summary = |event: Event| fingerprint((std::mem::discriminant(&event), event.scalar().map(|s| s.0)));
    events(text).map(|event| event.ok().map(|(event, _)| summary(event))).collect()
}
