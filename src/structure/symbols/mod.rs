//! `replace_symbol` and `within` by symbol or `#id`.
//!
//! Invariant: of what leads up to the old definition, each kind (comments, doc comments,
//! decorators, `export`) stays unless the new text has that kind too.

mod doubts;
mod indent;
mod languages;
mod lead;
mod names;
mod outline;

use std::collections::HashSet;
use std::ops::Range;

use self::indent::{Fit, Written};
pub use self::languages::Language;
use self::lead::{Lead, piece_before};
pub use self::outline::Outline;
use self::outline::{Part, Role, Symbol};
use super::Resolved;
use super::lines::{is_blank, skip, skip_back};
use super::wording::{pick, quoted};
use crate::model::{Code, Refusal};
use crate::text::Splice;

pub fn replace(
    old: &Outline,
    wanted: &str,
    new_text: &str,
    occurrence: Option<usize>,
    is_edited_too: &dyn Fn(&str) -> bool,
) -> Result<Resolved, Refusal> {
    let symbol = choose(old, wanted, occurrence)?;
    let lead = Lead::giving_way_to(new_text, old, symbol);
    let written = Written { outline: old, span: lead.core.min(symbol.span.end)..symbol.span.end };
    let refuse = |message: String| Refusal::new(Code::Conflict, message).at([old.lines.number(symbol.span.start)]);
    if let Some(cause) = doubts::unclear_end(symbol, &written) {
        return Err(refuse(format!(
            "where {} ends is unclear, since {cause}; use `replace_lines` or `old_text`",
            quoted(wanted)
        )));
    }
    let new_text = new_text.replace("\r\n", "\n");
    let new_text = new_text.trim_end();
    if new_text.is_empty() && parts_its_neighbours(old, symbol, lead.start()) {
        return Err(refuse(format!(
            "without {}, the statement above it would run on; end that with `;` first",
            quoted(wanted)
        )));
    }
    if let Some(other) = symbol.companion.as_ref().filter(|other| !doubts::has_word(new_text.as_bytes(), other)) {
        return Err(refuse(format!("the same statement defines {}; send that too, or use `old_text`", quoted(other))));
    }
    let (splice, note) = if new_text.is_empty() {
        (Splice::new(deletion(old, lead.start()..symbol.span.end), ""), None)
    } else {
        in_context(old.language, new_text, |new, span| match doubts::misfit(old, symbol, new, &span, is_edited_too) {
            Some(message) => Err(refuse(message)),
            None => Ok(rewrite(symbol, &lead, &written, new, span)),
        })??
    };
    let changes = old.text[splice.range.clone()] != splice.text;
    Ok(Resolved { splices: changes.then_some(splice).into_iter().collect(), note })
}

fn choose<'o>(old: &'o Outline, wanted: &str, occurrence: Option<usize>) -> Result<&'o Symbol, Refusal> {
    let mut found = old.find(wanted)?;
    // A type's name means the type itself, and its `impl` blocks only if it is not defined here.
    let is_block = |&index: &usize| old.symbols[index].role == Role::Implementation;
    if !found.iter().all(is_block) {
        found.retain(|index| !is_block(index));
    }
    let describe = |&index: &usize| {
        let name = Some(old.name_of(index)).filter(|name| name != wanted);
        (old.lines.number(old.symbols[index].span.start), name)
    };
    let subject = || format!("{} is defined", quoted(wanted));
    Ok(&old.symbols[*pick(&found, occurrence, subject, describe)?])
}

/// Parses `text` in the first context where it has no error, or else alone, and hands `then` the
/// outline and the place of `text` in it.
fn in_context<T>(
    language: &'static Language,
    text: &str,
    then: impl FnOnce(&Outline, Range<usize>) -> T,
) -> Result<T, Refusal> {
    let place = |before: &str| before.len() + text.len() - text.trim_start().len()..before.len() + text.len();
    let alone = Outline::parse(language, text.as_bytes())?;
    // A method can parse alone as a call and a block.
    if alone.has_errors || !alone.symbols.iter().any(|s| s.parent.is_none()) {
        for (before, after) in language.contexts {
            let wrapped = format!("{before}{text}{after}");
            let outline = Outline::parse(language, wrapped.as_bytes())?;
            if !outline.has_errors {
                return Ok(then(&outline, place(before)));
            }
        }
    }
    Ok(then(&alone, place("")))
}

