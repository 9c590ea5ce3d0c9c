//! Runs a request: lock, read, plan, commit, and record what happened.

use super::Workspace;
use crate::engine::{Batch, Plan, Vetted};
use crate::host::{About, Files, Session, State, run_check};
use crate::model::{Config, Error, Input, LogEntry, Outcome, Rejection, Report, Request, Result};

const LOGGED_NAMES: usize = 100;

impl Workspace {
    /// Applies a batch. A refusal is an `Ok` outcome whose `success` is false.
    pub fn apply(&self, input: impl Into<Input>) -> Result<Outcome> {
        self.run(input.into(), None)
    }

    /// Like [`apply`](Self::apply), but writes only if `confirm` agrees to the outcome and its diff.
    /// The lock is not held meanwhile, and a file that changes in that time is `stale`.
    pub fn apply_confirmed(&self, input: impl Into<Input>, confirm: &dyn Fn(&Outcome) -> bool) -> Result<Outcome> {
        self.run(input.into(), Some(confirm))
    }

    /// What [`apply`](Self::apply) would do, without the lock, the journal or any other trace.
    pub fn preview(&self, request: &Request) -> Result<Outcome> {
        Ok(self.plan(&self.config()?, &Vetted::new(request)?)?.1.outcome)
    }

    pub(super) fn plan(&self, config: &Config, vetted: &Vetted) -> Result<(Files, Plan)> {
        let (files, targets) = self.load(config, &vetted.request.edits)?;
        let (exists, read) = (|path: &str| self.root.exists(path), |path: &str| self.root.read(path));
        let plan =
            Batch { vetted, config, sources: &files.sources, targets: &targets, exists: &exists, read: &read }.plan();
        Ok((files, plan))
    }

    fn run(&self, input: Input, confirm: Option<&dyn Fn(&Outcome) -> bool>) -> Result<Outcome> {
        let state = State::open(&self.root)?;
        let (mut request, retried) = match input {
            Input::Request(request) => (request, None),
            Input::Retry(retry) => (self.amended(&state, retry.clone())?, Some(retry.id)),
        };
        request.with_diffs |= confirm.is_some();
        let mut outcome = self.transact(&state, &request, confirm)?;
        if let Some(id) = retried.filter(|_| outcome.transaction_id.is_some()) {
            state.forget_retry(&id);
        }
        if outcome.is_refused() {
            let labels = labels(&request);
            if !request.dry_run {
                self.log_refusal(&state, &outcome, labels);
            }
            if outcome.applied.is_empty() {
                outcome.retry_id = self.keep_for_retry(&state, request);
            }
        }
        Ok(outcome)
    }

    fn transact(
        &self,
        state: &State,
        request: &Request,
        confirm: Option<&dyn Fn(&Outcome) -> bool>,
    ) -> Result<Outcome> {
        let vetted = Vetted::new(request)?;
        if !request.checks.is_empty() && !self.runs_checks {
            return Err(Error::Request(
                "`checks` runs commands, and this server was started without --allow-checks".into(),
            ));
        }
        let busy = |refusal| Ok(Outcome::refused(vec![Rejection::new("", refusal)]));
        let mut session = match Session::begin(&self.root, state)? {
            Ok(session) => session,
            Err(refusal) => return busy(refusal),
        };
        let config = self.config()?;
        let checks: Vec<_> =
            request.checks.iter().map(|name| Ok((name, config.check(name)?))).collect::<Result<_>>()?;
        let (files, Plan { mut outcome, changes }) = self.plan(&config, &vetted)?;
        self.suggest_paths(&files, &mut outcome);
        outcome.notes.append(&mut session.notes);
        if request.dry_run || changes.is_empty() {
            return Ok(outcome);
        }
        if let Some(confirm) = confirm {
            drop(session);
            if !confirm(&outcome) {
                return Ok(unwritten(outcome, None));
            }
            session = match Session::begin(&self.root, state)? {
                Ok(session) => session,
                Err(refusal) => return busy(refusal),
            };
        }
        let about = About {
            interface: self.interface.clone(),
            labels: labels(request),
            undoes: None,
            has_checks: !checks.is_empty(),
        };
        let transaction = match session.write(&files, &changes, about)? {
            Ok(transaction) => transaction,
            Err(stale) => return Ok(unwritten(outcome, Some(stale))),
        };
        let paths: Vec<&str> = changes.iter().map(|change| files.sources[change.file].path.as_str()).collect();
        if let Err(refusal) = checks
            .iter()
            .try_for_each(|(name, argv)| run_check(&self.root, name, argv, config.check_time_limit(), &paths))
        {
            outcome.notes.extend(transaction.roll_back()?);
            return Ok(unwritten(outcome, Some(Rejection::new("", refusal))));
        }
        outcome.transaction_id = Some(transaction.finish()?);
        outcome.notes.append(&mut session.notes);
        Ok(outcome)
    }

    pub(super) fn log_refusal(&self, state: &State, outcome: &Outcome, labels: Vec<String>) {
        let invalid = outcome.invalid_files();
        let rejected = outcome.rejected.iter().map(|rejection| (rejection.path.clone(), rejection.code.to_string()));
        let broken =
            invalid.flat_map(|file| file.findings.first().map(|finding| (file.path.clone(), finding.code.to_string())));
        let (paths, codes): (Vec<_>, Vec<_>) = rejected.chain(broken).unzip();
        let _ = state.log_refusal(&LogEntry {
            id: None,
            time: jiff::Timestamp::now(),
            interface: self.interface.clone(),
            outcome: "refused".into(),
            paths: names(paths.iter()),
            labels,
            codes: names(codes.iter()),
            undoes: None,
        });
    }
}

fn labels(request: &Request) -> Vec<String> {
    names(request.edits.iter().filter_map(|operation| operation.controls.label.as_ref()))
}

/// The first distinct ones, cut short, so that the log stays small.
fn names<'a>(all: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    all.filter(|name| !name.is_empty() && seen.insert(*name))
        .take(LOGGED_NAMES)
        .map(|name| format!("{name:.300}"))
        .collect()
}

/// The outcome of a plan that was not written after all.
fn unwritten(mut outcome: Outcome, cause: Option<Rejection>) -> Outcome {
    outcome.rejected.extend(cause);
    Outcome { success: false, applied: Vec::new(), files: Vec::new(), report: Report::default(), diff: None, ..outcome }
}
