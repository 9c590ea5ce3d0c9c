//! Runs a file's operations on its bytes.

use std::borrow::Cow;
use std::cell::OnceCell;

use bstr::ByteSlice;

use super::effort::{Effort, too_much};
use super::resolve::{Setting, no_change, not_unicode, refuse_placeholder};
use super::task::{Kind, Task};
use super::{Vetted, order, too_large};
use crate::model::{Action, Applied, Code, Order, Refusal, limits};
use crate::text::{self, Change, Decoded, Document, Encoding, Lines, NotText, Rewritten, fold_endings};

/// What is known of a file apart from its bytes.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub vetted: &'a Vetted<'a>,
    pub format: &'static str,
    pub is_secret: bool,
}

/// A file's bytes after its operations.
#[derive(Default)]
pub struct Rewrite {
    /// Nothing if no operation touched them.
    pub bytes: Option<Vec<u8>>,
    /// How the decoded content changed and by which operations, where that came for free.
    pub trace: Option<(Vec<Change>, Vec<usize>)>,
    pub applied: Vec<Applied>,
    pub refused: Vec<(usize, Refusal)>,
}

/// Runs `tasks` on `original`, which is nothing for a new file.
pub fn rewrite(context: Context, original: Option<&[u8]>, tasks: &[Task]) -> Rewrite {
    let mut result = Rewrite::default();
    let (on_content, on_name): (Vec<Task>, Vec<Task>) = tasks.iter().partition(|task| {
        !matches!(
            task.action,
            Action::Move { .. } | Action::Copy { .. } | Action::Chmod { .. } | Action::Delete { old_text: None }
        )
    });
    result.applied.extend(on_name.iter().map(Task::applied));
    // An operation on the whole text is a new start: the ones after it see what it wrote.
    for stage in on_content.chunk_by(|a, b| a.kind() != Kind::Whole && b.kind() != Kind::Whole) {
        let bytes = result.bytes.as_deref().or(original);
        let mut step = match stage {
            [task] if task.kind() == Kind::Whole => whole(context, bytes, task, result.bytes.is_some()),
            _ => parts(context, bytes.unwrap_or_default(), stage),
        }
        .and_then(|step| {
            if step.bytes.as_ref().is_some_and(|bytes| bytes.len() > limits::FILE_BYTES) {
                Err(too_large())
            } else {
                Ok(step)
            }
        })
        .unwrap_or_else(|refusal| Rewrite {
            refused: stage.iter().map(|task| (task.index, refusal.clone())).collect(),
            ..Rewrite::default()
        });
        if step.bytes.is_some() {
            result.trace = step.trace.filter(|_| result.bytes.is_none());
            result.bytes = step.bytes;
        }
        result.applied.append(&mut step.applied);
        result.refused.append(&mut step.refused);
    }
    result
}

fn decode(bytes: &[u8]) -> Result<Decoded<'_>, Refusal> {
    text::decode(bytes).and_then(Decoded::text).map_err(|cause| {
        Refusal::new(if cause == NotText::Binary { Code::Binary } else { Code::Encoding }, cause.to_string())
    })
}

fn parts(context: Context, bytes: &[u8], tasks: &[Task]) -> Result<Rewrite, Refusal> {
    if Effort::is_out_of_reach(tasks, bytes.len()) {
        return Err(too_much());
    }
    let Decoded { encoding, content } = decode(bytes)?;
    // A diff made by a program spells out line endings and marks, and may mean to change them.
    let spells_bytes = |task: &Task| match (task.action, &task.controls.hunk) {
        (Action::Replace { old_text, new_text }, Some(hunk)) if hunk.line.is_some() => {
            [old_text, new_text].iter().any(|text| text.contains('\r') || text.starts_with('\u{FEFF}'))
        }
        _ => false,
    };
    if encoding.content_offset().is_some() && tasks.iter().any(spells_bytes) {
        let verbatim = edit(context, Encoding::Unmarked, bytes, tasks, true);
        if verbatim.refused.is_empty() {
            return Ok(Rewrite { trace: None, ..verbatim });
        }
    }
    Ok(edit(context, encoding, &content, tasks, false))
}

