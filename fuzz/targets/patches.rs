//! `FILE~PATCH`: any request or patch is an error, a refusal, or a change that undo takes back.
#![no_main]

use editgate_fuzz::{Scratch, parts};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut parts = parts(data);
    if let (Some(file), Some(Ok(input))) = (parts.next(), parts.next().map(editgate::patch::parse)) {
        Scratch::new("n.txt", file).round_trip(input);
    }
});
