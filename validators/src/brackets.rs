//! Follows brackets through text that may not parse.
//!
//! Invariant: one pass, no recursion. What it finds is a good guess that places a finding or
//! suggests a patch; it never makes valid text invalid, short of the limits on depth.

use std::ops::Range;

/// Enough of a language's tokens to tell brackets from strings and comments.
pub(crate) struct Lexicon {
    pub line_comment: &'static str,
    pub has_block_comments: bool,
    /// Quotes whose strings may span lines.
    pub long_quotes: &'static [&'static str],
    /// Quotes that open a string only if it closes on the same line.
    pub short_quotes: &'static [u8],
    /// A short quote encloses one character, and is a lifetime or a label otherwise.
    pub has_char_literals: bool,
}

/// What most languages agree on.
const COMMON: Lexicon = Lexicon {
    line_comment: "//",
    has_block_comments: true,
    long_quotes: &["\"\"\""],
    short_quotes: b"\"'`",
    has_char_literals: false,
};

/// Words, strings and single marks, without blanks and comments.
struct Tokens<'a> {
    text: &'a [u8],
    lexicon: &'a Lexicon,
    at: usize,
    /// Quotes before this offset are known not to close on their line.
    unclosed_until: [usize; 3],
}

struct Token {
    range: Range<usize>,
    first: u8,
    /// The indentation, if the token starts its line.
    indent: Option<usize>,
}

fn is_word_byte(b: u8) -> bool {
    b.is_ascii_alphanumeric() || b == b'_' || b >= 0x80
}

impl<'a> Tokens<'a> {
    fn new(text: &'a [u8], lexicon: &'a Lexicon) -> Self {
        Self { text, lexicon, at: 0, unclosed_until: [0; 3] }
    }

    /// The end of the string whose content starts at `from`, or else where the search gave up.
    fn string_end(&self, from: usize, quote: &[u8], spans_lines: bool) -> Result<usize, usize> {
        let mut at = from;
        while at < self.text.len() && (spans_lines || self.text[at] != b'\n') {
            if self.text[at] == quote[0] && self.text[at..].starts_with(quote) {
                return Ok(at + quote.len());
            }
            at += if self.text[at] == b'\\' { 2 } else { 1 };
        }
        Err(at.min(self.text.len()))
    }

    fn token_end(&mut self) -> usize {
        let (at, rest) = (self.at, &self.text[self.at..]);
        if is_word_byte(rest[0]) {
            return at + rest.iter().take_while(|&&b| is_word_byte(b)).count();
        }
        if let Some(quote) = self.lexicon.long_quotes.iter().find(|q| rest.starts_with(q.as_bytes())) {
            return self.string_end(at + quote.len(), quote.as_bytes(), true).unwrap_or_else(|end| end);
        }
        let kind = self.lexicon.short_quotes.iter().position(|&quote| quote == rest[0]);
        let is_lifetime = self.lexicon.has_char_literals && rest.get(1) != Some(&b'\\') && rest.get(2) != Some(&b'\'');
        if let Some(kind) = kind.filter(|&kind| at >= self.unclosed_until[kind] && !is_lifetime) {
            match self.string_end(at + 1, &rest[..1], false) {
                Ok(end) => return end,
                Err(line_end) => self.unclosed_until[kind] = line_end,
            }
        }
        // An escaped bracket is part of a regular expression.
        at + if rest[0] == b'\\' && rest.get(1).is_some_and(u8::is_ascii_punctuation) { 2 } else { 1 }
    }
}

impl Iterator for Tokens<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        let mut line_start = (self.at == 0).then_some(0);
        loop {
            let rest = &self.text[self.at..];
            let first = *rest.first()?;
            if first.is_ascii_whitespace() {
                self.at += 1;
                line_start = if first == b'\n' { Some(self.at) } else { line_start };
            } else if rest.starts_with(self.lexicon.line_comment.as_bytes()) {
                self.at += memchr::memchr(b'\n', rest).unwrap_or(rest.len());
            } else if self.lexicon.has_block_comments && rest.starts_with(b"/*") {
                self.at += memchr::memmem::find(&rest[2..], b"*/").map_or(rest.len(), |end| end + 4);
            } else {
                let start = self.at;
                self.at = self.token_end();
                let indent = line_start.map(|line_start| start - line_start);
                return Some(Token { range: start..self.at, first, indent });
            }
        }
    }
}

/// The long quote whose string is still open at the end of `text`.
pub(crate) fn unpaired_quote(text: &str, lexicon: &Lexicon) -> Option<&'static str> {
    let last = &text[text.floor_char_boundary(Tokens::new(text.as_bytes(), lexicon).last()?.range.start)..];
    let is_open = |quote: &&str| last.strip_prefix(*quote).is_some_and(|rest| !rest.trim_end().ends_with(*quote));
    lexicon.long_quotes.iter().copied().find(is_open)
}

pub(crate) fn closer_of(opener: u8) -> &'static str {
    match opener {
        b'(' => ")",
        b'[' => "]",
        _ => "}",
    }
}

/// An opening bracket without its partner.
#[derive(Clone, Copy)]
pub(crate) struct Unclosed {
    pub at: usize,
    /// Where the partner seems to belong.
    pub ends: usize,
}

