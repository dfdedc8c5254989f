//! Why the controller could not read or write its target's scale.

use super::phrases::{after, unelided, whole_word_after};
use crate::base::{Kind, word_after};
use crate::objects::hpa::{Failure, NamedTarget, Refusal};

const NO_KIND: &str = "no matches for";
const NO_PATH: &str = "the server could not find the requested resource";
const NO_OBJECT: &str = "not found";
pub const CONFLICT: &str = "Operation cannot be fulfilled";

pub fn reading(text: &str) -> Failure {
    let error = error_in(text, "current scale:");
    if error.contains(NO_KIND) {
        Failure::KindNotServed { kind: kind_in(error).map(Into::into), group: group_in(error).map(Into::into) }
    } else if error.contains(NO_PATH) {
        Failure::NoScale
    } else if is_not_found(error) {
        Failure::TargetNotFound(object_in(error))
    } else {
        Failure::ScaleUnreadable(refusal(error))
    }
}

pub fn writing(text: &str) -> Failure {
    let error = after(text, "; error:").unwrap_or_else(|| error_in(text, "target scale:"));
    if is_conflict(error) { Failure::WriteConflict(object_in(error)) } else { Failure::ScaleUnwritable(refusal(error)) }
}

pub fn is_conflict(error: &str) -> bool {
    error.contains(CONFLICT) || error.contains("the object has been modified")
}

/// A refusal may end with a role, a webhook's service or a Secret that was not found.
fn is_not_found(error: &str) -> bool {
    error.ends_with(NO_OBJECT) && error.splitn(3, '"').nth(2).is_none_or(|after_name| after_name.trim() == NO_OBJECT)
}

fn refusal(error: &str) -> Option<Refusal> {
    states_a_cause(error).then(|| Refusal { error: error.into(), target: object_in(error) })
}

/// A condition puts words of its own before the error, and so does the event of a failed rescale.
fn error_in<'a>(text: &'a str, last_words: &str) -> &'a str {
    let has_own_words =
        ["the HPA", "New size"].iter().any(|opening| text.starts_with(opening) || opening.starts_with(unelided(text)));
    after(text, last_words).unwrap_or(if has_own_words { "" } else { text })
}

fn kind_in(error: &str) -> Option<&str> {
    // Before Kubernetes 1.10 the kind came last, so only one that is known is surely whole.
    let last = || word_after(error, "Kind=").filter(|kind| Kind::new(kind).is_scalable());
    whole_word_after(error, "for kind \"").or_else(last)
}

fn group_in(error: &str) -> Option<&str> {
    match after(error, "in group \"") {
        Some(rest) => Some(rest.split_once('"')?.0),
        // Before Kubernetes 1.10.
        None => Some(word_after(error, NO_KIND)?.split_once('/')?.0),
    }
}

/// From `deployments/scale.apps "web"`, at the start of an error.
fn object_in(error: &str) -> Option<NamedTarget> {
    let (head, rest) = error.split_once(" \"")?;
    let resource = head.strip_prefix(CONFLICT).and_then(|rest| rest.strip_prefix(" on ")).unwrap_or(head);
    let kind = Kind::from_resource(resource.split(['/', '.']).next()?);
    // Other errors quote a webhook, a URL or a namespace. A custom resource always has a group.
    let is_resource = !resource.contains(' ') && (kind.is_scalable() || resource.contains('.'));
    is_resource.then_some(NamedTarget { kind, name: rest.split_once('"')?.0.into() })
}

/// Most errors name the object first, and many are cut off there.
fn states_a_cause(error: &str) -> bool {
    let error = unelided(error).trim_end();
    let cause = match error.split_once(' ') {
        Some((_, named)) if named.starts_with('"') => named.split_once(' ').map_or("", |(_, cause)| cause),
        None if error.starts_with(char::is_lowercase) => "",
        _ => error,
    };
    ![NO_KIND, NO_PATH, NO_OBJECT, CONFLICT].iter().any(|known| known.starts_with(cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn web() -> NamedTarget {
        NamedTarget { kind: Kind::Deployment, name: "web".into() }
    }

    #[test]
    fn a_message_that_is_cut_anywhere_gives_its_own_cause_or_none() {
        let unserved = |kind: Option<&str>, group: Option<&str>| Failure::KindNotServed {
            kind: kind.map(Into::into),
            group: group.map(Into::into),
        };
        let (kind, group) = (Some("Deployment"), Some("extensions"));
        for (error, whole) in [
            ("deployments/scale.apps \"web\" not found", Failure::TargetNotFound(Some(web()))),
            ("no matches for kind \"Deployment\" in group \"extensions\"", unserved(kind, group)),
            ("no matches for extensions/, Kind=Deployment", unserved(kind, group)),
            (NO_PATH, Failure::NoScale),
        ] {
            let text = format!("the HPA controller was unable to get the target's current scale: {error}");
            assert_eq!(reading(&text), whole);
            let fair = [
                whole,
                Failure::ScaleUnreadable(None),
                unserved(None, None),
                unserved(kind, None),
                unserved(None, group),
            ];
            for cut in (0..text.len()).flat_map(|end| [text[..end].to_owned(), format!("{}...", &text[..end])]) {
                assert!(fair.contains(&reading(&cut)), "{cut}");
            }
        }
        assert_eq!(
            writing("New size: 4; reason: x; error: Operation cannot be fulfilled on"),
            Failure::WriteConflict(None)
        );
        assert_eq!(writing("New size: 4; reason: cpu res"), Failure::ScaleUnwritable(None));
    }

    #[test]
    fn any_other_error_is_kept_with_the_target_that_it_names() {
        for (error, target) in [
            ("Unauthorized", None),
            ("deployments.apps \"web\" is forbidden: User", Some(web())),
            ("deployments.apps \"web\" is forbidden: RBAC: clusterrole \"hpa\" not found", Some(web())),
            ("etcdserver: request timed out", None),
            ("admission webhook \"gate.example.com\" denied the request", None),
            ("Get \"https://example.com/apis\": timeout", None),
        ] {
            assert_eq!(reading(error), Failure::ScaleUnreadable(Some(Refusal { error: error.into(), target })));
        }
    }
}
