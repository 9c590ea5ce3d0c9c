//! Reads the JSON request, in editgate's field names and in other tools'.

use editgate_validators::{Subject, Verdict};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use crate::text::Lines;

use super::{Action, Controls, Error, Fields, OnError, Operation, Policy, Request, Result, limits};

/// What a caller sends: a batch, or amendments to one that was refused.
#[derive(Clone, Debug)]
pub enum Input {
    /// A whole batch.
    Request(Request),
    /// Amendments to a stored batch.
    Retry(Retry),
}

/// Changes to a refused batch, which is stored under `id`.
#[derive(Clone, Debug)]
pub struct Retry {
    /// The `retry_id` of the refusal.
    pub id: String,
    amendments: Vec<Value>,
    options: Map<String, Value>,
    overrides: Vec<Overrides>,
}

/// Rules from outside a request, such as a command line's. They win over the request's own.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// Write nothing, whatever the request says.
    pub dry_run: bool,
    /// What to save when an operation fails.
    pub on_error: Option<OnError>,
    /// How strict the gate is.
    pub validation: Option<Policy>,
    /// More project checks to run.
    pub checks: Vec<String>,
}

impl Overrides {
    fn apply(self, mut request: Request) -> Request {
        request.dry_run |= self.dry_run;
        request.on_error = self.on_error.unwrap_or(request.on_error);
        request.validation = self.validation.or(request.validation);
        request.checks.retain(|name| !self.checks.contains(name));
        request.checks.extend(self.checks);
        request
    }
}

pub(crate) fn parse_json(text: &[u8]) -> Result<Value> {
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

impl From<Request> for Input {
    fn from(request: Request) -> Self {
        Self::Request(request)
    }
}

impl Input {
    /// Reads a JSON request.
    pub fn from_json(value: Value) -> Result<Self> {
        let value = if value.is_array() { Value::Object(Map::from_iter([("edits".into(), value)])) } else { value };
        let mut fields = named(value)?;
        let Some(id) = fields.optional("retry")? else { return request(fields).map(Self::Request) };
        let amendments = fields.list("edits")?.unwrap_or_default();
        Ok(Self::Retry(Retry { id, amendments, options: fields.into_map(), overrides: Vec::new() }))
    }

    /// The same input under `overrides`.
    #[must_use]
    pub fn with(self, overrides: Overrides) -> Self {
        match self {
            Self::Request(request) => Self::Request(overrides.apply(request)),
            Self::Retry(mut retry) => {
                retry.overrides.push(overrides);
                Self::Retry(retry)
            }
        }
    }
}

impl Retry {
    /// The stored batch with the amendments made.
    pub(crate) fn amend(self, stored: Value) -> Result<Request> {
        let mut batch = Fields::new(stored)?;
        let mut edits = batch.list("edits")?.unwrap_or_default();
        let count = edits.len();
        for (position, amendment) in self.amendments.into_iter().enumerate() {
            amend_one(&mut edits, count, amendment).map_err(|error| error.within(format!("edits[{position}]")))?;
        }
        edits.retain(|edit| !edit.is_null());
        let mut batch = batch.into_map();
        batch.extend(self.options.into_iter().filter(|(_, value)| !value.is_null()));
        batch.insert("edits".into(), edits.into());
        Ok(self
            .overrides
            .into_iter()
            .fold(request(Fields::new(batch.into())?)?, |request, overrides| overrides.apply(request)))
    }
}

fn amend_one(edits: &mut Vec<Value>, count: usize, amendment: Value) -> Result<()> {
    let mut fields = named(amendment)?;
    let dropped = fields.optional("drop")?.unwrap_or(false);
    let Some(index) = fields.optional::<usize>("index")? else {
        if dropped {
            return Err(fields.missing("index"));
        }
        edits.push(fields.into_map().into());
        return Ok(());
    };
    let Some(Value::Object(edit)) = edits[..count].get_mut(index) else {
        return Err(Error::Request(format!("the batch has no edit {index}; its indexes run from 0 to {}", count - 1)));
    };
    if fields.has("old_text")
        && let Some(Value::Object(hunk)) = edit.get_mut("hunk")
    {
        hunk.remove("other_readings");
    }
    // These two exclude each other, so the one that is sent takes the other's place.
    for (sent, other) in [("occurrence", "replace_all"), ("replace_all", "occurrence")] {
        if fields.has(sent) {
            edit.remove(other);
        }
    }
    let sets_value = edit.contains_key("value");
    edit.extend(fields.into_map().into_iter().filter(|(key, value)| !value.is_null() || key == "value" && sets_value));
    if dropped {
        edits[index] = Value::Null;
    }
    Ok(())
}

fn canonical_name(alias: &str) -> Option<&'static str> {
    Some(match alias {
        "file_path" | "filePath" | "file" | "relativePath" => "path",
        "old_string" | "oldString" | "old_str" | "oldText" | "search" | "old" => "old_text",
        "new_string" | "newString" | "new_str" | "newText" | "replace" | "new" => "new_text",
        "content" | "file_text" | "insert_text" => "new_text",
        "replaceAll" | "allow_multiple" => "replace_all",
        "expected_replacements" | "expectedReplacements" | "expectedOccurrences" => "expected_count",
        "line_number" | "start_line" | "startLine" => "line",
        "endLine" => "end_line",
        "instruction" | "description" => "label",
        "command" => "action",
        "dryRun" => "dry_run",
        "retry_id" => "retry",
        _ => return None,
    })
}

