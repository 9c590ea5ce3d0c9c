//! What a miss tells the next attempt.

use std::fmt::Write;
use std::ops::Range;

use bstr::ByteSlice;

use super::Resolver;
use crate::matcher::{Nearest, Texts};
use crate::model::Refusal;
use crate::text::excerpt::{fenced, name_lines, surroundings};

pub const SHOWN_LINES: usize = 40;
/// Of a longer text, only this many lines around the first difference are shown.
const FOCUSED_LINES: usize = 12;
const DEFAULT_LIKENESS: f64 = 0.45;
const ESCAPES: [(&str, &str); 10] = [
    ("\\r\\n", "\n"),
    ("\\n", "\n"),
    ("\\t", "\t"),
    ("\\\"", "\""),
    ("\\'", "'"),
    ("\\\\", "\\"),
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&quot;", "\""),
    ("&amp;", "&"),
];

impl Resolver<'_> {
    /// Adds what is there to the `refusal` of a text that is absent.
    pub fn explain(&self, (old, _): &Texts, mut refusal: Refusal) -> Refusal {
        let unescaped = ESCAPES.iter().fold(old.to_vec(), |text, (escape, plain)| text.replace(escape, plain));
        if unescaped != **old
            && let Some(place) = self.matcher.mentions(&unescaped).first()
        {
            let line = self.lines().number(place.start);
            let _ = write!(
                refusal.message,
                ", but it looks double-escaped: unescaped, it is at line {line}. Text is literal, so send the characters themselves{}",
                self.show(place, SHOWN_LINES)
            );
            return refusal.at([line]);
        }
        let least = self.setting.vetted.request.suggest_from.unwrap_or(DEFAULT_LIKENESS);
        match self.matcher.nearest(old).filter(|nearest| f64::from(nearest.likeness) >= least) {
            Some(nearest) => self.suggest(refusal, nearest),
            None => Refusal {
                message: refusal.message + ", and nothing like it is; check the path, or read the file",
                ..refusal
            },
        }
    }

    fn suggest(&self, mut refusal: Refusal, nearest: Nearest) -> Refusal {
        let [first, last] = self.lines().span(&nearest.place);
        let differs = self.lines().number(nearest.differs_at);
        let _ = write!(refusal.message, "; the nearest text is {}", name_lines([first, last]));
        if first < last {
            let _ = write!(refusal.message, ", and line {differs} is the first that differs");
        }
        let mut shown = nearest.place;
        if last - first >= SHOWN_LINES {
            let from = differs.saturating_sub(FOCUSED_LINES / 3).max(first);
            let to = (from + FOCUSED_LINES - 1).min(last);
            let _ = write!(refusal.message, " (only {} are shown)", name_lines([from, to]));
            shown = self.lines().range(from, to);
        }
        refusal.message += &self.show(&shown, SHOWN_LINES);
        refusal.at([differs])
    }

    /// The end of a message: up to `most` lines of the text at `place`, unless the file is secret.
    pub(super) fn show(&self, place: &Range<usize>, most: usize) -> String {
        if self.setting.is_secret {
            return " (not shown, since the file holds secrets)".into();
        }
        format!(":\n{}", fenced(&self.text[surroundings(self.text, place, 120)], most))
    }
}
