//! A paste may hold the output of several clusters, which must never merge.

use itertools::Itertools;

use super::command::{Command, Verb};
use super::lines::Line;

/// The numbers of the prompts that read another context than the last one asked for objects. Whoever tries two
/// usually ends at the right one.
pub fn foreign_prompts(lines: &[Line<'_>]) -> Vec<u32> {
    if !lines.iter().any(|line| line.text.contains("-context")) {
        return Vec::new();
    }
    let mut in_use = None;
    let prompts = lines.iter().filter_map(|line| {
        let command = Command::parse(line.text)?;
        if command.verb == Verb::UseContext {
            in_use = command.context;
            return None;
        }
        Some((line.number, command.verb, command.context.or(in_use.clone())?))
    });
    let prompts = prompts.collect_vec();
    let chosen = prompts.iter().rfind(|(_, verb, _)| *verb != Verb::Other).or(prompts.last());
    let is_foreign = |context| chosen.is_some_and(|(.., chosen)| chosen != context);
    prompts.iter().filter(|(.., context)| is_foreign(context)).map(|(number, ..)| *number).collect()
}
