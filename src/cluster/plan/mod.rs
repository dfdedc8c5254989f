//! Which requests a question calls for, given the answers so far. No I/O.
//!
//! The number of requests does not grow with the cluster: what is many is listed, never asked for one by one.

mod nodes;
mod workloads;
mod writers;

use std::collections::BTreeMap;

use http::StatusCode;

pub use nodes::CLUSTER_WIDE;
pub use workloads::{POD_MAKERS, POLICIES, scalers};

use super::request::{Part, Request};
use super::{Catalog, Failure, Resource};
use crate::base::{Kind, Origin, live_source};
use crate::evidence::{Collector, Listing, Query};
use crate::objects::Object;

const NAMESPACES: &str = "namespaces";
const API_SERVICES: &str = "apiregistration.k8s.io/apiservices";
const MACHINE_DEPLOYMENTS: &str = "cluster.x-k8s.io/machinedeployments";
const APPLICATIONS: &str = "argoproj.io/applications";
pub const POD_METRICS: &str = "metrics.k8s.io/pods";

/// What an answer can do without, and that a role made for this tool should allow.
pub const EXTRAS: [&str; 7] = [
    NAMESPACES,
    "apiextensions.k8s.io/customresourcedefinitions",
    API_SERVICES,
    MACHINE_DEPLOYMENTS,
    APPLICATIONS,
    "kustomize.toolkit.fluxcd.io/kustomizations",
    "helm.toolkit.fluxcd.io/helmreleases",
];

/// Kinds that rules ask about, and that a cluster may not have installed, besides the scheduled scalers.
const ADD_ON_KINDS: [Kind; 7] = [
    Kind::Vpa,
    Kind::ScaledObject,
    Kind::Rollout,
    Kind::DeploymentConfig,
    Kind::Application,
    Kind::NodePool,
    Kind::NodeClaim,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// It would sharpen the answer, and few users may read it.
    Optional,
    /// Its failure is a gap.
    Required,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub need: Need,
    pub failure: Option<Failure>,
}

impl Outcome {
    pub fn is(&self, status: StatusCode) -> bool {
        self.failure.as_ref().is_some_and(|failure| failure.is(status))
    }
}

pub type Outcomes = BTreeMap<Request, Outcome>;

pub struct Plan<'a> {
    pub catalog: &'a Catalog,
    pub query: &'a Query,
    /// The type that the query names.
    pub subject: Option<&'a Resource>,
    /// What files showed.
    pub given: &'a Collector,
}

impl Plan<'_> {
    pub fn next_round(&self, seen: &Collector, outcomes: &Outcomes, home: &str) -> BTreeMap<Request, Need> {
        let mut round = Round { plan: self, seen, outcomes, home, wanted: BTreeMap::new() };
        let namespace = self.query.namespace.as_deref();
        match (self.subject, &self.query.name) {
            (Some(resource), _) if resource.kind.is_about_nodes() => round.nodes(),
            (Some(resource), Some(name)) => round.one_subject(resource, namespace, name),
            _ => round.every_subject(namespace),
        }
        round.wanted
    }

    /// What discovery proves by itself: there are no objects of a kind that is not served. A group that did not
    /// answer may serve any.
    pub fn listings_by_discovery(&self, outcomes: &Outcomes) -> impl Iterator<Item = Listing> {
        let is_whole = self.catalog.undescribed().next().is_none();
        let absent = ADD_ON_KINDS
            .into_iter()
            .chain(Kind::SCHEDULED_SCALERS)
            .filter(move |kind| is_whole && self.catalog.of_kind(kind, None).is_none());
        let metrics_apis = workloads::knows_metrics_apis(self.catalog, outcomes).then_some(Kind::ApiService);
        let origin = Origin::new(&live_source("API discovery"), None, "the APIs that the cluster serves");
        absent.chain(metrics_apis).map(move |kind| Listing { kind, namespace: None, origin: origin.clone() })
    }
}

/// Every round plans from the start, and keeps the requests that have not been made.
struct Round<'a> {
    plan: &'a Plan<'a>,
    seen: &'a Collector,
    outcomes: &'a Outcomes,
    /// The namespace that a user with few rights may still read.
    home: &'a str,
    wanted: BTreeMap<Request, Need>,
}

impl<'a> Round<'a> {
    /// Returns how the request went, if it has been made.
    fn want(&mut self, resource: &Resource, namespace: Option<&str>, part: Part, need: Need) -> Option<&'a Outcome> {
        let request = Request::new(resource, namespace, part);
        let outcome = self.outcomes.get(&request);
        if outcome.is_none() {
            self.wanted.entry(request).and_modify(|known| *known = need.max(*known)).or_insert(need);
        }
        outcome
    }

    /// Like [`Self::want`], if the cluster serves the resource.
    fn want_served(&mut self, name: &str, namespace: Option<&str>, part: Part, need: Need) -> Option<&'a Outcome> {
        self.want(self.plan.catalog.by_name(name)?, namespace, part, need)
    }

    fn list(&mut self, names: &[&str], namespace: Option<&str>) {
        for name in names {
            self.want_served(name, namespace, Part::All, Need::Required);
        }
    }

    fn objects(&self) -> impl Iterator<Item = &'a dyn Object> + use<'a> {
        self.seen.objects.iter().map(AsRef::as_ref)
    }

    /// The cluster's, then the files'.
    fn objects_and_given(&self) -> impl Iterator<Item = &'a dyn Object> + use<'a> {
        self.objects().chain(self.plan.given.objects.iter().map(AsRef::as_ref))
    }

    fn all<T: Object>(&self) -> impl Iterator<Item = &'a T> + use<'a, T> {
        self.objects().filter_map(<dyn Object>::downcast)
    }
}

/// A field selector's value, escaped.
fn field(key: &str, value: &str) -> Part {
    Part::Where(format!("{key}={}", value.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=")))
}
