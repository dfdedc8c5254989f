//! KEDA's HPA, where nothing was seen of its ScaledObject.

use super::{INACTIVE, inactive};
use crate::base::{Confidence, Kind, shell};
use crate::objects::hpa::Hpa;
use crate::objects::writers::scaled_object_of;
use crate::report::{Fix, Mode, changes};
use crate::rules::{Case, Diagnosis, hpa};

pub fn check(case: &Case<'_>, out: &mut Diagnosis) {
    let is_seen = |id| case.evidence.objects_named(id).next().is_some() || !case.evidence.events_of(id).is_empty();
    if case.mode == Mode::Lint || case.family.ids_of(Kind::ScaledObject).any(is_seen) {
        return;
    }
    let Some((hpa, scaled)) = case.family.all::<Hpa>().find_map(|hpa| Some((hpa, scaled_object_of(&hpa.meta)?))) else {
        return;
    };
    let look = Fix::new(format!("Read the conditions and events of {}.", changes::named(&scaled)))
        .labelled("To find out")
        .run(shell::kubectl_on(&scaled, "describe", &[]));
    if let Some(unread) =
        out.findings.iter_mut().find(|finding| *finding.rule == hpa::NO_METRIC_DATA && finding.stands())
    {
        // KEDA is the adapter, and tells the HPA less than it writes on the ScaledObject.
        unread.fixes = vec![look];
        return;
    }
    let is_named = case.history.changes.last().is_some_and(|last| last.writer.is_some());
    if hpa.current_replicas != Some(0) || is_named || case.history.count() > Some(0) {
        return;
    }
    inactive::drop_guesses_at_zero(case, out);
    let root = &case.family.root;
    let finding = INACTIVE
        .finding(&scaled, format!("KEDA most often holds {root} at 0 because no trigger is active."))
        .at_most(Confidence::Possible)
        .related([&hpa.meta.id, root])
        .say("At 0, its HPA's <unknown> and minimum of 1 are normal. A trigger that fails would look the same here.")
        .cite(hpa.meta.origin.clone());
    out.findings.push(finding.fix(look));
}
