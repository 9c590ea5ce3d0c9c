//! Splits JSON into tokens.
//!
//! Invariant: every byte belongs to a token or is blank. A malformed token comes back whole with
//! its flaw, and never reaches past its line unless it is a comment.

use std::borrow::Cow;
use std::ops::Range;

use super::Dialect;
use crate::Problem;
use crate::problem::quote;
use crate::repair::{Fix, REQUOTE, Remedy};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Open(u8),
    Close(u8),
    Comma,
    Colon,
    /// A well-formed string without escapes.
    PlainString,
    /// Any other string.
    String,
    /// A number, a literal or any other run of characters.
    Word,
    Comment,
    /// The end of a record, in JSON Lines.
    LineEnd,
    End,
}

#[derive(Clone, Copy)]
pub(super) struct Token {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
}

impl Token {
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

/// What is wrong with a token, and the fix if only one makes sense.
pub(super) type Flaw = (Problem, Option<Fix>);

#[derive(Clone, Copy)]
pub(super) struct Lexer<'a> {
    pub text: &'a str,
    pub dialect: Dialect,
    pub at: usize,
}

const CURLY_DOUBLE: [char; 3] = ['“', '”', '„'];
const CURLY_SINGLE: [char; 2] = ['‘', '’'];

impl<'a> Lexer<'a> {
    #[inline(always)]
    pub fn next(&mut self) -> Token {
        let bytes = self.text.as_bytes();
        let mut start = self.at;
        let (kind, end) = loop {
            let Some(&byte) = bytes.get(start) else { break (Kind::End, start) };
            match byte {
                b'"' => break self.string(start),
                b',' => break (Kind::Comma, start + 1),
                b':' => break (Kind::Colon, start + 1),
                b'{' | b'[' => break (Kind::Open(byte), start + 1),
                b'}' | b']' => break (Kind::Close(byte - 2), start + 1),
                b'\n' if self.dialect == Dialect::Lines => break (Kind::LineEnd, start + 1),
                b'\n' => start += 1 + leading_spaces(&bytes[start + 1..]),
                b' ' | b'\t' | b'\r' => start += 1,
                b'0'..=b'9' | b'-' | b't' | b'f' | b'n' => {
                    break (Kind::Word, self.word_end(start));
                }
                _ => match self.unusual(start) {
                    (Some(kind), end) => break (kind, end),
                    (None, end) => start = end,
                },
            }
        };
        self.at = end;
        Token { kind, start, end }
    }

    /// The next token that is not a comment, without moving on.
    pub fn peek(mut self) -> Token {
        loop {
            let token = self.next();
            if token.kind != Kind::Comment {
                return token;
            }
        }
    }

    #[inline(always)]
    fn string(&self, start: usize) -> (Kind, usize) {
        let special = next_special(self.text.as_bytes(), start + 1);
        if self.text.as_bytes().get(special) == Some(&b'"') {
            (Kind::PlainString, special + 1)
        } else {
            (Kind::String, self.double_quoted_end(start, special))
        }
    }

    fn double_quoted_end(&self, start: usize, mut at: usize) -> usize {
        let bytes = self.text.as_bytes();
        loop {
            at = next_special(bytes, at);
            match bytes.get(at) {
                Some(b'"') => return at + 1,
                Some(b'\\') => at += self.escape_width(at),
                Some(b'\n') | None => return self.unterminated_end(start, at),
                Some(_) => at += 1,
            }
        }
    }

    /// How far a backslash protects: over a line break only in JSON5.
    fn escape_width(&self, at: usize) -> usize {
        match (&self.text.as_bytes()[at + 1..], self.dialect) {
            ([b'\r', b'\n', ..], Dialect::Json5) => 3,
            ([b'\n', ..], Dialect::Json5) => 2,
            ([] | [b'\n', ..], _) => 1,
            _ => 2,
        }
    }

    /// The punctuation that ends the line was probably meant to be outside the string.
    fn unterminated_end(&self, start: usize, line_end: usize) -> usize {
        let is_punctuation = |c: char| c.is_whitespace() || ",[]{}".contains(c);
        start + self.text[start..line_end].trim_end_matches(is_punctuation).len()
    }

