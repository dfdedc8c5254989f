//! A maximum that a quota has no room for.

use super::room::tightest_quota;
use super::templates;
use crate::base::{Confidence, Kind, words};
use crate::objects::hpa::Hpa;
use crate::report::{Finding, rule};
use crate::rules::Case;
use crate::rules::together::together;

rule! {
    /// A quota cannot hold `maxReplicas` pods.
    ///
    /// ## Why
    ///
    /// The HPA knows nothing of quotas. At the peak it raises the count, the extra pods are refused, and the HPA shows
    /// no fault.
    ///
    /// ## Example
    ///
    /// ```text
    /// maxReplicas: 20, 500m of CPU a pod, and a quota of requests.cpu: 4, which holds 8
    /// ```
    ///
    /// ## Fix
    ///
    /// Raise the quota, with room for a rollout's extra pods, or lower `maxReplicas` to what fits.
    pub static MAX_UNREACHABLE = "hpa-max-unreachable", Warning;
}

pub fn check(case: &Case<'_>, hpa: &Hpa) -> Option<Finding> {
    let (max, workload) = (hpa.maximum()?, &case.family.root);
    let spec = templates(case).next().filter(|_| workload.kind != Kind::DaemonSet)?;
    let room = tightest_quota(case, spec).filter(|room| room.pods < max)?;
    let (quota, fits) = (&room.quota.meta, words::pods(room.pods));
    let summary =
        format!("{workload} cannot reach its maximum of {max}: ResourceQuota {} has room for {fits}.", quota.id.name);
    let finding = MAX_UNREACHABLE
        .finding(&hpa.meta.id, summary)
        .at_most(together(spec.meta, quota))
        .at_most(if room.counts_others() { Confidence::Likely } else { Confidence::Confirmed })
        .related([workload, &quota.id])
        .fact("max", max)
        .fact("fits", room.pods)
        .fact("resource", room.key)
        .cite(hpa.meta.cite("spec.maxReplicas"))
        .cite(room.origin())
        .cite(spec.meta.origin.clone())
        .say(room.sum())
        .fix(room.raise_for(max, "or lower maxReplicas"));
    Some(case.as_risk(finding))
}
