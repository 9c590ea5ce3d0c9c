//! Bytes as text: encodings, line endings, lines and differences.

mod splice;

pub use splice::Splice;
