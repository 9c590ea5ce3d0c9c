//! Vouches for YAML in the everyday style, at several times the parser's speed.
//!
//! Invariant: it never finds fault. It accepts only texts in which the parser would find nothing,
//! and gives up at whatever is rare or wrong: `None` always means "ask the parser".

use memchr::{memchr, memchr3};
use rustc_hash::FxHashSet;

use super::identity;
use crate::formats::require;
use crate::keys::OpenKeys;

const MAX_DEPTH: usize = 64;
/// Well within the 1,024 characters that YAML allows.
const MAX_KEY_BYTES: usize = 512;
/// The column of the end of a document, which is left of all that the document holds.
const END: isize = -1;
/// What an unquoted text cannot start with.
const INDICATORS: &[u8] = b"-?:,[]{}#&*!|>'\"%@`";
/// What `Skim::byte` gives past the end of the text.
const NOTHING: u8 = 0;

/// Whether `text` is valid and repeats no key. False says nothing.
pub(super) fn is_surely_valid(text: &str) -> bool {
    let (keys, anchors) = Default::default();
    has_usual_characters(text) && Skim { text, at: 0, column: END, depth: 0, keys, anchors }.documents().is_some()
}

/// No tab, lone CR, control character, byte-order mark or non-character, so that any byte up to a
/// space is a space or ends a line.
fn has_usual_characters(text: &str) -> bool {
    let is_unusual = |byte: u8, next: u8| {
        ((byte < b' ') & (byte != b'\n') & !((byte == b'\r') & (next == b'\n')))
            | (byte == 0x7f)
            | ((byte == 0xc2) & (next < 0xa0))
            | ((byte == 0xef) & ((next == 0xbb) | (next == 0xbf)))
    };
    let bytes = text.as_bytes();
    let Some((&last, followed)) = bytes.split_last() else { return true };
    // A fold, unlike a search, is vectorised.
    !followed
        .iter()
        .zip(&bytes[1..])
        .fold(is_unusual(last, NOTHING), |any, (&byte, &next)| any | is_unusual(byte, next))
}

/// A method that reads a block node leaves `at` and `column` on the first token of a later line.
/// Its `parent` is the column of the collection that holds it.
struct Skim<'a> {
    text: &'a str,
    at: usize,
    column: isize,
    depth: usize,
    keys: OpenKeys,
    anchors: FxHashSet<&'a str>,
}

impl<'a> Skim<'a> {
    fn documents(&mut self) -> Option<()> {
        self.find_token();
        while self.at < self.text.len() {
            if self.column == END {
                self.anchors.clear();
                self.at += "---".len();
                self.end_line()?;
            } else {
                self.node(END)?;
                require(self.column == END)?;
            }
        }
        Some(())
    }

    /// A node that is first on its line, or follows a dash.
    fn node(&mut self, parent: isize) -> Option<()> {
        let start = self.at;
        if self.is_indicator(b'-') {
            return self.nested(Self::sequence);
        }
        let is_mapping = self.key().is_some();
        self.at = start;
        match is_mapping {
            true => self.nested(Self::mapping),
            false => require(parent != END).and_then(|()| self.leaf(parent)),
        }
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let (mark, mut has_duplicate) = (self.keys.mark(), false);
        self.depth += 1;
        require(self.depth <= MAX_DEPTH)?;
        read(self)?;
        self.depth -= 1;
        self.keys.close(mark, |_| has_duplicate = true);
        require(!has_duplicate)
    }

    fn sequence(&mut self) -> Option<()> {
        let own = self.column;
        while self.column == own && self.is_indicator(b'-') {
            let dash = self.at;
            self.at += 1;
            self.skip_spaces();
            self.column += (self.at - dash) as isize;
            match self.is_at_line_end() || matches!(self.byte(), b'&' | b'!' | b'*') {
                true => self.value(own, false)?,
                false => self.node(own)?,
            }
        }
        require(self.column <= own)
    }

    fn mapping(&mut self) -> Option<()> {
        let own = self.column;
        while self.column == own {
            self.note_key(Self::key)?;
            self.value(own, true)?;
        }
        require(self.column < own)
    }

