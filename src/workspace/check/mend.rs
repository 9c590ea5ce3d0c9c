//! Makes or previews the repairs of a check, as one ordinary transaction.
//!
//! Invariant: a file is written only if it is still what was repaired, and one that cannot be
//! written keeps its findings and stops no other. A staged text and its copy in the work tree each
//! get their own repair, so nothing passes from one to the other.

use std::collections::{HashMap, HashSet};

use super::examine::{Examined, Examiner, Mended};
use super::select::State;
use crate::Workspace;
use crate::model::{Action, CheckReport, Config, OnError, Operation, Outcome, Repaired, Request, Result};

impl Workspace {
    pub(super) fn mend(
        &self,
        examiner: &Examiner,
        config: &Config,
        files: &mut [Examined],
        report: &mut CheckReport,
    ) -> Result<()> {
        let (mut edits, mut obstacles) = (Vec::new(), HashMap::new());
        for file in files.iter() {
            match file.repair.as_ref().map(|mended| self.rewrite(examiner, config, file, mended)) {
                Some(Ok(operation)) => edits.push(operation),
                Some(Err(obstacle)) => drop(obstacles.insert(file.candidate.name.clone(), obstacle)),
                None => {}
            }
        }
        let (fix, diff) = (examiner.check.fix, examiner.check.diff);
        let request = Request { on_error: OnError::Skip, with_diffs: diff, ..Request::new(edits) };
        let mut outcome = match (request.edits.is_empty(), fix) {
            (true, _) => Outcome::default(),
            (_, true) => self.apply(request)?,
            (_, false) => self.preview(&request)?,
        };
        obstacles.extend(refusals(&outcome));
        report.notes.extend(obstacles.remove(""));
        report.notes.append(&mut outcome.notes);
        (report.transaction_id, report.diff) = (outcome.transaction_id, outcome.diff);

        let written: HashSet<_> = outcome.files.iter().map(|file| file.path.as_str()).collect();
        let mut restaged = Vec::new();
        for file in files {
            let path = &file.candidate.name;
            if let Some(obstacle) = obstacles.get(path) {
                report.notes.push(format!("{path} is not fixed: {obstacle}"));
                file.repair = None;
            }
            let Some(mended) = file.repair.take_if(|_| fix && written.contains(path.as_str())) else {
                continue;
            };
            report.fixed.push(Repaired { path: path.clone(), repair: mended.description });
            let bytes = mended.encoding.encode(mended.content);
            let staged = examiner.git.zip(match &file.candidate.state {
                State::Staged(version) => Some(version),
                _ => None,
            });
            if staged.is_some_and(|(git, _)| !git.can_stage()) {
                report.notes.push(format!("{path} is fixed in the work tree only; commit again"));
                continue;
            }
            file.verdict = examiner.judge(file.candidate, &bytes);
            restaged.extend(staged.map(|(_, version)| (version, bytes)));
        }
        examiner.git.filter(|_| !restaged.is_empty()).map_or(Ok(()), |git| git.stage(&restaged))
    }

    /// The operation that repairs the file on the disk, or why there is none.
    fn rewrite(
        &self,
        examiner: &Examiner,
        config: &Config,
        Examined { candidate, .. }: &Examined,
        mended: &Mended,
    ) -> Result<Operation, String> {
        let name = self.root.locate(&candidate.path, false).map_err(|refusal| refusal.message)?;
        self.refuse_protected(config, &name).map_err(|refusal| refusal.message)?;
        let in_work_tree;
        let mended = if matches!(candidate.state, State::Staged(_)) {
            let bytes = self.root.read_to_check(&candidate.path, None).ok().flatten();
            in_work_tree = bytes.and_then(|bytes| examiner.repair(candidate, &bytes));
            in_work_tree
                .as_ref()
                .ok_or("its copy in the work tree differs, and takes no such repair; stage what you mean to commit")?
        } else {
            mended
        };
        let new_text = str::from_utf8(&mended.content).map_err(|_| "it is not Unicode")?.into();
        let action = Action::Write { new_text, executable: None };
        let mut operation = Operation::new(self.as_typed(&name), action);
        operation.controls.expect_sha256 = Some(mended.sha256.clone());
        operation.controls.label = Some(mended.description.clone());
        Ok(operation)
    }
}

/// Why each file was refused. A refusal of the whole batch has the empty path.
fn refusals(outcome: &Outcome) -> impl Iterator<Item = (String, String)> {
    let gated = outcome.invalid_files().filter_map(|file| {
        let first = file.findings.first()?;
        Some((file.path.clone(), format!("line {} would then fail: {}", first.line, first.message)))
    });
    outcome.rejected.iter().map(|it| (it.path.clone(), it.message.clone())).chain(gated)
}
