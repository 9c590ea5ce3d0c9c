//! The phrases that refusals and findings share.
//!
//! Invariant: whatever the file holds, a phrase is one short line, and a cut list says so.

use crate::model::{Code, Refusal};

const LISTED: usize = 12;
const NAME_CHARS: usize = 100;

/// `text` on one line, cut to `limit` characters.
pub fn clipped(text: &str, limit: usize) -> String {
    let mut chars = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let kept: String = chars.by_ref().take(limit).collect();
    if chars.next().is_some() { kept + "…" } else { kept }
}

pub fn quoted(name: &str) -> String {
    format!("`{}`", clipped(name, NAME_CHARS))
}

/// The first few of `items`, and how many more there are.
pub fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().saturating_sub(LISTED);
    let shown = items.take(LISTED).collect::<Vec<_>>().join(", ");
    if more == 0 { shown } else { format!("{shown} and {more} more") }
}

/// How many slips of the finger turn `name` into `wanted`, if few enough to be a typo.
pub fn typo_distance(wanted: &str, name: &str) -> Option<usize> {
    let allowed = (wanted.len().max(name.len()) / 3).min(3);
    if wanted.len() > NAME_CHARS || wanted.len().abs_diff(name.len()) > allowed {
        return None;
    }
    let distance = strsim::osa_distance(&wanted.to_lowercase(), &name.to_lowercase());
    (distance <= allowed).then_some(distance)
}

/// The one of `names` that `wanted` is most likely a typo of.
pub fn nearest<'n>(wanted: &str, names: impl IntoIterator<Item = &'n str>) -> Option<&'n str> {
    let scored = names.into_iter().filter_map(|name| Some((typo_distance(wanted, name)?, name)));
    scored.min_by_key(|&(distance, _)| distance).map(|(_, name)| name)
}

/// The only one of `places`, or the one that `occurrence` picks. `subject` completes "… 2 times",
/// and `describe` gives a place's line and, if it has one, a name that picks it.
pub fn pick<T>(
    places: &[T],
    occurrence: Option<usize>,
    subject: impl Fn() -> String,
    describe: impl Fn(&T) -> (usize, Option<String>),
) -> Result<&T, Refusal> {
    let chosen = match occurrence {
        None if places.len() == 1 => places.first(),
        None => None,
        Some(number) => number.checked_sub(1).and_then(|index| places.get(index)),
    };
    chosen.ok_or_else(|| {
        let each = listed(places.iter().map(|place| match describe(place) {
            (line, Some(name)) => format!("{} at line {line}", quoted(&name)),
            (line, None) => format!("line {line}"),
        }));
        let (subject, count) = (subject(), places.len());
        let times = if count == 1 { "once".to_owned() } else { format!("{count} times") };
        let refusal = match occurrence {
            None => Refusal::new(
                Code::Ambiguous,
                format!("{subject} {times}: {each}; pick one with `occurrence` (1 to {count})"),
            ),
            Some(number) => {
                Refusal::new(Code::OutOfRange, format!("there is no occurrence {number}: {subject} {times} ({each})"))
            }
        };
        refusal.at(places.iter().take(LISTED).map(|place| describe(place).0))
    })
}
