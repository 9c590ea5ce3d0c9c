//! Operations that quote the text at their place.

use std::ops::Range;

use super::{Found, Miss, Resolver, Task, no_change, refuse_placeholder};
use crate::matcher::{Matches, NoMatch, Query};
use crate::model::{Action, Code, MatchPolicy, Refusal};
use crate::text::Splice;
use crate::text::excerpt::name_lines;

const DEFAULT_DISTANCE: usize = 3;
const FEW_MATCHES: usize = 8;

impl Resolver<'_> {
    pub(super) fn quoted(&self, task: &Task, old: &[u8], new: &[u8]) -> Result<Found, Miss> {
        self.quoted_among(task, old, new, None, |_| {})
    }

    /// `narrow` may drop matches that something other than the text rules out. If any match starts
    /// in `favored`, it must keep just the first such.
    pub(super) fn quoted_among(
        &self,
        task: &Task,
        old: &[u8],
        new: &[u8],
        favored: Option<Range<usize>>,
        narrow: impl FnOnce(&mut Vec<Range<usize>>),
    ) -> Result<Found, Miss> {
        if old == new {
            return Err(no_change().into());
        }
        let scope = self.scope(task)?;
        // An edit that adds the final newline must not find it in the one that only the view has.
        let adds_newline = !self.setting.ends_in_newline() && !old.ends_with(b"\n");
        let everywhere =
            |place: &Range<usize>| self.is_in_file(place) && (!adds_newline || place.end < self.text.len());
        let stretches = (!scope.is_everything()).then(|| scope.stretches(self.lines()));
        let query = Query {
            old,
            new,
            policy: if self.setting.is_verbatim { MatchPolicy::Exact } else { task.controls.match_policy },
            max_distance: task.controls.max_distance.unwrap_or(DEFAULT_DISTANCE),
            whole_lines: task.controls.hunk.is_some(),
            admits: &|place| {
                everywhere(place) && (scope.is_everything() || scope.admits(self.text, self.lines(), place))
            },
            stretches: stretches.as_deref(),
            enough: super::pick::enough(task.controls),
        };
        let quick = favored.and_then(|favored| self.find_favored(&query, favored));
        let mut matches = quick.map_or_else(|| self.matcher.find(&query), Ok).map_err(|why| match why {
            NoMatch::Absent if !scope.is_everything() => {
                match self.matcher.find(&Query { admits: &everywhere, stretches: None, ..query }) {
                    Ok(elsewhere) => self.out_of_scope(task, &elsewhere.places).into(),
                    Err(_) => absent(),
                }
            }
            NoMatch::Absent => absent(),
            NoMatch::AlreadyApplied(place) => self.already_applied(&place).into(),
            NoMatch::TooVague => {
                Refusal::new(Code::Ambiguous, "too many places are within max_distance; quote more text, or lower it")
                    .into()
            }
        })?;
        narrow(&mut matches.places);
        matches.places.shrink_to_fit();
        let rung = matches.rung;
        let places = self.pick(task, std::mem::take(&mut matches.places)).map_err(|refusal| Miss::on(rung, refusal))?;
        if let (Action::InsertBefore { .. }, Some((bare_old, bare_new))) = (task.action, &mut matches.unnumbered)
            && !new[..new.len() - old.len()].ends_with(b"\n")
        {
            // Text put before the match has pushed its number away from the start of the line.
            *bare_new = [&new[..new.len() - old.len()], bare_old].concat();
        }
        let (bare_old, bare_new) = matches.unnumbered.as_ref().map_or((old, new), |(old, new)| (old, new));
        refuse_placeholder(task, bare_old, bare_new)?;
        let splices = self.rewrite(task, &query, &matches, &places).map_err(|refusal| Miss::on(rung, refusal))?;
        let (rung, note) = match matches.unnumbered {
            Some(_) => (rung.max(MatchPolicy::WhitespaceInsensitive), Some("pasted line numbers were dropped".into())),
            None => (rung, None),
        };
        Ok(Found { rung, splices, anchor: places[0].start, places, note, ..Found::default() })
    }

    /// Spares a text that is all over the file the listing of every match, where one in `favored`
    /// is as good as any.
    fn find_favored(&self, query: &Query, favored: Range<usize>) -> Option<Matches> {
        let some = self.matcher.find(&Query { enough: FEW_MATCHES, ..*query }).ok()?;
        if some.places.len() < FEW_MATCHES {
            return Some(some);
        }
        let admits = &|place: &Range<usize>| favored.contains(&place.start) && (query.admits)(place);
        let stretches = Some(std::slice::from_ref(&favored));
        let first = self.matcher.find(&Query { admits, stretches, enough: 1, ..*query }).ok()?;
        let is_plain =
            |matches: &Matches| matches.unnumbered.is_none() && matches.rung < MatchPolicy::BoundedLevenshtein;
        (first.rung == some.rung && is_plain(&some) && is_plain(&first)).then_some(first)
    }

    fn rewrite(
        &self,
        task: &Task,
        query: &Query,
        matches: &Matches,
        places: &[Range<usize>],
    ) -> Result<Vec<Splice>, Refusal> {
        let is_literal = matches.rung == MatchPolicy::Exact && matches.unnumbered.is_none();
        let added = query.new.len().saturating_sub(query.old.len());
        let mut splices: Vec<Splice> = Vec::with_capacity(places.len());
        let mut per_place = 0;
        for (count, place) in places.iter().enumerate() {
            let more = match task.action {
                Action::InsertBefore { .. } if is_literal => {
                    vec![Splice::new(place.start..place.start, &query.new[..added])]
                }
                Action::InsertAfter { .. } if is_literal => {
                    vec![Splice::new(place.end..place.end, &query.new[query.old.len()..])]
                }
                // The same bytes change in the same way.
                _ if is_literal && count > 0 => {
                    let distance = place.start - places[0].start;
                    let moved = |first: &Splice| {
                        Splice::new(first.range.start + distance..first.range.end + distance, &*first.text)
                    };
                    splices[..per_place].iter().map(moved).collect()
                }
                _ => self.matcher.rewrite(query, matches, place).map_err(|conflict| self.conflict(conflict, place))?,
            };
            if splices.last().zip(more.first()).is_some_and(|(last, next)| last.range.end > next.range.start) {
                let lines = [self.lines().number(place.start)];
                return Err(Refusal::new(
                    Code::Overlap,
                    "two of its matches share the white space that it changes; edit them one by one",
                )
                .at(lines));
            }
            per_place = more.len();
            super::pick::refuse_growth(places.len(), &more)?;
            splices.extend(more);
        }
        Ok(splices)
    }

    pub(super) fn already_applied(&self, place: &Range<usize>) -> Refusal {
        let lines = self.lines().span(place);
        let message = format!(
            "new_text is already at {}. If that is this edit, drop it. If not, quote the place exactly, \
             with \"match_policy\": \"exact\"{}",
            name_lines(lines),
            self.show(place, 6)
        );
        Refusal::new(Code::AlreadyApplied, message).at([lines[0]])
    }

    pub(super) fn conflict(&self, conflict: crate::matcher::Conflict, place: &Range<usize>) -> Refusal {
        let lines = self.lines().span(place);
        let message =
            format!("{conflict}; quote {} exactly{}", name_lines(lines), self.show(place, super::explain::SHOWN_LINES));
        Refusal::new(Code::Conflict, message).at([lines[0]])
    }
}

fn absent() -> Miss {
    Miss { is_absent: true, ..Refusal::new(Code::NotFound, "old_text is not in the file").into() }
}
