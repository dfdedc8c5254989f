//! GKE's cluster autoscaler visibility log, the only view of an autoscaler that Google runs.

use itertools::Itertools;
use jiff::Timestamp;

use super::{Entry, held_by};
use crate::base::tree::Cursor;
use crate::base::{Kind, Moment, ObjectRef, Source, SourceName};
use crate::evidence::Collector;
use crate::objects::nodes::{Cause, Closure, Cooldown, Hold, PodHold, Program, Rejection, Saying, Share, status_id};
use crate::platform::recognise::GKE_VISIBILITY_LOG;
use crate::read::messages::nodes::backoff;
use crate::read::messages::nodes::reasons::{closure, refusal};

/// Reads a log entry, or its `jsonPayload` alone. Returns whether it was one of this log.
pub fn read(entry: Cursor<'_>, source: &SourceName, line: Option<u64>, out: &mut Collector) -> bool {
    let payload = entry.at("jsonPayload").or(entry);
    let (undecided, decision, results) =
        (payload.at("noDecisionStatus"), payload.at("decision"), payload.at("resultInfo"));
    let seconds = undecided.or(results).at("measureTime").or(decision.at("decideTime"));
    let is_named = entry.at("logName").text().is_some_and(|name| name.ends_with(GKE_VISIBILITY_LOG));
    if !(is_named || seconds.exists() || undecided.exists()) {
        return false;
    }
    let measured = || Timestamp::from_second(seconds.parse()?).ok().map(Moment::dated);
    let entry =
        Entry { by: Program::ClusterAutoscaler, source, line, time: entry.at("timestamp").moment().or_else(measured) };
    out.cover(Source::AutoscalerLog, entry.time.and_then(Moment::timestamp));
    no_scale_down(undecided.at("noScaleDown"), entry, out);
    no_scale_up(undecided.at("noScaleUp"), entry, out);
    decided(decision, entry, out);
    for error in results.at("results").items().map(|result| Reason::at(result.at("errorMsg"))) {
        failed(&error, entry, out);
    }
    true
}

struct Reason<'a> {
    id: &'a str,
    parameters: Vec<&'a str>,
}

impl<'a> Reason<'a> {
    fn at(place: Cursor<'a>) -> Self {
        let parameters = place.at("parameters").items().filter_map(Cursor::text).collect();
        Self { id: place.at("messageId").text().unwrap_or_default(), parameters }
    }

    fn text(&self) -> String {
        std::iter::once(&self.id).chain(&self.parameters).join(" ")
    }
}

fn node_id(node: Cursor<'_>) -> Option<ObjectRef> {
    Some(ObjectRef::new(Kind::Node, None, node.at("name").text()?))
}

fn pod_id(pod: Cursor<'_>) -> Option<ObjectRef> {
    Some(ObjectRef::new(Kind::Pod, pod.at("namespace").text(), pod.at("name").text()?))
}

fn no_scale_down(status: Cursor<'_>, entry: Entry<'_>, out: &mut Collector) {
    let overall = Reason::at(status.at("reason"));
    if overall.id == "no.scale.down.in.backoff" {
        let cooldown = Cooldown { is_running: Some(true), ..Cooldown::default() };
        entry.record(status_id(), Saying::Cooldown(cooldown), overall.id, out);
    }
    for kept in status.at("nodes").items() {
        let (reason, node) = (Reason::at(kept.at("reason")), kept.at("node"));
        let Some(id) = node_id(node).filter(|_| !reason.id.is_empty()) else { continue };
        let Some(hold) = hold(&reason) else {
            entry.record(id, Saying::RemovalFailed { why: reason.text().into() }, &reason.text(), out);
            continue;
        };
        let ratios = [("cpu", "cpuRatio"), ("memory", "memRatio")].into_iter();
        let highest = ratios.filter_map(|(name, key)| Some((node.at(key).parse::<u16>()?, name))).max();
        if let (Some((percent, name)), Hold::Pod { .. } | Hold::NoPlace { .. }) = (highest, &hold) {
            let share = Share { resource: Some(name.into()), ratio: f64::from(percent) / 100.0 };
            entry.record(id.clone(), Saying::BelowThreshold(share), &format!("{name} {percent}%"), out);
        }
        entry.record(id, Saying::Kept(hold), &reason.text(), out);
    }
}

