//! The kubectl command in a prompt, which tells what its output leaves out: the namespace, the kind, the subject.

use super::values::{first_word, is_name, typed_name};
use crate::base::{Arguments, Kind, ObjectRef, Text};

/// What a command asked for. The default stands for one that was not seen.
#[derive(Clone, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "each tells of another part of the line")]
pub struct Command {
    /// Whether a shell's prompt stands before it.
    pub has_prompt: bool,
    pub verb: Verb,
    pub kinds: Vec<Kind>,
    names: Vec<Text>,
    /// Of `--kubeconfig`.
    pub kubeconfig: Option<Text>,
    /// Of `--context`, or of a switch before it on its line.
    pub context: Option<Text>,
    /// The context that `config use-context` makes the current one.
    pub switches_to: Option<Text>,
    /// Whether the commands on its line may read different clusters.
    pub spans_contexts: bool,
    namespace: Option<Text>,
    pub spans_namespaces: bool,
    /// By a selector, or by words that were not understood.
    is_filtered: bool,
    /// Through a program such as `grep`, which may have dropped any line.
    pub is_piped: bool,
    /// Whether a later command on its line asks for other kinds.
    is_chained: bool,
    /// What a later command on its line asks for too, in another namespace.
    mixed: Vec<Kind>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verb {
    Get,
    Describe,
    #[default]
    Other,
}

const PROGRAMS: [&str; 7] = ["kubectl", "kubectl.exe", "k", "kc", "oc", "kubecolor", "microk8s.kubectl"];
const WRAPPERS: [&str; 6] = ["sudo", "watch", "time", "microk8s", "k3s", "minikube"];
const PROMPT_ENDS: [char; 12] = ['$', '#', '%', '>', '❯', '➜', '»', 'λ', '→', '▶', '✗', '`'];
const OTHER_VERBS: [&str; 12] =
    ["top", "logs", "apply", "scale", "delete", "edit", "patch", "rollout", "create", "autoscale", "exec", "version"];
const FILTERS: [&str; 8] = ["-l", "--selector", "--field-selector", "-f", "--filename", "-k", "--raw", "--for"];
/// What `get all` lists.
const ALL: [Kind; 9] = [
    Kind::Pod,
    Kind::ReplicationController,
    Kind::DaemonSet,
    Kind::Deployment,
    Kind::ReplicaSet,
    Kind::StatefulSet,
    Kind::Hpa,
    Kind::CronJob,
    Kind::Job,
];
/// Longer than any prompt; bounds the work on a line of a log.
const LONGEST_PROMPT: usize = 200;

impl Command {
    pub fn parse(line: &str) -> Option<Self> {
        let head = &line[..line.floor_char_boundary(LONGEST_PROMPT)];
        let follows_break = |place: &usize| head[..*place].chars().next_back().is_none_or(is_break);
        head.match_indices(['k', 'o']).map(|(place, _)| place).filter(follows_break).find_map(|place| {
            let (program, arguments) = first_word(&line[place..]);
            let implied = implied_words(program)?;
            let has_prompt = is_prompt(&line[..place])?;
            let mut chain = arguments.split(['`', '#']).next()?.split([';', '&']);
            let arguments = chain.next().map(without_right_margin)?;
            let (own, is_piped) = arguments.split_once('|').map_or((arguments, false), |(own, _)| (own, true));
            let own = with_plain_dashes(own);
            let typed = own.split_whitespace().filter(|word| *word != "\\").take_while(|word| !word.contains('>'));
            let words = implied.iter().copied().chain(typed);
            let mut command = Self { has_prompt, is_piped, ..Self::of_words(words)? };
            // Without a prompt or a flag this may be a sentence: "kubectl describe hpa says".
            if !has_prompt && !own.contains(['-', '/']) && !command.names.is_empty() {
                (command.names, command.is_filtered) = (Vec::new(), true);
            }
            Some(chain.filter_map(Self::parse).fold(command, Self::followed_by))
        })
    }

    pub fn only_switches(&self) -> bool {
        self.switches_to.is_some() && self.verb == Verb::Other && self.context.is_none()
    }

    /// Whether its output shows no workload or autoscaler, whatever it found.
    pub fn only_looks_around(&self) -> bool {
        !self.kinds.is_empty() && self.kinds.iter().all(|kind| matches!(kind, Kind::Namespace | Kind::PodMetrics))
    }

    fn followed_by(self, next: Self) -> Self {
        let switches_to = next.switches_to.clone().or(self.switches_to.clone());
        let context = next.context.clone().or(self.switches_to.clone());
        if next.only_switches() {
            Self { switches_to, ..self }
        } else if self.only_switches() {
            Self { has_prompt: self.has_prompt, context, switches_to, ..next }
        } else {
            let is_elsewhere = self.context != context || self.kubeconfig != next.kubeconfig;
            Self { spans_contexts: self.spans_contexts || is_elsewhere, ..self }.joined_with(&next)
        }
    }

