//! The two ways to resolve an operation against the result of the earlier ones.
//!
//! A copy of the whole text serves any operation, and costs a pass. An abridged one serves most,
//! and costs an index of the batch's texts, once.

use std::borrow::Cow;
use std::cell::OnceCell;

use super::abridge::{Abridger, at_its_lines, is_local};
use super::ledger::Ledger;
use super::resolve::{Found, Miss, Resolver, Setting};
use super::sightings::Sightings;
use super::task::{Kind, Task};
use crate::matcher::Texts;
use crate::model::Order;
use crate::text::Change;

/// So many passes cost less than the index.
const FREE_PASSES: usize = 8;

/// The current text from one flush to the next. It is put together only if that is asked for.
pub struct Current<'c> {
    setting: &'c Setting<'c>,
    copy: &'c OnceCell<Cow<'c, [u8]>>,
    expected: &'c [Texts<'c>],
    whole: Option<Resolver<'c>>,
}

impl<'c> Current<'c> {
    pub fn new(setting: &'c Setting<'c>, copy: &'c OnceCell<Cow<'c, [u8]>>, expected: &'c [Texts<'c>]) -> Self {
        Self { setting, copy, expected, whole: None }
    }

    pub fn is_whole(&self) -> bool {
        self.whole.is_some()
    }

    pub fn whole(&mut self, ledger: &Ledger<'c>) -> &mut Resolver<'c> {
        self.whole.get_or_insert_with(|| {
            let text = self.copy.get_or_init(|| ledger.text().read(0..ledger.text().len()));
            Resolver::new(self.setting, text, self.expected, self.setting.vetted.request.order == Order::Sequential)
        })
    }
}

/// Turns to abridged texts once a batch has shown that it needs many.
pub struct Shortcut<'a> {
    tasks: &'a [Task<'a>],
    texts: &'a [Texts<'a>],
    passes: usize,
    sightings: Option<Sightings>,
}

impl<'a> Shortcut<'a> {
    pub fn new(tasks: &'a [Task<'a>], texts: &'a [Texts<'a>]) -> Self {
        Self { tasks, texts, passes: 0, sightings: None }
    }

    /// Takes note of the `steps` that `ledger` has just flushed.
    pub fn follow(&mut self, ledger: &Ledger, steps: &[Change]) {
        if let Some(sightings) = &mut self.sightings {
            sightings.scan(ledger.text(), steps.iter().map(|step| step.new.clone()));
        }
    }

    /// Resolves `task` against the current text, unless that takes the whole of it.
    pub fn resolve(
        &mut self,
        as_read: &Resolver<'a>,
        ledger: &Ledger<'a>,
        task: &Task,
        texts: &Texts,
    ) -> Option<Result<Found, Miss>> {
        if let Some(found) = at_its_lines(as_read.setting(), ledger.text(), task, texts) {
            return Some(Ok(found));
        }
        if !is_local(as_read, task, texts) {
            return None;
        }
        if self.passes < FREE_PASSES {
            self.passes += 1;
            return None;
        }
        let sightings = self.sightings.get_or_insert_with(|| {
            let to_come = self.tasks.iter().zip(self.texts).filter(|(later, _)| later.index >= task.index);
            let quoted = to_come.filter(|(task, _)| task.kind() == Kind::Quoted);
            let mut sightings =
                Sightings::new(quoted.flat_map(|(task, (old, new))| task.landmarks().chain([&**old, new])));
            sightings.scan(ledger.text(), ledger.history().changes().map(|(change, _)| change.new));
            sightings
        });
        Abridger { as_read, sightings, ledger }.resolve(task, texts)
    }
}
