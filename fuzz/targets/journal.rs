//! Any bytes as a journal: reading, recovering and undoing it never panic, and never damage a file.
#![no_main]

use std::fs;

use editgate_fuzz::Scratch;

const BEFORE: &[u8] = b"{\"port\": 80}\n";
const AFTER: &[u8] = b"{\"port\": 8080}\n";

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let scratch = Scratch::new("a.json", AFTER);
    scratch.workspace.undo(None).unwrap();
    let folder = fs::read_dir(&scratch.state).unwrap().next().unwrap().unwrap().path();
    fs::write(folder.join("journal"), data).unwrap();
    let _ = scratch.workspace.log();
    let _ = scratch.workspace.undo(None);
    assert!([BEFORE, AFTER].contains(&&fs::read(&scratch.file).unwrap()[..]));
});
