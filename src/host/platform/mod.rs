//! All that differs between operating systems. Both halves have the same items.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use serde::{Deserialize, Serialize};
pub use system::*;

/// What a file has besides its bytes, and keeps through an edit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Attributes {
    pub mode: u32,
    pub owner: (u32, u32),
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extended: Vec<(Vec<u8>, Vec<u8>)>,
}

impl Attributes {
    pub fn is_executable(&self) -> bool {
        self.mode & 0o100 != 0
    }

    /// Executable for all who may read it, or for none.
    pub fn with_executable(mut self, executable: Option<bool>) -> Self {
        match executable.filter(|&wanted| wanted != self.is_executable()) {
            Some(true) => self.mode |= (self.mode & 0o444) >> 2,
            Some(false) => self.mode &= !0o111,
            None => {}
        }
        self
    }
}
