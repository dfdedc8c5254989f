use super::{REPLICAS_PINNED, autoscalers, pinned, that_was};
use crate::base::{Confidence, Kind};
use crate::history::{Cause, Change};
use crate::objects::{Verb, Write};
use crate::report::{Finding, Fix, changes, rule};
use crate::rules::Case;

rule! {
    /// A deploy overwrote an autoscaler's count, or reset it to 1 when the field was removed.
    ///
    /// ## Why
    ///
    /// `kubectl apply`, Helm and GitOps tools restore the manifest's `replicas` on every run, whatever an autoscaler
    /// has set since. Removing the field resets the count once more, to the default of 1, because the tool deletes
    /// what it last applied.
    ///
    /// ## Example
    ///
    /// ```text
    /// 09:23:08  3 → 5  HPA web      CPU 90%, target 50%
    /// 09:23:13  5 → 1  ci-deployer  kubectl apply, replicas removed
    /// ```
    ///
    /// ## Fix
    ///
    /// Leave `replicas` out of the manifest. To avoid the drop to 1, first remove it from the last applied
    /// configuration with `kubectl apply edit-last-applied`. With server-side apply, remove it while the autoscaler
    /// is the last to have written the count.
    pub static REPLICAS_RESET = "replicas-reset-by-deploy", Warning;
}

pub fn check(case: &Case<'_>) -> Option<Finding> {
    let all = &case.history.changes;
    let (change, confidence) = all.iter().enumerate().rev().find_map(|(place, change)| {
        Some((change, certainty(case, change, place.checked_sub(1).map(|before| &all[before]))?))
    })?;
    let since = case.history.current.as_ref().filter(|now| Some(now.count) != change.to).map(|now| {
        format!("It is {} {}. ", if Some(now.count) == change.from { "back at" } else { "now at" }, now.count)
    });
    let when = that_was(case, change) + &since.unwrap_or_default();
    let finding = |summary| {
        REPLICAS_RESET
            .finding(&case.family.root, summary)
            .at_most(confidence)
            .related(autoscalers(&case.family))
            .fact("from", change.from)
            .fact("to", change.to)
            .cite_all(&change.evidence)
    };
    let sentence = changes::sentence(change);
    if change.is_reset_to_default {
        let is_still_one = case.history.count() == Some(Kind::DEFAULT_COUNT);
        let summary = format!("{}, by removing replicas.", sentence.trim_end_matches('.'));
        let why = "A deploy deletes a field that has left the manifest, and the count then defaults to 1.";
        let fix = after_removal(case, change, is_still_one);
        return Some(finding(summary).active(is_still_one).say(format!("{when}{why}")).fix(fix));
    }
    let is_its_apply = |write: &Write| write.verb == Verb::Apply && change.evidence.contains(&write.origin);
    let is_pinned = pinned::pin(case).is_some();
    let why = if change.cause == Cause::Unknown && !is_pinned {
        "It looks like a deploy: the last manifest applied had this number, and the autoscaler does not claim the change."
    } else if change.cause == Cause::Unknown {
        "It looks like a deploy: the manifest has this number, and the autoscaler does not claim the change."
    } else if case.evidence.writes_to(&case.family.root).iter().any(is_its_apply) {
        "The manifest sets replicas, so each server-side apply that forces conflicts overwrites the autoscaler's count."
    } else {
        "The manifest sets replicas, so each deploy overwrites the autoscaler's count."
    };
    let shows_manifest = change.cause == Cause::Apply && case.family.last_applied().is_some();
    let finding = finding(sentence).active((is_pinned || shows_manifest).then_some(is_pinned));
    Some(
        finding
            .say(format!("{when}{why}"))
            .fix(pinned::unpin(case, change.likeliest_writer()))
            .explains(&REPLICAS_PINNED),
    )
}

fn certainty(case: &Case<'_>, change: &Change, before: Option<&Change>) -> Option<Confidence> {
    let follows_autoscaler = before.is_some_and(|before| before.cause.is_autoscaler());
    match change.cause {
        _ if change.cause.is_deploy() => {
            // One that came with this very deploy had set no count yet.
            let was_autoscaled = |id| {
                case.evidence.objects_named(id).all(|object| {
                    object.meta().created.zip(change.time).is_none_or(|(created, time)| created.at < time.at)
                })
            };
            // With an earlier change that no autoscaler made, the deploy overwrote that one's count.
            let had_autoscaler = before.is_none() && autoscalers(&case.family).into_iter().any(was_autoscaled);
            (change.is_reset_to_default || follows_autoscaler || had_autoscaler).then_some(change.confidence)
        }
        Cause::Unknown if change.confidence > Confidence::Possible && change.to != Some(0) => {
            let has_autoscaler_events = case.history.changes.iter().any(|change| change.cause.is_autoscaler());
            (has_autoscaler_events && pinned::is_restored_by(case, change)).then_some(Confidence::Likely)
        }
        _ => None,
    }
}

fn after_removal(case: &Case<'_>, change: &Change, is_still_one: bool) -> Fix {
    match change.from.filter(|_| is_still_one) {
        Some(before) => Fix::new(format!("Scale it back to {before}; later deploys will leave the count alone."))
            .labelled("To undo")
            .scale(&case.family.root, 1, before),
        None => Fix::new("Nothing more is needed: this happens once, and later deploys will leave the count alone."),
    }
}
