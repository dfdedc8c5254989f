//! One man page for all commands, in which flags that several share are listed once.

use std::io::{self, Write};

use clap::builder::Resettable;
use clap::{Command, CommandFactory};
use clap_mangen::Man;
use itertools::Itertools;

use super::PROGRAM;
use crate::cli::{Cli, USAGE};

type Section = fn(&Man, &mut dyn Write) -> io::Result<()>;

pub fn write(out: &mut dyn Write) -> io::Result<()> {
    let mut cli = Cli::command().disable_help_subcommand(true).propagate_version(false);
    cli.build();
    let about = cli.get_about().map(ToString::to_string).unwrap_or_default();
    let page = Man::new(cli.clone().about(about.lines().next().unwrap_or_default().to_owned()))
        .title(PROGRAM.to_uppercase())
        .source(PROGRAM);
    page.render_title(out)?;
    page.render_name_section(out)?;
    writeln!(out, ".SH SYNOPSIS\n{}", USAGE.lines().next().unwrap_or_default())?;
    // The examples are laid out in columns.
    writeln!(out, ".SH DESCRIPTION\n.nf\n{}.fi", body(&Man::new(cli.clone()), Man::render_description_section)?)?;

    writeln!(out, ".SH COMMANDS")?;
    for command in cli.get_subcommands() {
        let purpose = body(&Man::new(command.clone()), Man::render_description_section)?;
        write!(out, ".TP\n.B {}\n{purpose}", command.get_name())?;
    }
    writeln!(out, ".SH OPTIONS")?;
    for (commands, text) in shared_flags(&cli)? {
        write!(out, ".SS \"{commands}\"\n{text}")?;
    }
    write!(out, ".SH \"EXIT STATUS\"\n{}", body(&page, Man::render_extra_section)?)
}

/// The text of each set of flags, under the commands that have them.
fn shared_flags(cli: &Command) -> io::Result<Vec<(String, String)>> {
    let mut flags = Vec::new();
    for command in cli.get_subcommands() {
        for arg in command.get_arguments().filter(|arg| arg.get_id() != "help" && !arg.is_hide_set()) {
            let alone =
                Command::new(PROGRAM).disable_help_flag(true).arg(arg.clone().index(None).requires(Resettable::Reset));
            flags.push((body(&Man::new(alone), Man::render_options_section)?, command.get_name()));
        }
    }
    let commands_with = |text: &String| flags.iter().filter(|(own, _)| own == text).map(|(_, name)| name).join(", ");
    let texts = flags.iter().map(|(text, _)| text).unique().map(|text| (commands_with(text), text)).collect_vec();
    let text_of = |commands: &String| texts.iter().filter(|(own, _)| own == commands).map(|(_, text)| text).join("");
    Ok(texts
        .iter()
        .map(|(commands, _)| commands)
        .unique()
        .map(|commands| (commands.clone(), text_of(commands)))
        .collect())
}

/// A section without its preamble and heading.
fn body(page: &Man, render: Section) -> io::Result<String> {
    let mut roff = Vec::new();
    render(page, &mut roff)?;
    let roff = String::from_utf8_lossy(&roff);
    Ok(roff.split_inclusive('\n').skip_while(|line| !line.starts_with(".SH")).skip(1).collect())
}
