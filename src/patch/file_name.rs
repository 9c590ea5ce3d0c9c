//! The file that the prose above a SEARCH/REPLACE block names.

use std::path::Path;

use bstr::ByteSlice;
use editgate_validators::Subject;

use super::Line;

const FENCE_TAGS: [&str; 5] = ["source", "code", "pre", "codeblock", "sourcecode"];
/// Common kinds of file that have no validator.
const TEXT_EXTENSIONS: &[&str] =
    &["txt", "md", "rst", "go", "c", "h", "cpp", "cs", "java", "kt", "rb", "php", "sh", "css", "scss", "vue", "ini"];
/// After one of these, a file's name in a sentence is the block's file and not a mere mention.
const POINTERS: &[&str] =
    &["in", "to", "for", "inside", "update", "edit", "create", "add", "modify", "change", "file", "path"];

/// After one of these, it is a mere mention.
const REFERRERS: &[&str] = &["with", "from", "like", "unlike", "as", "than", "by", "see", "match", "matches"];
/// A file's name after nothing but one of these is as good as alone on its line.
const CONNECTIVES: &[&str] = &["now", "and", "next", "then", "also", "first", "second", "finally"];
/// Names of products that look like those of files.
const PRODUCTS: &[&str] = &["Node.js", "Next.js", "Nuxt.js", "Vue.js", "React.js", "Express.js", "Three.js", "D3.js"];

pub fn is_fence(line: &Line) -> bool {
    let text = line.text.trim_ascii();
    let tag = text.strip_prefix(b"<").and_then(|tag| tag.strip_suffix(b">"));
    let tag = tag.map(|tag| tag.strip_prefix(b"/").unwrap_or(tag));
    Line { text, ..*line }.is_fence() || tag.is_some_and(|tag| FENCE_TAGS.iter().any(|known| known.as_bytes() == tag))
}

/// The path just above a block, or else in the last heading over it.
pub fn file_name(prose: &[Line]) -> Option<String> {
    let heading = || texts(prose).rev().find(|text| text.starts_with('#')).and_then(whole_line);
    just_above(prose).or_else(|| heading().filter(|name| is_file(name))).map(str::to_owned)
}

/// A file other than `path` that `prose` speaks of, and not just in passing.
pub fn other_file<'a>(prose: &'a [Line], path: &str) -> Option<&'a str> {
    // A word in capitals is more often a constant.
    let is_other = |word: &str| is_file(word) && word.contains(char::is_lowercase) && !Path::new(path).ends_with(word);
    let words = || texts(prose).flat_map(words);
    let mut pairs = std::iter::once("").chain(words()).zip(words());
    pairs.find(|(before, word)| is_other(word) && !is_among(REFERRERS, before)).map(|(_, word)| word)
}

fn texts<'a>(prose: &'a [Line]) -> impl DoubleEndedIterator<Item = &'a str> {
    prose.iter().filter_map(|line| line.text.to_str().ok()).map(str::trim)
}

/// On its own line, inside or above the fence, or joined to it.
fn just_above<'a>(prose: &'a [Line]) -> Option<&'a str> {
    for line in prose.iter().rev().filter(|line| !line.text.trim_ascii().is_empty()).take(3) {
        let text = line.text.to_str().ok()?.trim();
        if !is_fence(line) {
            return after_connective(text).or_else(|| whole_line(text)).or_else(|| in_sentence(text));
        }
        let info = text.trim_start_matches(['`', '~']);
        if !text.starts_with('<') && info.contains(['.', '/']) {
            return info.rsplit([' ', ':']).next();
        }
    }
    None
}

fn extension(word: &str) -> Option<String> {
    word.rsplit_once('.').map(|(_, end)| end.to_ascii_lowercase()).filter(|end| end.starts_with(char::is_alphabetic))
}

fn is_among(words: &[&str], word: &str) -> bool {
    words.iter().any(|other| other.eq_ignore_ascii_case(word))
}

/// As in `Makefile` and `LICENSE`.
fn is_usual_bare_name(word: &str) -> bool {
    word.len() > 4
        && (word.ends_with("file") && word != "profile" || word.bytes().all(|byte| byte.is_ascii_uppercase()))
}

fn whole_line(line: &str) -> Option<&str> {
    let bare = line.trim_end_matches(':').trim_start_matches('#').trim().trim_matches(['`', '*']).trim_end_matches(':');
    let is_title = line.starts_with("##") && bare.starts_with(char::is_uppercase) && !bare.contains(['.', '/']);
    let is_sentence = is_title || line.ends_with([':', '.', '!', '?', ',']);
    let is_path = |word: &str| word.contains('/') || extension(word).is_some() || is_usual_bare_name(word);
    match bare.split_whitespace().collect::<Vec<_>>()[..] {
        [word] => Some(word).filter(|word| is_path(word) || !is_sentence && word.contains(char::is_alphabetic)),
        [label, path] if label.ends_with(':') || matches!(label, "//" | "-") => whole_line(path),
        ref words
            if is_sentence
                || words.len() > 4
                || bare.contains(['`', '*'])
                || words.iter().any(|word| is_among(POINTERS, word)) =>
        {
            None
        }
        [first, .., last] => Some(bare).filter(|_| first.contains('/') || extension(last).is_some()),
        _ => None,
    }
}

/// Whether a word of a sentence names a file, as `os.path` does not.
fn is_file(word: &str) -> bool {
    let is_text = |end: String| word.contains('/') || TEXT_EXTENSIONS.contains(&end.as_str());
    let has_known_extension = Subject::new(word).format(&[]).is_some() || extension(word).is_some_and(is_text);
    has_known_extension && !PRODUCTS.contains(&word) || is_usual_bare_name(word)
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split([' ', '`', '*', '"', '(', ')', ',', '#']).map(|word| word.trim_end_matches([':', '.']));
    words.filter(|word| !word.is_empty() && *word != "the")
}

fn after_connective(line: &str) -> Option<&str> {
    let [lead, name] = words(line).take(3).collect::<Vec<_>>()[..] else { return None };
    let is_connective = lead.parse::<u8>().is_ok() || is_among(CONNECTIVES, lead);
    (is_connective && is_file(name)).then_some(name)
}

fn in_sentence(line: &str) -> Option<&str> {
    let words: Vec<&str> = words(line).collect();
    let mut named = (0..words.len()).filter(|&at| is_file(words[at]) && (at == 0 || is_among(POINTERS, words[at - 1])));
    named.next().filter(|_| named.next().is_none()).map(|at| words[at])
}
