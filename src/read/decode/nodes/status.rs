//! The status that cluster-autoscaler writes to its ConfigMap: text up to 1.29, YAML since.

use itertools::Itertools;
use jiff::Timestamp;

use crate::base::instant::GoTime;
use crate::base::tree::Cursor;
use crate::base::{Known, Labels, Origin, Source, SourceName, Text};
use crate::evidence::Collector;
use crate::objects::nodes::{Closure, GroupStatus, Status, status_id};
use crate::objects::{Form, Meta};
use crate::read::yaml;

const TEXT_HEADING: &str = "Cluster-autoscaler status at ";
const TEXT_MARKS: [&str; 2] = [TEXT_HEADING, "Cluster-wide:"];
const YAML_MARKS: [&str; 2] = ["autoscalerStatus:", "clusterWide:"];
const STARTING: &str = "Initializing";

/// Whether a status begins at the start of this text.
pub fn starts(rest: &str) -> bool {
    let mut lines = rest.lines().map(str::trim_start);
    match lines.next().unwrap_or_default() {
        first if first.starts_with("time: ") => lines.next().is_some_and(|next| next.starts_with(YAML_MARKS[0])),
        first => TEXT_MARKS.iter().chain(&YAML_MARKS).any(|start| first.starts_with(start)),
    }
}

/// Reads a status that was saved without its ConfigMap. Whatever follows it is ignored.
pub fn read(text: &str, source: &SourceName, first_line: Option<u64>, out: &mut Collector) -> bool {
    keep(parse(bare_meta(source, first_line), text, first_line), out)
}

/// Like [`read`], for the YAML form once it is parsed.
pub fn decode(status: Cursor<'_>, source: &SourceName, out: &mut Collector) -> bool {
    is_status(status) && keep(Some(from_yaml(bare_meta(source, status.line()), status)), out)
}

/// Reads a ConfigMap's `status` key, which is at `key_line`.
pub fn read_config_map(meta: &Meta, text: &str, key_line: Option<u64>, out: &mut Collector) -> bool {
    let meta = Meta { form: Form::Observed, ..meta.clone() };
    let mut status = parse(meta, text, key_line);
    // In JSON the whole value is one line, so the key is the only place that is sure.
    status.iter_mut().flat_map(|status| &mut status.groups).for_each(|group| group.origin.line = key_line);
    keep(status, out)
}

fn keep(status: Option<Status>, out: &mut Collector) -> bool {
    let Some(status) = status else { return false };
    out.cover(Source::AutoscalerStatus, status.time);
    out.add(status);
    true
}

fn bare_meta(source: &SourceName, line: Option<u64>) -> Meta {
    Meta {
        id: status_id(),
        form: Form::Observed,
        origin: Origin::new(source, line, "the status of cluster-autoscaler"),
        api_version: Text::default(),
        uid: None,
        resource_version: None,
        generation: None,
        created: None,
        deleted: None,
        labels: Labels::default(),
        annotations: Labels::default(),
        controller: Known::Absent,
        outline: None,
    }
}

fn parse(meta: Meta, text: &str, first_line: Option<u64>) -> Option<Status> {
    let own = own_part(text);
    if is_text(text) {
        return Some(from_text(meta, &own, first_line));
    }
    if !is_in(text) {
        return None;
    }
    let mut document = None;
    yaml::documents(&own, first_line.and_then(|line| line.try_into().ok()).unwrap_or(1), |node| document = Some(node))
        .ok()?;
    Some(from_yaml(meta, document?.cursor()))
}

fn is_text(text: &str) -> bool {
    TEXT_MARKS.iter().any(|mark| text.contains(mark))
}

/// The status at the start of a paste, each line in its place, without the text among and after them.
pub fn own_part(text: &str) -> String {
    if is_text(text) { text_part(text) } else { yaml_part(text) }
}

/// Up to the events of its ConfigMap, or the `describe` of something else.
fn text_part(text: &str) -> String {
    const KEYS: [&str; 8] =
        ["Cluster-wide", "NodeGroups", "Name", "Health", "ScaleUp", "ScaleDown", "LastProbeTime", "LastTransitionTime"];
    let lines = text.lines().collect_vec();
    let keys = lines.iter().map(|line| line.trim().split_once(':').map(|(key, _)| key)).collect_vec();
    let is_end = |place: &usize| match keys[*place] {
        Some("Name") => keys[place + 1..].iter().flatten().next().is_some_and(|next| !KEYS.contains(next)),
        key => key == Some("Events"),
    };
    let end = (0..lines.len()).find(is_end).unwrap_or(lines.len());
    let own = lines[..end].iter().zip(&keys).map(|(line, key)| {
        let is_own =
            key.is_some_and(|key| KEYS.contains(&key)) || line.contains(TEXT_HEADING) || line.trim() == STARTING;
        if is_own { line } else { "" }
    });
    own.format("\n").to_string().trim_end().to_owned()
}

/// Up to the first line at the margin that is no key of the status.
fn yaml_part(text: &str) -> String {
    const KEYS: [&str; 6] = ["time:", "autoscalerStatus:", "message:", "clusterWide:", "nodeGroups:", "- "];
    let margin = &text[..text.len() - text.trim_start_matches(' ').len()];
    let lines = text.lines().map(|line| line.strip_prefix(margin).unwrap_or(line));
    let is_own = |line: &&str| line.is_empty() || line.starts_with(' ') || KEYS.iter().any(|key| line.starts_with(key));
    lines.take_while(is_own).flat_map(|line| [line, "\n"]).collect()
}

