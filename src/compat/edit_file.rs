//! `edit_file`: one exact replacement.

use serde_json::json;

use super::Reply;
use crate::Workspace;
use crate::model::{Error, Fields, MatchPolicy, Operation, Request, Result};

pub fn call(workspace: &Workspace, mut fields: Fields) -> Result<Reply> {
    let from_root = |path: String| workspace.root().join(path).to_string_lossy().into_owned();
    let path = match (fields.optional::<String>("filePath")?, fields.optional::<String>("relativePath")?) {
        (Some(path), None) => path,
        (None, Some(path)) => from_root(path),
        (Some(path), Some(relative)) if std::path::Path::new(&path).ends_with(&relative) => path,
        (Some(_), Some(_)) => {
            return Err(Error::Request("`filePath` and `relativePath` name different files; send one".into()));
        }
        (None, None) => return Err(fields.missing("filePath")),
    };
    let mut operation =
        Operation::replace(path, fields.required::<String>("oldString")?, fields.required::<String>("newString")?);
    operation.controls.match_policy = MatchPolicy::Exact;
    operation.controls.replace_all = Some(fields.optional("replaceAll")?.unwrap_or(false));
    operation.controls.expected_count = fields.optional("expectedOccurrences")?;
    fields.finish("edit_file")?;
    let request = Request { advice: Some("quote more context, or set replaceAll"), ..Request::new([operation]) };
    let outcome = workspace.apply(request)?;
    let replacements = outcome.applied.first().map_or(0, |applied| applied.count);
    Ok(Reply::new(outcome, json!({ "replacements": replacements })))
}
