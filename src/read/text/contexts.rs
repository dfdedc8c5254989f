//! A paste may hold the output of several clusters, which must never merge.

use std::ops::Range;

use foldhash::HashMap;
use itertools::Itertools;

use super::command::{Command, Verb, is_prompt};
use super::lines::Line;
use super::{events, starts_output, table};
use crate::base::Text;

/// Output that is not read.
pub struct Withheld {
    pub reason: String,
    /// With its prompt.
    pub lines: usize,
}

/// A command that printed something.
struct Prompt {
    places: Range<usize>,
    output: Output,
    context: Context,
    spans_contexts: bool,
}

/// A part is `None` where it is the one that was current when the paste began, which may be any.
#[derive(Default, PartialEq)]
struct Context {
    kubeconfig: Option<Text>,
    name: Option<Text>,
}

impl Context {
    fn of(&self, command: &Command) -> Self {
        Self {
            kubeconfig: command.kubeconfig.clone().or(self.kubeconfig.clone()),
            name: command.context.clone().or(self.name.clone()),
        }
    }

    /// Lines that lie deeper than the prompts are part of some output, such as a container's script.
    fn follow(&mut self, lines: &[Line<'_>], indent: usize) {
        for line in lines.iter().filter(|line| line.indent() <= indent) {
            let exported = line.text.split_once("export KUBECONFIG=").filter(|(before, _)| is_prompt(before).is_some());
            self.kubeconfig = exported.map(|(_, file)| file.into()).or(self.kubeconfig.take());
            self.name = line.announced_context().map(Text::from).or(self.name.take());
        }
    }
}

/// From the least to the best sign that a command reached the cluster that is meant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Output {
    Error,
    Other,
    Objects,
}

/// By the place of their prompt. The context that is read is the last one that answered with objects: whoever tries
/// two usually ends at the right one. No reason names a context, as an archive keeps it and a name may hold a login.
pub fn withheld(lines: &[Line<'_>]) -> HashMap<usize, Withheld> {
    let prompts = prompts(lines);
    let chosen = prompts.iter().filter(|prompt| !prompt.spans_contexts).max_by_key(|prompt| prompt.output);
    let reason = |prompt: &Prompt| {
        if prompt.spans_contexts {
            return Some("output of several contexts; paste each command above its own output".to_owned());
        }
        let read = lines[chosen.filter(|chosen| chosen.context != prompt.context)?.places.start].number;
        Some(match prompt.output {
            Output::Error => format!("this context gave an error, and another is read, that of line {read}"),
            _ => format!("output of another context than that of line {read}; ask about each cluster on its own"),
        })
    };
    let withhold = |prompt| Some(Withheld { reason: reason(prompt)?, lines: prompt.places.len() });
    prompts.iter().filter_map(|prompt| Some((prompt.places.start, withhold(prompt)?))).collect()
}

fn prompts(lines: &[Line<'_>]) -> Vec<Prompt> {
    let commands = lines.iter().enumerate().filter_map(|(place, line)| Some((place, Command::parse(line.text)?)));
    let typed = commands.filter(|(place, command)| was_typed(command, &lines[*place..])).collect_vec();
    let ends = typed.iter().skip(1).map(|(place, _)| *place).chain([lines.len()]);
    let (mut prompts, mut current) = (Vec::new(), Context::default());
    if let Some((first, _)) = typed.first() {
        current.follow(&lines[..*first], lines[*first].indent());
    }
    for ((start, command), end) in typed.iter().zip(ends) {
        let printed = &lines[start + 1..end];
        let output = first_output(printed).map(Output::of);
        if let Some(output) = output.filter(|_| !command.only_switches()) {
            let context = current.of(command);
            let output = if command.only_looks_around() { output.min(Output::Other) } else { output };
            prompts.push(Prompt { places: *start..end, output, context, spans_contexts: command.spans_contexts });
        }
        let has_failed = command.only_switches() && output == Some(Output::Error);
        current.name = command.switches_to.clone().filter(|_| !has_failed).or(current.name);
        current.follow(printed, lines[*start].indent());
    }
    prompts
}

/// Without a prompt, it may be a sentence, or a line of a container's script. `lines` begin with its own.
fn was_typed(command: &Command, lines: &[Line<'_>]) -> bool {
    let (indent, names_context) = (lines[0].indent(), command.context.is_some() || command.switches_to.is_some());
    let is_answer = |line: &Line<'_>| line.indent() >= indent && Output::of(line) != Output::Other;
    command.has_prompt || names_context && indent == 0 || first_output(&lines[1..]).is_some_and(is_answer)
}

fn first_output<'a>(printed: &'a [Line<'a>]) -> Option<&'a Line<'a>> {
    printed.iter().find(|line| !line.is_notice())
}

impl Output {
    fn of(first: &Line<'_>) -> Self {
        match starts_output(first)
            || table::starts(first)
            || events::starts(first)
            || first.text.starts_with('{')
            || first.text == "---"
        {
            true => Self::Objects,
            false if first.is_error() => Self::Error,
            false => Self::Other,
        }
    }
}

/// Whether YAML in a text was printed by commands that ask different clusters. Root's prompts look like comments.
pub fn asks_several_contexts(text: &str) -> bool {
    let comments = text.lines().filter(|line| line.starts_with("# "));
    let commands = comments.filter_map(|line| Some((Command::parse(line)?, line.contains("yaml"))));
    let telling =
        commands.filter(|(command, prints_yaml)| command.verb == Verb::Get && *prints_yaml || command.only_switches());
    !telling.map(|(command, _)| (command.kubeconfig, command.context.or(command.switches_to))).all_equal()
}
