//! TOML 1.1, from the events of `toml_parser`.
//!
//! Invariant: one statement is held at a time and no table is built. A statement that fails spoils
//! nothing after it.

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::ops::Range;

use rustc_hash::FxHashMap;
use toml_parser::decoder::{Encoding, ScalarKind};
use toml_parser::lexer::{Token, TokenKind};
use toml_parser::parser::{EventReceiver, RecursionGuard, ValidateWhitespace, parse_document};
use toml_parser::{ErrorSink, Expected, ParseError, Raw, Span};

use crate::keys::fingerprint;
use crate::problem::quote;
use crate::registry::Language;
use crate::repair::{ADD_COMMA, Fix, REQUOTE, Remedy};
use crate::scan::{Scan, Source};
use crate::stack::with_base_stack;
use crate::{Problem, lines};

/// The parser recurses into arrays and inline tables. Its usual readers allow less than this.
const MAX_DEPTH: usize = 100;

#[rustfmt::skip]
pub(super) static TOML: Language = Language {
    extensions: &["toml"],
    file_names: &[
        "Pipfile", "Cargo.lock", "Cargo.toml.orig", "poetry.lock", "uv.lock", "pdm.lock",
        "mise.lock", "Gopkg.lock", ".cargo/config",
    ],
    fixes,
    ..Language::new("toml", |source| with_base_stack(|| scan(source)))
};

fn range_of(span: Span) -> Range<usize> {
    span.start()..span.end()
}

fn is_blank(token: &Token) -> bool {
    matches!(token.kind(), TokenKind::Whitespace | TokenKind::Comment | TokenKind::Newline | TokenKind::Eof)
}

/// Calls `visit` with the tokens of each statement, and with its brackets that are still open.
fn for_each_statement(text: &str, mut visit: impl FnMut(&[Token], &[Token])) {
    let mut tokens: Vec<Token> = Vec::new();
    let mut open: Vec<Token> = Vec::new();
    let mut previous = TokenKind::Newline;
    for token in toml_parser::Source::new(text).lex() {
        tokens.push(token);
        let ends = match (token.kind(), open.last().map(Token::kind)) {
            (TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket, _) => {
                open.push(token);
                false
            }
            (TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket, _) => {
                open.pop();
                false
            }
            (TokenKind::Eof, _) | (TokenKind::Newline, None) => true,
            (TokenKind::Newline, Some(inside)) => starts_statement(&text[token.span().end()..], inside, previous),
            _ => false,
        };
        previous = if is_blank(&token) { previous } else { token.kind() };
        if ends {
            visit(&tokens, &open);
            tokens.clear();
            open.clear();
        }
    }
}

/// Whether the line at the start of `rest` cannot continue the bracket that it is `inside`.
fn starts_statement(rest: &str, inside: TokenKind, previous: TokenKind) -> bool {
    let line = rest[..lines::end(rest, 0)].trim();
    let is_key_char = |c: char| lines::is_word(c) || "-. \t".contains(c);
    let is_assignment = line.starts_with(lines::is_word) && line.trim_start_matches(is_key_char).starts_with('=');
    let name = line.trim_start_matches('[').trim_end_matches(']');
    let is_header = line.starts_with('[')
        && name.starts_with(char::is_alphabetic)
        && name.chars().all(is_key_char)
        && !matches!(name.trim(), "true" | "false" | "inf" | "nan");
    let awaits_item = matches!(previous, TokenKind::Comma | TokenKind::LeftCurlyBracket);
    is_header || (is_assignment && (inside == TokenKind::LeftSquareBracket || !awaits_item))
}

