//! `advanced_file_editor`: actions in order, all or nothing, and only a preview without `confirm`.

use serde_json::{Value, json};

use super::{Reply, without_nulls};
use crate::model::{Action, Controls, Error, Fields, MatchPolicy, Operation, Order, Outcome, Request, Result};
use crate::{Workspace, render};

/// The match controls. Those beside `operations` hold for each one that has none of its own.
#[derive(Clone, Default)]
struct Matching {
    fuzzy: Option<bool>,
    require_unique: Option<bool>,
    context_hint: Option<String>,
}

impl Matching {
    fn take(fields: &mut Fields, inherited: &Self) -> Result<Self> {
        Ok(Self {
            fuzzy: fields.optional("fuzzy")?.or(inherited.fuzzy),
            require_unique: fields.optional("require_unique")?.or(inherited.require_unique),
            context_hint: fields.optional("context_hint")?.or(inherited.context_hint.clone()),
        })
    }
}

pub fn call(workspace: &Workspace, mut fields: Fields) -> Result<Reply> {
    let confirm = fields.optional("confirm")?.unwrap_or(false);
    let path: Option<String> = fields.optional("path")?;
    let matching = Matching::take(&mut fields, &Matching::default())?;
    let mut steps = match fields.list("operations")?.filter(|list| !list.is_empty()) {
        Some(list) => fields.finish("a batch").and_then(|()| list.into_iter().map(Fields::new).collect())?,
        None => vec![fields],
    };
    let names: Vec<String> = steps.iter_mut().map(|step| step.required("action")).collect::<Result<_>>()?;
    let outcome = if names == ["rollback"] {
        let mut step = steps.remove(0);
        let id: String = step.required("transaction_id")?;
        step.raw("path");
        step.finish("`rollback`")?;
        if confirm { workspace.undo(Some(&id)) } else { workspace.preview_undo(&id) }?
    } else {
        let translate = |(index, (name, step)): (usize, (&String, Fields))| {
            operation(name, step, path.as_deref(), &matching)
                .map_err(|error| error.within(format!("operation {index}")))
        };
        workspace.apply(Request {
            edits: names.iter().zip(steps).enumerate().map(translate).collect::<Result<_>>()?,
            dry_run: !confirm,
            order: Order::Sequential,
            with_diffs: true,
            advice: Some("quote more context, add a context_hint, or set require_unique to false for the first"),
            ..Request::default()
        })?
    };
    Ok(reply(outcome, &names, confirm))
}

fn operation(name: &str, mut f: Fields, inherited_path: Option<&str>, inherited: &Matching) -> Result<Operation> {
    let path = f.optional::<String>("path")?.or(inherited_path.map(str::to_owned)).ok_or_else(|| f.missing("path"))?;
    let matching = Matching::take(&mut f, inherited)?;
    let action = match name {
        "insert_line" => {
            let (line, content): (_, String) = (f.required("line_number")?, f.required("content")?);
            Action::InsertLines {
                line,
                new_text: if content.is_empty() { "\n".into() } else { content },
                old_text: None,
            }
        }
        "replace_block" => {
            Action::Replace { old_text: f.required("target_content")?, new_text: f.required("replacement_content")? }
        }
        "replace_lines" => Action::ReplaceLines {
            line: f.required("line_number")?,
            end_line: f.optional("end_line")?,
            new_text: f.required("replacement_content")?,
            old_text: None,
        },
        "insert_after_match" => {
            Action::InsertAfter { old_text: f.required("target_content")?, new_text: f.required("content")? }
        }
        "insert_before_match" => {
            Action::InsertBefore { old_text: f.required("target_content")?, new_text: f.required("content")? }
        }
        "replace_regex" => Action::ReplaceRegex {
            pattern: f.required("regex_pattern")?,
            new_text: dollar_groups(&f.required::<String>("replacement_content")?),
        },
        "delete_lines" => {
            Action::DeleteLines { line: f.required("line_number")?, end_line: f.optional("end_line")?, old_text: None }
        }
        "prepend_content" => Action::Prepend { new_text: f.required("content")? },
        "append_content" => Action::Append { new_text: f.required("content")? },
        "full_replacement" => Action::Write { new_text: f.required("content")?, executable: None },
        "rollback" => {
            return Err(Error::Request("`rollback` cannot be part of a batch; send it alone".into()));
        }
        _ => {
            return Err(Error::Request(format!(
                "unknown action `{name:.40}`; use insert_line, replace_block, replace_lines, insert_after_match, \
                 insert_before_match, replace_regex, delete_lines, prepend_content, append_content, full_replacement or rollback"
            )));
        }
    };
    f.finish(format_args!("`{name}`"))?;
    let controls = match action {
        Action::Replace { .. } | Action::InsertAfter { .. } | Action::InsertBefore { .. } => Controls {
            match_policy: if matching.fuzzy == Some(true) {
                MatchPolicy::WhitespaceInsensitive
            } else {
                MatchPolicy::Exact
            },
            occurrence: (matching.require_unique == Some(false)).then_some(1),
            context_hint: matching.context_hint,
            ..Controls::default()
        },
        Action::ReplaceRegex { .. } => {
            Controls { replace_all: Some(true), context_hint: matching.context_hint, ..Controls::default() }
        }
        _ => Controls::default(),
    };
    Ok(Operation { path, action, controls })
}

