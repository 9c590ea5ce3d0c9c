//! The skim's tokens, read one at a time.

use memchr::memchr2;

use super::words::{leading_spaces, name_or_keyword, word_size};

/// What `Cursor::byte` gives past the end of the text.
const NOTHING: u8 = 0;

#[derive(Clone, Copy, PartialEq, Eq)]
#[rustfmt::skip]
pub(super) enum Token {
    Name,
    /// A number, `True`, `False`, `None` or `...`.
    Constant,
    /// The prefix of a string, which may be empty. The cursor is on its quote.
    Prefix,
    OpenRound, OpenSquare, OpenCurly, CloseRound, CloseSquare, CloseCurly,
    Dot, Comma, Colon, Semicolon, Arrow, Bang, Equals, Walrus,
    /// `+=` and the like.
    Update,
    /// `+` or `-`.
    Sign,
    Tilde, Star, DoubleStar, Slash, At,
    /// Any other operator between two values, but for the words.
    Binary,
    And, Or, Not, In, Is, If, Elif, Else, Lambda, Await, Yield, Async, For, While, Try, Except, Finally, With, As,
    Def, Class, Return, Pass, Raise, Assert, Del, Global, Nonlocal, Import, From,
    /// `break` or `continue`.
    Jump,
    /// The end of a line that is outside all brackets. The cursor is on it, and stays there.
    Newline,
    End,
    /// Something that the skim does not know. No rule takes it.
    Strange,
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub text: &'a [u8],
    pub token: Token,
    /// Where the token starts and ends.
    pub start: usize,
    pub at: usize,
    pub open_brackets: usize,
    /// Of the line that is being read.
    pub indent: Indent,
}

/// Tabs, and then spaces.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Indent(usize, usize);

