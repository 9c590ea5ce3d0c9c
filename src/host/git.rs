//! Asking git what changed, and for the text that it holds.
//!
//! Invariant: git runs at the top of the work tree with the caller's environment, so inside a
//! hook it sees the index that is being committed. The work tree and the stash are never touched.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use bstr::ByteSlice;

use super::Root;
use super::root::is_repository;
use super::walk::{Probe, read_probed};
use crate::model::{Error, Result};
use crate::parallel;

/// Output that no setting of the user's changes.
const RAW_DIFF: [&str; 8] = [
    "diff",
    "--raw",
    "-z",
    "--no-abbrev",
    "--no-color",
    "--find-renames",
    "--ignore-submodules",
    "--diff-filter=AMRTU",
];

/// The repository that holds a root.
pub struct Git {
    top: PathBuf,
    /// Started when the first blob is asked for.
    blobs: Mutex<Option<Blobs>>,
}

/// A regular file as git holds it.
#[derive(Clone)]
pub struct Version {
    /// Absolute.
    pub path: PathBuf,
    /// The object's name, which is all zeros for a file that is only in the work tree.
    pub blob: String,
    mode: String,
}

/// A regular file that is new, changed or renamed.
pub struct Changed {
    pub old: Option<Version>,
    pub new: Version,
    pub is_unmerged: bool,
}

