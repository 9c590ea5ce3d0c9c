//! The lock, the journal, undo, retry and project checks.

mod common;

use std::fs;

use common::{EDITGATE, Sandbox, finish, replace};
use editgate::{Code, Operation, Request, Workspace};
use serde_json::{Value, json};

fn id(reply: &Value) -> &str {
    reply["transaction_id"].as_str().unwrap()
}

fn state_folder(sandbox: &Sandbox) -> std::path::PathBuf {
    fs::read_dir(sandbox.state()).unwrap().next().unwrap().unwrap().path()
}

#[test]
fn twenty_writers_all_land() {
    let sandbox = Sandbox::new([("n.txt", (0..20).map(|n| format!("<{n}> old\n")).collect::<String>())]);
    std::thread::scope(|scope| {
        for n in 0..20 {
            let sandbox = &sandbox;
            scope.spawn(move || {
                sandbox.apply(json!([replace("n.txt", &format!("<{n}> old"), &format!("<{n}> new"))])).exits(0)
            });
        }
    });
    assert_eq!(sandbox.read("n.txt").matches("new").count(), 20);
}

#[cfg(target_os = "linux")]
#[test]
fn a_waiting_writer_gives_up_and_names_the_holder() {
    let sandbox = Sandbox::new([("n.txt", "a\n")]);
    let lock = fs::File::open(sandbox.root()).unwrap();
    lock.lock().unwrap();
    let run = finish(
        sandbox.command(EDITGATE).args(["replace", "n.txt", "--old=a", "--new=b"]).env("EDITGATE_LOCK_WAIT", "0.05"),
        "",
    )
    .exits(1);
    assert!(run.stdout.contains(&format!("busy: process {}", std::process::id())), "{run:?}");
}

#[test]
fn undo_walks_back_and_is_itself_undoable() {
    let sandbox = Sandbox::new([("n.txt", "one\n")]);
    let [_, second] =
        [("one", "two"), ("two", "three")].map(|(old, new)| sandbox.apply(json!([replace("n.txt", old, new)])).json());
    let undo = sandbox.run("undo --json", "").json();
    assert_eq!((sandbox.read("n.txt").as_str(), &undo["undone"]), ("two\n", &second["transaction_id"]));
    assert_eq!(
        sandbox.run(&format!("undo --json {}", id(&second)), "").exits(1).json()["rejected"][0]["code"],
        "already_applied"
    );
    sandbox.run(&format!("undo {}", id(&undo)), "").exits(0);
    for text in ["three\n", "two\n"] {
        assert_eq!(sandbox.read("n.txt"), text);
        sandbox.run("undo", "").exits(0);
    }
    assert_eq!(sandbox.read("n.txt"), "one\n");
    sandbox.run("undo", "").exits(1);
}

