//! The table of formats.
//!
//! Invariant: all that is particular to a format is in its row, and the rows are constant data, so
//! nothing is built at start-up.

use std::fmt;

use crate::Subject;
use crate::disguise::Disguise;
use crate::formats::LANGUAGES;
use crate::repair::Fix;
use crate::scan::{Scan, Source};

/// A format that has a validator.
#[derive(Clone, Copy)]
pub struct Format(pub(crate) &'static Language);

impl Format {
    /// The name used in `[types]`.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// The format with this name or usual extension, in any case.
    pub fn from_name(name: &str) -> Option<Self> {
        let is_name = |candidate: &str| candidate.eq_ignore_ascii_case(name);
        Self::all()
            .find(|format| is_name(format.name()))
            .or_else(|| Self::all().find(|format| format.0.extensions.iter().any(|e| is_name(e))))
    }

    /// Every format.
    pub fn all() -> impl Iterator<Item = Self> {
        LANGUAGES.iter().copied().map(Self)
    }
}

impl PartialEq for Format {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Format {}

impl fmt::Debug for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// One row of the registry.
pub(crate) struct Language {
    pub name: &'static str,
    /// Without the dot.
    pub extensions: &'static [&'static str],
    /// Names that win over any extension. One may hold a `*`, and may start with its folder.
    pub file_names: &'static [&'static str],
    /// Programs that a shebang may name, without their version.
    pub interpreters: &'static [&'static str],
    pub scan: fn(&Source) -> Scan,
    /// A quick look that spares `scan` a text in which it would find nothing. False says nothing.
    pub is_surely_valid: fn(&str) -> bool,
    /// The most stack that one token can cost an optimised build; 0 if nothing recurses.
    pub stack_per_token: usize,
    /// The largest text to parse. A parser that builds a tree takes many times that in memory.
    pub max_bytes: usize,
    /// Its texts may be in an encoding other than UTF-8, and need not say so.
    pub allows_any_encoding: bool,
    /// Whether this text says that it is not Unicode.
    pub declares_other_encoding: fn(&[u8]) -> bool,
    /// Recognises something else that goes by this format's name. Asked only after a failed parse.
    pub disguise: fn(&Subject, &str) -> Option<Disguise>,
    pub templating: Templating,
    /// Conflict markers can parse as content, so parsing does not show that they are meant.
    pub parses_conflict_markers: bool,
    /// Edits that may mend a broken text. The caller checks that they do.
    pub fixes: fn(&Source) -> Vec<Fix>,
}

/// How a format mixes with template directives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Templating {
    /// Code, where doubled braces are ordinary: only unmistakable directives count.
    Rare,
    /// Data, where a directive counts if it is what the parser stumbled on.
    Usual,
    /// Markup and queries, where a directive may bring in any part of the file.
    Pervasive,
}

impl Language {
    /// A row to be completed with struct update syntax.
    pub const fn new(name: &'static str, scan: fn(&Source) -> Scan) -> Self {
        Self {
            name,
            extensions: &[],
            file_names: &[],
            interpreters: &[],
            scan,
            is_surely_valid: |_| false,
            stack_per_token: 0,
            // Offsets are kept in 32 bits.
            max_bytes: 1 << 30,
            allows_any_encoding: false,
            declares_other_encoding: |_| false,
            disguise: |_, _| None,
            templating: Templating::Usual,
            parses_conflict_markers: false,
            fixes: |_| Vec::new(),
        }
    }
}
