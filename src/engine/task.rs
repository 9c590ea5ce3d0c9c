//! An operation as the engine sees it: its kind, and its texts as bytes of the view.

use std::borrow::Cow;

use crate::matcher::Texts;
use crate::model::{Action, Applied, Controls, MatchPolicy};
use crate::text::{Encoding, fold_endings, terminated};

/// An operation and its place in the request.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub index: usize,
    pub action: &'a Action,
    pub controls: &'a Controls,
}

/// How an operation finds its place.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Quoted,
    Pattern,
    Positional,
    Key,
    Symbol,
    /// It acts on the file as a whole.
    Whole,
}

impl<'a> Task<'a> {
    pub fn kind(&self) -> Kind {
        match self.action {
            Action::Replace { old_text, .. }
                if old_text.is_empty() && self.controls.hunk.as_ref().is_some_and(|hunk| hunk.anchors.is_empty()) =>
            {
                Kind::Positional
            }
            Action::Replace { .. } | Action::InsertBefore { .. } | Action::InsertAfter { .. } => Kind::Quoted,
            Action::ReplaceRegex { .. } => Kind::Pattern,
            Action::InsertLines { .. } | Action::ReplaceLines { .. } | Action::DeleteLines { .. } => Kind::Positional,
            Action::Prepend { .. } | Action::Append { .. } => Kind::Positional,
            Action::Set { .. } | Action::Remove { .. } => Kind::Key,
            Action::ReplaceSymbol { .. } => Kind::Symbol,
            Action::Create { .. } | Action::Write { .. } | Action::Delete { .. } => Kind::Whole,
            Action::Move { .. } | Action::Copy { .. } | Action::Chmod { .. } => Kind::Whole,
        }
    }

    /// Whether text other than the match decides where it lands.
    pub fn depends_on_surroundings(&self) -> bool {
        let Controls { occurrence, context_hint, within, expected_count, hunk, .. } = self.controls;
        occurrence.is_some()
            || context_hint.is_some()
            || within.is_some()
            || hunk.is_some()
            || *expected_count > Some(1)
    }

    /// The texts near its place that it names: a hint, or a hunk's anchors.
    pub fn landmarks(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let anchors = self.controls.hunk.iter().flat_map(|hunk| &hunk.anchors).map(|anchor| anchor.trim());
        anchors.chain(self.controls.context_hint.as_deref()).map(str::as_bytes)
    }

    /// The bytes that one of its texts stands for.
    pub fn bytes(&self, text: &'a str) -> Cow<'a, [u8]> {
        match &self.controls.hunk {
            Some(hunk) if hunk.bytewise => Cow::Owned(text.chars().map(|c| c as u8).collect()),
            _ => Cow::Borrowed(text.as_bytes()),
        }
    }

    /// Its old and new text as the view would have them. Those of an insertion share the match.
    pub fn texts(&self, encoding: Encoding, is_verbatim: bool) -> Texts<'a> {
        let view = |text: &'a str| match self.bytes(text) {
            bytes if is_verbatim => bytes,
            Cow::Borrowed(bytes) => fold_endings(encoding.unmark(bytes)),
            Cow::Owned(bytes) => Cow::Owned(fold_endings(encoding.unmark(&bytes)).into_owned()),
        };
        let joined = |first, second| Cow::Owned([view(first), view(second)].concat());
        let guard = |old_text: &'a Option<String>| view(old_text.as_deref().unwrap_or_default());
        match self.action {
            // A hunk is whole lines, even if a retry sends its text without the last newline.
            Action::Replace { old_text, new_text } if self.controls.hunk.is_some() => {
                (terminated(view(old_text)), terminated(view(new_text)))
            }
            Action::Replace { old_text, new_text } => (view(old_text), view(new_text)),
            Action::InsertBefore { old_text, new_text } => (view(old_text), joined(new_text, old_text)),
            Action::InsertAfter { old_text, new_text } => (view(old_text), joined(old_text, new_text)),
            Action::InsertLines { old_text, new_text, .. } | Action::ReplaceLines { old_text, new_text, .. } => {
                (guard(old_text), view(new_text))
            }
            Action::DeleteLines { old_text, .. } => (guard(old_text), view("")),
            Action::Prepend { new_text } | Action::Append { new_text } | Action::ReplaceSymbol { new_text, .. } => {
                (view(""), view(new_text))
            }
            _ => Texts::default(),
        }
    }

    /// Its entry in the reply, before anything is known of its file and its lines.
    pub fn applied(&self) -> Applied {
        Applied {
            index: self.index,
            path: String::new(),
            label: self.controls.label.clone(),
            rung: MatchPolicy::Exact,
            before: None,
            after: None,
            count: 1,
            written: None,
            note: None,
            matched: None,
            diff: None,
        }
    }
}
