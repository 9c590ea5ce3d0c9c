//! Recognises what a caller sent, and translates the three patch formats to a [`Request`].
//!
//! Invariant: no line of a patch is silently dropped. One that cannot be read is an error with its
//! line number, and nothing here looks at a file.

mod begin;
mod blocks;
mod body;
mod file_name;
mod git_header;
mod unified;

use bstr::ByteSlice;
use serde_json::Value;

use crate::model::{Error, Input, Operation, Request, Result, limits, parse_json};
use crate::text;

/// Reads a JSON request, a Begin Patch, SEARCH/REPLACE blocks or a unified diff.
pub fn parse(bytes: &[u8]) -> Result<Input> {
    let content = decoded(bytes)?;
    let json = without_fence(&content);
    if !matches!(json.trim_ascii_start(), [b'{' | b'[', ..]) {
        return parse_patch(&content, None).map(Input::Request);
    }
    match parse_json(json) {
        Ok(value) => from_json(value),
        // Prose before a patch may start with a bracket too.
        Err(error) if format_of(&split(&content)).is_none() => Err(error),
        Err(_) => parse_patch(&content, None).map(Input::Request),
    }
}

/// What is inside, if all of `content` is one code fence.
fn without_fence(content: &[u8]) -> &[u8] {
    let inside = content.trim_ascii().strip_prefix(b"```").and_then(|rest| rest.strip_suffix(b"```"));
    inside.and_then(|inside| Some(&inside[inside.find_byte(b'\n')?..])).unwrap_or(content)
}

/// Reads JSON, however it was saved.
pub fn parse_arguments(bytes: &[u8]) -> Result<Value> {
    parse_json(&decoded(bytes)?)
}

fn decoded(bytes: &[u8]) -> Result<std::borrow::Cow<'_, [u8]>> {
    if bytes.len() > limits::REQUEST_BYTES {
        return Err(Error::Request(format!(
            "it is over the limit of {} MiB; split the batch",
            limits::REQUEST_BYTES >> 20
        )));
    }
    let content = text::decode(bytes).map_err(|cause| Error::Request(cause.to_string()))?.content;
    match content.trim_ascii() {
        [] => Err(Error::Request("it is empty; send a JSON request or a patch".into())),
        [0, ..] | [_, 0, ..] => Err(Error::Request(text::NotText::Binary.to_string())),
        _ => Ok(content),
    }
}

/// A request, or a patch as the argument of another tool: `{"input": …}` or `{"path": …, "diff": …}`.
fn from_json(value: Value) -> Result<Input> {
    let path = value.get("path").and_then(Value::as_str);
    let patch = ["input", "patch", "diff"].iter().find_map(|name| value.get(name)?.as_str());
    match (patch, value.as_object()) {
        (Some(patch), Some(fields)) if fields.len() == 1 + usize::from(path.is_some()) => {
            parse_patch(patch.as_bytes(), path).map(Input::Request)
        }
        _ => Input::from_json(value),
    }
}

/// A line without its newline, and its number.
#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    text: &'a [u8],
}

impl Line<'_> {
    fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::Request(format!("patch line {}: {message}", self.number))
    }

    /// `part` of this line as a string.
    fn utf8(&self, part: impl Into<Vec<u8>>) -> Result<String> {
        String::from_utf8(part.into()).map_err(|_| self.error("the text here is not UTF-8; save the patch as UTF-8"))
    }

    fn is_fence(&self) -> bool {
        self.text.starts_with(b"```") || self.text.starts_with(b"~~~")
    }
}

#[derive(Clone, Copy)]
enum Format {
    Begin,
    Blocks,
    Unified,
}

fn split(content: &[u8]) -> Vec<Line<'_>> {
    let lines = content.strip_suffix(b"\n").unwrap_or(content).split_str("\n");
    (1..).zip(lines).map(|(number, text)| Line { number, text }).collect()
}

/// The first marker decides, since each format can quote the others.
fn format_of(lines: &[Line]) -> Option<(usize, Format)> {
    (0..lines.len()).find_map(|at| {
        let format = match () {
            () if begin::starts(&lines[at]) => Format::Begin,
            () if blocks::starts(&lines[at]) => Format::Blocks,
            () if unified::starts(&lines[at..]) => Format::Unified,
            () => return None,
        };
        Some((at, format))
    })
}

/// Text around a patch is prose, unless it is more patch, which would be lost without a word.
fn refuse_other_patch(prose: &[Line]) -> Result<()> {
    let is_loose = |line: &Line| {
        line.text.starts_with(b"@@") || line.text.starts_with(b"*** ") && line.text.contains_str(" File: ")
    };
    match format_of(prose).map(|(at, _)| at).or_else(|| prose.iter().position(is_loose)) {
        Some(at) => {
            Err(prose[at].error("this is outside the patch, or in another format; send one whole patch in one format"))
        }
        None => Ok(()),
    }
}

/// Whether the input stops in the middle of the marker that would start its next part.
fn stops_in_marker(content: &[u8]) -> bool {
    let last = content.rsplit_str("\n").next().unwrap_or_default();
    let is_started = |marker: &str| last.len() > 3 && marker.as_bytes().starts_with(last);
    ["<<<<<<< SEARCH", "diff --git ", "*** Begin Patch"].into_iter().any(is_started)
}

fn parse_patch(content: &[u8], path: Option<&str>) -> Result<Request> {
    let mut lines = split(content);
    let headless = || lines.iter().position(|line| line.text.starts_with(b"@@")).map(|at| (at, Format::Unified));
    let Some((first, format)) = format_of(&lines).or_else(headless) else {
        return Err(
            lines[0].error("this is not a JSON request, a Begin Patch, SEARCH/REPLACE blocks or a unified diff")
        );
    };
    // In a diff whose own headers end in LF, a carriage return is the file's.
    if !matches!(format, Format::Unified) || lines[first].text.ends_with(b"\r") {
        lines.iter_mut().for_each(|line| line.text = line.text.strip_suffix(b"\r").unwrap_or(line.text));
    }
    if stops_in_marker(content) {
        return Err(lines[lines.len() - 1].error("the patch is cut off here; send it again whole"));
    }
    let edits: Vec<Operation> = match format {
        Format::Begin => begin::parse(&mut lines, first),
        Format::Blocks => blocks::parse(&lines, path),
        Format::Unified => unified::parse(&lines, path, content.ends_with(b"\n")),
    }?;
    if edits.is_empty() {
        return Err(lines[first].error("the patch changes nothing"));
    }
    Ok(Request::new(edits))
}
