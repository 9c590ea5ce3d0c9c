//! Faults of a request that no file could mend. They are found before anything is read.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use super::resolve::Pattern;
use crate::model::{Action, Error, MatchPolicy, Operation, Request, Result, limits};
use crate::structure;

/// A request whose operations make sense, with its regular expressions compiled.
pub struct Vetted<'r> {
    pub request: &'r Request,
    /// By the index of the operation.
    patterns: HashMap<usize, Arc<Pattern>>,
}

impl<'r> Vetted<'r> {
    pub fn new(request: &'r Request) -> Result<Self> {
        if request.edits.is_empty() {
            return Err(Error::Request("`edits` is empty; send at least one operation".into()));
        }
        limits::refuse_operations(request.edits.len())?;
        let (mut patterns, mut compiled) = (HashMap::new(), HashMap::new());
        for (index, operation) in request.edits.iter().enumerate() {
            let bad = |message| Error::Request(format!("edit {index}: {message}"));
            vet(operation).map_err(bad)?;
            if let Action::ReplaceRegex { pattern, new_text } = &operation.action {
                let shared = match compiled.entry((pattern, new_text)) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(slot) => slot.insert(Arc::new(Pattern::new(pattern, new_text).map_err(bad)?)),
                };
                patterns.insert(index, Arc::clone(shared));
            }
        }
        Ok(Self { request, patterns })
    }

    pub(super) fn pattern(&self, index: usize) -> &Pattern {
        &self.patterns[&index]
    }
}

fn vet(Operation { path, action, controls }: &Operation) -> Result<(), String> {
    let require = |holds: bool, message: &str| if holds { Ok(()) } else { Err(message.to_owned()) };
    let is_path = |path: &str| !path.is_empty() && !path.contains('\0');
    require(is_path(path), "`path` must name a file")?;
    let searches = match action {
        Action::Replace { old_text, .. }
        | Action::InsertBefore { old_text, .. }
        | Action::InsertAfter { old_text, .. } => {
            let message = "`old_text` is empty; quote the text to change, or use the action create, append or prepend";
            require(!old_text.is_empty() || controls.hunk.is_some(), message)?;
            true
        }
        Action::ReplaceRegex { pattern, .. } => require(!pattern.is_empty(), "`pattern` is empty").map(|()| true)?,
        Action::InsertLines { line, .. } => require(*line > 0, "`line` counts from 1").map(|()| false)?,
        Action::ReplaceLines { line, end_line, .. } | Action::DeleteLines { line, end_line, .. } => {
            require(*line > 0, "`line` counts from 1")?;
            require(end_line.is_none_or(|end| end >= *line), "`end_line` is before `line`").map(|()| false)?
        }
        Action::Move { to } | Action::Copy { to } => require(is_path(to), "`to` must name a file").map(|()| false)?,
        Action::Set { key, .. } | Action::Remove { key } => structure::check_key(key).map(|()| false)?,
        _ => false,
    };
    let picks = searches || matches!(action, Action::Set { .. } | Action::Remove { .. } | Action::ReplaceSymbol { .. });
    // A control that would be ignored is a belief about the place that nothing would check.
    for (name, is_given, applies) in [
        ("replace_all", controls.replace_all == Some(true), searches),
        ("expected_count", controls.expected_count.is_some_and(|count| count != 1), searches),
        ("context_hint", controls.context_hint.as_ref().is_some_and(|hint| !hint.is_empty()), searches),
        ("within", controls.within.as_ref().is_some_and(|within| !within.is_empty()), searches),
        ("occurrence", controls.occurrence.is_some_and(|occurrence| occurrence != 1), picks),
    ] {
        if is_given && !applies {
            return Err(format!("`{name}` does not apply to this action; remove it"));
        }
    }
    require(controls.occurrence != Some(0), "`occurrence` counts from 1")?;
    require(controls.expected_count != Some(0), "`expected_count` must be at least 1")?;
    require(
        controls.occurrence.is_none() || controls.replace_all != Some(true),
        "send `occurrence` or `replace_all`, not both",
    )?;
    if controls.match_policy == MatchPolicy::BoundedLevenshtein && controls.max_distance > Some(limits::DISTANCE) {
        return Err(format!("`max_distance` is over {}; quote the text more closely", limits::DISTANCE));
    }
    let is_digest =
        |digest: &String| (1..=64).contains(&digest.len()) && digest.bytes().all(|byte| byte.is_ascii_hexdigit());
    require(
        controls.expect_sha256.as_ref().is_none_or(is_digest),
        "`expect_sha256` must be up to 64 hexadecimal digits",
    )
}
