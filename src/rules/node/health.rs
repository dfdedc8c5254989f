//! Whether the node autoscaler itself works.

use itertools::Itertools;
use jiff::SignedDuration;

use super::scene::Scene;
use super::sizing;
use crate::base::{Confidence, Gap, ObjectRef, Source, shell, time};
use crate::objects::Workload;
use crate::objects::nodes::{Installation, Program, Saying, Status, status_id};
use crate::report::{Block, Finding, Fix, Severity, Statement, rule};

rule! {
    /// The node autoscaler is absent, stale or halted, so no node is added or removed.
    ///
    /// ## Why
    ///
    /// cluster-autoscaler rewrites its status every 10 seconds, so an old one means that it is down or stuck. It also
    /// stops on purpose when more than 3 nodes and more than 45% of them are unready, and does nothing if it has
    /// discovered no group or cannot reach its cloud.
    ///
    /// ## Example
    ///
    /// ```text
    /// Health: Unhealthy (ready=4 unready=6 notStarted=0 registered=10)
    /// ```
    ///
    /// ## Fix
    ///
    /// Read its log, and mend or delete the unready nodes.
    pub static UNHEALTHY = "autoscaler-unhealthy", Error;
}

pub const GET_AUTOSCALER: &str =
    "Turn on the provider's node autoscaling, install an autoscaler, or resize the node groups by hand.";

/// The status is rewritten in every loop, and a slow loop takes minutes.
const STALE: SignedDuration = SignedDuration::from_mins(10);

/// What is wrong with the autoscalers.
pub struct Health {
    /// That cluster-autoscaler knows no group, unless it has worse trouble.
    groupless: Option<Finding>,
    others: Vec<Finding>,
}

impl Health {
    pub fn of(scene: &Scene<'_>, are_pods_pending: bool) -> Self {
        let worse = halt(scene, Program::ClusterAutoscaler).cloned().or_else(|| stale(scene));
        let groupless = scene.status.filter(|_| worse.is_none()).and_then(|status| without_groups(scene, status));
        let others =
            [worse, halt(scene, Program::Karpenter).cloned(), absent(scene, are_pods_pending), sizing::check(scene)];
        Self { groupless, others: others.into_iter().flatten().collect() }
    }

    pub fn is_sound(&self) -> bool {
        self.groupless.is_none() && self.others.is_empty()
    }

    pub fn into_findings(self) -> impl Iterator<Item = Finding> {
        self.groupless.into_iter().chain(self.others)
    }

    /// Puts each trouble under the first line of an answer that takes the autoscaler to be working. Where the one node
    /// that was asked about is in no group because the autoscaler knows none, that is the answer.
    pub fn tell(&self, scene: &Scene<'_>, nodes: &[&ObjectRef], findings: &[Finding], overview: &mut Statement) {
        if self.is_sound() && !scene.shows_autoscaler && !scene.nodes.is_empty() {
            let doubt = "Note: nothing here shows a node autoscaler, so this is what cluster-autoscaler would decide.";
            overview.detail.insert(0, Block::Text(doubt.to_owned()));
        }
        let is_symptom = |finding: &&Finding| nodes == [&finding.subject] && finding.explained_by == Some(&UNHEALTHY);
        let symptom = findings.iter().find(is_symptom);
        if let Some((cause, symptom)) = self.groupless.clone().zip(symptom) {
            overview.detail.insert(0, Block::Text(format!("That is why {} stays.", symptom.subject)));
            overview.fixes.splice(..0, cause.fixes);
            overview.retells = Some((cause.rule, cause.summary.clone()));
            (overview.summary, overview.confidence) = (cause.summary, Some(cause.confidence));
        }
        for trouble in self.groupless.iter().filter(|_| symptom.is_none()).chain(&self.others).rev() {
            let doubt = if trouble.stands() { "" } else { " (possible)" };
            overview.detail.insert(0, Block::Text(format!("Note{doubt}: {}", trouble.summary)));
            let fix = trouble.fixes.first().filter(|fix| !overview.fixes.contains(fix));
            overview.fixes.extend(fix.filter(|_| trouble.severity == Severity::Error).cloned());
        }
    }
}

/// What surely stops this autoscaler from doing anything.
pub fn halt<'s>(scene: &'s Scene<'_>, program: Program) -> Option<&'s Finding> {
    let find = || match (not_running(scene, program), program) {
        (None, Program::ClusterAutoscaler) => {
            too_many_unready(scene).or_else(|| broken(scene)).or_else(|| stale(scene).filter(Finding::stands))
        }
        (halt, _) => halt,
    };
    scene.halts[program as usize].get_or_init(find).as_ref()
}

pub fn no_sign(scene: &Scene<'_>) -> Gap {
    let summary = "Any sign of a node autoscaler, so nodes and pending pods were not judged.";
    scene.gap(Source::AutoscalerStatus, None, summary)
}

fn read_log(scene: &Scene<'_>, advice: &str) -> Fix {
    let fix = Fix::new(advice);
    if scene.evidence.has_read(Source::AutoscalerLog) {
        fix
    } else {
        fix.run(scene.gap(Source::AutoscalerLog, None, "").how_to_get)
    }
}