impl Git {
    pub fn open(root: &Root) -> Result<Self> {
        let top = root.path().ancestors().find(|folder| is_repository(folder));
        // A work tree whose repository is elsewhere has only the variable to show for it.
        let top = top
            .or(std::env::var_os("GIT_DIR").map(|_| root.path()))
            .ok_or_else(|| Error::Request(format!("{} is not in a git repository", root.path().display())))?;
        Ok(Self { top: top.into(), blobs: Mutex::default() })
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    fn command(&self) -> Command {
        let mut command = Command::new("git");
        // Without the variable, a diff takes the index's lock to refresh it.
        command.current_dir(&self.top).env("GIT_OPTIONAL_LOCKS", "0");
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        command
    }

    /// The output of a command that reads all of `input` before it says much.
    fn run(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let run = || {
            let mut child = self.command().args(args).stderr(Stdio::piped()).spawn()?;
            let written = child.stdin.take().map(|mut stdin| stdin.write_all(input));
            let output = child.wait_with_output()?;
            if !output.status.success() {
                let said = ByteSlice::lines(output.stderr.trim_ascii()).next().unwrap_or(b"it failed");
                return Err(io::Error::other(said.to_str_lossy()));
            }
            written.transpose().map(|_| output.stdout)
        };
        run().map_err(Error::io("run git", args[0]))
    }

    fn line(&self, args: &[&str]) -> Result<String> {
        Ok(self.run(args, b"")?.trim_ascii_end().to_str_lossy().into_owned())
    }

    /// What the index changes. Before the first commit, that is all that it holds.
    pub fn staged(&self) -> Result<Vec<Changed>> {
        self.changes("--cached")
    }

    /// What the work tree changes since `commit`.
    pub fn since(&self, commit: &str) -> Result<Vec<Changed>> {
        self.changes(commit)
    }

    fn changes(&self, against: &str) -> Result<Vec<Changed>> {
        let output = self.run(&[&RAW_DIFF[..], &[against, "--"]].concat(), b"")?;
        let mut fields = output.split_str(b"\0");
        let mut changes = Vec::new();
        while let Some(header) = fields.next().and_then(|header| header.strip_prefix(b":")) {
            let header = header.to_str_lossy();
            let words: Vec<_> = header.split(' ').collect();
            let [old_mode, new_mode, old_blob, new_blob, status] = words[..] else { continue };
            let from = fields.next().unwrap_or_default();
            let to = if status.starts_with('R') { fields.next().unwrap_or_default() } else { from };
            let is_unmerged = status == "U";
            let version = |path: &[u8], mode: &str, blob: &str| {
                (mode.starts_with("100") || is_unmerged).then(|| Version {
                    path: self.top.join(path.to_path_lossy()),
                    blob: blob.into(),
                    mode: mode.into(),
                })
            };
            let old = version(from, old_mode, old_blob);
            changes.extend(version(to, new_mode, new_blob).map(|new| Changed { old, new, is_unmerged }));
        }
        Ok(changes)
    }

    /// The commit at which `HEAD` left `revision`. If the history at hand shows none, it is
    /// `revision` itself, with a note that says so.
    pub fn fork_point(&self, revision: &str) -> Result<(String, Option<String>)> {
        match self.line(&["merge-base", "--end-of-options", revision, "HEAD"]) {
            Ok(commit) => return Ok((commit, None)),
            // A missing git or a damaged repository is not an unknown name.
            Err(_) => self.line(&["rev-parse", "--git-dir"])?,
        };
        let advice = if self.line(&["rev-parse", "--is-shallow-repository"])? == "true" {
            "; this clone is shallow, so fetch the history (fetch-depth: 0, GIT_DEPTH: 0 or git fetch --unshallow)"
        } else {
            ""
        };
        let unknown = |_| Error::Request(format!("git knows no revision `{revision}`{advice}"));
        let object = self.line(&["rev-parse", "--verify", "--end-of-options", revision]);
        let tree = object.and_then(|id| self.line(&["rev-parse", &format!("{id}^{{tree}}")]));
        let note = format!("`{revision}` and HEAD have no common commit here, so they are compared directly{advice}");
        Ok((tree.map_err(unknown)?, Some(note)))
    }

    /// The bytes of the blob with this name, unless `probe` declines them.
    pub fn blob(&self, name: &str, probe: Probe) -> io::Result<Option<Vec<u8>>> {
        // A line break would end the question early, and put every later answer out of step.
        if name.contains(['\n', '\r']) {
            return Err(io::ErrorKind::NotFound.into());
        }
        let mut blobs = self.blobs.lock().unwrap_or_else(PoisonError::into_inner);
        let blobs = match &mut *blobs {
            Some(blobs) => blobs,
            none => none.insert(Blobs::start(self.command())?),
        };
        blobs.read(name, probe)
    }

    /// The bytes that `revision` has at an absolute `path`. The empty revision is the index.
    pub fn file_in(&self, revision: &str, path: &Path) -> Option<Vec<u8>> {
        let names: Option<Vec<_>> = path.strip_prefix(&self.top).ok()?.iter().map(OsStr::to_str).collect();
        let names = names.filter(|names| !names.contains(&".."))?;
        let stage = if revision.is_empty() { ":0" } else { revision };
        self.blob(&format!("{stage}:{}", names.join("/")), None).ok()?
    }

    /// Whether what is staged now is staged for good. `git commit PATH` shows its hook a copy of
    /// the index, and a change to that would leave the real one behind the commit.
    pub fn can_stage(&self) -> bool {
        let index = std::env::var_os("GIT_INDEX_FILE").map(PathBuf::from).unwrap_or_default();
        !index.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"next-index-"))
    }

    /// Puts these bytes in the index in the place of each version. No file is read.
    pub fn stage(&self, files: &[(&Version, Vec<u8>)]) -> Result<()> {
        let blobs = parallel::map(files, |(_, bytes)| self.run(&["hash-object", "-w", "--stdin"], bytes));
        let mut entries = Vec::new();
        for ((Version { path, mode, .. }, _), blob) in files.iter().zip(blobs) {
            let blob = blob?;
            let names = path.strip_prefix(&self.top).unwrap_or(path).iter();
            let name = bstr::join("/", names.map(OsStr::as_encoded_bytes));
            entries.extend([mode.as_bytes(), b" ", blob.trim_ascii(), b"\t", &name, b"\0"].concat());
        }
        self.run(&["update-index", "-z", "--index-info"], &entries).map(drop)
    }

    /// The folder from which git runs this repository's hooks. It is made if need be.
    pub fn hooks_folder(&self) -> Result<PathBuf> {
        self.own_folder(&["rev-parse", "--git-path", "hooks"])
    }

    /// The folder of git's own data, which linked work trees share.
    pub fn common_folder(&self) -> Result<PathBuf> {
        self.own_folder(&["rev-parse", "--git-common-dir"])
    }

    fn own_folder(&self, args: &[&str]) -> Result<PathBuf> {
        let folder = self.top.join(self.run(args, b"")?.trim_ascii_end().to_path_lossy());
        let real = fs::create_dir_all(&folder).and_then(|()| fs::canonicalize(&folder));
        real.map_err(Error::io("use the folder", folder.display()))
    }
}

/// A `git cat-file --batch`. It is asked one question at a time, so neither pipe can fill.
struct Blobs {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Blobs {
    fn start(mut git: Command) -> io::Result<Self> {
        let mut child = git.args(["cat-file", "--batch"]).stderr(Stdio::null()).spawn()?;
        let answers = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self { child, answers: BufReader::with_capacity(1 << 16, answers) })
    }

    fn read(&mut self, name: &str, probe: Probe) -> io::Result<Option<Vec<u8>>> {
        let questions = self.child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        questions.write_all(format!("{name}\n").as_bytes())?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        let missing = || io::Error::new(io::ErrorKind::NotFound, "git does not have its text");
        let (kind, size) = header.trim_end().rsplit_once(' ').ok_or_else(missing)?;
        let size: u64 = size.parse().map_err(|_| missing())?;
        let mut body = self.answers.by_ref().take(size);
        let bytes = read_probed(&mut body, size, probe);
        io::copy(&mut body, &mut io::sink())?;
        self.answers.read_exact(&mut [0])?;
        if kind.ends_with(" blob") { bytes } else { Err(missing()) }
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.child.wait();
    }
}
