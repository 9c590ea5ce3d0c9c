//! The one request and the one outcome that every interface translates to and from.

mod refusal;

pub use refusal::{Code, Refusal};
