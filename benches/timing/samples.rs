//! Generated files of each format. Item `n` of each holds `key-n` exactly once.

fn repeat(head: &str, count: usize, item: impl Fn(usize) -> String, tail: &str) -> String {
    [head, &(0..count).map(item).collect::<String>(), tail].concat()
}

/// Text that item `n` alone holds.
pub fn key(n: usize) -> String {
    format!("key-{n:07}")
}

pub fn json(count: usize) -> String {
    let row = |n| {
        format!(
            "  \"r{n}\": {{\n    \"id\": \"{}\",\n    \"tags\": [\"a\", \"b\"],\n    \"weight\": {n}.5,\n    \"note\": \"a note of a usual length\"\n  }},\n",
            key(n)
        )
    };
    repeat("{\n", count, row, "  \"end\": true\n}\n")
}

pub fn python(count: usize) -> String {
    let function = |n| {
        format!(
            "def load_{n}(table, limit=None):\n    \"\"\"Loads the rows of one table, up to a limit.\"\"\"\n    rows = fetch(table, \"{}\")\n    \
             if limit is not None and len(rows) > {n}:\n        # Keep the newest.\n        rows = rows[:limit]\n    return [row.value for row in rows]\n\n\n",
            key(n)
        )
    };
    repeat("", count, function, "")
}

/// A file of the format that `extension` names, with `count` items.
pub fn of(extension: &str, count: usize) -> String {
    let plain = |item: &str| repeat("", count, |n| item.replace("KEY", &key(n)).replace('#', &n.to_string()), "");
    match extension {
        "json" | "jsonc" | "json5" => json(count),
        "py" | "txt" => python(count),
        "jsonl" => plain("{\"id\": \"KEY\", \"tags\": [\"a\", \"b\"], \"weight\": #.5}\n"),
        "yaml" => plain("r#:\n  id: KEY\n  tags: [a, b]\n  weight: #.5\n  note: a note of a usual length\n"),
        "toml" => {
            plain("[r#]\nid = \"KEY\"\ntags = [\"a\", \"b\"]\nweight = #.5\nnote = \"a note of a usual length\"\n\n")
        }
        "xml" | "html" => format!(
            "<main>\n{}</main>\n",
            plain("<div id=\"r#\" class=\"row\">\n  <p>KEY, and a <b>note</b></p>\n</div>\n")
        ),
        "ts" => plain(
            "export function load#(table: Table, limit?: number): Row[] {\n  const rows = fetch(table, \"KEY\");\n  return limit ? rows.slice(0, limit) : rows;\n}\n",
        ),
        "rs" => plain(
            "pub fn load_#(table: &Table, limit: usize) -> Vec<Row> {\n    fetch(table, \"KEY\").into_iter().take(limit).collect()\n}\n",
        ),
        "sql" => plain("INSERT INTO items (id, weight, note) VALUES ('KEY', #.5, 'a note');\n"),
        other => panic!("no sample of {other}"),
    }
}

/// A file of about `bytes`, and how many items it has.
pub fn sized(extension: &str, bytes: usize) -> (String, usize) {
    let count = (bytes * 100 / of(extension, 100).len()).max(2);
    (of(extension, count), count)
}
