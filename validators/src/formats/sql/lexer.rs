//! Splits SQL into tokens, as far as it takes to find statements and parameters.
//!
//! Invariant: comments and blanks are dropped. Only an unclosed string or comment is a fault.

use std::ops::Range;

use crate::lines;

/// The ways in which databases disagree on where a string or a comment ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    /// `$$` strings, `E'\''` and nested comments.
    Postgres,
    /// Backslash escapes, `#` comments and triple quotes, as BigQuery has too.
    Mysql,
    /// `[names]`, as in SQLite and SQL Server, and Oracle's `q'[…]'`.
    Plain,
    /// Backslash escapes, `$$` strings and `//` comments.
    Snowflake,
}

impl Quoting {
    pub const ALL: [Self; 4] = [Self::Postgres, Self::Mysql, Self::Plain, Self::Snowflake];
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    Quoted,
    /// A placeholder that a driver or a client fills in.
    Parameter,
    Mark,
    /// A quote with no partner on its line, where strings are confined to one.
    LoneQuote,
    /// The opener of a string or comment that has no end. Nothing follows it.
    Unclosed,
}

pub(super) struct Token {
    pub kind: Kind,
    pub range: Range<usize>,
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    text: &'a str,
    quoting: Quoting,
    pub at: usize,
    /// What ends a statement, which `DELIMITER` changes.
    pub delimiter: &'a str,
    /// Reads strings as ending with their line, to find the one that lost a quote.
    pub confines_strings: bool,
}

pub(super) fn tokens(text: &str, quoting: Quoting) -> Lexer<'_> {
    Lexer { text, quoting, at: 0, delimiter: ";", confines_strings: false }
}

fn word_length(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|&&b| b.is_ascii_alphanumeric() || b == b'_' || b >= 0x80).count()
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        loop {
            let start = self.at;
            let rest = self.text.as_bytes().get(start..).filter(|rest| !rest.is_empty())?;
            let (kind, length) = self.measure(rest).unwrap_or_else(|opener| (Some(Kind::Unclosed), opener));
            let is_lone_quote = self.confines_strings
                && b"'\"`".contains(&rest[0])
                && (kind == Some(Kind::Unclosed) || rest[..length].contains(&b'\n'));
            let (kind, length) = if is_lone_quote { (Some(Kind::LoneQuote), 1) } else { (kind, length) };
            self.at = if kind == Some(Kind::Unclosed) { self.text.len() } else { start + length };
            if let Some(kind) = kind {
                return Some(Token { kind, range: start..start + length });
            }
        }
    }
}

