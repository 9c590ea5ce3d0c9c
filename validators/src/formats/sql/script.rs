//! Finds the statements of a script, leaving out what is meant for the client program.
//!
//! Invariant: a statement that does not parse costs no more than itself, because its end is found
//! without parsing it.

use std::ops::Range;

use super::lexer::{self, Kind, Lexer, Quoting, Token};
use crate::classify::is_any_of;
use crate::lines;

/// Commands of SQL*Plus and the MySQL client, which end with their line.
#[rustfmt::skip]
const CLIENT_WORDS: &[&str] = &[
    "SOURCE", "PROMPT", "SPOOL", "REM", "REMARK", "WHENEVER", "DEFINE", "UNDEFINE", "ACCEPT",
    "COLUMN", "CONNECT", "CONN", "DISCONNECT", "EXIT", "QUIT", "PAUSE", "TEE", "NOTEE",
];
#[rustfmt::skip]
const CLIENT_SETTINGS: &[&str] = &[
    "ECHO", "FEEDBACK", "SERVEROUTPUT", "DEFINE", "VERIFY", "HEADING", "LINESIZE", "PAGESIZE",
    "TERMOUT", "TRIMSPOOL", "TIMING", "SQLBLANKLINES",
];
const ROUTINES: &[&str] = &["PROCEDURE", "PROC", "FUNCTION", "PACKAGE", "EVENT", "BODY"];
/// Procedural and administrative statements, which differ from one database to the next.
#[rustfmt::skip]
const SPECIALIST_VERBS: &[&str] = &[
    "DECLARE", "IF", "ELSE", "WHILE", "LOOP", "FOR", "PRINT", "RAISERROR", "THROW", "RETURN",
    "EXEC", "EXECUTE", "PREPARE", "DEALLOCATE", "SET", "SHOW", "GRANT", "REVOKE", "DENY", "LOCK",
    "UNLOCK", "FLUSH", "OPTIMIZE", "REPAIR", "CHECK", "ANALYZE", "LOAD", "INSTALL", "BACKUP",
    "RESTORE", "DBCC", "BULK", "SYSTEM", "RENAME", "PUT", "GET", "UNLOAD", "EXPORT", "MSCK", "USE",
    "CHECKSUM", "CHANGE", "STOP", "XA", "SIGNAL", "PURGE", "HANDLER", "RECONFIGURE", "SAVE", "ENABLE",
    "DISABLE", "CHECKPOINT", "GOTO", "UNDROP",
];

#[derive(Default, PartialEq, Eq)]
pub(super) struct Script {
    pub statements: Vec<Statement>,
    /// The opener of a string or comment that runs to the end.
    pub unclosed: Option<Range<usize>>,
    /// `GO` lines end its statements, which then need no semicolons.
    pub has_batches: bool,
    /// Tells apart readings that find the same statements but different strings and comments.
    tokens: usize,
}

#[derive(Default, PartialEq, Eq)]
pub(super) struct Statement {
    /// Without its delimiter.
    pub range: Range<usize>,
    /// The first word, in upper case.
    pub verb: String,
    /// It creates a table or a view.
    pub is_table: bool,
    /// A quote that has no partner.
    pub lone_quote: Option<Range<usize>>,
    /// A `BEGIN` or `CASE` in it has no `END`.
    pub has_open_block: bool,
    /// It holds a database's own procedural code, or manages its accounts.
    is_vendor_specific: bool,
}

impl Statement {
    /// Whether a parser's failure says more about the parser than about the statement.
    pub fn is_beyond_parsers(&self) -> bool {
        self.is_vendor_specific || SPECIALIST_VERBS.contains(&self.verb.as_str())
    }
}

/// How a statement treats the semicolons inside it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Undecided,
    Simple,
    /// They are inside `BEGIN … END`.
    Compound,
    /// They are inside parentheses.
    Rule,
}

struct Splitter<'a> {
    text: &'a str,
    lexer: Lexer<'a>,
    script: Script,
    /// A `GO` or `/` line, and not a semicolon, ends a routine.
    has_terminator_lines: bool,
}

