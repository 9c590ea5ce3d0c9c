//! What the journal knows of one transaction: enough to tell how far it got, and to reverse it.
//!
//! This is stored data. A field may be added with a default; any other change needs a new format
//! version and a migration.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::platform::Attributes;
use super::{Files, Root, new_id};
use crate::engine::{Content, FileChange, Source};
use crate::parallel;
use crate::text::Change;

/// Who asked for a transaction, and why.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct About {
    pub interface: String,
    pub labels: Vec<String>,
    pub undoes: Option<String>,
    /// Whether project checks must pass before it counts as committed.
    pub has_checks: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    pub time: jiff::Timestamp,
    pub about: About,
    pub files: Vec<FileRecord>,
    /// The folders that it makes, outermost first.
    pub folders: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileRecord {
    pub path: String,
    pub before: Fingerprint,
    pub after: Fingerprint,
    /// Whether it was executable, if that changes.
    pub was_executable: Option<bool>,
    /// What it had, if it is removed or replaced by another file.
    pub attributes: Option<Attributes>,
    /// For each change: where it starts in the new bytes, its new size and its old size. The old
    /// bytes follow the record, in this order.
    deltas: Vec<[usize; 3]>,
}

/// Tells one content from another without holding it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fingerprint {
    Missing,
    File(String),
    Link(String),
}

impl Fingerprint {
    pub fn of(content: &Content) -> Self {
        let hash = || format!("{:032x}", xxh3_128(content.bytes()));
        match content {
            Content::Missing => Self::Missing,
            Content::File(_) => Self::File(hash()),
            Content::Link(_) => Self::Link(hash()),
        }
    }
}

impl Record {
    /// The record of `changes`, and the bytes that they remove.
    pub fn new(root: &Root, files: &Files, changes: &[FileChange], about: About) -> (Self, Vec<u8>) {
        let describe = |change: &FileChange| {
            let source = &files.sources[change.file];
            let is_same_file = change.like == Some(change.file) && change.content.file().is_some();
            FileRecord {
                path: source.path.clone(),
                before: Fingerprint::of(&source.content),
                after: Fingerprint::of(&change.content),
                was_executable: change
                    .executable
                    .filter(|&wanted| is_same_file && wanted != source.executable)
                    .map(|wanted| !wanted),
                attributes: files.facts[change.file].attributes.clone().filter(|_| !is_same_file),
                deltas: change.deltas.iter().map(|delta| [delta.new.start, delta.new.len(), delta.old.len()]).collect(),
            }
        };
        let (mut removed, mut folders) = (Vec::new(), BTreeSet::new());
        for change in changes {
            let Source { path, content, .. } = &files.sources[change.file];
            change.deltas.iter().for_each(|delta| removed.extend_from_slice(&content.bytes()[delta.old.clone()]));
            if *content == Content::Missing {
                folders.extend(
                    path.rmatch_indices('/').map(|(end, _)| &path[..end]).take_while(|folder| !root.exists(folder)),
                );
            }
        }
        let folders = folders.into_iter().map(str::to_owned).collect();
        (
            Self {
                id: new_id(),
                time: jiff::Timestamp::now(),
                about,
                files: parallel::map(changes, describe),
                folders,
            },
            removed,
        )
    }

    /// Where file number `position` is staged: beside its target, since a rename is atomic only
    /// within one file system.
    pub fn staged_path(&self, position: usize) -> String {
        let path = &self.files[position].path;
        format!("{}.editgate-{}-{position}.tmp", &path[..path.rfind('/').map_or(0, |end| end + 1)], self.id)
    }

    /// Each file with its share of the `removed` bytes.
    pub fn with_removed<'a>(&'a self, mut removed: &'a [u8]) -> impl Iterator<Item = (&'a FileRecord, &'a [u8])> {
        self.files.iter().map(move |file| {
            (file, removed.split_off(..file.deltas.iter().map(|delta| delta[2]).sum()).unwrap_or_default())
        })
    }
}

impl FileRecord {
    /// Whether the file that was at this path is removed or replaced by another.
    pub fn loses_a_file(&self) -> bool {
        self.before != Fingerprint::Missing && (self.after == Fingerprint::Missing || self.attributes.is_some())
    }

    /// Whether a file that was not at this path arrives there.
    pub fn gains_a_file(&self) -> bool {
        self.after != Fingerprint::Missing && (self.before == Fingerprint::Missing || self.attributes.is_some())
    }

    /// Whether `source` is as the transaction found it.
    pub fn is_before(&self, source: &Source) -> bool {
        Fingerprint::of(&source.content) == self.before
            && self.was_executable.is_none_or(|was| was == source.executable)
    }

    /// Whether `source` is as the transaction left it.
    pub fn is_after(&self, source: &Source) -> bool {
        Fingerprint::of(&source.content) == self.after
    }

    /// The change that takes `source`, at index `file`, back. Nothing unless it is as the
    /// transaction left it.
    pub fn reversal(&self, file: usize, source: &Source, mut removed: &[u8]) -> Option<FileChange> {
        if !self.is_after(source) {
            return None;
        }
        let (now, mut bytes, mut deltas, mut copied) = (source.content.bytes(), Vec::new(), Vec::new(), 0);
        for &[start, new_size, old_size] in &self.deltas {
            bytes.extend_from_slice(now.get(copied..start)?);
            copied = start.checked_add(new_size)?;
            deltas.push(Change { old: start..copied, new: bytes.len()..bytes.len().checked_add(old_size)? });
            bytes.extend_from_slice(removed.split_off(..old_size)?);
        }
        bytes.extend_from_slice(now.get(copied..)?);
        let content = match self.before {
            Fingerprint::Missing => Content::Missing,
            Fingerprint::File(_) => Content::File(bytes),
            Fingerprint::Link(_) => Content::Link(bytes),
        };
        let like = Some(file).filter(|_| self.attributes.is_none());
        (Fingerprint::of(&content) == self.before).then_some(FileChange {
            file,
            content,
            like,
            executable: self.was_executable,
            deltas,
        })
    }
}
