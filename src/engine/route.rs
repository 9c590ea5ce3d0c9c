//! Groups operations by file, following each file through moves, copies and deletions.

use std::collections::HashMap;

use super::{Content, Source, Target};
use crate::model::{Action, Code, Operation, Refusal};

/// One file's way through a batch. Files are indexes into the sources.
pub struct Strand {
    /// The file whose bytes it starts with, unless it is new.
    pub origin: Option<usize>,
    /// Where it ends up, unless it is deleted.
    pub home: Option<usize>,
    /// Whether its origin stays where it is.
    pub is_copy: bool,
    pub executable: Option<bool>,
    /// Its operations, by index.
    pub operations: Vec<usize>,
}

#[derive(Clone, Copy)]
enum Slot {
    Untouched,
    Holds(usize),
    /// The strand that was here has moved or is deleted.
    Vacated(usize),
}

/// The strands of a batch.
pub struct Routes<'a> {
    strands: Vec<Strand>,
    sources: &'a [Source],
    slots: Vec<Slot>,
    /// The paths that the batch makes, and whether each is a file or else a folder.
    made: HashMap<&'a str, bool>,
}

impl<'a> Routes<'a> {
    pub fn new(sources: &'a [Source]) -> Self {
        Self { strands: Vec::new(), sources, slots: vec![Slot::Untouched; sources.len()], made: HashMap::new() }
    }

    /// The strands that have an operation. One whose only operation was refused has none.
    pub fn strands(&self) -> Vec<&Strand> {
        self.strands.iter().filter(|strand| !strand.operations.is_empty()).collect()
    }

    /// The files that were there and that no strand has taken the place of.
    pub fn vacated(&self) -> impl Iterator<Item = usize> {
        (0..self.slots.len()).filter(|&file| matches!(self.slots[file], Slot::Vacated(_)) && self.existed(file))
    }

    /// Adds operation `index` to the strand that it acts on.
    pub fn add(&mut self, index: usize, operation: &Operation, target: &Target) -> Result<(), Refusal> {
        if let Some(kind) = operation.controls.hunk.as_ref().and_then(|hunk| hunk.opaque) {
            return Err(kind.refusal());
        }
        let file = target.file.clone()?;
        let to = target.to.clone().transpose()?;
        let from_patch = operation.controls.hunk.is_some();
        let is_from_top = operation.controls.hunk.as_ref().is_some_and(|hunk| hunk.line == Some(1));
        if to.is_some() || matches!(operation.action, Action::Create { .. } | Action::Write { .. }) {
            self.claim_name(to.unwrap_or(file))?;
        }
        let strand = match (&operation.action, to) {
            (Action::Create { .. } | Action::Write { .. }, _) if !self.is_taken(file) => self.start(None, file),
            // Models leave `/dev/null` out of a diff that adds a file.
            (Action::Replace { old_text, .. }, _) if is_from_top && old_text.is_empty() && !self.is_taken(file) => {
                self.start(None, file)
            }
            // Patch formats write the first lines of an empty file as they write a new one.
            (Action::Create { .. }, _) if !(from_patch && self.is_untouched_and_empty(file)) => {
                return Err(Refusal::new(
                    Code::Exists,
                    "the file exists; edit it, or use the action write to replace it",
                ));
            }
            (Action::Move { .. }, Some(to)) if to == file && from_patch => self.holder(file)?,
            (Action::Move { .. }, Some(to)) if to == file && self.is_taken(file) => {
                return Err(Refusal::new(Code::NoChange, "`to` is the path that the file has already"));
            }
            (Action::Copy { .. }, Some(to)) => {
                self.existed(file).then_some(()).ok_or_else(missing)?;
                self.require_free(to)?;
                let strand = self.start(Some(file), to);
                self.strands[strand].is_copy = true;
                strand
            }
            (Action::Move { .. } | Action::Delete { .. }, to) => {
                let strand = self.holder(file)?;
                if let Some(to) = to {
                    self.require_free(to)?;
                    self.slots[to] = Slot::Holds(strand);
                }
                self.slots[file] = Slot::Vacated(strand);
                self.strands[strand].home = to;
                strand
            }
            _ => match self.slots[file] {
                // As it was read, a moved file still has its old name.
                Slot::Vacated(strand) if self.strands[strand].home.is_some() => strand,
                _ => self.holder(file)?,
            },
        };
        let strand = &mut self.strands[strand];
        let is_link = strand.origin.is_some_and(|origin| matches!(self.sources[origin].content, Content::Link(_)));
        if is_link && !matches!(operation.action, Action::Move { .. } | Action::Delete { .. }) {
            return Err(Refusal::new(
                Code::NotAFile,
                "it is a symlink that this batch moves; edit the file that it leads to",
            ));
        }
        strand.operations.push(index);
        match operation.action {
            Action::Create { executable, .. } | Action::Write { executable, .. } => {
                strand.executable = executable.or(strand.executable)
            }
            Action::Chmod { executable } => strand.executable = Some(executable),
            _ => {}
        }
        Ok(())
    }

    fn claim_name(&mut self, file: usize) -> Result<(), Refusal> {
        let path = self.sources[file].path.as_str();
        let names = path.match_indices('/').map(|(end, _)| (&path[..end], false)).chain([(path, true)]);
        if let Some((name, _)) =
            names.clone().find(|(name, is_file)| self.made.get(name).is_some_and(|other| other != is_file))
        {
            return Err(Refusal::new(
                Code::NotAFile,
                format!("the batch makes {name} both a file and a folder; rename one of them"),
            ));
        }
        self.made.extend(names);
        Ok(())
    }

    fn existed(&self, file: usize) -> bool {
        !matches!(self.sources[file].content, Content::Missing)
    }

    fn is_untouched_and_empty(&self, file: usize) -> bool {
        matches!((self.slots[file], &self.sources[file].content), (Slot::Untouched, Content::File(bytes)) if bytes.is_empty())
    }

    fn is_taken(&self, file: usize) -> bool {
        match self.slots[file] {
            Slot::Untouched => self.existed(file),
            Slot::Holds(_) => true,
            Slot::Vacated(_) => false,
        }
    }

    fn require_free(&self, file: usize) -> Result<(), Refusal> {
        if self.is_taken(file) {
            let path = &self.sources[file].path;
            return Err(Refusal::new(Code::Exists, format!("{path} exists; delete it first, or choose another path")));
        }
        Ok(())
    }

    fn holder(&mut self, file: usize) -> Result<usize, Refusal> {
        match self.slots[file] {
            Slot::Holds(strand) => Ok(strand),
            Slot::Untouched if self.existed(file) => Ok(self.start(Some(file), file)),
            Slot::Untouched => Err(missing()),
            Slot::Vacated(_) => Err(Refusal::new(Code::MissingFile, "an earlier operation deletes or moves this file")),
        }
    }

    fn start(&mut self, origin: Option<usize>, home: usize) -> usize {
        self.slots[home] = Slot::Holds(self.strands.len());
        self.strands.push(Strand {
            origin,
            home: Some(home),
            is_copy: false,
            executable: None,
            operations: Vec::new(),
        });
        self.strands.len() - 1
    }
}

fn missing() -> Refusal {
    Refusal::new(Code::MissingFile, "there is no such file; check the path, or use the action create")
}
