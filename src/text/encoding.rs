//! Byte-order marks and UTF-16.
//!
//! Invariant: an encoding is known from its mark or not at all, and encoding what was decoded
//! gives the same bytes back.

use std::borrow::Cow;

const UTF8_MARK: &[u8] = b"\xEF\xBB\xBF";
/// As in git, a NUL among this many first bytes makes a file binary.
const BINARY_PROBE: usize = 8000;

/// How a file stores its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// UTF-8, or any other encoding that agrees with ASCII.
    Unmarked,
    Utf8Marked,
    Utf16Le,
    Utf16Be,
}

/// Why bytes cannot be read as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotText {
    #[error("it holds NUL bytes, so it is binary, or UTF-16 with no byte-order mark; text must be saved as UTF-8")]
    Binary,
    #[error("it starts with a UTF-16 mark but is not valid UTF-16; save it again as UTF-8")]
    BrokenUtf16,
}

/// A file's content without its mark, and with UTF-16 turned into UTF-8.
#[derive(Debug)]
pub struct Decoded<'a> {
    pub encoding: Encoding,
    pub content: Cow<'a, [u8]>,
}

impl Decoded<'_> {
    /// The same, unless it is binary.
    pub fn text(self) -> Result<Self, NotText> {
        let head = &self.content[..self.content.len().min(BINARY_PROBE)];
        if memchr::memchr(0, head).is_some() { Err(NotText::Binary) } else { Ok(self) }
    }
}

/// Reads `bytes` by their byte-order mark.
pub fn decode(bytes: &[u8]) -> Result<Decoded<'_>, NotText> {
    let utf16 = |units: &[u8], read: fn([u8; 2]) -> u16| {
        let (pairs, odd) = units.as_chunks();
        let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(read)).collect();
        text.ok().filter(|_| odd.is_empty()).map(|text| Cow::Owned(text.into_bytes())).ok_or(NotText::BrokenUtf16)
    };
    let (encoding, content) = match bytes {
        [0xEF, 0xBB, 0xBF, rest @ ..] => (Encoding::Utf8Marked, Cow::Borrowed(rest)),
        [0xFF, 0xFE, rest @ ..] => (Encoding::Utf16Le, utf16(rest, u16::from_le_bytes)?),
        [0xFE, 0xFF, rest @ ..] => (Encoding::Utf16Be, utf16(rest, u16::from_be_bytes)?),
        _ => (Encoding::Unmarked, Cow::Borrowed(bytes)),
    };
    Ok(Decoded { encoding, content })
}

/// The content of `bytes`, if they are text.
pub fn text_of(bytes: &[u8]) -> Option<Cow<'_, [u8]>> {
    decode(bytes).and_then(Decoded::text).ok().map(|decoded| decoded.content)
}

impl Encoding {
    /// The bytes that store `content`.
    pub fn encode(self, mut content: Vec<u8>) -> Vec<u8> {
        let utf16 = |write: fn(u16) -> [u8; 2]| {
            let text = String::from_utf8_lossy(&content);
            std::iter::once(0xFEFF).chain(text.encode_utf16()).flat_map(write).collect()
        };
        match self {
            Self::Unmarked => content,
            Self::Utf8Marked => {
                content.splice(..0, UTF8_MARK.iter().copied());
                content
            }
            Self::Utf16Le => utf16(u16::to_le_bytes),
            Self::Utf16Be => utf16(u16::to_be_bytes),
        }
    }

    /// `text` without a mark of its own, if this encoding supplies one.
    pub fn unmark(self, text: &[u8]) -> &[u8] {
        text.strip_prefix(UTF8_MARK).filter(|_| self != Self::Unmarked).unwrap_or(text)
    }

    /// How far the content is from the start of the file, where it is stored as it is.
    pub fn content_offset(self) -> Option<usize> {
        match self {
            Self::Unmarked => Some(0),
            Self::Utf8Marked => Some(UTF8_MARK.len()),
            Self::Utf16Le | Self::Utf16Be => None,
        }
    }
}
