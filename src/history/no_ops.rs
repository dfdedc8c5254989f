//! A write may have asked for what already was, though the log does not show it: it has no body, or the write that
//! came before went to another API server. Its user must not get the blame.

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::{Attempt, Caught, Cause, Change, LAG, LEAD, Miss, PROMPTLY, snapshot, writers};
use crate::base::time::Basis;
use crate::base::{Kind, Moment, Source};
use crate::evidence::Family;
use crate::objects::Verb;

/// Takes the writes that changed nothing out of `changes`.
pub fn take(family: &Family<'_>, changes: &mut Vec<Change>) -> Vec<Attempt> {
    let has_late_write = changes.iter().tuple_windows().any(|(before, write)| comes_late(before, write));
    if !has_late_write && !changes.iter().any(is_bodiless) {
        return Vec::new();
    }
    let reactions = Reactions::of(family);
    let observed_after = |write: &Change| {
        let (workload, count) = family.observed_count()?;
        snapshot::may_show_result(family, workload, write).then_some(count)
    };
    let mut attempts = Vec::new();
    let mut rest = std::mem::take(changes).into_iter().peekable();
    while let Some(write) = rest.next() {
        let before = changes.last();
        let count_after = rest.peek().map_or_else(|| observed_after(&write), |next| next.from);
        let unchanged_count = before.and_then(|before| before.to).filter(|count| Some(*count) == count_after);
        // A downscaler reads a whole namespace first, so may be overtaken.
        let is_no_op = (!write.cause.writes_only_changes() || write.cause == Cause::Downscaler)
            && before.is_some_and(|before| {
                comes_late(before, &write)
                    || (is_bodiless(&write) && (unchanged_count.is_some() || reactions.skip(before, &write)))
            });
        match (write.time, write.evidence.first()) {
            (Some(time), Some(origin)) if is_no_op => attempts.push(Attempt {
                request: Caught { time: time.at, actor: write.actor.clone(), origin: origin.clone() },
                asked_for: write.to.or(unchanged_count),
                miss: Miss::AlreadyThere,
            }),
            _ => changes.push(write),
        }
    }
    attempts
}

/// An audited write whose count no source shows.
fn is_bodiless(change: &Change) -> bool {
    change.to.is_none() && change.cause != Cause::Created && change.is_audited()
}

/// Whether the count had already become what an audited write asked for, and nothing answered that write.
fn comes_late(before: &Change, write: &Change) -> bool {
    let [record] = write.evidence.as_slice() else { return false };
    let is_unaudited = !before.is_audited() && !before.may_be_creation();
    let is_same_count = write.to.is_some() && write.to == before.to && write.cause != Cause::Created;
    // Two sources have two clocks, so only a wide gap orders their records.
    let is_earlier = |(effect, asked): (Moment, Moment)| {
        let is_one_clock = before.evidence.iter().any(|origin| origin.source == record.source);
        effect.basis == Basis::Dated && (is_one_clock || !effect.is_near(asked, LAG))
    };
    write.is_audited() && is_unaudited && is_same_count && before.time.zip(write.time).is_some_and(is_earlier)
}

/// A Deployment's controller answers every new count by writing to a ReplicaSet.
struct Reactions {
    times: Vec<Timestamp>,
    log_end: Option<Timestamp>,
}

impl Reactions {
    fn of(family: &Family<'_>) -> Self {
        let writes = family.replica_set_writes().filter(|_| family.root.kind == Kind::Deployment);
        let reactions = writes.filter(|write| write.verb != Verb::Delete && writers::is_follower(write));
        Self {
            times: reactions.map(|write| write.time).sorted().collect(),
            log_end: family.evidence.end_of(Source::AuditLog),
        }
    }

    /// Whether the controller, which answered the write before at once, let this one pass while the log ran on.
    fn skip(&self, before: &Change, write: &Change) -> bool {
        let is_logged = write.time.zip(self.log_end).is_some_and(|(time, end)| end.duration_since(time.at) > PROMPTLY);
        is_logged && self.follows(before, PROMPTLY) && !self.follows(write, LAG)
    }

    fn follows(&self, change: &Change, within: SignedDuration) -> bool {
        change.time.is_some_and(|time| {
            let next = self.times.get(self.times.partition_point(|reaction| *reaction < time.shifted(-LEAD).at));
            next.is_some_and(|next| next.duration_since(time.at) <= within)
        })
    }
}
