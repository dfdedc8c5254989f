//! Steps a model through time.

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::keda::Keda;
use super::meter::Meter;
use super::model::{Autoscaler, Model};
use super::schedules::{Effect, JobRun};
use crate::base::{Confidence, Moment, ObjectRef, words};
use crate::controllers::cron::{self, Window};
use crate::controllers::hpa::{Controller, Decision, Settings, Step};
use crate::controllers::keda;
use crate::history::writers::{self, Writer};
use crate::history::{Change, others};
use crate::objects::hpa::Limited;
use crate::report::Bounds;

#[derive(Debug, Default)]
pub struct Run {
    /// Those that differ from the one before.
    pub syncs: Vec<Sync>,
    pub changes: Vec<Change>,
    pub bounds: Vec<Bounds>,
    /// Each job's run, with the count that it left and the lowest that the HPA may then choose.
    pub jobs: Vec<Ran>,
}

#[derive(Clone, Debug)]
pub struct Sync {
    pub elapsed: SignedDuration,
    pub pods: i32,
    /// One for each meter, unless it fails.
    pub readings: Vec<Option<i64>>,
    pub decision: Decision,
}

#[derive(Clone, Debug)]
pub struct Ran {
    pub run: JobRun,
    pub floor: i32,
    /// How many changes there had been when it was done.
    pub changes: usize,
}

struct Stepper<'a> {
    model: &'a Model<'a>,
    now: Timestamp,
    replicas: i32,
    controller: Option<Controller>,
    windows: Vec<WindowState<'a>>,
    last_active: Timestamp,
    run: Run,
}

impl Run {
    pub fn of(model: &Model<'_>) -> Self {
        let windows = model.keda.iter().flat_map(|keda| &keda.windows);
        let mut stepper = Stepper {
            model,
            now: model.start,
            replicas: model.replicas,
            controller: model.autoscaler.as_ref().map(|autoscaler| Controller::new(autoscaler.settings.clone())),
            windows: windows.map(|window| WindowState::at(window, model.start)).collect(),
            last_active: model.start,
            run: Self::default(),
        };
        stepper.note_bounds();
        let mut jobs = model.jobs.iter().peekable();
        let syncs = std::iter::successors(Some(model.start), |time| time.checked_add(model.sync_period).ok());
        for time in syncs.take_while(|time| *time <= model.end) {
            while let Some(job) = jobs.next_if(|job| job.time <= time) {
                stepper.run_job(job);
            }
            stepper.now = time;
            model.keda.iter().for_each(|keda| stepper.poll(keda));
            model.autoscaler.iter().for_each(|autoscaler| stepper.sync(autoscaler));
        }
        stepper.run
    }

    /// When a load has run its course: a little after both its last value and the last sync that differed.
    pub fn end_under(&self, model: &Model<'_>, load: SignedDuration) -> Timestamp {
        let last = self.syncs.last().map_or(load, |last| last.elapsed.max(load));
        model.start.checked_add(last.saturating_add(model.sync_period)).map_or(model.end, |end| end.min(model.end))
    }

    /// `stay at 3 pods`, `range from 2 to 6 pods`.
    pub fn range(&self, start: i32) -> String {
        let counts = self.changes.iter().filter_map(|change| change.to).chain([start]);
        match counts.minmax().into_option().unwrap_or_default() {
            (low, high) if low == high => format!("stay at {}", words::pods(low)),
            (low, high) => format!("range from {low} to {}", words::pods(high)),
        }
    }
}

/// Whether one of KEDA's windows is open, and until when that holds.
struct WindowState<'a> {
    window: &'a Window,
    is_open: bool,
    until: Option<Timestamp>,
}

impl<'a> WindowState<'a> {
    fn at(window: &'a Window, time: Timestamp) -> Self {
        Self { window, is_open: window.is_open(time), until: window.next_change(time) }
    }
}