#[test]
fn undo_refuses_the_whole_batch_if_one_file_has_changed() {
    let sandbox = Sandbox::new([("a.txt", "old\n"), ("b.txt", "old\n")]);
    sandbox.apply(json!([replace("a.txt", "old", "new"), replace("b.txt", "old", "new")])).exits(0);
    sandbox.write("b.txt", "typed by hand\n");
    let before = sandbox.tree();
    assert_eq!(sandbox.run("undo --json", "").exits(1).json()["rejected"][0]["code"], "stale");
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn the_log_has_transactions_and_refusals_but_no_text() {
    let sandbox = Sandbox::new([("n.txt", "private words\n")]);
    let done = sandbox
        .apply(json!([{ "path": "n.txt", "old_text": "words", "new_text": "things", "label": "reword" }]))
        .json();
    sandbox.apply(json!([replace("n.txt", "private thongs", "x")])).exits(1);
    let run = sandbox.run("log --json", "").exits(0);
    let summary =
        |entry: &Value| json!([entry["id"], entry["interface"], entry["outcome"], entry["paths"], entry["labels"]]);
    let log: Vec<_> = run.json().as_array().unwrap().iter().map(summary).collect();
    assert_eq!(
        log,
        [json!([null, "cli", "refused", ["n.txt"], []]), json!([id(&done), "cli", "committed", ["n.txt"], ["reword"]])]
    );
    assert!(!run.stdout.contains("private"));
}

#[test]
fn the_journal_keeps_the_last_200_transactions_and_no_more_than_400() {
    let sandbox = Sandbox::new([("n.txt", "<0>\n")]);
    for n in 0..410 {
        sandbox.apply(json!([replace("n.txt", &format!("<{n}>"), &format!("<{}>", n + 1))])).exits(0);
    }
    assert_eq!(sandbox.run("log --json", "").json().as_array().unwrap().len(), 210);
    (0..12).for_each(|_| drop(sandbox.run("undo", "").exits(0)));
    assert_eq!(sandbox.read("n.txt"), "<398>\n");
}

#[test]
fn a_journal_with_a_torn_tail_opens() {
    let sandbox = Sandbox::new([("n.txt", "one\n")]);
    sandbox.apply(json!([replace("n.txt", "one", "two")])).exits(0);
    let path = state_folder(&sandbox).join("journal");
    let whole = fs::read(&path).unwrap();
    for torn in
        [[&whole[..], b"T 300 4 00"].concat(), [&whole[..], &[0; 100]].concat(), whole[..whole.len() - 9].to_vec()]
    {
        fs::write(&path, torn).unwrap();
        assert_eq!(sandbox.run("log --json", "").json()[0]["outcome"], "committed");
        assert_eq!(fs::read(&path).unwrap(), whole);
    }
    fs::write(&path, "editgate journal 2\n").unwrap();
    assert!(sandbox.apply(json!([replace("n.txt", "two", "three")])).exits(2).stderr.contains("upgrade"));
}

/// `fixtures/journals/N` has a journal of format N and the files as its last transaction left them.
#[cfg(unix)]
#[test]
fn a_journal_of_every_released_format_opens_whole() {
    let fixture = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/journals/1");
    let files = |side: &str| {
        toml::from_str::<toml::Table>(&fs::read_to_string(fixture.join("files.toml")).unwrap()).unwrap()[side].clone()
    };
    let sandbox_of = |side| {
        Sandbox::new(
            files(side)
                .as_table()
                .unwrap()
                .iter()
                .map(|(path, text)| (path.clone(), text.as_str().unwrap().to_owned())),
        )
    };
    let sandbox = sandbox_of("after");
    sandbox.run("undo", "").exits(1);
    fs::remove_file(state_folder(&sandbox).join("refusals")).unwrap();
    for name in ["journal", "refusals"] {
        fs::copy(fixture.join(name), state_folder(&sandbox).join(name)).unwrap();
    }
    let log = sandbox.run("log --json", "").json();
    let outcomes: Vec<_> = log.as_array().unwrap().iter().map(|entry| entry["outcome"].as_str().unwrap()).collect();
    assert_eq!(outcomes, ["committed", "committed", "refused", "refused", "rolled_back", "committed", "committed"]);
    while sandbox.run("undo", "").status == 0 {}
    assert_eq!(sandbox.tree(), sandbox_of("before").tree());
    assert_eq!(fs::read_link(sandbox.path("link")).unwrap().to_str(), Some("a.json"));
}

#[test]
fn one_wrong_operation_in_fifty_is_mended_by_one_field() {
    let sandbox = Sandbox::new([("sub/n.txt", (0..50).map(|n| format!("<{n}> old\n")).collect::<String>())]);
    fs::create_dir(sandbox.path(".git")).unwrap();
    let mut edits: Vec<_> =
        (0..50).map(|n| replace("sub/n.txt", &format!("<{n}> old"), &format!("<{n}> new"))).collect();
    edits[7]["old_text"] = "<7> odl".into();
    let refusal = sandbox.apply(edits.into()).exits(1).json();
    let amendments = json!([{ "index": 7, "old_string": "<7> old" }, { "index": 9, "drop": true }, { "path": "m.txt", "action": "create", "new_text": "" }]);
    let retry = json!({ "retry": refusal["retry_id"], "edits": amendments }).to_string();
    // The batch's paths still start where they did, and the new ones where the retry does.
    let from_below = || finish(sandbox.command(EDITGATE).current_dir(sandbox.path("sub")).args(["apply", "-"]), &retry);
    from_below().exits(0);
    assert_eq!((sandbox.read("sub/n.txt").matches("new").count(), sandbox.read("sub/m.txt")), (49, String::new()));
    assert!(from_below().exits(2).stderr.contains("was applied"));
}

#[test]
fn a_hunk_is_mended_by_a_retry_and_still_matches_whole_lines() {
    let sandbox = Sandbox::new([("n.txt", "port: 8080\nport: 80\n")]);
    let patch = format!("--- a/n.txt\n+++ b/n.txt\n@@ -1 +1 @@\n-prot: 80\n+port: 90 #{}\n", "-".repeat(500));
    let refusal = sandbox.run("apply --json -", patch).exits(1).json();
    let amendment = json!({ "index": 0, "old_text": "port: 80", "new_text": "port: 90" });
    sandbox.run("apply -", json!({ "retry": refusal["retry_id"], "edits": [amendment] }).to_string()).exits(0);
    assert_eq!(sandbox.read("n.txt"), "port: 8080\nport: 90\n");
}

#[test]
fn a_retry_does_not_use_line_numbers_on_a_file_that_has_changed() {
    let sandbox = Sandbox::new([("n.txt", "1\n2\n")]);
    let edits =
        json!([{ "path": "n.txt", "action": "delete_lines", "line": 2 }, replace("n.txt", "zzz", &"x".repeat(500))]);
    let retry =
        json!({ "retry": sandbox.apply(edits).exits(1).json()["retry_id"], "edits": [{ "index": 1, "drop": true }] });
    sandbox.write("n.txt", "0\n1\n2\n");
    assert_eq!(sandbox.run("apply --json -", retry.to_string()).exits(1).json()["rejected"][0]["code"], "stale");
    sandbox.write("n.txt", "1\n2\n");
    sandbox.run("apply -", retry.to_string()).exits(0);
    assert_eq!(sandbox.read("n.txt"), "1\n");
}

#[test]
fn a_retry_does_not_overwrite_a_file_that_has_changed() {
    let sandbox = Sandbox::new([("w.txt", "old\n"), ("n.txt", "1\n")]);
    let edits =
        json!([{ "path": "w.txt", "action": "write", "new_text": "x".repeat(500) }, replace("n.txt", "zzz", "y")]);
    let retry =
        json!({ "retry": sandbox.apply(edits).exits(1).json()["retry_id"], "edits": [{ "index": 1, "drop": true }] });
    sandbox.write("w.txt", "saved since\n");
    assert_eq!(sandbox.run("apply --json -", retry.to_string()).exits(1).json()["rejected"][0]["code"], "stale");
    assert_eq!(sandbox.read("w.txt"), "saved since\n");
}

#[test]
fn a_small_or_partly_saved_batch_gets_no_retry() {
    let sandbox = Sandbox::new([("n.txt", "a\n")]);
    assert_eq!(sandbox.apply(json!([replace("n.txt", "zzz", "b")])).json().get("retry_id"), None);
    let request =
        json!({ "on_error": "skip", "edits": [replace("n.txt", "a", &"b".repeat(600)), replace("n.txt", "zzz", "c")] });
    assert_eq!(sandbox.run("apply --json -", request.to_string()).exits(1).json().get("retry_id"), None);
}

#[test]
fn a_file_that_changes_before_the_rename_is_stale() {
    let sandbox = Sandbox::new([("a.txt", "old\n"), ("b.txt", "old\n")]);
    let request = Request::new(["a.txt", "b.txt"].map(|path| Operation::replace(path, "old", "new")));
    let an_editor_saves = |_: &editgate::Outcome| fs::write(sandbox.path("b.txt"), "own\n").is_ok();
    let outcome = Workspace::open(sandbox.root())
        .unwrap()
        .with_state_dir(sandbox.state())
        .apply_confirmed(request, &an_editor_saves)
        .unwrap();
    assert_eq!((outcome.rejected[0].code, outcome.rejected[0].path.as_str()), (Code::Stale, "b.txt"));
    assert_eq!(sandbox.tree(), Sandbox::new([("a.txt", "old\n"), ("b.txt", "own\n")]).tree());
}

#[cfg(unix)]
#[test]
fn a_project_check_that_fails_or_hangs_rolls_back() {
    let config = r#"check_timeout = 1
        [checks]
        noisy = ["sh", "-c", "seq 500; echo 'n.txt:1: error: no'; seq 500; exit 3"]
        slow = ["sh", "-c", "sleep 60 & wait"]
        absent = ["./no-such-program"]
        fine = ["grep", "-q", "new", "n.txt"]"#;
    let sandbox = Sandbox::new([("editgate.toml", config), ("n.txt", "old\n")]);
    let run = |check: &str| sandbox.run(&format!("replace n.txt --old old --new new --check {check}"), "");
    for (check, says) in
        [("noisy", "n.txt:1: error: no"), ("slow", "was stopped after 1s"), ("absent", "could not start")]
    {
        let reply = run(check).exits(1).stdout;
        assert!(reply.contains("check_failed") && reply.contains(says) && reply.len() < 400, "{reply}");
        assert_eq!(sandbox.read("n.txt"), "old\n");
    }
    assert!(run("unknown").exits(2).stderr.contains("absent, fine, noisy, slow"));
    run("fine").exits(0);
    assert_eq!(sandbox.read("n.txt"), "new\n");
}

#[test]
fn undo_needs_sound_settings() {
    let sandbox = Sandbox::new([("editgate.toml", "exclude = []\n"), ("a.txt", "old\n")]);
    sandbox.apply(json!([replace("a.txt", "old", "new")])).exits(0);
    sandbox.write("editgate.toml", "protekt = []\n");
    assert!(sandbox.run("undo", "").exits(2).stderr.contains("protekt"));
    assert_eq!(sandbox.read("a.txt"), "new\n");
}

#[test]
fn the_state_folder_may_be_named_through_the_root() {
    let sandbox = Sandbox::new([("a.txt", "old\n")]);
    let args = ["replace", "a.txt", "--old=old", "--new=new"];
    finish(sandbox.command(EDITGATE).args(args).env("EDITGATE_STATE_DIR", "../state"), "").exits(0);
    assert!(state_folder(&sandbox).is_dir());
}
