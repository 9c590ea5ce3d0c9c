//! The tools as a model sees them.
//!
//! Invariant: every schema is inline, with at most one type a node, since hosts drop or reject
//! anything else; and the four default tools list in 5,000 bytes, which every turn pays for.

use rmcp::model::ToolAnnotations;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::compat;

pub const INSTRUCTIONS: &str = "Change files with `edit`: put all the edits of a change, across \
    files, in one call. Its reply confirms what was written and that it parses, so do not read the \
    files again.";

const EDIT: &str = "\
Edit, create, move or delete files in one all-or-nothing batch. Put every edit of a change, across \
all files, in one call. Results are syntax-checked, and a batch that would break a file writes nothing. \
The reply confirms what was written: do not re-read the files.
Actions and their fields:
- replace (default), insert_before, insert_after: old_text, new_text. Quote just enough to match once; \
whitespace drift is forgiven.
- replace_regex: pattern, new_text with $1
- insert_lines (before line), replace_lines, delete_lines: line, end_line, new_text; optional old_text guards them
- create, write (overwrites), append, prepend: new_text
- delete; move: to
- set, remove: key, value. JSON, YAML, TOML; keeps comments and layout.
- replace_symbol: symbol, new_text (the whole definition; no need to quote the old one)
A refusal shows the real text or each match: correct the edit from it, without reading. If it gives a \
retry id, do not resend the batch: send {\"retry\": ID, \"edits\": [{\"index\": N, only the changed fields}]}.";

const APPLY_PATCH: &str = "\
Apply a patch to any number of files, all or nothing and syntax-checked like `edit`: a unified diff, \
a *** Begin Patch, or SEARCH/REPLACE blocks with the path on the line above each. Line numbers may be \
off. Do not re-read the files afterwards. If a refusal gives a retry id, amend that hunk through `edit`.";

const CHECK: &str = "\
Find syntax errors, duplicate keys, conflict markers and schema violations in JSON, YAML, TOML, XML, \
HTML, SQL, JS/TS, Python and Rust files. For files changed by other means: `edit` and `apply_patch` \
check their own.";

const UNDO: &str = "\
Reverse a transaction: by default your latest, and one further back on each call. Refused if one of \
its files has changed since.";

/// A tool that the server can offer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tool {
    /// A batch of edits.
    Edit,
    /// A patch in any of the formats.
    ApplyPatch,
    /// The linter and its repairs.
    Check,
    /// Reverses a transaction.
    Undo,
    /// One that agents know from elsewhere.
    #[serde(untagged)]
    Compatible(compat::Tool),
}

crate::model::named_as_in_json!(Tool);

impl Tool {
    /// Every tool, in the order in which they are listed.
    pub const ALL: [Self; 8] = [
        Self::Edit,
        Self::ApplyPatch,
        Self::Check,
        Self::Undo,
        Self::Compatible(compat::Tool::BatchEditBlocks),
        Self::Compatible(compat::Tool::WriteFromLine),
        Self::Compatible(compat::Tool::AdvancedFileEditor),
        Self::Compatible(compat::Tool::EditFile),
    ];

    /// `checks` are the project checks that a request may name, if it may name any.
    pub(super) fn definition(self, checks: Option<&[String]>) -> rmcp::model::Tool {
        let (description, mut schema) = match self {
            Self::Edit => (EDIT, edit()),
            Self::ApplyPatch => (APPLY_PATCH, object(&["input"], [("input", string("The patch")), dry_run("dry_run")])),
            Self::Check => {
                let paths = list(string(""), "Files or folders; default: the whole project");
                let fix = boolean("Also make safe repairs, such as commas and quotes");
                (CHECK, object(&[], [("paths", paths), ("fix", fix)]))
            }
            Self::Undo => (UNDO, object(&[], [("transaction_id", string(""))])),
            Self::Compatible(tool) => compatible(tool),
        };
        let checks = checks.filter(|_| matches!(self, Self::Edit | Self::ApplyPatch));
        if let Some(names) = checks {
            let name = if names.is_empty() { string("") } else { one_of(names, "") };
            schema["properties"]["checks"] =
                list(name, "Project checks to run afterwards; a failure rolls the batch back");
        }
        // A repair changes no data and has nothing left to do the second time. A project check may
        // be any command.
        let is_check = self == Self::Check;
        let annotations = ToolAnnotations::new()
            .read_only(false)
            .destructive(!is_check)
            .idempotent(is_check)
            .open_world(checks.is_some());
        let schema = schema.as_object_mut().map(std::mem::take).unwrap_or_default();
        rmcp::model::Tool::new(self.to_string(), description, schema).with_annotations(annotations)
    }
}

fn edit() -> Value {
    let actions = "replace insert_before insert_after replace_regex insert_lines replace_lines \
        delete_lines create write append prepend delete move set remove replace_symbol";
    let operation = [
        ("path", string("Absolute, or from the working folder")),
        ("action", one_of(actions.split(' '), "")),
        ("old_text", string("")),
        ("new_text", string("")),
        ("replace_all", boolean("")),
        ("expected_count", integer("Matches there must be")),
        ("occurrence", integer("Which match, from 1")),
        ("within", string("Match only inside this symbol, key or #id")),
        ("pattern", string("")),
        ("line", integer("From 1, in the file before this batch")),
        ("end_line", integer("Inclusive")),
        ("to", string("")),
        ("key", string("a.b[0] or a JSON Pointer; a[-] appends")),
        ("value", json!({ "description": "Any JSON value, in its own type" })),
        ("symbol", string("Such as Class.method")),
        ("index", integer("With retry: the edit to amend; omit to add one")),
        ("drop", boolean("With retry: remove that edit")),
    ];
    let on_error = "If an edit fails, save nothing (default), all others, or those before it";
    object(
        &["edits"],
        [
            ("edits", list(object(&[], operation), "")),
            ("retry", string("The id from a refusal")),
            dry_run("dry_run"),
            ("on_error", one_of(["abort", "skip", "stop"], on_error)),
        ],
    )
}

