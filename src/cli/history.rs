//! `undo` and `log`.

use editgate::{Result, Workspace, render};

use super::{Exit, terminal};

pub fn undo(workspace: &Workspace, json: bool, id: Option<&str>) -> Result<Exit> {
    Ok(terminal::reply(&workspace.undo(id)?, json))
}

pub fn log(workspace: &Workspace, json: bool, limit: Option<usize>) -> Result<Exit> {
    let (mut entries, notes) = workspace.log()?;
    entries.truncate(limit.unwrap_or(usize::MAX));
    terminal::note(&notes);
    if json {
        terminal::print_json(&entries)
    } else {
        terminal::print(&render::log(&entries))
    }
    Ok(Exit::Done)
}
