//! The command line: arguments in, a reply and an exit status out.

mod agents;
mod apply;
mod args;
mod call;
mod check;
mod codex;
mod history;
mod manual;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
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
        let args = Args::try_parse().unwrap_or_else(|error| leave(&error));
        let wants_json = args.command.wants_json();
        dispatch(args).unwrap_or_else(|error| {
            terminal::fail(&error, wants_json);
            Exit::CouldNotRun
        })
    };
    ExitCode::from(exit as u8)
}

/// Prints the help, or what is wrong with the command line. That must not read as a denial to the
/// host of a hook.
fn leave(error: &clap::Error) -> ! {
    let commands = Args::command();
    let command = std::env::args_os().skip(1).find_map(|word| commands.find_subcommand(word));
    let is_hook = command.is_some_and(|command| command.get_name() == "hook");
    let _ = error.print();
    std::process::exit(if is_hook { error.exit_code().min(1) } else { error.exit_code() })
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
        Command::Mcp(args) => agents::mcp(root.as_deref(), &args),
        Command::Hook { host } => Ok(agents::hook(root.as_deref(), host)),
        Command::Install { target } => agents::install(&workspace()?.through("install"), target),
        Command::Completions { shell } => Ok(manual::completions(shell)),
        Command::Man => manual::man(),
        Command::Undo { json, id } => history::undo(&workspace()?, json, id.as_deref()),
        Command::Log { json, limit } => history::log(&workspace()?, json, limit),
    }
}