/// The splice that puts `span` of `new` in the place of `symbol`.
fn rewrite<'t>(
    symbol: &Symbol,
    old_lead: &Lead,
    old: &Written<'_, 't>,
    new: &Outline<'t>,
    span: Range<usize>,
) -> (Splice, Option<String>) {
    // Helpers may come first in the new text, and what stays belongs to the symbol, not to them.
    let inside = || new.symbols.iter().filter(|other| other.span.start >= span.start);
    let top = inside().next().map(|first| first.parent);
    let outermost = || inside().filter(|other| Some(other.parent) == top);
    let decorated =
        || outermost().map(|other| Lead::of(new, other)).find(|lead| old_lead.has_decorator() && lead.has_decorator());
    let heir =
        outermost().find(|other| other.name == symbol.name).map(|namesake| Lead::of(new, namesake)).or_else(decorated);
    let first_lead = Lead::starting_at(new, span.start);
    let new_lead = match heir {
        Some(lead) if lead.core != first_lead.core && lead.start() > span.start => lead,
        _ => first_lead,
    };
    let core = new_lead.core.min(span.end)..span.end;
    let fit = Fit::new(&Written { outline: new, span: core.clone() }, span.start, old);

    let mut text = fit.apply(span.start..new_lead.start());
    let resent: HashSet<Part> = new_lead.pieces.iter().map(|&(part, _)| part).collect();
    let untouched = match new_lead.pieces.first() {
        _ if !text.is_empty() => 0,
        None => old_lead.pieces.len(),
        Some(&(first, _)) => {
            let replaced = old_lead.pieces.iter().position(|&(part, _)| resent.contains(&part));
            replaced.filter(|&at| old_lead.pieces[at].0 == first).unwrap_or(0)
        }
    };
    let touched = &old_lead.pieces[untouched..];
    let mut kept = touched.iter().filter(|&&(part, _)| !resent.contains(&part)).peekable();
    for (part, piece) in &new_lead.pieces {
        while let Some((_, piece)) = kept.next_if(|(old_part, _)| old_part < part) {
            text.extend(&old.outline.text[piece.clone()]);
        }
        text.extend(fit.apply(piece.start..piece.end.min(span.end)));
    }
    kept.for_each(|(_, piece)| text.extend(&old.outline.text[piece.clone()]));
    text.extend(fit.apply(core));

    let start = touched.first().map_or(old.span.start, |(_, piece)| piece.start);
    let end = ending(old, new.comment_around(span.end - 1), new, &mut text);
    let note = doubts::loss(symbol, old, old_lead, new, &new_lead, &text);
    (Splice::new(start..end, text), note)
}

/// Where the old text ends, once it includes a separator or a comment that `text` repeats.
fn ending(old: &Written, comment: Option<Range<usize>>, new: &Outline, text: &mut Vec<u8>) -> usize {
    let (file, lines) = (old.outline.text, &old.outline.lines);
    let mut end = old.span.end;
    let code = comment.as_ref().map_or(&text[..], |comment| &new.text[..comment.start]).trim_ascii_end();
    if file.get(end).is_some_and(|next| b",;".contains(next) && code.last() == Some(next)) {
        end += 1;
    }
    // Without its `;`, a statement runs on into a line that starts like this.
    if file[..end].ends_with(b";") && !code.ends_with(b";") && runs_on_at(old.outline, end) {
        let before_comment = &text[..text.len().saturating_sub(comment.as_ref().map_or(0, Range::len))];
        text.insert(before_comment.trim_ascii_end().len(), b';');
    }
    let after = skip(file, end, is_blank);
    if comment.is_none() || after == lines.end(end) {
        return end;
    }
    match old.outline.comment_around(after) {
        Some(old_comment) if lines.is_one_line(&old_comment) => old_comment.end,
        _ => {
            // The rest of the old line must not become part of the new comment.
            text.push(b'\n');
            text.extend(lines.indent(old.span.start).as_bytes());
            after
        }
    }
}

/// Whether only `symbol`, whose lead starts at `start`, keeps the code above it from the code below.
fn parts_its_neighbours(outline: &Outline, symbol: &Symbol, mut start: usize) -> bool {
    while let Some((_, comment)) = piece_before(outline, start).filter(|(part, _)| part.is_comment()) {
        start = comment.start;
    }
    // Among members, a brace ends a method. Among statements, it may end a value.
    let closers: &[u8] = if symbol.parent.is_some() { b";{,}" } else { b";" };
    outline.text[..start].trim_ascii_end().last().is_some_and(|last| !closers.contains(last))
        && runs_on_at(outline, symbol.span.end)
}

/// Whether the first code from `offset` on would continue a statement that has no `;`.
fn runs_on_at(outline: &Outline, mut offset: usize) -> bool {
    loop {
        offset = skip(outline.text, offset, |byte| byte.is_ascii_whitespace());
        match outline.comment_around(offset) {
            Some(comment) => offset = comment.end,
            None => return outline.text.get(offset).is_some_and(|first| outline.language.run_ons.contains(first)),
        }
    }
}

/// What goes with a definition that is deleted: its lines, and one of the two gaps around them.
fn deletion(old: &Outline, span: Range<usize>) -> Range<usize> {
    let (lines, wide) = (&old.lines, old.lines.widened(span.clone()));
    if !lines.is_first(span.start) || !old.text[..wide.end].ends_with(b"\n") {
        return span.start..wide.end.min(lines.end(span.end));
    }
    let is_space = |byte: u8| byte.is_ascii_whitespace();
    let next = skip(old.text, wide.end, is_space);
    let is_last = next == old.text.len() || lines.indent(next).len() < lines.indent(span.start).len();
    match skip_back(old.text, wide.start, is_space) {
        previous if is_last && previous > 0 => lines.next(previous)..wide.end,
        _ => wide.start..lines.start(next).max(wide.end),
    }
}
