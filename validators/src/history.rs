//! Decides about problems that have no twin in the old text, from what its scan could not see.
//!
//! Invariant: a problem in bytes that the edit wrote is never put down to the old text.

use crate::change::{self, Change, Origin};
use crate::scan::Scan;
use crate::{Code, Problem, Severity};

pub(crate) struct History<'a> {
    before: &'a Scan,
    changes: &'a [Change],
    surroundings: &'a [Change],
    /// The edit mended a fault that the old scan had only guessed its way past.
    mended_a_guess: bool,
    /// Only the start of a run of bad bytes or markers is reported: mending it brings up the rest.
    running_codes: Vec<Code>,
}

impl<'a> History<'a> {
    /// `paired` is the new problems, with the twins of old ones already marked.
    pub fn new(before: &'a Scan, paired: &[Problem], changes: &'a [Change], surroundings: &'a [Change]) -> Self {
        let survivors = paired.iter().filter(|problem| problem.preexisting).count();
        let undo: Vec<Change> = surroundings.iter().map(Change::reversed).collect();
        let mended_a_guess =
            survivors < before.problems.len() && before.guesses.iter().any(|&at| change::touching(&undo, at).is_some());
        let mut running_codes = vec![Code::Encoding, Code::ConflictMarker];
        running_codes.retain(|&code| before.problems.iter().any(|problem| problem.code == code));
        Self { before, changes, surroundings, mended_a_guess, running_codes }
    }

    /// Whether an old fault could have kept `problem` from being seen.
    pub fn concealed(&self, problem: &Problem) -> bool {
        let start = problem.range.start;
        let Origin::Kept(at) = change::origin(self.changes, start) else { return false };
        let was_unread = self.before.unread_at(at).is_some() || self.before.stopped.is_some_and(|stop| stop <= at);
        let was_misread =
            self.mended_a_guess && problem.code == Code::Syntax && change::touching(self.surroundings, start).is_none();
        self.running_codes.contains(&problem.code)
            || was_misread
            || (was_unread && change::within(self.changes, &problem.range).is_empty())
    }

    /// A syntax warning marks a passage that no parser at hand can read, which may be the parsers'
    /// fault. It is the edit's fault if they could read that passage, or the whole file, before.
    pub fn settle_doubt(&self, problem: &mut Problem, after: &Scan) {
        let passage = after.unread_at(problem.range.start).unwrap_or(&problem.range);
        let was_unread = |at: usize| match change::origin(self.changes, at) {
            Origin::Kept(at) => Some(self.before.unread_at(at).is_some()),
            Origin::Written(_) => None,
        };
        let samples = [passage.start, problem.range.start, passage.end.saturating_sub(1)];
        let kept: Vec<bool> = samples.into_iter().filter_map(was_unread).collect();
        problem.preexisting = kept.contains(&true);
        if !problem.preexisting && (self.before.is_clean() || !kept.is_empty()) {
            problem.severity = Severity::Error;
        }
    }
}
