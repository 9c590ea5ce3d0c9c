//! Confinement, and what a file has besides its text.
#![cfg(unix)]

mod common;

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use common::{EDITGATE, Sandbox, finish, replace};
use serde_json::{Value, json};

fn mode(sandbox: &Sandbox, path: &str) -> u32 {
    fs::metadata(sandbox.path(path)).unwrap().mode() & 0o7777
}

fn set_mode(sandbox: &Sandbox, path: &str, mode: u32) {
    fs::set_permissions(sandbox.path(path), fs::Permissions::from_mode(mode)).unwrap();
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, edit: Value, code: &str) {
    let run = sandbox.apply(json!([edit])).exits(1);
    assert!(run.json()["rejected"][0]["code"] == code && !run.stdout.contains("private"), "{run:?}");
}

#[test]
fn no_path_leads_out_of_the_root_or_into_git() {
    let sandbox =
        Sandbox::new([("../outside/n.txt", "old private\n"), (".git/config", "old private\n"), ("in.txt", "old\n")]);
    symlink("../outside", sandbox.path("up")).unwrap();
    symlink(sandbox.path("../outside/new.txt"), sandbox.path("dangling")).unwrap();
    symlink(".git", sandbox.path("meta")).unwrap();
    let absolute = sandbox.path("../outside/n.txt").display().to_string();
    for (path, code) in [
        ("../outside/n.txt", "outside_root"),
        (&absolute, "outside_root"),
        ("up/n.txt", "outside_root"),
        ("dangling", "outside_root"),
        (".git/config", "protected"),
        ("meta/config", "protected"),
        ("sub/.GIT/x", "protected"),
    ] {
        assert_refused(&sandbox, replace(path, "old", "new"), code);
        assert_refused(&sandbox, json!({ "path": path, "action": "write", "new_text": "x" }), code);
    }
    assert_refused(&sandbox, json!({ "path": "in.txt", "action": "move", "to": "up/moved.txt" }), "outside_root");
    assert_eq!(fs::read_dir(sandbox.path("../outside")).unwrap().count(), 1);
    assert_eq!([sandbox.read("../outside/n.txt"), sandbox.read(".git/config")], ["old private\n"; 2]);
}

#[test]
fn a_symlink_is_edited_through_but_moved_and_deleted_itself() {
    let sandbox = Sandbox::new([("real.txt", "a b\n")]);
    symlink("real.txt", sandbox.path("relative")).unwrap();
    symlink(sandbox.path("real.txt"), sandbox.path("absolute")).unwrap();
    sandbox.apply(json!([replace("relative", "a", "A"), replace("absolute", "b", "B")])).exits(0);
    assert!(sandbox.path("relative").is_symlink() && sandbox.read("real.txt") == "A B\n");

    let edits = json!([
        { "path": "relative", "action": "move", "to": "moved" },
        { "path": "absolute", "action": "delete" },
        { "path": "absolute", "action": "write", "new_text": "own\n" },
    ]);
    sandbox.apply(edits).exits(0);
    assert_eq!([sandbox.read("real.txt"), sandbox.read("absolute")], ["A B\n", "own\n"]);
    assert_eq!(fs::read_link(sandbox.path("moved")).unwrap().to_str(), Some("real.txt"));
    sandbox.run("undo", "").exits(0);
    assert!(
        sandbox.path("relative").is_symlink()
            && sandbox.path("absolute").is_symlink()
            && !sandbox.path("moved").is_symlink()
    );
}

#[test]
fn a_secret_is_not_quoted_through_a_symlink() {
    let sandbox = Sandbox::new([(".env", "TOKEN=private1\n")]);
    symlink(".env", sandbox.path("settings")).unwrap();
    assert_refused(&sandbox, replace("settings", "TOKEN=privvate1", "x"), "not_found");
}

#[test]
fn pipes_loops_and_read_only_files_are_refused() {
    let sandbox = Sandbox::new([("locked.txt", "a\n")]);
    set_mode(&sandbox, "locked.txt", 0o444);
    finish(sandbox.command("mkfifo").arg("pipe"), "").exits(0);
    symlink("loop", sandbox.path("loop")).unwrap();
    for (path, code) in
        [("pipe", "not_a_file"), ("loop", "not_a_file"), ("locked.txt", "read_only"), ("locked.txt/x", "not_a_file")]
    {
        assert_refused(&sandbox, replace(path, "a", "b"), code);
    }
    assert_refused(&sandbox, json!({ "path": "locked.txt", "action": "delete" }), "read_only");
}

