//! Turns one operation into splices of one text.
//!
//! Invariant: an operation that could mean two places resolves to neither.

mod anchor;
mod explain;
mod hunk;
mod lines;
mod pattern;
mod pick;
mod quoted;

use std::cell::OnceCell;
use std::ops::Range;

pub use pattern::Pattern;
pub use pick::HINT_LINES;

use super::Vetted;
use super::task::Task;
use crate::matcher::{Matcher, Texts};
use crate::model::{Action, Code, MatchPolicy, Order, Refusal};
use crate::structure::{Resolved, Structure};
use crate::text::{Lines, Splice, splices_between};

/// The anchor of what is appended.
const AFTER_ALL: usize = usize::MAX;

/// What holds for all of a file's operations.
pub struct Setting<'a> {
    pub vetted: &'a Vetted<'a>,
    /// The name of the file's format, or nothing.
    pub format: &'static str,
    pub is_secret: bool,
    /// The file's decoded bytes.
    pub content: &'a [u8],
    /// Carriage returns and marks are part of the text, and only exact matches count.
    pub is_verbatim: bool,
    /// The hints and anchors of all of them.
    pub landmarks: &'a [&'a [u8]],
    /// Whether the content is UTF-8, once that is known.
    pub is_unicode: OnceCell<bool>,
}

impl Setting<'_> {
    fn structure<'t>(&self, text: &'t [u8]) -> Structure<'t> {
        Structure::new(self.format, text).unterminated(!self.ends_in_newline()).counting_what_is_left(true)
    }

    fn ends_in_newline(&self) -> bool {
        self.content.last().is_none_or(|&last| last == b'\n')
    }
}

/// Where an operation lands.
pub struct Found {
    pub rung: MatchPolicy,
    /// In order.
    pub splices: Vec<Splice>,
    /// What it matched.
    pub places: Vec<Range<usize>>,
    /// Orders its insertions among others at the same offset.
    pub anchor: usize,
    pub final_newline: Option<bool>,
    pub note: Option<String>,
    /// If it removes an item of a list, whether its key names no other list in the file.
    pub shortens_a_list: Option<bool>,
}

impl Default for Found {
    fn default() -> Self {
        Self {
            rung: MatchPolicy::Exact,
            splices: Vec::new(),
            places: Vec::new(),
            anchor: 0,
            final_newline: None,
            note: None,
            shortens_a_list: None,
        }
    }
}

impl Found {
    fn at(place: Range<usize>, splices: Vec<Splice>) -> Self {
        Self { splices, anchor: place.start, places: vec![place], ..Self::default() }
    }

    /// The same in a larger text, where each offset is `in_text`.
    pub fn moved(mut self, in_text: impl Fn(usize) -> usize) -> Self {
        for range in self.splices.iter_mut().map(|splice| &mut splice.range).chain(&mut self.places) {
            *range = in_text(range.start)..in_text(range.end);
        }
        Self { anchor: if self.anchor == AFTER_ALL { AFTER_ALL } else { in_text(self.anchor) }, ..self }
    }
}

/// Why an operation does not land.
pub struct Miss {
    pub refusal: Refusal,
    /// The rung on which its text matched, if it did.
    pub rung: Option<MatchPolicy>,
    /// Its text is not there at all, so the reply should show what is.
    is_absent: bool,
}

impl Miss {
    pub fn on(rung: MatchPolicy, refusal: Refusal) -> Self {
        Self { rung: Some(rung), ..refusal.into() }
    }

    pub fn is_absent(&self) -> bool {
        self.is_absent
    }
}

impl From<Refusal> for Miss {
    fn from(refusal: Refusal) -> Self {
        Self { refusal, rung: None, is_absent: false }
    }
}

/// Resolves operations against one text, which it indexes and parses at most once.
pub struct Resolver<'a> {
    setting: &'a Setting<'a>,
    text: &'a [u8],
    matcher: Matcher<'a>,
    structure: Structure<'a>,
    /// Whether a patch's line numbers refer to this text.
    has_stated_lines: bool,
    last_hunk: Option<hunk::Landing>,
    ends_lines_in_cr: OnceCell<bool>,
}

impl<'a> Resolver<'a> {
    pub fn new(setting: &'a Setting<'a>, text: &'a [u8], expected: &'a [Texts<'a>], has_stated_lines: bool) -> Self {
        let (matcher, structure) = (Matcher::new(text, expected, setting.landmarks), setting.structure(text));
        Self { setting, text, matcher, structure, has_stated_lines, last_hunk: None, ends_lines_in_cr: OnceCell::new() }
    }

    /// Frees the parse, which is several times the text's size. No edit by key may follow.
    pub fn forget_structure(&mut self) {
        self.structure = self.setting.structure(self.text);
    }

    /// For the text that was read. Except under `sequential`, an index means a list as it is there.
    pub fn as_read(setting: &'a Setting<'a>, text: &'a [u8], expected: &'a [Texts<'a>]) -> Self {
        let structure =
            setting.structure(text).counting_what_is_left(setting.vetted.request.order == Order::Sequential);
        Self { structure, ..Self::new(setting, text, expected, true) }
    }

    pub fn setting(&self) -> &Setting<'a> {
        self.setting
    }

    pub fn text(&self) -> &'a [u8] {
        self.text
    }

