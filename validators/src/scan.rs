//! Runs one format's validator over one text.
//!
//! Invariant: a validator sees valid UTF-8 with the offsets of the original bytes, on a stack that
//! is deep enough. What comes back is sorted and lies within the text.

use std::borrow::Cow;
use std::ops::Range;

use crate::change::{self, Change};
use crate::registry::Language;
use crate::{Code, Problem, SqlDialect, Subject, conflict, lines, stack};

const MAX_PROBLEMS: usize = 100_000;
const MAX_ENCODING_PROBLEMS: usize = 10;

/// What a validator is given.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub text: &'a str,
    pub path: &'a str,
    /// The user chose the format, so the file's name implies no stricter variant of it.
    pub is_overridden: bool,
    pub sql_dialect: Option<SqlDialect>,
    /// How many bytes a parser that stops at an error may parse again to get past it.
    pub budget: usize,
}

impl<'a> Source<'a> {
    pub fn new(subject: &Subject<'a>, text: &'a str, budget: usize) -> Self {
        Self {
            text,
            path: subject.path,
            is_overridden: subject.format.is_some(),
            sql_dialect: subject.sql_dialect,
            budget,
        }
    }
}

/// What a validator found, and what it could not see.
#[derive(Clone, Default)]
pub(crate) struct Scan {
    pub problems: Vec<Problem>,
    /// Stretches that were passed over to get beyond an error.
    pub unread: Vec<Range<usize>>,
    /// Stretches that the parser is not able to judge, and that are presumed sound.
    pub trusted: Vec<Range<usize>>,
    /// Places where the reader guessed what was meant, and may have misread what follows.
    pub guesses: Vec<usize>,
    /// Where reading ended, if not at the end.
    pub stopped: Option<usize>,
}

impl Scan {
    pub fn stopped_by(problem: Problem) -> Self {
        Self { stopped: Some(problem.range.start), problems: vec![problem], ..Self::default() }
    }

    pub fn is_clean(&self) -> bool {
        self.problems.is_empty()
    }

    /// Records a problem, or stops the scan if there are too many to be of use.
    pub fn report(&mut self, problem: Problem) {
        if self.problems.len() < MAX_PROBLEMS {
            self.problems.push(problem);
        } else {
            self.stopped.get_or_insert(problem.range.start);
        }
    }

    pub fn stop(&mut self, problem: Problem) {
        self.stopped.get_or_insert(problem.range.start);
        self.problems.push(problem);
    }

    /// Notes that each problem so far was read past on a guess.
    pub fn guessed_at_problems(mut self) -> Self {
        self.guesses.extend(self.problems.iter().map(|problem| problem.range.start));
        self
    }

    pub fn absorb(&mut self, other: Self) {
        self.problems.extend(other.problems);
        self.unread.extend(other.unread);
        self.trusted.extend(other.trusted);
        self.guesses.extend(other.guesses);
        self.stopped = self.stopped.into_iter().chain(other.stopped).min();
    }

    pub fn first_syntax_problem(&self) -> Option<&Problem> {
        self.problems.iter().find(|problem| problem.code == Code::Syntax)
    }

    /// The unread stretch that holds `at` or ends there.
    pub fn unread_at(&self, at: usize) -> Option<&Range<usize>> {
        let index = self.unread.partition_point(|range| range.end < at);
        self.unread.get(index).filter(|range| range.start <= at)
    }

    /// Where reading stopped, or where the first edited stretch that went unread starts.
    pub fn unchecked_from(&self, changes: &[Change]) -> Option<usize> {
        let edited = self.unread.iter().chain(&self.trusted).filter(|range| !change::within(changes, range).is_empty());
        edited.map(|range| range.start).chain(self.stopped).min()
    }

    fn put_in_order(&mut self, text: &str) {
        for Problem { range, .. } in &mut self.problems {
            let start = text.floor_char_boundary(range.start);
            *range = start..text.ceil_char_boundary(range.end.max(start));
        }
        self.problems.sort_by(|a, b| (a.range.start, &a.message).cmp(&(b.range.start, &b.message)));
        self.problems.dedup();
        self.unread.sort_by_key(|range| range.start);
        self.unread.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
            overlaps
        });
    }
}

/// A file's bytes, and the same as text.
pub(crate) struct Text<'a> {
    pub bytes: &'a [u8],
    decoded: Cow<'a, str>,
}

impl<'a> Text<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let decoded =
            str::from_utf8(bytes).map_or_else(|_| Cow::Owned(lines::into_text(bytes.to_vec())), Cow::Borrowed);
        Self { bytes, decoded }
    }

    pub fn as_str(&self) -> &str {
        &self.decoded
    }

    /// The first bad byte of each of the first few lines that have one.
    fn encoding_problems(&self) -> impl Iterator<Item = Problem> {
        lines::with_offsets(self.as_str())
            .filter_map(|(start, line)| {
                let error = str::from_utf8(&self.bytes[start..start + line.len()]).err()?;
                let at = start + error.valid_up_to();
                let message = format!("byte 0x{:02X} is not valid UTF-8", self.bytes[at]);
                Some(Problem::error(Code::Encoding, at..at + 1, message))
            })
            .take(MAX_ENCODING_PROBLEMS)
    }
}

pub(crate) fn run(language: &Language, subject: &Subject, text: &Text, budget: usize) -> Scan {
    if text.bytes.len() > language.max_bytes {
        let message =
            format!("too large to check: the limit for {} is {} MiB", language.name, language.max_bytes >> 20);
        return Scan::stopped_by(Problem::error(Code::TooLarge, 0..0, message));
    }
    let parse = |text: &str| {
        if (language.is_surely_valid)(text) {
            return Scan::default();
        }
        let scan = || (language.scan)(&Source::new(subject, text, budget));
        stack::guard(text.as_bytes(), language.stack_per_token, scan).unwrap_or_else(Scan::stopped_by)
    };
    let mut scan = conflict::scan_around(text.as_str(), language, parse);
    if matches!(text.decoded, Cow::Owned(_))
        && !language.allows_any_encoding
        && !(language.declares_other_encoding)(text.bytes)
    {
        scan.problems.extend(text.encoding_problems());
    }
    scan.put_in_order(text.as_str());
    scan
}
