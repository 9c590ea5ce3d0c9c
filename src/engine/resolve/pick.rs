//! Which of several matches an operation means: its scope, its counts and its occurrence.

use std::fmt::Write;
use std::ops::Range;

use super::{Resolver, Task};
use crate::model::{Code, Controls, Refusal, limits};
use crate::text::excerpt::{char_start, clip};
use crate::text::words::trimmed;
use crate::text::{Lines, Splice, fold_endings};

pub const HINT_LINES: usize = 20;
/// Past this many matches, an ambiguity is not counted further.
const COUNTED: usize = 1000;
const LISTED: usize = 8;
const LINES_IN_JSON: usize = 50;

/// Where `within` and `context_hint` let a match be.
pub struct Scope {
    within: Option<Vec<Range<usize>>>,
    /// The first and last line of each place of the hint.
    hints: Option<Vec<[usize; 2]>>,
}

impl Scope {
    pub fn is_everything(&self) -> bool {
        self.within.is_none() && self.hints.is_none()
    }

    /// Stretches of the text, in order, one of which each match that it admits touches, unless it
    /// is everything.
    pub fn stretches(&self, lines: &Lines) -> Vec<Range<usize>> {
        let around = |&[first, last]: &[usize; 2]| lines.range(first.saturating_sub(HINT_LINES), last + HINT_LINES);
        self.within.clone().unwrap_or_else(|| self.hints.iter().flatten().map(around).collect())
    }

    pub fn admits(&self, text: &[u8], lines: &Lines, place: &Range<usize>) -> bool {
        let is_inside = |scopes: &Vec<Range<usize>>| {
            let words = Some(trimmed(text, place.clone())).filter(|words| !words.is_empty()).unwrap_or(place.clone());
            scopes[..scopes.partition_point(|scope| scope.start <= words.start)]
                .last()
                .is_some_and(|scope| words.end <= scope.end)
        };
        let is_near = |hints: &Vec<[usize; 2]>| {
            let [first, last] = lines.span(place);
            hints
                .get(hints.partition_point(|hint| hint[1] + HINT_LINES < first))
                .is_some_and(|hint| hint[0] <= last + HINT_LINES)
        };
        self.within.as_ref().is_none_or(is_inside) && self.hints.as_ref().is_none_or(is_near)
    }
}

/// How many matches it takes to decide.
pub fn enough(controls: &Controls) -> usize {
    let counts_all = controls.changes_every_match() || controls.expected_count.is_some() || controls.hunk.is_some();
    if counts_all { limits::PLACES + 1 } else { COUNTED.max(controls.occurrence.unwrap_or(0)).min(limits::PLACES) + 1 }
}

/// Refuses, before it is built, a result that the same `splices` at each of `places` would make too large.
pub fn refuse_growth(places: usize, splices: &[Splice]) -> Result<(), Refusal> {
    let written: usize = splices.iter().map(|splice| splice.text.len()).sum();
    if written.saturating_mul(places) > limits::FILE_BYTES { Err(crate::engine::too_large()) } else { Ok(()) }
}

