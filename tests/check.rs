//! `check` on what a table of files cannot describe: odd files, long output, and hostile text.

mod common;

use common::{EDITGATE, Sandbox, finish};
use serde_json::json;

const FORMATS: [&str; 7] = ["human", "short", "json", "github", "sarif", "gitlab", "junit"];

#[test]
fn no_format_quotes_a_secret() {
    let sandbox = Sandbox::new([("secrets.yaml", "hunter2: 1\nhunter2: [hunter2\n")]);
    for format in FORMATS {
        let run = sandbox.run(&format!("check --diff --format {format}"), "").exits(1);
        assert!(run.stdout.contains("secrets.yaml") && !run.stdout.contains("hunter2"), "{run:?}");
    }
}

#[test]
fn no_format_echoes_a_long_line() {
    let sandbox = Sandbox::new([("a.json", format!("[{0}oops,{0}1]", "1,".repeat(200_000)))]);
    for format in FORMATS {
        let run = sandbox.run(&format!("check --format {format}"), "").exits(1);
        assert!(run.stdout.len() < 1500 && run.stdout.contains("oops"), "{run:?}");
    }
    assert!(sandbox.run("check", "").stdout.contains("a.json:1:400002: "));
}

#[test]
fn many_findings_are_counted_for_people_and_listed_for_programs() {
    let sandbox = Sandbox::new([("a.json", format!("{{{}\"k\":1}}", "\"k\":1,".repeat(60)))]);
    let human = sandbox.run("check", "").exits(1).stdout;
    assert!(human.contains("50 more findings not listed") && human.contains("60 errors"), "{human}");
    let issues = sandbox.run("check --format gitlab", "").json();
    let prints = issues.as_array().unwrap().iter().map(|issue| issue["fingerprint"].to_string());
    assert_eq!(prints.collect::<std::collections::HashSet<_>>().len(), 60);
}

#[test]
fn a_fingerprint_survives_a_move() {
    let fingerprint =
        |text| Sandbox::new([("a.json", text)]).run("check --format gitlab", "").json()[0]["fingerprint"].take();
    assert_eq!(fingerprint("[oops]"), fingerprint("\n\n[1, oops]"));
}

