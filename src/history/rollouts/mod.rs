//! Tells a change of the desired count from a step of a rollout. Both read "Scaled down replica set … to 0".
//!
//! `tracks` puts each source's resizes in order, and `lives` parts them where the workload was created again. `sets`
//! works out which ReplicaSets had pods when, so that `judge` can call each resize a change or a step, and `doubts` say
//! what else a change may have been, by its `pods` and by whether it is in the `opening` of the records. `midway` then
//! looks for changes among the steps, and `oddities` for signs of one.

mod doubts;
mod judge;
mod lives;
mod midway;
mod oddities;
mod opening;
mod pods;
mod sets;
mod tracks;

use jiff::SignedDuration;

use self::judge::Judge;
pub use self::opening::doubt_opening;
pub use self::tracks::Resize;
use self::tracks::TrackKind;
use super::{Change, Sighting, are_near, precedes};
use crate::base::{Confidence, Origin};
use crate::evidence::Family;

/// How soon a Deployment puts back a ReplicaSet that someone else has scaled.
const AT_ONCE: SignedDuration = SignedDuration::from_secs(1);
/// A rolling update moves its two ReplicaSets in turn, within one or two syncs.
const ONE_SYNC: SignedDuration = SignedDuration::from_secs(3);
/// The default progress deadline: how long a rollout is taken to last when its end was not seen.
pub const ONE_ROLLOUT: SignedDuration = SignedDuration::from_mins(10);

#[derive(Debug, Default)]
pub struct Sorted {
    /// One list for each source.
    pub count_changes: Vec<Vec<Sighting>>,
    /// From a source that shows them only indirectly.
    pub count_hints: Vec<Sighting>,
    /// Worked out from the steps of rollouts, for each source.
    pub changes_midway: Vec<Vec<Sighting>>,
    /// From the source that shows the most.
    pub rollout_steps: Vec<Resize>,
    /// The records of first resizes, where nothing shows how the ReplicaSet came by its size before.
    pub openings: Vec<Origin>,
}

pub fn sort_out(family: &Family<'_>) -> Sorted {
    let (mut sorted, mut openings) = (Sorted::default(), Vec::new());
    for track in tracks::of(family).into_iter().filter(|track| !track.resizes.is_empty()) {
        let (mut changes, mut steps) = (Vec::new(), Vec::new());
        for life in lives::split(family, &track.resizes) {
            let verdicts = Judge::new(family, life, track.kind).run();
            changes.extend(verdicts.changes);
            steps.extend(verdicts.steps);
            sorted.changes_midway.push(verdicts.changes_midway);
        }
        if track.kind == TrackKind::Indirect {
            doubts::doubt_blips(family, &mut changes);
            sorted.count_hints = changes;
        } else {
            let first = &track.resizes[0];
            let opens = |change: &&Sighting| change.origin == first.origin && !opening::is_plain_scale(family, first);
            openings.extend(changes.first().filter(opens).cloned());
            sorted.count_changes.push(changes);
        }
        if steps.len() > sorted.rollout_steps.len() {
            sorted.rollout_steps = steps;
        }
    }
    // The ReplicaSet's own log would show it having been scaled just before.
    let is_logged = |to| sorted.count_hints.iter().any(|hint| hint.to == to && hint.confidence == Confidence::Likely);
    sorted.openings = openings.into_iter().filter(|first| !is_logged(first.to)).map(|first| first.origin).collect();
    sorted
}

/// To 0 and back with a new template looks like a Recreate rollout, until the audit log shows the two writes.
pub fn without_audited(mut steps: Vec<Resize>, changes: &[Change]) -> Vec<Resize> {
    let audited = changes.iter().filter(|change| change.is_audited());
    let at_zero = audited.filter(|change| change.to == Some(0) || change.from == Some(0));
    let writes: Vec<_> = at_zero.filter_map(|change| change.time.zip(change.to)).collect();
    steps.retain(|step| {
        let Some(time) = step.time else { return true };
        let start = writes.partition_point(|(written, _)| precedes(*written, time, ONE_SYNC));
        !writes[start..].iter().take_while(|(written, _)| written.is_near(time, ONE_SYNC)).any(|(_, to)| *to == step.to)
    });
    steps
}

impl Resize {
    /// Whether it may give a ReplicaSet its first pods.
    pub fn may_fill(&self) -> bool {
        self.is_up == Some(true) && self.from.unwrap_or(0) == 0
    }

    fn had_pods(&self) -> bool {
        self.from.map_or(self.is_up != Some(true), |from| from > 0)
    }

    /// A change of the count that this resize shows.
    fn sighting(&self, from: Option<i32>, to: i32, confidence: Confidence) -> Sighting {
        Sighting { confidence, ..Sighting::at(self.time, from, to, self.origin.clone()) }
    }
}
