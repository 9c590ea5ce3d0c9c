//! How an edit's indentation maps to the file's.
//!
//! Invariant: a mapping explains every matched line. Where none does, there is no mapping, and the
//! edit is refused rather than nested by guesswork.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use crate::text::words::skip_spacing;
use crate::text::{indentation, is_blank};

const WIDTHS: [usize; 4] = [4, 2, 8, 3];

/// One level of indentation.
#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Tab,
    Spaces(usize),
}

impl Unit {
    /// The most common step by which the lines of `text` go deeper.
    pub fn of(text: &[u8]) -> Option<Self> {
        let mut counts = [0_usize; 9];
        let mut above: &[u8] = &[];
        for indent in text.lines().filter(|line| !is_blank(line)).map(indentation) {
            match indent.strip_prefix(above) {
                Some([b'\t', ..]) => counts[0] += 1,
                Some(step) if (2..=8).contains(&step.len()) => counts[step.len()] += 1,
                _ => {}
            }
            above = indent;
        }
        let width = (0..counts.len()).rev().max_by_key(|&width| counts[width]).filter(|&width| counts[width] > 0)?;
        Some(if width == 0 { Self::Tab } else { Self::Spaces(width) })
    }
}

#[derive(Clone, Copy)]
enum Rule<'a> {
    /// The edit's lines have `strip` where the file's have `add`. One of the two is empty.
    Shift { strip: &'a [u8], add: &'a [u8] },
    /// After `shift` columns are added, every `from` columns of the edit are one `to` of the file.
    Width { from: usize, to: Unit, shift: isize },
}

/// The indentation of the file for each indentation of the edit.
pub struct Mapping<'a> {
    seen: BTreeMap<&'a [u8], &'a [u8]>,
    rule: Rule<'a>,
}

impl<'a> Mapping<'a> {
    /// Learns from `pairs` of the edit's and the file's indentation. The edit's `lines` and the
    /// file's `unit` choose among rules that fit equally.
    pub fn learn(pairs: &[(&'a [u8], &'a [u8])], lines: [&[&[u8]]; 2], unit: Option<Unit>) -> Option<Self> {
        let seen: BTreeMap<_, _> = pairs.iter().copied().collect();
        if pairs.iter().any(|(edit, file)| seen[edit] != *file) {
            return None;
        }
        if pairs.iter().all(|(edit, file)| edit == file) {
            return Some(Self { seen, rule: Rule::Shift { strip: &[], add: &[] } });
        }
        let edit_tabs = lines.iter().copied().flatten().any(|line| lead(line).contains(&b'\t'));
        let file_tabs = seen.values().any(|file| file.contains(&b'\t'))
            || seen.values().all(|file| file.is_empty()) && unit == Some(Unit::Tab);
        let width = || {
            best_width(&seen, lines, if file_tabs { Some(Unit::Tab) } else { unit.filter(|unit| *unit != Unit::Tab) })
        };
        let rule = if edit_tabs == file_tabs {
            let opening = steps(lines[1], 8).filter(|(above, _)| opens_block(above)).map(|(_, step)| step).min();
            match (rescaled(&seen, opening, unit), rescaled(&seen, step_out(&seen, lines[1]), unit)) {
                // One step of the edit's own, or several of the file's.
                (None, Some(Rule::Width { from, to: Unit::Spaces(to), .. })) if from % to == 0 => None,
                (inward, outward) => inward.or(outward).or_else(|| shift(&seen)).or_else(width),
            }
        } else {
            width().or_else(|| shift(&seen))
        }?;
        Some(Self { seen, rule })
    }

    /// Whether the edit is indented exactly as the file is.
    pub fn is_identity(&self) -> bool {
        matches!(self.rule, Rule::Shift { strip: [], add: [] })
    }

    /// Whether the edit is nested as deeply as the file, however each spells it.
    pub fn keeps_depth(&self) -> bool {
        self.is_identity() || matches!(self.rule, Rule::Width { shift: 0, .. })
    }

    /// Whether the matched lines show that they are not a lookalike at another depth.
    pub fn proves_depth(&self) -> bool {
        self.is_identity() || self.keeps_depth() && self.seen.len() > 1
    }

    /// How many of `lines` fall between two of the file's levels.
    pub fn misfits(&self, lines: &[&[u8]]) -> usize {
        self.rule.misfits(lines)
    }

    /// The file's indentation for `indent`, unless that would be left of the margin.
    pub fn apply(&self, indent: &[u8]) -> Option<Vec<u8>> {
        if let Some(file) = self.seen.get(indent) {
            return Some(file.to_vec());
        }
        match self.rule {
            Rule::Shift { strip, add } => Some([add, indent.strip_prefix(strip)?].concat()),
            Rule::Width { from, to, shift } => {
                let columns = columns(indent, from).checked_add_signed(shift)?;
                let (levels, rest) = (columns / from, columns % from);
                Some(match to {
                    Unit::Tab => [b"\t".repeat(levels), b" ".repeat(rest)].concat(),
                    Unit::Spaces(to) => b" ".repeat(levels * to + if rest < to { rest } else { rest * to / from }),
                })
            }
        }
    }
}

