use itertools::Itertools;
use jiff::SignedDuration;

use super::Keda;
use crate::base::{Confidence, Moment, Origin};
use crate::history::Caught;
use crate::objects::writers::{KedaMessage, Pause};
use crate::objects::{Outcome, Write};
use crate::report::{Finding, Fix, changes, rule};
use crate::rules::workload;
use crate::rules::writers::text;

rule! {
    /// A ScaledObject is paused.
    ///
    /// ## Why
    ///
    /// With `autoscaling.keda.sh/paused`, KEDA deletes its HPA and leaves the count as it is. With `paused-replicas`
    /// it first sets that count, whatever `minReplicaCount` and the triggers say. A pause lasts until the annotation
    /// is removed.
    ///
    /// ## Example
    ///
    /// ```yaml
    /// metadata:
    ///   annotations:
    ///     autoscaling.keda.sh/paused-replicas: "0"
    /// ```
    ///
    /// ## Fix
    ///
    /// Remove the annotation, once whoever set it agrees.
    pub static PAUSED = "keda-paused", Warning;
}

pub fn check(keda: &Keda<'_>) -> Option<Finding> {
    let pauses = keda.object.map(|object| object.pauses.as_slice()).unwrap_or_default();
    let Some(pause) = pauses.first() else { return without_annotation(keda) };
    let (name, workload) = (keda.name(), keda.workload());
    let effect = match (pause.annotation, pause.replicas.or(sure_count(keda))) {
        (Pause::SCALE_IN, _) if pauses.len() == 1 => format!("never scales {workload} down"),
        (Pause::SCALE_OUT, _) => format!("never scales {workload} up"),
        (_, Some(count)) if let Some(now) = sure_count(keda).filter(|now| *now != count) => {
            format!("asks for {count}, whatever its triggers say; {workload} is at {now}")
        }
        (_, Some(count)) => format!("holds {workload} at {count}, whatever its triggers say"),
        (_, None) => format!("does not scale {workload}"),
    };
    let write = pausing_write(keda, pause).map(Caught::of);
    let by_user = write.as_ref().and_then(|write| {
        let when = keda.case.clock.when(Moment::dated(write.time));
        Some(format!("The edit that came with the pause was made by {}, {when}.", changes::user(&write.actor)?))
    });
    let set_by = by_user.or_else(|| {
        let (manager, time) = pause.set_by.as_ref()?;
        let when = time.map(|time| format!(", which last wrote {}", keda.case.clock.when(time))).unwrap_or_default();
        Some(format!("The annotation came from {manager}{when}."))
    });
    let keys = pauses.iter().map(|pause| pause.annotation).collect_vec();
    let finding = paused(keda, format!("{name} is paused, so KEDA {effect}."), pause.origin.clone(), &keys);
    let finding = finding
        .fact("replicas", pause.replicas)
        .label("KEDA stays paused until this is removed")
        .show(text(set_by))
        .cite_all(write.as_ref().map(|write| &write.origin));
    let forbids_starting = keys != [Pause::SCALE_IN];
    let is_why_at_zero =
        pause.replicas.map_or(forbids_starting && keda.stopped_by_another().is_none(), |count| count == 0);
    Some(if is_why_at_zero { finding.explains(&workload::SCALED_TO_ZERO) } else { finding })
}

/// The audited edit at the time of the annotation, or of the count that it set.
fn pausing_write<'a>(keda: &Keda<'a>, pause: &Pause) -> Option<&'a Write> {
    const SAME_EDIT: SignedDuration = SignedDuration::from_secs(5);
    let change = keda.case.history.changes.last().filter(|last| last.to.is_some() && last.to == pause.replicas);
    let time = pause.set_by.as_ref().and_then(|(_, time)| *time).or(change.and_then(|change| change.time))?;
    let mut writes = keda.case.evidence.writes_to(keda.id).iter();
    writes.rfind(|write| write.outcome == Outcome::Done && Moment::dated(write.time).is_near(time, SAME_EDIT))
}

/// A table's row and an event show the pause, and not which annotation makes it.
fn without_annotation(keda: &Keda<'_>) -> Option<Finding> {
    let (origin, active) = match keda.observed() {
        Some(object) => {
            (object.condition("Paused").filter(|paused| paused.holds == Some(true))?.cite(&object.meta), Some(true))
        }
        None => match keda
            .last_said(|message| if let KedaMessage::Paused(is_paused) = message { Some(*is_paused) } else { None })?
        {
            (event, true) => (event.origin.clone(), None),
            (_, false) => return None,
        },
    };
    let count = sure_count(keda).map_or("a fixed count, which may be 0".to_owned(), |count| count.to_string());
    let summary = format!("{} is paused, so KEDA holds {} at {count}.", keda.name(), keda.workload());
    let finding = paused(keda, summary, origin, &[Pause::AT_COUNT, Pause::WHOLE]).active(active);
    if keda.stopped_by_another().is_some() {
        return Some(finding);
    }
    let doubt = "The pause may itself have set that count: its annotation was not seen.";
    Some(finding.say(doubt).explains(&workload::SCALED_TO_ZERO))
}

/// The count, unless it rests on a change that is doubtful or that the window hides.
fn sure_count(keda: &Keda<'_>) -> Option<i32> {
    let history = &keda.case.history;
    let is_sure = !history.ends_outside_window
        && history.changes.last().is_none_or(|last| last.confidence > Confidence::Possible);
    history.current.as_ref().filter(|now| now.is_observed || is_sure).map(|now| now.count)
}

fn paused(keda: &Keda<'_>, summary: String, origin: Origin, annotations: &[&str]) -> Finding {
    let fix = Fix::new("Remove the annotation.");
    let removals = annotations.iter().map(|key| format!("{key}-")).collect_vec();
    let fix = if keda.case.can_edit(keda.id) {
        let fix =
            fix.labelled("To resume").edit(keda.id, "annotate", &removals.iter().map(String::as_str).collect_vec());
        fix.caution("Someone paused it on purpose: ask first.")
    } else {
        fix
    };
    PAUSED.finding(keda.id, summary).related([&keda.case.family.root]).cite(origin).fix(fix)
}
