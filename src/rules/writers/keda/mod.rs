//! KEDA's ScaledObjects. Fixes go to the ScaledObject, since KEDA reverts any edit of its HPA.

mod failing;
mod fallback;
mod inactive;
mod no_status;
mod paused;
mod scaled_job;
mod settings;
mod spec;
mod unseen;

use failing::TRIGGER_FAILING;
use fallback::FALLBACK;
use inactive::INACTIVE;
use no_status::NO_STATUS;
pub use paused::PAUSED;

use itertools::Itertools;

use crate::base::{Kind, ObjectRef};
use crate::history::others::{came_after, messages};
use crate::history::{Cause, Change};
use crate::objects::Event;
use crate::objects::writers::{KedaMessage, ScaledObject, WriterMessage};
use crate::report::{Mode, Rule, changes};
use crate::rules::{Case, Diagnosis, hpa};

pub static RULES: &[&Rule] = &[&PAUSED, &TRIGGER_FAILING, &FALLBACK, &INACTIVE, &NO_STATUS];

pub fn check(case: &Case<'_>, out: &mut Diagnosis) {
    if case.family.root.kind == Kind::ScaledJob {
        return scaled_job::check(case, out);
    }
    unseen::check(case, out);
    for id in case.family.ids_of(Kind::ScaledObject) {
        let keda = Keda::of(case, id);
        let (paused, faults) = (paused::check(&keda), spec::check(&keda));
        // Without a target, KEDA never gets as far as a trigger.
        let has_target = faults.iter().all(|fault| *fault.rule != hpa::TARGET_NOT_FOUND);
        let failing = if has_target { failing::check(&keda) } else { Vec::new() };
        let is_stopped = !has_target || paused.iter().chain(&failing).any(|finding| !finding.is_over());
        let inactive = inactive::check(&keda).filter(|_| !is_stopped);
        let has_shown_triggers = inactive.is_some();
        if inactive.is_some() {
            inactive::drop_guesses_at_zero(case, out);
        }
        out.findings.extend(paused.into_iter().chain(failing).chain(inactive).chain(faults));
        out.findings.extend(no_status::check(&keda));
        let is_wanted = case.asked.contains(id) || keda.held_by_window().is_some() || super::is_unanswered(case, out);
        if let Some(statement) = keda.settings().filter(|_| is_wanted && !has_shown_triggers) {
            super::show_with_answer(case, out, statement);
        }
    }
}

/// A ScaledObject, as far as it was seen: the object, its events and log lines, or both.
struct Keda<'a> {
    case: &'a Case<'a>,
    id: &'a ObjectRef,
    object: Option<&'a ScaledObject>,
    /// Oldest first, and none from before a deletion.
    said: Vec<(&'a Event, &'a KedaMessage)>,
}

impl<'a> Keda<'a> {
    fn of(case: &'a Case<'a>, id: &'a ObjectRef) -> Self {
        let said = messages(case.evidence.events_of(id)).filter_map(|(event, message)| match message {
            WriterMessage::Keda(message) if case.mode != Mode::Lint => Some((event, message)),
            _ => None,
        });
        let said = said.collect_vec();
        let said = said.rsplit(|(_, message)| **message == KedaMessage::Deleted).next().unwrap_or_default().to_vec();
        Self { case, id, object: case.evidence.get(id), said }
    }

    /// The object, where its status tells how things stand.
    fn observed(&self) -> Option<&'a ScaledObject> {
        self.object.filter(|object| !object.conditions.is_empty() && self.case.mode != Mode::Lint)
    }

    fn name(&self) -> String {
        changes::named(self.id)
    }

    /// `shop/web`, or words for it where nothing names it.
    fn workload(&self) -> String {
        let root = &self.case.family.root;
        if root == self.id { "its target".to_owned() } else { root.to_string() }
    }

    fn count(&self) -> Option<i32> {
        self.case.history.count()
    }

    /// The last change, if it was to 0 and cannot be KEDA's.
    fn stopped_by_another(&self) -> Option<&'a Change> {
        let last = self.case.history.rescales().next_back();
        last.filter(|last| last.to == Some(0) && !self.may_have_made(last))
    }

    fn may_have_made(&self, change: &Change) -> bool {
        change.cause == Cause::Keda || change.cause == Cause::Unknown && !self.came_after(change)
    }

    fn came_after(&self, change: &Change) -> bool {
        came_after(self.case.evidence, self.id, change)
    }

    fn last_said<T>(&self, pick: impl Fn(&'a KedaMessage) -> Option<T>) -> Option<(&'a Event, T)> {
        self.said.iter().rev().find_map(|(event, message)| Some((*event, pick(message)?)))
    }

    fn has_said_since(&self, earlier: &Event, is_meant: fn(&KedaMessage) -> bool) -> bool {
        let time = |event: &Event| event.last.map(|time| time.at);
        self.said.iter().any(|(event, message)| is_meant(message) && time(event) > time(earlier))
    }
}
