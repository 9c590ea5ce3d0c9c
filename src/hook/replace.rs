//! What the hosts' search-and-replace tools make of a text.
//!
//! Invariant: this follows the host, not editgate's matcher, which would mend what the host breaks.
//! Texts have LF for CRLF, as the hosts' do while they edit.

use std::path::PathBuf;

use super::Host;

pub struct Replacement {
    pub path: PathBuf,
    old: String,
    new: String,
    /// How many matches the host insists on. Without a number, it replaces all that there are.
    expected: Option<usize>,
}

impl Replacement {
    pub fn new(path: PathBuf, old: &str, new: &str, expected: Option<usize>) -> Self {
        Self { path, old: old.replace("\r\n", "\n"), new: new.replace("\r\n", "\n"), expected }
    }

    /// The new text of a file, which may not exist yet, unless the host would refuse or guess.
    pub fn apply(&self, text: Option<&str>, host: Host) -> Option<String> {
        if self.old.is_empty() {
            let is_blank = |text: &str| host != Host::Gemini && text.trim().is_empty();
            return text.is_none_or(is_blank).then(|| self.new.clone());
        }
        let text = text?;
        match host {
            _ if text.contains(&self.old) => self.exactly(text, &self.old, host),
            Host::Claude => self.exactly(text, with_any_quotes(text, &self.old)?, host),
            Host::Gemini => self.by_trimmed_lines(text),
            _ => None,
        }
    }

    /// The text that `text` was, if this replacement can be found in it beyond doubt.
    pub fn reverse(&self, text: &str) -> Option<String> {
        let is_certain = !self.new.is_empty() && self.accepts(text.matches(&self.new).count());
        is_certain.then(|| text.replace(&self.new, &self.old))
    }

    fn accepts(&self, matches: usize) -> bool {
        matches > 0 && self.expected.is_none_or(|expected| expected == matches)
    }

    fn exactly(&self, text: &str, old: &str, host: Host) -> Option<String> {
        // Claude Code takes the line ending along with a deletion.
        let line = format!("{old}\n");
        let takes_line = host == Host::Claude && self.new.is_empty() && !old.ends_with('\n') && text.contains(&line);
        self.accepts(text.matches(old).count()).then(|| text.replace(if takes_line { &line } else { old }, &self.new))
    }

    /// Gemini CLI's second attempt: whole lines whatever their indentation, with the new ones
    /// moved to where the first of them was.
    fn by_trimmed_lines(&self, text: &str) -> Option<String> {
        let wanted: Vec<_> = self.old.split('\n').map(str::trim).collect();
        let lines: Vec<_> = text.split_inclusive('\n').collect();
        let margin = |line: &'_ str| line.len() - line.trim_start_matches([' ', '\t']).len();
        let own_margin = &self.new[..margin(&self.new)];
        let (mut result, mut at, mut matches) = (String::with_capacity(text.len()), 0, 0);
        while let Some(first) = lines.get(at) {
            let found = lines.get(at..at + wanted.len());
            if !found.is_some_and(|found| found.iter().map(|line| line.trim()).eq(wanted.iter().copied())) {
                result += first;
                at += 1;
                continue;
            }
            for line in self.new.lines() {
                let line = line.strip_prefix(own_margin).unwrap_or(line.trim_start());
                result.extend([&first[..margin(first)], line, "\n"]);
            }
            (at, matches) = (at + wanted.len(), matches + 1);
        }
        self.accepts(matches).then_some(result)
    }
}

/// The first part of `text` that is `wanted` but for curly quotes, which Claude Code forgives.
fn with_any_quotes<'a>(text: &'a str, wanted: &str) -> Option<&'a str> {
    let straight = |text: &str| text.replace(['‘', '’'], "'").replace(['“', '”'], "\"");
    let straightened = straight(text);
    let first = straightened[..straightened.find(&straight(wanted))?].chars().count();
    let mut offsets = text.char_indices().map(|(at, _)| at).chain([text.len()]);
    let start = offsets.nth(first)?;
    Some(&text[start..offsets.nth(wanted.chars().count() - 1)?])
}
