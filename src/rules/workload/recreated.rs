use super::PODS_DISRUPTED;
use crate::base::{Confidence, Origin, words};
use crate::history::{Cause, Change, creation, precedes_on_one_clock};
use crate::report::{Finding, Fix, changes, rule};
use crate::rules::Case;

rule! {
    /// The workload was deleted and created again, with the manifest's count.
    ///
    /// ## Why
    ///
    /// A new object of the same name starts from its manifest, so whatever the old one had been scaled to is lost,
    /// though nobody scaled it. `kubectl replace --force`, a reinstalled chart and a restored backup all do this. The
    /// old object's events stay, under the same name.
    ///
    /// ## Example
    ///
    /// ```text
    /// Scaled up replica set web-8569cf65dd from 3 to 5
    /// Scaled up replica set web-8569cf65dd from 0 to 2
    /// ```
    ///
    /// ## Fix
    ///
    /// Scale it again, and put the number in the manifest or leave it to an autoscaler.
    pub static WORKLOAD_RECREATED = "workload-recreated", Warning;
}

pub fn check(case: &Case<'_>) -> Option<Finding> {
    let (root, all) = (&case.family.root, &case.history.changes);
    let place = all.iter().rposition(|change| change.cause == Cause::Created)?;
    let created = &all[place];
    let deletion =
        case.history.deletions.iter().rfind(|deletion| created.time.is_some_and(|time| deletion.time <= time.at));
    let (proof, confidence) = match deletion {
        Some(deletion) => (&deletion.origin, Confidence::Confirmed),
        None => earlier_life(case, created)?,
    };
    let before = all[..place].last().and_then(|change| change.to).filter(|before| Some(*before) != created.to);
    let count = created.to.map(|count| format!(", with {}", words::count(count, "replica"))).unwrap_or_default();
    let had = before.map(|before| format!(" where it had {before}")).unwrap_or_default();
    let summary = match (deletion.and_then(|deletion| changes::user(&deletion.actor)), changes::user(&created.actor)) {
        (Some(deleter), Some(creator)) if deleter == creator => {
            format!("{deleter} deleted {root} and created it again{count}{had}.")
        }
        (Some(deleter), Some(creator)) => {
            format!("{deleter} deleted {root}, and {creator} created it again{count}{had}.")
        }
        _ => format!("{root} was deleted and created again{count}{had}."),
    };
    let is_last_word = place + 1 == all.len() && !case.history.ends_outside_window;
    let finding = WORKLOAD_RECREATED
        .finding(root, changes::as_sentence(&summary))
        .at_most(confidence)
        .active(is_last_word)
        .say(format!(
            "That was {}. A new object starts from its manifest, whatever the old one was scaled to.",
            changes::when(created, case.clock)?
        ))
        .cite(proof.clone())
        .cite_all(&created.evidence);
    Some(finding.fix(restore(case, created, before.filter(|_| is_last_word))).explains(&PODS_DISRUPTED))
}

/// A record of this name from before the object was created.
fn earlier_life<'a>(case: &'a Case<'_>, creation: &Change) -> Option<(&'a Origin, Confidence)> {
    let created = creation.time?;
    let is_earlier = |change: &&Change| {
        // The repeats of one event are of one object.
        !change.evidence.iter().any(|origin| creation.evidence.contains(origin))
            && precedes_on_one_clock(change.time, creation.time, jiff::SignedDuration::from_secs(1))
    };
    let earlier_change =
        || Some((case.history.changes.iter().rfind(is_earlier)?.evidence.first()?, Confidence::Likely));
    let proof = creation::namesake_before(&case.family, created);
    proof.map(|origin| (origin, Confidence::Confirmed)).or_else(earlier_change)
}

fn restore(case: &Case<'_>, created: &Change, before: Option<i32>) -> Fix {
    let Some((before, now)) = before.zip(created.to) else {
        return Fix::new("Update the workload in place next time: deleting it stops all of its pods at once.");
    };
    Fix::new(format!("Scale it back to {before}."))
        .labelled("To restore")
        .scale(&case.family.root, now, before)
        .caution("Change the manifest too, or the next deploy resets it.")
}