/// Python's `\1` and `\g<name>` as `${1}` and `${name}`, and its usual escapes as what they stand for.
fn dollar_groups(mut rest: &str) -> String {
    const ESCAPES: [(char, char); 3] = [('\\', '\\'), ('n', '\n'), ('t', '\t')];
    let mut template = String::new();
    while let Some((literal, after)) = rest.split_once('\\') {
        let digits = after.bytes().take(2).take_while(u8::is_ascii_digit).count();
        let (name, tail) =
            after.strip_prefix("g<").and_then(|named| named.split_once('>')).unwrap_or(after.split_at(digits));
        template += literal;
        if name.is_empty() {
            let escape = ESCAPES.iter().find_map(|&(letter, meant)| Some((meant, after.strip_prefix(letter)?)));
            let (meant, after) = escape.unwrap_or(('\\', after));
            template.push(meant);
            rest = after;
        } else {
            // A lone `$` before the group is text, and must not pair with the group's own.
            if (template.len() - template.trim_end_matches('$').len()) % 2 == 1 {
                template.push('$');
            }
            template.extend(["${", name, "}"]);
            rest = tail;
        }
    }
    template + rest
}

fn reply(mut outcome: Outcome, names: &[String], confirm: bool) -> Reply {
    // Each operation builds on the last, so only the first failure means anything.
    outcome.rejected.truncate(1);
    if !outcome.success {
        let failures = render::failures(&outcome);
        let own = json!({ "failed_at": outcome.first_failed_edit(), "suggestion": failures.trim_end() });
        return Reply::new(outcome, own);
    }
    let results: Vec<Value> = (outcome.applied.iter())
        .map(|applied| {
            let span = applied.matched.or(applied.before).or(applied.after).map(|[start, end]| json!({ "start_line": start, "end_line": end }));
            let diff = applied.diff.as_ref().or(outcome.diff.as_ref());
            without_nulls(json!({ "index": applied.index, "action": names[applied.index], "matched_span": span, "applied_diff": diff })).into()
        })
        .collect();
    let only = |field: &str| results.first().filter(|_| results.len() == 1).and_then(|result| result.get(field));
    let own = json!({
        "requires_confirmation": (!confirm).then_some(true),
        "diff": outcome.diff.as_ref().filter(|_| !confirm),
        "matched_span": only("matched_span"),
        "applied_diff": only("applied_diff"),
        "results": (results.len() > 1).then_some(&results),
    });
    Reply::new(outcome, own)
}
