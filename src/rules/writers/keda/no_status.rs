use jiff::SignedDuration;

use super::Keda;
use crate::base::{Confidence, shell};
use crate::objects::hpa::Hpa;
use crate::report::{Finding, Fix, Mode, rule};

rule! {
    /// KEDA has written no status on a ScaledObject, so nothing scales its target.
    ///
    /// ## Why
    ///
    /// The API server accepts a ScaledObject whether or not KEDA runs. KEDA writes its conditions within seconds, even
    /// for one that it refuses. With none, its operator is down, or `WATCH_NAMESPACE` leaves this namespace out.
    ///
    /// ## Example
    ///
    /// ```text
    /// NAME     SCALETARGETKIND   SCALETARGETNAME   MIN   MAX   READY   ACTIVE   AGE
    /// worker                     worker            1     10                     2d
    /// ```
    ///
    /// ## Fix
    ///
    /// Start the Deployment `keda-operator`, or add the namespace to its `WATCH_NAMESPACE`.
    pub static NO_STATUS = "keda-no-status", Warning;
}

/// Time enough for an operator to notice a new object.
const GRACE: SignedDuration = SignedDuration::from_mins(1);

pub fn check(keda: &Keda<'_>) -> Option<Finding> {
    let case = keda.case;
    let object = keda.object.filter(|object| object.is_unattended && case.mode != Mode::Lint)?;
    let is_new = case.age_of(object.meta.created).is_some_and(|age| age < GRACE);
    // Other traces of KEDA mean that the status was cut from what was saved.
    let has_traces = !keda.said.is_empty() || case.evidence.get::<Hpa>(&object.hpa).is_some();
    if is_new || has_traces {
        return None;
    }
    let summary = format!("KEDA has written no status on {}, so it is not scaling {}.", keda.name(), keda.workload());
    let operator = shell::kubectl(None, ["get", "deploy", "-A", "--field-selector=metadata.name=keda-operator"]);
    let finding = NO_STATUS
        .finding(keda.id, summary)
        .at_most(Confidence::Likely)
        .related([&case.family.root])
        .say("Its operator may be down, or may not watch this namespace.")
        .cite(object.meta.origin.clone());
    Some(finding.fix(Fix::new("See that the operator is ready, and what its WATCH_NAMESPACE says.").run(operator)))
}
