//! Why a pending pod gets no node.

mod catalogue;
mod closed;
mod excuses;
mod groups;
mod hearsay;
mod logged;
mod news;
mod prospects;
mod rejections;
mod templates;
mod unjoined;
mod verdict;
mod wording;

use std::hash::Hash;

pub use catalogue::{BACKOFF, EXPECTED, GROUP_AT_MAX, NO_GROUP_FITS, NOT_CONSIDERED};
use foldhash::HashSet;
pub use groups::warn as warn_of_groups;
use itertools::Itertools;

use self::prospects::{Outlook, Prospect};
use self::templates::Templates;
use self::unjoined::Unjoined;
use super::assumptions::assumed;
use super::scene::Scene;
use super::sight::STATUS_GAP;
use crate::base::{Confidence, Gap, Kind, ObjectRef, Source, words};
use crate::controllers::nodes::requests::Amounts;
use crate::objects::Pod;
use crate::objects::nodes::Program;
use crate::platform;
use crate::report::{Finding, Mode, Severity, Statement};
use crate::rules::workload::PODS_NOT_READY;
use crate::rules::{Context, Diagnosis};

/// The pending pods that were named or that belong to the subjects. One workload's count only if an autoscaler has
/// spoken of them, as its nodes were not fetched.
pub fn among<'a>(context: &Context<'a>, subjects: &[ObjectRef]) -> Vec<&'a ObjectRef> {
    let (evidence, subjects) = (context.evidence, subjects.iter().collect::<HashSet<_>>());
    let is_wanted = |id: &&ObjectRef| {
        let is_told = || hearsay::remarks_on(evidence, id).last().is_some_and(|last| last.is_fresh(evidence.now()));
        subjects.contains(id) || subjects.contains(evidence.root_of(id)) && (context.mode == Mode::Scan || is_told())
    };
    evidence.ids_of(&Kind::Pod).iter().filter(|id| is_pending(context, id)).filter(is_wanted).collect()
}

fn is_pending(context: &Context<'_>, id: &ObjectRef) -> bool {
    let evidence = context.evidence;
    let is_told = || {
        let remarks = hearsay::remarks_on(evidence, id);
        remarks.last().is_some_and(|remark| context.mode == Mode::Explain || remark.is_fresh(evidence.now()))
    };
    match evidence.get::<Pod>(id).filter(|pod| !pod.meta.is_manifest()) {
        Some(pod) => pod.awaits_node() && (pod.spec.is_some() || is_told()),
        None => !evidence.has_all(&Kind::Pod, id.namespace()) && is_told(),
    }
}

pub fn check<'a>(scene: &Scene<'a>, pods: &[&'a ObjectRef], subjects: &[ObjectRef], out: &mut Diagnosis) {
    let unjoined = Unjoined::lately(scene);
    check_pods(scene, pods, &unjoined, out);
    groups::check(scene, subjects, &unjoined, out);
}

fn check_pods<'a>(scene: &Scene<'a>, pods: &[&'a ObjectRef], unjoined: &[Unjoined<'_>], out: &mut Diagnosis) {
    if pods.is_empty() {
        return;
    }
    let templates = Templates::of(scene);
    let likeness = |id| likeness(scene, id);
    let counts = pods.iter().counts_by(|id| likeness(id));
    for &id in pods.iter().unique_by(|id| likeness(id)) {
        let mut findings = examine(scene, &templates, id, out);
        for unjoined in unjoined {
            unjoined.dash_hopes(id, &mut findings);
        }
        let others = counts[&likeness(id)] - 1;
        for finding in findings.iter_mut().filter(|_| others > 0) {
            finding.summary = format!("{} The same goes for {} like it.", finding.summary, words::count(others, "pod"));
        }
        if scene.mode == Mode::Explain && scene.asked == std::slice::from_ref(id) {
            out.overview = overview(scene, &findings).or_else(|| unexplained(scene, id));
        } else if scene.mode == Mode::Scan && findings.is_empty() && out.all_clear.is_none() {
            out.all_clear = unexplained(scene, id);
        }
        // One pod has one problem, and the first finding tells of the other stories.
        for other in findings.iter_mut().skip(1) {
            (other.severity, other.is_aside) = (Severity::Info, true);
        }
        let root = scene.evidence.root_of(id);
        let placed = |finding: Finding| finding.fact("pod", id.to_string()).related([root]).explains(&PODS_NOT_READY);
        out.findings.extend(findings.into_iter().map(placed));
    }
}

