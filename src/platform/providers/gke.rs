//! Google Kubernetes Engine, through Cloud Logging.

use itertools::Itertools;
use jiff::SignedDuration;

use super::{SCALING_GROUPS, any_of};
use crate::base::{ObjectRef, Window};
use crate::platform::Recipe;
use crate::platform::command::{Command, literal};
use crate::platform::recognise::GKE_VISIBILITY_LOG;
use crate::platform::target::Target;

pub fn audit_log(target: &Target<'_>) -> Recipe {
    let path = |id: &ObjectRef| {
        let scope = id.namespace().map(|namespace| format!("namespaces/{namespace}/")).unwrap_or_default();
        id.kind.plural().map_or_else(|| format!("/{}", id.name), |plural| format!("{scope}{plural}/{}", id.name))
    };
    let scope = target.namespace().map(|namespace| format!("namespaces/{namespace}/"));
    let mut paths = target.objects().iter().map(path).collect_vec();
    let filter = if paths.is_empty() {
        paths.extend(SCALING_GROUPS.map(|group| format!("io.k8s.{group}.")));
        let in_scope = scope.map(|scope| holds("protoPayload.resourceName", &[scope]));
        in_scope.into_iter().chain([holds("protoPayload.methodName", &paths)]).collect()
    } else {
        vec![holds("protoPayload.resourceName", &paths)]
    };
    read(target, [is("resource.type", "k8s_cluster")].into_iter().chain(filter))
        .saying("This looks like GKE, which always keeps an audit log.")
}

pub fn controller_log(target: &Target<'_>) -> Recipe {
    let components = holds("resource.labels.component_name", &["controller-manager".into(), "hpa-controller".into()]);
    read(target, [is("resource.type", "k8s_control_plane_component"), components])
        .saying("This looks like GKE. Control plane logging must have been on.")
}

pub fn autoscaler_log(target: &Target<'_>) -> Recipe {
    // It repeats its reasons, and older ones no longer hold.
    let since = target.evidence.now().checked_sub(SignedDuration::from_hours(1)).ok();
    let recent = Target { window: Window { since: target.window.since.or(since), ..target.window }, ..*target };
    read(&recent, [log(&format!("container.googleapis.com/{GKE_VISIBILITY_LOG}"))]).saying("This looks like GKE.")
}

pub fn events(target: &Target<'_>) -> Recipe {
    let namespace = target.namespace().map(|name| is("jsonPayload.involvedObject.namespace", name));
    let names = Some(target.names()).filter(|names| !names.is_empty());
    let names = names.map(|names| holds("jsonPayload.involvedObject.name", &names));
    read(target, [log("events")].into_iter().chain(namespace).chain(names))
        .saying("This looks like GKE, which keeps events after they expire.")
}

fn read(target: &Target<'_>, terms: impl IntoIterator<Item = String>) -> Recipe {
    let cluster = target.cluster();
    let name = cluster.name.as_ref().map(|name| is("resource.labels.cluster_name", name));
    let location = cluster.region.as_ref().map(|location| is("resource.labels.location", location));
    let since = format!("timestamp>=\"{}\"", target.since());
    let until = target.until().map(|until| format!("timestamp<=\"{until}\""));
    let filter = terms.into_iter().chain(name).chain(location).chain([since]).chain(until);
    let read = Command::new("gcloud logging read --format=json").options("--project", &cluster.account);
    Recipe::print(read.clauses(filter))
}

fn is(field: &str, value: &str) -> String {
    format!("{field}={}", literal(value))
}

/// The field has one of these in it.
fn holds(field: &str, parts: &[String]) -> String {
    format!("{field}:{}", any_of(&parts.iter().map(|part| literal(part)).collect_vec(), " OR "))
}

fn log(id: &str) -> String {
    format!("log_id({})", literal(id))
}
