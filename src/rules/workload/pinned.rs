use super::autoscalers;
use crate::base::{Confidence, Kind, Known, ObjectRef, Origin, shell, words};
use crate::history::others::{declared_count, deployer_of};
use crate::history::writers::{self, Writer};
use crate::history::{Cause, Change};
use crate::objects::hpa::Hpa;
use crate::objects::{Outcome, Part, Verb, Workload};
use crate::report::{Finding, Fix, changes, rule};
use crate::rules::Case;

rule! {
    /// A manifest sets `replicas` on a workload that an autoscaler owns.
    ///
    /// ## Why
    ///
    /// Every apply restores the manifest's number, even when the file has not changed. Under load that removes pods
    /// until the autoscaler has added them again.
    ///
    /// ## Example
    ///
    /// ```yaml
    /// kind: Deployment
    /// spec:
    ///   replicas: 2   # and an HPA targets this Deployment
    /// ```
    ///
    /// ## Fix
    ///
    /// Delete the line. The next apply then drops a running workload to 1 pod, once, unless `replicas` is first
    /// removed from the last applied configuration with `kubectl apply edit-last-applied`. A server-side apply
    /// leaves the count alone if the autoscaler wrote it last, since that then owns the field.
    pub static REPLICAS_PINNED = "replicas-pinned-with-autoscaler", Warning;
}

/// A number that the next deploy will restore.
pub struct Pin {
    count: i32,
    origin: Origin,
    writer: Option<&'static Writer>,
    confidence: Confidence,
}

pub fn pin(case: &Case<'_>) -> Option<Pin> {
    match declared_count(&case.family) {
        Known::Is((count, origin)) => Some(Pin { count, origin, writer: None, confidence: Confidence::Confirmed }),
        Known::Absent => None,
        Known::Unknown => case.family.workloads().find_map(pin_by_owner),
    }
}

/// Whether a change ends at the number that a deploy restores or, where that has none, that the last one did.
pub fn is_restored_by(case: &Case<'_>, change: &Change) -> bool {
    let count = pin(case).map(|pin| pin.count).or_else(|| Some(last_applied(case)?.0));
    count.is_some() && count == change.to
}

/// The count in the cluster's record of the last `kubectl apply`.
fn last_applied<'a>(case: &Case<'a>) -> Option<(i32, &'a Origin)> {
    let applied = case.family.last_applied()?;
    Some((applied.replicas?, &applied.origin))
}

fn pin_by_owner(workload: &Workload) -> Option<Pin> {
    workload.replica_owners().find_map(|owner| {
        let writer = writers::of_field_owner(owner).filter(|writer| writer.cause.is_deploy())?;
        // `kubectl create` is run once, and leaves no manifest to apply again.
        if *writer == writers::KUBECTL_CREATE {
            return None;
        }
        // Whoever creates a workload without replicas owns the default all the same.
        let count = workload.desired().filter(|count| owner.is_apply || *count != Kind::DEFAULT_COUNT)?;
        Some(Pin { count, origin: owner.origin.clone(), writer: Some(writer), confidence: Confidence::Likely })
    })
}

pub fn check(case: &Case<'_>) -> Option<Finding> {
    let autoscalers = autoscalers(&case.family);
    let autoscaler = autoscalers.iter().find(|id| case.evidence.objects_named(id).next().is_some())?;
    let finding = pin(case).map_or_else(|| half_removed(case), |pin| pinned(case, autoscaler, pin))?;
    let finding = finding
        .related([*autoscaler])
        .cite_all(case.evidence.objects_named(autoscaler).take(1).map(|object| &object.meta().origin));
    Some(case.as_risk(finding))
}

