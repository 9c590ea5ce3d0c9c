//! What it takes to judge the edits that other tools make.

use std::path::Path;

use super::Workspace;
use crate::engine::{Baseline, Gate, Vetted};
use crate::host::{Git, Root};
use crate::model::{Action, Code, Operation, Outcome, Request, Result, Status, Validation};
use crate::text::{self, fold_endings, text_of};

impl Workspace {
    /// The git work tree that holds `folder`, or else `project` if that holds it, or else `folder`.
    pub(crate) fn around(folder: &Path, project: Option<&Path>) -> Result<Self> {
        let found = Self::discover(folder)?;
        let project = project.filter(|_| !found.root.exists(".git")).and_then(|it| Self::open(it).ok());
        Ok(project.filter(|project| found.root().starts_with(project.root())).unwrap_or(found))
    }

    /// The workspace that an absolute `path` belongs to, if it is outside this one or in a
    /// repository within it.
    pub(crate) fn other_owner_of(&self, path: &Path) -> Option<Self> {
        let root = path.ancestors().skip(1).find_map(|folder| Root::discover(folder).ok())?;
        let is_inside = root.base().starts_with(self.root());
        let is_nested = root.path() != self.root() && root.exists(".git");
        // The settings above a nested repository still protect it.
        let is_protected = || {
            let name = self.root.locate(path, true).unwrap_or_default();
            self.config().is_ok_and(|config| config.protection(&name).is_some())
        };
        (!is_inside || is_nested && !is_protected()).then(|| Self::at(root))
    }

    /// The text at `path` with LF for CRLF, if it is a text file under the root.
    pub(crate) fn text(&self, path: &Path) -> Option<String> {
        let bytes = self.root.read_as_typed(path).ok()?;
        Some(String::from_utf8_lossy(&fold_endings(&text_of(&bytes)?)).into_owned())
    }

    /// What another tool's `edits` would do. Such a tool writes text that the file's encoding cannot
    /// hold, so that is judged too.
    pub(crate) fn judge_proposed(&self, edits: impl IntoIterator<Item = Operation>) -> Result<Outcome> {
        let request = Request::new(edits);
        let mut outcome = self.plan(&self.config()?.without_strictness(), &Vetted::new(&request)?)?.1.outcome;
        let unencodable = outcome.rejected.iter().filter(|rejection| rejection.code == Code::Encoding);
        for operation in unencodable.filter_map(|rejection| request.edits.get(rejection.index?)) {
            if let Action::Write { new_text, .. } = &operation.action {
                let path = Path::new(&operation.path);
                outcome.validations.extend(self.judge(path, Some(new_text.clone()), || self.text(path))?);
            }
        }
        Ok(outcome)
    }

    /// The gate's verdict on a file that has just been written. If `earlier` does not know the
    /// text that it had, git's index stands in.
    pub(crate) fn judge_written(
        &self,
        path: &Path,
        earlier: impl FnOnce() -> Option<String>,
    ) -> Result<Option<Validation>> {
        self.judge(path, self.text(path), earlier)
    }

    fn judge(
        &self,
        path: &Path,
        new: Option<String>,
        earlier: impl FnOnce() -> Option<String>,
    ) -> Result<Option<Validation>> {
        let (Ok(name), Some(new)) = (self.root.locate(path, true), new) else {
            return Ok(None);
        };
        let (config, new) = (self.config()?.without_strictness(), new.as_bytes());
        let (exists, read) = (|path: &str| self.root.exists(path), |path: &str| self.root.read(path));
        let gate = Gate::new(&config, config.policy(None), &exists, &read);
        let verdict = gate.validate(&name, new, Baseline::New);
        if verdict.is_plainly_valid() {
            return Ok(Some(verdict));
        }
        let staged = || Git::open(&self.root).ok()?.file_in("", &self.root().join(&name));
        let is_judged = verdict.status != Status::Skipped;
        let old = earlier().map(String::into_bytes).or_else(|| is_judged.then(staged).flatten());
        let Some(old) = old.as_deref().and_then(text_of) else { return Ok(Some(verdict)) };
        let old = fold_endings(&old);
        Ok(Some(gate.validate(&name, new, Baseline::Changed(&old, &text::difference(&old, new)))))
    }
}
