//! Applies a batch of file edits: right or refused, never broken, all or nothing.

pub mod model;
pub mod structure;
pub mod text;
