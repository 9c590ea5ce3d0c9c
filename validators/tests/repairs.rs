//! Damages valid files in the repairable ways, from a fixed seed.
//!
//! Invariant: a repair gives back the original's data, as an independent parser reads it, or no
//! repair is offered.

mod random;

use editgate_validators::Subject;
use random::Random;
use serde_json::{Value, json};

const ROUNDS: usize = 1500;

/// Strings that look like the very faults being repaired.
const STRINGS: [&str; 12] =
    ["a", "", "it's", "True", ",]", "“q”", "say \"x\", y", "a\\b", "', '", "\": \"", "# no", "tab\there"];

impl Random {
    fn sometimes(&mut self) -> bool {
        self.below(7) == 0
    }

    fn object(&mut self, depth: usize) -> Value {
        (0..=self.below(3)).map(|index| (format!("k{index}"), self.value(depth))).collect()
    }

    fn value(&mut self, depth: usize) -> Value {
        match self.below(if depth == 0 { 3 } else { 5 }) {
            0 => json!(STRINGS[self.below(STRINGS.len())]),
            1 => json!(self.below(2000)),
            2 => json!(self.below(2) == 0),
            3 => (0..=self.below(3)).map(|_| self.value(depth - 1)).collect(),
            _ => self.object(depth - 1),
        }
    }

    fn sloppy_list(&mut self, items: Vec<String>) -> String {
        let gap = [" ", "\n", "\r\n"][self.below(3)];
        let last = items.len() - 1;
        let separated = |(index, item)| {
            let comma = if (index == last) == self.sometimes() { "," } else { "" };
            format!("{item}{comma}{gap}")
        };
        items.into_iter().enumerate().map(separated).collect()
    }

    fn sloppy_json(&mut self, value: &Value) -> String {
        match value {
            Value::Array(items) => {
                let items = items.iter().map(|item| self.sloppy_json(item)).collect();
                format!("[{}]", self.sloppy_list(items))
            }
            Value::Object(members) => {
                let member = |(k, v): (&String, _)| format!("{}: {}", self.sloppy_json(&json!(k)), self.sloppy_json(v));
                let members = members.iter().map(member).collect();
                format!("{{{}}}", self.sloppy_list(members))
            }
            Value::Bool(truth) if self.sometimes() => if *truth { "True" } else { "False" }.to_owned(),
            Value::String(_) if self.sometimes() => {
                let spelt = value.to_string();
                let content = &spelt[1..spelt.len() - 1];
                match self.below(2) {
                    0 => format!("“{content}”"),
                    _ => format!("'{}'", content.replace('\'', "\\'").replace("\\\"", "\"")),
                }
            }
            _ => value.to_string(),
        }
    }

    fn sloppy_toml(&mut self, value: &Value) -> String {
        match value {
            Value::Array(items) => {
                let items = items.iter().map(|item| self.sloppy_toml(item)).collect();
                format!("[{}]", self.sloppy_list(items))
            }
            Value::Object(members) => {
                let member = |(key, value)| format!("{key} = {}", self.sloppy_toml(value));
                format!("{{{}}}", members.iter().map(member).collect::<Vec<_>>().join(", "))
            }
            Value::Bool(_) => self.sloppy_json(value),
            _ => value.to_string(),
        }
    }

    /// Block style, with a tab for each level of some lines.
    fn tabbed_yaml(&mut self, value: &Value, level: usize) -> String {
        let entries: Vec<(String, &Value)> = match value {
            Value::Array(items) => items.iter().map(|item| ("-".to_owned(), item)).collect(),
            Value::Object(members) => members.iter().map(|(k, v)| (format!("{k}:"), v)).collect(),
            _ => return format!(" {value}"),
        };
        let line = |(label, child): (String, &Value)| {
            let indent = if self.sometimes() { "\t" } else { "  " }.repeat(level);
            format!("\n{indent}{label}{}", self.tabbed_yaml(child, level + 1))
        };
        entries.into_iter().map(line).collect()
    }
}

#[track_caller]
fn check(path: &str, damage: impl Fn(&mut Random, &Value) -> String, read: impl Fn(&str) -> Value) {
    let subject = Subject::new(path);
    let mut random = Random::new();
    let mut repairs = 0;
    for _ in 0..ROUNDS {
        let data = random.object(3);
        let damaged = damage(&mut random, &data);
        if let Some(repair) = subject.repair(damaged.as_bytes()) {
            let repaired = String::from_utf8(repair.apply(damaged.as_bytes())).unwrap();
            assert_eq!(read(&repaired), data, "{damaged}\nbecame\n{repaired}");
            repairs += 1;
        }
    }
    assert!(repairs > ROUNDS / 20, "only {repairs} repairs were offered");
}

#[test]
fn json_keeps_its_data() {
    check("a.json", Random::sloppy_json, |text| serde_json::from_str(text).unwrap());
}

#[test]
fn toml_keeps_its_data() {
    let damage = |random: &mut Random, data: &Value| format!("data = {}\n", random.sloppy_toml(data));
    check("a.toml", damage, |text| json!(text.parse::<toml::Table>().unwrap()["data"]));
}

#[test]
fn yaml_keeps_its_data() {
    let damage = |random: &mut Random, data: &Value| random.tabbed_yaml(data, 0);
    check("a.yaml", damage, |text| serde_yaml::from_str(text).unwrap());
}

#[test]
fn what_passes_for_an_encrypted_file_gets_no_repair() {
    assert_eq!(Subject::new("a.yaml").repair(b"$ANSIBLE_VAULT;:\n\t 3\n"), None);
}
