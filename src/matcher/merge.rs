//! Carries the change from `old_text` to `new_text` over to the file's version of `old_text`.
//!
//! Invariant: lines that the edit leaves alone come from the file, and new lines are indented by
//! the one mapping that explains the matched ones.

use std::collections::HashMap;
use std::ops::Range;

use super::indent::{Mapping, Unit, lead};
use super::likeness::{Signature, pair_up};
use super::merge_line::{is_same, merge_line};
use crate::text::words::{is_solid, skip_spacing, skip_spacing_back};
use crate::text::{Block, align, ends_line, line_start, starts_line};

/// How much of the file on each side shows its unit of indentation.
pub const NEIGHBOURHOOD: usize = 4000;
const MOST_PAIRINGS: usize = 250_000;
const LEAST_LIKENESS: f32 = 0.3;

/// Why a change does not carry over.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Conflict {
    #[error("old_text is nested differently from the file, so the new lines have no certain indentation")]
    Nesting,
    #[error("the text to delete is only there at another indentation, and may be a lookalike")]
    ShiftedDeletion,
    #[error("the words being changed are not what old_text says they are")]
    Drift,
}

/// The stretch of `text` around `place`, which runs from word to word, and its new content.
pub fn merge(
    text: &[u8],
    place: &Range<usize>,
    old: &[u8],
    new: &[u8],
    whole_lines: bool,
) -> Result<(Range<usize>, Vec<u8>), Conflict> {
    let [old, new] = [old, new].map(split);
    let first = old.iter().position(|line| is_solid(line)).unwrap_or(0);
    let margin = skip_spacing_back(text, place.start);
    let end = region_end(text, place.end, &old);
    let quoted: Vec<&[u8]> = old.iter().copied().filter(|line| is_solid(line)).collect();
    let found: Vec<&[u8]> = split(&text[margin..place.end]).into_iter().filter(|line| is_solid(line)).collect();
    if quoted.len() != found.len() {
        return Err(Conflict::Drift);
    }
    let pairs: Vec<_> = quoted.iter().zip(&found).map(|(quoted, found)| (lead(quoted), lead(found))).collect();
    let unit = Unit::of(&text[margin.saturating_sub(NEIGHBOURHOOD)..text.len().min(end + NEIGHBOURHOOD)]);

    // The first line is either a line with its indentation, or a fragment that starts where it is.
    let (quoted_lead, real_lead) = pairs[0];
    let is_bare = quoted.len() == 1 && first == 0 && quoted_lead.is_empty() && !whole_lines && !real_lead.is_empty();
    let is_line = starts_line(text, margin) && !is_bare;
    let as_line = is_line.then(|| Mapping::learn(&pairs, [&old, &new], unit)).flatten();
    let may_be_fragment = !is_line
        || first == 0 && quoted.len() > 1 && real_lead.len() > quoted_lead.len() && real_lead.ends_with(quoted_lead);
    let as_fragment = may_be_fragment.then(|| Mapping::learn(&pairs[1..], [&old[1..], &new[1..]], unit)).flatten();
    let (mapping, start, is_fragment) = match (as_line, as_fragment.filter(|mapping| !is_line || mapping.keeps_depth()))
    {
        (Some(line), fragment)
            if fragment
                .as_ref()
                .is_none_or(|other| !other.is_identity() && line.misfits(&new) <= other.misfits(&new[1..])) =>
        {
            (
                line,
                region_start(text, margin, first, !whole_lines && new == [b""] && !old[old.len() - 1].is_empty()),
                false,
            )
        }
        (_, Some(fragment)) if real_lead.ends_with(quoted_lead) => (fragment, place.start - quoted_lead.len(), true),
        (_, Some(fragment)) => (fragment, margin, true),
        _ => return Err(Conflict::Nesting),
    };
    // Deleting a line but for its indentation would add that to the next line.
    let strands_indent = starts_line(text, margin) && starts_line(text, end);
    if !new.iter().any(|line| is_solid(line))
        && (!mapping.proves_depth() || is_fragment && (whole_lines || strands_indent))
    {
        return Err(Conflict::ShiftedDeletion);
    }
    let real = split(&text[start..end]);
    let merger = Merger { twins: twins(&old, &real), old: &old, new: &new, real: &real, mapping, is_fragment };
    Ok((start..end, merger.lines()?.join(&b'\n')))
}

fn split(text: &[u8]) -> Vec<&[u8]> {
    text.split(|&byte| byte == b'\n').collect()
}

