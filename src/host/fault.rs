//! Lets the tests fail or crash a commit at any step. A release build has none of it.

use std::io;

/// Called before each step that changes the disk. In a debug build, `EDITGATE_FAULT=fail:N` makes
/// step N fail, `jam:N` every step from N on, and `crash:N` ends the process there.
#[cfg(debug_assertions)]
pub fn step() -> io::Result<()> {
    use std::sync::atomic::{AtomicUsize, Ordering};

    static STEPS: AtomicUsize = AtomicUsize::new(0);
    let Ok(fault) = std::env::var("EDITGATE_FAULT") else { return Ok(()) };
    let step = STEPS.fetch_add(1, Ordering::Relaxed);
    match fault.split_once(':').and_then(|(kind, at)| Some((kind, at.parse::<usize>().ok()?))) {
        Some(("crash", at)) if step == at => std::process::exit(137),
        Some(("fail", at)) if step == at => Err(io::Error::other("injected fault")),
        Some(("jam", at)) if step >= at => Err(io::Error::other("injected fault")),
        _ => Ok(()),
    }
}

#[cfg(not(debug_assertions))]
#[inline(always)]
pub fn step() -> io::Result<()> {
    Ok(())
}
