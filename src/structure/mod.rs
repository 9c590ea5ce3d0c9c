//! Edits addressed by key or by symbol, and JSON Schema findings.
//!
//! Invariant: text in, byte spans out, no I/O. Nothing is parsed until a key, a symbol or a schema
//! asks for it, and a text is parsed at most once.

mod document;
mod keys;
mod lines;
mod schema;
mod symbols;
mod wording;

use std::ops::Range;
use std::sync::OnceLock;

use serde_json::Value;

use self::document::{Document, Syntax};
use self::keys::{Draft, KeyPath};
pub use self::schema::{Schema, beside, schema_reference};
use self::symbols::{Language, Outline};
use crate::model::{Code, Refusal};
pub use crate::text::Splice;

/// What an operation comes to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Resolved {
    /// In ascending order and disjoint. There are none if the text is already as asked.
    pub splices: Vec<Splice>,
    /// A consequence that the request does not show, such as aliases that change too.
    pub note: Option<String>,
}

/// The keys or symbols of one text, which has no byte-order mark, has LF line endings, and ends in
/// a newline unless it is empty.
///
/// Every call addresses the text as it was given, array indexes included. The splices of a `set`
/// or `remove` are disjoint from those of the calls before it, and together with them give a valid
/// document; insertions at one offset apply in call order. A call that cannot be expressed so is
/// refused as [`Code::Overlap`] and leaves no trace: apply the others, and ask a new `Structure`.
pub struct Structure<'t> {
    text: &'t [u8],
    syntax: Option<Syntax>,
    language: Option<&'static Language>,
    document: OnceLock<Result<Document<'t>, Refusal>>,
    outline: OnceLock<Result<Outline<'t>, Refusal>>,
    is_unterminated: bool,
    counts_what_is_left: bool,
    draft: Option<Box<Draft>>,
}

impl<'t> Structure<'t> {
    /// Wraps `text`, whose `format` is a validator's name. Nothing is parsed yet.
    pub fn new(format: &str, text: &'t [u8]) -> Self {
        Self {
            text,
            syntax: Syntax::named(format),
            language: Language::named(format),
            document: OnceLock::new(),
            outline: OnceLock::new(),
            is_unterminated: false,
            counts_what_is_left: false,
            draft: None,
        }
    }

    /// Says whether the text's last newline was added by the caller, who will take it away again.
    /// A YAML block scalar at the end of such a file needs one of its own to keep its value.
    #[must_use]
    pub fn unterminated(self, is_unterminated: bool) -> Self {
        Self { is_unterminated, ..self }
    }

    /// Says whether an index counts only the items that the calls before it have not removed.
    #[must_use]
    pub(crate) fn counting_what_is_left(self, counts_what_is_left: bool) -> Self {
        Self { counts_what_is_left, ..self }
    }

    /// Gives `key` the `value`, making it and its parents if they are missing.
    pub fn set(&mut self, key: &str, value: &Value, occurrence: Option<usize>) -> Result<Resolved, Refusal> {
        self.with_draft(key, |draft, document, path| draft.set(document, path, value, occurrence))
    }

    /// Removes `key` and its value.
    pub fn remove(&mut self, key: &str, occurrence: Option<usize>) -> Result<Resolved, Refusal> {
        self.with_draft(key, |draft, document, path| draft.remove(document, path, occurrence))
    }

    /// How many of the removals so far were from lists.
    pub(crate) fn removed_item_count(&self) -> usize {
        self.draft.as_ref().map_or(0, |draft| draft.removed_item_count)
    }

    /// Whether a key path can lead to only one place.
    pub(crate) fn is_one_document(&self) -> bool {
        self.document().is_ok_and(|document| document.roots.len() == 1)
    }

    /// Puts `new_text` in the place of the definition of `symbol`, indented to fit.
    pub fn replace_symbol(&self, symbol: &str, new_text: &str, occurrence: Option<usize>) -> Result<Resolved, Refusal> {
        self.replace_symbol_in_batch(symbol, new_text, occurrence, &|_| false)
    }

