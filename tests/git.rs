//! `check --staged`, `check --since` and `install git`, with real commits.

#![cfg(unix)]

mod common;

use std::path::Path;

use common::{EDITGATE, Run, Sandbox, finish};

struct Repository(Sandbox);

impl Repository {
    /// A new repository in which `script` has run.
    #[track_caller]
    fn after(script: &str) -> Self {
        let repository = Self(Sandbox::new([("README", "")]));
        repository.sh("git init -q -b main").exits(0);
        repository.sh(script).exits(0);
        repository
    }

    /// Runs `script`, in which `save` commits everything and asks no hook.
    fn sh(&self, script: &str) -> Run {
        let programs = Path::new(EDITGATE).parent().unwrap().display();
        let mut shell = self.0.command("sh");
        for name in ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"] {
            shell.env_remove(name);
        }
        for name in ["AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"] {
            shell.env(format!("GIT_{name}"), "t@example.com");
        }
        shell.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        shell.env("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap()));
        let script = format!("save() {{ git add -A; git commit -qnm saved; }}; {script}");
        finish(shell.args(["-ec", &script]), "")
    }

    /// Each finding of `editgate check` with `args`, as `path:line severity`.
    #[track_caller]
    fn findings(&self, args: &str) -> Vec<String> {
        let report = self.sh(&format!("editgate check --format json {args}")).json();
        let findings = report["findings"].as_array().unwrap_or_else(|| panic!("{report}")).iter();
        findings.map(|it| format!("{}:{} {}", it["path"], it["line"], it["severity"]).replace('"', "")).collect()
    }
}

const OLD_ERROR: &str = r#"printf '{\n"a": oops,\n"b": 1,\n"c": 2,\n"d": 3\n}\n' > a.json; save"#;

#[test]
fn the_hook_judges_what_is_committed() {
    let git = Repository::after("editgate install git; echo '[' > 'é a.json'; git add .; echo 1 > 'é a.json'");
    assert!(git.sh("git commit -qm unborn").exits(1).stderr.contains("é a.json:1:1"));
    assert_eq!(git.sh("git add .; echo '[' > 'é a.json'; git commit -qm copy").exits(0).stderr, "");
    git.sh("git commit -qam all").exits(1);
    git.sh("git commit -qm named 'é a.json'").exits(1);
    git.sh("git worktree add -q ../linked; cd ../linked; echo 2 > b.json; git add .; git commit -qm ok").exits(0);
    git.sh("cd ../linked; echo '[' > b.json; git commit -qam linked").exits(1);
    assert_eq!(git.sh("git stash list").stdout, "");
}

#[test]
fn an_old_error_is_a_warning_and_hides_no_new_one() {
    let git = Repository::after(OLD_ERROR);
    git.sh("git mv a.json b.json; echo >> b.json; git add .; editgate check --staged").exits(0);
    assert_eq!(git.findings("--staged"), ["b.json:2 warning"]);
    git.sh("sed 's/: 3/3/' b.json > c; mv c b.json; git add .").exits(0);
    assert_eq!(git.findings("--staged"), ["b.json:2 warning", "b.json:5 error"]);
}

#[test]
fn strict_fails_on_an_old_error() {
    let git = Repository::after(OLD_ERROR);
    git.sh("echo 'validation = \"strict\"' > editgate.toml; echo >> a.json; git add .").exits(0);
    assert_eq!(git.findings("--staged"), ["a.json:2 error"]);
}

#[test]
fn a_file_renamed_into_a_format_is_new_to_it() {
    let git = Repository::after("echo 'some words' > a.txt; save; git mv a.txt a.json");
    git.sh("editgate check --staged").exits(1);
}

#[test]
fn an_error_that_a_merge_brings_in_is_old() {
    let git = Repository::after(&format!("save; git switch -qc side; {OLD_ERROR}; git switch -q main"));
    git.sh("echo 1 > b.json; save; git merge -q --no-commit side").exits(0);
    assert_eq!(git.findings("--staged"), ["a.json:2 warning"]);
}

#[test]
fn an_unresolved_merge_is_an_error() {
    let git = Repository::after("echo 1 > a.json; save; git switch -qc side; echo 2 > a.json; save");
    git.sh("git switch -q main; echo 3 > a.json; save; git merge side").exits(1);
    assert_eq!(git.findings("--staged"), ["a.json:1 error"]);
    assert_eq!(git.findings("--since HEAD").len(), 1);
}

#[test]
fn staged_passes_over_links_removals_and_other_paths() {
    let git = Repository::after("mkdir a b; echo 1 > gone.json; save; git rm -q gone.json");
    git.sh("ln -s '[' link.json; echo '[' | tee a/x.json > b/y.json; git add .; rm b/y.json").exits(0);
    assert_eq!(git.findings("--staged"), ["a/x.json:1 error", "b/y.json:1 error"]);
    assert_eq!(git.findings("--staged b/y.json"), ["b/y.json:1 error"]);
    assert_eq!(git.findings("--staged --root a"), ["x.json:1 error"]);
    assert!(git.sh("cd a; editgate check --staged").exits(1).stdout.contains("../b/y.json:1"));
    git.sh("editgate check --staged nope").exits(2);
}

#[test]
fn a_staged_file_is_held_to_the_staged_schema() {
    let git = Repository::after(
        r#"echo '{"$schema": "./s.json"}' > a.json; echo '{"required": ["x"]}' > s.json; git add .; echo {} > s.json"#,
    );
    assert_eq!(git.findings("--staged"), ["a.json:1 error"]);
}

