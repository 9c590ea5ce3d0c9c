//! The path of an edit by key, and how far its effect goes.

use crate::engine::task::Task;
use crate::model::Action;
use crate::structure::key_steps;

pub type Path = Vec<String>;

pub struct Reach {
    pub path: Path,
    pub removes: bool,
}

impl Reach {
    pub fn of(task: &Task) -> Option<Self> {
        let (Action::Set { key, .. } | Action::Remove { key }) = task.action else { return None };
        Some(Self { path: key_steps(key)?, removes: matches!(task.action, Action::Remove { .. }) })
    }

    /// What is still there afterwards.
    pub fn survivor(&self) -> &[String] {
        let appended = self.path.iter().position(|step| step == "-");
        &self.path[..appended.unwrap_or(self.path.len() - usize::from(self.removes))]
    }

    pub fn parent(&self) -> &[String] {
        &self.path[..self.path.len() - 1]
    }

    /// The last step, if it may be an index.
    pub fn index(&self) -> Option<usize> {
        self.path.last()?.parse().ok()
    }

    /// Below this, paths may no longer mean what they did.
    pub fn extent(&self) -> &[String] {
        if self.removes && self.index().is_some() { self.parent() } else { &self.path }
    }
}

/// From the empty path to all of `path`.
pub fn starts(path: &[String]) -> impl DoubleEndedIterator<Item = &[String]> {
    (0..=path.len()).map(|steps| &path[..steps])
}
