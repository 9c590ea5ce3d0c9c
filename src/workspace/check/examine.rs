//! One file from its name to its verdict.
//!
//! Invariant: an earlier text is fetched and compared only if the present one is not simply valid.

use std::io;

use bstr::ByteSlice;
use editgate_validators::{Code, Severity};

use super::place::{about_the_file, placed};
use super::select::{Candidate, State};
use crate::engine::{self, Baseline, Gate};
use crate::host::{Git, Probe, Root};
use crate::model::{Check, FileFinding, Selection, Status, Validation, is_secret, limits};
use crate::text::{self, Encoding};

pub struct Examiner<'a> {
    pub root: &'a Root,
    pub gate: &'a Gate<'a>,
    pub git: Option<&'a Git>,
    pub check: &'a Check,
}

pub struct Examined<'a> {
    pub candidate: &'a Candidate,
    pub verdict: Verdict,
    pub repair: Option<Mended>,
}

pub enum Verdict {
    NoValidator,
    Skipped(String),
    Checked { findings: Vec<FileFinding>, unchecked_from: Option<usize> },
}

/// A broken file after its repair.
pub struct Mended {
    pub description: String,
    /// Of the bytes before it.
    pub sha256: String,
    pub encoding: Encoding,
    /// Decoded. Both this and the digest are empty unless the repair is to be made or shown.
    pub content: Vec<u8>,
}

