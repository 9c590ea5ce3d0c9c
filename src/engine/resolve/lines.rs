//! Operations that name their place by line.

use std::ops::Range;

use bstr::ByteSlice;

use super::{AFTER_ALL, Found, Miss, Resolver, Task, refuse_placeholder};
use crate::matcher::{Matcher, Query};
use crate::model::{Code, MatchPolicy, Refusal};
use crate::text::excerpt::name_lines;
use crate::text::words::trimmed;
use crate::text::{Splice, splices_between, starts_line, terminated};

impl Resolver<'_> {
    pub(super) fn append(&self, new: &[u8]) -> Found {
        let final_newline = (!new.is_empty()).then(|| new.ends_with(b"\n"));
        Found { anchor: AFTER_ALL, final_newline, ..self.new_lines_at(self.text.len(), new) }
    }

    /// Inserts `new` as whole lines at `offset`, which is the start of a line or the end of the text.
    pub(super) fn new_lines_at(&self, offset: usize, new: &[u8]) -> Found {
        let mut lines = terminated(new.into()).into_owned();
        if !new.is_empty() && !starts_line(self.text, offset) {
            lines.insert(0, b'\n');
        }
        Found::at(offset..offset, vec![Splice::new(offset..offset, lines)])
    }

    pub(super) fn insert_lines(&self, task: &Task, line: usize, guard: &[u8], new: &[u8]) -> Result<Found, Miss> {
        self.refuse_carriage_returns()?;
        if line > self.lines().count() + 1 {
            return Err(self.past_the_end(line));
        }
        if !guard.is_empty() {
            self.guarded(task, self.lines().range(line, line + guard.lines().count() - 1), guard, None)?;
        }
        Ok(self.new_lines_at(self.lines().start(line), new))
    }

    pub(super) fn replace_lines(
        &self,
        task: &Task,
        line: usize,
        end_line: Option<usize>,
        guard: &[u8],
        new: &[u8],
    ) -> Result<Found, Miss> {
        self.refuse_carriage_returns()?;
        let count = self.lines().count();
        let last = match end_line {
            Some(usize::MAX) => count.max(line - 1),
            Some(end_line) => end_line,
            None => line.saturating_add(guard.lines().count().max(1) - 1),
        };
        if last > count {
            return Err(self.past_the_end(last.max(line)));
        }
        let (place, new) = (self.lines().range(line, last), terminated(new.into()));
        let real = &self.text[place.clone()];
        refuse_placeholder(task, real, &new)?;
        let carried = if guard.is_empty() {
            None
        } else {
            self.guarded(task, place.clone(), guard, Some(&new[..]).filter(|new| !new.is_empty()))?
        };
        Ok(carried.unwrap_or_else(|| Found::at(place.clone(), splices_between(place.start, real, &new))))
    }

    /// A file whose lines end in CR alone is one line to editgate, and several to whoever numbered them.
    fn refuse_carriage_returns(&self) -> Result<(), Refusal> {
        let look = || self.lines().count() == 1 && self.text.trim_ascii_end().contains(&b'\r');
        if *self.ends_lines_in_cr.get_or_init(look) {
            let message = "its lines end in CR alone, which line numbers do not count; use `old_text`";
            return Err(Refusal::new(Code::Encoding, message));
        }
        Ok(())
    }

    /// Checks that `guard` is the text at `place`. If it is so only tolerantly, carries `new` over.
    fn guarded(
        &self,
        task: &Task,
        place: Range<usize>,
        guard: &[u8],
        new: Option<&[u8]>,
    ) -> Result<Option<Found>, Miss> {
        let (real, guard) = (&self.text[place.clone()], terminated(guard.into()));
        if *real == *guard {
            return Ok(None);
        }
        let words = trimmed(real, 0..real.len());
        let query = Query {
            policy: task.controls.match_policy.min(MatchPolicy::default()),
            whole_lines: true,
            admits: &|found| trimmed(real, found.clone()) == words,
            enough: 1,
            ..Query::lookup(&guard)
        };
        let matcher = Matcher::new(real, &[], &[]);
        let Ok(matches) = matcher.find(&query) else {
            let lines = self.lines().span(&place);
            let elsewhere = match &self.matcher.mentions(&guard)[..] {
                [only] => format!(" but at line {}", self.lines().number(only.start)),
                _ => String::new(),
            };
            let message =
                format!("old_text is not at {}{elsewhere}; the file has{}", name_lines(lines), self.show(&place, 12));
            return Err(Refusal::new(Code::Stale, message).at([lines[0]]).into());
        };
        let Some(new) = new else { return Ok(None) };
        let (query, matches) = (Query { new, ..query }, matches.with_new_text(&guard, new));
        let mut splices = matcher
            .rewrite(&query, &matches, &matches.places[0])
            .map_err(|conflict| self.conflict(conflict, &place))?;
        for Splice { range, .. } in &mut splices {
            *range = place.start + range.start..place.start + range.end;
        }
        Ok(Some(Found { rung: matches.rung, ..Found::at(place, splices) }))
    }

    pub(super) fn past_the_end(&self, line: usize) -> Miss {
        let count = self.lines().count();
        Refusal::new(Code::OutOfRange, format!("line {line} is past the end: the file has {count} lines")).into()
    }
}
