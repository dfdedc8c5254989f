//! Bounds that leave an HPA no room.

use crate::base::words;
use crate::objects::hpa::Hpa;
use crate::report::{Finding, Fix, rule};
use crate::rules::Case;

rule! {
    /// `minReplicas` equals `maxReplicas`, which leaves the HPA nothing to decide.
    ///
    /// ## Why
    ///
    /// The count stays put whatever the load, and the HPA undoes any other change to it. That is a fair way to freeze
    /// a workload, and easy to forget afterwards.
    ///
    /// ## Example
    ///
    /// ```yaml
    /// minReplicas: 3
    /// maxReplicas: 3
    /// ```
    ///
    /// ## Fix
    ///
    /// Raise `maxReplicas` if the workload should grow under load.
    pub static MIN_EQUALS_MAX = "hpa-min-equals-max", Info;
}

pub fn check(case: &Case<'_>, hpa: &Hpa) -> Option<Finding> {
    let (id, count) = (&hpa.meta.id, hpa.maximum().filter(|max| *max > 0 && hpa.minimum() == Some(*max))?);
    let summary = format!("HPA {id} holds {} whatever the load: minReplicas equals maxReplicas.", words::pods(count));
    let finding = MIN_EQUALS_MAX
        .finding(id, summary)
        .related([&case.family.root])
        .fact("replicas", count)
        .cite(hpa.meta.cite("spec.maxReplicas"))
        .fix(Fix::new("Raise maxReplicas if it should grow under load."));
    Some(finding)
}