fn edit(
    Context { vetted, format, is_secret }: Context,
    encoding: Encoding,
    content: &[u8],
    tasks: &[Task],
    is_verbatim: bool,
) -> Rewrite {
    let mut document = if is_verbatim { Document::verbatim(content) } else { Document::new(content) };
    let texts: Vec<_> = tasks.iter().map(|task| task.texts(encoding, is_verbatim)).collect();
    let landmarks: Vec<_> = tasks.iter().flat_map(Task::landmarks).collect();
    let setting =
        Setting { vetted, format, is_secret, content, is_verbatim, landmarks: &landmarks, is_unicode: OnceCell::new() };
    let mut edited = order::run(&setting, document.view(), tasks, &texts);
    let Some(last) = edited.applied.last().map(|applied| applied.index) else {
        return Rewrite { refused: edited.refused, ..Rewrite::default() };
    };
    let final_newline = edited.final_newline.unwrap_or(document.has_final_newline());
    let view = edited.make_view(&mut document, is_secret);
    let Rewritten { content, changes } = document.restore(view, edited.changes, final_newline);
    edited.causes.resize(changes.len(), last);
    Rewrite {
        bytes: Some(encoding.encode(content)),
        trace: Some((changes, edited.causes)),
        applied: edited.applied,
        refused: edited.refused,
    }
}

fn whole(context: Context, bytes: Option<&[u8]>, task: &Task, was_edited: bool) -> Result<Rewrite, Refusal> {
    let old = bytes.map(decode).transpose()?;
    let mut applied = task.applied();
    let new = match task.action {
        Action::Create { new_text, .. } | Action::Write { new_text, .. } => task.bytes(new_text),
        Action::Delete { old_text: Some(guard) } => {
            let Decoded { encoding, content } =
                old.unwrap_or(Decoded { encoding: Encoding::Unmarked, content: Cow::default() });
            if fold_endings(&content).trim_ascii_end()
                != fold_endings(encoding.unmark(&task.bytes(guard))).trim_ascii_end()
            {
                return Err(Refusal::new(
                    Code::Stale,
                    "the file's text is not what the deletion says it is; read it before deleting it",
                ));
            }
            return Ok(Rewrite { applied: vec![applied], ..Rewrite::default() });
        }
        _ => return Ok(Rewrite::default()),
    };
    if was_edited && context.vetted.request.order == Order::Snapshot {
        return Err(Refusal::new(
            Code::Overlap,
            "it replaces the text that an earlier edit changes; send only one of them",
        ));
    }
    let all_lines = |text: &[u8]| Some([1, Lines::new(text).count().max(1)]);
    applied.after = all_lines(&new);
    let written = match &old {
        Some(old) if !old.content.is_empty() => {
            applied.before = all_lines(&old.content);
            overwrite(task, old, old.encoding.unmark(&new))?
        }
        _ => new.into_owned(),
    };
    if bytes == Some(&written)
        && !matches!(task.action, Action::Write { executable: Some(_), .. } | Action::Create { .. })
    {
        return Err(no_change());
    }
    Ok(Rewrite { bytes: Some(written), applied: vec![applied], ..Rewrite::default() })
}

/// `new` as `old` would be saved: with its mark, and its line endings unless `new` spells out CRLF.
fn overwrite(task: &Task, old: &Decoded, new: &[u8]) -> Result<Vec<u8>, Refusal> {
    if !new.is_ascii() && str::from_utf8(&old.content).is_err() {
        return Err(not_unicode());
    }
    refuse_placeholder(task, &old.content, new)?;
    if new.contains_str("\r\n") || !old.content.contains_str("\r\n") {
        return Ok(old.encoding.encode(new.to_vec()));
    }
    let (mut document, wanted) = (Document::new(&old.content), Document::new(new));
    let (changes, final_newline) = (text::difference(document.view(), wanted.view()), wanted.has_final_newline());
    let edited = document.rewritten(wanted.view());
    Ok(old.encoding.encode(document.restore(edited, changes, final_newline).content))
}
