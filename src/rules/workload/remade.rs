//! A StatefulSet's pods keep their names, so only its events show that they were gone.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use jiff::SignedDuration;

use crate::base::{Kind, Moment, words};
use crate::evidence::Family;
use crate::history::{ONE_ROLLOUT, precedes_on_one_clock};
use crate::objects::Carrier;
use crate::rules::Context;

/// Twice the default grace period.
const ONE_SHUTDOWN: SignedDuration = SignedDuration::from_mins(1);

pub fn remade_pods(context: &Context<'_>, family: &Family<'_>) -> Option<String> {
    let events = context.evidence.events_of(&family.root).iter().filter(|_| family.root.kind == Kind::StatefulSet);
    let moves = events.filter_map(|event| event.pod_move().map(|(pod, is_made)| (pod, event, is_made)));
    let created = family.workloads().find_map(|workload| workload.meta.created);
    let is_old = precedes_on_one_clock(created, moves.clone().next()?.1.last, ONE_ROLLOUT);
    let deleted: HashMap<_, _> =
        moves.clone().filter(|(.., is_made)| !is_made).filter_map(|(pod, event, _)| Some((pod, event.last?))).collect();
    let mut seen = HashSet::default();
    let remade = moves.filter(|(pod, event, is_made)| {
        // A controller's log repeats the events, so each is read on its own.
        let is_logged = event.carrier == Carrier::ControllerLog;
        let is_known = !seen.insert((*pod, is_logged)) || event.is_repeated();
        *is_made && (is_known || is_old) && context.is_in_window(event.last)
    });
    let remade = remade.collect_vec();
    let when = remade.last()?.1.last.map(|time| format!(", most recently {}", context.clock.when(time)));
    let (pods, when) = (remade.iter().map(|(pod, ..)| pod).sorted().dedup(), when.unwrap_or_default());
    // An eviction, or a deletion by hand, leaves no event on the StatefulSet.
    let made: HashMap<_, _> = remade.iter().map(|(pod, event, _)| (pod, event.last)).collect();
    let follows_deletion = |(pod, made): (_, Option<Moment>)| {
        made.zip(deleted.get(pod)).is_some_and(|(made, deleted)| made.is_near(*deleted, ONE_SHUTDOWN))
    };
    let (deed, causes) = if made.into_iter().all(follows_deletion) {
        ("itself deleted and remade", "a scale down and back up, an update, or a failed pod")
    } else {
        ("remade", "a deleted or evicted pod, an update, or a scale-up")
    };
    Some(format!("The StatefulSet {deed} {}{when}. That follows {causes}.", words::list_some(pods, 3)))
}
