//! SQL.

mod dialect;

pub use dialect::SqlDialect;
