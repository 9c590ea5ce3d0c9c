//! The file that the prose above a SEARCH/REPLACE block names.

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

pub fn is_fence(line: &Line) -> bool {
    let text = line.text.trim_ascii();
    let tag = text.strip_prefix(b"<").and_then(|tag| tag.strip_suffix(b">"));
    let tag = tag.map(|tag| tag.strip_prefix(b"/").unwrap_or(tag));
    Line { text, ..*line }.is_fence() || tag.is_some_and(|tag| FENCE_TAGS.iter().any(|known| known.as_bytes() == tag))
}

/// The path just above a block: on its own line, inside or above the fence, or joined to it.
pub fn file_name(prose: &[Line]) -> Option<String> {
    for line in prose.iter().rev().filter(|line| !line.text.trim_ascii().is_empty()).take(3) {
        let text = line.text.to_str().ok()?.trim();
        if !is_fence(line) {
            return whole_line(text).or_else(|| in_sentence(text)).map(str::to_owned);
        }
        let info = text.trim_start_matches(['`', '~']);
        if !text.starts_with('<') && info.contains(['.', '/']) {
            return info.rsplit([' ', ':']).next().map(str::to_owned);
        }
    }
    None
}

fn extension(word: &str) -> Option<String> {
    word.rsplit_once('.').map(|(_, end)| end.to_ascii_lowercase()).filter(|end| end.starts_with(char::is_alphabetic))
}

fn is_pointer(word: &str) -> bool {
    POINTERS.iter().any(|pointer| pointer.eq_ignore_ascii_case(word))
}

/// As in `Makefile` and `LICENSE`.
fn is_usual_bare_name(word: &str) -> bool {
    word.len() > 4 && (word.ends_with("file") || word.bytes().all(|byte| byte.is_ascii_uppercase()))
}

fn whole_line(line: &str) -> Option<&str> {
    let bare = line.trim_end_matches(':').trim_start_matches('#').trim().trim_matches(['`', '*']).trim_end_matches(':');
    let is_sentence = line.ends_with([':', '.', '!', '?', ',']);
    let is_path = |word: &str| word.contains('/') || extension(word).is_some() || is_usual_bare_name(word);
    match bare.split_whitespace().collect::<Vec<_>>()[..] {
        [word] => Some(word).filter(|word| is_path(word) || !is_sentence && word.contains(char::is_alphabetic)),
        [label, path] if label.ends_with(':') || matches!(label, "//" | "-") => whole_line(path),
        ref words
            if is_sentence
                || words.len() > 4
                || bare.contains(['`', '*'])
                || words.iter().any(|word| is_pointer(word)) =>
        {
            None
        }
        [first, .., last] => Some(bare).filter(|_| first.contains('/') || extension(last).is_some()),
        _ => None,
    }
}

fn in_sentence(line: &str) -> Option<&str> {
    // In a sentence, `os.path` is no file.
    let is_file = |word: &str| {
        let is_text = |end: String| word.contains('/') || TEXT_EXTENSIONS.contains(&end.as_str());
        Subject::new(word).format(&[]).is_some() || extension(word).is_some_and(is_text) || is_usual_bare_name(word)
    };
    let words = line.split([' ', '`', '*', '"', '(', ')', ',', '#']).map(|word| word.trim_end_matches([':', '.']));
    let words: Vec<&str> = words.filter(|word| !word.is_empty() && *word != "the").collect();
    let mut named = (0..words.len()).filter(|&at| is_file(words[at]) && (at == 0 || is_pointer(words[at - 1])));
    named.next().filter(|_| named.next().is_none()).map(|at| words[at])
}
