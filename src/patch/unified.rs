//! Unified diffs, as git writes them and as models do.

use bstr::ByteSlice;

use super::body::{Body, is_body, is_change, label, operation, without_padding};
use super::git_header::{Header, is_binary, is_name_pair};
use super::{Line, refuse_other_patch};
use crate::model::{Action, Hunk, Operation, Result};

/// Whether `lines` start with a file's header.
pub fn starts(lines: &[Line]) -> bool {
    // A removed `-- x` above an added `++ y` looks like a header too, but has no hunk below it.
    let has_hunk = || lines.get(2).is_none_or(is_hunk_header);
    lines.first().is_some_and(|line| line.text.starts_with(b"diff --git ") || is_binary(line))
        || is_name_pair(lines) && has_hunk()
}

fn is_hunk_header(line: &Line) -> bool {
    line.text.starts_with(b"@@")
}

/// `git format-patch` ends with a signature, whose first line would read as a removal.
fn is_signature(lines: &[Line]) -> bool {
    matches!(lines, [rule, version, ..] if rule.text == b"-- " && !is_body(version) && !is_hunk_header(version) && !starts(&lines[1..]))
}

pub fn parse(mut lines: &[Line], given_path: Option<&str>, has_final_newline: bool) -> Result<Vec<Operation>> {
    let (mut operations, mut is_fenced) = (Vec::new(), false);
    while let Some(start) = lines.first() {
        let header = match given_path {
            _ if starts(lines) => Header::take(&mut lines)?,
            Some(path) if is_hunk_header(start) => {
                Header { from: Some(path.into()), to: Some(path.into()), ..Header::default() }
            }
            None if is_hunk_header(start) => {
                return Err(start.error("this hunk has no file; put `--- a/PATH` and `+++ b/PATH` above it"));
            }
            _ => {
                refuse_other_patch(&lines[..1])?;
                is_fenced ^= start.is_fence();
                lines = &lines[1..];
                continue;
            }
        };
        let (mut hunks, mut is_set_apart) = (Vec::new(), false);
        loop {
            lines = &lines[lines.iter().take_while(|line| line.text.is_empty()).count()..];
            if !lines.first().is_some_and(is_hunk_header) {
                break;
            }
            let all = lines;
            hunks.push(take_hunk(&mut lines, &header, has_final_newline)?);
            is_set_apart = all[all.len() - lines.len() - 1].text.is_empty()
                || lines.first().is_some_and(|line| line.text.is_empty());
        }
        refuse_stray_changes(lines, is_fenced, is_set_apart)?;
        translate(start, &header, hunks, &mut operations)?;
    }
    Ok(operations)
}

/// Changes that follow a line which no hunk can hold would be lost without a word.
/// A list in prose that `is_set_apart` by an empty line is no change.
fn refuse_stray_changes(lines: &[Line], is_fenced: bool, is_set_apart: bool) -> Result<()> {
    let ends_diff = |at: &usize| {
        is_fenced && lines[*at].is_fence()
            || starts(&lines[*at..])
            || is_signature(&lines[*at..])
            || is_commit_header(&lines[*at])
    };
    let between = &lines[..(0..lines.len()).find(ends_diff).unwrap_or(lines.len())];
    match between.iter().any(|line| is_change(line) && !(is_set_apart && is_bullet(line)) || is_hunk_header(line)) {
        true => Err(between[0].error("a line of a hunk must start with a space, `-` or `+`, below an `@@` line")),
        false => Ok(()),
    }
}

fn is_bullet(line: &Line) -> bool {
    matches!(line.text, [b'-' | b'+', b' ', first, ..] if *first != b' ')
}

fn is_commit_header(line: &Line) -> bool {
    let hash = line.text.strip_prefix(b"commit ").or(line.text.strip_prefix(b"From "));
    hash.and_then(|hash| hash.get(..40)).is_some_and(|hash| hash.iter().all(u8::is_ascii_hexdigit))
}

/// The numbers of `@@ -start,count +start,count @@`.
#[derive(Clone, Copy)]
struct Extent {
    start: usize,
    old_lines: usize,
    new_lines: usize,
}

impl Extent {
    fn of(header: &Line) -> Option<Self> {
        let mut words = header.text.split_str(" ").filter(|word| !word.is_empty()).skip(1);
        let mut side = |sign: char| -> Option<(usize, usize)> {
            let range = words.next()?.to_str().ok()?.strip_prefix(sign)?;
            let (start, count) = range.split_once(',').unwrap_or((range, "1"));
            Some((start.parse::<u32>().ok()? as usize, count.parse::<u32>().ok()? as usize))
        };
        let ((start, old_lines), (_, new_lines)) = (side('-')?, side('+')?);
        Some(Self { start, old_lines, new_lines })
    }

    /// How many of `lines` the counts take in, if they come out even where a hunk can end.
    fn measure(self, lines: &[Line]) -> Option<usize> {
        let (mut old, mut new, mut size) = (self.old_lines, self.new_lines, 0);
        while old + new > 0 || lines.get(size).is_some_and(|line| line.text.starts_with(b"\\ ")) {
            match lines.get(size).filter(|line| is_body(line))?.text.first() {
                Some(b'\\') => {}
                Some(b'-') => old = old.checked_sub(1)?,
                Some(b'+') => new = new.checked_sub(1)?,
                _ => (old, new) = (old.checked_sub(1)?, new.checked_sub(1)?),
            }
            size += 1;
        }
        let next = &lines[size + lines[size..].iter().take_while(|line| line.text.is_empty()).count()..];
        let is_list = next.len() < lines.len() - size
            && next.iter().take_while(|line| is_body(line)).all(|line| line.text.is_empty() || is_bullet(line));
        (is_list || next.first().is_none_or(|line| !is_body(line)) || starts(next) || is_signature(next))
            .then_some(size)
    }
}

