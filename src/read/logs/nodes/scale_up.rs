//! The lines of cluster-autoscaler's log about pending pods, and about the groups that could grow for them.

use super::pod;
use crate::base::{ObjectRef, stem, word_after};
use crate::objects::nodes::{Closure, Excuse, Saying};
use crate::read::messages::nodes::backoff;
use crate::read::messages::nodes::reasons::refusal;

/// How the name of a node that does not exist yet begins.
const TEMPLATE: &str = "template-node-for-";

pub fn about_pod(text: &str) -> Option<(ObjectRef, Saying)> {
    let does_not_fit = |path, group: &str, error| {
        Some((pod(path), Saying::DoesNotFit { group: group.into(), why: refusal(reasons_in(error)) }))
    };
    if let Some(rest) = text.strip_prefix("failed to find place for ") {
        return Some((pod(rest.split([':', ' ']).next()?), Saying::NoPlace));
    }
    if let Some(error) = text.strip_prefix("Scale-up predicate failed: ") {
        let group = stem(word_after(error, TEMPLATE)?)?;
        return does_not_fit(word_after(error, "cannot put ")?, group, error);
    }
    let (path, rest) = text.strip_prefix("Pod ")?.split_once(' ')?;
    if let Some(rest) = rest.strip_prefix("can't be scheduled on ") {
        let (group, error) = rest.split_once(", predicate ")?;
        return does_not_fit(path, group, error.split_once(": ").map_or(error, |(_, error)| error));
    }
    let says = if rest == "is unschedulable" { Saying::Unschedulable } else { Saying::PassedOver(excuse(rest)?) };
    // This one wording has a dot after the namespace.
    let is_dotted = rest.contains("can be scheduled on node ");
    Some((pod(&if is_dotted { path.replacen('.', "/", 1) } else { path.to_owned() }), says))
}

/// The scheduler's own reasons, without the name of its filter and the details for debugging.
fn reasons_in(error: &str) -> &str {
    let marked = ["predicateReasons=[", "reasons: ", "reason: "].iter().find_map(|mark| error.split_once(mark));
    let reasons = [marked.map_or("", |(_, reasons)| reasons), error].map(|text| text.split(';').next().unwrap_or(text));
    reasons
        .into_iter()
        .map(|text| text.trim_end_matches([']', ',', ' ']))
        .find(|text| !text.is_empty())
        .unwrap_or(error)
}

fn excuse(rest: &str) -> Option<Excuse> {
    const MARKS: [(&str, Excuse); 5] = [
        ("too new to consider", Excuse::TooNew),
        ("has priority below", Excuse::Expendable),
        ("are preempted", Excuse::Preempting),
        (TEMPLATE, Excuse::FitsComingNode),
        ("marked as unschedulable can be scheduled on", Excuse::FitsExistingNode),
    ];
    MARKS.iter().find(|(mark, _)| rest.contains(mark)).map(|(_, excuse)| *excuse)
}

/// `2 unregistered nodes present` is left out: every scale-up has those for a while.
pub fn never_joined(text: &str) -> Option<Saying> {
    const STARTS: [&str; 5] = ["Removing ", "Marking ", "Failed to remove ", "Node group ", "Capping node group "];
    if !text.contains("unregistered node") || !STARTS.iter().any(|start| text.starts_with(start)) {
        return None;
    }
    let markers = ["Node group ", "Capping node group ", "for node group ", "from node group "];
    Some(Saying::NeverJoined { group: markers.iter().find_map(|marker| word_after(text, marker)).map(Into::into) })
}

pub fn about_group(text: &str) -> Option<Saying> {
    let named = |lead| text.strip_prefix(lead).map(|rest: &str| rest.split_once(' ').unwrap_or((rest, "")));
    let closed = |group: &str, why| Some(Saying::Closed { group: group.into(), why });
    if let Some((group, rest)) = named("Skipping node group ") {
        return match rest {
            "- max size reached" => closed(group, Closure::AtMax),
            _ if rest.contains("limit exceeded") => {
                closed(group.trim_end_matches(';'), Closure::ClusterLimit(rest.into()))
            }
            _ => None,
        };
    }
    if let Some((group, rest)) = named("Node group ") {
        let state = rest.strip_prefix("is not ready for scaleup")?;
        // `{true {CLASS CODE MESSAGE}}`
        let error =
            state.split_once("{true {").and_then(|(_, status)| status.trim_end_matches('}').splitn(3, ' ').nth(2));
        return match state.split_whitespace().nth(1) {
            Some("backoff") => Some(backoff(group, error)),
            Some("unhealthy") => closed(group, Closure::Unhealthy),
            _ => closed(group, Closure::UnhealthyOrBackoff),
        };
    }
    if let Some((group, _)) = named("Scale-up: setting group ").or_else(|| named("Final scale-up plan: [{")) {
        return Some(Saying::Growing { group: group.into() });
    }
    named("No pod can fit to ").map(|(group, _)| Saying::FitsNoPod { group: group.into() }).or_else(|| failure(text))
}

fn failure(text: &str) -> Option<Saying> {
    let after = |marker| text.split_once(marker).map(|(_, rest)| rest);
    if text.starts_with("Disabling scale-up for node group ") {
        Some(backoff(word_after(text, "group ")?, word_after(text, "errorCode=")))
    } else if text.starts_with("Scale-up timed out for node group ") {
        Some(backoff(word_after(text, "group ")?, Some(text)))
    } else if text.starts_with("Failed adding ") {
        Some(backoff(word_after(text, "to group ")?, after(" due to ")))
    } else {
        text.strip_prefix("Failed to scale up: ").map(|error| Saying::GrowthFailed { error: error.into() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_wording_of_a_misfit_gives_the_reason_alone() {
        for text in [
            "Scale-up predicate failed: Fit predicate mismatch, cannot put a/b on template-node-for-g-1-42, reason: No room",
            "Pod a/b can't be scheduled on g-1, predicate failed: Fit predicate mismatch, reason: No room, ",
            "Pod a/b can't be scheduled on g-1, predicate checking error: No room; predicateName=Fit; reasons: No room; debugInfo=",
            "Pod a/b can't be scheduled on g-1, predicate checking error: No room; predicateName=Fit; reasons: ; debugInfo=",
            "Pod a/b can't be scheduled on g-1, predicate checking error: Fit didn't pass (predicateReasons=[No room]; debugInfo=)",
        ] {
            let says = Saying::DoesNotFit { group: "g-1".into(), why: refusal("No room") };
            assert_eq!(about_pod(text), Some((pod("a/b"), says)), "{text}");
        }
    }
}
