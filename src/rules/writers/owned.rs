use itertools::Itertools;
use jiff::Timestamp;
use serde_json::json;

use super::{patch, reference, text};
use crate::base::{Confidence, Kind, Moment, ObjectRef, may_be_same, time, words};
use crate::controllers::cron::{next_uptime, sleep_schedule};
use crate::history::others::{Downscaling, EXCLUDE, Keeper, Keeping, is_reversal, keepers};
use crate::history::{Cause, Change};
use crate::objects::Object;
use crate::report::{Finding, Fix, Mode, Severity, changes, rule};
use crate::rules::{Case, hpa, workload};

rule! {
    /// An operator, Rollout or downscaler owns the count, so a change made here will be undone.
    ///
    /// ## Why
    ///
    /// An operator copies the count from its own resource, a downscaler enforces its schedule every half minute, and
    /// Argo Rollouts and Flagger keep a Deployment at 0 on purpose. `kubectl scale` succeeds, and does not last.
    ///
    /// ## Example
    ///
    /// ```yaml
    /// kind: StatefulSet
    /// metadata:
    ///   ownerReferences: [{kind: Alertmanager, name: main, controller: true}]
    /// ```
    ///
    /// ## Fix
    ///
    /// Change the count where its owner reads it, and aim any autoscaler there too.
    pub static OWNED_ELSEWHERE = "replicas-owned-elsewhere", Warning;
}

pub fn check(case: &Case<'_>) -> Option<Finding> {
    let keeper = keepers(&case.family).into_iter().next()?;
    let (root, count) = (&case.family.root, case.history.count());
    let undone = undone_changes(case, &keeper);
    let last = case.history.rescales().next_back().filter(|last| last.to == count);
    let found_it_so = last.is_some_and(|last| keeper.came_after(case.evidence, last));
    let last = last.filter(|last| keeper.made(last) && !found_it_so);
    let is_holding = last.is_some() || !found_it_so && count.is_some_and(|count| keeper.accounts_for(count));
    let autoscaler = displaced_autoscaler(case, &keeper);
    let is_conflict = !undone.is_empty() || autoscaler.is_some();
    if !is_conflict && (case.mode == Mode::Lint || (case.mode != Mode::Explain && !is_holding)) {
        return None;
    }
    let is_proven = !undone.is_empty() || (is_holding && !is_contested(&keeper, autoscaler));
    let confidence = match keeper.keeping {
        _ if is_proven => Confidence::Confirmed,
        Keeping::Owner { count: None } => Confidence::Possible,
        _ => Confidence::Likely,
    };
    let displaced = autoscaler
        .map(|id| format!("{} still targets {}, where it has no say.", changes::named(id), changes::named(root)));
    let remade = workload::remade_pods(case, &case.family).filter(|_| case.history.rescales().next().is_none());
    let mut finding = OWNED_ELSEWHERE
        .finding(root, summary(root, &keeper, count.filter(|_| is_holding)))
        .severity(if is_conflict { Severity::Warning } else { Severity::Info })
        .at_most(confidence)
        .related(keeper.via.iter().chain(autoscaler))
        .fact("owner", keeper.writer.tool)
        .show(text(count.filter(|_| is_holding).and_then(|count| comeback(case, &keeper, count))))
        .show(text(undoing(case, &undone)))
        .show(text(displaced))
        .show(text(remade))
        .cite(keeper.origin.clone())
        .cite_all(last.and_then(|last| last.evidence.first()))
        .fix(fix(case, &keeper, autoscaler, undone.last().and_then(|change| change.to)));
    if let (Keeping::Downscaler(_), Some(holder)) = (&keeper.keeping, &keeper.via) {
        finding = finding.note("Schedule", format!("set on {}", changes::named(holder)));
    }
    if !undone.is_empty() {
        finding = finding.explains(&workload::REPLICA_FIGHT);
    }
    if matches!(keeper.keeping, Keeping::Rollout | Keeping::Owner { .. }) {
        finding = finding.explains(&workload::REPLICAS_PINNED);
    }
    if (is_holding && count == Some(0)) || undone.iter().any(|change| change.to == Some(0)) {
        finding = finding.explains(&workload::SCALED_TO_ZERO).explains(&hpa::DISABLED_AT_ZERO);
    }
    Some(if is_holding || is_conflict { finding } else { finding.aside() })
}

