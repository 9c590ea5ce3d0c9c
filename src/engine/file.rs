//! One strand from its source to its verdict and its entry in the reply.

use std::borrow::Cow;
use std::fmt::Write;

use editgate_validators::{Format, Severity, Subject};

use super::content::{Context, Rewrite, rewrite};
use super::gate::{Baseline, Gate, skipped};
use super::route::Strand;
use super::task::Task;
use super::{Batch, Content, FileChange, Source};
use crate::model::{Applied, Code, FileSummary, Refusal, Status, Validation, is_secret};
use crate::text::{self, Change, narrow, text_of, unified};

const LISTED_FINDINGS: usize = 50;

/// A strand with its operations run.
pub struct EditedFile<'a> {
    pub strand: &'a Strand,
    origin: Option<&'a Source>,
    home: Option<&'a Source>,
    /// Nothing if the origin's bytes stay.
    bytes: Option<Vec<u8>>,
    /// Between the decoded contents.
    changes: Vec<Change>,
    causes: Vec<usize>,
    is_secret: bool,
    pub applied: Vec<Applied>,
    pub refused: Vec<(usize, Refusal)>,
    pub validation: Option<Validation>,
    pub summary: FileSummary,
}

impl<'a> EditedFile<'a> {
    pub fn new(batch: &Batch<'a>, strand: &'a Strand) -> Self {
        let edits = &batch.vetted.request.edits;
        let [origin, home] = [strand.origin, strand.home].map(|file| file.map(|file| &batch.sources[file]));
        let original = origin.and_then(|origin| origin.content.file());
        let mut names = origin.into_iter().chain(home).map(|source| source.path.as_str());
        let is_secret =
            names.clone().chain(strand.operations.first().map(|&index| edits[index].path.as_str())).any(is_secret);
        let path = names.next_back().unwrap_or(&edits[strand.operations[0]].path);
        let format = format_of(batch, path, original.unwrap_or_default()).map_or("", Format::name);

        let digest = std::cell::LazyCell::new(|| original.map(super::sha256));
        let is_as_expected = |task: &Task| {
            task.controls.expect_sha256.as_ref().is_none_or(|start| {
                digest.as_ref().is_some_and(|digest| digest.starts_with(&start.to_ascii_lowercase()))
            })
        };
        let tasks = strand.operations.iter().map(|&index| Task {
            index,
            action: &edits[index].action,
            controls: &edits[index].controls,
        });
        let (tasks, stale): (Vec<_>, Vec<_>) = tasks.partition(is_as_expected);
        let Rewrite { bytes, trace, mut applied, mut refused } = rewrite(
            Context { vetted: batch.vetted, format, is_secret },
            origin.map(|origin| origin.content.bytes()),
            &tasks,
        );
        let changed =
            || Refusal::new(Code::Stale, "the file has changed since this edit was made for it; read it again");
        refused.extend(stale.iter().map(|task| (task.index, changed())));
        applied.iter_mut().for_each(|applied| path.clone_into(&mut applied.path));

        let bytes = bytes.filter(|bytes| original != Some(bytes));
        let (changes, causes) = trace.filter(|_| bytes.is_some()).unwrap_or_default();
        let summary = FileSummary {
            path: path.into(),
            created: origin.is_none() || strand.is_copy,
            deleted: home.is_none(),
            moved_from: origin
                .filter(|origin| origin.path != path && !strand.is_copy)
                .map(|origin| origin.path.clone()),
            ..FileSummary::default()
        };
        let mut file = Self {
            strand,
            origin,
            home,
            bytes,
            changes,
            causes,
            is_secret,
            applied,
            refused,
            validation: None,
            summary,
        };
        file.measure();
        file
    }

