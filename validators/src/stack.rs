//! Keeps recursive parsers from overflowing the stack, and their panics from escaping.
//!
//! Invariant: a parser recurses at most once for each token, so it runs with that much stack. That
//! bound needs no knowledge of the language. The stack is address space, untouched unless the text
//! really is deep, and is mapped only when the thread's own is too small.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::{Problem, brackets};

/// A thread with this much stack validates ordinary files without mapping another.
pub const WORKER_STACK_BYTES: usize = 64 << 20;

/// The deepest nesting of a format whose parser does not recurse.
pub(crate) const MAX_NESTING: usize = 4096;
/// The deepest nesting for a parser that does. Some take quadratic time in it.
const MAX_RECURSIVE_NESTING: usize = 1024;

/// The largest stack to ask for, and the one to settle for under a cap on address space.
const STACK_LIMITS: [usize; 2] = [1 << 30, 32 << 20];
/// Room for the frames that do not repeat, and for parsers that limit their own depth.
const BASE_STACK_BYTES: usize = 256 << 10;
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

/// Runs a parser that limits its own depth.
pub(crate) fn with_base_stack<T>(job: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(BUILD_FACTOR * BASE_STACK_BYTES, BUILD_FACTOR * BASE_STACK_BYTES, job)
}

pub(crate) fn guard<T>(text: &[u8], stack_per_token: usize, job: impl FnOnce() -> T) -> Result<T, Problem> {
    // Even to ask how much stack is left takes a look at `/proc`.
    if stack_per_token == 0 {
        return catch_quietly(job).ok_or_else(Problem::parser_failed);
    }
    let mut job = Some(job);
    for limit in STACK_LIMITS {
        let needed = BUILD_FACTOR * BASE_STACK_BYTES + stack_for(text, BUILD_FACTOR * stack_per_token, limit)?;
        match catch_quietly(|| stacker::maybe_grow(needed, needed, || job.take().map(|job| job()))) {
            Some(Some(result)) => return Ok(result),
            _ if job.is_some() => {} // The stack could not be mapped.
            _ => break,
        }
    }
    Err(Problem::parser_failed())
}

fn stack_for(text: &[u8], per_token: usize, limit: usize) -> Result<usize, Problem> {
    let (tokens, nesting) = measure(text);
    let bound = tokens.saturating_mul(per_token);
    if bound > limit || nesting > MAX_RECURSIVE_NESTING / 2 {
        // Too many tokens to assume the worst, so see how deep they go.
        brackets::check_depth(text, MAX_RECURSIVE_NESTING, limit / per_token).map_err(Problem::too_deep)?;
    }
    Ok(bound.min(limit))
}

/// An upper bound on the tokens and a rough depth of brackets, in a loop that can be vectorised.
fn measure(text: &[u8]) -> (usize, usize) {
    const CHUNK: usize = 224;
    let is_letter = |b: u8| ((b | 0x20).wrapping_sub(b'a') < 26) | (b == b'_') | (b >= 0x80);
    let (mut tokens, mut depth, mut deepest) = (1, 0_usize, 0);
    for (before, chunk) in text.chunks(CHUNK).zip(text.get(1..).unwrap_or_default().chunks(CHUNK)) {
        let (mut starts, mut opens, mut closes) = (0_u8, 0_u8, 0_u8);
        for (&previous, &b) in before.iter().zip(chunk) {
            starts += u8::from((b > b' ') & !(is_letter(previous) & is_letter(b)));
            opens += u8::from((b == b'(') | (b | 0x20 == b'{'));
            closes += u8::from((b == b')') | (b | 0x20 == b'}'));
        }
        tokens += usize::from(starts);
        depth = (depth + usize::from(opens)).saturating_sub(usize::from(closes));
        deepest = deepest.max(depth);
    }
    (tokens, deepest)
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
