//! Why an operation was refused.

use serde::{Deserialize, Serialize};

/// Callers branch on these names: add new ones, never rename.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Code {
    /// The text, key or symbol is not in the file.
    NotFound,
    /// It is there more than once.
    Ambiguous,
    /// It is not there `expected_count` times.
    CountMismatch,
    /// Two operations change the same bytes.
    Overlap,
    /// The operation would leave the file as it is.
    NoChange,
    /// The new text is there already.
    AlreadyApplied,
    /// The place is known, but the edit contradicts what is there.
    Conflict,
    /// The file is not what the request believes it is.
    Stale,
    /// A line, an index or an occurrence is past the end.
    OutOfRange,
    /// A comment such as "rest unchanged" stands where code was removed.
    Placeholder,
    /// There is no such file.
    MissingFile,
    /// Something is at that path already.
    Exists,
    /// The path leads out of the root.
    OutsideRoot,
    /// The path may not be edited.
    Protected,
    /// The file is not text.
    Binary,
    /// The text cannot be written in the file's encoding.
    Encoding,
    /// The file is over the size limit.
    TooLarge,
    /// The path is a folder, a pipe or a device.
    NotAFile,
    /// The file may not be written.
    ReadOnly,
    /// Another writer holds the lock.
    Busy,
    /// A project check failed, and the batch was rolled back.
    CheckFailed,
}

/// A refusal, before it is tied to an operation and a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// What kind of refusal it is.
    pub code: Code,
    /// The cause and the next step. It quotes nothing of a secret file.
    pub message: String,
    /// The lines that it is about, from 1.
    pub lines: Vec<usize>,
}

impl Refusal {
    /// A refusal about no line in particular.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), lines: Vec::new() }
    }

    /// The same refusal, about `lines`.
    #[must_use]
    pub fn at(self, lines: impl IntoIterator<Item = usize>) -> Self {
        Self { lines: lines.into_iter().collect(), ..self }
    }
}
