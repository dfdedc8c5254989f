//! Tells which kind a table lists: by its titles or, without them, by the look of a row.

use std::net::IpAddr;

use super::cells::{Header, Row, fraction, words};
use crate::base::Kind;
use crate::read::text::command::{Command, Verb};
use crate::read::text::lines::Line;
use crate::read::text::values::{first_word, is_count, is_name, typed_name};

/// Titles that only one kind has together. The first match counts.
const MARKS: [(Kind, &[&str]); 19] = [
    (Kind::Hpa, &["REFERENCE", "MAXPODS"]),
    (Kind::Hpa, &["REFERENCE", "TARGETS"]),
    (Kind::Pod, &["READY", "STATUS", "RESTARTS"]),
    (Kind::DaemonSet, &["DESIRED", "NODE SELECTOR"]),
    (Kind::DaemonSet, &["DESIRED", "NODE-SELECTOR"]),
    (Kind::Deployment, &["READY", "UP-TO-DATE", "AVAILABLE"]),
    (Kind::DeploymentConfig, &["REVISION", "DESIRED", "TRIGGERED BY"]),
    (Kind::Node, &["STATUS", "ROLES", "VERSION"]),
    (Kind::Pdb, &["ALLOWED DISRUPTIONS"]),
    (Kind::Pdb, &["ALLOWED-DISRUPTIONS"]),
    (Kind::ResourceQuota, &["REQUEST", "LIMIT"]),
    (Kind::ApiService, &["SERVICE", "AVAILABLE"]),
    (Kind::CronJob, &["SCHEDULE", "SUSPEND"]),
    (Kind::Job, &["COMPLETIONS", "DURATION"]),
    (Kind::ScaledObject, &["SCALETARGETNAME"]),
    (Kind::Application, &["SYNC STATUS", "HEALTH STATUS"]),
    (Kind::NodeClaim, &["NODEPOOL", "NODECLASS"]),
    (Kind::NodePool, &["NODECLASS"]),
    (Kind::Vpa, &["MODE", "PROVIDED"]),
];

/// Titles that several kinds share, and the kinds, of which the first is assumed where no command tells.
const SHARED: [(&[&str], &[Kind]); 3] = [
    (&["DESIRED", "CURRENT", "UP-TO-DATE", "AVAILABLE"], &[Kind::Deployment, Kind::Rollout]),
    (&["DESIRED", "CURRENT", "READY"], &[Kind::ReplicaSet, Kind::ReplicationController]),
    (&["CPU(cores)", "MEMORY(bytes)"], &[Kind::PodMetrics]),
];

pub fn kind_of(header: &Header<'_>, command: &Command) -> Option<Kind> {
    let has_all = |titles: &[&str]| titles.iter().all(|title| header.has(title));
    // `top nodes`
    if header.has("CPU%") || header.has("CPU(%)") {
        return None;
    }
    if let Some((kind, _)) = MARKS.iter().find(|(_, titles)| has_all(titles)) {
        return Some(kind.clone());
    }
    let asked = command.only_kind().filter(|kind| command.verb == Verb::Get && kind.plural().is_some());
    if let Some((_, kinds)) = SHARED.iter().find(|(titles, _)| has_all(titles)) {
        // Custom resources, such as a MachineSet, borrow these titles too.
        let is_custom = command.verb == Verb::Get && command.only_kind().is_some() && asked.is_none();
        return asked.filter(|kind| kinds.contains(kind)).or(kinds.first().filter(|_| !is_custom)).cloned();
    }
    let is_stateful_set = header.titles.ends_with(&["NAME", "READY", "AGE"]) && command.kinds.is_empty();
    asked.filter(|kind| **kind != Kind::Event).cloned().or(is_stateful_set.then_some(Kind::StatefulSet))
}

/// A table's columns after the name, for rows that come without their header.
struct Layout {
    kind: Kind,
    titles: &'static [&'static str],
    /// Whether the cells are unlike any other kind's and any sentence. If not, the command or the name must tell.
    is_telling: fn(&[&str]) -> bool,
}

fn never(_: &[&str]) -> bool {
    false
}

fn is_hpa(cells: &[&str]) -> bool {
    cells[0].starts_with(char::is_uppercase) && typed_name(cells[0]).is_some() && is_count(cells[3])
}

fn is_pod(cells: &[&str]) -> bool {
    fraction(cells[0]).is_some() && cells[1].starts_with(char::is_uppercase)
}

