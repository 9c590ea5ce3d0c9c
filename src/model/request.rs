//! A batch of operations. It serializes to the JSON form that `wire` reads.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Code, Refusal};

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A batch of operations and the rules under which it runs.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Request {
    /// The operations. Replies refer to them by index.
    pub edits: Vec<Operation>,
    /// Write nothing, and return the diff.
    #[serde(skip_serializing_if = "is_default")]
    pub dry_run: bool,
    /// What to save when an operation fails.
    #[serde(skip_serializing_if = "is_default")]
    pub on_error: OnError,
    /// Which text each operation is matched against.
    #[serde(skip_serializing_if = "is_default")]
    pub order: Order,
    /// How strict the gate is. It cannot go below the configured policy.
    #[serde(skip_serializing_if = "is_default")]
    pub validation: Option<Policy>,
    /// The project checks to run, by name.
    #[serde(skip_serializing_if = "is_default")]
    pub checks: Vec<String>,
    /// Return the diff of the batch and of each operation, also when writing.
    #[serde(skip)]
    pub with_diffs: bool,
    /// The similarity, from 0 to 1, from which a miss shows the nearest text.
    #[serde(skip)]
    pub suggest_from: Option<f64>,
    /// How to settle an ambiguity, for a caller whose fields have other names.
    #[serde(skip)]
    pub advice: Option<&'static str>,
}

impl Request {
    /// A batch with the default rules.
    pub fn new(edits: impl IntoIterator<Item = Operation>) -> Self {
        Self { edits: edits.into_iter().collect(), ..Self::default() }
    }
}

/// One change to one file.
#[derive(Clone, Debug, Serialize)]
pub struct Operation {
    /// The file, absolute or from the current folder.
    pub path: String,
    /// What to do.
    #[serde(flatten)]
    pub action: Action,
    /// How to find the place.
    #[serde(flatten)]
    pub controls: Controls,
}

impl Operation {
    /// An operation with the default controls.
    pub fn new(path: impl Into<String>, action: Action) -> Self {
        Self { path: path.into(), action, controls: Controls::default() }
    }

    /// Replaces the one match of `old_text` with `new_text`.
    pub fn replace(path: impl Into<String>, old_text: impl Into<String>, new_text: impl Into<String>) -> Self {
        Self::new(path, Action::Replace { old_text: old_text.into(), new_text: new_text.into() })
    }
}

/// What an operation does. Lines count from 1, and `end_line` is inclusive.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "action", rename_all = "snake_case")]
#[expect(missing_docs, reason = "the fields are those of the JSON request")]
pub enum Action {
    /// Puts `new_text` in the place of `old_text`.
    Replace { old_text: String, new_text: String },
    /// Puts `new_text` right before `old_text`.
    InsertBefore { old_text: String, new_text: String },
    /// Puts `new_text` right after `old_text`.
    InsertAfter { old_text: String, new_text: String },
    /// Replaces a match of `pattern`. `new_text` may use `$1`, `${name}` and `$$`.
    ReplaceRegex { pattern: String, new_text: String },
    /// Inserts lines before `line`, which `old_text` may guard.
    InsertLines { line: usize, new_text: String, old_text: Option<String> },
    /// Replaces lines, which `old_text` may guard. An `end_line` of `usize::MAX` is the last line.
    ReplaceLines { line: usize, end_line: Option<usize>, new_text: String, old_text: Option<String> },
    /// Deletes lines, which `old_text` may guard.
    DeleteLines { line: usize, end_line: Option<usize>, old_text: Option<String> },
    /// Adds text at the start.
    Prepend { new_text: String },
    /// Adds text at the end, on a new line.
    Append { new_text: String },
    /// Makes a file that is not there yet.
    Create { new_text: String, executable: Option<bool> },
    /// Makes a file, or replaces all of its text.
    Write { new_text: String, executable: Option<bool> },
    /// Removes a file or a symlink. `old_text` may guard the whole text.
    Delete { old_text: Option<String> },
    /// Renames a file or a symlink to a path that is free.
    Move { to: String },
    /// Copies a file, as it was read, to a path that is free.
    Copy { to: String },
    /// Sets or clears the executable bits.
    Chmod { executable: bool },
    /// Sets the value at a key path of a JSON, YAML or TOML file.
    Set { key: String, value: Value },
    /// Removes the member at a key path.
    Remove { key: String },
    /// Replaces a definition, such as `Class.method`.
    ReplaceSymbol { symbol: String, new_text: String },
}

impl Action {
    /// The same for a text without its first `count` lines, none of which it names.
    pub(crate) fn lines_moved_up(&self, count: usize) -> Self {
        let mut moved = self.clone();
        let lines = match &mut moved {
            Self::ReplaceLines { line, end_line, .. } | Self::DeleteLines { line, end_line, .. } => {
                [Some(line), end_line.as_mut()]
            }
            Self::InsertLines { line, .. } => [Some(line), None],
            _ => [None, None],
        };
        lines.into_iter().flatten().for_each(|line| *line -= count);
        moved
    }
}

