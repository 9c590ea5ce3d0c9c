//! Python 3, through Ruff's parser.
//!
//! Invariant: the syntax of every Python 3 release passes. So that a wrong indent cannot slip by,
//! statements that the compiler allows only in a function or a loop are held to that too.

mod context;
mod indents;
mod rules;
mod scope;
mod skim;

use ruff_python_parser::{Mode, ParseOptions, parse_unchecked};

use crate::brackets::Lexicon;
use crate::disguise::Disguise;
use crate::recover::{self, Attempt, Patches, Stop};
use crate::registry::{Language, Templating};
use crate::{Problem, Subject};

pub(super) static PYTHON: Language = Language {
    extensions: &["py", "pyi", "pyw", "wsgi"],
    file_names: &["SConstruct", "SConscript", "wscript"],
    interpreters: &["python", "pypy", "pythonw"],
    // The parser grows its own stack; this is for walking and dropping the tree.
    stack_per_token: 384,
    max_bytes: 64 << 20,
    declares_other_encoding,
    disguise,
    is_surely_valid: skim::is_surely_valid,
    templating: Templating::Rare,
    ..Language::new("python", |source| recover::scan(source, &PATCHES, parse))
};

static LEXICON: Lexicon = Lexicon {
    line_comment: "#",
    has_block_comments: false,
    long_quotes: &["\"\"\"", "'''"],
    short_quotes: b"\"'",
    has_char_literals: false,
};

static PATCHES: Patches = Patches {
    lexicon: &LEXICON,
    insertions: &[",", ":", " _", "(", "["],
    stand_ins: |_| &["_", "", "def _():", "async def _():", "if _:", "while _:", "_(", "except _:", "_={", "_=[", "):"],
    cost: 2,
};

fn declares_other_encoding(bytes: &[u8]) -> bool {
    let lines = bytes.split(|&b| b == b'\n').take(2).map(<[u8]>::trim_ascii);
    lines.take_while(|line| matches!(line, [] | [b'#', ..])).any(|line| {
        let line = String::from_utf8_lossy(line).to_ascii_lowercase();
        (line.contains("coding:") || line.contains("coding=")) && !line.contains("utf")
    })
}

fn disguise(_: &Subject, text: &str) -> Option<Disguise> {
    let shebang = text.lines().next().filter(|line| line.starts_with("#!"))?;
    shebang.contains("python2").then(|| Disguise::superset("Python 2", &LEXICON))
}

fn parse(text: &str) -> Attempt {
    let attempt = parse_as(text, Mode::Module);
    // A notebook kept as a script may hold `%magic` and `!shell` lines.
    let has_cells = || ["# %%", "#%%", "# In[", "# Databricks notebook"].iter().any(|mark| text.contains(mark));
    if attempt.stop.is_some() && has_cells() { parse_as(text, Mode::Ipython) } else { attempt }
}

fn parse_as(text: &str, mode: Mode) -> Attempt {
    let parsed = parse_unchecked(text, ParseOptions::from(mode));
    // What the parser says after its first error is mostly an echo of it.
    if let Some(error) = parsed.errors().iter().min_by_key(|error| error.location.start()) {
        let problem = Problem::from_parser(error.location.into(), &error.error.to_string());
        return Some(Stop::at(problem)).into();
    }
    let problems = parsed.syntax().as_module().map(|module| rules::problems(text, &module.body));
    Attempt {
        problems: problems.unwrap_or_default(),
        stop: indents::first_problem(text, parsed.tokens()).map(Stop::at),
    }
}
