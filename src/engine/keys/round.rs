//! Lets the edits that need a new parse wait for one together.
//!
//! Those on other keys go ahead, so a batch takes as many parses as its longest chain has links.
//!
//! Invariant: an edit that waits stays within its zone, a value that is known to exist, and nothing
//! that goes ahead of it is in or around that zone.

use std::collections::BTreeSet;

use super::reach::{Path, Reach, starts};
use crate::engine::task::Task;

/// A parse of this much text takes about as long as to put off one edit.
const BYTES_PER_WAITER: usize = 256;

/// The edits from one flush to the next.
#[derive(Default)]
pub struct Round {
    /// Each of these exists, and so does each start of one.
    known: BTreeSet<Path>,
    zones: BTreeSet<Path>,
    placed: usize,
    /// Whether a pending splice comes from anything but the parse of the current text.
    pub has_foreign_splices: bool,
    /// Their positions in the batch.
    pub waiting: Vec<usize>,
}

/// When an operation can be resolved.
pub enum Turn {
    Now,
    /// It has joined those that wait.
    Later,
    /// Those that wait come first.
    AfterTheOthers,
}

fn first_under<'p>(paths: &'p BTreeSet<Path>, start: &[String]) -> Option<&'p Path> {
    paths.range(start.to_vec()..).next().filter(|path| path.starts_with(start))
}

impl Round {
    /// Without a `reach`, the edit may have changed any key.
    pub fn note_placed(&mut self, reach: Option<&Reach>, is_as_read: bool) {
        self.has_foreign_splices |= reach.is_none() || is_as_read;
        let Some(reach) = reach else { return self.known.clear() };
        while let Some(stale) = first_under(&self.known, reach.extent()).cloned() {
            self.known.remove(&stale);
        }
        self.known.insert(reach.survivor().to_vec());
        self.placed += 1;
    }

    /// `position` is that of `task` among the edits of a text of `size` bytes.
    pub fn turn(&mut self, task: &Task, position: usize, size: usize) -> Turn {
        let Self { zones, placed, waiting, .. } = self;
        if waiting.is_empty() {
            return Turn::Now;
        }
        let has_room = waiting.len() <= 2 * *placed + size / BYTES_PER_WAITER;
        let Some(reach) = Reach::of(task).filter(|_| has_room) else { return Turn::AfterTheOthers };
        if starts(reach.survivor()).any(|start| zones.contains(start)) {
            waiting.push(position);
            Turn::Later
        } else if first_under(zones, reach.extent()).is_some() {
            Turn::AfterTheOthers
        } else {
            Turn::Now
        }
    }

    /// Lets `task`, which needs a new parse, wait for one. False if it is not by key.
    pub fn put_off(&mut self, task: &Task, position: usize) -> bool {
        let Some(reach) = Reach::of(task) else { return false };
        let zone = starts(reach.survivor()).rfind(|start| first_under(&self.known, start).is_some());
        self.zones.insert(zone.unwrap_or_default().to_vec());
        self.waiting.push(position);
        true
    }
}
