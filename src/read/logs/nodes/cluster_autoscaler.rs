//! cluster-autoscaler's log, in the wordings of every release. Each line is read by itself.

use jiff::SignedDuration;
use jiff::tz::Offset;

use super::Entry;
use super::scale_down::about_node;
use super::scale_up::{about_group, about_pod, never_joined};
use crate::base::instant::GoTime;
use crate::base::time::Basis;
use crate::base::{Moment, Source, word_after};
use crate::evidence::Collector;
use crate::objects::nodes::{Cooldown, Installation, Program, Saying, Version, status_id};
use crate::read::logs::{Emitter, LogLine};

/// Every Kubernetes program lists its flags so.
const FLAG: &str = "FLAG: --";

pub const EMITTER: Emitter = Emitter {
    needles: &[
        "utilization",
        "of allocatable",
        "removal",
        "be removed",
        "unneeded",
        "unremovable",
        "node group",
        "Node group",
        "from delete consideration",
        "minimal limit exceeded",
        "failed to find place for",
        "is unschedulable",
        "t be scheduled on",
        "No pod can fit to",
        "Scale down status:",
        "Scale-down: removing",
        "Scale-up: setting group",
        "Cluster Autoscaler ",
        "not ready for autoscaling",
        "ax total nodes in cluster reached",
        "scale down disabled annotation",
        "t delete node",
        "t delete empty node",
        "Problem with empty node deletion",
        "Scale-up predicate failed",
        "too new to consider",
        "Ignoring in scale up",
        "marked as unschedulable can be scheduled on",
        "can be moved to template-node",
        "Final scale-up plan",
        "unseen previously",
        "unregistered node",
        "Failed to scale up",
        FLAG,
        "Failed to create AWS Manager",
        "Failed to create Azure Manager",
        "Failed to create GCE Manager",
        "Failed to create autoscaler",
        "Failed to regenerate ASG cache",
        "Failed to refresh cloud provider",
        "Failed to get node infos",
        "Failed to get nodes from apiserver",
        "Failed to update node registry",
        "Failed to fix node group sizes",
    ],
    parse,
};

fn parse(line: &LogLine<'_>, out: &mut Collector) -> bool {
    let text = line.message.trim();
    let about_autoscaler = || {
        let says = never_joined(text).or_else(|| about_group(text)).or_else(|| about_loop(text, line.time, out));
        Some((status_id(), says?))
    };
    let Some((subject, message)) = about_node(text).or_else(|| about_pod(text)).or_else(about_autoscaler) else {
        return false;
    };
    if let Some((_, since)) = text.split_once(" is unneeded since ") {
        // Only for the year that it lends.
        offset_of(since, line.time, out);
    }
    Entry::of(Program::ClusterAutoscaler, line).record(subject, message, text, out);
    true
}

fn about_loop(text: &str, time: Option<Moment>, out: &mut Collector) -> Option<Saying> {
    if text.starts_with("Scale down status:") {
        let switch = |key| word_after(text, key)?.parse::<bool>().ok();
        let mut since = |key| offset_of(text.split_once(key)?.1, time, out)?.checked_neg();
        return Some(Saying::Cooldown(Cooldown {
            is_running: switch("scaleDownInCooldown=").or_else(|| switch("unneededOnly=")),
            is_for_pending_pods: switch("scaleDownForbidden=") == Some(true),
            since_add: since("lastScaleUpTime="),
            since_delete: since("lastScaleDownDeleteTime="),
            since_failure: since("lastScaleDownFailTime="),
        }));
    }
    if let Some((_, when)) = text.split_once("unremovable in simulation, will re-check them at ") {
        return Some(Saying::Recheck { after: offset_of(when, time, out)? });
    }
    if let Some(nodes) = word_after(text, "Scale-down calculation: ignoring ") {
        return Some(Saying::NotRechecked { nodes: nodes.parse().ok()? });
    }
    if text.starts_with("Max total nodes in cluster reached") {
        return Some(Saying::ClusterFull { limit: text.into() });
    }
    if let Some(why) = text.strip_prefix("Cluster is not ready for autoscaling") {
        return Some(if why.starts_with(':') { Saying::Broken { error: text.into() } } else { Saying::Halted });
    }
    if let Some((name, value)) = text.strip_prefix(FLAG).and_then(|flag| flag.split_once('=')) {
        return Installation::bears_on_scaling(name)
            .then(|| Saying::Flag { name: name.into(), value: value.trim_matches('"').into() });
    }
    // Those that `about_group` has left end the program, or its loop.
    if text.starts_with("Failed to ") && EMITTER.needles.iter().any(|needle| text.starts_with(needle)) {
        return Some(Saying::Broken { error: text.into() });
    }
    Version::parse(text.strip_prefix("Cluster Autoscaler ")?).map(Saying::Started)
}

/// How far a time in a line's text lies after the line's own. That time also lends a klog header its year.
fn offset_of(text: &str, line_time: Option<Moment>, out: &mut Collector) -> Option<SignedDuration> {
    let (named, line_time) = (GoTime::parse(text)?, line_time?);
    if line_time.basis != Basis::Clock {
        return Some(named.instant.duration_since(line_time.at));
    }
    // Go's zero time, for what has never happened.
    if named.wall_clock.year() == 1 {
        return None;
    }
    let (header, year) = (Offset::UTC.to_datetime(line_time.at), named.wall_clock.year());
    let headers = (year - 1..=year + 1).filter_map(|year| header.with().year(year).build().ok());
    let offsets = headers.map(|header| named.wall_clock.duration_since(header));
    let offset = offsets.filter(|offset| *offset < SignedDuration::from_hours(24)).max()?;
    out.cover(Source::AutoscalerLog, named.instant.checked_sub(offset).ok());
    Some(offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_in_the_text_may_lie_in_the_year_before() {
        let header = Moment::clock("2000-01-01T00:01:00".parse().unwrap());
        let offset = offset_of("2023-12-31 23:58:00 +0800 CST m=+1", header, &mut Collector::default());
        assert_eq!(offset, Some(SignedDuration::from_mins(-3)));
    }
}
