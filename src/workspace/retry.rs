//! Keeps a refused batch, and brings it back amended.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Workspace;
use crate::engine::sha256;
use crate::host::State;
use crate::model::{Action, Error, Request, Result, Retry};

/// A smaller batch is as cheap to send again as to amend.
const RETRY_BYTES: usize = 500;

/// A refused batch, and the folder at which its relative paths start.
#[derive(Serialize, Deserialize)]
struct Kept<R> {
    base: PathBuf,
    request: R,
}

impl Workspace {
    pub(super) fn amended(&self, state: &State, retry: Retry) -> Result<Request> {
        let kept = state.kept_for_retry(&retry.id).and_then(|kept| Kept::<Value>::deserialize(kept).ok());
        let unknown = || {
            Error::Request(format!(
                "no batch is kept as `{:.20}`: it was applied, or is over a day old; send it whole",
                retry.id
            ))
        };
        let Kept { base, mut request } = kept.ok_or_else(unknown)?;
        let edits = request.get_mut("edits").and_then(Value::as_array_mut).filter(|_| base != self.root.base());
        for (_, path) in edits
            .into_iter()
            .flatten()
            .filter_map(Value::as_object_mut)
            .flatten()
            .filter(|(key, _)| ["path", "to"].contains(&key.as_str()))
        {
            *path = base.join(path.as_str().unwrap_or_default()).to_string_lossy().into();
        }
        retry.amend(request)
    }

    // The refusal is the answer, so it does not fail for want of a place to keep it.
    pub(super) fn keep_for_retry(&self, state: &State, mut request: Request) -> Option<String> {
        serde_json::to_vec(&request).ok().filter(|sent| sent.len() > RETRY_BYTES)?;
        self.pin_unguarded(&mut request);
        state.keep_for_retry(&serde_json::to_vec(&Kept { base: self.root.base().to_owned(), request }).ok()?).ok()
    }

    /// If a file has changed by the time of the retry, bare line numbers mean nothing in it, and to
    /// overwrite or delete it would lose that change.
    fn pin_unguarded(&self, request: &mut Request) {
        use Action::{Delete, DeleteLines, InsertLines, ReplaceLines, Write};
        let mut digests = HashMap::new();
        for operation in request.edits.iter_mut().filter(|operation| operation.controls.expect_sha256.is_none()) {
            if let InsertLines { old_text: None, .. }
            | ReplaceLines { old_text: None, .. }
            | DeleteLines { old_text: None, .. }
            | Write { .. }
            | Delete { old_text: None } = operation.action
            {
                let digest = || Some(sha256(&self.root.read_as_typed(&operation.path).ok()?));
                operation.controls.expect_sha256 = digests.entry(operation.path.clone()).or_insert_with(digest).clone();
            }
        }
    }
}
