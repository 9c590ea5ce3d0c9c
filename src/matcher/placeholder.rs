//! Comments such as "rest unchanged" that stand where code was removed.

use bstr::ByteSlice;

use super::likeness::Signature;
use crate::text::align;

const OPENERS: [&str; 8] = ["//", "/*", "<!--", "#", "--", ";;", "... ", "… "];
/// What is said to be left out.
const SUBJECTS: &[&str] =
    &["rest", "existing", "remaining", "remainder", "other", "previous", "original", "everything"];
/// What is said of it.
const STATES: &[&str] = &["unchanged", "same", "omitted", "elided", "truncated", "unmodified", "untouched", "brevity"];
const PARTS: &[&str] = &["code", "file", "implementation", "methods", "functions", "content", "function", "class"];
const LONGEST: usize = 12;
const MOST_COMPARED: usize = 500;

/// The first placeholder in `new` that takes the place of code in `old`.
pub fn placeholder<'a>(old: &[u8], new: &'a [u8]) -> Option<&'a [u8]> {
    new.lines().find(|line| is_placeholder(line))?;
    let [from, to] = [old, new].map(|text| text.lines().map(<[u8]>::trim_ascii).collect::<Vec<_>>());

    align(&from, &to).into_iter().find_map(|block| {
        let (removed, added) = (&from[block.old], block.new);
        let found = added.clone().find(|&line| is_placeholder(to[line]) && !removed.contains(&to[line]))?;
        (lost_code(removed, &to[added])).then(|| new.lines().nth(found)).flatten()
    })
}

/// Whether fewer `added` lines of code are versions of `removed` ones than were removed.
fn lost_code(removed: &[&[u8]], added: &[&[u8]]) -> bool {
    let code = |lines: &[&[u8]]| {
        lines
            .iter()
            .filter(|line| !line.is_empty() && !opens_comment(line))
            .map(|line| Signature::of(line))
            .collect::<Vec<_>>()
    };
    let (removed, added) = (code(removed), code(added));
    added.iter().filter(|new| removed.iter().take(MOST_COMPARED).any(|old| old.likeness(**new) >= 0.5)).count()
        < removed.len()
}

fn opens_comment(text: &[u8]) -> bool {
    let text = text.strip_prefix(b"{").unwrap_or(text);
    OPENERS.iter().any(|opener| text.starts_with(opener.as_bytes()))
}

fn is_placeholder(line: &[u8]) -> bool {
    let may_open = |at: usize| matches!(line[at], b'/' | b'<' | b'#' | b'-' | b';' | b'.' | b'{' | 0xE2);
    let opens =
        |&at: &usize| may_open(at) && (at == 0 || line[at - 1].is_ascii_whitespace()) && opens_comment(&line[at..]);
    let Some(start) = (0..line.len().min(200)).find(opens).filter(|_| line.len() < 300) else {
        return false;
    };
    let comment = line[start..].to_str_lossy().to_lowercase();
    let words: Vec<&str> = comment.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let says = |list: &[&str]| words.iter().any(|word| list.contains(word));
    let subject = words.iter().find(|word| !["the", "all", "and"].contains(word));
    let is_about_code = subject.is_some_and(|word| SUBJECTS.contains(word) || PARTS.contains(word));
    let trails_off = comment.contains("...") || comment.contains('…');
    match words[..] {
        _ if words.len() > LONGEST => false,
        [] => trails_off && !comment.starts_with('.'),
        ["unchanged" | "omitted"] | ["same", "as", "before" | "above"] | ["no", "changes", ..] => true,
        ["rest", "of", .., last] | ["existing" | "remaining", last] if PARTS.contains(&last) => true,
        ["keep", "existing", ..] => true,
        _ if trails_off => says(SUBJECTS) || says(STATES),
        _ => is_about_code && (says(STATES) || comment.contains("as before") || comment.contains("goes here")),
    }
}
