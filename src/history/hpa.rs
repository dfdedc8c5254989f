//! The HPA's own account of its changes: which HPA made each, and which metric drove it.

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::{Cause, Change, Sighting, writers};
use crate::base::{Kind, ObjectRef, Origin, may_be_same};
use crate::controllers::hpa::{Term, leader};
use crate::evidence::{Evidence, Family};
use crate::objects::hpa::{Ability, Hpa, HpaMessage, Limited, RescaleReason};
use crate::objects::{Message, Part};

/// How far the records of one sync may lie apart: less than the time to the next.
const ONE_SYNC: SignedDuration = SignedDuration::from_secs(3);

pub fn sightings(family: &Family<'_>) -> Vec<Sighting> {
    let rescales = family.events().filter_map(|event| match &event.message {
        Message::Hpa(HpaMessage::Rescaled { from, to, reason }) => Some(Sighting {
            why: (*reason != RescaleReason::Unstated).then(|| reason.to_string()),
            ..Sighting::of(event, *from, *to).by(&writers::HPA, &event.subject)
        }),
        _ => None,
    });
    rescales.collect()
}

/// Adds which HPA made each of its changes, and which metric drove it.
pub fn explain(family: &Family<'_>, changes: &mut [Change]) {
    let (evidence, hpas) = (family.evidence, family.ids_of(Kind::Hpa).collect_vec());
    if let Some(last) = changes.last_mut().filter(|last| last.cause == Cause::Unknown && last.time.is_none()) {
        credit_last_sync(family, last);
    }
    for change in changes.iter_mut().filter(|change| change.cause == Cause::Hpa) {
        let mut suspects = hpas.iter().filter(|id| change.may_be_by_hpa(id));
        let account = suspects.find_map(|id| Some((*id, account(evidence, id, change)?)));
        match (account, hpas.as_slice()) {
            (Some((id, (why, origin))), _) => {
                (change.actor.via, change.why) = (Some(id.clone()), Some(why));
                change.cite(&origin);
            }
            (None, [only]) if change.actor.via.is_none() => change.actor.via = Some((*only).clone()),
            (None, _) => {}
        }
    }
}

/// An HPA whose last sync set this very count made the change that only the workload's snapshot shows.
fn credit_last_sync(family: &Family<'_>, change: &mut Change) {
    let has_made_it = |hpa: &&Hpa| {
        hpa.status.ability.as_ref().is_some_and(|ability| ability.meaning == Ability::Rescaled)
            && hpa.desired_replicas.is_some_and(|count| Some(count) == change.to)
            && may_be_same(change.from, hpa.current_replicas)
    };
    let Some(hpa) = family.all::<Hpa>().find(has_made_it).filter(|_| change.count == 1) else { return };
    change.attribute(&writers::HPA);
    change.actor.via = Some(hpa.meta.id.clone());
    change.from = hpa.current_replicas.filter(|from| Some(*from) != change.to);
    if hpa.status.last_scale.is_some() {
        (change.time, change.earliest, change.latest) = (hpa.status.last_scale, None, None);
    }
}

/// Why this HPA made the change, from the status that the same sync wrote, or from GKE's decision log.
fn account(evidence: &Evidence, id: &ObjectRef, change: &Change) -> Option<(String, Origin)> {
    let time = change.time.filter(|_| change.count == 1)?;
    let (start, end) = (time.shifted(-ONE_SYNC).at, time.shifted(ONE_SYNC).at);
    let writes = between(evidence.writes_to(id), start, end, |write| Some(write.time)).iter();
    let audited = writes.filter(|write| write.part == Part::Status);
    let audited = audited.filter_map(|write| Some((write.hpa_left()?, &write.origin)));
    let is_of_that_sync = |hpa: &&Hpa| hpa.status.last_scale.is_some_and(|scaled| scaled.is_near(time, ONE_SYNC));
    let observed = evidence.snapshots::<Hpa>(id).filter(is_of_that_sync).map(|hpa| (hpa, &hpa.meta.origin));
    let from_status = audited.chain(observed).find_map(|(hpa, origin)| {
        let why = driver(hpa, change)?;
        Some((why.clone(), origin.saying(&format!("status of HPA {}: {why}", id.name))))
    });
    from_status.or_else(|| {
        let events = between(evidence.events_of(id), start, end, |event| event.last.map(|last| last.at));
        let proposals = events.iter().filter_map(|event| match &event.message {
            Message::Hpa(HpaMessage::Proposed { metric, current, target, replicas }) => {
                Some((replicas, format!("{metric} {current}, target {target}"), &event.origin))
            }
            _ => None,
        });
        leader(proposals, |(replicas, ..)| **replicas).map(|(_, why, origin)| (why, origin.clone()))
    })
}

fn between<T>(sorted: &[T], start: Timestamp, end: Timestamp, time: impl Fn(&T) -> Option<Timestamp>) -> &[T] {
    let rest = &sorted[sorted.partition_point(|record| time(record) < Some(start))..];
    &rest[..rest.partition_point(|record| time(record) <= Some(end))]
}

/// `None` unless the status records this very change.
fn driver(hpa: &Hpa, change: &Change) -> Option<String> {
    let (from, to) = (hpa.current_replicas?, hpa.desired_replicas?);
    if from == to || change.to.is_some_and(|count| count != to) || change.from.is_some_and(|count| count != from) {
        return None;
    }
    let (_, max) = hpa.bounds()?;
    if let Some(bound) = hpa.violated_bound(from) {
        return Some(format!("{} is {bound}", if from < bound { "minReplicas" } else { "maxReplicas" }));
    }
    let Term { gauge: leader, proposal } = Term::leading(&Term::all_of(hpa, from))?;
    // The ratio too, as the controller's tolerance may be narrower than ours.
    let is_beyond_reading =
        to > from && proposal.replicas <= from && f64::from(to) > (f64::from(from) * proposal.ratio).ceil();
    let limit = match hpa.status.limited.as_ref().map(|limited| limited.meaning) {
        Some(Limited::ByMaximum) if to == max => ", capped by maxReplicas",
        Some(Limited::ByRate(_)) => ", rate-limited",
        _ => "",
    };
    Some(format!("{}{leader}{limit}", if is_beyond_reading { "an earlier peak, though now " } else { "" }))
}
