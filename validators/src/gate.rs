//! Turns scans into verdicts: on a text alone, or on what an edit did to it.
//!
//! Invariant: a valid text is parsed once and nothing else is. All other work here is bounded by a
//! budget of bytes parsed.

use crate::change::{self, Change};
use crate::disguise::{self, Edit};
use crate::history::History;
use crate::scan::{self, Scan, Text};
use crate::{Code, Format, Problem, Subject, Verdict, compare, invisible};

/// Bytes parsed again to list further errors, as a courtesy.
const LISTING_BUDGET: usize = 4 << 20;
/// Bytes parsed again to see past an old error, where the verdict depends on it.
const JUDGING_BUDGET: usize = 96 << 20;
/// Bytes parsed to find out which change is to blame.
const BLAMING_BUDGET: usize = 32 << 20;
const MAX_BLAME_TRIALS: usize = 24;

pub(crate) struct Gate<'a> {
    pub subject: &'a Subject<'a>,
    pub format: Format,
}

impl<'a> Gate<'a> {
    pub fn new(subject: &'a Subject<'a>, format: Format) -> Self {
        Self { subject, format }
    }

    /// A scan that may stop at the first error.
    pub fn glance(&self, text: &Text) -> Scan {
        self.scan(text, 0)
    }

    fn scan(&self, text: &Text, budget: usize) -> Scan {
        scan::run(self.format.0, self.subject, text, budget)
    }

    fn complete(&self, text: &Text, glance: Scan, budget: usize) -> Scan {
        if glance.stopped.is_some() { self.scan(text, budget) } else { glance }
    }

    fn checked(&self, text: &Text, mut problems: Vec<Problem>, unchecked_from: Option<usize>) -> Verdict {
        invisible::point_out(text.as_str(), &mut problems);
        Verdict::Checked { format: self.format, problems, unchecked_from }
    }

    pub fn check(&self, text: &[u8]) -> Verdict {
        if let Some(reason) = disguise::stand_in(text) {
            return skipped(reason);
        }
        let text = Text::new(text);
        self.conclude(&text, self.glance(&text))
    }

    fn conclude(&self, text: &Text, glance: Scan) -> Verdict {
        if let Some(disguise) = disguise::of(self, text, &glance) {
            return skipped(disguise.reason);
        }
        let scan = self.complete(text, glance, LISTING_BUDGET);
        self.checked(text, scan.problems, scan.stopped)
    }

    pub fn judge(&self, old: Option<&[u8]>, new: &[u8], changes: &[Change]) -> Verdict {
        if let Some(reason) = disguise::stand_in(new) {
            return skipped(reason);
        }
        let new = Text::new(new);
        let mut glance = self.glance(&new);
        glance.problems.extend(old.and_then(|old| self.against_declaration(old, new.bytes)));
        if glance.is_clean() {
            return self.checked(&new, Vec::new(), glance.unchecked_from(changes));
        }
        // Filling an empty file, or replacing a pointer, is as good as creating the file.
        let is_filled = |old: &[u8]| old.trim_ascii().is_empty() && !new.bytes.trim_ascii().is_empty();
        let comparable = |old: &&[u8]| !is_filled(old) && disguise::stand_in(old).is_none();
        if let Some(old) = old.filter(comparable).map(Text::new) {
            let old_glance = self.glance(&old);
            let was_disguised = disguise::of(self, &old, &old_glance).is_some();
            let changes = change::narrowed(old.bytes, new.bytes, changes);
            let edit = Edit { old: &old, new: &new, changes: &changes };
            match disguise::of(self, &new, &glance) {
                Some(disguise) if was_disguised || disguise.may_follow(self, &edit) => {
                    return skipped(disguise.reason);
                }
                _ if !was_disguised => return self.compare(&edit, old_glance, glance),
                _ => {
                    let rendered = disguise::comparable_rendering(self, old.as_str(), new.as_str());
                    let scan = rendered.map(|text| self.scan(&Text::new(text.as_bytes()), LISTING_BUDGET));
                    if let Some(mut scan) = scan.filter(|scan| !scan.is_clean()) {
                        compare::mark_preexisting(&[], &mut scan.problems, &changes);
                        return self.checked(&new, scan.problems, scan.stopped);
                    }
                }
            }
        }
        let mut verdict = self.conclude(&new, glance);
        if let Verdict::Checked { problems, .. } = &mut verdict {
            compare::mark_preexisting(&[], problems, changes);
        }
        verdict
    }

