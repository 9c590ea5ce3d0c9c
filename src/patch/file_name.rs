//! The file that the prose above a SEARCH/REPLACE block names.

use std::path::Path;

use bstr::ByteSlice;
use editgate_validators::Subject;

use super::Line;

/// Each is one more file to read.
const MOST_RIVALS: usize = 8;
const FENCE_TAGS: [&str; 5] = ["source", "code", "pre", "codeblock", "sourcecode"];
/// Common kinds of file that have no validator.
const TEXT_EXTENSIONS: &[&str] =
    &["txt", "md", "rst", "go", "c", "h", "cpp", "cs", "java", "kt", "rb", "php", "sh", "css", "scss", "vue", "ini"];
/// After one of these, a file's name in a sentence is the block's file and not a mere mention.
const POINTERS: &[&str] =
    &["in", "to", "for", "inside", "update", "edit", "create", "add", "modify", "change", "file", "path"];

/// In a sentence with one of these, that file may be only an example.
const COMPARISONS: &[&str] = &["like", "unlike", "as", "than", "see", "match", "matches", "mirror", "mirrors"];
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

/// The file that a block is taken to be for, and the others that its prose may mean.
pub struct Naming {
    pub path: String,
    pub rivals: Vec<String>,
}

/// The path just above a block, or else in the last heading over it, or else the `last` block's.
pub fn file_name(prose: &[Line], last: Option<&str>) -> Option<Naming> {
    let (path, rivals) = match just_above(prose) {
        Some((path, line)) => {
            let is_comparison = words(line).any(|word| is_among(COMPARISONS, word));
            (path, Vec::from_iter(last.filter(|_| is_comparison)))
        }
        None => {
            let heading = texts(prose).rev().find(|text| text.starts_with('#')).and_then(whole_line);
            let mentions = texts(prose).rev().flat_map(words).filter(|word| is_file(word));
            (heading.filter(|name| is_file(name)).or(last)?, mentions.collect())
        }
    };
    let rivals = rivals.into_iter().filter(|rival| !Path::new(path).ends_with(rival)).take(MOST_RIVALS);
    Some(Naming { path: path.into(), rivals: rivals.map(str::to_owned).collect() })
}

fn texts<'a>(prose: &'a [Line]) -> impl DoubleEndedIterator<Item = &'a str> {
    prose.iter().filter_map(|line| line.text.to_str().ok()).map(str::trim)
}

/// A path, and its line: inside or above the fence, or the fence itself.
fn just_above<'a>(prose: &'a [Line]) -> Option<(&'a str, &'a str)> {
    for line in prose.iter().rev().filter(|line| !line.text.trim_ascii().is_empty()).take(3) {
        let text = line.text.to_str().ok()?.trim();
        if !is_fence(line) {
            return after_connective(text).or_else(|| whole_line(text)).or_else(|| in_sentence(text)).zip(Some(text));
        }
        let info = text.trim_start_matches(['`', '~']);
        if !text.starts_with('<') && info.contains(['.', '/']) {
            return info.rsplit([' ', ':']).next().zip(Some(text));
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

/// As in `Makefile` and `LICENSE`. Most words in capitals are constants.
fn is_usual_bare_name(word: &str) -> bool {
    word.ends_with("file") && word.starts_with(char::is_uppercase) && word != "Profile"
        || ["makefile", "justfile", "LICENSE", "README", "CHANGELOG", "NOTICE", "CODEOWNERS"].contains(&word)
}

fn whole_line(line: &str) -> Option<&str> {
    let bare = line.trim_end_matches(':').trim_start_matches('#').trim().trim_matches(['`', '*']).trim_end_matches(':');
    let is_title = line.starts_with("##") && bare.starts_with(char::is_uppercase) && !bare.contains(['.', '/']);
    let is_sentence = is_title || line.ends_with([':', '.', '!', '?', ',']);
    let is_capitals = |word: &str| word.len() > 4 && word.bytes().all(|byte| byte.is_ascii_uppercase());
    let is_path =
        |word: &str| word.contains('/') || extension(word).is_some() || is_usual_bare_name(word) || is_capitals(word);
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
    let is_code = word.starts_with("self.") || word.starts_with("this.") || word.contains("://");
    has_known_extension && !is_code && !PRODUCTS.contains(&word) || is_usual_bare_name(word)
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
