//! A custom resource may keep its count in any field. Its definition says which, and it is moved to where decoders look.
//!
//! Its `/scale` would say as much, but only of the present, and a watch has to know it of every version.

use http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::cluster::{Api, Failure, Resource};
use crate::read::decode::meta::LAST_APPLIED;

const USUAL: &str = ".spec.replicas";

pub enum Count {
    /// In `spec.replicas`, if there is one.
    Usual,
    Elsewhere(ScalePaths),
    /// The definition may not be read.
    Hidden,
}

/// Each like `.spec.size`.
#[derive(Deserialize)]
pub struct ScalePaths {
    #[serde(rename = "specReplicasPath")]
    desired: String,
    #[serde(rename = "statusReplicasPath")]
    running: String,
    #[serde(rename = "labelSelectorPath")]
    selector: Option<String>,
}

impl Count {
    pub async fn of(resource: &Resource, api: &Api) -> Result<Self, Failure> {
        if !resource.has_scale || resource.kind.is_scalable() {
            return Ok(Self::Usual);
        }
        let url = format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{}", definition_name(resource));
        let definition: Value = match api.get_json(&url).await {
            Err(failure) if failure.is(StatusCode::FORBIDDEN) => return Ok(Self::Hidden),
            // An aggregated API has none.
            Err(failure) if failure.is(StatusCode::NOT_FOUND) => return Ok(Self::Usual),
            answer => answer?,
        };
        let mut versions = definition["spec"]["versions"].as_array().into_iter().flatten();
        let served = versions.find(|version| version["name"] == *resource.version);
        let paths = served.and_then(|version| ScalePaths::deserialize(&version["subresources"]["scale"]).ok());
        Ok(paths.filter(|paths| paths.desired != USUAL).map_or(Self::Usual, Self::Elsewhere))
    }
}

pub fn definition_name(resource: &Resource) -> String {
    format!("{}.{}", resource.plural, resource.group)
}

impl ScalePaths {
    pub fn move_to_usual_places(&self, object: &mut Value) {
        let moves = [
            (Some(&self.desired), "spec", "replicas"),
            (Some(&self.running), "status", "replicas"),
            (self.selector.as_ref(), "status", "selector"),
        ];
        for (path, section, key) in moves {
            let value = path.and_then(|path| object.pointer(&path.replace('.', "/")).cloned());
            set(object.get_mut(section), key, value);
        }
        let entries = object.pointer_mut("/metadata/managedFields").and_then(Value::as_array_mut);
        for entry in entries.into_iter().flatten() {
            let owns_count = entry["fieldsV1"].pointer(&self.desired.replace('.', "/f:")).is_some();
            set(entry.pointer_mut("/fieldsV1/f:spec"), "f:replicas", owns_count.then(|| json!({})));
        }
        // It would say that the manifest has no count.
        set(object.pointer_mut("/metadata/annotations"), LAST_APPLIED, None);
    }
}

fn set(map: Option<&mut Value>, key: &str, value: Option<Value>) {
    if let Some(fields) = map.and_then(Value::as_object_mut) {
        fields.remove(key);
        fields.extend(value.map(|value| (key.to_owned(), value)));
    }
}
