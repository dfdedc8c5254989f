//! Scheduled scalers of every vendor.

mod bounds;
mod cancelled;
mod exclusions;
mod failed;
mod fight;
mod oversized;
mod schedule;
mod skipped;
mod spent;
mod stopped;
mod target;
mod time_zone;
mod timetable;

use bounds::REWRITES_BOUNDS;
use failed::JOB_FAILED;
use fight::FIGHTS_HPA;
use schedule::{SCHEDULE_INVALID, UNKNOWN_VENDOR};
use skipped::SCALE_SKIPPED;
use spent::JOB_SPENT;
pub use stopped::CONTROLLER_STOPPED;
use target::TARGET_NOT_FOUND;
use time_zone::TIME_ZONE;

use itertools::Itertools;
use serde_json::json;

use crate::base::{Confidence, Kind, Moment, ObjectRef, Origin};
use crate::controllers::cron::{Dialect, Schedule, is_spent, schedule_of};
use crate::history::Cause;
use crate::history::others::{Zone, messages};
use crate::history::writers::Writer;
use crate::objects::FieldOwner;
use crate::objects::hpa::Hpa;
use crate::objects::writers::{CronHpa, Job, JobOutcome, Vendor, WriterMessage};
use crate::report::{Fix, Mode, Rule, Severity, changes};
use crate::rules::{Case, Diagnosis, hpa};

pub static RULES: &[&Rule] = &[
    &FIGHTS_HPA,
    &TARGET_NOT_FOUND,
    &SCHEDULE_INVALID,
    &TIME_ZONE,
    &CONTROLLER_STOPPED,
    &JOB_FAILED,
    &JOB_SPENT,
    &SCALE_SKIPPED,
    &REWRITES_BOUNDS,
    &UNKNOWN_VENDOR,
];

pub fn check(case: &Case<'_>, out: &mut Diagnosis) {
    let scalers = case.family.ids().filter_map(|id| Scaler::of(case, id)).collect_vec();
    let mut in_doubt = Vec::new();
    for scaler in &scalers {
        let stopped = stopped::check(scaler);
        in_doubt.extend(stopped.is_some().then_some(scaler.id));
        out.findings.extend(stopped);
        out.findings.extend(target::check(scaler));
        out.findings.extend(failed::check(scaler));
        out.findings.extend(schedule::check(scaler));
        out.findings.extend(fight::check(scaler));
        out.findings.extend(bounds::check(scaler));
        out.findings.extend(oversized::check(scaler));
        out.findings.extend(spent::check(scaler));
        out.findings.extend(skipped::check(scaler));
        out.findings.extend(time_zone::check(scaler));
        if case.mode == Mode::Explain
            && case.history.changes.iter().any(|change| change.actor.via.as_ref() == Some(scaler.id))
        {
            time_zone::mark_as_told(scaler, &mut out.findings);
        }
    }
    if scalers.is_empty() {
        out.findings.extend(fight::in_history(case));
        out.findings.extend(bounds::in_audit_log(case));
    }
    let is_unanswered = scalers.len() == 1 && super::is_unanswered(case, out);
    for scaler in scalers.iter().filter(|scaler| is_unanswered || case.asked.contains(scaler.id)) {
        if let Some(statement) = timetable::of(scaler, in_doubt.contains(&scaler.id)) {
            time_zone::mark_as_told(scaler, &mut out.findings);
            set_rest_aside(case, out);
            super::show_with_answer(case, out, statement);
        }
    }
}

/// Who asks about a scheduled scaler wants to hear of its jobs before an HPA that is merely at rest.
fn set_rest_aside(case: &Case<'_>, out: &mut Diagnosis) {
    let at_rest = [&hpa::AT_MIN_REPLICAS, &hpa::HOLDING_STEADY];
    for finding in out.findings.iter_mut().filter(|finding| at_rest.contains(&finding.rule)) {
        if case.mode == Mode::Explain && finding.severity == Severity::Info {
            finding.is_aside = true;
        }
    }
}

/// The entries of managedFields that own `minReplicas`.
fn owners_of_minimum(hpa: &Hpa) -> impl Iterator<Item = &FieldOwner> {
    hpa.bound_owners.iter().filter(|owner| owner.owns_min).map(|owner| &owner.entry)
}

fn is_scheduled(writer: Option<&Writer>) -> bool {
    writer.is_some_and(|writer| writer.cause == Cause::CronHpa)
}

/// Sets by hand the floor that a job was meant to set.
fn hold_at(size: i32, hpa: &Hpa) -> Fix {
    // The API server refuses a minimum above the maximum.
    let (bounds, lasts) = if hpa.maximum().is_some_and(|max| max < size) {
        (json!({"minReplicas": size, "maxReplicas": size}), "This raises maxReplicas too, for good. The minimum lasts")
    } else {
        (json!({"minReplicas": size}), "That lasts")
    };
    let or_apply = if hpa.applied_bounds.is_some() { ", or the HPA's manifest is applied again" } else { "" };
    super::patch(format!("Hold it at {size} or more."), &hpa.meta, &json!({"spec": bounds}))
        .labelled("To hold it")
        .caution(format!("{lasts} until a job with a smaller size runs{or_apply}."))
}

