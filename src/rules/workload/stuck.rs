use super::{PODS_NOT_READY, ROLLOUT_NOT_SCALE_DOWN, not_ready};
use crate::base::{Kind, ObjectRef, words};
use crate::report::{Finding, Fix, rule};
use crate::rules::Case;

rule! {
    /// A rollout has stalled, which leaves extra or too few pods.
    ///
    /// ## Why
    ///
    /// A rolling update adds surge pods first, and removes old ones only as new ones become ready. If they never do,
    /// or the rollout is paused, both sets stay. A missed deadline only sets a condition: nothing is rolled back.
    ///
    /// ## Example
    ///
    /// ```text
    /// Replicas:     3 desired | 1 updated | 4 total | 3 available
    /// Progressing   False   ProgressDeadlineExceeded
    /// ```
    ///
    /// ## Fix
    ///
    /// Mend the new pods, or go back with `kubectl rollout undo`. Resume a paused rollout with `kubectl rollout resume`.
    pub static ROLLOUT_STUCK = "rollout-stuck", Warning;
}

pub fn check(case: &Case<'_>) -> Option<Finding> {
    let root = &case.family.root;
    let (workload, wanted) = case.family.observed_count().filter(|(_, wanted)| *wanted > 0)?;
    let status = &workload.status;
    let counts = status.replicas.zip(status.updated).map(|(existing, updated)| {
        format!(": it has {} for a count of {wanted}, {updated} of them new", words::pods(existing))
    });
    let counts = counts.unwrap_or_default();

    if workload.is_paused && status.is_midway() {
        let resume = steer(root, "Resume the rollout.", "resume")
            .labelled("To go on")
            .caution("This replaces the remaining old pods.");
        let finding = ROLLOUT_STUCK.finding(root, format!("The rollout of {root} is paused halfway{counts}."));
        return Some(finding.cite(workload.meta.cite("spec.paused")).fix(resume).explains(&ROLLOUT_NOT_SCALE_DOWN));
    }
    // A first revision that never became ready has nothing to go back to: that is pods-not-ready alone.
    let missed = workload.condition("Progressing").filter(|_| status.is_overdue && workload.revision() != Some(1))?;
    let pods = not_ready::check(case).filter(|pods| !pods.related.is_empty());
    let (detail, steps) = pods.map(|pods| (pods.detail, pods.fixes)).unwrap_or_default();
    let undo = steer(root, "Go back to the previous revision.", "undo")
        .labelled("To go back")
        .caution("This replaces the new pods. Change the manifest too.");
    let finding = ROLLOUT_STUCK
        .finding(root, format!("The rollout of {root} has stalled{counts}."))
        .say("It missed its progress deadline, and Kubernetes does not roll back by itself.")
        .show(detail)
        .cite(missed.cite(&workload.meta))
        .fixes(steps)
        .fix(undo);
    Some(finding.explains(&PODS_NOT_READY).explains(&ROLLOUT_NOT_SCALE_DOWN))
}

/// `kubectl rollout` refuses Argo's and OpenShift's kinds, which have the same conditions.
fn steer(root: &ObjectRef, summary: &str, verb: &str) -> Fix {
    match root.kind {
        Kind::Deployment => Fix::new(summary).edit(root, &format!("rollout {verb}"), &[]),
        _ => Fix::new(format!("{summary} A {} needs its own tool for that, not kubectl rollout.", root.kind)),
    }
}
