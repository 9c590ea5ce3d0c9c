//! Putting one file's new content in its place: first beside it, then over it.

use std::fs::File;
use std::io::{self, Write};

use super::platform::{self, Attributes};
use super::{Root, fault};
use crate::engine::Content;

/// A file that is written but perhaps not yet on the disk.
pub struct Staged {
    pub file: File,
    /// False if its owner could not be kept.
    pub has_owner: bool,
}

/// Writes `content` at the temporary path `staged`. Without `attributes`, it follows the umask.
pub fn stage(
    root: &Root,
    staged: &str,
    content: &Content,
    attributes: Option<&Attributes>,
    executable: Option<bool>,
) -> io::Result<Option<Staged>> {
    fault::step()?;
    match content {
        Content::Missing => Ok(None),
        Content::Link(target) => platform::symlink(root.dir(), target, staged).map(|()| None),
        Content::File(bytes) => {
            let attributes = attributes.map(|attributes| attributes.clone().with_executable(executable));
            let mut file = platform::create(root.dir(), staged, attributes.as_ref(), executable == Some(true))?;
            fault::step()?;
            file.write_all(bytes)?;
            let has_owner = attributes.map_or(Ok(true), |attributes| platform::set_attributes(&file, &attributes))?;
            Ok(Some(Staged { file, has_owner }))
        }
    }
}

/// Makes `content`, which is at `staged`, what is at `path`, in one step.
pub fn swap(root: &Root, staged: &str, path: &str, content: &Content) -> io::Result<()> {
    fault::step()?;
    match content {
        Content::Missing => root.dir().remove_file(path),
        _ => root.dir().rename(staged, root.dir(), path),
    }
}

/// Makes the renames among `paths` durable.
pub fn sync_folders<'a>(root: &Root, paths: impl Iterator<Item = &'a String>) -> io::Result<()> {
    fault::step()?;
    let mut folders: Vec<_> = paths.map(|path| path.rsplit_once('/').map_or(".", |(folder, _)| folder)).collect();
    folders.sort_unstable();
    folders.dedup();
    let synced = crate::parallel::map(&folders, |folder| platform::sync_folder(root.dir(), folder));
    synced
        .into_iter()
        .filter(|result| !result.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound))
        .collect()
}
