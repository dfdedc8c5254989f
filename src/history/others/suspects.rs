//! Who may have made a change that no record attributes.

use itertools::Itertools;
use serde::Serialize;

use super::{Keeping, application_of, came_after, keepers, manifest_count, scheduled, scripts};
use crate::base::{Confidence, Kind, ObjectRef, Origin};
use crate::evidence::Family;
use crate::history::writers::{self, Writer};
use crate::history::{Cause, Change};
use crate::objects::writers::{CronHpa, FluxResource, Role, ScaleCommand, ScaledObject};

#[derive(Clone, Debug, Serialize)]
pub struct Suspect {
    #[serde(skip)]
    pub writer: &'static Writer,
    pub cause: Cause,
    pub tool: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<ObjectRef>,
    /// A clause: `its job night sets 0`.
    pub because: String,
    /// Never more than possible.
    pub confidence: Confidence,
    #[serde(rename = "evidence")]
    pub origin: Origin,
}

impl Suspect {
    fn new(writer: &'static Writer, via: Option<&ObjectRef>, because: impl Into<String>, origin: Origin) -> Self {
        let (cause, tool, confidence) = (writer.cause, writer.tool, Confidence::Possible);
        Self { writer, cause, tool, via: via.cloned(), because: because.into(), confidence, origin }
    }
}

/// Ranked: what is set up to write this very count, then what keeps a count of its own, then what only deploys.
pub fn suspects(family: &Family<'_>, change: &Change) -> Vec<Suspect> {
    if change.cause != Cause::Unknown {
        return Vec::new();
    }
    let all = [scheduled_to(family, change), keeping(family, change), deploying(family, change)];
    let existed = |suspect: &Suspect| suspect.via.as_ref().is_none_or(|via| !came_after(family.evidence, via, change));
    all.into_iter().flatten().filter(existed).unique_by(|suspect| (suspect.tool, suspect.via.clone())).collect()
}

fn scheduled_to(family: &Family<'_>, change: &Change) -> Vec<Suspect> {
    let jobs = family.all::<CronHpa>().filter_map(|scaler| {
        let job = scaler.jobs.iter().find(|job| scheduled::can_make(scaler, job, change))?;
        let origin = scaler.meta.cite(&job.size_path());
        let because = format!("its job {} sets this count", job.name);
        Some(Suspect::new(scheduled::writer_of(scaler.vendor), Some(&scaler.meta.id), because, origin))
    });
    let scripts = scripts::scripts(family.evidence, change, ScaleCommand::may_reach);
    let scripts =
        scripts.filter(|script| !scripts::is_suspended(family.evidence, &script.meta.id)).filter_map(|script| {
            let Role::Script { schedule, .. } = &script.role else { return None };
            let because = format!("its command scales workloads, on the schedule {schedule}");
            Some(Suspect::new(&writers::KUBECTL_SCALE, Some(&script.meta.id), because, script.origin.clone()))
        });
    let idlers = family
        .all::<ScaledObject>()
        .filter(|scaled| scaled.idle_count().is_some_and(|idle| [change.from, change.to].contains(&Some(idle))));
    let idlers = idlers.map(|scaled| {
        let because = "it stops and starts the workload with its triggers";
        Suspect::new(&writers::KEDA, Some(&scaled.meta.id), because, scaled.meta.cite("spec.minReplicaCount"))
    });
    jobs.chain(scripts).chain(idlers).collect()
}

fn keeping(family: &Family<'_>, change: &Change) -> Vec<Suspect> {
    let suspects = keepers(family).into_iter().filter_map(|keeper| {
        let because = match keeper.keeping {
            Keeping::Owner { count } if count.is_some() && count != change.to => return None,
            Keeping::Sleep(_) if ![change.from, change.to].contains(&Some(0)) => return None,
            Keeping::Idled => "someone ran oc idle on its Service".to_owned(),
            _ => keeper.schedule().unwrap_or_else(|| "it owns the count".to_owned()),
        };
        Some(Suspect::new(keeper.writer, keeper.via.as_ref(), because, keeper.origin))
    });
    suspects.collect()
}

fn deploying(family: &Family<'_>, change: &Change) -> Vec<Suspect> {
    // A manifest without replicas resets the count to 1, once.
    let may_deploy =
        manifest_count(family).or_default_to(Kind::DEFAULT_COUNT).is_none_or(|count| change.to == Some(count));
    let Some(workload) = family.workload() else { return Vec::new() };
    let application = application_of(family.evidence, &family.root).map(|managed| &managed.application.meta);
    let flux = FluxResource::named_by(&workload.meta);
    let listed = application.map(|application| (&writers::ARGO_CD, application.origin.clone()));
    let marked = writers::marked_on(&workload.meta).chain(listed).filter_map(|(writer, origin)| {
        let (via, because) = match writer.cause {
            Cause::Manual => (None, "the workload has been managed from it"),
            Cause::GitOps if may_deploy && *writer == writers::ARGO_CD => {
                (application.map(|meta| &meta.id), "it syncs the workload")
            }
            Cause::GitOps if may_deploy => (flux.as_ref(), "it syncs the workload"),
            Cause::Helm | Cause::Apply if may_deploy => (None, "it deployed the workload"),
            _ if writer.is_suspect_by_mark => (None, "it has left its mark on the workload"),
            _ => return None,
        };
        Some(Suspect::new(writer, via, because, origin))
    });
    marked.collect()
}
