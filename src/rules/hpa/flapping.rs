use itertools::Itertools;
use jiff::SignedDuration;

use super::Autoscaler;
use crate::base::time::span;
use crate::base::{Confidence, Moment};
use crate::history::Change;
use crate::objects::Message;
use crate::objects::hpa::{Direction, Hpa, HpaMessage, RescaleReason};
use crate::report::{Finding, Fix, rule};

rule! {
    /// The HPA reverses itself again and again.
    ///
    /// ## Why
    ///
    /// A load that comes in bursts, or pods that are busy while they start, make the metrics swing. If the scale-down
    /// window is shorter than the swing, the count follows it, and pods are stopped just before they are needed.
    ///
    /// ## Example
    ///
    /// ```text
    /// 10:00  2 → 6     10:06  6 → 2     10:10  2 → 6     10:16  6 → 2
    /// ```
    ///
    /// ## Fix
    ///
    /// Make `behavior.scaleDown.stabilizationWindowSeconds` longer than the swing, or raise `minReplicas`.
    pub static FLAPPING = "hpa-flapping", Warning;
}

const REVERSALS: u32 = 3;
/// A slower rhythm is the load's own.
const LONGEST_LEG: SignedDuration = SignedDuration::from_mins(20);
const LONGEST_WINDOW: SignedDuration = SignedDuration::from_hours(1);

struct Bout<'a> {
    changes: Vec<&'a Change>,
    reversals: u32,
    start: Moment,
    end: Moment,
}

impl Bout<'_> {
    fn length(&self) -> SignedDuration {
        self.end.at.duration_since(self.start.at)
    }
}

pub fn check(autoscaler: &Autoscaler<'_>) -> Option<Finding> {
    let case = autoscaler.case;
    let is_own = |change: &Change| change.may_be_by_hpa(autoscaler.id);
    let rescales = case.history.rescales().collect_vec();
    let is_close = |a: &&Change, b: &&Change| {
        let gap = a.time.zip(b.start()).map(|(before, after)| after.at.duration_since(before.at));
        is_own(a) && is_own(b) && gap.is_some_and(|gap| gap <= LONGEST_LEG)
    };
    // Where another writer had a hand in it, the HPA was only answering.
    let is_alone = |bout: &Bout<'_>| {
        let overlaps = |other: &&Change| {
            other.time.is_some_and(|last| last.at > bout.start.at)
                && other.start().is_some_and(|first| first.at < bout.end.at)
        };
        !rescales.iter().filter(|other| !is_own(other)).any(overlaps)
    };
    let mut bouts = rescales.chunk_by(is_close).rev().filter_map(bout);
    let bout = bouts.find(|bout| is_alone(bout) && has_gone_both_ways(autoscaler, bout))?;

    let (low, high) = bout.changes.iter().filter_map(|change| change.to).minmax().into_option()?;
    let summary = format!(
        "{} keeps reversing itself between {low} and {high} pods: {}{} times in {}.",
        autoscaler.named(),
        if bout.changes.iter().any(|change| change.count > 1) { "at least " } else { "" },
        bout.reversals,
        span(bout.length()),
    );
    let is_recent = bout.end.age(case.clock.now) <= LONGEST_WINDOW;
    Some(
        autoscaler
            .finding(&FLAPPING, summary)
            .at_most(bout.changes.iter().map(|change| change.confidence).min().unwrap_or(Confidence::Possible))
            .active(is_recent)
            .fact("reversals", bout.reversals)
            .say(format!("The HPA made each of these changes. The last turn was {}.", case.clock.when(bout.end)))
            .cite_all(bout.changes.iter().rev().take(4).rev().filter_map(|change| change.evidence.first()))
            .fix(fix(autoscaler, &bout)),
    )
}

/// Rises to 4 and to 8 that both repeat look like turns, but a writer that was not seen may have made every fall.
fn has_gone_both_ways(autoscaler: &Autoscaler<'_>, bout: &Bout<'_>) -> bool {
    let stated = reasons(autoscaler, bout).filter_map(|(_, reason)| match reason {
        RescaleReason::AboveTarget(_) | RescaleReason::BelowMinimum => Some(true),
        RescaleReason::AllBelowTarget | RescaleReason::AboveMaximum => Some(false),
        RescaleReason::Blank | RescaleReason::Unstated => None,
    });
    let mut stated = stated.peekable();
    match stated.peek() {
        Some(_) => !stated.all_equal(),
        None => !bout.changes.iter().filter_map(|change| change.is_up()).all_equal(),
    }
}

/// Each count that the HPA says it set during the bout, and why.
fn reasons<'a>(autoscaler: &Autoscaler<'a>, bout: &Bout<'_>) -> impl Iterator<Item = (i32, &'a RescaleReason)> {
    let (start, end) = (bout.start.earliest(), bout.end.latest());
    let events = autoscaler.case.evidence.events_of(autoscaler.id).iter();
    let during = events.filter(move |event| event.last.is_some_and(|last| (start..=end).contains(&last.at)));
    during.filter_map(|event| match &event.message {
        Message::Hpa(HpaMessage::Rescaled { to, reason, .. }) => Some((*to, reason)),
        _ => None,
    })
}

fn fix(autoscaler: &Autoscaler<'_>, bout: &Bout<'_>) -> Fix {
    let min = autoscaler.hpa.as_ref().and_then(Hpa::minimum);
    let undercuts = reasons(autoscaler, bout).any(|(to, why)| *why == RescaleReason::AllBelowTarget && Some(to) < min);
    if undercuts && reasons(autoscaler, bout).any(|(_, why)| *why == RescaleReason::BelowMinimum) {
        return Fix::new(
            "It goes below its own minReplicas, and waiting longer would not help. Look for what keeps moving that bound. \
             If nothing does, it is a fault of old controllers such as 1.7: upgrade.",
        );
    }
    let window = autoscaler.pacing().window(Direction::Down);
    let cycle = bout.length() / i32::try_from(bout.reversals).unwrap_or(i32::MAX) * 2;
    let longer = SignedDuration::from_mins(cycle.max(window).as_mins() / 5 * 5 + 5).min(LONGEST_WINDOW);
    let fix =
        autoscaler.set_window(format!("Make it wait {} before it scales down.", span(longer)), Direction::Down, longer);
    fix.caution("It then keeps the pods of a peak for that long.")
}

fn bout<'a>(changes: &[&'a Change]) -> Option<Bout<'a>> {
    let counts = changes.first()?.from.into_iter().chain(changes.iter().filter_map(|change| change.to));
    let steps = counts.dedup().tuple_windows().map(|(from, to)| to > from);
    let listed = u32::try_from(steps.dedup().count().saturating_sub(1)).unwrap_or(u32::MAX);
    // To reach a count again it had to leave it, so two counts that both repeat took turns.
    let repeated = changes.iter().filter(|change| change.count > 1).unique_by(|change| change.to);
    let second_most = repeated.map(|change| change.count).k_largest(2).nth(1);
    let reversals = listed.max(second_most.map_or(0, |count| (count - 1).saturating_mul(2)));

    let start = changes.iter().filter_map(|change| change.start()).min()?;
    let end = changes.iter().filter_map(|change| change.time).max()?;
    let bout = (reversals >= REVERSALS).then(|| Bout { changes: changes.to_vec(), reversals, start, end })?;
    (bout.length().as_secs() / i64::from(reversals) <= LONGEST_LEG.as_secs()).then_some(bout)
}
