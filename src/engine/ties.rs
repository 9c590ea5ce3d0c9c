//! Keeps a decorator or a keyword on its code when another operation inserts lines at the same place.
//!
//! Only the difference is written, so `function f` to `async function f` comes to an insertion. Lines
//! that are inserted there go above all of it, whichever operation is sent first.

use std::collections::HashMap;

use bstr::ByteSlice;

use super::resolve::{Found, Miss, Setting};
use super::task::{Kind, Task};
use crate::model::Action;
use crate::text::{Splice, indentation, line_start};

/// A statement that starts so is about the line below it.
const LEAD_INS: [&str; 4] = ["@", "#[", "//", "/*"];

/// What an insertion puts before the code of a line.
#[derive(PartialEq)]
enum Inserted {
    Words,
    /// Lines that end in a decorator or a comment.
    LeadIn,
    Lines,
}

/// Gives each insertion that leads into the code after it that code's first character, if other lines
/// are inserted at its offset too. A replacement goes after all that is inserted at its start.
pub fn bind_lead_ins(setting: &Setting, text: &[u8], tasks: &[Task], results: &mut [Result<Found, Miss>]) {
    // Two that were sent as insertions may be halves of one text, so they keep their order.
    let is_replacement = |task: &Task| {
        matches!(
            task.action,
            Action::Replace { .. }
                | Action::ReplaceLines { .. }
                | Action::ReplaceRegex { .. }
                | Action::ReplaceSymbol { .. }
        )
    };
    // Where lines are inserted, and whether a replacement does that.
    let mut taken: HashMap<usize, bool> = HashMap::new();
    for (task, found) in tasks.iter().zip(&*results) {
        for splice in found.iter().flat_map(|found| &found.splices) {
            if inserted(setting, text, splice) == Some(Inserted::Lines) {
                *taken.entry(splice.range.start).or_default() |= is_replacement(task);
            }
        }
    }
    for (task, found) in tasks.iter().zip(results) {
        let belongs_above = matches!(task.action, Action::InsertAfter { .. } | Action::Prepend { .. });
        let (Ok(Found { splices, .. }), false) = (found, belongs_above || task.kind() == Kind::Key) else { continue };
        let mut next_start = text.len();
        for splice in splices.iter_mut().rev() {
            let start = splice.range.start;
            let binds = |&by_replacement: &bool| match inserted(setting, text, splice) {
                Some(Inserted::LeadIn) => by_replacement || is_replacement(task),
                what => what == Some(Inserted::Words),
            };
            if start < next_start && taken.get(&start).is_some_and(binds) {
                splice.range.end += bstr::decode_utf8(&text[start..]).1;
                splice.text.extend(&text[splice.range.clone()]);
            }
            next_start = start;
        }
    }
}

fn inserted(setting: &Setting, text: &[u8], splice: &Splice) -> Option<Inserted> {
    let (before, after) = text.split_at(splice.range.start);
    let is_first = splice.range.is_empty() && matches!(without_indentation(before), [] | [.., b'\n']);
    after.first().filter(|&&next| is_first && next != b'\n')?;
    let Some(lines) = without_indentation(&splice.text).strip_suffix(b"\n") else { return Some(Inserted::Words) };
    let depth = indentation(&text[line_start(text, before.len())..]).len();
    let continues =
        |line: &&[u8]| indentation(line).len() > depth || matches!(line.trim_ascii(), [b')' | b']' | b'}', ..]);
    let opening = lines.rsplit_str("\n").find(|line| !continues(line)).unwrap_or_default().trim_ascii();
    let is_lead_in = LEAD_INS.iter().any(|mark| opening.starts_with_str(mark))
        || setting.format == "python" && opening.starts_with(b"#");
    Some(if is_lead_in { Inserted::LeadIn } else { Inserted::Lines })
}

/// `text` without the spaces and tabs at its end.
fn without_indentation(text: &[u8]) -> &[u8] {
    text.trim_end_with(|c| c == ' ' || c == '\t')
}
