//! The linter: select files, put each through the gate, repair, and report.
//!
//! Invariant: a selected file that has a validator ends up checked, skipped with a reason, or with
//! a finding that says why it could not be read. No file's text outlives its turn, but for a repair's.

mod examine;
mod mend;
mod place;
mod select;

use std::sync::atomic::{AtomicUsize, Ordering};

use super::Workspace;
use crate::engine::Gate;
use crate::host::{Git, Session};
use crate::model::{Check, CheckReport, Policy, Repaired, Result, Selection, Skipped};
use crate::parallel;
use examine::{Examined, Examiner, Verdict};

impl Workspace {
    /// Checks files, and repairs them if `check` says so. Errors in them are an `Ok` report whose
    /// `success` is false.
    ///
    /// ```
    /// use editgate::{Check, Workspace};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let root = folder.path();
    /// std::fs::write(root.join("ports.json"), "[80, 443,]")?;
    /// let workspace = Workspace::open(root)?;
    ///
    /// let report = workspace.check(&Check::default())?;
    /// assert_eq!(report.findings[0].path, "ports.json");
    ///
    /// assert!(workspace.check(&Check { fix: true, ..Check::default() })?.success);
    /// assert_eq!(std::fs::read_to_string(root.join("ports.json"))?, "[80, 443]");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn check(&self, check: &Check) -> Result<CheckReport> {
        self.check_with_progress(check, &|_, _| {})
    }

    /// Like [`check`](Self::check), and tells `progress` how many files of how many are done.
    pub fn check_with_progress(&self, check: &Check, progress: &(dyn Fn(usize, usize) + Sync)) -> Result<CheckReport> {
        let mut report = CheckReport {
            notes: Session::recover_if_free(&self.root)?,
            base: self.root.name_of(self.root.base()),
            ..CheckReport::default()
        };
        let config = self.config()?;
        let git = (check.selection != Selection::All).then(|| Git::open(&self.root)).transpose()?;
        let candidates = self.select(check, &config, git.as_ref(), &mut report.notes)?;

        let index = git.as_ref().filter(|_| check.selection == Selection::Staged);
        let exists = |name: &str| self.root.has_name(name);
        // A schema and its data are committed together. One that git does not track is on the disk.
        let read = |name: &str| {
            let staged = index.and_then(|git| git.file_in("", &self.root().join(name)));
            staged.map_or_else(|| self.root.read(name), Ok)
        };
        // `validation = "off"` is about edits: to run a check is to ask for one.
        let gate = Gate::new(&config, config.policy(Some(Policy::NoNewErrors)), &exists, &read);
        let examiner = Examiner { root: &self.root, gate: &gate, git: git.as_ref(), check };
        let done = AtomicUsize::new(0);
        let mut files = parallel::map(&candidates, |candidate| {
            let examined = examiner.examine(candidate);
            progress(done.fetch_add(1, Ordering::Relaxed) + 1, candidates.len());
            examined
        });
        if check.fix || check.diff {
            self.mend(&examiner, &config, &mut files, &mut report)?;
        }
        files.into_iter().for_each(|file| add(&mut report, file));
        report.files_checked = report.checked.len();
        report.success = !report.findings.iter().any(|finding| finding.is_error());
        Ok(report)
    }
}

fn add(report: &mut CheckReport, Examined { candidate, verdict, repair }: Examined) {
    let path = candidate.name.clone();
    report.fixable.extend(repair.map(|it| Repaired { path: path.clone(), repair: it.description }));
    match verdict {
        Verdict::NoValidator => {}
        Verdict::Skipped(reason) => report.skipped.push(Skipped { path, reason }),
        Verdict::Checked { mut findings, unchecked_from } => {
            report.notes.extend(
                unchecked_from
                    .map(|line| format!("{path} is unchecked from line {line}, where the parser cannot read on")),
            );
            report.findings.append(&mut findings);
            report.checked.push(path);
        }
    }
}
