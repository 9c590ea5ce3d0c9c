//! YAML, from the events of `granit-parser`.
//!
//! Invariant: no tree is built and no alias is expanded. Tags are never interpreted.

use std::ops::Range;

use granit_parser::{ErrorKind, Event, Marker, Options, Parser, ScalarStyle, ScanError, Span, Tag};

use super::json;
use crate::brackets::Lexicon;
use crate::classify::{has_extension, is_named};
use crate::disguise::Disguise;
use crate::keys::{OpenKeys, fingerprint};
use crate::problem::quote;
use crate::recover::{self, Attempt, Patches, Stop};
use crate::registry::Language;
use crate::repair::{Fix, Remedy};
use crate::scan::{Scan, Source};
use crate::stack::MAX_NESTING;
use crate::{Problem, Subject, change, lines};

#[rustfmt::skip]
pub(super) static YAML: Language = Language {
    extensions: &["yaml", "yml", "eyaml", "sublime-syntax"],
    file_names: &[
        "CITATION.cff", ".clang-format", ".clang-tidy", ".clangd", ".gemrc", ".yamllint",
        ".ansible-lint", ".condarc", "pixi.lock", "glide.lock", "pubspec.lock", "Podfile.lock",
        "Chart.lock", "yarn.lock",
    ],
    disguise,
    parses_conflict_markers: true,
    fixes: |source| tab_fixes(source.text).unwrap_or_default(),
    ..Language::new("yaml", scan)
};

pub(super) static JSON_OR_YAML: Language = Language {
    file_names: &[".prettierrc", ".releaserc", ".stylelintrc", ".eslintrc", ".lintstagedrc"],
    ..Language::new("json-or-yaml", scan_either)
};

static PATCHES: Patches = Patches {
    lexicon: &Lexicon {
        line_comment: "#",
        has_block_comments: false,
        long_quotes: &[],
        short_quotes: b"\"'",
        has_char_literals: false,
    },
    insertions: &[","],
    // The merge key is the one key that may repeat.
    stand_ins: |line| match opens_block_scalar(line) {
        true => &["<<: |", "- <<: |", "- |"],
        false => &["", "<<:", "- <<:", "-"],
    },
    cost: 2,
};

fn scan(source: &Source) -> Scan {
    recover::scan(source, &PATCHES, parse)
}

fn scan_either(source: &Source) -> Scan {
    let as_json = json::scan_commented(source);
    if as_json.first_syntax_problem().is_none() {
        return as_json;
    }
    let as_yaml = scan(source);
    let looks_like_json = source.text.trim_start().starts_with(['{', '/']);
    if looks_like_json && !as_yaml.is_clean() { as_json } else { as_yaml }
}

fn disguise(subject: &Subject, text: &str) -> Option<Disguise> {
    let reason = if is_named(subject.path, &["yarn.lock"]) && !text.lines().any(|line| line.starts_with("__metadata:"))
    {
        "a version 1 Yarn lockfile"
    } else if text.starts_with("%YAML") && text.contains("\n%TAG !u! tag:unity3d.com") {
        "a Unity asset"
    } else if has_extension(subject.path, &["yaml"]) && is_mini_yaml(subject, text) {
        "MiniYAML"
    } else {
        return None;
    };
    Some(Disguise::foreign(reason))
}

/// Tabs alone could be a slip. OpenRA's format also has `Name@id` keys, or a manifest nearby.
fn is_mini_yaml(subject: &Subject, text: &str) -> bool {
    let is_suffixed = |line: &str| {
        let key = line.split(':').next().unwrap_or_default();
        key.starts_with('\t') && key.contains('@') && key.trim().starts_with(char::is_uppercase)
    };
    text.contains("\n\t")
        && !text.contains("\n  ")
        && !text.starts_with("---")
        && (text.lines().any(is_suffixed) || subject.is_below("mod.yaml") || subject.is_below("map.yaml"))
}

fn events(text: &str) -> impl Iterator<Item = Result<(Event<'_>, Span), ScanError>> {
    let mut options = Options::default();
    options.emit_unresolved_aliases = true;
    options.flow_nesting_limit = MAX_NESTING;
    options.block_nesting_limit = MAX_NESTING;
    Parser::new_from_str_with_options(text, options)
}

fn offset(marker: &Marker) -> usize {
    marker.byte_offset().unwrap_or(marker.index())
}

fn extent(span: &Span) -> Range<usize> {
    offset(&span.start)..offset(&span.end)
}

/// A collection that is still open.
struct Collection {
    keys: usize,
    is_mapping: bool,
    children: usize,
}

