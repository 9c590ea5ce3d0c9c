//! What to check, and what a check found. The report serializes to `--format json`.

use std::path::PathBuf;

use editgate_validators::Severity;
use serde::Serialize;

use super::Finding;
use super::request::is_default;

/// A run of the linter.
#[derive(Clone, Debug, Default)]
pub struct Check {
    /// Files and folders. None means the folder where relative paths start, or, for a
    /// [`Selection`] of changes, the whole root.
    pub paths: Vec<PathBuf>,
    /// Which of the files under them to judge, and against what.
    pub selection: Selection,
    /// Make the repairs that have one reading, as one transaction.
    pub fix: bool,
    /// Return the diff of those repairs.
    pub diff: bool,
}

/// Which files are judged, and against what.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Selection {
    /// Every file that git does not ignore, as it stands.
    #[default]
    All,
    /// What git's index would commit, against `HEAD`.
    Staged,
    /// The tracked files that differ from where this branch left the given revision, against that.
    Since(String),
}

/// What a check found. Paths are from the root, or absolute if they are outside it, and every
/// list is in the order of its paths.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// Whether no error is left.
    pub success: bool,
    /// How many files were judged.
    pub files_checked: usize,
    /// The errors and warnings that are left.
    pub findings: Vec<FileFinding>,
    /// The files that have a validator's name, and were not judged.
    pub skipped: Vec<Skipped>,
    /// The files that were repaired.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fixed: Vec<Repaired>,
    /// The files that `fix` would repair.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fixable: Vec<Repaired>,
    /// The transaction of the repairs. `undo` takes it.
    #[serde(skip_serializing_if = "is_default")]
    pub transaction_id: Option<String>,
    /// The unified diff of the repairs, if it was asked for.
    #[serde(skip_serializing_if = "is_default")]
    pub diff: Option<String>,
    /// What else the caller should know, such as why a repair was not made.
    #[serde(skip_serializing_if = "is_default")]
    pub notes: Vec<String>,
    /// The files that were judged.
    #[serde(skip)]
    pub checked: Vec<String>,
    /// The folder where relative paths start.
    #[serde(skip)]
    pub base: String,
}

impl CheckReport {
    /// The findings of each file that has any.
    pub fn by_file(&self) -> impl Iterator<Item = &[FileFinding]> {
        self.findings.chunk_by(|a, b| a.path == b.path)
    }
}

/// A finding, and the file that it is in.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FileFinding {
    /// The file.
    pub path: String,
    /// What is wrong, and where it starts.
    #[serde(flatten)]
    pub finding: Finding,
    /// The column after its last character on that line.
    pub end_column: usize,
    /// The text around it. Only a file's first few findings have one, and none in a file of secrets.
    #[serde(skip)]
    pub excerpt: Option<Excerpt>,
}

impl FileFinding {
    /// How many findings of one file are shown with their text. Errors come first.
    pub const SHOWN_A_FILE: usize = 10;

    /// Which of one file's findings those are.
    pub(crate) fn shown(file: &[Self]) -> Vec<usize> {
        let (errors, warnings): (Vec<_>, Vec<_>) = (0..file.len()).partition(|&index| file[index].is_error());
        errors.into_iter().chain(warnings).take(Self::SHOWN_A_FILE).collect()
    }

    /// Whether it fails the check.
    pub fn is_error(&self) -> bool {
        self.finding.severity == Severity::Error
    }
}

/// A short stretch of a file, with an ellipsis where a line is cut.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Excerpt {
    /// The line above, if it is short.
    pub above: Option<String>,
    /// The finding's line: before the fault, the fault, and after it.
    pub line: [String; 3],
}

/// A file that was not judged.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Skipped {
    /// The file.
    pub path: String,
    /// Why not.
    pub reason: String,
}

/// A file and its repair.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Repaired {
    /// The file.
    pub path: String,
    /// The repair in words, such as "remove 2 trailing commas".
    pub repair: String,
}
