//! What a question about workloads and their autoscalers needs.

use http::StatusCode;
use itertools::Itertools;

use super::{API_SERVICES, NAMESPACES, Need, Outcomes, POD_METRICS, Round, field};
use crate::base::{Kind, ObjectRef, may_be_same};
use crate::cluster::request::Part;
use crate::cluster::{Catalog, Resource};
use crate::evidence::LONGEST_CHAIN;
use crate::objects::group_of;
use crate::objects::hpa::{ApiService, MetricsApi};
use crate::objects::{Object, Pod, Workload};

/// With the resources that can be scaled, these are the workloads and their pods.
pub const POD_MAKERS: [&str; 4] = ["apps/replicasets", "apps/daemonsets", "batch/jobs", "pods"];
pub const POLICIES: [&str; 3] = ["policy/poddisruptionbudgets", "resourcequotas", "limitranges"];
/// Most of a namespace's events, and none says anything about a count.
const WITHOUT_ROUTINE_EVENTS: &str = "reason!=Scheduled,reason!=Pulling,reason!=Pulled,reason!=Created,reason!=Started";

/// The resources that may change another object's count.
pub fn scalers(catalog: &Catalog) -> impl Iterator<Item = &Resource> {
    const KNOWN: [(&str, &str); 7] = [
        ("autoscaling", "horizontalpodautoscalers"),
        ("autoscaling.k8s.io", "verticalpodautoscalers"),
        ("batch", "cronjobs"),
        ("keda.sh", "scaledobjects"),
        ("argoproj.io", "rollouts"),
        ("flagger.app", "canaries"),
        ("kube-green.com", "sleepinfos"),
    ];
    catalog
        .resources()
        .filter(|resource| resource.kind.is_scheduled_scaler() || KNOWN.contains(&(&resource.group, &resource.plural)))
}

/// Whether every metrics API that the cluster serves was looked at, so that any other is absent.
pub fn knows_metrics_apis(catalog: &Catalog, outcomes: &Outcomes) -> bool {
    let answered = outcomes
        .iter()
        .filter(|(request, outcome)| request.resource.kind == Kind::ApiService && outcome.failure.is_none());
    answered.count() == MetricsApi::ALL.iter().filter(|api| catalog.preferred_version(api.group()).is_some()).count()
}

impl<'a> Round<'a> {
    pub(super) fn every_subject(&mut self, namespace: Option<&str>) {
        self.workloads(namespace, Need::Required);
        self.list(&POD_MAKERS, namespace);
        if let Some(resource) = self.plan.subject {
            self.want(resource, namespace, Part::All, Need::Required);
        }
        self.surroundings(namespace);
        if self.has_hpa(|_| true) {
            self.metrics(namespace);
        }
        for workload in self.all::<Workload>().filter(|workload| is_in(&workload.meta.id, namespace)) {
            self.deployers(&workload.meta);
        }
        let is_about = |kind| self.plan.subject.is_none_or(|resource| resource.kind == kind);
        let has_stranded_pod = self.all::<Pod>().any(|pod| is_in(&pod.meta.id, namespace) && pod.awaits_node());
        if is_about(Kind::Node) && namespace.is_none() || is_about(Kind::Pod) && has_stranded_pod {
            self.nodes();
        }
    }

    pub(super) fn one_subject(&mut self, resource: &Resource, namespace: Option<&str>, name: &str) {
        let anywhere = field("metadata.name", name);
        let Some(namespace) = namespace else {
            self.want(resource, None, anywhere, Need::Required);
            let named = self.objects().map(|object| &object.meta().id).filter(|id| self.is_subject(id));
            // A name that several namespaces have is refused later, with their list.
            if let Ok(only) = named.filter_map(ObjectRef::namespace).unique().exactly_one() {
                self.one_subject(resource, Some(only), name);
            }
            return;
        };
        let outcome = self.want(resource, Some(namespace), Part::Named(name.into()), Need::Required);
        if outcome.is_some_and(|outcome| outcome.is(StatusCode::NOT_FOUND)) {
            self.want(resource, Some(namespace), Part::All, Need::Optional);
            self.workloads(Some(namespace), Need::Optional);
            self.want(resource, None, anywhere, Need::Optional);
        }
        self.surroundings(Some(namespace));
        let is_subject = |id: &ObjectRef| self.is_subject(id) && is_in(id, Some(namespace));
        let mut next = self.objects_and_given().find(|object| is_subject(&object.meta().id));
        if next.and_then(<dyn Object>::downcast).is_some_and(Pod::awaits_node) {
            self.nodes();
        }
        for _ in 0..LONGEST_CHAIN {
            let Some(object) = next else { break };
            if let Some(workload) = object.downcast() {
                self.members(workload, namespace);
            }
            self.deployers(object.meta());
            next = self.parent(object, namespace);
        }
    }

