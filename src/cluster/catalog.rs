//! The resources that a cluster serves, and the words that name them.

use itertools::Itertools;
use kube::core::{ApiResource, GroupVersionKind};

use crate::base::{Kind, split_group};
use crate::objects::hpa::MetricsApi;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Resource {
    pub group: String,
    pub version: String,
    pub plural: String,
    pub kind: Kind,
    pub short_names: Vec<String>,
    pub is_namespaced: bool,
    pub has_scale: bool,
}

impl Resource {
    /// Makes a type's name that only discovery knows into one that the evidence answers to.
    pub fn respell(&self, word: &mut String) {
        let kind = self.kind.clone().in_group(&self.group);
        if !kind.answers_to(word) {
            *word = kind.to_string();
        }
    }

    /// Whether it can be scaled, and its count is not known to be `spec.replicas`.
    pub fn has_custom_scale(&self) -> bool {
        self.has_scale && !self.kind.is_scalable()
    }

    /// For kube, which builds URLs and watches from it.
    pub fn api_resource(&self) -> ApiResource {
        let kind = GroupVersionKind::gvk(&self.group, &self.version, self.kind.as_str());
        ApiResource::from_gvk_with_plural(&kind, &self.plural)
    }

    /// `deploy`, `Deployment`, `deployments.apps`, `deployments.v1.apps`, in lower case.
    fn answers_to(&self, word: &str) -> bool {
        let (name, group) = split_group(word);
        (group.is_empty() || self.group == group || self.group.starts_with(&format!("{group}.")))
            && (self.plural == name || self.kind.answers_to(name) || self.short_names.iter().any(|short| short == name))
    }
}

pub fn version_path(group: &str, version: &str) -> String {
    if group.is_empty() { format!("/api/{version}") } else { format!("/apis/{group}/{version}") }
}

/// In the server's order of preference, each resource once.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    pub(super) resources: Vec<Resource>,
    /// Group and version. One whose server is down is here without its resources.
    pub(super) versions: Vec<(String, String)>,
    /// The groups of those that could not be described.
    pub(super) undescribed: Vec<String>,
}

impl Catalog {
    pub fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.resources.iter()
    }

    pub fn groups(&self) -> impl Iterator<Item = &str> {
        self.versions.iter().map(|(group, _)| group.as_str())
    }

    /// Groups whose kinds are unknown, and may be any. A metrics API has none that matter, and its own rule.
    pub fn undescribed(&self) -> impl Iterator<Item = &str> {
        let groups = self.undescribed.iter().filter(|group| !group.ends_with(MetricsApi::Resource.group())).unique();
        groups.map(|group| if group.is_empty() { "core" } else { group })
    }

    pub fn preferred_version(&self, group: &str) -> Option<&str> {
        self.versions.iter().find(|(name, _)| name == group).map(|(_, version)| version.as_str())
    }

    pub fn get(&self, group: &str, plural: &str) -> Option<&Resource> {
        self.resources().find(|resource| resource.group == group && resource.plural == plural)
    }

    /// By `GROUP/PLURAL`; the core group has no prefix.
    pub fn by_name(&self, name: &str) -> Option<&Resource> {
        let (group, plural) = name.split_once('/').unwrap_or(("", name));
        self.get(group, plural)
    }

    /// Everything with a count of its own. Old clusters serve their workloads a second time, as extensions.
    pub fn scalable(&self) -> impl Iterator<Item = &Resource> {
        self.resources()
            .filter(|resource| resource.has_scale && resource.is_namespaced && resource.group != "extensions")
    }

    /// What kubectl would take a type for.
    pub fn named(&self, word: &str) -> Option<&Resource> {
        let word = word.to_ascii_lowercase();
        self.resources().find(|resource| resource.answers_to(&word))
    }

    /// What a reference means. One with a wrong or missing group still finds its kind, so that it can be told so.
    pub fn of_kind(&self, kind: &Kind, group: Option<&str>) -> Option<&Resource> {
        let of_kind = || self.resources().filter(|resource| resource.kind == *kind);
        of_kind().find(|resource| Some(resource.group.as_str()) == group).or_else(|| of_kind().next())
    }
}
