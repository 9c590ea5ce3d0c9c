//! Counts the lines of a text that is in pieces.
//!
//! Invariant: it has a twin of each piece, in the same order, whose weight is that piece's newlines.

use std::collections::HashMap;
use std::ops::Range;

use super::pieces::Id;
use super::tally::{Handle, Tally};

#[derive(Default)]
pub struct LineIndex {
    /// The id of every newline that was read or written, in ascending order.
    newlines: Vec<u32>,
    /// Each piece, as a range of `newlines`.
    order: Tally<Range<usize>>,
    twins: HashMap<Handle, Handle>,
}

impl LineIndex {
    /// Takes in `bytes`, whose ids start at `first` and follow all earlier ones.
    pub fn learn(&mut self, first: Id, bytes: &[u8]) {
        self.newlines.extend(memchr::memchr_iter(b'\n', bytes).map(|at| (first + at) as u32));
    }

    /// Notes that `piece`, which has `ids`, is now before `next` or else last.
    pub fn insert(&mut self, piece: Handle, next: Option<Handle>, ids: &Range<Id>) {
        let newlines = self.below(ids.start)..self.below(ids.end);
        let twin = self.order.insert(next.map(|next| self.twins[&next]), newlines.clone(), newlines.len() as isize);
        self.twins.insert(piece, twin);
    }

    pub fn shorten(&mut self, piece: Handle, ids: &Range<Id>) {
        let newlines = self.below(ids.start)..self.below(ids.end);
        self.order.replace(self.twins[&piece], newlines.clone(), newlines.len() as isize);
    }

    pub fn remove(&mut self, piece: Handle) {
        self.twins.remove(&piece).into_iter().for_each(|twin| self.order.remove(twin));
    }

    /// The newline that has `count` others before it in the text.
    pub fn newline(&self, count: usize) -> Option<Id> {
        let [_, holder] = self.order.seek(|twin| twin.before as usize + twin.item.len() <= count);
        holder.map(|twin| self.newlines[twin.item.start + count - twin.before as usize] as Id)
    }

    /// How many newlines of the text come before `byte` of `piece`, or how many there are.
    pub fn newlines_before(&self, byte: Option<(Handle, Id)>) -> usize {
        byte.map_or(self.order.weight() as usize, |(piece, id)| {
            let twin = self.order.get(self.twins[&piece]);
            twin.before as usize + self.below(id) - twin.item.start
        })
    }

    fn below(&self, id: Id) -> usize {
        self.newlines.partition_point(|&newline| (newline as Id) < id)
    }
}
