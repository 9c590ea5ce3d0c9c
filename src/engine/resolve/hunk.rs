//! Operations that come from a patch, with its line numbers and anchors.
//!
//! Invariant: what a patch says of the place only chooses among matches of the text. It never
//! stands in for one.

use std::ops::Range;

use super::{Found, Miss, Resolver, Task};
use crate::model::{Code, Hunk, Refusal};
use crate::text::excerpt::clip;
use crate::text::{fold_endings, splices_between};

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
        self.text[place.end..].iter().all(u8::is_ascii_whitespace)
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
        results.swap_remove(results.iter().position(fits).unwrap_or(0))
    }

    fn reading(&self, task: &Task, hunk: &Hunk, old: &[u8], new: &[u8]) -> Result<Found, Miss> {
        let stated = hunk.line.filter(|_| self.has_stated_lines && task.controls.occurrence.is_none());
        if old.is_empty() {
            return Ok(self.new_lines_at(self.insertion_point(hunk, stated)?, new));
        }
        if let Some(start) =
            stated.map(|line| self.lines().start(line)).filter(|&start| self.text[start..].starts_with(old))
        {
            return Ok(Found::at(start..start + old.len(), splices_between(start, old, new)));
        }
        let narrows = task.controls.occurrence.is_none() && !task.controls.changes_every_match();
        self.quoted_among(task, old, new, |places| {
            if narrows && places.len() > 1 {
                self.narrow(hunk, stated, places);
            }
        })
    }

    /// Applies each thing that the patch says of the place, unless it would leave no match.
    fn narrow(&self, hunk: &Hunk, stated: Option<usize>, places: &mut Vec<Range<usize>>) {
        fn keep(places: &mut Vec<Range<usize>>, holds: impl Fn(&Range<usize>) -> bool) {
            if places.iter().any(&holds) {
                places.retain(holds);
            }
        }
        if hunk.at_end {
            keep(places, |place| self.is_at_end(place));
        }
        if let Some(line) = stated {
            let expected = line.saturating_add_signed(self.last_hunk.map_or(0, |last| last.slip));
            keep(places, |place| self.lines().number(place.start) == expected);
        }
        let first_after = |anchor: Range<usize>| {
            places.get(places.partition_point(|place| place.start < anchor.start)).map(|place| place.start)
        };
        let anchored: Vec<usize> = self.anchors(hunk).into_iter().filter_map(first_after).collect();
        keep(places, |place| anchored.binary_search(&place.start).is_ok());
        if let Some(last) = self.last_hunk.filter(|_| hunk.ordered) {
            keep(places, |place| place.start > last.start);
        }
    }

    /// The lines that the innermost anchor may be: for each place of the outermost, the first
    /// place of each further one after it.
    fn anchors(&self, hunk: &Hunk) -> Vec<Range<usize>> {
        let mut levels = hunk.anchors.iter().map(|anchor| self.anchor_lines(anchor.trim().as_bytes()));
        let outermost = levels.next().unwrap_or_default();
        let mut found = levels.fold(outermost, |outer, inner| {
            outer
                .iter()
                .filter_map(|above| inner.get(inner.partition_point(|line| line.start < above.end)).cloned())
                .collect()
        });
        found.dedup();
        found
    }

    /// The lines that are `anchor`, or else those that hold it, as models and git both shorten it.
    fn anchor_lines(&self, anchor: &[u8]) -> Vec<Range<usize>> {
        let is_whole =
            |(place, line): &(Range<usize>, Range<usize>)| self.text[line.clone()].trim_ascii().len() == place.len();
        let with_line = |place: Range<usize>| {
            let [first, last] = self.lines().span(&place);
            (place, self.lines().range(first, last))
        };
        let mut found: Vec<_> = self.matcher.mentions(anchor).into_iter().map(with_line).collect();
        if found.iter().any(is_whole) {
            found.retain(is_whole);
        }
        found.into_iter().map(|(_, line)| line).collect()
    }

    fn insertion_point(&self, hunk: &Hunk, stated: Option<usize>) -> Result<usize, Miss> {
        let refuse = |code, message: String| Err(Refusal::new(code, message).into());
        match (stated, hunk.anchors.last()) {
            (Some(line), _) if line > self.lines().count() + 1 => Err(self.past_the_end(line)),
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
