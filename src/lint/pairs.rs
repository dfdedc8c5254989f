//! Whether two files that a finding pairs are applied together. One repository may hold many unrelated projects.

use std::path::Path;

use foldhash::HashMap;
use itertools::Itertools;

use super::file::{File, Paths};
use super::kustomize::{Builders, Kustomize};
use crate::base::Confidence;
use crate::report::Finding;

const BUILT_APART: &str = "No kustomization builds these files together, so this holds only if both are applied.";
const IN_TWO_FOLDERS: &str = "These files may be for different environments, so this holds only if both are applied.";
const FAR_APART: &str = "These files lie far apart, so this holds only if both are applied to one namespace.";

/// Drops the findings whose files go to different namespaces, and doubts those whose files may never meet.
pub fn weigh(findings: Vec<Finding>, files: &[File], kustomize: &Kustomize) -> Vec<Finding> {
    let paths = Paths::of(files);
    let cited = |finding: &Finding| paths.cited_by(finding);
    let paired = findings.iter().map(cited).filter(|paths| paths.len() > 1).flatten().unique();
    let builders: HashMap<_, _> = paired.map(|path| (path, kustomize.builders(path))).collect();
    let weighed = findings.into_iter().filter_map(|finding| {
        let paths = cited(&finding);
        let Some((first, others)) = paths.split_first() else { return Some(finding) };
        let mut pairs = others.iter().map(|other| [*first, *other].map(|path| (path, &builders[path])));
        if pairs.clone().any(|[(_, a), (_, b)]| are_in_different_namespaces(&finding, a, b)) {
            return None;
        }
        Some(match pairs.find_map(|pair| doubt(&finding, pair)) {
            Some(reason) => finding.at_most(Confidence::Possible).say(reason),
            None => finding,
        })
    });
    weighed.collect()
}

/// Where only one is given a namespace, the other may yet go there. That is one guess too many for what is a guess
/// already, such as that a quota in another folder applies.
fn are_in_different_namespaces(finding: &Finding, a: &Builders<'_>, b: &Builders<'_>) -> bool {
    let is_a_guess = finding.confidence == Confidence::Possible && finding.subject.namespace.is_none();
    a.namespaces.is_disjoint(&b.namespaces) && (is_a_guess || a.always_set_a_namespace() && b.always_set_a_namespace())
}

fn doubt(finding: &Finding, [(a, of_a), (b, of_b)]: [(&Path, &Builders<'_>); 2]) -> Option<&'static str> {
    if !of_a.folders.is_empty() && !of_b.folders.is_empty() {
        return of_a.folders.is_disjoint(&of_b.folders).then_some(BUILT_APART);
    }
    if finding.is_of_rivals && a.parent() != b.parent() {
        return Some(IN_TWO_FOLDERS);
    }
    let is_anywhere = finding.subject.namespace().is_none_or(|namespace| namespace == "default");
    (is_anywhere && lie_far_apart(a, b)).then_some(FAR_APART)
}

/// Each is two folders or more from where their paths part, and those folders have no name in common.
fn lie_far_apart(a: &Path, b: &Path) -> bool {
    let [a, b] = [a, b].map(|file| file.parent().unwrap_or(file));
    let shared = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let [a, b] = [a, b].map(|folder| folder.iter().skip(shared).collect_vec());
    a.len() >= 2 && b.len() >= 2 && !a.iter().any(|name| b.contains(name))
}
