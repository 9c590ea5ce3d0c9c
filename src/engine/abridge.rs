//! Resolves an operation on just the parts of the current text that can bear on it.
//!
//! Invariant: the result is what the whole text would give. Wherever that is in doubt, and for
//! any refusal that names places, there is none.

use std::ops::Range;

use super::ledger::Ledger;
use super::pieces::Pieces;
use super::resolve::{Found, HINT_LINES, Miss, Resolver, Setting};
use super::sightings::{Sightings, with_solids};
use super::task::{Kind, Task};
use crate::matcher::{NEIGHBOURHOOD, Sought, Texts, has_line_numbers};
use crate::model::{Action, Controls, Hunk, MatchPolicy, Order};
use crate::text::{is_blank, newlines};

/// Stands for what is left out. It is not UTF-8, so nothing matches across it.
const OMISSION: u8 = 0xFF;
/// With more than a few places, and one in every so many bytes, the whole text is quicker.
const BYTES_PER_PLACE: usize = 16 * 1024;
const FEW_PLACES: usize = 8;

/// Whether all that decides the operation's place lies near its texts.
pub fn is_local(resolver: &Resolver, task: &Task, (old, _): &Texts) -> bool {
    let (setting, controls) = (resolver.setting(), task.controls);
    let is_plain = |hunk: &Hunk| {
        let is_numbered = hunk.line.is_some() && setting.vetted.request.order == Order::Sequential;
        !is_numbered && hunk.anchors.is_empty() && !hunk.bytewise && hunk.other_readings.is_empty()
    };
    let is_at_an_end = matches!(task.action, Action::Prepend { .. } | Action::Append { .. });
    (is_at_an_end || task.kind() == Kind::Quoted && !is_blank(old))
        && !setting.is_verbatim
        && controls.within.is_none()
        && controls.hunk.as_deref().is_none_or(is_plain)
}

/// Resolves an operation on just the lines that it names, if it names any and lands there.
pub fn at_its_lines(setting: &Setting, text: &Pieces, task: &Task, texts: &Texts) -> Option<Found> {
    let hunk = task.controls.hunk.as_deref().filter(|_| setting.vetted.request.order == Order::Sequential);
    let (line, end_line) = match (task.action, hunk) {
        (&Action::InsertLines { line, .. }, _) => (line, None),
        (&Action::ReplaceLines { line, end_line, .. } | &Action::DeleteLines { line, end_line, .. }, _) => {
            (line, end_line)
        }
        (Action::Replace { .. }, Some(hunk)) if hunk.final_newline.is_none() && hunk.other_readings.is_empty() => {
            (hunk.line?, None)
        }
        _ => return None,
    };
    let quoted_lines = newlines(&texts.0).max(newlines(&texts.1));
    let (first, last) = (line.saturating_sub(1).max(1), end_line.unwrap_or(0).max(line.checked_add(quoted_lines)?));
    let start = text.line_start(first);
    let window = text.read(start..text.line_start(last.checked_add(2)?));
    let (action, mut controls) = (task.action.lines_moved_up(first - 1), task.controls.clone());
    if let Some(hunk) = &mut controls.hunk {
        // Anywhere else, it would have to be the only match.
        let is_there = !texts.0.is_empty() && window[text.line_start(line) - start..].starts_with(&texts.0);
        hunk.line = Some((is_there && controls.occurrence.is_none()).then_some(line + 1 - first)?);
    }
    let task = Task { action: &action, controls: &controls, ..*task };
    let found = Resolver::new(setting, &window, &[], true).resolve(&task, texts).ok()?;
    Some(found.moved(|offset| start + offset))
}

/// What knows the places of a text: the untouched ones and the written ones.
pub struct Abridger<'r, 'a> {
    pub as_read: &'r Resolver<'a>,
    pub sightings: &'r mut Sightings,
    pub ledger: &'r Ledger<'a>,
}

