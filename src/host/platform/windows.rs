//! Windows, where a file takes its access list from its folder and has no mode.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::UNIX_EPOCH;

use cap_std::fs::{Dir, Metadata, OpenOptions};

use super::Attributes;

/// Changes whenever the file is replaced or written to.
pub fn identity(metadata: &Metadata) -> [i64; 6] {
    let nanos = |time: io::Result<cap_std::time::SystemTime>| {
        time.ok()
            .and_then(|time| time.into_std().duration_since(UNIX_EPOCH).ok())
            .map_or(0, |since| since.as_nanos() as i64)
    };
    [nanos(metadata.created()), metadata.len() as i64, nanos(metadata.modified()), 0, 0, 0]
}

pub fn link_count(_: &Metadata) -> u64 {
    1
}

pub fn open_to_read(dir: &Dir, path: &Path) -> io::Result<File> {
    dir.open(path).map(cap_std::fs::File::into_std)
}

pub fn is_read_only(_: &Dir, _: &str, metadata: &Metadata) -> bool {
    metadata.permissions().readonly()
}

pub fn attributes(_: &File, _: &Metadata) -> Attributes {
    Attributes::default()
}

pub fn create(dir: &Dir, path: &str, _: Option<&Attributes>, _: bool) -> io::Result<File> {
    dir.open_with(path, OpenOptions::new().write(true).create_new(true)).map(cap_std::fs::File::into_std)
}

pub fn set_attributes(_: &File, _: &Attributes) -> io::Result<bool> {
    Ok(true)
}

pub fn symlink(dir: &Dir, target: &[u8], path: &str) -> io::Result<()> {
    dir.symlink_file(&*String::from_utf8_lossy(target), path)
}

/// NTFS logs changes to names itself, and a folder cannot be synced.
pub fn sync_folder(_: &Dir, _: &str) -> io::Result<()> {
    Ok(())
}

/// A file that is open cannot be replaced.
pub fn hold(_: &Dir, _: &str) -> Option<File> {
    None
}

pub fn quiet_file_system(_: &Path, _: usize) -> Option<File> {
    None
}

pub fn start_sync(_: &File, _: u64) {}

pub fn sync_file_system(file: &File) -> io::Result<()> {
    file.sync_all()
}

pub fn share_file_system(_: &File, _: &File) -> io::Result<bool> {
    Ok(false)
}

pub fn lock_holder(_: &File) -> Option<String> {
    None
}

/// The folders for a user's state, best first. Both are in the user's own profile.
pub fn state_homes() -> Vec<PathBuf> {
    let local = std::env::var_os("LOCALAPPDATA").map(PathBuf::from);
    local.into_iter().chain([std::env::temp_dir()]).map(|path| path.join("editgate")).collect()
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn require_private(path: &Path) -> io::Result<()> {
    fs::metadata(path).map(drop)
}

pub fn private_file() -> fs::OpenOptions {
    File::options()
}

pub fn spawn_tree(command: &mut Command) -> io::Result<Child> {
    command.spawn()
}

/// Nothing is needed for Ctrl-C, which reaches every process of the console.
pub struct Tether;

impl Tether {
    pub fn to(_tree: &Child) -> Option<Self> {
        Some(Self)
    }
}

pub fn kill_tree(child: &mut Child) {
    let process = child.id().to_string();
    let _ = Command::new("taskkill")
        .args(["/T", "/F", "/PID", &process])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status();
    let _ = child.kill();
}