/// The state of the brackets at some offset.
#[derive(Default)]
pub(crate) struct Survey {
    /// Those still open, outermost first.
    pub open: Vec<Unclosed>,
    /// Those whose block ends, going by indentation, without a closer.
    pub abandoned: Vec<Unclosed>,
    /// Closers that, going by indentation, have no opener.
    pub stray: Vec<usize>,
    /// The last string in long quotes that spans lines.
    pub long_string: Option<Range<usize>>,
    mismatches: usize,
}

impl Survey {
    pub fn flaws(&self) -> usize {
        self.open.len() + self.mismatches
    }
}

/// Surveys the tokens that start before `limit`, and the indentation of the next.
pub(crate) fn survey(text: &str, lexicon: &Lexicon, limit: usize) -> Survey {
    let bytes = text.as_bytes();
    let mut survey = Survey::default();
    let mut open: Vec<usize> = Vec::new();
    // The same brackets as indentation pairs them, each with the indentation of its statement.
    let mut blocks: Vec<(usize, usize)> = Vec::new();
    let (mut statement_indent, mut previous_end) = (0, 0);
    for Token { range, first, indent } in Tokens::new(bytes, lexicon) {
        let is_closer = b")]}".contains(&first);
        let is_closed_by_it = |at: usize| closer_of(bytes[at]).as_bytes()[0] == first;
        if let Some(indent) = indent {
            statement_indent = indent;
            let has_ended = |of: usize| indent < of || (indent == of && !is_closer);
            while let Some((at, _)) = blocks.pop_if(|(_, of)| has_ended(*of)) {
                survey.abandoned.push(Unclosed { at, ends: previous_end });
            }
        }
        if range.start > limit || (range.start == limit && range.len() == 1) {
            break;
        }
        if bytes[range.clone()].contains(&b'\n') {
            survey.long_string = Some(range.clone());
        }
        if b"([{".contains(&first) {
            open.push(range.start);
            blocks.push((range.start, statement_indent));
        } else if is_closer {
            let partner = open.pop().filter(|&at| is_closed_by_it(at));
            survey.mismatches += usize::from(partner.is_none());
            let fits = |&mut (at, of): &mut (usize, usize)| {
                is_closed_by_it(at) && (first != b'}' || indent.is_none_or(|indent| indent == of))
            };
            if let Some((_, of)) = blocks.pop_if(fits) {
                statement_indent = statement_indent.min(of);
            } else if survey.abandoned.pop_if(|block| Some(block.at) == partner).is_none() {
                survey.stray.push(range.start);
            }
        }
        previous_end = range.end;
    }
    survey.open = open.into_iter().map(|at| Unclosed { at, ends: previous_end }).collect();
    survey
}

/// Fails with the offset where `text` nests more than `max_nesting` brackets, or where the
/// unfinished expressions hold more than `max_chain` tokens.
pub(crate) fn check_depth(text: &[u8], max_nesting: usize, max_chain: usize) -> Result<(), usize> {
    #[rustfmt::skip]
    const CONTINUING_WORDS: [&[u8]; 14] = [
        b"else", b"and", b"or", b"not", b"in", b"is", b"as", b"await", b"new", b"typeof", b"void",
        b"yield", b"return", b"delete",
    ];
    #[derive(Clone, Copy, Default)]
    struct Level {
        opener: u8,
        /// The length of the chain that led to the opener.
        base: usize,
        /// Commas separate the parameters of something still open, as in `A<B, A<B, …`.
        commas_continue: bool,
    }
    let mut outer: Vec<Level> = Vec::new();
    let mut level = Level::default();
    let mut chain = 0;
    let mut previous: &[u8] = b";";
    for Token { range, first, indent } in Tokens::new(text, &COMMON) {
        let token = &text[range.clone()];
        // A quote that was misread can hide a closer, and such slips must not add up.
        if first == b'}' || (previous == b";" && indent.is_some()) {
            while matches!(level.opener, b'(' | b'[') {
                level = outer.pop().unwrap_or_default();
            }
        }
        let starts_statement = is_word_byte(first) || b"@#".contains(&first);
        let ends_statement = is_word_byte(previous[0]) || b")]}\"'`".contains(&previous[0]);
        let is_boundary = match previous {
            b";" => true,
            b"," => !level.commas_continue,
            _ => starts_statement && (previous == b"}" || (ends_statement && indent.is_some())),
        };
        if is_boundary && ![token, previous].iter().any(|word| CONTINUING_WORDS.contains(word)) {
            chain = level.base;
            level.commas_continue = false;
        }
        chain += 1;
        match token {
            b"(" | b"[" | b"{" => {
                outer.push(level);
                level = Level { opener: first, base: chain, commas_continue: false };
            }
            b")" | b"]" | b"}" if level.opener != 0 && closer_of(level.opener).as_bytes() == token => {
                chain = level.base;
                level = outer.pop().unwrap_or_default();
            }
            b"<" | b"|" | b"lambda" => level.commas_continue = true,
            _ => {}
        }
        if outer.len() > max_nesting || chain > max_chain {
            return Err(range.start);
        }
        previous = token;
    }
    Ok(())
}