    /// Nothing shows where the next command's output begins, so of a kind that both ask for, only what they share holds.
    fn joined_with(self, next: &Self) -> Self {
        let shared = next.kinds.iter().filter(|kind| self.kinds.contains(kind));
        if shared.clone().next().is_none() {
            return Self { is_chained: self.is_chained || !next.kinds.is_empty(), ..self };
        }
        // Rows under -A show their own namespace, so all others are of the other command's.
        let placed = [&self, next].into_iter().filter(|it| it.namespace.is_some() || !it.spans_namespaces);
        let namespaces: Vec<_> = placed.map(|it| it.namespace.clone()).collect();
        let differ = namespaces.first() != namespaces.last();
        let is_elsewhere = |kind: &&Kind| differ && !kind.is_cluster_scoped();
        let mixed = self.mixed.iter().chain(shared.filter(is_elsewhere)).cloned().collect();
        let namespace = namespaces.into_iter().flatten().next().filter(|_| !differ);
        Self {
            namespace,
            mixed,
            names: Vec::new(),
            is_filtered: true,
            is_piped: self.is_piped || next.is_piped,
            ..self
        }
    }

    fn of_words<'a>(words: impl Iterator<Item = &'a str>) -> Option<Self> {
        let given = Arguments::parse(words.map(|word| word.trim_matches(['"', '\''])));
        let value_of = |flags: &[&str]| given.flag(flags).filter(|value| *value != Arguments::BARE);
        let spans_namespaces = given.flag(&["-A", "--all-namespaces"]).is_some_and(|value| value != "false");
        let mut command = Self {
            kubeconfig: value_of(&["--kubeconfig"]).map(Text::from),
            context: value_of(&["--context"]).map(Text::from),
            namespace: value_of(&["-n", "--namespace"]).filter(|it| is_name(it) && !spans_namespaces).map(Text::from),
            spans_namespaces,
            is_filtered: given.flag(&FILTERS).is_some(),
            ..Self::default()
        };
        let (verb, subjects) = given.operands.split_first()?;
        match verb.as_str() {
            "get" => command.verb = Verb::Get,
            "describe" => command.verb = Verb::Describe,
            "events" => (command.verb, command.kinds) = (Verb::Get, vec![Kind::Event]),
            "top" => command.kinds = vec![Kind::PodMetrics],
            "config" => {
                let [action, context] = subjects else { return None };
                return matches!(action.as_str(), "use-context" | "use")
                    .then(|| Self { switches_to: Some(context.clone()), ..Self::default() });
            }
            _ if OTHER_VERBS.contains(&verb.as_str()) => {}
            _ => return None,
        }
        if command.verb != Verb::Other {
            for word in subjects {
                command.take_subject(word);
            }
        }
        Some(command)
    }

    fn take_subject(&mut self, word: &str) {
        if let Some((kind, name)) = typed_name(word) {
            self.kinds.push(kind);
            self.names.push(name.into());
        } else if self.kinds.is_empty() {
            let kinds = |word| if word == "all" { ALL.to_vec() } else { vec![Kind::from_word(word)] };
            self.kinds = word.split(',').flat_map(kinds).collect();
        } else if is_name(word) {
            self.names.push(word.into());
        } else {
            (self.names, self.is_filtered) = (Vec::new(), true);
        }
    }

    /// The namespace of output of this kind, unless that is some other command's.
    pub fn namespace_of(&self, kind: &Kind) -> Option<&str> {
        let is_own = self.kinds.iter().any(|asked| asked == kind || kind.answers_to(&asked.short()));
        self.namespace.as_deref().filter(|_| is_own)
    }

    /// Why rows of this kind that show no namespace cannot be used, if they are of several.
    pub fn mixture_of(&self, kind: &Kind) -> Option<&'static str> {
        self.mixed.contains(kind).then_some("rows of several namespaces; paste each command above its own output")
    }

    pub fn only_kind(&self) -> Option<&Kind> {
        self.kinds.first().filter(|_| self.kinds.len() == 1)
    }

    /// The one object that was described.
    pub fn described(&self) -> Option<ObjectRef> {
        let (kind, [name]) = (self.only_kind()?, self.names.as_slice()) else { return None };
        (self.verb == Verb::Describe && !self.is_filtered)
            .then(|| ObjectRef::new(kind.clone(), self.namespace_of(kind), name))
    }

    /// Whether it asked for every object of its kinds.
    pub fn lists_all(&self) -> bool {
        self.verb != Verb::Other && self.names.is_empty() && !self.is_filtered && !self.is_chained
    }
}

