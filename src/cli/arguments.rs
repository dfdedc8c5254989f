//! Puts a command line in the order that the parser expects.

use std::ffi::OsString;

use clap::CommandFactory;

use super::Cli;

/// Lets flags stand before the command, as in kubectl, and makes `explain` the default.
pub fn with_command_first(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let cli = Cli::command();
    let flags = cli.get_subcommands().flat_map(clap::Command::get_arguments);
    let valued: Vec<_> =
        flags.filter(|flag| flag.get_action().takes_values() && !flag.is_require_equals_set()).collect();
    let takes_next_word = |word: &str| {
        if let Some(long) = word.strip_prefix("--") {
            return valued.iter().any(|flag| flag.get_long() == Some(long));
        }
        // In `-vnshop`, what follows the first letter that takes a value is that value.
        word.find(|letter| valued.iter().any(|flag| flag.get_short() == Some(letter))) == Some(word.len() - 1)
    };
    let mut place = 1;
    while let Some(flag) = arguments.get(place).and_then(|word| word.to_str()).filter(|word| word.starts_with('-')) {
        if matches!(flag, "-h" | "--help" | "-V" | "--version") {
            return arguments;
        }
        place += if takes_next_word(flag) { 2 } else { 1 };
    }
    let is_command = arguments.get(place).is_some_and(|word| word == "help" || cli.find_subcommand(word).is_some());
    let command = if is_command { arguments.remove(place) } else { "explain".into() };
    arguments.insert(1.min(arguments.len()), command);
    arguments
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reordered(line: &str) -> String {
        let arguments = with_command_first(format!("x {line}").split_whitespace().map(Into::into).collect());
        arguments[1..].join(" ".as_ref()).into_string().unwrap()
    }

    #[test]
    fn the_command_is_found_among_flags() {
        assert_eq!(reordered("deploy/web -n shop"), "explain deploy/web -n shop");
        assert_eq!(reordered("-n scan deploy/web"), "explain -n scan deploy/web");
        assert_eq!(reordered("-n shop -v timeline"), "timeline -n shop -v");
        assert_eq!(reordered("-vn shop timeline"), "timeline -vn shop");
        assert_eq!(reordered("-nmain timeline"), "timeline -nmain");
        assert_eq!(reordered("--insecure-skip-tls-verify scan"), "scan --insecure-skip-tls-verify");
        assert_eq!(reordered("--help"), "--help");
        assert_eq!(reordered(""), "explain");
    }
}
