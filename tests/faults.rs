//! A failure or a crash at every step of a commit, and of its recovery, leaves all or nothing.
//! Only a debug build can inject them.
#![cfg(debug_assertions)]

mod common;

use common::{EDITGATE, Run, Sandbox, Tree, finish, replace};
use rayon::prelude::*;
use serde_json::json;

const CRASHED: i32 = 137;

fn sandbox() -> Sandbox {
    Sandbox::new([("a.json", "[1]\n"), ("d/b.txt", "old\r\n"), ("gone.txt", "gone\n"), ("from.txt", "moves\n")])
}

fn batch() -> String {
    let edits = json!([
        replace("a.json", "1", "2"),
        replace("d/b.txt", "old", "new"),
        { "path": "made/deep/c.txt", "action": "create", "new_text": "made\n" },
        { "path": "gone.txt", "action": "delete" },
        { "path": "from.txt", "action": "move", "to": "d/to.txt" },
    ]);
    edits.to_string()
}

fn with_fault(sandbox: &Sandbox, args: &str, fault: &str, step: usize) -> Run {
    let mut command = sandbox.command(EDITGATE);
    finish(
        command.args(args.split(' ')).env("EDITGATE_FAULT", format!("{fault}:{step}")).env("RAYON_NUM_THREADS", "1"),
        batch(),
    )
}

/// The tree before and after the batch, and how many steps its commit has.
fn baseline() -> (Tree, Tree, usize) {
    let done = sandbox();
    done.run("apply -", batch()).exits(0);
    let steps = (0..).find(|&step| with_fault(&sandbox(), "apply -", "crash", step).status != CRASHED).unwrap();
    assert!(steps > 15, "only {steps} steps");
    (sandbox().tree(), done.tree(), steps)
}

#[track_caller]
fn assert_all_or_nothing(sandbox: &Sandbox, before: &Tree, after: &Tree, at: &str) {
    let tree = sandbox.tree();
    assert!(tree == *before || tree == *after, "{at}: {tree:?}");
    assert_eq!(sandbox.path("made").exists(), tree == *after, "{at}");
    // The journal agrees with the files, and the root is usable.
    sandbox.run(if tree == *before { "apply -" } else { "undo" }, batch()).exits(0);
    assert_eq!(sandbox.tree(), *if tree == *before { after } else { before }, "{at}");
}

#[test]
fn a_failure_at_any_step_is_reported_and_leaves_nothing() {
    let (before, after, steps) = baseline();
    (0..steps).into_par_iter().for_each(|step| {
        let sandbox = sandbox();
        let run = with_fault(&sandbox, "apply -", "fail", step);
        // Only the closing line of the record may fail unnoticed, since recovery can write it.
        let (status, tree) = if step + 1 == steps { (0, &after) } else { (2, &before) };
        assert_eq!((run.status, &sandbox.tree()), (status, tree), "step {step}: {run:?}");
        assert_all_or_nothing(&sandbox, &before, &after, &format!("step {step}"));
    });
}

#[test]
fn a_disk_that_stays_broken_is_mended_by_the_next_command() {
    let (before, after, steps) = baseline();
    (0..steps).into_par_iter().for_each(|step| {
        let sandbox = sandbox();
        with_fault(&sandbox, "apply -", "jam", step);
        sandbox.run("log", "").exits(0);
        assert_all_or_nothing(&sandbox, &before, &after, &format!("step {step}"));
    });
}

#[test]
fn a_crash_at_any_step_and_a_fault_at_any_step_of_its_recovery_leave_all_or_nothing() {
    let (before, after, steps) = baseline();
    (0..steps).into_par_iter().for_each(|step| {
        for fault in ["crash", "fail"] {
            for recovery_step in 0.. {
                let sandbox = sandbox();
                with_fault(&sandbox, "apply -", "crash", step).exits(CRASHED);
                let is_whole = |(path, bytes): (&String, &Vec<u8>)| {
                    path.ends_with(".tmp") || [&before, &after].iter().any(|tree| tree.get(path) == Some(bytes))
                };
                assert!(sandbox.tree().iter().all(is_whole), "a torn file at step {step}");
                let recovered = with_fault(&sandbox, "log", fault, recovery_step).status == 0;
                sandbox.run("log", "").exits(0);
                assert_all_or_nothing(&sandbox, &before, &after, &format!("step {step}, {fault} at {recovery_step}"));
                if recovered {
                    break;
                }
            }
        }
    });
}

#[test]
fn recovery_leaves_later_work_alone_and_says_so() {
    let half_done = |step| {
        let sandbox = sandbox();
        with_fault(&sandbox, "apply -", "crash", step);
        Some(sandbox).filter(|sandbox| sandbox.read("d/b.txt") == "new\r\n")
    };
    let sandbox = (0..).find_map(half_done).unwrap();
    sandbox.write("a.json", "[2, \"typed by hand\"]\n");
    let run = sandbox.run("log", "").exits(0);
    assert!(
        run.stderr.contains("left alone") && run.stderr.contains("a.json") && run.stdout.contains("interrupted"),
        "{run:?}"
    );
    assert_eq!(
        (sandbox.read("a.json"), sandbox.read("d/b.txt")),
        ("[2, \"typed by hand\"]\n".into(), "old\r\n".into())
    );
}
