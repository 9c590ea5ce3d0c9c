//! A root and a state folder that a fuzz target uses for one input after another.
//! Set `TMPDIR` to a folder in memory, such as `/dev/shm`, or the disk sets the pace.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use editgate::{Input, Outcome, Workspace};

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

pub struct Scratch {
    pub workspace: Workspace,
    pub file: PathBuf,
    pub state: PathBuf,
}

impl Scratch {
    /// A root that holds only `name`, and has no history.
    pub fn new(name: &str, bytes: &[u8]) -> Self {
        let [root, state] = ["root", "state"].map(|name| FOLDER.path().join(name));
        for folder in [&root, &state] {
            let _ = fs::remove_dir_all(folder);
            fs::create_dir(folder).unwrap();
        }
        fs::write(root.join(name), bytes).unwrap();
        Self { workspace: Workspace::open(&root).unwrap().with_state_dir(&state), file: root.join(name), state }
    }

    /// Applies `input`, and checks that a refusal changes nothing and that undo is exact.
    /// Gives the outcome and the file as the batch left it.
    pub fn round_trip(&self, input: Input) -> Option<(Outcome, Vec<u8>)> {
        let before = fs::read(&self.file).unwrap();
        let outcome = self.workspace.apply(input).ok();
        let after = fs::read(&self.file).unwrap_or_default();
        if outcome.as_ref().is_some_and(|outcome| outcome.transaction_id.is_some()) {
            assert!(self.workspace.undo(None).unwrap().success);
        }
        assert_eq!(fs::read(&self.file).unwrap(), before);
        outcome.inspect(|outcome| drop(editgate::render::outcome(outcome))).map(|outcome| (outcome, after))
    }
}

/// The parts of an input, which `~` separates.
pub fn parts(data: &[u8]) -> impl Iterator<Item = &[u8]> {
    data.split(|&byte| byte == b'~')
}
