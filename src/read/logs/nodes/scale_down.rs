//! The lines of cluster-autoscaler's log about one node.

use super::{held_by, pod};
use crate::base::time::parse_duration;
use crate::base::{Kind, ObjectRef, word_after};
use crate::objects::nodes::{Hold, PodHold, Saying, Share};
use crate::read::messages::nodes::removed;

pub fn about_node(text: &str) -> Option<(ObjectRef, Saying)> {
    let text =
        ["Fast evaluation: ", "Detailed evaluation: "].iter().find_map(|lead| text.strip_prefix(lead)).unwrap_or(text);
    if let Some(name) = removed(text) {
        return Some((ObjectRef::new(Kind::Node, None, name), Saying::Removing { node: None }));
    }
    if let Some(name) = not_removed(text) {
        return Some((ObjectRef::new(Kind::Node, None, name), Saying::RemovalFailed { why: text.into() }));
    }
    let leads = ["Node ", "node ", "Skipping unready node ", "Skipping ", "Skipped ", "Simulating node "];
    let (name, rest) = leads.iter().find_map(|lead| text.strip_prefix(lead)).unwrap_or(text).split_once(' ')?;
    let unforeseen = || rest.strip_prefix("cannot be removed: ").map(|why| Saying::RemovalFailed { why: why.into() });
    let message = hold(rest).map(Saying::Kept).or_else(unforeseen).or_else(|| progress(rest))?;
    Some((ObjectRef::new(Kind::Node, None, name), message))
}

fn not_removed(text: &str) -> Option<&str> {
    match text.strip_prefix("Scale-down: couldn't delete ") {
        Some(rest) => word_after(rest, "node "),
        None => word_after(text.strip_prefix("Problem with empty node deletion")?, "failed to delete "),
    }
}

/// What follows the node's name, where it is kept.
fn hold(rest: &str) -> Option<Hold> {
    if let Some(why) = rest.strip_prefix("cannot be removed: ") {
        return pod_hold(why);
    }
    if let Some(why) = rest.strip_prefix("is not suitable for removal") {
        if why.contains("utilization too big") {
            return share(why).map(Hold::AboveThreshold);
        }
        let pod = word_after(why, "failed to find place for ").map(pod);
        return Some(Hold::NoPlace { pod });
    }
    if let Some(sizes) = rest.strip_prefix("- node group min size reached") {
        let number = |marker| word_after(sizes, marker)?.trim_end_matches(')').parse().ok();
        return Some(Hold::GroupAtMin { size_and_min: number("current: ").zip(number("min: ")) });
    }
    if rest.starts_with("unremovable: ") {
        return share(rest).map(Hold::AboveThreshold);
    }
    let endings = [
        ("no node group config", Hold::NoGroup),
        ("the node is not autoscaled", Hold::NoGroup),
        ("marked as no scale down", Hold::Annotated),
        ("scale down disabled annotation found", Hold::Annotated),
        ("scale-down of unready nodes is disabled", Hold::UnreadyDisabled),
    ];
    let is_at_limit = rest.starts_with("- minimal limit exceeded");
    let found = endings.into_iter().find(|(ending, _)| rest.trim_end_matches(')').ends_with(ending));
    found.map(|(_, hold)| hold).or(is_at_limit.then_some(Hold::ClusterAtMin))
}

/// What follows the node's name, where it passes a check.
fn progress(rest: &str) -> Option<Saying> {
    let lasted = |marker| word_after(rest, marker).map(|lasted| parse_duration(lasted).unwrap_or_default());
    match rest {
        "removal" | "for removal" => Some(Saying::Simulating),
        "may be removed" => Some(Saying::Unneeded { lasted: None }),
        _ if rest.starts_with("is unneeded since ") => Some(Saying::Unneeded { lasted: lasted(" duration ") }),
        _ if rest.starts_with("was unneeded for ") => Some(Saying::Unneeded { lasted: lasted(" for ") }),
        _ if rest.ends_with("currently being deleted") => Some(Saying::Removing { node: None }),
        _ => share(rest.strip_prefix('-')?).map(Saying::BelowThreshold),
    }
}

