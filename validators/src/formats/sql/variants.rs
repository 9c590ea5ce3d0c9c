//! Rewrites a statement into forms that a parser may know, when it fails as it is written.
//!
//! Invariant: a variant only replaces bind parameters and drops vendor clauses, so it is never
//! valid where the statement is broken elsewhere.

use super::lexer::{self, Kind, Quoting, Token};
use crate::classify::is_any_of;
use crate::lines;

/// Clauses that no parser here knows, after the word that must come before them. `_` is any
/// token but `FROM` or `SET`, and `()` is any group.
const VENDOR_CLAUSES: &[&str] = &[
    // MySQL
    ") BINARY",
    "_ ZEROFILL",
    "_ WITH PARSER _",
    "_ PARTITION BY _ () PARTITIONS _",
    "_ PARTITION BY _ () ()",
    // CockroachDB and YugabyteDB
    "CREATE INVERTED",
    ") STORING ()",
    ") USING HASH",
    "CONSTRAINT IF NOT EXISTS",
    "INDEX NONCONCURRENTLY",
    // SQL Server
    "_ CLUSTERED",
    "_ NONCLUSTERED",
    "_ ROWGUIDCOL",
    "_ NOT FOR REPLICATION",
    ") ON [PRIMARY]",
    ") WITH () ON [PRIMARY]",
    "_ TEXTIMAGE_ON _",
    // H2 and HSQLDB
    "_ IF EXISTS",
    // Oracle
    "NULL ENABLE",
    ") ENABLE",
    "_ CASCADE CONSTRAINTS",
];

/// Words that start a vendor's own kind of object or alteration, whose grammar no parser here has.
#[rustfmt::skip]
pub(super) const VENDOR_WORDS: &[&str] = &[
    "ENGINE", "ROW_FORMAT", "AUTO_INCREMENT", "CONVERT", "CHARACTER", "CHARSET", "COLLATE",
    "COMMENT", "KEYS", "PARTITION", "FULLTEXT", "SPATIAL", "ALGORITHM", "DEFINER", "MODIFY",
    "NOCHECK", "REBUILD", "TABLESPACE", "SYNONYM", "ALIAS", "OBJECT", "VARRAY", "LOGIN", "BITMAP",
    "IDENTIFIED", "NOCACHE", "NOCYCLE", "NOORDER", "TASK", "STREAM", "PIPE", "WAREHOUSE", "ZONE",
    "REFERENCING", "DICTIONARY", "DATABASE",
];

/// Phrases of everyday statements that their database reads and its parser here does not.
#[rustfmt::skip]
const VENDOR_PHRASES: &[&str] = &[
    // MySQL
    "LOCK IN SHARE", "INTO OUTFILE", "INTO DUMPFILE", "LIMIT _ INTO", "UPDATE _ ,", "UPDATE _ _ ,",
    "UPDATE _ AS _ ,", "DELETE _ . *", "MOD", "SOUNDS LIKE", "CHARACTER SET", "CHARSET", "USING _ )",
    "SELECT !", "WHERE !", "AND !", "OR !", "( !", "GROUP BY _ ASC", "GROUP BY _ DESC", "YEAR_MONTH",
    "DAY_HOUR", "DAY_MINUTE", "DAY_SECOND", "HOUR_MINUTE", "HOUR_SECOND", "MINUTE_SECOND", "LONG VARCHAR",
    "NATIONAL", "SYSTEM VERSIONING", "WITH CHECK OPTION", "PARTITION BY RANGE", "PARTITION BY LIST",
    "PARTITION BY KEY", "PARTITION BY LINEAR", "START SLAVE", "START REPLICA", "DO _ ()",
    // SQL Server
    "OPTION ()", "DELETE TOP", "DELETE _ WHERE", "+ =", "- =", "* =", "/ =", "EXEC", "EXECUTE",
    "FOR SYSTEM_TIME", "HASH JOIN", "LOOP JOIN", "MERGE JOIN", "NEXT VALUE FOR", "WITH ( TABLOCK",
    "MERGE _ WITH ()", "WITH ( ROWLOCK", "SPARSE", "PERSISTED", "SCHEMABINDING", "UPDATE STATISTICS _",
    "TRAN _", "TRANSACTION _",
    // Oracle
    "ORDER SIBLINGS", "KEEP ()", "INSERT ALL INTO", "INSERT FIRST WHEN", "NUMBER ( *", "BYTE )", "LOCAL TIME ZONE",
    "PCTFREE", "STORAGE ()", "NOLOGGING", "SEGMENT CREATION", "ORGANIZATION INDEX", ") TABLESPACE",
    "FORCE VIEW", "FORCE EDITIONABLE", "WITH READ ONLY",
    // Snowflake
    "SAMPLE ()",
];

