//! Finds and reads the files of a request, each once, however its path is spelled.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::Workspace;
use crate::engine::{Content, Target};
use crate::host::{Files, likely_path};
use crate::matcher::squash;
use crate::model::{Action, CONFIG_FILE, Code, Config, Operation, Outcome, Refusal, Result};
use crate::parallel;
use crate::text::text_of;

/// Each hint walks the tree.
const PATH_HINTS: usize = 3;

/// A path as it was sent, and whether a symlink at its end is followed.
type Spelling<'a> = (&'a str, bool);

/// Where a spelling leads, from the root.
struct Located {
    path: String,
    symlinks: Vec<PathBuf>,
}

impl Workspace {
    pub(super) fn load(&self, config: &Config, edits: &[Operation]) -> Result<(Files, Vec<Target>)> {
        let mut removed = HashSet::new();
        let spellings: Vec<_> = edits.iter().map(|operation| spellings(operation, &mut removed)).collect();
        let distinct = unique(spellings.iter().flat_map(|(path, to)| [Some(*path), *to]).flatten());
        let located = parallel::map(&distinct, |&(path, follow)| self.locate(config, path, follow));
        let paths = unique(located.iter().flatten().map(|located| located.path.as_str()));

        let mut files = Files::default();
        let mut by_path = HashMap::new();
        for (path, loaded) in paths.iter().zip(parallel::map(&paths, |path| self.root.load(path))) {
            by_path.insert(*path, loaded?.map(|loaded| files.push(loaded)));
        }
        let by_spelling: HashMap<Spelling, _> = distinct.iter().copied().zip(&located).collect();
        let mut gone: HashSet<&Path> = HashSet::new();
        let target = |(operation, (path, to)): (&Operation, &(Spelling, Option<Spelling>))| {
            let index = |spelling: &Spelling| {
                let located = by_spelling[spelling].as_ref().map_err(Refusal::clone)?;
                match located.symlinks.iter().find(|symlink| gone.contains(symlink.as_path())) {
                    Some(symlink) => Err(through_removed(symlink)),
                    None => by_path[located.path.as_str()].clone(),
                }
            };
            let is_read_only = |file: usize| {
                files.facts[file].is_read_only
                    && !matches!(operation.action, Action::Copy { .. } | Action::Create { .. })
            };
            let file = index(path).and_then(|file| match is_read_only(file) {
                true => Err(Refusal::new(
                    Code::ReadOnly,
                    "the file is read-only; make it writable if it is meant to change",
                )),
                false => Ok(file),
            });
            let file = self.refuse_rivals(operation).and(file);
            let about =
                |path: &str, refusal: Refusal| Refusal { message: format!("{path}: {}", refusal.message), ..refusal };
            let target = Target { file, to: to.map(|to| index(&to).map_err(|refusal| about(to.0, refusal))) };
            if let (Action::Delete { .. } | Action::Move { .. }, Ok(located)) = (&operation.action, by_spelling[path]) {
                gone.insert(located.path.as_ref());
            }
            target
        };
        let targets = edits.iter().zip(&spellings).map(target).collect();
        Ok((files, targets))
    }

    fn locate(&self, config: &Config, path: &str, follow: bool) -> Result<Located, Refusal> {
        if path.ends_with('/') {
            return Err(Refusal::new(Code::NotAFile, "the path names a folder; name a file in it"));
        }
        if path.starts_with("~/") && !self.root.base().join("~").exists() {
            return Err(Refusal::new(Code::OutsideRoot, "`~` is not expanded; use a path under the root"));
        }
        let (mut symlinks, mut is_alias_protected) = (Vec::new(), false);
        let path = self.root.trace(path.as_ref(), follow, |symlink, rest| {
            let alias: Vec<_> = symlink.iter().chain(rest).map(|name| name.to_string_lossy()).collect();
            is_alias_protected |= config.protects(&alias.join("/"));
            symlinks.push(symlink.to_owned());
        })?;
        if is_alias_protected {
            return Err(protected("it is reached by a name under `protect` in editgate.toml"));
        }
        self.refuse_protected(config, &path)?;
        Ok(Located { path, symlinks })
    }

