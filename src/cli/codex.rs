//! Under the name `apply_patch`, the binary has the arguments, output and exit status of Codex's.

use std::env;
use std::path::Path;

use editgate::{FileSummary, Outcome, Result, Workspace, patch, render};

use super::{Exit, terminal};

pub fn is_invoked() -> bool {
    let program = env::args_os().next().unwrap_or_default();
    Path::new(&program).file_stem().is_some_and(|name| name == "apply_patch" || name == "applypatch")
}

pub fn run() -> Exit {
    let mut args = env::args_os().skip(1);
    let input = args
        .next()
        .map_or_else(|| terminal::read("-".as_ref()).unwrap_or_default(), |patch| patch.into_encoded_bytes());
    if input.is_empty() || args.next().is_some() {
        terminal::warn("Usage: apply_patch 'PATCH'\n       echo 'PATCH' | apply_patch");
        return Exit::CouldNotRun;
    }
    apply(&input).unwrap_or_else(|error| {
        terminal::fail(&error, false);
        Exit::Refused
    })
}

fn apply(input: &[u8]) -> Result<Exit> {
    let workspace = Workspace::discover(".")?.through("apply_patch");
    let outcome = workspace.apply(patch::parse(input)?)?;
    if outcome.success {
        terminal::print(&summary(&workspace, &outcome));
        terminal::note(&outcome.notes);
    } else {
        terminal::warn(render::outcome(&outcome).trim_end());
    }
    Ok(Exit::of(outcome.success))
}

fn summary(workspace: &Workspace, outcome: &Outcome) -> String {
    let letter = |file: &FileSummary| match (file.created, file.deleted) {
        (true, _) => (0, 'A'),
        (_, false) => (1, 'M'),
        (_, true) => (2, 'D'),
    };
    let mut files: Vec<_> = outcome.files.iter().collect();
    files.sort_by_key(|file| letter(file));
    let lines = files
        .iter()
        .map(|file| format!("{} {}\n", letter(file).1, render::plain_line(&workspace.as_typed(&file.path))));
    std::iter::once("Success. Updated the following files:\n".to_owned()).chain(lines).collect()
}
