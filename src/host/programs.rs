//! Where programs are: editgate itself, and a hook that git would run.

use std::env;
use std::path::PathBuf;

use super::Root;
use crate::engine::Content;
use crate::model::{Error, Result};
use crate::text::fold_endings;

/// A file in git's folder of hooks.
pub struct HookFile {
    /// With LF for CRLF. That of a symlink is its target's.
    pub text: String,
    pub is_link: bool,
    pub is_executable: bool,
}

/// The running program.
pub fn own_program() -> Option<PathBuf> {
    env::current_exe().ok()
}

/// Whether a shell would find `name`.
pub fn is_on_path(name: &str) -> bool {
    let name = format!("{name}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|it| it.join(&name).is_file())
}

impl Root {
    /// The hook called `name`, if there is one.
    pub fn hook_file(&self, name: &str) -> Result<Option<HookFile>> {
        let unusable = |refusal: crate::model::Refusal| Error::Config(format!("{name}: {}", refusal.message));
        let (source, _) = self.load(name)?.map_err(unusable)?;
        let (bytes, is_link) = match source.content {
            Content::Missing => return Ok(None),
            Content::File(bytes) => (bytes, false),
            Content::Link(_) => {
                let target = self.resolve(name.as_ref())?.path;
                (self.read_to_check(&target, None).ok().flatten().unwrap_or_default(), true)
            }
        };
        Ok(Some(HookFile {
            text: String::from_utf8_lossy(&fold_endings(&bytes)).into_owned(),
            is_link,
            // Git for Windows runs any hook that starts with `#!`.
            is_executable: source.executable || is_link || cfg!(windows),
        }))
    }
}
