//! The `kubectl scale` and `kubectl patch` commands in a container's command line.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::base::{Arguments, Text, script};
use crate::objects::writers::ScaleCommand;
use crate::objects::{Part, Requested, Verb};
use crate::read::decode::body;
use crate::read::json;

const VERBS: [&str; 2] = ["scale", "patch"];

/// `home` is the namespace of a command that names none.
pub fn scale_commands(arguments: &[&str], home: Option<&str>) -> Vec<ScaleCommand> {
    let commands = if arguments.iter().any(|word| VERBS.contains(word)) {
        vec![arguments.iter().map(ToString::to_string).collect()]
    } else {
        script::commands(arguments)
    };
    commands.iter().filter_map(|words| Invocation::of(words)?.scalings(home)).flatten().collect()
}

/// What kubectl is given.
struct Invocation(Arguments);

impl Invocation {
    /// The image's entry point, a variable or an alias may stand for `kubectl`.
    fn of(words: &[String]) -> Option<Self> {
        let is_keyword = |word: &&String| matches!(word.as_str(), "do" | "then" | "else" | "if" | "!" | "{");
        let words = words.iter().skip_while(is_keyword).map(String::as_str).collect_vec();
        if matches!(*words.first()?, "echo" | "printf") {
            return None;
        }
        let is_kubectl = |word: &&str| {
            let name = word.rsplit('/').next().unwrap_or(word).trim_start_matches(['$', '{']).to_ascii_lowercase();
            name == "oc" || name.starts_with("kubectl")
        };
        let start =
            words.iter().take_while(|word| !VERBS.contains(word)).position(is_kubectl).map_or(0, |place| place + 1);
        Some(Self(Arguments::parse(words[start..].iter().copied())))
    }

    /// One for each target, if it writes the count.
    fn scalings(&self, home: Option<&str>) -> Option<Vec<ScaleCommand>> {
        let operands = self.0.operands.iter().map(Text::as_str).collect_vec();
        let place = operands.iter().position(|word| *word != "k" && !word.starts_with('$'))?;
        let replicas = match operands[place] {
            "scale" => self.0.flag(&["--replicas"])?.parse().ok(),
            "patch" => match asked_by(self.0.flag(&["-p", "--patch"])?) {
                Requested::Untouched => return None,
                Requested::Set(count) => Some(count),
                Requested::Removed | Requested::Unknown => None,
            },
            _ => return None,
        };
        if matches!(self.0.flag(&["--dry-run", "--local"]), Some("true" | "client" | "server")) {
            return None;
        }
        let namespace = self.0.flag(&["-n", "--namespace"]).or(home).and_then(literal);
        let command = |(kind, name): (&str, &str)| ScaleCommand {
            namespace: namespace.clone(),
            kind: literal(&kind.to_ascii_lowercase()).filter(|kind| kind != "all"),
            name: literal(name),
            replicas,
        };
        Some(targets(&operands[place + 1..]).into_iter().map(command).collect())
    }
}

/// Each type and name, empty where a selector, a file or a pipe gives it.
fn targets<'a>(operands: &[&'a str]) -> Vec<(&'a str, &'a str)> {
    let paired = operands.iter().filter_map(|word| word.split_once('/')).collect_vec();
    match operands {
        _ if !paired.is_empty() => paired,
        [] => vec![("", "")],
        [kinds] => kinds.split(',').map(|kind| (kind, "")).collect(),
        [kinds, names @ ..] => kinds.split(',').cartesian_product(names.iter().copied()).collect(),
    }
}

/// A patch that is YAML, or has a shell's variable for a value, is only searched.
fn asked_by(patch: &str) -> Requested {
    static COUNT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?:spec/|["'{,\s])replicas["':,\s\\]+(?:value["':\s\\]*)?(\d*)"#).expect("the pattern is valid")
    });
    match json::first_value(patch, 0) {
        Ok((patch, _)) => body::requested(patch.cursor(), Verb::Patch, Part::Main),
        Err(_) => COUNT
            .captures(patch)
            .map_or(Requested::Untouched, |count| count[1].parse().map_or(Requested::Unknown, Requested::Set)),
    }
}

