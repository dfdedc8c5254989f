use serde_json::json;

use super::{patch, set};
use crate::base::{Confidence, Known, ObjectRef, Text, words};
use crate::history::others::{Managed, application_of, manifest_count};
use crate::history::{Change, writers};
use crate::objects::Workload;
use crate::objects::writers::{Application, IgnoredReplicas};
use crate::report::{Block, Finding, Fix, Mode, changes, rule};
use crate::rules::{Case, Diagnosis, workload};

rule! {
    /// Argo CD hides the difference in `replicas`, but a sync still resets it.
    ///
    /// ## Why
    ///
    /// `ignoreDifferences` decides only whether an Application counts as out of sync. When anything else starts a
    /// sync, such as a new image, Argo CD applies the whole manifest, and its `replicas` with it. An entry for
    /// a Deployment that lacks `group: apps` matches nothing at all.
    ///
    /// ## Example
    ///
    /// ```yaml
    /// ignoreDifferences:
    ///   - {group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}
    /// syncPolicy:
    ///   syncOptions: []   # no RespectIgnoreDifferences=true
    /// ```
    ///
    /// ## Fix
    ///
    /// Add the sync option `RespectIgnoreDifferences=true`, or remove `replicas` from the manifest.
    pub static IGNORE_INEFFECTIVE = "gitops-ignore-ineffective", Warning;
}

pub fn check(case: &Case<'_>, out: &mut Diagnosis) {
    let root = &case.family.root;
    if let Some(application) = case.evidence.get::<Application>(root) {
        return out.findings.extend(on_its_own(case, application));
    }
    let reset = case.history.rescales().rfind(|change| change.writer == Some(&writers::ARGO_CD));
    let Some(managed) = root.kind.is_scalable().then(|| application_of(case.evidence, root)).flatten() else {
        if reset.is_none() && case.family.workloads().any(|workload| writers::ARGO_CD.mark_on(&workload.meta).is_some())
        {
            doubt_pin(out, Confidence::Likely, "Its Application, which was not seen, may leave replicas alone.");
        }
        return;
    };
    let application = managed.application;
    if reset.is_some() {
        let about_git = [&workload::REPLICA_FIGHT, &workload::REPLICAS_RESET];
        for finding in out.findings.iter_mut().filter(|finding| about_git.contains(&finding.rule)) {
            finding.detail.extend(application.source.clone().map(|text| Block::Note { label: "In Git", text }));
            finding.detail.extend(self_heals(application, root));
        }
    }
    if application.leaves_alone(root) {
        // The manifest's number is then used only to create the workload.
        out.findings.retain(|finding| *finding.rule != workload::REPLICAS_PINNED);
    } else if let Some(rule) = application.ignoring(root).or(application.ignored.iter().find(|rule| rule.names(root))) {
        out.findings.extend(for_workload(case, managed, rule, reset));
    } else if application.respects_ignored() && reset.is_none() {
        doubt_pin(
            out,
            Confidence::Possible,
            "Argo CD leaves it alone if argocd-cm, which is not read, ignores replicas.",
        );
    }
}

/// Events show only the last rounds of a fight.
fn self_heals(application: &Application, workload: &ObjectRef) -> Option<Block> {
    application.last_sync.as_ref().filter(|last| last.is_self_heal && last.configured.contains(workload))?;
    let (name, attempts) = (changes::named(&application.meta.id), words::count(application.heal_attempts, "attempt"));
    Some(Block::Note { label: "Self-heal", text: format!("{name} counts {attempts}, the last on this workload.") })
}

/// Settings that were not seen may keep Argo CD from applying the manifest's count.
fn doubt_pin(out: &mut Diagnosis, confidence: Confidence, why: &str) {
    for pinned in out.findings.iter_mut().filter(|finding| *finding.rule == workload::REPLICAS_PINNED) {
        pinned.confidence = pinned.confidence.min(confidence);
        pinned.detail.push(Block::Text(why.to_owned()));
    }
}