    /// The kind and end of what starts at `start`; no kind if it is blank.
    #[cold]
    fn unusual(&self, start: usize) -> (Option<Kind>, usize) {
        let rest = &self.text[start..];
        let first = rest.chars().next().unwrap_or_default();
        if rest.starts_with("//") {
            (Some(Kind::Comment), start + rest.find(['\n', '\r']).unwrap_or(rest.len()))
        } else if rest.starts_with("/*") {
            let end = crate::lines::past(self.text, start + 2, "*/");
            (Some(Kind::Comment), end.unwrap_or(self.text.len()))
        } else if self.is_json5_blank(first) {
            (None, start + first.len_utf8())
        } else if let Some(closers) = closers_for(first) {
            (Some(Kind::String), self.oddly_quoted_end(start, first, closers))
        } else {
            (Some(Kind::Word), self.word_end(start))
        }
    }

    fn is_json5_blank(&self, c: char) -> bool {
        self.dialect == Dialect::Json5 && (c.is_whitespace() || c == '\u{feff}')
    }

    fn oddly_quoted_end(&self, start: usize, opener: char, closers: &[char]) -> usize {
        let mut at = start + opener.len_utf8();
        loop {
            match self.text[at..].chars().next() {
                Some(c) if closers.contains(&c) => return at + c.len_utf8(),
                Some('\\') => at = self.text.ceil_char_boundary(at + self.escape_width(at)),
                Some('\n') | None => return self.unterminated_end(start, at),
                Some(c) => at += c.len_utf8(),
            }
        }
    }

    #[inline(always)]
    fn word_end(&self, start: usize) -> usize {
        let bytes = self.text.as_bytes();
        let mut end = start + 1;
        while let Some(&byte) = bytes.get(end) {
            match byte {
                b',' | b':' | b'[' | b']' | b'{' | b'}' | b'"' | b' ' | b'\n' | b'\r' | b'\t' => {
                    break;
                }
                b'/' if matches!(bytes.get(end + 1), Some(b'/' | b'*')) => break,
                0x0b | 0x0c | 0xc0.. if self.text[end..].starts_with(|c| self.is_json5_blank(c)) => {
                    break;
                }
                _ => end += 1,
            }
        }
        end
    }

    /// Moves past the next quote if the rest of a short line has an odd number of them.
    pub fn skip_to_lone_quote(&mut self) -> bool {
        let end = crate::lines::end(self.text, self.at);
        let rest = &self.text[self.at..end];
        let is_whole_line = self.text[end..].chars().next().is_none_or(|c| c == '\n' || c == '\r');
        let is_odd = is_whole_line && (rest.matches('"').count() - rest.matches("\\\"").count()) % 2 == 1;
        self.at += rest.find('"').filter(|_| is_odd).map_or(0, |quote| quote + 1);
        is_odd
    }

    pub fn comment_flaw(&self, token: Token) -> Option<Flaw> {
        let comment = &self.text[token.range()];
        let opener = token.start..token.start + 2;
        if !self.dialect.has_comments() {
            Some((Problem::syntax(opener, "comments are not allowed in JSON"), None))
        } else if comment.starts_with("/*") && !comment[2..].ends_with("*/") {
            Some((Problem::unclosed(opener, "/*"), None))
        } else {
            None
        }
    }

    #[inline(always)]
    pub fn is_value_word(&self, token: Token) -> bool {
        let word = &self.text.as_bytes()[token.range()];
        matches!(word, b"true" | b"false" | b"null")
            || is_number(word)
            || (self.dialect == Dialect::Json5 && is_json5_number(word))
    }

    pub fn word_flaw(&self, token: Token) -> Flaw {
        let word = &self.text[token.range()];
        let literal = match word {
            "True" => Some("true"),
            "False" => Some("false"),
            "None" => Some("null"),
            _ => None,
        };
        let fix = literal.map(|json| Fix::new(token.range(), json, Remedy("convert", "Python literal")));
        let is_numeric = word.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
        let what = if is_numeric { "number" } else { "value" };
        (Problem::syntax(token.range(), format!("{} is not a JSON {what}", quote(word))), fix)
    }

