//! Substring search that stays linear for many needles and for repetitive text.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use memchr::memmem::Finder;

use crate::parallel;

// Costs, in bytes that a search for one needle gets through in the same time.
const PASS_COST_PER_BYTE: usize = 16;
const BUILD_COST_PER_BYTE: usize = 600;
const USUAL_NEEDLE_BYTES: usize = 64;
/// A longer needle is quicker to search for than to compile.
const LONGEST_COMPILED_NEEDLE: usize = 1024;
/// What one core takes at a time of a pass for many needles.
const PASS_PIECE_BYTES: usize = 256 << 10;

/// Remembers where needles are in one text.
#[derive(Default)]
pub struct Search {
    found: RefCell<HashMap<Vec<u8>, Rc<[u32]>>>,
    scans: Cell<usize>,
    has_made_pass: Cell<bool>,
}

impl Search {
    /// Every start of `needle` in `text`, overlapping ones too.
    ///
    /// Once single scans have cost a fair part of one pass for all `expected` needles, that pass
    /// is made, and later calls are look-ups.
    pub fn starts<N: AsRef<[u8]>>(&self, text: &[u8], needle: &[u8], expected: impl Iterator<Item = N>) -> Rc<[u32]> {
        let count = expected.size_hint().0;
        let pass_cost = text.len() * PASS_COST_PER_BYTE + count * USUAL_NEEDLE_BYTES * BUILD_COST_PER_BYTE;
        let is_worth_it = count * text.len() > pass_cost && self.scans.get() * text.len() >= pass_cost / 16;
        if is_worth_it && !self.has_made_pass.replace(true) {
            self.find_all(text, &expected.collect::<Vec<_>>());
        }
        if let Some(starts) = self.found.borrow().get(needle) {
            return starts.clone();
        }
        self.scans.set(self.scans.get() + 1);
        let starts: Rc<[u32]> = occurrences(text, needle).map(|at| at as u32).collect();
        if starts.len() > 1 {
            self.found.borrow_mut().insert(needle.to_vec(), starts.clone());
        }
        starts
    }

    fn find_all(&self, text: &[u8], needles: &[impl AsRef<[u8]>]) {
        let compiled = |needle: &&[u8]| (1..=LONGEST_COMPILED_NEEDLE).contains(&needle.len());
        let mut needles: Vec<&[u8]> = needles.iter().map(AsRef::as_ref).filter(compiled).collect();
        needles.sort_unstable();
        needles.dedup();
        let bytes: usize = needles.iter().map(|needle| needle.len()).sum();
        // A full table is the fastest to run, and the slowest to build.
        let kind = if bytes * 200 < text.len() { AhoCorasickKind::DFA } else { AhoCorasickKind::ContiguousNFA };
        let Ok(automaton) = AhoCorasick::builder().kind(Some(kind)).prefilter(false).build(&needles) else {
            return;
        };
        let hits_from = |&first: &usize| {
            let reach = &text[first..text.len().min(first + PASS_PIECE_BYTES + automaton.max_pattern_len())];
            let hits = automaton.find_overlapping_iter(reach).filter(|hit| hit.start() < PASS_PIECE_BYTES);
            hits.map(|hit| (hit.pattern(), (first + hit.start()) as u32)).collect::<Vec<_>>()
        };
        let pieces: Vec<_> = (0..text.len()).step_by(PASS_PIECE_BYTES).collect();
        let mut starts = vec![Vec::new(); needles.len()];
        for (needle, start) in parallel::map_heavy(&pieces, text.len(), hits_from).into_iter().flatten() {
            starts[needle.as_usize()].push(start);
        }
        self.found
            .borrow_mut()
            .extend(needles.into_iter().zip(starts).map(|(needle, starts)| (needle.to_vec(), starts.into())));
    }
}

/// Every start of `needle` in `text`, overlapping ones too.
pub fn occurrences<'a>(text: &'a [u8], needle: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    let finder = Finder::new(needle);
    let mut last: Option<usize> = None;
    let mut period = 0;
    std::iter::from_fn(move || {
        let next = match last {
            None if needle.is_empty() => return None,
            None => finder.find(text)?,
            // In a run of overlapping matches, only the bytes that the next one adds are compared.
            Some(at) if period > 0 && text[at + needle.len()..].starts_with(&needle[needle.len() - period..]) => {
                at + period
            }
            Some(at) => {
                let step = 1 + finder.find(&text[at + 1..])?;
                period = if step * 2 <= needle.len() { step } else { 0 };
                at + step
            }
        };
        last = Some(next);
        last
    })
}
