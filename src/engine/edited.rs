//! A view after its operations, and what the reply says of each.

use std::ops::Range;

use bstr::ByteSlice;

use super::ledger::Ledger;
use super::resolve::{Found, Resolver, Setting};
use super::task::Task;
use crate::model::{Applied, MatchPolicy, Refusal};
use crate::text::excerpt::{clip, surroundings};
use crate::text::{Change, Lines, Splice, spliced, unified};

const WRITTEN_LINES: usize = 12;
const WRITTEN_BYTES: usize = 1200;
const LINE_REACH: usize = 200;

/// An operation that has its splices, but not yet its final lines.
pub struct Placed {
    applied: Applied,
    final_newline: Option<bool>,
}

impl Placed {
    /// `found` refers to the text of `resolver`.
    pub fn new(task: &Task, found: &Found, resolver: &Resolver) -> Self {
        let mut applied =
            Applied { rung: found.rung, count: found.places.len().max(1), note: found.note.clone(), ..task.applied() };
        let setting = resolver.setting();
        if setting.vetted.request.with_diffs
            && let (Some(first), Some(last)) = (found.splices.first(), found.splices.last())
        {
            let (lines, changed) = (resolver.lines(), first.range.start..last.range.end);
            let matched = found.places.first().zip(found.places.last()).map(|(first, last)| first.start..last.end);
            applied.matched = matched.filter(|matched| !matched.is_empty()).map(|matched| lines.span(&matched));
            applied.diff = (!setting.is_secret).then(|| own_diff(resolver.text(), lines, &changed, &found.splices));
        }
        Self { applied, final_newline: found.final_newline }
    }
}

fn own_diff(text: &[u8], lines: &Lines, changed: &Range<usize>, splices: &[Splice]) -> String {
    let [first, last] = lines.span(changed);
    let first = first.saturating_sub(3).max(1);
    let window = lines.range(first, last + 3);
    let shifted = |splice: &Splice| {
        Splice::new(splice.range.start - window.start..splice.range.end - window.start, &*splice.text)
    };
    let splices: Vec<_> = splices.iter().map(shifted).collect();
    unified::hunks(&text[window.clone()], &spliced(&text[window.clone()], splices.iter()), first)
}

pub struct Edited {
    pub view: Vec<u8>,
    pub changes: Vec<Change>,
    /// The operation behind each change.
    pub causes: Vec<usize>,
    /// Whether the file is to end in a newline, if an operation says.
    pub final_newline: Option<bool>,
    pub applied: Vec<Applied>,
    pub refused: Vec<(usize, Refusal)>,
}

impl Edited {
    pub fn new(
        setting: &Setting,
        as_read: &Lines,
        view: Vec<u8>,
        ledger: Ledger,
        placed: Vec<Placed>,
        refused: Vec<(usize, Refusal)>,
    ) -> Self {
        let (changes, causes, spans) = ledger.into_parts();
        let final_newline = placed.iter().rev().find_map(|placed| placed.final_newline);
        let mut applied: Vec<_> = placed.into_iter().map(|placed| placed.applied).collect();
        let lines = Lines::new(if applied.is_empty() { &[] } else { &view });
        for applied in &mut applied {
            let Some(span) = spans.get(&applied.index) else { continue };
            applied.before = Some(as_read.span(&span.before));
            applied.after = Some(lines.span(&span.after));
            if applied.rung > MatchPolicy::Exact && !span.after.is_empty() && !setting.is_secret {
                // Between the places of a `replace_all` lies the rest of the file.
                let end = if applied.count > 1 { span.after.start } else { span.after.end };
                applied.written = Some(written(&view[surroundings(&view, &(span.after.start..end), LINE_REACH)]));
            }
        }
        Self { view, changes, causes, final_newline, applied, refused }
    }
}

fn written(text: &[u8]) -> String {
    let head: usize = text.lines_with_terminator().take(WRITTEN_LINES).map(<[u8]>::len).sum();
    clip(text, head.min(WRITTEN_BYTES))
}
