//! Project checks and symlinks that change what a transaction has touched.

#![cfg(unix)]

mod common;

use std::fs;
use std::io::Read;
use std::os::unix::fs::symlink;

use common::{Run, Sandbox, replace};
use serde_json::{Value, json};

/// Applies `edits` with a check that runs `script`.
fn checked(sandbox: &Sandbox, edits: Value, script: &str) -> Run {
    sandbox.write("editgate.toml", format!("checks.it = ['sh', '-c', '{script}']"));
    sandbox.run("apply -", json!({ "edits": edits, "checks": ["it"] }).to_string())
}

#[test]
fn a_moved_file_stays_if_its_old_name_is_taken() {
    let sandbox = Sandbox::new([("a", "precious\n"), ("c", "old\n")]);
    let edits = json!([{ "path": "a", "action": "move", "to": "b" }, replace("c", "old", "new")]);
    let reply = checked(&sandbox, edits, "touch a; exit 1").exits(1).stdout;
    assert_eq!(["a", "b", "c"].map(|path| sandbox.read(path)), ["", "precious\n", "old\n"]);
    assert!(reply.contains("not rolled back") && !reply.contains("nothing was written"), "{reply}");
}

#[test]
fn a_check_does_not_quote_a_secret_that_the_batch_leaves_alone() {
    let sandbox = Sandbox::new([("a", "old\n"), (".env", "K=hunter2\n")]);
    let script = "grep -H K .env; echo error: process.env is undefined; exit 1";
    let reply = checked(&sandbox, json!([replace("a", "old", "new")]), script).exits(1).stdout;
    assert!(!reply.contains("hunter2") && reply.contains("process.env is undefined"), "{reply}");
}

#[test]
fn a_check_ends_with_editgate() {
    let sandbox = Sandbox::new([("a", "old\n")]);
    assert!(sandbox.command("mkfifo").arg("pipe").status().unwrap().success());
    let mut said = String::new();
    std::thread::scope(|scope| {
        let script = "exec >pipe; sleep 1; kill -9 $PPID; sleep 30; echo alive";
        scope.spawn(|| checked(&sandbox, json!([replace("a", "old", "new")]), script));
        fs::File::open(sandbox.path("pipe")).unwrap().read_to_string(&mut said).unwrap();
    });
    assert_eq!(said, "");
}

#[test]
fn recovery_passes_over_a_folder_that_has_become_a_symlink() {
    let sandbox = Sandbox::new([("d/a", "old\n"), ("b", "old\n")]);
    checked(&sandbox, json!([replace("d/a", "old", "new"), replace("b", "old", "new")]), "kill -9 $PPID");
    let outside = sandbox.root().with_file_name("outside");
    fs::rename(sandbox.path("d"), &outside).unwrap();
    symlink(&outside, sandbox.path("d")).unwrap();
    // Unlike `log`, an edit waits for the lock, which a child that was just starting may hold a moment longer.
    assert!(
        sandbox
            .apply(json!([{ "path": "c", "action": "create", "new_text": "" }]))
            .exits(0)
            .stdout
            .contains("left alone")
    );
    assert_eq!([sandbox.read("d/a"), sandbox.read("b")], ["new\n", "old\n"]);
}

#[test]
fn undo_does_not_follow_a_folder_that_has_become_a_symlink() {
    let sandbox = Sandbox::new([("d/a", "old\n"), (".git/HEAD", "")]);
    sandbox.apply(json!([{ "path": "d/a", "action": "delete" }])).exits(0);
    let _ = fs::remove_dir(sandbox.path("d"));
    symlink(".git", sandbox.path("d")).unwrap();
    assert_eq!(sandbox.run("undo --json", "").exits(1).json()["rejected"][0]["code"], "stale");
    assert!(!sandbox.path(".git/a").exists());
}

#[test]
fn nothing_is_written_through_a_symlink_that_the_batch_has_removed() {
    for (target, path) in [("real/x", "./link"), ("real", "link/x")] {
        let sandbox = Sandbox::new([("real/x", "old\n")]);
        symlink(target, sandbox.path("link")).unwrap();
        let edits =
            json!([{ "path": "link", "action": "delete" }, { "path": path, "action": "write", "new_text": "new\n" }]);
        assert_eq!(sandbox.apply(edits).exits(1).json()["rejected"][0]["code"], "not_a_file");
        assert_eq!(sandbox.read("real/x"), "old\n");
    }
}

#[test]
fn a_protected_name_is_protected_when_it_is_a_symlink() {
    let sandbox = Sandbox::new([("editgate.toml", "protect = ['prod.cfg', 'vendor/**']"), ("real/x", "old\n")]);
    symlink("real/x", sandbox.path("prod.cfg")).unwrap();
    symlink("real", sandbox.path("vendor")).unwrap();
    for path in ["prod.cfg", "vendor/x"] {
        assert_eq!(
            sandbox.apply(json!([replace(path, "old", "new")])).exits(1).json()["rejected"][0]["code"],
            "protected"
        );
    }
}
