//! `apply` and `replace`.

use editgate::{Input, Operation, Overrides, Request, Result, Workspace, patch};

use super::Exit;
use super::args::{Apply, Replace, Rules};
use super::terminal::{self, Prompt};

pub fn apply(workspace: &Workspace, args: Apply) -> Result<Exit> {
    let input = patch::parse(&terminal::read(&args.input)?)?;
    run(workspace, input.with(Overrides { on_error: args.on_error, ..Overrides::default() }), args.rules)
}

pub fn replace(workspace: &Workspace, args: Replace) -> Result<Exit> {
    let mut operation = Operation::replace(args.path, args.old, args.new);
    operation.controls.replace_all = args.replace_all.then_some(true);
    operation.controls.occurrence = args.occurrence;
    operation.controls.within = args.within;
    operation.controls.match_policy = args.match_policy.unwrap_or_default();
    let advice = Some("pick one with --occurrence N, --within NAME or more context, or use --replace-all");
    run(workspace, Request { advice, ..Request::new([operation]) }.into(), args.rules)
}

fn run(
    workspace: &Workspace,
    input: Input,
    Rules { json, dry_run, confirm, validation, checks }: Rules,
) -> Result<Exit> {
    let input = input.with(Overrides { dry_run, validation, checks, on_error: None });
    let outcome = match confirm.then(Prompt::open).transpose()? {
        Some(prompt) => workspace.apply_confirmed(input, &|outcome| prompt.confirm(outcome)),
        None => workspace.apply(input),
    };
    Ok(terminal::reply(&outcome?, json))
}