#[test]
fn sarif_escapes_braces_and_uris() {
    let run = Sandbox::new([("é #%.json", "{")]).run("check --format sarif", "").exits(1).json();
    let (result, rules) = (&run["runs"][0]["results"][0], &run["runs"][0]["tool"]["driver"]["rules"]);
    let location = &result["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "%C3%A9%20%23%25.json");
    assert_eq!(result["message"]["text"], "`{{` is never closed");
    assert_eq!(rules[0]["id"], result["ruleId"]);
}

#[test]
fn a_clean_run_is_a_whole_report() {
    let sandbox = Sandbox::new([("a.txt", "")]);
    assert_eq!(sandbox.run("check --format sarif", "").exits(0).json()["runs"][0]["results"], json!([]));
    assert_eq!(sandbox.run("check --format gitlab", "").json(), json!([]));
    assert!(sandbox.run("check --format junit", "").stdout.contains("<testcase"));
}

#[test]
fn a_report_does_not_check_itself() {
    let sandbox = Sandbox::new([("a.json", "{}")]);
    let report = std::fs::File::create(sandbox.path("report.json")).unwrap();
    let mut command = sandbox.command(EDITGATE);
    assert!(command.args(["check", "--format", "gitlab"]).stdout(report).status().unwrap().success());
}

#[test]
fn a_file_outside_the_root_is_checked_and_not_fixed() {
    let sandbox = Sandbox::new([("in/a.json", "{}"), ("out.json", "[1,]")]);
    let run = sandbox.run("--root in check --fix ../out.json", "").exits(1);
    assert!(run.stdout.contains("out.json is not fixed: it leads out of the root"), "{run:?}");
    assert_eq!(sandbox.read("out.json"), "[1,]");
}

#[test]
fn people_get_paths_from_their_folder_and_programs_from_the_root() {
    let sandbox = Sandbox::new([(".git/HEAD", ""), ("a/x.json", "{"), ("b/y.json", "{")]);
    let run = |args: &[&str]| finish(sandbox.command(EDITGATE).current_dir(sandbox.path("a")).args(args), "");
    assert_eq!(run(&["check", "--format", "json"]).json()["findings"][0]["path"], "a/x.json");
    assert!(!run(&["check"]).stdout.contains("y.json"));
    let short = run(&["check", "--format", "short", ".."]).stdout;
    assert!(short.starts_with("x.json:1:1") && short.contains("\n../b/y.json:1:1"), "{short}");
}

#[test]
fn another_repository_is_left_to_itself() {
    let sandbox = Sandbox::new([(".git/x.json", "{"), ("sub/.git", ""), ("sub/a.json", "{")]);
    assert_eq!(sandbox.run("check --format json", "").exits(0).json()["skipped"][0]["path"], "sub");
    sandbox.run("check sub", "").exits(1);
}

#[test]
fn what_cannot_be_read_is_a_finding_and_the_run_goes_on() {
    let sandbox = Sandbox::new([("a.json", &b"\xFF\xFE["[..]), ("c.json", b"{")]);
    std::fs::File::create(sandbox.path("b.json")).unwrap().set_len(300 << 20).unwrap();
    let report = sandbox.run("check --format json", "").exits(1).json();
    let codes: Vec<_> = report["findings"].as_array().unwrap().iter().map(|it| &it["code"]).collect();
    assert_eq!(codes, ["encoding", "too_large", "syntax"]);
}

#[cfg(unix)]
mod unix {
    use std::fs;
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn hostile_names_and_text_stay_text() {
        let text = "[\"##[error]\u{9b}\",\n ::set-output \u{1b}[2J\u{202e} ]]> ##vso[x]\n";
        let sandbox = Sandbox::new([
            ("::stop-commands::a.json", text),
            ("b\n::error::\u{1b}[31m<&\"\u{ffff}##[x].json", text),
            ("c.yaml", "a: |\n  ::warning::x\nb:\n\tc: 1\n"),
        ]);
        for format in FORMATS {
            let output = sandbox.run(&format!("check --diff --format {format}"), "").exits(1).stdout;
            let is_own = |line: &str| format == "github" && line.starts_with("::error file=");
            let is_command = |line: &str| line.trim_start().starts_with("::") && !is_own(line);
            assert!(!output.lines().any(is_command), "{output}");
            for hazard in ["##[", "##vso[", "\u{1b}", "\u{9b}", "\u{202e}"] {
                assert!(!output.contains(hazard), "{format} has {hazard:?}: {output}");
            }
        }
        let report = sandbox.run("check --format json", "").json();
        let is_exact = |it: &serde_json::Value| sandbox.path(it["path"].as_str().unwrap()).exists();
        assert!(report["findings"].as_array().unwrap().iter().all(is_exact));
        let xml = sandbox.run("check --format junit", "").stdout;
        let xml = roxmltree::Document::parse(&xml).unwrap();
        assert_eq!(xml.descendants().filter(|node| node.has_tag_name("failure")).count(), 3);
    }

    #[test]
    fn links_and_pipes_are_skipped_in_a_walk_and_judged_when_named() {
        let sandbox = Sandbox::new([("real/a.json", "{")]);
        symlink("real/a.json", sandbox.path("link.json")).unwrap();
        symlink("nowhere", sandbox.path("dangling.json")).unwrap();
        symlink(".", sandbox.path("real/loop")).unwrap();
        finish(sandbox.command("mkfifo").args(["pipe.json", "pipe"]), "").exits(0);
        let report = sandbox.run("check --format json", "").exits(1).json();
        assert_eq!((&report["files_checked"], report["skipped"].as_array().unwrap().len()), (&json!(1), 3));
        for (name, code) in [("link", "syntax"), ("dangling", "unreadable"), ("pipe", "unreadable")] {
            let report = sandbox.run(&format!("check --format json {name}.json"), "").exits(1).json();
            assert_eq!(report["findings"][0]["code"], code);
        }
    }

    #[test]
    fn a_read_only_file_does_not_stop_other_repairs() {
        let sandbox = Sandbox::new([("a.json", "[1,]"), ("b.json", "[1,]")]);
        fs::set_permissions(sandbox.path("a.json"), fs::Permissions::from_mode(0o444)).unwrap();
        let run = sandbox.run("check --fix", "").exits(1);
        assert!(run.stdout.contains("a.json is not fixed: the file is read-only"), "{run:?}");
        assert_eq!([sandbox.read("a.json"), sandbox.read("b.json")], ["[1,]", "[1]"]);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_name_that_is_not_utf_8_is_checked() {
        use std::os::unix::ffi::OsStrExt;

        let sandbox = Sandbox::new([("a.txt", "")]);
        fs::write(sandbox.root().join(std::ffi::OsStr::from_bytes(b"\xFF.json")), "[1,]").unwrap();
        let run = sandbox.run("check --fix", "").exits(1);
        assert!(run.stdout.contains("\u{FFFD}.json:1:3") && run.stdout.contains("not UTF-8"), "{run:?}");
    }
}
