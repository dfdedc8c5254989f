//! What this user may read, found by asking for one item of each thing. An access review would be a POST.

use futures::future::join_all;
use http::StatusCode;
use itertools::Itertools;
use kube::api::LogParams;
use serde::Serialize;

use super::fetch::{Fetcher, Keep};
use super::plan::{self, scalers};
use super::refusals::missing_namespace;
use super::request::{Part, Request};
use super::{Catalog, Cluster, Failure, Resource};
use crate::base::{Kind, Source, words};
use crate::evidence::{Collector, Query};
use crate::objects::hpa::MetricsApi;
use crate::objects::nodes::{Installation, USUAL_NAMESPACE};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Readable,
    Refused,
    Failing,
    /// The cluster does not have it, or does not show it.
    Absent,
    /// It lies outside the API.
    Elsewhere,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Access {
    pub name: &'static str,
    pub source: Source,
    pub state: State,
    /// What was refused or went wrong.
    pub detail: Option<String>,
    pub how_to_get: Option<String>,
}

/// What answers about workloads read in their namespace, by purpose.
pub fn namespaced_reads(catalog: &Catalog) -> [(&'static str, Source, Vec<&Resource>); 5] {
    let served = |names: &[&str]| names.iter().filter_map(|name| catalog.by_name(name)).collect_vec();
    [
        ("workloads", Source::Objects, catalog.scalable().chain(served(&plan::POD_MAKERS)).unique().collect()),
        ("autoscalers", Source::Objects, scalers(catalog).collect()),
        ("quotas and budgets", Source::Objects, served(&plan::POLICIES)),
        ("events", Source::Events, served(&["events"])),
        ("pod metrics", Source::Metrics, served(&[plan::POD_METRICS])),
    ]
}

/// A source's name and class, and the requests that must all succeed.
type Probe = (&'static str, Source, Vec<Request>);

impl Cluster {
    /// Every source but the audit log, and what was learnt of the cluster on the way.
    pub async fn access(&self, namespace: Option<&str>) -> (Vec<Access>, Collector) {
        let (control_plane, system_pods) = futures::join!(self.control_plane(), self.system_pods());
        let hides_pods = system_pods.as_ref().is_err_and(|failure| failure.is(StatusCode::FORBIDDEN));
        let mut seen = Collector { cluster: self.facts.clone(), ..system_pods.unwrap_or_default() };
        seen.cluster.merge(&control_plane.facts);

        let installed = seen.objects.iter().filter_map(|object| object.downcast()).collect_vec();
        let mut probes = self.probes(namespace, &installed);
        probes.push(("controller-manager log", Source::ControllerLog, control_plane.controller_logs));
        let tries = probes.iter().map(|(name, source, requests)| self.try_all(name, *source, requests));
        let mut found = join_all(tries).await;
        // There was nothing to ask for, which does not always mean that there is nothing.
        for access in found.iter_mut().filter(|access| access.state == State::Absent) {
            let (state, detail) = match access.source {
                Source::AutoscalerLog | Source::ControllerLog if hides_pods => (State::Refused, "pods in kube-system"),
                Source::Metrics if self.catalog.preferred_version(MetricsApi::Resource.group()).is_some() => {
                    (State::Failing, "metrics.k8s.io is registered, but does not answer")
                }
                _ => continue,
            };
            (access.state, access.detail) = (state, Some(detail.to_owned()));
        }
        (found, seen)
    }

    /// Every list in a namespace that does not exist succeeds, and is empty. Without the right to ask, it may exist.
    pub async fn ensure_namespace(&self, name: &str) -> anyhow::Result<()> {
        let Some(namespaces) = self.catalog.by_name("namespaces") else { return Ok(()) };
        match self.try_one(&Request::new(namespaces, None, Part::Named(name.into()))).await {
            Err(failure) if failure.is(StatusCode::NOT_FOUND) => Err(missing_namespace(name)),
            _ => Ok(()),
        }
    }

    fn probes(&self, namespace: Option<&str>, installed: &[&Installation]) -> Vec<Probe> {
        let served = |name: &str| self.catalog.by_name(name);
        let lists = |resources: Vec<&Resource>, namespace| {
            resources.into_iter().map(|resource| Request::new(resource, namespace, Part::All)).collect_vec()
        };
        let namespaced =
            namespaced_reads(&self.catalog).map(|(name, source, all)| (name, source, lists(all, namespace)));
        let nodes = lists(plan::CLUSTER_WIDE.into_iter().filter_map(served).collect(), None);
        let id = Installation::status_among(installed.iter().copied());
        let status = served("configmaps").map(|maps| Request::new(maps, id.namespace(), Part::Named(id.name.clone())));
        let log = served("pods").zip(installed.first()).map(|(pods, pod)| Request::autoscaler_log(pods, pod));
        let of_nodes = [
            ("nodes and all their pods", Source::Objects, nodes),
            ("node autoscaler status", Source::AutoscalerStatus, Vec::from_iter(status)),
            ("node autoscaler log", Source::AutoscalerLog, Vec::from_iter(log)),
        ];
        namespaced.into_iter().chain(of_nodes).collect()
    }

    /// Where a node autoscaler usually runs.
    async fn system_pods(&self) -> Result<Collector, Failure> {
        let Some(pods) = self.catalog.of_kind(&Kind::Pod, Some("")) else { return Ok(Collector::default()) };
        let fetcher = Fetcher { api: &self.api, query: &Query::default(), keep: Keep::Evidence };
        Ok(fetcher.fetch(&Request::new(pods, Some(USUAL_NAMESPACE), Part::All)).await?.seen)
    }

    async fn try_all(&self, name: &'static str, source: Source, requests: &[Request]) -> Access {
        let outcomes = join_all(requests.iter().map(|request| self.try_one(request))).await;
        let failures =
            requests.iter().zip(&outcomes).filter_map(|(request, outcome)| Some((request, outcome.as_ref().err()?)));
        let failures = failures.filter(|(_, failure)| !failure.is(StatusCode::NOT_FOUND));
        let (refused, failed): (Vec<_>, Vec<_>) = failures.partition(|(_, failure)| failure.is(StatusCode::FORBIDDEN));
        let (state, detail) = match failed.first() {
            Some((request, failure)) => (State::Failing, Some(format!("{}: {failure}", request.what()))),
            None if refused.len() > 1 && refused.len() == requests.len() => (State::Refused, None),
            None if !refused.is_empty() => {
                (State::Refused, Some(words::list_some(refused.iter().map(|(request, _)| request.what()), 4)))
            }
            None if outcomes.iter().any(Result::is_ok) => (State::Readable, None),
            None => (State::Absent, None),
        };
        Access { name, source, state, detail: detail.filter(|detail| detail != name), how_to_get: None }
    }

    async fn try_one(&self, request: &Request) -> Result<Vec<u8>, Failure> {
        let url = match &request.part {
            Part::Named(name) => request.object_url(name),
            Part::Log { pod, container, .. } => {
                let params =
                    LogParams { container: Some(container.to_string()), tail_lines: Some(1), ..LogParams::default() };
                request.log_url(pod, &params)
            }
            _ => request.page_url(1, None),
        };
        self.api.get(&url?, "*/*").await
    }
}
