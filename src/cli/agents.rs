//! `mcp`, `hook` and `install`.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::{env, panic};

use editgate::hook::{self, Host};
use editgate::{Error, Result, Workspace, install, mcp, render};

use super::args::{Mcp, Target};
use super::{Exit, terminal};

pub fn mcp(root: Option<&Path>, args: &Mcp) -> Result<Exit> {
    let workspace = root.map_or_else(implied_workspace, Workspace::open)?;
    if io::stdin().is_terminal() {
        terminal::warn("editgate: waiting for an MCP client; `editgate install HOST` sets one up");
    }
    mcp::serve(workspace, &args.tools, args.allow_checks).map(|()| Exit::Done)
}

/// Some hosts start their servers in the home folder or in `/`, and nobody means to hand those over.
fn implied_workspace() -> Result<Workspace> {
    let home = env::home_dir().and_then(|home| Workspace::open(home).ok());
    let is_project = |workspace: &Workspace| {
        let holds_home = home.as_ref().is_some_and(|home| home.root().starts_with(workspace.root()));
        workspace.root().parent().is_some() && !holds_home
    };
    let named = || Workspace::open(env::var_os("CLAUDE_PROJECT_DIR")?).ok();
    // A home folder may be a git work tree itself, for its dotfiles.
    let mut found = [Workspace::discover(".")?, Workspace::open(".")?].into_iter().chain(named());
    found.find(is_project).ok_or_else(|| {
        Error::Request("the server was started in the home folder or above it; name the project with --root DIR".into())
    })
}

/// Hosts take any status but 0 and 1 for a denial, so every fault of the hook's own is a 1.
pub fn hook(root: Option<&Path>, host: Host) -> Exit {
    let respond = || hook::respond(host, &terminal::read("-".as_ref())?, root);
    match panic::catch_unwind(respond) {
        Ok(Ok(reply)) => {
            reply.into_iter().for_each(|reply| terminal::print(&(reply + "\n")));
            return Exit::Done;
        }
        Ok(Err(error)) => terminal::fail(&error, false),
        Err(_) => {}
    }
    Exit::Refused
}

pub fn install(workspace: &Workspace, target: Target) -> Result<Exit> {
    let installed = match target {
        Target::Git => install::git(workspace)?,
        Target::Agent(host) => install::agent(workspace, host)?,
    };
    let exit = match installed.outcome {
        Some(mut outcome) => {
            // A script has no validator, and nobody sent a batch that could be retried.
            outcome.validations.retain(|file| file.status != editgate::Status::Skipped);
            outcome.retry_id = None;
            terminal::reply(&outcome, false)
        }
        None => {
            terminal::print("editgate is set up already; nothing was written\n");
            Exit::Done
        }
    };
    installed.advice.iter().for_each(|line| terminal::print(&format!("{}\n", render::plain_line(line))));
    Ok(exit)
}
