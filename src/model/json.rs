//! The text of a request as a JSON value.

use editgate_validators::{Subject, Verdict};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{Error, Result, limits};
use crate::text::Lines;

pub fn parse_json(text: &[u8]) -> Result<Value> {
    refuse_too_many(text)?;
    let text = str::from_utf8(text).map_err(|error| {
        let line = Lines::new(text).number(error.valid_up_to());
        Error::Request(format!("line {line} is not UTF-8; save the request as UTF-8"))
    })?;
    let value = serde_json::from_str(text).map_err(|error| {
        let advice = if error.is_eof() { "it is cut off, so send it again whole" } else { "it is not valid JSON" };
        Error::Request(format!("{error}; {advice}"))
    })?;
    // The parser keeps the last of two equal keys, which would drop an edit without a word.
    match Subject::new("request.json").check(text.as_bytes()) {
        Verdict::Checked { problems, .. } if !problems.is_empty() => {
            let line = Lines::new(text.as_bytes()).number(problems[0].range.start);
            Err(Error::Request(format!("line {line}: {}; send each edit as an object of its own", problems[0].message)))
        }
        _ => Ok(value),
    }
}

/// Counts the operations of a large request without building them, which takes ten times its size.
fn refuse_too_many(text: &[u8]) -> Result<()> {
    #[derive(Deserialize)]
    struct Batch {
        edits: Vec<IgnoredAny>,
    }
    let count = match text.trim_ascii_start() {
        _ if text.len() < 20 * limits::OPERATIONS => Ok(0),
        [b'[', ..] => serde_json::from_slice::<Vec<IgnoredAny>>(text).map(|edits| edits.len()),
        _ => serde_json::from_slice::<Batch>(text).map(|batch| batch.edits.len()),
    };
    limits::refuse_operations(count.unwrap_or(0))
}
