//! Applies a batch of file edits: right or refused, never broken, all or nothing.
//!
//! [`Workspace`] is the front door. Give it a [`Request`], built here or read by [`patch::parse`],
//! and it gives an [`Outcome`], which [`render`] turns into a few lines and `serde` into JSON.
//!
//! ```
//! use editgate::{Operation, Request, Status, Workspace};
//!
//! # let folder = tempfile::tempdir()?;
//! # let root = folder.path();
//! std::fs::write(root.join("app.json"), r#"{"port": 80}"#)?;
//! let workspace = Workspace::open(root)?;
//!
//! let outcome = workspace.apply(Request::new([Operation::replace("app.json", "80", "8080")]))?;
//! assert!(outcome.success);
//!
//! // An edit that would break the file is refused, and nothing is written.
//! let outcome = workspace.apply(Request::new([Operation::replace("app.json", "}", "")]))?;
//! assert_eq!(outcome.validations[0].status, Status::Invalid);
//! assert_eq!(std::fs::read_to_string(root.join("app.json"))?, r#"{"port": 8080}"#);
//!
//! workspace.undo(None)?;
//! assert_eq!(std::fs::read_to_string(root.join("app.json"))?, r#"{"port": 80}"#);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod compat;
mod engine;
pub mod hook;
mod host;
pub mod install;
mod matcher;
pub mod mcp;
mod model;
mod parallel;
pub mod patch;
pub mod render;
// Public only so that a property test can check its splices call by call.
#[doc(hidden)]
pub mod structure;
mod text;
mod workspace;

pub use editgate_validators::{Code as FindingCode, Severity};
pub use model::{
    Action, Applied, Check, CheckReport, Code, Controls, Error, Excerpt, FileFinding, FileSummary, Finding, Hunk,
    Input, LogEntry, MatchPolicy, OnError, Opaque, Operation, Order, Outcome, Overrides, Policy, Rejection, Repaired,
    Report, Request, Result, Retry, Selection, Skipped, Status, Validation, limits,
};
pub use workspace::Workspace;