impl Abridger<'_, '_> {
    /// `task` must be local. Most are exact, which takes far less text to show.
    pub fn resolve(&mut self, task: &Task, texts: &Texts) -> Option<Result<Found, Miss>> {
        let windows = self.windows(task, texts, true)?;
        match self.resolve_in(&windows, task, texts) {
            Ok(found) if found.rung == MatchPolicy::Exact => return Some(Ok(found)),
            Err(miss) if miss.rung == Some(MatchPolicy::Exact) => return None,
            _ if has_line_numbers(&texts.0) => return None,
            _ => {}
        }
        let windows = self.windows(task, texts, false)?;
        let Controls { context_hint, match_policy, .. } = task.controls;
        // A near match may be anywhere, and so may one that is far from its hint.
        let sees_all = context_hint.is_none() && *match_policy < MatchPolicy::BoundedLevenshtein;
        Some(self.resolve_in(&windows, task, texts)).filter(|result| match result {
            Ok(found) => found.rung < MatchPolicy::BoundedLevenshtein,
            Err(miss) => miss.is_absent() && sees_all,
        })
    }

    /// The parts of the text that the operation needs, in order and disjoint.
    fn windows(&mut self, task: &Task, (old, new): &Texts, is_exact: bool) -> Option<Vec<Range<usize>>> {
        let (text, size) = (self.ledger.text(), self.ledger.text().len());
        match task.action {
            Action::Prepend { .. } => return Some(Vec::from_iter(Some(0..0))),
            Action::Append { .. } => return Some(Vec::from_iter(Some(size.saturating_sub(1)..size))),
            _ => {}
        }
        let hint = task.controls.context_hint.as_deref();
        let needles = match hint {
            Some(hint) => vec![(hint.as_bytes(), Sought::Loosely)],
            None if is_exact => vec![(&**old, Sought::AsOld)],
            None if is_blank(new) => vec![(&**old, Sought::Loosely)],
            None => vec![(&**old, Sought::Loosely), (&**new, Sought::AsNew)],
        };
        // Squashing makes no text longer.
        let reach = old.len().max(new.len());
        let most = FEW_PLACES + size / (BYTES_PER_PLACE + 16 * reach);
        let mut windows = Vec::new();
        for (needle, sought) in needles {
            let written = self.sightings.places(text, needle, sought, most)?;
            let untouched = self.as_read.matcher().starts(needle, sought, most)?;
            let moved = |start: usize| Some(self.ledger.history().forward(&(start..start + 1)).ok()?.start);
            for start in untouched.into_iter().filter_map(moved).chain(written) {
                let mut window = start..start;
                if hint.is_some() {
                    window = with_solids(text, window, needle.len());
                    window = text.widen(window, (HINT_LINES + 1) * 32, |side| newlines(side) > HINT_LINES);
                }
                window = with_solids(text, window, reach);
                if !is_exact {
                    // Past the end of the match, and then as far as indentation is learned from.
                    window = text.widen(window, NEIGHBOURHOOD, |_| true);
                }
                if window.len() == size {
                    return None;
                }
                windows.push(window);
            }
        }
        windows.sort_unstable_by_key(|window| window.start);
        windows.dedup_by(|next, kept| {
            let joins = next.start <= kept.end;
            kept.end = if joins { kept.end.max(next.end) } else { kept.end };
            joins
        });
        Some(windows)
    }

    fn resolve_in(&self, windows: &[Range<usize>], task: &Task, texts: &Texts) -> Result<Found, Miss> {
        let (mut abridged, mut starts) = (Vec::new(), Vec::new());
        for window in windows {
            abridged.extend((!starts.is_empty()).then_some(OMISSION));
            starts.push(abridged.len());
            abridged.extend_from_slice(&self.ledger.text().read(window.clone()));
        }
        let found = Resolver::new(self.as_read.setting(), &abridged, &[], false).resolve(task, texts)?;
        let in_text = |offset: usize| {
            let window = starts.partition_point(|&start| start <= offset) - 1;
            windows[window].start + offset - starts[window]
        };
        Ok(found.moved(in_text))
    }
}
