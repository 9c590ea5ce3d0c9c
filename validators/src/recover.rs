//! Gets a parser that stops at its first error to the end of the text.
//!
//! Invariant: at each error the patch that lets the parser read furthest is made, the smallest of
//! equals. Patches exist only here: problems come back at their original offsets, and whatever a
//! patch covers up is recorded as unread.

use std::ops::Range;

use crate::brackets::{self, Lexicon, Survey, Unclosed};
use crate::change::{self, Change};
use crate::scan::{Scan, Source};
use crate::{Code, Problem, lines};

const MAX_ERRORS: usize = 32;
/// A parse costs at least as much as this many bytes.
const MIN_PARSE_BYTES: usize = 2048;
const MAX_MASKED_LINE_BYTES: usize = 500;

/// One run of a parser.
#[derive(Default)]
pub(crate) struct Attempt {
    /// Problems that the parser read past.
    pub problems: Vec<Problem>,
    pub stop: Option<Stop>,
}

/// The error that ended a parse.
pub(crate) struct Stop {
    pub problem: Problem,
    /// How far the parser got, which may be past where the problem is reported.
    pub reached: usize,
    /// Which pass over the text failed, for a parser that makes several.
    pub pass: u8,
}

impl Stop {
    pub fn at(problem: Problem) -> Self {
        Self { reached: problem.range.start, problem, pass: 0 }
    }
}

impl From<Option<Stop>> for Attempt {
    fn from(stop: Option<Stop>) -> Self {
        Self { problems: Vec::new(), stop }
    }
}

/// What is worth trying in one language.
pub(crate) struct Patches {
    pub lexicon: &'static Lexicon,
    /// Tokens that are often left out.
    pub insertions: &'static [&'static str],
    /// Lines that can take the place of a broken one and keep the lines around it valid.
    pub stand_ins: &'static [&'static str],
    /// How many times slower than the fastest this parser is.
    pub cost: usize,
}

struct Patch {
    range: Range<usize>,
    text: &'static str,
    /// The opener that this patch closes.
    closes: Option<usize>,
}

impl Patch {
    fn new(range: Range<usize>, text: &'static str) -> Self {
        Self { range, text, closes: None }
    }

    fn apply(&self, text: &str) -> String {
        [&text[..self.range.start], self.text, &text[self.range.end..]].concat()
    }

    fn change(&self) -> [Change; 1] {
        let start = self.range.start;
        [Change { old: self.range.clone(), new: start..start + self.text.len() }]
    }
}

/// How far a parse got. At the end of the text, fewer open brackets is further.
type Progress = (u8, usize, std::cmp::Reverse<usize>);

struct Search<'a, P> {
    patches: &'a Patches,
    parse: P,
    budget: usize,
}

pub(crate) fn scan(source: &Source, patches: &Patches, parse: impl Fn(&str) -> Attempt) -> Scan {
    let mut attempt = parse(source.text);
    let mut search = Search { patches, parse, budget: source.budget };
    let mut scan = Scan::default();
    let mut text = std::borrow::Cow::Borrowed(source.text);
    let mut made: Vec<[Change; 1]> = Vec::new();
    let original = |made: &[[Change; 1]], range: &Range<usize>| {
        let back = |at| made.iter().rev().fold(at, |at, patch| change::old_offset(patch, at));
        back(range.start)..back(range.end)
    };
    while let Some(stop) = attempt.stop.take() {
        let reached = text.floor_char_boundary(stop.reached);
        let survey = brackets::survey(&text, patches.lexicon, reached);
        let can_go_on = made.len() < MAX_ERRORS && stop.problem.code == Code::Syntax;
        let best = can_go_on.then(|| search.best_patch(&text, &stop, &survey)).flatten();
        let opener = match &best {
            Some((patch, _)) if patch.closes.is_some() => patch.closes,
            _ if is_at_end(&text, reached) => likeliest_unclosed(&survey).map(|opener| opener.at),
            _ => None,
        };
        let mut problem = match opener {
            Some(at) => Problem::unclosed(at..at + 1, &text[at..=at]),
            None if is_at_end(&text, stop.problem.range.start) => {
                let end = text.trim_end().len();
                Problem { range: end..end, ..stop.problem }
            }
            None => stop.problem,
        };
        problem.range = original(&made, &problem.range);
        scan.problems.push(problem);
        let Some((patch, next)) = best else {
            scan.stopped = Some(original(&made, &(reached..reached)).start);
            break;
        };
        if patch.range.len() > 1 {
            scan.unread.push(original(&made, &patch.range));
        }
        text = patch.apply(&text).into();
        made.push(patch.change());
        attempt = next;
    }
    for mut problem in attempt.problems {
        let mut at = problem.range.start;
        let is_in_patch = made.iter().rev().any(|patch| {
            let is_inside = patch[0].new.contains(&at);
            at = change::old_offset(patch, at);
            is_inside
        });
        if !is_in_patch {
            problem.range = original(&made, &problem.range);
            scan.report(problem);
        }
    }
    scan
}

fn is_at_end(text: &str, at: usize) -> bool {
    text.get(at..).is_none_or(|rest| rest.trim_start().is_empty())
}