    pub fn is_json5_name(&self, token: Token) -> bool {
        let word = &self.text[token.range()];
        let is_name_char = |c: char| c.is_alphanumeric() || "_$\\".contains(c) || !c.is_ascii();
        self.dialect == Dialect::Json5
            && !word.starts_with(|c: char| c.is_ascii_digit())
            && word.chars().all(is_name_char)
    }

    /// What stands between the quotes, if the string is closed.
    fn content(&self, token: Token) -> Option<&'a str> {
        let mut chars = self.text[token.range()].chars();
        let (opener, closer) = (chars.next()?, chars.next_back()?);
        let escapes = chars.as_str().bytes().rev().take_while(|&b| b == b'\\').count();
        let closes = closers_for(opener).unwrap_or(&['"']).contains(&closer);
        (closes && escapes % 2 == 0).then_some(chars.as_str())
    }

    pub fn string_flaw(&self, token: Token) -> Option<Flaw> {
        let Some(content) = self.content(token) else {
            return Some((Problem::syntax(token.range(), "string is never closed"), None));
        };
        let opener = self.text.as_bytes()[token.start];
        if opener != b'"' && (opener != b'\'' || self.dialect != Dialect::Json5) {
            let fix = requoted(content, opener == b'\'').map(|s| Fix::new(token.range(), s, REQUOTE));
            return Some((Problem::syntax(token.range(), "strings take straight double quotes"), fix));
        }
        let bytes = self.text.as_bytes();
        let mut at = token.start + 1;
        loop {
            at = next_special(&bytes[..token.end - 1], at);
            let message = match bytes[at.min(token.end - 1)..token.end - 1] {
                [] => return None,
                [b'\\', ref escape @ ..] if !self.is_escape(escape) => "invalid escape in a string",
                [0..0x20, ..] if self.dialect != Dialect::Json5 => "control character in a string",
                [first, ..] => {
                    at += if first == b'\\' { 2 } else { 1 };
                    continue;
                }
            };
            return Some((Problem::syntax(at..at + 1, message), None));
        }
    }

    fn is_escape(&self, escape: &[u8]) -> bool {
        let has_hex = |count| escape.get(1..=count).is_some_and(|d| d.iter().all(u8::is_ascii_hexdigit));
        match (escape.first(), self.dialect) {
            (Some(b'u'), _) => has_hex(4),
            (Some(b'x'), Dialect::Json5) => has_hex(2),
            (Some(b'0'), Dialect::Json5) => !escape.get(1).is_some_and(u8::is_ascii_digit),
            (Some(other), Dialect::Json5) => !other.is_ascii_digit(),
            (other, _) => other.is_some_and(|other| b"\"\\/bfnrt".contains(other)),
        }
    }

    /// The bytes that a key stands for, however it is spelt.
    pub fn key(&self, token: Token) -> Cow<'a, [u8]> {
        let spelt = if token.kind == Kind::Word { None } else { self.content(token) };
        let spelt = spelt.unwrap_or(&self.text[token.range()]);
        if !spelt.contains('\\') {
            return Cow::Borrowed(spelt.as_bytes());
        }
        let mut units: Vec<u16> = Vec::new();
        let mut chars = spelt.chars();
        while let Some(c) = chars.next() {
            let c = match if c == '\\' { (true, chars.next().unwrap_or(c)) } else { (false, c) } {
                (true, base @ ('u' | 'x')) => {
                    let digits: String = chars.by_ref().take(if base == 'u' { 4 } else { 2 }).collect();
                    units.extend(u16::from_str_radix(&digits, 16));
                    continue;
                }
                (true, 'b') => '\u{8}',
                (true, 'f') => '\u{c}',
                (true, 'n') => '\n',
                (true, 'r') => '\r',
                (true, 't') => '\t',
                (_, c) => c,
            };
            units.extend_from_slice(c.encode_utf16(&mut [0; 2]));
        }
        // Lone surrogates have no UTF-8 form, and must not all become the same character.
        Cow::Owned(String::from_utf16(&units).map_or_else(|_| spelt.into(), String::into_bytes))
    }
}