impl Examiner<'_> {
    pub fn examine<'c>(&self, candidate: &'c Candidate) -> Examined<'c> {
        let (verdict, repair) = match self.read(candidate) {
            Ok(bytes) => {
                let verdict = self.judge(candidate, &bytes);
                let is_broken = matches!(&verdict, Verdict::Checked { findings, .. }
                    if findings.iter().any(FileFinding::is_error));
                (verdict, is_broken.then(|| self.repair(candidate, &bytes)).flatten())
            }
            Err(verdict) => (verdict, None),
        };
        Examined { candidate, verdict, repair }
    }

    /// The bytes to judge, or the verdict that takes none.
    fn read(&self, candidate: &Candidate) -> Result<Vec<u8>, Verdict> {
        let subject = self.gate.subject(&candidate.name);
        let is_known = subject.format(b"").is_some();
        let has_shebang = |head: &[u8]| subject.format(head).is_some();
        let probe: Probe = if is_known { None } else { Some(&has_shebang) };
        let read = match (&candidate.state, self.git) {
            (State::Repository, _) => return Err(Verdict::Skipped("another repository".into())),
            (State::Unreadable(cause), _) => return Err(self.unreadable(candidate, cause)),
            (State::Passed(reason), _) if is_known => {
                return Err(Verdict::Skipped((*reason).into()));
            }
            (State::Unmerged, _) if is_known => {
                let message = "its merge is not resolved; resolve it and stage it";
                return Err(self.failed(candidate, Code::ConflictMarker, message));
            }
            (State::Passed(_) | State::Unmerged, _) => Ok(None),
            _ if !is_known && !subject.may_have_shebang() => Ok(None),
            (State::Staged(version), Some(git)) => git.blob(&version.blob, probe),
            _ => self.root.read_to_check(&candidate.path, probe).or_else(|cause| {
                // A sparse checkout leaves changed files off the disk.
                let sparse = self.git.zip(candidate.change.as_ref());
                match sparse.filter(|_| cause.kind() == io::ErrorKind::NotFound) {
                    Some((git, change)) => git.blob(&change.new.blob, probe),
                    None => Err(cause),
                }
            }),
        };
        match read {
            Ok(bytes) => bytes.ok_or(Verdict::NoValidator),
            Err(cause) if is_known || cause.kind() == io::ErrorKind::FileTooLarge => {
                Err(self.unreadable(candidate, &cause))
            }
            // Nothing says that it is a script.
            Err(_) => Err(Verdict::NoValidator),
        }
    }

    fn unreadable(&self, candidate: &Candidate, cause: &io::Error) -> Verdict {
        if cause.kind() != io::ErrorKind::FileTooLarge {
            return self.failed(candidate, Code::Unreadable, &format!("cannot be read: {cause}"));
        }
        let message = format!(
            "it is over the limit of {} MiB; split it, or put it under `exclude` in editgate.toml",
            limits::FILE_BYTES >> 20
        );
        self.failed(candidate, Code::TooLarge, &message)
    }

    /// The verdict on a file that never reaches its validator.
    fn failed(&self, candidate: &Candidate, code: Code, message: &str) -> Verdict {
        let was_so_before = || match self.earlier(candidate) {
            Some(Err(cause)) => code == Code::TooLarge && cause.kind() == io::ErrorKind::FileTooLarge,
            Some(Ok(bytes)) => code == Code::Encoding && text::decode(&bytes).is_err(),
            None => false,
        };
        let severity = if was_so_before() { Severity::Warning } else { Severity::Error };
        let findings = vec![about_the_file(&candidate.name, severity, code, message)];
        Verdict::Checked { findings, unchecked_from: None }
    }

    pub fn judge(&self, candidate: &Candidate, bytes: &[u8]) -> Verdict {
        let content = match text::decode(bytes) {
            Ok(decoded) => decoded.content,
            Err(cause) => return self.failed(candidate, Code::Encoding, &cause.to_string()),
        };
        let mut validation = self.gate.validate(&candidate.name, &content, Baseline::Absolute);
        if candidate.change.is_some() && !validation.is_plainly_valid() {
            validation = self.compare(candidate, &content);
        }
        if validation.status == Status::Skipped {
            return Verdict::Skipped(validation.reason.unwrap_or_default());
        }
        let is_quotable = !is_secret(&candidate.name);
        Verdict::Checked {
            // A file that fails is checked again once it is mended.
            unchecked_from: validation.unchecked_from.filter(|_| validation.status != Status::Invalid),
            findings: placed(&candidate.name, validation.findings, &content, is_quotable),
        }
    }

    fn compare(&self, candidate: &Candidate, content: &[u8]) -> Validation {
        let against = |old: Option<&[u8]>| {
            let Some(mut old) = old.and_then(|old| text::decode(old).ok()).map(|old| old.content) else {
                return self.gate.validate(&candidate.name, content, Baseline::New);
            };
            // Git may hold with LF what it checks out with CRLF, and that is nobody's change.
            if content.contains_str("\r\n") && !old.contains(&b'\r') {
                old = old.replace("\n", "\r\n").into();
            }
            let changes = text::difference(&old, content);
            self.gate.validate(&candidate.name, content, Baseline::Changed(&old, &changes))
        };
        let validation = against(self.earlier(candidate).and_then(Result::ok).as_deref());
        // An error that a merge brings in is as old as one that was here.
        let may_be_merged = validation.status == Status::Invalid && self.check.selection == Selection::Staged;
        let theirs = self.git.filter(|_| may_be_merged);
        theirs
            .and_then(|git| git.file_in("MERGE_HEAD", &candidate.path))
            .map(|theirs| against(Some(&theirs)))
            .filter(|verdict| verdict.status != Status::Invalid)
            .unwrap_or(validation)
    }

    /// The bytes that it had, unless it is new, or was held to another format under another name.
    fn earlier(&self, candidate: &Candidate) -> Option<io::Result<Vec<u8>>> {
        let old = candidate.change.as_ref()?.old.as_ref()?;
        let format = |name: &str, bytes: &[u8]| self.gate.subject(name).format(bytes);
        self.git?.blob(&old.blob, None).transpose().filter(|read| {
            let bytes = read.as_deref().unwrap_or_default();
            format(&self.root.name_of(&old.path), bytes) == format(&candidate.name, bytes)
        })
    }

    pub fn repair(&self, candidate: &Candidate, bytes: &[u8]) -> Option<Mended> {
        let decoded = text::decode(bytes).ok()?;
        let repair = self.gate.subject(&candidate.name).repair(&decoded.content)?;
        let (sha256, content) = if self.check.fix || self.check.diff {
            (engine::sha256(bytes), repair.apply(&decoded.content))
        } else {
            Default::default()
        };
        Some(Mended { description: repair.description, sha256, encoding: decoded.encoding, content })
    }
}
