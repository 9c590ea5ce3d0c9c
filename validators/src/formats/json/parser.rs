//! Checks the order of JSON tokens, and reads on after an error.
//!
//! Invariant: one fault is one problem. After a fault the parser assumes the likeliest intent, such
//! as a comma or a bracket that is not there, so the text that follows is judged as it would be
//! once the fault is mended.

use std::ops::Range;

use super::Dialect;
use super::lexer::{Flaw, Kind, Lexer, Token};
use crate::keys::{OpenKeys, fingerprint};
use crate::problem::quote;
use crate::repair::{ADD_COMMA, Fix, Remedy};
use crate::scan::Scan;
use crate::stack::MAX_NESTING;
use crate::{Code, Problem, lines};

const OBJECT: u8 = b'{';
const ARRAY: u8 = b'[';
/// A fault this few bytes after another on its line is taken for an echo of it.
const ECHO_BYTES: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Expect {
    /// A value at the top, or after a colon.
    Value,
    /// A key, an element or a closer, just after the opener.
    FirstItem,
    /// A key or an element, after a comma.
    NextItem,
    Colon,
    /// A comma, a closer or the end.
    Separator,
    /// Whatever comes, after a token so broken that its role is unknown.
    Anything,
}

struct Container {
    opener: u8,
    at: usize,
    keys: usize,
    /// Its opener is missing from the text.
    is_assumed: bool,
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    open: Vec<Container>,
    keys: OpenKeys,
    expect: Expect,
    previous: Token,
    scan: Scan,
    fixes: Vec<Fix>,
    /// Where the last fault ended.
    last_fault: Option<usize>,
    has_unpaired_bracket: bool,
}

pub(super) fn scan(text: &str, dialect: Dialect) -> Scan {
    let plain = Parser::run(text, dialect, false);
    if !plain.has_unpaired_bracket || dialect == Dialect::Lines {
        return plain.scan;
    }
    // Counting brackets blames the outermost one; indentation shows which was really left open.
    let faults = |scan: &Scan| scan.problems.iter().filter(|p| p.code == Code::Syntax).count();
    let by_layout = Parser::run(text, dialect, true).scan;
    if (1..=faults(&plain.scan)).contains(&faults(&by_layout)) { by_layout } else { plain.scan }
}

pub(super) fn fixes(text: &str, dialect: Dialect) -> Vec<Fix> {
    Parser::run(text, dialect, false).fixes
}

impl<'a> Parser<'a> {
    fn run(text: &'a str, dialect: Dialect, trusts_indentation: bool) -> Self {
        let mut parser = Self {
            lexer: Lexer { text, dialect, at: 0 },
            open: Vec::new(),
            keys: OpenKeys::default(),
            expect: Expect::Value,
            previous: Token { kind: Kind::LineEnd, start: 0, end: 0 },
            scan: Scan::default(),
            fixes: Vec::new(),
            last_fault: None,
            has_unpaired_bracket: false,
        };
        while parser.scan.stopped.is_none() {
            let token = parser.lexer.next();
            if trusts_indentation {
                parser.follow_indentation(token);
            }
            match token.kind {
                Kind::Comment => {
                    parser.flag(parser.lexer.comment_flaw(token));
                    continue;
                }
                Kind::PlainString | Kind::String | Kind::Word | Kind::Open(_) => parser.item(token),
                Kind::Comma if parser.expect == Expect::Separator && !parser.open.is_empty() => {
                    parser.expect = Expect::NextItem;
                }
                Kind::Colon if parser.expect == Expect::Colon => parser.expect = Expect::Value,
                Kind::Comma | Kind::Colon => parser.misplaced_punctuation(token),
                Kind::Close(opener) => parser.close(token, opener),
                Kind::LineEnd => parser.end_document(),
                Kind::End => {
                    parser.end_document();
                    break;
                }
            }
            parser.previous = token;
        }
        parser
    }

    #[inline(always)]
    fn is_in(&self, opener: u8) -> bool {
        self.open.last().is_some_and(|container| container.opener == opener)
    }

