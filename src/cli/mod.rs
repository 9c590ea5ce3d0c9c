//! The command line: arguments in, a reply and an exit status out.

mod apply;
mod args;
mod call;
mod check;
mod codex;
mod history;
mod manual;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use editgate::{Result, Workspace};

use args::{Args, Command};

/// What a command's exit status says.
#[derive(Clone, Copy)]
enum Exit {
    Done = 0,
    /// It was refused, or it found errors.
    Refused = 1,
    CouldNotRun = 2,
}

impl Exit {
    fn of(success: bool) -> Self {
        if success { Self::Done } else { Self::Refused }
    }
}

pub fn run() -> ExitCode {
    let exit = if codex::is_invoked() {
        codex::run()
    } else {
        let args = Args::parse();
        let wants_json = args.command.wants_json();
        dispatch(args).unwrap_or_else(|error| {
            terminal::fail(&error, wants_json);
            Exit::CouldNotRun
        })
    };
    ExitCode::from(exit as u8)
}

fn dispatch(Args { root, command }: Args) -> Result<Exit> {
    let workspace = || {
        Ok::<_, editgate::Error>(
            root.as_ref().map_or_else(|| Workspace::discover("."), Workspace::open)?.through("cli"),
        )
    };
    match command {
        Command::Apply(args) => apply::apply(&workspace()?, args),
        Command::Replace(args) => apply::replace(&workspace()?, args),
        Command::Call { tool } => call::call(&workspace()?.through("call"), tool),
        Command::Check(args) => check::check(&workspace()?.through("check"), args),
        Command::Completions { shell } => Ok(manual::completions(shell)),
        Command::Man => manual::man(),
        Command::Undo { json, id } => history::undo(&workspace()?, json, id.as_deref()),
        Command::Log { json, limit } => history::log(&workspace()?, json, limit),
    }
}
