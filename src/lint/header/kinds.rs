//! Whether a cluster can tell which object is meant, by its kind, API version and name.

use super::Fault;
use crate::base::Kind;
use crate::objects::group_of;
use crate::rules::manifest::removal;

/// The built-in kinds that bear on scaling.
const CHECKED: [Kind; 8] = [
    Kind::Deployment,
    Kind::StatefulSet,
    Kind::DaemonSet,
    Kind::ReplicaSet,
    Kind::ReplicationController,
    Kind::Pod,
    Kind::Hpa,
    Kind::Pdb,
];

pub const NO_KIND: &str = "object";

/// The API server knows a kind only by its exact name.
fn checked(kind: &str) -> Option<Kind> {
    CHECKED.into_iter().find(|known| known.as_str() == kind)
}

pub fn current_version(kind: &str) -> Option<&'static str> {
    checked(kind)?.api_version()
}

pub fn has_selector(kind: &str) -> bool {
    checked(kind).is_some_and(|kind| kind.keeps_pods())
}

/// Each kind, with each version that it is served in.
fn served() -> impl Iterator<Item = (Kind, &'static str)> {
    let current = CHECKED.into_iter().filter_map(|kind| kind.api_version().map(|version| (kind, version)));
    current.chain([(Kind::Hpa, "autoscaling/v1")])
}

pub fn fault(kind: &str, version: Option<&str>, has_name: bool) -> Option<Fault> {
    let was_served = |version| {
        served().any(|known| (known.0.as_str(), known.1) == (kind, version))
            || removal(&Kind::new(kind), version).is_some()
    };
    let no_such_kind = |version| format!("{version} has no such kind");
    Some(match (current_version(kind), version) {
        (None, Some(version)) if kind == NO_KIND && is_misspelt(kind, version) => {
            Fault::new("apiVersion", "it has no kind", "Add kind.")
        }
        (None, Some(version)) if is_misspelt(kind, version) => {
            let is_of_other_group = |known: &Kind| known.api_version().map(group_of) != Some(group_of(version));
            let meant = CHECKED.iter().min_by_key(|known| {
                let edits = strsim::levenshtein(known.as_str(), kind);
                // A slip of the hand says more than the group, which may be wrong too.
                (edits > 2, is_of_other_group(known), edits)
            })?;
            Fault::new("kind", no_such_kind(version), format!("Write kind: {meant}, if that was meant."))
        }
        (Some(current), None) if has_name => {
            Fault::new("kind", "it has no apiVersion", format!("Add apiVersion: {current}."))
        }
        (Some(current), Some(version)) if !was_served(version) => {
            Fault::new("apiVersion", no_such_kind(version), format!("Write apiVersion: {current}."))
        }
        (Some(_), Some(_)) if !has_name => Fault::new("kind", "it has no name", "Add metadata.name."),
        _ => return None,
    })
}

/// With a spec, the groups `apps` and `autoscaling` have no other kinds.
fn is_misspelt(kind: &str, version: &str) -> bool {
    version.starts_with("apps/") || (version.starts_with("autoscaling/") && kind != "Scale")
}
