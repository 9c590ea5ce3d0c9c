//! `batch_edit_blocks`: search-and-replace blocks in order, of which those that match are saved.

use serde_json::{Value, json};

use super::{Reply, without_nulls};
use crate::Workspace;
use crate::model::{Error, Fields, OnError, Operation, Order, Outcome, Request, Result};

const DEFAULT_THRESHOLD: f64 = 0.7;

pub fn call(workspace: &Workspace, mut fields: Fields) -> Result<Reply> {
    let path: String = fields.required("path")?;
    let blocks = fields.list("edits")?.ok_or_else(|| fields.missing("edits"))?;
    let edits = blocks
        .into_iter()
        .enumerate()
        .map(|(index, block)| edit(&path, block).map_err(|error| error.within(format!("edits[{index}]"))));
    let request = Request {
        edits: edits.collect::<Result<_>>()?,
        on_error: if fields.optional("stopOnError")?.unwrap_or(false) { OnError::Stop } else { OnError::Skip },
        dry_run: fields.optional("dryRun")?.unwrap_or(false),
        suggest_from: Some(fields.optional("fuzzyThreshold")?.unwrap_or(DEFAULT_THRESHOLD)),
        order: Order::Sequential,
        with_diffs: true,
        advice: Some("quote more context, or set expectedReplacements to their number"),
        ..Request::default()
    };
    fields.finish("batch_edit_blocks")?;
    if !request.suggest_from.is_some_and(|threshold| (0.0..=1.0).contains(&threshold)) {
        return Err(Error::Request("`fuzzyThreshold` must be from 0 to 1".into()));
    }
    let labels: Vec<_> = request.edits.iter().map(|operation| operation.controls.label.clone()).collect();
    let outcome = workspace.apply(request)?;
    let own = json!({
        "totalEdits": labels.len(),
        "successfulEdits": outcome.applied.len(),
        "failedEdits": labels.len() - outcome.applied.len(),
        "results": labels.into_iter().enumerate().map(|(index, label)| result(&outcome, index, label)).collect::<Vec<_>>(),
        "finalDiff": outcome.diff.as_deref().unwrap_or_default(),
    });
    Ok(Reply::new(outcome, own))
}

fn edit(path: &str, block: Value) -> Result<Operation> {
    let mut fields = Fields::new(block)?;
    let mut operation =
        Operation::replace(path, fields.required::<String>("search")?, fields.required::<String>("replace")?);
    operation.controls.label = fields.optional("label")?;
    operation.controls.expected_count = fields.optional("expectedReplacements")?.filter(|&count| count != 1);
    fields.finish("an edit")?;
    Ok(operation)
}

fn result(outcome: &Outcome, index: usize, label: Option<String>) -> Value {
    let applied = outcome.applied.binary_search_by_key(&index, |applied| applied.index).map(|at| &outcome.applied[at]);
    let rejected = outcome
        .rejected
        .binary_search_by_key(&Some(index), |rejection| rejection.index)
        .map(|at| &outcome.rejected[at]);
    let message = match (applied, rejected) {
        (Ok(applied), _) => format!("{} replaced, matched {}", applied.count, applied.rung),
        (_, Ok(rejection)) => format!("{}: {}", rejection.code, rejection.message),
        _ if outcome.invalid_files().next().is_some() => "not saved: the result would be invalid".into(),
        _ => "not applied, since the batch stopped".into(),
    };
    let diff = applied.ok().and_then(|applied| applied.diff.as_ref());
    without_nulls(
        json!({ "index": index, "label": label, "success": applied.is_ok(), "message": message, "diff": diff }),
    )
    .into()
}
