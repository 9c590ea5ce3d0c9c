//! Makes control characters visible.

use std::borrow::Cow;

/// `text` with every control character but tabs and line endings written as an escape.
pub fn plain_text(text: &str) -> Cow<'_, str> {
    escape(text, |c, rest| c == '\t' || c == '\n' || c == '\r' && rest.starts_with("\r\n"))
}

/// `text` on one line, with every control character written as an escape.
pub fn plain_line(text: &str) -> Cow<'_, str> {
    escape(text, |_, _| false)
}

/// `text` as one word of a POSIX shell's command.
pub fn shell_word(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/._-+".contains(&byte);
    if !text.is_empty() && text.bytes().all(is_plain) {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// Control characters, and the marks that reorder text on the screen and so can disguise it.
pub(super) fn is_hazard(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, is_kept: impl Fn(char, &str) -> bool) -> Cow<'_, str> {
    let is_unsafe = |&(at, c): &(usize, char)| is_hazard(c) && !is_kept(c, &text[at..]);
    if !text.char_indices().any(|found| is_unsafe(&found)) {
        return Cow::Borrowed(text);
    }
    let mut plain = String::with_capacity(text.len() + 8);
    for found in text.char_indices() {
        if is_unsafe(&found) { plain.extend(found.1.escape_default()) } else { plain.push(found.1) }
    }
    Cow::Owned(plain)
}
