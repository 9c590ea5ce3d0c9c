//! What became of a request. It serializes to the JSON reply.

use serde::{Deserialize, Serialize};

use super::request::is_default;
use super::{Code, MatchPolicy, Refusal};

/// The reply to a request or an undo.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// Whether every operation applied and every file passed the gate.
    pub success: bool,
    /// Set when something was written. `undo` takes it.
    pub transaction_id: Option<String>,
    /// The transaction that this one reversed.
    #[serde(skip_serializing_if = "is_default")]
    pub undone: Option<String>,
    /// Set when the refused batch is stored, and can be amended.
    #[serde(skip_serializing_if = "is_default")]
    pub retry_id: Option<String>,
    /// Whether this only shows what would be written.
    #[serde(skip_serializing_if = "is_default")]
    pub dry_run: bool,
    /// The operations that were written, or would be.
    pub applied: Vec<Applied>,
    /// The operations that were refused.
    pub rejected: Vec<Rejection>,
    /// The gate's verdict on each file.
    pub validations: Vec<Validation>,
    /// The files that were written, or would be.
    pub files: Vec<FileSummary>,
    /// The totals.
    pub report: Report,
    /// The unified diff, on a dry run.
    #[serde(skip_serializing_if = "is_default")]
    pub diff: Option<String>,
    /// What else the caller should know, such as a split hard link or a recovered transaction.
    #[serde(skip_serializing_if = "is_default")]
    pub notes: Vec<String>,
}

impl Outcome {
    /// Whether an operation was rejected or a file failed the gate.
    pub fn is_refused(&self) -> bool {
        !self.rejected.is_empty() || self.invalid_files().next().is_some()
    }

    /// The verdicts on the files that failed the gate.
    pub(crate) fn invalid_files(&self) -> impl Iterator<Item = &Validation> {
        self.validations.iter().filter(|validation| validation.status == Status::Invalid)
    }

    /// The operation to mend first: one that was rejected, or else one that broke a file.
    pub(crate) fn first_failed_edit(&self) -> usize {
        let blamed = self.validations.iter().flat_map(Validation::blamed);
        self.rejected.iter().filter_map(|rejection| rejection.index).chain(blamed).next().unwrap_or(0)
    }

    /// Counts in a file that changes, and ends with `size` bytes.
    pub(crate) fn add_file(&mut self, file: FileSummary, size: usize) {
        self.report.files_changed += 1;
        self.report.lines_added += file.lines_added;
        self.report.lines_removed += file.lines_removed;
        self.report.bytes_not_echoed += size;
        self.files.push(file);
    }

    /// An outcome in which nothing was written, for these reasons.
    pub(crate) fn refused(rejected: Vec<Rejection>) -> Self {
        Self { rejected, ..Self::default() }
    }
}

/// An operation that found its place.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Applied {
    /// Its position in the request, from 0.
    pub index: usize,
    /// Its file, from the root.
    pub path: String,
    /// Its label.
    #[serde(skip_serializing_if = "is_default")]
    pub label: Option<String>,
    /// The rung on which it matched.
    #[serde(rename = "match")]
    pub rung: MatchPolicy,
    /// The first and last line that it changed, in the file as it was read.
    #[serde(skip_serializing_if = "is_default")]
    pub before: Option<[usize; 2]>,
    /// The same lines in the file as it is written.
    #[serde(skip_serializing_if = "is_default")]
    pub after: Option<[usize; 2]>,
    /// How many places it changed.
    pub count: usize,
    /// After a tolerant match, the lines as they were written.
    #[serde(skip_serializing_if = "is_default")]
    pub written: Option<String>,
    /// A consequence that the request does not show.
    #[serde(skip_serializing_if = "is_default")]
    pub note: Option<String>,
    /// The lines that it matched, in the text that it was matched against, if diffs were asked for.
    #[serde(skip)]
    pub matched: Option<[usize; 2]>,
    /// Its own diff, if diffs were asked for.
    #[serde(skip)]
    pub diff: Option<String>,
}

