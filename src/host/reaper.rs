//! Lets go of replaced files off the caller's time.
//!
//! A rename frees the old file's blocks, and on a disk that is told of each freed block that takes
//! longer than the rest of the commit. While the file is held open it is put off, and it can be
//! done for several files at once.

use std::fs::File;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

/// Well within any limit on descriptors.
const MOST_OPEN: usize = 208;
const MOST_HELD: usize = 128;
const FILES_A_THREAD: usize = 16;

/// The threads of the last commit, if there was one. Dropping it waits for them.
#[derive(Debug, Default)]
pub struct Reaper(Mutex<Option<Vec<JoinHandle<()>>>>);

/// The files that one commit has replaced.
pub struct Replaced<'a> {
    threads: MutexGuard<'a, Option<Vec<JoinHandle<()>>>>,
    files: Vec<File>,
    /// A first commit is most likely that of a command which ends with it.
    is_first: bool,
}

impl Reaper {
    /// Waits for the last commit's files, so that they never pile up.
    pub fn begin(&self) -> Replaced<'_> {
        let mut threads = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = threads.replace(Vec::new());
        let is_first = earlier.is_none();
        earlier.into_iter().flatten().for_each(|thread| drop(thread.join()));
        Replaced { threads, files: Vec::new(), is_first }
    }
}

impl Replaced<'_> {
    pub fn push(&mut self, file: Option<File>) {
        self.files.extend(file);
        // A command waits for the freeing before it ends, so there it cannot start too soon.
        if self.files.len() == if self.is_first { FILES_A_THREAD } else { MOST_HELD } {
            let threads = self.threads.get_or_insert_default();
            if threads.len() * FILES_A_THREAD + self.files.len() >= MOST_OPEN {
                let _ = threads.remove(0).join();
            }
            self.hand_over();
        }
    }

    fn hand_over(&mut self) {
        let files = self.files.split_off(self.files.len().saturating_sub(FILES_A_THREAD));
        self.threads.get_or_insert_default().extend(thread::Builder::new().spawn(|| drop(files)));
    }
}

impl Drop for Replaced<'_> {
    fn drop(&mut self) {
        while !self.is_first && !self.files.is_empty() {
            self.hand_over();
        }
    }
}

impl Drop for Reaper {
    fn drop(&mut self) {
        self.begin();
    }
}