impl Lexer<'_> {
    /// The kind and length of what `rest` starts with, or the length of an unclosed opener.
    fn measure(&self, rest: &[u8]) -> Result<(Option<Kind>, usize), usize> {
        use Quoting::{Mysql, Plain, Postgres, Snowflake};
        let line = || Ok((None, memchr::memchr(b'\n', rest).unwrap_or(rest.len())));
        let quoted = |length| Ok((Some(Kind::Quoted), length));
        let escapes = matches!(self.quoting, Mysql | Snowflake);
        match (rest, self.quoting) {
            ([first, ..], _) if first.is_ascii_whitespace() => Ok((None, 1)),
            _ if rest.starts_with(self.delimiter.as_bytes()) => Ok((Some(Kind::Mark), self.delimiter.len())),
            ([b'-', b'-', ..], _) | ([b'/', b'/', ..], Snowflake) => line(),
            ([b'#', ..], Mysql) if !rest.starts_with(b"#{") => line(),
            ([b'/', b'*', ..], _) => Ok((None, self.comment_length(rest).ok_or(2_usize)?)),
            ([b'\'', b'\'', b'\'', next, ..] | [b'"', b'"', b'"', next, ..], Mysql)
                if *next != rest[0]
                    && let Ok(length) = self.triple_quoted_length(rest) =>
            {
                quoted(length)
            }
            ([b'\'' | b'"', ..], _) => quoted(string_length(rest, 0, escapes)?),
            ([b'`', ..], _) => quoted(string_length(rest, 0, false)?),
            ([b'e' | b'E', b'\'', ..], Postgres) => quoted(string_length(rest, 1, true)?),
            ([b'q' | b'Q', b'\'', open @ (b'[' | b'{' | b'(' | b'!'), ..], Plain) => {
                let close = if *open == b'!' { "!" } else { crate::brackets::closer_of(*open) };
                quoted(self.length_through(3, &format!("{close}'"))?)
            }
            ([b'[', ..], Plain) if let Some(length) = enclosed_length(rest, 1, b']') => quoted(length),
            ([b'$', tag @ ..], Postgres | Snowflake)
                if tag.get(word_length(tag)) == Some(&b'$') && !tag[0].is_ascii_digit() =>
            {
                let opener = word_length(tag) + 2;
                quoted(self.length_through(opener, &self.text[self.at..self.at + opener])?)
            }
            ([b':', b':', ..], _) => Ok((Some(Kind::Mark), 2)),
            _ if let Some(length) = parameter_length(rest) => Ok((Some(Kind::Parameter), length)),
            _ => Ok(match self.name_length(rest) {
                0 => (Some(Kind::Mark), 1),
                length => (Some(Kind::Word), length),
            }),
        }
    }

    /// A name may hold a `$`, as in `v$session`, but `END$$` is a word and a delimiter.
    fn name_length(&self, rest: &[u8]) -> usize {
        let mut length = word_length(rest);
        while length > 0 && rest.get(length) == Some(&b'$') && word_length(&rest[length + 1..]) > 0 {
            length += 1 + word_length(&rest[length + 1..]);
        }
        length
    }

    fn length_through(&self, opener: usize, closer: &str) -> Result<usize, usize> {
        lines::past(self.text, self.at + opener, closer).map(|end| end - self.at).ok_or(opener)
    }

    /// In MySQL itself `'''a'` starts with a doubled quote, so a triple needs a line break after it.
    fn triple_quoted_length(&self, rest: &[u8]) -> Result<usize, usize> {
        if !matches!(rest[3], b'\n' | b'\r') {
            return Err(3);
        }
        self.length_through(3, &self.text[self.at..self.at + 3])
    }

    fn comment_length(&self, rest: &[u8]) -> Option<usize> {
        let (mut depth, mut at) = (1, 2);
        while depth > 0 {
            match rest.get(at..at + 2)? {
                b"*/" => (depth, at) = (depth - 1, at + 2),
                b"/*" if self.quoting == Quoting::Postgres => (depth, at) = (depth + 1, at + 2),
                _ => at += 1,
            }
        }
        Some(at)
    }
}

/// The length of a string whose quote comes after `prefix` bytes, or else that of its opener.
fn string_length(rest: &[u8], prefix: usize, escapes: bool) -> Result<usize, usize> {
    let quote = rest[prefix];
    let mut at = prefix + 1;
    loop {
        at += rest.get(at..).and_then(|rest| memchr::memchr2(quote, b'\\', rest)).ok_or(prefix + 1)?;
        let is_doubled = rest.get(at + 1) == Some(&quote);
        match rest[at] {
            b'\\' if !escapes => at += 1,
            b'\\' => at += 2,
            _ if is_doubled => at += 2,
            _ => return Ok(at + 1),
        }
    }
}

/// The length through `closer`, if that follows soon and on the same line.
fn enclosed_length(rest: &[u8], opener: usize, closer: u8) -> Option<usize> {
    let inside = rest[opener..].iter().take(128).take_while(|&&b| b != b'\n');
    inside.copied().position(|b| b == closer).map(|length| opener + length + 1)
}

fn parameter_length(rest: &[u8]) -> Option<usize> {
    match rest {
        [b'?', tail @ ..] => Some(1 + word_length(tail)),
        [b':', quote @ (b'\'' | b'"'), name @ ..] if name.get(word_length(name)) == Some(quote) => {
            Some(word_length(name) + 3)
        }
        [b'$' | b'#', b'{', ..] | [b'{', ..] => {
            enclosed_length(rest, 1, b'}').filter(|_| !rest.starts_with(b"{{") && !rest.starts_with(b"{%"))
        }
        [b'$', b'(', ..] => enclosed_length(rest, 2, b')'),
        [b'%', b'(', ..] => {
            enclosed_length(rest, 2, b')').filter(|&end| rest.get(end) == Some(&b's')).map(|end| end + 1)
        }
        [b'%', b's' | b'd' | b'I' | b'L', tail @ ..] if word_length(tail) == 0 => Some(2),
        [b':' | b'@' | b'$' | b'&', name @ ..] if word_length(name) > 0 => {
            let end = 1 + word_length(name);
            Some(end + usize::from(rest[0] == b'@' && rest.get(end) == Some(&b'@')))
        }
        _ => None,
    }
}
