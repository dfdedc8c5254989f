//! Which logs a question needs.

use itertools::Itertools;

use crate::base::{Kind, ObjectRef, Source};
use crate::evidence::{Evidence, Query};

/// Those that the evidence lacks, and the one object that they should be about.
pub fn wanted_logs(evidence: &Evidence, query: &Query) -> (Vec<Source>, Option<ObjectRef>) {
    // Only the log may know a workload that was deleted.
    let named = query
        .kind()
        .zip(query.name.as_ref())
        .map(|(kind, name)| ObjectRef::new(kind, query.namespace.as_deref(), name));
    let found = evidence.subjects(query).unwrap_or_default().into_iter().exactly_one().ok();
    let subject = found.filter(|_| named.is_some()).or(named);
    let has = |kind| match &subject {
        Some(subject) => evidence.family(subject).ids_of(kind).next().is_some(),
        None => !evidence.ids_of(&kind).is_empty(),
    };
    let wanted = [
        (Source::AuditLog, query.kind() != Some(Kind::Node)),
        (Source::ControllerLog, has(Kind::Hpa)),
        (Source::AutoscalerLog, evidence.has_all(&Kind::Node, None)),
    ];
    let lacking = wanted.into_iter().filter(|(source, is_wanted)| *is_wanted && !evidence.has_read(*source));
    (lacking.map(|(source, _)| source).collect(), subject)
}