/// A refused operation, or a refusal of the whole batch.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Rejection {
    /// The operation's position in the request, if one operation is the cause.
    pub index: Option<usize>,
    /// The file, or nothing if no file is the cause.
    pub path: String,
    /// The operation's label.
    #[serde(skip_serializing_if = "is_default")]
    pub label: Option<String>,
    /// What kind of refusal it is.
    pub code: Code,
    /// The cause and the next step.
    pub message: String,
    /// The lines that it is about.
    pub lines: Vec<usize>,
}

impl Rejection {
    pub(crate) fn new(path: impl Into<String>, refusal: Refusal) -> Self {
        let Refusal { code, message, lines } = refusal;
        Self { index: None, path: path.into(), label: None, code, message, lines }
    }
}

/// The gate's verdict on one file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Validation {
    /// The file, from the root.
    pub path: String,
    /// The verdict.
    pub status: Status,
    /// Why it was skipped.
    #[serde(skip_serializing_if = "is_default")]
    pub reason: Option<String>,
    /// Its errors and warnings.
    pub findings: Vec<Finding>,
    /// How many more findings there are than are listed.
    #[serde(skip_serializing_if = "is_default")]
    pub omitted: usize,
    /// The line from which an old error kept the parser from seeing the rest.
    #[serde(skip_serializing_if = "is_default")]
    pub unchecked_from: Option<usize>,
    /// The small repair that would mend it.
    #[serde(skip_serializing_if = "is_default")]
    pub repair: Option<String>,
}

impl Validation {
    /// Whether it is valid with not even a warning, so that an earlier text could change nothing.
    pub(crate) fn is_plainly_valid(&self) -> bool {
        self.status == Status::Valid && self.findings.is_empty()
    }

    /// The operations that caused its findings.
    pub(crate) fn blamed(&self) -> impl Iterator<Item = usize> {
        self.findings.iter().filter_map(|finding| finding.operation)
    }
}

/// Whether a file passed the gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It has no error.
    Valid,
    /// It has an error that the policy refuses.
    Invalid,
    /// It has only errors that it had before.
    Preexisting,
    /// It was not validated.
    Skipped,
}

/// An error or a warning at a place in a file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Its line, from 1.
    pub line: usize,
    /// Its column in characters, from 1.
    pub column: usize,
    /// An error fails the file. An error that was there before is a warning.
    pub severity: editgate_validators::Severity,
    /// What kind of finding it is.
    pub code: editgate_validators::Code,
    /// What is wrong.
    pub message: String,
    /// The index of the operation that caused it.
    #[serde(skip_serializing_if = "is_default")]
    pub operation: Option<usize>,
    /// Its bytes in the decoded file.
    #[serde(skip)]
    pub range: std::ops::Range<usize>,
}

/// What happens to one file.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct FileSummary {
    /// The file, from the root.
    pub path: String,
    /// Whether it is new.
    #[serde(skip_serializing_if = "is_default")]
    pub created: bool,
    /// Whether it is removed.
    #[serde(skip_serializing_if = "is_default")]
    pub deleted: bool,
    /// Where it was before a move.
    #[serde(skip_serializing_if = "is_default")]
    pub moved_from: Option<String>,
    /// How many lines come.
    pub lines_added: usize,
    /// How many lines go.
    pub lines_removed: usize,
}

/// The totals of a batch.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// How many files change.
    pub files_changed: usize,
    /// How many lines come.
    pub lines_added: usize,
    /// How many lines go.
    pub lines_removed: usize,
    /// The size of the written files, which the reply does not repeat.
    pub bytes_not_echoed: usize,
}

/// One line of the audit log. It holds nothing of any file's content.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LogEntry {
    /// The transaction, or nothing for a refusal.
    pub id: Option<String>,
    /// When it ran.
    pub time: jiff::Timestamp,
    /// What ran it, such as `cli` or `mcp`.
    pub interface: String,
    /// `committed`, `rolled_back`, `interrupted` or `refused`.
    pub outcome: String,
    /// The files, from the root.
    pub paths: Vec<String>,
    /// The labels of its operations.
    pub labels: Vec<String>,
    /// Why it was refused.
    #[serde(default, skip_serializing_if = "is_default")]
    pub codes: Vec<String>,
    /// The transaction that it reversed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub undoes: Option<String>,
}
