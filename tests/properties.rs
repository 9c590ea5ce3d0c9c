//! What holds for every edit, on seeded random files.

mod common;

use common::{Sandbox, for_seeds, replace};
use fastrand::Rng;
use serde_json::{Value, json};

const WORDS: [&str; 12] =
    ["load", "store", "value", "if", "count", "retry", "naïve", "x", "total_size", "42", "emit", "path"];
const MARKS: [&str; 8] = [" ", " ", ", ", " = ", "(", ") ", ".", " - "];

fn words(rng: &mut Rng) -> String {
    (0..rng.usize(2..5)).map(|_| format!("{}{}", rng.choice(MARKS).unwrap(), rng.choice(WORDS).unwrap())).collect()
}

/// Nested lines, each with a name of its own, and some blank ones.
fn lines(rng: &mut Rng, count: usize) -> Vec<String> {
    let mut depth = 0_usize;
    let mut line = |number| {
        depth = (depth + rng.usize(..3)).saturating_sub(1).min(4);
        if number % 7 == 3 && rng.bool() {
            "\n".into()
        } else {
            format!("{}n{number}{}\n", "    ".repeat(depth), words(rng))
        }
    };
    (0..count).map(&mut line).collect()
}

/// A line that is not blank and has such lines on both sides.
fn solid_line(rng: &mut Rng, lines: &[String]) -> usize {
    std::iter::repeat_with(|| rng.usize(1..lines.len() - 1))
        .find(|&at| lines[at - 1..=at + 1].iter().all(|line| line != "\n"))
        .unwrap()
}

/// The same line with a word changed, a line added after it, or nothing left of it.
fn changed(rng: &mut Rng, line: &str, tag: usize) -> String {
    let indent = &line[..line.len() - line.trim_start().len()];
    match rng.u8(..3) {
        0 => line.replacen('n', &format!("new{tag}_"), 1),
        1 => format!("{line}{indent}added{tag}{}\n", words(rng)),
        _ => String::new(),
    }
}

/// `text` as it may be saved: with CRLF, with a mark, or without its final newline.
fn saved(habits: u8, text: &str) -> String {
    let text = if habits & 1 == 0 { text } else { text.strip_suffix('\n').unwrap_or(text) };
    let text = if habits & 2 == 0 { text.to_owned() } else { text.replace('\n', "\r\n") };
    if habits & 4 == 0 { text } else { format!("\u{FEFF}{text}") }
}

/// Edits of every fourth line with one of context, which they may share, and the file after them.
fn independent_edits(rng: &mut Rng, lines: &[String]) -> (Vec<Value>, String) {
    let (mut edits, mut after) = (Vec::new(), lines.to_vec());
    for at in (1..lines.len()).step_by(2).filter(|&at| lines[at] != "\n") {
        if rng.bool() || edits.is_empty() {
            after[at] = changed(rng, &lines[at], at);
            let (above, below) = (&lines[at - 1], lines.get(at + 1).map_or("", String::as_str));
            edits.push(replace(
                "f.txt",
                &format!("{above}{}{below}", lines[at]),
                &format!("{above}{}{below}", after[at]),
            ));
        }
    }
    (edits, after.concat())
}

#[test]
fn bytes_outside_the_changed_words_never_change() {
    for_seeds(150, |rng| {
        let tidy = lines(rng, 20);
        let at = solid_line(rng, &tidy);
        let new = changed(rng, &tidy[at], 0);
        // The file has spacing and punctuation that the edit does not quote.
        let (tabs, trailing, dashes) = (rng.bool(), rng.bool(), rng.bool());
        let untidy = |line: &str| {
            let line = if tabs { line.replace("    ", "\t") } else { line.into() };
            let line = if dashes { line.replace(" - ", " \u{2013} ").replace(", ", ",  ") } else { line };
            if trailing { line.replace('\n', " \n") } else { line }
        };
        let mut file: Vec<String> = tidy.iter().map(|line| untidy(line)).collect();
        let habits = rng.u8(..8);
        let sandbox = Sandbox::new([("f.txt", saved(habits, &file.concat()))]);
        let quote = |middle: &str| format!("{}{middle}{}", tidy[at - 1], tidy[at + 1]);
        let run = sandbox.apply(json!([replace("f.txt", &quote(&tidy[at]), &quote(&new))])).exits(0);

        let (kept, added) = new.split_at(new.find('\n').map_or(0, |end| end + 1));
        file[at] = untidy(kept) + &if tabs { added.replace("    ", "\t") } else { added.into() };
        assert_eq!(sandbox.read("f.txt"), saved(habits, &file.concat()), "{run:?}");
    });
}

