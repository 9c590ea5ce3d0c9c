//! The changes made to one text so far.
//!
//! There are three texts: the one that was read, the current one, and the one that the pending
//! splices will make of it. Most batches never need a current text other than the first, and so
//! cost one copy. Invariant: pending splices are disjoint, and so is the history.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::text::{Change, Splice, newlines};

/// Insertions at one offset go by where their match starts and then by arrival, before any
/// replacement that starts there.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    start: usize,
    removes: bool,
    anchor: usize,
    arrival: usize,
}

struct Pending {
    splice: Splice,
    operation: usize,
}

/// The stretch from an operation's first change to its last.
#[derive(Clone, Default)]
pub struct Span {
    /// In the text that was read.
    pub before: Range<usize>,
    /// In the current text.
    pub after: Range<usize>,
}

#[derive(Default)]
pub struct Ledger {
    pending: BTreeMap<Position, Pending>,
    /// How many lines they add.
    pending_newlines: isize,
    /// From the text that was read to the current one.
    history: Vec<Change>,
    /// The last operation to touch each change of the history.
    causes: Vec<usize>,
    spans: BTreeMap<usize, Span>,
}

/// Whether two changes touch the same bytes. An insertion does only inside the other.
pub fn intersect(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

impl Ledger {
    pub fn is_empty(&self) -> bool {
        self.pending.is_empty() && self.history.is_empty()
    }

    pub fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    /// The stretch from the first pending splice to the last, and how many lines they add.
    pub fn pending_lines(&self) -> Option<(Range<usize>, isize)> {
        let (first, last) = self.pending.first_key_value().zip(self.pending.last_key_value())?;
        Some((first.0.start..last.1.splice.range.end, self.pending_newlines))
    }

    /// Where a range of the text that was read is now, or the operation that changed it.
    pub fn forward(&self, range: &Range<usize>) -> Result<Range<usize>, usize> {
        let passed = self.history.partition_point(|change| change.old.end <= range.start);
        if self.history.get(passed).is_some_and(|next| intersect(&next.old, range)) {
            return Err(self.causes[passed]);
        }
        let start = passed
            .checked_sub(1)
            .map_or(range.start, |last| self.history[last].new.end + range.start - self.history[last].old.end);
        Ok(start..start + range.len())
    }

    /// Whether an earlier operation wrote any of this range of the current text.
    pub fn is_written(&self, range: &Range<usize>) -> bool {
        let passed = self.history.partition_point(|change| change.new.end <= range.start);
        self.history.get(passed).is_some_and(|next| intersect(&next.new, range))
    }

    /// An operation whose change, pending or not, touches this range of the text that was read.
    pub fn toucher(&self, range: &Range<usize>) -> Option<usize> {
        match self.forward(range) {
            Ok(range) => {
                self.near(&range).find(|other| intersect(&other.splice.range, &range)).map(|other| other.operation)
            }
            Err(operation) => Some(operation),
        }
    }

    /// The pending splices that can touch `range`.
    fn near(&self, range: &Range<usize>) -> impl Iterator<Item = &Pending> + use<'_> {
        let from = Position { start: range.start, ..Position::default() };
        let to = Position { start: range.end + 1, ..Position::default() };
        self.pending
            .range(..from)
            .next_back()
            .into_iter()
            .chain(self.pending.range(from..to))
            .map(|(_, pending)| pending)
    }

    /// Adds splices of the current `text` that collide with none.
    pub fn add(&mut self, text: &[u8], operation: usize, anchor: usize, splices: Vec<Splice>) {
        for splice in splices {
            self.pending_newlines += newlines(&splice.text) as isize - newlines(&text[splice.range.clone()]) as isize;
            let position = Position {
                start: splice.range.start,
                removes: !splice.range.is_empty(),
                anchor,
                arrival: self.pending.len(),
            };
            self.pending.insert(position, Pending { splice, operation });
        }
    }

    /// What `range` of the current `text` will be once the pending splices are in.
    /// Also gives where in that the splices that start at `focus` are.
    pub fn preview(&self, text: &[u8], range: Range<usize>, focus: usize) -> (Vec<u8>, Range<usize>) {
        let (mut preview, mut focused, mut copied) = (Vec::new(), None, range.start);
        for Pending { splice, .. } in self.near(&range).filter(|other| other.splice.range.end >= range.start) {
            preview.extend(&text[copied.min(splice.range.start)..splice.range.start]);
            let start = preview.len();
            preview.extend(&splice.text);
            if splice.range.start == focus {
                focused.get_or_insert(start..start).end = preview.len();
            }
            copied = splice.range.end;
        }
        preview.extend(&text[copied.min(range.end)..range.end]);
        (preview, focused.unwrap_or_default())
    }

    /// Takes the pending splices, in order. With them in, the current text is the new current text.
    pub fn flush(&mut self) -> Vec<Splice> {
        let pending = std::mem::take(&mut self.pending);
        self.pending_newlines = 0;

        let (mut removed, mut added) = (0, 0);
        let mut steps = Vec::with_capacity(pending.len());
        for Pending { splice, .. } in pending.values() {
            let start = splice.range.start + added - removed;
            steps.push(Change { old: splice.range.clone(), new: start..start + splice.text.len() });
            (removed, added) = (removed + splice.range.len(), added + splice.text.len());
        }
        let (splices, operations): (Vec<_>, Vec<_>) =
            pending.into_values().map(|pending| (pending.splice, pending.operation)).unzip();
        for span in self.spans.values_mut() {
            span.after = carry(&steps, &span.after, |step| (&step.old, &step.new));
        }
        for (step, &operation) in steps.iter().zip(&operations) {
            let before = carry(&self.history, &step.old, |change| (&change.new, &change.old));
            let span = self.spans.entry(operation).or_insert(Span { before: before.clone(), after: step.new.clone() });
            (span.before.end, span.after.end) = (before.end, step.new.end);
        }
        self.compose(&steps, &operations);
        splices
    }

    /// Joins the history with `steps`, which lead on from the current text.
    fn compose(&mut self, steps: &[Change], operations: &[usize]) {
        let mut earlier =
            std::mem::take(&mut self.history).into_iter().zip(std::mem::take(&mut self.causes)).peekable();
        let mut later = steps.iter().zip(operations).peekable();
        // How far the first and the next text are ahead of the current one, and how far in the
        // current one the last joined change reaches.
        let (mut back, mut ahead, mut reach) = (0, 0, 0_usize);
        loop {
            let key = |range: &Range<usize>| (range.start, range.end);
            let next_step = later.peek().map(|(step, _)| key(&step.old));
            let (shift_back, shift_ahead) = (back, ahead);
            let (range, cause) = if let Some((change, cause)) =
                earlier.next_if(|(change, _)| next_step.is_none_or(|step| key(&change.new) <= step))
            {
                back += change.old.len() as isize - change.new.len() as isize;
                (change.new, cause)
            } else if let Some((step, &cause)) = later.next() {
                ahead += step.new.len() as isize - step.old.len() as isize;
                (step.old.clone(), cause)
            } else {
                return;
            };
            if range.start >= reach {
                let [old, new] = [shift_back, shift_ahead].map(|shift| range.start.wrapping_add_signed(shift));
                self.history.push(Change { old: old..old, new: new..new });
                self.causes.push(cause);
            }
            reach = reach.max(range.end);
            if let (Some(joined), Some(last)) = (self.history.last_mut(), self.causes.last_mut()) {
                (joined.old.end, joined.new.end) = (reach.wrapping_add_signed(back), reach.wrapping_add_signed(ahead));
                *last = cause.max(*last);
            }
        }
    }

    /// The history, the cause of each of its changes, and the span of each operation.
    pub fn into_parts(self) -> (Vec<Change>, Vec<usize>, BTreeMap<usize, Span>) {
        (self.history, self.causes, self.spans)
    }
}

/// Carries `range` across `changes`, from the first of their `sides` to the second. An end that
/// lies inside a change moves out to its edge.
fn carry(
    changes: &[Change],
    range: &Range<usize>,
    sides: impl Fn(&Change) -> (&Range<usize>, &Range<usize>),
) -> Range<usize> {
    let past = |count: usize, offset: usize| match count.checked_sub(1).map(|last| sides(&changes[last])) {
        Some((from, to)) => to.end + offset.saturating_sub(from.end),
        None => offset,
    };
    let passed = changes.partition_point(|change| sides(change).0.end <= range.start);
    let inside = changes.get(passed).map(&sides).filter(|(from, _)| from.start < range.start);
    let start = inside.map_or_else(|| past(passed, range.start), |(_, to)| to.start);
    start..past(changes.partition_point(|change| sides(change).0.start < range.end), range.end).max(start)
}
