//! Commands that paste as they are. Names come from evidence, so every word is quoted here.

use std::borrow::Cow;

use itertools::Itertools;

use super::{Kind, ObjectRef, Selector};

/// One word of a POSIX shell command. Control characters have no safe spelling, and become `?`.
pub fn quote(word: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=/.,:@%+".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into();
    }
    // Always single quotes, so that a JSON patch reads as people write it.
    format!("'{}'", word.replace(char::is_control, "?").replace('\'', r"'\''")).into()
}

pub fn command<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    words.into_iter().map(|word| quote(word.as_ref()).into_owned()).join(" ")
}

/// `kubectl -n NAMESPACE WORDS…`
pub fn kubectl<S: AsRef<str>>(namespace: Option<&str>, words: impl IntoIterator<Item = S>) -> String {
    let scope = namespace.map(|namespace| format!("-n {} ", quote(namespace)));
    format!("kubectl {}{}", scope.unwrap_or_default(), command(words))
}

/// `kubectl -n NAMESPACE VERB TYPE/NAME FLAGS…`. The verb may be several words, such as `rollout undo`.
pub fn kubectl_on(object: &ObjectRef, verb: &str, flags: &[&str]) -> String {
    let name = object.typed_name();
    kubectl(object.namespace(), verb.split(' ').chain([name.as_str()]).chain(flags.iter().copied()))
}

/// `kubectl -n NAMESPACE WORDS… -l SELECTOR`
pub fn kubectl_selecting(namespace: Option<&str>, words: &[&str], selector: Option<&Selector>) -> String {
    let selector = selector.map(ToString::to_string);
    kubectl(namespace, words.iter().copied().chain(selector.iter().flat_map(|selector| ["-l", selector])))
}

/// `kubectl whyscale [SUBCOMMAND] TYPE/NAME -n NAMESPACE FLAGS…`. kubectl takes no flags before a plugin's name.
pub fn whyscale(subcommand: Option<&str>, object: &ObjectRef, flags: &[&str]) -> String {
    whyscale_about(subcommand, Some(&object.typed_name()), object.namespace(), flags)
}

/// Like [`whyscale`], for a subject as the user typed it.
pub fn whyscale_about(
    subcommand: Option<&str>,
    typed: Option<&str>,
    namespace: Option<&str>,
    flags: &[&str],
) -> String {
    kubectl(
        None,
        ["whyscale"].into_iter().chain(subcommand).chain(subject(typed, namespace)).chain(flags.iter().copied()),
    )
}

/// `TYPE/NAME -n NAMESPACE`, as far as they are given.
pub fn subject<'a>(typed: Option<&'a str>, namespace: Option<&'a str>) -> impl Iterator<Item = &'a str> {
    typed.into_iter().chain(namespace.into_iter().flat_map(|namespace| ["-n", namespace]))
}

/// `-n NAMESPACE`, or else `-A`.
pub fn scope(namespace: Option<&str>) -> impl Iterator<Item = &str> {
    subject(None, namespace).chain(namespace.is_none().then_some("-A"))
}

/// Gives each kubectl command in `script` the flags that choose the cluster, so that it cannot hit another.
pub fn aimed(script: &str, flags: &[String]) -> String {
    let (mut aimed, mut copied) = (String::new(), 0);
    for (start, program) in script.match_indices("kubectl ") {
        let before = &script[..start];
        let is_command = before.trim_end_matches(' ').chars().next_back().is_none_or(|last| "\n|&;".contains(last));
        let end = start
            + if script[start..].starts_with("kubectl whyscale ") { "kubectl whyscale ".len() } else { program.len() };
        // A long command goes on in the next line, and no flag may be given twice.
        let unwrapped = script[start..].replace("\\\n", "");
        let own = unwrapped.split(['\n', '|']).next().unwrap_or_default();
        let is_given = |flag: &&String| flag.split_inclusive('=').next().is_some_and(|name| own.contains(name));
        let lacking = command(flags.iter().filter(|flag| !is_given(flag)));
        // What comes before splits into words only if it leaves no quotation open.
        if is_command && !lacking.is_empty() && shlex::split(before).is_some() {
            aimed.extend([&script[copied..end], &lacking, " "]);
            copied = end;
        }
    }
    aimed + &script[copied..]
}

/// Whether a command from [`kubectl`] may change something, and leaves its namespace to the kubeconfig.
pub fn changes_current_namespace(command: &str) -> bool {
    const READING: [&str; 7] = ["get", "describe", "logs", "top", "auth", "api-resources", "whyscale"];
    let words = shlex::split(command).unwrap_or_default();
    let words = words.iter().map(String::as_str).filter(|word| !word.starts_with("--")).collect_vec();
    match words.as_slice() {
        [_, "rollout", "status" | "history", ..] => false,
        ["kubectl", verb, rest @ ..] if !READING.contains(verb) && !words.contains(&"-n") => {
            let target = rest.iter().find_map(|word| word.split_once('/'));
            !target.is_some_and(|(kind, _)| Kind::from_word(kind).is_cluster_scoped())
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_aimed_and_no_quoted_text() {
        let script = "kubectl -n a get 'x | kubectl y' | kubectl whyscale -f -";
        let wanted = "kubectl --context=prod -n a get 'x | kubectl y' | kubectl whyscale --context=prod -f -";
        assert_eq!(aimed(script, &["--context=prod".to_owned()]), wanted);
        assert_eq!(aimed(wanted, &["--context=prod".to_owned()]), wanted);
        assert_eq!(aimed(script, &[]), script);
    }

    #[test]
    fn no_flag_is_given_twice() {
        let flags = ["--context=a".to_owned(), "--as=b".to_owned()];
        assert_eq!(
            aimed("kubectl get pods | kubectl whyscale -f - \\\n  --context=c", &flags),
            "kubectl --context=a --as=b get pods | kubectl whyscale --as=b -f - \\\n  --context=c"
        );
    }

    #[test]
    fn only_a_change_without_a_namespace_lands_in_the_current_one() {
        for words in ["scale deploy/web", "--context=a delete pods a b", "create pdb a", "rollout undo deploy/web"] {
            assert!(changes_current_namespace(&format!("kubectl {words}")), "{words}");
        }
        for words in
            ["-n a edit hpa/web", "get pods", "rollout status deploy/web", "annotate node/a b/c-", "edit nodepool/a"]
        {
            assert!(!changes_current_namespace(&format!("kubectl {words}")), "{words}");
        }
    }

    #[test]
    fn a_hostile_name_stays_one_word() {
        let object = ObjectRef::new(Kind::Deployment, Some("a b"), "x'; rm $(y)");
        let words = shlex::split(&kubectl_on(&object, "scale", &["--replicas=1"])).unwrap();
        assert_eq!(words, ["kubectl", "-n", "a b", "scale", "deploy/x'; rm $(y)", "--replicas=1"]);
    }
}
