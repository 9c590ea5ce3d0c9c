//! Stops a batch that would take minutes, since each of its many operations needs all of a large file.

use super::task::{Kind, Task};
use crate::model::{Code, MatchPolicy, Refusal, limits};

/// How many plain passes over a text take as long as a search for near matches, and as a parse.
const NEAR_SEARCH: u64 = 8;
const PARSE: u64 = 128;
const LIMIT: u64 = limits::PARSED_BYTES * PARSE;

pub struct Effort {
    operations: u64,
    spent: u64,
}

impl Effort {
    pub fn new(operations: usize) -> Self {
        Self { operations: operations as u64, spent: 0 }
    }

    /// Whether it takes too long just to look for each of `tasks` in a text of `size` bytes.
    pub fn is_out_of_reach(tasks: &[Task], size: usize) -> bool {
        tasks.iter().map(search_passes).sum::<u64>() * size as u64 > LIMIT
    }

    /// Counts a new copy of the text, made for `task`. False if the batch will not end within the limit,
    /// at the pace of the `settled` operations.
    pub fn affords(&mut self, task: &Task, size: usize, settled: usize) -> bool {
        let parses = matches!(task.kind(), Kind::Key | Kind::Symbol) || task.controls.within.is_some();
        self.spent += size as u64 * (1 + search_passes(task) + u64::from(parses) * PARSE);
        self.spent < LIMIT / 64 || self.spent / settled.max(1) as u64 * self.operations <= LIMIT
    }
}

fn search_passes(task: &Task) -> u64 {
    let is_near = task.controls.match_policy == MatchPolicy::BoundedLevenshtein;
    if is_near { NEAR_SEARCH } else { u64::from(task.kind() == Kind::Pattern) }
}

pub fn too_much() -> Refusal {
    Refusal::new(Code::TooLarge, "too many of the operations on this file each need all of it; split the batch")
}
