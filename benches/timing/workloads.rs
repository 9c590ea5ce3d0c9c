//! What is timed. Each workload is built only if it is run.

use serde_json::{Value, json};

use crate::samples::{self, key, sized};

const KB: usize = 1000;
const MB: usize = 1000 * KB;

pub struct Workload {
    pub files: Vec<(String, String)>,
    /// The command line, and its standard input.
    pub args: String,
    pub input: String,
    /// The same as a tool of the MCP server, if it has one.
    pub tool: Option<(&'static str, Value)>,
    /// A request that is applied before each turn, outside the time.
    pub setup: Option<String>,
    pub succeeds: bool,
}

type Files = Vec<(String, String)>;
pub type Catalogue = Vec<(String, Box<dyn Fn() -> Workload>)>;

impl Workload {
    fn command(files: Files, args: &str, input: String) -> Self {
        Self { files, args: args.into(), input, tool: None, setup: None, succeeds: true }
    }

    fn request(files: Files, request: Value) -> Self {
        Self { tool: Some(("edit", request.clone())), ..Self::command(files, "apply -", request.to_string()) }
    }

    fn edits(files: Files, edits: impl IntoIterator<Item = Value>) -> Self {
        Self::request(files, json!({ "edits": Vec::from_iter(edits) }))
    }

    fn patch(files: Files, patch: String) -> Self {
        Self { tool: Some(("apply_patch", json!({ "input": patch }))), ..Self::command(files, "apply -", patch) }
    }

