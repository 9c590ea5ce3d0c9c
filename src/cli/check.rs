//! `check`.

use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use editgate::render::{self, ReportFormat};
use editgate::{Check, CheckReport, Result, Selection, Workspace};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{Exit, args, terminal};

/// A shorter run is over before a bar could be read.
const PATIENCE: Duration = Duration::from_millis(300);
const COLUMNS_OF_A_LOG: usize = 140;

pub fn check(workspace: &Workspace, args: args::Check) -> Result<Exit> {
    let selection = match args.since {
        Some(revision) => Selection::Since(revision),
        None if args.staged => Selection::Staged,
        None => Selection::All,
    };
    let check = Check { paths: args.paths, selection, fix: args.fix, diff: args.diff };
    let report = with_progress_bar(workspace, &check)?;
    let has_news = !(report.findings.is_empty() && report.fixed.is_empty() && report.notes.is_empty());
    match args.format {
        ReportFormat::Human | ReportFormat::Short if args.quiet && !has_news => {}
        ReportFormat::Human if AutoStream::choice(&io::stdout()) != ColorChoice::Never => {
            let columns = console::Term::stdout().size_checked();
            let columns = columns.map_or(COLUMNS_OF_A_LOG, |(_, columns)| columns.into());
            let _ = anstream::stdout().write_all(render::coloured_report(&report, columns).as_bytes());
        }
        format => terminal::print(&render::report(&report, format)),
    }
    // These formats have no place for a note.
    if matches!(args.format, ReportFormat::Gitlab | ReportFormat::Junit) {
        terminal::note(&report.notes);
    }
    Ok(Exit::of(report.success))
}

fn with_progress_bar(workspace: &Workspace, check: &Check) -> Result<CheckReport> {
    if !io::stderr().is_terminal() {
        return workspace.check(check);
    }
    let (start, bar) = (Instant::now(), OnceLock::new());
    let new_bar = |total: usize| {
        let style = ProgressStyle::with_template("checking {pos}/{len} files {wide_bar}");
        ProgressBar::new(total as u64)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
            .with_finish(ProgressFinish::AndClear)
    };
    workspace.check_with_progress(check, &|done, total| {
        if start.elapsed() > PATIENCE {
            bar.get_or_init(|| new_bar(total)).set_position(done as u64);
        }
    })
}
