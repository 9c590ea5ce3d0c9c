//! A scratch root with its own state folder, and the binary run in it.

#![allow(dead_code, reason = "each test file uses its own part of this")]

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

pub const EDITGATE: &str = env!("CARGO_BIN_EXE_editgate");

pub type Tree = BTreeMap<String, Vec<u8>>;

pub struct Sandbox {
    folder: tempfile::TempDir,
}

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{self:?}");
        self
    }
}

impl Sandbox {
    pub fn new<T: AsRef<[u8]>>(files: impl IntoIterator<Item = (impl AsRef<str>, T)>) -> Self {
        let sandbox = Self { folder: tempfile::tempdir().unwrap() };
        fs::create_dir(sandbox.root()).unwrap();
        files.into_iter().for_each(|(path, bytes)| sandbox.write(path.as_ref(), bytes));
        sandbox
    }

    pub fn root(&self) -> PathBuf {
        self.folder.path().join("root")
    }

    pub fn state(&self) -> PathBuf {
        self.folder.path().join("state")
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root().join(path)
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), bytes).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Every file under the root but git's own.
    pub fn tree(&self) -> Tree {
        fn walk(folder: &Path, prefix: &str, tree: &mut Tree) {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap).filter(|entry| entry.file_name() != ".git") {
                let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
                if entry.file_type().unwrap().is_dir() {
                    walk(&entry.path(), &format!("{name}/"), tree);
                } else if entry.path().is_file() {
                    tree.insert(name, fs::read(entry.path()).unwrap());
                }
            }
        }
        let mut tree = Tree::new();
        walk(&self.root(), "", &mut tree);
        tree
    }

    /// `program`, set to run in the root with this sandbox's state.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.root()).env("EDITGATE_STATE_DIR", self.state()).env("NO_COLOR", "1");
        command
    }

    /// Runs editgate with `args`, which are split at spaces.
    pub fn run(&self, args: &str, stdin: impl AsRef<[u8]>) -> Run {
        finish(self.command(EDITGATE).args(args.split_whitespace()), stdin)
    }

    pub fn apply(&self, edits: Value) -> Run {
        self.run("apply --json -", json!({ "edits": edits }).to_string())
    }
}

/// Runs `command` to its end on `stdin`.
pub fn finish(command: &mut Command, stdin: impl AsRef<[u8]>) -> Run {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A command that fails early does not read its input.
    let _ = child.stdin.take().unwrap().write_all(stdin.as_ref());
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Run { status: output.status.code().unwrap_or(-1), stdout, stderr }
}

pub fn replace(path: &str, old: &str, new: &str) -> Value {
    json!({ "path": path, "old_text": old, "new_text": new })
}

/// Runs `check` with a generator for each seed.
pub fn for_seeds(count: u64, check: impl Fn(&mut fastrand::Rng) + Sync) {
    use rayon::prelude::*;
    (0..count).into_par_iter().for_each(|seed| {
        let result =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(&mut fastrand::Rng::with_seed(seed))));
        assert!(result.is_ok(), "seed {seed}");
    });
}