    #[inline(always)]
    fn item(&mut self, token: Token) {
        let is_key = match self.expect {
            Expect::Value => false,
            Expect::FirstItem | Expect::NextItem if self.is_in(ARRAY) => false,
            Expect::FirstItem | Expect::NextItem if token.kind == Kind::PlainString => true,
            _ => self.role_of_unexpected(token),
        };
        match token.kind {
            Kind::Open(opener) => return self.push(opener, token.start, false),
            Kind::PlainString if is_key => {
                let key = &self.lexer.text.as_bytes()[token.start + 1..token.end - 1];
                self.keys.push(fingerprint(key), token.range());
            }
            Kind::PlainString => {}
            Kind::Word if !is_key && self.lexer.is_value_word(token) => {}
            _ => return self.unusual_scalar(token, is_key),
        }
        self.expect = if is_key { Expect::Colon } else { Expect::Separator };
    }

    fn unusual_scalar(&mut self, token: Token, is_key: bool) {
        self.expect = if is_key { Expect::Colon } else { Expect::Separator };
        let flaw = match token.kind {
            Kind::String => self.lexer.string_flaw(token),
            _ if !is_key => Some(self.lexer.word_flaw(token)),
            _ if self.lexer.is_json5_name(token) => None,
            _ => Some((Problem::syntax(token.range(), "keys take double quotes"), None)),
        };
        if token.kind == Kind::Word && matches!(flaw, Some((_, None))) && self.lexer.skip_to_lone_quote() {
            self.expect = Expect::Anything;
            self.scan.unread.push(token.start..self.lexer.at);
            return self.fault(token.start..self.lexer.at, "a quote on this line has no partner");
        }
        let is_garbled = |(problem, fix): &Flaw| fix.is_none() && problem.range == token.range();
        if token.kind == Kind::String && flaw.as_ref().is_some_and(is_garbled) {
            self.expect = Expect::Anything;
            self.scan.unread.push(token.range());
        } else if is_key {
            self.keys.push(fingerprint(&*self.lexer.key(token)), token.range());
        }
        self.flag(flaw);
    }

    /// Reports what is missing before `token`, and tells whether it is a key.
    #[cold]
    fn role_of_unexpected(&mut self, token: Token) -> bool {
        let is_scalar = !matches!(token.kind, Kind::Open(_));
        let is_labelled = is_scalar && self.lexer.peek().kind == Kind::Colon;
        match self.expect {
            Expect::Colon if is_labelled => {
                self.fault(self.gap(), "expected `:` and a value after this key");
                true
            }
            Expect::Colon => {
                self.fault(self.gap(), "expected `:` after the key");
                false
            }
            Expect::Separator if self.open.is_empty() => {
                self.has_unpaired_bracket = true;
                self.fault(token.range(), "unexpected text after the end of the value");
                false
            }
            Expect::Separator => {
                let on_new_line = self.lexer.text[self.previous.end..token.start].contains('\n');
                let is_bracketed = !is_scalar || matches!(self.previous.kind, Kind::Close(_));
                // `[1 000]` and `["a" "b"]` may each be one value.
                let is_clear = if self.is_in(OBJECT) { is_labelled } else { on_new_line || is_bracketed };
                let fix = is_clear.then(|| Fix::new(self.gap(), ",", ADD_COMMA));
                self.flag(Some((Problem::syntax(self.gap(), "expected `,` after this value"), fix)));
                self.is_in(OBJECT) && is_labelled
            }
            Expect::Anything => self.is_in(OBJECT) && is_labelled,
            _ if is_scalar => true,
            _ => {
                self.fault(token.range(), "expected a key");
                self.assume(ARRAY, token.start);
                false
            }
        }
    }