/// `cpu utilization 0.31`, `utilization too big (0.62)`, `cpu requested is 31%` or `cpu requested (62% of`.
fn share(text: &str) -> Option<Share> {
    let (before, after) = text.split_once(" requested ").or_else(|| text.split_once(" utilization "))?;
    let number = after.split([' ', '(', ')']).find(|word| word.starts_with(|c: char| c.is_ascii_digit()))?;
    let ratio = match number.strip_suffix('%') {
        Some(percent) => percent.parse::<f64>().ok()? / 100.0,
        None => number.parse().ok()?,
    };
    let resource = before.rsplit(' ').next().filter(|word| !matches!(*word, "" | "-"));
    ratio.is_finite().then(|| Share { resource: resource.map(Into::into), ratio })
}

fn pod_hold(why: &str) -> Option<Hold> {
    const BEFORE_THE_POD: [(&str, PodHold); 4] = [
        ("not safe to evict present: ", PodHold::NotSafeToEvict),
        ("local storage present: ", PodHold::LocalStorage),
        ("kube-system pod present: ", PodHold::KubeSystem),
        ("disruption budget to move ", PodHold::Budget),
    ];
    let (why, path) = match why.strip_suffix(" is not replicated") {
        Some(path) => (PodHold::Unreplicated, path),
        None if why.contains("has too few replicas") => (PodHold::TooFewReplicas, word_after(why, " for ")?),
        None if why.contains(" is not available") || why.contains(" is not present") => {
            (PodHold::ControllerGone, word_after(why, " for ")?)
        }
        None => BEFORE_THE_POD.iter().find_map(|(marker, hold)| Some((*hold, word_after(why, marker)?)))?,
    };
    Some(held_by(why, Some(path)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::logs::nodes::cluster_autoscaler::EMITTER;

    fn said(text: &str) -> Option<Saying> {
        let (subject, message) = about_node(text)?;
        assert_eq!(subject.name, "n1", "{text}");
        assert!(EMITTER.needles.iter().any(|needle| text.contains(needle)), "no needle finds {text}");
        Some(message)
    }

    #[test]
    fn every_wording_of_utilization() {
        let share = |resource: Option<&str>| Share { resource: resource.map(Into::into), ratio: 0.625 };
        let above = |resource| Some(Saying::Kept(Hold::AboveThreshold(share(resource))));
        let below = |resource| Some(Saying::BelowThreshold(share(resource)));
        assert_eq!(said("Node n1 is not suitable for removal - utilization too big (0.625000)"), above(None));
        assert_eq!(said("Node n1 is not suitable for removal - cpu utilization too big (0.625)"), above(Some("cpu")));
        assert_eq!(
            said(
                "Node n1 unremovable: nvidia.com/gpu requested (62.5% of allocatable) is above the scale-down utilization threshold"
            ),
            above(Some("nvidia.com/gpu"))
        );
        assert_eq!(said("Node n1 - utilization 0.625"), below(None));
        assert_eq!(said("Node n1 - memory requested is 62.5% of allocatable"), below(Some("memory")));
    }

    #[test]
    fn every_blocking_pod_is_named() {
        for (words, why, path) in [
            ("a/b is not replicated", PodHold::Unreplicated, "a/b"),
            ("pod annotated as not safe to evict present: b", PodHold::NotSafeToEvict, "b"),
            (
                "non-daemonset, non-mirrored, non-pdb-assigned kube-system pod present: b",
                PodHold::KubeSystem,
                "kube-system/b",
            ),
            ("not enough pod disruption budget to move a/b", PodHold::Budget, "a/b"),
            ("job for a/b is not available: err: not found", PodHold::ControllerGone, "a/b"),
            ("daemonset for a/b is not present, err: not found", PodHold::ControllerGone, "a/b"),
            ("replication controller for a/b has too few replicas spec: 1 min: 2", PodHold::TooFewReplicas, "a/b"),
        ] {
            for lead in ["Fast evaluation: node", "node", "Node"] {
                let expected = Saying::Kept(Hold::Pod { why, culprit: Some(pod(path)) });
                assert_eq!(said(&format!("{lead} n1 cannot be removed: {words}")), Some(expected));
            }
        }
    }

    #[test]
    fn any_other_reason_is_repeated_and_blames_no_pod() {
        let why = "error when trying to get daemonset for a/b , err: timeout";
        assert_eq!(said(&format!("node n1 cannot be removed: {why}")), Some(Saying::RemovalFailed { why: why.into() }));
    }

    #[test]
    fn the_start_of_a_simulation_is_no_verdict() {
        assert_eq!(said("Fast evaluation: n1 for removal"), Some(Saying::Simulating));
        assert_eq!(said("Simulating node n1 removal"), Some(Saying::Simulating));
        assert_eq!(about_node("Skipping node group n1 - max size reached"), None);
    }
}