#[test]
fn the_order_of_independent_edits_does_not_matter_and_undo_is_exact() {
    for_seeds(80, |rng| {
        let lines = lines(rng, 24);
        let (mut edits, after) = independent_edits(rng, &lines);
        rng.shuffle(&mut edits);
        let habits = rng.u8(..8);
        let sandbox = Sandbox::new([("f.txt", saved(habits, &lines.concat()))]);
        sandbox.apply(edits.into()).exits(0);
        assert_eq!(sandbox.read("f.txt"), saved(habits, &after));
        sandbox.run("undo", "").exits(0);
        assert_eq!(sandbox.read("f.txt"), saved(habits, &lines.concat()));
    });
}

#[test]
fn a_refusal_changes_nothing() {
    for_seeds(40, |rng| {
        let lines = lines(rng, 24);
        let sandbox = Sandbox::new([("f.txt", lines.concat()), ("g.json", "[1]\n".into())]);
        let (mut edits, _) = independent_edits(rng, &lines);
        let faults = [
            replace("f.txt", "absent", "x"),
            replace("f.txt", "n", "m"),
            replace("g.json", "]", ""),
            replace("h.txt", "a", "b"),
        ];
        edits.insert(rng.usize(..=edits.len()), rng.choice(faults).unwrap());
        edits.push(json!({ "path": "new/file.txt", "action": "create", "new_text": "x" }));
        let before = sandbox.tree();
        sandbox.apply(edits.into()).exits(1);
        assert_eq!(sandbox.tree(), before);
        assert!(!sandbox.path("new").exists());
    });
}

#[test]
fn an_exact_match_gives_the_same_result_under_every_policy() {
    for_seeds(25, |rng| {
        let lines = lines(rng, 24);
        let (edits, after) = independent_edits(rng, &lines);
        for policy in ["exact", "whitespace_insensitive", "unicode_punctuation_insensitive", "bounded_levenshtein"] {
            let mut edits = edits.clone();
            edits.iter_mut().for_each(|edit| edit["match_policy"] = policy.into());
            let sandbox = Sandbox::new([("f.txt", lines.concat())]);
            sandbox.apply(edits.into()).exits(0);
            assert_eq!(sandbox.read("f.txt"), after, "{policy}");
        }
    });
}

#[test]
fn edits_that_build_on_each_other_end_as_they_would_one_at_a_time() {
    for_seeds(120, |rng| {
        let (before, habits) = (lines(rng, 8).concat(), rng.u8(..8));
        let (mut text, mut edits) = (before.clone(), Vec::new());
        for tag in 0..12 {
            let now: Vec<&str> = text.split_inclusive('\n').filter(|line| *line != "\n").collect();
            let old = rng.choice(&now).unwrap().to_string();
            let new = match rng.u8(..4) {
                0 if now.len() > 2 => String::new(),
                1 => format!("before{tag}\n{old}"),
                2 => format!("{old}after{tag}\n"),
                _ => old.replace('\n', &format!(" more{tag}\n")),
            };
            text = text.replacen(&old, &new, 1);
            edits.push(replace("f.txt", &old, &new));
        }
        let sandbox = Sandbox::new([("f.txt", saved(habits, &before))]);
        sandbox.run("apply -", json!({ "edits": edits, "order": "sequential" }).to_string()).exits(0);
        assert_eq!(sandbox.read("f.txt"), saved(habits, &text));
        sandbox.run("undo", "").exits(0);
        assert_eq!(sandbox.read("f.txt"), saved(habits, &before));
    });
}

