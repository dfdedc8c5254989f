//! What Karpenter keeps a node for, apart from its pods, put into words.

use serde_json::json;

use super::catalogue::{NOT_CONSOLIDATABLE, SCALE_DOWN_DISABLED};
use super::examined::Examined;
use super::point::{Point, Standing};
use crate::base::{Kind, ObjectRef, shell};
use crate::report::Fix;

pub const CHECK_DISRUPTION: &str = "Check spec.disruption of the NodePool.";

/// What a field of a NodePool's `spec.disruption` does, and the advice, field and value that would let a node go.
pub struct Restriction(&'static str, Option<[&'static str; 3]>);

pub const NEVER: Restriction =
    Restriction("has consolidateAfter: Never", Some(["Let it consolidate after 5m.", "consolidateAfter", "5m"]));
pub const ONLY_EMPTY: Restriction = Restriction(
    "removes only empty nodes",
    Some(["Let it remove underused nodes too.", "consolidationPolicy", "WhenEmptyOrUnderutilized"]),
);
pub const BUDGET: Restriction = Restriction("has a disruption budget that allows no removal now", None);

pub fn restricted(node: &Examined<'_, '_>, named: &str, Restriction(does, change): &Restriction) -> Point {
    let pool = node.pool_id().or_else(|| (!named.is_empty()).then(|| ObjectRef::new(Kind::NodePool, None, named)));
    let name = pool.as_ref().map_or("its NodePool".to_owned(), |pool| format!("NodePool {pool}"));
    let fix = match change.zip(pool.as_ref()) {
        Some(([advice, field, value], pool)) => Fix::new(advice)
            .patch(pool, &json!({"spec": {"disruption": {field: value}}}))
            .caution("Karpenter will then evict pods on any of its nodes."),
        None => look_at_pool(pool.as_ref(), CHECK_DISRUPTION),
    };
    let origin = node.pool().map(|pool| pool.meta.cite("spec.disruption"));
    node.stays(&SCALE_DOWN_DISABLED, Standing::Forbidden, format!("{name} {does}"))
        .with(|finding| finding.related(&pool).cite_all(origin.as_ref().or(node.origin())).fix(fix))
}

pub fn look_at_pool(pool: Option<&ObjectRef>, advice: &str) -> Fix {
    let all = || shell::kubectl(None, ["get", "nodepools", "-o", "yaml"]);
    Fix::new(advice).run(pool.map_or_else(all, |pool| shell::kubectl_on(pool, "get", &["-o", "yaml"])))
}

pub fn declined(node: &Examined<'_, '_>, words: &str) -> Point {
    let summary = format!("Karpenter does not consolidate {}.", node.id);
    quoting(node, summary, "Karpenter does not consolidate it", words)
}

pub fn not_worth_it(node: &Examined<'_, '_>, words: &str, needs_spot_gate: bool) -> Point {
    const WIDEN: &str = "Allow more instance types, and smaller ones, in the NodePool's requirements.";
    let summary = format!("Karpenter keeps {}, as it has no cheaper replacement that it may use.", node.id);
    quoting(node, summary, "Karpenter has no cheaper replacement", words).fix(if needs_spot_gate {
        Fix::new("Turn on Karpenter's feature gate SpotToSpotConsolidation.")
            .caution("Spot nodes will then be replaced more often.")
    } else {
        look_at_pool(node.pool_id().as_ref(), WIDEN)
    })
}

fn quoting(node: &Examined<'_, '_>, summary: String, brief: &str, words: &str) -> Point {
    let finding = NOT_CONSOLIDATABLE.finding(node.id, summary).fact("reason", words);
    Point::new(Standing::Needed, brief, finding.say(format!("It says: {words}")))
}