fn is_wide_pod(cells: &[&str]) -> bool {
    is_pod(cells) && (cells[4] == "<none>" || cells[4].parse::<IpAddr>().is_ok())
}

const LAYOUTS: [Layout; 14] = [
    Layout {
        kind: Kind::Hpa,
        titles: &["REFERENCE", "TARGETS", "MINPODS", "MAXPODS", "REPLICAS", "AGE"],
        is_telling: is_hpa,
    },
    Layout { kind: Kind::Hpa, titles: &["REFERENCE", "TARGETS", "MINPODS", "MAXPODS", "REPLICAS"], is_telling: is_hpa },
    Layout { kind: Kind::Pod, titles: &["READY", "STATUS", "RESTARTS", "AGE", "IP", "NODE"], is_telling: is_wide_pod },
    Layout { kind: Kind::Pod, titles: &["READY", "STATUS", "RESTARTS", "AGE"], is_telling: is_pod },
    Layout {
        kind: Kind::Deployment,
        titles: &["READY", "UP-TO-DATE", "AVAILABLE", "AGE"],
        is_telling: |cells| fraction(cells[0]).is_some() && is_count(cells[2]),
    },
    Layout {
        kind: Kind::Deployment,
        titles: &["DESIRED", "CURRENT", "UP-TO-DATE", "AVAILABLE", "AGE"],
        is_telling: never,
    },
    Layout {
        kind: Kind::Rollout,
        titles: &["DESIRED", "CURRENT", "UP-TO-DATE", "AVAILABLE", "AGE"],
        is_telling: never,
    },
    Layout { kind: Kind::ReplicaSet, titles: &["DESIRED", "CURRENT", "READY", "AGE"], is_telling: never },
    Layout { kind: Kind::ReplicationController, titles: &["DESIRED", "CURRENT", "READY", "AGE"], is_telling: never },
    Layout { kind: Kind::StatefulSet, titles: &["READY", "AGE"], is_telling: never },
    Layout {
        kind: Kind::Pdb,
        titles: &["MIN AVAILABLE", "MAX UNAVAILABLE", "ALLOWED DISRUPTIONS", "AGE"],
        is_telling: never,
    },
    Layout {
        kind: Kind::Node,
        titles: &["STATUS", "ROLES", "AGE", "VERSION"],
        is_telling: |cells| cells[0].contains("Ready") && cells[3].starts_with("v1."),
    },
    Layout {
        kind: Kind::ApiService,
        titles: &["SERVICE", "AVAILABLE", "AGE"],
        is_telling: |cells| cells[0].contains('/') && matches!(first_word(cells[1]).0, "True" | "False"),
    },
    Layout {
        kind: Kind::PodMetrics,
        titles: &["CPU(cores)", "MEMORY(bytes)"],
        is_telling: |cells| cells.len() == 2 && cells[0].ends_with('m') && cells[1].ends_with("Mi"),
    },
];

/// Longer than any row; bounds the work on a line of a log.
const LONGEST_ROW: usize = 2000;

/// A row on its own, as `grep` or `--no-headers` leaves it.
pub fn recognise<'a>(line: &Line<'a>, command: &Command) -> Option<(Kind, Row<'a>)> {
    let first = first_word(line.text).0;
    if line.text.len() > LONGEST_ROW || !(is_name(first) || typed_name(first).is_some()) {
        return None;
    }
    let cells = words(line.text);
    let leads: [&[&str]; 2] = [&["NAME"], &["NAMESPACE", "NAME"]];
    leads.into_iter().find_map(|lead| {
        let own = cells.get(lead.len()..)?;
        let prefix = typed_name(cells[lead.len() - 1]).map(|(kind, _)| kind);
        let is_asked = command.verb == Verb::Get && command.spans_namespaces == (lead.len() == 2);
        let told = prefix.as_ref().or(command.only_kind().filter(|_| is_asked));
        LAYOUTS.iter().filter(|layout| layout.titles.len() <= own.len()).find_map(|layout| {
            let is_told = told == Some(&layout.kind) && layout.kind != Kind::Pod;
            let titled = || lead.iter().chain(layout.titles).copied().zip(cells.iter().copied()).collect();
            let row = (is_told || (layout.is_telling)(own)).then(|| Row::new(line.number, titled()))??;
            Some((layout.kind.clone(), row))
        })
    })
}
