//! The file that a nearly right path probably means.

use std::path::Path;

use super::Root;

/// A large tree is not worth a long wait for a hint.
const MOST_ENTRIES: usize = 20_000;

/// The file, from the root, that is most like `missing`, if one is close.
pub fn likely_path(root: &Root, missing: &str) -> Option<String> {
    let missing = missing.replace('\\', "/").to_lowercase();
    let (folder, name) = missing.rsplit_once('/').unwrap_or(("", &missing));
    let stem = |name: &str| Path::new(name).file_stem().map(ToOwned::to_owned);
    let walk =
        ignore::WalkBuilder::new(root.path()).hidden(false).filter_entry(|entry| entry.file_name() != ".git").build();
    let files = walk.take(MOST_ENTRIES).flatten().filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
    let close = files.filter_map(|entry| {
        let real = entry.path().strip_prefix(root.path()).ok()?.to_str()?.replace('\\', "/");
        let path = real.to_lowercase();
        let (its_folder, its_name) = path.rsplit_once('/').unwrap_or(("", &path));
        let is_misspelt = || strsim::osa_distance(name, its_name) <= name.len() / 6 || stem(name) == stem(its_name);
        (its_name == name || its_folder == folder && is_misspelt())
            .then(|| (strsim::osa_distance(&missing, &path), real))
    });
    close.min().map(|(_, path)| path)
}
