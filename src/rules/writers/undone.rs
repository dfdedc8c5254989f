//! A fix that something would undo says so, and where to make the change instead.

use serde_json::{Map, Value, json};

use super::keda::PAUSED;
use super::owned::OWNED_ELSEWHERE;
use crate::base::{Kind, ObjectRef};
use crate::history::others::{Keeping, application_of, deployer_of, keepers, manifest_count, rerun};
use crate::objects::Object;
use crate::objects::hpa::Hpa;
use crate::objects::writers::{Application, CronHpa, FluxResource, ScaledObject, scaled_object_of};
use crate::report::{Finding, Fix, changes};
use crate::rules::{Case, Diagnosis, workload};

/// Runs after every other check.
pub fn warn_of_undone_fixes(case: &Case<'_>, out: &mut Diagnosis) {
    let instead = instead_of_starting(case, &out.findings);
    let in_answer = out.all_clear.iter_mut().flat_map(|statement| &mut statement.fixes);
    for fix in out.findings.iter_mut().flat_map(|finding| &mut finding.fixes).chain(in_answer) {
        if let Some(instead) = instead.as_ref().filter(|_| scales_workload(case, fix)) {
            *fix = Fix::new(instead);
        }
        if let Some(warning) = by_script(case, fix) {
            *fix = fix.clone().caution(warning);
        }
        if let Some(scaled) = fix.edits.as_ref().and_then(|edited| case.evidence.scaled_object_behind(edited)) {
            move_to_scaled_object(fix, &scaled);
        }
        let Some(edited) = &fix.edits else { continue };
        let by_others = || by_job(case, fix, edited).or_else(|| by_deployer(case, fix, edited));
        if let Some(warning) = by_keeper(case, fix, edited).or_else(by_others) {
            *fix = fix.clone().caution(warning);
        }
    }
}

/// What to say in place of a command that starts a workload which is held at 0 on purpose.
fn instead_of_starting(case: &Case<'_>, findings: &[Finding]) -> Option<String> {
    let holds_it = |rule| {
        findings
            .iter()
            .any(|cause| cause.rule == rule && cause.stands() && cause.explains.contains(&&workload::SCALED_TO_ZERO))
    };
    case.history.count().filter(|count| *count == 0)?;
    if holds_it(&PAUSED) {
        let is_at_zero = |scaled: &&ScaledObject| scaled.pauses.iter().any(|pause| pause.replicas == Some(0));
        let paused = changes::named(&case.family.all::<ScaledObject>().find(is_at_zero)?.meta.id);
        return Some(format!("Resume {paused}: its pause overrides minReplicaCount and any count set by hand."));
    }
    let keeper = holds_it(&OWNED_ELSEWHERE).then(|| keepers(&case.family))?.into_iter().next()?;
    let is_enforced = match &keeper.keeping {
        Keeping::Idled => false,
        Keeping::Downscaler(downscaling) if downscaling.may_be_excluded => false,
        _ => keeper.accounts_for(0),
    };
    let advice = keeper.writer.advice.filter(|_| is_enforced)?;
    Some(changes::as_sentence(&format!("{} holds it at 0, so do not scale it here. {advice}", keeper.writer.name)))
}

/// Whoever set today's count, a CronJob that sets the same one takes back a change of it.
fn by_script(case: &Case<'_>, fix: &Fix) -> Option<String> {
    let count = case.history.current.as_ref().filter(|_| scales_workload(case, fix))?.count;
    let rerun = rerun(case.evidence, &case.family.root, count)?;
    let (name, will) = (changes::named(rerun.cron_job), if rerun.names_workload { "will" } else { "may" });
    // An answer about one subject shows a suspect with its schedule.
    let mut suspects = case.history.changes.iter().flat_map(|change| &change.suspects);
    let is_suspect = case.is_asked_alone() && suspects.any(|suspect| suspect.via.as_ref() == Some(rerun.cron_job));
    let schedule = if is_suspect { String::new() } else { format!(", on the schedule {}", rerun.schedule) };
    (!already_says(fix, &name)).then(|| format!("{name} {will} set it to {count} at its next run{schedule}."))
}

/// For a fix that edits KEDA's HPA, which KEDA rebuilds from the ScaledObject.
pub fn move_to_scaled_object(fix: &mut Fix, scaled: &ObjectRef) {
    let plain = Fix { command: None, edits: None, patch: None, ..fix.clone() };
    *fix = match fix.patch.as_ref().and_then(in_keda_terms) {
        Some(patch) => plain.patch(scaled, &patch),
        None => plain.edit(scaled, "edit", &[]).caution("Make the change there: KEDA reverts any edit of its HPA."),
    };
}

