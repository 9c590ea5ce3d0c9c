//! The journal's two readers: `undo` and `log`.

use std::collections::HashSet;

use super::Workspace;
use crate::engine::{Content, FileChange, Source};
use crate::host::{About, Ending, Entry, Files, Session, State};
use crate::model::{
    CONFIG_FILE, Code, Config, Error, FileSummary, LogEntry, Outcome, Refusal, Rejection, Result, is_secret,
};
use crate::text;

impl Workspace {
    /// Reverses transaction `id`, or else the latest that stands and is not itself an undo.
    /// It refuses if any of the files has changed since.
    pub fn undo(&self, id: Option<&str>) -> Result<Outcome> {
        self.undo_one(false, |entries, undone| match id {
            Some(id) => by_id(entries, undone, id),
            None => latest(entries, undone, |_| true),
        })
    }

    /// Like [`undo`](Self::undo) without an id, but passes over every transaction that is not in `own`.
    pub fn undo_latest_of(&self, own: &[String]) -> Result<Outcome> {
        self.undo_one(false, |entries, undone| latest(entries, undone, |id| own.iter().any(|own| own == id)))
    }

    /// What [`undo`](Self::undo) would do to transaction `id`, with its diff.
    pub fn preview_undo(&self, id: &str) -> Result<Outcome> {
        self.undo_one(true, |entries, undone| by_id(entries, undone, id))
    }

    /// The transactions and refusals that are kept, newest first, and what recovery did, if anything.
    pub fn log(&self) -> Result<(Vec<LogEntry>, Vec<String>)> {
        let notes = Session::recover_if_free(&self.root)?;
        let Some(state) = State::existing(&self.root) else { return Ok((Vec::new(), notes)) };
        let mut log = state.refusals();
        log.extend(state.transactions()?.into_iter().filter_map(|Entry { record, ending, .. }| {
            Some(LogEntry {
                outcome: ending?.name().into(),
                id: Some(record.id),
                time: record.time,
                interface: record.about.interface,
                paths: record.files.into_iter().map(|file| file.path).collect(),
                labels: record.about.labels,
                codes: Vec::new(),
                undoes: record.about.undoes,
            })
        }));
        log.sort_by_key(|entry| entry.time);
        log.reverse();
        Ok((log, notes))
    }

    fn undo_one(
        &self,
        dry_run: bool,
        pick: impl for<'a> FnOnce(&'a [Entry], &HashSet<&str>) -> Result<&'a Entry, Refusal>,
    ) -> Result<Outcome> {
        let state = State::open(&self.root)?;
        let refused = |refusal| Outcome::refused(vec![Rejection::new("", refusal)]);
        let outcome = match Session::begin(&self.root, &state)? {
            Err(busy) => refused(busy),
            Ok(mut session) => {
                let entries = state.transactions()?;
                let outcome = match pick(&entries, &undone(&entries)) {
                    Ok(entry) => self.reverse(&mut session, entry, dry_run)?,
                    Err(refusal) => refused(refusal),
                };
                Outcome { notes: session.notes, ..outcome }
            }
        };
        if outcome.is_refused() && !dry_run {
            self.log_refusal(&state, &outcome, vec!["undo".into()]);
        }
        Ok(outcome)
    }

    fn reverse(&self, session: &mut Session, entry: &Entry, dry_run: bool) -> Result<Outcome> {
        let record = &entry.record;
        let config = match self.config() {
            // The edit that broke the settings can still be undone.
            Err(_) if record.files.iter().any(|file| file.path == CONFIG_FILE) => Config::default(),
            config => config?,
        };
        let removed = entry.removed().map_err(Error::io("read transaction", &record.id))?;
        let stale = || {
            Refusal::new(
                Code::Stale,
                format!(
                    "it has changed since transaction {}; if editgate did that, undo its later transaction first; if not, edit it, or name another transaction to undo",
                    record.id
                ),
            )
        };
        let (mut files, mut changes, mut rejected) = (Files::default(), Vec::new(), Vec::new());
        for (file, removed) in record.with_removed(&removed) {
            let loaded = self.root.reload(&file.path)?;
            let change = self.refuse_protected(&config, &file.path).and(loaded).and_then(|loaded| {
                let index = files.push(loaded);
                let change = file.reversal(index, &files.sources[index], removed).ok_or_else(stale)?;
                if files.facts[index].is_read_only {
                    return Err(Refusal::new(Code::ReadOnly, "the file is read-only; make it writable to undo this"));
                }
                Ok(FileChange {
                    like: file.attributes.clone().map(|attributes| files.remember(attributes)).or(change.like),
                    ..change
                })
            });
            match change {
                Ok(change) => changes.push(change),
                Err(refusal) => rejected.push(Rejection::new(&file.path, refusal)),
            }
        }
        if !rejected.is_empty() {
            return Ok(Outcome::refused(rejected));
        }
        changes.sort_by_key(|change| change.content == Content::Missing);
        let mut outcome = Outcome { success: true, dry_run, undone: Some(record.id.clone()), ..Outcome::default() };
        for change in &changes {
            outcome.add_file(summary(&files.sources[change.file], change), change.content.bytes().len());
        }
        if dry_run {
            outcome.diff = Some(changes.iter().map(|change| diff(&files.sources[change.file], change)).collect());
            return Ok(outcome);
        }
        let about = About { interface: self.interface.clone(), undoes: Some(record.id.clone()), ..About::default() };
        let transaction = match session.write(&files, &changes, about)? {
            Ok(transaction) => transaction,
            Err(stale) => return Ok(Outcome::refused(vec![stale])),
        };
        transaction.remove_empty_folders(&record.folders);
        Ok(Outcome { transaction_id: Some(transaction.finish()?), ..outcome })
    }
}