fn hold(reason: &Reason<'_>) -> Option<Hold> {
    let why = match reason.id.strip_prefix("no.scale.down.node.")? {
        "scale.down.disabled.annotation" => return Some(Hold::Annotated),
        "node.group.min.size.reached" => return Some(Hold::GroupAtMin { size_and_min: None }),
        "minimal.resource.limits.exceeded" => return Some(Hold::ClusterAtMin),
        "no.place.to.move.pods" => return Some(Hold::NoPlace { pod: None }),
        "pod.not.backed.by.controller" => PodHold::Unreplicated,
        "pod.has.local.storage" => PodHold::LocalStorage,
        "pod.not.safe.to.evict.annotation" => PodHold::NotSafeToEvict,
        "pod.kube.system.unmovable" => PodHold::KubeSystem,
        "pod.not.enough.pdb" => PodHold::Budget,
        "pod.controller.not.found" => PodHold::ControllerGone,
        "pod.min.replicas.reached" => PodHold::TooFewReplicas,
        _ => return None,
    };
    Some(held_by(why, reason.parameters.first().copied()))
}

fn no_scale_up(status: Cursor<'_>, entry: Entry<'_>, out: &mut Collector) {
    let of_group = |group: Cursor<'_>, is_skipped: bool| {
        let reason = Reason::at(group.at("reason"));
        let words = match reason.parameters.as_slice() {
            [] => reason.id.to_owned(),
            [only] => (*only).to_owned(),
            [_predicate, reasons @ ..] => reasons.join(", "),
        };
        let name = group.path("mig.nodepool").or(group.path("mig.name")).text().map(Into::into);
        let cause = if is_skipped {
            Cause::Closed(closure(&words).unwrap_or(Closure::UnhealthyOrBackoff))
        } else {
            Cause::Refused(refusal(&words))
        };
        (Rejection { groups: 1, name, cause }, words)
    };
    let mut skipped = status.at("skippedMigs").items().map(|group| of_group(group, true)).collect_vec();
    let overall = Reason::at(status.at("reason"));
    if overall.id == "no.scale.up.in.backoff" {
        let cause = Cause::Closed(Closure::Backoff { error: None });
        skipped.push((Rejection { groups: 1, name: None, cause }, overall.id.to_owned()));
    }
    for pods in status.at("unhandledPodGroups").items() {
        let Some(pod) = pod_id(pods.path("podGroup.samplePod")) else { continue };
        let rejected = pods.at("rejectedMigs").items().map(|group| of_group(group, false));
        let unprovisioned = pods.at("napFailureReasons").items().map(|reason| {
            let words = Reason::at(reason).text();
            let cause = Cause::Refused(refusal(&words));
            (Rejection { groups: 1, name: Some("auto-provisioning".into()), cause }, words)
        });
        let (rejections, words): (Vec<_>, Vec<_>) =
            rejected.chain(unprovisioned).chain(skipped.iter().cloned()).unzip();
        let text = format!("noScaleUp: {}", words.iter().unique().format(", "));
        entry.record(pod, Saying::NotTriggered(rejections), &text, out);
    }
}

fn decided(decision: Cursor<'_>, entry: Entry<'_>, out: &mut Collector) {
    for node in decision.path("scaleDown.nodesToBeRemoved").items().filter_map(|removed| node_id(removed.at("node"))) {
        entry.record(node, Saying::Removing { node: None }, "scaleDown: nodesToBeRemoved", out);
    }
    let scale_up = decision.at("scaleUp");
    for group in scale_up.at("increasedMigs").items().filter_map(|grown| grown.path("mig.name").text()) {
        let text = format!("scaleUp: {group}");
        entry.record(status_id(), Saying::Growing { group: group.into() }, &text, out);
        for pod in scale_up.at("triggeringPods").items().filter_map(pod_id) {
            entry.record(pod, Saying::Triggered { group: group.into() }, &text, out);
        }
    }
}

/// The parameters of an error are the groups that did not grow, or the node that did not go.
fn failed(error: &Reason<'_>, entry: Entry<'_>, out: &mut Collector) {
    let Some(first) = error.parameters.first() else { return };
    if error.id.starts_with("scale.up.error.") {
        entry.record(status_id(), backoff(first, Some(error.id)), &error.text(), out);
    } else if error.id.starts_with("scale.down.error.") {
        let message = Saying::RemovalFailed { why: error.id.into() };
        entry.record(ObjectRef::new(Kind::Node, None, first), message, &error.text(), out);
    }
}