/// Of the pods that share this, one speaks for the rest. An operator's pods may differ in size and place.
fn likeness<'a>(scene: &Scene<'a>, id: &'a ObjectRef) -> impl Eq + Hash + use<'a> {
    let owner = scene.evidence.parent_of(id).filter(|owner| owner.kind != Kind::StatefulSet).unwrap_or(id);
    let wishes = scene.evidence.get::<Pod>(id).and_then(|pod| pod.spec.as_ref()).map(|spec| {
        let constraints = spec.placement.constraints();
        (Amounts::scheduled(spec), &constraints.node_selector, &constraints.claims)
    });
    (owner, wishes)
}

fn examine<'a>(scene: &Scene<'a>, templates: &Templates<'a>, id: &ObjectRef, out: &mut Diagnosis) -> Vec<Finding> {
    let (pod, remarks) = (scene.evidence.get::<Pod>(id), hearsay::remarks_on(scene.evidence, id));
    if let Some(finding) = excuses::check(scene, id, pod, &remarks) {
        return vec![finding];
    }
    let mut outlook = prospects::of(scene, templates, pod);
    hearsay::add(scene, &remarks, &mut outlook);
    let findings = if scene.shows_autoscaler { verdict::of(scene, templates, id, &outlook) } else { Vec::new() };
    if findings.iter().any(|finding| finding.confidence == Confidence::Confirmed) {
        return findings;
    }
    if scene.mode == Mode::Explain && !scene.asked.contains(id) {
        let more = scene.ask_about("Ask about the pod, which tries it on each group.", id, &[]).labelled("More");
        return findings.into_iter().map(|finding| finding.fix(more.clone())).collect();
    }
    out.gaps.extend(gaps(scene, id, &outlook));
    findings
}

fn gaps(scene: &Scene<'_>, id: &ObjectRef, outlook: &Outlook<'_>) -> Vec<Gap> {
    let subject = Some(id).filter(|_| scene.mode == Mode::Explain);
    let gap = |source, summary: &str| scene.gap(source, subject, summary);
    let is_karpenters = outlook.prospects.iter().any(|prospect| prospect.by == Program::Karpenter)
        || (scene.is_karpenter_alone() && scene.evidence.cluster().is_live);
    let lacks_status = !outlook.is_whole && !is_karpenters && scene.proof_of_absence().is_none();
    let lacks_pod = scene.evidence.get::<Pod>(id).is_none_or(|pod| pod.spec.is_none());
    let lacking = [(lacks_pod, "the pod's spec"), (scene.nodes.is_empty(), "the nodes")];
    let lacking = words::list(lacking.into_iter().filter_map(|(lacks, what)| lacks.then_some(what)));
    let objects =
        || gap(Source::Objects, &format!("{}, to show which groups the pod fits.", words::capitalised(&lacking)));
    let from_cluster =
        |gap| Gap { how_to_get: platform::how_to_add_live(scene.evidence, subject, scene.window), ..gap };
    let status = || {
        if scene.is_karpenter_alone() {
            from_cluster(gap(Source::Objects, "Karpenter's NodePools, which say what nodes it may add."))
        } else {
            gap(Source::AutoscalerStatus, STATUS_GAP)
        }
    };
    match (lacking.is_empty(), lacks_status) {
        (true, _) => {
            let is_untried = outlook.prospects.iter().any(Prospect::is_untried);
            let log =
                || gap(Source::AutoscalerLog, "The autoscaler's log, which alone knows the nodes of an empty group.");
            lacks_status.then(status).into_iter().chain(is_untried.then(log)).collect()
        }
        (false, false) => vec![objects()],
        (false, true) if scene.evidence.cluster().is_live => vec![status(), objects()],
        // One pipe cannot bring both.
        (false, true) => [objects(), status()].map(from_cluster).into(),
    }
}

/// For a pod of no known workload, whose rules would otherwise say that it is pending.
fn unexplained(scene: &Scene<'_>, id: &ObjectRef) -> Option<Statement> {
    let is_alone = scene.evidence.get::<Pod>(id).is_none() || scene.evidence.root_of(id) == id;
    let doubt =
        if scene.proof_of_absence().is_some() { "" } else { ", and the evidence does not show why it gets none" };
    is_alone.then(|| Statement {
        detail: Vec::from_iter(hearsay::schedulers_note(scene, id)),
        ..Statement::new(format!("{id} waits for a node{doubt}."))
    })
}

fn overview(scene: &Scene<'_>, findings: &[Finding]) -> Option<Statement> {
    let first = findings.first()?;
    let assumptions = assumed(scene, *first.rule == EXPECTED && scene.status.is_some(), false);
    let mut overview = Statement::from(first);
    overview.detail.extend(assumptions);
    overview.fixes.extend(findings[1..].iter().flat_map(|other| &other.fixes).cloned());
    Some(overview)
}
