//! Gets a parser that stops at its first error to the end of the text.
//!
//! Invariant: at each error the patch that lets the parser read furthest is made, the smallest of
//! equals. Patches exist only here: problems come back at their original offsets, and whatever a
//! patch covers up is recorded as unread.

use std::cmp::Reverse;
use std::ops::Range;

use crate::brackets::{self, Lexicon, Survey, Unclosed};
use crate::change::{self, Change, Origin};
use crate::problem::quote;
use crate::scan::{Scan, Source};
use crate::{Code, Problem, lines};

const MAX_ERRORS: usize = 32;
/// A parse costs at least as much as this many bytes.
const MIN_PARSE_BYTES: usize = 2048;
const MAX_STRING_LINES: usize = 30;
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
    /// What can take the place of this broken line and keep the lines around it valid and read.
    pub stand_ins: fn(&str) -> &'static [&'static str],
    /// How many times slower than the fastest this parser is.
    pub cost: usize,
}

struct Patch {
    range: Range<usize>,
    text: &'static str,
    /// The fault that this patch mends, where that is not the one the parser reported.
    diagnosis: Option<Problem>,
}

impl Patch {
    fn new(range: Range<usize>, text: &'static str) -> Self {
        Self { range, text, diagnosis: None }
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
type Progress = (u8, usize, Reverse<usize>);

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
    while let Some(stop) = attempt.stop.take() {
        let reached = text.floor_char_boundary(stop.reached);
        let survey = brackets::survey(&text, patches.lexicon, reached);
        let can_go_on = made.len() < MAX_ERRORS && stop.problem.code == Code::Syntax;
        let best = can_go_on.then(|| search.best_patch(&text, &stop, &survey, attempt.problems.len())).flatten();
        let diagnosis = best.as_ref().and_then(|(patch, _)| patch.diagnosis.clone()).or_else(|| {
            let opener = likeliest_unclosed(&survey).filter(|_| is_at_end(&text, reached))?;
            close(&text, opener).diagnosis
        });
        let problem = match diagnosis {
            Some(problem) => problem,
            None if is_at_end(&text, stop.problem.range.start) => {
                let end = text.trim_end().len();
                Problem { range: end..end, ..stop.problem }
            }
            None => stop.problem,
        };
        scan.problems.extend(in_original(&made, problem));
        let Some((patch, next)) = best else {
            scan.stopped = Some(original(&made, &(reached..reached)).start);
            break;
        };
        if patch.range.len() > 1 {
            scan.unread.push(original(&made, &patch.range));
        }
        scan.guesses.push(original(&made, &patch.range).start);
        text = patch.apply(&text).into();
        made.push(patch.change());
        attempt = next;
    }
    for problem in attempt.problems.into_iter().filter_map(|problem| in_original(&made, problem)) {
        scan.report(problem);
    }
    scan.guessed_at_problems()
}

/// `range` of the patched text in the offsets of the original.
fn original(made: &[[Change; 1]], range: &Range<usize>) -> Range<usize> {
    let back = |at| made.iter().rev().fold(at, |at, patch| change::old_offset(patch, at));
    back(range.start)..back(range.end)
}

/// `problem` at its original offsets, unless it is in a patch's own text.
fn in_original(made: &[[Change; 1]], problem: Problem) -> Option<Problem> {
    made.iter().rev().try_fold(problem.range.start, |at, patch| match change::origin(patch, at) {
        Origin::Kept(at) => Some(at),
        Origin::Written(_) => None,
    })?;
    Some(Problem { range: original(made, &problem.range), ..problem })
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
            (stop.pass, usize::MAX, Reverse(open))
        } else {
            (stop.pass, change::old_offset(patch, stop.reached), Reverse(0))
        }
    }

    /// `known` is how many problems the parser read past before it stopped.
    fn best_patch(&mut self, text: &str, stop: &Stop, survey: &Survey, known: usize) -> Option<(Patch, Attempt)> {
        let cost = text.len().max(MIN_PARSE_BYTES) * self.patches.cost;
        if self.budget < cost {
            return None;
        }
        let reached = text.floor_char_boundary(stop.reached);
        let mut to_beat = self.progress(text, stop, &[]);
        // Failing on the very next token is no progress.
        to_beat.1 = to_beat.1.max(lines::token(text, reached).end + 1);
        let mut to_beat = (to_beat, Reverse(0));
        let blamed = text.floor_char_boundary(stop.problem.range.start);
        let mut best = None;
        for tier in [self.small_patches(text, blamed, survey), self.block_masks(text, blamed)] {
            for patch in tier {
                let Some(left) = self.budget.checked_sub(cost) else { return best };
                self.budget = left;
                let patched = patch.apply(text);
                let attempt = (self.parse)(&patched);
                let progress = match &attempt.stop {
                    None if attempt.problems.len() <= known => return Some((patch, attempt)),
                    None => (u8::MAX, usize::MAX, Reverse(0)),
                    Some(next) => self.progress(&patched, next, &patch.change()),
                };
                let is_clear_of_patch = progress.0 > stop.pass || progress.1 > patch.range.end;
                let rank = (progress, Reverse(attempt.problems.len()));
                if rank > to_beat && is_clear_of_patch {
                    to_beat = rank;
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
        let unclosed = survey.abandoned.iter().rev().take(3).chain(survey.open.last());
        let mut patches: Vec<Patch> = unclosed.map(|opener| close(text, opener)).collect();
        for &stray in survey.stray.iter().rev().take(2).chain(&is_closer(text, at).then_some(at)) {
            let closer = stray..stray + 1;
            let message = format!("{} closes nothing", quote(&text[closer.clone()]));
            let diagnosis = (stray != at).then(|| Problem::syntax(closer.clone(), message));
            patches.push(Patch { diagnosis, ..Patch::new(closer, " ") });
            patches.extend(reopen(text, stray));
        }
        // A quote added to a text whose quotes pair up would only turn code into a string, unseen.
        let unpaired_quote = brackets::unpaired_quote(text, self.patches.lexicon);
        if let Some((string, quote)) = survey.long_string.as_ref().zip(unpaired_quote) {
            patches.extend(end_sooner(text, string, quote, at));
        }
        let previous_end = text[..at].trim_end().len();
        let insert = |token: &&'static str| Patch::new(previous_end..previous_end, token);
        patches.extend(self.patches.insertions.iter().map(insert));
        patches.push(Patch::new(lines::token(text, at), " "));

        let line = lines::content(text, at);
        let previous_line = lines::content(text, text[..line.start].trim_end().len());
        let mut broken_lines = vec![line, previous_line];
        broken_lines.extend(survey.open.last().map(|opener| lines::content(text, opener.at)));
        broken_lines.extend(survey.stray.last().map(|&stray| lines::content(text, stray)));
        broken_lines.sort_by_key(|line| Reverse(line.start));
        broken_lines.dedup();
        broken_lines.retain(|line| (1..MAX_MASKED_LINE_BYTES).contains(&line.len()));
        let has_one_end = |line: &Range<usize>, quote| text[line.clone()].matches(quote).count() % 2 == 1;
        let quotes = self.patches.lexicon.long_quotes;
        broken_lines.retain(|line| unpaired_quote.is_some() || !quotes.iter().any(|&q| has_one_end(line, q)));
        for line in broken_lines {
            let stand_ins = (self.patches.stand_ins)(&text[line.clone()]);
            patches.extend(stand_ins.iter().map(|text| Patch::new(line.clone(), text)));
        }
        if let Some(quote) = unpaired_quote {
            let line = lines::content(text, at).start;
            patches.extend([insert(&quote), Patch::new(line..line, quote)]);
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
            let stand_ins = (self.patches.stand_ins)("").iter().take(2);
            masks.extend(stand_ins.map(|text| Patch::new(block.clone(), text)));
            header = enclosing_line(text, lines::start(text, start), indent, false);
        }
        masks
    }
}

fn close(text: &str, opener: &Unclosed) -> Patch {
    let Unclosed { at, ends } = *opener;
    let diagnosis = Some(Problem::unclosed(at..at + 1, &text[at..=at]));
    Patch { diagnosis, ..Patch::new(ends..ends, brackets::closer_of(text.as_bytes()[at])) }
}

/// A string that lost its end takes the start of the next one for it, so the error comes at or just
/// after it. It really ends on one of its first lines.
fn end_sooner(text: &str, string: &Range<usize>, quote: &'static str, error: usize) -> Vec<Patch> {
    let is_far = text.get(string.end..error).is_some_and(|gap| gap.matches('\n').nth(2).is_some());
    if is_far || !text[string.start..].starts_with(quote) {
        return Vec::new();
    }
    let opener = string.start..string.start + quote.len();
    let lines = lines::with_offsets(&text[string.clone()]).filter(|(_, line)| !line.trim().is_empty());
    let patch = |(offset, line): (usize, &str)| {
        let end = string.start + offset + line.trim_end().len();
        // The start of a cut-short quote would run into the whole one.
        let start = opener.end.max(text[..end].trim_end_matches(&quote[..1]).len());
        Patch { diagnosis: Some(Problem::unclosed(opener.clone(), quote)), ..Patch::new(start..end, quote) }
    };
    lines.take(MAX_STRING_LINES).map(patch).collect()
}

fn is_closer(text: &str, at: usize) -> bool {
    text[at..].starts_with([')', ']', '}'])
}

/// For a closer that starts its line, an opener at the end of the last line indented as it is.
fn reopen(text: &str, closer: usize) -> Option<Patch> {
    let line = lines::content(text, closer);
    let header = enclosing_line(text, lines::start(text, closer), lines::indent(text, closer) + 1, true)?;
    let end = lines::end(text, header);
    let opener = ["(", "[", "{"]
        .into_iter()
        .find(|opener| text[closer..].starts_with(brackets::closer_of(opener.as_bytes()[0])))?;
    (line.start == closer).then(|| Patch::new(end..end, opener))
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
fn enclosing_line(text: &str, at: usize, indent: usize, may_be_closer: bool) -> Option<usize> {
    let mut start = at;
    text[..at].split_inclusive('\n').rev().find_map(|line| {
        start -= line.len();
        let content = line.trim_start();
        let depth = line.len() - content.len();
        let is_candidate = !content.is_empty() && (may_be_closer || !is_closer(content, 0));
        (depth < indent && is_candidate).then_some(start + depth)
    })
}
