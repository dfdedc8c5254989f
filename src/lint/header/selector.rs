//! Whether a workload selects the pods that it makes.

use super::{Fault, is_unfilled};
use crate::base::Requirement;
use crate::base::tree::Cursor;
use crate::read::decode::meta::{labels, selector};

pub const PATH: &str = "spec.selector";

/// A missing selector passes, as Kustomize often adds it. Without an image, the document may be a patch.
pub fn fault(workload: Cursor<'_>) -> Option<Fault> {
    let template = workload.path("spec.template");
    template.path("spec.containers").items().find(|container| container.at("image").exists())?;
    let written = template.path("metadata.labels");
    let labels = labels(written);
    let is_templated = written.text().is_some()
        || written
            .entries()
            .any(|(key, value)| is_unfilled(key) || written.at(key).exists() && value.text().is_none_or(is_unfilled));
    let is_open = |needed: &Requirement| needed.values.iter().chain([&needed.key]).any(|text| is_unfilled(text));
    let selector = selector(workload.path(PATH)).filter(|it| !is_templated && !it.0.iter().any(is_open))?;
    let unmet = selector.first_unmet(|key| labels.get(key))?;
    let key = &unmet.key;
    let found = labels.get(key).map_or_else(|| format!("no label {key}"), |value| format!("{key}={value}"));
    let fix =
        "Make spec.template.metadata.labels match the selector. Once the object exists, its selector cannot change.";
    Some(Fault::new(PATH, format!("its selector needs {unmet}, and its template has {found}"), fix))
}