fn diff(Source { path, content, .. }: &Source, change: &FileChange) -> String {
    let texts =
        [content, &change.content].map(|content| content.file().filter(|_| !is_secret(path)).and_then(text::text_of));
    let hunks = if let [Some(old), Some(new)] = texts { text::unified::hunks(&old, &new, 1) } else { String::new() };
    let name = |side: &str, content: &Content| {
        if *content == Content::Missing { "/dev/null".into() } else { format!("{side}/{path}") }
    };
    format!("--- {}\n+++ {}\n{hunks}", name("a", content), name("b", &change.content))
}

fn summary(source: &Source, change: &FileChange) -> FileSummary {
    let (lines_removed, lines_added) =
        text::line_counts(source.content.bytes(), change.content.bytes(), &change.deltas);
    let (created, deleted) = (source.content == Content::Missing, change.content == Content::Missing);
    FileSummary { path: source.path.clone(), created, deleted, moved_from: None, lines_added, lines_removed }
}

fn committed(entries: &[Entry]) -> impl Iterator<Item = &Entry> {
    entries.iter().rev().filter(|entry| entry.ending == Some(Ending::Committed))
}

/// The transactions that are reversed by an undo which itself stands.
fn undone(entries: &[Entry]) -> HashSet<&str> {
    let mut undone = HashSet::new();
    for record in committed(entries).map(|entry| &entry.record) {
        if !undone.contains(record.id.as_str()) {
            undone.extend(record.about.undoes.as_deref());
        }
    }
    undone
}

fn latest<'a>(
    entries: &'a [Entry],
    undone: &HashSet<&str>,
    is_eligible: impl Fn(&str) -> bool,
) -> Result<&'a Entry, Refusal> {
    let stands = |entry: &&Entry| {
        entry.record.about.undoes.is_none()
            && !undone.contains(entry.record.id.as_str())
            && is_eligible(&entry.record.id)
    };
    committed(entries).find(stands).ok_or_else(|| Refusal::new(Code::NotFound, "there is no transaction to undo"))
}

fn by_id<'a>(entries: &'a [Entry], undone: &HashSet<&str>, id: &str) -> Result<&'a Entry, Refusal> {
    if undone.contains(id) {
        return Err(Refusal::new(Code::AlreadyApplied, format!("transaction {id} is undone already")));
    }
    let unknown = || {
        Refusal::new(
            Code::NotFound,
            format!("this root has no committed transaction `{id:.20}`; `editgate log` lists them"),
        )
    };
    committed(entries).find(|entry| entry.record.id == id).ok_or_else(unknown)
}