fn for_workload(
    case: &Case<'_>,
    Managed { application, confidence }: Managed<'_>,
    rule: &IgnoredReplicas,
    reset: Option<&Change>,
) -> Option<Finding> {
    let root = &case.family.root;
    let (count, certainty) = match (manifest_count(&case.family), reset) {
        (Known::Absent, _) => return None,
        (Known::Is(count), _) => (Some(count), confidence),
        (Known::Unknown, Some(reset)) => (reset.to, reset.confidence),
        (Known::Unknown, None) => (None, Confidence::Possible),
    };
    let to = count.map_or("the manifest's count".to_owned(), |count| count.to_string());
    let why = if let Some(group) = rule.missing_group {
        format!("its ignoreDifferences entry lacks group: {group}")
    } else {
        "ignoreDifferences only hides it".to_owned()
    };
    let summary = format!("Every sync of {} still resets {root} to {to}: {why}.", changes::named(&application.meta.id));
    let last = reset.and_then(|reset| Some(format!("The last time was {}.", changes::when(reset, case.clock)?)));
    let finding = ineffective(case, application, rule, summary)
        .at_most(certainty)
        .related([root])
        .show(super::text(last))
        .cite_all(reset.and_then(|reset| reset.evidence.first()))
        .explains(&workload::REPLICAS_PINNED);
    Some(match reset {
        Some(_) => finding.explains(&workload::REPLICAS_RESET).explains(&workload::REPLICA_FIGHT),
        None => case.as_risk(finding),
    })
}

/// Its manifests were not seen, and may leave `replicas` out.
fn on_its_own(case: &Case<'_>, application: &Application) -> Option<Finding> {
    let rule =
        application.ignored.iter().find(|rule| rule.missing_group.is_some() || !application.respects_ignored())?;
    let is_managed = |workload: &Workload| {
        rule.names(&workload.meta.id)
            && application_of(case.evidence, &workload.meta.id)
                .is_some_and(|managed| managed.application.meta.id == application.meta.id)
    };
    let mut workloads = [application.destination.as_deref(), None]
        .into_iter()
        .flat_map(|namespace| case.evidence.in_namespace::<Workload>(namespace));
    if workloads.any(is_managed) && !(case.mode == Mode::Explain && case.asked.contains(&application.meta.id)) {
        return None;
    }
    let name = changes::named(&application.meta.id);
    let summary = if let Some(group) = rule.missing_group {
        format!("{name} hides no difference in replicas: its ignoreDifferences entry lacks group: {group}.")
    } else {
        format!("{name} hides differences in replicas, but a sync still applies any that a manifest sets.")
    };
    Some(ineffective(case, application, rule, summary).at_most(Confidence::Likely))
}

fn ineffective(case: &Case<'_>, application: &Application, rule: &IgnoredReplicas, summary: String) -> Finding {
    let add_group = rule.missing_group.map(|group| {
        let entry = (format!("spec.ignoreDifferences.{}.group", rule.index), group);
        set(case, Fix::new(format!("Add group: {group} to the entry.")), &application.meta, &[entry])
    });
    let add_option = (!application.respects_ignored()).then(|| respect_ignored(case, application));
    let finding = IGNORE_INEFFECTIVE.finding(&application.meta.id, summary).cite(rule.origin.clone());
    finding.fixes(add_group.into_iter().chain(add_option))
}

fn respect_ignored(case: &Case<'_>, application: &Application) -> Fix {
    let others = application.sync_options.iter().filter(|option| !option.starts_with("RespectIgnoreDifferences"));
    let options: Vec<_> = others.map(Text::as_str).chain([Application::RESPECT_IGNORED]).collect();
    let add = format!("Add {} to spec.syncPolicy.syncOptions.", Application::RESPECT_IGNORED);
    patch(case, add, &application.meta, &json!({"spec": {"syncPolicy": {"syncOptions": options}}}))
}
