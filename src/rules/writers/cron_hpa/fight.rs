use itertools::Itertools;
use jiff::SignedDuration;
use serde_json::json;

use super::Scaler;
use crate::base::{Confidence, Kind, ObjectRef, time};
use crate::history::others::is_through_hpa;
use crate::history::{Cause, Change};
use crate::objects::hpa::Hpa;
use crate::objects::writers::{CronHpa, JobOutcome, Vendor};
use crate::report::{Finding, Fix, Mode, Severity, changes, rule};
use crate::rules::writers::{patch, reference, text};
use crate::rules::{Case, hpa, workload};

rule! {
    /// A CronHPA and an HPA both write to one workload.
    ///
    /// ## Why
    ///
    /// A job is one write at one instant, and nothing holds its count afterwards. The HPA knows nothing of it, and
    /// sets the count that its metrics ask for, often at its next sync.
    ///
    /// ## Example
    ///
    /// ```yaml
    /// kind: CronHorizontalPodAutoscaler
    /// spec:
    ///   scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}   # as the HPA's is
    /// ```
    ///
    /// ## Fix
    ///
    /// Aim the CronHPA at the HPA. A job then moves `minReplicas`, which holds the count until the next job.
    pub static FIGHTS_HPA = "cronhpa-fights-hpa", Warning;
}

pub fn check(scaler: &Scaler<'_>) -> Option<Finding> {
    let (case, root) = (scaler.case, &scaler.case.family.root);
    let Some(object) = scaler.object.filter(|object| object.target.is_some()) else {
        let aims_at_hpa = scaler.runs.iter().any(|run| matches!(run.outcome, JobOutcome::Skipped { .. }));
        return in_history(case).filter(|_| !aims_at_hpa);
    };
    if scaler.target().as_ref() != Some(root) || root.kind == Kind::Hpa {
        return None;
    }
    let rival = case.family.metric_autoscaler()?;
    let (seen, rival_name) = (case.evidence.objects_named(rival).next(), changes::named(rival));
    let summary =
        format!("{} and {rival_name} both scale {root}, so the HPA undoes what each job sets.", scaler.name());
    let finding = FIGHTS_HPA
        .finding(scaler.id, summary)
        .related([root, rival])
        .cite(object.cite_target())
        .cite_all(seen.map(|rival| &rival.meta().origin))
        .at_most(if seen.is_some() && object.vendor != Vendor::Unknown {
            Confidence::Confirmed
        } else {
            Confidence::Likely
        });
    if only_parks(scaler, case.evidence.get(rival)) {
        let summary =
            format!("{} only stops and starts {root}; {rival_name} sets its count in between.", scaler.name());
        return Some(Finding { summary, ..finding }.severity(Severity::Info).at_most(Confidence::Possible).aside());
    }
    let finding = with_last_round(finding, case).fix(aim_at(rival, object, scaler));
    // An HPA leaves a workload at 0 alone, so there the job is the whole answer.
    let is_stopped = case.history.count() == Some(0);
    Some(if is_stopped && case.mode == Mode::Explain { finding.aside() } else { finding })
}

/// An HPA leaves a workload at 0 alone, so jobs that set only 0 and its minimum work with it.
fn only_parks(scaler: &Scaler<'_>, hpa: Option<&Hpa>) -> bool {
    let mut sizes = scaler.jobs().filter_map(|job| job.size);
    sizes.clone().any(|size| size == 0) && sizes.all(|size| Some(size) <= hpa.and_then(Hpa::minimum))
}

/// Without the object: had the job aimed at the HPA, its minimum would have held the count until another job moved it.
pub fn in_history(case: &Case<'_>) -> Option<Finding> {
    const SOON: SignedDuration = SignedDuration::from_mins(20);
    let (job, undo) =
        last_round(case).filter(|(job, undo)| job.time.zip(undo.time).is_some_and(|(a, b)| a.is_near(b, SOON)))?;
    if is_through_hpa(&case.family) {
        return None;
    }
    let root = &case.family.root;
    let summary = format!(
        "{} and {} both scale {root}, so the HPA undoes what each job sets.",
        changes::who(job)?,
        changes::who(undo)?
    );
    let finding = FIGHTS_HPA.finding(job.actor.via.as_ref().unwrap_or(root), changes::as_sentence(&summary));
    let fix = Fix::new("Aim the CronHPA's scaleTargetRef at the HPA, not at the workload.");
    Some(with_last_round(finding, case).related([root]).at_most(Confidence::Likely).active(None).fix(fix))
}