/// Takes in the blank lines that `old` starts with, as far as the file has them.
fn region_start(text: &[u8], mut start: usize, blank_lines: usize, deletes_by_newline_above: bool) -> usize {
    for _ in usize::from(deletes_by_newline_above)..blank_lines {
        if start > 0 && starts_line(text, skip_spacing_back(text, start - 1)) {
            start = line_start(text, start - 1);
        }
    }
    start.saturating_sub(usize::from(deletes_by_newline_above && blank_lines > 0))
}

/// Takes in the spacing and the blank lines that `old` ends with, as far as the file has them.
fn region_end(text: &[u8], mut end: usize, old: &[&[u8]]) -> usize {
    let last = old[old.len() - 1];
    for _ in old.iter().rev().take_while(|line| !is_solid(line)) {
        let next = skip_spacing(text, end);
        if text.get(next) == Some(&b'\n') {
            end = next + 1;
        }
    }
    let spaced = skip_spacing(text, end);
    let takes_spacing = skip_spacing_back(last, last.len()) < last.len() || is_solid(last) && ends_line(text, spaced);
    if takes_spacing { spaced } else { end }
}

/// The file's line for each quoted one. A blank line that the file lacks has none.
fn twins(old: &[&[u8]], real: &[&[u8]]) -> Vec<Option<usize>> {
    let mut twins = vec![None; old.len()];
    let mut next = 0;
    for (twin, line) in twins.iter_mut().zip(old) {
        if is_solid(line) {
            next += real[next..].iter().take_while(|line| !is_solid(line)).count();
        } else if next + 1 >= real.len() || is_solid(real[next]) {
            continue;
        }
        *twin = Some(next);
        next += 1;
    }
    // What follows the last newline is the start of the next line, on both sides.
    if next < real.len() {
        twins[old.len() - 1] = Some(real.len() - 1);
    }
    twins
}

struct Merger<'a> {
    old: &'a [&'a [u8]],
    new: &'a [&'a [u8]],
    real: &'a [&'a [u8]],
    twins: Vec<Option<usize>>,
    mapping: Mapping<'a>,
    is_fragment: bool,
}

/// The fate of one line.
#[derive(Clone, Copy)]
enum Step {
    Keep(usize),
    Change(usize, usize),
    Remove(usize),
    Add(usize),
}

