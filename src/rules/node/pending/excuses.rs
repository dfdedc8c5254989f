//! Pending pods for which no group is even tried.

use super::{EXPECTED, NO_GROUP_FITS, NOT_CONSIDERED, hearsay};
use crate::base::{Confidence, Kind, ObjectRef, shell, time, words};
use crate::controllers::nodes::drain::is_daemon;
use crate::controllers::nodes::provisioning;
use crate::objects::nodes::{Claim, Excuse, NodePool, Program, Saying};
use crate::objects::{Form, Pod, PodSpec};
use crate::report::{Finding, Fix, Severity};
use crate::rules::node::claims::USUAL_START;
use crate::rules::node::scene::Scene;
use crate::rules::node::testimony::Remark;

/// What to do, and how much it matters.
type Advice = (&'static str, Severity);

const WAIT: Advice = ("Wait.", Severity::Info);
const AWAIT_PREEMPTION: Advice = ("Wait for those pods to end.", Severity::Info);
const RAISE_PRIORITY: Advice = ("Give it a higher PriorityClass, if it is worth a new node.", Severity::Warning);

pub fn check(scene: &Scene<'_>, id: &ObjectRef, pod: Option<&Pod>, remarks: &[Remark<'_>]) -> Option<Finding> {
    let computed = pod.and_then(|pod| {
        not_considered(scene, pod).or_else(|| missing_claim(scene, pod)).or_else(|| daemon(scene, pod))
    });
    computed.or_else(|| told(id, *remarks.last().filter(|last| last.is_fresh(scene.now))?))
}

fn passed_over(id: &ObjectRef, why: &str, (advice, severity): Advice) -> Finding {
    let finding = NOT_CONSIDERED.finding(id, format!("No node is added for {id}, because {why}."));
    finding.severity(severity).fix(Fix::new(advice))
}

fn told(id: &ObjectRef, remark: Remark<'_>) -> Option<Finding> {
    let Saying::PassedOver(excuse) = remark.message else { return None };
    let finding = match excuse {
        Excuse::TooNew => passed_over(id, "it is younger than the scale-up delay", WAIT),
        Excuse::Expendable => passed_over(id, "its priority is below the cutoff", RAISE_PRIORITY),
        Excuse::Preempting => passed_over(id, "it waits for pods to be preempted", AWAIT_PREEMPTION),
        Excuse::FitsExistingNode => {
            let advice =
                "If it stays pending, the scheduler sees a limit that the autoscaler does not. Its events name it.";
            let severity = if remark.span() > USUAL_START { Severity::Warning } else { Severity::Info };
            passed_over(id, "the autoscaler expects it to fit on an existing one", (advice, severity))
        }
        Excuse::FitsComingNode => EXPECTED
            .finding(id, format!("{id} should get a node that is already on its way."))
            .at_most(Confidence::Likely)
            .say("If that lasts, the group's new nodes do not join, or lack what its template promises."),
    };
    Some(finding.cite(remark.origin().clone()))
}

fn not_considered(scene: &Scene<'_>, pod: &Pod) -> Option<Finding> {
    let (id, spec) = (&pod.meta.id, pod.spec.as_ref()?);
    let gates = &spec.placement.constraints().scheduling_gates;
    let delay = scene.settings.new_pod_delay(pod);
    let is_young = scene.age_of(pod.meta.created).is_some_and(|age| age < delay);
    let is_untried = pod.meta.form == Form::Observed && pod.condition("PodScheduled").is_none();
    let (why, advice) = if !gates.is_empty() {
        let why = format!("its scheduling gate {} keeps it from the scheduler", words::list(gates));
        (why, ("Whatever set the gate has to remove it.", Severity::Info))
    } else if let Some(node) = &pod.nominated_node {
        (format!("it waits for pods to be preempted on {node}"), AWAIT_PREEMPTION)
    } else if scene.settings.is_expendable(pod) && rests_on_cluster_autoscaler(scene, spec) {
        let cutoff = scene.settings.priority_cutoff();
        (format!("its priority, {}, is below the cutoff of {cutoff}", spec.placement.priority), RAISE_PRIORITY)
    } else if is_young {
        (format!("it is younger than the scale-up delay of {}", time::span(delay)), WAIT)
    } else if is_untried && scene.evidence.events_of(id).is_empty() {
        let advice = "If that lasts, check that its schedulerName is running.";
        ("no scheduler has tried it yet".to_owned(), (advice, Severity::Info))
    } else {
        return None;
    };
    Some(passed_over(id, &why, advice).cite(pod.meta.origin.clone()))
}

/// Whether it runs here, and Karpenter has no pool for the pod.
fn rests_on_cluster_autoscaler(scene: &Scene<'_>, spec: &PodSpec) -> bool {
    if let Some(sole) = scene.sole_autoscaler {
        return sole == Program::ClusterAutoscaler;
    }
    let mut pools = scene.evidence.all::<NodePool>().peekable();
    pools.peek().is_some() && pools.all(|pool| provisioning::misfit(spec, pool).is_some())
}

fn daemon(scene: &Scene<'_>, pod: &Pod) -> Option<Finding> {
    let id = is_daemon(pod).then_some(&pod.meta.id)?;
    let advice = "Make room on its node, or give the DaemonSet a PriorityClass that preempts other pods.";
    let finding = passed_over(id, "a DaemonSet's pod can run only on its own node", (advice, Severity::Warning));
    Some(finding.show(hearsay::schedulers_note(scene, id)).cite(pod.meta.origin.clone()))
}

fn missing_claim(scene: &Scene<'_>, pod: &Pod) -> Option<Finding> {
    let (id, kind) = (&pod.meta.id, Kind::PersistentVolumeClaim);
    let listing = scene.evidence.listing(&kind, id.namespace())?;
    let mut claims = pod.spec.as_ref()?.placement.constraints().claims.iter();
    let name = claims.find(|name| scene.evidence.get::<Claim>(&id.sibling(kind.clone(), name)).is_none())?;
    let summary = format!("{id} would fit on no node, old or new: its volume claim {name} does not exist.");
    let fix = Fix::new("Create the claim, or correct its name.").run(shell::kubectl(id.namespace(), ["get", "pvc"]));
    Some(NO_GROUP_FITS.finding(id, summary).cite_all([&pod.meta.origin, &listing.origin]).fix(fix))
}