/// An operator may leave the count to an autoscaler, and only a change that it undid shows that it does not.
fn is_contested(keeper: &Keeper<'_>, autoscaler: Option<&ObjectRef>) -> bool {
    matches!(keeper.keeping, Keeping::Owner { .. }) && autoscaler.is_some()
}

/// Others' changes that the keeper reversed.
fn undone_changes<'a>(case: &'a Case<'_>, keeper: &Keeper<'_>) -> Vec<&'a Change> {
    let is_reversed = |(change, next): &(&Change, &Change)| {
        is_reversal(change, next) && keeper.made(next) && !keeper.made(change) && change.cause != Cause::Unknown
    };
    case.history.rescales().tuple_windows().filter(is_reversed).map(|(change, _)| change).collect()
}

fn displaced_autoscaler<'a>(case: &'a Case<'_>, keeper: &Keeper<'_>) -> Option<&'a ObjectRef> {
    let is_operators_own =
        |id: &ObjectRef| case.evidence.objects_named(id).any(|object| object.meta().controller.get().is_some());
    let autoscalers = workload::autoscalers(&case.family);
    let first = autoscalers.into_iter().next()?;
    match keeper.keeping {
        Keeping::Rollout | Keeping::Proportional { .. } => Some(first),
        Keeping::Owner { count: Some(_) } => Some(first).filter(|id| !is_operators_own(id)),
        _ => None,
    }
}

fn summary(root: &ObjectRef, keeper: &Keeper<'_>, held_at: Option<i32>) -> String {
    let (program, via) = (keeper.writer.name, keeper.via.as_ref().map(changes::named).unwrap_or_default());
    let schedule = keeper.schedule().map(|schedule| format!(" ({schedule})")).unwrap_or_default();
    let at = held_at.map(|count| format!(" at {count}")).unwrap_or_default();
    match &keeper.keeping {
        Keeping::Owner { count: Some(count) } => {
            format!("{via} owns {root}, and its operator keeps the count at {count}.")
        }
        Keeping::Owner { count: None } => {
            let undoes = if held_at.is_some() { "undoes" } else { "may undo" };
            format!("{via} owns {root}, and its operator {undoes} any change to the count.")
        }
        Keeping::Rollout => format!("{via} runs the pods of {root}, and takes the Deployment to 0 on purpose."),
        Keeping::Canary => format!("{via} keeps {root} at 0 between releases, while {}-primary serves.", root.name),
        Keeping::Downscaler(_) | Keeping::Sleep(_) if held_at.is_some() => {
            format!("{program} holds {root}{at} on a schedule{schedule}.")
        }
        Keeping::Downscaler(_) | Keeping::Sleep(_) => format!("{program} scales {root} on a schedule{schedule}."),
        Keeping::Idled => format!("{root} was idled with oc idle, and the next request to its Service wakes it."),
        Keeping::Knative => format!("Knative scales {root} with its traffic, down to 0 when there is none."),
        Keeping::Proportional { .. } => {
            format!("{program} sets the count of {root} from the number of nodes and cores.")
        }
    }
}