impl Merger<'_> {
    fn lines(&self) -> Result<Vec<Vec<u8>>, Conflict> {
        let steps = self.steps();
        if self.is_indented_already(&steps) {
            return Err(Conflict::Nesting);
        }
        let mut removed = HashMap::new();
        for &step in &steps {
            if let Step::Remove(line) = step
                && let Some(twin) = self.twins[line]
            {
                if !is_same(self.old[line], self.real[twin]) {
                    return Err(Conflict::Drift);
                }
                removed.insert(core(self.old[line]), core(self.real[twin]));
            }
        }
        let mut lines: Vec<Vec<u8>> = Vec::new();
        let mut unread = 0;
        let mut is_removing = false;
        for (position, &step) in steps.iter().enumerate() {
            // Blank lines that were not quoted stay, unless the lines on both sides of them go.
            let reached = match step {
                Step::Keep(line) | Step::Change(line, _) | Step::Remove(line) => self.twins[line],
                Step::Add(_) => self.heads_next_line(&steps, position),
            };
            if let Some(twin) = reached {
                if !(is_removing && matches!(step, Step::Remove(_))) {
                    lines.extend(self.real[unread..twin].iter().map(|line| line.to_vec()));
                }
                unread = twin + usize::from(!matches!(step, Step::Add(_)));
            }
            is_removing = matches!(step, Step::Remove(_));
            match (step, reached) {
                (Step::Keep(_), Some(twin)) => lines.push(self.real[twin].to_vec()),
                (Step::Change(from, to), Some(twin)) => lines.push(self.changed(from, to, twin)?),
                (Step::Add(to), _) => {
                    // A line that only moves keeps the file's spelling.
                    let content = removed.get(core(self.new[to])).copied().unwrap_or(core(self.new[to]));
                    lines.push([&self.indent(to)?, content, trail(self.new[to])].concat());
                }
                _ => {}
            }
        }
        Ok(lines)
    }

    /// New lines next to unquoted blank ones go with the line below if they are a decorator or a
    /// comment, or are indented like it and unlike the line above. Gives that line in the file.
    fn heads_next_line(&self, steps: &[Step], position: usize) -> Option<usize> {
        let (Step::Keep(above), Step::Add(added)) = (steps[position.checked_sub(1)?], steps[position]) else {
            return None;
        };
        let below = self.old.get(above + 1).filter(|line| is_solid(line))?;
        let is_heading = matches!(core(self.new[added]), [b'@' | b'#', ..] | [b'/', b'/' | b'*', ..]);
        let heads = is_solid(self.new[added])
            && lead(self.new[added]) == lead(below)
            && (is_heading || lead(below) != lead(self.old[above]));
        self.twins[above + 1].filter(|_| heads)
    }

    /// Whether `new`, unlike `old`, has the file's own indentation. Then it may or may not mean to
    /// indent further.
    fn is_indented_already(&self, steps: &[Step]) -> bool {
        let leads = |from: usize, new: &[u8]| {
            Some([self.old[from], self.real[self.twins[from]?], new].map(|line| lead(line).to_vec()))
        };
        let pairs: Vec<_> = steps
            .iter()
            .filter_map(|&step| match step {
                Step::Keep(line) if is_solid(self.old[line]) => leads(line, self.old[line]),
                Step::Change(from, to) => leads(from, self.new[to]),
                _ => None,
            })
            .collect();
        let shallowest = pairs.iter().map(|[_, real, _]| real.len()).min().unwrap_or(0);
        pairs.iter().all(|[_, real, new]| real == new)
            && pairs.iter().any(|[old, _, new]| old != new)
            && self.new.iter().all(|line| !is_solid(line) || lead(line).len() >= shallowest)
    }

    fn steps(&self) -> Vec<Step> {
        let mut steps = Vec::new();
        let mut kept = 0;
        for block in align(self.old, self.new) {
            steps.extend((kept..block.old.start).map(Step::Keep));
            let (mut from, mut to) = (block.old.start, block.new.start);
            for pair in self.rewritten_lines(&block).into_iter().map(Some).chain([None]) {
                let (next_from, next_to) = pair.unwrap_or((block.old.end, block.new.end));
                steps.extend((from..next_from).map(Step::Remove).chain((to..next_to).map(Step::Add)));
                steps.extend(pair.map(|(from, to)| Step::Change(from, to)));
                (from, to) = (next_from + 1, next_to + 1);
            }
            kept = block.old.end;
        }
        steps.extend((kept..self.old.len()).map(Step::Keep));
        steps
    }

    /// The old and new lines of `block` that are versions of each other.
    fn rewritten_lines(&self, block: &Block) -> Vec<(usize, usize)> {
        let solid =
            |lines: &[&[u8]], range: &Range<usize>| range.clone().filter(|&i| is_solid(lines[i])).collect::<Vec<_>>();
        let (from, to) = (solid(self.old, &block.old), solid(self.new, &block.new));
        if from.len() * to.len() <= 1 || from.len() * to.len() > MOST_PAIRINGS {
            return from.into_iter().zip(to).collect();
        }
        let signed =
            |lines: &[&[u8]], picked: &[usize]| picked.iter().map(|&i| Signature::of(lines[i])).collect::<Vec<_>>();
        let (before, after) = (signed(self.old, &from), signed(self.new, &to));
        let pairs =
            pair_up(from.len(), to.len(), 0.0, |row, column| before[row].likeness(after[column]) - LEAST_LIKENESS);
        pairs.into_iter().map(|(row, column)| (from[row], to[column])).collect()
    }

    fn changed(&self, from: usize, to: usize, twin: usize) -> Result<Vec<u8>, Conflict> {
        let (old, new, real) = (self.old[from], self.new[to], self.real[twin]);
        let content = merge_line(core(old), core(new), core(real)).ok_or(Conflict::Drift)?;
        let keeps_place = lead(old) == lead(new) && (!self.is_fragment || (from == 0) == (to == 0));
        let indent = if keeps_place { lead(real).to_vec() } else { self.indent(to)? };
        Ok([&indent, &content, trail(if trail(old) == trail(new) { real } else { new })].concat())
    }

    fn indent(&self, to: usize) -> Result<Vec<u8>, Conflict> {
        let indent = lead(self.new[to]);
        match to {
            0 if self.is_fragment => Ok(if indent == lead(self.old[0]) { lead(self.real[0]) } else { indent }.to_vec()),
            _ if is_solid(self.new[to]) => self.mapping.apply(indent).ok_or(Conflict::Nesting),
            _ if indent.is_empty() => Ok(Vec::new()),
            _ => Ok(self.mapping.apply(indent).unwrap_or_default()),
        }
    }
}

/// A line without the spacing at its ends.
fn core(line: &[u8]) -> &[u8] {
    &line[lead(line).len()..line.len() - trail(line).len()]
}

/// The spacing after a line's last word.
fn trail(line: &[u8]) -> &[u8] {
    &line[skip_spacing_back(line, line.len()).max(lead(line).len())..]
}
