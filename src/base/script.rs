//! A shell script that was seen in evidence, split into its commands. Nothing is expanded.

use std::sync::LazyLock;

use regex::Regex;

/// Whether this is a shell's `-c`, alone or among its other options, as in `-ec` and `-cx`.
pub fn opens_script(word: &str) -> bool {
    let are_options = |letters: &str| letters.chars().all(|letter| "acefilmuvxE".contains(letter));
    word.strip_prefix('-').is_some_and(|letters| letters.contains('c') && are_options(letters))
}

/// The words of each command, without comments, quotes and redirections. `describe` gives each line of a script as an
/// argument.
pub fn commands(lines: &[&str]) -> Vec<Vec<String>> {
    nested_commands(&lines.join("\n"), 0)
}

fn nested_commands(script: &str, depth: usize) -> Vec<Vec<String>> {
    const DEEPEST: usize = 3;
    const SUBSTITUTION: &str = r"\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`";
    static INNER: LazyLock<Regex> = LazyLock::new(|| Regex::new(SUBSTITUTION).expect("the pattern is valid"));
    /// A part of a word that is escaped, quoted or substituted.
    static RUN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!("(?s){}", special())).expect("the pattern is valid"));
    fn special() -> String {
        format!(r#"\\.|'[^']*'|"(?:\\.|{SUBSTITUTION}|[^"\\])*"|{SUBSTITUTION}"#)
    }
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let word = format!(r#"(?:{}|[^\s;&|()<>'"\\])+"#, special());
        Regex::new(&format!(r"(?s)(?:\\\r?\n|#[^\n]*|\d*[<>]+&?[ \t]*(?:{word})?)|(?<end>[\n;&|()])|(?<word>{word})"))
            .expect("the pattern is valid")
    });
    let (mut commands, mut words) = (Vec::new(), Vec::<String>::new());
    for token in TOKEN.captures_iter(script) {
        if token.name("end").is_some() {
            commands.push(std::mem::take(&mut words));
        } else if let Some(written) = token.name("word").map(|word| word.as_str()) {
            let word = shlex::split(written).map_or_else(|| written.to_owned(), |parts| parts.join(" "));
            let is_script = words.last().is_some_and(|last| last == "eval" || opens_script(last));
            let live = RUN.find_iter(written).map(|run| run.as_str()).filter(|run| !run.starts_with(['\'', '\\']));
            let substituted =
                live.flat_map(|run| INNER.find_iter(run)).map(|inner| inner.as_str().trim_matches(['$', '`']));
            let scripts = if is_script { vec![word.as_str()] } else { substituted.collect() };
            commands
                .extend(scripts.iter().filter(|_| depth < DEEPEST).flat_map(|inner| nested_commands(inner, depth + 1)));
            words.push(word);
        }
    }
    commands.push(words);
    commands
}
