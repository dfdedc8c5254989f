//! Why nodes stay, and why pending pods get none.
//!
//! The autoscaler's decision is redone from the objects, which show every blocker, and then checked against its own
//! words, which name only the first but know its flags.

mod account;
mod assess;
mod assumptions;
mod budget_holds;
mod catalogue;
mod checklist;
mod claims;
mod computed;
mod cooldown;
mod defaults;
mod departure;
mod examined;
mod grouping;
mod health;
mod misfits;
mod node_holds;
mod outline;
mod pending;
mod percent;
mod pod_holds;
mod point;
mod pool_holds;
mod pools;
mod removal;
mod scene;
mod sight;
mod sizing;
mod survey;
mod table;
mod testimony;
mod threshold;
mod timer;
mod tuning;
mod turns;

pub use self::catalogue::POD_PDB;
use self::health::Health;
pub use self::pending::NO_GROUP_FITS;
use self::scene::Scene;
use self::testimony::Testimony;
use super::{Context, Diagnosis};
use crate::base::{Kind, ObjectRef};
use crate::objects::nodes::{Installation, Status, status_id};
use crate::report::{Mode, Rule};

pub static RULES: &[&Rule] = &[
    &catalogue::REMOVABLE,
    &catalogue::WAITING,
    &catalogue::NOT_AUTOSCALED,
    &catalogue::GROUP_AT_MIN,
    &catalogue::SCALE_DOWN_DISABLED,
    &catalogue::ABOVE_THRESHOLD,
    &catalogue::POD_NOT_EVICTABLE,
    &catalogue::POD_LOCAL_STORAGE,
    &catalogue::POD_KUBE_SYSTEM,
    &catalogue::POD_UNREPLICATED,
    &catalogue::POD_PDB,
    &catalogue::POD_NO_PLACE,
    &catalogue::NOT_CONSOLIDATABLE,
    &catalogue::REMOVAL_FAILED,
    &pending::GROUP_AT_MAX,
    &pending::NO_GROUP_FITS,
    &pending::BACKOFF,
    &pending::EXPECTED,
    &pending::NOT_CONSIDERED,
    &health::UNHEALTHY,
    &sizing::UNDERSIZED,
];

/// Runs once for a report. `subjects` are what the user named or, in a scan, the heads of all families in scope.
pub fn check(context: &Context<'_>, subjects: &[ObjectRef], out: &mut Diagnosis) {
    if matches!(context.mode, Mode::Lint | Mode::Timeline) {
        return;
    }
    let (evidence, is_scan) = (context.evidence, context.mode == Mode::Scan);
    let nodes = survey::nodes_among(context, subjects);
    let pods = pending::among(context, subjects);
    let is_status = |id: &ObjectRef| *id == status_id() || evidence.get::<Status>(id).is_some();
    let is_autoscaler = |id: &ObjectRef| {
        is_status(id)
            || matches!(id.kind, Kind::NodePool | Kind::NodeClaim)
            || evidence.get::<Installation>(id).is_some()
    };
    if nodes.is_empty() && pods.is_empty() && !subjects.iter().any(is_autoscaler) {
        return;
    }
    let testimony = Testimony::of(evidence);
    let scene = Scene::of(*context, &testimony);
    let health = Health::of(&scene, !pods.is_empty());
    if is_scan && !scene.shows_autoscaler {
        out.gaps.extend(health.is_sound().then(|| health::no_sign(&scene)));
    } else {
        pending::check(&scene, &pods, subjects, out);
        pools::check(&scene, subjects, out);
        // What keeps nodes has no bearing on a question about a pending pod.
        if is_scan || !nodes.is_empty() || pods.is_empty() {
            survey::check(&scene, &nodes, out);
        }
    }
    if subjects.iter().all(is_status) && out.all_clear.is_none() {
        *(if is_scan { &mut out.all_clear } else { &mut out.overview }) = outline::of(&scene);
        out.gaps.extend(outline::gap(&scene));
    }
    if let Some(overview) = &mut out.overview {
        pending::warn_of_groups(&out.findings, overview);
        health.tell(&scene, &nodes, &out.findings, overview);
    }
    out.findings.extend(health.into_findings());
}