    #[cold]
    fn misplaced_punctuation(&mut self, token: Token) {
        let is_comma = token.kind == Kind::Comma;
        match self.expect {
            Expect::Anything => {}
            Expect::Colon if self.is_followed_by_key() => {
                self.fault(self.gap(), "expected `:` and a value after this key");
            }
            Expect::Colon => {
                self.fault(self.gap(), "expected `:` after the key");
                self.forget_key();
                self.assume(ARRAY, self.previous.start);
            }
            Expect::Value if is_comma => self.fault(token.range(), "expected a value"),
            Expect::Separator if !is_comma && !self.is_in(OBJECT) => {
                if self.open.pop_if(|container| container.is_assumed).is_none() {
                    self.fault(self.previous.range(), "a key outside an object");
                    self.assume(OBJECT, self.previous.start);
                }
            }
            Expect::Separator if !is_comma && self.is_indented_further(self.previous) => {
                self.fault(self.previous.range(), "expected `{` before this key");
                self.assume(OBJECT, self.previous.start);
            }
            Expect::Separator if self.open.is_empty() => {
                self.fault(token.range(), "unexpected text after the end of the value");
                self.assume(if self.is_followed_by_key() { OBJECT } else { ARRAY }, token.start);
            }
            _ => self.unexpected(token),
        }
        self.expect = match is_comma {
            true if self.open.is_empty() => Expect::Anything,
            true => Expect::NextItem,
            false => Expect::Value,
        };
    }

    /// Whether `token` starts a line that is indented more than the one before it.
    fn is_indented_further(&self, token: Token) -> bool {
        let text = self.lexer.text;
        lines::content(text, token.start).start == token.start
            && lines::indent(text, token.start) > lines::indent(text, text[..token.start].trim_end().len())
    }

    /// What was read as a key turned out to be an element.
    fn forget_key(&mut self) {
        let floor = self.open.last().map_or(0, |container| container.keys);
        self.keys.close(self.keys.mark().saturating_sub(1).max(floor), |_| {});
    }

    fn is_followed_by_key(&self) -> bool {
        Lexer { at: self.lexer.peek().end, ..self.lexer }.peek().kind == Kind::Colon
    }

    #[inline(always)]
    fn push(&mut self, opener: u8, at: usize, is_assumed: bool) {
        if self.open.len() >= MAX_NESTING {
            self.scan.stop(Problem::too_deep(at));
        }
        self.open.push(Container { opener, at, keys: self.keys.mark(), is_assumed });
        self.expect = Expect::FirstItem;
    }

    fn assume(&mut self, opener: u8, at: usize) {
        self.has_unpaired_bracket = true;
        self.push(opener, at, true);
    }

    #[inline(always)]
    fn pop(&mut self) {
        let Some(container) = self.open.pop() else { return };
        if self.keys.mark() > container.keys {
            let (text, scan) = (self.lexer.text, &mut self.scan);
            self.keys.close(container.keys, |range| {
                if !is_comment_key(&text[range.clone()]) {
                    scan.report(Problem::duplicate_key(range.clone(), &text[range]));
                }
            });
        }
    }

    #[inline(always)]
    fn close(&mut self, token: Token, opener: u8) {
        if !matches!(self.expect, Expect::Separator | Expect::FirstItem) {
            self.close_too_soon(token);
        }
        if self.is_in(opener) {
            self.pop();
        } else {
            self.close_mismatched(token, opener);
        }
        self.expect = Expect::Separator;
    }

    fn close_too_soon(&mut self, token: Token) {
        match self.expect {
            Expect::NextItem if !self.lexer.dialect.has_trailing_commas() => {
                let comma = self.previous.range();
                let fix = Fix::new(comma.clone(), "", Remedy("remove", "trailing comma"));
                self.flag(Some((Problem::syntax(comma, "trailing comma"), Some(fix))));
            }
            Expect::Colon if token.kind == Kind::Close(ARRAY) => {
                self.unexpected(token);
                self.assume(ARRAY, token.start);
            }
            Expect::Colon => self.fault(self.gap(), "expected `:` and a value after this key"),
            Expect::Value => self.fault(token.range(), "expected a value"),
            _ => {}
        }
    }

