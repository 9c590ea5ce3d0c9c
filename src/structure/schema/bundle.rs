//! A schema file and the local files that it refers to.
//!
//! Invariant: once loaded, every `$ref` leads into the bundle or to a built-in meta-schema. One
//! that led anywhere else is gone, so nothing can be fetched.

use std::collections::HashMap;
use std::error::Error;
use std::sync::Arc;

use jsonschema::{Draft, Retrieve, Uri, uri};
use serde_json::{Map, Value};

use super::meter;
use super::reference::has_scheme;
use crate::structure::document::{Document, Syntax};
use crate::structure::wording::quoted;

const MAX_FILES: usize = 500;

pub type Load<'l> = &'l (dyn Fn(&str) -> Result<Vec<u8>, String> + Sync);

struct File {
    path: String,
    schema: Value,
}

#[derive(Clone)]
pub struct Bundle {
    files: Arc<Vec<File>>,
    /// The file that each address, and each `$id` of a whole file, stands for.
    addresses: Arc<HashMap<String, usize>>,
    /// Whether a reference was dropped, and so accepts anything.
    pub has_holes: bool,
}

/// Files go by number, which spares escaping their paths.
pub fn address(index: usize) -> String {
    format!("editgate://schema/{index}/file")
}

impl Bundle {
    pub fn load(path: &str, load: Load) -> Result<Self, String> {
        let mut files = vec![read(beside("", path), load)?];
        // What each `$id` names: a whole file, or `None` for a part of one.
        let mut ids: HashMap<String, Option<usize>> = HashMap::new();
        let mut failures = HashMap::new();
        let mut next = 0;
        while next < files.len() {
            let mut wanted = Vec::new();
            let File { path, schema } = &mut files[next];
            walk(schema, &address(next), true, &mut |schema, base, is_top| {
                ids.entry(base.to_owned()).or_insert(is_top.then_some(next));
                let target = split_reference(schema).map(|(target, _)| target);
                let local = target.filter(|target| !has_scheme(target));
                wanted.extend(local.map(|target| (resolved(base, target), beside(path, &decoded(target)))));
            });
            for (absolute, path) in wanted {
                let is_known = ids.contains_key(&absolute) || failures.contains_key(&path);
                if is_known || files.iter().any(|file| file.path == path) {
                    continue;
                }
                if files.len() == MAX_FILES {
                    return Err(format!("it refers to more than {MAX_FILES} files"));
                }
                match read(path.clone(), load) {
                    Ok(file) => files.push(file),
                    Err(cause) => drop(failures.insert(path, cause)),
                }
            }
            next += 1;
        }

        let numbers: HashMap<String, usize> = files.iter().map(|file| file.path.clone()).zip(0..).collect();
        let (mut has_holes, mut failure) = (false, None);
        for (index, File { path, schema }) in files.iter_mut().enumerate() {
            walk(schema, &address(index), true, &mut |schema, base, _| {
                meter::install(schema);
                let Some((target, fragment)) = split_reference(schema) else { return };
                let (absolute, local) = (resolved(base, target), beside(path, &decoded(target)));
                let number = match ids.get(&absolute) {
                    Some(None) => return,
                    Some(number) => *number,
                    None if is_meta_schema(&absolute) => return,
                    None => numbers.get(&local).copied().filter(|_| !has_scheme(target)),
                };
                if let Some(number) = number {
                    let reference = format!("{}#{fragment}", address(number));
                    schema.insert("$ref".to_owned(), reference.into());
                } else if absolute.starts_with("editgate:") {
                    failure = failures.get(&local).cloned().or(failure.take());
                } else {
                    has_holes = true;
                    schema.shift_remove("$ref");
                }
            });
        }
        if let Some(cause) = failure {
            return Err(cause);
        }
        let named = ids.into_iter().filter_map(|(id, number)| Some((id, number?)));
        let addresses = named.chain((0..files.len()).map(|index| (address(index), index))).collect();
        Ok(Self { files: Arc::new(files), addresses: Arc::new(addresses), has_holes })
    }

    /// The draft that the first file declares.
    pub fn declared_draft(&self) -> Option<Draft> {
        let schema = &self.files[0].schema;
        schema.get("$schema").map(|_| Draft::default().detect(schema))
    }

