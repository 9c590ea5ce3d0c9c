//! Input past each limit is refused with a clear message, in bounded memory and processor time.

#![cfg(unix)]

mod common;

use std::fs::File;

use common::{EDITGATE, Run, Sandbox, finish, replace};
use serde_json::{Value, json};

const MIB: u64 = 1 << 20;
const CAPS: &str = "ulimit -v 1048576; ulimit -t 60";

/// Runs editgate with 1 GiB of address space and a minute of processor time.
fn capped(sandbox: &Sandbox, args: &str, stdin: &str) -> Run {
    finish(sandbox.command("sh").args(["-c", &format!("{CAPS}; exec \"$0\" {args}"), EDITGATE]), stdin)
}

fn request(edits: impl Into<Value>) -> String {
    json!({ "edits": edits.into() }).to_string()
}

/// A file one byte past 256 MiB that takes no room on the disk.
fn oversize(sandbox: &Sandbox, path: &str) {
    File::create(sandbox.path(path)).unwrap().set_len(256 * MIB + 1).unwrap();
}

#[track_caller]
fn says(run: &Run, words: &[&str]) {
    let output = format!("{}{}", run.stdout, run.stderr);
    assert!(words.iter().all(|word| output.contains(word)) && output.len() < 2000, "{output:.2000}");
}

#[track_caller]
fn refuses(files: &[(&str, &str)], request: &str, status: i32, words: &[&str]) {
    let sandbox = Sandbox::new(files.iter().copied());
    let before = sandbox.tree();
    says(&capped(&sandbox, "apply -", request).exits(status), words);
    assert!(sandbox.tree() == before, "a refusal must not write");
}

#[test]
fn a_file_that_is_too_large() {
    let sandbox = Sandbox::new([("a.txt", "a\n"), ("z.json", "[\n")]);
    oversize(&sandbox, "big.json");
    let edits = request([replace("a.txt", "a", "b"), replace("big.json", "a", "b")]);
    says(&capped(&sandbox, "apply -", &edits).exits(1), &["too_large", "256 MiB"]);
    assert_eq!(sandbox.read("a.txt"), "a\n");
    says(&capped(&sandbox, "check --format json", "").exits(1), &["too_large", "256 MiB", "z.json"]);
}

#[test]
fn a_file_that_would_grow_too_large() {
    let text = "a\n".repeat(20_000);
    let long = "b".repeat(100_000);
    let literal = json!({ "path": "a.txt", "old_text": "a", "new_text": long, "replace_all": true });
    let pattern =
        json!({ "path": "a.txt", "action": "replace_regex", "pattern": "a", "new_text": long, "replace_all": true });
    let groups =
        json!({ "path": "a.txt", "action": "replace_regex", "pattern": "(?s).+", "new_text": "$0".repeat(50_000) });
    for edit in [literal, pattern, groups] {
        refuses(&[("a.txt", &text)], &request([edit]), 1, &["too_large", "256 MiB"]);
    }
}

#[test]
fn a_request_that_is_too_large() {
    let sandbox = Sandbox::new([("a.txt", "a\n")]);
    oversize(&sandbox, "request");
    for args in ["apply request", "apply - < request"] {
        says(&capped(&sandbox, args, "").exits(2), &["256 MiB"]);
    }
}

#[test]
fn too_many_operations() {
    refuses(&[("a", "a\n")], &request(vec![replace("a", "a", "b"); 100_001]), 2, &["100000 operations"]);
}

#[test]
fn too_many_passes_over_a_large_file() {
    let edit = json!({ "path": "a.txt", "old_text": "b", "new_text": "c", "match_policy": "bounded_levenshtein" });
    refuses(&[("a.txt", &"a\n".repeat(8 << 20))], &request(vec![edit; 5000]), 1, &["too_large", "split the batch"]);
}

#[test]
fn too_many_places() {
    let edit = json!({ "path": "a.txt", "old_text": "a", "new_text": "b", "replace_all": true });
    refuses(&[("a.txt", &"a\n".repeat(2_000_001))], &request([edit]), 1, &["too_large", "2000000"]);
}

#[test]
fn a_request_nested_too_deeply() {
    let value = "[".repeat(100_000) + &"]".repeat(100_000);
    let request = format!(r#"{{"edits": [{{"path": "a.json", "action": "set", "key": "a", "value": {value}}}]}}"#);
    refuses(&[("a.json", "{}\n")], &request, 2, &["bad request"]);
}

#[test]
fn a_file_nested_too_deeply() {
    let nested = |opener: &str, closer: &str| format!("{}1{}", opener.repeat(5_000), closer.repeat(5_000));
    let list = nested("[", "]");
    for (path, text) in [
        ("a.json", list.clone()),
        ("a.yaml", list.clone()),
        ("a.toml", format!("a = {list}")),
        ("a.xml", nested("<a>", "</a>")),
        ("a.ts", list.clone()),
        ("a.py", list.clone()),
        ("a.rs", format!("const A: T = {list};")),
        ("a.sql", format!("SELECT {};", nested("(", ")"))),
    ] {
        let edit = json!({ "path": path, "action": "create", "new_text": text });
        refuses(&[], &request([edit]), 1, &["too_large", "nest"]);
    }
}

#[test]
fn a_regular_expression_that_is_too_large() {
    let edit = json!({ "path": "a.txt", "action": "replace_regex", "pattern": r"(\w{1000}){1000}", "new_text": "b" });
    refuses(&[("a.txt", "a\n")], &request([edit]), 2, &["pattern", "limit"]);
}

#[test]
fn a_distance_that_is_too_large() {
    let mut edit = replace("a.txt", "a", "b");
    edit["match_policy"] = "bounded_levenshtein".into();
    edit["max_distance"] = 33.into();
    refuses(&[("a.txt", "a\n")], &request([edit]), 2, &["max_distance", "32"]);
}

#[test]
fn ordinary_edits_fit_under_the_caps() {
    let files = [
        ("a.json", "[80]\n", ""),
        ("a.yaml", "port: 80\n", "# note\n"),
        ("a.toml", "port = 80\n", "# note\n"),
        ("a.html", "<p>80</p>\n", "<div><b>a</b></div>\n"),
        ("a.ts", "let port = 80;\n", "f(a, [b.c + 1], { d: () => e });\n"),
        ("a.py", "port = 80\n", "f(a, [b.c + 1], d=e)\n"),
        ("a.rs", "const PORT: u16 = 80;\n", "fn f(a: &A) -> B { a.b(c + 1) }\n"),
        ("a.sql", "SELECT 80;\n", "SELECT a, b + 1 FROM t WHERE c;\n"),
    ]
    .map(|(path, first, rest)| (path, first.to_owned() + &rest.repeat(10_000)));
    let sandbox = Sandbox::new(files.clone());
    let edits = files.each_ref().map(|(path, _)| replace(path, "80", "81"));
    let reply = capped(&sandbox, "apply --json -", &request(edits)).exits(0).json();
    assert!(reply["validations"].as_array().unwrap().iter().all(|file| file["status"] == "valid"), "{reply}");
    assert!(files.iter().all(|(path, text)| sandbox.read(path) == text.replace("80", "81")));
    capped(&sandbox, "check", "").exits(0);
    capped(&sandbox, "undo", "").exits(0);
}