fn is_status(document: Cursor<'_>) -> bool {
    document.at("autoscalerStatus").or(document.at("clusterWide")).exists()
}

fn timestamp(text: &str) -> Option<Timestamp> {
    GoTime::parse(text).map(|time| time.instant).or_else(|| text.parse().ok())
}

fn from_yaml(meta: Meta, status: Cursor<'_>) -> Status {
    let cluster = status.at("clusterWide");
    let group = |entry| yaml_group(entry, &meta.origin.source);
    Status {
        time: status.at("time").or(cluster.path("health.lastProbeTime")).text().and_then(timestamp),
        is_yaml: true,
        is_initializing: status.at("autoscalerStatus").text() == Some(STARTING),
        is_unhealthy: cluster.path("health.status").text() == Some("Unhealthy"),
        registered: cluster.path("health.nodeCounts.registered.total").parse(),
        ready: cluster.path("health.nodeCounts.registered.ready").parse(),
        groups: status.at("nodeGroups").items().filter_map(group).collect(),
        meta,
    }
}

fn yaml_group(entry: Cursor<'_>, source: &SourceName) -> Option<GroupStatus> {
    let (health, backoff) = (entry.at("health"), entry.path("scaleUp.backoffInfo"));
    let error = backoff.at("errorMessage").or(backoff.at("errorCode")).text();
    let none_unneeded = (entry.path("scaleDown.status").text() == Some("NoCandidates")).then_some(0);
    Some(cited(GroupStatus {
        name: entry.at("name").text()?.into(),
        registered: health.path("nodeCounts.registered.total").parse(),
        target: health.at("cloudProviderTarget").parse(),
        min: health.at("minSize").parse(),
        max: health.at("maxSize").parse(),
        trouble: trouble(entry.path("scaleUp.status").text(), error).or(trouble(health.at("status").text(), None)),
        candidates: entry.path("scaleDown.candidates").parse().or(none_unneeded),
        long_unregistered: health.path("nodeCounts.longUnregistered").parse(),
        origin: Origin::new(source, entry.at("name").line(), ""),
    }))
}

fn trouble(state: Option<&str>, error: Option<&str>) -> Option<Closure> {
    match state? {
        "Backoff" => Some(Closure::Backoff { error: error.map(Into::into) }),
        "Unhealthy" => Some(Closure::Unhealthy),
        _ => None,
    }
}

fn cited(group: GroupStatus) -> GroupStatus {
    let overdue = group.long_unregistered.filter(|machines| *machines > 0);
    let numbers =
        [("target", group.target), ("minSize", group.min), ("maxSize", group.max), ("longUnregistered", overdue)];
    let numbers = numbers.into_iter().filter_map(|(name, number)| Some(format!(" {name}={}", number?)));
    let state =
        group.trouble.iter().map(|why| if *why == Closure::Unhealthy { " Unhealthy" } else { " Backoff" }.into());
    let excerpt: String = [group.name.to_string()].into_iter().chain(numbers).chain(state).collect();
    GroupStatus { origin: group.origin.saying(&excerpt), ..group }
}

fn from_text(meta: Meta, text: &str, first_line: Option<u64>) -> Status {
    let mut status = Status {
        meta,
        time: text.split_once(TEXT_HEADING).and_then(|(_, rest)| timestamp(rest)),
        is_yaml: false,
        is_initializing: text.lines().any(|line| line.trim() == STARTING),
        is_unhealthy: false,
        registered: None,
        ready: None,
        groups: Vec::new(),
    };
    let mut lists_groups = false;
    for (offset, line) in (0..).zip(text.lines()) {
        let Some((key, value)) = line.trim().split_once(':') else { continue };
        let state = value.split_whitespace().next();
        let number = |name| value.split([' ', '(', ')', ',']).find_map(|pair| pair.strip_prefix(name)?.parse().ok());
        match (key, status.groups.last_mut()) {
            ("NodeGroups", _) => lists_groups = true,
            ("Name", _) if lists_groups => {
                let origin = Origin::new(&status.meta.origin.source, first_line.map(|first| first + offset), "");
                status.groups.push(GroupStatus::named(value.trim(), origin));
            }
            ("Health", None) => {
                status.is_unhealthy = state == Some("Unhealthy");
                (status.registered, status.ready) = (number("registered="), number("ready="));
            }
            ("Health", Some(group)) => {
                (group.registered, group.target) = (number("registered="), number("cloudProviderTarget="));
                (group.min, group.max, group.trouble) = (number("minSize="), number("maxSize="), trouble(state, None));
                group.long_unregistered = number("longUnregistered=");
            }
            ("ScaleUp", Some(group)) => group.trouble = trouble(state, None).or(group.trouble.take()),
            ("ScaleDown", Some(group)) => group.candidates = number("candidates="),
            _ => {}
        }
    }
    Status { groups: status.groups.into_iter().map(cited).collect(), ..status }
}

/// Whether the value of a ConfigMap is a status, in either form.
pub fn is_in(text: &str) -> bool {
    is_text(text) || YAML_MARKS.iter().any(|mark| text.contains(mark))
}
