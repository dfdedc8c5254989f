use itertools::Itertools;

use super::Sum;
use crate::base::words::{count, list, pods};
use crate::base::{Confidence, Kind};
use crate::controllers::hpa::{Aim, Sample, Standing, Term, standing};
use crate::objects::hpa::{Ability, PodMetrics};
use crate::objects::{Pod, WorkloadStatus};
use crate::report::{Finding, Fix, rule};

rule! {
    /// Unready pods, or pods without metrics, damp the step.
    ///
    /// ## Why
    ///
    /// The status shows the usage of ready pods only. Before it scales up, the controller counts every other pod as
    /// idle; before it scales down, it counts pods without a sample as fully used. So the count can stand still
    /// beside a reading that is far off target.
    ///
    /// ## Example
    ///
    /// ```text
    /// 2 ready pods at 100% and 2 pending at 0% make 50%, which is the target: the count stays at 4
    /// ```
    ///
    /// ## Fix
    ///
    /// It passes once the pods are ready and measured. If they stay pending or unready, that is the problem to solve.
    pub static UNREADY_PODS = "hpa-unready-pods", Info;
}

/// Any request will do: the status gives one percentage for all pods.
const REQUEST: i64 = 100;

/// For a count that differs from the plain sum, where no window or limit was at work.
pub fn check(sum: &Sum<'_>) -> Option<Finding> {
    let leader = sum.leader().filter(|leader| leader.proposal.replicas != sum.count() && sum.is_whole())?;
    let standings = sum.autoscaler.pods.iter().map(|pod| standing_of(sum, leader, pod)).collect_vec();
    let number = |wanted| standings.iter().filter(|standing| **standing == wanted).count();
    // A table shows the count from before the last rescale, so the unready pods may be those that it has just added.
    let has_more_pods = i32::try_from(standings.len() - number(Standing::Ignored)).is_ok_and(|pods| pods > sum.current);
    if sum.desired.is_none() && has_more_pods {
        return None;
    }
    let (unready, missing) = (number(Standing::Unready), number(Standing::Missing));
    let is_reproduced = damped(sum, leader, &standings) == Some(sum.count());
    let is_unhindered = sum.autoscaler.ability() == Some(&Ability::Ready);

    let (who, confidence) = if unready + missing > 0 && is_reproduced {
        let groups =
            [(unready, "not ready"), (missing, "without metrics")].into_iter().filter(|(number, _)| *number > 0);
        let confidence = if sum.desired.is_some() { Confidence::Confirmed } else { Confidence::Likely };
        (list(groups.map(|(number, state)| format!("{} {state}", count(number, "pod")))), confidence)
    } else if is_unhindered {
        let status = sum.autoscaler.workloads.first().map(|workload| &workload.status);
        let lacks_pods = status.and_then(WorkloadStatus::serving).is_some_and(|ready| ready < sum.current);
        let confidence = if lacks_pods { Confidence::Likely } else { Confidence::Possible };
        ("pods that are new, unready or without metrics".to_owned(), confidence)
    } else {
        return None;
    };
    let perhaps = if confidence == Confidence::Possible { "perhaps " } else { "" };
    let is_up = leader.proposal.replicas > sum.count();
    let summary = format!(
        "{} is at {}, not the {} that its reading suggests, {perhaps}because of {who}.",
        sum.autoscaler.scaled(),
        pods(sum.count()),
        leader.proposal.replicas,
    );
    let how = match leader.gauge.aim {
        Aim::Value(_) => "The controller multiplies by the ready pods only.",
        _ if is_up => {
            "The reading is of ready pods only. Before it adds pods, the controller counts the others as idle."
        }
        _ => "The reading is of measured pods only. Before it removes pods, the controller counts the others as busy.",
    };
    let finding = sum.finding(&UNREADY_PODS, summary).at_most(confidence).fact("proposed", sum.count());
    Some(finding.say(how).show(sum.table_overruled()).fix(look_at_pods(sum)))
}

pub fn look_at_pods(sum: &Sum<'_>) -> Fix {
    Fix::new("Look at the pods.").labelled("To see them").run(sum.autoscaler.on_pods(&["get", "pods"]))
}

fn standing_of(sum: &Sum<'_>, leader: Term<'_>, pod: &Pod) -> Standing {
    let (autoscaler, metric) = (sum.autoscaler, leader.gauge.metric);
    let has_all_samples = metric.id.resource().is_some()
        && autoscaler.case.evidence.has_all(&Kind::PodMetrics, autoscaler.id.namespace());
    let sample = autoscaler.sample_of(pod);
    let value = (sample.is_some() || !has_all_samples).then_some(leader.gauge.reading);
    match leader.gauge.aim {
        Aim::Value(_) if pod.is_ready() != Some(true) => Standing::Unready,
        _ => {
            let window_start = sample.and_then(PodMetrics::window_start);
            standing(pod, value, metric.id.resource() == Some("cpu"), window_start, autoscaler.case.clock.now)
        }
    }
}

fn damped(sum: &Sum<'_>, Term { gauge, .. }: Term<'_>, standings: &[Standing]) -> Option<i32> {
    let proposal = match gauge.aim {
        Aim::Share(_) => return None,
        Aim::Value(_) => {
            let ready = standings.iter().filter(|standing| matches!(standing, Standing::Ready(_))).count();
            gauge.aim.propose_for_value(gauge.reading, ready.try_into().ok()?, sum.current, sum.tolerance)
        }
        Aim::Utilization(_) | Aim::Average(_) => {
            let samples = standings.iter().map(|&standing| Sample { standing, request: REQUEST }).collect_vec();
            gauge.aim.propose_for_pods(&samples, sum.current, sum.tolerance)?
        }
    };
    Some(proposal.replicas)
}