    #[cold]
    fn close_mismatched(&mut self, token: Token, opener: u8) {
        self.has_unpaired_bracket = true;
        let outer = self.open.iter().rev().nth(1);
        let fits_outer = outer.is_some_and(|outer| outer.opener == opener);
        let is_one_too_many = self.open.last().is_some_and(|c| self.lexer.peek().kind == Kind::Close(c.opener));
        let is_mistyped = fits_outer && self.open.len() == 2 && self.lexer.peek().kind != Kind::End;
        if fits_outer && !is_mistyped {
            self.abandon();
            return self.pop();
        }
        self.unexpected(token);
        if !is_one_too_many {
            self.pop();
        }
    }

    /// Ends the innermost container, which lacks its closer.
    fn abandon(&mut self) {
        self.has_unpaired_bracket = true;
        if let Some(&Container { at, is_assumed: false, .. }) = self.open.last() {
            self.scan.report(Problem::unclosed(at..at + 1, &self.lexer.text[at..=at]));
        }
        self.pop();
    }

    /// Takes a line that is indented no deeper than a container's opener to end that container.
    fn follow_indentation(&mut self, token: Token) {
        let text = self.lexer.text;
        let starts_line = text[self.previous.end..token.start].contains('\n');
        if !starts_line || matches!(token.kind, Kind::End | Kind::Comment | Kind::Comma) {
            return;
        }
        let indent = lines::indent(text, token.start);
        let is_closer = matches!(token.kind, Kind::Close(_));
        while let Some(container) = self.open.last().filter(|container| !container.is_assumed) {
            let of_opener = lines::indent(text, container.at);
            if is_closer && indent > of_opener && self.open.len() < MAX_NESTING {
                // Its opener is missing, and must not cost this container its own closer.
                if let Kind::Close(opener) = token.kind {
                    self.unexpected(token);
                    self.assume(opener, token.start);
                }
            }
            if indent > of_opener || (indent == of_opener && is_closer) {
                break;
            }
            self.abandon();
            self.expect = Expect::Anything;
        }
    }

    fn end_document(&mut self) {
        let is_blank = self.previous.kind == Kind::LineEnd;
        let may_be_blank = self.lexer.dialect != Dialect::Strict && self.lexer.dialect != Dialect::Json5;
        if is_blank && !may_be_blank {
            self.fault(0..0, "expected a value, but the file has none");
        }
        while !self.open.is_empty() {
            if self.expect == Expect::Anything { self.pop() } else { self.abandon() }
        }
        self.expect = Expect::Value;
    }

    /// The place just after the previous token.
    fn gap(&self) -> Range<usize> {
        self.previous.end..self.previous.end
    }

    fn unexpected(&mut self, token: Token) {
        self.fault(token.range(), &format!("unexpected {}", quote(&self.lexer.text[token.range()])));
    }

    fn fault(&mut self, range: Range<usize>, message: &str) {
        self.flag(Some((Problem::syntax(range, message), None)));
    }

    fn flag(&mut self, flaw: Option<Flaw>) {
        let Some((problem, fix)) = flaw else { return };
        let start = problem.range.start;
        let is_echo = self.last_fault.is_some_and(|end| {
            start <= end + ECHO_BYTES && !self.lexer.text.as_bytes()[end.min(start)..start].contains(&b'\n')
        });
        // A fault with a fix is understood, so what follows it is no echo.
        self.last_fault = fix.is_none().then_some(problem.range.end);
        self.fixes.extend(fix);
        if is_echo {
            self.scan.unread.push(problem.range);
        } else {
            self.scan.report(problem);
        }
    }
}

/// Strict JSON has no comments, so people repeat keys such as `"//"` instead.
fn is_comment_key(spelt: &str) -> bool {
    let key = spelt.trim_matches(['"', '\'']);
    let bare = key.trim_matches(['_', '$', '@']);
    key.starts_with("//") || key.starts_with('#') || (bare != key && bare.eq_ignore_ascii_case("comment"))
}
