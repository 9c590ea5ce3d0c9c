//! Reads the JSON request, in editgate's field names and in other tools'.

use serde_json::Value;

use super::{Action, Controls, Error, Fields, Operation, Request, Result, limits};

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

pub fn named(value: Value) -> Result<Fields> {
    let mut fields = Fields::new(value)?;
    fields.rename(canonical_name)?;
    Ok(fields)
}

pub fn request(mut fields: Fields) -> Result<Request> {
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
            end_line: end_line(f)?,
            new_text: f.required("new_text")?,
            old_text: f.optional("old_text")?,
        },
        "delete_lines" => {
            Action::DeleteLines { line: f.required("line")?, end_line: end_line(f)?, old_text: f.optional("old_text")? }
        }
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

/// In an `Action`, the largest number means the last line. In a request it is only too large.
fn end_line(f: &mut Fields) -> Result<Option<usize>> {
    Ok(f.optional("end_line")?.map(|line: usize| line.min(usize::MAX - 1)))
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
