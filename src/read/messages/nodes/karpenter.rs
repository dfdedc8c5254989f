//! Karpenter's wordings. Releases differ in case, and in whether names are quoted or follow as `(Key=value)`.

use super::reasons;
use crate::base::{Kind, ObjectRef, stem, word_after};
use crate::objects::nodes::{Closure, Excuse, Hold, PodHold, Rejection, Saying};
use crate::read::messages::Said;

/// Its reason is the scheduler's too.
pub const KARPENTERS_REFUSAL: &str = "Failed to schedule pod";

pub fn event(said: &Said<'_>, text: &str) -> Option<Saying> {
    let is_node = said.subject.kind.is_about_nodes();
    match said.reason {
        "FailedScheduling" => Some(unschedulable(text.strip_prefix(KARPENTERS_REFUSAL)?, None)),
        "Nominated" => Some(nominated(text.strip_prefix("Pod should schedule on")?)),
        _ if !is_node => None,
        "DisruptionBlocked" if said.subject.kind == Kind::NodeClaim && lacks_node(text) => Some(Saying::Nodeless),
        "DisruptionBlocked" | "DeprovisioningBlocked" => blocked(text),
        "Unconsolidatable" => Some(unconsolidatable(text)),
        "DisruptionTerminating" => Some(Saying::Removing { node: None }),
        "FailedDraining" => Some(Saying::Draining { words: text.into() }),
        "InsufficientCapacityError" | "NodeClassNotReady" => {
            Some(launch_failed(&said.subject.name, text.split_once(" event: ").map_or(text, |(_, error)| error)))
        }
        _ => None,
    }
}

fn lacks_node(text: &str) -> bool {
    text.contains("does not have an associated node") || text.contains("contain both a node and a nodeclaim")
}

/// A NodeClaim's name is its pool's, and a few random letters.
pub fn pool_of(claim: &str) -> &str {
    stem(claim).unwrap_or(claim)
}

pub fn launch_failed(claim: &str, error: &str) -> Saying {
    Saying::Closed { group: pool_of(claim).into(), why: Closure::LaunchFailed { error: error.into() } }
}

/// `nodeclaim/NAME`, `node/NAME`, or both.
fn nominated(targets: &str) -> Saying {
    let claim = ["nodeclaim/", "machine/"].iter().find_map(|marker| word_after(targets, marker));
    claim.map_or(Saying::PassedOver(Excuse::FitsExistingNode), |claim| Saying::Triggered {
        group: pool_of(claim).into(),
    })
}

/// A name in `(Key=name)`, `(Key=[name])` or `key "name"`, or a bare `key namespace/name`.
fn named<'a>(text: &'a str, keys: &[&str]) -> Option<&'a str> {
    let lower = text.to_ascii_lowercase();
    let after = |separators: &[&str]| {
        let markers = keys.iter().flat_map(|key| separators.iter().map(move |separator| format!("{key}{separator}")));
        let start = markers.filter_map(|marker| Some(lower.find(&marker)? + marker.len())).min()?;
        text[start..].split(['[', ']', '"', ')', ',', ' ']).find(|name| !name.is_empty())
    };
    after(&["=", " \"", ": \""]).or_else(|| after(&[" "]).filter(|name| name.contains('/')))
}

fn blocked(text: &str) -> Option<Saying> {
    let lower = text.to_ascii_lowercase();
    let says = |words| lower.contains(words);
    let by = |why, kind, keys: &[&str]| Hold::Pod {
        why,
        culprit: named(text, keys).map(|path| ObjectRef::from_path(kind, path)),
    };
    let by_budget = |why| by(why, Kind::Pdb, &["poddisruptionbudget", "poddisruptionbudget(s)", "pdb"]);
    Some(Saying::Kept(if says("marked for deletion") {
        return Some(Saying::Removing { node: None });
    } else if let Some((_, errors)) = text.split_once("ot all pods would schedule") {
        let pod = errors.split_once(" =>").map(|(pod, _)| pod.trim_start_matches([',', ' ']));
        Hold::NoPlace { pod: pod.map(|path| ObjectRef::from_path(Kind::Pod, path)) }
    } else if says("initialized") {
        Hold::Unsettled("it is not initialized yet")
    } else if says("nominated for a pending pod") {
        Hold::Unsettled("a pending pod is about to use it")
    } else if says("blocked through") || says("blocked with") {
        Hold::DoNotDisrupt
    } else if says("do-not-disrupt") || says("do-not-evict") || says("do not evict") {
        by(PodHold::DoNotDisrupt, Kind::Pod, &["pod"])
    } else if says("multiple pdbs") {
        by_budget(PodHold::SeveralBudgets)
    } else if says("prevents pod evictions") {
        by_budget(PodHold::Budget)
    } else if says("blocking budget") {
        Hold::PoolBudget
    } else if (says("nodepool") || says("provisioner")) && (says("not found") || says("label")) {
        Hold::NoGroup
    } else {
        return None;
    }))
}

