//! What a question about nodes or a pending pod needs. Whether a pod fits elsewhere depends on the whole cluster.

use http::StatusCode;

use super::{MACHINE_DEPLOYMENTS, NAMESPACES, Need, Round, field};
use crate::base::{Kind, ObjectRef};
use crate::cluster::request::{Part, Request};
use crate::objects::nodes::{Installation, Priorities, status_id};

pub const CLUSTER_WIDE: [&str; 13] = [
    "nodes",
    "pods",
    "policy/poddisruptionbudgets",
    "persistentvolumes",
    "persistentvolumeclaims",
    "apps/deployments",
    "apps/replicasets",
    "apps/statefulsets",
    "apps/daemonsets",
    "replicationcontrollers",
    "batch/jobs",
    "karpenter.sh/nodepools",
    "karpenter.sh/nodeclaims",
];
/// A leader and its standbys.
const MOST_AUTOSCALER_PODS: usize = 4;

impl Round<'_> {
    pub(super) fn nodes(&mut self) {
        for name in CLUSTER_WIDE {
            let outcome = self.want_served(name, None, Part::All, Need::Required);
            if outcome.is_some_and(|outcome| outcome.is(StatusCode::FORBIDDEN)) {
                // One namespace's pods show some of the nodes, and some of what keeps them.
                self.want_served(name, Some(self.home), Part::All, Need::Optional);
            }
        }
        for name in [NAMESPACES, MACHINE_DEPLOYMENTS] {
            self.want_served(name, None, Part::All, Need::Optional);
        }
        for kind in Kind::NAMED.iter().filter(|kind| kind.is_about_nodes()) {
            if self.plan.catalog.of_kind(kind, None).is_some() {
                self.want_served("events", None, field("involvedObject.kind", kind.as_str()), Need::Required);
            }
        }
        self.autoscaler_status(&status_id());

        let running = self.all::<Installation>().filter(|installation| installation.meta.id.kind == Kind::Pod);
        for installation in running.take(MOST_AUTOSCALER_PODS) {
            self.autoscaler_status(&installation.status_config_map());
            if let Some(pods) = self.plan.catalog.by_name("pods") {
                let log = Request::autoscaler_log(pods, installation);
                self.want(pods, log.namespace.as_deref(), log.part, Need::Required);
            }
        }
    }

    fn autoscaler_status(&mut self, status: &ObjectRef) {
        let (namespace, name) = (status.namespace(), status.name.as_str());
        self.want_served("configmaps", namespace, Part::Named(name.into()), Need::Required);
        self.want_served("configmaps", namespace, Part::Named(Priorities::NAME.into()), Need::Optional);
        self.want_served("events", namespace, field("involvedObject.name", name), Need::Optional);
    }
}
