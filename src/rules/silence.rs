//! Which findings the user does not want to hear of.

use super::Question;
use crate::evidence::Evidence;
use crate::objects::Meta;
use crate::report::Finding;

pub const IGNORE_ANNOTATION: &str = "whyscale/ignore";

pub fn is_ignored(finding: &Finding, evidence: &Evidence, question: &Question) -> bool {
    let objects = finding.objects().flat_map(|id| evidence.objects_named(id));
    question.ignored.contains(&finding.rule)
        || objects.flat_map(|object| ignored_by(object.meta())).any(|name| name == finding.rule.name)
}

/// The rules that an object's annotation names, as they are written.
pub fn ignored_by(meta: &Meta) -> impl Iterator<Item = &str> {
    ignored_in(meta.annotations.get(IGNORE_ANNOTATION))
}

/// The same, from the annotation's text.
pub fn ignored_in(annotation: Option<&str>) -> impl Iterator<Item = &str> {
    annotation.into_iter().flat_map(|names| names.split(',')).map(str::trim).filter(|name| !name.is_empty())
}
