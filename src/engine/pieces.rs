//! The current text, as pieces of the one that was read and of what was written since.
//!
//! A splice copies only its own bytes. Each byte has an id that no splice changes, so a place can
//! be remembered at no cost to later edits.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;

use super::line_index::LineIndex;
use super::tally::{Entry, Handle, Tally};
use crate::text::{Change, Splice, spliced};

/// About what it takes to keep track of one.
const BYTES_PER_SPLICE: usize = 256;

/// An offset into the text that was read followed by all that was written.
pub type Id = usize;

/// A range that follows the text: its first byte, unless that is past the end, and its last,
/// unless that is before the start.
#[derive(Clone, Copy)]
pub struct Bookmark(Option<Id>, Option<Id>);

/// A piece that is gone, and what took its place.
struct Replaced {
    first: Id,
    starts_splice: bool,
    heir: Bookmark,
}

/// Where the ranges that began or ended with some byte do so now.
#[derive(Clone, Copy)]
struct Fate {
    start: usize,
    end: usize,
    /// Where an empty range before the byte ends. It stays after what is inserted there.
    least_end: usize,
}

pub struct Pieces<'a> {
    as_read: &'a [u8],
    written: Vec<u8>,
    order: Tally<Range<Id>>,
    by_first_id: BTreeMap<Id, Handle>,
    /// Oldest first.
    replaced: Vec<Replaced>,
    is_as_read: bool,
    lines: OnceCell<LineIndex>,
}

impl<'a> Pieces<'a> {
    pub fn new(as_read: &'a [u8]) -> Self {
        let (written, order, by_first_id, replaced, lines) = Default::default();
        let mut pieces = Self { as_read, written, order, by_first_id, replaced, is_as_read: true, lines };
        pieces.insert(None, 0..as_read.len());
        pieces
    }

    pub fn len(&self) -> usize {
        self.order.weight() as usize
    }