fn scan(source: &Source) -> Scan {
    let text = source.text;
    let mut scan = Scan::default();
    if text.starts_with('\u{feff}') {
        scan.report(Problem::syntax(0..3, "a second byte-order mark"));
    }
    let mut tables = Tables::new(text);
    let mut errors: Vec<ParseError> = Vec::new();
    for_each_statement(text, |tokens, unclosed| {
        if scan.stopped.is_some() {
            return;
        }
        let mut checked = ValidateWhitespace::new(&mut tables, toml_parser::Source::new(text));
        parse_document(tokens, &mut RecursionGuard::new(&mut checked, MAX_DEPTH as u32), &mut errors);
        let duplicates = tables.end_statement(!errors.is_empty());
        if errors.is_empty() {
            duplicates.into_iter().for_each(|problem| scan.report(problem));
        } else {
            report_statement(text, tokens, unclosed, &errors, &mut scan);
            errors.clear();
        }
    });
    scan
}

/// Reports the first error on each line of a statement, or the delimiter that it leaves open.
fn report_statement(text: &str, tokens: &[Token], unclosed: &[Token], errors: &[ParseError], scan: &mut Scan) {
    let start = tokens.first().map_or(0, |token| token.span().start());
    let last = tokens.iter().rfind(|token| !is_blank(token));
    let open_string = last.map(|token| range_of(token.span())).filter(|range| {
        let opens =
            |quotes: &&str| text[range.clone()].strip_prefix(*quotes).is_some_and(|rest| !rest.ends_with(*quotes));
        ["\"\"\"", "'''"].iter().any(opens)
    });
    if let Some(string) = open_string {
        let quotes = string.start..string.start + 3;
        return scan.stop(Problem::unclosed(quotes.clone(), &text[quotes]));
    }
    if errors.iter().any(|error| error.description().contains("recurs")) {
        return scan.stop(Problem::too_deep(start));
    }
    let mut problems: Vec<Problem> = errors.iter().map(|error| describe(error, start)).collect();
    problems.sort_by_key(|problem| problem.range.start);
    if let Some(opener) = unclosed.last().map(|token| range_of(token.span())) {
        let end = last.map_or(start, |token| token.span().end());
        // An error before the end, such as a string that swallowed the closer, is the real fault.
        if problems.first().is_none_or(|first| first.range.start >= end && !first.message.contains("string")) {
            problems = vec![Problem::unclosed(opener.clone(), &text[opener])];
        }
    }
    let mut reported_until = None;
    for problem in problems {
        let at = text.floor_char_boundary(problem.range.start);
        if reported_until.is_none_or(|end| at > end) {
            let line_end = lines::end(text, at);
            reported_until = Some(line_end + usize::from(text[line_end..].starts_with("\r\n")));
            scan.unread.push(lines::start(text, at)..line_end);
            scan.report(problem);
        }
    }
}

fn describe(error: &ParseError, fallback: usize) -> Problem {
    let range = error.unexpected().or(error.context()).map_or(fallback..fallback, range_of);
    if error.description().ends_with("basic string") || error.description().ends_with("literal string") {
        return Problem::syntax(range, "string is never closed, or holds a control character");
    }
    let name = |expected: &Expected| match expected {
        Expected::Literal("\n") => Some("a new line".to_owned()),
        Expected::Literal(literal) => Some(quote(literal)),
        Expected::Description(description) => Some((*description).to_owned()),
        _ => None,
    };
    let expected: Vec<String> = error.expected().unwrap_or_default().iter().filter_map(name).collect();
    match expected.len() {
        1..=3 => Problem::syntax(range, format!("{}, expected {}", error.description(), expected.join(" or "))),
        _ => Problem::syntax(range, error.description()),
    }
}

/// How a key came to exist, which decides what may be added to it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Definition {
    /// Named on the way to a header's table.
    Implied,
    Header,
    Dotted,
    Value,
    /// An array of tables.
    Array,
}

