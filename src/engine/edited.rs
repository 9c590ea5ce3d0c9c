//! A view after its operations, and what the reply says of each.

use std::collections::BTreeMap;
use std::ops::Range;

use bstr::ByteSlice;

use super::ledger::{Account, Ledger, Making, Span};
use super::pieces::Pieces;
use super::resolve::Found;
use super::task::Task;
use crate::model::{Applied, MatchPolicy, Refusal};
use crate::text::excerpt::{clip, surroundings};
use crate::text::{Change, Document, Lines, Splice, spliced, unified};

const WRITTEN_LINES: usize = 12;
const WRITTEN_BYTES: usize = 1200;
const LINE_REACH: usize = 200;

/// An operation that has its splices, but not yet its final lines.
pub struct Placed {
    applied: Applied,
    final_newline: Option<bool>,
}

impl Placed {
    pub fn new(task: &Task, found: &Found) -> Self {
        let applied =
            Applied { rung: found.rung, count: found.places.len().max(1), note: found.note.clone(), ..task.applied() };
        Self { applied, final_newline: found.final_newline }
    }

    /// Adds the operation's own diff. `found` refers to `text`.
    pub fn add_diff(&mut self, found: &Found, text: &Pieces, is_secret: bool) {
        let Some((first, last)) = found.splices.first().zip(found.splices.last()) else { return };
        let changed = first.range.start..last.range.end;
        let matched = found.places.first().zip(found.places.last()).map(|(first, last)| first.start..last.end);
        self.applied.matched = matched.filter(|matched| !matched.is_empty()).map(|matched| text.line_span(&matched));
        self.applied.diff = (!is_secret).then(|| own_diff(text, &changed, &found.splices));
    }
}

fn own_diff(text: &Pieces, changed: &Range<usize>, splices: &[Splice]) -> String {
    let [first, last] = text.line_span(changed);
    let first = first.saturating_sub(3).max(1);
    let start = text.line_start(first);
    let window = text.read(start..text.line_start(last + 4));
    let shifted = |splice: &Splice| Splice::new(splice.range.start - start..splice.range.end - start, &*splice.text);
    let splices: Vec<_> = splices.iter().map(shifted).collect();
    unified::hunks(&window, &spliced(&window, splices.iter()), first)
}

pub struct Edited {
    making: Making,
    spans: BTreeMap<usize, Span>,
    pub changes: Vec<Change>,
    /// The operation behind each change.
    pub causes: Vec<usize>,
    /// Whether the file is to end in a newline, if an operation says.
    pub final_newline: Option<bool>,
    pub applied: Vec<Applied>,
    pub refused: Vec<(usize, Refusal)>,
}

impl Edited {
    pub fn new(as_read: &Lines, ledger: Ledger, placed: Vec<Placed>, refused: Vec<(usize, Refusal)>) -> Self {
        let Account { making, changes, causes, spans } = ledger.close();
        let final_newline = placed.iter().rev().find_map(|placed| placed.final_newline);
        let with_lines = |Placed { applied, .. }| Applied {
            before: spans.get(&applied.index).map(|span| as_read.span(&span.before)),
            ..applied
        };
        let applied = placed.into_iter().map(with_lines).collect();
        Self { making, spans, changes, causes, final_newline, applied, refused }
    }

    /// Makes the edited view of `document`, and notes where in it each operation ended up.
    pub fn make_view(&mut self, document: &mut Document, is_secret: bool) -> Vec<u8> {
        let view = match std::mem::replace(&mut self.making, Making::Made(Vec::new())) {
            Making::Made(view) => view,
            Making::Splices(splices) => document.spliced(&splices),
        };
        let lines = Lines::new(&view);
        for applied in &mut self.applied {
            let Some(Span { after, .. }) = self.spans.get(&applied.index) else { continue };
            applied.after = Some(lines.span(after));
            if applied.rung > MatchPolicy::Exact && !after.is_empty() && !is_secret {
                // Between the places of a `replace_all` lies the rest of the file.
                let end = if applied.count > 1 { after.start } else { after.end };
                applied.written = Some(written(&view[surroundings(&view, &(after.start..end), LINE_REACH)]));
            }
        }
        view
    }
}

fn written(text: &[u8]) -> String {
    let head: usize = text.lines_with_terminator().take(WRITTEN_LINES).map(<[u8]>::len).sum();
    clip(text, head.min(WRITTEN_BYTES))
}