fn compatible(tool: compat::Tool) -> (&'static str, Value) {
    match tool {
        compat::Tool::BatchEditBlocks => (
            "Make several search-and-replace edits in one file, each on the result of the one before. \
             Those that match are saved even if others fail, unless the file would no longer parse. \
             The reply has the diff: do not re-read the file.",
            batch_edit_blocks(),
        ),
        compat::Tool::WriteFromLine => (
            "Replace a range of a file's lines with content. Empty content deletes the range, and a \
             startLine one past the last line appends. Refused if the file would no longer parse.",
            object(
                &["path", "startLine", "content"],
                [
                    ("path", string("")),
                    ("startLine", integer("From 1")),
                    ("endLine", integer("Inclusive; default: the end of the file")),
                    ("content", string("")),
                    dry_run("dryRun"),
                ],
            ),
        ),
        compat::Tool::AdvancedFileEditor => (
            "Edit a file with one action, or with operations that run in order, all or nothing. \
             Without confirm: true it only shows the diff. Refused if the file would no longer parse.\n\
             - insert_line: line_number, content\n\
             - replace_block: target_content, replacement_content\n\
             - replace_lines: line_number, end_line, replacement_content\n\
             - insert_after_match, insert_before_match: target_content, content\n\
             - replace_regex: regex_pattern, replacement_content (every match; \\1 or $1)\n\
             - delete_lines: line_number, end_line\n\
             - prepend_content, append_content, full_replacement (also creates): content\n\
             - rollback: transaction_id",
            advanced_file_editor(),
        ),
        compat::Tool::EditFile => (
            "Replace exact text in an existing file. It must match once, unless replaceAll is set. \
             Refused if the file would no longer parse.",
            object(
                &["oldString", "newString"],
                [
                    ("filePath", string("The file; or send relativePath")),
                    ("relativePath", string("The file, from the project's root")),
                    ("oldString", string("")),
                    ("newString", string("")),
                    ("replaceAll", boolean("")),
                    ("expectedOccurrences", integer("Matches there must be")),
                ],
            ),
        ),
    }
}

fn batch_edit_blocks() -> Value {
    let block = [
        ("search", string("")),
        ("replace", string("")),
        ("label", string("")),
        ("expectedReplacements", integer("Replace exactly this many matches; default 1")),
    ];
    let threshold = "From 0 to 1: how similar a near miss must be to be shown. It is never applied.";
    object(
        &["path", "edits"],
        [
            ("path", string("")),
            ("edits", list(object(&["search", "replace"], block), "")),
            ("stopOnError", boolean("Save only the edits before the first failure")),
            dry_run("dryRun"),
            ("fuzzyThreshold", node("number", threshold)),
        ],
    )
}

fn advanced_file_editor() -> Value {
    let actions = "insert_line replace_block replace_lines insert_after_match insert_before_match \
        replace_regex delete_lines prepend_content append_content full_replacement rollback";
    let action = [
        ("action", one_of(actions.split(' '), "")),
        ("line_number", integer("From 1, after the operations before")),
        ("end_line", integer("Inclusive")),
        ("content", string("")),
        ("target_content", string("")),
        ("replacement_content", string("")),
        ("regex_pattern", string("")),
        ("fuzzy", boolean("Forgive whitespace")),
        ("require_unique", boolean("Default true; false takes the first match")),
        ("context_hint", string("Text within 20 lines of the match")),
    ];
    let call = [
        ("path", string("")),
        ("confirm", boolean("Write the change")),
        ("operations", list(object(&["action"], action.clone()), "")),
        ("transaction_id", string("")),
    ];
    object(&[], call.into_iter().chain(action))
}

fn dry_run(name: &'static str) -> (&'static str, Value) {
    (name, boolean("Only show the diff"))
}

fn node(kind: &str, description: &str) -> Value {
    let description = Some(("description", description)).filter(|(_, text)| !text.is_empty());
    [("type", kind)].into_iter().chain(description).collect()
}

fn string(description: &str) -> Value {
    node("string", description)
}

fn integer(description: &str) -> Value {
    node("integer", description)
}

fn boolean(description: &str) -> Value {
    node("boolean", description)
}

fn one_of(names: impl IntoIterator<Item = impl AsRef<str>>, description: &str) -> Value {
    let mut schema = string(description);
    schema["enum"] = names.into_iter().map(|name| name.as_ref().to_owned()).collect();
    schema
}

fn list(items: Value, description: &str) -> Value {
    let mut schema = node("array", description);
    schema["items"] = items;
    schema
}

fn object(required: &[&str], fields: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    let fields: Map<_, _> = fields.into_iter().map(|(name, field)| (name.into(), field)).collect();
    let mut schema = json!({ "type": "object", "properties": fields });
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema
}
