//! The server, driven by the official client and by lines that no client should send.

mod common;

use common::{EDITGATE, Sandbox, replace};
use rmcp::RoleClient;
use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RunningService};
use serde_json::{Value, json};

struct Client(
    RunningService<RoleClient, ()>,
    #[expect(dead_code, reason = "it is killed on drop")] tokio::process::Child,
);

impl Client {
    async fn start(sandbox: &Sandbox, args: &str, lifecycle: ClientLifecycleMode) -> Self {
        let mut command = tokio::process::Command::from(sandbox.command(EDITGATE));
        let pipe = std::process::Stdio::piped;
        command.args(args.split(' ')).stdin(pipe()).stdout(pipe()).kill_on_drop(true);
        let mut server = command.spawn().unwrap();
        let pipes = (server.stdout.take().unwrap(), server.stdin.take().unwrap());
        Self(().serve_with_lifecycle(pipes, lifecycle).await.unwrap(), server)
    }

    async fn new(sandbox: &Sandbox, args: &str) -> Self {
        Self::start(sandbox, args, ClientLifecycleMode::Initialize).await
    }

    /// The reply's text, as an error if it is a tool error.
    async fn call(&self, tool: &'static str, arguments: Value) -> Result<String, String> {
        let call = CallToolRequestParams::new(tool).with_arguments(arguments.as_object().unwrap().clone());
        let result = self.0.call_tool(call).await.unwrap();
        let text = result.content[0].as_text().unwrap().text.clone();
        if result.is_error == Some(true) { Err(text) } else { Ok(text) }
    }

    async fn edit(&self, path: &str, old: &str, new: &str) -> Result<String, String> {
        self.call("edit", json!({ "edits": [replace(path, old, new)] })).await
    }

    async fn tools(&self) -> Value {
        serde_json::to_value(self.0.list_all_tools().await.unwrap()).unwrap()
    }
}

#[tokio::test]
async fn clients_of_both_generations_edit_retry_check_and_undo() {
    let discover = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
    for lifecycle in [ClientLifecycleMode::Initialize, discover] {
        let sandbox = Sandbox::new([("a.json", "[1, 2]\n"), ("b.json", "[1,]\n")]);
        let before = sandbox.tree();
        let client = Client::start(&sandbox, "mcp", lifecycle).await;
        assert!(client.edit("a.json", "]", "").await.unwrap_err().contains("a.json:1"));
        assert!(client.call("edit", json!({ "edit": [] })).await.unwrap_err().contains("`edits`"));

        let create = json!({ "path": "n.txt", "action": "create", "new_text": "x".repeat(600) });
        let refusal = client.call("edit", json!({ "edits": [create, replace("a.json", "9", "3")] })).await;
        let id = refusal.unwrap_err().split("\"retry\": \"").nth(1).unwrap()[..6].to_owned();
        client.call("edit", json!({ "retry": id, "edits": [{ "index": 1, "old_text": "2" }] })).await.unwrap();
        let patch = "--- a/a.json\n+++ b/a.json\n@@ -1 +1 @@\n-[1, 3]\n+[1, 4]\n";
        client.call("apply_patch", json!({ "input": patch })).await.unwrap();
        assert_eq!(sandbox.read("a.json"), "[1, 4]\n");

        assert!(client.call("check", json!({})).await.unwrap_err().contains("\"fix\": true repairs"));
        client.call("check", json!({ "paths": "b.json", "fix": true })).await.unwrap();
        for _ in 0..3 {
            client.call("undo", json!({})).await.unwrap();
        }
        assert_eq!(sandbox.tree(), before);
    }
}

#[tokio::test]
async fn undo_passes_over_another_agents_work() {
    let sandbox = Sandbox::new([("a.txt", "a"), ("b.txt", "b")]);
    let (one, other) = (Client::new(&sandbox, "mcp").await, Client::new(&sandbox, "mcp").await);
    one.edit("a.txt", "a", "A").await.unwrap();
    other.edit("b.txt", "b", "B").await.unwrap();
    one.call("undo", json!({})).await.unwrap();
    one.call("undo", json!({})).await.unwrap_err();
    assert_eq!([sandbox.read("a.txt"), sandbox.read("b.txt")], ["a", "B"]);
}

