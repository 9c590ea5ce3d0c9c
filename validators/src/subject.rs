//! The front door: a file's identity, and what can be asked about its text.
//!
//! Invariant: `exists` is called only after a parse has failed.

use crate::gate::Gate;
use crate::{Change, Format, Problem, Repair, SqlDialect, Verdict, classify, repair, stack};

/// A file to validate, apart from its text.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// From the root, separated by `/`.
    pub path: &'a str,
    /// Overrides what the name and the shebang say.
    pub format: Option<Format>,
    /// Without one, a statement passes if any dialect accepts it.
    pub sql_dialect: Option<SqlDialect>,
    /// Whether a path from the root exists, such as a `Chart.yaml` beside `templates/`.
    pub exists: &'a (dyn Fn(&str) -> bool + Sync),
}

impl<'a> Subject<'a> {
    /// A file with no overrides and no neighbours.
    pub fn new(path: &'a str) -> Self {
        Self { path, format: None, sql_dialect: None, exists: &|_| false }
    }

    /// The override, else the format by name, by extension, or by the shebang in `head`.
    pub fn format(&self, head: &[u8]) -> Option<Format> {
        self.format
            .or_else(|| classify::by_path(self.path))
            .or_else(|| self.is_script_name().then(|| classify::by_shebang(head)).flatten())
    }

    /// Whether the name gives no format, but the file's first bytes might.
    pub fn may_have_shebang(&self) -> bool {
        self.is_script_name() && self.format(b"").is_none()
    }

    fn is_script_name(&self) -> bool {
        classify::extension(self.path).is_none() || classify::has_extension(self.path, &["cgi", "fcgi", "command"])
    }

    /// Every problem in `text`.
    pub fn check(&self, text: &[u8]) -> Verdict {
        self.through_gate(self.format(text), |gate| gate.check(text))
    }

    /// Every problem in `new`, each marked as already in `old` or as caused by one of `changes`.
    ///
    /// `old` is `None` for a new file, and is parsed only if `new` fails.
    pub fn judge(&self, old: Option<&[u8]>, new: &[u8], changes: &[Change]) -> Verdict {
        // A script stays a script when the edit damages its shebang.
        let damaged_shebang = || self.format(old.filter(|_| !new.starts_with(b"#!"))?);
        self.through_gate(self.format(new).or_else(damaged_shebang), |gate| gate.judge(old, new, changes))
    }

    fn through_gate(&self, format: Option<Format>, ask: impl FnOnce(Gate) -> Verdict) -> Verdict {
        let Some(format) = format else { return Verdict::Unknown };
        let failed = || Verdict::Checked { format, problems: vec![Problem::parser_failed()], unchecked_from: Some(0) };
        stack::catch_quietly(|| ask(Gate::new(self, format))).unwrap_or_else(failed)
    }

    /// The edits that make a broken `text` valid, if they have one reading and change no data.
    pub fn repair(&self, text: &[u8]) -> Option<Repair> {
        stack::catch_quietly(|| repair::propose(self, self.format(text)?, text))?
    }

    /// Whether a file called `name` is in this file's folder or one above it.
    pub(crate) fn is_below(&self, name: &str) -> bool {
        classify::folders_above(self.path).any(|folder| (self.exists)(&format!("{folder}{name}")))
    }
}
