//! What Tab offers beyond the flags: subjects, namespaces, contexts and rules.

use std::ffi::{OsStr, OsString};
use std::sync::Arc;

use clap::{Arg, ArgMatches, Command, CommandFactory, FromArgMatches};
use clap_complete::{ArgValueCompleter, CompletionCandidate};

use crate::base::{Kind, shell};
use crate::cli::Cli;
use crate::cli::arguments::with_command_first;
use crate::cli::gather::is_live;
use crate::cluster::{self, ConnectionArgs};
use crate::rules;

const TYPES: [Kind; 10] = [
    Kind::Deployment,
    Kind::StatefulSet,
    Kind::Hpa,
    Kind::Pod,
    Kind::Node,
    Kind::ReplicaSet,
    Kind::ReplicationController,
    Kind::ScaledObject,
    Kind::CronHpa,
    Kind::Rollout,
];

/// The command line's definition, with completers that know the `words` typed so far.
pub fn command(words: &[OsString]) -> Command {
    let parsed = Cli::command().ignore_errors(true).try_get_matches_from(with_command_first(words.to_vec()));
    let matches = parsed.ok().and_then(|mut matches| matches.remove_subcommand()).map(|(_, matches)| matches);
    let line = Arc::new(Line(matches.unwrap_or_default()));
    let cli = Cli::command().mut_subcommands(|command| command.mut_args(|arg| with_completer(arg, &line)));
    // `explain` needs no naming, so its arguments may come first.
    let default: Vec<_> =
        cli.find_subcommand("explain").into_iter().flat_map(Command::get_arguments).cloned().collect();
    cli.args(default)
}

fn with_completer(arg: Arg, line: &Arc<Line>) -> Arg {
    let value_name = arg.get_value_names().and_then(<[_]>::first).map(clap::builder::Str::as_str);
    let offer: fn(&Line, &str) -> Vec<CompletionCandidate> = match (arg.get_id().as_str(), value_name) {
        (_, Some("SUBJECT")) => Line::subjects,
        ("rule", _) | (_, Some("RULE")) => |_, _| rule_names(),
        ("namespace", _) => |line, _| line.names("namespaces", ""),
        ("context", _) => |line, _| line.connection().iter().flat_map(cluster::contexts).map(Into::into).collect(),
        _ => return arg,
    };
    let line = Arc::clone(line);
    arg.add(ArgValueCompleter::new(move |typed: &OsStr| {
        let typed = typed.to_string_lossy();
        let mut candidates = offer(&line, &typed);
        candidates.retain(|candidate| is_offered(&candidate.get_value().to_string_lossy(), &typed));
        candidates
    }))
}

/// Some shells insert a candidate unquoted, and a cluster's or a kubeconfig's names may hold anything.
fn is_offered(candidate: &str, typed: &str) -> bool {
    candidate.starts_with(typed) && shell::quote(candidate) == candidate
}

fn rule_names() -> Vec<CompletionCandidate> {
    rules::catalogue().map(|rule| CompletionCandidate::new(rule.name).help(Some(rule.says().into()))).collect()
}

/// As much of the line as parses.
struct Line(ArgMatches);

impl Line {
    fn has(&self, id: &str) -> bool {
        self.0.try_contains_id(id).unwrap_or(false)
    }

    fn values(&self, id: &str) -> Vec<&String> {
        self.0.try_get_many(id).ok().flatten().map(Iterator::collect).unwrap_or_default()
    }

    /// With files alone, no cluster is contacted.
    fn connection(&self) -> Option<ConnectionArgs> {
        let is_live = is_live(matches!(self.0.try_get_one("live"), Ok(Some(true))), self.has("paths"));
        let mut connection = ConnectionArgs::default();
        let has_flags = self.0.ids().next().is_some() && self.0.try_contains_id("context").is_ok();
        if has_flags {
            connection.update_from_arg_matches(&self.0).ok()?;
        }
        is_live.then_some(connection)
    }

    fn names(&self, type_word: &str, prefix: &str) -> Vec<CompletionCandidate> {
        let namespace = self.values("namespace").pop().map(String::as_str).filter(|_| type_word != "namespaces");
        let names = self.connection().map(|connection| cluster::names(&connection, type_word, namespace));
        names.into_iter().flatten().map(|name| format!("{prefix}{name}").into()).collect()
    }

    /// `TYPE/`, `TYPE/NAME`, or a `NAME` after its type.
    fn subjects(&self, typed: &str) -> Vec<CompletionCandidate> {
        match (self.values("words").as_slice(), typed.split_once('/')) {
            ([first, _], _) if first.contains('/') => Vec::new(),
            ([type_word, _], _) => self.names(type_word, ""),
            (_, Some((type_word, _))) => self.names(type_word, &format!("{type_word}/")),
            _ => {
                let offer = |kind: &Kind| {
                    CompletionCandidate::new(format!("{}/", kind.short())).help(Some(kind.to_string().into()))
                };
                TYPES.iter().map(offer).collect()
            }
        }
    }
}
