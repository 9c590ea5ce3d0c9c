//! The gate for an agent's own edit tools, as a hook of its host.
//!
//! Invariant: a hook writes nothing and grants nothing. It objects only to a new error or a
//! protected file; an edit whose result it cannot work out is the host's to decide.

mod codex;
mod event;
mod replace;
mod reply;

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::model::{Action, Code, MatchPolicy, Operation, Outcome, Result, Status};
use crate::{Workspace, patch, render};
use event::{Change, Event};

/// A program that runs coding agents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Host {
    /// Claude Code.
    Claude,
    /// OpenAI's Codex.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// Cursor.
    Cursor,
}

crate::model::named_as_in_json!(Host);

/// What to print for the event in `payload`, if anything. Without `root`, the event says where the
/// project is.
pub fn respond(host: Host, payload: &[u8], root: Option<&Path>) -> Result<Option<String>> {
    let Some(event) = Event::read(host, patch::parse_arguments(payload)?)? else { return Ok(None) };
    let project = match root {
        Some(root) => Workspace::open(root)?,
        None => Workspace::around(&event.cwd, event.project.as_deref())?,
    };
    let mut verdict = Outcome::default();
    let mut judge = |workspace: &Workspace, files: &[&[Change]]| -> Result<()> {
        if event.is_after {
            for changes in files {
                verdict.validations.extend(after(workspace, changes, &event)?);
            }
        } else if !files.is_empty() {
            // As one batch, so that a schema and its data can change together.
            let edits = files.iter().flat_map(|changes| proposal(workspace, changes, event.host));
            let mut outcome = workspace.judge_proposed(edits)?;
            verdict.rejected.append(&mut outcome.rejected);
            verdict.validations.append(&mut outcome.validations);
        }
        Ok(())
    };
    let mut in_project = Vec::new();
    for changes in event.changes.chunk_by(|a, b| a.path() == b.path()) {
        // An agent may work in several repositories, and each has its own settings.
        match root.is_none().then(|| project.other_owner_of(changes[0].path())).flatten() {
            Some(other) => judge(&other, &[changes])?,
            None => in_project.push(changes),
        }
    }
    judge(&project, &in_project)?;
    verdict.rejected.retain(|rejection| rejection.code == Code::Protected);
    verdict.rejected.iter_mut().for_each(|rejection| rejection.index = None);
    verdict.validations.retain(|file| file.status == Status::Invalid);
    // The agent sent no batch, so an index would mean nothing to it.
    let findings = verdict.validations.iter_mut().flat_map(|file| &mut file.findings);
    findings.for_each(|finding| finding.operation = None);
    Ok(verdict
        .is_refused()
        .then(|| reply::objection(host, &event, &render::failures(&verdict), !verdict.validations.is_empty())))
}

/// The operations that leave one file as the host would.
fn proposal(workspace: &Workspace, changes: &[Change], host: Host) -> Vec<Operation> {
    let path = changes[0].path();
    let operation = |path: &Path, action| {
        let mut operation = Operation::new(path.to_string_lossy(), action);
        // A host writes what it is given, placeholders and all.
        operation.controls.match_policy = MatchPolicy::Exact;
        operation
    };
    // This changes nothing, so nothing is judged, but a protected file still refuses it.
    let touch = || operation(path, Action::Append { new_text: String::new() });
    let before = workspace.text(path);
    let (mut text, mut cursor, mut fate) = (before.clone(), 0, None);
    for change in changes {
        let edited = match change {
            Change::Write { content, .. } => Some(content.clone()),
            Change::Replace(replacement) => replacement.apply(text.as_deref(), host),
            Change::Hunk(hunk) => text.and_then(|text| hunk.apply(text, &mut cursor)),
            Change::Delete { .. } | Change::Move { .. } => {
                fate = Some(change);
                continue;
            }
        };
        if edited.is_none() {
            return vec![touch()];
        }
        (text, fate) = (edited, None);
    }
    let write = text.filter(|text| before.as_ref() != Some(text));
    let write = write.map(|new_text| operation(path, Action::Write { new_text, executable: None }));
    let delete = |path| operation(path, Action::Delete { old_text: None });
    match fate {
        Some(Change::Move { to, .. }) if to != path => {
            let overwritten = workspace.text(to).map(|_| delete(to));
            let moved = operation(path, Action::Move { to: to.to_string_lossy().into() });
            write.into_iter().chain(overwritten).chain([moved]).collect()
        }
        Some(Change::Delete { .. }) => vec![delete(path)],
        _ => vec![write.unwrap_or_else(touch)],
    }
}

/// The verdict on a file that the host has written.
fn after(workspace: &Workspace, changes: &[Change], event: &Event) -> Result<Option<crate::Validation>> {
    let path = match changes.last() {
        Some(Change::Move { to, .. }) => to,
        _ => changes[0].path(),
    };
    let earlier = || {
        let undo = |text: String, change: &Change| match change {
            Change::Replace(replacement) => replacement.reverse(&text),
            Change::Hunk(hunk) => hunk.reverse(&text),
            Change::Move { .. } => Some(text),
            Change::Write { .. } | Change::Delete { .. } => None,
        };
        event.original.clone().or_else(|| changes.iter().rev().try_fold(workspace.text(path)?, undo))
    };
    workspace.judge_written(path, earlier)
}