fn parse(text: &str) -> Attempt {
    let mut attempt = Attempt::default();
    let mut open: Vec<Collection> = Vec::new();
    let mut keys = OpenKeys::default();
    let close = |collection: Collection, keys: &mut OpenKeys, problems: &mut Vec<Problem>| {
        keys.close(collection.keys, |range| {
            problems.push(Problem::duplicate_key(range.clone(), text.get(range).unwrap_or_default()));
        });
    };
    for event in events(text) {
        let (event, span) = match event {
            Ok(event) => event,
            Err(error) => {
                attempt.stop = Some(stop(text, &error));
                break;
            }
        };
        let key = match &event {
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                open.pop().into_iter().for_each(|last| close(last, &mut keys, &mut attempt.problems));
                continue;
            }
            Event::UnresolvedAlias { name, .. } => {
                let message = format!("alias {} has no anchor before it", quote(name));
                attempt.problems.push(Problem::syntax(extent(&span), message));
                None
            }
            Event::Scalar { .. } | Event::Alias { .. } => Some(&event),
            Event::MappingStart { .. } | Event::SequenceStart { .. } => None,
            _ => continue,
        };
        if let Some(parent) = open.last_mut() {
            let is_key = parent.is_mapping && parent.children % 2 == 0;
            parent.children += 1;
            if let Some(identity) = key.filter(|_| is_key).and_then(key_identity) {
                keys.push(identity, extent(&span));
            }
        }
        if let Event::MappingStart { .. } | Event::SequenceStart { .. } = event {
            let is_mapping = matches!(event, Event::MappingStart { .. });
            open.push(Collection { keys: keys.mark(), is_mapping, children: 0 });
        }
    }
    open.into_iter().rev().for_each(|last| close(last, &mut keys, &mut attempt.problems));
    attempt
}

fn stop(text: &str, error: &ScanError) -> Stop {
    let token = lines::token(text, offset(error.marker()));
    let problem = match error.kind() {
        ErrorKind::RecursionLimitExceeded => Problem::too_deep(token.start),
        ErrorKind::UnclosedFlowCollection { open } => Problem::unclosed(token, &open.to_string()),
        ErrorKind::TabInPlainScalar => {
            // The parser points at the scalar, and the tab is on a line after it.
            let tab = lines::past(text, token.start, "\t").map_or(token, |end| end - 1..end);
            Problem::syntax(tab, "tabs cannot indent")
        }
        ErrorKind::TabInBlockIndentation | ErrorKind::TabInIndentation => Problem::syntax(token, "tabs cannot indent"),
        ErrorKind::SimpleKeyExpected => Problem::syntax(token, "expected `:` after the key"),
        ErrorKind::ExpectedBlockMappingKey => Problem::syntax(token, "expected a key, indented like the others"),
        ErrorKind::ExpectedBlockSequenceEntry => Problem::syntax(token, "expected `-`, indented like the others"),
        ErrorKind::MappingValueNotAllowed => {
            Problem::syntax(token, "unexpected `:`; check the indentation, or quote the value")
        }
        ErrorKind::UnclosedQuotedScalar => Problem::syntax(token, "string is never closed"),
        _ => Problem::from_parser(token, &error.info()),
    };
    Stop::at(problem)
}

/// Equal for keys that a loader takes for the same; `None` for those that may repeat.
fn key_identity(key: &Event) -> Option<u64> {
    match key {
        Event::Alias { anchor_id, .. } => Some(fingerprint(("alias", anchor_id))),
        Event::Scalar { value, style, tag, .. } => scalar_identity(value, *style, tag.as_deref()),
        _ => None,
    }
}

fn scalar_identity(value: &str, style: ScalarStyle, tag: Option<&Tag>) -> Option<u64> {
    let is_plain = matches!(style, ScalarStyle::Plain { .. });
    match tag {
        Some(tag) if !tag.is_yaml_core_schema_tag("str") => Some(fingerprint((tag.parts(), value))),
        // Merge keys repeat, and so do the conditions of Azure Pipelines.
        None if is_plain && (value == "<<" || value.starts_with("${{")) => None,
        None if is_plain => Some(typed_identity(value).unwrap_or_else(|| fingerprint(value))),
        _ => Some(fingerprint(value)),
    }
}

/// The identity of a plain scalar that is not a string under the core schema.
fn typed_identity(value: &str) -> Option<u64> {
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

/// Spaces for the tabs that indent, if every tab width that parses gives the same data.
fn tab_fixes(text: &str) -> Option<Vec<Fix>> {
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

fn opens_block_scalar(line: &str) -> bool {
    let last_word = line.split(" #").next().and_then(|code| code.split_whitespace().next_back());
    let is_modifier = |c: char| c.is_ascii_digit() || "+-".contains(c);
    last_word.is_some_and(|word| matches!(word.trim_end_matches(is_modifier), "|" | ">"))
}

/// The data as one number for each event, if the text parses.
fn outline(text: &str) -> Option<Vec<u64>> {
    let summary = |event: Event| fingerprint((std::mem::discriminant(&event), event.scalar().map(|s| s.0)));
    events(text).map(|event| event.ok().map(|(event, _)| summary(event))).collect()
}
