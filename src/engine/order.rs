//! Decides which text each of a file's operations is matched against, and gathers the splices.
//!
//! Every operation is first resolved against the text as it was read. It gets a second look,
//! against the result of the earlier ones, only where that could end differently.

use std::cell::OnceCell;
use std::ops::Range;

use super::claims::Claims;
use super::current::{Current, Shortcut};
use super::edited::{Edited, Placed};
use super::effort::{Effort, too_much};
use super::keys::{Keys, Turn};
use super::ledger::Ledger;
use super::pieces::Pieces;
use super::resolve::{Found, Miss, Resolver, Setting};
use super::task::{Kind, Task};
use super::ties;
use super::watch::Watch;
use crate::matcher::{Texts, has_line_numbers};
use crate::model::{Action, Code, Controls, MatchPolicy, Order, Refusal};

/// After this many refusals in a file, the later ones get no suggestion, and a second look only
/// if their text has been written.
const THOROUGH_REFUSALS: usize = 25;

/// Runs `tasks` on `view`. `texts` has the old and new text of each.
pub fn run(setting: &Setting, view: &[u8], tasks: &[Task], texts: &[Texts]) -> Edited {
    let order = setting.vetted.request.order;
    let mut as_read = Resolver::as_read(setting, view, texts);
    let mut snapshots: Vec<_> = tasks.iter().zip(texts).map(|(task, texts)| as_read.resolve(task, texts)).collect();
    as_read.forget_structure();
    if order != Order::Sequential && tasks.len() > 1 {
        ties::bind_lead_ins(setting, view, tasks, &mut snapshots);
    }
    let is_doubtful = |&position: &usize| match (order, &snapshots[position]) {
        (Order::Snapshot, _) => false,
        (Order::Auto, Ok(found)) => found.rung > MatchPolicy::Exact || tasks[position].controls.changes_every_match(),
        _ => true,
    };
    let doubtful = (1..tasks.len()).filter(is_doubtful).map(|position| &*texts[position].0);
    let watch = Watch::new(doubtful, order == Order::Sequential);
    let mut run = Run {
        order,
        as_read,
        original: setting.vetted.request.with_diffs.then(|| Pieces::new(view)),
        watch,
        ledger: Ledger::new(view),
        shortcut: Shortcut::new(tasks, texts),
        claims: Claims::default(),
        keys: Keys::default(),
        placed: Vec::new(),
        refused: Vec::new(),
    };

    // Each round ends in a flush. The queue is taken from its end.
    let (mut queue, mut effort) = (Vec::from_iter((0..tasks.len()).rev()), Effort::new(tasks.len()));
    while let Some(&first) = queue.last() {
        let (copy, size) = (OnceCell::new(), run.ledger.text().len());
        let mut current = Current::new(setting, &copy, &texts[first..]);
        while let Some(&next) = queue.last() {
            let task = &tasks[next];
            let is_taken = match run.keys.round.turn(task, next, size) {
                Turn::Now => {
                    run.settle(task, &texts[next], &mut snapshots[next], &mut current)
                        || run.keys.round.put_off(task, next)
                }
                Turn::Later => true,
                Turn::AfterTheOthers => false,
            };
            if !is_taken {
                break;
            }
            queue.pop();
        }
        queue.extend(std::mem::take(&mut run.keys.round).waiting.into_iter().rev());
        if current.is_whole() && !effort.affords(&tasks[first], size, tasks.len() - queue.len()) {
            run.refused.extend(queue.drain(..).map(|position| (tasks[position].index, too_much())));
        }
        if !queue.is_empty() {
            let steps = run.ledger.flush();
            run.shortcut.follow(&run.ledger, &steps);
        }
    }
    Edited::new(run.as_read.lines(), run.ledger, run.placed, run.refused)
}

struct Run<'a> {
    order: Order,
    as_read: Resolver<'a>,
    /// The same text, if each operation is to have a diff of its own.
    original: Option<Pieces<'a>>,
    watch: Watch,
    ledger: Ledger<'a>,
    shortcut: Shortcut<'a>,
    claims: Claims,
    keys: Keys,
    placed: Vec<Placed>,
    refused: Vec<(usize, Refusal)>,
}

/// The text that a resolution refers to.
#[derive(Clone, Copy, PartialEq)]
enum Against {
    AsRead,
    Current,
}