fn likeliest_unclosed(survey: &Survey) -> Option<&Unclosed> {
    survey.open.last().map(|innermost| survey.abandoned.first().unwrap_or(innermost))
}

impl<P: Fn(&str) -> Attempt> Search<'_, P> {
    fn progress(&self, text: &str, stop: &Stop, patch: &[Change]) -> Progress {
        if is_at_end(text, stop.reached) {
            let open = brackets::survey(text, self.patches.lexicon, usize::MAX).flaws();
            (stop.pass, usize::MAX, std::cmp::Reverse(open))
        } else {
            (stop.pass, change::old_offset(patch, stop.reached), std::cmp::Reverse(0))
        }
    }

    fn best_patch(&mut self, text: &str, stop: &Stop, survey: &Survey) -> Option<(Patch, Attempt)> {
        let cost = text.len().max(MIN_PARSE_BYTES) * self.patches.cost;
        if self.budget < cost {
            return None;
        }
        let reached = text.floor_char_boundary(stop.reached);
        let mut furthest = self.progress(text, stop, &[]);
        // Failing on the very next token is no progress.
        furthest.1 = furthest.1.max(lines::token(text, reached).end + 1);
        let blamed = text.floor_char_boundary(stop.problem.range.start);
        let mut best = None;
        for tier in [self.small_patches(text, blamed, survey), self.block_masks(text, blamed)] {
            for patch in tier {
                let Some(left) = self.budget.checked_sub(cost) else { return best };
                self.budget = left;
                let patched = patch.apply(text);
                let attempt = (self.parse)(&patched);
                let Some(next) = &attempt.stop else { return Some((patch, attempt)) };
                let progress = self.progress(&patched, next, &patch.change());
                let is_clear_of_patch = progress.0 > stop.pass || progress.1 > patch.range.end;
                if progress > furthest && is_clear_of_patch {
                    furthest = progress;
                    best = Some((patch, attempt));
                }
            }
            if best.is_some() {
                break;
            }
        }
        best
    }

    /// Patches to one token, then to one line.
    fn small_patches(&self, text: &str, at: usize, survey: &Survey) -> Vec<Patch> {
        let close = |opener: &Unclosed| Patch {
            closes: Some(opener.at),
            ..Patch::new(opener.ends..opener.ends, brackets::closer_of(text.as_bytes()[opener.at]))
        };
        let mut patches: Vec<Patch> = survey.abandoned.iter().rev().take(3).map(close).collect();
        patches.extend(survey.open.last().map(close));
        patches.extend(survey.stray.iter().rev().take(2).map(|&at| Patch::new(at..at + 1, " ")));
        let previous_end = text[..at].trim_end().len();
        let insert = |token: &&'static str| Patch::new(previous_end..previous_end, token);
        patches.extend(self.patches.insertions.iter().map(insert));
        patches.push(Patch::new(lines::token(text, at), " "));

        let line = lines::content(text, at);
        let previous_line = lines::content(text, text[..line.start].trim_end().len());
        let mut broken_lines = vec![line, previous_line];
        broken_lines.extend(survey.open.last().map(|opener| lines::content(text, opener.at)));
        broken_lines.dedup();
        broken_lines.retain(|line| (1..MAX_MASKED_LINE_BYTES).contains(&line.len()));
        for line in broken_lines {
            patches
                .extend(self.patches.stand_ins.iter().map(|text| Patch::new(line.clone(), text)));
        }
        patches
    }

    /// Masks for the indented blocks around `at`, from the innermost out.
    fn block_masks(&self, text: &str, at: usize) -> Vec<Patch> {
        let at = at.min(text.trim_end().len());
        let mut masks = Vec::new();
        let mut header = Some(lines::content(text, at).start);
        while let Some(start) = header.filter(|_| masks.len() < 12) {
            let indent = lines::indent(text, start);
            let block = start..block_end(text, lines::end(text, at), indent);
            let stand_ins = self.patches.stand_ins.iter().take(2);
            masks.extend(stand_ins.map(|text| Patch::new(block.clone(), text)));
            header = enclosing_line(text, start, indent);
        }
        masks
    }
}

/// The end of the lines after `from` that are indented more than `indent` or close a bracket.
fn block_end(text: &str, from: usize, indent: usize) -> usize {
    let mut end = from;
    for (offset, line) in lines::with_offsets(&text[from..]).skip(1) {
        let content = line.trim_start();
        let depth = line.len() - content.len();
        if content.is_empty() {
            continue;
        }
        if depth < indent || (depth == indent && !content.starts_with([')', ']', '}'])) {
            break;
        }
        end = from + offset + line.trim_end().len();
    }
    end
}

/// The start of the content of the nearest line before `at` that is indented less than `indent`.
fn enclosing_line(text: &str, at: usize, indent: usize) -> Option<usize> {
    let mut start = at;
    text[..at].split_inclusive('\n').rev().find_map(|line| {
        start -= line.len();
        let content = line.trim_start();
        let depth = line.len() - content.len();
        (depth < indent && content.starts_with(|c| !")]}".contains(c))).then_some(start + depth)
    })
}
