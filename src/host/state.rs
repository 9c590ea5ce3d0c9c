//! A root's private folder: its journal, its refusals and the batches kept for a retry.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::{Root, journal, platform};
use crate::model::{Error, LogEntry, Result};

const RETRY_LIFE: Duration = Duration::from_secs(24 * 60 * 60);
/// Expired batches are swept up by one in this many that are stored.
const SWEEP_EVERY: u32 = 16;
const REFUSAL_FILES: [&str; 2] = ["refusals.old", "refusals"];
const REFUSAL_BYTES: u64 = 1 << 20;

#[derive(Debug)]
pub struct State {
    folder: PathBuf,
}

/// A short name that is easy to read out and to type.
pub fn new_id() -> String {
    const LETTERS: &[u8] = b"abcdefghjkmnpqrstuvwxyz23456789";
    let mut random = fastrand::Rng::with_seed(std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), 0));
    (0..6).map(|_| char::from(LETTERS[random.usize(..LETTERS.len())])).collect()
}

impl State {
    /// The first of the root's possible folders that can be written to. It is made if need be.
    pub fn open(root: &Root) -> Result<Self> {
        let mut first_error = None;
        for folder in Self::candidates(root) {
            let made = platform::require_private(&folder).or_else(|_| {
                platform::create_private_folder(&folder)?;
                platform::require_private(&folder)
            });
            match made.and_then(|()| journal::open_for_writing(&folder)) {
                Ok(_) => return Ok(Self { folder }),
                Err(error) => first_error.get_or_insert((folder, error)),
            };
        }
        let (folder, error) = first_error.unwrap_or((PathBuf::new(), io::ErrorKind::NotFound.into()));
        Err(Error::io("keep a journal (set EDITGATE_STATE_DIR to a folder of your own) in", folder.display())(error))
    }

    /// The folder that `open` would give, if it is there already.
    pub fn existing(root: &Root) -> Option<Self> {
        let is_usable =
            |folder: &PathBuf| platform::require_private(folder).is_ok() && journal::open_for_writing(folder).is_ok();
        Self::candidates(root).into_iter().find(is_usable).map(|folder| Self { folder })
    }

    fn candidates(root: &Root) -> Vec<PathBuf> {
        let configured = root.state_home.as_ref().and_then(|path| std::path::absolute(path).ok());
        let is_outside = |home: &PathBuf| root.locate(home, true).is_err();
        let usual = || {
            let (outside, inside): (Vec<_>, Vec<_>) = platform::state_homes().into_iter().partition(is_outside);
            if outside.is_empty() { inside } else { outside }
        };
        let homes = configured.filter(is_outside).map_or_else(usual, |home| vec![home]);
        let name = format!("{:016x}", xxh3_64(root.path().as_os_str().as_encoded_bytes()));
        homes.into_iter().map(|home| home.join(&name)).collect()
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Refusals have their own file, so that no number of them pushes a transaction out.
    pub fn log_refusal(&self, entry: &LogEntry) -> io::Result<()> {
        let [older, current] = REFUSAL_FILES.map(|name| self.folder.join(name));
        let mut file = platform::private_file().create(true).append(true).open(&current)?;
        file.write_all(&[&serde_json::to_vec(entry)?[..], b"\n"].concat())?;
        if file.metadata()?.len() > REFUSAL_BYTES { fs::rename(current, older) } else { Ok(()) }
    }

    pub fn refusals(&self) -> Vec<LogEntry> {
        let text = REFUSAL_FILES.map(|name| fs::read(self.folder.join(name)).unwrap_or_default()).concat();
        text.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect()
    }

    /// Keeps `batch` for a day, and gives its id.
    pub fn keep_for_retry(&self, batch: &[u8]) -> io::Result<String> {
        let (folder, id) = (self.folder.join("retry"), new_id());
        platform::create_private_folder(&folder)?;
        if fastrand::u32(..SWEEP_EVERY) == 0 {
            for expired in fs::read_dir(&folder)?.flatten().map(|entry| entry.path()).filter(|path| is_expired(path)) {
                let _ = fs::remove_file(expired);
            }
        }
        platform::private_file().write(true).create_new(true).open(folder.join(&id))?.write_all(batch)?;
        Ok(id)
    }

    pub fn kept_for_retry(&self, id: &str) -> Option<Value> {
        let path = id.bytes().all(|byte| byte.is_ascii_alphanumeric()).then(|| self.folder.join("retry").join(id))?;
        serde_json::from_slice(&fs::read(&path).ok().filter(|_| !is_expired(&path))?).ok()
    }

    /// A batch that has been applied must not be applied again by a repeated retry.
    pub fn forget_retry(&self, id: &str) {
        let _ = fs::remove_file(self.folder.join("retry").join(id));
    }
}

fn is_expired(path: &Path) -> bool {
    fs::metadata(path)
        .and_then(|metadata| metadata.modified())
        .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > RETRY_LIFE))
}