/// What closes a string that does not start with a straight double quote.
fn closers_for(opener: char) -> Option<&'static [char]> {
    match opener {
        '\'' => Some(&['\'']),
        _ if CURLY_DOUBLE.contains(&opener) => Some(&['”', '“', '"']),
        _ if CURLY_SINGLE.contains(&opener) => Some(&CURLY_SINGLE),
        _ => None,
    }
}

/// `content` in double quotes, unless a quote inside it could be where the string was meant to end.
fn requoted(content: &str, was_single_quoted: bool) -> Option<String> {
    let mut result = String::from('"');
    let mut chars = content.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => match chars.next()? {
                '\'' if was_single_quoted => result.push('\''),
                // Python keeps this backslash and JavaScript drops it.
                '/' if was_single_quoted => return None,
                escaped => result.extend(['\\', escaped]),
            },
            '"' if chars.as_str().trim_start().starts_with([',', ':', ']', '}']) => return None,
            '"' => result.push_str("\\\""),
            _ => result.push(c),
        }
    }
    result.push('"');
    Some(result)
}

const ONES: u64 = u64::from_le_bytes([1; 8]);

#[inline(always)]
fn leading_spaces(bytes: &[u8]) -> usize {
    let mut count = 0;
    while let Some(word) = bytes[count..].first_chunk() {
        let others = u64::from_le_bytes(*word) ^ (ONES * u64::from(b' '));
        count += others.trailing_zeros() as usize / 8;
        if others != 0 {
            break;
        }
    }
    count
}

/// The first quote, backslash or control character from `at` on, or the length. Reads eight bytes
/// at a time, since most strings are too short to repay a call to `memchr`.
#[inline(always)]
fn next_special(bytes: &[u8], mut at: usize) -> usize {
    while let Some(word) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(*word);
        let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
        let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        let hits = (equal(b'"') | equal(b'\\') | below(word, 0x20)) & (ONES << 7);
        if hits != 0 {
            return at + hits.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    (at..bytes.len()).find(|&at| matches!(bytes[at], b'"' | b'\\' | 0..0x20)).unwrap_or(bytes.len())
}

fn split_digits(word: &[u8]) -> (&[u8], &[u8]) {
    word.split_at(word.iter().take_while(|b| b.is_ascii_digit()).count())
}

/// The whole digits and the fraction digits, if the rest of an unsigned number is in order.
#[inline]
fn decimal_parts(word: &[u8]) -> Option<(&[u8], Option<&[u8]>)> {
    let (whole, rest) = split_digits(word);
    let (fraction, rest) = match rest.strip_prefix(b".").map(split_digits) {
        Some((fraction, rest)) => (Some(fraction), rest),
        None => (None, rest),
    };
    let has_sound_exponent = match rest {
        [] => true,
        [b'e' | b'E', b'+' | b'-', digits @ ..] | [b'e' | b'E', digits @ ..] => {
            !digits.is_empty() && digits.iter().all(u8::is_ascii_digit)
        }
        _ => false,
    };
    (has_sound_exponent && !matches!(whole, [b'0', _, ..])).then_some((whole, fraction))
}

#[inline]
fn is_number(word: &[u8]) -> bool {
    decimal_parts(word.strip_prefix(b"-").unwrap_or(word))
        .is_some_and(|(whole, fraction)| !whole.is_empty() && fraction.is_none_or(|f| !f.is_empty()))
}

fn is_json5_number(word: &[u8]) -> bool {
    match word.strip_prefix(b"-").or(word.strip_prefix(b"+")).unwrap_or(word) {
        b"Infinity" | b"NaN" => true,
        [b'0', b'x' | b'X', digits @ ..] => !digits.is_empty() && digits.iter().all(u8::is_ascii_hexdigit),
        unsigned => {
            decimal_parts(unsigned).is_some_and(|(whole, fraction)| whole.len() + fraction.map_or(0, <[u8]>::len) > 0)
        }
    }
}