#[test]
fn mode_owner_and_attributes_survive_an_edit_a_move_and_an_undo() {
    let sandbox = Sandbox::new([("a.sh", "old\n")]);
    // Giving a file away takes root, and attributes take a disk that has them.
    let _ = std::os::unix::fs::chown(sandbox.path("a.sh"), Some(1234), Some(1234));
    let _ = xattr::set(sandbox.path("a.sh"), "user.note", b"kept");
    set_mode(&sandbox, "a.sh", 0o750);
    let traits = |path| {
        let metadata = fs::metadata(sandbox.path(path)).unwrap();
        (mode(&sandbox, path), metadata.uid(), metadata.gid(), xattr::get(sandbox.path(path), "user.note").ok())
    };
    let before = traits("a.sh");
    sandbox.apply(json!([replace("a.sh", "old", "new")])).exits(0);
    assert_eq!(traits("a.sh"), before);
    sandbox.apply(json!([{ "path": "a.sh", "action": "move", "to": "b.sh" }])).exits(0);
    assert_eq!(traits("b.sh"), before);
    sandbox.run("undo", "").exits(0);
    assert_eq!(traits("a.sh"), before);
}

#[test]
fn a_new_file_follows_the_umask_and_a_mode_change_is_undone() {
    let sandbox = Sandbox::new([("a.sh", "x\n")]);
    set_mode(&sandbox, "a.sh", 0o640);
    let patch = "diff --git a/a.sh b/a.sh\nold mode 100644\nnew mode 100755\n\
                 diff --git a/b.sh b/b.sh\nnew file mode 100755\nindex 0000000..e69de29\n\
                 diff --git a/c.txt b/c.txt\nnew file mode 100644\nindex 0000000..e69de29\n";
    finish(sandbox.command("sh").args(["-c", "umask 077; exec \"$0\" apply -", EDITGATE]), patch).exits(0);
    assert_eq!(["a.sh", "b.sh", "c.txt"].map(|path| mode(&sandbox, path)), [0o750, 0o700, 0o600]);
    sandbox.run("undo", "").exits(0);
    assert_eq!(mode(&sandbox, "a.sh"), 0o640);
}

#[test]
fn a_hard_link_is_split_and_the_reply_says_so() {
    let sandbox = Sandbox::new([("../store.txt", "old\n")]);
    fs::hard_link(sandbox.path("../store.txt"), sandbox.path("n.txt")).unwrap();
    assert!(sandbox.run("replace n.txt --old old --new new", "").exits(0).stdout.contains("hard link"));
    assert_eq!([sandbox.read("n.txt"), sandbox.read("../store.txt")], ["new\n", "old\n"]);
}

#[test]
fn the_state_is_private_and_never_in_the_root() {
    let sandbox = Sandbox::new([("n.txt", "old\n")]);
    let mut command = sandbox.command(EDITGATE);
    command.env("EDITGATE_STATE_DIR", "inside").env("XDG_STATE_HOME", sandbox.state());
    finish(command.args(["replace", "n.txt", "--old=old", "--new=new"]), "").exits(0);
    assert!(!sandbox.path("inside").exists());
    let folder = fs::read_dir(sandbox.state().join("editgate")).unwrap().next().unwrap().unwrap().path();
    assert_eq!(
        [&folder, &folder.join("journal")].map(|path| fs::metadata(path).unwrap().mode() & 0o777),
        [0o700, 0o600]
    );
}

#[test]
fn a_write_that_fails_leaves_no_trace() {
    let sandbox = Sandbox::new([("a.txt", "old\n"), ("b.txt", "old\n")]);
    let before = sandbox.tree();
    let request = json!([replace("a.txt", "old", "new"), replace("b.txt", "old", &"x".repeat(200_000))]).to_string();
    finish(sandbox.command("sh").args(["-c", "trap '' XFSZ; ulimit -f 64; exec \"$0\" apply -", EDITGATE]), request)
        .exits(2);
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn under_the_name_apply_patch_it_stands_in_for_codexs() {
    let sandbox = Sandbox::new([("a.txt", "a\n"), ("b.txt", "b\n")]);
    let program = sandbox.path("../apply_patch");
    symlink(EDITGATE, &program).unwrap();
    let patch = "*** Begin Patch\n*** Delete File: b.txt\n*** Update File: a.txt\n*** Move to: m.txt\n-a\n+A\n*** Add File: n.txt\n+n\n*** End Patch";
    let run = finish(sandbox.command(&program).arg(patch), "").exits(0);
    assert_eq!(run.stdout, "Success. Updated the following files:\nA n.txt\nM m.txt\nD b.txt\n");
    let again = finish(&mut sandbox.command(&program), patch).exits(1);
    assert!(again.stdout.is_empty() && again.stderr.contains("missing_file"), "{again:?}");
    finish(&mut sandbox.command(&program), "").exits(2);
}