/// How an operation finds and guards its place.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Controls {
    /// The last rung of the ladder to try.
    #[serde(skip_serializing_if = "is_default")]
    pub match_policy: MatchPolicy,
    /// How many characters `bounded_levenshtein` forgives.
    #[serde(skip_serializing_if = "is_default")]
    pub max_distance: Option<usize>,
    /// Change every match. If it is not set, an `expected_count` above 1 implies it.
    #[serde(skip_serializing_if = "is_default")]
    pub replace_all: Option<bool>,
    /// How many matches there must be.
    #[serde(skip_serializing_if = "is_default")]
    pub expected_count: Option<usize>,
    /// Which match to change, from 1.
    #[serde(skip_serializing_if = "is_default")]
    pub occurrence: Option<usize>,
    /// Text within 20 lines of the match.
    #[serde(skip_serializing_if = "is_default")]
    pub context_hint: Option<String>,
    /// The symbol, key or `#id` that holds the match.
    #[serde(skip_serializing_if = "is_default")]
    pub within: Option<String>,
    /// A name for the operation, in replies and in the log.
    #[serde(skip_serializing_if = "is_default")]
    pub label: Option<String>,
    /// The SHA-256 of the file as it is read, or the start of it.
    #[serde(skip_serializing_if = "is_default")]
    pub expect_sha256: Option<String>,
    /// Set when the operation comes from a patch.
    #[serde(skip_serializing_if = "is_default")]
    pub hunk: Option<Box<Hunk>>,
}

impl Controls {
    pub(crate) fn changes_every_match(&self) -> bool {
        self.replace_all.unwrap_or(self.occurrence.is_none() && self.expected_count > Some(1))
    }
}

/// What a patch says of an operation beyond its text. A hunk's text matches whole lines.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hunk {
    /// The line at which the old text is said to start.
    pub line: Option<usize>,
    /// Lines above the old text, outermost first.
    pub anchors: Vec<String>,
    /// The anchor is a diff's label, which names the section that holds the old text anywhere.
    pub has_label: bool,
    /// The old text is said to be the end of the file.
    pub at_end: bool,
    /// The format lists a file's hunks from top to bottom.
    pub ordered: bool,
    /// A program wrote the patch, so its new text is meant as it stands.
    pub is_generated: bool,
    /// Whether the file is to end in a newline, where the patch says.
    pub final_newline: Option<bool>,
    /// The patch is not UTF-8: each character of the texts stands for one byte.
    pub bytewise: bool,
    /// Other ways to split the patch's lines into old and new text.
    pub other_readings: Vec<(String, String)>,
    /// Other files that the patch's prose may mean. If one has the old text, the operation is refused.
    pub other_paths: Vec<String>,
    /// The patch changes something that is not text, so the operation is refused.
    pub opaque: Option<Opaque>,
}

/// What a patch can change and editgate cannot.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Opaque {
    /// A binary file.
    Binary,
    /// Where a symlink leads.
    Symlink,
    /// The commit of a submodule.
    Submodule,
}

impl Opaque {
    pub(crate) fn refusal(self) -> Refusal {
        let (code, what) = match self {
            Self::Binary => (Code::Binary, "a binary patch"),
            Self::Symlink => (Code::NotAFile, "a patch of a symlink"),
            Self::Submodule => (Code::NotAFile, "a patch of a submodule"),
        };
        Refusal::new(code, format!("{what} cannot be applied; leave it out, or use `git apply`"))
    }
}

/// The rungs of the matching ladder, strictest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MatchPolicy {
    /// The same bytes, line endings aside.
    Exact,
    /// Indentation, spacing and blank lines may differ.
    WhitespaceInsensitive,
    /// Quotes, dashes and spaces may also be typographic.
    #[default]
    UnicodePunctuationInsensitive,
    /// A few characters may also differ.
    BoundedLevenshtein,
}

/// What to save when an operation fails.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnError {
    /// Nothing.
    #[default]
    Abort,
    /// Every operation that did not fail.
    Skip,
    /// What came before the first failure.
    Stop,
}

/// Which text each operation is matched against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// The file as it was read, unless the operation fits only, or more exactly, after earlier ones.
    #[default]
    Auto,
    /// The file as it was read.
    Snapshot,
    /// The result of the operation before.
    Sequential,
}

/// How strict the gate is, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Policy {
    /// Validate nothing.
    Off,
    /// Refuse the errors that the batch causes.
    #[default]
    NoNewErrors,
    /// Refuse any error.
    Strict,
}
