//! What the lines above a file's hunks say of it, in a unified diff.

use bstr::ByteSlice;

use super::Line;
use crate::model::{Opaque, Result};

const NO_FILE: &str = "/dev/null";
/// How git's name for an empty file starts, under SHA-1 and SHA-256.
const EMPTY_BLOBS: [&str; 2] = ["e69de29", "473a0f4"];

#[derive(Default)]
pub struct Header {
    /// Nothing for a file that is created.
    pub from: Option<String>,
    /// Nothing for a file that is deleted.
    pub to: Option<String>,
    pub is_copy: bool,
    pub is_link: bool,
    pub opaque: Option<Opaque>,
    pub executable: Option<bool>,
    /// A program wrote it, so its counts and its bytes are to be trusted.
    pub is_generated: bool,
    /// It says that the file's text changes, so hunks have to follow.
    pub promises_hunks: bool,
}

/// Whether `lines` start with `---` and `+++`.
pub fn is_name_pair(lines: &[Line]) -> bool {
    matches!(lines, [old, new, ..] if old.text.starts_with(b"--- ") && new.text.starts_with(b"+++ "))
}

/// Whether `line` stands for a change to a binary file.
pub fn is_binary(line: &Line) -> bool {
    let text = line.text.trim_ascii_end();
    text == b"GIT binary patch" || text.starts_with(b"Binary files ") && text.ends_with(b" differ")
}

impl Header {
    /// Takes a header off the start of `lines`.
    pub fn take(lines: &mut &[Line]) -> Result<Self> {
        let start = lines[0];
        let mut header = Self::default();
        let (mut names, mut is_new, mut is_deleted) = (None, false, false);
        let mut moved = [None, None];
        if let Some(pair) = start.text.strip_prefix(b"diff --git ") {
            names = git_names(pair)
                .map(|[old, new]| Ok::<_, crate::model::Error>([name(&start, old)?, name(&start, new)?]))
                .transpose()?;
            *lines = &lines[1..];
        }
        while let Some(line) = lines.first() {
            let words: Vec<&[u8]> = line.text.splitn_str(3, " ").collect();
            let mode = line.text.rsplit_str(" ").next().unwrap_or_default();
            match words[..] {
                _ if is_binary(line) => {
                    header.opaque = Some(Opaque::Binary);
                    let pair = line
                        .text
                        .strip_prefix(b"Binary files ")
                        .and_then(|rest| rest.rsplit_once_str(" differ")?.0.split_once_str(" and "));
                    if let (None, Some((old, new))) = (&names, pair) {
                        names = Some([name(line, old)?, name(line, new)?]);
                    }
                    // A second such line is another file's.
                    *lines = &lines[1..];
                    break;
                }
                [b"index", hashes, ..] => {
                    header.is_generated = true;
                    header.promises_hunks = !EMPTY_BLOBS.iter().any(|empty| hashes.contains_str(empty));
                }
                [b"new", b"file", ..] => is_new = true,
                [b"deleted", b"file", ..] => is_deleted = true,
                [verb @ (b"rename" | b"copy"), side @ (b"from" | b"to"), path] => {
                    header.is_copy = verb == b"copy";
                    moved[usize::from(side == b"to")] = Some(name(line, path)?);
                }
                [b"old" | b"new", b"mode", _] | [b"similarity" | b"dissimilarity", b"index", _] => {}
                _ => break,
            }
            match mode {
                b"120000" if !is_deleted => header.opaque = Some(Opaque::Symlink),
                b"120000" => header.is_link = true,
                b"160000" => header.opaque = Some(Opaque::Submodule),
                _ => {}
            }
            if line.text.starts_with(b"new ") {
                header.executable = Some(mode.ends_with(b"755"));
            }
            *lines = &lines[1..];
        }
        if header.opaque != Some(Opaque::Binary) && is_name_pair(lines) {
            let [old, new] = [lines[0], lines[1]].map(|line| name(&line, &line.text[4..]));
            let (old, new) = (old?, new?);
            is_new |= old == NO_FILE || has_epoch_stamp(&lines[0]);
            is_deleted |= new == NO_FILE || has_epoch_stamp(&lines[1]);
            header.is_generated |= lines[0].text.find_byte(b'\t').is_some_and(|tab| tab + 1 < lines[0].text.len());
            // Git's own line has both names even where one side is no file.
            names = names.filter(|_| is_new || is_deleted).or(Some([old, new]));
            header.promises_hunks = true;
            *lines = &lines[2..];
        }
        let [from, to] = match (moved, names) {
            ([Some(from), Some(to)], _) => [from, to],
            (_, Some([old, new])) => without_prefixes(&old, &new).map(str::to_owned),
            _ => {
                return Err(start.error("the header names no file that can be read; add `--- a/PATH` and `+++ b/PATH`"));
            }
        };
        if is_new && is_deleted {
            return Err(start.error("the header names no file on either side"));
        }
        Ok(Self { from: Some(from).filter(|_| !is_new), to: Some(to).filter(|_| !is_deleted), ..header })
    }
}