fn unconsolidatable(text: &str) -> Saying {
    let lower = text.to_ascii_lowercase();
    let says = |marks: &[&str]| marks.iter().any(|mark| lower.contains(mark));
    let pool = || named(text, &["nodepool", "provisioner"]).unwrap_or_default().into();
    Saying::Kept(if says(&["has non-empty consolidation disabled", "node is not empty"]) {
        Hold::NotEmpty { pool: pool() }
    } else if says(&["has consolidation disabled"]) {
        Hold::ConsolidationOff { pool: pool() }
    } else if says(&["cheaper", "lower-priced", "without creating", "by price", "spottospot", "replace a spot"]) {
        Hold::NotWorthIt { words: text.into(), needs_spot_gate: says(&["spottospotconsolidation is disabled"]) }
    } else {
        // It shares the rest of its wordings with `DisruptionBlocked`.
        return blocked(text).unwrap_or_else(|| Saying::Kept(Hold::Declined { words: text.into() }));
    })
}

/// The error of a pod that gets no node: one reason for each NodePool, joined by semicolons.
pub fn unschedulable(error: &str, pool: Option<&str>) -> Saying {
    let rejection = |words: &str| Rejection {
        groups: 1,
        name: named(words, &["nodepool", "provisioner"]).or(pool).map(Into::into),
        cause: reasons::cause(&gist(words)),
    };
    let reasons = error.trim_start_matches([',', ' ']).split("; ").filter(|words| !words.is_empty());
    Saying::NotTriggered(reasons.map(rejection).collect())
}

/// Without the pool's name and its DaemonSets' requests, with which older releases begin, and without the list of all
/// its requirements, which a closing bracket sums up.
fn gist(words: &str) -> String {
    let rest = words.split_once("daemonset overhead=").and_then(|(_, rest)| rest.split_once("}, "));
    let words = rest.map_or(words, |(_, reason)| reason);
    let listed = words.split_once(" and requirements ").or_else(|| words.split_once(", requirements="));
    match listed.map(|(start, list)| (start, list.rsplit_once(" (no instance type"))) {
        Some((start, Some((_, end)))) => format!("{start} (none{end}"),
        Some((start, None)) => start.to_owned(),
        None => words.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::objects::nodes::Cause;

    #[test]
    fn every_wording_names_its_culprit() {
        let kept =
            |why, kind| Some(Saying::Kept(Hold::Pod { why, culprit: Some(ObjectRef::new(kind, Some("ci"), "a")) }));
        for text in [
            r#"Cannot disrupt Node: Pod "ci/a" has "karpenter.sh/do-not-disrupt" annotation"#,
            r#"pod "ci/a" has "karpenter.sh/do-not-disrupt" annotation"#,
            r#"Pod has "karpenter.sh/do-not-disrupt" annotation (Pod=ci/a)"#,
        ] {
            assert_eq!(blocked(text), kept(PodHold::DoNotDisrupt, Kind::Pod), "{text}");
        }
        for text in [r#"pdb "ci/a" prevents pod evictions"#, "Pdb prevents pod evictions (PodDisruptionBudget=[ci/a])"]
        {
            assert_eq!(blocked(text), kept(PodHold::Budget, Kind::Pdb), "{text}");
        }
        let on_node = r#"Disruption is blocked through the "karpenter.sh/do-not-disrupt" annotation"#;
        assert_eq!(blocked(on_node), Some(Saying::Kept(Hold::DoNotDisrupt)));
    }

    #[test]
    fn each_pool_has_its_own_reason() {
        let error = r#", incompatible with nodepool "gpu", daemonset overhead={"cpu":"180m"}, did not tolerate gpu=true:NoSchedule; all available instance types exceed limits for nodepool: "main""#;
        let Saying::NotTriggered(pools) = unschedulable(error, None) else { panic!("no rejections") };
        assert_eq!(pools[0].name.as_deref(), Some("gpu"));
        assert_eq!(pools[0].cause, reasons::cause("did not tolerate gpu=true:NoSchedule"));
        assert_eq!((pools[1].name.as_deref(), &pools[1].cause), (Some("main"), &Cause::Closed(Closure::AtLimits)));
    }
}