/// With so few letters, edits keep making and spoiling each other's matches, across their edges too.
#[test]
fn a_long_dependent_batch_sees_every_match_in_the_file() {
    for_seeds(60, |rng| {
        let letters = |rng: &mut Rng, count| -> String {
            (0..count).map(|_| rng.choice(['a', 'b', 'c', ' ', '\n']).unwrap()).collect()
        };
        let (before, habits) = (letters(rng, 3000) + "end\n", rng.u8(..8));
        let (mut text, mut edits, mut refused, mut at) = (before.clone(), Vec::new(), Vec::new(), 0_usize);
        for index in 0..80 {
            at = if rng.u8(..8) == 0 { rng.usize(..3000) } else { at.saturating_add_signed(rng.isize(-6..6)) };
            at = at.min(text.len() - 20);
            let old = text[at..at + rng.usize(4..10)].to_owned();
            // A copy of another place makes that one ambiguous.
            let new = if rng.bool() {
                text[rng.usize(..text.len() - 20)..][..12].to_owned()
            } else {
                letters(rng, index % 4)
            };
            let places: Vec<_> = (0..text.len()).filter(|&start| text[start..].starts_with(&old)).collect();
            let mut edit = replace("f.txt", &old, &new);
            edit["match_policy"] = "exact".into();
            if rng.bool() {
                edit["occurrence"] = (places.partition_point(|&start| start < at) + 1).into();
            }
            if places.len() == 1 || edit.get("occurrence").is_some() {
                text.replace_range(at..at + old.len(), &new);
            } else {
                refused.push(json!([index, "ambiguous"]));
            }
            edits.push(edit);
        }
        let sandbox = Sandbox::new([("f.txt", saved(habits, &before))]);
        let request = json!({ "edits": edits, "order": "sequential", "on_error": "skip" });
        let reply = sandbox.run("apply --json -", request.to_string()).json();
        let rejected = reply["rejected"].as_array().unwrap().iter().map(|it| json!([it["index"], it["code"]]));
        assert_eq!(rejected.collect::<Vec<_>>(), refused);
        assert_eq!(sandbox.read("f.txt"), saved(habits, &text));
        sandbox.run("undo", "").exits(0);
        assert_eq!(sandbox.read("f.txt"), saved(habits, &before));
    });
}

#[test]
fn a_long_batch_of_tolerant_and_hinted_edits_ends_as_one_request_each_would() {
    for_seeds(6, |rng| {
        let before = saved(rng.u8(..8), &lines(rng, 1200).concat());
        let [batched, single] = [(); 2].map(|()| Sandbox::new([("f.txt", &before)]));
        let (mut edits, mut at) = (Vec::new(), 0);
        for tag in 0..30 {
            let text = single.read("f.txt").replace('\r', "");
            let now: Vec<&str> = text.split_inclusive('\n').filter(|line| *line != "\n").collect();
            at = if tag % 3 == 0 { rng.usize(30..now.len() - 30) } else { at + rng.usize(..2) };
            let (old, new) =
                (now[at], format!("{}{}same {tag}\n", now[at], &now[at][..now[at].len() - now[at].trim_start().len()]));
            let mut edit = match rng.u8(..3) {
                0 => replace("f.txt", &old.replace(' ', "  "), &new.replace(' ', "  ")),
                1 => replace("f.txt", "same", &format!("other{tag}")),
                _ => replace("f.txt", old, &new),
            };
            if rng.bool() {
                edit["context_hint"] = now[at - rng.usize(..25)].into();
            }
            single.apply(json!([edit]));
            edits.push(edit);
        }
        batched.run("apply -", json!({ "edits": edits, "order": "sequential", "on_error": "skip" }).to_string());
        assert_ne!(single.read("f.txt"), before);
        assert_eq!(batched.read("f.txt"), single.read("f.txt"));
    });
}

