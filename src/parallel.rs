//! Work on many files at once.

use std::sync::LazyLock;

use editgate_validators::WORKER_STACK_BYTES;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Less work than this is done on the calling thread, which spares most commands the start of a pool.
const WORTH_A_POOL_ITEMS: usize = 4;
const WORTH_A_POOL_BYTES: usize = 128 << 10;

/// Large stacks spare the parsers one of their own for each file. They are only address space, but
/// a sandbox may limit that, or threads altogether.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let roomy = ThreadPoolBuilder::new().stack_size(WORKER_STACK_BYTES).build();
    roomy.or_else(|_| ThreadPoolBuilder::new().build()).ok()
});

/// `job` of each item, in the order of the items.
pub fn map<'a, T: Sync, R: Send>(items: &'a [T], job: impl Fn(&'a T) -> R + Send + Sync) -> Vec<R> {
    map_heavy(items, 0, job)
}

/// Like `map`, for items that are known to hold `bytes` in all.
pub fn map_heavy<'a, T: Sync, R: Send>(items: &'a [T], bytes: usize, job: impl Fn(&'a T) -> R + Send + Sync) -> Vec<R> {
    let is_worth_it = items.len() >= if bytes < WORTH_A_POOL_BYTES { WORTH_A_POOL_ITEMS } else { 2 };
    match is_worth_it.then(|| POOL.as_ref()).flatten() {
        // Files differ too much in size to be dealt out in large lots.
        Some(pool) => pool.install(|| items.par_iter().with_max_len(items.len() / 2048 + 1).map(job).collect()),
        None => items.iter().map(job).collect(),
    }
}
