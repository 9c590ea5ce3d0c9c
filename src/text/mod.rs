//! Bytes as text: encodings, line endings, lines, words and differences.

mod diff;
mod document;
mod encoding;
pub mod excerpt;
mod lines;
mod splice;
pub mod unified;
pub mod words;

pub use diff::{Block, Change, align, difference, line_counts, narrow, splices_between};
pub use document::{Document, Rewritten, fold_endings};
pub use encoding::{Decoded, Encoding, NotText, decode, text_of};
pub use lines::{Lines, ends_line, indentation, is_blank, line_end, line_start, newlines, starts_line, terminated};
pub use splice::{Splice, splice_in_place, spliced};