/// Tracks which keys are defined. A table is known by the fingerprint of its path.
struct Tables<'a> {
    text: &'a str,
    /// By the bytes of the fingerprint, which need no padding: this is most of the memory.
    defined: FxHashMap<[u8; 8], Definition>,
    /// The length of each array of tables.
    lengths: FxHashMap<u64, u32>,
    /// The table of the last header.
    section: u64,
    /// The inline tables that are open.
    inline: Vec<u64>,
    /// The parts of the key being read.
    path: Vec<(u64, Range<usize>)>,
    is_in_header: bool,
    duplicates: Vec<Problem>,
}

impl<'a> Tables<'a> {
    fn new(text: &'a str) -> Self {
        let (mut defined, lengths, inline, path, duplicates): (FxHashMap<_, _>, _, _, _, _) = Default::default();
        // A table that grows holds its old self too for a while.
        defined.reserve(memchr::memchr_iter(b'=', text.as_bytes()).count().min(text.len() / 16));
        Self { text, defined, lengths, section: 0, inline, path, is_in_header: false, duplicates }
    }

    fn raw(&self, span: Span, encoding: Option<Encoding>) -> Raw<'a> {
        Raw::new_unchecked(&self.text[range_of(span)], encoding, span)
    }

    /// Takes the duplicates found, and makes ready for the next statement.
    fn end_statement(&mut self, failed: bool) -> Vec<Problem> {
        if failed && self.is_in_header {
            // The keys under a broken header clash with no others.
            self.section = fingerprint((self.section, "broken"));
        }
        self.is_in_header = false;
        self.inline.clear();
        self.path.clear();
        std::mem::take(&mut self.duplicates)
    }

    /// Defines the key in `path` below `table`, and gives the table that it names.
    fn define(&mut self, mut table: u64, definition: Definition) -> u64 {
        use Definition::{Array, Dotted, Header, Implied, Value};
        let on_the_way = if definition == Value { Dotted } else { Implied };
        for (index, (name, range)) in self.path.iter().enumerate() {
            let wanted = if index + 1 == self.path.len() { definition } else { on_the_way };
            table = fingerprint((table, name)).rotate_left(17);
            let found = match self.defined.entry(table.to_ne_bytes()) {
                Entry::Vacant(slot) => slot.insert(wanted),
                Entry::Occupied(slot) => {
                    let found = slot.into_mut();
                    *found = match (*found, wanted) {
                        (Implied, Header) => Header,
                        (Implied | Dotted, Dotted) => Dotted,
                        (Array, Array) => Array,
                        (kept @ (Implied | Header | Dotted | Array), Implied) => kept,
                        _ => {
                            let key = self.path[0].1.start..range.end;
                            self.duplicates.push(Problem::duplicate_key(key.clone(), &self.text[key]));
                            table = fingerprint(("duplicate", range.start));
                            break;
                        }
                    };
                    found
                }
            };
            if *found == Array {
                let length = self.lengths.entry(table).or_default();
                *length += u32::from(wanted == Array);
                table = fingerprint((table, *length));
            }
        }
        self.path.clear();
        table
    }
}

