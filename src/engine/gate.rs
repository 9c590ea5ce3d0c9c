//! Judges a file's text by its validator and its schema. The edit pipeline, `check` and the agent
//! hooks all go through here.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use editgate_validators::{Code, Problem, Severity, Subject, Verdict};

use crate::model::{CONFIG_FILE, Config, Finding, Policy, Status, Validation, is_secret};
use crate::structure::{Schema, beside, schema_reference};
use crate::text::{Change, Lines};

/// What a finding says in a file of secrets, since a parser's message may quote it.
pub const WITHHELD: &str = "the details are not shown, since the file holds secrets";

/// Whether a path from the root exists.
pub type Exists<'a> = &'a (dyn Fn(&str) -> bool + Sync);
/// The bytes at a path from the root, or why there are none.
pub type Read<'a> = &'a (dyn Fn(&str) -> Result<Vec<u8>, String> + Sync);

/// What a text is compared with. All of them are decoded.
#[derive(Clone, Copy)]
pub enum Baseline<'a> {
    /// Nothing: the text is judged as it stands.
    Absolute,
    /// The file did not exist.
    New,
    /// An earlier text, and how this one differs from it.
    Changed(&'a [u8], &'a [Change]),
}

type SharedSchema = Arc<OnceLock<Result<Schema, String>>>;

pub struct Gate<'a> {
    config: &'a Config,
    policy: Policy,
    exists: Exists<'a>,
    read: Read<'a>,
    schemas: Mutex<HashMap<String, SharedSchema>>,
}

impl<'a> Gate<'a> {
    pub fn new(config: &'a Config, policy: Policy, exists: Exists<'a>, read: Read<'a>) -> Self {
        Self { config, policy, exists, read, schemas: Mutex::default() }
    }

    pub fn subject<'s>(&'s self, path: &'s str) -> Subject<'s> {
        Subject { path, format: self.config.format(path), sql_dialect: self.config.sql_dialect(), exists: self.exists }
    }

    /// The verdict on `content`. A finding's `operation` is the index of the change that caused it.
    pub fn validate(&self, path: &str, content: &[u8], baseline: Baseline) -> Validation {
        if self.policy == Policy::Off {
            return skipped(path, "validation is off");
        }
        if self.config.excludes(path) {
            return skipped(path, "excluded in editgate.toml");
        }
        let subject = self.subject(path);
        let verdict = match baseline {
            Baseline::Absolute => subject.check(content),
            Baseline::New => subject.judge(None, content, &[]),
            Baseline::Changed(old, changes) => subject.judge(Some(old), content, changes),
        };
        let (format, mut problems, unchecked_from) = match verdict {
            Verdict::Unknown => return skipped(path, "no validator for this kind of file"),
            Verdict::Skipped { reason } => return skipped(path, reason),
            Verdict::Checked { format, problems, unchecked_from } => (format, problems, unchecked_from),
        };
        // Settings that do not load would block every command, the edit that mends them too.
        if path == CONFIG_FILE
            && problems.is_empty()
            && let Err(cause) = Config::parse(content)
        {
            problems.push(whole_file(Severity::Error, cause.to_string()));
        }
        problems.extend(self.schema_problems(path, format.name(), content, baseline));
        let mut validation = Validation { status: Status::Valid, reason: None, ..skipped(path, "") };
        if problems.is_empty() && unchecked_from.is_none() {
            return validation;
        }
        let is_error = |problem: &Problem| problem.severity == Severity::Error;
        let is_refused =
            |problem: &Problem| is_error(problem) && (!problem.preexisting || self.policy == Policy::Strict);
        if problems.iter().any(is_refused) {
            validation.status = Status::Invalid;
        } else if problems.iter().any(|problem| problem.preexisting) {
            validation.status = Status::Preexisting;
        }
        problems.sort_by_key(|problem| problem.range.start);
        let lines = Lines::new(content);
        let mut position = lines.positions();
        let is_secret = is_secret(path);
        for problem in problems {
            let (line, column) = position(problem.range.start);
            let severity = if is_refused(&problem) { Severity::Error } else { Severity::Warning };
            let mut message = if is_secret { WITHHELD.into() } else { problem.message };
            if problem.preexisting {
                message.push_str(" (it was there before)");
            }
            validation.findings.push(Finding {
                line,
                column,
                severity,
                code: problem.code,
                message,
                operation: problem.cause,
                range: problem.range,
            });
        }
        validation.unchecked_from = unchecked_from.map(|offset| lines.number(offset));
        validation
    }

    fn schema_problems(&self, path: &str, format: &str, content: &[u8], baseline: Baseline) -> Vec<Problem> {
        let configured = self.config.schema(path).map(|schema| beside("", schema));
        // A project that names a schema expects it; a file may name one that is not installed.
        let severity = if configured.is_some() { Severity::Error } else { Severity::Warning };
        let Some(schema_path) = configured.or_else(|| Some(beside(path, &schema_reference(format, content)?))) else {
            return Vec::new();
        };
        let shared =
            self.schemas.lock().unwrap_or_else(PoisonError::into_inner).entry(schema_path.clone()).or_default().clone();
        match (shared.get_or_init(|| Schema::compile(&schema_path, self.read)), baseline) {
            (Ok(schema), Baseline::Changed(old, changes)) => {
                let mut problems = schema.judge(format, Some(old), content);
                for problem in problems.iter_mut().filter(|problem| !problem.preexisting) {
                    problem.cause = changes.iter().position(|change| change.new.end >= problem.range.start);
                }
                problems
            }
            (Ok(schema), _) => schema.violations(format, content),
            (Err(cause), _) => vec![whole_file(severity, format!("the schema {schema_path} cannot be used: {cause}"))],
        }
    }
}

fn whole_file(severity: Severity, message: String) -> Problem {
    Problem { range: 0..0, severity, code: Code::Schema, message, preexisting: false, cause: None }
}

/// The verdict on a file that is not validated.
pub fn skipped(path: &str, reason: impl Into<String>) -> Validation {
    let reason = Some(reason.into());
    Validation {
        path: path.into(),
        status: Status::Skipped,
        reason,
        findings: Vec::new(),
        omitted: 0,
        unchecked_from: None,
        repair: None,
    }
}
