//! Numbers that look random.
//!
//! Invariant: every run gets the same ones, so a failure can be repeated.

pub struct Random(u64);

impl Random {
    pub fn new() -> Self {
        Self(7)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }
}
