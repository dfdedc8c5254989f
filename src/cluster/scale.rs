//! A custom resource may keep its count in any field. It is moved to where decoders look.
//!
//! The resource's definition says which field, for every object and version. Few users may read that, but any may read
//! one object's Scale.

use http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Api, Failure, Resource};
use crate::base::ObjectRef;
use crate::objects::LAST_APPLIED;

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
        if !resource.has_custom_scale() {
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

/// The object's name, if it has no count in the usual place.
pub fn uncounted(object: &Value, resource: &Resource) -> Option<ObjectRef> {
    let meta = &object["metadata"];
    let id = ObjectRef::new(resource.kind.clone(), meta["namespace"].as_str(), meta["name"].as_str()?);
    lacks_count(object).then_some(id)
}

pub fn adopt(object: &mut Value, scale: &Value) {
    // A Scale omits zeros.
    let count = |section: &str| Some(scale[section].get("replicas").cloned().unwrap_or(0.into()));
    let is_elsewhere = object["spec"].get("replicas").cloned() != count("spec");
    let selector = scale["status"].get("selector").or(object["status"].get("selector")).cloned();
    for (section, key, value) in
        [("spec", "replicas", count("spec")), ("status", "replicas", count("status")), ("status", "selector", selector)]
    {
        set(object.as_object_mut().map(|fields| fields.entry(section).or_insert_with(|| json!({}))), key, value);
    }
    if is_elsewhere {
        // These would say that nobody wrote spec.replicas.
        set(object.get_mut("metadata"), "managedFields", None);
        set(object.pointer_mut("/metadata/annotations"), LAST_APPLIED, None);
    }
}

pub fn lacks_count(object: &Value) -> bool {
    object["spec"]["replicas"].is_null()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_under_another_name_is_taken_from_the_scale() {
        let mut object = json!({"metadata": {"managedFields": []}, "spec": {"size": 0}});
        adopt(&mut object, &json!({"spec": {}, "status": {"replicas": 2, "selector": "app=db"}}));
        let status = json!({"replicas": 2, "selector": "app=db"});
        assert_eq!(object, json!({"metadata": {}, "spec": {"size": 0, "replicas": 0}, "status": status}));
    }

    #[test]
    fn a_count_in_the_usual_place_keeps_its_owners() {
        let mut object = json!({"metadata": {"managedFields": []}, "spec": {"replicas": 3}});
        adopt(&mut object, &json!({"spec": {"replicas": 3}, "status": {}}));
        assert_eq!(object["metadata"], json!({"managedFields": []}));
    }
}
