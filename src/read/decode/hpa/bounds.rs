//! Traces of who set `minReplicas` and `maxReplicas`.

use crate::base::Origin;
use crate::base::tree::Cursor;
use crate::objects::hpa::{AppliedBounds, BoundOwner, DEFAULT_MINIMUM};
use crate::objects::{LAST_APPLIED, Meta};
use crate::read::decode::meta::AppliedCounts;
use crate::read::decode::workload::field_owner;

pub fn applied(document: Cursor<'_>, meta: &Meta) -> Option<AppliedBounds> {
    let annotation = document.path("metadata.annotations").at(LAST_APPLIED);
    let AppliedCounts { min_replicas: min, max_replicas: max, .. } = AppliedCounts::of(annotation)?;
    let excerpt = format!(
        "last-applied-configuration has minReplicas: {}, maxReplicas: {}",
        min.unwrap_or(DEFAULT_MINIMUM),
        max?
    );
    Some(AppliedBounds { min, max, origin: Origin::new(&meta.origin.source, annotation.line(), &excerpt) })
}

pub fn owners(document: Cursor<'_>, meta: &Meta) -> Vec<BoundOwner> {
    let owner = |entry: Cursor<'_>| {
        let owns = |field| entry.at("fieldsV1").at("f:spec").at(field).exists();
        let (owns_min, owns_max) = (owns("f:minReplicas"), owns("f:maxReplicas"));
        let fields = match (owns_min, owns_max) {
            (true, true) => "minReplicas and maxReplicas",
            (true, false) => "minReplicas",
            (false, true) => "maxReplicas",
            (false, false) => return None,
        };
        let mut entry = field_owner(entry, meta)?;
        entry.origin = entry.origin.saying(&format!("managedFields: {} owns {fields}", entry.manager));
        Some(BoundOwner { entry, owns_min, owns_max })
    };
    document.path("metadata.managedFields").items().filter_map(owner).collect()
}
