//! Keeps recursive parsers from overflowing the stack, and their panics from escaping.
//!
//! Invariant: a parser recurses at most once for each token, so it runs with that much stack. That
//! bound needs no knowledge of the language. The stack is address space, untouched unless the text
//! really is deep, and is mapped only when the thread's own is too small.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::{Code, Problem, brackets};

/// A thread with this much stack validates ordinary files without mapping another.
pub const WORKER_STACK_BYTES: usize = 256 << 20;

/// No format may nest deeper.
pub(crate) const MAX_NESTING: usize = 4096;

const MAX_STACK_BYTES: usize = 1 << 30;
/// Room for the frames that do not repeat.
const BASE_STACK_BYTES: usize = 48 << 10;
/// Unoptimised frames are this much larger.
const BUILD_FACTOR: usize = if cfg!(debug_assertions) { 10 } else { 1 };
/// Enough for the usual recursive-descent parser or tree walk.
const DEFAULT_STACK_PER_TOKEN: usize = 2048;

/// Runs `job`, which may recurse as deeply as `text` nests or chains.
///
/// Whatever is deep must also be dropped inside `job`. The error is a `too_large` problem for a
/// text that is too deep, or an `unreadable` one if `job` panics.
pub fn with_stack_for<T: Send>(text: &[u8], job: impl FnOnce() -> T + Send) -> Result<T, Problem> {
    guard(text, DEFAULT_STACK_PER_TOKEN, job)
}

pub(crate) fn guard<T>(
    text: &[u8],
    stack_per_token: usize,
    job: impl FnOnce() -> T,
) -> Result<T, Problem> {
    let needed = match stack_per_token * BUILD_FACTOR {
        0 => 0,
        per_token => stack_needed(text, per_token)?,
    };
    let needed = needed + BASE_STACK_BYTES * BUILD_FACTOR;
    catch_quietly(|| stacker::maybe_grow(needed, needed, job))
        .ok_or_else(|| Problem::error(Code::Unreadable, 0..0, "the parser failed on this file"))
}

fn stack_needed(text: &[u8], per_token: usize) -> Result<usize, Problem> {
    let (tokens, openers) = count_tokens(text);
    let bound = tokens.saturating_mul(per_token);
    if bound > MAX_STACK_BYTES || openers > MAX_NESTING {
        // Too many tokens to assume the worst, so see how deep they go.
        brackets::check_depth(text, MAX_NESTING, MAX_STACK_BYTES / per_token)
            .map_err(Problem::too_deep)?;
    }
    Ok(bound.min(MAX_STACK_BYTES))
}

/// Upper bounds on the tokens and the opening brackets, in loops simple enough to be vectorised.
fn count_tokens(text: &[u8]) -> (usize, usize) {
    let is_letter = |b: u8| ((b | 0x20).wrapping_sub(b'a') < 26) | (b == b'_') | (b >= 0x80);
    let (mut tokens, mut openers) = (1, 1);
    for (before, chunk) in text.chunks(224).zip(text.get(1..).unwrap_or_default().chunks(224)) {
        let (mut starts, mut opens) = (0_u8, 0_u8);
        for (&previous, &b) in before.iter().zip(chunk) {
            starts += u8::from((b > b' ') & !(is_letter(previous) & is_letter(b)));
            opens += u8::from((b == b'(') | (b == b'[') | (b == b'{'));
        }
        tokens += usize::from(starts);
        openers += usize::from(opens);
    }
    (tokens, openers)
}

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
}

/// Runs `job`, and gives `None` without a word on stderr if it panics.
pub(crate) fn catch_quietly<T>(job: impl FnOnce() -> T) -> Option<T> {
    static SILENCER: Once = Once::new();
    SILENCER.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_CATCHING.get() {
                report(panic);
            }
        }));
    });
    let was_catching = IS_CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(job));
    IS_CATCHING.set(was_catching);
    result.ok()
}
