//! The least that an administrator has to grant and log, for the resources that this cluster serves.

use itertools::Itertools;

use super::access::namespaced_reads;
use super::{Catalog, Resource, plan};
use crate::base::shell;
use crate::objects::nodes::{Priorities, USUAL_NAMESPACE, status_id};

const ROLE: &str = "whyscale";

/// A ClusterRole for everything, and a Role for the logs and status in kube-system.
pub fn rbac(catalog: &Catalog) -> String {
    let namespaced = namespaced_reads(catalog).into_iter().flat_map(|(_, _, resources)| resources);
    let others = plan::CLUSTER_WIDE.iter().chain(&plan::EXTRAS).filter_map(|name| catalog.by_name(name));
    let names = |resource: &Resource| with_scale(resource, resource.has_custom_scale());
    let rules = by_group(namespaced.chain(others), names).map(|(group, resources)| {
        format!("- apiGroups: [{group}]\n  resources: {resources}\n  verbs: [get, list, watch]\n")
    });
    format!(
        "apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{name: {ROLE}}}
rules:
{}---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{name: {ROLE}, namespace: {USUAL_NAMESPACE}}}
rules:
- {{apiGroups: [\"\"], resources: [pods/log], verbs: [get]}}
- apiGroups: [\"\"]
  resources: [configmaps]
  resourceNames: [{}, {}]
  verbs: [get]
",
        rules.collect::<String>(),
        status_id().name,
        Priorities::NAME,
    )
}

/// Names who changed any count or autoscaler, and to what. A rule for a resource does not cover its `/scale`.
pub fn audit_policy(catalog: &Catalog) -> String {
    let hpas = catalog.by_name("autoscaling/horizontalpodautoscalers");
    let rules = by_group(catalog.scalable().chain(hpas), |resource| with_scale(resource, true))
        .map(|(group, resources)| format!("  - group: {group}\n    resources: {resources}\n"));
    format!(
        "apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- level: RequestResponse
  verbs: [create, update, patch, delete]
  resources:
{}",
        rules.collect::<String>()
    )
}

fn with_scale(resource: &Resource, wants_scale: bool) -> Vec<String> {
    let scale = (resource.has_scale && wants_scale).then(|| format!("{}/scale", resource.plural));
    std::iter::once(resource.plural.clone()).chain(scale).collect()
}

/// Each group with its resources, both as YAML.
fn by_group<'a>(
    resources: impl Iterator<Item = &'a Resource>,
    names: impl Fn(&Resource) -> Vec<String>,
) -> impl Iterator<Item = (String, String)> {
    const WIDTH: usize = 80;
    let groups = resources.unique().map(|resource| (resource.group.clone(), names(resource))).into_group_map();
    groups.into_iter().sorted().map(|(group, names)| {
        let list = format!("[{}]", names.into_iter().flatten().map(|name| scalar(&name)).join(", "));
        let options = textwrap::Options::new(WIDTH).subsequent_indent("      ").break_words(false);
        let options = options
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        (scalar(&group), textwrap::fill(&list, options))
    })
}

/// The names are the server's, so one that is not plain is quoted.
fn scalar(name: &str) -> String {
    let is_plain = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "./-".contains(c));
    if is_plain { name.to_owned() } else { serde_json::Value::from(name).to_string() }
}

/// For an administrator, whose kubeconfig is another: this run's flags would not suit them.
pub fn how_to_grant(namespace: Option<&str>) -> String {
    let bind = |namespace, words: &str| format!("{} --user=\"$WHO\"", shell::kubectl(namespace, words.split(' ')));
    let in_namespace = namespace.map(|_| bind(namespace, &format!("create rolebinding {ROLE} --clusterrole={ROLE}")));
    let lines = [
        "# As an administrator of this cluster, with WHO set to the user:".to_owned(),
        "kubectl whyscale doctor --print rbac | kubectl apply -f -".to_owned(),
    ];
    let everywhere = [
        "# For nodes, every namespace and the logs:".to_owned(),
        bind(None, &format!("create clusterrolebinding {ROLE} --clusterrole={ROLE}")),
        bind(Some(USUAL_NAMESPACE), &format!("create rolebinding {ROLE}-logs --role={ROLE}")),
    ];
    lines.into_iter().chain(in_namespace).chain(everywhere).join("\n")
}
