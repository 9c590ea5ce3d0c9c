//! Four tools that agents are already prompted for, under their own field names and defaults.
//!
//! Invariant: each is a translation to a [`Request`](crate::Request) and from an [`Outcome`].
//! None matches or writes by itself.

mod advanced_file_editor;
mod batch_edit_blocks;
mod edit_file;
mod write_from_line;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::model::{Fields, Outcome, Result};
use crate::{Workspace, render};

/// A compatible tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tool {
    /// Several search-and-replace blocks in one file.
    BatchEditBlocks,
    /// Replaces a range of lines.
    WriteFromLine,
    /// Ten actions and a rollback, with a preview first.
    AdvancedFileEditor,
    /// One exact replacement.
    EditFile,
}

crate::model::named_as_in_json!(Tool);

/// A tool's reply. It serializes to the tool's own JSON.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Reply {
    /// Whether all that was asked for was done, or previewed.
    pub success: bool,
    /// The reply as text.
    pub message: String,
    /// Set when something was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transaction_id: Option<String>,
    /// The fields that are the tool's own.
    #[serde(flatten)]
    pub fields: Map<String, Value>,
}

impl Tool {
    /// Runs the tool on `arguments`.
    pub fn call(self, workspace: &Workspace, arguments: Value) -> Result<Reply> {
        let fields = Fields::new(arguments)?;
        match self {
            Self::BatchEditBlocks => batch_edit_blocks::call(workspace, fields),
            Self::WriteFromLine => write_from_line::call(workspace, fields),
            Self::AdvancedFileEditor => advanced_file_editor::call(workspace, fields),
            Self::EditFile => edit_file::call(workspace, fields),
        }
    }
}

impl Reply {
    /// The reply for `outcome`, with those of `fields` that are not `null`.
    fn new(outcome: Outcome, fields: Value) -> Self {
        let (success, transaction_id) = (outcome.success, outcome.transaction_id.clone());
        // Each tool has its own field for the diff, and none takes a retry.
        let message = render::outcome(&Outcome { diff: None, retry_id: None, ..outcome }).trim_end().to_owned();
        Self { success, message, transaction_id, fields: without_nulls(fields) }
    }
}

fn without_nulls(object: Value) -> Map<String, Value> {
    let Value::Object(mut fields) = object else { return Map::new() };
    fields.retain(|_, value| !value.is_null());
    fields
}