impl Indent {
    /// Whether it is so for any width of a tab.
    pub fn is_deeper_than(self, outer: Self) -> bool {
        self != outer && self.0 >= outer.0 && self.1 >= outer.1
    }
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let mut cursor = Self { text, token: Token::End, start: 0, at: 0, open_brackets: 0, indent: Indent::default() };
        cursor.find_line();
        cursor
    }

    pub fn byte(&self, ahead: usize) -> u8 {
        self.text.get(self.at + ahead).copied().unwrap_or(NOTHING)
    }

    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    pub fn spelling(&self) -> &'a [u8] {
        &self.text[self.start..self.at]
    }

    /// From the start or the end of a line, moves to the first token of one that has any.
    pub fn find_line(&mut self) {
        loop {
            let tabs = self.rest().iter().take_while(|&&byte| byte == b'\t').count();
            self.indent = Indent(tabs, leading_spaces(&self.rest()[tabs..]));
            self.at += tabs + self.indent.1;
            self.skip_comment();
            if self.at == self.text.len() {
                (self.token, self.indent) = (Token::End, Indent::default());
                return;
            }
            // Either would change the indentation.
            if matches!(self.byte(0), b'\\' | b'\t') {
                self.token = Token::Strange;
                return;
            }
            if !self.skip_line_break() {
                return self.advance();
            }
        }
    }

    pub fn advance(&mut self) {
        // Most gaps are one space or none, and which of the two cannot be foreseen.
        self.at += usize::from(self.byte(0) == b' ');
        self.token = loop {
            self.start = self.at;
            match self.byte(0) {
                b'a'..=b'z' | b'A'..=b'Z' | b'_' => break self.word(),
                b'0'..=b'9' => break self.number(),
                b' ' | b'\t' => self.at += 1 + leading_spaces(&self.rest()[1..]),
                b'#' => self.skip_comment(),
                b'\n' | b'\r' if self.open_brackets == 0 && self.line_break() > 0 => break Token::Newline,
                b'\n' | b'\r' if self.skip_line_break() => {}
                b'\\' => {
                    self.at += 1;
                    // What a joined line that is blank means differs between releases.
                    let is_joined = self.skip_line_break();
                    let next = self.rest().iter().find(|byte| !matches!(byte, b' ' | b'\t'));
                    if !is_joined || matches!(next, None | Some(b'\n' | b'\r' | b'#')) {
                        break Token::Strange;
                    }
                }
                NOTHING if self.at == self.text.len() && self.open_brackets == 0 => break Token::Newline,
                byte => break self.punctuation(byte),
            }
        };
    }

    fn skip_comment(&mut self) {
        if self.byte(0) == b'#' {
            self.at = memchr2(b'\n', b'\r', self.rest()).map_or(self.text.len(), |size| self.at + size);
        }
    }

    /// The size of the LF or CRLF at the cursor, or 0.
    fn line_break(&self) -> usize {
        let size = usize::from(self.byte(0) == b'\r');
        if self.byte(size) == b'\n' { size + 1 } else { 0 }
    }

    fn skip_line_break(&mut self) -> bool {
        let size = self.line_break();
        self.at += size;
        size > 0
    }

    fn skip_word(&mut self) {
        self.at += word_size(self.rest());
    }

    fn word(&mut self) -> Token {
        let text = self.rest();
        let size = word_size(text);
        self.at += size;
        if matches!(self.byte(0), b'"' | b'\'') { Token::Prefix } else { name_or_keyword(text, size) }
    }

    fn number(&mut self) -> Token {
        self.skip_word();
        if self.byte(0) == b'.' {
            self.at += 1;
            self.skip_word();
        }
        let is_decimal = !self.spelling().iter().any(|byte| matches!(byte, b'x' | b'X'));
        if is_decimal && matches!(self.text[self.at - 1..], [b'e' | b'E', b'+' | b'-', ..]) {
            self.at += 1;
            self.skip_word();
        }
        if is_number(self.spelling()) && self.byte(0) != b'.' { Token::Constant } else { Token::Strange }
    }

    fn punctuation(&mut self, first: u8) -> Token {
        let (token, size) = match (first, self.byte(1)) {
            (b'"' | b'\'', _) => (Token::Prefix, 0),
            (b'(', _) => (self.open(Token::OpenRound), 1),
            (b'[', _) => (self.open(Token::OpenSquare), 1),
            (b'{', _) => (self.open(Token::OpenCurly), 1),
            (b')', _) => (self.close(Token::CloseRound), 1),
            (b']', _) => (self.close(Token::CloseSquare), 1),
            (b'}', _) => (self.close(Token::CloseCurly), 1),
            (b'.', b'0'..=b'9') => return self.number(),
            (b'.', b'.') if self.byte(2) == b'.' => (Token::Constant, 3),
            (b'.', _) => (Token::Dot, 1),
            (b',', _) => (Token::Comma, 1),
            (b';', _) => (Token::Semicolon, 1),
            (b'~', _) => (Token::Tilde, 1),
            (b':', b'=') => (Token::Walrus, 2),
            (b':', _) => (Token::Colon, 1),
            (b'-', b'>') => (Token::Arrow, 2),
            (b'=' | b'!' | b'<' | b'>', b'=') => (Token::Binary, 2),
            (b'=', _) => (Token::Equals, 1),
            (b'!', _) => (Token::Bang, 1),
            (b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^' | b'@', b'=') => (Token::Update, 2),
            (b'*' | b'/' | b'<' | b'>', second) if second == first => match self.byte(2) {
                b'=' => (Token::Update, 3),
                _ => (if first == b'*' { Token::DoubleStar } else { Token::Binary }, 2),
            },
            (b'+' | b'-', _) => (Token::Sign, 1),
            (b'*', _) => (Token::Star, 1),
            (b'/', _) => (Token::Slash, 1),
            (b'@', _) => (Token::At, 1),
            (b'%' | b'&' | b'|' | b'^' | b'<' | b'>', _) => (Token::Binary, 1),
            _ => (Token::Strange, 0),
        };
        self.at += size;
        token
    }

    fn open(&mut self, bracket: Token) -> Token {
        self.open_brackets += 1;
        bracket
    }

    fn close(&mut self, bracket: Token) -> Token {
        self.open_brackets = self.open_brackets.saturating_sub(1);
        bracket
    }
}

fn is_number(spelling: &[u8]) -> bool {
    let are_digits = |digits: &[u8], radix: u32| {
        let is_group = |group: &[u8]| !group.is_empty() && group.iter().all(|&digit| char::from(digit).is_digit(radix));
        digits.split(|&byte| byte == b'_').all(is_group)
    };
    let is_float = |digits: &[u8]| str::from_utf8(digits).is_ok_and(|digits| digits.parse::<f64>().is_ok());
    match spelling {
        [b'0', b'x' | b'X', digits @ ..] => are_digits(digits, 16),
        [b'0', b'o' | b'O', digits @ ..] => are_digits(digits, 8),
        [b'0', b'b' | b'B', digits @ ..] => are_digits(digits, 2),
        _ if are_digits(spelling, 10) => matches!(spelling, [_] | [b'1'..=b'9', ..]),
        [digits @ .., b'j' | b'J'] | digits => is_float(digits),
    }
}
