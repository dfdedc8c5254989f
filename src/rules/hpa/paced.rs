//! The count is on its way, and a window or a rate policy holds it back.

use itertools::Itertools;
use jiff::SignedDuration;
use serde_json::json;

use super::{Autoscaler, Sum};
use crate::base::time::span;
use crate::base::words::pods;
use crate::base::{Confidence, Known};
use crate::controllers::hpa::{Pace, SYNC_PERIOD};
use crate::objects::Condition;
use crate::objects::hpa::{Ability, Direction, HpaStatus, Limited, Policy, PolicyUnit, Selection};
use crate::report::{Block, Finding, rule};

rule! {
    /// A stabilization window holds the count.
    ///
    /// ## Why
    ///
    /// Before it scales down, the HPA takes the highest count that the metrics asked for in the last five minutes, or
    /// in `behavior.scaleDown.stabilizationWindowSeconds`. A new HPA, and every HPA after a restart of the controller,
    /// waits one whole window. A window for scaling up takes the lowest count in the same way.
    ///
    /// ## Example
    ///
    /// ```text
    /// AbleToScale  True  ScaleDownStabilized  recent recommendations were higher than current one, …
    /// ```
    ///
    /// ## Fix
    ///
    /// Wait, or shorten the window. A short one lets the count follow every dip.
    pub static STABILIZING = "hpa-stabilizing", Info;
}

rule! {
    /// A scaling policy, or the default limit, slows or forbids the step.
    ///
    /// ## Why
    ///
    /// `behavior` caps the pods added or removed in each period, and `selectPolicy: Disabled` forbids a direction
    /// altogether. Without `behavior`, one sync may at most double the count, or take it to 4.
    ///
    /// ## Example
    ///
    /// ```yaml
    /// behavior:
    ///   scaleUp:
    ///     policies:
    ///       - {type: Pods, value: 1, periodSeconds: 1800}
    /// ```
    ///
    /// ## Fix
    ///
    /// Wait, or loosen the policy.
    pub static RATE_LIMITED = "hpa-rate-limited", Info;
}

const SHORT_WINDOW: SignedDuration = SignedDuration::from_secs(60);
const PAUSE: &str = "Before Kubernetes 1.12, the HPA waits 3m after a rescale to grow again, and 5m to shrink.";

/// What the conditions say.
pub fn stated(sum: &Sum<'_>) -> Option<Finding> {
    let is_moot = sum.is_whole() && sum.wanted() == Some(sum.count());
    let mut brakes = brakes(sum.autoscaler, &sum.hpa.status);
    let (brake, condition) = brakes.find(|(brake, _)| !is_moot || matches!(brake, Brake::Policy(_)))?;
    let finding = match brake {
        Brake::Pause => pausing(sum)?,
        Brake::Policy(direction) | Brake::Forbidden(direction) => rate_limited(sum, direction),
        Brake::Window(direction) => stabilizing(sum, direction),
    };
    Some(finding.cite(condition.cite(&sum.hpa.meta)))
}

/// Without conditions, the gap between the sum and the count is all there is to go by.
pub fn suspected(sum: &Sum<'_>) -> Option<Finding> {
    let wanted = sum.wanted().filter(|wanted| *wanted != sum.count() && sum.autoscaler.ability().is_none())?;
    if sum.autoscaler.case.family.observed_count().is_some_and(|(_, count)| count == wanted) {
        return None;
    }
    let direction = Direction::of(sum.count(), wanted);
    if sum.autoscaler.pacing().forbids(direction) {
        return Some(rate_limited(sum, direction).at_most(Confidence::Likely));
    }
    let (rule, why) = match direction {
        Direction::Up => (&RATE_LIMITED, "it is about to grow, or a policy or unready pods slow it"),
        Direction::Down if !sum.is_whole() => {
            (&STABILIZING, "a metric that is not shown, or the stabilization window, may be why")
        }
        Direction::Down => (&STABILIZING, "most often the stabilization window is why"),
    };
    let summary = format!("{} needs {} and has {}: {why}.", sum.autoscaler.scaled(), pods(wanted), sum.count());
    let finding = sum.finding(rule, summary).at_most(Confidence::Possible).fact("proposed", sum.proposed());
    Some(finding.show(sum.table_bounded()).fix(sum.autoscaler.find_out()))
}

/// The sum, ending in `minimum 3, policy → 5`.
fn table_held_by(sum: &Sum<'_>, brake: &str) -> Option<Block> {
    sum.table_decided_by(&sum.bound().iter().map(String::as_str).chain([brake]).join(", "))
}

/// `needs 9 pods`, where the sum agrees with the controller on the direction.
fn need(sum: &Sum<'_>, direction: Direction) -> String {
    let agrees = |wanted: &i32| if direction == Direction::Up { *wanted > sum.count() } else { *wanted < sum.count() };
    let amount = match (sum.wanted().filter(agrees), direction) {
        (Some(0), _) => "no pod".to_owned(),
        (Some(wanted), _) if sum.hpa.minimum() == Some(wanted) => format!("only its minimum of {}", pods(wanted)),
        (Some(wanted), _) if sum.hpa.maximum() == Some(wanted) => format!("its maximum of {}", pods(wanted)),
        (Some(wanted), _) => pods(wanted),
        (None, Direction::Up) => "more pods".to_owned(),
        (None, Direction::Down) => "fewer pods".to_owned(),
    };
    format!("{} needs {amount}", sum.autoscaler.scaled())
}

