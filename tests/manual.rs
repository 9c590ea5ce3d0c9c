//! Runs every `console` block of the README and the docs in a fresh copy of `examples/shop`, and
//! compares what it prints. `BLESS=1` writes what was printed back into the page.
#![cfg(unix)]

mod common;

use std::fs;
use std::path::{Path, PathBuf};

use common::{EDITGATE, Sandbox, finish};
use regex::{Captures, Regex};

fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn files_in(folder: &str) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(project().join(folder)).unwrap().map(|entry| entry.unwrap().path())
}

fn pages() -> Vec<PathBuf> {
    let docs = files_in("docs").filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    docs.chain(["README.md", "CHANGELOG.md"].map(|name| project().join(name))).collect()
}

/// The commands of `block`, each followed by what it prints now.
fn transcript(block: &str) -> String {
    let name = |path: &PathBuf| path.file_name().unwrap().to_string_lossy().into_owned();
    let sandbox = Sandbox::new(files_in("examples/shop").map(|path| (name(&path), fs::read(path).unwrap())));
    let search_path = format!("{}:{}", Path::new(EDITGATE).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let commands = Regex::new(r"(?m)^\$ (.*<<'EOF'\n(?s:.*?)\nEOF\n|.*\n)").unwrap();
    let run = |command: Captures| {
        let script = format!("exec 2>&1\n{}", &command[1]);
        command[0].to_owned()
            + &finish(sandbox.command("sh").args(["-c", &script]).env("PATH", &search_path), "").stdout
    };
    commands.captures_iter(block).map(run).collect()
}

#[test]
fn every_example_prints_what_the_manual_shows() {
    let blocks = Regex::new(r"(?ms)^(````)console\n(.*?)^````$|^(```)console\n(.*?)^```$").unwrap();
    let varying =
        Regex::new(r#"(?m)(transaction |undid |undoes |"transaction_id":"|"retry": "|^)[a-z2-9]{6}\b( +\d{4}-\S+Z)?"#)
            .unwrap();
    let mut count = 0;
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let current = blocks.replace_all(&text, |found: &Captures| {
            let (_, [fence, shown]) = found.extract();
            let printed = transcript(shown);
            count += 1;
            let is_same = varying.replace_all(&printed, "ID") == varying.replace_all(shown, "ID");
            assert!(
                is_same || std::env::var_os("BLESS").is_some(),
                "{}:\n{shown}\nnow prints:\n{printed}",
                page.display()
            );
            format!("{fence}console\n{}{fence}", if is_same { shown } else { &printed })
        });
        if current != text {
            fs::write(&page, &*current).unwrap();
        }
    }
    assert!(count > 10, "only {count} examples were found");
}

#[test]
fn every_link_leads_to_a_file() {
    let links = Regex::new(r"\]\(([^)#:]+)(#[^)]*)?\)").unwrap();
    for page in pages() {
        for link in links.captures_iter(&fs::read_to_string(&page).unwrap()) {
            assert!(page.with_file_name(&link[1]).exists(), "{}: {}", page.display(), &link[1]);
        }
    }
}
