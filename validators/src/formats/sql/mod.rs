//! SQL scripts, statement by statement.
//!
//! Invariant: a statement is an error only where its dialect is known and a parser for that dialect
//! is sure, or where a string or comment never ends. Any other that no parser reads is a warning.

mod dialect;
mod lexer;
mod parsers;
mod script;
mod variants;

use std::ops::Range;

pub use dialect::SqlDialect;

use self::lexer::{Kind, Quoting};
use self::script::{Script, Statement};
use crate::classify::is_any_of;
use crate::registry::{Language, Templating};
use crate::scan::{Scan, Source};
use crate::{Problem, lines};

pub(super) static SQL: Language = Language {
    extensions: &["sql", "psql", "pgsql", "ddl"],
    stack_per_token: 8192,
    allows_any_encoding: true,
    templating: Templating::Pervasive,
    parses_conflict_markers: true,
    ..Language::new("sql", scan)
};

/// Past this size a statement is data from a dump, which only the common databases write.
const HUGE_STATEMENT_BYTES: usize = 64 << 10;

/// The parsers take a hundred times a statement's size in memory, so a longer one is only lexed.
const MAX_STATEMENT_BYTES: usize = 2 << 20;

fn scan(source: &Source) -> Scan {
    let quotings = source.sql_dialect.map_or(Quoting::ALL.to_vec(), |dialect| vec![dialect.quoting()]);
    let mut readings: Vec<(Script, Scan)> = Vec::new();
    for quoting in quotings {
        // Read without dollar quotes, a routine that lost one would pass.
        if !readings.is_empty() && matches!(quoting, Quoting::Mysql | Quoting::Plain) && has_dollar_body(source.text) {
            continue;
        }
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
    let errors = |scan: &Scan| scan.problems.iter().filter(|problem| problem.is_error()).count();
    let scans = readings.into_iter().map(|(.., scan)| scan);
    scans
        .min_by_key(|scan| (scan.stopped.is_some(), errors(scan), scan.problems.len(), unread(scan)))
        .unwrap_or_default()
}

/// Whether a routine's body opens with `$$` or `$tag$`.
fn has_dollar_body(text: &str) -> bool {
    let mut previous = "";
    lexer::tokens(text, Quoting::Postgres).any(|token| {
        let spelt = &text[token.range];
        let before = std::mem::replace(&mut previous, spelt);
        matches!(token.kind, Kind::Quoted | Kind::Unclosed)
            && spelt.starts_with('$')
            && is_any_of(before, &["AS", "DO"])
    })
}

fn check_script(source: &Source, script: &Script, quoting: Quoting) -> Scan {
    let mut scan = Scan::default();
    let mut dialects: Vec<SqlDialect> =
        source.sql_dialect.map_or_else(|| SqlDialect::all().collect(), |dialect| vec![dialect]);
    let in_batch = script.has_batches || source.sql_dialect.is_some_and(|dialect| dialect.name() == "mssql");
    for statement in &script.statements {
        let Range { start, end } = statement.range;
        let sql = &source.text[start..end];
        let problem = match statement.lone_quote.clone() {
            Some(quote) => Some(Problem::syntax(quote, "a quote on this line has no partner")),
            None if sql.len() > MAX_STATEMENT_BYTES => None,
            None => match parse(sql, quoting, in_batch, &mut dialects) {
                Ok(()) => continue,
                Err(error) => weigh(error, sql, statement, quoting, source.sql_dialect).map(|problem| {
                    let shift = |at: usize| end.min(start + at);
                    Problem { range: shift(problem.range.start)..shift(problem.range.end), ..problem }
                }),
            },
        };
        match problem {
            Some(problem) => {
                scan.unread.push(start..end);
                scan.report(problem);
            }
            None => scan.trusted.push(start..end),
        }
    }
    if let Some(opener) = script.unclosed.clone() {
        scan.stop(Problem::unclosed(opener.clone(), &source.text[opener]));
    }
    scan.guessed_at_problems()
}

/// What the parsers' refusal of a statement amounts to: an error, a warning or nothing.
fn weigh(
    refusal: Problem,
    sql: &str,
    statement: &Statement,
    quoting: Quoting,
    dialect: Option<SqlDialect>,
) -> Option<Problem> {
    let never_ends = || Problem::syntax(lines::token(sql, 0), "a block in this statement lacks its `END`");
    let unpaired = unpaired_parenthesis(sql, quoting).or_else(|| statement.has_open_block.then(never_ends));
    let is_plainly_broken = unpaired.is_some() || is_cut_short(sql);
    let is_vendor_phrase = variants::is_vendor_phrase(sql, quoting, refusal.range.start);
    let is_beyond_parsers = statement.is_beyond_parsers()
        || is_vendor_phrase
        || (!is_everyday(statement) && is_vendor_definition(sql, quoting, refusal.range.start));
    let problem = unpaired.unwrap_or(refusal);
    let is_sure = is_plainly_broken || (is_everyday(statement) && !is_vendor_phrase);
    match dialect {
        Some(known) if known.has_complete_parser() || is_sure => Some(problem),
        _ => (is_plainly_broken || !is_beyond_parsers).then(|| problem.into_warning()),
    }
}

/// Whether the parse of a definition failed at or just after a vendor's word, or at the type in
/// `ALTER COLUMN name type`.
fn is_vendor_definition(sql: &str, quoting: Quoting, failed_at: usize) -> bool {
    let read = lexer::tokens(sql, quoting).take_while(|token| token.range.start <= failed_at);
    let words: Vec<&str> = read.map(|token| &sql[token.range]).collect();
    let retypes_column = match words[..] {
        [.., verb, noun, _, _] => is_any_of(verb, &["ALTER"]) && is_any_of(noun, &["COLUMN"]),
        _ => false,
    };
    failed_at < sql.len()
        && (retypes_column || words.iter().rev().take(3).any(|word| is_any_of(word, variants::VENDOR_WORDS)))
}

/// Whether `sql` ends in a way that no statement of any dialect does.
fn is_cut_short(sql: &str) -> bool {
    let last_word = sql.rsplit(char::is_whitespace).next().unwrap_or_default();
    sql.ends_with(['=', ',', '+']) || is_any_of(last_word, &["TO", "FROM", "AND", "OR", "WHERE"])
}

/// `sqlparser` covers queries and changes to rows well, and knows every statement's first word.
fn is_everyday(statement: &Statement) -> bool {
    !statement.is_beyond_parsers()
        && !matches!(statement.verb.as_str(), "ALTER" | "DROP")
        && (statement.verb != "CREATE" || statement.is_table)
}

/// Passes if one of `dialects` accepts `sql`, and moves that one to the front for the next
/// statement. Fails with the error of the parser that read furthest.
fn parse(sql: &str, quoting: Quoting, in_batch: bool, dialects: &mut [SqlDialect]) -> Result<(), Problem> {
    let Err(mut furthest) = parsers::parse(sql, dialects[0], in_batch) else { return Ok(()) };
    let variants: Vec<String> = variants::of(sql, quoting);
    let tried = if sql.len() > HUGE_STATEMENT_BYTES { 4 } else { usize::MAX };
    for index in 0..dialects.len().min(tried) {
        let as_written = (index > 0).then_some(sql);
        for text in as_written.into_iter().chain(variants.iter().map(String::as_str)) {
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
        furthest = parsers::unexpected(sql, furthest.range.start);
    }
    Err(furthest)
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