    pub fn read(&self, range: Range<usize>) -> Cow<'a, [u8]> {
        if self.is_as_read {
            return Cow::Borrowed(&self.as_read[range]);
        }
        let mut bytes = Vec::with_capacity(range.len());
        for Entry { before, item: ids, .. } in self.order.onward(self.holder(range.start)) {
            let first = ids.start + range.start.saturating_sub(before as usize);
            let source = match first.checked_sub(self.as_read.len()) {
                Some(offset) => &self.written[offset..],
                None => &self.as_read[first..],
            };
            bytes.extend_from_slice(&source[..(ids.end - first).min(range.len() - bytes.len())]);
            if bytes.len() == range.len() {
                break;
            }
        }
        Cow::Owned(bytes)
    }

    /// `range` with some text on each side: enough for `suffices`, or all that there is.
    pub fn widen(&self, range: Range<usize>, guess: usize, suffices: impl Fn(&[u8]) -> bool) -> Range<usize> {
        let grow = |room: usize, side: &dyn Fn(usize) -> Range<usize>| {
            let mut size = guess.max(1);
            while size < room && !suffices(&self.read(side(size))) {
                size *= 2;
            }
            size.min(room)
        };
        range.start - grow(range.start, &|size| range.start - size..range.start)
            ..range.end + grow(self.len() - range.end, &|size| range.end..range.end + size)
    }

    /// Where `line` starts, or the end of the text for a line past it.
    pub fn line_start(&self, line: usize) -> usize {
        let Some(above) = line.checked_sub(2) else { return 0 };
        self.lines().newline(above).and_then(|id| self.offset(id)).map_or(self.len(), |newline| newline + 1)
    }

    /// The first and last line that `range` touches.
    pub fn line_span(&self, range: &Range<usize>) -> [usize; 2] {
        [range.start, range.end.saturating_sub(1).max(range.start)]
            .map(|at| 1 + self.lines().newlines_before(self.byte(at)))
    }

    fn lines(&self) -> &LineIndex {
        self.lines.get_or_init(|| {
            let mut lines = LineIndex::default();
            lines.learn(0, self.as_read);
            lines.learn(self.as_read.len(), &self.written);
            self.order.onward(self.holder(0)).for_each(|piece| lines.insert(piece.handle, None, piece.item));
            lines
        })
    }

    pub fn id(&self, offset: usize) -> Option<Id> {
        self.byte(offset).map(|(_, id)| id)
    }

    /// The piece that holds `offset`, and the id of the byte there.
    fn byte(&self, offset: usize) -> Option<(Handle, Id)> {
        self.holder(offset).map(|piece| (piece.handle, piece.item.start + offset - piece.before as usize))
    }

    /// Where a byte is, unless it is gone.
    pub fn offset(&self, id: Id) -> Option<usize> {
        let piece = self.order.get(*self.by_first_id.range(..=id).next_back()?.1);
        piece.item.contains(&id).then(|| piece.before as usize + id - piece.item.start)
    }

    pub fn bookmark(&self, range: &Range<usize>) -> Bookmark {
        Bookmark(self.id(range.start), range.end.checked_sub(1).and_then(|last| self.id(last)))
    }

    /// Tells where bookmarks are now. An end that a splice took in moves out to the edge of its text.
    pub fn locator(&self) -> impl Fn(Bookmark) -> Range<usize> {
        let locate = |gone: &BTreeMap<Id, (bool, Fate)>, Bookmark(first, last)| {
            let fate = |id| match (self.offset(id), gone.range(..=id).next_back()) {
                (Some(offset), _) => Fate { start: offset, end: offset + 1, least_end: offset },
                (None, Some((&first, &(true, fate)))) if first == id => fate,
                (None, Some((_, &(_, fate)))) => Fate { least_end: fate.least_end.max(fate.end), ..fate },
                (None, None) => unreachable!("a byte is there or was replaced"),
            };
            let past_the_end = Fate { start: self.len(), end: 0, least_end: self.len() };
            Fate { end: last.map_or(0, |id| fate(id).end), ..first.map_or(past_the_end, fate) }
        };
        let mut gone = BTreeMap::new();
        // An heir is still there or went later, so from the newest back each is known in time.
        for &Replaced { first, starts_splice, heir } in self.replaced.iter().rev() {
            gone.insert(first, (starts_splice, locate(&gone, heir)));
        }
        move |bookmark| {
            let Fate { start, end, least_end } = locate(&gone, bookmark);
            start..end.max(least_end)
        }
    }

    /// Puts `splices` in. `steps` says where each ends up.
    pub fn splice(&mut self, splices: &[Splice], steps: &[Change]) {
        // No byte is known by its id before the first splices, so many of them can make one piece.
        if std::mem::take(&mut self.is_as_read) && splices.len() * BYTES_PER_SPLICE > self.as_read.len() {
            (self.written, self.order, self.by_first_id) =
                (spliced(self.as_read, splices.iter()), Tally::default(), BTreeMap::new());
            self.lines.take();
            return self.insert(None, self.as_read.len()..self.as_read.len() + self.written.len());
        }
        let mut gone = Vec::new();
        for (splice, step) in splices.iter().zip(steps) {
            self.cut(step.new.start);
            let next = self.cut(step.new.start + step.old.len());
            let earlier = gone.len();
            while let Some(piece) = self.holder(step.new.start).filter(|piece| Some(piece.handle) != next) {
                let (first, handle) = (piece.item.start, piece.handle);
                self.order.remove(handle);
                self.by_first_id.remove(&first);
                self.keep_lines(|lines| lines.remove(handle));
                gone.push((first, gone.len() == earlier, &step.new));
            }
            let first = self.as_read.len() + self.written.len();
            self.written.extend_from_slice(&splice.text);
            self.keep_lines(|lines| lines.learn(first, &splice.text));
            self.insert(next, first..first + splice.text.len());
        }
        for (first, starts_splice, place) in gone {
            self.replaced.push(Replaced { first, starts_splice, heir: self.bookmark(place) });
        }
    }

    fn holder(&self, offset: usize) -> Option<Entry<'_, Range<Id>>> {
        let [_, holder] = self.order.seek(|piece| piece.before as usize + piece.item.len() <= offset);
        holder
    }

    /// Makes a piece start at `offset`, unless that is the end.
    fn cut(&mut self, offset: usize) -> Option<Handle> {
        let Entry { handle, before, item } = self.holder(offset)?;
        let (ids, middle) = (item.clone(), item.start + offset - before as usize);
        if middle > ids.start {
            self.order.replace(handle, middle..ids.end, (ids.end - middle) as isize);
            self.by_first_id.insert(middle, handle);
            self.keep_lines(|lines| lines.shorten(handle, &(middle..ids.end)));
            self.insert(Some(handle), ids.start..middle);
        }
        Some(handle)
    }

    fn insert(&mut self, next: Option<Handle>, ids: Range<Id>) {
        if !ids.is_empty() {
            let handle = self.order.insert(next, ids.clone(), ids.len() as isize);
            self.by_first_id.insert(ids.start, handle);
            self.keep_lines(|lines| lines.insert(handle, next, &ids));
        }
    }

    /// Lines are counted only once they have been asked about.
    fn keep_lines(&mut self, update: impl FnOnce(&mut LineIndex)) {
        if let Some(lines) = self.lines.get_mut() {
            update(lines);
        }
    }
}