    /// The part of a file that an absolute reference points to.
    pub fn lookup(&self, reference: &str) -> Option<&Value> {
        let (file, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        self.files[*self.addresses.get(file)?].schema.pointer(&decoded(pointer))
    }

    /// `message` with paths in the place of addresses.
    pub fn with_paths(&self, message: String) -> String {
        let files = self.files.iter().enumerate();
        files.fold(message, |message, (index, file)| message.replace(&address(index), &file.path))
    }
}

impl Retrieve for Bundle {
    fn retrieve(&self, uri: &Uri<String>) -> Result<Value, Box<dyn Error + Send + Sync>> {
        self.lookup(uri.as_str()).cloned().ok_or_else(|| "schemas are never fetched".into())
    }
}

fn read(path: String, load: Load) -> Result<File, String> {
    let name = quoted(&path);
    let bytes = load(&path).map_err(|cause| format!("{name}: {cause}"))?;
    let text = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&bytes);
    let syntax = match path.rsplit('.').next() {
        Some("yaml" | "yml") => Syntax::Yaml,
        Some("toml") => Syntax::Toml,
        Some("json" | "jsonc" | "json5") => Syntax::Json,
        _ if text.trim_ascii_start().starts_with(b"{") => Syntax::Json,
        _ => Syntax::Yaml,
    };
    let document = Document::parse(syntax, text)
        .map_err(|refusal| format!("{name} does not parse at line {}", refusal.lines.first().unwrap_or(&1)))?;
    match document.data(document.roots[0], &mut document.allowance()) {
        Some(schema @ (Value::Object(_) | Value::Bool(_))) => Ok(File { path, schema }),
        Some(_) => Err(format!("{name} is not a schema, which is an object")),
        None => Err(format!("{name} has aliases that expand too far")),
    }
}

type Visit<'v> = &'v mut dyn FnMut(&mut Map<String, Value>, &str, bool);

/// Visits each subschema with its base address, and whether it is the top of its file.
fn walk(value: &mut Value, base: &str, is_top: bool, visit: Visit) {
    let schema = match value {
        Value::Object(schema) => schema,
        Value::Array(items) => {
            return items.iter_mut().for_each(|item| walk(item, base, false, visit));
        }
        _ => return,
    };
    // A dialect of one's own would have to be fetched, and is taken as the usual one.
    if schema.get("$schema").and_then(Value::as_str).is_some_and(|uri| !is_draft(uri)) {
        schema.shift_remove("$schema");
    }
    let id = ["$id", "id"].iter().find_map(|keyword| schema.get(*keyword)?.as_str());
    let base = id.map_or(base.to_owned(), |id| resolved(base, id.split('#').next().unwrap_or(id)));
    visit(schema, &base, is_top);
    for (keyword, value) in schema {
        match (keyword.as_str(), value) {
            ("const" | "enum" | "default" | "examples", _) => {}
            (
                "properties" | "patternProperties" | "definitions" | "$defs" | "dependencies" | "dependentSchemas",
                Value::Object(named),
            ) => named.values_mut().for_each(|value| walk(value, &base, false, visit)),
            (_, value) => walk(value, &base, false, visit),
        }
    }
}

fn is_draft(uri: &str) -> bool {
    Draft::default().detect(&Value::from_iter([("$schema", uri)])) != Draft::Unknown
}

fn is_meta_schema(uri: &str) -> bool {
    is_draft(uri) && uri.contains("/draft")
}

/// The file and the fragment of a `$ref` that leaves its own file.
fn split_reference(schema: &Map<String, Value>) -> Option<(&str, &str)> {
    let reference = schema.get("$ref")?.as_str()?;
    Some(reference.split_once('#').unwrap_or((reference, ""))).filter(|(file, _)| !file.is_empty())
}

fn resolved(base: &str, reference: &str) -> String {
    let absolute = uri::from_str(base).and_then(|base| uri::resolve_against(&base.borrow(), reference));
    match absolute {
        Ok(absolute) => absolute.as_str().to_owned(),
        Err(_) if has_scheme(reference) => reference.to_owned(),
        Err(_) => format!("{base}/{reference}"),
    }
}

fn decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// `path` as seen from the file `from`. What leaves the root is for the reader to refuse.
pub fn beside(from: &str, path: &str) -> String {
    let folder = from.rsplit_once('/').filter(|_| !path.starts_with('/')).map(|(folder, _)| folder);
    let mut parts: Vec<&str> = Vec::new();
    for (index, part) in folder.into_iter().chain([path]).flat_map(|path| path.split('/')).enumerate() {
        match part {
            ".." if parts.last().is_some_and(|last| !["..", ""].contains(last)) => {
                parts.pop();
            }
            "." => {}
            "" if index > 0 => {}
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