fn pausing(sum: &Sum<'_>) -> Option<Finding> {
    let need = need(sum, Direction::of(sum.count(), sum.wanted()?));
    let summary = format!("{need}, and the pause after its last rescale holds it at {} for now.", sum.count());
    let finding = sum.finding(&STABILIZING, summary).fact("proposed", sum.proposed());
    Some(finding.say(PAUSE).show(table_held_by(sum, "pause")))
}

fn stabilizing(sum: &Sum<'_>, direction: Direction) -> Finding {
    let (window, count) = (sum.autoscaler.pacing().window(direction), sum.count());
    let is_stated = sum.hpa.behavior().and_then(|behavior| behavior.rules(direction)?.window_seconds).is_some();
    let extreme = if direction == Direction::Up { "lowest" } else { "highest" };
    let summary = format!("{}, and the scale-{direction} window holds it at {count} for now.", need(sum, direction));
    let finding = sum.finding(&STABILIZING, summary).fact("proposed", sum.proposed());
    if window.is_zero() {
        return finding.show(sum.table());
    }
    let length = span(window);
    let fix = (window > SHORT_WINDOW).then(|| {
        let summary = format!("Shorten the window to {}.", span(SHORT_WINDOW));
        let fix = sum.autoscaler.set_window(summary, direction, SHORT_WINDOW);
        fix.labelled("To wait less").caution("The count will then follow short swings of the load too.")
    });
    let is_unseen = sum.hpa.behavior.is_unknown() || sum.hpa.behavior().is_some_and(|behavior| behavior.is_partial);
    let (source, proviso) = match (is_stated, is_unseen) {
        (true, _) => ("", ""),
        (false, false) => (" (the default)", ""),
        (false, true) => (" by default; its own window was not seen", " and the window is the default"),
    };
    finding
        .fact("windowSeconds", window.as_secs())
        .say(format!("The HPA takes the {extreme} count that was needed in the last {length}{source}."))
        .show(table_held_by(sum, &format!("{extreme} in {length}")))
        .fixes(fix)
        .note("Next", format!("If the load stays as it is{proviso}, it moves within {length}."))
}

fn rate_limited(sum: &Sum<'_>, direction: Direction) -> Finding {
    let (pacing, count) = (sum.autoscaler.pacing(), sum.count());
    let field = format!("behavior.{}", direction.field());
    let written = sum.hpa.behavior().and_then(|behavior| behavior.rules(direction));
    // The API server fills in the policies, so where there are none they were cut from a paste.
    let has_policies = written.is_some_and(|rules| rules.policies.is_some());
    let is_forbidden = pacing.forbids(direction);
    let (pace, is_up) = (pacing.pace(direction), direction == Direction::Up);
    let limit = match (pace, &sum.hpa.behavior) {
        _ if is_forbidden => format!("{field} forbids scaling {direction}"),
        (Some(pace), _) if has_policies => format!("its policy allows {}", allowance(pace)),
        (None, Known::Absent) if is_up && sum.current == 1 => "one sync takes 1 pod to 4 at most".to_owned(),
        (None, Known::Absent) if is_up => "one sync may at most double it".to_owned(),
        _ => "a scaling policy slows it".to_owned(),
    };
    let summary = format!("{} and has {count}, because {limit}.", need(sum, direction));
    let is_slow = is_forbidden || pace.is_some_and(|pace| pace.longest_period() > SYNC_PERIOD);
    let defaults = json!({"behavior": {direction.field(): {"policies": null, "selectPolicy": null}}});
    let fix = is_slow.then(|| {
        let fix = sum.autoscaler.patch(format!("Restore the default policies of {field}."), &defaults);
        fix.labelled("To lift it").caution("Someone chose this limit, perhaps to protect what the pods call.")
    });
    let finding = sum.finding(&RATE_LIMITED, summary).fact("proposed", sum.proposed());
    finding.show(table_held_by(sum, "policy")).fixes(fix)
}

/// `1 pod in 30m`, `the larger of 4 pods in 15s and 100% in 15s`
fn allowance(pace: &Pace) -> String {
    let step = |policy: &Policy| {
        let size = if policy.unit == PolicyUnit::Percent { format!("{}%", policy.value) } else { pods(policy.value) };
        format!("{size} in {}", span(policy.period()))
    };
    let steps = pace.policies.iter().map(step).join(" and ");
    match (pace.policies.len(), &pace.selection) {
        (..=1, _) => steps,
        (_, Selection::Min) => format!("the smaller of {steps}"),
        _ => format!("the larger of {steps}"),
    }
}

#[derive(Clone, Copy)]
pub enum Brake {
    Pause,
    Policy(Direction),
    Window(Direction),
    /// A window, before a policy that allows no step at all.
    Forbidden(Direction),
}

/// What the conditions say holds the count back, the one that decides first.
pub fn brakes<'a>(autoscaler: &Autoscaler<'_>, status: &'a HpaStatus) -> impl Iterator<Item = (Brake, &'a Condition)> {
    let [ability, limited] =
        [status.ability.as_ref().map(|it| &it.condition), status.limited.as_ref().map(|it| &it.condition)];
    let pause = (autoscaler.ability() == Some(&Ability::Pausing)).then_some(Brake::Pause);
    let policy = match status.limited.as_ref().map(|it| it.meaning) {
        Some(Limited::ByRate(direction)) => Some(Brake::Policy(direction)),
        _ => None,
    };
    let window = match autoscaler.ability() {
        // The window comes first, but its end then changes nothing.
        Some(&Ability::Stabilized(direction)) if autoscaler.pacing().forbids(direction) => {
            Some(Brake::Forbidden(direction))
        }
        Some(&Ability::Stabilized(direction)) => Some(Brake::Window(direction)),
        _ => None,
    };
    [pause.zip(ability), policy.zip(limited), window.zip(ability)].into_iter().flatten()
}