impl<'a> Run<'a> {
    /// Places or refuses one operation. False if the pending splices must be flushed first.
    fn settle<'c>(
        &mut self,
        task: &Task,
        texts: &Texts,
        snapshot: &mut Result<Found, Miss>,
        current: &mut Current<'c>,
    ) -> bool
    where
        'a: 'c,
    {
        let collision = snapshot.as_ref().ok().and_then(|found| self.collision(task, found));
        let mut second = None;
        if self.wants_second_look(task, texts, snapshot, collision.is_some()) {
            let shares_parse = task.kind() == Kind::Key
                && !self.keys.round.has_foreign_splices
                && !self.keys.may_have_moved(task, self.order);
            if self.ledger.has_pending() && !shares_parse {
                return false;
            }
            let stricter = self.stricter(task, texts, snapshot, collision.is_some());
            let renumbered = (self.order == Order::Auto).then(|| self.keys.lists.renumbered(task)).flatten();
            let (action, controls) =
                (renumbered.as_ref().unwrap_or(task.action), stricter.as_ref().unwrap_or(task.controls));
            let task = &Task { action, controls, ..*task };
            let abridged = || self.shortcut.resolve(&self.as_read, &self.ledger, task, texts);
            let result = (!current.is_whole()).then(abridged).flatten();
            let result = result.unwrap_or_else(|| current.whole(&self.ledger).resolve(task, texts));
            if self.ledger.has_pending() && result.is_err() {
                return false;
            }
            second = Some(result);
        }
        let snapshot = std::mem::replace(snapshot, Ok(Found::default()));
        let (against, result) = self.choose(task, snapshot, collision, second);
        let is_as_read = against == Against::AsRead;
        match result {
            Ok(found) => {
                let mut placed = Placed::new(task, &found);
                if let Some(original) = &self.original {
                    let text = if is_as_read { original } else { self.ledger.text() };
                    placed.add_diff(&found, text, self.as_read.setting().is_secret);
                }
                self.placed.push(placed);
                self.keys.note_placed(task, &found, is_as_read);
                self.place(task, found, against);
            }
            Err(miss) => {
                let mut refusal = match miss.is_absent() && self.refused.len() < THOROUGH_REFUSALS {
                    true if is_as_read => self.as_read.explain(texts, miss.refusal),
                    true => current.whole(&self.ledger).explain(texts, miss.refusal),
                    false => miss.refusal,
                };
                if !is_as_read {
                    refusal.message.insert_str(0, "after the earlier edits, ");
                }
                self.refused.push((task.index, refusal));
            }
        }
        true
    }

    fn collision(&self, task: &Task, found: &Found) -> Option<usize> {
        let toucher = || found.splices.iter().find_map(|splice| self.ledger.toucher(&splice.range));
        let rival =
            || self.claims.rival(self.as_read.text(), found).or_else(|| self.keys.rival(task, found, self.order));
        (!self.ledger.is_empty()).then(|| toucher().or_else(rival)).flatten()
    }

    /// Whether an earlier operation may have written another match. The watch sees neither a near
    /// one, nor one without its pasted line numbers.
    fn may_be_written(&self, texts: &Texts, found: &Found) -> bool {
        found.rung == MatchPolicy::BoundedLevenshtein || found.note.is_some() || self.watch.saw(&texts.0)
    }

    fn wants_second_look(&self, task: &Task, texts: &Texts, snapshot: &Result<Found, Miss>, collides: bool) -> bool {
        let keys = &self.keys;
        match (self.order, task.kind(), snapshot) {
            _ if self.ledger.is_empty() => false,
            // An earlier edit may have taken away the newline that the last line had.
            (Order::Auto, ..) if matches!(task.action, Action::Append { .. }) => {
                let end = self.as_read.text().len();
                self.ledger.toucher(&(end.saturating_sub(1)..end)).is_some()
            }
            (Order::Snapshot, ..) | (Order::Auto, Kind::Positional, _) => false,
            // On a later text its index would be that of another item.
            (Order::Auto, Kind::Key, _) if keys.may_have_moved(task, self.order) => false,
            _ if collides => true,
            (Order::Sequential, Kind::Quoted, Ok(found)) => {
                let is_disturbed = |place: &Range<usize>| {
                    self.ledger.toucher(&(place.start.saturating_sub(1)..place.end + 1)).is_some()
                };
                // A tolerant match also gives way to its new text, wherever that is written.
                found.rung > MatchPolicy::Exact
                    || self.may_be_written(texts, found)
                    || task.depends_on_surroundings()
                    || found.places.iter().any(is_disturbed)
            }
            (Order::Sequential, Kind::Key, Ok(_)) => {
                keys.left_snapshot.is_some() || keys.has_other_edits || keys.may_have_moved(task, self.order)
            }
            (Order::Sequential, ..) => true,
            (Order::Auto, _, Err(_)) => self.refused.len() < THOROUGH_REFUSALS || self.watch.saw(&texts.0),
            (Order::Auto, Kind::Key, Ok(found)) => {
                let adds_key = found.splices.iter().all(|splice| splice.range.is_empty());
                keys.left_snapshot.is_some() || keys.has_other_edits && adds_key
            }
            (Order::Auto, _, Ok(found)) => {
                (found.rung > MatchPolicy::Exact || task.controls.changes_every_match())
                    && self.may_be_written(texts, found)
            }
        }
    }

    /// Under `auto`, a near match gives way only to a closer one. So its second look can leave out
    /// the last rung, which takes the whole text.
    fn stricter(&self, task: &Task, texts: &Texts, snapshot: &Result<Found, Miss>, collides: bool) -> Option<Controls> {
        let is_near = snapshot.as_ref().is_ok_and(|found| found.rung == MatchPolicy::BoundedLevenshtein);
        let is_plain = !collides && !task.controls.changes_every_match() && !has_line_numbers(&texts.0);
        (self.order == Order::Auto && is_near && is_plain)
            .then(|| Controls { match_policy: MatchPolicy::UnicodePunctuationInsensitive, ..task.controls.clone() })
    }

    fn choose(
        &self,
        task: &Task,
        snapshot: Result<Found, Miss>,
        collision: Option<usize>,
        second: Option<Result<Found, Miss>>,
    ) -> (Against, Result<Found, Miss>) {
        let hits_written = matches!(&second, Some(Ok(found)) if found.places.iter().any(|place| self.ledger.history().is_written(place)));
        let (every, had_fit) = (task.controls.changes_every_match(), snapshot.is_ok());
        let snapshot = match (snapshot, collision) {
            (Ok(found), Some(other)) => Err(self.overlap(&found, other)),
            (snapshot, _) => snapshot,
        };
        let Some(second) = second else { return (Against::AsRead, snapshot) };
        if self.order == Order::Sequential {
            return (Against::Current, second);
        }
        if every && had_fit && hits_written {
            let message = "replace_all would also hit text that an earlier edit writes; set \"order\" to \"sequential\" \
                           to change that too, or to \"snapshot\" to leave it";
            return (Against::AsRead, Err(Refusal::new(Code::Ambiguous, message).into()));
        }
        let takes_second = match (&snapshot, &second) {
            (Ok(_), _) if matches!(task.kind(), Kind::Key | Kind::Positional) => true,
            (Ok(first), Ok(then)) => then.rung < first.rung,
            (Ok(first), Err(then)) => then.rung.is_some_and(|rung| rung < first.rung),
            // With its own place taken, an operation must not move on to a lookalike.
            (Err(first), Ok(then)) => {
                let is_meant = collision.is_none() || hits_written || every || task.controls.occurrence.is_some();
                first.rung.is_none_or(|rung| then.rung <= rung)
                    && (is_meant || matches!(task.kind(), Kind::Key | Kind::Symbol))
            }
            (Err(first), Err(then)) => first.refusal.code == Code::NotFound && then.refusal.code != Code::NotFound,
        };
        if takes_second { (Against::Current, second) } else { (Against::AsRead, snapshot) }
    }

    fn overlap(&self, found: &Found, other: usize) -> Miss {
        let lines = found.splices.first().map(|splice| self.as_read.lines().number(splice.range.start));
        let message = format!("it changes the same text as edit {other}; merge the two into one edit");
        Miss::on(found.rung, Refusal::new(Code::Overlap, message).at(lines))
    }

    fn place(&mut self, task: &Task, mut found: Found, against: Against) {
        // What is prepended goes before even what belongs to the first byte.
        let mut anchor = if matches!(task.action, Action::Prepend { .. }) { 0 } else { found.anchor.saturating_add(1) };
        if against == Against::AsRead {
            self.claims.add(self.as_read.text(), &found, task.index);
            anchor = self.ledger.forward(&mut found.splices, anchor);
        }
        let watched = if self.watch.is_idle() { &[][..] } else { &found.splices };
        let ranges: Vec<_> = watched.iter().map(|splice| splice.range.clone()).collect();
        self.ledger.add(task.index, anchor, found.splices);
        ranges.into_iter().for_each(|range| self.watch.observe(&self.ledger, range, anchor));
    }
}
