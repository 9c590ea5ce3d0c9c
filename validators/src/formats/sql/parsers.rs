//! Asks one dialect's parser about one statement.
//!
//! Invariant: a parser's panic counts as its refusal, so the next dialect still gets its turn.

use sqlite3_parser::lexer::sql::{Error as SqliteError, Parser as SqliteParser};
use sqlite3_parser::{Bump, FallibleIterator};
use sqlparser::parser::{Parser, ParserError, ParserOptions};
use sqlparser::tokenizer::Token;

use squawk_parser::{EntryPoint, LexedStr, StrStep};

use super::SqlDialect;
use crate::problem::quote;
use crate::{Problem, lines, stack};

/// The checks on a Postgres syntax tree take quadratic time in its depth, so a longer statement
/// is held to the grammar alone.
const MAX_TREE_BYTES: usize = 16 << 10;

/// `in_batch` lets statements follow one another without semicolons, as SQL Server does.
pub(super) fn parse(sql: &str, dialect: SqlDialect, in_batch: bool) -> Result<(), Problem> {
    let error = stack::catch_quietly(|| match dialect.name() {
        "postgres" => postgres_error(sql),
        "sqlite" => sqlite_error(sql),
        name => general_error(sql, name, in_batch && name == "mssql"),
    });
    error.unwrap_or_else(|| Some(unexpected(sql, 0))).map_or(Ok(()), Err)
}

pub(super) fn unexpected(sql: &str, at: usize) -> Problem {
    let at = sql.len() - sql[sql.floor_char_boundary(at)..].trim_start().len();
    match lines::token(sql, at) {
        token if token.is_empty() => Problem::syntax(token, "the statement ends too soon"),
        token => Problem::syntax(token.clone(), format!("unexpected {}", quote(&sql[token]))),
    }
}

/// Where the 1-based `line` starts.
fn line_start(sql: &str, line: usize) -> usize {
    lines::with_offsets(sql).nth(line.saturating_sub(1)).map_or(sql.len(), |(start, _)| start)
}

fn postgres_error(sql: &str) -> Option<Problem> {
    if sql.len() > MAX_TREE_BYTES {
        return postgres_grammar_error(sql);
    }
    let parsed = squawk_syntax::SourceFile::parse(sql);
    let error = parsed.errors().into_iter().next()?;
    Some(Problem::from_parser(error.range().into(), error.message()))
}

fn postgres_grammar_error(sql: &str) -> Option<Problem> {
    let tokens = LexedStr::new(sql);
    let output = EntryPoint::SourceFile.parse(&tokens.to_input());
    let mut first = tokens.errors().next().map(|(range, _)| range.start as usize);
    tokens.intersperse_trivia(&output, &mut |step| {
        if let StrStep::Error { pos, .. } = step {
            first.get_or_insert(pos);
        }
    });
    first.map(|at| unexpected(sql, at))
}

fn sqlite_error(sql: &str) -> Option<Problem> {
    let arena = Bump::new();
    let error = SqliteParser::new(&arena, sql.as_bytes()).count().err()?;
    let at = match error {
        SqliteError::ParserError(_, Some(at)) | SqliteError::UnrecognizedToken(Some(at)) => {
            line_start(sql, at.line) + at.column.saturating_sub(1)
        }
        _ => 0,
    };
    Some(unexpected(sql, at))
}

fn general_error(sql: &str, dialect: &str, in_batch: bool) -> Option<Problem> {
    let dialect = sqlparser::dialect::dialect_from_str(dialect)?;
    let mut options = ParserOptions::new().with_trailing_commas(dialect.supports_trailing_commas());
    options.require_semicolon_stmt_delimiter = !in_batch;
    let parse = || {
        let mut parser = Parser::new(&*dialect).with_options(options).try_with_sql(sql)?;
        parser.parse_statements()?;
        // It stops without complaint at a stray `END`.
        parser.expect_token(&Token::EOF).map(drop)
    };
    let message = match parse().err()? {
        ParserError::TokenizerError(message) | ParserError::ParserError(message) => message,
        // Too deep for this parser is not thereby wrong.
        ParserError::RecursionLimitExceeded => return None,
    };
    // The position exists only as the end of the message.
    let position = || {
        let (line, column) = message.rsplit_once(" at Line: ")?.1.split_once(", Column: ")?;
        let start = line_start(sql, line.parse().ok()?);
        let (column, _) = sql[start..].char_indices().nth(column.parse::<usize>().ok()?.checked_sub(1)?)?;
        Some(start + column)
    };
    Some(unexpected(sql, position().unwrap_or(if message.contains("EOF") { sql.len() } else { 0 })))
}