fn not_running(scene: &Scene<'_>, program: Program) -> Option<Finding> {
    let installed = scene.evidence.all::<Installation>().filter(|found| found.program == program);
    let deployments = installed.filter_map(|found| scene.evidence.get::<Workload>(&found.meta.id)).collect_vec();
    let age = scene.status.and_then(|status| status.time).map(|time| scene.now.duration_since(time));
    let has_fresh_status = program == Program::ClusterAutoscaler && age.is_some_and(|age| age.as_mins() < 1);
    if has_fresh_status || deployments.iter().any(|deployment| deployment.status.serving() != Some(0)) {
        return None;
    }
    let deployment = deployments.first()?;
    let id = &deployment.meta.id;
    let (state, fix) = if deployment.desired() == Some(0) {
        let fix = Fix::new("Start it again, unless it was stopped on purpose.").scale(id, 0, 1);
        ("is scaled to 0", fix.caution("It will add and remove nodes at once."))
    } else {
        ("has no ready pod", scene.ask_about("See why its pod is not ready.", id, &[]))
    };
    let finding = UNHEALTHY.finding(id, format!("{program} ({id}) {state}, so it adds and removes no node."));
    let is_replaced = scene.sole_autoscaler.is_some_and(|sole| sole != program);
    let finding = if is_replaced { finding.severity(Severity::Info) } else { finding.fix(fix) };
    Some(finding.cite(deployment.meta.cite("spec.replicas")))
}

fn too_many_unready(scene: &Scene<'_>) -> Option<Finding> {
    let said = || scene.testimony.last(|message| *message == Saying::Halted);
    let unready = scene.nodes.iter().filter(|node| node.is_unready()).collect_vec();
    let (origin, confidence, counts) = match scene.status {
        Some(status) if status.is_unhealthy => {
            let counts = status.registered.zip(status.ready).map(|(all, ready)| (all.saturating_sub(ready), all));
            (status.meta.origin.saying("Health: Unhealthy"), Confidence::Confirmed, counts)
        }
        Some(_) => return None,
        None => match said().filter(|remark| remark.is_fresh(scene.now)) {
            Some(remark) => (remark.origin().clone(), Confidence::Confirmed, None),
            None if scene.settings.installation.is_some()
                && scene.sight.nodes.is_some()
                && scene.settings.halts_at(unready.len(), scene.nodes.len()) =>
            {
                (unready.first()?.meta.origin.clone(), Confidence::Likely, Some((unready.len(), scene.nodes.len())))
            }
            None => return None,
        },
    };
    let many = counts.map_or("too many".to_owned(), |(unready, all)| format!("{unready} of {all}"));
    let summary = format!("cluster-autoscaler has stopped all scaling, because {many} nodes are unready.");
    let fix = Fix::new("Mend or delete the unready nodes.").run(shell::kubectl(None, ["get", "nodes"]));
    Some(UNHEALTHY.finding(&scene.autoscaler_id(), summary).at_most(confidence).cite(origin).fix(fix))
}

/// An error that no later loop got past.
fn broken(scene: &Scene<'_>) -> Option<Finding> {
    let (error, remark) = scene.testimony.unresolved(scene.now, |message| match message {
        Saying::Broken { error } => Some(Some(error)),
        Saying::Cooldown(_) => Some(None),
        _ => None,
    })?;
    let summary = format!("Nothing scales, because cluster-autoscaler fails: {}", error?);
    let finding = UNHEALTHY.finding(&scene.autoscaler_id(), summary);
    let fix = Fix::new("Mend what the error names. It is often the autoscaler's credentials or permissions.");
    Some(finding.at_most(Confidence::Likely).cite(remark.origin().clone()).fix(fix))
}

fn stale(scene: &Scene<'_>) -> Option<Finding> {
    let status = scene.status?;
    let age = Some(scene.now.duration_since(status.time?)).filter(|age| *age > STALE)?;
    let finding = if scene.evidence.is_now_exact() {
        let summary = format!("cluster-autoscaler is down or stuck: it last wrote its status {} ago.", time::span(age));
        UNHEALTHY.finding(&scene.autoscaler_id(), summary).at_most(Confidence::Likely)
    } else {
        let summary = format!(
            "cluster-autoscaler's status is {} older than the other evidence: it is down, or the status was saved earlier.",
            time::span(age)
        );
        UNHEALTHY.finding(&scene.autoscaler_id(), summary).at_most(Confidence::Possible).severity(Severity::Warning)
    };
    Some(finding.cite(status.meta.origin.clone()).fix(read_log(scene, "Read its log.")))
}

fn without_groups(scene: &Scene<'_>, status: &Status) -> Option<Finding> {
    let (summary, advice) = match status {
        Status { is_initializing: true, .. } => {
            ("cluster-autoscaler has not finished starting, so it scales nothing yet.", "If that lasts, read its log.")
        }
        _ if status.knows_no_group() => (
            "cluster-autoscaler knows no node group, so it scales nothing.",
            match scene.cloud {
                Some(_) => "Turn autoscaling on for a node pool.",
                None => "Check that the groups have the tags that --node-group-auto-discovery looks for.",
            },
        ),
        _ => return None,
    };
    let finding = UNHEALTHY.finding(&scene.autoscaler_id(), summary).at_most(Confidence::Likely);
    Some(finding.cite(status.meta.origin.clone()).fix(read_log(scene, advice)))
}

/// Many clusters do without one on purpose.
fn absent(scene: &Scene<'_>, are_pods_pending: bool) -> Option<Finding> {
    let proof = scene.proof_of_absence()?;
    let finding = UNHEALTHY
        .finding(&status_id(), "No node autoscaler seems to run in this cluster, so no node is added or removed.")
        .severity(if are_pods_pending { Severity::Warning } else { Severity::Info })
        .at_most(Confidence::Likely)
        .cite(proof)
        .fix(Fix::new(GET_AUTOSCALER));
    Some(finding.aside())
}
