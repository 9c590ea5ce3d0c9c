//! The disk and other processes. Nothing outside this module touches either.

mod checks;
mod commit;
mod fault;
mod git;
mod journal;
mod lock;
mod neighbours;
mod platform;
mod programs;
mod reaper;
mod record;
mod recovery;
mod root;
mod stage;
mod state;
mod walk;

pub use checks::run_check;
pub use commit::Session;
pub use git::{Changed, Git, Version};
pub use journal::{Ending, Entry};
pub use neighbours::likely_path;
pub use programs::{HookFile, is_on_path, own_program};
pub use record::About;
pub use root::{Files, Root};
pub use state::State;
use state::new_id;
pub use walk::{Found, Kind, Probe};
