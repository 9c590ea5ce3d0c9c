//! Work on many files at once.

use rayon::prelude::*;

/// Fewer items than this are done on the calling thread, which spares most commands the start of
/// a thread pool.
const WORTH_A_POOL: usize = 4;

/// `job` of each item, in the order of the items.
pub fn map<'a, T: Sync, R: Send>(items: &'a [T], job: impl Fn(&'a T) -> R + Send + Sync) -> Vec<R> {
    if items.len() < WORTH_A_POOL {
        items.iter().map(job).collect()
    } else {
        items.par_iter().map(job).collect()
    }
}