    /// Refuses a block of a patch whose text is in another file that its prose speaks of.
    fn refuse_rivals(&self, operation: &Operation) -> Result<(), Refusal> {
        let (Action::Replace { old_text, .. }, Some(hunk)) = (&operation.action, &operation.controls.hunk) else {
            return Ok(());
        };
        let has_text = |path: &&String| {
            let bytes = self.root.read_as_typed(path).unwrap_or_default();
            text_of(&bytes).is_some_and(|text| squash(&text).contains_str(squash(old_text.as_bytes())))
        };
        let is_other =
            |path: &&String| self.root.locate(path, true).ok() != self.root.locate(&operation.path, true).ok();
        let Some(rival) = hunk.other_paths.iter().filter(is_other).find(has_text) else { return Ok(()) };
        let message =
            format!("the block may be for {rival}, which has its text; put the path alone on the line above it");
        Err(Refusal::new(Code::Ambiguous, message))
    }

    /// Refuses a path from the root that may not be edited.
    pub(super) fn refuse_protected(&self, config: &Config, path: &str) -> Result<(), Refusal> {
        // Disks that ignore case, or trailing dots and spaces, give `.git` other spellings.
        let is_named = |name: &str, wanted: &str| name.trim_end_matches(['.', ' ']).eq_ignore_ascii_case(wanted);
        let is_config = || {
            is_named(path, CONFIG_FILE)
                || self.root.locate(self.root().join(CONFIG_FILE), true).is_ok_and(|real| real == path)
        };
        let reason = if path.split('/').any(|name| is_named(name, ".git")) {
            Some("it is git's own data")
        } else if self.protects_config && is_config() {
            Some("it holds the gate's own settings")
        } else {
            config.protection(path)
        };
        reason.map_or(Ok(()), |reason| Err(protected(reason)))
    }

    /// Tells the first few operations whose file is missing which file they may mean.
    pub(super) fn suggest_paths(&self, files: &Files, outcome: &mut Outcome) {
        let was_missing =
            |path: &str| files.sources.iter().any(|source| source.path == path && source.content == Content::Missing);
        let missing = outcome.rejected.iter_mut().filter(|rejection| rejection.code == Code::MissingFile);
        for rejection in missing.take(PATH_HINTS).filter(|rejection| was_missing(&rejection.path)) {
            if let Some(likely) = likely_path(&self.root, &rejection.path) {
                rejection.message = format!("there is no such file; did you mean {}?", self.as_typed(&likely));
            }
        }
    }
}

fn protected(reason: &str) -> Refusal {
    Refusal::new(Code::Protected, format!("{reason}; ask the user to make this change"))
}

fn through_removed(symlink: &Path) -> Refusal {
    let message = format!(
        "it leads through the symlink {}, which this batch removes; remove that in a batch of its own",
        symlink.display()
    );
    Refusal::new(Code::NotAFile, message)
}

/// `removed` gathers the paths that are deleted or moved: a symlink there no longer leads anywhere.
fn spellings<'a>(operation: &'a Operation, removed: &mut HashSet<&'a str>) -> (Spelling<'a>, Option<Spelling<'a>>) {
    let path = operation.path.as_str();
    if matches!(operation.action, Action::Delete { .. } | Action::Move { .. }) {
        removed.insert(path);
    }
    match &operation.action {
        Action::Move { to } => ((path, false), Some((to, false))),
        Action::Copy { to } => ((path, true), Some((to, false))),
        Action::Create { .. } | Action::Delete { .. } => ((path, false), None),
        _ => ((path, !removed.contains(path)), None),
    }
}

fn unique<T: Copy + Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.filter(|item| seen.insert(*item)).collect()
}
