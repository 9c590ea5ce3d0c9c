//! The sizes past which input is refused.

/// The largest file that is edited or checked, in bytes.
pub const FILE_BYTES: usize = 256 << 20;
/// The largest request or patch, in bytes.
pub const REQUEST_BYTES: usize = 256 << 20;
/// The most operations in one request.
pub const OPERATIONS: usize = 100_000;
/// The most places that one operation may change.
pub const PLACES: usize = 2_000_000;
/// The largest compiled regular expression, in bytes.
pub const REGEX_BYTES: usize = 10 << 20;
/// The most text, in bytes, that the operations on one file may have parsed anew, or the same in other work.
pub const PARSED_BYTES: u64 = 4 << 30;
/// The largest `max_distance`.
pub const DISTANCE: usize = 32;

pub(crate) fn refuse_operations(count: usize) -> super::Result<()> {
    let too_many = || super::Error::Request(format!("it has over {OPERATIONS} operations; split the batch"));
    if count > OPERATIONS { Err(too_many()) } else { Ok(()) }
}