/// The last job whose count the HPA then took back.
fn last_round<'a>(case: &'a Case<'_>) -> Option<(&'a Change, &'a Change)> {
    let rounds = case.history.changes.iter().tuple_windows();
    let undone = |(job, next): &(&Change, &Change)| {
        let is_reversed = if job.is_up() == Some(false) { next.to > job.to } else { next.to < job.to };
        job.cause == Cause::CronHpa && next.cause == Cause::Hpa && is_reversed
    };
    rounds.filter(undone).last()
}

fn with_last_round(finding: Finding, case: &Case<'_>) -> Finding {
    let told = |job: &Change| {
        let when = changes::when(job, case.clock).map(|when| format!(" {when}")).unwrap_or_default();
        Some(format!("A job set it to {}{when}.", job.to?))
    };
    let finding = finding.explains(&hpa::AT_MIN_REPLICAS).explains(&hpa::FLAPPING);
    let mut others =
        case.history.rescales().filter(|change| !matches!(change.cause, Cause::CronHpa | Cause::Hpa | Cause::Unknown));
    let finding = if others.next().is_none() || last_round(case).is_some() {
        finding.explains(&workload::REPLICA_FIGHT)
    } else {
        finding
    };
    let Some((job, undo)) = last_round(case) else {
        let job = case.history.changes.last().filter(|last| last.cause == Cause::CronHpa);
        let now = case
            .family
            .all::<Hpa>()
            .find_map(Hpa::synced_count)
            .filter(|now| job.is_some_and(|job| job.to != Some(*now)));
        let story = job.and_then(told).zip(now).map(|(job, now)| format!("{job} The HPA now shows {now}."));
        return finding
            .say(story.unwrap_or_else(|| "A job writes its count once, and nothing holds it there.".to_owned()));
    };
    let later = job
        .time
        .zip(undo.time)
        .filter(|(job, undo)| job.basis == undo.basis)
        .map(|(job, undo)| format!(", {} later", time::span(job.age(undo.at))));
    let story =
        told(job).zip(undo.to).map(|(job, to)| format!("{job} The HPA took it to {to}{}.", later.unwrap_or_default()));
    finding.show(text(story)).cite_all([job, undo].iter().filter_map(|change| change.evidence.first()))
}

fn aim_at(rival: &ObjectRef, object: &CronHpa, scaler: &Scaler<'_>) -> Fix {
    let (name, aim) = (&rival.name, format!("Aim it at HPA {}", rival.name));
    match object.vendor {
        _ if rival.kind == Kind::ScaledObject => {
            Fix::new(format!("Replace it with a cron trigger in ScaledObject {name}."))
        }
        Vendor::TkeStack => Fix::new("Delete one of the two: this controller cannot target an HPA."),
        Vendor::Unknown => Fix::new(format!("{aim}, if its vendor allows that; otherwise delete one of the two.")),
        Vendor::Tencent => Fix::new(format!("{aim}, and give each job minSize and maxSize in place of targetSize.")),
        _ if scaler.jobs().any(|job| job.size == Some(0)) => Fix::new(format!(
            "Keep here the job that stops it, and one that starts it at the HPA's minimum. Move larger sizes to a \
             second CronHPA that targets HPA {name}."
        ))
        .caution("Do not aim this one at the HPA: a job of size 0 would then fail."),
        Vendor::Alibaba | Vendor::Baidu | Vendor::Huawei => {
            let target = reference(rival);
            let fix = patch(
                scaler.case,
                format!("{aim}, with kind: {}.", rival.kind),
                &object.meta,
                &json!({"spec": {"scaleTargetRef": target}}),
            )
            .caution(if scaler.is_alibaba() {
                "A job then moves the HPA's minReplicas, and only the HPA scales down."
            } else {
                "A job then moves the HPA's bounds: see the vendor's manual for how."
            });
            let spent = scaler.jobs().find(|job| scaler.is_spent(job));
            let again = spent.map(|job| format!("The run-once job {} will run again.", job.name));
            again.into_iter().fold(fix, Fix::caution)
        }
    }
}
