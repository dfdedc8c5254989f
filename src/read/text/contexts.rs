//! A paste may hold the output of several clusters, which must never merge.

use foldhash::HashMap;
use itertools::Itertools;

use super::command::{Command, Verb};
use super::lines::Line;
use crate::base::Text;

/// A command that printed something.
struct Prompt {
    line: u32,
    command: Command,
    /// `None` for the one that was current when the paste began, which may be any.
    context: Option<Text>,
}

/// By their line, the prompts whose output is not read, and why. The context that is read is the last one that
/// answered with objects: whoever tries two usually ends at the right one.
pub fn foreign_prompts(lines: &[Line<'_>]) -> HashMap<u32, String> {
    if !lines.iter().any(|line| line.text.contains("-context") || line.text.contains("kubectx")) {
        return HashMap::default();
    }
    let prompts = answered_prompts(lines);
    let clear = prompts.iter().filter(|prompt| !prompt.command.spans_contexts);
    let chosen = clear.max_by_key(|prompt| prompt.command.verb != Verb::Other);
    let reason = |prompt: &Prompt| {
        if prompt.command.spans_contexts {
            return Some("output of several contexts; paste each command above its own output".to_owned());
        }
        let chosen = chosen.filter(|chosen| chosen.context != prompt.context)?;
        let (skipped, read) = (prompt.context_name(), chosen.context_name());
        Some(format!("output of {skipped}, as the answer is about {read}; ask about each cluster on its own"))
    };
    prompts.iter().filter_map(|prompt| Some((prompt.line, reason(prompt)?))).collect()
}

fn answered_prompts(lines: &[Line<'_>]) -> Vec<Prompt> {
    let mut current = None;
    let commands = lines.iter().enumerate().filter_map(|(place, line)| Some((place, Command::parse(line.text)?)));
    let prompts = commands.filter_map(|(place, command)| {
        current = command.switches_to.clone().or(current.take());
        let context = command.context.clone().or(current.clone());
        let mut output = output_after(lines, place).filter(|line| !line.text.trim().is_empty());
        let is_answered = output.any(|line| !line.is_error() && !line.text.contains("Switched to context"));
        is_answered.then(|| Prompt { line: lines[place].number, command, context })
    });
    prompts.collect_vec()
}

/// The lines up to the next prompt.
pub fn output_after<'a>(lines: &'a [Line<'a>], prompt: usize) -> impl Iterator<Item = &'a Line<'a>> {
    lines[prompt + 1..].iter().take_while(|line| Command::parse(line.text).is_none())
}

impl Prompt {
    fn context_name(&self) -> String {
        self.context.as_ref().map_or_else(|| "the current context".to_owned(), |name| format!("context {name}"))
    }
}
