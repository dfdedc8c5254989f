//! Karpenter's NodePools and NodeClaims, as the subject of a question.

use super::catalogue::SCALE_DOWN_DISABLED;
use super::pool_holds::{CHECK_DISRUPTION, look_at_pool};
use super::scene::Scene;
use super::testimony::Remark;
use crate::base::{Kind, ObjectRef};
use crate::objects::nodes::{Hold, Saying};
use crate::report::Statement;
use crate::rules::Diagnosis;

/// Karpenter's recent word that a pool's budget allows no removal.
pub fn spent_budget<'a>(scene: &Scene<'a>, pool: &ObjectRef) -> Option<Remark<'a>> {
    let mut remarks = scene.evidence.events_of(pool).iter().filter_map(Remark::of);
    remarks.find(|remark| *remark.message == Saying::Kept(Hold::PoolBudget) && remark.is_fresh(scene.now))
}

/// Reports the pools that keep their nodes, where no node is there to say it of.
pub fn check(scene: &Scene<'_>, subjects: &[ObjectRef], out: &mut Diagnosis) {
    let has_node = |pool: &ObjectRef| scene.nodes.iter().any(|node| node.node_pool() == Some(&pool.name));
    for pool in subjects.iter().filter(|id| id.kind == Kind::NodePool && !has_node(id)) {
        let Some(remark) = spent_budget(scene, pool) else { continue };
        let summary = format!("NodePool {pool} keeps its nodes, because a disruption budget allows no removal now.");
        out.all_clear.get_or_insert_with(|| Statement::new(&summary));
        let finding = SCALE_DOWN_DISABLED.finding(pool, summary).say(format!("It says: {}", remark.origin().excerpt));
        out.findings.push(finding.cite(remark.origin().clone()).fix(look_at_pool(Some(pool), CHECK_DISRUPTION)));
    }
}