    /// What follows a colon or a dash, if that does not open a collection on the same line.
    fn value(&mut self, parent: isize, follows_key: bool) -> Option<()> {
        self.skip_spaces();
        if self.byte() == b'*' {
            let name = self.name()?;
            return require(self.anchors.contains(name)).and_then(|()| self.end_line());
        }
        if self.byte() == b'&' {
            let name = self.name()?;
            self.anchors.insert(name);
        }
        if self.byte() == b'!' {
            self.name()?;
        }
        if !self.is_at_line_end() {
            return self.leaf(parent);
        }
        self.end_line()?;
        let is_level_list = follows_key && self.column == parent && self.is_indicator(b'-');
        if self.column > parent || is_level_list { self.node(parent) } else { Some(()) }
    }

    /// The name of an anchor, an alias or a local tag.
    fn name(&mut self) -> Option<&'a str> {
        let start = self.at + 1;
        self.at = start;
        while self.byte().is_ascii_alphanumeric() || b"_-.".contains(&self.byte()) {
            self.at += 1;
        }
        let name = &self.text[start..self.at];
        require(!name.is_empty() && self.byte() <= b' ')?;
        self.skip_spaces();
        Some(name)
    }

    /// Anything but a block collection.
    fn leaf(&mut self, parent: isize) -> Option<()> {
        match self.byte() {
            b'|' | b'>' => self.block_scalar(parent),
            b'"' | b'\'' | b'[' | b'{' => self.flow_node(parent).and_then(|()| self.end_line()),
            _ => self.plain_lines(parent),
        }
    }

    /// Moves past a key and its colon, and gives the key as it is written.
    fn key(&mut self) -> Option<&'a str> {
        self.key_with(|skim| require(skim.starts_plain()).map(|()| skim.skip_plain()))
    }

    fn key_with(&mut self, plain: impl FnOnce(&mut Self) -> Option<()>) -> Option<&'a str> {
        let start = self.at;
        if matches!(self.byte(), b'"' | b'\'') {
            let inside = memchr3(self.byte(), b'\\', b'\n', &self.rest()[1..])?;
            self.at += inside + 2;
            require(self.text.as_bytes()[start] == self.text.as_bytes()[self.at - 1])?;
        } else {
            plain(self)?;
        }
        require(self.is_indicator(b':') && self.at - start <= MAX_KEY_BYTES)?;
        self.at += 1;
        Some(self.text[start..self.at - 1].trim_ascii_end())
    }

    fn note_key(&mut self, read: impl FnOnce(&mut Self) -> Option<&'a str>) -> Option<()> {
        let key = read(self)?;
        let identity = match key.starts_with(['"', '\'']) {
            true => Some(identity::of_string(&key[1..key.len() - 1])),
            false => identity::of_plain(key),
        };
        identity.into_iter().for_each(|identity| self.keys.push(identity, 0..0));
        Some(())
    }

    fn starts_plain(&self) -> bool {
        match self.rest() {
            _ if self.is_at_marker() => false,
            [b'-', next, ..] => next.is_ascii_alphanumeric() || *next == b'-',
            _ => self.byte().is_ascii_alphanumeric() || self.byte() > b' ' && !INDICATORS.contains(&self.byte()),
        }
    }

    /// Moves to the colon, the comment or the newline that ends unquoted text on this line.
    fn skip_plain(&mut self) {
        loop {
            self.at += memchr3(b':', b'#', b'\n', self.rest()).unwrap_or(self.rest().len());
            if self.is_at_line_end() || self.is_indicator(b':') {
                return;
            }
            self.at += 1;
        }
    }

    fn plain_lines(&mut self, parent: isize) -> Option<()> {
        require(self.starts_plain())?;
        loop {
            self.skip_plain();
            let end = self.at;
            self.end_line()?;
            if self.column <= parent {
                return Some(());
            }
            // No more of it may follow a comment.
            require(!self.text[end..self.at].contains('#'))?;
        }
    }

    fn block_scalar(&mut self, parent: isize) -> Option<()> {
        self.at += 1;
        self.at += usize::from(matches!(self.byte(), b'+' | b'-'));
        self.skip_spaces();
        require(self.is_at_line_end())?;
        self.skip_line();
        while matches!(self.byte(), b'\r' | b'\n') {
            self.at += 1;
        }
        let mut line = self.at;
        let indent = self.skip_spaces();
        require(indent > parent && self.byte() > b' ')?;
        self.at = line;
        while self.at < self.text.len() && (self.skip_spaces() >= indent || self.byte() < b' ') {
            self.skip_line();
            line = self.at;
        }
        self.at = line;
        self.find_token();
        Some(())
    }

    /// A node in brackets, or one that could be. It leaves `at` just past itself.
    fn flow_node(&mut self, parent: isize) -> Option<()> {
        match self.byte() {
            b'"' | b'\'' => self.quoted(parent),
            b'[' => self.nested(|skim| skim.flow_entries(b']', parent)),
            b'{' => self.nested(|skim| skim.flow_entries(b'}', parent)),
            _ => self.flow_plain(),
        }
    }

    fn flow_entries(&mut self, closer: u8, parent: isize) -> Option<()> {
        self.at += 1;
        self.flow_gap(parent)?;
        while self.byte() != closer {
            if closer == b'}' {
                self.note_key(|skim| skim.key_with(Self::flow_plain))?;
                self.flow_gap(parent)?;
            }
            self.flow_node(parent)?;
            self.flow_gap(parent)?;
            if self.byte() != closer {
                require(self.byte() == b',')?;
                self.at += 1;
                self.flow_gap(parent)?;
            }
        }
        self.at += 1;
        Some(())
    }

    fn flow_gap(&mut self, parent: isize) -> Option<()> {
        self.skip_spaces();
        if self.is_at_line_end() {
            self.end_line()?;
            require(self.column > parent || self.column == parent && matches!(self.byte(), b']' | b'}'))?;
        }
        Some(())
    }

    fn flow_plain(&mut self) -> Option<()> {
        require(self.starts_plain())?;
        loop {
            match self.rest() {
                // The parser takes this for the start of a block sequence.
                [b' ', b'-', b',' | b'[' | b']' | b'{' | b'}', ..] => return None,
                [b':', next, ..] if next.is_ascii_alphanumeric() || *next == b'/' => self.at += 1,
                [] | [..b' ' | b',' | b'[' | b']' | b'{' | b'}' | b':' | b'#', ..] => return Some(()),
                _ => self.at += 1,
            }
        }
    }

    fn quoted(&mut self, parent: isize) -> Option<()> {
        let quote = self.byte();
        self.at += 1;
        loop {
            self.at += memchr3(quote, b'\\', b'\n', self.rest())? + 1;
            match (self.text.as_bytes()[self.at - 1], self.byte()) {
                (b'\n', _) => require(self.skip_spaces() > parent || self.byte() < b' ')?,
                (b'\\', _) if quote == b'\'' => {}
                (b'\\', b'\r' | b'\n') => {}
                (b'\\', b'"' | b'\\' | b'/' | b' ' | b'0' | b'b' | b'e' | b'f' | b'n' | b'r' | b't')
                | (b'\'', b'\'') => self.at += 1,
                (b'\\', _) => return None,
                _ => return Some(()),
            }
        }
    }

    /// Moves to a later line's first token, if nothing but a comment is left on this one.
    fn end_line(&mut self) -> Option<()> {
        self.skip_spaces();
        require(self.is_at_line_end())?;
        self.skip_line();
        self.find_token();
        Some(())
    }

    /// The same from the start of a line, which may hold that token.
    fn find_token(&mut self) {
        self.column = self.skip_spaces();
        while self.byte() != NOTHING && (self.byte() < b' ' || self.byte() == b'#') {
            self.skip_line();
            self.column = self.skip_spaces();
        }
        if self.byte() == NOTHING || self.column == 0 && self.is_at_marker() {
            self.column = END;
        }
    }

    fn skip_line(&mut self) {
        let rest = self.rest();
        self.at += if self.byte() == b'\n' { 1 } else { memchr(b'\n', rest).map_or(rest.len(), |end| end + 1) };
    }

    fn skip_spaces(&mut self) -> isize {
        let count = self.rest().iter().take_while(|&&byte| byte == b' ').count();
        self.at += count;
        count as isize
    }

    fn is_at_line_end(&self) -> bool {
        self.byte() < b' ' || self.byte() == b'#' && self.text.as_bytes()[..self.at].ends_with(b" ")
    }

    fn is_at_marker(&self) -> bool {
        matches!(self.rest(), [b'-', b'-', b'-', after @ ..] | [b'.', b'.', b'.', after @ ..] if after.first() <= Some(&b' '))
    }

    fn is_indicator(&self, indicator: u8) -> bool {
        self.byte() == indicator && self.rest().get(1).is_none_or(|&next| next <= b' ')
    }

    fn byte(&self) -> u8 {
        self.text.as_bytes().get(self.at).copied().unwrap_or(NOTHING)
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }
}