fn pinned(case: &Case<'_>, autoscaler: &ObjectRef, pin: Pin) -> Option<Finding> {
    let bounds = case.evidence.get::<Hpa>(autoscaler).and_then(Hpa::bounds);
    if bounds == Some((pin.count, pin.count)) {
        return None;
    }
    let (root, owner) = (&case.family.root, changes::named(autoscaler));
    let range = bounds.map(|(min, max)| format!(" ({min} to {max})")).unwrap_or_default();
    let finding = REPLICAS_PINNED
        .finding(
            root,
            format!("Every apply will reset {root} to {}, whatever {owner} has set.", words::pods(pin.count)),
        )
        .at_most(pin.confidence)
        .fact("replicas", pin.count)
        .label(format!("{owner} owns this count{range}"))
        .cite(pin.origin)
        .fix(unpin(case, pin.writer));
    Some(finding)
}

/// The line is gone from the manifest but not from the last one applied, so `kubectl apply` will delete the field.
fn half_removed(case: &Case<'_>) -> Option<Finding> {
    let (root, (applied, origin)) = (&case.family.root, last_applied(case)?);
    // A patch has no selector, and leaves out whatever its base sets.
    case.family.workloads().find(|workload| workload.meta.is_manifest() && workload.selector.is_some())?;
    let (_, count) = case.family.observed_count().filter(|(_, count)| *count > 1)?;
    let summary = format!("A kubectl apply of this manifest will drop {root} from {count} pods to 1, once.");
    let fix = Fix::new("First delete replicas from the last applied configuration, in the editor that this opens.");
    let finding = REPLICAS_PINNED
        .finding(root, summary)
        .at_most(Confidence::Likely)
        .say(format!("The manifest has no replicas, and the last one applied had {applied}."))
        .fact("replicas", applied)
        .cite(origin.clone());
    Some(finding.fix(fix.run(edit_last_applied(case))))
}

fn edit_last_applied(case: &Case<'_>) -> String {
    shell::kubectl_on(&case.family.root, "apply edit-last-applied", &[])
}

/// How to leave the count to the autoscaler.
pub fn unpin(case: &Case<'_>, writer: Option<&Writer>) -> Fix {
    let has_last_apply = case.family.last_applied().is_some();
    // A chart's output may also be piped into kubectl apply.
    let is_credible = |deployer: &&Writer| **deployer == writers::ARGO_CD || !has_last_apply;
    let writer = writer.or_else(|| deployer_of(case.evidence, &case.family.root).filter(is_credible));
    let fix = Fix::new(writer.and_then(|writer| writer.unpinning).unwrap_or("Remove replicas from the manifest."));
    let is_client_side = match writer {
        Some(writer) => writer.cause == Cause::Apply && has_last_apply,
        None => has_last_apply || case.family.workloads().any(|workload| workload.meta.is_manifest()),
    };
    if pin(case).is_some_and(|pin| pin.count == 0) {
        fix
    } else if writer.is_some_and(|writer| applies_server_side(case, writer)) {
        fix.caution("Do it after the autoscaler has moved the count, or the next deploy drops it to 1, once.")
    } else if is_client_side {
        fix.run(edit_last_applied(case)).caution(if has_last_apply {
            "The next deploy then drops a running workload to 1 pod, once, unless you first delete replicas in the \
             editor that this command opens."
        } else {
            "The next deploy may then drop a running workload to 1 pod, once. If kubectl apply deploys it, avoid that \
             by first deleting replicas in the editor that this command opens."
        })
    } else {
        fix.caution("The next deploy may then drop a running workload to 1 pod, once: do it at a quiet time.")
    }
}

/// By its last audited write, or else by its entry in managedFields.
fn applies_server_side(case: &Case<'_>, writer: &Writer) -> bool {
    let mut audited = case.evidence.writes_to(&case.family.root).iter();
    let last = audited.rfind(|write| {
        (write.part, write.outcome) == (Part::Main, Outcome::Done) && writers::of_write(write) == Some(writer)
    });
    let mut owners = case.family.workloads().flat_map(|workload| workload.field_owners.iter().flatten());
    last.map_or_else(
        || owners.any(|owner| owner.is_apply && writers::of_field_owner(owner) == Some(writer)),
        |write| write.verb == Verb::Apply,
    )
}