#[test]
fn sequential_line_operations_end_as_they_would_one_at_a_time() {
    for_seeds(120, |rng| {
        let before = lines(rng, 40);
        let (mut now, mut edits, mut line) = (before.clone(), Vec::new(), 20_usize);
        let reach = rng.isize(1..30);
        for tag in 0..15 {
            line = line.saturating_add_signed(rng.isize(-reach..=reach)).clamp(1, now.len() - 2);
            let new: Vec<String> = (0..rng.usize(..3)).map(|n| format!("new {tag} {n}\n")).collect();
            let replaced = rng.usize(usize::from(new.is_empty())..3);
            edits.push(match replaced {
                0 => json!({ "action": "insert_lines", "line": line, "new_text": new.concat() }),
                _ => json!({ "action": "replace_lines", "line": line, "end_line": line + replaced - 1, "new_text": new.concat() }),
            });
            now.splice(line - 1..line - 1 + replaced, new);
        }
        let sandbox = Sandbox::new([("f.txt", before.concat())]);
        sandbox.run("apply -", json!({ "path": "f.txt", "edits": edits, "order": "sequential" }).to_string()).exits(0);
        assert_eq!(sandbox.read("f.txt"), now.concat());
    });
}

#[test]
fn sequential_hunks_land_at_the_lines_that_they_state() {
    for_seeds(60, |rng| {
        let before = vec!["same\n".to_owned(); 40];
        let (mut now, mut edits) = (before.clone(), Vec::new());
        for tag in 0..15 {
            let at = rng.usize(..now.len() - 1);
            let new = [format!("new {tag}\n"), now[at].clone(), now[at + 1].clone()];
            let mut edit = replace("f.txt", &now[at..at + 2].concat(), &new.concat());
            edit["hunk"] = json!({ "line": at + 1 });
            edits.push(edit);
            now.splice(at..at + 2, new);
        }
        let sandbox = Sandbox::new([("f.txt", before.concat())]);
        sandbox.run("apply -", json!({ "edits": edits, "order": "sequential" }).to_string()).exits(0);
        assert_eq!(sandbox.read("f.txt"), now.concat());
    });
}

/// The pass for many texts goes over a large file in pieces.
#[test]
fn many_edits_of_a_large_file_are_found_wherever_they_lie() {
    let line = |n: usize| format!("line {n} {}\n", "x".repeat(990));
    let text: String = (0..800).map(line).collect();
    let edits: Value = (0..800).map(|n| replace("f.txt", &line(n), &format!("{n}\n"))).collect();
    let sandbox = Sandbox::new([("f.txt", text + &line(400))]);
    let reply = sandbox.apply(edits).exits(1).json();
    assert_eq!(reply["rejected"].as_array().unwrap().len(), 1);
    assert_eq!(reply["rejected"][0]["lines"], json!([401, 801]));
}

#[test]
fn every_patch_format_gives_the_same_file() {
    for_seeds(50, |rng| {
        let old = lines(rng, 40);
        let mut new = old.clone();
        for tag in 0..rng.usize(1..6) {
            let at = solid_line(rng, &old);
            new[at] = changed(rng, &old[at], tag);
        }
        let (old, new) = (old.concat(), new.concat());
        let diff = similar::TextDiff::from_lines(&old, &new);
        let (mut begin, mut blocks) = ("*** Begin Patch\n*** Update File: f.txt\n".to_owned(), String::new());
        for hunk in diff.unified_diff().iter_hunks() {
            begin.push_str("@@\n");
            begin.extend(hunk.iter_changes().map(|change| format!("{}{}", change.tag(), change.value())));
            let without = |tag| {
                hunk.iter_changes()
                    .filter(|change| change.tag() != tag)
                    .map(|change| change.value())
                    .collect::<String>()
            };
            let (search, replacement) = (without(similar::ChangeTag::Insert), without(similar::ChangeTag::Delete));
            blocks +=
                &format!("Next:\n\nf.txt\n```\n<<<<<<< SEARCH\n{search}=======\n{replacement}>>>>>>> REPLACE\n```\n");
        }
        let unified = diff.unified_diff().context_radius(rng.usize(..4)).header("a/f.txt", "b/f.txt").to_string();
        for patch in [begin + "*** End Patch\n", blocks, unified] {
            let habits = rng.u8(..8);
            let sandbox = Sandbox::new([("f.txt", saved(habits, &old))]);
            sandbox.run("apply -", saved(rng.u8(..8) & 6, &patch)).exits(0);
            assert_eq!(sandbox.read("f.txt"), saved(habits, &new), "{patch}");
        }
    });
}

