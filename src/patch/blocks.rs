//! SEARCH/REPLACE blocks, as Aider, Cline and Roo write them.

use bstr::ByteSlice;

use super::body::operation;
use super::file_name::{Naming, file_name, is_fence};
use super::{Line, refuse_other_patch};
use crate::model::{Action, Hunk, Operation, Result};

/// Each possible divider is one more search of the file.
const MOST_DIVIDERS: usize = 16;

/// The width of the run of one of `signs` that, with `word`, is all of `line`.
fn marker(line: &Line, signs: &[u8], word: &str) -> Option<usize> {
    let text = line.text.trim_ascii();
    let sign = text.first().filter(|sign| signs.contains(sign))?;
    let width = text.iter().take_while(|byte| *byte == sign).count();
    let rest = text[width..].trim_ascii_start().strip_prefix(word.as_bytes())?;
    (width >= 3 && (rest.is_empty() || rest == b">" && !word.is_empty())).then_some(width)
}

fn opener(line: &Line) -> Option<usize> {
    marker(line, b"<-", "SEARCH")
}

fn divider(line: &Line) -> Option<usize> {
    marker(line, b"=", "")
}

fn closer(line: &Line) -> Option<usize> {
    marker(line, b">+", "REPLACE")
}

pub fn starts(line: &Line) -> bool {
    opener(line).is_some()
}

pub fn parse(lines: &[Line], given_path: Option<&str>) -> Result<Vec<Operation>> {
    let mut operations: Vec<Operation> = Vec::new();
    let mut rest = lines;
    loop {
        let (prose, block) = rest.split_at(rest.iter().position(starts).unwrap_or(rest.len()));
        if let Some(stray) = prose.iter().find(|line| closer(line).is_some()) {
            return Err(stray
                .error("this REPLACE marker has no SEARCH marker; if it is text, make the block's own markers wider"));
        }
        refuse_other_patch(prose)?;
        let Some((open, after)) = block.split_first() else { return Ok(operations) };
        let named = given_path.map(|path| Naming { path: path.into(), rivals: Vec::new() });
        let named = named.or_else(|| file_name(prose, operations.last().map(|last| last.path.as_str())));
        let named =
            named.ok_or_else(|| open.error("the block names no file; put the path alone on the line above it"))?;
        let width = opener(open).unwrap_or(0);
        let end = end_of_block(after, width)
            .ok_or_else(|| open.error("this block is cut off before its `>>>>>>> REPLACE`; send it again whole"))?;
        operations.push(translate(named, open, &after[..end], width)?);
        rest = &after[end + 1..];
    }
}

/// A closer as wide as the opener wins. Markers of other widths before it are text.
fn end_of_block(lines: &[Line], width: usize) -> Option<usize> {
    let block = &lines[..lines.iter().position(|line| opener(line) == Some(width)).unwrap_or(lines.len())];
    let own = &block[..block.iter().position(starts).unwrap_or(block.len())];
    // Aider also takes a second divider for the closer.
    let second_divider = || {
        let [_, second] = (0..own.len()).filter(|&at| divider(&own[at]) == Some(width)).collect::<Vec<_>>()[..] else {
            return None;
        };
        own.get(second + 1).map_or(own.len() < lines.len(), is_fence).then_some(second)
    };
    let closed_by =
        |lines: &[Line], fits: &dyn Fn(usize) -> bool| lines.iter().position(|line| closer(line).is_some_and(fits));
    closed_by(block, &|other| other == width).or_else(|| closed_by(own, &|_| true)).or_else(second_divider)
}

fn translate(named: Naming, open: &Line, mut lines: &[Line], width: usize) -> Result<Operation> {
    let (path, mut hunk) = (&named.path, Hunk { other_paths: named.rivals, ..Hunk::default() });
    let mut has_hints = false;
    while let Some(hint) =
        lines.first().filter(|line| line.text.starts_with(b":start_line:") || line.text.starts_with(b":end_line:"))
    {
        let number =
            hint.text.strip_prefix(b":start_line:").and_then(|number| number.trim_ascii().to_str().ok()?.parse().ok());
        hunk.line = number.filter(|&line| line > 0).or(hunk.line);
        (lines, has_hints) = (&lines[1..], true);
    }
    let has_rule = lines.first().is_some_and(|line| line.text.trim_ascii() == b"-------");
    let lines = &lines[usize::from(has_rule && has_hints)..];

    let mut dividers: Vec<usize> = (0..lines.len()).filter(|&at| divider(&lines[at]).is_some()).collect();
    if dividers.iter().any(|&at| divider(&lines[at]) == Some(width)) {
        dividers.retain(|&at| divider(&lines[at]) == Some(width));
    }
    if dividers.len() > MOST_DIVIDERS {
        return Err(
            open.error("the block has too many ======= lines to tell its divider; make its three markers wider")
        );
    }
    let reading = |from: usize, at: usize| Ok((text(open, &lines[from..at])?, text(open, &lines[at + 1..])?));
    let mut readings = dividers.iter().map(|&at| reading(0, at)).collect::<Result<Vec<_>>>()?;
    // Without a line hint, Roo's rule may be its own or the file's.
    if has_rule && !has_hints {
        readings.extend(dividers.iter().filter(|&&at| at > 1).map(|&at| reading(1, at)).collect::<Result<Vec<_>>>()?);
    }
    if readings.is_empty() {
        return Err(open.error("this block has no ======= between its old and new text"));
    }
    let (old_text, new_text) = readings.remove(0);
    if old_text.trim().is_empty() && old_text.len() <= 1 {
        return Ok(operation(path, Action::Create { new_text, executable: None }, Hunk::default()));
    }
    Ok(operation(path, Action::Replace { old_text, new_text }, Hunk { other_readings: readings, ..hunk }))
}

fn text(open: &Line, lines: &[Line]) -> Result<String> {
    let mut text = Vec::new();
    for line in lines {
        // Roo's backslash before a line that would read as a marker.
        let is_marker = |rest: &&[u8]| {
            ["<<<<<<<", "=======", ">>>>>>>", "-------", ":start_line:", ":end_line:"]
                .iter()
                .any(|start| rest.starts_with_str(start))
        };
        text.extend_from_slice(line.text.strip_prefix(b"\\").filter(is_marker).unwrap_or(line.text));
        text.push(b'\n');
    }
    open.utf8(text)
}