    fn original(&self) -> Option<&'a [u8]> {
        self.origin?.content.file()
    }

    /// The bytes that it ends with, unless it is deleted or a symlink.
    pub fn result(&self) -> Option<&[u8]> {
        self.home.and(self.bytes.as_deref().or(self.original()))
    }

    /// Whether the disk will differ for it.
    pub fn is_changed(&self) -> bool {
        let is_chmod =
            self.strand.executable.zip(self.origin).is_some_and(|(wanted, origin)| wanted != origin.executable);
        match self.home {
            Some(_) => self.strand.origin != self.strand.home || self.bytes.is_some() || is_chmod,
            None => self.origin.is_some() && !self.strand.is_copy,
        }
    }

    fn measure(&mut self) {
        let old = self.original().and_then(text_of).unwrap_or_default();
        if self.home.is_none() {
            self.summary.lines_removed = text::Lines::new(&old).count();
        } else if let Some(new) = self.bytes.as_deref().and_then(|bytes| text::decode(bytes).ok()) {
            // A trace does not hold if the edit made the text start with what reads as a mark.
            let size = self
                .changes
                .iter()
                .fold(old.len(), |size, change| (size + change.new.len()).saturating_sub(change.old.len()));
            if self.changes.is_empty() || size != new.content.len() {
                (self.changes, self.causes) = (text::difference(&old, &new.content), Vec::new());
            }
            (self.summary.lines_removed, self.summary.lines_added) =
                text::line_counts(&old, &new.content, &self.changes);
        }
    }

    /// Puts the result through the gate, if there is a result to judge.
    pub fn validate(&self, batch: &Batch, gate: &Gate) -> Option<Validation> {
        let path = &self.home.filter(|_| self.refused.is_empty() && self.is_changed())?.path;
        let is_untouched_binary = |bytes: &&[u8]| self.bytes.is_none() && text_of(bytes).is_none();
        let Some(Ok(new)) = self.result().filter(|bytes| !is_untouched_binary(bytes)).map(text::decode) else {
            return Some(skipped(path, "it is not text"));
        };
        // Under a new extension the old text was never held to this format.
        let keeps_format = |old: &Cow<[u8]>| {
            self.origin.is_some_and(|origin| {
                origin.path == *path || format_of(batch, &origin.path, old) == format_of(batch, path, old)
            })
        };
        let old = self.original().and_then(text_of).filter(keeps_format);
        let baseline = old.as_ref().map_or(Baseline::New, |old| Baseline::Changed(old, &self.changes));
        let mut validation = gate.validate(path, &new.content, baseline);
        for finding in &mut validation.findings {
            let cause = finding.operation.and_then(|change| self.causes.get(change).copied());
            let last = self.strand.operations.last().copied();
            finding.operation = cause
                .or(last
                    .filter(|_| finding.severity == Severity::Error && (finding.operation.is_some() || old.is_none())));
            if self.is_secret {
                finding.message = super::gate::WITHHELD.into();
            }
        }
        validation.findings.sort_by_key(|finding| finding.severity != Severity::Error);
        // After the first syntax error that an operation causes, a parser's others are its echoes.
        let mut blamed = std::collections::HashSet::new();
        validation.findings.retain(|finding| {
            finding.code != editgate_validators::Code::Syntax
                || finding.operation.is_none_or(|index| blamed.insert(index))
        });
        validation.omitted = validation.findings.len().saturating_sub(LISTED_FINDINGS);
        validation.findings.truncate(LISTED_FINDINGS);
        if validation.status == Status::Invalid {
            validation.repair = gate.subject(path).repair(&new.content).map(|repair| repair.description);
        }
        Some(validation)
    }

    /// Its part of the batch's diff, as git would write it.
    pub fn diff(&self) -> String {
        let to = &self.summary.path;
        let from = self.origin.map_or(to, |origin| &origin.path);
        let mode = |executable: bool| if executable { "100755" } else { "100644" };
        let was_executable = self.origin.is_some_and(|origin| origin.executable);
        let is_executable = self.strand.executable.unwrap_or(was_executable);
        let mut extended = match (self.origin, self.home) {
            (None, _) => format!("new file mode {}\n", mode(is_executable)),
            (_, None) => format!("deleted file mode {}\n", mode(was_executable)),
            _ if was_executable != is_executable => {
                format!("old mode {}\nnew mode {}\n", mode(was_executable), mode(is_executable))
            }
            _ => String::new(),
        };
        if from != to {
            let verb = if self.strand.is_copy { "copy" } else { "rename" };
            let _ = write!(extended, "{verb} from {from}\n{verb} to {to}\n");
        }
        let mut diff = format!("diff --git a/{from} b/{to}\n{extended}");
        if let Some(new) = self.home.and(self.bytes.as_deref()).and_then(text_of).filter(|_| !self.changes.is_empty()) {
            let old_name = if self.origin.is_some() { format!("a/{from}") } else { "/dev/null".into() };
            let _ = write!(diff, "--- {old_name}\n+++ b/{to}\n");
            if self.is_secret {
                let lines: Vec<_> = self
                    .applied
                    .iter()
                    .filter_map(|applied| applied.after)
                    .take(10)
                    .map(text::excerpt::name_lines)
                    .collect();
                let _ = writeln!(diff, "(not shown, since the file holds secrets: {})", lines.join(", "));
            } else {
                diff += &unified::hunks(&self.original().and_then(text_of).unwrap_or_default(), &new, 1);
            }
        }
        diff
    }

    /// What to write at its home.
    pub fn into_change(self) -> Option<FileChange> {
        let (file, home) = self.strand.home.zip(self.home).filter(|_| self.is_changed())?;
        let content = match self.bytes {
            Some(bytes) => Content::File(bytes),
            None => self.origin?.content.clone(),
        };
        let (old, new) = (home.content.bytes(), content.bytes());
        let offset = |bytes| text::decode(&<[u8]>::first_chunk::<4>(bytes)?[..]).ok()?.encoding.content_offset();
        let deltas = match offset(old).filter(|&at| self.strand.origin == Some(file) && offset(new) == Some(at)) {
            Some(at) => self
                .changes
                .into_iter()
                .map(|change| Change {
                    old: at + change.old.start..at + change.old.end,
                    new: at + change.new.start..at + change.new.end,
                })
                .collect(),
            None => vec![narrow(old, new)],
        };
        Some(FileChange { file, content, like: self.strand.origin, executable: self.strand.executable, deltas })
    }
}

fn format_of(batch: &Batch, path: &str, head: &[u8]) -> Option<Format> {
    Subject { format: batch.config.format(path), ..Subject::new(path) }.format(head)
}