impl Stepper<'_> {
    fn elapsed(&self) -> SignedDuration {
        self.now.duration_since(self.model.start)
    }

    fn set(&mut self, to: i32, writer: &'static Writer, via: &ObjectRef, why: impl FnOnce() -> String) {
        if to == self.replicas {
            return;
        }
        let mut change = Change::new(&self.model.subject, Confidence::Likely, self.model.origin.clone());
        change.attribute(writer);
        change.actor.via = Some(via.clone());
        let time = Some(Moment { slack: SignedDuration::ZERO, ..Moment::dated(self.now) });
        self.run.changes.push(Change { time, from: Some(self.replicas), to: Some(to), why: Some(why()), ..change });
        self.replicas = to;
    }

    fn note_bounds(&mut self) {
        let Some(Controller { settings: Settings { min, max, .. }, .. }) = self.controller else { return };
        if self.run.bounds.last().is_none_or(|last| (last.min, last.max) != (min, max)) {
            let since = (!self.run.bounds.is_empty()).then_some(self.now);
            self.run.bounds.push(Bounds { subject: self.model.subject.clone(), since, min, max });
        }
    }

    fn run_job(&mut self, run: &JobRun) {
        self.now = run.time;
        let to = match (run.effect, self.controller.as_mut().map(|controller| &mut controller.settings)) {
            (Effect::Scale(size), _) => size,
            (Effect::SizeHpa(size), Some(settings)) => {
                let before = cron::Bounds { min: settings.min, max: settings.max, replicas: self.replicas };
                let after = cron::run_on_hpa(before, size).unwrap_or(before);
                (settings.min, settings.max) = (after.min, after.max);
                after.replicas
            }
            (Effect::BoundHpa { min, max }, Some(settings)) => {
                settings.min = min.unwrap_or(settings.min);
                settings.max = max.unwrap_or(settings.max).max(settings.min);
                self.replicas
            }
            _ => self.replicas,
        };
        self.set(to, &writers::OTHER_CRON_HPA, &run.scaler, || format!("job {}, {}", run.job, run.when));
        self.note_bounds();
        let floor = self.controller.as_ref().map_or(to, |controller| controller.settings.min.min(to));
        self.run.jobs.push(Ran { run: run.clone(), floor, changes: self.run.changes.len() });
    }

    fn poll(&mut self, keda: &Keda) {
        for state in self.windows.iter_mut().filter(|state| state.until.is_some_and(|until| until <= self.now)) {
            *state = WindowState::at(state.window, self.now);
        }
        let meters = self.model.autoscaler.as_ref().map_or(&[][..], |autoscaler| &autoscaler.meters);
        let has_work = meters.iter().any(|meter| meter.is_polled() && meter.total_at(self.elapsed()) > 0);
        let is_active = has_work || self.windows.iter().any(|state| state.is_open);
        if is_active {
            self.last_active = self.now;
        } else if meters.iter().any(Meter::is_failing_trigger) {
            // A trigger that fails is not known to be idle.
            return;
        }
        let idle_for = (!is_active).then(|| self.now.duration_since(self.last_active));
        if let Some((to, step)) = keda::poll(&keda.object, self.replicas, idle_for) {
            self.set(to, &writers::KEDA, &keda.id, || others::why_keda(&step));
        }
    }

    fn sync(&mut self, autoscaler: &Autoscaler<'_>) {
        let (elapsed, pods) = (self.elapsed(), self.replicas);
        let Some(controller) = &mut self.controller else { return };
        let tolerance = controller.settings.tolerance;
        let measured: Vec<_> = autoscaler.meters.iter().map(|meter| meter.propose(elapsed, pods, tolerance)).collect();
        let scheduled = self.windows.iter().map(|state| if state.is_open { state.window.replicas } else { 0 });
        // The 0 stands for triggers that are idle, where there is nothing else to ask.
        let proposals: Vec<_> =
            measured.iter().map(|made| made.map(|made| made.replicas)).chain(scheduled.chain([0]).map(Some)).collect();
        let decision = controller.sync(self.now, pods, &proposals);

        let readings = measured.iter().map(|made| made.map(|made| made.reading)).collect();
        let sync = Sync { elapsed, pods, readings, decision };
        self.set(decision.replicas, &writers::HPA, &autoscaler.id, || sync.why(autoscaler));
        if self.run.syncs.last().is_none_or(|last| !last.is_like(&sync)) {
            self.run.syncs.push(sync);
        }
    }
}

impl Sync {
    /// The count that the metrics ask for.
    pub fn wants(&self) -> Option<i32> {
        match self.decision.step {
            Step::Computed { proposed, .. } => Some(proposed),
            _ => None,
        }
    }

    /// Not where a window only holds an old proposal above the maximum.
    pub fn is_at_maximum(&self) -> bool {
        matches!(self.decision.step, Step::Computed { limited: Limited::ByMaximum, .. })
            && self.wants() > Some(self.decision.replicas)
    }

    pub fn is_at_minimum(&self) -> bool {
        matches!(self.decision.step, Step::Computed { limited: Limited::ByMinimum, .. })
            && self.wants() < Some(self.decision.replicas)
    }

    fn is_like(&self, other: &Self) -> bool {
        (self.pods, &self.readings, self.decision) == (other.pods, &other.readings, other.decision)
    }

    fn why(&self, autoscaler: &Autoscaler<'_>) -> String {
        match self.decision.step {
            Step::Computed { limited: Limited::ByMinimum, .. } | Step::BelowMinimum => "its minimum".to_owned(),
            Step::Computed { leader, .. } => match (autoscaler.meters.get(leader), self.readings.get(leader)) {
                (Some(meter), Some(&Some(reading))) => meter.at(reading).to_string(),
                _ => "a cron window".to_owned(),
            },
            _ => "its maximum".to_owned(),
        }
    }
}
