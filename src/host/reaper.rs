//! Lets go of replaced files off the caller's time.
//!
//! A rename frees the old file's blocks, and on a disk that is told of each freed block that takes
//! longer than the rest of the commit. While the file is held open it is put off, and it can be
//! done for several files at once.

use std::fs::File;
use std::sync::{Mutex, PoisonError};
use std::thread::{self, JoinHandle};

/// How many files a commit may hold open, well within any limit on descriptors.
pub const MOST_HELD: usize = 200;
const FILES_A_THREAD: usize = 25;

/// Dropping it waits for what is left.
#[derive(Debug, Default)]
pub struct Reaper(Mutex<Option<Vec<JoinHandle<()>>>>);

impl Reaper {
    pub fn release(&self, mut files: Vec<File>) {
        let mut threads = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // A first, small commit is most likely that of a command which ends with it.
        let is_worth_threads = threads.is_some() || files.len() > FILES_A_THREAD;
        let threads = threads.get_or_insert_default();
        threads.drain(..).for_each(|thread| drop(thread.join()));
        while is_worth_threads && !files.is_empty() {
            let share = files.split_off(files.len().saturating_sub(FILES_A_THREAD));
            threads.extend(thread::Builder::new().spawn(|| drop(share)));
        }
    }
}

impl Drop for Reaper {
    fn drop(&mut self) {
        self.release(Vec::new());
    }
}