impl Script {
    pub fn split(text: &str, quoting: Quoting) -> Self {
        let script = Self::read(text, lexer::tokens(text, quoting));
        if script.unclosed.is_none() {
            return script;
        }
        // One lost quote swaps strings and code to the end of the file. If few strings span lines,
        // the line it was lost on can be found, and the rest read as it was meant.
        let mut lexer = lexer::tokens(text, quoting);
        lexer.confines_strings = true;
        let confined = Self::read(text, lexer);
        let lone_quotes = confined.statements.iter().filter(|statement| statement.lone_quote.is_some());
        if confined.unclosed.is_none() && (1..=3).contains(&lone_quotes.count()) { confined } else { script }
    }

    fn read<'a>(text: &'a str, lexer: Lexer<'a>) -> Self {
        let has_line = |wanted: fn(&str) -> bool| text.lines().any(|line| wanted(line.trim()));
        let script = Self { has_batches: has_line(is_go), ..Self::default() };
        let has_terminator_lines = script.has_batches || has_line(|line| line == "/") && text.contains(';');
        let mut splitter = Splitter { text, lexer, script, has_terminator_lines };
        while let Some(first) = splitter.lexer.next() {
            if !splitter.skip_client_command(&first) {
                splitter.read_statement(first);
            }
        }
        splitter.script
    }
}

fn is_go(line: &str) -> bool {
    let is_count = |rest: &str| rest.bytes().all(|b| b.is_ascii_digit() || b" \t;".contains(&b));
    line.split_at_checked(2).is_some_and(|(word, rest)| word.eq_ignore_ascii_case("go") && is_count(rest))
}

