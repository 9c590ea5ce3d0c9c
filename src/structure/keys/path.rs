//! Key paths: `a.b[0]`, `a."b.c"` and JSON Pointers.
//!
//! Invariant: what [`spell`] writes, [`KeyPath::parse`] reads back as the same steps.

use crate::structure::document::{Document, Id};
use crate::structure::wording::quoted;

const MAX_STEPS: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Between dots: a key, or an index where there is a list.
    Bare,
    /// Always a key.
    Quoted,
    /// In brackets: an index, or a key of digits where there is one.
    Index,
    /// Of a JSON Pointer: a key, or an index where there is or may be a list.
    Pointer,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub name: String,
    pub form: Form,
}

impl Step {
    /// The index that it means in a list, where `-` is `end`.
    pub fn index(&self, end: usize) -> Option<usize> {
        match self.name.as_str() {
            _ if self.form == Form::Quoted => None,
            "-" => Some(end),
            name if is_index(name) => Some(name.parse().unwrap_or(usize::MAX)),
            _ => None,
        }
    }

    /// Whether a missing parent of this step is a list.
    pub fn implies_list(&self) -> bool {
        self.form == Form::Index || self.index(0) == Some(0)
    }
}

fn is_index(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit())
}

/// At least one step.
pub struct KeyPath {
    pub steps: Vec<Step>,
    pub written: String,
}

impl KeyPath {
    pub fn parse(key: &str) -> Result<Self, String> {
        let steps = match key.strip_prefix('/') {
            Some(pointer) => pointer.split('/').map(pointer_step).collect(),
            None => dotted_steps(key),
        };
        let cause = match steps {
            Ok(steps) if steps.len() <= MAX_STEPS => {
                return Ok(Self { steps, written: quoted(key) });
            }
            Ok(_) => "it has too many parts",
            Err(cause) => cause,
        };
        let examples = r#"`a.b[0]`, `a."b.c"` or `/a/b/0`"#;
        Err(format!("{} is not a key path: {cause}; write it as {examples}", quoted(key)))
    }
}

impl std::fmt::Display for Step {
    /// The step as it is written after another.
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.form {
            Form::Bare => write!(f, ".{}", self.name),
            Form::Quoted => write!(f, "[{}]", serde_json::Value::from(&*self.name)),
            Form::Index => write!(f, "[{}]", self.name),
            Form::Pointer => write!(f, "/{}", self.name.replace('~', "~0").replace('/', "~1")),
        }
    }
}

fn pointer_step(token: &str) -> Result<Step, &'static str> {
    if token.split('~').skip(1).any(|escape| !escape.starts_with(['0', '1'])) {
        return Err("in a JSON Pointer, `~` is written `~0` and `/` is written `~1`");
    }
    Ok(Step { name: token.replace("~1", "/").replace("~0", "~"), form: Form::Pointer })
}

fn dotted_steps(mut rest: &str) -> Result<Vec<Step>, &'static str> {
    let mut steps = Vec::new();
    loop {
        let (step, after) = match rest.strip_prefix('[') {
            Some(inner) => bracketed_step(inner)?,
            None if rest.starts_with(['"', '\'']) => quoted_step(rest)?,
            None => match rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())) {
                ("", _) => return Err("it has an empty part"),
                (name, after) => (Step { name: name.to_owned(), form: Form::Bare }, after),
            },
        };
        steps.push(step);
        rest = match after.as_bytes().first() {
            None => return Ok(steps),
            Some(b'.') => &after[1..],
            Some(b'[') => after,
            Some(_) => return Err("a `.` or a `[` must follow a quote or a `]`"),
        };
    }
}

fn bracketed_step(inner: &str) -> Result<(Step, &str), &'static str> {
    let (step, after) = if inner.starts_with(['"', '\'']) {
        quoted_step(inner)?
    } else {
        let (name, after) = inner.split_at(inner.find(']').unwrap_or(inner.len()));
        if name != "-" && !is_index(name) {
            return Err("brackets hold an index from 0, `-` to append, or a quoted key");
        }
        (Step { name: name.to_owned(), form: Form::Index }, after)
    };
    Ok((step, after.strip_prefix(']').ok_or("a `[` is not closed")?))
}

/// Double quotes take JSON's escapes, and single quotes take none.
fn quoted_step(text: &str) -> Result<(Step, &str), &'static str> {
    let (name, after) = match text.strip_prefix('\'') {
        Some(inner) => {
            let (name, after) = inner.split_once('\'').ok_or("a quote is not closed")?;
            (name.to_owned(), after)
        }
        None => {
            let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
            let name = strings.next().and_then(Result::ok);
            (name.ok_or("a quote is not closed, or holds a bad escape")?, &text[strings.byte_offset()..])
        }
    };
    Ok((Step { name, form: Form::Quoted }, after))
}

/// One key as a part of a path.
pub fn spell_key(key: &str) -> String {
    let is_special = |c: char| c.is_whitespace() || c.is_control() || ".[]\"'".contains(c);
    if key.is_empty() || key.starts_with('/') || key.contains(is_special) {
        serde_json::Value::from(key).to_string()
    } else {
        key.to_owned()
    }
}

/// The path of `id`. `None` for a root, and for a node that no path reaches.
pub fn spell(document: &Document, id: Id) -> Option<String> {
    let mut ancestry: Vec<Id> = document.ancestry(id).collect();
    let mut parent = ancestry.pop().filter(|top| document.roots.binary_search(top).is_ok())?;
    let mut path = String::new();
    for id in ancestry.into_iter().rev() {
        if document.node(parent).is_list() {
            path += &format!("[{}]", document.position(id));
        } else {
            path += if path.is_empty() { "" } else { "." };
            path += &spell_key(document.node(id).key?);
        }
        parent = id;
    }
    (!path.is_empty()).then_some(path)
}

/// `id` as a message names it.
pub fn describe(document: &Document, id: Id) -> String {
    spell(document, id).map_or_else(|| "the top level".to_owned(), |path| quoted(&path))
}
