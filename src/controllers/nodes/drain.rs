//! cluster-autoscaler's drain rules, in their order. It stops at the first that blocks; here every one is listed,
//! since mending one reveals the next.

use jiff::{SignedDuration, Timestamp};

use super::budgets::{is_exhausted, is_free_to_evict};
use super::settings::Settings;
use crate::base::{Kind, Known};
use crate::objects::Pod;
use crate::objects::nodes::{LocalVolume, PodHold};
use crate::objects::policy::Budget;

pub const SCALE_DOWN_DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
pub const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
pub const SAFE_VOLUMES: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";

/// A pod on a node that might go, with what the rules look up about it.
#[derive(Clone, Copy, Debug)]
pub struct Evictee<'a> {
    pub pod: &'a Pod,
    pub budgets: &'a [&'a Budget],
    /// The count of its controller, which is absent if that no longer exists.
    pub controller: Known<Option<i32>>,
    pub settings: Settings<'a>,
    pub now: Timestamp,
}

enum Opinion {
    Blocks(PodHold),
    /// No later rule is asked.
    Movable,
}

type DrainRule = fn(&Evictee<'_>) -> Option<Opinion>;

const RULES: [DrainRule; 8] =
    [replica_count, daemon_set, safe_to_evict, on_completion, replicated, system, not_safe_to_evict, local_storage];

/// Everything about the pod that keeps its node.
pub fn holds(evictee: &Evictee<'_>) -> Vec<PodHold> {
    if is_mirror(evictee.pod) || is_long_terminating(evictee.pod, evictee.now) {
        return Vec::new();
    }
    let blocks = RULES.iter().filter_map(|rule| rule(evictee)).map_while(|opinion| match opinion {
        Opinion::Blocks(hold) => Some(hold),
        Opinion::Movable => None,
    });
    blocks.chain(budget_hold(evictee).filter(|_| must_move(evictee.pod))).collect()
}

fn budget_hold(Evictee { pod, budgets, settings, .. }: &Evictee<'_>) -> Option<PodHold> {
    let refusal = || eviction_refusal(budgets, |budget| is_free_to_evict(budget, pod));
    stops_planning(pod, budgets, *settings).then_some(PodHold::Budget).or_else(refusal)
}

/// Planning knows no exception for unready pods. From 1.29 it skips the budgets of a pod that is safe to evict, which
/// leaves that to the eviction API.
pub fn stops_planning(pod: &Pod, budgets: &[&Budget], settings: Settings<'_>) -> bool {
    let is_planned = !(settings.is_from(29) && is_safe_to_evict(pod));
    is_planned && budgets.iter().any(|budget| is_exhausted(budget))
}

/// What a pod's eviction would be refused for.
pub fn eviction_refusal(budgets: &[&Budget], is_exempt: impl Fn(&Budget) -> bool) -> Option<PodHold> {
    if budgets.iter().any(|budget| is_exhausted(budget) && !is_exempt(budget)) {
        Some(PodHold::Budget)
    } else {
        (budgets.len() > 1).then_some(PodHold::SeveralBudgets)
    }
}

fn replica_count(evictee: &Evictee<'_>) -> Option<Opinion> {
    let kind = &evictee.pod.meta.controller.get().filter(|_| evictee.settings.keeps_custom_controllers_pods())?.kind;
    match evictee.controller {
        Known::Absent if is_built_in(kind) || *kind == Kind::DaemonSet => {
            Some(Opinion::Blocks(PodHold::ControllerGone))
        }
        Known::Is(Some(count)) if matches!(kind, Kind::ReplicaSet | Kind::ReplicationController) => {
            (count < evictee.settings.min_replica_count()).then_some(Opinion::Blocks(PodHold::TooFewReplicas))
        }
        _ => None,
    }
}

fn daemon_set(evictee: &Evictee<'_>) -> Option<Opinion> {
    is_daemon(evictee.pod).then_some(Opinion::Movable)
}

fn safe_to_evict(evictee: &Evictee<'_>) -> Option<Opinion> {
    is_safe_to_evict(evictee.pod).then_some(Opinion::Movable)
}

fn on_completion(evictee: &Evictee<'_>) -> Option<Opinion> {
    let waits =
        evictee.settings.is_from(36) && evictee.pod.meta.annotations.get(SAFE_TO_EVICT) == Some("on-completion");
    waits.then_some(Opinion::Blocks(PodHold::UntilCompletion))
}

fn replicated(evictee: &Evictee<'_>) -> Option<Opinion> {
    let is_bare = match &evictee.pod.meta.controller {
        Known::Is(owner) => !is_built_in(&owner.kind) && evictee.settings.keeps_custom_controllers_pods(),
        Known::Absent => true,
        Known::Unknown => false,
    };
    is_bare.then_some(Opinion::Blocks(PodHold::Unreplicated))
}

fn system(evictee: &Evictee<'_>) -> Option<Opinion> {
    let meta = &evictee.pod.meta;
    if meta.id.namespace() != Some("kube-system")
        || !evictee.budgets.is_empty()
        || !evictee.settings.keeps_system_pods()
    {
        return None;
    }
    let timeout = evictee.settings.system_pod_timeout();
    let is_old = timeout.zip(meta.created).is_some_and(|(timeout, created)| created.age(evictee.now) > timeout);
    Some(if is_old { Opinion::Movable } else { Opinion::Blocks(PodHold::KubeSystem) })
}

fn not_safe_to_evict(evictee: &Evictee<'_>) -> Option<Opinion> {
    (evictee.pod.meta.annotations.get(SAFE_TO_EVICT) == Some("false"))
        .then_some(Opinion::Blocks(PodHold::NotSafeToEvict))
}

fn local_storage(evictee: &Evictee<'_>) -> Option<Opinion> {
    let blocks =
        blocking_volumes(evictee.pod, evictee.settings).next().is_some() && evictee.settings.keeps_local_storage();
    blocks.then_some(Opinion::Blocks(PodHold::LocalStorage))
}

pub fn blocking_volumes<'a>(pod: &'a Pod, settings: Settings<'_>) -> impl Iterator<Item = &'a LocalVolume> + use<'a> {
    let (safe, has_exemptions) = (pod.meta.annotations.get(SAFE_VOLUMES).unwrap_or_default(), settings.is_from(27));
    // The autoscaler does not trim the names either.
    let is_exempt = move |volume: &LocalVolume| volume.is_in_memory || safe.split(',').any(|name| name == volume.name);
    let volumes = pod.spec.iter().flat_map(|spec| &spec.placement.constraints().local_volumes);
    volumes.filter(move |volume| !(has_exemptions && is_exempt(volume)))
}

