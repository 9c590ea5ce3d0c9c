//! The commands and their options. The comments here are the text of `--help`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand};
use editgate::compat::Tool;
use editgate::hook::Host;
use editgate::render::ReportFormat;
use editgate::{MatchPolicy, OnError, Policy, mcp};

/// editgate's own four, then the compatible ones.
static TOOLS: [&str; 8] = [
    "edit",
    "apply_patch",
    "check",
    "undo",
    "batch_edit_blocks",
    "write_from_line",
    "advanced_file_editor",
    "edit_file",
];
/// Git, then the hosts of agents.
static TARGETS: [&str; 5] = ["git", "claude", "codex", "gemini", "cursor"];

const EXIT_STATUS: &str = "Exit status: 0 done; 1 refused, or errors found; 2 could not run.";
const APPLY_EXAMPLE: &str = r#"A JSON request:
  {"edits": [{"path": "a.json", "old_text": "80", "new_text": "8080"},
             {"path": "b.yaml", "action": "set", "key": "image.tag", "value": "1.2"}]}

Actions and their fields:
  replace (default), insert_before, insert_after    old_text, new_text
  replace_regex                                     pattern, new_text
  insert_lines, replace_lines, delete_lines         line, end_line, new_text, old_text as a guard
  prepend, append, create, write                    new_text
  delete, move, copy, chmod                         to, executable
  set, remove                                       key, value
  replace_symbol                                    symbol, new_text

Controls: replace_all, expected_count, occurrence, context_hint, within, match_policy,
max_distance, expect_sha256, label."#;
const CHECK_EXAMPLES: &str = "Examples:
  editgate check                          everything under the current folder
  editgate check --staged                 what is about to be committed
  editgate check --since origin/main --format github
  editgate check --fix config/            repair; `editgate undo` takes it back