#[tokio::test]
async fn an_agent_cannot_loosen_or_leave_its_gate() {
    let config = "[checks]\nno = [\"git\", \"no-such-command\"]\n";
    let sandbox = Sandbox::new([("in/editgate.toml", config), ("in/a.txt", "a"), ("out.json", "[private")]);
    let client = Client::new(&sandbox, "mcp --root in").await;
    assert!(client.edit("editgate.toml", "git", "rm").await.unwrap_err().contains("protected"));
    for path in ["../out.json", ".."] {
        assert!(client.call("check", json!({ "paths": [path] })).await.unwrap_err().contains("out of the root"));
    }
    let checked = json!({ "edits": [replace("a.txt", "a", "b")], "checks": ["no"] });
    assert!(client.call("edit", checked.clone()).await.unwrap_err().contains("--allow-checks"));
    assert!(client.tools().await[0]["inputSchema"]["properties"]["checks"].is_null());

    let client = Client::new(&sandbox, "mcp --root in --allow-checks").await;
    assert_eq!(client.tools().await[0]["inputSchema"]["properties"]["checks"]["items"]["enum"], json!(["no"]));
    assert!(client.call("edit", checked).await.unwrap_err().contains("check_failed"));
}

#[tokio::test]
async fn the_tools_list_small_and_plain() {
    let sandbox = Sandbox::new([("a.txt", "a")]);
    let listed = Client::new(&sandbox, "mcp --allow-checks").await.tools().await.to_string();
    assert!(listed.len() <= 5000, "{} bytes", listed.len());
    let args = "mcp --tools edit_file,write_from_line,batch_edit_blocks,advanced_file_editor";
    let client = Client::new(&sandbox, args).await;
    let listed = listed + &client.tools().await.to_string();
    assert!(!["$ref", "oneOf", "anyOf", "allOf", "\"type\":["].iter().any(|word| listed.contains(word)));
    assert!(client.0.call_tool(CallToolRequestParams::new("edit")).await.is_err());
}

#[tokio::test]
async fn a_long_reply_is_cut_and_keeps_its_point() {
    let sandbox = Sandbox::new([("a.txt", "a\n")]);
    let client = Client::new(&sandbox, "mcp --tools edit,write_from_line").await;
    let text = "é line\n".repeat(30_000);
    let request = json!({ "edits": [replace("a.txt", "a", &text)], "dry_run": true });
    let reply = client.call("edit", request).await.unwrap();
    assert!(reply.len() < 34_000 && reply.contains("more bytes]") && reply.ends_with("nothing was written"));
    let request = json!({ "path": "a.txt", "startLine": 1, "content": text });
    let reply = client.call("write_from_line", request).await.unwrap();
    assert!(reply.len() < 34_000);
    assert_eq!(serde_json::from_str::<Value>(&reply).unwrap()["newLineCount"], 30_000);
}

fn hello() -> Value {
    let client = json!({ "name": "test", "version": "0" });
    let params = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    json!({ "jsonrpc": "2.0", "id": "hello", "method": "initialize", "params": params })
}

