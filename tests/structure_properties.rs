//! Random `set` and `remove`, judged by parsers that share no code with editgate's own reading.
//!
//! Invariant under test: after every call of a batch, the splices so far give exactly the intended
//! data, and outside the addressed key nothing goes but whitespace and punctuation.

use std::sync::LazyLock;

use editgate::Code;
use editgate::structure::{Splice, Structure};
use regex::Regex;
use serde_json::{Value, json};

#[rustfmt::skip]
const SAMPLES: &[(&str, &str)] = &[
    ("json", "{\n  \"a\": 1,\n  \"b\": [1, 2, 3],\n  \"c\": {\n    \"d\": {},\n    \"e\": []\n  }\n}\n"),
    ("json", "{\"a\":[{\"b\":1},{\"b\":2}],\"c\":{\"d\":null}}\n"),
    ("json", "[{\n\t\"a\": [\n\t\t1, 2,\n\t\t3\n\t]\n}, {\n\t\"b\": { \"c\": 1 }\n}]\n"),
    ("json", "{ \"a\": 1\n, \"b\": [ 1\n       , 2\n       ]\n}\n"),
    ("jsonc", "{\n  // a\n  \"a\": 1, // b\n  \"b\": [ // c\n    1, /* d */ 2, // e\n  ],\n  \"c\": { /* f */ },\n  \"d\": { // g\n  } // h\n}\n"),
    ("yaml", "a:\n  b: 1 # c\n  c:\n  - x\n  -\n  - k: 1\n    # d\n    l: 2\n  - - p\n    - q\n    # e\nd: {}\ne: []\nf:\n"),
    ("yaml", "---\na: |\n  x\nb: 1\n    # deep\n\nc: |+\n  y\n\nd: 2\n\ne: >- # c\n    z\n    w\n\nf: one\n  two\ng: 'h\n  i'\n...\n"),
    ("yaml", "- {a: 1, b: [x, y,], c: , d}\n- [\n    1, # c\n    2\n  ]\n- ? k\n  : v\n  ? l\n- !t\n  m: !!str 1\n- &n o\n- [p: 1]\n"),
    ("yaml", "a:\n    b:\n        c:\n            - d: |\n                e\n"),
    ("toml", "# c\na = 1\nb.c = 'x'\nb.d.e = 2\n\n[t]\nk = [\n  1, # c\n  2,\n]\ni = { a = 1, b.c = 2 }\n\n[[l]]\nx = 1\n[l.s]\ny = 2\n\n[[l]]\n\n[u.v.w]\nz = \"\"\"\nq\"\"\"\n[t.late]\n"),
    ("toml", "[a.b]\nx = 1\n[a]\nd.y = {}\n[a.d.z]\n[[a.c.e]]\nf = []\n"),
    ("toml", ""),
];

const KEYS: &[&str] = &["new", "k2", "a.b", "with space", "no", "12", "é", "", "x/y", "it's", "#"];

#[rustfmt::skip]
const STRINGS: &[&str] = &[
    "plain", "", "no", "1.10", "1e3", "0x1F", "~", "2020-01-01", "a: b", "a #b", "- x", " pad ",
    "it's \"q\" \\", "x, [y]", "one\ntwo\n", "one\n\n  two", "\nlead", "tail\n\n",
    "tab\t\u{7f}\u{85}é", "*star", "'''", "\"\"\"", "---", "cr\r\n",
];

/// Marks an item as removed, so that the indexes after it stay as they were.
const GONE: &str = "\0gone";

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }

    fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    fn value(&mut self, depth: usize, has_null: bool) -> Value {
        let count = self.below(3);
        match self.below(if depth == 0 { 6 } else { 9 }) {
            0 if has_null => Value::Null,
            0 | 1 => self.pick(&[json!(7), json!(-1.5), json!(true), json!(1e-7)]).clone(),
            2..6 => json!(self.pick(STRINGS)),
            6 => (0..count).map(|_| self.value(depth - 1, has_null)).collect(),
            _ => (0..count).map(|_| (*self.pick(KEYS), self.value(depth - 1, has_null))).collect(),
        }
    }
}

fn parse(format: &str, text: &str) -> Option<Value> {
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)// \w$|/\* \w \*/").unwrap());
    static LAST_COMMA: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"([^\s,\[{]\s*),(\s*[\]}])").unwrap());
    match format {
        "yaml" => from_yaml(serde_yaml::from_str(text).ok()?),
        "toml" => Some(from_toml(toml::Value::Table(text.parse().ok()?))),
        "jsonc" => {
            let text = COMMENT.replace_all(text, "");
            let once = LAST_COMMA.replace_all(&text, "$1$2");
            serde_json::from_str(&LAST_COMMA.replace_all(&once, "$1$2")).ok()
        }
        _ => serde_json::from_str(text).ok(),
    }
}

fn from_yaml(value: serde_yaml::Value) -> Option<Value> {
    use serde_yaml::Value as Yaml;
    let member = |(key, value): (Yaml, Yaml)| {
        let key = key.as_str().map(str::to_owned).or_else(|| Some(key.as_u64()?.to_string()))?;
        Some((key, from_yaml(value)?))
    };
    match value {
        Yaml::Tagged(tagged) => from_yaml(tagged.value),
        Yaml::Sequence(items) => items.into_iter().map(from_yaml).collect(),
        Yaml::Mapping(map) => map.into_iter().map(member).collect(),
        scalar => serde_json::to_value(scalar).ok(),
    }
}