    /// UTF-8 that is written into a file which says that it is in another encoding.
    fn against_declaration(&self, old: &[u8], new: &[u8]) -> Option<Problem> {
        let is_misread = (self.format.0.declares_other_encoding)(new) && old.is_ascii() && str::from_utf8(new).is_ok();
        let at = is_misread.then(|| new.iter().position(|byte| !byte.is_ascii()))??;
        let message = "the file declares another encoding than UTF-8; use only ASCII, or change the declaration";
        Some(Problem::error(Code::Encoding, at..at + str::from_utf8(&new[at..]).ok()?.ceil_char_boundary(1), message))
    }

    fn compare(&self, edit: &Edit, old_glance: Scan, new_glance: Scan) -> Verdict {
        let Edit { old, new, changes } = *edit;
        let budget = if old_glance.is_clean() { LISTING_BUDGET } else { JUDGING_BUDGET };
        let before = self.complete(old, old_glance, budget);
        let mut after = self.complete(new, new_glance, budget);
        let mut problems = std::mem::take(&mut after.problems);
        let surroundings = compare::surroundings(old.as_str(), new.as_str(), changes);
        compare::pair_up(&before.problems, &mut problems, changes, &surroundings);

        let culprits = self.find_culprits(edit, &problems, budget);
        let history = History::new(&before, &problems, changes, &surroundings);
        for (problem, culprit) in problems.iter_mut().zip(culprits) {
            problem.preexisting = problem.preexisting || (culprit.is_none() && history.concealed(problem));
            if !problem.preexisting && problem.code == Code::Syntax && !problem.is_error() {
                history.settle_doubt(problem, &after);
            }
            if !problem.preexisting {
                problem.cause = culprit.or(compare::suspects(changes, &problem.range).next());
            }
        }
        // An edit inside what was passed over is unchecked, which matters if it passes.
        let passes = problems.iter().all(|problem| problem.preexisting || !problem.is_error());
        self.checked(new, problems, if passes { after.unchecked_from(changes) } else { after.stopped })
    }

    /// For each new problem, a change whose undoing removes it and brings no other problem back.
    fn find_culprits(&self, edit: &Edit, problems: &[Problem], budget: usize) -> Vec<Option<usize>> {
        let Edit { old, new, changes } = *edit;
        let mut culprits = vec![None; problems.len()];
        let mut tried = Vec::new();
        let trials = (BLAMING_BUDGET / new.bytes.len().max(1)).clamp(1, MAX_BLAME_TRIALS);
        let new_ones = problems.iter().enumerate().filter(|(_, problem)| !problem.preexisting);
        for (target, problem) in new_ones.take(trials) {
            for suspect in compare::suspects(changes, &problem.range) {
                if culprits[target].is_some() || tried.len() == trials {
                    break;
                }
                if tried.contains(&suspect) {
                    continue;
                }
                tried.push(suspect);
                let Change { old: was, new: is } = &changes[suspect];
                let undone = change::splice(new.bytes, [(is.clone(), &old.bytes[was.clone()])]);
                let remaining = self.scan(&Text::new(&undone), budget / trials).problems;
                let redo = [Change { old: is.start..is.start + was.len(), new: is.clone() }];
                let mut compared = problems.to_vec();
                compared.iter_mut().for_each(|problem| problem.preexisting = false);
                compare::pair_up(&remaining, &mut compared, &redo, &redo);
                if compared.iter().filter(|problem| problem.preexisting).count() == remaining.len() {
                    let cured = culprits.iter_mut().zip(&compared).filter(|(_, p)| !p.preexisting);
                    cured.for_each(|(culprit, _)| *culprit = culprit.or(Some(suspect)));
                }
            }
        }
        culprits
    }
}

fn skipped(reason: &str) -> Verdict {
    Verdict::Skipped { reason: reason.to_owned() }
}
