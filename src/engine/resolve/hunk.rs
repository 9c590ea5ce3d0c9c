//! Operations that come from a patch, with its line numbers and anchors.
//!
//! Invariant: what a patch says of the place only chooses among matches of the text, or casts doubt
//! on one. It never stands in for one.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::ops::Range;

use super::{Found, Miss, Resolver, Task, refuse_placeholder};
use crate::model::{Code, Hunk, MatchPolicy, Refusal};
use crate::text::excerpt::clip;
use crate::text::{fold_endings, is_blank, splices_between};

/// Where the hunk before landed.
#[derive(Clone, Copy)]
pub struct Landing {
    start: usize,
    /// How many lines below its stated one.
    slip: isize,
}

impl Resolver<'_> {
    pub(super) fn hunk(&mut self, task: &Task, hunk: &Hunk, old: &[u8], new: &[u8]) -> Result<Found, Miss> {
        let mut found = if hunk.other_readings.is_empty() {
            self.reading(task, hunk, old, new)
        } else {
            self.only_reading(task, hunk, old, new)
        }?;
        let place = found.places[0].clone();
        let slip = hunk.line.map_or(0, |line| self.lines().number(place.start).wrapping_sub(line) as isize);
        self.last_hunk = Some(Landing { start: place.start, slip });
        found.final_newline = hunk.final_newline.filter(|_| self.is_at_end(&place));
        Ok(found)
    }

    fn is_at_end(&self, place: &Range<usize>) -> bool {
        is_blank(&self.text[place.end..])
    }

    fn only_reading(&self, task: &Task, hunk: &Hunk, old: &[u8], new: &[u8]) -> Result<Found, Miss> {
        let others = hunk.other_readings.iter().map(|(old, new)| (task.bytes(old), task.bytes(new)));
        let mut results = vec![self.reading(task, hunk, old, new)];
        results.extend(others.map(|(old, new)| self.reading(task, hunk, &fold_endings(&old), &fold_endings(&new))));
        let fits = |result: &Result<Found, Miss>| result.as_ref().map_or_else(|miss| miss.rung.is_some(), |_| true);
        if results.iter().filter(|result| fits(result)).count() > 1 {
            let message = "the block has several ======= lines, and more than one fits as its divider; make the three \
                           markers wider than any such line in the text, as in <<<<<<<<< SEARCH";
            return Err(Refusal::new(Code::Ambiguous, message).into());
        }
        let chosen = results.iter().position(fits).unwrap_or(0);
        // If the file goes on with the chosen divider, that line is text, and the longer reading has a mistake.
        let goes_on = |found: &Found| self.text[found.places[0].end..].trim_ascii_start().starts_with(b"===");
        let is_text = chosen + 1 < results.len() && results[chosen].as_ref().is_ok_and(goes_on);
        results.swap_remove(chosen + usize::from(is_text))
    }

    fn reading(&self, task: &Task, hunk: &Hunk, old: &[u8], new: &[u8]) -> Result<Found, Miss> {
        let stated = hunk.line.filter(|_| self.has_stated_lines && task.controls.occurrence.is_none());
        if old.is_empty() {
            let start = self.insertion_point(hunk, stated)?;
            // With no context, a program's diff may well add a copy of the lines that follow.
            if !hunk.is_generated || self.text == new {
                self.refuse_repeat(task, start, old, new)?;
            }
            return Ok(self.new_lines_at(start, new));
        }
        if let Some(start) =
            stated.map(|line| self.lines().start(line)).filter(|&start| self.text[start..].starts_with(old))
        {
            self.refuse_repeat(task, start, old, new)?;
            if !hunk.is_generated {
                refuse_placeholder(task, old, new)?;
            }
            return Ok(Found::at(start..start + old.len(), splices_between(start, old, new)));
        }
        let narrows = task.controls.occurrence.is_none() && !task.controls.changes_every_match();
        let anchors = LazyCell::new(|| self.anchors(hunk));
        let only_anchor = (narrows && !hunk.has_label && anchors.len() == 1).then(|| &anchors[0]);
        let expected = stated.map(|line| line.saturating_add_signed(self.last_hunk.map_or(0, |last| last.slip)));
        let favored = match expected {
            _ if !narrows || hunk.at_end => None,
            Some(line) => Some(self.lines().range(line, line)),
            None => only_anchor.map(|anchor| anchor.start..self.text.len()),
        };
        let found = self.quoted_among(task, old, new, favored, |places| {
            if narrows && places.len() > 1 {
                self.narrow(hunk, expected, &anchors, places);
            }
        })?;
        // A label is no more than a remark beside a line number.
        let is_anchored = !hunk.anchors.is_empty() && (!hunk.has_label || stated.is_none());
        if narrows && is_anchored && task.controls.match_policy > MatchPolicy::Exact {
            let place = &found.places[0];
            if let Some(anchor) = only_anchor {
                self.refuse_lookalike(anchor, place, old, new).map_err(|refusal| Miss::on(found.rung, refusal))?;
            }
            self.refuse_unanchored(hunk, &anchors, place, old, new)?;
        }
        Ok(found)
    }

    /// Refuses a hunk that adds lines after `old`, if they are there already. That is chance if a
    /// hunk before it was not yet applied.
    fn refuse_repeat(&self, task: &Task, start: usize, old: &[u8], new: &[u8]) -> Result<(), Refusal> {
        let adds_text = self.last_hunk.is_none() && new.strip_prefix(old).is_some_and(|added| !is_blank(added));
        if adds_text && task.controls.match_policy > MatchPolicy::Exact && self.text[start..].starts_with(new) {
            return Err(self.already_applied(&(start..start + new.len())));
        }
        Ok(())
    }

    /// Applies each thing that the patch says of the place, unless it would leave no match.
    fn narrow(&self, hunk: &Hunk, expected: Option<usize>, anchors: &[Range<usize>], places: &mut Vec<Range<usize>>) {
        fn keep(places: &mut Vec<Range<usize>>, holds: impl Fn(&Range<usize>) -> bool) {
            if places.iter().any(&holds) {
                places.retain(holds);
            }
        }
        if hunk.at_end {
            keep(places, |place| self.is_at_end(place));
        }
        if let Some(expected) = expected {
            keep(places, |place| self.lines().number(place.start) == expected);
        }
        // An anchor leads to the first match after it, and a label to all that are in its section.
        let led_to = |anchor: &Range<usize>| {
            let below = &places[places.partition_point(|place| place.start < anchor.start)..];
            let end = if hunk.has_label {
                self.section_end(anchor, self.text.len())
            } else {
                below.first().map_or(0, |first| first.start + 1)
            };
            below.iter().map(|place| place.start).take_while(move |&start| start < end)
        };
        let anchored: HashSet<usize> = anchors.iter().flat_map(led_to).collect();
        keep(places, |place| anchored.contains(&place.start));
        if let Some(last) = self.last_hunk.filter(|_| hunk.ordered) {
            keep(places, |place| place.start > last.start);
        }
    }

    fn insertion_point(&self, hunk: &Hunk, stated: Option<usize>) -> Result<usize, Miss> {
        let refuse = |code, message: String| Err(Refusal::new(code, message).into());
        match (stated, hunk.anchors.last()) {
            (Some(line), _) if line > self.lines().count() + 1 => Err(self.past_the_end(line)),
            (Some(_), _) if self.last_hunk.is_some_and(|last| last.slip != 0) => {
                refuse(Code::Ambiguous, "the hunk has only its line number, and the one before shows that the numbers are off; add context lines".into())
            }
            (Some(line), _) => Ok(self.lines().start(line)),
            _ if hunk.at_end || self.text.is_empty() => Ok(self.text.len()),
            (None, None) => {
                refuse(Code::Ambiguous, "the hunk only adds lines and does not say where; add context lines".into())
            }
            (None, Some(anchor)) => match &self.anchors(hunk)[..] {
                [line] => Ok(line.end),
                [] => refuse(
                    Code::NotFound,
                    format!("the anchor `{}` is not in the file; add context lines", clip(anchor.as_bytes(), 80)),
                ),
                lines => Err(self
                    .listing(Code::Ambiguous, "the anchor is at several places; add context lines".into(), lines)
                    .into()),
            },
        }
    }
}
