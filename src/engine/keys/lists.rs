//! Carries indexes that mean a list as it was read over to the current text.

use std::collections::{BTreeMap, HashSet};

use super::reach::{Path, Reach, starts};
use crate::engine::task::Task;
use crate::model::Action;
use crate::structure::with_indexes;

#[derive(Default)]
pub struct Lists {
    /// Those that were read and have lost items. Which ones, in order, unless the path names several lists.
    shortened: BTreeMap<Path, Option<Vec<usize>>>,
    /// The values that were set or removed, in which no index can mean the text that was read.
    written: HashSet<Path>,
}

impl Lists {
    /// `is_only` says that no other list has the same path.
    pub fn note_item_removed(&mut self, reach: &Reach, is_only: bool) {
        if starts(reach.parent()).any(|start| self.written.contains(start)) {
            return;
        }
        let removed = self.shortened.entry(reach.parent().to_vec()).or_insert(Some(Vec::new()));
        match (removed.as_mut(), reach.index().filter(|_| is_only)) {
            (Some(removed), Some(index)) => removed.insert(removed.partition_point(|&other| other < index), index),
            _ => *removed = None,
        }
    }

    pub fn note_written(&mut self, path: &Path) {
        while let Some((list, _)) =
            self.shortened.range(path.clone()..).next().filter(|(list, _)| list.starts_with(path))
        {
            self.shortened.remove(&list.clone());
        }
        self.written.insert(path.clone());
    }

    /// The action of `task`, whose indexes mean the lists as they were read, for the current text.
    pub fn renumbered(&self, task: &Task) -> Option<Action> {
        let indexes = self.indexes_now(task).filter(|indexes| indexes.iter().any(Option::is_some))?;
        let mut action = task.action.clone();
        if let Action::Set { key, .. } | Action::Remove { key } = &mut action {
            *key = with_indexes(key, indexes)?;
        }
        Some(action)
    }

    /// The new index of each step that is in a shortened list, unless one is gone or not known.
    pub fn indexes_now(&self, task: &Task) -> Option<Vec<Option<usize>>> {
        let Some(Reach { path, .. }) = (!self.shortened.is_empty()).then(|| Reach::of(task)).flatten() else {
            return Some(Vec::new());
        };
        let now = |(list, step): (&[String], &String)| match (self.shortened.get(list), step.parse::<usize>()) {
            (Some(removed), Ok(index)) => Some(Some(index - removed.as_ref()?.binary_search(&index).err()?)),
            _ => Some(None),
        };
        starts(&path).zip(&path).map(now).collect()
    }
}