    pub fn matcher(&self) -> &Matcher<'a> {
        &self.matcher
    }

    pub fn lines(&self) -> &Lines<'a> {
        self.matcher.lines()
    }

    pub fn resolve(&mut self, task: &Task, texts: &Texts) -> Result<Found, Miss> {
        let (old, new) = (&*texts.0, &*texts.1);
        let occurrence = task.controls.occurrence;
        let found = match (task.action, &task.controls.hunk) {
            (Action::Replace { .. }, Some(hunk)) => self.hunk(task, hunk, old, new),
            (Action::Replace { .. } | Action::InsertBefore { .. } | Action::InsertAfter { .. }, _) => {
                self.quoted(task, old, new)
            }
            (Action::ReplaceRegex { .. }, _) => self.pattern(task, self.setting.vetted.pattern(task.index)),
            (&Action::InsertLines { line, .. }, _) => self.insert_lines(task, line, old, new),
            (&Action::ReplaceLines { line, end_line, .. } | &Action::DeleteLines { line, end_line, .. }, _) => {
                self.replace_lines(task, line, end_line, old, new)
            }
            (Action::Prepend { .. }, _) => Ok(Found::at(0..0, vec![Splice::new(0..0, new)])),
            (Action::Append { .. }, _) => Ok(self.append(new)),
            (Action::Set { key, value }, _) => {
                self.structure.set(key, value, occurrence).map(by_key).map_err(|refusal| self.discreet(refusal))
            }
            (Action::Remove { key }, _) => {
                let before = self.structure.removed_item_count();
                let found =
                    self.structure.remove(key, occurrence).map(by_key).map_err(|refusal| self.discreet(refusal));
                let is_only = || occurrence.is_none() && self.structure.is_one_document();
                found.map(|found| Found {
                    shortens_a_list: (self.structure.removed_item_count() > before).then(is_only),
                    ..found
                })
            }
            (Action::ReplaceSymbol { symbol, .. }, _) => self.symbol(task, symbol, new),
            _ => Ok(Found::default()),
        };
        self.screen(task, old, found)
    }

    /// False for the final newline alone, if only the view has it.
    fn is_in_file(&self, place: &Range<usize>) -> bool {
        self.setting.ends_in_newline() || place.is_empty() || place.start + 1 < self.text.len()
    }

    fn is_unicode(&self) -> bool {
        *self.setting.is_unicode.get_or_init(|| str::from_utf8(self.setting.content).is_ok())
    }

    /// The refusals that every kind of operation shares.
    fn screen(&self, task: &Task, old: &[u8], found: Result<Found, Miss>) -> Result<Found, Miss> {
        let needs_unicode = match &found {
            Ok(found) => {
                found.splices.iter().any(|splice| !splice.text.is_ascii() && str::from_utf8(&splice.text).is_ok())
            }
            Err(miss) => miss.is_absent && !old.is_ascii(),
        };
        let is_bytewise = task.controls.hunk.as_ref().is_some_and(|hunk| hunk.bytewise);

        if needs_unicode && !is_bytewise && !self.setting.is_verbatim && !self.is_unicode() {
            return Err(not_unicode().into());
        }
        let mut found = found?;
        found.splices.retain(|splice| self.text[splice.range.clone()] != splice.text);

        if found.splices.is_empty() && found.final_newline.is_none_or(|wanted| wanted == self.setting.ends_in_newline())
        {
            return Err(no_change().at(found.places.first().map(|place| self.lines().number(place.start))).into());
        }
        Ok(found)
    }

    fn symbol(&self, task: &Task, symbol: &str, new: &[u8]) -> Result<Found, Miss> {
        let edits = &self.setting.vetted.request.edits;
        let is_edited_too = |name: &str| {
            edits.iter().filter(|other| other.path == edits[task.index].path).any(|other| match &other.action {
                Action::ReplaceSymbol { symbol: named, .. } => named != symbol && named.ends_with(name),
                Action::Replace { old_text: text, .. } | Action::ReplaceRegex { pattern: text, .. } => {
                    text.contains(name)
                }
                action => matches!(action, Action::ReplaceLines { .. } | Action::DeleteLines { .. }),
            })
        };
        let (new, occurrence) = (String::from_utf8_lossy(new), task.controls.occurrence);
        let resolved = self.structure.replace_symbol_in_batch(symbol, &new, occurrence, &is_edited_too)?;
        let mut found = Found { note: resolved.note, ..Found::default() };
        for Splice { range, text } in resolved.splices {
            refuse_placeholder(task, &self.text[range.clone()], &text)?;
            found.splices.extend(splices_between(range.start, &self.text[range], &text));
        }
        Ok(found)
    }

    /// A structure's refusal names the keys that are there, which a secret keeps to itself.
    fn discreet(&self, refusal: Refusal) -> Miss {
        let message = || "the key does not fit this file, whose text is not shown since it holds secrets".to_owned();
        if self.setting.is_secret { Refusal { message: message(), ..refusal } } else { refusal }.into()
    }
}

fn by_key(Resolved { mut splices, note }: Resolved) -> Found {
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    Found { splices, note, ..Found::default() }
}

pub fn no_change() -> Refusal {
    Refusal::new(Code::NoChange, "the new text is the same as the old, line endings aside; drop this edit")
}

pub fn not_unicode() -> Refusal {
    Refusal::new(
        Code::Encoding,
        "the file is not UTF-8 and its encoding is not guessed; use only ASCII here, or convert the file to UTF-8",
    )
}

/// Refuses a `new` text that only says where parts of `old` would be.
pub fn refuse_placeholder(task: &Task, old: &[u8], new: &[u8]) -> Result<(), Refusal> {
    let guarded = task.controls.match_policy > MatchPolicy::Exact;
    let Some(line) = guarded.then(|| crate::matcher::placeholder(old, new)).flatten() else {
        return Ok(());
    };
    let message = format!(
        "`{}` would replace code; write that code out, or edit only the lines that change \
         (if the comment is meant, set \"match_policy\": \"exact\")",
        crate::text::excerpt::clip(line.trim_ascii(), 80)
    );
    Err(Refusal::new(Code::Placeholder, message))
}
