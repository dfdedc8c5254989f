//! A metrics API, and what the evidence shows of its health.

use super::Autoscaler;
use crate::base::{Kind, Text, shell};
use crate::objects::hpa::{ApiService, MetricFailure, MetricId, MetricsApi, Outage};
use crate::rules::Case;

#[derive(Clone, Copy)]
pub struct Api<'a> {
    pub kind: MetricsApi,
    pub service: Option<&'a ApiService>,
    has_all_services: bool,
}

pub enum Fault {
    Absent,
    /// An adapter answers 404 for a metric that it does not have, just as a missing API does.
    AbsentOrLacking,
    /// It refuses the controller, as this user.
    Refusing(Option<Text>),
    Down,
}

impl<'a> Api<'a> {
    pub fn of(case: &Case<'a>, kind: MetricsApi) -> Self {
        let observed = case.evidence.all::<ApiService>().filter(|service| !service.meta.is_manifest());
        let service = observed.filter(|service| service.serves(kind)).max_by_key(|service| is_available(service));
        Self { kind, service, has_all_services: case.evidence.has_all(&Kind::ApiService, None) }
    }

    pub fn serving(autoscaler: &Autoscaler<'a>, id: &MetricId) -> Self {
        let in_spec = || autoscaler.unread_metrics().find(|metric| metric.id.may_be(id))?.id.source;
        let by_name = match id.name.as_deref() {
            Some(name) if !MetricsApi::samples(name) => MetricsApi::Custom,
            _ => MetricsApi::Resource,
        };
        Self::of(autoscaler.case, id.source.or_else(in_spec).map_or(by_name, MetricsApi::serving))
    }

    /// Whether it is known to answer.
    pub fn is_up(self) -> bool {
        self.service.and_then(is_available) == Some(true)
    }

    pub fn outage(self) -> Option<&'a Outage> {
        self.service?.outage.as_ref()
    }

    /// By its APIService alone.
    pub fn fault(self) -> Option<Fault> {
        match self.service {
            Some(_) => self.outage().map(|_| Fault::Down),
            None => self.has_all_services.then_some(Fault::Absent),
        }
    }

    /// `None` if the failure is not the API's.
    pub fn fault_behind(self, failure: &MetricFailure) -> Option<Fault> {
        match failure {
            MetricFailure::NotFound if self.kind == MetricsApi::Resource => Some(Fault::Absent),
            MetricFailure::NotFound if !self.is_up() => self.fault().or(Some(Fault::AbsentOrLacking)),
            MetricFailure::ApiAbsent => Some(Fault::Absent),
            MetricFailure::ApiDown => Some(Fault::Down),
            MetricFailure::ApiForbidden(user) => Some(Fault::Refusing(user.clone())),
            _ => None,
        }
    }

    pub fn provider(self) -> &'static str {
        match self.kind {
            MetricsApi::Resource => "metrics-server",
            MetricsApi::Custom => "an adapter such as prometheus-adapter",
            MetricsApi::External => "an adapter such as KEDA",
        }
    }

    /// For `kubectl get --raw`.
    pub fn path(self) -> String {
        format!("/apis/{}/{}", self.kind.group(), self.version())
    }

    /// A command on its APIService.
    pub fn kubectl(self, verb: &str) -> String {
        shell::kubectl(None, [verb, "apiservice", &format!("{}.{}", self.version(), self.kind.group())])
    }

    fn version(self) -> &'a str {
        self.service.and_then(ApiService::version_and_group).map_or("v1beta1", |(version, _)| version)
    }
}

fn is_available(service: &ApiService) -> Option<bool> {
    service.available.as_ref()?.holds
}
