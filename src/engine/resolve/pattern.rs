//! `replace_regex`.

use std::ops::Range;

use regex::bytes::{Regex, RegexBuilder};

use super::{Found, Miss, Resolver, Task, pick};
use crate::model::{Code, Refusal, limits};
use crate::text::splices_between;

/// A compiled expression and what replaces its matches.
pub struct Pattern {
    regex: Regex,
    /// Literal text, each piece followed by a group or by nothing.
    template: Vec<(String, Option<usize>)>,
}

impl Pattern {
    pub fn new(pattern: &str, new_text: &str) -> Result<Self, String> {
        // The view has only LF, so a pattern's CRLF has to mean that too.
        let pattern = pattern.replace("\r\n", "\n").replace(r"\r\n", r"\n");
        let regex = compile(&pattern, true).map_err(|error| {
            let cause = error.to_string();
            let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("`pattern` is not a usable regular expression: {cause}")
        })?;
        let template = template(&regex, &new_text.replace("\r\n", "\n"))?;
        Ok(Self { regex, template })
    }

    /// The same for text in an unknown encoding, in which `.` is any byte.
    fn bytewise(&self) -> Option<Self> {
        let regex = compile(self.regex.as_str(), false).ok().filter(|regex| regex.as_str().is_ascii())?;
        Some(Self { regex, template: self.template.clone() })
    }

    /// What replaces the match at `start`, unless that is more than `room` bytes.
    fn expand(&self, text: &[u8], start: usize, room: usize) -> Option<Vec<u8>> {
        let has_groups = self.template.iter().any(|(_, group)| group.is_some());
        let groups = has_groups.then(|| self.regex.captures_at(text, start)).flatten();
        let matched = |group: Option<usize>| Some(groups.as_ref()?.get(group?)?.as_bytes());
        let pieces =
            self.template.iter().flat_map(|(literal, group)| [literal.as_bytes(), matched(*group).unwrap_or_default()]);
        (pieces.clone().map(<[u8]>::len).sum::<usize>() <= room).then(|| pieces.collect::<Vec<_>>().concat())
    }
}

fn compile(pattern: &str, is_unicode: bool) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).multi_line(true).unicode(is_unicode).size_limit(limits::REGEX_BYTES).build()
}

/// Unlike the regex crate's own templates, `$1_x` is group 1 and then `_x`, and a group that does
/// not exist is an error and not an empty string.
fn template(regex: &Regex, mut rest: &str) -> Result<Vec<(String, Option<usize>)>, String> {
    let mut pieces = Vec::new();
    while let Some((literal, after)) = rest.split_once('$') {
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        let (name, tail) =
            after.strip_prefix('{').and_then(|braced| braced.split_once('}')).unwrap_or(after.split_at(digits));
        if name.is_empty() {
            pieces.push((format!("{literal}$"), None));
            rest = after.strip_prefix('$').unwrap_or(after);
            continue;
        }
        let by_name = || regex.capture_names().position(|known| known == Some(name));
        let group = name.parse().ok().filter(|&number| number < regex.captures_len()).or_else(by_name);
        let unknown = || {
            format!("`new_text` uses group `{name:.40}`, which `pattern` does not have; write `$$` for a dollar sign")
        };
        pieces.push((literal.to_owned(), Some(group.ok_or_else(unknown)?)));
        rest = tail;
    }
    pieces.push((rest.to_owned(), None));
    Ok(pieces)
}

impl Resolver<'_> {
    pub(super) fn pattern(&self, task: &Task, pattern: &Pattern) -> Result<Found, Miss> {
        let scope = self.scope(task)?;
        let bytewise = (!self.is_unicode()).then(|| pattern.bytewise().ok_or_else(super::not_unicode)).transpose()?;
        let pattern = bytewise.as_ref().unwrap_or(pattern);
        // `^` and `$` also match after the final newline, where there is no line.
        let wants_end = self.text.is_empty() || [r"\z", "(?-m"].iter().any(|end| pattern.regex.as_str().contains(end));
        let is_real = |place: &Range<usize>| self.is_in_file(place) && (wants_end || place.start < self.text.len());
        let all = || pattern.regex.find_iter(self.text).map(|found| found.range()).filter(is_real);
        let admitted = all().filter(|place| scope.is_everything() || scope.admits(self.text, self.lines(), place));
        let places: Vec<_> = admitted.take(pick::enough(task.controls)).collect();
        if places.is_empty() {
            let elsewhere: Vec<_> = all().take(20).collect();
            let nowhere = || {
                Refusal::new(
                    Code::NotFound,
                    "pattern matches nothing; note that `.` stops at a newline unless it starts with (?s)",
                )
            };
            return Err(if elsewhere.is_empty() { nowhere() } else { self.out_of_scope(task, &elsewhere) }.into());
        }
        let places = self.pick(task, places)?;
        let (mut splices, mut written) = (Vec::new(), 0);
        for place in &places {
            let new = pattern
                .expand(self.text, place.start, limits::FILE_BYTES - written)
                .ok_or_else(crate::engine::too_large)?;
            written += new.len();
            splices.extend(splices_between(place.start, &self.text[place.clone()], &new));
        }
        Ok(Found { splices, anchor: places[0].start, places, ..Found::default() })
    }
}