#[test]
fn a_staged_fix_neither_loses_nor_stages_other_work() {
    let git = Repository::after(r"printf '[\n1,\n2,\n]\n' > a.json; git add .; printf '[\n7,\n2,\n]\n' > a.json");
    git.sh("editgate check --staged --fix").exits(0);
    assert_eq!(git.sh("git show :a.json; cat a.json").stdout, "[\n1,\n2\n]\n[\n7,\n2\n]\n");

    git.sh("echo '[1,]' > a.json; git add .; echo '[1, 5' > a.json; editgate check --staged --fix").exits(1);
    assert_eq!(git.sh("git show :a.json; cat a.json").stdout, "[1,]\n[1, 5\n");
}

#[test]
fn a_fixing_hook_leaves_the_index_in_step() {
    let git = Repository::after("echo 0 > a.json; save; editgate install git");
    git.sh("sed 's/--quiet/--fix/' .git/hooks/pre-commit > ../h; cat ../h > .git/hooks/pre-commit").exits(0);
    git.sh("echo '[1,]' > a.json; git commit -qam all").exits(0);
    assert_eq!(git.sh("git show HEAD:a.json; git status -s").stdout, "[1]\n");
    git.sh("echo '[2,]' > a.json; git commit -qm named a.json").exits(1);
    assert_eq!(git.sh("git commit -qm again a.json; git show HEAD:a.json; git status -s").stdout, "[2]\n");
}

#[test]
fn since_judges_from_where_the_branch_left() {
    let git = Repository::after(&format!("{OLD_ERROR}; git switch -qc side; echo '[' > b.json; save"));
    git.sh("git switch -q main; echo {} > a.json; save; git switch -q side").exits(0);
    assert_eq!(git.findings("--since main"), ["b.json:1 error"]);
    git.sh(r#"awk '{ printf "%s\r\n", $0 }' a.json > c; mv c a.json"#).exits(0);
    assert_eq!(git.findings("--since main"), ["a.json:2 warning", "b.json:1 error"]);
    git.sh("editgate check --since=--output=x; test ! -e x").exits(2);
}

#[test]
fn a_shallow_clone_says_what_to_fetch() {
    let git = Repository::after("save; git switch -qc side; echo '[' > b.json; save");
    git.sh("git clone -q --depth 1 file://$PWD ../clone").exits(0);
    let run = git.sh("cd ../clone; editgate check --since origin/main").exits(2);
    assert!(run.stderr.contains("shallow"), "{run:?}");
    let run = git.sh("cd ../clone; git fetch -q --depth 1 origin main:main; editgate check --since main");
    assert!(run.exits(1).stdout.contains("compared directly"));
}

#[test]
fn a_shell_hook_keeps_its_name_and_its_verdict() {
    let hook = r#"printf '#!/bin/sh\nbasename $0 > ../ran\nexec test ! -e veto\n' > .git/hooks/pre-commit"#;
    let git = Repository::after(&format!("{hook}; chmod +x .git/hooks/pre-commit"));
    let before = git.0.read(".git/hooks/pre-commit");
    git.sh("editgate install git; git add .; git commit -qm one; grep -qx pre-commit ../ran").exits(0);
    assert!(git.sh("editgate install git").exits(0).stdout.contains("already"));
    git.sh("touch veto; git add .; git commit -qm two").exits(1);
    git.sh("rm veto; echo '[' > a.json; git add .; git commit -qm three").exits(1);
    git.sh("editgate --root .git/hooks undo").exits(0);
    assert_eq!(git.0.read(".git/hooks/pre-commit"), before);
}

#[test]
fn any_other_hook_is_called() {
    let git = Repository::after(r"printf '#!/bin/sh\ntouch ../ran\n' > hook; chmod +x hook");
    git.sh("ln -s ../../hook .git/hooks/pre-commit; editgate install git; editgate install git").exits(0);
    git.sh("git add .; git commit -qm one; test -e ../ran").exits(0);
    git.sh("echo '[' > a.json; git add .; git commit -qm two").exits(1);
    assert!(!git.0.read("hook").contains("editgate"));
}

#[test]
fn a_disabled_hook_stays_disabled() {
    let git = Repository::after(r"printf '#!/bin/sh\nexit 1\n' > .git/hooks/pre-commit");
    git.sh("editgate install git; git add .; git commit -qm one").exits(0);
}

#[test]
fn the_hook_finds_a_program_that_is_off_the_path() {
    let git = Repository::after(
        r#"p="../it's \$(a) b"; mkdir "$p"; cp "$(command -v editgate)" "$p"; "$p/editgate" install git"#,
    );
    let commit = r#"mkdir -p ../bin; ln -sf "$(command -v git)" ../bin; git add .; PATH=$PWD/../bin git commit -qm x"#;
    git.sh(commit).exits(0);
    let run = git.sh(&format!("rm ../it*/editgate; echo 1 > a.json; {commit}")).exits(1);
    assert!(run.stderr.contains("not on the PATH"), "{run:?}");
    git.sh(&format!("editgate install git; {commit}")).exits(0);
}

#[test]
fn a_versioned_hook_holds_no_local_path() {
    let git = Repository::after("git config core.hooksPath .githooks; editgate install git");
    assert!(!git.0.read(".githooks/pre-commit").contains(EDITGATE));
    git.sh("echo '[' > a.json; git add .; git commit -qm one").exits(1);

    git.sh("mkdir .husky; echo 'npm test' > .husky/pre-commit; git config core.hooksPath .husky/_").exits(0);
    git.sh("editgate install git").exits(0);
    assert!(git.0.read(".husky/pre-commit").ends_with("# editgate: end\nnpm test\n"));
}
