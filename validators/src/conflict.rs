//! Finds the markers that a merge left, and checks the text on both sides of them.
//!
//! Invariant: a conflict is one finding, and its markers never surface as syntax errors.

use std::ops::Range;

use crate::registry::Language;
use crate::scan::Scan;
use crate::{Code, Problem, lines};

const MARKER_WIDTH: usize = 7;

/// The marker lines of one conflict. Some are absent where it is half resolved.
#[derive(Default)]
struct Conflict {
    /// `<<<<<<<`, `|||||||`, `=======` and `>>>>>>>`.
    markers: [Option<Range<usize>>; 4],
}

impl Conflict {
    fn present(&self) -> impl Iterator<Item = &Range<usize>> {
        self.markers.iter().flatten()
    }

    fn extent(&self) -> Range<usize> {
        self.present().next().map_or(0, |first| first.start)..self.present().last().map_or(0, |last| last.end)
    }

    fn is_whole(&self) -> bool {
        matches!(self.markers, [Some(_), _, Some(_), Some(_)])
    }

    /// Blanks all but one side.
    fn resolve(&self, text: &mut [u8], keep_ours: bool) {
        let extent = self.extent();
        match &self.markers {
            [Some(open), base, Some(middle), Some(_)] if keep_ours => {
                lines::blank(text, open.clone());
                lines::blank(text, base.as_ref().unwrap_or(middle).start..extent.end);
            }
            [Some(_), _, Some(middle), _] => lines::blank(text, extent.start..middle.end),
            [None, _, Some(_), _] => lines::blank(text, extent),
            _ => {}
        }
        self.present().for_each(|marker| lines::blank(text, marker.clone()));
    }

    fn problem(&self) -> Problem {
        let start = self.extent().start;
        Problem::error(Code::ConflictMarker, start..start + MARKER_WIDTH, "merge conflict marker")
    }
}

/// Which of the four markers `line` is.
fn marker_kind(line: &str) -> Option<usize> {
    let kind = b"<|=>".iter().position(|sign| line.as_bytes().first() == Some(sign))?;
    let width = line.bytes().take_while(|&b| b == line.as_bytes()[0]).count();
    let label = line[width..].trim_end();
    let may_follow = label.is_empty() || (kind != 2 && label.starts_with(' '));
    (width == MARKER_WIDTH && may_follow).then_some(kind)
}

fn find(text: &str) -> Vec<Conflict> {
    if lines::past(text, 0, "<<<<<<<").or_else(|| lines::past(text, 0, ">>>>>>>")).is_none() {
        return Vec::new();
    }
    let mut conflicts = vec![Conflict::default()];
    for (start, line) in lines::with_offsets(text) {
        let Some(kind) = marker_kind(line) else { continue };
        if conflicts.last().is_some_and(|last| last.markers[kind..].iter().any(Option::is_some)) {
            conflicts.push(Conflict::default());
        }
        if let Some(last) = conflicts.last_mut() {
            last.markers[kind] = Some(start..start + line.trim_end().len());
        }
    }
    // A row of equals signs alone underlines a heading, and a SEARCH block is a patch.
    let is_patch = |conflict: &Conflict| text[conflict.extent()].starts_with("<<<<<<< SEARCH");
    conflicts.retain(|c| (c.markers[0].is_some() || c.markers[3].is_some()) && !is_patch(c));
    conflicts
}

/// Parses `text`, or each way of resolving it if it holds conflicts.
pub(crate) fn scan_around(text: &str, language: &Language, parse: impl Fn(&str) -> Scan) -> Scan {
    let conflicts = find(text);
    let mut as_it_is = parse(text);
    if conflicts.is_empty() {
        return as_it_is;
    }
    let is_at_a_marker = |problem: &Problem| {
        let index = conflicts.partition_point(|conflict| conflict.extent().end < problem.range.start);
        conflicts.get(index).is_some_and(|conflict| conflict.extent().start <= problem.range.end)
    };
    let were_read = as_it_is.stopped.is_none_or(|stop| conflicts.iter().all(|c| c.extent().end < stop));
    if were_read && !language.parses_conflict_markers && !as_it_is.problems.iter().any(is_at_a_marker) {
        // They are in a string or a comment, as in the tests of a merge tool.
        let whole = conflicts.iter().filter(|conflict| conflict.is_whole());
        as_it_is.problems.extend(whole.map(|conflict| conflict.problem().into_warning()));
        return as_it_is;
    }
    let mut scan = Scan::default();
    for keep_ours in [true, false] {
        let mut resolved = text.as_bytes().to_vec();
        conflicts.iter().for_each(|conflict| conflict.resolve(&mut resolved, keep_ours));
        scan.absorb(parse(&lines::into_text(resolved)));
    }
    scan.problems.extend(conflicts.iter().map(Conflict::problem));
    scan
}
