//! A host's payload, in one shape.
//!
//! Invariant: an event or a tool that is not an edit is no event at all, and keys that are not
//! known are ignored, since hosts add them. Every path is absolute.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Host;
use super::codex::{self, Hunk};
use super::replace::Replacement;
use crate::model::{Error, Result};

pub struct Event {
    /// Who really sent it: Cursor runs Claude's hooks too.
    pub host: Host,
    /// Whether the files are written already.
    pub is_after: bool,
    pub cwd: PathBuf,
    /// The folder that the host takes for the project.
    pub project: Option<PathBuf>,
    pub changes: Vec<Change>,
    /// The text that the file had, where an event after the edit says.
    pub original: Option<String>,
}

/// One thing that a tool does to a file.
pub enum Change {
    Write { path: PathBuf, content: String },
    Replace(Replacement),
    Hunk(Hunk),
    Delete { path: PathBuf },
    Move { path: PathBuf, to: PathBuf },
}

impl Change {
    pub fn path(&self) -> &Path {
        match self {
            Self::Write { path, .. } | Self::Delete { path } | Self::Move { path, .. } => path,
            Self::Replace(Replacement { path, .. }) | Self::Hunk(Hunk { path, .. }) => path,
        }
    }
}

impl Event {
    pub fn read(host: Host, payload: Value) -> Result<Option<Self>> {
        let host = if payload.get("cursor_version").is_some() { Host::Cursor } else { host };
        let name = text(&payload, &["hook_event_name"]);
        if name.is_none() && payload.get("tool_input").is_none() {
            return Err(Error::Request(format!("this is not the payload of a {host} hook")));
        }
        let is_after = match name.unwrap_or("PreToolUse") {
            "PreToolUse" | "preToolUse" | "BeforeTool" => false,
            "PostToolUse" | "postToolUse" | "AfterTool" | "afterFileEdit" => true,
            _ => return Ok(None),
        };
        let variable = if host == Host::Gemini { "GEMINI_PROJECT_DIR" } else { "CLAUDE_PROJECT_DIR" };
        let project = payload["workspace_roots"][0].as_str().map(PathBuf::from);
        let project = project.or_else(|| std::env::var_os(variable).map(PathBuf::from));
        let cwd = text(&payload, &["cwd"]).filter(|cwd| !cwd.is_empty()).map(PathBuf::from);
        let cwd = std::path::absolute(cwd.or(project.clone()).unwrap_or(".".into()))
            .map_err(Error::io("find", "the current folder"))?;

        let parsed: Option<Value> = payload["tool_input"].as_str().and_then(|json| serde_json::from_str(json).ok());
        let input = parsed.as_ref().unwrap_or(&payload["tool_input"]);
        let changes = match text(&payload, &["tool_name"]).unwrap_or_default() {
            _ if name == Some("afterFileEdit") => file_changes(&payload, &cwd),
            "Edit" | "MultiEdit" | "Write" | "StrReplace" | "replace" | "write_file" => file_changes(input, &cwd),
            "apply_patch" | "ApplyPatch" => {
                let patch = text(input, &["command", "input", "patch"]).or(input.as_str());
                patch.map(|patch| codex::changes(patch, &cwd))
            }
            "Delete" => path_in(input, &cwd).map(|path| vec![Change::Delete { path }]),
            _ => return Ok(None),
        };
        let changes = changes
            .ok_or_else(|| Error::Request(format!("the tool's input is not in a shape that {host} documents")))?;
        let original = text(&payload["tool_response"], &["originalFile"]).map(str::to_owned);
        Ok(Some(Self { host, is_after, cwd, project, changes, original }))
    }
}

/// The first of these fields that is a string.
fn text<'a>(object: &'a Value, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|name| object.get(name)?.as_str())
}

fn path_in(input: &Value, cwd: &Path) -> Option<PathBuf> {
    text(input, &["file_path", "path"]).filter(|path| !path.is_empty()).map(|path| cwd.join(path))
}

fn file_changes(input: &Value, cwd: &Path) -> Option<Vec<Change>> {
    let path = path_in(input, cwd)?;
    if let Some(content) = text(input, &["content", "contents"]) {
        return Some(vec![Change::Write { path, content: content.into() }]);
    }
    let replacement = |edit: &Value| {
        let is_set = |name: &str| edit[name] == true || edit[name] == "true";
        let expected = edit["expected_replacements"].as_u64().unwrap_or(1) as usize;
        Some(Change::Replace(Replacement::new(
            path.clone(),
            text(edit, &["old_string"])?,
            text(edit, &["new_string"])?,
            (!is_set("replace_all") && !is_set("allow_multiple")).then_some(expected),
        )))
    };
    let edits = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
    edits.iter().map(replacement).collect()
}