fn is_built_in(kind: &Kind) -> bool {
    matches!(kind, Kind::ReplicationController | Kind::ReplicaSet | Kind::Job | Kind::StatefulSet)
}

pub fn is_safe_to_evict(pod: &Pod) -> bool {
    pod.meta.annotations.get(SAFE_TO_EVICT) == Some("true")
}

pub fn is_daemon(pod: &Pod) -> bool {
    pod.meta.controller.get().is_some_and(|owner| owner.kind == Kind::DaemonSet)
        || pod.meta.annotations.get("cluster-autoscaler.kubernetes.io/daemonset-pod") == Some("true")
}

pub fn is_mirror(pod: &Pod) -> bool {
    pod.meta.annotations.get("kubernetes.io/config.mirror").is_some()
}

/// Whether it belongs to its node, and so comes and goes with it.
pub fn is_fixed(pod: &Pod) -> bool {
    is_daemon(pod) || is_mirror(pod)
}

/// Whether it needs another node when its own goes.
pub fn must_move(pod: &Pod) -> bool {
    !is_fixed(pod) && pod.meta.deleted.is_none()
}

pub fn is_long_terminating(pod: &Pod, now: Timestamp) -> bool {
    let grace = pod.spec.as_ref().map_or(0, |spec| spec.placement.grace_seconds);
    pod.meta.deleted.is_some_and(|deleted| deleted.age(now) > SignedDuration::from_secs(i64::from(grace) + 30))
}
