//! The SQL dialects that can be named.
//!
//! Invariant: every name here is one that `sqlparser` knows.

use super::lexer::Quoting;

/// A dialect of SQL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SqlDialect(&'static str);

/// In the order they are tried: the quickest parser, then the most used.
#[rustfmt::skip]
const NAMES: [&str; 16] = [
    "sqlite", "postgres", "mysql", "mssql", "bigquery", "snowflake", "duckdb", "clickhouse",
    "redshift", "databricks", "spark", "hive", "oracle", "teradata", "ansi", "generic",
];

impl SqlDialect {
    /// The dialect with this name or a usual alias of it, in any case.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let name = match name.as_str() {
            "postgresql" | "pg" => "postgres",
            "sqlite3" => "sqlite",
            "mariadb" => "mysql",
            "tsql" | "sqlserver" => "mssql",
            "sparksql" => "spark",
            other => other,
        };
        Self::names().find(|known| *known == name).map(Self)
    }

    /// The name of every dialect.
    pub fn names() -> impl Iterator<Item = &'static str> {
        NAMES.into_iter()
    }

    /// The name that `from_name` takes.
    pub fn name(self) -> &'static str {
        self.0
    }

    pub(super) fn all() -> impl Iterator<Item = Self> {
        Self::names().map(Self)
    }

    /// Whether its parser follows the database's own grammar, so that a refusal is certain.
    pub(super) fn has_complete_parser(self) -> bool {
        matches!(self.0, "postgres" | "sqlite")
    }

    pub(super) fn quoting(self) -> Quoting {
        match self.0 {
            "postgres" | "duckdb" | "ansi" | "generic" => Quoting::Postgres,
            "mysql" | "bigquery" | "clickhouse" | "databricks" | "spark" | "hive" => Quoting::Mysql,
            "snowflake" | "redshift" => Quoting::Snowflake,
            _ => Quoting::Plain,
        }
    }
}
