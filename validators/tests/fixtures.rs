//! Runs every case under `fixtures/` through the public API.
//!
//! Invariant: each case is run with LF and with CRLF, and must give the same answer.

mod random;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use editgate_validators::{Change, Format, Problem, SqlDialect, Subject, Verdict};
use random::Random;
use serde::Deserialize;

const ROUNDS: usize = 10;

/// A case is a `check` of `text`, or a `judge` of `edits` to it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    path: String,
    text: String,
    /// Each old text and its replacement, in the order of the file.
    edits: Option<Vec<(String, String)>>,
    /// `text` is a new file.
    #[serde(default)]
    created: bool,
    #[serde(default)]
    latin1: bool,
    /// Paths that exist beside the file.
    #[serde(default)]
    beside: Vec<String>,
    dialect: Option<String>,
    /// The start of each line of the outcome; nothing for a valid file.
    #[serde(default)]
    want: Vec<String>,
    /// The text after its repair. Without this, a `check` case must have none.
    repaired: Option<String>,
}

impl Case {
    fn bytes(&self, text: &str, newline: &str) -> Vec<u8> {
        let text = text.replace('\n', newline);
        if self.latin1 { text.chars().map(|c| c as u8).collect() } else { text.into_bytes() }
    }

    fn edited(&self, old: &[u8], newline: &str) -> (Vec<u8>, Vec<Change>) {
        let (mut new, mut changes, mut copied) = (Vec::new(), Vec::new(), 0);
        for (from, to) in self.edits.iter().flatten() {
            let (from, to) = (self.bytes(from, newline), self.bytes(to, newline));
            let start = copied + memchr::memmem::find(&old[copied..], &from).expect("the old text");
            new.extend(&old[copied..start]);
            copied = start + from.len();
            changes.push(Change { old: start..copied, new: new.len()..new.len() + to.len() });
            new.extend(to);
        }
        new.extend(&old[copied..]);
        (new, changes)
    }

    fn run(&self, newline: &str) -> Result<(), String> {
        let subject = Subject {
            exists: &|path| self.beside.iter().any(|other| other == path),
            sql_dialect: self.dialect.as_deref().map(|name| SqlDialect::from_name(name).unwrap()),
            ..Subject::new(&self.path)
        };
        let old = self.bytes(&self.text, newline);
        let (new, changes) = self.edited(&old, newline);
        let verdict = match self.edits {
            Some(_) => subject.judge(Some(&old), &new, &changes),
            None if self.created => subject.judge(None, &new, &[]),
            None => subject.check(&new),
        };
        let got = outcome(&verdict, &new);
        if got.len() != self.want.len() || got.iter().zip(&self.want).any(|(a, b)| !a.starts_with(b)) {
            return Err(format!("got {got:?}"));
        }
        let repaired = subject.repair(&old).map(|repair| repair.apply(&old));
        if self.edits.is_none() && repaired != self.repaired.as_ref().map(|t| self.bytes(t, newline)) {
            return Err(format!("repaired to {:?}", repaired.as_deref().map(String::from_utf8_lossy)));
        }
        Ok(())
    }
}

/// Lines such as `3 old syntax: …` and `5 warning syntax by 0: …`.
fn outcome(verdict: &Verdict, text: &[u8]) -> Vec<String> {
    let line = |at: usize| 1 + text[..at].iter().filter(|&&b| b == b'\n').count();
    let describe = |problem: &Problem| {
        assert!(problem.range.start <= problem.range.end && problem.range.end <= text.len());
        assert!(problem.message.len() < 200 && !problem.message.contains(['\n', '\r']));
        let age = if problem.preexisting { " old" } else { "" };
        let severity = if problem.is_error() { "" } else { " warning" };
        let cause = problem.cause.map(|index| format!(" by {index}")).unwrap_or_default();
        let Problem { code, message, range, .. } = problem;
        format!("{}{age}{severity} {code}{cause}: {message}", line(range.start))
    };
    match verdict {
        Verdict::Unknown => vec!["unknown".to_owned()],
        Verdict::Skipped { reason } => vec![format!("skipped: {reason}")],
        Verdict::Checked { problems, unchecked_from, .. } => {
            let unchecked = unchecked_from.map(|at| format!("unchecked from {}", line(at)));
            problems.iter().map(describe).chain(unchecked).collect()
        }
    }
}

fn read<T: serde::de::DeserializeOwned>(path: &Path) -> BTreeMap<String, T> {
    toml::from_str(&fs::read_to_string(path).unwrap()).unwrap_or_else(|e| panic!("{path:?}: {e}"))
}

/// Every case, by its file and name.
fn cases() -> BTreeMap<String, Case> {
    let paths = fs::read_dir("fixtures/cases").unwrap().map(|entry| entry.unwrap().path());
    let labelled =
        |path: PathBuf| read(&path).into_iter().map(move |(name, case)| (format!("{} [{name}]", path.display()), case));
    paths.flat_map(labelled).collect()
}

#[test]
fn every_case_gives_its_outcome() {
    let failure = |(label, case): (String, Case)| {
        let failure = case.run("\n").and_then(|()| case.run("\r\n")).err()?;
        Some(format!("{label}: {failure}\n"))
    };
    let failures: String = cases().into_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "\n{failures}");
}

#[test]
fn names_give_their_formats() {
    for (format, paths) in read::<Vec<String>>(Path::new("fixtures/names.toml")) {
        for path in paths {
            assert_eq!(Subject::new(&path).format(b""), Format::from_name(&format), "{path}");
        }
    }
}

#[test]
fn a_valid_file_never_looks_at_the_disk() {
    let exists = &|path: &str| panic!("asked for {path}");
    let subject = Subject { exists, ..Subject::new("chart/templates/a.yaml") };
    assert!(subject.judge(Some(b"["), b"a: '{{ b }}'\n", &[]).problems().is_empty());
}

/// Each case's text, cut and spliced with awkward pieces, must still get a sound verdict.
#[test]
fn damaged_cases_never_upset_a_validator() {
    #[rustfmt::skip]
    const PIECES: [&str; 24] = [
        "é", "“", "\u{2028}", "\u{a0}", "\0", "\\", "\"", "'", "`", "\r", "\n", "\t", "{{", "%}",
        "<", "</", "/*", "$$", "(", "]", "}", ":", "\n=======\n", "\"\"\"",
    ];
    let mut random = Random::new();
    for case in cases().into_values() {
        let subject = Subject::new(&case.path);
        for _ in 0..ROUNDS {
            let mut texts = [case.text.clone().into_bytes(), Vec::new()];
            let mut change = Change { old: 0..0, new: 0..0 };
            for _ in 0..2 {
                let start = random.below(texts[0].len() + 1);
                let end = texts[0].len().min(start + [0, 1, 3, 99][random.below(4)]);
                let piece = PIECES[random.below(PIECES.len())].as_bytes();
                change = Change { old: start..end, new: start..start + piece.len() };
                texts[1] = [&texts[0][..start], piece, &texts[0][end..]].concat();
                texts.swap(0, 1);
            }
            let [new, old] = &texts;
            let verdict = subject.judge(Some(old), new, &[change]);
            let failed = outcome(&verdict, new).iter().any(|line| line.contains("unreadable"));
            assert!(!failed, "{}: {:?}", case.path, String::from_utf8_lossy(new));
            let unchanged = subject.judge(Some(new), new, &[]);
            assert!(!unchanged.has_new_error(), "{}: {:?}", case.path, String::from_utf8_lossy(new));
            subject.repair(new);
        }
    }
}
