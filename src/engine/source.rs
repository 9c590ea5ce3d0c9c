//! What the engine is given of the disk, and what it gives back.

use sha2::{Digest, Sha256};

use crate::model::Refusal;
use crate::text::Change;

/// What is at a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Missing,
    File(Vec<u8>),
    /// A symlink, with its target.
    Link(Vec<u8>),
}

impl Content {
    /// The bytes of a regular file.
    pub fn file(&self) -> Option<&[u8]> {
        if let Self::File(bytes) = self { Some(bytes) } else { None }
    }

    /// A file's bytes, a link's target, or none.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Missing => &[],
            Self::File(bytes) | Self::Link(bytes) => bytes,
        }
    }
}

/// A path as it was read.
#[derive(Debug)]
pub struct Source {
    /// From the root, with no symlink on the way.
    pub path: String,
    pub content: Content,
    pub executable: bool,
}

/// The sources that an operation's `path` and `to` lead to, by index.
#[derive(Debug)]
pub struct Target {
    pub file: Result<usize, Refusal>,
    pub to: Option<Result<usize, Refusal>>,
}

/// The new content of one source.
#[derive(Debug)]
pub struct FileChange {
    pub file: usize,
    pub content: Content,
    /// The source whose mode, owner and attributes it takes. Without one, it is a new file.
    pub like: Option<usize>,
    pub executable: Option<bool>,
    /// From the bytes that were at this path to the new ones.
    pub deltas: Vec<Change>,
}

impl FileChange {
    pub fn removal(file: usize, source: &Source) -> Self {
        let deltas = vec![Change { old: 0..source.content.bytes().len(), new: 0..0 }];
        Self { file, content: Content::Missing, like: None, executable: None, deltas }
    }
}

/// The digest that `expect_sha256` is compared with.
pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
