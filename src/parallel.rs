//! Work on many files at once.

use std::sync::LazyLock;

use editgate_validators::WORKER_STACK_BYTES;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Less work than this is done on the calling thread, which spares most commands the start of a pool.
const WORTH_A_POOL_ITEMS: usize = 4;
const WORTH_A_POOL_BYTES: usize = 128 << 10;
const HEAP_STEP_BYTES: usize = 4 << 20;

/// Large stacks spare the parsers one of their own for each file. They are only address space, but
/// a sandbox may limit that, or threads altogether.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let builder = || ThreadPoolBuilder::new().start_handler(|_| widen_heap());
    builder().stack_size(WORKER_STACK_BYTES).build().or_else(|_| builder().build()).ok()
});

/// The GNU allocator makes a system call for each file that a thread holds, and hands the memory
/// back after each batch, until it has seen a larger block freed. The first block here teaches it
/// that size, and the second grows this thread's heap by it. Neither is ever touched.
pub fn widen_heap() {
    (0..2).for_each(|_| drop(std::hint::black_box(Vec::<u8>::with_capacity(HEAP_STEP_BYTES))));
}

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
