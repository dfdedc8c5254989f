//! What happened: merges sightings into changes, and attributes each to a writer.
//!
//! Audited writes are the spine, as they alone are exact. Autoscalers' own accounts attach to it next, then the
//! effects that controllers report, and last the workload as it stands.

mod audit;
mod change;
pub mod creation;
pub mod deletion;
mod exact_times;
mod hpa;
mod merge;
mod no_ops;
pub mod observed;
mod order;
pub mod others;
mod owners;
mod pods;
mod rollouts;
mod sighting;
mod snapshot;
mod ties;
mod unsure;
pub mod writers;

pub use audit::{Attempt, Caught, Miss};
pub use change::{Actor, Cause, Change, moves};
pub use order::{precedes, precedes_on_one_clock};
pub use rollouts::{ONE_ROLLOUT, Resize};
pub use sighting::Sighting;
pub use snapshot::Current;

use jiff::SignedDuration;

use self::order::{are_comparable, are_near, coincide, precedes_comparably};
use crate::base::{Moment, Window};
use crate::evidence::Family;
use crate::objects::Write;

/// How long before a write is answered a controller may act on it.
const LEAD: SignedDuration = SignedDuration::from_millis(500);
/// How soon a healthy controller acts on a write.
const PROMPTLY: SignedDuration = SignedDuration::from_secs(2);
/// How long a busy one may take.
const LAG: SignedDuration = SignedDuration::from_secs(30);

#[derive(Debug, Default)]
pub struct History {
    /// Oldest first.
    pub changes: Vec<Change>,
    /// The latest count that any source shows.
    pub current: Option<Current>,
    /// Audited requests for a count that changed nothing.
    pub attempts: Vec<Attempt>,
    /// Audited deletions of the workload.
    pub deletions: Vec<Caught>,
    /// ReplicaSets resized by a rollout, while the desired count stood still.
    pub rollout_steps: Vec<Resize>,
    /// `--since` or `--until` hides the change that led to the current count.
    pub ends_outside_window: bool,
}

impl History {
    pub fn of(family: &Family<'_>) -> Self {
        let spine = audit::spine(family);
        let resizes = rollouts::sort_out(family);

        // What changed, from the surest source to the weakest.
        let mut merger = merge::Merger::new(&family.root, spine.changes);
        merger.add_effects(observed::sightings(family));
        merger.add_accounts(hpa::sightings(family).into_iter().chain(others::sightings(family)).collect());
        resizes.count_changes.into_iter().for_each(|effects| merger.add_effects(effects));
        merger.add_hints(resizes.count_hints);
        resizes.changes_midway.into_iter().for_each(|sums| merger.add_net_changes(sums));
        merger.add_hints(pods::sightings(family));
        let mut changes = merger.finish();

        // What only the whole sequence and the objects show.
        creation::mark(family, &mut changes);
        observed::reconcile(family, &mut changes);
        let mut attempts = spine.attempts;
        attempts.extend(no_ops::take(family, &mut changes));
        attempts.sort_by_key(|attempt| attempt.request.time);
        let current = snapshot::reconcile(family, &mut changes, spine.last_seen, &resizes.rollout_steps);
        creation::doubt_at_first_generation(family, &mut changes);

        exact_times::take(family, &mut changes);
        attribute(family, &mut changes, &spine.unsure);
        rollouts::doubt_opening(family, &mut changes, &resizes.openings);
        let rollout_steps = rollouts::without_audited(resizes.rollout_steps, &changes);
        changes.shrink_to_fit();
        Self { changes, current, attempts, deletions: spine.deletions, rollout_steps, ends_outside_window: false }
    }

    /// Drops what lies outside the window. What has no time may lie inside, and stays.
    pub fn within(mut self, window: Window) -> Self {
        let overlaps = |first: Option<Moment>, last: Option<Moment>| {
            window.since.zip(last).is_none_or(|(since, last)| last.at >= since)
                && window.until.zip(first).is_none_or(|(until, first)| first.at <= until)
        };
        let is_inside = |change: &Change| overlaps(change.start(), change.latest.or(change.time));
        self.ends_outside_window = self.changes.last().is_some_and(|last| !is_inside(last));
        self.changes.retain(is_inside);
        self.rollout_steps.retain(|step| overlaps(step.time, step.time));
        self.attempts.retain(|attempt| window.contains(attempt.request.time));
        self.deletions.retain(|deletion| window.contains(deletion.time));
        self
    }

    /// Changes other than creation.
    pub fn rescales(&self) -> impl DoubleEndedIterator<Item = &Change> + Clone {
        self.changes.iter().filter(|change| change.cause != Cause::Created)
    }

    /// Whether nothing happened but, perhaps, the creation.
    pub fn is_uneventful(&self) -> bool {
        self.rescales().all(Change::is_opening)
    }

    /// Those that cannot be the creation either.
    pub fn sure_rescales(&self) -> impl DoubleEndedIterator<Item = &Change> {
        self.rescales().filter(|change| !change.may_be_creation())
    }

    /// The latest count that any source shows.
    pub fn count(&self) -> Option<i32> {
        self.current.as_ref().map(|now| now.count)
    }
}

/// Who made each change, and why.
fn attribute(family: &Family<'_>, changes: &mut Vec<Change>, unsure_writes: &[&Write]) {
    unsure::name_writers(changes, unsure_writes);
    hpa::explain(family, changes);
    others::explain(family, changes);
    // Labels and annotations are today's, so they are suspects only for the latest change without a writer.
    if let Some(unknown) =
        changes.iter_mut().rfind(|change| change.cause == Cause::Unknown && !change.may_be_creation())
    {
        unknown.suspects = others::suspects(family, unknown);
    }
}