/// `diff -N` dates a file that is not there to the start of 1970, in the local time zone.
fn has_epoch_stamp(line: &Line) -> bool {
    let stamp = line.text.split_once_str("\t").and_then(|(_, stamp)| stamp.to_str().ok());
    let time = stamp.and_then(|stamp| jiff::Timestamp::strptime("%Y-%m-%d %H:%M:%S%.f %z", stamp.trim()).ok());
    time == Some(jiff::Timestamp::UNIX_EPOCH)
}

fn without_prefixes<'a>(old: &'a str, new: &'a str) -> [&'a str; 2] {
    match (old.split_once('/'), new.split_once('/')) {
        (Some(("a", old)), Some(("b", new))) => [old, new],
        (_, Some(("b", new))) if old == NO_FILE => [new; 2],
        (Some(("a", old)), _) if new == NO_FILE => [old; 2],
        // The new side is no file, or was read from a pipe.
        _ if new == "-" || new.starts_with("/dev/") || new.starts_with("/proc/self/fd/") => [old; 2],
        // Other prefixes: git's `i/` and `w/`, or the two trees of `diff -r`.
        (Some((first, old)), Some((second, new))) if first != second && old == new => [new; 2],
        // `diff -u a a.new` and `diff -u a.orig a` change one file, and rename none.
        _ if new.starts_with(old) => [old; 2],
        _ => [new; 2],
    }
}

/// The two names after `diff --git`. Unquoted, they can only be told apart if they are the same.
fn git_names(pair: &[u8]) -> Option<[&[u8]; 2]> {
    let halves = |at: usize| [&pair[..at], &pair[at + 1..]];
    let unprefixed = |name: &'_ [u8]| name.split_once_str("/").map_or(name, |(_, rest)| rest).to_vec();
    let middle = Some(pair.len() / 2).filter(|&at| pair.get(at) == Some(&b' ')).map(halves);
    middle
        .filter(|[old, new]| unprefixed(old) == unprefixed(new))
        .or_else(|| pair.find(" \"b/").or_else(|| pair.find(" b/")).map(halves))
}

/// A name without its C quoting, or without the time stamp after it.
fn name(line: &Line, text: &[u8]) -> Result<String> {
    let Some(mut rest) = text.strip_prefix(b"\"") else {
        return line.utf8(text.split_once_str("\t").map_or(text.trim_ascii(), |(name, _)| name));
    };
    let mut name = Vec::new();
    loop {
        let (byte, size) = match *rest {
            [b'"', ..] => return line.utf8(name),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), 4)
            }
            [b'\\', letter, ..] => (b"abtnvfr".find_byte(letter).map_or(letter, |at| at as u8 + 7), 2),
            [byte, ..] => (byte, 1),
            [] => return Err(line.error("the quoted name has no closing quote")),
        };
        name.push(byte);
        rest = &rest[size..];
    }
}
