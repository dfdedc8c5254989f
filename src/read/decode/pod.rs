//! Pods and pod templates.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::meta::{condition, labels, resource_list, text};
use crate::base::tree::Cursor;
use crate::base::{Arguments, Kind, url};
use crate::evidence::Collector;
use crate::objects::{
    Container, ContainerRole, ContainerStatus, Disruption, Meta, Phase, Pod, PodSpec, PodTemplate, Resources,
};
use crate::read::messages;

pub fn decode(meta: Meta, document: Cursor<'_>, out: &mut Collector) -> Option<Meta> {
    if meta.id.kind != Kind::Pod {
        return Some(meta);
    }
    let status = document.at("status");
    let is_read =
        |entry: &Cursor<'_>| matches!(entry.at("type").text(), Some("Ready" | "PodScheduled" | "DisruptionTarget"));
    let statuses = status.at("initContainerStatuses").items().chain(status.at("containerStatuses").items());
    let pod = Pod {
        meta,
        spec: spec(document, "spec"),
        node: document.path("spec.nodeName").known(text),
        phase: status.at("phase").text().and_then(phase),
        reason: text(status.at("reason")),
        message: status.at("message").text().map(|message| url::masked(message).into()),
        disruption: None,
        started: status.at("startTime").moment(),
        nominated_node: text(status.at("nominatedNodeName")),
        conditions: status.at("conditions").items().filter(is_read).filter_map(condition).collect(),
        troubled_containers: statuses.filter_map(troubled_container).collect(),
    };
    out.add(Pod { disruption: disruption(&pod).map(Box::new), ..pod });
    None
}

fn disruption(pod: &Pod) -> Option<Disruption> {
    let (read, stated) = (messages::workload::disruption, pod.message.as_deref().unwrap_or_default());
    match pod.disruption_target() {
        Some(target) => {
            let text = if target.message.is_empty() { stated } else { &target.message };
            read(&target.reason, text).or(Some(Disruption::Evicted { by: None }))
        }
        None => read(pod.reason.as_deref()?, stated),
    }
}

fn phase(name: &str) -> Option<Phase> {
    Some(match name {
        "Pending" => Phase::Pending,
        "Running" => Phase::Running,
        "Succeeded" => Phase::Succeeded,
        "Failed" => Phase::Failed,
        _ => return None,
    })
}

fn troubled_container(status: Cursor<'_>) -> Option<ContainerStatus> {
    let restarts = status.at("restartCount").parse().unwrap_or(0);
    if restarts == 0 && status.at("ready").parse() != Some(false) {
        return None;
    }
    Some(ContainerStatus {
        name: text(status.at("name"))?,
        restarts,
        waiting: text(status.path("state.waiting.reason")),
        last_exit: text(status.path("state.terminated.reason").or(status.path("lastState.terminated.reason"))),
    })
}

/// The template whose pod spec is at `spec_path`.
pub fn template(document: Cursor<'_>, kind: &Kind) -> Option<PodTemplate> {
    let metadata = document.path(kind.template_path()?).at("metadata");
    let spec = spec(document, kind.pod_spec_path())?;
    Some(PodTemplate { labels: labels(metadata.at("labels")), annotations: labels(metadata.at("annotations")), spec })
}

fn spec(document: Cursor<'_>, path: &'static str) -> Option<PodSpec> {
    let spec = document.path(path);
    spec.at("containers").node()?;
    let listed =
        |list, role| spec.at(list).items().enumerate().map(move |(index, entry)| container(entry, index, role));
    Some(PodSpec {
        path,
        containers: listed("initContainers", ContainerRole::Init)
            .chain(listed("containers", ContainerRole::Main))
            .collect(),
        resources: resources(spec.at("resources")),
        overhead: resource_list(spec.at("overhead")),
        service_account: text(spec.at("serviceAccountName").or(spec.at("serviceAccount"))),
        placement: super::nodes::placement(spec),
    })
}

fn container(entry: Cursor<'_>, index: usize, role: ContainerRole) -> Container {
    let is_sidecar = role == ContainerRole::Init && entry.at("restartPolicy").text() == Some("Always");
    Container {
        name: text(entry.at("name")).unwrap_or_default(),
        role: if is_sidecar { ContainerRole::Sidecar } else { role },
        index,
        resources: resources(entry.at("resources")),
    }
}

fn resources(place: Cursor<'_>) -> Resources {
    Resources { requests: resource_list(place.at("requests")), limits: resource_list(place.at("limits")) }
}

/// A container's command, then its arguments.
pub fn arguments(container: Cursor<'_>) -> impl Iterator<Item = &str> {
    container.at("command").items().chain(container.at("args").items()).filter_map(Cursor::text)
}

/// What a container's program is given, once Kubernetes has put the values in `env` for each `$(NAME)`.
pub fn given_to(container: Cursor<'_>) -> Arguments {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\(([\w.-]+)\)").expect("the pattern is valid"));
    let value = |found: &Captures<'_>| {
        variable(container, &found[1]).and_then(|it| it.at("value").text()).unwrap_or(&found[0]).to_owned()
    };
    let words: Vec<_> = arguments(container).map(|word| REFERENCE.replace_all(word, value)).collect();
    Arguments::of_container(words.iter().map(AsRef::as_ref))
}

/// An entry of a container's `env`. The last of a name counts.
pub fn variable<'a>(container: Cursor<'a>, name: &str) -> Option<Cursor<'a>> {
    container.at("env").items().filter(|variable| variable.at("name").text() == Some(name)).last()
}
