//! Classifies a file, validates its syntax and proposes repairs.
//!
//! Invariant: bytes in, a verdict out, and no I/O. No input aborts the process.
//!
//! Every `text` is a file's content without its byte-order mark, with UTF-16 decoded. It may hold
//! CRLF and bytes that are not UTF-8. Every offset is a byte offset into it.
//!
//! ```
//! use editgate_validators::{Change, Subject};
//!
//! let dropped_bracket = [Change { old: 5..6, new: 5..5 }];
//! let verdict = Subject::new("ports.json").judge(Some(b"[1, 2]"), b"[1, 2", &dropped_bracket);
//! assert_eq!(verdict.problems()[0].message, "`[` is never closed");
//! assert!(verdict.has_new_error());
//! ```

mod brackets;
mod change;
mod classify;
mod compare;
mod conflict;
mod disguise;
mod elements;
mod formats;
mod gate;
mod history;
mod invisible;
mod keys;
mod lines;
mod problem;
mod recover;
mod registry;
mod repair;
mod scan;
mod stack;
mod subject;
mod template;

pub use change::Change;
pub use compare::mark_preexisting;
pub use formats::sql::SqlDialect;
pub use problem::{Code, Problem, Severity, Verdict};
pub use registry::Format;
pub use repair::Repair;
pub use stack::{WORKER_STACK_BYTES, with_stack_for};
pub use subject::Subject;
