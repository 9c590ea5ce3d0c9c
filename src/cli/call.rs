//! `call`.

use editgate::compat::Tool;
use editgate::{Result, Workspace, patch};

use super::{Exit, terminal};

pub fn call(workspace: &Workspace, tool: Tool) -> Result<Exit> {
    let reply = tool.call(workspace, patch::parse_arguments(&terminal::read("-".as_ref())?)?)?;
    terminal::print_json(&reply);
    Ok(Exit::of(reply.success))
}
