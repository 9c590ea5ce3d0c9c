//! What the edits so far mean for the next one by key.
//!
//! Key edits fit together if they come from one parse; from two, each may claim the same comma.

mod lists;
mod reach;
mod round;

use super::resolve::Found;
use super::task::Task;
use crate::model::{Action, Order};
use lists::Lists;
use reach::Reach;
use round::Round;
pub use round::Turn;

#[derive(Default)]
pub struct Keys {
    /// The first that was resolved on a later text. The rest are too.
    pub left_snapshot: Option<usize>,
    /// Text was edited too, and may have added keys.
    pub has_other_edits: bool,
    has_removed: bool,
    pub lists: Lists,
    pub round: Round,
}

impl Keys {
    /// Whether a removal has changed what `task` means on a later text, in a way that cannot be made up for.
    pub fn may_have_moved(&self, task: &Task, order: Order) -> bool {
        match order {
            Order::Sequential => self.has_removed && task.controls.occurrence.is_some(),
            _ => self.lists.indexes_now(task).is_none(),
        }
    }

    /// The edit from a later parse that keeps `found`, which must stay with the first, from adding or
    /// removing a member.
    pub fn rival(&self, task: &Task, found: &Found, order: Order) -> Option<usize> {
        let adds = || found.splices.iter().any(|splice| splice.range.is_empty());
        let changes_members = || matches!(task.action, Action::Remove { .. }) || adds();
        self.left_snapshot.filter(|_| order == Order::Auto && self.may_have_moved(task, order) && changes_members())
    }

    pub fn note_placed(&mut self, task: &Task, found: &Found, is_as_read: bool) {
        let reach = Reach::of(task);
        self.round.note_placed(reach.as_ref(), is_as_read);
        self.has_other_edits |= reach.is_none();
        let Some(reach) = reach else { return };
        self.left_snapshot = self.left_snapshot.or((!is_as_read).then_some(task.index));
        self.has_removed |= reach.removes;
        match found.shortens_a_list {
            Some(is_only) => self.lists.note_item_removed(&reach, is_only),
            None if task.controls.occurrence.is_none() => self.lists.note_written(&reach.path),
            None => {}
        }
    }
}
