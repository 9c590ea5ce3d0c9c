//! Keeps a decorator or a keyword on its code when another operation inserts lines at the same place.
//!
//! Only the difference is written, so `function f` to `async function f` comes to an insertion. Lines
//! that are inserted there go above all of it, whichever operation is sent first.

use std::collections::HashSet;

use bstr::ByteSlice;

use super::resolve::{Found, Miss};
use super::task::{Kind, Task};
use crate::model::Action;
use crate::text::Splice;

/// A line that starts so is about the line below it.
const LEAD_INS: [&str; 5] = ["@", "#[", "///", "/**", "*/"];

/// Gives each insertion that leads into the code after it that code's first character, if lines are
/// inserted at its offset too. A replacement goes after all that is inserted at its start.
pub fn bind_lead_ins(text: &[u8], tasks: &[Task], results: &mut [Result<Found, Miss>]) {
    let mut taken = HashSet::new();
    for (task, found) in tasks.iter().zip(&*results) {
        let lines = found.iter().flat_map(|found| &found.splices).filter(|splice| inserts_lines(splice));
        taken.extend(lines.filter(|splice| !leads_in(text, task, splice)).map(|splice| splice.range.start));
    }
    if taken.is_empty() {
        return;
    }
    for (task, found) in tasks.iter().zip(results) {
        let Ok(Found { splices, .. }) = found else { continue };
        let mut next_start = text.len();
        for splice in splices.iter_mut().rev() {
            let start = splice.range.start;
            if start < next_start && taken.contains(&start) && leads_in(text, task, splice) {
                splice.range.end += bstr::decode_utf8(&text[start..]).1;
                splice.text.extend(&text[splice.range.clone()]);
            }
            next_start = start;
        }
    }
}

fn inserts_lines(splice: &Splice) -> bool {
    splice.range.is_empty() && without_indentation(&splice.text).ends_with(b"\n")
}

fn leads_in(text: &[u8], task: &Task, splice: &Splice) -> bool {
    let (before, after) = text.split_at(splice.range.start);
    let is_before_code = || after.first() != Some(&b'\n') && matches!(without_indentation(before), [] | [.., b'\n']);
    let ends_in_lead_in = || {
        let last_line = without_indentation(&splice.text).lines().next_back().unwrap_or_default().trim_ascii();
        LEAD_INS.iter().any(|lead_in| last_line.starts_with_str(lead_in))
    };
    splice.range.is_empty()
        && match (task.action, task.kind()) {
            // These say themselves which side they are on.
            (Action::InsertAfter { .. } | Action::InsertLines { .. } | Action::Prepend { .. }, _) => false,
            (Action::InsertBefore { .. }, _) => !splice.text.contains(&b'\n') && is_before_code(),
            (_, Kind::Key) => false,
            (_, Kind::Symbol) => is_before_code(),
            _ => is_before_code() && (!inserts_lines(splice) || ends_in_lead_in()),
        }
}

/// `text` without the spaces and tabs at its end.
fn without_indentation(text: &[u8]) -> &[u8] {
    text.trim_end_with(|c| c == ' ' || c == '\t')
}