/// `watch`, and some prompts, show the time at the right edge.
fn without_right_margin(arguments: &str) -> &str {
    let margin = arguments.split_once("      ").filter(|(_, margin)| !margin.trim_start().starts_with(['-', '|']));
    margin.map_or(arguments, |(own, _)| own)
}

/// Editors turn the hyphens of a flag, one or two, into a dash.
fn with_plain_dashes(arguments: &str) -> String {
    let words = arguments.split_whitespace().map(|word| match word.strip_prefix(['–', '—']) {
        Some(flag) if flag.len() == 1 => format!("-{flag}"),
        Some(flag) => format!("--{flag}"),
        None => word.to_owned(),
    });
    words.collect::<Vec<_>>().join(" ")
}

fn is_break(c: char) -> bool {
    c.is_whitespace() || PROMPT_ENDS.contains(&c)
}

/// The words that a name for kubectl stands for, by the common collections of aliases.
fn implied_words(program: &str) -> Option<&'static [&'static str]> {
    Some(match program {
        _ if PROGRAMS.contains(&program) => &[],
        "kubectx" => &["config", "use-context"],
        "kg" => &["get"],
        "kd" => &["describe"],
        "kga" => &["get", "all"],
        "kgp" | "kgpo" => &["get", "pods"],
        "kgd" | "kgdep" => &["get", "deploy"],
        "kge" => &["get", "events"],
        "kgno" => &["get", "nodes"],
        "kgrs" => &["get", "rs"],
        "kgss" => &["get", "sts"],
        "kdp" | "kdpo" => &["describe", "pods"],
        "kdd" | "kddep" => &["describe", "deploy"],
        "kdno" => &["describe", "nodes"],
        _ => return None,
    })
}

/// Whether the text before a program's name is a prompt (true) or empty (false). `None` if it is anything else.
pub fn is_prompt(before: &str) -> Option<bool> {
    let mut before = before.trim();
    while let Some(rest) = WRAPPERS.iter().find_map(|wrapper| before.strip_suffix(wrapper)) {
        before = rest.trim_end();
    }
    // `set -x` and `watch` echo the command.
    let is_echo = before == "+" || (before.starts_with("Every ") && before.ends_with("s:"));
    let is_prompt = is_echo || before.ends_with(PROMPT_ENDS) || before.starts_with(['➜', '❯']);
    (is_prompt || before.is_empty()).then_some(is_prompt)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prompts_name_the_subject() {
        let web = Some(ObjectRef::new(Kind::Hpa, Some("shop"), "web"));
        for line in [
            "$ kubectl -n shop describe hpa web | tail -5",
            r"PS C:\ops> kubectl.exe describe hpa/web --namespace=shop",
            "[ops@jump⚡ k]# sudo k3s kubectl --context prod describe hpa web -nshop > out.txt",
            "➜  app git:(main) ✗ kd horizontalpodautoscalers.autoscaling web -n 'shop'",
            "Every 2.0s: kubectl describe hpa web -n shop          jump: Tue Jun 28 20:31:31 2022",
            "$ kubectl —context prod describe hpa web –n shop",
            "$ kubectl --request-timeout 5s -n shop describe --show-events hpa --token abc123 web",
            "+ kubectl describe hpa web        -n shop",
            "Dann lief `oc describe hpa web -n shop`:",
        ] {
            assert_eq!(Command::parse(line).unwrap().described(), web, "{line}");
        }
    }

    #[test]
    fn a_chain_gives_a_kind_only_the_namespace_that_its_commands_share() {
        for (next, namespace) in [
            ("&& k get hpa -n prod", None),
            ("; k get hpa", None),
            ("; k get hpa -n a", Some("a")),
            ("; k get no", Some("a")),
            ("; k get hpa -A", Some("a")),
            ("; k get hpa -A; k get hpa -n prod", None),
        ] {
            let command = Command::parse(&format!("$ kubectl get deploy,hpa -n a {next}")).unwrap();
            assert_eq!(command.namespace_of(&Kind::Hpa), namespace, "{next}");
        }
    }

    #[test]
    fn prose_names_nothing() {
        for line in ["kubectl describe hpa says", "$ kubectl describe hpa shows this:", "$ k describe hpa $NAME"] {
            assert_eq!(Command::parse(line).unwrap().described(), None, "{line}");
        }
        for line in ["I ran kubectl get hpa", "kubectl is slow", "k = 3"] {
            assert!(Command::parse(line).is_none(), "{line}");
        }
    }
}
