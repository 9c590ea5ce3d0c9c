//! What a new definition would do that its sender cannot have meant, or may not have.

use std::collections::HashSet;
use std::ops::Range;

use bstr::ByteSlice;

use super::indent::Written;
use super::lead::Lead;
use super::outline::{Outline, Part, Role, Symbol};
use crate::structure::wording::{listed, quoted};
use crate::text::words::{is_word, splits_word};

/// Why the parser may be wrong about where `symbol` ends.
pub fn unclear_end(symbol: &Symbol, written: &Written) -> Option<&'static str> {
    if symbol.role == Role::Element {
        let has_children = written.outline.text[symbol.span.clone()].iter().skip(1).any(|&byte| byte == b'<');
        return (symbol.is_unclosed && has_children).then_some("it has no end tag");
    }
    // The grammars reject some valid code, so an error alone is no reason to refuse.
    (written.outline.has_errors && !written.is_well_framed()).then_some("the file does not parse around it")
}

/// Why `span` of `new` is meant for another place than that of `symbol`.
pub fn misfit(
    old: &Outline,
    symbol: &Symbol,
    new: &Outline,
    span: &Range<usize>,
    is_edited_too: &dyn Fn(&str) -> bool,
) -> Option<String> {
    let sent: Vec<_> = new.symbols.iter().filter(|other| other.span.start >= span.start).collect();
    let (top, name) = (sent.first()?.parent, quoted(&symbol.name));
    let is_block = |symbol: &Symbol| symbol.role == Role::Implementation;
    let namesakes = || sent.iter().filter(|other| other.parent == top && other.name == symbol.name);
    let own = namesakes().find(|other| is_block(other) == is_block(symbol));
    if own.is_none() {
        if let Some(label) = namesakes().find_map(|block| block.labels.first()) {
            return Some(format!("{name} is the type, and new_text is a block of it; name that as {}", quoted(label)));
        }
        let holders = sent.iter().filter_map(|other| other.parent).filter(|&parent| Some(parent) != top);
        let owner = symbol.parent.map(|parent| &old.symbols[parent].name);
        if holders.map(|holder| &new.symbols[holder].name).any(|holder| Some(holder) == owner) {
            return Some(format!("new_text is what holds {name}; send {name} alone, or name what holds it"));
        }
        let has_decorator = |outline, symbol| Lead::of(outline, symbol).has_decorator();
        let heirs: Vec<_> = sent.iter().filter(|other| other.parent == top && !is_block(other)).collect();
        if heirs.len() > 1 && has_decorator(old, symbol) && !heirs.iter().any(|heir| has_decorator(new, heir)) {
            return Some(format!(
                "new_text has several definitions and none is {name}; send its decorators on the one that is to have them"
            ));
        }
    }
    let is_inside = |outer: &Symbol, inner: &Symbol| outer.span.contains(&inner.span.start);
    // Overloads share a name.
    let is_extra = |other: &&&Symbol| {
        other.role == Role::Definition
            && (other.name != symbol.name || is_block(symbol))
            && !own.is_some_and(|own| is_inside(own, other))
    };
    let extras: HashSet<_> = sent.iter().filter(is_extra).filter_map(|other| new.identity(top, other)).collect();
    if extras.is_empty() {
        return None;
    }
    let others = old.symbols.iter().filter(|other| !is_inside(symbol, other));
    // The branches of an `if` may each define the same names.
    let is_namesake = |other: &Symbol| other.parent == symbol.parent && other.name == symbol.name && !is_block(other);
    if !is_block(symbol) && others.clone().any(is_namesake) {
        return None;
    }
    let is_twin =
        |other: &&Symbol| old.identity(symbol.parent, other).is_some_and(|identity| extras.contains(&identity));
    let twin = others.filter(is_twin).find(|twin| !is_edited_too(&twin.name))?;
    let (twin, line) = (quoted(&twin.name), old.lines.number(twin.span.start));
    Some(format!("new_text also defines {twin}, which is at line {line}; replace each in an operation of its own"))
}

impl Outline<'_> {
    /// The word before the name of `symbol`, and the most exact names from it up to `owner`. Nothing if
    /// it is not below that, or has a decorator, which may be what lets it share its name.
    fn identity<'s>(&'s self, owner: Option<usize>, mut symbol: &'s Symbol) -> Option<Vec<&'s [u8]>> {
        let lead = Lead::of(self, symbol);
        let is_conditional = |name: &[u8]| !name.starts_with(b"#[") || name == b"#[cfg";
        let head = self
            .text
            .get(lead.core..symbol.span.end)
            .filter(|_| !names(self, &lead, Part::Decorator).any(is_conditional))?;
        let words = head.split(|&byte| !is_word(byte)).filter(|word| !word.is_empty());
        let mut path = vec![words.take_while(|word| *word != symbol.name.as_bytes()).last().unwrap_or_default()];
        loop {
            path.push(symbol.labels.first().unwrap_or(&symbol.name).as_bytes());
            if symbol.parent == owner {
                return Some(path);
            }
            symbol = &self.symbols[symbol.parent?];
        }
    }
}

/// What the new `text` loses, given what led up to the old definition and what leads up to the new.
pub fn loss(
    symbol: &Symbol,
    old: &Written,
    old_lead: &Lead,
    new: &Outline,
    new_lead: &Lead,
    text: &[u8],
) -> Option<String> {
    let mut dropped = Vec::new();
    for part in [Part::Decorator, Part::Export] {
        let mut sent: Vec<_> = names(new, new_lead, part).collect();
        let were_sent = !sent.is_empty();
        for name in names(old.outline, old_lead, part).filter(|_| were_sent) {
            match sent.iter().position(|other| *other == name) {
                Some(twin) => drop(sent.swap_remove(twin)),
                None => dropped.push(quoted(&name.to_str_lossy())),
            }
        }
    }
    if !dropped.is_empty() {
        return Some(format!("what was sent above it took the place of {}", listed(dropped.into_iter())));
    }
    let name = symbol.name.trim_start_matches('#');
    let is_lost = has_word(&old.outline.text[old.span.clone()], name) && !has_word(text, name);
    is_lost.then(|| format!("{} is no longer defined there", quoted(&symbol.name)))
}

pub fn has_word(text: &[u8], word: &str) -> bool {
    text.find_iter(word).any(|at| !splits_word(text, at) && !splits_word(text, at + word.len()))
}

/// Each `part` of `lead`, without its arguments.
fn names<'t>(outline: &Outline<'t>, lead: &Lead, part: Part) -> impl Iterator<Item = &'t [u8]> {
    let (text, pieces) = (outline.text, lead.pieces.iter().filter(move |(other, _)| *other == part));
    pieces
        .filter_map(move |(_, span)| Some(text[span.clone()].split(|byte| b"(=\n".contains(byte)).next()?.trim_ascii()))
}
