//! Unified diffs, for people and agents to read.

use std::fmt::Write;
use std::ops::Range;

use bstr::ByteSlice;
use similar::{Algorithm, ChangeTag};

use super::excerpt::clip;

const CONTEXT: usize = 3;
/// A minified file is one line, and a diff must not echo it.
const LINE_BYTES: usize = 2000;

/// The hunks that turn `old` into `new`, both of which start at line `first_line`.
pub fn hunks(old: &[u8], new: &[u8], first_line: usize) -> String {
    let [from, to] = [old, new].map(|text| text.lines_with_terminator().collect::<Vec<_>>());
    let extent = |lines: Range<usize>| match lines.len() {
        1 => (lines.start + first_line).to_string(),
        count => format!("{},{count}", lines.start + first_line - usize::from(count == 0)),
    };
    let mut diff = String::new();
    for group in similar::group_diff_ops(similar::capture_diff_slices(Algorithm::Myers, &from, &to), CONTEXT) {
        let (first, last) = (group[0], group[group.len() - 1]);
        let _ = writeln!(
            diff,
            "@@ -{} +{} @@",
            extent(first.old_range().start..last.old_range().end),
            extent(first.new_range().start..last.new_range().end)
        );
        for change in group.iter().flat_map(|op| op.iter_changes(&from, &to)) {
            let line = change.value();
            let sign = match change.tag() {
                ChangeTag::Equal => ' ',
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
            };
            let _ = writeln!(diff, "{sign}{}", clip(line.strip_suffix(b"\n").unwrap_or(line), LINE_BYTES));
            if !line.ends_with(b"\n") {
                diff.push_str("\\ No newline at end of file\n");
            }
        }
    }
    diff
}