fn take_hunk<'a>(rest: &mut &[Line<'a>], header: &Header, has_final_newline: bool) -> Result<(Line<'a>, Body, Hunk)> {
    let (start, lines) = (rest[0], &rest[1..]);
    if start.text.starts_with(b"@@@") {
        return Err(start.error("a combined diff of a merge cannot be applied; diff against one parent"));
    }
    let extent = Extent::of(&start);
    let counted = extent.and_then(|extent| extent.measure(lines));
    let by_content = || {
        (0..lines.len()).find(|&at| {
            !is_body(&lines[at]) || starts(&lines[at..]) && at + 2 < lines.len() || is_signature(&lines[at..])
        })
    };
    let size = counted.or_else(by_content).unwrap_or(lines.len());
    let taken = if counted.is_some() { &lines[..size] } else { without_padding(&lines[..size]) };
    *rest = &lines[size..];
    let body = Body::new(taken);
    let is_cut = match rest.first() {
        Some(next) if is_hunk_header(next) || starts(rest) => false,
        // Whoever closed the fence had finished, unless the text that they removed never comes back.
        Some(next) if next.is_fence() => {
            taken.last().is_some_and(|line| line.text.starts_with(b"-"))
                && is_cut_off(taken, &body, extent, false, true)
        }
        next => is_cut_off(taken, &body, extent, header.is_generated, has_final_newline || next.is_some()),
    };
    if is_cut {
        return Err(taken
            .last()
            .unwrap_or(&start)
            .error("the patch is cut off in this hunk, or its counts are wrong; send it again whole"));
    }
    // With no old lines, the number is that of the line above the gap.
    let line = extent.map(|extent| (extent.start + usize::from(body.old_lines == 0 && extent.old_lines == 0)).max(1));
    Ok((
        start,
        body,
        Hunk {
            line,
            anchors: label(start.text).into_iter().collect(),
            has_label: true,
            ordered: true,
            is_generated: header.is_generated,
            ..Hunk::default()
        },
    ))
}

/// Models miscount, so a short last hunk is a cut only if what it lacks may be part of the change.
fn is_cut_off(
    lines: &[Line],
    body: &Body,
    extent: Option<Extent>,
    is_generated: bool,
    has_final_newline: bool,
) -> bool {
    let ends_in_change = lines.last().is_some_and(is_change);
    let Some(extent) = extent else { return !lines.iter().any(is_change) };
    let [old_short, new_short] = [(extent.old_lines, body.old_lines), (extent.new_lines, body.new_lines)]
        .map(|(said, is)| said.saturating_sub(is));
    match old_short + new_short {
        _ if !lines.iter().any(is_change) => true,
        0 => is_generated && !has_final_newline && lines.last().is_some_and(|line| line.text.starts_with(b"+")),
        _ => is_generated || ends_in_change && (old_short != new_short || !has_final_newline),
    }
}

fn translate(
    start: &Line,
    header: &Header,
    hunks: Vec<(Line, Body, Hunk)>,
    operations: &mut Vec<Operation>,
) -> Result<()> {
    let plain = |path: &str, action| operation(path, action, Hunk::default());
    let before = operations.len();
    if let (Some(_), Some(path)) = (header.opaque, header.to.as_ref().or(header.from.as_ref())) {
        let nothing = Action::Replace { old_text: String::new(), new_text: String::new() };
        operations.push(operation(path, nothing, Hunk { opaque: header.opaque, ..Hunk::default() }));
        return Ok(());
    }
    // A deletion needs no text, and `git diff -D` leaves it out.
    if hunks.is_empty() && header.promises_hunks && header.to.is_some() {
        return Err(start.error("the patch is cut off before this file's first hunk; send it again whole"));
    }
    let (Some(from), Some(to)) = (&header.from, &header.to) else {
        let (mut whole, mut hunk, has_text) = (Body::default(), Hunk::default(), !hunks.is_empty() && !header.is_link);
        for (_, mut body, _) in hunks {
            whole.old.append(&mut body.old);
            whole.new.append(&mut body.new);
            whole.new.pop_if(|_| body.new_is_open);
        }
        let (old_text, new_text) = whole.into_texts(start, header.is_generated, &mut hunk)?;
        operations.extend(match (&header.from, &header.to) {
            (Some(path), _) => Some(operation(path, Action::Delete { old_text: has_text.then_some(old_text) }, hunk)),
            (_, to) => to
                .as_ref()
                .map(|path| operation(path, Action::Create { new_text, executable: header.executable }, hunk)),
        });
        return Ok(());
    };
    if from != to {
        operations.push(plain(
            from,
            if header.is_copy { Action::Copy { to: to.clone() } } else { Action::Move { to: to.clone() } },
        ));
    }
    for (start, body, hunk) in
        hunks.into_iter().filter(|(_, body, _)| body.old != body.new || body.old_is_open != body.new_is_open)
    {
        operations.push(body.into_replacement(to, &start, header.is_generated, hunk)?);
    }
    operations.extend(header.executable.map(|executable| plain(to, Action::Chmod { executable })));
    if operations.len() == before {
        Err(start.error("this file has no line that starts with `-` or `+`; send the patch again whole"))
    } else {
        Ok(())
    }
}
