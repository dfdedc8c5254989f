//! Links symptoms to their causes again, once headers are checked and settings have silenced some findings.

use foldhash::HashMap;
use itertools::Itertools;

use super::file_of;
use crate::report::Finding;
use crate::rules::manifest::MANIFEST_INVALID;

/// A symptom can fail a build, so it gives way only to a cause that is still there to fail it too: one in its family,
/// or one in a field that it cites, such as a quota's.
pub fn link(findings: &mut [Finding]) {
    let (mut by_object, mut by_field) = (HashMap::<_, Vec<_>>::default(), HashMap::<_, Vec<_>>::default());
    for cause in findings.iter().filter(|finding| finding.stands() && !finding.explains.is_empty()) {
        cause.objects().for_each(|id| by_object.entry(id).or_default().push(cause));
        cause.evidence.iter().take(1).for_each(|field| by_field.entry(field).or_default().push(cause));
    }
    let cause_of = |symptom: &Finding| {
        // The rules did not see a fault in a header, so they could not link its symptoms.
        let is_header = |cause: &Finding| cause.rule == &MANIFEST_INVALID && file_of(cause) == file_of(symptom);
        let in_family = by_object.get(&symptom.subject).into_iter().flatten();
        let in_family = in_family.filter(|cause| symptom.explained_by.is_some() || is_header(cause));
        let cited = symptom.evidence.iter().skip(1).filter_map(|field| by_field.get(field));
        let mut causes = in_family.chain(cited.flatten());
        let cause = causes.find(|cause| cause.explains.contains(&symptom.rule) && cause.severity >= symptom.severity);
        cause.map(|cause| cause.rule)
    };
    let causes = findings.iter().map(cause_of).collect_vec();
    for (finding, cause) in findings.iter_mut().zip(causes) {
        finding.explained_by = cause;
    }
}
