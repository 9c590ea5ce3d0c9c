//! `write_from_line`: replaces a range of lines, by default to the end of the file.

use serde_json::json;

use super::Reply;
use crate::Workspace;
use crate::model::{Action, Code, Fields, Operation, Request, Result};

pub fn call(workspace: &Workspace, mut fields: Fields) -> Result<Reply> {
    let (path, line): (String, usize) = (fields.required("path")?, fields.required("startLine")?);
    let (end_line, content): (Option<usize>, String) = (fields.optional("endLine")?, fields.required("content")?);
    let dry_run = fields.optional("dryRun")?.unwrap_or(false);
    fields.finish("write_from_line")?;
    let write = |end_line| {
        let action = Action::ReplaceLines { line, end_line: Some(end_line), new_text: content.clone(), old_text: None };
        workspace.apply(Request { dry_run, with_diffs: true, ..Request::new([Operation::new(&path, action)]) })
    };
    let mut outcome = write(end_line.unwrap_or(usize::MAX))?;
    // A range of just the line after the last is an append too.
    if end_line == Some(line) && outcome.rejected.first().is_some_and(|rejection| rejection.code == Code::OutOfRange) {
        outcome = write(usize::MAX)?;
    }
    let replaced = outcome.applied.first().map(|applied| applied.matched.map_or(0, |[first, last]| last + 1 - first));
    let own = json!({ "linesReplaced": replaced, "newLineCount": replaced.map(|_| content.lines().count()), "diff": outcome.diff });
    Ok(Reply::new(outcome, own))
}