/// Real code is far more repetitive than the random lines above, so this misquotes the project's own.
#[test]
fn a_second_attempt_built_from_the_reply_alone_applies() {
    let sources = [
        include_str!("../src/matcher/merge.rs"),
        include_str!("../src/model/wire.rs"),
        include_str!("../src/host/journal.rs"),
    ];
    let right = std::sync::atomic::AtomicU64::new(0);
    for_seeds(200, |rng| {
        let source = rng.choice(sources).unwrap().replace("\r\n", "\n");
        let lines: Vec<&str> = source.split_inclusive('\n').collect();
        let is_wordy = |line: &str| line.trim().len() > 12;
        let window = |rng: &mut Rng| lines[rng.usize(..lines.len() - 12)..][..rng.usize(3..12)].to_vec();
        let is_usable = |window: &Vec<&str>| {
            window.iter().filter(|line| is_wordy(line)).count() > 2 && source.matches(&window.concat()).count() == 1
        };
        let real = std::iter::repeat_with(|| window(rng)).find(is_usable).unwrap();
        let mut wordy: Vec<usize> = (0..real.len()).filter(|&at| is_wordy(real[at])).collect();
        rng.shuffle(&mut wordy);
        let (misquoted, edited) = (wordy[0], real[wordy[1]]);
        let mut quoted: Vec<String> = real.iter().map(|line| line.to_string()).collect();
        quoted[misquoted] = match rng.u8(..3) {
            0 => real[misquoted].replacen(char::is_alphabetic, "zq", 1),
            1 => real[misquoted].replace('\n', " // checked\n"),
            _ => "    let invented = compute(input);\n".into(),
        };
        let edit = |old: &str| replace("f.txt", old, &old.replacen(edited, &format!("// edited\n{edited}"), 1));

        let sandbox = Sandbox::new([("f.txt", &source)]);
        let reply = sandbox.run("apply -", json!([edit(&quoted.concat())]).to_string()).exits(1).stdout;
        let fence = reply.lines().find(|line| line.starts_with("```")).map(|fence| format!("{fence}\n"));
        if let Some(shown) = fence.and_then(|fence| reply.split(&fence).nth(1)) {
            sandbox.apply(json!([edit(shown)]));
            let wanted = source.replacen(&real.concat(), edit(&real.concat())["new_text"].as_str().unwrap(), 1);
            right.fetch_add((sandbox.read("f.txt") == wanted).into(), std::sync::atomic::Ordering::Relaxed);
        }
    });
    let right = right.into_inner();
    println!("{right} of 200 second attempts applied correctly");
    assert!(right >= 190, "only {right} of 200");
}

#[test]
fn an_insertion_lands_next_to_the_line_that_it_quotes() {
    for_seeds(100, |rng| {
        let before = "a0\na1\na2\n";
        let (mut text, mut edits, mut taken) = (before.to_owned(), Vec::new(), std::collections::HashSet::new());
        for tag in 10..rng.usize(12..35) {
            let lines: Vec<_> = text.split_inclusive('\n').collect();
            let (line, is_above) = (rng.choice(lines).unwrap().to_owned(), rng.bool());
            // Two on one side of one line go in the order of the request.
            if taken.insert((line.clone(), is_above)) {
                let new = if is_above { format!("b{tag}\n{line}") } else { format!("{line}b{tag}\n") };
                text = text.replace(&line, &new);
                edits.push(replace("f.txt", &line, &new));
            }
        }
        let sandbox = Sandbox::new([("f.txt", before)]);
        sandbox.apply(json!(edits));
        assert_eq!(sandbox.read("f.txt"), text, "{edits:?}");
    });
}
