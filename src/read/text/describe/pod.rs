//! `describe pod`, and the pod template of a workload.

use itertools::Itertools;

use super::sheet::{Sheet, field};
use crate::read::text::draft::{Absent, Draft, Shown};
use crate::read::text::lines::Line;
use crate::read::text::values::{first_word, shown, time};

pub fn fill(sheet: &Sheet<'_>, draft: &mut Draft) {
    draft.set("spec", spec(sheet));
    sheet.copy(draft, &[("NominatedNodeName", "status.nominatedNodeName")]);
    if let Some(node) = sheet.section("Node") {
        match shown(node.value.split('/').next().unwrap_or_default()) {
            Some(name) => draft.on(node.line).set("spec.nodeName", name),
            None => draft.on(node.line).set("spec.nodeName", Absent),
        };
    }
    if let Some(status) = sheet.section("Status") {
        draft.on(status.line).set("status.phase", status.value);
        draft.set_deletion(status.value);
        // They are sections of their own unless the indentation is lost.
        draft.set("status.reason", sheet.value("Reason").or(status.field("Reason")));
        draft.set("status.message", sheet.value("Message").or(status.field("Message")));
    }
    draft
        .set("status.startTime", sheet.value("Start Time").and_then(time))
        .set("status.conditions", sheet.conditions());
    for (key, path) in [("Init Containers", "status.initContainerStatuses"), ("Containers", "status.containerStatuses")]
    {
        draft.set(path, containers(sheet, key).map(status).collect_vec());
    }
    if sheet.is_whole && !sheet.has("Resources") {
        draft.set("spec.resources", Absent);
    }
}

/// Affinity is never printed, and stays unknown.
pub fn spec(sheet: &Sheet<'_>) -> Draft {
    let mut spec = Draft::new(sheet.line());
    sheet.copy(&mut spec, &[("Service Account", "serviceAccountName"), ("Priority", "priority")]);
    let is_running = sheet.value("Status") == Some("Running");
    for (key, path) in [("Init Containers", "initContainers"), ("Containers", "containers")] {
        let listed = containers(sheet, key).map(|lines| {
            // `describe` does not mark sidecars, but no other init container outlives the pod's start.
            let is_sidecar = path == "initContainers" && is_running && field(lines, "State") == Some("Running");
            container(lines, sheet.is_whole).with("restartPolicy", is_sidecar.then_some("Always"))
        });
        spec.set(path, Some(listed.collect_vec()).filter(|listed| !listed.is_empty()));
    }
    spec.set(
        "resources",
        sheet.section("Resources").map(|section| resources(section.line, section.body, sheet.is_whole)),
    );
    spec.set("nodeSelector", sheet.pairs("Node-Selectors"));
    spec.set("tolerations", sheet.section("Tolerations").map(|section| section.items().map(toleration).collect_vec()));
    spec.with(
        "volumes",
        sheet.section("Volumes").map(|section| entries(section.body, &["Type"]).map(volume).collect_vec()),
    )
}

fn containers<'a>(sheet: &Sheet<'a>, key: &str) -> impl Iterator<Item = &'a [Line<'a>]> + use<'a> {
    entries(sheet.section(key).map_or(&[], |section| section.body), &["Image", "Container ID"])
}

