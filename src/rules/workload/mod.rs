//! Who changed a workload's count, and why it has fewer pods than its count.

mod disrupted;
mod fight;
mod gap;
mod not_created;
mod not_ready;
mod pinned;
mod recreated;
mod remade;
mod reset;
mod rollout;
mod stuck;
mod summary;
mod suspects;
mod zero;

pub use disrupted::PODS_DISRUPTED;
pub use fight::REPLICA_FIGHT;
pub use not_created::PODS_NOT_CREATED;
pub use not_ready::PODS_NOT_READY;
pub use pinned::REPLICAS_PINNED;
pub use recreated::WORKLOAD_RECREATED;
pub use remade::remade_pods;
pub use reset::REPLICAS_RESET;
pub use rollout::ROLLOUT_NOT_SCALE_DOWN;
pub use stuck::ROLLOUT_STUCK;
pub use summary::last_word;
pub use zero::SCALED_TO_ZERO;

use super::{Case, Diagnosis};
use crate::base::{Kind, ObjectRef};
use crate::evidence::Family;
use crate::history::Change;
use crate::report::{Mode, Rule, changes};

pub static RULES: &[&Rule] = &[
    &SCALED_TO_ZERO,
    &ROLLOUT_NOT_SCALE_DOWN,
    &REPLICA_FIGHT,
    &REPLICAS_RESET,
    &REPLICAS_PINNED,
    &PODS_NOT_CREATED,
    &PODS_NOT_READY,
    &ROLLOUT_STUCK,
    &WORKLOAD_RECREATED,
    &PODS_DISRUPTED,
];

pub fn check(case: &Case<'_>, out: &mut Diagnosis) {
    if case.mode != Mode::Lint {
        let checks = [
            fight::check,
            zero::check,
            reset::check,
            not_created::check,
            stuck::check,
            not_ready::check,
            recreated::check,
            disrupted::check,
            rollout::check,
        ];
        out.findings.extend(checks.iter().filter_map(|check| check(case)));
        suspects::check(case, out);
        out.gaps.extend(gap::check(case, !out.findings.is_empty()));
    }
    out.findings.extend(pinned::check(case));
}

/// Whether a count of 0 is there to be explained.
fn is_at_zero(case: &Case<'_>) -> bool {
    !case.history.ends_outside_window && case.history.count() == Some(0)
}

/// `That was at 07:37:08 UTC, 5s ago. `, or nothing.
fn that_was(case: &Case<'_>, change: &Change) -> String {
    let opening = if change.count > 1 { "The last time was" } else { "That was" };
    changes::when(change, case.clock).map(|when| format!("{opening} {when}. ")).unwrap_or_default()
}

/// The objects that scale the workload, the one that a user would edit first: KEDA's own HPA comes after it.
pub fn autoscalers<'a>(family: &'a Family<'_>) -> Vec<&'a ObjectRef> {
    let has_target = |id: &ObjectRef| family.evidence.objects_named(id).any(|object| object.target().is_some());
    let scales =
        |id: &&ObjectRef| **id != family.root && id.kind != Kind::Vpa && (id.kind == Kind::Hpa || has_target(id));
    let mut autoscalers: Vec<_> = family.ids().filter(scales).collect();
    autoscalers.sort_by_key(|id| (id.kind != Kind::ScaledObject, id.kind != Kind::Hpa));
    autoscalers
}
