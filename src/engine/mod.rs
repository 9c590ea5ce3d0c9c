//! The pipeline: group by file, match, splice, validate.
//!
//! Invariant: sources in, a plan out, no I/O. A plan's changes are only those that passed the
//! gate, and under `abort` there are none unless all did.

mod abridge;
mod claims;
mod content;
mod current;
mod edited;
mod effort;
mod fallout;
mod file;
mod gate;
mod history;
mod keys;
mod ledger;
mod line_index;
mod order;
mod pieces;
mod resolve;
mod route;
mod sightings;
mod source;
mod tally;
mod task;
mod ties;
mod vet;
mod watch;

use std::collections::HashMap;

pub use gate::{Baseline, Exists, Gate, Read};
pub use source::{Content, FileChange, Source, Target, sha256};
pub use vet::Vetted;

use crate::model::{Code, Config, OnError, Outcome, Refusal, Rejection, Status, Validation, limits};
use crate::parallel;
use file::EditedFile;
use route::Routes;

/// A request and everything that was read for it.
pub struct Batch<'a> {
    pub vetted: &'a Vetted<'a>,
    pub config: &'a Config,
    pub sources: &'a [Source],
    /// The files of each operation.
    pub targets: &'a [Target],
    /// For what the gate needs beyond the sources: a chart's manifest, a schema.
    pub exists: Exists<'a>,
    pub read: Read<'a>,
}

/// The reply, and what has to be written for it to be true.
#[must_use = "nothing is written until the changes are committed"]
pub struct Plan {
    pub outcome: Outcome,
    pub changes: Vec<FileChange>,
}

pub fn too_large() -> Refusal {
    Refusal::new(
        Code::TooLarge,
        format!("the file would be or is over the limit of {} MiB; split it", limits::FILE_BYTES >> 20),
    )
}

impl Batch<'_> {
    /// Works out what the request does. Under `skip` and `stop`, what fails is dropped and the
    /// rest is planned again, since it may have counted on what failed.
    pub fn plan(&self) -> Plan {
        let request = self.vetted.request;
        let mut is_active = vec![true; request.edits.len()];
        let mut outcome = Outcome { dry_run: request.dry_run, ..Outcome::default() };
        loop {
            let mut routes = Routes::new(self.sources);
            let active = request.edits.iter().enumerate().filter(|(index, _)| is_active[*index]);
            let mut refused: Vec<_> = active
                .filter_map(|(index, operation)| {
                    Some((index, routes.add(index, operation, &self.targets[index]).err()?))
                })
                .collect();
            let mut files =
                parallel::map_heavy(&routes.strands(), self.bytes(), |strand| EditedFile::new(self, strand));
            refused.extend(files.iter().flat_map(|file| file.refused.iter().cloned()));
            refused.sort_by_key(|(index, _)| *index);
            if refused.is_empty() || request.on_error == OnError::Abort {
                self.validate(&mut files);
            }
            let is_invalid =
                |file: &&EditedFile| file.validation.as_ref().is_some_and(|verdict| verdict.status == Status::Invalid);
            let invalid: Vec<_> = files.iter().filter(is_invalid).collect();
            if refused.is_empty() && invalid.is_empty() {
                return self.conclude(outcome, &routes, files);
            }
            if request.on_error == OnError::Stop {
                refused.truncate(1);
                let first_fault = |file: &&EditedFile| {
                    file.validation.iter().flat_map(Validation::blamed).min().unwrap_or(file.strand.operations[0])
                };
                let first = refused.iter().map(|(index, _)| *index).chain(invalid.iter().map(first_fault)).min();
                is_active[first.unwrap_or(0)..].fill(false);
            }
            let gated = || invalid.iter().flat_map(|file| &file.strand.operations).copied();
            refused.iter().map(|(index, _)| *index).chain(gated()).for_each(|index| is_active[index] = false);
            if request.on_error != OnError::Abort {
                let fallen = fallout::fallout(&request.edits, self.targets, &refused, gated());
                refused.extend(fallen.into_iter().filter(|(index, _)| std::mem::take(&mut is_active[*index])));
            }
            outcome.rejected.extend(refused.into_iter().map(|(index, refusal)| self.rejection(index, refusal)));
            if request.on_error == OnError::Abort {
                outcome.validations = files.into_iter().filter_map(|file| file.validation).collect();
                return Plan { outcome, changes: Vec::new() };
            }
            outcome.validations.extend(invalid.into_iter().filter_map(|file| file.validation.clone()));
        }
    }

    fn bytes(&self) -> usize {
        self.sources.iter().map(|source| source.content.bytes().len()).sum()
    }

    fn rejection(&self, index: usize, refusal: Refusal) -> Rejection {
        let operation = &self.vetted.request.edits[index];
        let path = self.targets[index].file.as_ref().map_or(&operation.path, |&file| &self.sources[file].path);
        Rejection { index: Some(index), label: operation.controls.label.clone(), ..Rejection::new(path, refusal) }
    }

    /// The gate sees the root as the batch leaves it, so a schema and its data can change together.
    fn validate(&self, files: &mut [EditedFile]) {
        let results: HashMap<&str, &[u8]> =
            files.iter().filter_map(|file| Some((file.summary.path.as_str(), file.result()?))).collect();
        let exists = |path: &str| results.contains_key(path) || (self.exists)(path);
        let read = |path: &str| results.get(path).map_or_else(|| (self.read)(path), |bytes| Ok(bytes.to_vec()));
        let gate = Gate::new(self.config, self.config.policy(self.vetted.request.validation), &exists, &read);
        let verdicts = parallel::map_heavy(files, self.bytes(), |file| file.validate(self, &gate));
        for (file, verdict) in files.iter_mut().zip(verdicts) {
            file.validation = verdict;
        }
    }

    fn conclude(&self, mut outcome: Outcome, routes: &Routes, files: Vec<EditedFile>) -> Plan {
        let request = self.vetted.request;
        outcome.success = outcome.rejected.is_empty() && outcome.validations.is_empty();
        if request.dry_run || request.with_diffs {
            outcome.diff = Some(
                parallel::map(&files, |file| if file.is_changed() { file.diff() } else { String::new() }).concat(),
            );
        }
        let mut changes: Vec<_> = routes.vacated().map(|file| FileChange::removal(file, &self.sources[file])).collect();
        for mut file in files {
            outcome.applied.append(&mut file.applied);
            outcome.validations.extend(file.validation.take());
            if file.is_changed() {
                outcome.add_file(file.summary.clone(), file.result().map_or(0, <[u8]>::len));
            }
            changes.extend(file.into_change());
        }
        outcome.applied.sort_by_key(|applied| applied.index);
        outcome.rejected.sort_by_key(|rejection| rejection.index);
        // Written before removed: a move that is cut short has a copy too many, not none.
        changes.sort_by_key(|change| matches!(change.content, Content::Missing));
        Plan { outcome, changes }
    }
}
