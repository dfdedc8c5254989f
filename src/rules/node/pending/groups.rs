//! What stops groups from growing, where no pending pod has shown it already.

use itertools::Itertools;

use super::prospects::Prospect;
use super::unjoined::Unjoined;
use super::wording::group_of;
use super::{BACKOFF, EXPECTED, GROUP_AT_MAX, closed, news};
use crate::base::{Kind, ObjectRef};
use crate::objects::nodes::{Closure, NodePool, Program, Saying};
use crate::report::{Block, Finding, Fix, Mode, Severity, Statement};
use crate::rules::Diagnosis;
use crate::rules::node::claims::Nodeless;
use crate::rules::node::scene::Scene;
use crate::rules::node::tuning;

/// Outside a scan, only for the autoscaler or the pools that were named.
pub fn check(scene: &Scene<'_>, subjects: &[ObjectRef], unjoined: &[Unjoined<'_>], out: &mut Diagnosis) {
    let autoscaler = scene.status_id();
    let is_wanted = |subject: &ObjectRef| scene.mode == Mode::Scan || subjects.contains(subject);
    let is_failure = |finding: &Finding| *finding.rule == BACKOFF && !finding.is_aside;
    for mut group in failing(scene) {
        let pool = group.name.as_ref().filter(|_| group.by == Program::Karpenter);
        let subject = pool.map_or_else(|| autoscaler.clone(), |name| ObjectRef::new(Kind::NodePool, None, name));
        let is_told = |finding: &Finding| {
            is_failure(finding) && group_of(finding).map_or(group.name.is_none(), |name| group.is_named(name))
        };
        if is_wanted(&subject) && !out.findings.iter().any(is_told) {
            news::add_error(scene, &mut group);
            out.findings.push(closed::failing(scene, &subject, &group));
        }
    }
    for unjoined in unjoined.iter().filter(|unjoined| is_wanted(&unjoined.subject)) {
        if !out.findings.iter().any(|finding| is_failure(finding) && unjoined.may_concern(finding)) {
            out.findings.push(unjoined.finding());
        }
    }
    if is_wanted(&autoscaler) && scene.status.is_none() && !out.findings.iter().any(is_failure) {
        out.findings.extend(failed_for_no_group(scene, &autoscaler));
    }
    out.findings.extend(subjects.iter().filter_map(|id| starting(scene, id)));
    if is_wanted(&autoscaler) && out.findings.iter().all(|finding| *finding.rule != GROUP_AT_MAX) {
        out.findings.extend(full_cluster(scene, &autoscaler));
    }
}

/// An answer about nodes hides the findings, and would not show that their pool gets no new ones.
pub fn warn(findings: &[Finding], overview: &mut Statement) {
    const SHOWN: usize = 3;
    let of_groups = findings.iter().filter(|finding| *finding.rule == BACKOFF && finding.subject.kind != Kind::Pod);
    overview.detail.splice(..0, of_groups.take(SHOWN).map(|finding| Block::Text(format!("Note: {}", finding.summary))));
}

fn failing<'a>(scene: &Scene<'a>) -> impl Iterator<Item = Prospect<'a>> {
    let groups = scene.groups.iter().map(|group| Prospect::of_group(scene, group));
    let pools = scene.evidence.all::<NodePool>().map(|pool| Prospect::of_pool(pool, None));
    // A status is newer than any line about its groups.
    let mentioned =
        news::mentioned(scene).into_iter().filter(|told| scene.status.is_none() || told.by == Program::Karpenter);
    // A pool has a group in each zone, and they often fail alike.
    let all = groups.chain(pools).chain(mentioned).filter(Prospect::is_failing);
    all.unique_by(|group| (group.label.clone(), group.closure.as_ref().and_then(Closure::error).cloned()))
}

fn starting(scene: &Scene<'_>, id: &ObjectRef) -> Option<Finding> {
    let claim = Nodeless::of(scene.evidence, id).filter(|claim| !claim.is_stuck())?;
    let finding = EXPECTED.finding(id, format!("NodeClaim {id} has no node yet.")).cite(claim.origin.clone());
    Some(finding.say("Most join within 5m. If it does not, its conditions say whether a machine was launched."))
}

/// A scale-up can fail before a group is chosen, and a log may lack the line that names it.
fn failed_for_no_group(scene: &Scene<'_>, autoscaler: &ObjectRef) -> Option<Finding> {
    let read = |said: &Saying| if let Saying::GrowthFailed { error } = said { Some(error.clone()) } else { None };
    let (error, remark) = scene.testimony.unresolved(scene.now, read)?;
    let finding = BACKOFF.finding(autoscaler, format!("A scale-up failed: {error}")).severity(Severity::Warning);
    Some(finding.active(None).cite(remark.origin().clone()).fix(Fix::new("Mend what the error names.")))
}

fn full_cluster(scene: &Scene<'_>, autoscaler: &ObjectRef) -> Option<Finding> {
    let (limit, remark) = news::cluster_limit(scene)?;
    let finding = GROUP_AT_MAX.finding(autoscaler, format!("No node is added: the cluster is at a limit ({limit})."));
    let fix = Fix::new(tuning::CLUSTER_LIMIT.advice(scene));
    Some(finding.severity(Severity::Warning).cite(remark.origin().clone()).fix(fix))
}
