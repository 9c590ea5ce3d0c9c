//! The skim's strings: plain, raw, of bytes and with fields.

use memchr::{memchr2, memchr3};

use super::tokens::Token;
use super::{Skim, require};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Text,
    Bytes,
    Formatted,
}

#[derive(Clone, Copy)]
struct Style<'a> {
    kind: Kind,
    is_raw: bool,
    quotes: &'a [u8],
}

impl Skim<'_> {
    /// Strings in a row, which are one.
    pub(super) fn strings(&mut self) -> Option<Kind> {
        require(self.token() == Token::Prefix)?;
        let mut kind = self.string()?;
        while self.token() == Token::Prefix {
            let next = self.string()?;
            require((kind == Kind::Bytes) == (next == Kind::Bytes))?;
            kind = if next == Kind::Text { kind } else { next };
        }
        Some(kind)
    }

    fn string(&mut self) -> Option<Kind> {
        let (kind, is_raw) = match self.cursor.spelling() {
            b"" | b"u" => (Kind::Text, false),
            b"r" | b"R" => (Kind::Text, true),
            b"b" => (Kind::Bytes, false),
            b"br" | b"rb" => (Kind::Bytes, true),
            b"f" => (Kind::Formatted, false),
            b"fr" | b"rf" => (Kind::Formatted, true),
            _ => return None,
        };
        let (text, start) = (self.cursor.text, self.cursor.at);
        let size = if text[start..].starts_with(&[text[start]; 3]) { 3 } else { 1 };
        self.cursor.at += size;
        self.contents(Style { kind, is_raw, quotes: &text[start..start + size] })?;
        require(kind != Kind::Bytes || text[start..self.cursor.at].is_ascii())?;
        self.cursor.advance();
        Some(kind)
    }

    /// Reads up to the closing quotes, and past them.
    fn contents(&mut self, style: Style) -> Option<()> {
        let (quote, is_long) = (style.quotes[0], style.quotes.len() > 1);
        loop {
            let rest = self.cursor.text.get(self.cursor.at..)?;
            let size = match style.kind {
                Kind::Formatted => rest.iter().position(|byte| *byte == quote || b"\\{}\n\r".contains(byte))?,
                _ if is_long => memchr2(quote, b'\\', rest)?,
                _ => memchr3(quote, b'\\', b'\n', rest).filter(|&size| !rest[..size].contains(&b'\r'))?,
            };
            self.cursor.at += size;
            self.cursor.at += match &rest[size..] {
                rest if rest[0] == quote && (!is_long || rest.starts_with(style.quotes)) => break,
                [b'\\', escaped @ ..] => 1 + escape_size(escaped, style)?,
                [b'{', b'{', ..] | [b'}', b'}', ..] => 2,
                [b'{', ..] => self.field(quote).map(|()| 0)?,
                [b'}', ..] => return None,
                _ => require(is_long).map(|()| 1)?,
            };
        }
        self.cursor.at += style.quotes.len();
        Some(())
    }

    /// `{value=!r:format}`, in a string that ends at `quote`. It leaves the cursor just past the brace.
    fn field(&mut self, quote: u8) -> Option<()> {
        self.cursor.advance();
        self.cursor.advance();
        self.nested(Self::conditional_without_lambda)?;
        self.eat(Token::Equals);
        if self.token() == Token::Bang {
            require(b"rsa".contains(&self.cursor.byte(0)) && b":}".contains(&self.cursor.byte(1)))?;
            self.cursor.at += 1;
            self.cursor.advance();
        }
        while self.token() == Token::Colon {
            match self.cursor.byte(0) {
                b'}' => self.cursor.advance(),
                b'{' => {
                    self.nested(|skim| skim.field(quote))?;
                    self.cursor.token = Token::Colon;
                }
                byte if byte < b' ' || byte == quote || byte == b'\\' => return None,
                _ => self.cursor.at += 1,
            }
        }
        require(self.token() == Token::CloseCurly)
    }
}

/// How much of what follows a backslash belongs to it.
fn escape_size(escaped: &[u8], style: Style) -> Option<usize> {
    let is_code_point = |digits: usize| {
        let digits = escaped.get(1..=digits).filter(|digits| digits.iter().all(u8::is_ascii_hexdigit))?;
        require(u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()? <= char::MAX.into())
    };
    match escaped {
        [b'{' | b'}', ..] if style.kind == Kind::Formatted => return Some(0),
        [b'\r', b'\n', ..] => return Some(2),
        _ if style.is_raw => {}
        [b'x', ..] => is_code_point(2)?,
        _ if style.kind == Kind::Bytes => {}
        [b'u', ..] => is_code_point(4)?,
        [b'U', ..] => is_code_point(8)?,
        [b'N', ..] => return None,
        _ => {}
    }
    Some(1)
}
