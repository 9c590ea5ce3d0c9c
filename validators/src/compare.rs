//! Pairs the problems of an edited text with those it had before.
//!
//! Invariant: an old problem excuses at most one new one, so none is gained unnoticed.

use std::hash::Hash;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::change::{self, Change, Origin};
use crate::{Code, Problem, lines};

/// Sets `preexisting` on each of `new` that is one of `old`, and `cause` on the others.
pub fn mark_preexisting(old: &[Problem], new: &mut [Problem], changes: &[Change]) {
    pair_up(old, new, changes, changes);
    for problem in new.iter_mut().filter(|problem| !problem.preexisting) {
        problem.cause = suspects(changes, &problem.range).next();
    }
}

/// Marks the problems that stayed where they were, moved with their text, or are still in the
/// same one of `surroundings`, which are the changes with some context.
pub(crate) fn pair_up(old: &[Problem], new: &mut [Problem], changes: &[Change], surroundings: &[Change]) {
    let mut unpaired: Vec<&Problem> = old.iter().collect();
    let kept = |problem: &Problem| match change::origin(changes, problem.range.start) {
        Origin::Kept(at) => Some(at),
        Origin::Written(_) => None,
    };
    pair_by(&mut unpaired, new, |p| Some((p.range.start, gist(p))), |p| Some((kept(p)?, gist(p))));

    let undo: Vec<Change> = surroundings.iter().map(Change::reversed).collect();
    let near =
        |changes: &[Change], problem: &Problem| Some((change::touching(changes, problem.range.start)?, gist(problem)));
    pair_by(&mut unpaired, new, |p| near(&undo, p), |p| near(surroundings, p));

    let undo: Vec<Change> = changes.iter().map(Change::reversed).collect();
    let moved = |changes: &[Change], problem: &Problem| {
        let Origin::Written(index) = change::origin(changes, problem.range.start) else {
            return None;
        };
        let Change { old, new } = &changes[index];
        old.is_empty().then(|| (new.len(), gist(problem)))
    };
    pair_by(&mut unpaired, new, |p| moved(&undo, p), |p| moved(changes, p));

    // What a parser expects at an untouched fault depends on what was edited before it.
    let is_syntax = |problem: &Problem| problem.code == Code::Syntax;
    let untouched = |p: &Problem| is_syntax(p) && change::within(changes, &p.range).is_empty();
    pair_by(&mut unpaired, new, |p| is_syntax(p).then_some(p.range.start), |p| kept(p).filter(|_| untouched(p)));
}

/// A problem without the token that it happened to surface at.
fn gist(problem: &Problem) -> (Code, String) {
    let message = &problem.message;
    let surfaced = message.find(" found ").filter(|_| problem.code == Code::Syntax);
    (problem.code, message[..surfaced.unwrap_or(message.len())].to_owned())
}

fn pair_by<K: Hash + Eq>(
    unpaired: &mut Vec<&Problem>,
    new: &mut [Problem],
    old_key: impl Fn(&Problem) -> Option<K>,
    new_key: impl Fn(&Problem) -> Option<K>,
) {
    let mut by_key: FxHashMap<Option<K>, Vec<&Problem>> = FxHashMap::default();
    for problem in unpaired.drain(..) {
        by_key.entry(old_key(problem)).or_default().push(problem);
    }
    for problem in new.iter_mut().filter(|problem| !problem.preexisting) {
        if let key @ Some(_) = new_key(problem) {
            problem.preexisting = by_key.get_mut(&key).and_then(Vec::pop).is_some();
        }
    }
    unpaired.extend(by_key.into_values().flatten());
}

/// Each change widened to whole lines and the next token, where a fault on those lines surfaces.
pub(crate) fn surroundings(old: &str, new: &str, changes: &[Change]) -> Vec<Change> {
    let widen = |text: &str, range: &Range<usize>| {
        let start = lines::start(text, text.floor_char_boundary(range.start));
        let end = lines::end(text, text.ceil_char_boundary(range.end));
        let gap = text[end..].bytes().take(1024).take_while(u8::is_ascii_whitespace).count();
        (start..end + gap, end)
    };
    let mut widened: Vec<Change> = Vec::new();
    let mut line_ends = (0, 0);
    for change in changes {
        let ((from, old_end), (to, new_end)) = (widen(old, &change.old), widen(new, &change.new));
        match widened.last_mut() {
            Some(last) if line_ends.0 >= from.start || line_ends.1 >= to.start => {
                (last.old.end, last.new.end) = (from.end, to.end);
            }
            last => {
                if let Some(last) = last {
                    last.old.end = last.old.end.min(from.start - 1);
                    last.new.end = last.new.end.min(to.start - 1);
                }
                widened.push(Change { old: from, new: to });
            }
        }
        line_ends = (old_end, new_end);
    }
    widened
}

/// The indices of `changes`, likeliest cause of a problem at `range` first.
pub(crate) fn suspects(changes: &[Change], range: &Range<usize>) -> impl Iterator<Item = usize> {
    let mut after = changes.partition_point(|change| change.new.start <= range.start);
    let mut before = after;
    std::iter::from_fn(move || {
        let behind = before.checked_sub(1).map(|i| range.start.saturating_sub(changes[i].new.end));
        // A fault surfaces after its cause far more often than before it.
        let ahead = changes.get(after).map(|change| change.new.start.saturating_sub(range.end) * 8);
        if behind.is_some_and(|behind| ahead.is_none_or(|ahead| behind <= ahead)) {
            before -= 1;
            Some(before)
        } else {
            after += 1;
            ahead.map(|_| after - 1)
        }
    })
}
