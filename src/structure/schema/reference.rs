//! The schema that a file names for itself.
//!
//! Invariant: a text that never says `schema` costs one substring search, and a URL is never a
//! reference.

use memchr::memmem;

use crate::structure::document::{Document, Syntax};

/// The local path in an editor's comment directive, or else in a top-level `$schema`.
pub fn schema_reference(format: &str, text: &[u8]) -> Option<String> {
    let syntax = Syntax::named(format).filter(|&syntax| syntax != Syntax::JsonLines)?;
    let text = text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text);
    let mut may_have_key = false;
    for at in memmem::find_iter(text, b"schema") {
        let (before, after) = (&text[..at], &text[at + "schema".len()..]);
        if !matches!(before.last(), Some(b'$' | b':')) {
            continue;
        }
        if let Some(reference) = directive(syntax, before, after) {
            return is_local(reference).then(|| reference.to_owned());
        }
        // Most `$schema` keys hold a URL, which shows without a parse.
        let start = after.iter().position(|byte| !b"\"':= \t\r\n".contains(byte)).unwrap_or(0);
        let is_url = after[start..].starts_with(b"http:") || after[start..].starts_with(b"https:");
        may_have_key |= before.ends_with(b"$") && !is_url;
    }
    may_have_key.then(|| top_level_key(syntax, text)).flatten()
}

/// The rest of a comment line that is a directive, given the text on each side of `schema`.
fn directive<'t>(syntax: Syntax, before: &[u8], after: &'t [u8]) -> Option<&'t str> {
    let (opening, rest) = match (syntax, before.split_last()?, after.split_first()?) {
        (Syntax::Toml, (b':', opening), (b' ' | b'\t', rest)) => (opening, rest),
        (Syntax::Yaml, (b'$', opening), (b'=' | b':', rest)) => {
            let opening = opening.trim_ascii_end();
            let server = opening.strip_suffix(b":").map(<[u8]>::trim_ascii_end);
            (server.and_then(|name| name.strip_suffix(b"yaml-language-server")).unwrap_or(opening), rest)
        }
        _ => return None,
    };
    let line_start = opening.trim_ascii_end().strip_suffix(b"#")?;
    let previous = line_start.iter().rfind(|byte| !b" \t".contains(byte));
    let line = &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())];
    let reference = str::from_utf8(line).ok()?.split_whitespace().next()?;
    previous.is_none_or(|&byte| byte == b'\n').then(|| reference.trim_matches(['"', '\'']))
}

fn top_level_key(syntax: Syntax, text: &[u8]) -> Option<String> {
    let document = Document::parse(syntax, text).ok()?;
    let node = document.node(document.members_named(document.roots[0], "$schema").pop()?);
    (node.quote().is_some() && is_local(node.text)).then(|| node.text.to_owned())
}

/// Editors take `none` to mean no schema.
fn is_local(reference: &str) -> bool {
    !has_scheme(reference) && !reference.starts_with('#') && !matches!(reference, "" | "none")
}

pub fn has_scheme(reference: &str) -> bool {
    let scheme = reference.split_once(':').map_or("", |(scheme, _)| scheme);
    let is_scheme_char = |c: char| c.is_ascii_alphanumeric() || "+-.".contains(c);
    reference.starts_with("//") || (scheme.len() > 1 && scheme.chars().all(is_scheme_char))
}
