//! Requests that failed, as gaps; or as an error, where they leave nothing to answer from.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, bail};
use http::StatusCode;
use itertools::Itertools;

use super::plan::{Need, Outcomes, Plan};
use super::request::{Part, Request};
use super::{Catalog, Failure};
use crate::base::{Gap, Kind, ObjectRef, Source, shell, words};
use crate::evidence::cluster::ClusterFacts;
use crate::evidence::{Collector, Query};
use crate::platform::doctor_command;

/// An empty answer must not pass for "all is well".
pub fn ensure_answerable(query: &Query, outcomes: &Outcomes, seen: &Collector) -> Result<()> {
    let lacks_namespace = outcomes.iter().any(|(request, outcome)| {
        request.resource.kind == Kind::Namespace
            && matches!(&request.part, Part::Named(name) if Some(name.as_str()) == query.namespace.as_deref())
            && outcome.is(StatusCode::NOT_FOUND)
    });
    if let Some(namespace) = query.namespace.as_ref().filter(|_| lacks_namespace && query.name.is_none()) {
        return Err(missing_namespace(namespace));
    }
    let has_read =
        outcomes.values().any(|outcome| outcome.need == Need::Required && outcome.failure.is_none()) || has_pods(seen);
    let of_subject = |request: &Request| query.kind().is_some_and(|kind| kind == request.resource.kind);
    let failed = failures(outcomes).min_by_key(|(request, _)| !of_subject(request));
    let lacks_subjects = |request: &Request| {
        of_subject(request) && query.name.is_none() && !(request.resource.kind == Kind::Node && has_pods(seen))
    };
    match failed.filter(|(request, _)| !has_read || lacks_subjects(request)) {
        Some((request, failure)) if failure.is(StatusCode::FORBIDDEN) => {
            let what = if of_subject(request) { request.what() } else { "workloads".to_owned() };
            let doctor = doctor_command(request.namespace.as_deref(), &seen.cluster);
            let instead = if request.resource.kind == Kind::Node {
                "\nTo see only whether your own pods keep their nodes, give -n a namespace in which some run"
            } else {
                ""
            };
            let scope = scope(request.namespace.as_deref());
            bail!("you may not read {what} {scope} (403). To see the role that you need: {doctor}{instead}")
        }
        Some((request, failure)) => bail!("cannot read {request}: {failure}"),
        None => Ok(()),
    }
}

pub fn missing_namespace(name: &str) -> anyhow::Error {
    anyhow!("the cluster has no namespace {name}")
}

pub fn record(plan: &Plan<'_>, outcomes: &Outcomes, seen: &mut Collector) {
    for (request, _) in failures(outcomes) {
        // Two vendors may serve one kind: a list of the one's is then not all of them.
        let is_partial = |kind: &Kind, namespace| *kind == request.resource.kind && namespace == request.namespace;
        seen.listings.retain(|listing| !is_partial(&listing.kind, listing.namespace.clone()));
        if plan.subject == Some(&request.resource) {
            mention_subjects(plan.query, request, seen);
        }
    }
    let refusals = failures(outcomes).map(|(request, failure)| Refusal {
        source: request.source(),
        what: request.what(),
        namespace: request.namespace.as_deref(),
        failure,
    });
    seen.gaps.extend(gaps(refusals, ("read", "Reading"), &seen.cluster));
}

pub struct Refusal<'a> {
    pub source: Source,
    pub what: String,
    pub namespace: Option<&'a str>,
    pub failure: &'a Failure,
}

/// One for each class of evidence, scope and cause.
pub fn gaps<'a>(
    refusals: impl Iterator<Item = Refusal<'a>>,
    (verb, doing): (&str, &str),
    cluster: &ClusterFacts,
) -> Vec<Gap> {
    let mut by_cause = BTreeMap::<_, Vec<String>>::new();
    for Refusal { source, what, namespace, failure } in refusals {
        let cause = (!failure.is(StatusCode::FORBIDDEN)).then(|| failure.to_string());
        by_cause.entry((source, namespace, cause)).or_default().push(what);
    }
    let gaps = by_cause.into_iter().map(|((source, namespace, cause), names)| {
        let what = format!("{} {}", words::list_some(names.iter().unique(), 5), scope(namespace));
        let summary = match cause {
            None => format!("You may not {verb} {what} (403)."),
            Some(cause) => format!("{doing} {what} failed: {cause}."),
        };
        Gap::new(source, summary, doctor_command(namespace, cluster))
    });
    gaps.collect()
}

pub fn undescribed(catalog: &Catalog, cluster: &ClusterFacts) -> Option<Gap> {
    let groups = Some(words::list_some(catalog.undescribed(), 3)).filter(|groups| !groups.is_empty())?;
    let summary = format!("Objects of the API groups that did not answer: {groups}.");
    let flags = cluster.invocation.flags.iter().map(String::as_str);
    let command = shell::kubectl(None, ["get", "apiservices"].into_iter().chain(flags));
    Some(Gap::new(Source::Objects, summary, command))
}

/// Naming one reads its Scale, which a scan cannot do for them all.
pub fn uncounted(ids: &[ObjectRef], cluster: &ClusterFacts) -> Option<Gap> {
    let flags = cluster.invocation.flags.iter().map(String::as_str).collect_vec();
    let names = words::list_some(ids.iter().map(ObjectRef::typed_name), 3);
    let summary = format!("The count of {names}, which is not in spec.replicas. Name each to read it.");
    Some(Gap::new(Source::Objects, summary, shell::whyscale(None, ids.first()?, &flags)))
}

/// That something does not exist is an answer, not a failure.
fn failures(outcomes: &Outcomes) -> impl Iterator<Item = (&Request, &Failure)> {
    let counted = outcomes.iter().filter(|(_, outcome)| outcome.need == Need::Required);
    let counted = counted.filter(|(_, outcome)| !outcome.is(StatusCode::NOT_FOUND));
    counted.filter_map(|(request, outcome)| Some((request, outcome.failure.as_ref()?)))
}

/// A subject that may not be read is not a missing one.
fn mention_subjects(query: &Query, request: &Request, seen: &mut Collector) {
    let kind = &request.resource.kind;
    if let Some(name) = &query.name {
        seen.mentions.push(ObjectRef::new(kind.clone(), request.namespace.as_deref(), name));
    } else if *kind == Kind::Node {
        let nodes = seen.pod_hosts().unique().map(|name| ObjectRef::new(Kind::Node, None, name)).collect_vec();
        seen.mentions.extend(nodes);
    }
}

fn has_pods(seen: &Collector) -> bool {
    seen.pod_hosts().next().is_some()
}

pub fn scope(namespace: Option<&str>) -> String {
    namespace.map_or("across the cluster".to_owned(), |namespace| format!("in namespace {namespace}"))
}
