//! Linux, macOS and the other Unix systems.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{DirBuilderExt, MetadataExt as _, OpenOptionsExt as _, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use cap_std::fs::{Dir, Metadata, MetadataExt, OpenOptions, OpenOptionsExt};
use rustix::fs::{Access, AtFlags, OFlags};
use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use xattr::FileExt;

use super::Attributes;

/// Changes whenever the file is replaced, written to or given another mode.
pub fn identity(metadata: &Metadata) -> [i64; 6] {
    let m = metadata;
    [m.ino() as i64, m.size() as i64, m.mtime(), m.mtime_nsec(), m.mode().into(), m.dev() as i64]
}

pub fn link_count(metadata: &Metadata) -> u64 {
    metadata.nlink()
}

/// Opens for reading without waiting on a pipe.
pub fn open_to_read(dir: &Dir, path: &Path) -> io::Result<File> {
    let flags = (OFlags::NONBLOCK | OFlags::NOCTTY).bits() as i32;
    dir.open_with(path, OpenOptions::new().read(true).custom_flags(flags)).map(cap_std::fs::File::into_std)
}

/// Whether the mode forbids writing, which holds for root too, or the system does.
pub fn is_read_only(dir: &Dir, path: &str, metadata: &Metadata) -> bool {
    metadata.permissions().readonly() || rustix::fs::accessat(dir, path, Access::WRITE_OK, AtFlags::empty()).is_err()
}

pub fn attributes(file: &File, metadata: &Metadata) -> Attributes {
    let names = file.list_xattr().into_iter().flatten();
    let extended = names
        .filter_map(|name| Some((file.get_xattr(&name).ok()??, name)))
        .map(|(value, name)| (name.into_vec(), value));
    Attributes { mode: metadata.mode() & 0o7777, owner: (metadata.uid(), metadata.gid()), extended: extended.collect() }
}

/// Makes a file that is not there. One that is to get `attributes` is private until it has them.
pub fn create(dir: &Dir, path: &str, attributes: Option<&Attributes>, executable: bool) -> io::Result<File> {
    let mode = match attributes {
        Some(_) => 0o600,
        None if executable => 0o777,
        None => 0o666,
    };
    dir.open_with(path, OpenOptions::new().write(true).create_new(true).mode(mode)).map(cap_std::fs::File::into_std)
}

/// Gives `file` its attributes, and says whether that took in the owner, which needs privilege.
pub fn set_attributes(file: &File, attributes: &Attributes) -> io::Result<bool> {
    let (created, (user, group)) = (file.metadata()?, attributes.owner);
    let chown = |user| std::os::unix::fs::fchown(file, user, Some(group)).is_ok();
    let has_owner = (created.uid(), created.gid()) == (user, group) || chown(Some(user));
    if !has_owner {
        chown(None);
    }
    // The folder's default access list would let in users whom the old file kept out.
    let _ = file.remove_xattr("system.posix_acl_access");
    for (name, value) in &attributes.extended {
        match file.set_xattr(OsStr::from_bytes(name), value) {
            // Security labels are the system's to give.
            Err(error) if !matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::Unsupported) => {
                return Err(error);
            }
            _ => {}
        }
    }
    file.set_permissions(fs::Permissions::from_mode(attributes.mode))?;
    Ok(has_owner)
}

pub fn symlink(dir: &Dir, target: &[u8], path: &str) -> io::Result<()> {
    dir.symlink_contents(OsStr::from_bytes(target), path)
}

/// Makes the names in a folder durable.
pub fn sync_folder(dir: &Dir, path: &str) -> io::Result<()> {
    match dir.open(path)?.sync_all() {
        // Some network and virtual file systems have nothing to sync, and say so.
        Err(error) if matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported) => Ok(()),
        result => result,
    }
}

/// Keeps the file at `path` from being freed when it is replaced.
pub fn hold(dir: &Dir, path: &str) -> Option<File> {
    open_to_read(dir, path.as_ref()).ok()
}

