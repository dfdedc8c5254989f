//! One scheduled scaler under examination, with what the rules ask about it again and again.

use itertools::Itertools;
use serde_json::json;

use crate::base::{Confidence, Kind, Moment, ObjectRef, Origin};
use crate::controllers::cron::{Dialect, Schedule, is_spent_job, schedule_of};
use crate::history::Cause;
use crate::history::others::{Zone, messages};
use crate::history::writers::Writer;
use crate::objects::FieldOwner;
use crate::objects::hpa::Hpa;
use crate::objects::writers::{CronHpa, Job, JobOutcome, Vendor, WriterMessage};
use crate::report::{Fix, Mode, changes};
use crate::rules::Case;
use crate::rules::writers::patch;

/// A scheduled scaler, as far as it was seen: the object, its runs, or both.
pub struct Scaler<'a> {
    pub case: &'a Case<'a>,
    pub id: &'a ObjectRef,
    pub object: Option<&'a CronHpa>,
    pub zone: Option<Zone>,
    /// Oldest first.
    pub runs: Vec<Run<'a>>,
}

#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub job: Option<&'a str>,
    pub outcome: &'a JobOutcome,
    pub time: Option<Moment>,
    pub origin: &'a Origin,
    /// Whether the object's status holds it as its job's last.
    pub is_last_of_job: bool,
}

impl<'a> Scaler<'a> {
    pub fn of(case: &'a Case<'a>, id: &'a ObjectRef) -> Option<Self> {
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
    pub fn name(&self) -> String {
        if self.id.kind.is_scalable() { "a CronHPA".to_owned() } else { changes::named(self.id) }
    }

    /// `Job sale-up of CronHPA office-hours`
    pub fn job_name(&self, job: Option<&str>) -> String {
        job.map_or_else(|| format!("A job of {}", self.name()), |job| format!("Job {job} of {}", self.name()))
    }

    /// `shop/web`, or words for it where nothing names it.
    pub fn workload(&self) -> String {
        let root = &self.case.family.root;
        match self.object.and_then(|object| object.distant_target.as_ref()) {
            Some(target) => target.to_string(),
            None if root == self.id && !root.kind.is_scalable() => "its target".to_owned(),
            None => root.to_string(),
        }
    }

    pub fn target(&self) -> Option<ObjectRef> {
        self.object.and_then(|object| object.target.as_ref()).map(|target| target.id(self.id))
    }

    /// The HPA that it targets.
    pub fn hpa_id(&self) -> Option<&'a ObjectRef> {
        self.case.evidence.parent_of(self.id).filter(|parent| parent.kind == Kind::Hpa)
    }

    /// The same, where it was seen.
    pub fn hpa(&self) -> Option<&'a Hpa> {
        self.case.evidence.get(self.hpa_id()?)
    }

    pub fn jobs(&self) -> impl Iterator<Item = &'a Job> + Clone + use<'a> {
        self.object.into_iter().flat_map(CronHpa::enabled_jobs)
    }

    /// The jobs of other scalers with the same target. People often scale up with one and down with another.
    pub fn peers_jobs(&self) -> impl Iterator<Item = &'a Job> {
        let target = self.target();
        let is_peer = move |other: &&CronHpa| {
            other.meta.id != *self.id && other.target.as_ref().map(|target| target.id(self.id)) == target
        };
        self.case.family.all::<CronHpa>().filter(is_peer).flat_map(CronHpa::enabled_jobs)
    }

    /// Whether another scaler's job has run on its target since its own last run.
    pub fn is_overtaken(&self) -> bool {
        let own = self.runs.last().and_then(|run| run.time).map(|time| time.at);
        self.peers_jobs().filter_map(|job| job.last_run()?.1.time).any(|run| Some(run.at) > own)
    }

    pub fn dialect(&self) -> Option<Dialect> {
        Dialect::of(self.object?.vendor)
    }

    pub fn schedule(&self, job: &Job) -> Option<Schedule> {
        schedule_of(self.object?, job)
    }

    pub fn is_spent(&self, job: &Job) -> bool {
        self.object.is_some_and(|object| is_spent_job(object, job))
    }

    pub fn vendor(&self) -> Vendor {
        let by_events = || Vendor::by_events(&self.id.kind, self.runs.iter().any(|run| run.job.is_some()));
        self.object.map_or_else(by_events, |object| object.vendor)
    }

    pub fn is_alibaba(&self) -> bool {
        self.vendor() == Vendor::Alibaba
    }

    /// Only Alibaba's controller is known from its source; the others, from their manuals.
    pub fn certainty(&self) -> Confidence {
        if self.is_alibaba() { Confidence::Confirmed } else { Confidence::Likely }
    }
}

/// Sets by hand the floor that a job was meant to set.
pub fn hold_at(case: &Case<'_>, size: i32, hpa: &Hpa) -> Fix {
    // The API server refuses a minimum above the maximum.
    let (bounds, lasts) = if hpa.maximum().is_some_and(|max| max < size) {
        (json!({"minReplicas": size, "maxReplicas": size}), "This raises maxReplicas too, for good. The minimum lasts")
    } else {
        (json!({"minReplicas": size}), "That lasts")
    };
    let or_apply = if hpa.applied_bounds.is_some() { ", or the HPA's manifest is applied again" } else { "" };
    patch(case, format!("Hold it at {size} or more."), &hpa.meta, &json!({"spec": bounds}))
        .labelled("To hold it")
        .caution(format!("{lasts} until a job with a smaller size runs{or_apply}."))
}

/// The entries of managedFields that own `minReplicas`.
pub fn owners_of_minimum(hpa: &Hpa) -> impl Iterator<Item = &FieldOwner> {
    hpa.bound_owners.iter().filter(|owner| owner.owns_min).map(|owner| &owner.entry)
}

pub fn is_scheduled(writer: Option<&Writer>) -> bool {
    writer.is_some_and(|writer| writer.cause == Cause::CronHpa)
}
