//! Finds where an edit's `old_text` sits in a file, and what to write there.
//!
//! Invariant: a view in, byte ranges out, no I/O. The first rung of the ladder with any match
//! decides, and every match on it is reported: picking one is the caller's job.

mod edges;
mod fuzzy;
mod indent;
mod likeness;
mod merge;
mod merge_line;
mod nearest;
mod numbers;
mod placeholder;
mod search;
mod squash;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use crate::model::MatchPolicy;
use crate::text::words::is_word;
use crate::text::{Lines, Splice, is_blank, splices_between};
use edges::Edges;
pub use merge::{Conflict, NEIGHBOURHOOD};
pub use nearest::Nearest;
pub use numbers::has_line_numbers;
pub use placeholder::placeholder;
use search::{Search, occurrences};
pub use squash::{Squashed, squash};

const FEW_EDITS: usize = 4;
const PROBED_WORDS: usize = 24;

/// An `old_text` and its `new_text`, with LF endings.
pub type Texts<'a> = (Cow<'a, [u8]>, Cow<'a, [u8]>);

/// What to look for.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub old: &'a [u8],
    pub new: &'a [u8],
    pub policy: MatchPolicy,
    pub max_distance: usize,
    pub whole_lines: bool,
    /// Matches that this does not admit do not count.
    pub admits: &'a dyn Fn(&Range<usize>) -> bool,
    /// If given, every match that is admitted touches one of these, so the rest of the text need
    /// not be looked at. They are in order.
    pub stretches: Option<&'a [Range<usize>]>,
    /// The search may stop at this many matches.
    pub enough: usize,
}

impl<'a> Query<'a> {
    /// Asks only where `old` is, anywhere and by the default policy.
    pub fn lookup(old: &'a [u8]) -> Self {
        Self {
            old,
            new: &[],
            policy: MatchPolicy::default(),
            max_distance: 0,
            whole_lines: false,
            admits: &|_| true,
            stretches: None,
            enough: usize::MAX,
        }
    }
}

/// Every match on the deciding rung.
pub struct Matches {
    pub rung: MatchPolicy,
    /// In order, and never none. On a tolerant rung they run from word to word.
    pub places: Vec<Range<usize>>,
    /// The texts without their pasted line numbers, if they had any.
    pub unnumbered: Option<(Vec<u8>, Vec<u8>)>,
}

impl Matches {
    /// The same matches of `old`, for a `new` text that the query did not have.
    pub fn with_new_text(self, old: &[u8], new: &[u8]) -> Self {
        Self { unnumbered: self.unnumbered.and_then(|_| numbers::strip(old, new)), ..self }
    }
}

/// Which of the searches a text is a needle of.
#[derive(Clone, Copy, PartialEq)]
pub enum Sought {
    /// An old text or a landmark, byte for byte.
    AsOld,
    /// A new text, byte for byte.
    AsNew,
    /// An old text or a landmark, squashed.
    Loosely,
}

/// Why there is nothing to change.
pub enum NoMatch {
    Absent,
    /// The new text is at this place.
    AlreadyApplied(Range<usize>),
    /// Too many windows are within the distance to tell them apart.
    TooVague,
}

/// Matches many edits against one text. Each index is built when it is first needed.
pub struct Matcher<'t> {
    text: &'t [u8],
    /// The edits and other texts that may be asked for, so that one pass can find them all.
    expected: &'t [Texts<'t>],
    landmarks: &'t [&'t [u8]],
    lines: OnceCell<Lines<'t>>,
    squashed: OnceCell<Squashed<'t>>,
    old_texts: Search,
    new_texts: Search,
    loose_texts: Search,
}

impl<'t> Matcher<'t> {
    pub fn new(text: &'t [u8], expected: &'t [Texts<'t>], landmarks: &'t [&'t [u8]]) -> Self {
        let [old_texts, new_texts, loose_texts] = Default::default();
        Self {
            text,
            expected,
            landmarks,
            lines: OnceCell::new(),
            squashed: OnceCell::new(),
            old_texts,
            new_texts,
            loose_texts,
        }
    }

    pub fn lines(&self) -> &Lines<'t> {
        self.lines.get_or_init(|| Lines::new(self.text))
    }

    fn needles(&self) -> impl Iterator<Item = &'t [u8]> {
        self.expected.iter().map(|texts| &*texts.0).chain(self.landmarks.iter().copied())
    }

