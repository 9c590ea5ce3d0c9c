//! Registers editgate with git, or with an agent's host.
//!
//! Invariant: each is one ordinary transaction, which keeps what is there, can be undone, and has
//! nothing to do the second time.

mod agent;
mod git;

pub use agent::agent;
pub use git::git;

use crate::model::Outcome;

/// What an installation did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Installed {
    /// The transaction, or its refusal. Nothing if all was in place.
    pub outcome: Option<Outcome>,
    /// What the user should know or do next, a line each.
    pub advice: Vec<String>,
}