fn named(value: Value) -> Result<Fields> {
    let mut fields = Fields::new(value)?;
    fields.rename(canonical_name)?;
    Ok(fields)
}

fn request(mut fields: Fields) -> Result<Request> {
    let mut request = Request {
        dry_run: fields.optional("dry_run")?.unwrap_or_default(),
        on_error: fields.optional("on_error")?.unwrap_or_default(),
        order: fields.optional("order")?.unwrap_or_default(),
        validation: fields.optional("validation")?,
        checks: fields.optional("checks")?.unwrap_or_default(),
        ..Request::default()
    };
    if !["edits", "operations", "path"].iter().any(|name| fields.has(name)) {
        return Err(fields.missing("edits"));
    }
    collect(fields, None, &mut request.edits)?;
    Ok(request)
}

/// Adds the operation that `fields` is, or the ones that it holds, which inherit its path.
fn collect(mut fields: Fields, inherited: Option<&str>, operations: &mut Vec<Operation>) -> Result<()> {
    let path = fields.optional::<String>("path")?.or_else(|| inherited.map(str::to_owned));
    for name in ["edits", "operations"] {
        if !fields.has(name) {
            continue;
        }
        let items = fields.list(name)?.unwrap_or_default();
        let digest: Option<String> = fields.optional("expect_sha256")?;
        fields.finish(format_args!("an object with `{name}`"))?;
        let first = operations.len();
        for (position, item) in items.into_iter().enumerate() {
            let added = named(item).and_then(|item| collect(item, path.as_deref(), operations));
            added.map_err(|error| error.within(format!("{name}[{position}]")))?;
        }
        for operation in operations[first..].iter_mut().filter(|_| digest.is_some()) {
            operation.controls.expect_sha256 = operation.controls.expect_sha256.take().or_else(|| digest.clone());
        }
        return Ok(());
    }
    limits::refuse_operations(operations.len() + 1)?;
    let path = path.ok_or_else(|| fields.missing("path"))?;
    let name: Option<String> = fields.optional("action")?;
    let name = name.as_deref().unwrap_or("replace");
    let controls = controls(&mut fields)?;
    let action = action(name, &mut fields)?;
    fields.finish(format_args!("`{name}`"))?;
    operations.push(Operation { path, action, controls });
    Ok(())
}

fn action(name: &str, f: &mut Fields) -> Result<Action> {
    Ok(match name {
        "replace" | "str_replace" => {
            Action::Replace { old_text: f.required("old_text")?, new_text: f.required("new_text")? }
        }
        "insert_before" => {
            Action::InsertBefore { old_text: f.required("old_text")?, new_text: f.required("new_text")? }
        }
        "insert_after" => Action::InsertAfter { old_text: f.required("old_text")?, new_text: f.required("new_text")? },
        "replace_regex" => Action::ReplaceRegex { pattern: f.required("pattern")?, new_text: f.required("new_text")? },
        "insert_lines" => Action::InsertLines {
            line: f.required("line")?,
            new_text: f.required("new_text")?,
            old_text: f.optional("old_text")?,
        },
        // Anthropic's text editor tool names the line above the new ones.
        "insert" if f.has("insert_line") => Action::InsertLines {
            line: f.required::<usize>("insert_line")?.saturating_add(1),
            new_text: f.required("new_text")?,
            old_text: None,
        },
        "replace_lines" => Action::ReplaceLines {
            line: f.required("line")?,
            end_line: f.optional("end_line")?,
            new_text: f.required("new_text")?,
            old_text: f.optional("old_text")?,
        },
        "delete_lines" => Action::DeleteLines {
            line: f.required("line")?,
            end_line: f.optional("end_line")?,
            old_text: f.optional("old_text")?,
        },
        "prepend" => Action::Prepend { new_text: f.required("new_text")? },
        "append" => Action::Append { new_text: f.required("new_text")? },
        "create" => Action::Create { new_text: f.required("new_text")?, executable: f.optional("executable")? },
        "write" => Action::Write { new_text: f.required("new_text")?, executable: f.optional("executable")? },
        "delete" => Action::Delete { old_text: f.optional("old_text")? },
        "move" => Action::Move { to: f.required("to")? },
        "copy" => Action::Copy { to: f.required("to")? },
        "chmod" => Action::Chmod { executable: f.required("executable")? },
        "set" => Action::Set { key: f.required("key")?, value: f.raw("value").ok_or_else(|| f.missing("value"))? },
        "remove" => Action::Remove { key: f.required("key")? },
        "replace_symbol" => Action::ReplaceSymbol { symbol: f.required("symbol")?, new_text: f.required("new_text")? },
        _ => {
            return Err(Error::Request(format!(
                "unknown action `{name:.40}`; use replace, insert_before, insert_after, replace_regex, insert_lines, \
                 replace_lines, delete_lines, prepend, append, create, write, delete, move, copy, chmod, set, remove \
                 or replace_symbol"
            )));
        }
    })
}

fn controls(f: &mut Fields) -> Result<Controls> {
    Ok(Controls {
        match_policy: f.optional("match_policy")?.unwrap_or_default(),
        max_distance: f.optional("max_distance")?,
        replace_all: f.optional("replace_all")?,
        expected_count: f.optional("expected_count")?,
        occurrence: f.optional("occurrence")?,
        context_hint: f.optional("context_hint")?,
        within: f.optional("within")?,
        label: f.optional("label")?,
        expect_sha256: f.optional("expect_sha256")?,
        hunk: f.optional("hunk")?,
    })
}
