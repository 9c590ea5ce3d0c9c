//! What a validator reports.
//!
//! Invariant: a message is one short line, quotes no more than a token, and holds no position.

use std::fmt;
use std::ops::Range;

use serde::Serialize;

const MAX_MESSAGE_CHARS: usize = 140;
const MAX_TOKEN_CHARS: usize = 32;

/// The outcome of validating one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// No validator knows this file.
    Unknown,
    /// The file is not what its name says.
    Skipped {
        /// What it is instead.
        reason: String,
    },
    /// The file was parsed.
    Checked {
        /// What it was parsed as.
        format: crate::Format,
        /// In order of position. Empty for a valid file.
        problems: Vec<Problem>,
        /// Where an error kept the parser from reading on.
        unchecked_from: Option<usize>,
    },
}

impl Verdict {
    /// The problems found; none unless the file was checked.
    pub fn problems(&self) -> &[Problem] {
        match self {
            Self::Checked { problems, .. } => problems,
            Self::Unknown | Self::Skipped { .. } => &[],
        }
    }

    /// Whether there is an error that was not there before.
    pub fn has_new_error(&self) -> bool {
        self.problems().iter().any(|problem| problem.is_error() && !problem.preexisting)
    }
}

/// One fault in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The bytes at fault. Empty where something is missing.
    pub range: Range<usize>,
    /// Whether the file is certainly wrong.
    pub severity: Severity,
    /// The kind of fault.
    pub code: Code,
    /// One short line for a person.
    pub message: String,
    /// The text before the edit had this fault too.
    pub preexisting: bool,
    /// The index of the change that most plausibly caused a new fault.
    pub cause: Option<usize>,
}

impl Problem {
    /// An error whose message is cut to one short line.
    pub fn error(code: Code, range: Range<usize>, message: impl AsRef<str>) -> Self {
        let message = shorten(message.as_ref(), MAX_MESSAGE_CHARS);
        Self { range, severity: Severity::Error, code, message, preexisting: false, cause: None }
    }

    /// Whether the severity is [`Severity::Error`].
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub(crate) fn syntax(range: Range<usize>, message: impl AsRef<str>) -> Self {
        Self::error(Code::Syntax, range, message)
    }

    /// A syntax error in a library's words, which may quote any amount of the file.
    pub(crate) fn from_parser(range: Range<usize>, message: &str) -> Self {
        let mut words: Vec<String> = Vec::new();
        let mut rest = message.lines().next().unwrap_or_default().trim_end_matches('.');
        while !rest.is_empty() && words.len() < MAX_MESSAGE_CHARS {
            let quote = rest.chars().next().filter(|first| "`'\"".contains(*first));
            let quoted = quote.and_then(|quote| rest[1..].find(quote)).map_or(0, |end| end + 2);
            let end = rest[quoted..].find(' ').map_or(rest.len(), |space| quoted + space);
            words.push(shorten(&rest[..end], MAX_TOKEN_CHARS + 2));
            rest = rest[end..].trim_start();
        }
        if let Some(first) = words.first_mut().filter(|word| !word.bytes().skip(1).any(|b| b.is_ascii_uppercase())) {
            first.make_ascii_lowercase();
        }
        Self::syntax(range, words.join(" "))
    }

    pub(crate) fn unclosed(range: Range<usize>, opener: &str) -> Self {
        Self::syntax(range, format!("{} is never closed", quote(opener)))
    }

    pub(crate) fn duplicate_key(range: Range<usize>, key: &str) -> Self {
        let key = key.trim_matches(['"', '\'']);
        Self::error(Code::DuplicateKey, range, format!("duplicate key {}", quote(key)))
    }

    pub(crate) fn duplicate_attribute(range: Range<usize>, name: &str) -> Self {
        Self::error(Code::DuplicateKey, range, format!("duplicate attribute {}", quote(name)))
    }

    pub(crate) fn too_deep(at: usize) -> Self {
        Self::error(Code::TooLarge, at..at, "nested or chained too deeply to check")
    }

    pub(crate) fn parser_failed() -> Self {
        Self::error(Code::Unreadable, 0..0, "the parser failed on this file")
    }

    pub(crate) fn into_warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }
}

/// `token` in backticks, cut if it is long.
pub(crate) fn quote(token: &str) -> String {
    format!("`{}`", shorten(token, MAX_TOKEN_CHARS))
}

fn shorten(text: &str, limit: usize) -> String {
    let mut chars = text.chars().map(|c| if c.is_control() { '\u{fffd}' } else { c });
    let mut short: String = chars.by_ref().take(limit).collect();
    if chars.next().is_some() {
        short.push('…');
    }
    short
}

/// How sure a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// The format's readers reject this.
    Error,
    /// Probably a fault, but some reader may accept it.
    Warning,
}

impl Severity {
    /// The name used in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Callers branch on these names: add new ones, never rename.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// The text does not parse.
    Syntax,
    /// A key or attribute is given twice.
    DuplicateKey,
    /// A merge left its markers behind.
    ConflictMarker,
    /// The data does not fit its schema.
    Schema,
    /// The bytes are not in the encoding that the format demands.
    Encoding,
    /// The file could not be read, or its parser failed.
    Unreadable,
    /// The file is past a limit on size or nesting.
    TooLarge,
}

impl Code {
    /// The name used in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Syntax => "syntax",
            Self::DuplicateKey => "duplicate_key",
            Self::ConflictMarker => "conflict_marker",
            Self::Schema => "schema",
            Self::Encoding => "encoding",
            Self::Unreadable => "unreadable",
            Self::TooLarge => "too_large",
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
