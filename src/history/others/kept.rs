//! Which changes a workload's keepers made.

use itertools::Itertools;
use jiff::SignedDuration;

use super::{Keeper, Keeping, infer, is_by_a_stranger, keepers};
use crate::evidence::Family;
use crate::history::{Cause, Change, writers};

pub fn explain(family: &Family<'_>, changes: &mut [Change]) {
    let is_observed = family.workload().is_some_and(|workload| !workload.meta.is_manifest());
    let count = changes.len();
    let reversals = changes.iter().tuple_windows().map(|(edit, next)| is_prompt_reversal(edit, next));
    let reversals = std::iter::once(false).chain(reversals).collect_vec();
    for keeper in keepers(family) {
        for (place, change) in
            changes.iter_mut().enumerate().filter(|(_, change)| !keeper.came_after(family.evidence, change))
        {
            // The objects show how things stand now, which says nothing of earlier changes.
            let is_its_state = is_observed && place + 1 == count && change.to.is_some_and(|to| keeper.accounts_for(to));
            claim(&keeper, change, is_its_state, reversals[place]);
            if keeper.made(change) {
                add_detail(&keeper, change, is_its_state);
            }
        }
    }
}

/// Names the keeper as the writer, where no record names a known program.
fn claim(keeper: &Keeper<'_>, change: &mut Change, is_its_state: bool, is_prompt_reversal: bool) {
    let is_its_program = match keeper.keeping {
        Keeping::Downscaler(_) => change.actor.tool.as_ref().is_some_and(|tool| keeper.writer.is_built_on(tool)),
        Keeping::Owner { count: None } => is_prompt_reversal,
        Keeping::Owner { count } => count == change.to,
        _ => is_its_state,
    };
    // Whoever ran `oc idle` took it to 0, and anyone may scale a workload to its owner's count.
    let is_proof = is_its_state && !matches!(keeper.keeping, Keeping::Idled | Keeping::Owner { .. });
    if is_by_a_stranger(change) && is_its_program {
        name_stranger(change, keeper);
    } else if change.cause == Cause::Unknown && is_proof {
        infer(change, keeper.writer, None, &keeper.origin);
    }
}

fn add_detail(keeper: &Keeper<'_>, change: &mut Change, is_its_state: bool) {
    change.actor.via = change.actor.via.take().or_else(|| keeper.via.clone());
    change.why = change.why.take().or_else(|| why(keeper));
    if let Keeping::Downscaler(downscaling) = &keeper.keeping
        && is_its_state
    {
        change.from = change.from.or(downscaling.parked_from);
    }
}

/// Whether the next change put back the count that this edit replaced.
pub fn is_reversal(edit: &Change, next: &Change) -> bool {
    edit.from.is_some() && edit.from == next.to
}

fn is_prompt_reversal(edit: &Change, next: &Change) -> bool {
    /// An operator may wait for its next resync.
    const ONE_RECONCILE: SignedDuration = SignedDuration::from_mins(1);
    is_reversal(edit, next) && edit.time.zip(next.time).is_some_and(|(a, b)| a.is_near(b, ONE_RECONCILE))
}

/// The write is on record, so only its program's name is new.
fn name_stranger(change: &mut Change, keeper: &Keeper<'_>) {
    if *keeper.writer != writers::OPERATOR {
        change.attribute(keeper.writer);
    }
    change.actor.via.clone_from(&keeper.via);
    change.cite(&keeper.origin);
}

fn why(keeper: &Keeper<'_>) -> Option<String> {
    let via = keeper.via.as_ref();
    match keeper.keeping {
        Keeping::Owner { count } => Some(format!("{} {} says {}", via?.kind, via?.name, count?)),
        Keeping::Rollout => Some(format!("Rollout {} took over", via?.name)),
        _ => keeper.schedule(),
    }
}