impl<'a> Splitter<'a> {
    fn spelt(&self, token: &Token) -> &'a str {
        &self.text[token.range.clone()]
    }

    fn peek(&self) -> &'a str {
        self.lexer.clone().next().map_or("", |token| self.spelt(&token))
    }

    fn skip_line(&mut self) {
        self.lexer.at = lines::past(self.text, self.lexer.at, "\n").unwrap_or(self.text.len());
    }

    fn is_terminator_line(&self, token: &Token) -> bool {
        let spelt = self.spelt(token);
        let line = || self.text[lines::content(self.text, token.range.start)].trim_end();
        (spelt == "/" && line() == "/") || (spelt.eq_ignore_ascii_case("go") && is_go(line()))
    }

    fn skip_client_command(&mut self, first: &Token) -> bool {
        let word = self.spelt(first);
        let changes_delimiter = word.eq_ignore_ascii_case("DELIMITER");
        if changes_delimiter {
            let argument = &self.text[first.range.end..lines::end(self.text, first.range.end)];
            self.lexer.delimiter = argument.split_whitespace().next().unwrap_or(";");
        }
        let is_command = changes_delimiter
            || word.starts_with(['\\', '.', '@', '!'])
            || is_any_of(word, &[":setvar", ":r", ":on", ":connect"])
            || is_any_of(word, CLIENT_WORDS)
            || (word.eq_ignore_ascii_case("SET") && is_any_of(self.peek(), CLIENT_SETTINGS))
            || self.is_terminator_line(first);
        if is_command {
            self.skip_line();
        }
        if word == "\\" && self.text[first.range.end..].starts_with("copy") {
            self.skip_copied_rows(first.range.start..self.lexer.at);
        }
        is_command
    }

    /// The rows after `COPY … FROM stdin` run to a line that holds `\.`.
    fn skip_copied_rows(&mut self, command: Range<usize>) {
        let words = || self.text[command.clone()].split_whitespace().map(|word| word.trim_end_matches(';'));
        let reads_rows = words().zip(words().skip(1)).any(|(a, b)| is_any_of(a, &["FROM"]) && is_any_of(b, &["STDIN"]));
        if reads_rows {
            self.lexer.at = lines::past(self.text, command.end - 1, "\n\\.").unwrap_or(self.text.len());
        }
    }

    fn read_statement(&mut self, first: Token) {
        let verb = if first.kind == Kind::Word { self.spelt(&first).to_ascii_uppercase() } else { String::new() };
        let start = first.range.start;
        let mut statement = Statement { range: start..start, verb, ..Statement::default() };
        let mut shape = match statement.verb.as_str() {
            "CREATE" | "ALTER" => Shape::Undecided,
            "BEGIN" if !self.opens_block() => Shape::Simple,
            "DECLARE" if !self.has_terminator_lines || self.script.has_batches => Shape::Simple,
            "BEGIN" | "DECLARE" | "IF" | "WHILE" => Shape::Compound,
            _ => Shape::Simple,
        };
        statement.is_vendor_specific = shape == Shape::Compound;
        let mut depth = 0_usize;
        let mut next = Some(first);
        while let Some(token) = next {
            let word = self.spelt(&token);
            if token.kind == Kind::Unclosed {
                self.script.unclosed = Some(token.range);
                return;
            }
            if token.kind == Kind::LoneQuote {
                statement.lone_quote.get_or_insert(token.range.clone());
            }
            let holds_semicolons = depth > 0 || (shape == Shape::Compound && self.has_terminator_lines);
            if word == self.lexer.delimiter && (word != ";" || !holds_semicolons) {
                break;
            }
            // psql's `\gset` and the like send the statement too.
            if word == "\\" || self.is_terminator_line(&token) && (word != "/" || self.may_end_at_slash(&statement)) {
                self.skip_line();
                break;
            }
            statement.range.end = token.range.end;
            self.script.tokens += 1;
            match shape {
                Shape::Undecided => shape = self.shape_from(word, &mut statement),
                Shape::Compound if word.starts_with('$') && token.kind == Kind::Quoted => {
                    statement.is_vendor_specific = false;
                }
                Shape::Compound => depth = depth.saturating_add_signed(self.block_step(word)),
                Shape::Rule if word == "(" => depth += 1,
                Shape::Rule if word == ")" => depth = depth.saturating_sub(1),
                Shape::Rule | Shape::Simple => {}
            }
            next = self.lexer.next();
        }
        statement.has_open_block = shape == Shape::Compound && depth > 0;
        if statement.verb == "COPY" {
            self.skip_copied_rows(statement.range.clone());
        }
        // A batch is a program, and the parser for SQL Server knows little more than its queries.
        statement.is_vendor_specific |= self.script.has_batches
            && !statement.is_table
            && matches!(statement.verb.as_str(), "CREATE" | "ALTER" | "DROP");
        if !statement.range.is_empty() {
            self.script.statements.push(statement);
        }
    }

    /// In a query, a slash on a line of its own may be a division.
    fn may_end_at_slash(&self, statement: &Statement) -> bool {
        self.text[statement.range.clone()].ends_with(';')
            || self.peek().is_empty()
            || is_any_of(self.peek(), &["CREATE", "ALTER", "DROP", "INSERT", "BEGIN", "DECLARE", "GRANT", "COMMIT"])
    }

    /// What the next word of a `CREATE` or `ALTER` tells.
    fn shape_from(&self, word: &str, statement: &mut Statement) -> Shape {
        if is_any_of(word, ROUTINES) {
            statement.is_vendor_specific = true;
            Shape::Compound
        } else if is_any_of(word, &["TRIGGER"]) {
            // Only SQLite and Postgres have triggers that end at a plain semicolon.
            statement.is_vendor_specific = self.has_terminator_lines || self.lexer.delimiter != ";";
            Shape::Compound
        } else if is_any_of(word, &["USER", "ROLE"]) {
            statement.is_vendor_specific = true;
            Shape::Simple
        } else if is_any_of(word, &["RULE"]) {
            Shape::Rule
        } else if is_any_of(word, &["TABLE", "VIEW", "INDEX", "AS", "ON", "("]) {
            statement.is_table = statement.verb == "CREATE" && is_any_of(word, &["TABLE", "VIEW"]);
            Shape::Simple
        } else {
            Shape::Undecided
        }
    }

    /// Whether the `BEGIN` just read opens a block, and not a transaction.
    fn opens_block(&self) -> bool {
        #[rustfmt::skip]
        const OF_TRANSACTION: &[&str] = &[
            ";", "", "TRANSACTION", "TRAN", "WORK", "DEFERRED", "IMMEDIATE", "EXCLUSIVE",
            "ISOLATION", "READ", "DISTRIBUTED",
        ];
        !is_any_of(self.peek(), OF_TRANSACTION)
    }

    /// How `word` changes the number of open blocks.
    fn block_step(&self, word: &str) -> isize {
        if is_any_of(word, &["END"]) {
            let ends_uncounted = is_any_of(self.peek(), &["IF", "LOOP", "WHILE", "REPEAT", "FOR"]);
            // The `CASE` of `END CASE` is about to count as an opener.
            if ends_uncounted { 0 } else { -1 - isize::from(is_any_of(self.peek(), &["CASE"])) }
        } else {
            isize::from(is_any_of(word, &["CASE"]) || (is_any_of(word, &["BEGIN"]) && self.opens_block()))
        }
    }
}