impl Rule<'_> {
    fn misfits(self, lines: &[&[u8]]) -> usize {
        let Self::Width { from, shift, .. } = self else { return 0 };
        // One column over is the usual place of a doc comment's stars.
        let misfits =
            |line: &&&[u8]| columns(lead(line), from).checked_add_signed(shift).is_none_or(|at| at % from > 1);
        lines.iter().filter(|line| !is_blank(line)).filter(misfits).count()
    }
}

/// The spacing that `line` starts with.
pub fn lead(line: &[u8]) -> &[u8] {
    &line[..skip_spacing(line, 0)]
}

fn columns(indent: &[u8], tab: usize) -> usize {
    indent.chars().map(|c| if c == '\t' { tab } else { 1 }).sum()
}

fn shift<'a>(seen: &BTreeMap<&'a [u8], &'a [u8]>) -> Option<Rule<'a>> {
    let (&edit, &file) = seen.first_key_value()?;
    let (strip, add) = match file.strip_suffix(edit) {
        Some(add) => (&[][..], add),
        None => (edit.strip_suffix(file)?, &[][..]),
    };
    let fits = |(edit, file): (&&[u8], &&[u8])| {
        edit.strip_prefix(strip).is_some_and(|rest| file.strip_prefix(add) == Some(rest))
    };
    seen.iter().all(fits).then_some(Rule::Shift { strip, add })
}

/// One matched level fits a shift and another width alike. It is the width only if the edit takes a
/// `step` of its own, and is as many of its steps deep as the file is.
fn rescaled<'a>(seen: &BTreeMap<&[u8], &[u8]>, step: Option<usize>, unit: Option<Unit>) -> Option<Rule<'a>> {
    let (Some(Unit::Spaces(to)), Some(from), 1) = (unit, step, seen.len()) else { return None };
    let (edit, file) = seen.first_key_value()?;
    let is_scaled = WIDTHS.contains(&from) && edit.len() % from == 0 && edit.len() / from * to == file.len();
    is_scaled.then_some(Rule::Width { from, to: Unit::Spaces(to), shift: 0 })
}

fn opens_block(line: &[u8]) -> bool {
    matches!(line.trim_ascii_end(), [.., b'{' | b'[' | b'>'] | [.., b')' | b'a'..=b'z', b':'])
}

/// The smallest step between the levels of the `new` lines and the matched one, if any is outside it.
fn step_out(seen: &BTreeMap<&[u8], &[u8]>, new: &[&[u8]]) -> Option<usize> {
    let matched = seen.first_key_value()?.0.len();
    let depths = new.iter().filter(|line| !is_blank(line)).map(|line| lead(line).len());
    let levels: BTreeSet<_> = depths.chain([matched]).collect();
    let steps = levels.iter().zip(levels.iter().skip(1)).map(|(outer, inner)| inner - outer);
    steps.min().filter(|_| levels.first() < Some(&matched))
}

/// Each step deeper by two columns or more, with the line above it.
fn steps<'a>(lines: &'a [&'a [u8]], tab: usize) -> impl Iterator<Item = (&'a [u8], usize)> {
    let solid = lines.iter().filter(|line| !is_blank(line));
    solid.clone().zip(solid.skip(1)).filter_map(move |(above, line)| {
        columns(lead(line), tab)
            .checked_sub(columns(lead(above), tab))
            .filter(|&step| step > 1)
            .map(|step| (*above, step))
    })
}

fn best_width<'a>(seen: &BTreeMap<&[u8], &[u8]>, lines: [&[&[u8]]; 2], unit: Option<Unit>) -> Option<Rule<'a>> {
    let units = if unit == Some(Unit::Tab) { vec![Unit::Tab] } else { WIDTHS.map(Unit::Spaces).to_vec() };
    let candidates = WIDTHS.into_iter().flat_map(|from| units.iter().map(move |&to| (from, to)));
    let fitting = candidates.filter_map(|(from, to)| {
        // The file's indentation in the edit's columns: odd spaces as they are, or to scale.
        let depths = |file: &[u8]| match to {
            Unit::Tab => [columns(file, from); 2],
            Unit::Spaces(to) => [file.len() / to * from + file.len() % to, file.len() * from / to],
        };
        let shifts =
            |(edit, file): (&&[u8], &&[u8])| depths(file).map(|depth| depth as isize - columns(edit, from) as isize);
        let shift = shifts(seen.first_key_value()?)[0];
        let rule = Rule::Width { from, to, shift };
        let step = lines.iter().flat_map(|lines| steps(lines, from)).map(|(_, step)| step).min();
        let rank = (rule.misfits(lines[1]), step.is_some_and(|step| step != from), shift != 0, Some(to) != unit);
        seen.iter().all(|pair| shifts(pair).contains(&shift)).then_some((rank, rule))
    });
    fitting.min_by_key(|(rank, _)| *rank).map(|(_, rule)| rule)
}
