//! The resources that a cluster serves, and the words that name them.

use futures::{StreamExt, stream};
use itertools::Itertools;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::APIResourceList;
use kube::core::discovery::v2::ACCEPT_AGGREGATED_DISCOVERY_V2;
use kube::core::{ApiResource, GroupVersionKind};

use super::api::{self, Api, Failure};
use super::discovery::{DescribedGroup, DescribedResource, DescribedVersion, Group, Index};
use crate::base::Kind;

/// Bounds the connections to an older cluster, which describes each group apart.
const CONCURRENT_GROUPS: usize = 16;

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
        if !self.kind.answers_to(word) {
            *word = self.kind.to_string();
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
        let (name, qualifier) = word.split_once('.').unwrap_or((word, ""));
        let is_in = |group: &str| self.group == group || self.group.starts_with(&format!("{group}."));
        let after_version = qualifier.split_once('.').filter(|(version, _)| version.starts_with('v'));
        (qualifier.is_empty() || is_in(qualifier) || after_version.is_some_and(|(_, group)| is_in(group)))
            && (self.plural == name || self.kind.answers_to(name) || self.short_names.iter().any(|short| short == name))
    }
}

pub fn version_path(group: &str, version: &str) -> String {
    if group.is_empty() { format!("/api/{version}") } else { format!("/apis/{group}/{version}") }
}

/// In the server's order of preference, each resource once.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    resources: Vec<Resource>,
    /// Group and version. One whose server is down is here without its resources.
    versions: Vec<(String, String)>,
    /// The groups of those that could not be described.
    undescribed: Vec<String>,
}

impl Catalog {
    pub(super) async fn discover(api: &Api) -> Result<Self, Failure> {
        let (core, named) = futures::try_join!(Self::under(api, "/api"), Self::under(api, "/apis"))?;
        let resources = core.resources.into_iter().chain(named.resources);
        let resources = resources.filter(|resource| !(resource.group.is_empty() && resource.plural == "secrets"));
        Ok(Self {
            resources: resources.unique_by(|resource| (resource.group.clone(), resource.plural.clone())).collect(),
            versions: [core.versions, named.versions].concat(),
            undescribed: [core.undescribed, named.undescribed].concat(),
        })
    }

    pub fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.resources.iter()
    }

    pub fn groups(&self) -> impl Iterator<Item = &str> {
        self.versions.iter().map(|(group, _)| group.as_str())
    }

    /// Groups whose kinds are unknown, and may be any. A metrics API has none that matter, and its own rule.
    pub fn undescribed(&self) -> impl Iterator<Item = &str> {
        let groups = self.undescribed.iter().filter(|group| !group.ends_with("metrics.k8s.io")).unique();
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

    async fn under(api: &Api, root: &str) -> Result<Self, Failure> {
        let mut catalog = Self::default();
        match api::parse(&api.get(root, ACCEPT_AGGREGATED_DISCOVERY_V2).await?)? {
            Index::Aggregated { items } => items.into_iter().for_each(|group| catalog.add_group(group)),
            Index::Core { versions } => {
                catalog.versions.extend(versions.into_iter().map(|version| (String::new(), version)));
                catalog.describe_versions(api).await;
            }
            Index::Named { groups } => {
                for Group { name, versions } in groups {
                    catalog.versions.extend(versions.into_iter().map(|entry| (name.clone(), entry.version)));
                }
                catalog.describe_versions(api).await;
            }
        }
        Ok(catalog)
    }

    fn add_group(&mut self, group: DescribedGroup) {
        let name = group.metadata.and_then(|metadata| metadata.name).unwrap_or_default();
        for DescribedVersion { version, resources, freshness } in group.versions.into_iter().flatten() {
            self.undescribed.extend((freshness.as_deref() == Some("Stale")).then(|| name.clone()));
            let resource = |found: DescribedResource| {
                Some(Resource {
                    group: name.clone(),
                    version: version.clone(),
                    // The server makes up a parent without a kind for an adapter's metrics, which are subresources.
                    kind: Kind::new(&found.response_kind?.kind.filter(|kind| !kind.is_empty())?),
                    plural: found.resource,
                    short_names: found.short_names.unwrap_or_default(),
                    is_namespaced: found.scope.as_deref() == Some("Namespaced"),
                    has_scale: found.subresources.iter().flatten().any(|part| part.subresource == "scale"),
                })
            };
            self.resources.extend(resources.into_iter().flatten().filter_map(resource));
            self.versions.push((name.clone(), version));
        }
    }

    async fn describe_versions(&mut self, api: &Api) {
        let describe = async |(group, version): &(String, String)| {
            let list: APIResourceList = api.get_json(&version_path(group, version)).await.map_err(|_| group.clone())?;
            let resources = list.resources.iter().filter(|found| !found.name.contains('/')).map(|found| Resource {
                group: group.clone(),
                version: version.clone(),
                plural: found.name.clone(),
                kind: Kind::new(&found.kind),
                short_names: found.short_names.clone().unwrap_or_default(),
                is_namespaced: found.namespaced,
                has_scale: list.resources.iter().any(|part| part.name.strip_suffix("/scale") == Some(&found.name)),
            });
            Ok(resources.collect_vec())
        };
        let lists: Vec<_> = stream::iter(&self.versions).map(describe).buffered(CONCURRENT_GROUPS).collect().await;
        (self.resources, self.undescribed) = lists.into_iter().flatten_ok().partition_result();
    }
}
