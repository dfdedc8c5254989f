//! Bounds that leave an HPA no room, or more than it can use.

use super::room::tightest_quota;
use super::{as_risk, templates, together};
use crate::base::{Confidence, Kind, words};
use crate::objects::hpa::Hpa;
use crate::report::{Finding, Fix, rule};
use crate::rules::{Case, Diagnosis};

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

pub fn check(case: &Case<'_>, out: &mut Diagnosis) {
    for hpa in case.family.all::<Hpa>() {
        out.findings.extend(frozen(case, hpa));
        out.findings.extend(unreachable(case, hpa));
    }
}

fn frozen(case: &Case<'_>, hpa: &Hpa) -> Option<Finding> {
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

fn unreachable(case: &Case<'_>, hpa: &Hpa) -> Option<Finding> {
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
    Some(as_risk(case, finding))
}
