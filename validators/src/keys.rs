//! Finds the keys that a mapping repeats.
//!
//! Invariant: only the keys of the mappings still open are held, as 64-bit hashes, so memory
//! follows the widest mapping and not the file.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;

/// Up to this many keys, comparing every pair beats sorting.
const FEW_KEYS: usize = 12;

pub(crate) fn fingerprint(key: impl Hash) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(key)
}

#[derive(Default)]
pub(crate) struct OpenKeys {
    /// Fingerprint, start and end.
    keys: Vec<(u64, u32, u32)>,
}

impl OpenKeys {
    /// The mark to pass to `close` for a mapping that opens now.
    pub fn mark(&self) -> usize {
        self.keys.len()
    }

    pub fn push(&mut self, fingerprint: u64, range: Range<usize>) {
        self.keys.push((fingerprint, range.start as u32, range.end as u32));
    }

    /// Forgets the keys since `mark`, reporting each that repeats an earlier one.
    pub fn close(&mut self, mark: usize, mut report: impl FnMut(Range<usize>)) {
        let keys = &mut self.keys[mark..];
        let is_sorted = keys.len() > FEW_KEYS;
        if is_sorted {
            keys.sort_unstable();
        }
        for (index, &(fingerprint, start, end)) in keys.iter().enumerate().skip(1) {
            let earlier = &keys[if is_sorted { index - 1 } else { 0 }..index];
            if earlier.iter().any(|other| other.0 == fingerprint) {
                report(start as usize..end as usize);
            }
        }
        self.keys.truncate(mark);
    }
}