/// Whether a vendor's phrase holds the token at which a parse failed, or ends just before it.
pub(super) fn is_vendor_phrase(sql: &str, quoting: Quoting, failed_at: usize) -> bool {
    const LONGEST: usize = 5;
    let tokens: Vec<Token> = lexer::tokens(sql, quoting).collect();
    let failed = tokens.partition_point(|token| token.range.start < failed_at);
    (failed.saturating_sub(LONGEST)..=failed).any(|start| {
        let mut lengths = VENDOR_PHRASES.iter().filter_map(|phrase| matched(phrase, sql, &tokens[start..]));
        lengths.any(|length| start + length >= failed)
    })
}

pub(super) fn of(sql: &str, quoting: Quoting) -> Vec<String> {
    let tokens: Vec<Token> = lexer::tokens(sql, quoting).collect();
    let mut variants: Vec<String> = Vec::new();
    if tokens.iter().any(|token| token.kind == Kind::Parameter) {
        variants.extend(["p", "1", "''"].map(|value| bind(sql, &tokens, value)));
    }
    let plain = without_vendor_clauses(sql, &tokens);
    variants.extend((plain != sql).then_some(plain));
    variants
}

/// `sql` with `value` for each parameter whose place does not call for something else.
fn bind(sql: &str, tokens: &[Token], value: &str) -> String {
    let mut bound = String::with_capacity(sql.len());
    let (mut copied, mut previous) = (0, "");
    for token in tokens {
        let spelt = &sql[token.range.clone()];
        if token.kind == Kind::Parameter {
            let value = match previous.to_ascii_uppercase().as_str() {
                "IN" | "VALUES" => "(1)",
                _ if spelt.starts_with(":'") => "''",
                "FROM" | "JOIN" | "INTO" | "UPDATE" | "TABLE" | "." => "p",
                _ => value,
            };
            // Padding keeps the offsets, and a name that is part of a longer one stays joined.
            let padding = if value == "p" { "_" } else { " " }.repeat(spelt.len().saturating_sub(value.len()));
            bound.extend([&sql[copied..token.range.start], value, &padding]);
            copied = token.range.end;
        }
        previous = spelt;
    }
    bound + &sql[copied..]
}

fn without_vendor_clauses(sql: &str, tokens: &[Token]) -> String {
    let mut plain = sql.as_bytes().to_vec();
    let is_definition = |first: &Token| is_any_of(&sql[first.range.clone()], &["CREATE", "ALTER", "DROP"]);
    for start in (0..tokens.len()).filter(|_| is_definition(&tokens[0])) {
        for length in VENDOR_CLAUSES.iter().filter_map(|clause| matched(clause, sql, &tokens[start..])) {
            lines::blank(&mut plain, tokens[start].range.end..tokens[start + length - 1].range.end);
        }
    }
    lines::into_text(plain)
}

/// How many of `tokens` make up `clause`, if they start with it.
fn matched(clause: &str, sql: &str, tokens: &[Token]) -> Option<usize> {
    let mut words = tokens.iter().map(|token| &sql[token.range.clone()]);
    for wanted in clause.split(' ') {
        let word = words.next()?;
        let mut depth = 1;
        let mut closes_group = |word: &str| {
            depth += i32::from(word == "(") - i32::from(word == ")");
            depth == 0
        };
        let fits = match wanted {
            "()" => word == "(" && words.any(&mut closes_group),
            "_" => !is_any_of(word, &["FROM", "SET"]),
            _ => wanted.eq_ignore_ascii_case(word),
        };
        if !fits {
            return None;
        }
    }
    Some(tokens.len() - words.len())
}