    fn is_subject(&self, id: &ObjectRef) -> bool {
        let query = self.plan.query;
        query.name.as_ref().is_some_and(|name| id.name == name) && query.names(&id.kind)
    }

    /// Without ReplicaSets, which are many and mostly empty.
    fn workloads(&mut self, namespace: Option<&str>, need: Need) {
        for resource in self.plan.catalog.scalable().filter(|resource| resource.kind != Kind::ReplicaSet) {
            self.want(resource, namespace, Part::All, need);
        }
    }

    /// What acts on a namespace's workloads without their naming it.
    fn surroundings(&mut self, namespace: Option<&str>) {
        self.want_served("events", namespace, Part::Where(WITHOUT_ROUTINE_EVENTS.into()), Need::Required);
        self.list(&POLICIES, namespace);
        for resource in scalers(self.plan.catalog) {
            self.want(resource, namespace, Part::All, Need::Required);
        }
        let own = namespace.map_or(Part::All, |name| Part::Named(name.into()));
        self.want_served(NAMESPACES, None, own, Need::Optional);
        self.distant_writers(namespace);
    }

    /// An autoscaler's target, or any other object's controller.
    fn parent(&mut self, object: &dyn Object, namespace: &str) -> Option<&'a dyn Object> {
        let id = object.parent()?;
        let group = match object.target() {
            Some(target) => target.api_group().value(),
            None => Some(group_of(&object.meta().controller.get()?.api_version)).filter(|group| !group.is_empty()),
        };
        let need = if object.target().is_some() || id.kind.is_scalable() { Need::Required } else { Need::Optional };
        let resource = self.plan.catalog.of_kind(&id.kind, group);
        // A manifest may leave its namespace out.
        let id = ObjectRef::new(id.kind, Some(namespace), &id.name);
        if let Some(found) = self.objects().find(|object| object.meta().id == id) {
            return Some(found);
        }
        let is_missing = resource.is_none_or(|resource| {
            let outcome = self.want(resource, Some(namespace), Part::Named(id.name.clone()), need);
            outcome.is_some_and(|outcome| outcome.is(StatusCode::NOT_FOUND))
        });
        if is_missing && object.target().is_some() {
            // Proves that it is missing, and shows what may have been meant.
            self.workloads(Some(namespace), Need::Optional);
        }
        None
    }

    /// By the workload's selector, so that other workloads' pods that it matches are seen too.
    fn members(&mut self, workload: &Workload, namespace: &str) {
        let (id, namespace) = (&workload.meta.id, Some(namespace));
        if let Some((template, _)) = &workload.workload_ref
            && let Some(resource) = self.plan.catalog.of_kind(&template.kind, template.api_group().value())
        {
            self.want(resource, namespace, Part::Named(template.name.clone()), Need::Optional);
        }
        let is_part = workload.meta.is_part();
        let Some(selector) = workload.selector.as_ref().filter(|selector| !is_part && !selector.is_empty()) else {
            return;
        };
        let selected = Part::Labelled(selector.to_string());
        self.want_served("pods", namespace, selected.clone(), Need::Required);
        match id.kind {
            _ if Kind::SET_MAKERS.contains(&id.kind) => {
                self.want_served("apps/replicasets", namespace, selected, Need::Required)
            }
            Kind::DeploymentConfig => self.want_served("replicationcontrollers", namespace, Part::All, Need::Required),
            _ => None,
        };
        if self.has_hpa(|target| target == id.name) {
            self.metrics(namespace);
            // Its selector may also match the template of a workload that has no pods now.
            self.list(&["apps/deployments", "apps/statefulsets"], namespace);
        }
    }

    /// Whether the cluster or a file has an HPA for a target of such a name.
    fn has_hpa(&self, has_name: impl Fn(&str) -> bool) -> bool {
        let mut targets =
            self.objects_and_given().filter(|object| object.meta().id.kind == Kind::Hpa).filter_map(Object::target);
        targets.any(|target| has_name(&target.name))
    }

    /// Every pod's sample, which is small: only a whole list proves that a pod has none.
    fn metrics(&mut self, namespace: Option<&str>) {
        self.want_served(POD_METRICS, namespace, Part::All, Need::Required);
        for group in MetricsApi::ALL.map(MetricsApi::group) {
            let Some(version) = self.plan.catalog.preferred_version(group) else { continue };
            let service = Part::Named(ApiService::name_of(group, version).into());
            if self
                .want_served(API_SERVICES, None, service, Need::Optional)
                .is_some_and(|asked| asked.failure.is_some())
            {
                let health = Part::Health { group: group.to_owned(), version: version.to_owned() };
                self.want_served(API_SERVICES, None, health, Need::Optional);
            }
        }
    }
}

fn is_in(id: &ObjectRef, namespace: Option<&str>) -> bool {
    may_be_same(namespace, id.namespace())
}
