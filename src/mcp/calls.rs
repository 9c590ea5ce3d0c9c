//! A tool's arguments in, its reply out.
//!
//! Invariant: whatever a model could put right is a reply that it gets to read, never a protocol
//! error, and no reply is long enough for a host to cut.

use std::path::PathBuf;

use serde_json::{Map, Value};

use super::Tool;
use crate::model::Fields;
use crate::text::excerpt::clip;
use crate::{Check, Input, Outcome, Overrides, Result, Workspace, compat, patch, render};

const REPLY_BYTES: usize = 32 << 10;
/// The end of a reply says what became of the call.
const KEPT_TAIL_BYTES: usize = 8 << 10;
/// More than the journal is sure to keep.
const REMEMBERED: usize = 1000;

/// What one client has of the workspace.
pub struct Caller {
    workspace: Workspace,
    /// Its transactions, oldest first.
    own: Vec<String>,
}

pub struct Reply {
    pub success: bool,
    pub text: String,
}

impl Caller {
    pub fn new(workspace: Workspace) -> Self {
        Self { workspace, own: Vec::new() }
    }

    pub fn call(&mut self, tool: Tool, arguments: Map<String, Value>) -> Reply {
        let arguments = Value::Object(arguments);
        let reply = match tool {
            Tool::Edit => Input::from_json(arguments).and_then(|input| self.apply(input)),
            Tool::ApplyPatch => self.apply_patch(arguments),
            Tool::Check => self.check(arguments),
            Tool::Undo => self.undo(arguments),
            Tool::Compatible(tool) => self.compatible(tool, arguments),
        };
        reply.unwrap_or_else(|error| Reply::new(false, &render::plain_text(&error.to_string())))
    }

    fn remember(&mut self, transaction: Option<&String>) {
        self.own.extend(transaction.cloned());
        self.own.drain(..self.own.len().saturating_sub(REMEMBERED));
    }

    fn apply(&mut self, input: Input) -> Result<Reply> {
        let outcome = self.workspace.apply(input)?;
        self.remember(outcome.transaction_id.as_ref());
        Ok(Reply::of(&outcome))
    }

    fn apply_patch(&mut self, arguments: Value) -> Result<Reply> {
        let mut fields = Fields::new(arguments)?;
        fields.rename(|name| ["patch", "diff"].contains(&name).then_some("input"))?;
        let input: String = fields.required("input")?;
        let dry_run = fields.optional("dry_run")?.unwrap_or_default();
        let checks = fields.optional("checks")?.unwrap_or_default();
        fields.finish("apply_patch")?;
        let overrides = Overrides { dry_run, checks, ..Overrides::default() };
        self.apply(patch::parse(input.as_bytes())?.with(overrides))
    }

    fn check(&mut self, arguments: Value) -> Result<Reply> {
        let mut fields = Fields::new(arguments)?;
        fields.rename(|name| (name == "path").then_some("paths"))?;
        let fix = fields.optional("fix")?.unwrap_or_default();
        // Models send one path bare, and some hosts send a list as a string of JSON.
        let paths: Vec<PathBuf> = match fields.raw("paths") {
            Some(Value::String(text)) => serde_json::from_str(&text).unwrap_or(vec![text.into()]),
            list => Fields::new(Value::from_iter([("paths", list)]))?.optional("paths")?.unwrap_or_default(),
        };
        fields.finish("check")?;
        let report = self.workspace.check(&Check { paths, fix, ..Check::default() })?;
        self.remember(report.transaction_id.as_ref());
        Ok(Reply::new(report.success, &render::brief_report(&report)))
    }

    fn undo(&self, arguments: Value) -> Result<Reply> {
        let mut fields = Fields::new(arguments)?;
        let id: Option<String> = fields.optional("transaction_id")?;
        fields.finish("undo")?;
        Ok(Reply::of(&match id.filter(|id| !id.is_empty()) {
            Some(id) => self.workspace.undo(Some(&id))?,
            None => self.workspace.undo_latest_of(&self.own)?,
        }))
    }

    /// These reply in their own JSON, which must stay JSON when it is cut.
    fn compatible(&mut self, tool: compat::Tool, arguments: Value) -> Result<Reply> {
        let mut reply = tool.call(&self.workspace, arguments)?;
        self.remember(reply.transaction_id.as_ref());
        let json = |reply: &compat::Reply| serde_json::to_string(reply).unwrap_or_default();
        let mut text = json(&reply);
        if text.len() > REPLY_BYTES {
            let share = REPLY_BYTES / 8;
            reply.message = clip(reply.message.as_bytes(), share);
            reply.fields.values_mut().for_each(|field| shorten(field, share));
            reply.fields.insert("truncated".into(), true.into());
            text = json(&reply);
        }
        Ok(Reply { success: reply.success, text })
    }
}

/// Cuts a string to `bytes`, and a list to the items that fit in them.
fn shorten(value: &mut Value, bytes: usize) {
    match value {
        Value::String(text) => *text = clip(text.as_bytes(), bytes),
        Value::Array(items) => {
            let mut size = 0;
            items.retain(|item| {
                size += item.to_string().len();
                size <= bytes
            });
        }
        _ => {}
    }
}

impl Reply {
    fn of(outcome: &Outcome) -> Self {
        Self::new(outcome.success, &render::outcome(outcome))
    }

    fn new(success: bool, text: &str) -> Self {
        let text = text.trim_end();
        if text.len() <= REPLY_BYTES {
            return Self { success, text: text.into() };
        }
        let (head, tail) = text.split_at(text.ceil_char_boundary(text.len() - KEPT_TAIL_BYTES));
        let head = clip(head.as_bytes(), REPLY_BYTES - KEPT_TAIL_BYTES);
        Self { success, text: format!("{head}\n{tail}") }
    }
}