/// A scheduled scaler, as far as it was seen: the object, its runs, or both.
struct Scaler<'a> {
    case: &'a Case<'a>,
    id: &'a ObjectRef,
    object: Option<&'a CronHpa>,
    zone: Option<Zone>,
    /// Oldest first.
    runs: Vec<Run<'a>>,
}

#[derive(Clone, Copy)]
struct Run<'a> {
    job: Option<&'a str>,
    outcome: &'a JobOutcome,
    time: Option<Moment>,
    origin: &'a Origin,
    /// Whether the object's status holds it as its job's last.
    is_last_of_job: bool,
}

impl<'a> Scaler<'a> {
    fn of(case: &'a Case<'a>, id: &'a ObjectRef) -> Option<Self> {
        let object = case.evidence.get::<CronHpa>(id);
        let stated = object.iter().flat_map(|object| &object.jobs).filter_map(|job| {
            let status = job.status.as_ref()?;
            let outcome = status.outcome.as_ref()?;
            Some(Run { job: Some(&job.name), outcome, time: status.time, origin: &status.origin, is_last_of_job: true })
        });
        let stated = stated.collect_vec();
        let told = messages(case.evidence.events_of(id)).filter_map(|(event, message)| match message {
            WriterMessage::Job { job, outcome } if stated.iter().all(|run| run.outcome != outcome) => Some(Run {
                job: job.as_deref(),
                outcome,
                time: event.last,
                origin: &event.origin,
                is_last_of_job: false,
            }),
            _ => None,
        });
        let runs = told.chain(stated.iter().copied()).sorted_by_key(|run| run.time.map(|time| time.at));
        let runs = runs.filter(|_| case.mode != Mode::Lint).collect_vec();
        let zone = object.map(|object| Zone::of(case.evidence, object));
        (object.is_some() || !runs.is_empty()).then_some(Self { case, id, object, zone, runs })
    }

    /// `CronHPA office-hours`. The controller's log names only the target.
    fn name(&self) -> String {
        if self.id.kind.is_scalable() { "a CronHPA".to_owned() } else { changes::named(self.id) }
    }

    /// `Job sale-up of CronHPA office-hours`
    fn job_name(&self, job: Option<&str>) -> String {
        job.map_or_else(|| format!("A job of {}", self.name()), |job| format!("Job {job} of {}", self.name()))
    }

    /// `shop/web`, or words for it where nothing names it.
    fn workload(&self) -> String {
        let root = &self.case.family.root;
        match self.object.and_then(|object| object.distant_target.as_ref()) {
            Some(target) => target.to_string(),
            None if root == self.id && !root.kind.is_scalable() => "its target".to_owned(),
            None => root.to_string(),
        }
    }

    fn target(&self) -> Option<ObjectRef> {
        self.object.and_then(|object| object.target.as_ref()).map(|target| target.id(self.id))
    }

    /// The HPA that it targets, where that was seen.
    fn hpa(&self) -> Option<&'a Hpa> {
        let parent = self.case.evidence.parent_of(self.id).filter(|parent| parent.kind == Kind::Hpa)?;
        self.case.evidence.get(parent)
    }

    fn jobs(&self) -> impl Iterator<Item = &'a Job> + Clone + use<'a> {
        self.object.into_iter().flat_map(|object| &object.jobs).filter(|job| !job.is_disabled)
    }

    /// The jobs of other scalers with the same target. People often scale up with one and down with another.
    fn peers_jobs(&self) -> impl Iterator<Item = &'a Job> {
        let target = self.target();
        let is_peer = move |other: &&CronHpa| {
            other.meta.id != *self.id && other.target.as_ref().map(|target| target.id(self.id)) == target
        };
        let of_peers = self.case.family.all::<CronHpa>().filter(is_peer).flat_map(|peer| &peer.jobs);
        of_peers.filter(|job| !job.is_disabled)
    }

    /// Whether another scaler's job has run on its target since its own last run.
    fn is_overtaken(&self) -> bool {
        let own = self.runs.last().and_then(|run| run.time).map(|time| time.at);
        self.peers_jobs().filter_map(|job| job.last_run()?.1.time).any(|run| Some(run.at) > own)
    }

    fn dialect(&self) -> Option<Dialect> {
        Dialect::of(self.object?.vendor)
    }

    fn schedule(&self, job: &Job) -> Option<Schedule> {
        schedule_of(self.object?, job)
    }

    fn is_spent(&self, job: &Job) -> bool {
        self.schedule(job).is_some_and(|schedule| is_spent(job, &schedule))
    }

    fn vendor(&self) -> Vendor {
        let by_events = || Vendor::by_events(&self.id.kind, self.runs.iter().any(|run| run.job.is_some()));
        self.object.map_or_else(by_events, |object| object.vendor)
    }

    fn is_alibaba(&self) -> bool {
        self.vendor() == Vendor::Alibaba
    }

    /// Only Alibaba's controller is known from its source; the others, from their manuals.
    fn certainty(&self) -> Confidence {
        if self.is_alibaba() { Confidence::Confirmed } else { Confidence::Likely }
    }

    /// `That was at 03:10:00 UTC, 5m ago.`
    fn that_was(&self, time: Option<Moment>) -> Option<String> {
        time.map(|time| format!("That was {}.", self.case.clock.when(time)))
    }
}
