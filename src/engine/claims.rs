//! Pairs of splices that share no byte and still cannot both be meant.

use std::collections::HashMap;

use xxhash_rust::xxh3::xxh3_64;

use super::resolve::Found;
use crate::text::{Splice, starts_line};

/// What a splice does at an offset of the text that was read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Claim {
    DeletesLines,
    /// Words put at the start of a line would end up on the next one if that line were deleted.
    PrefixesLine,
    /// The same text at the same match is one edit sent twice.
    Inserts {
        anchor: usize,
        text: u64,
    },
}

#[derive(Default)]
pub struct Claims(HashMap<(usize, Claim), usize>);

impl Claims {
    /// The operation that `found`, which refers to the `text` that was read, contradicts.
    pub fn rival(&self, text: &[u8], found: &Found) -> Option<usize> {
        claims(text, found).find_map(|(offset, claim)| {
            let opposite = match claim {
                Claim::DeletesLines => Claim::PrefixesLine,
                Claim::PrefixesLine => Claim::DeletesLines,
                same => same,
            };
            self.0.get(&(offset, opposite)).copied()
        })
    }

    pub fn add(&mut self, text: &[u8], found: &Found, operation: usize) {
        self.0.extend(claims(text, found).map(|claim| (claim, operation)));
    }
}

fn claims<'a>(text: &'a [u8], found: &'a Found) -> impl Iterator<Item = (usize, Claim)> + 'a {
    let has_match = found.places.first().is_some_and(|place| !place.is_empty());
    found.splices.iter().flat_map(move |Splice { range, text: new }| {
        let starts_line = starts_line(text, range.start);
        let deletes = starts_line && new.is_empty() && text[range.clone()].ends_with(b"\n");
        let inserts = has_match && range.is_empty();
        let claims = [
            deletes.then_some(Claim::DeletesLines),
            (inserts && starts_line && !new.ends_with(b"\n")).then_some(Claim::PrefixesLine),
            inserts.then(|| Claim::Inserts { anchor: found.anchor, text: xxh3_64(new) }),
        ];
        claims.into_iter().flatten().map(|claim| (range.start, claim))
    })
}