    fn refused(self) -> Self {
        Self { succeeds: false, ..self }
    }
}

fn one(name: &str, text: String) -> Files {
    vec![(name.into(), text)]
}

fn rename(path: &str, n: usize) -> Value {
    json!({ "path": path, "old_text": key(n), "new_text": format!("new-{n}") })
}

fn spread(edits: usize, items: usize) -> impl Iterator<Item = usize> {
    (0..edits).map(move |edit| edit * items / edits)
}

/// `edits` replacements over one file of about `bytes`.
fn renames(extension: &str, bytes: usize, edits: usize) -> Workload {
    let ((text, items), path) = (sized(extension, bytes), format!("a.{extension}"));
    Workload::edits(one(&path, text), spread(edits, items).map(|n| rename(&path, n)))
}

fn many_files(count: usize, extension: &str, bytes: usize) -> Files {
    let text = sized(extension, bytes).0;
    (0..count).map(|file| (format!("d{}/f{file}.{extension}", file / 100), text.clone())).collect()
}

fn across_files(count: usize, extension: &str, bytes: usize, each: usize) -> Workload {
    let files = many_files(count, extension, bytes);
    let edits: Vec<_> = files.iter().flat_map(|(path, _)| (0..each).map(|n| rename(path, n))).collect();
    Workload::edits(files, edits)
}

/// Twenty lines of `text` from its middle, one of them misquoted.
fn miss(text: String, quoted: &str, policy: &str) -> Workload {
    let mut lines: Vec<&str> = quoted.split_inclusive('\n').skip(quoted.lines().count() / 2).take(20).collect();
    lines[12] = "    rows = fetch(limit, table, rows)\n";
    let edit = json!({ "path": "a.txt", "old_text": lines.concat(), "new_text": "gone\n", "match_policy": policy });
    Workload::edits(one("a.txt", text), [edit]).refused()
}

/// `count` edits that each quote two lines of a function as `drift` writes them.
fn drifted(count: usize, policy: &'static str, drift: fn(String) -> String) -> Workload {
    let edit = |n| {
        let old =
            drift(format!("    rows = fetch(table, \"{}\")\n    if limit is not None and len(rows) > {n}:\n", key(n)));
        json!({ "path": "a.txt", "old_text": old, "new_text": old.replace("fetch", "scan"), "match_policy": policy })
    };
    let items = count.max(100) * 4;
    Workload::edits(one("a.txt", samples::python(items)), spread(count, items).map(|n| edit(n + 1)))
}

fn hunks(format: &str, count: usize) -> Workload {
    let hunk = |n: usize| {
        let old = format!("    rows = fetch(table, \"{}\")\n", key(n));
        let new = old.replace("fetch", "scan");
        match format {
            "Begin Patch" => format!("@@ def load_{n}(table, limit=None):\n-{old}+{new}"),
            "SEARCH/REPLACE" => {
                format!("a.txt\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n")
            }
            _ => format!("@@ -{0} +{0} @@\n-{old}+{new}", n * 9 + 3),
        }
    };
    let body: String = (0..count).map(hunk).collect();
    let patch = match format {
        "Begin Patch" => format!("*** Begin Patch\n*** Update File: a.txt\n{body}*** End Patch\n"),
        "SEARCH/REPLACE" => body,
        _ => format!("--- a/a.txt\n+++ b/a.txt\n{body}"),
    };
    Workload::patch(one("a.txt", samples::python(count.max(80))), patch)
}

fn sets(extension: &str, bytes: usize, count: usize) -> Workload {
    let ((text, items), path) = (sized(extension, bytes), format!("a.{extension}"));
    let set = |n| json!({ "path": path, "action": "set", "key": format!("r{n}.weight"), "value": 0 });
    Workload::edits(one(&path, text), spread(count, items).map(set))
}

fn check(files: Files, options: &str) -> Workload {
    let tool = options.is_empty().then(|| ("check", json!({ "paths": ["."] })));
    Workload { tool, ..Workload::command(files, &format!("check {options} ."), String::new()) }
}

fn findings(count: usize) -> Files {
    one("a.json", format!("[\n{}0]\n", "{\"a\": 1, \"a\": 2},\n".repeat(count)))
}

pub fn catalogue() -> Catalogue {
    let mut all = Catalogue::new();
    macro_rules! add {
        ($name:literal, $workload:expr) => {
            all.push((format!($name), Box::new(move || $workload)))
        };
    }
    add!("edit: one, in 20 kB of Python", renames("py", 20 * KB, 1));
    add!("edit: one, in 20 kB of text", renames("txt", 20 * KB, 1));
    add!("edit: 1,000 in 100 Python files", across_files(100, "py", 20 * KB, 10));
    add!("edit: 10,000 JSON files", across_files(10_000, "json", KB, 1));
    add!("edit: 100 in 10 MB of JSON", renames("json", 10 * MB, 100));
    add!("edit: 100 in 100 MB of JSON", renames("json", 100 * MB, 100));
    add!("edit: 100 in 10 MB of JSON on one line", {
        let mut workload = renames("json", 13 * MB, 100);
        workload.files[0].1.retain(|c| c != '\n' && c != ' ');
        workload
    });
    add!("edit: 100 in 10 MB of JSON with CRLF", {
        let mut workload = renames("json", 10 * MB, 100);
        workload.files[0].1 = workload.files[0].1.replace('\n', "\r\n");
        workload
    });
    for (count, bytes) in [(1000, MB), (10_000, 10 * MB)] {
        let with = move |request: Value| Workload::request(one("a.txt", sized("txt", bytes).0), request);
        let sequential = move |edits: Vec<Value>| with(json!({ "order": "sequential", "edits": edits }));
        add!("scale: {count} edits in one file", renames("txt", bytes, count));
        let hinted = move || {
            let edit = |n| json!({ "path": "a.txt", "old_text": format!("> {n}:"), "new_text": "> 0.5:", "context_hint": key(n) });
            (0..count).map(edit).collect::<Vec<_>>()
        };
        add!("scale: {count} edits with a hint", with(json!({ "edits": hinted() })));
        add!("scale: {count} sequential edits with a hint", sequential(hinted()));
        add!("scale: {count} sequential edits", sequential((0..count).map(|n| rename("a.txt", n)).collect()));
        add!("scale: {count} edits that build on earlier ones", {
            let again = |n| json!({ "path": "a.txt", "old_text": format!("new-{n}\""), "new_text": "again\"" });
            with(json!({ "edits": (0..count / 2).flat_map(|n| [rename("a.txt", n), again(n)]).collect::<Vec<_>>() }))
        });
        add!("scale: {count} edits that each build on the last", {
            let next =
                |n| json!({ "path": "a.txt", "old_text": key(n), "new_text": format!("{}\n{}", key(n), key(n + 1)) });
            let last = sized("txt", bytes).1 - 1;
            with(json!({ "edits": (last..last + count).map(next).collect::<Vec<_>>() }))
        });
        add!("scale: {count} tolerant edits that build on earlier ones", {
            let again =
                |n| json!({ "path": "a.txt", "old_text": format!("table,  \"new-{n}\""), "new_text": "table,  0" });
            with(json!({ "edits": (0..count / 2).flat_map(|n| [rename("a.txt", n), again(n)]).collect::<Vec<_>>() }))
        });
        add!("scale: {count} hunks that only their anchors tell apart", {
            let hunk =
                |n| format!("@@ def load_{n}(table, limit=None):\n-        # Keep the newest.\n+        # Keep {n}.\n");
            let body: String = (0..count).map(hunk).collect();
            let patch = format!("*** Begin Patch\n*** Update File: a.txt\n{body}*** End Patch\n");
            Workload::patch(one("a.txt", sized("txt", bytes).0), patch)
        });
        let deletions = move || {
            (1..=count).map(|n| json!({ "path": "a.txt", "action": "delete_lines", "line": n * 4 })).collect::<Vec<_>>()
        };
        add!("scale: {count} line operations", with(json!({ "edits": deletions() })));
        add!("scale: {count} sequential line operations", {
            let mut edits = deletions();
            fastrand::Rng::with_seed(1).shuffle(&mut edits);
            sequential(edits)
        });
        add!(
            "scale: {count} misses",
            with(json!({ "edits": (0..count).map(|n| rename("a.txt", 9_000_000 + n)).collect::<Vec<_>>() })).refused()
        );
        add!(
            "scale: replace_all in {bytes} bytes",
            with(
                json!({ "edits": [{ "path": "a.txt", "old_text": "rows", "new_text": "items", "replace_all": true }] })
            )
        );
        add!(
            "scale: a regex in {bytes} bytes",
            with(
                json!({ "edits": [{ "path": "a.txt", "action": "replace_regex", "pattern": r"load_(\d+)", "new_text": "read_$1", "replace_all": true }] })
            )
        );
        add!(
            "scale: a dry run of {count} edits",
            with(json!({ "dry_run": true, "edits": (0..count).map(|n| rename("a.txt", n)).collect::<Vec<_>>() }))
        );
        add!(
            "scale: a write of {bytes} bytes",
            with(
                json!({ "edits": [{ "path": "a.txt", "action": "write", "new_text": sized("txt", bytes).0.replace("fetch", "scan") }] })
            )
        );
    }
    for megabytes in [1, 10] {
        let (code, same) = (
            move || sized("txt", megabytes * MB).0,
            move || "    rows = fetch(table, limit)\n".repeat(megabytes * MB / 31),
        );
        let usual = "unicode_punctuation_insensitive";
        add!("miss: 20 lines in {megabytes} MB", miss(code(), &code(), usual));
        add!("miss: in {megabytes} MB on one line", miss(code().replace('\n', " "), &code(), usual));
        add!("miss: in {megabytes} MB of identical lines", miss(same(), &same(), usual));
        add!("miss: Levenshtein in {megabytes} MB", miss(code(), &code(), "bounded_levenshtein"));
        add!("miss: Levenshtein in {megabytes} MB of identical lines", miss(same(), &same(), "bounded_levenshtein"));
    }
    for count in [1, 100, 1000] {
        add!(
            "policy: whitespace x {count}",
            drifted(count, "whitespace_insensitive", |text| text.replace("    ", "\t"))
        );
        add!(
            "policy: punctuation x {count}",
            drifted(count, "unicode_punctuation_insensitive", |text| text.replace('"', "”"))
        );
    }
    for count in [1, 10] {
        add!("policy: Levenshtein x {count}", {
            let mut workload = drifted(count, "bounded_levenshtein", |text| text.replace("None", "Nome"));
            workload.input = workload.input.replace("\"match_policy\"", "\"max_distance\":1,\"match_policy\"");
            Workload::request(workload.files, serde_json::from_str(&workload.input).unwrap())
        });
    }
    for format in ["Begin Patch", "SEARCH/REPLACE", "unified diff"] {
        for count in [1, 1000, 10_000] {
            add!("patch: {format} x {count}", hunks(format, count));
        }
    }
    for extension in ["json", "json5", "jsonl", "yaml", "toml", "xml", "html", "ts", "py", "rs", "sql"] {
        for kilobytes in [20, 1000, 10_000] {
            add!("validator: {extension}, {kilobytes} kB", renames(extension, kilobytes * KB, 1));
        }
    }
    for extension in ["json", "yaml", "toml"] {
        for (count, megabytes) in [(1, 1), (1000, 1), (1000, 10)] {
            add!("structure: set x {count} in {megabytes} MB of {extension}", sets(extension, megabytes * MB, count));
        }
        add!("structure: 10000 sets that build on earlier ones in 10 MB of {extension}", {
            let (path, text) = (format!("a.{extension}"), sized(extension, 10 * MB).0);
            let set = |n| json!({ "path": path, "action": "set", "key": format!("r{}.new.k{n}", n / 2), "value": 0 });
            Workload::edits(one(&path, text), (0..10_000).map(set))
        });
    }
    for (extension, symbol, new_text) in
        [("py", "load_1", "def load_1(): pass"), ("ts", "load1", "function load1() {}")]
    {
        for kilobytes in [20, 1000] {
            add!("structure: replace_symbol in {kilobytes} kB of {extension}", {
                let path = format!("a.{extension}");
                Workload::edits(
                    one(&path, sized(extension, kilobytes * KB).0),
                    [json!({ "path": path, "action": "replace_symbol", "symbol": symbol, "new_text": new_text })],
                )
            });
        }
    }
    for kilobytes in [20, 1000] {
        add!("structure: a schema on {kilobytes} kB of YAML", {
            let mut workload = renames("yaml", kilobytes * KB, 1);
            workload.files[0].1.insert_str(0, "# yaml-language-server: $schema=s.json\n");
            workload.files.extend(one("s.json", r#"{"additionalProperties": {"required": ["id"]}}"#.into()));
            workload
        });
        let file = move || one("a.py", sized("py", kilobytes * KB).0);
        add!(
            "call: edit_file in {kilobytes} kB",
            Workload::command(
                file(),
                "call edit_file",
                json!({ "filePath": "a.py", "oldString": key(1), "newString": "x" }).to_string()
            )
        );
        add!("call: 50 batch_edit_blocks in {kilobytes} kB", {
            let edits: Vec<_> = (0..50).map(|n| json!({ "search": key(n), "replace": "x" })).collect();
            Workload::command(file(), "call batch_edit_blocks", json!({ "path": "a.py", "edits": edits }).to_string())
        });
        add!("hook: one edit in {kilobytes} kB", {
            let edit = json!({ "file_path": "ROOT/a.py", "old_string": key(1), "new_string": "x" });
            Workload::command(
                file(),
                "hook claude",
                json!({ "hook_event_name": "PreToolUse", "cwd": "ROOT", "tool_name": "Edit", "tool_input": edit })
                    .to_string(),
            )
        });
    }
    for count in [1, 100] {
        add!("undo: {count} files", {
            let edit = across_files(count, "py", 20 * KB, 10);
            Workload { setup: Some(edit.input), ..Workload::command(edit.files, "undo", String::new()) }
        });
    }
    for count in [3, 1000, 10_000] {
        add!("check: {count} YAML files", check(many_files(count, "yaml", 2 * KB), ""));
    }
    for format in ["human", "json", "github", "sarif", "gitlab", "junit"] {
        add!("check: 10,000 findings as {format}", check(findings(10_000), &format!("--format {format}")).refused());
    }
    for count in [1, 10_000] {
        add!(
            "check: --fix of {count} commas",
            check(one("a.json", format!("[\n{}0]\n", "[1, 2,],\n".repeat(count))), "--fix")
        );
    }
    all
}
