//! Operations that come from a patch, with its line numbers and anchors.
//!
//! Invariant: what a patch says of the place only chooses among matches of the text. It never
//! stands in for one.

use std::collections::HashSet;
use std::ops::Range;

use bstr::ByteSlice;

use super::{Found, Miss, Resolver, Task};
use crate::model::{Code, Hunk, MatchPolicy, Refusal};
use crate::text::excerpt::clip;
use crate::text::words::starts_word;
use crate::text::{fold_endings, indentation, is_blank, splices_between, starts_line};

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
            return Ok(self.new_lines_at(self.insertion_point(hunk, stated)?, new));
        }
        if let Some(start) =
            stated.map(|line| self.lines().start(line)).filter(|&start| self.text[start..].starts_with(old))
        {
            return Ok(Found::at(start..start + old.len(), splices_between(start, old, new)));
        }
        let narrows = task.controls.occurrence.is_none() && !task.controls.changes_every_match();
        let anchors = if narrows && !hunk.has_label { self.anchors(hunk) } else { Vec::new() };
        let expected = stated.map(|line| line.saturating_add_signed(self.last_hunk.map_or(0, |last| last.slip)));
        let favored = match (expected, &anchors[..]) {
            _ if !narrows || hunk.at_end => None,
            (Some(line), _) => Some(self.lines().range(line, line)),
            (None, [anchor]) => Some(anchor.start..self.text.len()),
            _ => None,
        };
        let found = self.quoted_among(task, old, new, favored, |places| {
            if narrows && places.len() > 1 {
                self.narrow(hunk, expected, places);
            }
        })?;
        match anchors[..] {
            [ref anchor] => self.heed_anchor(task, anchor.start, found, old, new),
            _ => Ok(found),
        }
    }

    /// Refuses a match that is only a lookalike of what the anchor leads to: the same text at
    /// another indentation, or the new text, if the hunk is sent twice.
    fn heed_anchor(&self, task: &Task, anchor: usize, found: Found, old: &[u8], new: &[u8]) -> Result<Found, Miss> {
        let place = found.places[0].clone();
        if task.controls.match_policy == MatchPolicy::Exact {
            return Ok(found);
        }
        if place.start >= anchor {
            let between = self.text[anchor..place.start].find_iter(new).map(|at| anchor + at);
            let is_telling = !new.trim_ascii().is_empty() && !old.contains_str(new);
            return match between.take_while(|_| is_telling).find(|&at| starts_line(self.text, at)) {
                Some(at) => Err(self.already_applied(&(at..at + new.len())).into()),
                None => Ok(found),
            };
        }
        let Some(below) = self.matcher.mentions_from(anchor, old).into_iter().next() else { return Ok(found) };
        let message = "it is exact only above its anchor, and below it has other spacing; quote it exactly".into();
        Err(Miss::on(found.rung, self.listing(Code::Ambiguous, message, &[place, below])))
    }

    /// Where the section that starts with `line` ends: at the next line that is no deeper and starts with a word.
    fn section_end(&self, line: &Range<usize>) -> usize {
        let depth = indentation(&self.text[line.clone()]).len();
        let is_inside = |line: &&[u8]| indentation(line).len() > depth || !starts_word(line.trim_ascii_start());
        line.end + self.text[line.end..].lines_with_terminator().take_while(is_inside).map(<[u8]>::len).sum::<usize>()
    }

    /// Applies each thing that the patch says of the place, unless it would leave no match.
    fn narrow(&self, hunk: &Hunk, expected: Option<usize>, places: &mut Vec<Range<usize>>) {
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
        let led_to = |anchor: Range<usize>| {
            let below = &places[places.partition_point(|place| place.start < anchor.start)..];
            let end = if hunk.has_label {
                self.section_end(&anchor)
            } else {
                below.first().map_or(0, |first| first.start + 1)
            };
            below.iter().map(|place| place.start).take_while(move |&start| start < end)
        };
        let anchored: HashSet<usize> = self.anchors(hunk).into_iter().flat_map(led_to).collect();
        keep(places, |place| anchored.contains(&place.start));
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