    /// `is_edited_too` says of a name whether another operation may take its definition away.
    pub(crate) fn replace_symbol_in_batch(
        &self,
        symbol: &str,
        new_text: &str,
        occurrence: Option<usize>,
        is_edited_too: &dyn Fn(&str) -> bool,
    ) -> Result<Resolved, Refusal> {
        symbols::replace(self.outline()?, symbol, new_text, occurrence, is_edited_too)
    }

    /// Every place of a symbol, a key or an `#id`: at least one, in order and disjoint.
    pub fn scopes(&self, within: &str) -> Result<Vec<Range<usize>>, Refusal> {
        let places = match (self.syntax, self.language) {
            (Some(_), _) => keys::scopes(self.document()?, &key_path(within)?)?,
            (_, Some(_)) => self.outline()?.scopes(within)?,
            _ => {
                return Err(Refusal::new(
                    Code::NotFound,
                    "`within` needs a file with keys, symbols or ids; use `context_hint` instead",
                ));
            }
        };
        Ok(lines::joined(places))
    }

    /// The innermost symbol, key or `#id` at `offset`, spelled as [`Self::scopes`] takes it.
    pub fn name_at(&self, offset: usize) -> Option<String> {
        let offset = lines::skip(self.text, offset, |byte| byte.is_ascii_whitespace());
        match self.syntax {
            Some(_) => keys::name_at(self.document().ok()?, offset),
            None => self.outline().ok()?.name_at(offset),
        }
    }

    fn with_draft<T>(
        &mut self,
        key: &str,
        edit: impl FnOnce(&mut Draft, &Document<'t>, &KeyPath) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let mut draft = self.draft.take().unwrap_or_default();
        draft.is_unterminated = self.is_unterminated;
        let outcome = self.document().and_then(|document| {
            let path = key_path(key)?;
            let path = if self.counts_what_is_left { draft.as_given(document, path)? } else { path };
            edit(&mut draft, document, &path)
        });
        self.draft = Some(draft);
        outcome
    }

    fn document(&self) -> Result<&Document<'t>, Refusal> {
        let parse = || match self.syntax {
            Some(syntax) => Document::parse(syntax, self.text),
            None => Err(Refusal::new(
                Code::Conflict,
                "`set` and `remove` work on JSON, YAML and TOML, and this file is none of them; \
                 use `old_text`, or name its format under [types] in editgate.toml",
            )),
        };
        self.document.get_or_init(parse).as_ref().map_err(Clone::clone)
    }

    fn outline(&self) -> Result<&Outline<'t>, Refusal> {
        let parse = || match (self.language, self.syntax) {
            (Some(language), _) => Outline::parse(language, self.text),
            (None, Some(_)) => Err(Refusal::new(Code::NotFound, "this file has keys, not symbols; use `set`")),
            (None, None) => Err(Refusal::new(
                Code::NotFound,
                "symbols are known in TypeScript, JavaScript, Python, Rust and HTML, and this file \
                 is none of them; use `old_text` or `replace_lines`",
            )),
        };
        self.outline.get_or_init(parse).as_ref().map_err(Clone::clone)
    }
}

/// Checks the syntax of a key path, and says what is wrong with it.
pub fn check_key(key: &str) -> Result<(), String> {
    KeyPath::parse(key).map(drop)
}

/// The keys and indexes of a key path, with each index in one spelling.
pub(crate) fn key_steps(key: &str) -> Option<Vec<String>> {
    let name = |step: keys::Step| {
        let plain = step.index(0).filter(|_| step.name != "-").map(|index| index.to_string());
        plain.unwrap_or(step.name)
    };
    Some(KeyPath::parse(key).ok()?.steps.into_iter().map(name).collect())
}

/// `key` with other `indexes` for some of its steps.
pub(crate) fn with_indexes(key: &str, indexes: Vec<Option<usize>>) -> Option<String> {
    let steps = KeyPath::parse(key).ok()?.steps.into_iter().zip(indexes);
    let renamed = |(step, index): (keys::Step, Option<usize>)| {
        keys::Step { name: index.map_or(step.name, |index| index.to_string()), ..step }.to_string()
    };
    Some(steps.map(renamed).collect::<String>().trim_start_matches('.').to_owned())
}

fn key_path(key: &str) -> Result<KeyPath, Refusal> {
    KeyPath::parse(key).map_err(|message| Refusal::new(Code::NotFound, message))
}
