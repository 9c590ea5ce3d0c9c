//! `FORMAT FILE~KEY~VALUE~KEY~VALUE...`: a value that is not JSON stands for a removal.
#![no_main]

use editgate::{Action, Operation, Request};
use editgate_fuzz::{Scratch, parts};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&format, data)) = data.split_first() else { return };
    let name = ["a.json", "a.jsonc", "a.yaml", "a.toml"][usize::from(format & 3)];
    let [file, edits @ ..] = &parts(data).collect::<Vec<_>>()[..] else { return };
    let edit = |[key, value]: &[&[u8]; 2]| {
        let key = String::from_utf8_lossy(key).into_owned();
        let action = match serde_json::from_slice(value) {
            Ok(value) => Action::Set { key, value },
            Err(_) => Action::Remove { key },
        };
        Operation::new(name, action)
    };
    Scratch::new(name, file).round_trip(Request::new(edits.as_chunks().0.iter().map(edit)).into());
});
