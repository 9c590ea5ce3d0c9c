//! Standard input, output and error, and the terminal behind them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::path::Path;

use editgate::{Error, Outcome, Result, limits, render};
use serde::Serialize;

use super::Exit;

/// All of `path`, or of standard input for `-`, up to just past the size limit.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let limit = limits::REQUEST_BYTES as u64 + 1;
    let mut bytes = Vec::with_capacity(1 << 14);
    let read = match path.to_str() {
        Some("-") => io::stdin().lock().take(limit).read_to_end(&mut bytes),
        _ => File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)),
    };
    read.map(|_| bytes).map_err(|source| Error::Io { action: format!("read {}", path.display()), source })
}

/// The work is done by the time that there is a reply, so a reader who has left changes nothing.
pub fn print(text: &str) {
    let _ = io::stdout().lock().write_all(text.as_bytes());
}

pub fn print_json(value: &impl Serialize) {
    print(&(serde_json::to_string(value).unwrap_or_default() + "\n"));
}

pub fn warn(message: &str) {
    let _ = writeln!(io::stderr(), "{}", render::plain_text(message));
}

pub fn note(notes: &[String]) {
    notes.iter().for_each(|note| warn(&format!("note: {}", render::plain_line(note))));
}

pub fn fail(error: &Error, as_json: bool) {
    if as_json {
        print_json(&serde_json::json!({ "success": false, "message": error.to_string() }));
    }
    warn(&format!("editgate: {error}"));
}

pub fn reply(outcome: &Outcome, as_json: bool) -> Exit {
    if as_json {
        print_json(outcome)
    } else {
        print(&render::outcome(outcome))
    }
    Exit::of(outcome.success)
}

/// Asks on the terminal, even when standard input has carried the request.
pub struct Prompt(Option<File>);

impl Prompt {
    pub fn open() -> Result<Self> {
        let device = || File::open(if cfg!(windows) { "CONIN$" } else { "/dev/tty" }).ok().map(Some);
        let answers = if io::stdin().is_terminal() { Some(None) } else { device() };
        let no_terminal =
            || Error::Request("--confirm needs a terminal to ask on; use --dry-run to see the diff".into());
        answers.filter(|_| io::stderr().is_terminal()).map(Self).ok_or_else(no_terminal)
    }

    pub fn confirm(&self, outcome: &Outcome) -> bool {
        let diff = render::coloured_diff(outcome.diff.as_deref().unwrap_or_default());
        let _ = write!(anstream::stderr(), "{diff}{}Write these changes? [y/N] ", render::failures(outcome));
        let mut answer = String::new();
        let _ = match &self.0 {
            Some(device) => BufReader::new(device).read_line(&mut answer),
            None => io::stdin().read_line(&mut answer),
        };
        matches!(answer.trim().to_ascii_lowercase().as_str(), "y" | "yes")
    }
}