fn in_keda_terms(patch: &Value) -> Option<Value> {
    let translate = |(key, value): (&String, &Value)| match key.as_str() {
        "minReplicas" => Some(("minReplicaCount".to_owned(), value.clone())),
        "maxReplicas" => Some(("maxReplicaCount".to_owned(), value.clone())),
        "scaleTargetRef" => Some((key.clone(), value.clone())),
        "behavior" => Some(("advanced".to_owned(), json!({"horizontalPodAutoscalerConfig": {"behavior": value}}))),
        _ => None,
    };
    let spec: Option<Map<_, _>> = patch.get("spec")?.as_object()?.iter().map(translate).collect();
    Some(json!({"spec": spec?}))
}

fn by_keeper(case: &Case<'_>, fix: &Fix, edited: &ObjectRef) -> Option<String> {
    if scales_workload(case, fix) {
        if case.history.count() == Some(0) && is_left_at_zero_by_keda(case) {
            return Some("KEDA takes it back to 0 unless a trigger is active.".to_owned());
        }
        let keepers = keepers(&case.family);
        let keeper = keepers.iter().find(|keeper| !matches!(keeper.keeping, Keeping::Idled))?;
        let advice = keeper.writer.advice.filter(|advice| !already_says(fix, advice))?;
        return Some(changes::as_sentence(&format!("{} may undo this. {advice}", keeper.writer.name)));
    }
    let owner = case.evidence.controller_of(edited);
    let owner = owner.filter(|owner| {
        matches!(owner.kind, Kind::Other(_) | Kind::Canary | Kind::HelmRelease)
            && !matches!(edited.kind, Kind::Pod | Kind::Node)
    })?;
    Some(format!("The operator of {} will undo this: make the change there.", changes::named(&owner)))
}

/// Only the ScaledObject can rule that out: its HPA's minimum is 1 either way.
fn is_left_at_zero_by_keda(case: &Case<'_>) -> bool {
    match case.family.all::<ScaledObject>().next() {
        Some(scaled) => {
            let is_polled = scaled.pauses.is_empty() && !scaled.is_unattended && scaled.holds("Ready") != Some(false);
            is_polled && scaled.resting_count() == Some(0)
        }
        None => case.family.all::<Hpa>().any(|hpa| scaled_object_of(&hpa.meta).is_some()),
    }
}

/// The rules about a scheduled scaler give their own, more exact caution.
fn by_job(case: &Case<'_>, fix: &Fix, edited: &ObjectRef) -> Option<String> {
    fix.patch.as_ref().filter(|_| fix.caution.is_none())?.pointer("/spec/minReplicas")?;
    let scaler =
        case.family.all::<CronHpa>().find(|scaler| case.evidence.parent_of(&scaler.meta.id) == Some(edited))?;
    Some(format!("The jobs of {} set minReplicas too: change their sizes as well.", changes::named(&scaler.meta.id)))
}

fn by_deployer(case: &Case<'_>, fix: &Fix, edited: &ObjectRef) -> Option<String> {
    let meta = case.evidence.objects_named(edited).map(Object::meta).find(|meta| !meta.is_manifest())?;
    let application = application_of(case.evidence, edited).map(|managed| managed.application);
    let is_left_alone = manifest_count(&case.family).is_absent()
        || application.is_some_and(|application| application.leaves_alone(edited));
    let writer = deployer_of(case.evidence, edited)?;
    if (fix.sets_count && is_left_alone) || writer.advice.is_some_and(|advice| already_says(fix, advice)) {
        return None;
    }
    let (when, place) = match (application, FluxResource::named_by(meta)) {
        (Some(application), _) => (
            next_sync(application, fix, edited).to_owned(),
            application.source.clone().unwrap_or_else(|| "Git".to_owned()),
        ),
        (_, Some(flux)) => (next_reconciliation(case, &flux), format!("the source of {}", changes::named(&flux))),
        _ => (writer.restores.0.to_owned(), writer.restores.1.to_owned()),
    };
    Some(format!("{} restores whatever it sets here {when}: make the change in {place}.", writer.name))
}

fn next_sync(application: &Application, fix: &Fix, edited: &ObjectRef) -> &'static str {
    let heals = if fix.sets_count {
        application.heals_count_of(edited)
    } else {
        application.heals_itself.value() == Some(true)
    };
    match (heals, fix.sets_count) {
        (true, true) => "within seconds, unless argocd-cm ignores replicas",
        (true, false) => "within seconds",
        (false, true) if application.respects_ignored() => "at its next sync, unless argocd-cm ignores replicas",
        (false, _) => "at its next sync",
    }
}

fn next_reconciliation(case: &Case<'_>, flux: &ObjectRef) -> String {
    let correcting = case.evidence.get::<FluxResource>(flux).filter(|flux| flux.corrects_drift && !flux.is_suspended);
    let interval = correcting.and_then(|flux| flux.interval.as_ref());
    interval.map_or("when it next applies".to_owned(), |interval| format!("within {interval}"))
}

fn scales_workload(case: &Case<'_>, fix: &Fix) -> bool {
    fix.sets_count && fix.edits.as_ref() == Some(&case.family.root)
}

fn already_says(fix: &Fix, advice: &str) -> bool {
    fix.caution.as_ref().is_some_and(|caution| caution.contains(advice))
}
