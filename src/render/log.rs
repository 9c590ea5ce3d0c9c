//! The audit log, a line an entry.

use std::fmt::Write;

use super::plain_line;
use crate::model::LogEntry;

const LISTED: usize = 4;

/// `entries` in the order given.
pub fn log(entries: &[LogEntry]) -> String {
    let mut text = String::new();
    for entry in entries {
        let mut line = format!(
            "{:6}  {:.0}  {:7}  {}",
            entry.id.as_deref().unwrap_or("-"),
            entry.time,
            entry.interface,
            entry.outcome
        );
        if let Some(id) = &entry.undoes {
            let _ = write!(line, " (undoes {id})");
        }
        for (names, open, close) in [(&entry.codes, " (", ")"), (&entry.paths, "  ", ""), (&entry.labels, "  [", "]")] {
            let _ = match names.len() {
                0 => Ok(()),
                1..=LISTED => write!(line, "{open}{}{close}", names.join(", ")),
                count => write!(line, "{open}{} and {} more{close}", names[..LISTED].join(", "), count - LISTED),
            };
        }
        let _ = writeln!(text, "{}", plain_line(&line));
    }
    text
}