impl EventReceiver for Tables<'_> {
    fn std_table_open(&mut self, _: Span, _: &mut dyn ErrorSink) {
        self.is_in_header = true;
    }

    fn std_table_close(&mut self, _: Span, _: &mut dyn ErrorSink) {
        self.section = self.define(0, Definition::Header);
    }

    fn array_table_open(&mut self, _: Span, _: &mut dyn ErrorSink) {
        self.is_in_header = true;
    }

    fn array_table_close(&mut self, _: Span, _: &mut dyn ErrorSink) {
        self.section = self.define(0, Definition::Array);
    }

    fn inline_table_open(&mut self, span: Span, _: &mut dyn ErrorSink) -> bool {
        self.inline.push(fingerprint(("inline", span.start())));
        true
    }

    fn inline_table_close(&mut self, _: Span, _: &mut dyn ErrorSink) {
        self.inline.pop();
    }

    fn simple_key(&mut self, span: Span, encoding: Option<Encoding>, errors: &mut dyn ErrorSink) {
        let mut name = Cow::Borrowed("");
        self.raw(span, encoding).decode_key(&mut name, errors);
        self.path.push((fingerprint(&*name), range_of(span)));
    }

    fn key_val_sep(&mut self, _: Span, _: &mut dyn ErrorSink) {
        self.define(self.inline.last().copied().unwrap_or(self.section), Definition::Value);
    }

    fn scalar(&mut self, span: Span, encoding: Option<Encoding>, errors: &mut dyn ErrorSink) {
        let raw = self.raw(span, encoding);
        if encoding.is_some() {
            let _ = raw.decode_scalar(&mut (), errors);
            return;
        }
        // The decoder sorts a bare value into its kind, and leaves the last checks to its caller.
        let mut value = Cow::Borrowed("");
        let fault = match raw.decode_scalar(&mut value, errors) {
            ScalarKind::DateTime => value.parse::<toml_datetime::Datetime>().err().map(|e| e.to_string()),
            ScalarKind::Float => value.parse::<f64>().err().map(|_| "invalid float".to_owned()),
            ScalarKind::Integer(radix) => {
                let digits = value.trim_start_matches(['+', '-']);
                let is_sound = !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix.value()));
                (!is_sound).then(|| "invalid integer".to_owned())
            }
            ScalarKind::String | ScalarKind::Boolean(_) => None,
        };
        if let Some(message) = fault {
            errors.report_error(ParseError::new(message).with_unexpected(span));
        }
    }
}

/// Lowers capitalised booleans, straightens curly quotes, and adds commas in arrays.
fn fixes(source: &Source) -> Vec<Fix> {
    use TokenKind::*;
    let text = source.text;
    let mut fixes = Vec::new();
    for_each_statement(text, |tokens, _| {
        let solid: Vec<&Token> = tokens.iter().filter(|token| !is_blank(token)).collect();
        let mut open = Vec::new();
        let mut is_in_value = false;
        for (index, token) in solid.iter().enumerate() {
            let range = range_of(token.span());
            let next = solid.get(index + 1);
            match token.kind() {
                Equals => is_in_value = true,
                LeftSquareBracket | LeftCurlyBracket => open.push(token.kind()),
                RightSquareBracket | RightCurlyBracket => drop(open.pop()),
                Atom if is_in_value && next.is_none_or(|next| !matches!(next.kind(), Equals | Dot)) => {
                    let word = &text[range.clone()];
                    if matches!(word, "True" | "False" | "TRUE" | "FALSE") {
                        let remedy = Remedy("lower", "capitalised boolean");
                        fixes.push(Fix::new(range.clone(), word.to_lowercase(), remedy));
                    }
                }
                _ => {}
            }
            if token.kind() == Equals {
                fixes.extend(next.and_then(|next| straightened(text, next.span().start())));
            }
            let ends_item = !matches!(token.kind(), Comma | Dot | Equals | LeftSquareBracket | LeftCurlyBracket);
            let item_follows_on_new_line = next.is_some_and(|next| {
                !matches!(next.kind(), Comma | Dot | RightSquareBracket)
                    && text[range.end..next.span().start()].contains('\n')
            });
            if is_in_value && open.last() == Some(&LeftSquareBracket) && ends_item && item_follows_on_new_line {
                fixes.push(Fix::new(range.end..range.end, ",", ADD_COMMA));
            }
        }
    });
    fixes
}

/// The fix for a value at `at` that is the rest of its line, in curly quotes.
fn straightened(text: &str, at: usize) -> Option<Fix> {
    let value = text[at..lines::end(text, at)].trim_end();
    let content = value.strip_prefix('“')?.strip_suffix('”')?;
    let is_plain = !content.contains(['“', '”', '"', '\\']);
    is_plain.then(|| Fix::new(at..at + value.len(), format!("\"{content}\""), REQUOTE))
}
