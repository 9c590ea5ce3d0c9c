//! What the disk alone takes to replace files durably: no reading, matching, parsing or journal.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

/// Writes each file beside its target and syncs it, then renames them all.
pub fn replace_files(root: &Path, files: &[(String, String)]) {
    // Many files are quickest with one sync for all, where the system has that.
    let syncs_once = cfg!(target_os = "linux") && files.len() > 1;
    let staged = |path: &str| root.join(format!("{path}.tmp"));
    for (path, text) in files {
        let mut file = File::create(staged(path)).unwrap();
        file.write_all(text.as_bytes()).unwrap();
        if !syncs_once {
            file.sync_all().unwrap();
        }
    }
    if syncs_once {
        sync(root);
    }
    files.iter().for_each(|(path, _)| fs::rename(staged(path), root.join(path)).unwrap());
}

/// Flushes the file system of `root`, so that a turn does not pay for the set-up before it.
pub fn sync(root: &Path) {
    #[cfg(target_os = "linux")]
    rustix::fs::syncfs(File::open(root).unwrap()).unwrap();
    #[cfg(not(target_os = "linux"))]
    let _ = root;
}
