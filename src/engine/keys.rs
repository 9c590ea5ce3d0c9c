//! What the edits so far mean for the next one by key, and which of those wait for a new parse.
//!
//! Key edits fit together if they come from one parse; from two, each may claim the same comma. One
//! that builds on a pending edit needs a new parse. It waits while those on other keys go ahead, so
//! that a batch takes as many parses as its longest chain has links.
//!
//! Invariant: an edit that waits stays within its zone, a value that is known to exist, and nothing
//! that goes ahead of it is in or around that zone.

use std::collections::{BTreeSet, HashSet};

use super::task::Task;
use crate::model::{Action, Order};
use crate::structure::key_steps;

/// A parse of this much text takes about as long as to put off one edit.
const BYTES_PER_WAITER: usize = 256;

type Path = Vec<String>;

#[derive(Default)]
pub struct Keys {
    /// One was resolved on a later text, so the rest are too.
    pub left_snapshot: bool,
    /// Text was edited too, and may have added keys.
    pub has_other_edits: bool,

    has_removed: bool,
    /// The lists that may have lost an item.
    shortened: HashSet<Path>,
    round: Round,
}

/// The edits from one flush to the next.
#[derive(Default)]
struct Round {
    /// Each of these exists, and so does each start of one.
    known: BTreeSet<Path>,
    zones: BTreeSet<Path>,
    placed: usize,
    has_foreign_splices: bool,
    waiting: Vec<usize>,
}

/// When an operation can be resolved.
#[derive(PartialEq)]
pub enum Turn {
    Now,
    /// It has joined those that wait.
    Later,
    /// Those that wait come first.
    AfterTheOthers,
}

/// An edit by key.
struct Reach {
    path: Path,
    removes: bool,
}

impl Reach {
    fn of(task: &Task) -> Option<Self> {
        let (Action::Set { key, .. } | Action::Remove { key }) = task.action else { return None };
        Some(Self { path: key_steps(key)?, removes: matches!(task.action, Action::Remove { .. }) })
    }

    /// What is still there afterwards.
    fn survivor(&self) -> &[String] {
        let appended = self.path.iter().position(|step| step == "-");
        &self.path[..appended.unwrap_or(self.path.len() - usize::from(self.removes))]
    }

    fn shortens_a_list(&self) -> bool {
        self.removes && self.path.last().is_some_and(|last| is_number(last))
    }

    /// Below this, paths may no longer mean what they did.
    fn extent(&self) -> &[String] {
        &self.path[..self.path.len() - usize::from(self.shortens_a_list())]
    }
}

fn is_number(step: &str) -> bool {
    step.bytes().all(|byte| byte.is_ascii_digit())
}

fn starts(path: &[String]) -> impl DoubleEndedIterator<Item = &[String]> {
    (0..=path.len()).map(|steps| &path[..steps])
}

fn first_under<'p>(paths: &'p BTreeSet<Path>, start: &[String]) -> Option<&'p Path> {
    paths.range(start.to_vec()..).next().filter(|path| path.starts_with(start))
}

impl Keys {
    /// Whether a removal has given another meaning to an index of `task` than the parse gives it, or
    /// under `sequential`, whose parse counts the items that are left, to its `occurrence`.
    pub fn may_have_moved(&self, task: &Task, order: Order) -> bool {
        let is_shifted = |reach: Reach| {
            starts(&reach.path).zip(&reach.path).any(|(list, step)| is_number(step) && self.shortened.contains(list))
        };
        match order {
            Order::Sequential => self.has_removed && task.controls.occurrence.is_some(),
            _ => !self.shortened.is_empty() && Reach::of(task).is_some_and(is_shifted),
        }
    }

    /// Whether every pending splice comes from the parse of the current text.
    pub fn share_current_parse(&self) -> bool {
        !self.round.has_foreign_splices
    }

    pub fn note_placed(&mut self, task: &Task, is_as_read: bool) {
        let reach = Reach::of(task);
        self.left_snapshot |= reach.is_some() && !is_as_read;
        self.round.has_foreign_splices |= reach.is_none() || is_as_read;
        self.has_other_edits |= reach.is_none();
        let known = &mut self.round.known;
        let Some(reach) = reach else { return known.clear() };
        self.has_removed |= reach.removes;
        self.shortened.extend(reach.shortens_a_list().then(|| reach.extent().to_vec()));
        while let Some(stale) = first_under(known, reach.extent()).cloned() {
            known.remove(&stale);
        }
        known.insert(reach.survivor().to_vec());
        self.round.placed += 1;
    }

    /// `position` is that of `task` among the edits of a text of `size` bytes.
    pub fn turn(&mut self, task: &Task, position: usize, size: usize) -> Turn {
        let Round { zones, placed, waiting, .. } = &mut self.round;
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
        let (Some(reach), Round { known, zones, waiting, .. }) = (Reach::of(task), &mut self.round) else {
            return false;
        };
        let zone = starts(reach.survivor()).rfind(|start| first_under(known, start).is_some());
        zones.insert(zone.unwrap_or_default().to_vec());
        waiting.push(position);
        true
    }

    /// The positions of the edits that waited.
    pub fn end_round(&mut self) -> Vec<usize> {
        std::mem::take(&mut self.round).waiting
    }
}
