//! Finding the files to check, and reading them.
//!
//! Invariant: a walk follows no symlink, nothing waits on a pipe, and what cannot be listed or
//! read is handed to the caller, never dropped.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::mpsc;

use cap_std::fs::Dir;
use ignore::{DirEntry, WalkBuilder, WalkState};

use super::root::is_repository;
use super::{Root, platform};
use crate::model::{Error, Result, limits};

/// Enough for any shebang line.
const HEAD_BYTES: u64 = 512;
const VERSION_CONTROL: [&str; 5] = [".git", ".hg", ".svn", ".jj", ".sl"];

/// Something on the disk.
pub struct Found {
    /// Absolute, with no symlink on the way.
    pub path: PathBuf,
    pub kind: Kind,
}

pub enum Kind {
    File,
    Folder,
    Symlink,
    /// A pipe, a socket or a device.
    Special,
    /// A submodule, or another work tree inside this one.
    Repository,
    Unreadable(io::Error),
}

/// Decides from a file's first bytes whether the rest is worth reading.
pub type Probe<'a> = Option<&'a dyn Fn(&[u8]) -> bool>;

impl Root {
    /// How reports name an absolute path: from the root if it is under it, with `/` between names.
    pub fn name_of(&self, path: &Path) -> String {
        // Both paths are canonical, so their text can be compared, which is much quicker than their parts.
        let (whole, root) = (path.to_string_lossy(), self.path().to_string_lossy());
        let below = whole.strip_prefix(root.trim_end_matches(MAIN_SEPARATOR));
        let name = below
            .and_then(|rest| rest.strip_prefix(MAIN_SEPARATOR).or(rest.is_empty().then_some(rest)))
            .unwrap_or(&whole);
        if cfg!(windows) { name.replace('\\', "/") } else { name.to_owned() }
    }

    /// What a path that the user named leads to. It is an error if nothing has that name.
    pub fn resolve(&self, named: &Path) -> Result<Found> {
        let path = self.base().join(named);
        match fs::canonicalize(&path).and_then(|real| Ok((fs::metadata(&real)?, real))) {
            Ok((metadata, path)) => Ok(Found { path, kind: kind_of(metadata.file_type()) }),
            Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied || path.is_symlink() => {
                Ok(Found { path: path.components().collect(), kind: Kind::Unreadable(cause) })
            }
            Err(cause) => Err(Error::io("check", named.display())(cause)),
        }
    }

    /// Everything under `folder` that git does not ignore and `is_excluded` does not name, in no order.
    pub fn walk(&self, folder: &Path, is_excluded: &(dyn Fn(&str) -> bool + Sync)) -> Vec<Found> {
        let is_in_repository = folder.ancestors().any(is_repository);
        let visit = |entry: DirEntry| {
            let kind = entry.file_type().map_or(Kind::Special, kind_of);
            if entry.depth() == 0 {
                return (None, WalkState::Continue);
            }
            if VERSION_CONTROL.iter().any(|name| entry.file_name() == *name) || is_excluded(&self.name_of(entry.path()))
            {
                return (None, WalkState::Skip);
            }
            let kind = match kind {
                Kind::Folder if is_in_repository && is_repository(entry.path()) => Kind::Repository,
                Kind::Folder => return (None, WalkState::Continue),
                other => other,
            };
            (Some(Found { path: entry.into_path(), kind }), WalkState::Skip)
        };
        let (sender, receiver) = mpsc::channel();
        WalkBuilder::new(folder)
            .hidden(false)
            .ignore(false)
            // Outside a repository, as in an unpacked archive, the project's own rules still hold,
            // but those of the folders around it do not.
            .require_git(is_in_repository)
            .parents(is_in_repository || folder != self.path() && folder.starts_with(self.path()))
            // With `> report.json`, the report is an empty file in the tree.
            .skip_stdout(true)
            .build_parallel()
            .run(|| {
                Box::new(|entry| {
                    let (found, next) =
                        entry.map_or_else(|error| (unlisted(error, folder), WalkState::Continue), visit);
                    let _ = found.map(|found| sender.send(found));
                    next
                })
            });
        receiver.try_iter().collect()
    }

    /// The bytes of the regular file at an absolute `path`, unless `probe` declines them.
    pub fn read_to_check(&self, path: &Path, probe: Probe) -> io::Result<Option<Vec<u8>>> {
        let file = self.open_to_check(path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        read_probed(file, metadata.len(), probe)
    }

    fn open_to_check(&self, path: &Path) -> io::Result<File> {
        if let Ok(inside) = path.strip_prefix(self.path()) {
            return platform::open_to_read(self.dir(), inside);
        }
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::NotFound)?;
        let folder = Dir::open_ambient_dir(folder, cap_std::ambient_authority())?;
        platform::open_to_read(&folder, name.as_ref())
    }

    /// Whether there is anything with the name that `name_of` would give it.
    pub fn has_name(&self, name: &str) -> bool {
        self.path().join(name).symlink_metadata().is_ok()
    }
}

/// All of `source`, which should have `size` bytes, unless `probe` declines it.
pub(super) fn read_probed(mut source: impl Read, size: u64, probe: Probe) -> io::Result<Option<Vec<u8>>> {
    let (mut bytes, limit) = (Vec::new(), limits::FILE_BYTES as u64);
    if let Some(is_wanted) = probe {
        bytes.reserve(HEAD_BYTES as usize);
        source.by_ref().take(HEAD_BYTES).read_to_end(&mut bytes)?;
        if !is_wanted(&bytes) {
            return Ok(None);
        }
    }
    if size <= limit {
        bytes.reserve(size as usize + 1);
        source.take(limit + 1).read_to_end(&mut bytes)?;
    }
    if size.max(bytes.len() as u64) > limit {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(Some(bytes))
}

fn kind_of(kind: fs::FileType) -> Kind {
    match () {
        () if kind.is_file() => Kind::File,
        () if kind.is_dir() => Kind::Folder,
        () if kind.is_symlink() => Kind::Symlink,
        () => Kind::Special,
    }
}

/// The folder that could not be listed. A line of `.gitignore` that makes no sense is passed
/// over, as git does.
fn unlisted(error: ignore::Error, at: &Path) -> Option<Found> {
    match error {
        ignore::Error::WithPath { path, err } => unlisted(*err, &path),
        ignore::Error::WithDepth { err, .. } => unlisted(*err, at),
        ignore::Error::Io(cause) => Some(Found { path: at.into(), kind: Kind::Unreadable(cause) }),
        _ => None,
    }
}