/// The replies to `lines`, which follow a handshake. The input ends right after them.
#[track_caller]
fn exchange(sandbox: &Sandbox, args: &str, lines: &[String]) -> Vec<Value> {
    let run = sandbox.run(args, format!("noise\n{}\n{}", hello(), lines.join("\n"))).exits(0);
    run.stdout.lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn call(id: impl std::fmt::Display, arguments: impl std::fmt::Display) -> String {
    format!(r#"{{"method":"tools/call","params":{{"name":"edit","arguments":{arguments}}},"jsonrpc":"2.0","id":{id}}}"#)
}

#[test]
fn every_request_with_an_id_is_answered() {
    let sandbox = Sandbox::new([("a.txt", "a")]);
    let lines = [
        "{".into(),
        String::new(),
        r#"{"jsonrpc":"2.0","id":9,"result":{}}"#.into(),
        r#"{"jsonrpc":"2.0","method":"notifications/unheard-of","params":7}"#.into(),
        call(1, r#"{"path":"a.txt","old_text":"a","new_text":"\ud83d"}"#),
        call(2, "[".repeat(5000) + &"]".repeat(5000)),
        call(3, "7"),
        r#"{"jsonrpc":"2.0","id":4,"method":"unheard/of"}"#.into(),
        r#"{"id":5}"#.into(),
        r#"{"jsonrpc":"2.0","id":6,"method":"tools/call","params":{"na"#.into(),
        call(7, replace("a.txt", "a", "b")),
    ];
    let mut replies = exchange(&sandbox, "mcp", &lines);
    replies.sort_by_key(|reply| reply["id"].as_u64());
    let failed: Vec<_> = replies.iter().map(|reply| reply.get("error").is_some()).collect();
    assert_eq!(failed, [true, true, true, true, true, true, false], "{replies:?}");
    assert_eq!(sandbox.read("a.txt"), "b");
}

#[test]
fn numbers_keep_their_digits() {
    let sandbox = Sandbox::new([("a.json", "{}")]);
    let ids = ["1.5", "123456789012345678901234567890", "9007199254740993"];
    let set = |id| format!(r#"{{"path":"a.json","action":"set","key":"/k{id}","value":[1.10,{id}]}}"#);
    let replies = exchange(&sandbox, "mcp", &ids.map(|id| call(id, set(id))));
    assert_eq!(replies.iter().map(|reply| reply["id"].to_string()).collect::<Vec<_>>(), ids);
    let text: String = sandbox.read("a.json").split_whitespace().collect();
    assert!(ids.iter().all(|id| text.contains(&format!("[1.10,{id}]"))), "{text}");
}

#[test]
fn calls_run_in_order_though_the_input_has_ended() {
    let sandbox = Sandbox::new([("a.txt", "<0>")]);
    let step = |n| call(n, replace("a.txt", &format!("<{n}>"), &format!("<{}>", n + 1)));
    assert_eq!(exchange(&sandbox, "mcp", &(0..300).map(step).collect::<Vec<_>>()).len(), 300);
    assert_eq!(sandbox.read("a.txt"), "<300>");
}

#[test]
#[cfg(unix)]
fn a_call_that_has_begun_finishes_and_one_that_waits_can_be_cancelled() {
    use std::io::{BufRead, BufReader, Write};
    use std::process::Stdio;

    let config = "[checks]\nwait = [\"sh\", \"-c\", \"echo > ../begun; cat ../go\"]\n";
    let sandbox = Sandbox::new([("editgate.toml", config), ("a.txt", "a"), ("b.txt", "b")]);
    common::finish(sandbox.command("mkfifo").args(["../begun", "../go"]), "").exits(0);
    let mut command = sandbox.command(EDITGATE);
    command.args(["mcp", "--allow-checks"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut server = command.spawn().unwrap();
    let (mut input, output) = (server.stdin.take().unwrap(), server.stdout.take().unwrap());
    let slow = json!({ "edits": [replace("a.txt", "a", "A")], "checks": ["wait"] });
    writeln!(input, "{}\n{}", hello(), call(1, slow)).unwrap();
    sandbox.read("../begun");

    let cancel = |id| json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": id } });
    let ping = json!({ "jsonrpc": "2.0", "id": 3, "method": "ping" });
    writeln!(input, "{}\n{}\n{}\n{ping}", call(2, replace("b.txt", "b", "B")), cancel(1), cancel(2)).unwrap();
    assert!(BufReader::new(output).lines().nth(1).unwrap().unwrap().contains("\"id\":3"));
    drop(input);
    sandbox.write("../go", "");
    assert!(server.wait().unwrap().success());
    assert_eq!([sandbox.read("a.txt"), sandbox.read("b.txt")], ["A", "b"]);
    assert_eq!(sandbox.run("log --json", "").json()[0]["outcome"], "committed");
}

#[test]
#[cfg(unix)]
fn the_home_folder_is_served_only_by_name() {
    let sandbox = Sandbox::new([(".git/HEAD", ""), ("project/a.txt", "")]);
    let start = |folder: &str, args: &[&str]| {
        let mut command = sandbox.command(EDITGATE);
        command.env("HOME", sandbox.root()).env_remove("CLAUDE_PROJECT_DIR");
        common::finish(command.current_dir(sandbox.path(folder)).args(args), "")
    };
    assert!(start(".", &["mcp"]).exits(2).stderr.contains("--root"));
    start("/", &["mcp"]).exits(2);
    start(".", &["mcp", "--root", "."]).exits(0);
    start("project", &["mcp"]).exits(0);
}

#[tokio::test]
async fn a_dollar_sign_before_a_python_group_is_text() {
    let sandbox = Sandbox::new([("a.txt", "price\n")]);
    let client = Client::new(&sandbox, "mcp --tools advanced_file_editor").await;
    let request = json!({ "path": "a.txt", "action": "replace_regex", "regex_pattern": "(price)", "replacement_content": r"$\1", "confirm": true });
    client.call("advanced_file_editor", request).await.unwrap();
    assert_eq!(sandbox.read("a.txt"), "$price\n");
}
