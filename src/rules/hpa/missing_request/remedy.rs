//! Where a missing request has to be put.

use itertools::Itertools;

use super::outlook::{suggested, used};
use super::{Autoscaler, Lack};
use crate::base::{Kind, ObjectRef, Quantity, shell, words};
use crate::controllers::{admission, injection};
use crate::evidence::Naming;
use crate::objects::Workload;
use crate::report::Fix;

const IN_THE_INJECTOR: &str = "set its request in the injector's settings, or add a LimitRange with a defaultRequest";

/// A resource, and how much of it to request.
type Request<'a> = (&'a str, String);

/// `together` are all that the container lacks.
pub fn fixes(autoscaler: &Autoscaler<'_>, lack: &Lack<'_>, together: &[&Lack<'_>]) -> Vec<Fix> {
    let Some(name) = lack.container.as_deref() else { return vec![find_container(autoscaler, lack.resource)] };
    let amount = |lack: &Lack<'_>| Quantity::readable(lack.resource, suggested(autoscaler, lack).into());
    let requests = together.iter().map(|lack| (lack.resource, amount(lack))).collect_vec();
    let amounts = words::list(requests.iter().map(|(_, amount)| amount));
    let advice = format!("Give {name} a request of what it normally uses, such as {amounts}.");
    let reported = lack.reported_pod().map(|pod| autoscaler.id.sibling(Kind::Pod, pod));
    let seen = lack.in_pods.first().map(|pod| &pod.meta.id);
    let culprit = seen.or(reported.as_ref());
    let listed = lack.listed(autoscaler);
    let has_injector = injection::request_annotation(name, lack.resource).is_some();
    let is_unlisted = listed.is_none() && (autoscaler.template().is_some() || has_injector);

    let fix = match &autoscaler.target {
        Some(target) if !autoscaler.case.can_edit(target) && lack.in_template.is_some() => {
            let fields = words::list(requests.iter().map(|(resource, _)| format!("resources.requests.{resource}")));
            Fix::new(format!("Set {fields} to what it normally uses, such as {amounts}."))
        }
        _ if lack.in_template.is_none() && culprit.is_some_and(|pod| autoscaler.is_foreign(&pod.name)) => {
            Fix::new(format!("The pod is another workload's. Give {name} a request there, and delete its old pods."))
        }
        _ if lack.in_template.is_none()
            && let Some(fix) = delete_finished(autoscaler, lack) =>
        {
            fix
        }
        _ if is_unlisted && !has_injector && lack.predates_template(autoscaler) => Fix::new(format!(
            "These pods predate the template, which has no {name}. If that was renamed or removed, replace them. \
             If it is injected, {IN_THE_INJECTOR}."
        )),
        _ if is_unlisted => injected(name, &requests),
        _ if lack.mended(autoscaler).is_some()
            && let Some((workload, _)) = autoscaler.template() =>
        {
            // A message ends with the pod's name, and a paste may end sooner.
            let is_whole = |pod: &&ObjectRef| Naming::of(&pod.name, &workload.meta.id) == Naming::Fits;
            replace_pods(workload, seen.or(culprit.filter(is_whole)))
        }
        Some(target) if target.kind.keeps_pods() => {
            let fix = if together.iter().all(|lack| is_unset(autoscaler, lack)) {
                set_resources(target, name, &requests)
            } else {
                let proviso =
                    "If the template has one by now, leave it: only older pods lack it, and new ones will not.";
                Fix::new(format!("{advice} {proviso}")).edit(target, "edit", &[]).changing_pods_of(target)
            };
            if used(autoscaler, lack.resource, name).is_none() {
                let top = autoscaler.on_pods(&["top", "pods", "--containers"]);
                let measure = Fix::new(format!("See what {name} uses.")).labelled("To measure").run(top);
                return vec![fix.caution("The amount is a guess."), measure];
            }
            fix
        }
        _ => Fix::new(advice),
    };
    vec![fix]
}

/// Whether the template was seen without the request. `set resources` would overwrite one that it has, and may lower it.
fn is_unset(autoscaler: &Autoscaler<'_>, lack: &Lack<'_>) -> bool {
    lack.in_template.is_some()
        || lack.listed(autoscaler).is_some_and(|own| admission::request(own, lack.resource, &[]).is_absent())
}

fn find_container(autoscaler: &Autoscaler<'_>, resource: &str) -> Fix {
    let columns = format!(
        "custom-columns=POD:.metadata.name,CONTAINERS:.spec.containers[*].name,\
         REQUESTS:.spec.containers[*].resources.requests.{resource}"
    );
    Fix::new("Give every container a request, injected sidecars too. To find the one:")
        .run(autoscaler.on_pods(&["get", "pods", "-o", &columns]))
}

/// No rollout replaces a pod that has failed or was evicted, and the HPA still reads its requests.
fn delete_finished(autoscaler: &Autoscaler<'_>, lack: &Lack<'_>) -> Option<Fix> {
    if lack.in_pods.is_empty() || !lack.in_pods.iter().all(|pod| pod.is_finished()) {
        return None;
    }
    let names = lack.in_pods.iter().map(|pod| pod.meta.id.name.as_str());
    let fix = Fix::new("Only finished pods lack it, and they count until they are deleted.");
    let command = shell::kubectl(autoscaler.id.namespace(), ["delete", "pods"].into_iter().chain(names));
    Some(fix.run(command).caution("Their logs go with them."))
}

/// A Deployment that keeps old pods is in a rollout, and a restart would only start another.
fn replace_pods(workload: &Workload, culprit: Option<&ObjectRef>) -> Fix {
    let id = &workload.meta.id;
    let fix = |then| Fix::new(format!("The template has the request now, but these pods predate it. {then}"));
    match (&id.kind, culprit) {
        _ if workload.meta.is_manifest() => Fix::new("The manifest has the request, and the pods do not. Apply it."),
        (Kind::Deployment, _) if workload.is_paused => {
            fix("Resume the paused rollout.").edit(id, "rollout resume", &[]).caution("This replaces the pods.")
        }
        (Kind::Deployment, _) => fix("It passes when the rollout ends. To see how far it is:").run(shell::kubectl_on(
            id,
            "rollout status",
            &["--watch=false"],
        )),
        (_, Some(pod)) => fix("Replace them.")
            .run(shell::kubectl_on(pod, "delete", &[]))
            .caution("Then the others, one at a time, as each replacement is ready."),
        (_, None) => fix("Replace them."),
    }
}

fn set_resources(target: &ObjectRef, container: &str, requests: &[Request<'_>]) -> Fix {
    let requests = requests.iter().map(|(resource, amount)| format!("{resource}={amount}")).join(",");
    let fix = Fix::new(format!("Give {container} a request of what it normally uses."));
    fix.set_resources(target, container, &format!("--requests={requests}"))
}

fn injected(name: &str, requests: &[Request<'_>]) -> Fix {
    let annotation = |(resource, amount): &Request<'_>| {
        Some(format!("{}: {amount}", injection::request_annotation(name, resource)?))
    };
    let how = match requests.iter().map(annotation).collect::<Option<Vec<_>>>() {
        Some(annotations) => format!("annotate the pod template with {}", words::list(annotations)),
        None => IN_THE_INJECTOR.to_owned(),
    };
    Fix::new(format!("{name} is injected into the pods, so {how}."))
        .caution("Or measure only your own container, with a ContainerResource metric.")
}
