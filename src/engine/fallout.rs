//! The operations that cannot be saved once another has failed.
//!
//! A deletion may only make room for a new file, and an edit of a move's target is meant for the
//! file that moves there. Saving one without the other would lose data or change the wrong file.

use std::collections::HashMap;

use super::Target;
use crate::model::{Action, Code, Operation, Refusal};

/// The operations that fall with the `refused` ones and with those of `invalid` files.
pub fn fallout(
    edits: &[Operation],
    targets: &[Target],
    refused: &[(usize, Refusal)],
    invalid: impl Iterator<Item = usize>,
) -> Vec<(usize, Refusal)> {
    let files = |index: usize| std::iter::once(&targets[index].file).chain(&targets[index].to).flatten().copied();
    let mut by_file: HashMap<usize, Vec<usize>> = HashMap::new();
    (0..edits.len()).for_each(|index| files(index).for_each(|file| by_file.entry(file).or_default().push(index)));
    let changes_path = |index: usize| {
        use Action::{Copy, Create, Delete, Move, Write};
        matches!(edits[index].action, Create { .. } | Write { .. } | Delete { .. } | Move { .. } | Copy { .. })
    };
    let refused = refused.iter().filter(|(index, refusal)| changes_path(*index) && refusal.code != Code::NoChange);
    // Each is an operation that fell, the first index that can fall with it, and the cause of both.
    let mut open: Vec<_> =
        refused.map(|&(index, _)| (index, index, index)).chain(invalid.map(|index| (index, 0, index))).collect();
    let mut fallen = Vec::new();
    while let Some((index, from, cause)) = open.pop() {
        for file in files(index) {
            for other in by_file.entry(file).or_default().extract_if(.., |other| *other >= from) {
                let message = format!("it depends on edit {cause}, which was not saved; send them again together");
                fallen.push((other, Refusal::new(Code::Conflict, message)));
                open.extend(changes_path(other).then_some((other, from, cause)));
            }
        }
    }
    fallen
}