/// The runs of lines that each start with a bare `name:` and one of `first_keys`.
fn entries<'a>(lines: &'a [Line<'a>], first_keys: &[&str]) -> impl Iterator<Item = &'a [Line<'a>]> + use<'a> {
    let is_start = |pair: &[Line<'_>]| {
        matches!(pair[0].field(), Some((_, ""))) && pair[1].key().is_some_and(|key| first_keys.contains(&key))
    };
    let starts = lines.windows(2).positions(is_start).chain([lines.len()]).collect_vec();
    starts.into_iter().tuple_windows().map(|(start, end)| &lines[start..end])
}

fn named(lines: &[Line<'_>]) -> Draft {
    Draft::new(lines[0].number).with("name", lines[0].key())
}

fn container(lines: &[Line<'_>], is_sheet_whole: bool) -> Draft {
    // Resources are printed before the environment.
    let is_whole = is_sheet_whole || (field(lines, "Environment").is_some() && !lines.iter().any(Line::is_ellipsis));
    let line = lines[0].number;
    let host_ports = field(lines, "Host Port").or(field(lines, "Host Ports")).map(|ports| {
        let ports = ports.split(',').filter_map(|port| first_word(port.trim()).0.split_once('/'));
        let bound = ports.filter(|(number, _)| *number != "0");
        bound.map(|(number, protocol)| Draft::of(line, [("hostPort", number), ("protocol", protocol)])).collect_vec()
    });
    named(lines)
        .with("image", field(lines, "Image"))
        .with("command", words_under("Command:", lines))
        .with("args", words_under("Args:", lines))
        .with("ports", host_ports)
        .with("resources", resources(line, lines, is_whole))
}

fn words_under<'a>(heading: &str, lines: &[Line<'a>]) -> Option<Vec<&'a str>> {
    let below = lines.iter().skip(lines.iter().position(|line| line.text == heading)? + 1);
    let is_word = |line: &&Line<'_>| !line.key().is_some_and(|key| key.starts_with(char::is_uppercase));
    Some(below.take_while(is_word).map(|line| line.text).collect())
}

fn resources(line: u32, lines: &[Line<'_>], is_whole: bool) -> Draft {
    let mut resources = Draft::new(line).whole(is_whole);
    for (heading, key) in [("Limits:", "limits"), ("Requests:", "requests")] {
        if let Some(place) = lines.iter().position(|line| line.text == heading) {
            resources.set(key, amounts(lines[place].number, &lines[place + 1..]).whole(is_whole));
        }
    }
    resources
}

/// The leading lines of the form `cpu: 200m`.
pub fn amounts(line: u32, lines: &[Line<'_>]) -> Draft {
    let amounts = lines.iter().map_while(|line| {
        let (name, amount) = line.field().filter(|(name, _)| name.starts_with(char::is_lowercase))?;
        Some((name, amount.node(line.number)))
    });
    Draft::of(line, amounts)
}

fn status(lines: &[Line<'_>]) -> Draft {
    let mut status = named(lines).with("restartCount", field(lines, "Restart Count"));
    status.set("ready", field(lines, "Ready").map(str::to_ascii_lowercase).as_deref());
    for (state, next) in lines.iter().filter_map(Line::field).tuple_windows() {
        let path = match state {
            ("State", "Waiting") => "state.waiting.reason",
            ("State", "Terminated") => "state.terminated.reason",
            ("Last State", "Terminated") => "lastState.terminated.reason",
            _ => continue,
        };
        status.set(path, (next.0 == "Reason").then_some(next.1));
    }
    status
}

/// `key=value:Effect`, where each part may be missing.
pub fn taint((line, text): (u32, &str)) -> Draft {
    let (pair, effect) = text.split_once(':').unwrap_or((text, ""));
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    Draft::of(line, [("key", shown(key)), ("value", shown(value)), ("effect", shown(effect))]).whole(true)
}

/// A taint, then perhaps `op=Exists` and `for 300s`. Older releases leave the operator out.
fn toleration((line, text): (u32, &str)) -> Draft {
    let matched = Some(first_word(text).0).filter(|word| *word != "op=Exists").unwrap_or_default();
    taint((line, matched)).with("operator", if matched.contains('=') { "Equal" } else { "Exists" })
}

fn volume(lines: &[Line<'_>]) -> Draft {
    let source = Draft::new(lines[0].number);
    let volume = named(lines).whole(true);
    match first_word(field(lines, "Type").unwrap_or_default()).0 {
        "EmptyDir" => {
            volume.with("emptyDir", source.whole(true).with("medium", field(lines, "Medium").and_then(shown)))
        }
        "HostPath" => volume.with("hostPath", source.with("path", field(lines, "Path"))),
        "PersistentVolumeClaim" => {
            volume.with("persistentVolumeClaim", source.with("claimName", field(lines, "ClaimName")))
        }
        _ => volume,
    }
}
