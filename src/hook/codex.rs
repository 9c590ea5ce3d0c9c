//! What Codex's `apply_patch` makes of a text.
//!
//! Invariant: this follows Codex, not editgate's matcher. The first match after the hunk before
//! wins. Context stays as the file has it, and new lines are written as the patch has them, however
//! the old ones were indented.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::event::Change;
use crate::model::{Action, Input, Operation};
use crate::patch;
use crate::text::align;

pub struct Hunk {
    pub path: PathBuf,
    anchors: Vec<String>,
    old: String,
    new: String,
    at_end: bool,
}

/// What the patch does. Codex refuses one that is malformed by itself, and says why.
pub fn changes(patch: &str, cwd: &Path) -> Vec<Change> {
    let Ok(Input::Request(request)) = patch::parse(patch.as_bytes()) else { return Vec::new() };
    let change = |Operation { path, action, controls }: Operation| {
        let (path, place) = (cwd.join(path), controls.hunk.unwrap_or_default());
        Some(match action {
            Action::Create { new_text, .. } => Change::Write { path, content: new_text },
            Action::Delete { .. } => Change::Delete { path },
            Action::Move { to } => Change::Move { path, to: cwd.join(to) },
            Action::Replace { old_text: old, new_text: new } => {
                Change::Hunk(Hunk { path, anchors: place.anchors, old, new, at_end: place.at_end })
            }
            _ => return None,
        })
    };
    request.edits.into_iter().filter_map(change).collect()
}

impl Hunk {
    /// The text with this hunk made at or after the offset `cursor`, which moves past it.
    pub fn apply(&self, mut text: String, cursor: &mut usize) -> Option<String> {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        for anchor in &self.anchors {
            *cursor = seek(&text, *cursor, anchor)?.end;
        }
        if self.old.is_empty() {
            return Some(text + &self.new);
        }
        let find = |old: &str| {
            let last_lines = text.rmatch_indices('\n').nth(old.lines().count());
            let from = if self.at_end { last_lines.map_or(0, |(at, _)| at + 1) } else { *cursor };
            seek(&text, from, old)
        };
        let (place, old, new) = match find(&self.old) {
            Some(place) => (place, self.old.as_str(), self.new.as_str()),
            // A last empty line may stand for the end of the file.
            None => {
                let old = without_empty_line(&self.old)?;
                (find(old)?, old, without_empty_line(&self.new).unwrap_or(&self.new))
            }
        };
        let new = with_own_context(&text[place.clone()], old, new);
        *cursor = place.start + new.len();
        text.replace_range(place, &new);
        Some(text)
    }

    /// The text that `text` was, if this hunk's result can be found in it beyond doubt.
    pub fn reverse(&self, text: &str) -> Option<String> {
        (!self.new.is_empty() && text.matches(&self.new).count() == 1).then(|| text.replace(&self.new, &self.old))
    }
}

/// `new`, with the lines that it shares with `old` as `found` has them.
fn with_own_context(found: &str, old: &str, new: &str) -> String {
    let [mut lines, old, new] = [found, old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    for block in align(&old, &new).into_iter().rev() {
        lines.splice(block.old, new[block.new].iter().copied());
    }
    lines.concat()
}

fn without_empty_line(lines: &str) -> Option<&str> {
    lines.strip_suffix('\n').filter(|rest| rest.is_empty() || rest.ends_with('\n'))
}

/// The first lines from the offset `from` that are `wanted`, by the strictest comparison that finds any.
fn seek(text: &str, from: usize, wanted: &str) -> Option<Range<usize>> {
    let comparisons: [fn(&str, &str) -> bool; 4] = [
        |a, b| a == b,
        |a, b| a.trim_end() == b.trim_end(),
        |a, b| a.trim() == b.trim(),
        |a, b| a.trim().chars().map(plain).eq(b.trim().chars().map(plain)),
    ];
    let rest = text.get(from..)?;
    comparisons.into_iter().find_map(|is_same| {
        let mut starts = std::iter::once(0).chain(rest.match_indices('\n').map(|(at, _)| at + 1));
        starts.find_map(|start| {
            let mut lines = rest[start..].split_terminator('\n');
            let length = wanted.lines().try_fold(0, |length, wanted| {
                lines.next().filter(|line| is_same(line, wanted)).map(|line| length + line.len() + 1)
            })?;
            Some(from + start..from + start + length)
        })
    })
}

fn plain(c: char) -> char {
    match c {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{2018}'..='\u{201B}' => '\'',
        '\u{201C}'..='\u{201F}' => '"',
        _ if c.is_whitespace() && !c.is_ascii() => ' ',
        _ => c,
    }
}
