//! What to say of an HPA in which no rule found anything.

use super::{Autoscaler, Sum};
use crate::base::Confidence;
use crate::base::words::pods;
use crate::history::{Cause, Change};
use crate::objects::hpa::Ability;
use crate::report::{Block, Statement};

/// If its sum is known to come out right.
pub fn on_target(sum: &Sum<'_>) -> Option<Statement> {
    let leader = sum.leader().filter(|leader| leader.proposal.replicas == sum.count())?;
    if !sum.is_whole() || sum.is_overtaken() {
        return None;
    }
    let (scaled, gauge) = (sum.autoscaler.scaled(), leader.gauge);
    let (name, reading, target) = (sum.name_of(&leader), gauge.now(), gauge.target());
    let state = format!("{name} is at {reading}, for a target of {target}");
    let case = sum.autoscaler.case;
    let is_fresh =
        |last: &&Change| last.cause == Cause::Hpa && last.to == Some(sum.current) && case.is_soon_after(last);
    let summary = match case.history.changes.last().filter(is_fresh).and_then(|last| last.from) {
        _ if sum.count() != sum.current => {
            format!("The HPA has just scaled {scaled} from {} to {}: {state}.", sum.current, sum.count())
        }
        Some(from) => {
            format!("The HPA scaled {scaled} from {from} to the {} that it needs: {state}.", pods(sum.current))
        }
        None => format!("{scaled} has the {} that it needs: {state}.", pods(sum.current)),
    };
    Some(Statement {
        confidence: Some(Confidence::Confirmed),
        detail: sum.table().into_iter().chain(sum.outlook()).collect(),
        evidence: vec![sum.origin()],
        is_harmless: sum.count() == sum.current,
        ..Statement::new(summary)
    })
}

/// A table's REPLICAS is the count from before the last rescale, which the workload itself has left behind.
pub fn caught_up(sum: &Sum<'_>) -> Option<Statement> {
    let (workload, count) = sum.autoscaler.case.family.observed_count()?;
    if sum.desired.is_some() || count == sum.current || sum.wanted() != Some(count) {
        return None;
    }
    let lag = format!("The HPA still shows {}, the count that its last sync found.", sum.current);
    Some(Statement {
        confidence: Some(Confidence::Likely),
        detail: [Block::Text(lag)].into_iter().chain(sum.table_bounded()).collect(),
        evidence: vec![sum.origin(), workload.meta.origin.clone()],
        ..Statement::new(format!("{} has the {} that its HPA asks for.", sum.autoscaler.scaled(), pods(count)))
    })
}

/// For a count outside the bounds, where no change is recorded.
pub fn out_of_bounds(autoscaler: &Autoscaler<'_>) -> Option<Statement> {
    let (hpa, history) = (autoscaler.hpa.as_ref()?, &autoscaler.case.history);
    let count = autoscaler.current().filter(|_| history.changes.is_empty())?;
    let bound = hpa.violated_bound(count)?;
    let scaled = autoscaler.scaled();
    let side = if count < bound { "below its minimum" } else { "above its maximum" };
    if hpa.desired_replicas == Some(bound) && autoscaler.ability() == Some(&Ability::Rescaled) {
        let summary = format!("The HPA has just scaled {scaled} from {count} to {bound}: it was {side}.");
        return Some(Statement { evidence: vec![hpa.meta.origin.clone()], ..Statement::new(summary) });
    }
    if hpa.desired_replicas.is_some() || history.current.as_ref().is_some_and(|now| now.count != count) {
        return None;
    }
    let summary = format!("{scaled} has {}, {side} of {bound}, which the HPA corrects at its next sync.", pods(count));
    let next = "If it stays there, another writer keeps setting it back, or the HPA's writes are refused.";
    Some(Statement {
        detail: vec![Block::Text(next.to_owned())],
        fixes: vec![autoscaler.find_out()],
        evidence: vec![hpa.meta.origin.clone()],
        ..Statement::new(summary)
    })
}
