//! What a scheduled scaler says of a job, in the wordings of every generation of the controller.

use crate::base::{Kind, Text, word_after};
use crate::objects::writers::{Failure, JobOutcome, WriterMessage};

pub fn parse(reason: &str, text: &str) -> Option<WriterMessage> {
    let (job, outcome) = match reason {
        // TKEStack borrows the HPA's reasons.
        "SuccessfulRescale" => (None, JobOutcome::Scaled { from: None, to: number_after(text, "New size:")? }),
        "FailedRescale" => (None, failed(None, number_after(text, "New size:"), Failure::Other, text)),
        "FailedGetScale" => (None, failed(None, None, Failure::TargetUnread, text)),
        _ => job_outcome(text)?,
    };
    Some(WriterMessage::Job { job, outcome })
}

/// An event's or a condition's message, with the job's name where it has one.
pub fn job_outcome(text: &str) -> Option<(Option<Text>, JobOutcome)> {
    if let Some((job, detail)) =
        text.strip_prefix("cron hpa job ").and_then(|rest| rest.split_once(" executed successfully"))
    {
        return Some((Some(job.into()), success(detail).unwrap_or(JobOutcome::Done)));
    }
    if text.starts_with("cron hpa failed to execute") {
        return Some((None, failure(text)));
    }
    if let Some(job) = text.strip_prefix("rerun out of date job:") {
        return Some((job.split_whitespace().next().map(Text::from), JobOutcome::Rerun));
    }
    let rest = ["Failed to update cron hpa job ", "Failed to create cron hpa job "]
        .iter()
        .find_map(|start| text.strip_prefix(start))?;
    let detail = rest.rsplit("because of ").next()?.into();
    Some((rest.split([',', ' ']).next().map(Text::from), JobOutcome::NotRegistered { detail }))
}

fn success(detail: &str) -> Option<JobOutcome> {
    if let Some((_, entry)) = detail.split_once("excludeDate (") {
        return Some(JobOutcome::Excluded { entry: entry.rsplit_once(')')?.0.into() });
    }
    let (current, size) = (number_after(detail, "current replicas:")?, number_after(detail, "desired replicas:")?);
    Some(match detail.split_once("Skip scale replicas because HPA ") {
        Some((_, hpa)) => JobOutcome::Skipped { hpa: hpa.split(' ').next()?.into(), current, size },
        None => JobOutcome::Scaled { from: Some(current), to: size },
    })
}

fn failure(text: &str) -> JobOutcome {
    let Some((attempt, cause)) = text.split_once(" after retrying ") else {
        return failed(None, None, Failure::Other, text);
    };
    let cause = cause.split_once("because of ").map_or(cause, |(_, cause)| cause);
    let size = attempt.rsplit(' ').next().and_then(|size| size.parse().ok());
    failed(attempted_target(attempt), size, failure_of(cause), cause)
}

/// `… to scale Deployment web in shop namespace`, or once `… to scale (namespace: shop;kind: Deployment;name: web)`.
fn attempted_target(attempt: &str) -> Option<(Kind, Text)> {
    let (_, target) = attempt.split_once("to scale ")?;
    let (kind, name) = match target.split_once("kind:") {
        Some((_, old)) => old.split_once(')')?.0.split_once(";name:")?,
        None => target.split_once(" in ")?.0.split_once(' ')?,
    };
    Some((Kind::new(kind.trim()), name.trim().into()))
}

fn failed(target: Option<(Kind, Text)>, size: Option<i32>, failure: Failure, detail: &str) -> JobOutcome {
    JobOutcome::Failed { target, size, failure, detail: detail.into() }
}

fn number_after(text: &str, label: &str) -> Option<i32> {
    word_after(text, label)?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

pub fn failure_of(cause: &str) -> Failure {
    let said = cause.to_ascii_lowercase();
    let starts = |start: &str| said.starts_with(start);
    let is_hpa_missing = starts("failed to get horizontalpodautoscaler ref") && said.contains("not found");

    if starts("failed to found source target horizontalpodautoscaler ") || starts("failed to get targetgroup") {
        Failure::WorkloadUnread
    } else if starts("failed to find source target") || starts("failed to found source target") || is_hpa_missing {
        Failure::TargetUnread
    } else if starts("failed to create mapping") || starts("failed to create create mapping") {
        Failure::UnknownKind
    } else {
        Failure::Other
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_success_says_what_was_done() {
        let skipped = JobOutcome::Skipped { hpa: "web".into(), current: 9, size: 8 };
        for (detail, outcome) in [
            ("current replicas:3, desired replicas:7.", JobOutcome::Scaled { from: Some(3), to: 7 }),
            ("current replicas:3, desired replicas:0", JobOutcome::Scaled { from: Some(3), to: 0 }),
            ("Skip scale replicas because HPA web current replicas:9 >= desired replicas:8.", skipped.clone()),
            ("Skip scale replicas because HPA web in namespace a current replicas:9 >= desired replicas:8.", skipped),
            (
                "skip scaling activity,because of excludeDate (* * * 15 11 *).",
                JobOutcome::Excluded { entry: "* * * 15 11 *".into() },
            ),
            ("", JobOutcome::Done),
        ] {
            let text = format!("cron hpa job up executed successfully. {detail}");
            assert_eq!(job_outcome(&text), Some((Some("up".into()), outcome)));
        }
    }

    #[test]
    fn a_failure_names_its_target_and_cause_in_both_generations() {
        let attempts = [
            ", because of failed to scale Deployment web in shop namespace to 7",
            ",because of failed to scale (namespace: shop;kind: Deployment;name: web) to 7",
            ",because of Failed to scale (namespace: shop;kind: Deployment;name: web) to 7",
        ];
        let causes = [
            ("failed to find source target Deployment web in shop namespace", Failure::TargetUnread),
            ("Failed to found source target web", Failure::TargetUnread),
            ("Failed to get HorizontalPodAutoscaler Ref,because of \"web\" not found", Failure::TargetUnread),
            ("Failed to get HorizontalPodAutoscaler Ref,because of timeout", Failure::Other),
            (
                "failed to found source target HorizontalPodAutoscaler web in shop namespace, err is x",
                Failure::WorkloadUnread,
            ),
            ("Failed to get TargetGroup of HPA web in namespace shop ,because of x", Failure::WorkloadUnread),
            ("Failed to create create mapping,because of no matches for kind", Failure::UnknownKind),
            ("failed to scale Deployment web in shop namespace to 7, because of denied", Failure::Other),
        ];
        for (attempt, (cause, failure)) in itertools::iproduct!(attempts, causes) {
            let text =
                format!("cron hpa failed to execute{attempt} after retrying 4 times and exit,because of {cause}");
            let expected = failed(Some((Kind::Deployment, "web".into())), Some(7), failure, cause);
            assert_eq!(job_outcome(&text), Some((None, expected)));
        }
    }

    #[test]
    fn a_refused_job_and_a_lost_status_are_no_failed_runs() {
        let text = "Failed to update cron hpa job up,because of Failed to add job to cronExecutor,because of Empty spec string";
        let refused = JobOutcome::NotRegistered { detail: "Empty spec string".into() };
        assert_eq!(job_outcome(text), Some((Some("up".into()), refused)));
        assert_eq!(job_outcome("Failed to update cronhpa status: conflict"), None);
    }
}
