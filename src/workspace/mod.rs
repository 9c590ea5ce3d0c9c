//! The library's front door. Every interface is a thin shell on [`Workspace`].

mod apply;
mod check;
mod foreign;
mod load;
mod retry;
mod undo;

use std::path::Path;

use crate::host::Root;
use crate::model::{CONFIG_FILE, Config, Error, Result};

/// A root folder, and the edits, checks and undos that are confined to it.
///
/// It holds no file contents and no settings between calls, so it can live as long as a server
/// does, and be shared between threads.
#[derive(Debug)]
pub struct Workspace {
    root: Root,
    interface: String,
    protects_config: bool,
    runs_checks: bool,
    /// Whether even a check that only reads must stay under the root.
    is_confined: bool,
}

impl Workspace {
    /// The workspace at `root`, where relative paths start too.
    pub fn open(root: impl AsRef<Path>) -> Result<Self> {
        Root::open(root.as_ref()).map(Self::at)
    }

    /// The git work tree that holds `folder`, or else `folder`. Relative paths start at `folder`.
    pub fn discover(folder: impl AsRef<Path>) -> Result<Self> {
        Root::discover(folder.as_ref()).map(Self::at)
    }

    fn at(root: Root) -> Self {
        Self { root, interface: "library".into(), protects_config: false, runs_checks: true, is_confined: false }
    }

    /// Names the interface in the audit log.
    #[must_use]
    pub fn through(self, interface: impl Into<String>) -> Self {
        Self { interface: interface.into(), ..self }
    }

    /// Keeps the journal under `folder`, in place of `EDITGATE_STATE_DIR` or the user's state folder.
    #[must_use]
    pub fn with_state_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.root.state_home = Some(folder.as_ref().into());
        self
    }

    /// For a caller that must not loosen its own gate: `editgate.toml` is protected, nothing
    /// outside the root is read, and project checks, which run commands, are refused unless
    /// `allow_checks`.
    #[must_use]
    pub fn for_agent(self, allow_checks: bool) -> Self {
        Self { protects_config: true, runs_checks: allow_checks, is_confined: true, ..self }
    }

    /// The root folder.
    pub fn root(&self) -> &Path {
        self.root.path()
    }

    /// How to name `path`, which is from the root, in a request: relative if it is below the
    /// folder where relative paths start, and absolute if not.
    pub fn as_typed(&self, path: &str) -> String {
        let absolute = self.root().join(path);
        absolute.strip_prefix(self.root.base()).unwrap_or(&absolute).to_string_lossy().into_owned()
    }

    pub(crate) fn disk(&self) -> &Root {
        &self.root
    }

    /// The project checks of `editgate.toml`, if it can be read.
    pub(crate) fn check_names(&self) -> Vec<String> {
        self.config().unwrap_or_default().check_names().map(str::to_owned).collect()
    }

    /// The settings as they are now.
    fn config(&self) -> Result<Config> {
        if !self.root.exists(CONFIG_FILE) {
            return Ok(Config::default());
        }
        Config::parse(&self.root.read(CONFIG_FILE).map_err(|cause| Error::Config(format!("{CONFIG_FILE}: {cause}")))?)
    }
}
