//! Runs every case of `fixtures/cases/*.toml` through the binary, each in a fresh folder.
//! `CASE=word` runs only those whose file or name holds that word.
//!
//! Whatever a case says, nothing but its `want` may change, and `undo` must bring every byte back.

mod common;

use std::collections::BTreeMap;
use std::fs;

use common::{Sandbox, Tree};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    /// The text of each path before the call.
    files: BTreeMap<String, String>,
    /// Short for a request with these `edits`, and `options` beside them.
    edits: Option<Value>,
    #[serde(default)]
    options: Map<String, Value>,
    /// A string, or a table that is sent as JSON.
    stdin: Option<Value>,
    /// The command line, by default `apply --json -`.
    args: Option<String>,
    /// The text of each path that changes, or `false` if it is removed.
    #[serde(default)]
    want: BTreeMap<String, Value>,
    /// A code that the reply must carry. The exit status is then 1, and otherwise 0, unless `exit` says.
    code: Option<String>,
    exit: Option<i32>,
    /// Values that the JSON reply must contain.
    reply: Option<Value>,
    #[serde(default)]
    says: Vec<String>,
    #[serde(default)]
    never: Vec<String>,
    max_bytes: Option<usize>,
    /// How `files` and `want` are stored: `latin-1`, `utf-16-le` or `utf-16-be`, by default UTF-8.
    encoding: Option<String>,
}

impl Case {
    fn encode(&self, text: &str) -> Vec<u8> {
        match self.encoding.as_deref() {
            None | Some("utf-8") => text.into(),
            Some("latin-1") => text.chars().map(|c| u8::try_from(c).unwrap()).collect(),
            Some("utf-16-le") => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Some("utf-16-be") => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Some(other) => panic!("unknown encoding {other}"),
        }
    }

    fn input(&self) -> String {
        match (&self.edits, &self.stdin) {
            (Some(edits), _) => {
                Value::from_iter(self.options.clone().into_iter().chain([("edits".into(), edits.clone())])).to_string()
            }
            (_, Some(Value::String(text))) => text.clone(),
            (_, table) => table.as_ref().map(Value::to_string).unwrap_or_default(),
        }
    }

    fn run(&self) -> Result<(), String> {
        let before: Tree = self.files.iter().map(|(path, text)| (path.clone(), self.encode(text))).collect();
        let mut after = before.clone();
        for (path, text) in &self.want {
            match text.as_str() {
                Some(text) => after.insert(path.clone(), self.encode(text)),
                None => after.remove(path),
            };
        }
        let sandbox = Sandbox::new(&before);
        let run = sandbox.run(self.args.as_deref().unwrap_or("apply --json -"), self.input());
        let output = format!("{}{}", run.stdout, run.stderr);
        let require = |holds: bool, fault: String| {
            if holds { Ok(()) } else { Err(format!("{fault}\n  it said: {output:.900}")) }
        };

        require(sandbox.tree() == after, differences(&sandbox.tree(), &after))?;
        require(run.status == self.exit.unwrap_or(self.code.is_some().into()), format!("exit {}", run.status))?;
        let reply = serde_json::from_str(&run.stdout).unwrap_or(Value::Null);
        self.code.iter().try_for_each(|code| require(has_code(&reply, code), format!("no code {code}")))?;
        self.reply
            .iter()
            .try_for_each(|wanted| require(contains(&reply, wanted), format!("the reply lacks {wanted}")))?;
        self.says.iter().try_for_each(|text| require(output.contains(text), format!("it never says {text:?}")))?;
        self.never.iter().try_for_each(|text| require(!output.contains(text), format!("it says {text:?}")))?;
        require(output.len() <= self.max_bytes.unwrap_or(usize::MAX), format!("the reply is {} bytes", output.len()))?;
        if after != before {
            let undo = sandbox.run("undo", "");
            require(sandbox.tree() == before, format!("after {undo:?}, {}", differences(&sandbox.tree(), &before)))?;
        }
        Ok(())
    }
}

fn differences(got: &Tree, wanted: &Tree) -> String {
    let show = |tree: &Tree, path| tree.get(path).map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    let path = got.keys().chain(wanted.keys()).find(|path| got.get(*path) != wanted.get(*path));
    path.map_or(String::new(), |path| format!("{path} is {:?}, wanted {:?}", show(got, path), show(wanted, path)))
}

fn has_code(value: &Value, code: &str) -> bool {
    match value {
        Value::Object(fields) => value["code"] == code || fields.values().any(|field| has_code(field, code)),
        Value::Array(items) => items.iter().any(|item| has_code(item, code)),
        _ => false,
    }
}

fn contains(got: &Value, wanted: &Value) -> bool {
    match (got, wanted) {
        (Value::Object(got), Value::Object(wanted)) => {
            wanted.iter().all(|(key, wanted)| got.get(key).is_some_and(|got| contains(got, wanted)))
        }
        (Value::Array(got), Value::Array(wanted)) => {
            got.len() == wanted.len() && got.iter().zip(wanted).all(|(got, wanted)| contains(got, wanted))
        }
        _ => got == wanted,
    }
}

#[test]
fn every_case_holds() {
    let mut cases = Vec::new();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/cases")).unwrap().map(Result::unwrap) {
        let file = entry.file_name().to_string_lossy().into_owned();
        let table: BTreeMap<String, Case> = toml::from_str(&fs::read_to_string(entry.path()).unwrap())
            .unwrap_or_else(|error| panic!("{file}: {error}"));
        cases.extend(table.into_iter().map(|(name, case)| (format!("{file}: {name}"), case)));
    }
    cases.retain(|(name, _)| name.contains(&std::env::var("CASE").unwrap_or_default()));
    let faults: Vec<_> =
        cases.par_iter().filter_map(|(name, case)| Some(format!("{name}: {}", case.run().err()?))).collect();
    assert!(!cases.is_empty());
    assert!(faults.is_empty(), "{} of {} cases failed:\n{}", faults.len(), cases.len(), faults.join("\n"));
}
