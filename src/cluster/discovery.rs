//! Asks what a cluster serves. `/api` and `/apis` answer everything from 1.27, and before that only names.
//!
//! kube's types refuse the `null` that the server writes for an empty list, as it does for a custom metric's verbs.

use futures::{StreamExt, stream};
use itertools::Itertools;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{APIResourceList, ObjectMeta};
use kube::core::discovery::v2::ACCEPT_AGGREGATED_DISCOVERY_V2;
use serde::Deserialize;

use super::api::{self, Api, Failure};
use super::catalog::{Catalog, Resource, version_path};
use crate::base::Kind;

/// Bounds the connections to an older cluster, which describes each group apart.
const CONCURRENT_GROUPS: usize = 16;

#[derive(Deserialize)]
#[serde(untagged, expecting = "not a list of APIs")]
enum Index {
    Aggregated { items: Vec<DescribedGroup> },
    Core { versions: Vec<String> },
    Named { groups: Vec<Group> },
}

#[derive(Deserialize)]
struct Group {
    name: String,
    versions: Vec<GroupVersion>,
}

#[derive(Deserialize)]
struct GroupVersion {
    version: String,
}

#[derive(Deserialize)]
struct DescribedGroup {
    metadata: Option<ObjectMeta>,
    versions: Option<Vec<DescribedVersion>>,
}

#[derive(Deserialize)]
struct DescribedVersion {
    version: String,
    resources: Option<Vec<DescribedResource>>,
    /// `Stale` where the group's own server does not answer.
    freshness: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DescribedResource {
    resource: String,
    response_kind: Option<ResponseKind>,
    scope: Option<String>,
    short_names: Option<Vec<String>>,
    subresources: Option<Vec<Subresource>>,
}

#[derive(Deserialize)]
struct ResponseKind {
    kind: Option<String>,
}

#[derive(Deserialize)]
struct Subresource {
    subresource: String,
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
