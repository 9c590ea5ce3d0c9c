//! Checks JSON, YAML and TOML against a JSON Schema.
//!
//! Invariant: a schema is read only through the caller's loader, and a text that does not parse
//! has no violations, since the syntax check speaks for it.

mod bundle;
mod compare;
mod explain;
mod meter;
mod reference;

use std::ops::Range;

use editgate_validators::{Code, Problem, Severity, with_stack_for};
use jsonschema::{Draft, Validator};
use serde_json::Value;

pub use self::bundle::beside;
use self::bundle::{Bundle, address};
use self::explain::{Explainer, Violation};
pub use self::reference::schema_reference;
use super::document::{Document, Syntax};
use super::wording::clipped;

/// Recursion follows the schema as well as the text, so the text alone does not bound it.
const STACK_BYTES: usize = 256 << 20;

/// A compiled schema.
pub struct Schema {
    validator: Validator,
    bundle: Bundle,
}

/// The violations in one text.
struct Checked<'t> {
    document: Document<'t>,
    violations: Vec<Violation>,
    is_complete: bool,
}

impl Checked<'_> {
    fn has_data(&self) -> bool {
        self.document.roots.iter().any(|&root| !self.document.is_vacant(root))
    }
}

impl Schema {
    /// Compiles the schema at `path`, which may end in a `#/pointer`. It and the files it refers to
    /// are read through `load`, by paths from the root. A remote reference accepts anything.
    pub fn compile(path: &str, load: &(dyn Fn(&str) -> Result<Vec<u8>, String> + Sync)) -> Result<Self, String> {
        let (file, pointer) = match path.split_once("#/") {
            Some((file, pointer)) => (file, format!("/{pointer}")),
            None => (path.trim_end_matches('#'), String::new()),
        };
        let entry = Value::from_iter([("$ref", format!("{}#{pointer}", address(0)))]);
        let compile = || {
            let bundle = Bundle::load(file, load)?;
            let build = |draft| {
                jsonschema::options()
                    .with_draft(draft)
                    .with_keyword(meter::KEYWORD, meter::keyword)
                    .with_retriever(bundle.clone())
                    // A format is an annotation: readers differ too much on what each allows.
                    .should_validate_formats(false)
                    .build(&entry)
            };
            // A schema that names no draft is of the newest one that it makes sense in.
            let built = match bundle.declared_draft() {
                Some(draft) => build(draft),
                None => build(Draft::default())
                    .or_else(|error| build(Draft::Draft7).or_else(|_| build(Draft::Draft4)).or(Err(error))),
            };
            let validator = built.map_err(|error| clipped(&bundle.with_paths(error.to_string()), 160))?;
            Ok(Self { validator, bundle })
        };
        guarded(compile).unwrap_or_else(|| Err("it could not be compiled".to_owned()))
    }

    /// What `text` violates, in the order of the text.
    pub fn violations(&self, format: &str, text: &[u8]) -> Vec<Problem> {
        self.judge(format, None, text)
    }

    /// The violations in `new`, with those that `old` had too marked as preexisting.
    pub fn judge(&self, format: &str, old: Option<&[u8]>, new: &[u8]) -> Vec<Problem> {
        let judge = || {
            let new = self.check(format, new)?;
            // An empty file is a placeholder, unless an edit has emptied it.
            if !new.has_data() && !self.validator.is_valid(&Value::Null) && self.check(format, old?)?.has_data() {
                return Some(vec![Problem::error(
                    Code::Schema,
                    0..0,
                    "it has no data left, and its schema asks for some",
                )]);
            }
            let old = old.filter(|_| !new.violations.is_empty()).map(|old| self.check(format, old));
            let preexisting = match old {
                Some(Some(old)) if old.is_complete => compare::preexisting(&old, &new),
                // A file is mended step by step, and its syntax comes before its schema.
                Some(_) => vec![true; new.violations.len()],
                None => vec![false; new.violations.len()],
            };
            let problem = |(violation, preexisting): (&Violation, bool)| Problem {
                preexisting,
                ..Problem::error(Code::Schema, marked(&new.document, violation), &violation.message)
            };
            let mut problems: Vec<Problem> = new.violations.iter().zip(preexisting).map(problem).collect();
            problems.extend((!new.is_complete).then(|| unchecked("its aliases expand too far")));
            Some(problems)
        };
        guarded(judge).map_or_else(|| vec![unchecked("it takes too many steps")], Option::unwrap_or_default)
    }

    fn check<'t>(&self, format: &str, text: &'t [u8]) -> Option<Checked<'t>> {
        let document = Document::parse(Syntax::named(format)?, text).ok()?;
        let (mut violations, mut is_complete) = (Vec::new(), true);
        let mut allowance = document.allowance();
        meter::refill(document.nodes().len());
        for root in document.roots.iter().copied().filter(|&root| !document.is_vacant(root)) {
            let Some(data) = document.data(root, &mut allowance) else {
                is_complete = false;
                break;
            };
            if !self.validator.is_valid(&data) {
                let explainer = Explainer { document: &document, root, bundle: &self.bundle };
                self.validator.iter_errors(&data).for_each(|error| explainer.explain(&error, &mut violations));
            }
        }
        // A fault in an anchored value is found once for each alias, and is one fault.
        violations.sort_by(|a, b| {
            (document.node(a.node).start, a.node, &a.rule).cmp(&(document.node(b.node).start, b.node, &b.rule))
        });
        violations.dedup_by(|a, b| a.node == b.node && a.rule == b.rule);
        Some(Checked { document, violations, is_complete })
    }
}

/// A scalar that is at fault, or else the first line of its key.
fn marked(document: &Document, violation: &Violation) -> Range<usize> {
    let node = document.node(violation.node);
    let is_scalar = node.layout().is_none() && !node.value.is_empty();
    let start = if is_scalar && !violation.is_about_key { node.value.start } else { node.start };
    start..document.lines.end(start).min(node.value.end).max(start)
}

fn unchecked(cause: &str) -> Problem {
    let message = format!("not checked against its schema: {cause}");
    Problem { severity: Severity::Warning, ..Problem::error(Code::Schema, 0..0, message) }
}

/// Runs `job` on a large stack. `None` if it unwinds, as the meter makes it do.
fn guarded<T: Send>(job: impl FnOnce() -> T + Send) -> Option<T> {
    with_stack_for(b"", || stacker::grow(STACK_BYTES, job)).ok()
}
