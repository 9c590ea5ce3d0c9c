//! Writing a batch: all of it or none.
//!
//! Invariant: no target is touched until the record and every staged file are on the disk and
//! every target is still as it was read. From then on the record can take each file back.

use std::fs::File;
use std::io;
use std::time::Duration;

use super::journal::{self, Ending, Entry, Journal};
use super::lock::Lock;

use super::record::{About, Record};
use super::recovery::{recover, remove_empty_folders, roll_back};
use super::stage::{Staged, stage, swap, sync_folders};
use super::{Files, Root, State, fault, platform};
use crate::engine::FileChange;
use crate::model::{Code, Error, Refusal, Rejection, Result};
use crate::parallel;

/// So many files are open and on their way to the disk before the first is waited for.
const SYNCED_TOGETHER: usize = 64;

/// The right to write to a root, on which no transaction is half done.
pub struct Session<'a> {
    root: &'a Root,
    journal: Journal,
    /// What the caller should be told.
    pub notes: Vec<String>,
    _lock: Lock,
}

/// A batch that is written, and can still be taken back.
#[must_use = "a transaction that is neither finished nor rolled back is left to recovery"]
pub struct Transaction<'s, 'a> {
    session: &'s mut Session<'a>,
    record: Record,
    removed: Vec<u8>,
}

impl State {
    /// Every transaction that is kept, oldest first.
    pub fn transactions(&self) -> Result<Vec<Entry>> {
        journal::entries(self.folder()).map_err(self.unreadable())
    }

    fn unreadable(&self) -> impl FnOnce(io::Error) -> Error {
        Error::io("read the journal in", self.folder().display())
    }
}

impl<'a> Session<'a> {
    /// Waits for the lock, and settles a transaction that was interrupted.
    pub fn begin(root: &'a Root, state: &State) -> Result<Result<Self, Refusal>> {
        Self::within(root, state, Lock::patience())
    }

    /// Settles an interrupted transaction for a command that only reads. It does not wait: a
    /// writer that holds the lock has done that already.
    pub fn recover_if_free(root: &'a Root) -> Result<Vec<String>> {
        let Some(state) = State::existing(root) else { return Ok(Vec::new()) };
        Ok(Self::within(root, &state, Duration::ZERO)?.map(|session| session.notes).unwrap_or_default())
    }

    fn within(root: &'a Root, state: &State, patience: Duration) -> Result<Result<Self, Refusal>> {
        let _lock = match Lock::acquire(root, state, patience)? {
            Ok(lock) => lock,
            Err(busy) => return Ok(Err(busy)),
        };
        let (mut journal, open) = Journal::open(state.folder()).map_err(state.unreadable())?;
        let notes = open.map(|entry| recover(root, &mut journal, &entry)).transpose()?.unwrap_or_default();
        Ok(Ok(Self { root, journal, notes, _lock }))
    }

    /// Writes `changes`, or refuses because a file is no longer as it was read.
    pub fn write(
        &mut self,
        files: &Files,
        changes: &[FileChange],
        about: About,
    ) -> Result<Result<Transaction<'_, 'a>, Rejection>> {
        let (record, removed) = Record::new(self.root, files, changes, about);
        self.journal.begin(&record, &removed).map_err(Error::io("write", "the journal"))?;
        let mut transaction = Transaction { session: self, record, removed };
        match transaction.stage_all(files, changes).and_then(|()| transaction.swap_all(files, changes)) {
            Ok(None) => Ok(Ok(transaction)),
            Ok(Some(stale)) => {
                transaction.roll_back()?;
                let message = "something else changed the file while the batch ran; send the request again";
                Ok(Err(Rejection::new(&files.sources[stale].path, Refusal::new(Code::Stale, message))))
            }
            Err(error) => transaction.roll_back().and(Err(error)),
        }
    }
}

impl Transaction<'_, '_> {
    fn stage_all(&mut self, files: &Files, changes: &[FileChange]) -> Result<()> {
        let (root, record) = (self.session.root, &self.record);
        for folder in &record.folders {
            fault::step()
                .and_then(|()| root.dir().create_dir_all(folder))
                .map_err(Error::io("make the folder", folder))?;
        }
        let whole_disk = platform::quiet_file_system(root.path(), changes.len());
        if whole_disk.is_none() {
            self.session.journal.start_sync();
        }
        let have_owners = self.stage_files(files, changes, whole_disk.as_ref())?;
        for ((has_owner, change), file) in have_owners.into_iter().zip(changes).zip(&record.files) {
            if !has_owner {
                self.session.notes.push(format!(
                    "{} now belongs to you, since only root can keep another user's ownership",
                    file.path
                ));
            }
            if files.facts[change.file].is_hard_linked && change.content.file().is_some() {
                self.session.notes.push(format!(
                    "{} was a hard link, and is now split: its other names keep the old text",
                    file.path
                ));
            }
        }
        let journal = self.session.journal.file();
        let sync = || {
            fault::step()?;
            whole_disk.as_ref().map(platform::sync_file_system).transpose()?;
            // Being last, this also empties the disk's own cache of what came before.
            journal.sync_data()
        };
        sync().map_err(Error::io("sync", "the journal and the staged files"))
    }