    fn squashed(&self) -> &Squashed<'t> {
        self.squashed.get_or_init(|| Squashed::new(self.text))
    }

    /// Every start of `needle`: in the squashed text if it is sought loosely, and then squashed too.
    fn search(&self, needle: &[u8], sought: Sought) -> Rc<[u32]> {
        match sought {
            Sought::AsOld => self.old_texts.starts(self.text, needle, self.needles()),
            Sought::AsNew => self.new_texts.starts(self.text, needle, self.expected.iter().map(|texts| &texts.1)),
            Sought::Loosely => self.loose_texts.starts(self.squashed().bytes(), needle, self.needles().map(squash)),
        }
    }

    /// Those of `search` that lie in the stretches of `query`.
    fn candidates(&self, query: &Query, needle: &[u8], sought: Sought) -> impl Iterator<Item = usize> + use<> {
        let starts = self.search(needle, sought);
        let searched = |offset| if sought == Sought::Loosely { self.squashed().size_before(offset) } else { offset };
        let mut passed = 0;
        let indexes = |stretch: &Range<usize>| {
            let (start, end) = (searched(stretch.start), searched(stretch.end));
            let first = starts.partition_point(|&at| at as usize + needle.len() < start).max(passed);
            // A separator is written only with the word after it.
            passed = starts.partition_point(|&at| at as usize <= end + 1).max(first);
            first..passed
        };
        let runs: Vec<_> = match query.stretches {
            Some(stretches) if stretches.len() < starts.len() => stretches.iter().map(indexes).collect(),
            _ => std::iter::once(0..starts.len()).collect(),
        };
        runs.into_iter().flatten().map(move |index| starts[index] as usize)
    }

    /// Where `needle` starts, whether or not that would count as a match, unless that is at more
    /// than `most` places.
    pub fn starts(&self, needle: &[u8], sought: Sought, most: usize) -> Option<Vec<usize>> {
        let is_loose = sought == Sought::Loosely;
        let starts = if is_loose { self.search(&squash(needle), sought) } else { self.search(needle, sought) };
        let in_text = |start: usize| if is_loose { self.squashed().source(start, start + 1).start } else { start };
        (starts.len() <= most).then(|| starts.iter().map(|&start| in_text(start as usize)).collect())
    }

    /// Climbs the ladder with the texts as they are given, and then without line numbers.
    pub fn find(&self, query: &Query) -> Result<Matches, NoMatch> {
        let unnumbered = || numbers::strip(query.old, query.new).filter(|_| query.policy > MatchPolicy::Exact);
        let as_given = self.climb(query);
        let Some((old, new)) = as_given.is_err().then(unnumbered).flatten() else {
            return as_given;
        };
        if is_blank(&old) || self.climb(&Query { new: &[], ..*query }).is_ok() {
            return as_given;
        }
        let matches = self.climb(&Query { old: &old, new: &new, whole_lines: true, ..*query })?;
        Ok(Matches { unnumbered: Some((old, new)), ..matches })
    }

    /// The splices that carry the edit out at `place`, one of `matches`.
    pub fn rewrite(&self, query: &Query, matches: &Matches, place: &Range<usize>) -> Result<Vec<Splice>, Conflict> {
        let (old, new) = matches.unnumbered.as_ref().map_or((query.old, query.new), |(old, new)| (old, new));
        if matches.rung == MatchPolicy::Exact {
            return Ok(splices_between(place.start, old, new));
        }
        let whole_lines = query.whole_lines || matches.unnumbered.is_some();
        let (region, merged) = merge::merge(self.text, place, old, new, whole_lines)?;
        Ok(splices_between(region.start, &self.text[region], &merged))
    }

    /// The text that is most like `old`.
    pub fn nearest(&self, old: &[u8]) -> Option<Nearest> {
        nearest::nearest(self.text, self.lines(), old)
    }

    /// Every place of `needle`, exactly or else tolerantly.
    pub fn mentions(&self, needle: &[u8]) -> Vec<Range<usize>> {
        self.climb(&Query::lookup(needle)).map(|matches| matches.places).unwrap_or_default()
    }

    /// The first of the mentions of `needle` that are whole lines and start in `range`.
    pub fn first_lines_in(&self, range: Range<usize>, needle: &[u8]) -> Option<Range<usize>> {
        let admits = &|place: &Range<usize>| range.contains(&place.start);
        let stretches = Some(std::slice::from_ref(&range));
        let query = Query { whole_lines: true, admits, stretches, enough: 1, ..Query::lookup(needle) };
        self.climb(&query).ok()?.places.into_iter().next()
    }

    fn climb(&self, query: &Query) -> Result<Matches, NoMatch> {
        let found = |rung, places| Ok(Matches { rung, places, unnumbered: None });
        let exact = self.candidates(query, query.old, Sought::AsOld).map(|start| start..start + query.old.len());
        let exact: Vec<_> = exact.filter(|place| self.counts(query, place)).take(query.enough).collect();
        if query.policy == MatchPolicy::Exact {
            return if exact.is_empty() { Err(NoMatch::Absent) } else { found(MatchPolicy::Exact, exact) };
        }
        if !exact.is_empty() {
            let applied = |start: usize| Some(start..start + query.new.len()).filter(|place| self.counts(query, place));
            return match all_inside(self.text, exact.iter().map(|place| place.start), query.old, query.new, applied) {
                Some(place) => Err(NoMatch::AlreadyApplied(place)),
                None => found(MatchPolicy::Exact, exact),
            };
        }
        if let Some(place) = self.place_of_new_text(query) {
            return Err(NoMatch::AlreadyApplied(place));
        }
        let (rung, places) = self.tolerant(query)?;
        if places.is_empty() { Err(NoMatch::Absent) } else { found(rung, places) }
    }

    /// Whether the same bytes at `place` count as an exact match.
    fn counts(&self, query: &Query, place: &Range<usize>) -> bool {
        let fits = match query.whole_lines {
            true => edges::is_whole_lines(self.text, place),
            false => query.policy == MatchPolicy::Exact || edges::is_exact(self.text, place),
        };
        fits && (query.admits)(place)
    }

    fn place_of_new_text(&self, query: &Query) -> Option<Range<usize>> {
        let at = |start: usize| start..start + query.new.len();
        let is_part_of_old = || occurrences(query.old, query.new).any(|start| edges::is_exact(query.old, &at(start)));
        if is_blank(query.new) || is_part_of_old() {
            return None;
        }
        let mut places = self.candidates(query, query.new, Sought::AsNew).map(at);
        places.find(|place| edges::is_whole_words(self.text, place) && self.counts(query, place))
    }

    /// Most misses have a word that the file does not, which is much quicker to see than to squash it.
    fn lacks_a_word_of(&self, needle: &[u8]) -> bool {
        let mut words: Vec<&[u8]> = needle.split(|&byte| !is_word(byte)).collect();
        words.sort_unstable_by_key(|word| (std::cmp::Reverse(word.len()), *word));
        words.dedup();
        // For many edits, squashing once is cheaper.
        self.expected.len() <= FEW_EDITS
            && words.iter().take(PROBED_WORDS).any(|word| memchr::memmem::find(self.text, word).is_none())
    }

    fn tolerant(&self, query: &Query) -> Result<(MatchPolicy, Vec<Range<usize>>), NoMatch> {
        let needle = squash(query.old);
        let needs_every_word = query.policy < MatchPolicy::BoundedLevenshtein;
        if needle.is_empty() || needs_every_word && self.squashed.get().is_none() && self.lacks_a_word_of(&needle) {
            return Err(NoMatch::Absent);
        }
        let squashed = self.squashed();
        let in_source = |window: &Range<usize>, edges: Edges| {
            Some(squashed.source(window.start, window.end))
                .filter(|place| edges.fit(self.text, place) && (query.admits)(place))
        };
        let edges = Edges::of(query.old, query.whole_lines);
        let (mut spaced, mut typographic) = (Vec::new(), Vec::new());
        let solid = |text| <[u8]>::iter(text).filter(|byte| !byte.is_ascii_whitespace());
        for start in self.candidates(query, &needle, Sought::Loosely) {
            let Some(place) = in_source(&(start..start + needle.len()), edges) else { continue };
            if solid(&self.text[place.clone()]).eq(solid(query.old)) {
                spaced.push((start, place));
            } else if query.policy > MatchPolicy::WhitespaceInsensitive {
                typographic.push((start, place));
            }
            if spaced.len() == query.enough {
                break;
            }
        }
        let (rung, matches) = match spaced.is_empty() {
            true => (MatchPolicy::UnicodePunctuationInsensitive, typographic),
            false => (MatchPolicy::WhitespaceInsensitive, spaced),
        };
        if matches.is_empty() && query.policy == MatchPolicy::BoundedLevenshtein {
            let accept = |window: &Range<usize>| in_source(window, edges).is_some();
            let windows = fuzzy::windows(squashed.bytes(), &needle, query.max_distance, query.enough, accept);
            let places = windows
                .map_err(|_| NoMatch::TooVague)?
                .into_iter()
                .map(|window| squashed.source(window.start, window.end));
            return Ok((MatchPolicy::BoundedLevenshtein, places.collect()));
        }
        // An insertion that was sent with drift is as likely to be sent twice as an exact one.
        let new = squash(query.new);
        let applied = |start: usize| in_source(&(start..start + new.len()), Edges::of(query.new, query.whole_lines));
        match all_inside(squashed.bytes(), matches.iter().map(|(start, _)| *start), &needle, &new, applied) {
            Some(place) => Err(NoMatch::AlreadyApplied(place)),
            None => Ok((rung, matches.into_iter().map(|(_, place)| place).collect())),
        }
    }
}

/// If each of the `starts` of `old` lies in a longer `new` that `applied` confirms, the last such.
fn all_inside(
    text: &[u8],
    starts: impl Iterator<Item = usize>,
    old: &[u8],
    new: &[u8],
    applied: impl Fn(usize) -> Option<Range<usize>>,
) -> Option<Range<usize>> {
    if new.len() <= old.len() {
        return None;
    }
    // Where little is added, there are too few offsets to be worth building a searcher.
    let offsets: Vec<usize> = match new.len() - old.len() {
        added @ ..64 => (0..=added).filter(|&offset| new[offset..].starts_with(old)).collect(),
        _ => occurrences(new, old).collect(),
    };
    let mut last = None;
    for start in starts {
        let around = offsets.iter().filter_map(|offset| start.checked_sub(*offset));
        last = Some(around.filter(|&at| text[at..].starts_with(new)).find_map(&applied)?);
    }
    last
}
