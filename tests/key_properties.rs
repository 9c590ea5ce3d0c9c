//! What holds for batches of `set` and `remove` that build on each other, on seeded random data.

mod common;

use common::{Sandbox, for_seeds};
use fastrand::Rng;
use serde_json::{Value, json};

/// A random `set` or `remove` that fits `data`, and is made in it too.
fn edit_by_key(rng: &mut Rng, mut data: &mut Value, tag: usize) -> Value {
    let (mut key, value) =
        (String::new(), [json!(tag), json!({ "k": [tag] }), json!([{ "k": tag }, 0, 1])][rng.usize(..3)].clone());
    loop {
        let (index, name) = (rng.usize(..=data.as_array().map_or(0, Vec::len)), rng.choice(["a", "b", "k"]).unwrap());
        key += &if data.is_array() { format!("/{index}") } else { format!("/{name}") };
        let member = data.get(index).or(data.get(name));
        if member.is_some_and(|member| member.is_array() || member.is_object()) && rng.u8(..5) > 0 {
            data = if data.is_array() { &mut data[index] } else { &mut data[name] };
            continue;
        }
        let (is_there, removes) = (member.is_some(), member.is_some() && rng.bool());
        match data {
            Value::Array(items) => {
                drop(items.splice(index..index + usize::from(is_there), (!removes).then(|| value.clone())))
            }
            Value::Object(members) if removes => drop(members.shift_remove(name)),
            _ => data[name] = value.clone(),
        }
        return if removes {
            json!({ "action": "remove", "key": key })
        } else {
            json!({ "action": "set", "key": key, "value": value })
        };
    }
}

#[test]
fn an_index_means_the_list_as_it_was_read() {
    for_seeds(200, |rng| {
        let mut items: Vec<_> = (0..4).map(|n| json!({ "n": n })).collect();
        let (sandbox, mut edits) = (Sandbox::new([("f.json", json!(items).to_string())]), Vec::new());
        for tag in 10..16 {
            let index = rng.usize(..4);
            match (rng.u8(..3), &mut items[index]) {
                (_, Value::Null) => {}
                (0, item) => {
                    *item = Value::Null;
                    edits.push(json!({ "action": "remove", "key": format!("/{index}") }));
                }
                (_, item) => {
                    item["a"][format!("k{tag}")] = tag.into();
                    edits.push(json!({ "action": "set", "key": format!("/{index}/a/k{tag}"), "value": tag }));
                }
            }
        }
        items.retain(|item| !item.is_null());
        sandbox.run("apply -", json!({ "path": "f.json", "edits": edits }).to_string()).exits(0);
        assert_eq!(serde_json::from_str::<Value>(&sandbox.read("f.json")).unwrap(), json!(items));
    });
}

#[test]
fn sequential_edits_by_key_end_as_they_would_one_at_a_time() {
    for_seeds(150, |rng| {
        let (path, mut data) =
            (rng.choice(["f.json", "f.yaml"]).unwrap(), json!({ "a": ["p", "q", "r", "s"], "b": { "k": "t" } }));
        let text = if path == "f.json" { format!("{data:#}\n") } else { serde_yaml::to_string(&data).unwrap() };
        let edits: Vec<_> = (10..40).map(|tag| edit_by_key(rng, &mut data, tag)).collect();
        let sandbox = Sandbox::new([(path, text)]);
        sandbox.run("apply -", json!({ "path": path, "edits": edits, "order": "sequential" }).to_string()).exits(0);
        // As text, so that the order of keys counts.
        assert_eq!(serde_yaml::from_str::<Value>(&sandbox.read(path)).unwrap().to_string(), data.to_string());
    });
}
