//! Runs a project's own check, such as `tsc --noEmit`.

use std::io::{self, Read};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::{Root, platform};
use crate::model::{Code, Refusal, is_secret};
use crate::text::excerpt::{clip, fenced};

const KEPT_BYTES: usize = 1 << 20;
const SHOWN_LINES: usize = 12;
const LINE_BYTES: usize = 240;

/// Runs `argv` in the root, with no shell and no input. `paths` are the files that the batch changed.
pub fn run_check(root: &Root, name: &str, argv: &[String], limit: Duration, paths: &[&str]) -> Result<(), Refusal> {
    let (ending, output) = match run(root, argv, limit) {
        Ok((Some(status), _)) if status.success() => return Ok(()),
        Ok((Some(status), output)) => (format!("failed ({status})"), output),
        Ok((None, output)) => (format!("was stopped after {limit:?} (check_timeout in editgate.toml)"), output),
        Err(error) => (format!("could not start {}: {error}", argv[0]), Vec::new()),
    };
    let shown = match relevant_lines(root, &output, paths) {
        lines if lines.is_empty() => String::new(),
        _ if paths.iter().any(|path| is_secret(path)) => {
            "; its output is not shown, since the batch changes a file of secrets".into()
        }
        lines => format!(":\n{lines}"),
    };
    Err(Refusal::new(Code::CheckFailed, format!("check `{name}` {ending}, so the batch was rolled back{shown}")))
}

/// The exit status, or nothing at the time limit, and both output streams as one.
fn run(root: &Root, argv: &[String], limit: Duration) -> io::Result<(Option<std::process::ExitStatus>, Vec<u8>)> {
    let (mut reader, writer) = io::pipe()?;
    let program = if argv[0].contains('/') { root.path().join(&argv[0]) } else { argv[0].clone().into() };
    let mut child = platform::spawn_tree(
        Command::new(program)
            .args(&argv[1..])
            .current_dir(root.path())
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer),
    )?;
    let _tether = platform::Tether::to(&child);
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let (mut output, mut buffer) = (Vec::new(), [0; 8192]);
        while let Ok(size @ 1..) = reader.read(&mut buffer) {
            output.extend_from_slice(&buffer[..size]);
            if output.len() > 2 * KEPT_BYTES {
                output.drain(KEPT_BYTES / 2..output.len() - KEPT_BYTES / 2);
            }
        }
        let _ = sender.send(output);
    });
    let start = Instant::now();
    let mut status = child.try_wait()?;
    while status.is_none() && start.elapsed() < limit {
        std::thread::sleep((start.elapsed() / 16).clamp(Duration::from_micros(200), Duration::from_millis(20)));
        status = child.try_wait()?;
    }
    if status.is_none() {
        platform::kill_tree(&mut child);
        child.wait()?;
    }
    // A server that the check left running may hold the pipe open for good.
    let wait = if status.is_some_and(|status| status.success()) { Duration::ZERO } else { Duration::from_secs(1) };
    Ok((status, receiver.recv_timeout(wait).unwrap_or_default()))
}

/// The lines that name a changed file or speak of an error, or else the last ones.
fn relevant_lines(root: &Root, output: &[u8], paths: &[&str]) -> String {
    let plain = anstream::adapter::strip_bytes(output).into_vec();
    let lines: Vec<&[u8]> = plain.lines().map(<[u8]>::trim_ascii_end).filter(|line| !line.is_empty()).collect();
    let weight = |line: &[u8]| {
        let is_alarm = ["error", "fail", "panic", "exception", "assert"]
            .iter()
            .any(|word| line.to_ascii_lowercase().contains_str(word));
        usize::from(is_alarm) * 2 + usize::from(paths.iter().take(100).any(|path| line.contains_str(path)))
    };
    let mut picked: Vec<usize> = (0..lines.len()).collect();
    // Of errors the first matter most, and of other lines the last.
    picked.sort_by_cached_key(|&index| match weight(lines[index]) {
        0 => (0, index),
        weight => (weight, usize::MAX - index),
    });
    let mut picked = picked.split_off(picked.len().saturating_sub(SHOWN_LINES));
    picked.sort_unstable();
    let shown = fenced(
        picked
            .iter()
            .map(|&index| without_secret(root, clip(lines[index], LINE_BYTES)) + "\n")
            .collect::<String>()
            .as_bytes(),
        SHOWN_LINES,
    );
    match lines.len() - picked.len() {
        _ if picked.is_empty() => String::new(),
        0 => shown,
        more => format!("{shown}\n({more} more lines not shown)"),
    }
}

/// Cuts `line` after the name of a file of secrets, since what follows may quote it.
fn without_secret(root: &Root, line: String) -> String {
    let mut words = line.split(|c: char| c.is_whitespace() || ":;,'\"`()[]<>=".contains(c));
    let secret = words.find(|word| is_secret(word) && root.path().join(word).is_file());
    match secret.and_then(|name| Some((name, line.split_once(name)?.0))) {
        Some((name, start)) => format!("{start}{name} (the rest is not shown, since the file holds secrets)"),
        None => line,
    }
}
