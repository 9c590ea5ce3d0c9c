//! What may stand at a place in a Python file, by the blocks around it.

#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    pub in_function: bool,
    /// How many functions and classes it is in.
    pub depth: usize,
    pub in_loop: bool,
    /// Top-level `await` is left alone, since notebooks and some runtimes allow it.
    pub forbids_await: bool,
}

impl Context {
    pub fn function(self, is_async: bool) -> Self {
        Self { in_function: true, forbids_await: !is_async, ..self.class() }
    }

    pub fn class(self) -> Self {
        Self { depth: self.depth + 1, ..Self::default() }
    }

    pub fn looping(self) -> Self {
        Self { in_loop: true, ..self }
    }
}