/// A word that Kubernetes would take as a name, so no variable.
fn literal(word: &str) -> Option<Text> {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || matches!(c, '-' | '.');
    (!word.is_empty() && word.chars().all(is_allowed)).then(|| word.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(arguments: &[&str]) -> String {
        let told = |command: &ScaleCommand| {
            let [namespace, kind, name] =
                [&command.namespace, &command.kind, &command.name].map(|part| part.as_deref().unwrap_or("?"));
            format!("{namespace}/{kind}/{name}={}", command.replicas.map_or("?".to_owned(), |count| count.to_string()))
        };
        scale_commands(arguments, Some("ops")).iter().map(told).join(" ")
    }

    #[test]
    fn commands_are_read_as_far_as_they_are_literal() {
        for (script, expected) in [
            ("kubectl scale deploy/web --replicas=0", "ops/deploy/web=0"),
            ("kubectl -n shop scale Deployment web api --replicas 12", "shop/deployment/web=12 shop/deployment/api=12"),
            ("scale --replicas=2 --current-replicas=5 sts/db --namespace=x", "x/sts/db=2"),
            (r#"kubectl patch deploy -p '{"spec": {"replicas": 3}}' web"#, "ops/deploy/web=3"),
            (r#"oc patch dc web --type json -p='[{"op":"add","path":"/spec/replicas","value":4}]'"#, "ops/dc/web=4"),
            (r#"kubectl patch deploy web -p "{\"spec\":{\"replicas\":$1}}""#, "ops/deploy/web=?"),
            (
                r#"kubectl patch deploy web -p '{"metadata":{"labels":{"replicas":"5"}},"spec":{"replicas":0}}'"#,
                "ops/deploy/web=0",
            ),
            ("kubectl patch deploy web -p 'spec: {replicas: 2}'", "ops/deploy/web=2"),
            ("retry 3 $KUBECTL scale deploy web --replicas=0", "ops/deploy/web=0"),
            ("kubectl scale deploy,sts --all --replicas=0 -nshop", "shop/deploy/?=0 shop/sts/?=0"),
            ("kubectl scale deploy -l 'tier in (a, b)' --replicas=0", "ops/deploy/?=0"),
            ("$KUBECTL -n $NS scale deploy/$NAME --replicas=$N", "?/deploy/?=?"),
            ("kubectl get deploy -o name | xargs -n 1 /bin/kubectl scale --replicas=0", "ops/?/?=0"),
            ("for d in a b; do kubectl scale deploy $d --replicas=0; done", "ops/deploy/?=0"),
            ("out=$(kubectl scale deploy web --replicas=0 2>&1)", "ops/deploy/web=0"),
            ("timeout 9 sh -ec 'kubectl scale deploy web --replicas=0 > log'", "ops/deploy/web=0"),
            ("# don't wait\nkubectl scale deploy web --replicas=0 # api too", "ops/deploy/web=0"),
            ("kubectl scale deploy --insecure-skip-tls-verify web --replicas=0 --dry-run=none", "ops/deploy/web=0"),
        ] {
            assert_eq!(read(&["sh", "-c", script]), expected, "{script}");
        }
    }

    #[test]
    fn what_writes_no_count_is_no_command() {
        for script in [
            r#"kubectl patch deploy web -p '{"spec":{"paused":true}}'"#,
            "backup --replicas=2",
            "echo 'run `kubectl scale deploy web --replicas=0` to stop'",
            r#"kubectl patch deploy web -p '{"metadata":{"annotations":{"downscaler/downtime-replicas":"0"}}}'"#,
            r#"kubectl patch deploy web -p "{metadata: {annotations: {old-replicas: $N}}}""#,
            "docker service scale web --replicas=2",
            "# kubectl scale deploy/web --replicas=0",
            "true # first; kubectl scale deploy/web --replicas=0",
            "echo kubectl scale deploy/web --replicas=0",
            "logger 'next; kubectl scale deploy/web --replicas=0'",
            "kubectl scale deploy/web --replicas=0 --dry-run=server",
            "kubectl scale --dry-run deploy/web --replicas=0",
        ] {
            assert_eq!(read(&["sh", "-c", script]), "", "{script}");
        }
    }

    #[test]
    fn a_flags_value_is_never_a_name() {
        for flag in [
            "--server https://ci:pw@api.example",
            "-s a/b",
            "--token \\\n  pw",
            "--password 'p w'",
            "--token $(cat a b)",
        ] {
            for target in ["deploy web", "deploy/web"] {
                assert_eq!(
                    read(&[&format!("kubectl scale {target} {flag} --replicas=0")]),
                    "ops/deploy/web=0",
                    "{flag}"
                );
            }
        }
        assert_eq!(
            read(&["kubectl", "scale", "deploy", "--password", "p w", "web", "--replicas=0"]),
            "ops/deploy/web=0"
        );
    }
}
