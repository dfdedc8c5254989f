//! Marks the findings that another one explains, so that no problem is told twice.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::node;
use crate::base::Kind;
use crate::report::{Finding, Rule};

/// Findings about a pending pod and about its workload explain each other, through an object that both name.
pub fn mark_related<'a>(causes: impl Iterator<Item = &'a Finding>, symptoms: &mut [Finding]) {
    let links = links(causes).flat_map(|(cause, symptom)| {
        // A budget may hold an unready pod for another reason, so only the workload links those.
        let ids = cause.objects().filter(move |id| *symptom != node::POD_PDB || id.kind != Kind::Pod);
        ids.map(move |id| ((id, symptom.name), cause.rule))
    });
    let causes: HashMap<_, _> = links.collect();
    for finding in symptoms {
        let cause = finding.objects().find_map(|id| causes.get(&(id, finding.rule.name)).copied());
        finding.explained_by = finding.explained_by.or(cause);
    }
}

/// Each finding, with each rule that it explains.
fn links<'a>(causes: impl Iterator<Item = &'a Finding>) -> impl Iterator<Item = (&'a Finding, &'static Rule)> {
    causes.flat_map(|cause| cause.explains.iter().map(move |symptom| (cause, *symptom)))
}

/// Among the findings about one family.
pub fn mark(findings: &mut [Finding]) {
    let standing = findings.iter().filter(|finding| finding.stands());
    let links = links(standing).map(|(cause, symptom)| (symptom.name, cause.rule)).collect_vec();
    let causes: HashMap<_, _> = links.into_iter().rev().collect();
    let left: HashSet<_> = findings.iter().map(|finding| finding.rule.name).collect();
    for finding in findings {
        // Nothing may hide behind a cause that was silenced.
        let stated = finding.explained_by.filter(|cause| left.contains(cause.name));
        finding.explained_by = stated.or(causes.get(finding.rule.name).copied());
    }
}
