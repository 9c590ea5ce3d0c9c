//! YAML, from the events of `granit-parser`.
//!
//! Invariant: no tree is built and no alias is expanded. Tags are never interpreted. Every
//! problem comes from the parser, which is spared the texts that a skim can vouch for.

mod identity;
mod skim;
mod tabs;

use std::ops::Range;

use granit_parser::{ErrorKind, Event, Marker, Options, Parser, ScanError, Span};

use super::json;
use crate::brackets::Lexicon;
use crate::classify::{has_extension, is_named};
use crate::disguise::Disguise;
use crate::keys::OpenKeys;
use crate::problem::quote;
use crate::recover::{self, Attempt, Patches, Stop};
use crate::registry::Language;
use crate::scan::{Scan, Source};
use crate::stack::MAX_NESTING;
use crate::{Problem, Subject, lines};

#[rustfmt::skip]
pub(super) static YAML: Language = Language {
    extensions: &["yaml", "yml", "eyaml", "sublime-syntax"],
    file_names: &[
        "CITATION.cff", ".clang-format", ".clang-tidy", ".clangd", ".gemrc", ".yamllint",
        ".ansible-lint", ".condarc", "pixi.lock", "glide.lock", "pubspec.lock", "Podfile.lock",
        "Chart.lock", "yarn.lock",
    ],
    disguise,
    is_surely_valid: skim::is_surely_valid,
    parses_conflict_markers: true,
    fixes: |source| tabs::fixes(source.text).unwrap_or_default(),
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
    stand_ins: |line| match tabs::opens_block_scalar(line) {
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
            if let Some(identity) = key.filter(|_| is_key).and_then(identity::of_event) {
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
