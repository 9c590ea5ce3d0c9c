//! Which files a check is about.
//!
//! Invariant: each file comes once, in the order of its name, however it was named or found.

use std::io;
use std::path::{Path, PathBuf};

use crate::host::{Changed, Found, Git, Kind, Version};
use crate::model::{Check, Config, Error, Result, Selection};
use crate::{Workspace, parallel};

/// A file that may have a validator.
pub struct Candidate {
    /// As reports name it.
    pub name: String,
    /// Absolute.
    pub path: PathBuf,
    pub state: State,
    /// How it changed, if it is judged against an earlier text.
    pub change: Option<Changed>,
}

pub enum State {
    /// Its text is on the disk.
    OnDisk,
    /// Its text is in git's index.
    Staged(Version),
    /// It is not read, for this reason, which matters only if its name has a validator.
    Passed(&'static str),
    /// A folder that belongs to another project.
    Repository,
    Unmerged,
    Unreadable(io::Error),
}

impl Workspace {
    pub(super) fn select(
        &self,
        check: &Check,
        config: &Config,
        git: Option<&Git>,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Candidate>> {
        let mut candidates = match (&check.selection, git) {
            (Selection::Staged, Some(git)) => self.among(git.staged()?, check, config)?,
            (Selection::Since(revision), Some(git)) => {
                let (commit, note) = git.fork_point(revision)?;
                notes.extend(note);
                self.among(git.since(&commit)?, check, config)?
            }
            _ if check.paths.is_empty() => self.under(&[".".into()], config)?,
            _ => self.under(&check.paths, config)?,
        };
        let key = |candidate: &Candidate| !matches!(candidate.state, State::Unreadable(_));
        candidates.sort_unstable_by(|a, b| a.name.cmp(&b.name).then_with(|| (&a.path, key(a)).cmp(&(&b.path, key(b)))));
        candidates.dedup_by(|a, b| a.name == b.name && a.path == b.path);
        Ok(candidates)
    }

    fn under(&self, paths: &[PathBuf], config: &Config) -> Result<Vec<Candidate>> {
        let mut candidates = Vec::new();
        for named in parallel::map(paths, |path| self.named(path)) {
            let named = named?;
            if matches!(named.kind, Kind::Folder) {
                let found = self.root.walk(&named.path, &|name| config.excludes(name));
                candidates.extend(found.into_iter().map(|found| self.candidate(found)));
                continue;
            }
            let mut candidate = self.candidate(named);
            if config.excludes(&candidate.name) {
                candidate.state = State::Passed("excluded in editgate.toml");
            } else if matches!(candidate.state, State::Passed(_)) {
                // Whoever names a pipe must not take silence for a pass: reading it says what it is.
                candidate.state = State::OnDisk;
            }
            candidates.push(candidate);
        }
        Ok(candidates)
    }

    fn named(&self, path: &Path) -> Result<Found> {
        if self.is_confined {
            self.inside(path, true)?;
        }
        self.root.resolve(path)
    }

    fn inside(&self, path: &Path, follow: bool) -> Result<String> {
        self.root
            .locate(path, follow)
            .map_err(|refusal| Error::Request(format!("{}: {}", path.display(), refusal.message)))
    }

    fn candidate(&self, Found { path, kind }: Found) -> Candidate {
        let state = match kind {
            Kind::File | Kind::Folder => State::OnDisk,
            Kind::Symlink => State::Passed("a symlink"),
            Kind::Special => State::Passed("a pipe, a socket or a device"),
            Kind::Repository => State::Repository,
            Kind::Unreadable(cause) => State::Unreadable(cause),
        };
        Candidate { name: self.root.name_of(&path), path, state, change: None }
    }

    fn among(&self, changes: Vec<Changed>, check: &Check, config: &Config) -> Result<Vec<Candidate>> {
        let mut scopes = std::collections::HashSet::new();
        for named in &check.paths {
            let scope = self.root().join(self.inside(named, false)?);
            // A staged file need not be on the disk.
            if let Err(missing) = self.root.resolve(named)
                && !changes.iter().any(|change| change.new.path.starts_with(&scope))
            {
                return Err(missing);
            }
            scopes.insert(scope);
        }
        if scopes.is_empty() {
            scopes.insert(self.root().into());
        }
        let candidate = |change: Changed| {
            let state = match check.selection {
                Selection::Staged if change.is_unmerged => State::Unmerged,
                Selection::Staged => State::Staged(change.new.clone()),
                _ => State::OnDisk,
            };
            let path = change.new.path.clone();
            Candidate { name: self.root.name_of(&path), path, state, change: Some(change) }
        };
        Ok(changes
            .into_iter()
            .filter(|change| change.new.path.ancestors().any(|folder| scopes.contains(folder)))
            .map(candidate)
            .filter(|candidate| !config.excludes(&candidate.name))
            .collect())
    }
}
