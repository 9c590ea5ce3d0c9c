//! `install HOST`, and which settings a hook goes by.

mod common;

use common::Sandbox;
use serde_json::{Value, json};

const HOSTS: [&str; 4] = ["claude", "codex", "gemini", "cursor"];

#[test]
fn installing_twice_is_installing_once_and_can_be_undone() {
    for host in HOSTS {
        let sandbox = Sandbox::new([("a.txt", "")]);
        let before = sandbox.tree();
        sandbox.run(&format!("install {host}"), "").exits(0);
        let once = sandbox.tree();
        let text = String::from_utf8(once.values().flatten().copied().collect()).unwrap();
        assert!(text.contains(&format!("editgate hook {host}")) && text.contains("\"mcp\""), "{text}");
        sandbox.run("check", "").exits(0);
        assert!(sandbox.run(&format!("install {host}"), "").exits(0).stdout.contains("already"));
        assert_eq!(sandbox.tree(), once);
        sandbox.run("undo", "").exits(0);
        assert_eq!(sandbox.tree(), before);
    }
}

#[test]
fn every_line_that_was_there_stays() {
    let gemini = "{\r\n\t// mine\r\n\t\"hooks\": {\r\n\t\t\"BeforeTool\": [\r\n\t\t\t{\"hooks\": []} /* too */\r\n\t\t]\r\n\t}\r\n}";
    let codex = "# mine\nmodel = \"m\"\n\n[mcp_servers.other]\ncommand = \"o\" # too\n";
    let sandbox = Sandbox::new([(".gemini/settings.json", gemini), (".codex/config.toml", codex)]);
    for (host, path, before) in [("gemini", ".gemini/settings.json", gemini), ("codex", ".codex/config.toml", codex)] {
        sandbox.run(&format!("install {host}"), "").exits(0);
        let after = sandbox.read(path);
        let mut rest = after.chars();
        assert!(before.chars().all(|kept| rest.any(|c| c == kept)), "{after}");
        assert_eq!(after.contains('\r'), !after.replace("\r\n", "").contains('\n'), "{after}");
    }
    let config: toml::Table = sandbox.read(".codex/config.toml").parse().unwrap();
    assert_eq!(config["mcp_servers"]["editgate"]["args"][0].as_str(), Some("mcp"));
}

#[test]
fn the_users_own_set_up_is_not_replaced() {
    let hook = json!({ "hooks": { "PreToolUse": [{ "hooks": [{ "command": "\"/opt/editgate\" hook claude" }] }] } });
    let sandbox = Sandbox::new([
        (".claude/settings.json", hook.to_string()),
        (".mcp.json", json!({ "mcpServers": { "editgate": { "command": "uvx" } } }).to_string()),
    ]);
    assert!(sandbox.run("install claude", "").exits(0).stdout.contains("already"));
}

#[test]
fn broken_settings_are_left_alone() {
    for (settings, status) in [("{\"model\": ", 2), ("{\"hooks\": 3}", 1), ("{\"hooks\": {\"PreToolUse\": {}}}", 2)] {
        let sandbox = Sandbox::new([(".claude/settings.json", settings)]);
        let before = sandbox.tree();
        sandbox.run("install claude", "").exits(status);
        assert_eq!(sandbox.tree(), before);
    }
}

fn denial(sandbox: &Sandbox, cwd: &str, path: &str, content: &str) -> Option<Value> {
    let event = json!({
        "hook_event_name": "PreToolUse",
        "transcript_path": null,
        "cwd": sandbox.path(cwd),
        "tool_name": "Write",
        "tool_input": { "file_path": sandbox.path(path), "content": content },
    });
    let run = sandbox.run("hook claude", event.to_string()).exits(0);
    (!run.stdout.is_empty()).then(|| run.json())
}

#[test]
fn a_hook_goes_by_the_repository_that_holds_the_file() {
    let sandbox = Sandbox::new([
        ("one/.git/HEAD", ""),
        ("one/editgate.toml", "protect = [\"vendor\"]\nexclude = [\"/bad.json\"]\n"),
        ("one/sub/a.txt", ""),
        ("one/vendor/.git", ""),
        ("one/tree/.git", ""),
        ("one/tree/editgate.toml", "exclude = [\"/bad.json\"]\n"),
        ("two/.git/HEAD", ""),
        ("two/editgate.toml", "protect = [\"/a.txt\"]\n"),
    ]);
    for (path, is_denied) in [
        ("one/bad.json", false),
        ("one/sub/bad.json", true),
        ("one/tree/bad.json", false),
        ("one/vendor/a.txt", true),
        ("two/a.txt", true),
        ("nowhere/new/a.json", true),
    ] {
        assert_eq!(denial(&sandbox, "one/sub", path, "[").is_some(), is_denied, "{path}");
    }
    assert!(!sandbox.state().exists(), "a hook leaves no trace");
}
