//! Writers that live outside the subject's namespace. Few users may read them, so none is a gap.

use itertools::Itertools;

use super::{APPLICATIONS, Need, Round, field};
use crate::cluster::request::Part;
use crate::objects::writers::{Application, FluxResource, Vendor};
use crate::objects::{Meta, service_account};

/// An audit log may name any number of service accounts.
const MOST_CALLER_NAMESPACES: usize = 4;

impl Round<'_> {
    pub(super) fn distant_writers(&mut self, namespace: Option<&str>) {
        // A CronHPA's jobs run in the time zone of its controller.
        let controllers = self.objects().filter_map(|object| Vendor::of_group(object.meta().api_group()).controller());
        for controller in controllers.unique() {
            self.want_served(
                "apps/deployments",
                Some(Vendor::CONTROLLER_NAMESPACE),
                Part::Named(controller.into()),
                Need::Optional,
            );
        }
        if namespace.is_none() {
            return;
        }
        // cluster-proportional-autoscaler is a Deployment beside its target, which is nearly always a DNS server.
        if namespace == Some("kube-system") {
            self.want_served("apps/deployments", namespace, Part::All, Need::Optional);
        }
        // Tencent's may scale a workload of any namespace.
        self.want_served("autoscaling.cloud.tencent.com/horizontalpodcronscalers", None, Part::All, Need::Optional);

        let name = self.plan.query.name.as_deref();
        let writes = self.plan.given.writes.iter().filter(|write| write.subject.namespace() == namespace);
        let writes = writes.filter(|write| name.is_none_or(|name| write.subject.name == name));
        let accounts = writes.filter_map(|write| service_account(&write.caller.user));
        for home in accounts.map(|(home, _)| home).unique().take(MOST_CALLER_NAMESPACES) {
            self.want_served("batch/cronjobs", Some(home), Part::All, Need::Optional);
        }
    }

    /// The Argo CD Application or Flux object that an object's marks name.
    pub(super) fn deployers(&mut self, meta: &Meta) {
        let query = self.plan.query;
        let by_name = |name: &str| if query.name.is_some() { field("metadata.name", name) } else { Part::All };
        if let Some(application) = Application::named_by(meta) {
            let everywhere = self.want_served(APPLICATIONS, None, by_name(application), Need::Optional);
            if everywhere.is_some_and(|outcome| outcome.failure.is_some()) {
                self.want_served(APPLICATIONS, Some("argocd"), by_name(application), Need::Optional);
            }
        }
        for (group, id) in FluxResource::all_named_by(meta) {
            let resource = id.kind.plural().and_then(|plural| self.plan.catalog.get(group, plural));
            let Some((resource, home)) = resource.zip(id.namespace()) else { continue };
            let home = query.namespace.as_ref().map(|_| home);
            self.want(resource, home, by_name(&id.name), Need::Optional);
            self.want_served("events", home, field("involvedObject.kind", id.kind.as_str()), Need::Optional);
        }
    }
}