    /// Writes each file beside its target, and syncs those that a sync of `whole_disk` will not.
    /// Says of each whether it kept its owner.
    fn stage_files(&self, files: &Files, changes: &[FileChange], whole_disk: Option<&File>) -> Result<Vec<bool>> {
        let (root, record) = (self.session.root, &self.record);
        let is_covered = |file: &File| whole_disk.map_or(Ok(false), |disk| platform::share_file_system(disk, file));
        let stage_one = |&position: &usize| {
            let change = &changes[position];
            let attributes = change.like.and_then(|like| files.facts[like].attributes.as_ref());
            let staged = stage(root, &record.staged_path(position), &change.content, attributes, change.executable)?;
            let Some(Staged { file, has_owner }) = staged else { return Ok((None, true)) };
            // A sync of the whole disk writes many files sooner, but is slow to begin.
            let is_covered = is_covered(&file)?;
            if !is_covered || changes.len() <= SYNCED_TOGETHER {
                platform::start_sync(&file, 0);
            }
            let unsynced = (!is_covered).then_some(file);
            io::Result::Ok((unsynced, has_owner))
        };
        let mut have_owners = Vec::new();
        for lot in Vec::from_iter(0..changes.len()).chunks(SYNCED_TOGETHER) {
            let failed = |index: usize| Error::io("write", &record.files[lot[index]].path);
            let mut unsynced = Vec::new();
            for (index, staged) in parallel::map(lot, stage_one).into_iter().enumerate() {
                let (file, has_owner) = staged.map_err(failed(index))?;
                unsynced.extend(file.map(|file| (index, file)));
                have_owners.push(has_owner);
            }
            let synced = parallel::map(&unsynced, |(index, file)| file.sync_all().map_err(failed(*index)));
            synced.into_iter().collect::<Result<()>>()?;
        }
        Ok(have_owners)
    }

    /// Gives the file that is no longer as it was read, if there is one.
    fn swap_all(&self, files: &Files, changes: &[FileChange]) -> Result<Option<usize>> {
        let (root, record) = (self.session.root, &self.record);
        let is_unchanged =
            parallel::map(changes, |change| root.is_unchanged(&files.sources[change.file], &files.facts[change.file]));
        if let Some(position) = is_unchanged.iter().position(|is_unchanged| !is_unchanged) {
            return Ok(Some(changes[position].file));
        }
        let mut replaced = root.reaper.begin();
        for (position, change) in changes.iter().enumerate() {
            let source = &files.sources[change.file];
            let held = source.content.file().and_then(|_| platform::hold(root.dir(), &source.path));
            if !root.has_same_stamp(source, &files.facts[change.file]) {
                return Ok(Some(change.file));
            }
            swap(root, &record.staged_path(position), &source.path, &change.content)
                .map_err(Error::io("replace", &source.path))?;
            replaced.push(held);
        }
        // One rename is all or nothing by itself. Several must all be durable before the record closes.
        if changes.len() > 1 {
            let paths = record.files.iter().map(|file| &file.path).chain(&record.folders);
            sync_folders(root, paths).map_err(Error::io("sync", "the renames"))?;
        }

        Ok(None)
    }

    /// Removes those of `folders`, outermost first, that the transaction has emptied.
    pub fn remove_empty_folders(&self, folders: &[String]) {
        remove_empty_folders(self.session.root, folders);
    }

    /// Lets the transaction stand, and gives its id.
    pub fn finish(self) -> Result<String> {
        let journal = &mut self.session.journal;
        let closed = journal.close(Ending::Committed);
        // Recovery lets a complete transaction stand even if it is open, unless it had checks to pass.
        if self.record.about.has_checks {
            match closed {
                Ok(()) => journal
                    .file()
                    .sync_data()
                    .map_err(Error::io("sync", "the journal, though the files are written"))?,
                Err(error) => {
                    return self.roll_back().and(Err(Error::io("write", "the journal")(error)));
                }
            }
        }
        Ok(self.record.id)
    }

    /// Takes the transaction back. Says which files it left alone, if any.
    pub fn roll_back(self) -> Result<Option<String>> {
        let left = roll_back(self.session.root, &self.record, &self.removed)?;
        // If this fails, the next command finds nothing to take back, and closes the record.
        let _ = self.session.journal.close(Ending::RolledBack);
        Ok(left)
    }
}