fn from_toml(value: toml::Value) -> Value {
    match value {
        toml::Value::Datetime(date) => json!(date.to_string()),
        toml::Value::Array(items) => items.into_iter().map(from_toml).collect(),
        toml::Value::Table(map) => map.into_iter().map(|(k, v)| (k, from_toml(v))).collect(),
        scalar => json!(scalar),
    }
}

fn without_gone(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().filter(|item| *item != GONE).map(without_gone).collect(),
        Value::Object(map) => map.iter().filter(|(_, v)| *v != GONE).map(|(k, v)| (k, without_gone(v))).collect(),
        scalar => scalar.clone(),
    }
}

/// The steps to a random member of `data`, or to a new one, and whether it is new.
fn choose_path(random: &mut Random, mut data: &Value) -> (Vec<Value>, bool) {
    let mut steps = Vec::new();
    loop {
        let (members, new): (Vec<(Value, &Value)>, _) = match data {
            Value::Object(map) => (map.iter().map(|(k, v)| (json!(k), v)).collect(), json!(random.pick(KEYS))),
            Value::Array(items) => (items.iter().zip(0..).map(|(v, at)| (json!(at), v)).collect(), json!(items.len())),
            _ => return (steps, false),
        };
        if (members.is_empty() || random.below(6) == 0) && members.iter().all(|(step, _)| *step != new) {
            steps.push(new);
            steps.extend((0..random.below(4) / 2).map(|_| json!(random.pick(KEYS))));
            return (steps, true);
        }
        let (step, inner) = random.pick(&members).clone();
        steps.push(step);
        data = inner;
        if random.below(4) == 0 {
            return (steps, false);
        }
    }
}

fn store(mut data: &mut Value, steps: &[Value], value: Value) {
    for step in steps {
        data = match (step.as_u64(), data) {
            (Some(index), Value::Array(items)) => {
                items.resize(items.len().max(index as usize + 1), Value::Null);
                &mut items[index as usize]
            }
            (_, map) => &mut map[step.as_str().unwrap()],
        };
    }
    *data = value;
}

fn spliced(text: &str, splices: &[Splice]) -> String {
    let mut ordered: Vec<&Splice> = splices.iter().collect();
    ordered.sort_by_key(|splice| (splice.range.start, splice.range.end));
    let (mut result, mut at) = (String::new(), 0);
    for splice in ordered {
        assert!(at <= splice.range.start, "splices overlap: {splices:?}\n{text}");
        result += &text[at..splice.range.start];
        result += str::from_utf8(&splice.text).unwrap();
        at = splice.range.end;
    }
    result + &text[at..]
}

#[derive(Debug, Default)]
struct Tally {
    applied: usize,
    deferred: usize,
    refusals: Vec<String>,
}

/// Makes `count` random calls on one `Structure`, and gives the text that they lead to.
fn probe(random: &mut Random, format: &str, text: &str, count: usize, tally: &mut Tally) -> Result<String, String> {
    let data = parse(format, text).ok_or("the text does not parse")?;
    let (mut structure, mut intended) = (Structure::new(format, text.as_bytes()), data.clone());
    let (mut splices, mut calls, mut result) = (Vec::new(), Vec::new(), text.to_owned());
    for _ in 0..count {
        let (steps, is_new) = choose_path(random, &data);
        let key: String = steps.iter().map(|step| format!("[{step}]")).collect();
        let value = (is_new || random.below(2) == 0).then(|| random.value(2, format != "toml"));
        let outcome = match &value {
            Some(value) => structure.set(&key, value, None),
            None => structure.remove(&key, None),
        };
        let resolved = match outcome {
            Ok(resolved) => resolved,
            Err(refusal) if refusal.code == Code::Overlap && !calls.is_empty() => {
                tally.deferred += 1;
                continue;
            }
            Err(refusal) => {
                tally.refusals.push(refusal.message);
                continue;
            }
        };
        tally.applied += 1;
        calls.push(format!("{key} = {}", value.as_ref().map_or("(removed)".to_owned(), Value::to_string)));
        store(&mut intended, &steps, value.unwrap_or(json!(GONE)));

        let mut scopes = structure.scopes(&key).unwrap_or_default();
        for scope in scopes.iter_mut().filter(|scope| text[scope.end..].starts_with("/*")) {
            scope.end += text[scope.end..].find('\n').unwrap();
        }
        let loses_text = resolved.splices.iter().any(|splice| {
            let is_addressed = |at: &usize| scopes.iter().any(|scope| scope.contains(at));
            let outside = splice.range.clone().filter(|at| !is_addressed(at));
            let mut lost = outside.map(|at| text.as_bytes()[at]);
            lost.any(|byte| !splice.text.contains(&byte) && !b" \t\n,[]{}".contains(&byte))
        });
        splices.extend(resolved.splices);
        result = spliced(text, &splices);
        let found = parse(format, &result);
        // The other parsers copy what an alias stands for, and so see changes in more places.
        if resolved.note.is_some_and(|note| note.contains("aliases change")) && found.is_some() {
            break;
        }
        if loses_text || found != Some(without_gone(&intended)) {
            return Err(format!("after {calls:#?}\n--- from\n{text}--- to\n{result}"));
        }
    }
    Ok(result)
}

#[test]
fn random_key_edits_give_the_intended_data() {
    let (mut random, mut tally) = (Random(1), Tally::default());
    for &(format, sample) in SAMPLES {
        for _ in 0..40 {
            // Each batch edits what the last one wrote.
            let mut text = sample.to_owned();
            for count in [6, 1, 8] {
                text = probe(&mut random, format, &text, count, &mut tally).unwrap_or_else(|e| panic!("{e}"));
            }
        }
    }
    assert!(tally.refusals.len() * 20 < tally.applied, "{tally:#?}");
}
