//! Taking back a transaction that did not finish, whether it failed or its process died.
//!
//! Invariant: only a file that is exactly as the transaction left it is taken back, so no one's
//! later work is overwritten. Every step can be done again after another crash.

use std::io;

use super::journal::{Ending, Entry, Journal};
use super::record::Record;
use super::stage::{stage, swap, sync_folders};
use super::{Root, fault};
use crate::engine::Source;
use crate::model::{Error, Result};

const LISTED: usize = 10;

/// Settles the open `entry`, and says what was done.
pub fn recover(root: &Root, journal: &mut Journal, entry: &Entry) -> Result<Vec<String>> {
    let record = &entry.record;
    let failed = || Error::io("recover transaction", &record.id);
    let mut is_complete = !record.about.has_checks;
    for (position, file) in record.files.iter().enumerate() {
        let is_untouched =
            || root.reload(&file.path).is_ok_and(|loaded| loaded.is_ok_and(|(source, _)| file.is_before(&source)));
        let changes = file.before != file.after || file.was_executable.is_some();
        is_complete = is_complete && !root.exists(&record.staged_path(position)) && !(changes && is_untouched());
    }
    // Its caller may have been told that it succeeded, so a complete one has to stand.
    if is_complete {
        sync(root, record).and_then(|()| journal.close(Ending::Committed)).map_err(failed())?;
        return Ok(Vec::new());
    }
    let left = roll_back(root, record, &entry.removed().map_err(failed())?)?;
    journal.close(Ending::Interrupted).map_err(failed())?;
    Ok([format!("transaction {} was interrupted, and is now rolled back", record.id)].into_iter().chain(left).collect())
}

/// Restores every file of `record`. Says which it left alone, if any.
pub fn roll_back(root: &Root, record: &Record, removed: &[u8]) -> Result<Option<String>> {
    // First, since a full disk needs their room.
    for staged in
        (0..record.files.len()).map(|position| record.staged_path(position)).filter(|staged| root.exists(staged))
    {
        fault::step().and_then(|()| root.dir().remove_file(&staged)).map_err(Error::io("remove", &staged))?;
    }
    // If a file cannot come back, the place that it may have moved to holds its only copy.
    let keeps_arrivals = record.files.iter().filter(|file| file.loses_a_file()).any(|file| {
        let can_return = |source: &Source| file.is_before(source) || file.is_after(source);
        !root.reload(&file.path).is_ok_and(|loaded| loaded.is_ok_and(|(source, _)| can_return(&source)))
    });
    let mut left = Vec::new();
    let files: Vec<_> = record.with_removed(removed).enumerate().collect();
    for (position, (file, removed)) in files.into_iter().rev() {
        let loaded = root.reload(&file.path)?.ok();
        if loaded.as_ref().is_some_and(|(source, _)| file.is_before(source)) {
            continue;
        }
        let loaded = loaded.filter(|_| !(keeps_arrivals && file.gains_a_file()));
        let Some(((source, facts), change)) =
            loaded.as_ref().and_then(|loaded| Some((loaded, file.reversal(0, &loaded.0, removed)?)))
        else {
            left.push(file.path.as_str());
            continue;
        };
        let staged = record.staged_path(position);
        let restore = || -> io::Result<bool> {
            root.dir().create_dir_all(file.path.rsplit_once('/').map_or("", |(folder, _)| folder))?;
            let attributes = file.attributes.as_ref().or(facts.attributes.as_ref());
            let written = stage(root, &staged, &change.content, attributes, change.executable)?;
            written.map(|written| written.file.sync_all()).transpose()?;
            let is_unchanged = root.is_unchanged(source, facts);
            if is_unchanged { swap(root, &staged, &file.path, &change.content).map(|()| true) } else { Ok(false) }
        };
        let restored = restore();
        let _ = root.dir().remove_file(&staged);
        if !restored.map_err(Error::io("roll back (the next command tries again)", &file.path))? {
            left.push(&file.path);
        }
    }
    remove_empty_folders(root, &record.folders);
    sync(root, record).map_err(Error::io("roll back transaction", &record.id))?;
    let more = left.len().checked_sub(LISTED + 1).map_or(String::new(), |more| format!(" and {} more", more + 1));
    left.truncate(LISTED);
    Ok((!left.is_empty()).then(|| {
        format!(
            "left alone, not rolled back, since something else has changed them or their source: {}{more}",
            left.join(", ")
        )
    }))
}

fn sync(root: &Root, record: &Record) -> io::Result<()> {
    sync_folders(root, record.files.iter().map(|file| &file.path).filter(|path| root.is_direct(path)))
}

/// Removes those of `folders`, outermost first, that hold nothing.
pub fn remove_empty_folders(root: &Root, folders: &[String]) {
    for folder in folders.iter().rev() {
        let _ = root.dir().remove_dir(folder);
    }
}
