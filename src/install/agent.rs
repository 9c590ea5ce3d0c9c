//! An agent host's project settings: the MCP server, and the hook on its own edit tools.

use serde_json::{Value, json};

use super::Installed;
use crate::Workspace;
use crate::hook::Host;
use crate::host::is_on_path;
use crate::model::{Action, Error, Operation, Order, Request, Result};

/// A settings file, and what it should hold.
struct Settings {
    path: &'static str,
    entries: Vec<Entry>,
}

enum Entry {
    /// A value at this JSON Pointer. One that is there already stays.
    Member(&'static str, Value),
    /// An item of the list for this event, unless one runs editgate's hook already.
    Hook(&'static str, Value),
}

/// Adds the server and the hook to the settings of `host` in the root.
pub fn agent(workspace: &Workspace, host: Host) -> Result<Installed> {
    let mut edits = Vec::new();
    for file in settings(host) {
        edits.extend(file.operations(workspace)?);
    }
    let request = Request { order: Order::Sequential, ..Request::new(edits) };
    let outcome = (!request.edits.is_empty()).then(|| workspace.apply(request)).transpose()?;
    let mut advice = Vec::new();
    if outcome.as_ref().is_some_and(|outcome| outcome.success) {
        if workspace.root() != workspace.disk().base() {
            advice.push(format!("these are the settings of {}", workspace.root().display()));
        }
        advice.push(next_step(host).into());
    }
    if !is_on_path("editgate") {
        advice.push("editgate is not on the PATH, where these settings look for it".into());
    }
    Ok(Installed { outcome, advice })
}

fn settings(host: Host) -> Vec<Settings> {
    let file = |path, entries| Settings { path, entries };
    let command = format!("editgate hook {host}");
    let hook = |event, matcher: &str, command: &str, timeout: u32| {
        let hooks = [json!({ "type": "command", "command": command, "timeout": timeout })];
        Entry::Hook(event, json!({ "matcher": matcher, "hooks": hooks }))
    };
    let server = |server| Entry::Member("/mcpServers/editgate", server);
    let plain = json!({ "command": "editgate", "args": ["mcp"] });
    let typed = |args: &[&str]| json!({ "type": "stdio", "command": "editgate", "args": args });
    match host {
        Host::Claude => vec![
            file(".mcp.json", vec![server(typed(&["mcp"]))]),
            file(".claude/settings.json", vec![hook("PreToolUse", "Edit|MultiEdit|Write", &command, 30)]),
        ],
        Host::Codex => vec![
            file(
                ".codex/config.toml",
                vec![
                    Entry::Member("/mcp_servers/editgate/command", plain["command"].clone()),
                    Entry::Member("/mcp_servers/editgate/args", plain["args"].clone()),
                ],
            ),
            file(".codex/hooks.json", vec![hook("PreToolUse", "apply_patch", &command, 30)]),
        ],
        Host::Gemini => {
            // Gemini takes a shell's "not found" for a denial, which would stop every edit of a
            // colleague who has no editgate. Windows PowerShell has no `||`, and exits 1 by itself.
            let command = if cfg!(windows) { command } else { command + " || exit 1" };
            let hook = hook("BeforeTool", "^(replace|write_file)$", &command, 30_000);
            vec![file(".gemini/settings.json", vec![server(plain), hook])]
        }
        Host::Cursor => {
            let hook = |event| Entry::Hook(event, json!({ "command": command, "matcher": "Write" }));
            let version = Entry::Member("/version", 1.into());
            vec![
                // Cursor does not promise to start a server in the project.
                file(".cursor/mcp.json", vec![server(typed(&["mcp", "--root", "${workspaceFolder}"]))]),
                file(".cursor/hooks.json", vec![version, hook("preToolUse"), hook("postToolUse")]),
            ]
        }
    }
}

fn next_step(host: Host) -> &'static str {
    match host {
        Host::Claude => "restart Claude Code, and approve the editgate server when it asks",
        Host::Codex => "restart Codex, trust this project, and trust the hook in /hooks",
        Host::Gemini => "restart Gemini CLI, and trust this folder",
        Host::Cursor => "enable the editgate server in Cursor's settings, under MCP",
    }
}

impl Settings {
    fn operations(self, workspace: &Workspace) -> Result<Vec<Operation>> {
        let path = workspace.as_typed(self.path);
        let text = workspace.text(path.as_ref()).filter(|text| !text.trim().is_empty());
        let is_toml = self.path.ends_with(".toml");
        let present = text.as_deref().map_or(Ok(Value::Null), |text| parse(text, is_toml));
        let missing = present.and_then(|present| {
            let entries = self.entries.into_iter();
            entries.filter_map(|entry| entry.missing_from(&present).transpose()).collect()
        });
        let missing: Vec<_> =
            missing.map_err(|cause| Error::Config(format!("{} cannot be used; mend it first: {cause}", self.path)))?;
        let sets = missing.into_iter().map(|(key, value)| Action::Set { key, value });
        let start = match text {
            Some(_) => None,
            None if is_toml => Some("[mcp_servers.editgate]\n"),
            None => Some("{\n}\n"),
        };
        let start = start.map(|text| Action::Write { new_text: text.into(), executable: None });
        Ok(start.into_iter().chain(sets).map(|action| Operation::new(&path, action)).collect())
    }
}

/// The cause quotes nothing, since settings hold keys and tokens.
fn parse(text: &str, is_toml: bool) -> Result<Value, String> {
    if is_toml {
        let table: toml::Table = toml::from_str(text).map_err(|error| error.message().to_owned())?;
        serde_json::to_value(table).map_err(|error| error.to_string())
    } else {
        jsonc_parser::parse_to_serde_value(text, &Default::default()).map_err(|error| error.to_string())
    }
}

impl Entry {
    /// The key to set, and its value.
    fn missing_from(self, settings: &Value) -> Result<Option<(String, Value)>, String> {
        Ok(match self {
            Self::Member(key, value) => {
                // A server of this name is the user's own, whatever its fields are.
                let owner = key.split_inclusive("editgate").next().unwrap_or(key);
                settings.pointer(owner).is_none_or(Value::is_null).then(|| (key.into(), value))
            }
            Self::Hook(event, item) => match &settings["hooks"][event] {
                hooks if runs_the_hook(hooks) => None,
                Value::Null => Some((format!("/hooks/{event}"), vec![item].into())),
                Value::Array(_) => Some((format!("/hooks/{event}/-"), item)),
                _ => return Err(format!("hooks.{event} is not a list")),
            },
        })
    }
}

fn runs_the_hook(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(runs_the_hook),
        Value::Object(fields) => fields.values().any(runs_the_hook),
        Value::String(command) => command.split_once("editgate").is_some_and(|(_, rest)| rest.contains(" hook ")),
        _ => false,
    }
}