impl Resolver<'_> {
    pub(super) fn scope(&self, task: &Task) -> Result<Scope, Refusal> {
        let mut scope = Scope { within: None, hints: None };
        if let Some(name) = task.controls.within.as_deref().filter(|name| !name.is_empty()) {
            let mut places = self.structure.scopes(name).map_err(|refusal| self.discreet(refusal).refusal)?;
            places.sort_by_key(|place| (place.start, std::cmp::Reverse(place.end)));
            places.dedup_by(|inner, outer| inner.end <= outer.end);
            scope.within = Some(places);
        }
        if let Some(hint) = task.controls.context_hint.as_deref().filter(|hint| !hint.is_empty()) {
            let places = self.matcher.mentions(&fold_endings(hint.as_bytes()));
            if places.is_empty() {
                return Err(Refusal::new(
                    Code::NotFound,
                    "context_hint is not in the file; quote text within 20 lines of the place",
                ));
            }
            scope.hints = Some(places.iter().map(|place| self.lines().span(place)).collect());
        }
        Ok(scope)
    }

    pub(super) fn out_of_scope(&self, task: &Task, elsewhere: &[Range<usize>]) -> Refusal {
        let scope = match &task.controls.within {
            Some(name) if task.controls.context_hint.is_none() => format!("within `{name:.80}`"),
            _ => "within 20 lines of context_hint".into(),
        };
        self.listing(Code::NotFound, format!("there is no match {scope}, but there is elsewhere"), elsewhere)
    }

    /// The places to change, out of all the matches.
    pub(super) fn pick(&self, task: &Task, mut places: Vec<Range<usize>>) -> Result<Vec<Range<usize>>, Refusal> {
        let controls = task.controls;
        if places.len() > limits::PLACES {
            let message = format!("it matches over {} places; narrow it, or write the file anew", limits::PLACES);
            return Err(Refusal::new(Code::TooLarge, message));
        }
        if controls.changes_every_match() {
            places.dedup_by(|next, kept| next.start < kept.end);
        }
        let count = match places.len() {
            1 => "1 place".into(),
            count if count == enough(controls) => format!("over {} places", count - 1),
            count => format!("{count} places"),
        };
        let wants_one = controls.occurrence.is_none() && !controls.changes_every_match();
        match (controls.expected_count, controls.occurrence) {
            (Some(expected), _) if expected != places.len() => {
                let advice = if expected == 1 {
                    "quote more context, or correct the count"
                } else {
                    "check them, and correct the count"
                };
                Err(self.listing(
                    Code::CountMismatch,
                    format!("it matches {count}, not the expected {expected}; {advice}"),
                    &places,
                ))
            }
            (_, Some(occurrence)) => match places.get(occurrence - 1) {
                Some(place) => Ok(vec![place.clone()]),
                None => Err(self.listing(
                    Code::OutOfRange,
                    format!("there is no occurrence {occurrence}: it matches {count}"),
                    &places,
                )),
            },
            _ if wants_one && places.len() > 1 => {
                let advice = match (self.setting.vetted.request.advice, &controls.hunk) {
                    (Some(advice), _) => advice,
                    (_, Some(_)) => "add context lines that only one of them has",
                    _ => "pick one with \"occurrence\": N or more context, or set \"replace_all\": true",
                };
                Err(self.listing(Code::Ambiguous, format!("it matches {count}; {advice}"), &places))
            }
            _ => Ok(places),
        }
    }

    /// A refusal that numbers `places` and says what tells each from the others.
    pub(super) fn listing(&self, code: Code, mut message: String, places: &[Range<usize>]) -> Refusal {
        for (number, place) in (1..).zip(places.iter().take(LISTED)) {
            let _ = write!(message, "\n  {number}: line {}", self.lines().number(place.start));
            if self.setting.is_secret {
                continue;
            }
            let _ = match (self.structure.name_at(trimmed(self.text, place.clone()).start), self.lead_up(place.start)) {
                (Some(name), _) => {
                    write!(message, ", \"within\": {}", serde_json::Value::from(clip(name.as_bytes(), 120)))
                }
                (None, []) => Ok(()),
                (None, before) => write!(message, ", after `{}`", String::from_utf8_lossy(before)),
            };
        }
        if places.len() > LISTED {
            let _ = write!(message, "\n  (only the first {LISTED} are listed)");
        }
        Refusal::new(code, message).at(places.iter().take(LINES_IN_JSON).map(|place| self.lines().number(place.start)))
    }

    /// The last words on one line before `offset`.
    fn lead_up(&self, offset: usize) -> &[u8] {
        let before = self.text[..offset].trim_ascii_end();
        let tail = &before[char_start(before, before.len().saturating_sub(50))..];
        tail.rsplit(|&byte| byte == b'\n').next().unwrap_or(tail).trim_ascii_start()
    }
}
