//! Why a command could not run at all. A refusal is not an error: it is an [`Outcome`](super::Outcome).

use std::io;

/// A result whose failure means exit status 2.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Nothing was written, or what was written has been rolled back.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request, patch or command line is malformed.
    #[error("bad request: {0}")]
    Request(String),
    /// `editgate.toml` is malformed.
    #[error("{0}")]
    Config(String),
    /// The disk, git or another process failed.
    #[error("cannot {action}: {source}")]
    Io {
        /// What was being done, such as `write src/a.py`.
        action: String,
        /// What the system said.
        source: io::Error,
    },
}

impl Error {
    /// For `map_err`: an I/O failure during `action` on `subject`.
    pub(crate) fn io(action: &str, subject: impl std::fmt::Display) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action: format!("{action} {subject}"), source }
    }

    /// Says where in the request a request error is.
    pub(crate) fn within(self, place: impl std::fmt::Display) -> Self {
        match self {
            Self::Request(message) => Self::Request(format!("{place}: {message}")),
            other => other,
        }
    }
}
