//! Maps a path or a shebang to a format.
//!
//! Invariant: a well-known name wins over an extension, and case never matters.

use crate::Format;

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// What follows the last dot. A dotfile such as `.json` has none.
pub(crate) fn extension(path: &str) -> Option<&str> {
    let (stem, extension) = file_name(path).rsplit_once('.')?;
    (!stem.is_empty()).then_some(extension)
}

pub(crate) fn has_extension(path: &str, extensions: &[&str]) -> bool {
    extension(path).is_some_and(|found| is_any_of(found, extensions))
}

pub(crate) fn is_any_of(word: &str, words: &[&str]) -> bool {
    words.iter().any(|candidate| candidate.eq_ignore_ascii_case(word))
}

/// Each folder above `path` with its final slash, from the nearest to the root, which is empty.
pub(crate) fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(slash, _)| &path[..=slash]).chain([""])
}

pub(crate) fn is_under(path: &str, folders: &[&str]) -> bool {
    path.rsplit('/').skip(1).any(|folder| is_any_of(folder, folders))
}

/// Whether the last parts of `path` fit one of `patterns`, each part holding at most one `*`.
pub(crate) fn is_named(path: &str, patterns: &[&str]) -> bool {
    let Some(last) = path.as_bytes().last() else { return false };
    let may_end_alike =
        |pattern: &&&str| pattern.as_bytes().last().is_some_and(|end| *end == b'*' || end.eq_ignore_ascii_case(last));
    patterns.iter().filter(may_end_alike).any(|pattern| {
        let mut parts = path.as_bytes().rsplit(|&b| b == b'/');
        let mut wanted = pattern.as_bytes().rsplit(|&b| b == b'/');
        wanted.all(|wanted| parts.next().is_some_and(|part| fits(part, wanted)))
    })
}

fn fits(name: &[u8], pattern: &[u8]) -> bool {
    let Some(star) = pattern.iter().position(|&b| b == b'*') else {
        return name.eq_ignore_ascii_case(pattern);
    };
    let (prefix, suffix) = (&pattern[..star], &pattern[star + 1..]);
    name.len() >= prefix.len() + suffix.len()
        && name[..prefix.len()].eq_ignore_ascii_case(prefix)
        && name[name.len() - suffix.len()..].eq_ignore_ascii_case(suffix)
}

pub(crate) fn by_path(path: &str) -> Option<Format> {
    Format::all().find(|format| is_named(path, format.0.file_names)).or_else(|| {
        let extension = extension(path)?;
        Format::all().find(|format| is_any_of(extension, format.0.extensions))
    })
}

pub(crate) fn by_shebang(head: &[u8]) -> Option<Format> {
    let line = head.strip_prefix(b"#!")?;
    let line = &line[..line.len().min(256)];
    let line = str::from_utf8(line.split(|&b| b == b'\n').next()?).ok()?;
    let is_launcher =
        |word: &str| matches!(word, "env" | "npx" | "uv" | "run") || word.starts_with('-') || word.contains('=');
    let mut words = line.split_whitespace().map(file_name);
    let program = match words.find(|word| !is_launcher(word)) {
        Some(program) => program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'),
        // `uv run --script` names no interpreter.
        None if line.contains("uv run") => "python",
        None => return None,
    };
    Format::all().find(|format| format.0.interpreters.contains(&program))
}
