//! The lines that a hunk says it is below, and the doubt that they cast on a match.

use std::ops::Range;

use bstr::ByteSlice;

use super::Resolver;
use crate::model::{Code, Hunk, Refusal};
use crate::text::excerpt::clip;
use crate::text::words::{is_word, starts_word};
use crate::text::{indentation, is_blank, line_start, starts_line};

/// So many lines that are not blank prove a place, whatever the anchor says.
const TELLING_LINES: usize = 3;

impl Resolver<'_> {
    /// The lines that the innermost anchor may be: for each place of the outermost, the first
    /// place of each further one after it.
    pub(super) fn anchors(&self, hunk: &Hunk) -> Vec<Range<usize>> {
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

    /// Where the section that starts with `line` ends, or else `limit`: at the next line that is no
    /// deeper and starts with a word.
    pub(super) fn section_end(&self, line: &Range<usize>, limit: usize) -> usize {
        let depth = indentation(&self.text[line.clone()]).len();
        let is_inside = |line: &&[u8]| indentation(line).len() > depth || !starts_word(line.trim_ascii_start());
        let below = self.text[line.end..limit.max(line.end)].lines_with_terminator();
        line.end + below.take_while(is_inside).map(<[u8]>::len).sum::<usize>()
    }

    /// Refuses a `place` outside the anchor's section, if the anchor leads to something like it: the
    /// same text at another indentation, or the new text, if the hunk is sent twice.
    pub(super) fn refuse_lookalike(
        &self,
        anchor: &Range<usize>,
        place: &Range<usize>,
        old: &[u8],
        new: &[u8],
    ) -> Result<(), Refusal> {
        let nearer = if place.end <= anchor.start {
            anchor.start..self.text.len()
        } else if self.section_end(anchor, place.start) < place.start {
            let mut copies = self.text[anchor.start..place.start].find_iter(new).map(|at| anchor.start + at);
            let is_telling = !is_blank(new) && !old.contains_str(new);
            if let Some(at) = is_telling.then(|| copies.find(|&at| starts_line(self.text, at))).flatten() {
                return Err(self.already_applied(&(at..at + new.len())));
            }
            anchor.start..place.start
        } else {
            return Ok(());
        };
        let Some(other) = self.matcher.first_lines_in(nearer, old) else { return Ok(()) };
        let mut places = [place.clone(), other];
        places.sort_by_key(|place| place.start);
        let message = "its anchor leads to text with other spacing, and it is exact only elsewhere; quote it exactly";
        Err(self.listing(Code::Ambiguous, message.into(), &places))
    }

    /// Refuses the `place` of a short hunk if none of the `lines` that its anchor may be leads there.
    pub(super) fn refuse_unanchored(
        &self,
        hunk: &Hunk,
        lines: &[Range<usize>],
        place: &Range<usize>,
        old: &[u8],
        new: &[u8],
    ) -> Result<(), Refusal> {
        if old.lines().filter(|line| !is_blank(line)).nth(TELLING_LINES - 1).is_some() {
            return Ok(());
        }
        let depth = |offset: usize| indentation(&self.text[line_start(self.text, offset)..]).len();
        // A decorator, say.
        let leads_up_to = |line: &Range<usize>| {
            is_blank(&self.text[place.end..line.start]) && depth(place.start) == depth(line.start)
        };
        let is_past = |line: &Range<usize>| {
            let end = self.section_end(line, place.start);
            end < place.start && !is_blank(&self.text[line.end..end])
        };
        let anchor = || clip(hunk.anchors.join("`, then `").as_bytes(), 120);
        let doubt = match lines {
            [] if !hunk.has_label && !self.is_named_above(hunk, place) => {
                format!("and the anchor `{}` is not in the file", anchor())
            }
            [first, ..] if first.start >= place.end && !leads_up_to(first) => {
                format!("above the anchor `{}`", anchor())
            }
            // A deletion that is sent twice leaves no new text to show it.
            [only] if is_blank(new) && is_past(only) => format!("past the end of `{}`", anchor()),
            _ => return Ok(()),
        };
        let line = self.lines().number(place.start);
        let message = format!("its text is at line {line}, {doubt}; if that is the place, leave the anchor out");
        Err(Refusal::new(Code::NotFound, message).at([line]))
    }

    /// Whether a section that holds `place` has the name in a misquoted anchor, as in `def total(...)`.
    fn is_named_above(&self, hunk: &Hunk, place: &Range<usize>) -> bool {
        fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
            text.split(|&byte| !is_word(byte)).filter(|word| !word.is_empty())
        }
        let head = hunk.anchors.last().and_then(|anchor| anchor.split(['(', '<', '=']).next());
        let Some(name) = head.and_then(|head| words(head.as_bytes()).last()) else { return false };
        let mut depth = usize::MAX;
        let above = self.text[..place.end].lines().rev().filter(|line| starts_word(line.trim_ascii_start()));
        for line in above {
            if indentation(line).len() < depth {
                depth = indentation(line).len();
                let is_named = words(line).any(|word| word == name);
                if is_named || depth == 0 {
                    return is_named;
                }
            }
        }
        false
    }
}