/// When a workload that is parked at this count runs again.
fn comeback(case: &Case<'_>, keeper: &Keeper<'_>, count: i32) -> Option<String> {
    let clock = case.clock;
    let at = |time: Timestamp| {
        let wait = clock.is_now_exact.then(|| format!(", in {}", time::span(time.duration_since(clock.now))));
        format!("at {}{}", clock.time(time), wait.unwrap_or_default())
    };
    match &keeper.keeping {
        Keeping::Downscaler(downscaling) if keeper.accounts_for(count) && !downscaling.may_be_excluded => {
            let (up, back) = (next_uptime(downscaling.schedule.as_ref()?, clock.now)?, way_back(case, downscaling)?);
            if up > clock.now {
                return Some(format!("By that schedule it goes {back} {}.", at(up)));
            }
            // Where the evidence merely ends in the uptime, it may have been saved in the next downtime.
            clock
                .is_now_exact
                .then(|| format!("By that schedule it should have gone {back} by now: read the downscaler's log."))
        }
        Keeping::Sleep(sleep) if count == 0 => {
            let (schedule, zone) = sleep_schedule(sleep, sleep.wake_at.as_ref()?)?;
            let slept = case.history.changes.last()?.time.and_then(Moment::timestamp).unwrap_or(clock.now);
            let wake = schedule.next_after(slept, &zone)?;
            Some(if wake > clock.now {
                format!("It wakes {}, unless it is edited before then.", at(wake))
            } else {
                format!("It was due to wake at {}. kube-green skips what was edited in its sleep.", clock.time(wake))
            })
        }
        _ => None,
    }
}

/// `back to 3`. Each scale-down notes the count anew, so the note may be of another than the last that was seen.
fn way_back(case: &Case<'_>, downscaling: &Downscaling) -> Option<String> {
    let (noted, last) = (downscaling.parked_from?, case.history.rescales().next_back());
    let is_sure = may_be_same(Some(noted), last.and_then(|last| last.from));
    Some(if is_sure { format!("back to {noted}") } else { "back up".to_owned() })
}

fn undoing(case: &Case<'_>, undone: &[&Change]) -> Option<String> {
    let last = undone.last()?;
    let writers = words::list_some(undone.iter().filter_map(|change| changes::who(change)).unique(), 3);
    let when = changes::when(last, case.clock).map(|when| format!(", the last made {when}")).unwrap_or_default();
    Some(format!("It undid {} by {writers}{when}.", words::count(undone.len(), "change")))
}

fn fix(case: &Case<'_>, keeper: &Keeper<'_>, autoscaler: Option<&ObjectRef>, wanted: Option<i32>) -> Fix {
    let (root, advice) = (&case.family.root, Fix::new(keeper.writer.advice.unwrap_or_default()));
    let autoscaler = autoscaler.and_then(|id| case.evidence.objects_named(id).next()).map(Object::meta);
    match (&keeper.keeping, &keeper.via, autoscaler) {
        (Keeping::Rollout, Some(rollout), Some(autoscaler)) => patch(
            case,
            format!("Aim {} at the Rollout.", changes::named(&autoscaler.id)),
            autoscaler,
            &json!({"spec": {"scaleTargetRef": reference(rollout)}}),
        ),
        (Keeping::Rollout, Some(rollout), None) => {
            Fix::new(format!("Scale {}, not the Deployment.", changes::named(rollout)))
        }
        (Keeping::Owner { count: Some(_) }, Some(owner), _) if case.mode != Mode::Lint => {
            let fix = Fix::new(format!("Change spec.replicas in {}.", changes::named(owner)));
            match wanted.filter(|_| autoscaler.is_none()) {
                Some(count) => fix
                    .patch(owner, &json!({"spec": {"replicas": count}}))
                    .caution(format!("This takes it to {count}, as was tried.")),
                None => fix.edit(owner, "edit", &[]),
            }
        }
        (Keeping::Downscaler(downscaling), ..) => {
            let restores = way_back(case, downscaling)
                .map_or("It ".to_owned(), |back| format!("It goes {back} within a minute, and "));
            Fix::new("Exclude it from the schedule.")
                .labelled("To keep it up")
                .edit(root, "annotate", &["--overwrite", &format!("{EXCLUDE}=true")])
                .caution(format!("{restores}stays up until the annotation is removed."))
        }
        (Keeping::Proportional { config_map: Some(name) }, ..) => {
            advice.edit(&root.sibling(Kind::ConfigMap, name), "edit", &[])
        }
        _ => advice,
    }
}
