//! `completions` and `man`, both made from the definitions that `--help` is made from.

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use editgate::{Error, Result};

use super::args::Args;
use super::{Exit, terminal};

pub fn completions(shell: Shell) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), "editgate", &mut script);
    terminal::print(&String::from_utf8_lossy(&script));
    Exit::Done
}

/// One page, with a section for each command.
pub fn man() -> Result<Exit> {
    let mut command = Args::command().disable_help_subcommand(true);
    command.build();
    let page = page(&command).map_err(|source| Error::Io { action: "write the page".into(), source });
    terminal::print(&page?);
    Ok(Exit::Done)
}

fn page(command: &Command) -> std::io::Result<String> {
    let mut page = Vec::new();
    Man::new(command.clone()).render_title(&mut page)?;
    Man::new(command.clone()).render_name_section(&mut page)?;
    let mut page = String::from_utf8_lossy(&page).into_owned() + &sections(command)?;
    for command in command.get_subcommands() {
        page += &format!(".SH \"EDITGATE {}\"\n", command.get_name().to_uppercase());
        let lines = sections(command)?;
        let lines = lines.lines().filter(|line| ![".SH SYNOPSIS", ".SH OPTIONS"].contains(line));
        page.extend(lines.map(|line| format!("{}\n", if line.starts_with(".SH") { ".PP" } else { line })));
    }
    Ok(page)
}

fn sections(command: &Command) -> std::io::Result<String> {
    let (man, mut roff) = (Man::new(command.clone()), Vec::new());
    man.render_synopsis_section(&mut roff)?;
    man.render_description_section(&mut roff)?;
    man.render_options_section(&mut roff)?;
    let mut roff = String::from_utf8_lossy(&roff).into_owned();
    // The text after the options has tables and examples, so its lines are kept as they are.
    if let Some(text) = command.get_after_help() {
        let literal = |line: &str| format!("\\&{}\n", line.replace('\\', "\\e").replace('-', "\\-"));
        roff += &format!(".PP\n.nf\n{}.fi\n", text.to_string().lines().map(literal).collect::<String>());
    }
    Ok(roff)
}
