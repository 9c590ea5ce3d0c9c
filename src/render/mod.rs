//! Replies and reports as text. JSON comes from the same values, by `serde`.
//!
//! Invariant: whatever came from a user's files or names stays text: nothing in it can move a
//! cursor, colour a terminal or start a line of its own.

mod escape;
mod log;
mod outcome;
mod report;

pub use escape::{plain_line, plain_text, shell_word};
pub use log::log;
pub use outcome::{coloured_diff, failures, outcome};
pub use report::{ReportFormat, brief_report, coloured_report, report};
