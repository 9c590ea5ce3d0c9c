//! Indents a new definition to fit where the old one was.
//!
//! Invariant: only indentation changes, and a string whose value is data ends up either as it was
//! sent or as the file had it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::outline::Outline;
use crate::structure::lines::indent_of;

/// A definition in its text.
pub struct Written<'o, 't> {
    pub outline: &'o Outline<'t>,
    pub span: Range<usize>,
}

impl<'t> Written<'_, 't> {
    /// Where each line but the first starts.
    fn later_lines(&self) -> impl Iterator<Item = usize> {
        let text = &self.outline.text[self.span.clone()];
        memchr::memchr_iter(b'\n', text).map(|newline| self.span.start + newline + 1)
    }

    /// The indentation and the text of each later line that shows how the code is nested.
    fn code_lines(&self) -> impl Iterator<Item = (&'t str, &'t [u8])> {
        let outline = self.outline;
        self.later_lines().filter_map(move |start| {
            let (indent, content) = (outline.lines.indent(start), outline.lines.content(start));
            let is_comment = outline.comment_around(start + indent.len()).is_some();
            let is_code = !content.is_empty() && !is_comment && outline.string_around(start).is_none();
            is_code.then_some((indent, content))
        })
    }

    /// The least indentation of a later line that is inside the definition's brackets.
    fn body_indent(&self) -> Option<usize> {
        self.code_lines().filter(|(_, content)| !frames(content)).map(|(indent, _)| indent.len()).min()
    }

    /// One level of indentation below `base`.
    fn unit(&self, base: &str) -> Option<&'t str> {
        let steps = self.code_lines().filter_map(|(indent, _)| indent.strip_prefix(base));
        steps.filter(|step| !step.is_empty()).min_by_key(|step| step.len())
    }

    /// Whether the indentation agrees that the definition is all of `span` and no more.
    pub fn is_well_framed(&self) -> bool {
        let (lines, text) = (&self.outline.lines, self.outline.text);
        let base = lines.indent(self.span.start).len();
        let rest = Written { outline: self.outline, span: lines.end(self.span.end)..text.len() };
        let continues =
            |(indent, content): (&str, &[u8])| indent.len() > base || (indent.len() == base && frames(content));
        self.code_lines().all(continues) && !rest.code_lines().next().is_some_and(continues)
    }
}

/// Whether a line closes or opens the body of the definition above it.
fn frames(content: &[u8]) -> bool {
    content.starts_with(b"</") || content == b"where" || content.first().is_some_and(|first| b")]}{>".contains(first))
}

/// Maps the indentation of a new definition to that of the old.
pub struct Fit<'o, 't> {
    new: &'o Outline<'t>,
    from: &'t str,
    to: &'t str,
    /// The levels of the new text and of the file, where one has tabs and the other spaces.
    units: Option<(&'t str, &'t str)>,
    /// The strings of more than one line in the old definition.
    old_strings: HashSet<&'t [u8]>,
}

impl<'o, 't> Fit<'o, 't> {
    /// `new` and `old` are the definitions proper, and `start` is where the new text starts.
    pub fn new(new: &Written<'o, 't>, start: usize, old: &Written<'_, 't>) -> Self {
        let to = old.outline.lines.indent(old.span.start);
        let lines = &new.outline.lines;
        let from = match lines.indent(new.span.start) {
            "" if lines.is_one_line(&(start..new.span.start)) => lost_indent(new, old, to),
            indent => indent,
        };
        let file_unit = old.unit(to).or(Some("\t").filter(|_| to.starts_with('\t')));
        let units = new.unit(from).zip(file_unit);
        let units = units.filter(|(new, old)| new.starts_with('\t') != old.starts_with('\t'));
        let strings = &old.outline.verbatim;
        let inside = &strings[strings.partition_point(|string| string.start < old.span.start)..];
        let inside = inside.iter().take_while(|string| string.start < old.span.end);
        let old_strings = inside.map(|string| &old.outline.text[string.clone()]).collect();
        Self { new: new.outline, from, to, units, old_strings }
    }

    /// The new text in `range`, with each line but the first indented to fit.
    pub fn apply(&self, range: Range<usize>) -> Vec<u8> {
        let mut verdicts = HashMap::new();
        self.shifted(range, |line| {
            self.new.string_around(line).is_none_or(|(span, is_prose)| {
                *verdicts.entry(span.start).or_insert_with(|| self.string_moves(span, is_prose))
            })
        })
    }

    fn shifted(&self, range: Range<usize>, mut moves: impl FnMut(usize) -> bool) -> Vec<u8> {
        let mut fitted = Vec::with_capacity(range.len());
        let mut at = range.start;
        for start in (Written { outline: self.new, span: range.clone() }).later_lines() {
            if !self.new.lines.content(start).is_empty() && moves(start) {
                let indent = indent_of(&self.new.text[start..range.end]);
                fitted.extend(&self.new.text[at..start]);
                fitted.extend(self.mapped(indent).as_bytes());
                at = start + indent.len();
            }
        }
        fitted.extend(&self.new.text[at..range.end]);
        fitted
    }

    /// A string moves if that gives back one that the old definition has, since it was then only
    /// dedented with the code around it.
    fn string_moves(&self, span: Range<usize>, is_prose: bool) -> bool {
        let is_old = |text: &[u8]| self.old_strings.contains(text);
        !is_old(&self.new.text[span.clone()])
            && (is_old(&self.shifted(span.clone(), |_| true)) || (is_prose && self.is_aligned(span)))
    }

    /// Whether a docstring is indented with the code around it, and so should move with it.
    fn is_aligned(&self, span: Range<usize>) -> bool {
        let lines = &self.new.lines;
        let opening = lines.indent(span.start).len();
        let string = Written { outline: self.new, span };
        let written = string.later_lines().filter(|&start| !lines.content(start).is_empty());
        written.map(|start| lines.indent(start).len()).min() == Some(opening)
    }

    fn mapped(&self, indent: &str) -> String {
        let Some(mut rest) = indent.strip_prefix(self.from) else {
            // A line that is shallower than the first stays so by as much.
            let shortfall = self.from.len().saturating_sub(indent.len());
            let kept = &self.to[..self.to.len().saturating_sub(shortfall)];
            return if shortfall == 0 { indent } else { kept }.to_owned();
        };
        let mut mapped = self.to.to_owned();
        while let Some((deeper, unit)) = self.units.and_then(|(new, old)| Some((rest.strip_prefix(new)?, old))) {
            mapped += unit;
            rest = deeper;
        }
        mapped + rest
    }
}

/// The indentation that a first line with none stands for. Text that was copied from its first
/// word has lost it there and kept it on the other lines.
fn lost_indent<'t>(new: &Written<'_, 't>, old: &Written<'_, 't>, target: &'t str) -> &'t str {
    let ends_at_target = |written: &Written| written.code_lines().last().is_some_and(|(indent, _)| indent == target);
    // Some files do not indent a body, and then only its closing line shows where it stands.
    let may_be_flush = ends_at_target(old) && ends_at_target(new);
    let fits_as_it_is = new.code_lines().all(|(indent, content)| {
        indent.strip_prefix(target).is_some_and(|step| !step.is_empty() || frames(content) || may_be_flush)
    });
    let fits_shifted = new.body_indent().is_some_and(|body| old.body_indent() == Some(target.len() + body));
    if fits_as_it_is && !fits_shifted { target } else { "" }
}
