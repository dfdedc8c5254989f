//! Which changes the syncs of Argo CD and Flux made.

use jiff::SignedDuration;

use super::{application_of, came_after, coincide, infer, is_reversal, manifest_count, messages};
use crate::base::{Kind, Moment, ObjectRef, Origin};
use crate::evidence::{Evidence, Family};
use crate::history::writers::{self, Writer};
use crate::history::{Cause, Change};
use crate::objects::writers::{Application, FluxResource, WriterMessage};

/// A moment at which a GitOps tool wrote.
struct Sync<'a> {
    time: Moment,
    /// Where known. The edit that a self-heal answers comes just before it.
    start: Option<Moment>,
    writer: &'static Writer,
    by: &'a ObjectRef,
    origin: &'a Origin,
    why: Option<&'static str>,
}

pub fn explain(family: &Family<'_>, changes: &mut [Change]) {
    if !changes.iter().any(|change| matches!(change.cause, Cause::Unknown | Cause::GitOps)) {
        return;
    }
    let application = application_of(family.evidence, &family.root).map(|managed| managed.application);
    let pinned = manifest_count(family);
    let is_autoscaled = family.metric_autoscaler().is_some();
    let of_argo = application.into_iter().flat_map(|application| argo_syncs(family, application));
    for sync in of_argo.chain(flux_syncs(family)) {
        let Some(change) = made_by(&sync, changes, pinned.value(), is_autoscaled) else { continue };
        if change.cause == Cause::Unknown && !pinned.is_absent() {
            infer(change, sync.writer, Some(sync.by), sync.origin);
        }
        if change.writer == Some(sync.writer) {
            change.why = change.why.take().or(sync.why.map(str::to_owned));
        }
    }
    if let Some((application, pinned)) = application.zip(pinned.value()) {
        infer_self_heals(family.evidence, application, pinned, changes);
    }
    let flux = family.workloads().find_map(|workload| FluxResource::named_by(&workload.meta));
    let flux = flux.and_then(|id| Some((flux_writers().find(|(kind, _)| *kind == id.kind)?.1, id)));
    for (writer, source) in
        application.map(|application| (&writers::ARGO_CD, application.meta.id.clone())).into_iter().chain(flux)
    {
        let is_its_own =
            |change: &&mut Change| change.writer == Some(writer) && !came_after(family.evidence, &source, change);
        for change in changes.iter_mut().filter(is_its_own) {
            change.actor.via.get_or_insert_with(|| source.clone());
        }
    }
}

/// Where no sync is on record: the manifest's count came back soon after an autoscaler had left it.
fn infer_self_heals(evidence: &Evidence, application: &Application, pinned: i32, changes: &mut [Change]) {
    const LONGEST_BACKOFF: SignedDuration = SignedDuration::from_mins(5);
    for place in 1..changes.len() {
        let (drift, change) = (&changes[place - 1], &changes[place]);
        let is_soon = coincide(drift.time, change.time, LONGEST_BACKOFF);
        let is_restored = drift.cause.is_autoscaler() && change.cause == Cause::Unknown && change.to == Some(pinned);
        let existed = !came_after(evidence, &application.meta.id, change);
        if is_soon && is_restored && existed && application.heals_count_of(&change.subject) {
            let (change, meta) = (&mut changes[place], &application.meta);
            infer(change, &writers::ARGO_CD, Some(&meta.id), &meta.cite("spec.syncPolicy.automated.selfHeal"));
            change.why = Some("self-heal".to_owned());
        }
    }
}

/// The change that came with a sync. An autoscaler's answer follows within a second, so it is the first of those near;
/// without an autoscaler, only the sync would take back a rise that soon.
fn made_by<'c>(
    sync: &Sync<'_>,
    changes: &'c mut [Change],
    pinned: Option<i32>,
    is_autoscaled: bool,
) -> Option<&'c mut Change> {
    const NEAR: SignedDuration = SignedDuration::from_secs(5);
    let reach = NEAR + sync.time.slack + SignedDuration::from_mins(1);
    let start =
        changes.partition_point(|change| change.place().is_none_or(|time| time.at < sync.time.shifted(-reach).at));
    let nearby = changes[start..]
        .iter_mut()
        .take_while(|change| change.place().is_none_or(|time| time.at <= sync.time.shifted(reach).at));
    let mut candidates = nearby.filter(|change| {
        coincide(change.time, Some(sync.time), NEAR)
            && sync
                .start
                .zip(change.time)
                .is_none_or(|(start, time)| time.shifted(time.slack + start.slack).at >= start.at)
            && change.writer.is_none_or(|writer| writer == sync.writer)
            && change.cause != Cause::Created
            && pinned.is_none_or(|count| change.to == Some(count))
    });
    let first = candidates.next()?;
    let is_ordered = first.time.is_some_and(|time| time.slack <= NEAR);
    match candidates.next() {
        Some(next) if !is_autoscaled && first.is_up() == Some(true) && is_reversal(first, next) => {
            is_ordered.then_some(next)
        }
        next => (is_ordered || next.is_none()).then_some(first),
    }
}

fn argo_syncs<'a>(family: &Family<'a>, application: &'a Application) -> Vec<Sync<'a>> {
    if application.leaves_alone(&family.root) {
        return Vec::new();
    }
    let by = &application.meta.id;
    let sync = |time: Option<Moment>, start, origin, why| {
        Some(Sync { time: time?, start, writer: &writers::ARGO_CD, by, origin, why })
    };
    let last = application.last_sync.iter().filter(|last| last.configured.contains(&family.root));
    let last = last.flat_map(|last| {
        [last.started, last.finished]
            .map(|time| sync(time, last.started, &last.origin, last.is_self_heal.then_some("self-heal")))
    });
    let started =
        messages(family.evidence.events_of(by)).filter(|(_, message)| **message == WriterMessage::SyncStarted);
    last.chain(started.map(|(event, _)| sync(event.last, event.last, &event.origin, None))).flatten().collect()
}

fn flux_writers() -> impl Iterator<Item = (Kind, &'static Writer)> {
    [(Kind::Kustomization, &writers::FLUX), (Kind::HelmRelease, &writers::FLUX_HELM)].into_iter()
}

fn flux_syncs<'a>(family: &Family<'a>) -> Vec<Sync<'a>> {
    let evidence = family.evidence;
    let resources = flux_writers().flat_map(|(kind, writer)| evidence.ids_of(&kind).iter().map(move |id| (id, writer)));
    let syncs = resources.flat_map(|(by, writer)| {
        let events = messages(evidence.events_of(by));
        let of_ours = events
            .filter(|(_, message)| matches!(message, WriterMessage::Reconciled(ids) if ids.contains(&family.root)));
        of_ours.filter_map(move |(event, _)| {
            Some(Sync { time: event.last?, start: None, writer, by, origin: &event.origin, why: None })
        })
    });
    syncs.collect()
}
