//! One writer for a root at a time. The system drops the lock when its holder ends, however it ends.

use std::fs::{File, TryLockError};
use std::time::{Duration, Instant};

use super::{Root, State, platform};
use crate::model::{Code, Error, Refusal, Result};

const DEFAULT_WAIT: Duration = Duration::from_secs(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(4);

/// Held until it is dropped.
#[derive(Debug)]
pub struct Lock(File);

impl Lock {
    /// How long a writer waits for another.
    pub fn patience() -> Duration {
        let configured = std::env::var("EDITGATE_LOCK_WAIT").ok().and_then(|seconds| seconds.parse().ok());
        configured.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).unwrap_or(DEFAULT_WAIT)
    }

    /// Locks the root folder itself, so that writers with different state folders still meet.
    /// Where a folder cannot be locked, as on Windows and NFS, a file in `state` stands in.
    pub fn acquire(root: &Root, state: &State, patience: Duration) -> Result<Result<Self, Refusal>> {
        let stand_in =
            || platform::private_file().create(true).write(true).truncate(false).open(state.folder().join("lock"));
        let locked = File::open(root.path())
            .and_then(|folder| Self::wait(folder, patience))
            .or_else(|_| Self::wait(stand_in()?, patience));
        locked.map_err(Error::io("lock", root.path().display()))
    }

    fn wait(file: File, patience: Duration) -> std::io::Result<Result<Self, Refusal>> {
        let (start, mut pause) = (Instant::now(), Duration::from_micros(100));
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Ok(Self(file))),
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) if start.elapsed() >= patience => break,
                Err(TryLockError::WouldBlock) => std::thread::sleep(pause),
            }
            pause = LONGEST_PAUSE.min(pause * 2);
        }
        let holder = platform::lock_holder(&file).unwrap_or("another process".into());
        let message = format!(
            "{holder} still holds the lock on the root after {patience:.0?}; send the request again when it is done"
        );
        Ok(Err(Refusal::new(Code::Busy, message)))
    }
}

impl Drop for Lock {
    // A child that another thread is just starting shares the file, so closing is not enough.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}
