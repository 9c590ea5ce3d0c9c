//! Codex's `*** Begin Patch`.

use bstr::ByteSlice;

use super::body::{Body, is_body, is_change, label, operation, without_padding};
use super::{Line, refuse_other_patch};
use crate::model::{Action, Hunk, Operation, Result};
use crate::text::indentation;

const BEGIN: &[u8] = b"*** Begin Patch";
const END: &[u8] = b"*** End Patch";

pub fn starts(line: &Line) -> bool {
    line.text.trim_ascii() == BEGIN
}

pub fn parse(lines: &mut [Line], first: usize) -> Result<Vec<Operation>> {
    // A patch that is indented as a whole, as in a list or a script.
    let margin = indentation(lines[first].text);
    if lines.get(first + 1).is_some_and(|next| indentation(next.text) == margin) {
        lines[first..].iter_mut().for_each(|line| line.text = line.text.strip_prefix(margin).unwrap_or(line.text));
    }
    let mut parser = Parser { rest: &[], folder: String::new(), operations: Vec::new() };
    let mut at = 0;
    while let Some(begin) = lines[at..].iter().position(starts).map(|found| at + found) {
        refuse_other_patch(&lines[at..begin])?;
        // With a space before it, the marker may be a line of context, unless no other follows.
        let end = lines[begin..].iter().position(|line| line.text.trim_ascii_end() == END);
        let end = end.or_else(|| lines[begin..].iter().rposition(|line| line.text.trim_ascii() == END));
        let cut_off =
            || lines[lines.len() - 1].error("the patch is cut off before `*** End Patch`; send it again whole");
        at = begin + end.ok_or_else(cut_off)?;
        parser.folder = begin.checked_sub(1).and_then(|above| changed_folder(lines[above].text)).unwrap_or_default();
        parser.rest = &lines[begin + 1..at];
        parser.files()?;
    }
    refuse_other_patch(&lines[at..]).map(|()| parser.operations)
}

/// The folder of `cd FOLDER && apply_patch <<'EOF'`, with a slash.
fn changed_folder(command: &[u8]) -> Option<String> {
    let (folder, _) = command.to_str().ok()?.trim().strip_prefix("cd ")?.split_once("&&")?;
    Some(format!("{}/", folder.trim().trim_matches(['"', '\''])))
}

struct Parser<'a> {
    rest: &'a [Line<'a>],
    folder: String,
    operations: Vec<Operation>,
}

impl<'a> Parser<'a> {
    fn files(&mut self) -> Result<()> {
        while let Some(line) = self.rest.first() {
            if let Some(path) = self.header("Add File")? {
                let added = without_padding(self.take_while(|line| matches!(line.text, [] | [b'+', ..])));
                let action = Action::Create { new_text: line.utf8(Body::new(added).new)?, executable: None };
                self.operations.push(operation(&path, action, Hunk::default()));
            } else if let Some(path) = self.header("Delete File")? {
                self.operations.push(operation(&path, Action::Delete { old_text: None }, Hunk::default()));
            } else if let Some(path) = self.header("Update File")? {
                self.update(line, &path)?;
            } else if line.text.trim_ascii().is_empty() || line.text.starts_with(b"*** Environment ID:") {
                self.rest = &self.rest[1..];
            } else {
                return Err(line.error(
                    "expected `*** Add File:`, `*** Update File:` or `*** Delete File:`, or a line of a hunk, which \
                     starts with a space, `-` or `+` (only `+` in an added file)",
                ));
            }
        }
        Ok(())
    }

    /// Takes the next line if it is `*** name: path`.
    fn header(&mut self, name: &str) -> Result<Option<String>> {
        let Some(line) = self.rest.first() else { return Ok(None) };
        let named = line
            .text
            .trim_ascii()
            .strip_prefix(b"*** ")
            .and_then(|text| text.strip_prefix(name.as_bytes())?.strip_prefix(b":"));
        let Some(path) = named.map(<[u8]>::trim_ascii) else { return Ok(None) };
        if path.is_empty() {
            return Err(line.error("the header has no path"));
        }
        self.rest = &self.rest[1..];
        let path = line.utf8(path)?;
        Ok(Some(if std::path::Path::new(&path).is_absolute() { path } else { format!("{}{path}", self.folder) }))
    }

    fn take_while(&mut self, wanted: impl Fn(&Line) -> bool) -> &'a [Line<'a>] {
        let (taken, rest) = self.rest.split_at(self.rest.iter().take_while(|line| wanted(line)).count());
        self.rest = rest;
        taken
    }

    fn update(&mut self, header: &Line, path: &str) -> Result<()> {
        let before = self.operations.len();
        let to = self.header("Move to")?;
        let mut anchors = Vec::new();
        while let Some(start) = self.rest.first().filter(|line| is_body(line) || line.text.starts_with(b"@@")) {
            anchors.extend(
                self.take_while(|line| line.text.starts_with(b"@@")).iter().filter_map(|line| label(line.text)),
            );
            let lines = without_padding(self.take_while(is_body));
            let is_marked_end = !self.take_while(|line| line.text.trim_ascii() == b"*** End of File").is_empty();
            if lines.iter().any(is_change) {
                let body = Body::new(lines);
                let at_end = is_marked_end || body.old.is_empty() && anchors.is_empty();
                let hunk = Hunk { anchors: std::mem::take(&mut anchors), at_end, ordered: true, ..Hunk::default() };
                self.operations.push(body.into_replacement(path, start, false, hunk)?);
            } else if let Some(last) = lines.iter().rfind(|line| !line.text.trim_ascii().is_empty()) {
                // A hunk of context alone moves Codex's cursor, as an anchor does.
                anchors.push(last.utf8(last.text)?);
            }
        }
        self.operations.extend(to.map(|to| operation(path, Action::Move { to }, Hunk::default())));
        let is_at_header = self.rest.first().is_none_or(|line| line.text.starts_with(b"*** "));
        if self.operations.len() == before && is_at_header {
            return Err(header.error("this update has no line that starts with `-` or `+`"));
        }
        Ok(())
    }
}