To leave files out, put exclude = [\"tests/broken/**\"] in editgate.toml.
Exit status: 0 no errors are left; 1 errors found; 2 could not run.";
const MCP_NOTES: &str = r#"`editgate install HOST` registers the server. For any other client:
  {"mcpServers": {"editgate": {"command": "editgate", "args": ["mcp", "--root", "/path/to/project"]}}}

Only files under the root can be read or changed, and editgate.toml is protected. The home folder
and / are served only if --root names them."#;
const HOOK_NOTES: &str =
    "`editgate install HOST` registers the hook, and the host then runs it with its event, as JSON, on
standard input. It prints a denial if the edit would add an error or touch a protected file, and
otherwise nothing.

Exit status: 0 it ran; 1 it could not run, which blocks nothing.";
const INSTALL_NOTES: &str = "What each changes:
  git       the pre-commit hook, to run `editgate check --staged`
  claude    .mcp.json, .claude/settings.json
  codex     .codex/config.toml, .codex/hooks.json
  gemini    .gemini/settings.json
  cursor    .cursor/mcp.json, .cursor/hooks.json

A second run changes nothing. `editgate undo` takes a host's set-up back; for git, install prints
the command that does.";
const COMPLETIONS_EXAMPLES: &str = "Examples:
  editgate completions bash > ~/.local/share/bash-completion/completions/editgate
  editgate completions zsh > ~/.zfunc/_editgate
  editgate completions fish > ~/.config/fish/completions/editgate.fish";

/// Applies a batch of file edits: right or refused, never broken, all or nothing.
#[derive(Parser)]
#[command(name = "editgate", version, after_help = EXIT_STATUS)]
pub struct Args {
    /// The folder to stay in, where relative paths start [default: the git work tree, else the current folder]
    #[arg(long, global = true, value_name = "DIR")]
    pub root: Option<PathBuf>,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Apply a JSON request, a Begin Patch, SEARCH/REPLACE blocks or a unified diff
    #[command(after_help = APPLY_EXAMPLE)]
    Apply(Apply),
    /// Make one replacement
    Replace(Replace),
    /// Find syntax errors, duplicate keys, conflict markers and schema violations, and repair some
    #[command(after_help = CHECK_EXAMPLES)]
    Check(Check),
    /// Run a compatible tool, with its JSON arguments on standard input
    Call {
        /// The tool
        #[arg(value_parser = one_of::<Tool>(&TOOLS[4..]))]
        tool: Tool,
    },
    /// Reverse a transaction, unless one of its files has changed since
    Undo {
        /// Reply in JSON
        #[arg(long)]
        json: bool,
        /// The transaction [default: the latest; each further undo goes one further back]
        id: Option<String>,
    },
    /// List this root's transactions and refusals, newest first
    Log {
        /// Reply in JSON
        #[arg(long)]
        json: bool,
        /// List only this many
        #[arg(short = 'n', long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Serve the edit tools to an agent, over MCP on standard input and output
    #[command(after_help = MCP_NOTES)]
    Mcp(Mcp),
    /// Gate an agent's own edit tools: read the host's event, and deny an edit that breaks a file
    #[command(after_help = HOOK_NOTES)]
    Hook {
        /// The program that runs the agent
        #[arg(value_parser = one_of::<Host>(&TARGETS[1..]))]
        host: Host,
    },
    /// Set up git's pre-commit hook, or an agent host's MCP server and hook, keeping what is there
    #[command(after_help = INSTALL_NOTES)]
    Install {
        /// What to set up
        #[arg(value_parser = PossibleValuesParser::new(TARGETS).map(|name| name.parse().map_or(Target::Git, Target::Agent)))]
        target: Target,
    },
    /// Print a shell's completion script
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page, in roff
    #[command(after_help = "To read it: editgate man | man -l -")]
    Man,
}

impl Command {
    pub fn wants_json(&self) -> bool {
        match self {
            Self::Apply(Apply { rules, .. }) | Self::Replace(Replace { rules, .. }) => rules.json,
            Self::Undo { json, .. } | Self::Log { json, .. } => *json,
            Self::Check(check) => check.format == ReportFormat::Json,
            Self::Call { .. } => true,
            _ => false,
        }
    }
}

#[derive(clap::Args)]
pub struct Apply {
    /// The request or patch, or - for standard input
    #[arg(value_name = "FILE|-")]
    pub input: PathBuf,
    /// What to save when an edit fails: nothing, the rest, or what came before it [default: abort]
    #[arg(long, value_name = "P", value_parser = one_of::<OnError>(&["abort", "skip", "stop"]))]
    pub on_error: Option<OnError>,
    #[command(flatten)]
    pub rules: Rules,
}

#[derive(clap::Args)]
pub struct Replace {
    /// The file
    pub path: String,
    /// The text to find, taken literally
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub old: String,
    /// The text to put there, taken literally
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub new: String,
    /// Replace every match
    #[arg(long, visible_alias = "all")]
    pub replace_all: bool,
    /// Replace the Nth match
    #[arg(long, value_name = "N", conflicts_with = "replace_all")]
    pub occurrence: Option<usize>,
    /// Look only inside this symbol, key or #id
    #[arg(long, value_name = "NAME")]
    pub within: Option<String>,
    /// How much drift to forgive [default: unicode_punctuation_insensitive]
    #[arg(long, value_name = "P", value_parser = one_of::<MatchPolicy>(&["exact", "whitespace_insensitive", "unicode_punctuation_insensitive", "bounded_levenshtein"]))]
    pub match_policy: Option<MatchPolicy>,
    #[command(flatten)]
    pub rules: Rules,
}

#[derive(clap::Args)]
pub struct Check {
    /// Files, and folders to walk as .gitignore allows [default: the current folder]
    pub paths: Vec<PathBuf>,
    /// Check what git would commit, and fail only on errors that HEAD does not have
    #[arg(long, visible_alias = "cached")]
    pub staged: bool,
    /// Check what changed since this branch left REF, and fail only on new errors
    #[arg(long, value_name = "REF", conflicts_with = "staged")]
    pub since: Option<String>,
    /// Make the repairs that have one reading and change no data
    #[arg(long)]
    pub fix: bool,
    /// Show those repairs as a diff; without --fix, write nothing
    #[arg(long)]
    pub diff: bool,
    /// How to write the report
    #[arg(long, value_name = "F", default_value = "human", value_parser = one_of::<ReportFormat>(&["human", "short", "json", "github", "sarif", "gitlab", "junit"]))]
    pub format: ReportFormat,
    /// Print no human or short report if there is nothing in it
    #[arg(short, long)]
    pub quiet: bool,
}

#[derive(clap::Args)]
pub struct Mcp {
    /// The tools to serve
    #[arg(long, value_name = "A,B", value_delimiter = ',', default_value = "edit,apply_patch,check,undo", value_parser = one_of::<mcp::Tool>(&TOOLS))]
    pub tools: Vec<mcp::Tool>,
    /// Let a request run the project checks of editgate.toml, which are commands
    #[arg(long)]
    pub allow_checks: bool,
}

#[derive(Clone, Copy)]
pub enum Target {
    Git,
    Agent(Host),
}

#[derive(clap::Args)]
pub struct Rules {
    /// Reply in JSON
    #[arg(long)]
    pub json: bool,
    /// Show the diff, and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Show the diff, and ask on the terminal before writing
    #[arg(long, conflicts_with = "dry_run")]
    pub confirm: bool,
    /// Which syntax errors refuse the batch [default: no_new_errors]
    #[arg(long, value_name = "P", value_parser = one_of::<Policy>(&["no_new_errors", "strict", "off"]))]
    pub validation: Option<Policy>,
    /// Run this project check of editgate.toml afterwards, and roll back if it fails
    #[arg(long = "check", value_name = "NAME")]
    pub checks: Vec<String>,
}

/// Parses one of `names`, which `--help` and the shell completions then list.
pub fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: std::str::FromStr<Err: std::error::Error + Send + Sync + 'static> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
}