/// A handle on the file system of `folder`, if one sync of all of it beats a sync for each of
/// `files`. It does not when other programs have left much to write, since it waits for that too.
#[cfg(target_os = "linux")]
pub fn quiet_file_system(folder: &Path, files: usize) -> Option<File> {
    /// About what a disk writes in the time of one sync.
    const DIRTY_KB_A_FILE: usize = 256;
    /// ext4, XFS and Btrfs. Some network and user-space systems ignore such a sync.
    const HONEST: [u32; 3] = [0xEF53, 0x5846_5342, 0x9123_683E];
    let mut report = [0; 2048];
    let size = io::Read::read(&mut File::open("/proc/meminfo").ok()?, &mut report).ok()?;
    let report = str::from_utf8(&report[..size]).ok()?;
    let kb = |name: &str| report.split_once(name)?.1.split_whitespace().next()?.parse::<usize>().ok();
    let dirty_kb = kb("\nDirty:")? + kb("\nWriteback:")?;
    let handle = (dirty_kb < (files + 1) * DIRTY_KB_A_FILE).then(|| File::open(folder).ok())??;
    HONEST.contains(&(rustix::fs::fstatfs(&handle).ok()?.f_type as u32)).then_some(handle)
}

#[cfg(not(target_os = "linux"))]
pub fn quiet_file_system(_: &Path, _: usize) -> Option<File> {
    None
}

/// Sets `file`, from `offset` on, on its way to the disk, so that the syncs of several overlap.
pub fn start_sync(file: &File, offset: u64) {
    // To drop a file from its cache, Linux starts to write it. What is not yet written stays cached.
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fadvise(file, offset, None, rustix::fs::Advice::DontNeed);
    #[cfg(not(target_os = "linux"))]
    let _ = (file, offset);
}

/// Syncs the file system that holds `file`.
pub fn sync_file_system(file: &File) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    return Ok(rustix::fs::syncfs(file)?);
    #[cfg(not(target_os = "linux"))]
    file.sync_all()
}

/// Whether two files are on one file system.
pub fn share_file_system(a: &File, b: &File) -> io::Result<bool> {
    Ok(a.metadata()?.dev() == b.metadata()?.dev())
}

/// The process that holds the lock on `file`, where the system tells.
pub fn lock_holder(file: &File) -> Option<String> {
    let inode = format!(":{}", file.metadata().ok()?.ino());
    let locks = fs::read_to_string("/proc/locks").ok()?;
    let process = locks.lines().find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, "FLOCK", _, _, process, place, ..] if place.ends_with(&inode) => Some(process),
        _ => None,
    })?;
    let name = fs::read_to_string(format!("/proc/{process}/comm")).unwrap_or_default();
    Some(format!("process {process} ({})", name.trim()))
}

/// The folders for a user's state, best first.
pub fn state_homes() -> Vec<PathBuf> {
    let under_home = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/state" };
    let configured = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let usual = configured.or_else(|| Some(std::env::home_dir()?.join(under_home))).map(|path| path.join("editgate"));
    usual.into_iter().chain([std::env::temp_dir().join(format!("editgate-{}", geteuid().as_raw()))]).collect()
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Fails unless `path` is a folder of this user's, in a folder that no other user owns.
/// Closes it to others if it was open.
pub fn require_private(path: &Path) -> io::Result<()> {
    let (folder, parent) = (fs::symlink_metadata(path)?, fs::metadata(path.join(".."))?);
    let user = geteuid().as_raw();
    if !folder.is_dir() || folder.uid() != user || ![user, 0].contains(&parent.uid()) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it belongs to another user"));
    }
    if folder.mode() & 0o077 != 0 {
        fs::set_permissions(path, fs::Permissions::from_mode(0o700))?;
    }
    Ok(())
}

/// Options for a file that only this user can read.
pub fn private_file() -> fs::OpenOptions {
    let mut options = File::options();
    options.mode(0o600);
    options
}

/// Starts `command` so that `kill_tree` reaches what it starts in turn.
pub fn spawn_tree(command: &mut Command) -> io::Result<Child> {
    command.process_group(0).spawn()
}

/// While this is held, a tree of processes ends if this process does, however that happens.
pub struct Tether(Child);

impl Tether {
    /// A shell joins the tree's group, and kills the group when its input, which we hold, closes.
    pub fn to(tree: &Child) -> Option<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "read -r line; kill -s KILL 0"]).process_group(tree.id().try_into().ok()?);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok().map(Self)
    }
}

impl Drop for Tether {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn kill_tree(child: &mut Child) {
    let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
}
