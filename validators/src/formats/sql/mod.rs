//! SQL scripts, statement by statement.
//!
//! Invariant: a statement is an error only where its dialect is known and a parser for that dialect
//! is sure, or where a string or comment never ends. Any other that no parser reads is a warning.

mod dialect;
mod lexer;
mod parsers;
mod script;

pub use dialect::SqlDialect;

use self::lexer::{Kind, Quoting};
use self::script::{Script, Statement};
use crate::Problem;
use crate::registry::{Language, Templating};
use crate::scan::{Scan, Source};

pub(super) static SQL: Language = Language {
    extensions: &["sql", "psql", "pgsql", "ddl"],
    stack_per_token: 8192,
    allows_other_encoding: |_| true,
    templating: Templating::Pervasive,
    parses_conflict_markers: true,
    ..Language::new("sql", scan)
};

/// Past this size a statement is data from a dump, which only the common databases write.
const HUGE_STATEMENT_BYTES: usize = 64 << 10;

fn scan(source: &Source) -> Scan {
    let quotings =
        source.sql_dialect.map_or(Quoting::ALL.to_vec(), |dialect| vec![dialect.quoting()]);
    let mut readings: Vec<(Script, Scan)> = Vec::new();
    for quoting in quotings {
        let script = Script::split(source.text, quoting);
        if readings.iter().all(|(earlier, ..)| *earlier != script) {
            let scan = check_script(source, &script, quoting);
            if scan.is_clean() {
                return scan;
            }
            readings.push((script, scan));
        }
    }
    let unread = |scan: &Scan| scan.unread.iter().map(ExactSizeIterator::len).sum::<usize>();
    let scans = readings.into_iter().map(|(.., scan)| scan);
    scans
        .min_by_key(|scan| (scan.stopped.is_some(), scan.problems.len(), unread(scan)))
        .unwrap_or_default()
}

fn check_script(source: &Source, script: &Script, quoting: Quoting) -> Scan {
    let mut scan = Scan::default();
    let mut dialects: Vec<SqlDialect> =
        source.sql_dialect.map_or_else(|| SqlDialect::all().collect(), |dialect| vec![dialect]);
    for statement in &script.statements {
        let sql = &source.text[statement.range.clone()];
        let Err(mut problem) = parse(sql, quoting, script.has_batches, &mut dialects) else {
            continue;
        };
        let unpaired = unpaired_parenthesis(sql, quoting);
        let is_sure = source.sql_dialect.is_some_and(|dialect| {
            dialect.has_complete_parser() || unpaired.is_some() || is_everyday(statement)
        });
        if !is_sure && unpaired.is_none() && statement.is_beyond_parsers() {
            continue;
        }
        problem = unpaired.unwrap_or(problem);
        let start = statement.range.start;
        problem.range =
            start + problem.range.start.min(sql.len())..start + problem.range.end.min(sql.len());
        scan.unread.push(statement.range.clone());
        scan.report(if is_sure { problem } else { problem.into_warning() });
    }
    if let Some(opener) = script.unclosed.clone() {
        scan.stop(Problem::unclosed(opener.clone(), &source.text[opener]));
    }
    scan
}

/// `sqlparser` covers queries and changes to rows well, and knows every statement's first word.
fn is_everyday(statement: &Statement) -> bool {
    !statement.is_beyond_parsers()
        && !matches!(statement.verb.as_str(), "ALTER" | "DROP")
        && (statement.verb != "CREATE" || statement.is_table)
}

/// Passes if one of `dialects` accepts `sql`, and moves that one to the front for the next
/// statement. Fails with the error of the parser that read furthest.
fn parse(
    sql: &str,
    quoting: Quoting,
    in_batch: bool,
    dialects: &mut [SqlDialect],
) -> Result<(), Problem> {
    let Err(mut furthest) = parsers::parse(sql, dialects[0], in_batch) else { return Ok(()) };
    let bound: Vec<String> = with_parameters_bound(sql, quoting).collect();
    let tried = if sql.len() > HUGE_STATEMENT_BYTES { 4 } else { usize::MAX };
    for index in 0..dialects.len().min(tried) {
        let as_written = (index > 0).then_some(sql);
        for text in as_written.into_iter().chain(bound.iter().map(String::as_str)) {
            match parsers::parse(text, dialects[index], in_batch) {
                Ok(()) => {
                    dialects[..=index].rotate_right(1);
                    return Ok(());
                }
                Err(problem) if problem.range.start > furthest.range.start => furthest = problem,
                Err(_) => {}
            }
        }
    }
    if dialects.len() > 1 {
        // Which parser read furthest is chance, so its words would only mislead.
        let at = sql.floor_char_boundary(furthest.range.start);
        furthest = parsers::unexpected(sql, sql.len() - sql[at..].trim_start().len());
    }
    Err(furthest)
}

/// `sql` with each bind parameter as a name, a number and a string in turn; nothing if it has none.
fn with_parameters_bound(sql: &str, quoting: Quoting) -> impl Iterator<Item = String> {
    let tokens = move || lexer::tokens(sql, quoting);
    let has_parameters = tokens().any(|token| token.kind == Kind::Parameter);
    ["p", "1", "''"].into_iter().filter(move |_| has_parameters).map(move |value| {
        let mut bound = String::with_capacity(sql.len());
        let (mut copied, mut previous) = (0, "");
        for token in tokens() {
            let spelt = &sql[token.range.clone()];
            if token.kind == Kind::Parameter {
                let value = match previous.to_ascii_uppercase().as_str() {
                    "IN" | "VALUES" => "(1)",
                    _ if spelt.starts_with(":'") => "''",
                    "FROM" | "JOIN" | "INTO" | "UPDATE" | "TABLE" | "." => "p",
                    _ => value,
                };
                // Padding keeps the offsets, and a name that is part of a longer one stays joined.
                let padding = if value == "p" { "_" } else { " " }
                    .repeat(spelt.len().saturating_sub(value.len()));
                bound.extend([&sql[copied..token.range.start], value, &padding]);
                copied = token.range.end;
            }
            previous = spelt;
        }
        bound + &sql[copied..]
    })
}

fn unpaired_parenthesis(sql: &str, quoting: Quoting) -> Option<Problem> {
    let mut open = Vec::new();
    for token in lexer::tokens(sql, quoting) {
        match &sql[token.range.clone()] {
            "(" => open.push(token.range),
            ")" if open.pop().is_none() => {
                return Some(Problem::syntax(token.range, "unexpected `)`"));
            }
            _ => {}
        }
    }
    open.pop().map(|opener| Problem::unclosed(opener, "("))
}
