//! A command line that was seen in evidence, split into operands and flags.
//!
//! An archive keeps names that come from here, so nothing that may be a flag's value, such as a token, may pass for an
//! operand.

use std::slice;

use itertools::Itertools;

use super::{Text, script};

/// Those of kubectl's flags that take no value.
const SWITCHES: &str = "-- -A -R -w --all --all-namespaces --allow-missing-template-keys --containers \
    --disable-compression --dry-run --ignore-not-found --insecure-skip-tls-verify --local --match-server-version \
    --no-headers --output-watch-events --record --recursive --server-print --show-all --show-events --show-kind \
    --show-labels --show-managed-fields --sum --warnings-as-errors --watch --watch-only";

#[derive(Debug, Default)]
pub struct Arguments {
    pub operands: Vec<Text>,
    pub flags: Vec<Flag>,
}

#[derive(Debug)]
pub struct Flag {
    /// With its dashes.
    pub name: Text,
    pub value: Text,
    /// Whether the two were one word.
    pub is_joined: bool,
}

impl Arguments {
    /// The value of a flag that is given none.
    pub const BARE: &str = "true";

    /// Any flag that is not one of kubectl's switches takes the next word as its value.
    pub fn parse<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        let is_flag = |word: &str| word.len() > 1 && word.starts_with('-');
        let (mut all, mut words) = (Self::default(), words.into_iter().peekable());
        while let Some(word) = words.next() {
            if !is_flag(word) {
                all.operands.push(word.into());
                continue;
            }
            let (name, joined) = split_flag(word);
            let is_switch = SWITCHES.split_whitespace().contains(&name);
            let value = joined.or_else(|| words.next_if(|next| !is_switch && !is_flag(next))).unwrap_or(Self::BARE);
            all.flags.push(Flag {
                name: name.replace('_', "-").into(),
                value: value.into(),
                is_joined: joined.is_some(),
            });
        }
        all
    }

    /// A container's command and arguments, also where they are the script of `sh -c`.
    pub fn of_container<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        let words = words.into_iter().collect_vec();
        let Some(place) = words.iter().position(|word| script::opens_script(word)) else { return Self::parse(words) };
        let (lines, passed) = match &words[place + 1..] {
            // A script that passes its arguments on is followed by its own name, and then by them.
            [script, name, passed @ ..] if script.contains("$@") && is_script_name(name, passed) => {
                (slice::from_ref(script), passed)
            }
            lines => (lines, &[][..]),
        };
        let mut all = Self::default();
        for command in script::commands(lines).into_iter().chain([passed.iter().map(ToString::to_string).collect()]) {
            let Self { operands, flags } = Self::parse(command.iter().map(String::as_str));
            all.operands.extend(operands);
            all.flags.extend(flags);
        }
        all
    }

    /// Whether a value waits for a shell, or for Kubernetes, to fill it in.
    pub fn is_variable(value: &str) -> bool {
        value.contains('$')
    }

    /// The last value under any of a flag's names, which is the one that counts.
    pub fn flag(&self, names: &[&str]) -> Option<&str> {
        self.flags.iter().rfind(|flag| names.contains(&flag.name.as_str())).map(|flag| flag.value.as_str())
    }
}

/// `describe` prints the lines of a script as it prints arguments, and a line may hold several flags.
fn is_script_name(word: &str, following: &[&str]) -> bool {
    let is_path = !word.starts_with('-') && word.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    matches!(word, "--" | "-" | "_" | "$0") || is_path && !following.iter().any(|word| word.contains(" -"))
}

/// A flag, and the value that is joined to it: `--selector=a=b`, `-l=a=b` or `-la=b`.
fn split_flag(word: &str) -> (&str, Option<&str>) {
    let joined = if word.starts_with("--") {
        word.split_once('=')
    } else {
        let parts = word.split_at_checked(2).filter(|(_, value)| !value.is_empty());
        parts.map(|(flag, value)| (flag, value.strip_prefix('=').unwrap_or(value)))
    };
    joined.map_or((word, None), |(flag, value)| (flag, Some(value)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_switch_leaves_the_next_word_alone() {
        let given = Arguments::parse("--token abc get -w hpa --new-switch -n shop --no-headers web".split(' '));
        assert_eq!(given.operands, ["get", "hpa", "web"]);
        assert_eq!(given.flag(&["-n", "--namespace"]), Some("shop"));
        assert_eq!(Arguments::parse(["--downtime", "false"]).flag(&["--downtime"]), Some("false"));
    }

    #[test]
    fn the_last_flag_of_a_container_counts_however_it_is_started() {
        for words in [
            &["/run", "--up=old", "--up", "Mon-Fri 08:00-20:00"][..],
            &["sh", "-c", "exec /run --up=old --up='Mon-Fri 08:00-20:00' # --up=never"],
            &["sh", "-ce", "/run --up='Mon-Fri 08:00-20:00'; sleep 5"],
            &["/run", "-config", "a;b", "--up", "Mon-Fri 08:00-20:00"],
            &["sh", "-aec", "exec /run \"$@\"", "--", "--up", "Mon-Fri 08:00-20:00"],
            &["sh", "-c", "exec /run \"$@\"", "/bin/kube-downscaler", "--up=Mon-Fri 08:00-20:00"],
            &["sh", "-c", "/run \"$@\"", "--", "--format=a - b", "--up", "Mon-Fri 08:00-20:00"],
            &["sh", "-c", "echo \"$@\"", "/run", "--up='Mon-Fri 08:00-20:00' --token=a"],
            &["sh", "-c", "exec /run \"$@\" \\", "--up='Mon-Fri 08:00-20:00' --token=a"],
            &["/bin/sh", "-ec", "/run \\", "--up \"Mon-Fri 08:00-20:00\""],
        ] {
            let given = Arguments::of_container(words.iter().copied());
            assert_eq!(given.flag(&["--up"]), Some("Mon-Fri 08:00-20:00"), "{words:?}");
        }
    }
}
