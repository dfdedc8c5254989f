//! What about one pod keeps its node, put into words, with the smallest change that lets it go.

use itertools::Itertools;
use serde_json::json;

use super::catalogue::{POD_KUBE_SYSTEM, POD_LOCAL_STORAGE, POD_NO_PLACE, POD_NOT_EVICTABLE, POD_UNREPLICATED};
use super::examined::Examined;
use super::percent::share_cell;
use super::point::{Point, Standing};
use super::{misfits, tuning};
use crate::base::{Kind, Known, ObjectRef, Requirement, Selector, shell, time, words};
use crate::controllers::nodes::cluster::Stranded;
use crate::controllers::nodes::drain::{SAFE_TO_EVICT, SAFE_VOLUMES, blocking_volumes};
use crate::controllers::nodes::karpenter::{DO_NOT_DISRUPT, protected_period};
use crate::objects::nodes::PodHold;
use crate::objects::{Owner, Pod, Workload, is_custom};
use crate::report::{Block, Fix, Rule, Severity};

const MISFITS_SHOWN: usize = 3;
const IRREPLACEABLE: &str = "Nothing would create it again, so it is not evicted.";

/// The pod that is blamed, as far as it is known.
pub struct Culprit<'n, 's, 'a> {
    pub node: &'n Examined<'s, 'a>,
    pub id: Option<&'n ObjectRef>,
    pub object: Option<&'a Pod>,
}

pub fn point(node: &Examined<'_, '_>, why: PodHold, blamed: Option<&ObjectRef>) -> Point {
    let culprit = Culprit::new(node, blamed.filter(|id| id.kind == Kind::Pod));
    match why {
        PodHold::NotSafeToEvict => culprit.annotated(SAFE_TO_EVICT, "is annotated safe-to-evict: \"false\""),
        PodHold::UntilCompletion => culprit.annotated(SAFE_TO_EVICT, "may not be evicted until it completes"),
        PodHold::DoNotDisrupt => culprit.annotated(DO_NOT_DISRUPT, "is annotated do-not-disrupt"),
        PodHold::LocalStorage => culprit.local_storage(),
        PodHold::KubeSystem => culprit.kube_system(),
        PodHold::Unreplicated => culprit.unreplicated(),
        PodHold::ControllerGone => culprit.orphaned(),
        PodHold::TooFewReplicas => culprit.too_few_replicas(),
        PodHold::Budget => culprit.budget(blamed.filter(|id| id.kind == Kind::Pdb)),
        PodHold::SeveralBudgets => culprit.several_budgets(),
    }
}

pub fn no_place(node: &Examined<'_, '_>, pod: Option<&ObjectRef>, stranded: Option<&Stranded<'_>>) -> Point {
    let culprit = Culprit::new(node, pod);
    let point = |reason, fix| culprit.point(&POD_NO_PLACE, "fits on no other node", reason, [fix]);
    if stranded.is_none() && culprit.object.is_some_and(|pod| node.cannot_place(pod)) {
        let fix = Fix::new("Upgrade cluster-autoscaler, or make the sidecar an ordinary container.");
        let too_full = node.share_with_sidecars().map(|share| {
            format!(
                "Its requests then count, and at {} the node is too full to go: lower requests too.",
                share_cell(&share)
            )
        });
        let fix = too_full.into_iter().fold(fix, Fix::caution);
        return point("cluster-autoscaler 1.28 finds no place for any pod that has a native sidecar.", fix);
    }
    let reason = match stranded {
        _ if node.is_karpenters() => "Karpenter would remove the node only if a cheaper one could replace it.",
        Some(lost) if lost.fits_alone => {
            "It would fit elsewhere by itself, but not together with the node's other pods."
        }
        Some(lost) if lost.misfits.is_empty() => "The cluster has no other node.",
        _ => "A node goes only when all of its pods have another place.",
    };

    let Some(lost) = stranded.filter(|lost| !lost.misfits.is_empty()) else {
        let fix = Fix::new("Check its requests, selectors, affinity and volumes against the other nodes.");
        let show = culprit.exact_id().map(|id| shell::kubectl_on(id, "get", &["-o", "yaml"]));
        return point(reason, fix.run(show.unwrap_or_else(|| list_pods(node.id))));
    };
    let rows = lost.misfits.iter().take(MISFITS_SHOWN);
    let rows = rows.map(|(misfit, nodes)| vec![nodes.to_string(), misfits::describe(misfit)]);
    let nearest = &lost.misfits[0].0;
    let table = Block::table(&["NODES", "WHY NOT THERE"], rows);
    let point = point(reason, misfits::fix(nearest)).with(|finding| finding.show([table]));
    let point = Point { brief: format!("{} ({})", point.brief, misfits::name(nearest)), ..point };
    // To Karpenter that is the usual state of a node that is needed.
    if node.is_karpenters() {
        Point { standing: Standing::Needed, ..point.with(|finding| finding.severity(Severity::Info)) }
    } else {
        point
    }
}

pub fn list_pods(node: &ObjectRef) -> String {
    shell::kubectl(None, ["get", "pods", "-A", "--field-selector", &format!("spec.nodeName={}", node.name)])
}

impl<'n, 's, 'a: 'n> Culprit<'n, 's, 'a> {
    fn new(node: &'n Examined<'s, 'a>, id: Option<&'n ObjectRef>) -> Self {
        let object = id.and_then(|id| node.pod(id));
        Self { node, id: object.map(|pod| &pod.meta.id).or(id), object }
    }

    pub fn point(&self, rule: &'static Rule, does: &str, reason: &str, fixes: impl IntoIterator<Item = Fix>) -> Point {
        let brief = format!("{} {does}", self.id.map_or("one of its pods".to_owned(), ToString::to_string));
        let origin = self.object.filter(|pod| pod.spec.is_some()).map(|pod| pod.meta.origin.saying(&brief));
        self.node.stays(rule, Standing::HeldByPod, brief).with(|finding| {
            let finding = finding.say(reason).related(self.id).cite_all(&origin).fixes(fixes);
            self.id.into_iter().fold(finding, |finding, id| finding.fact("pod", id.to_string()))
        })
    }

    /// Without its namespace, a command could hit another pod.
    fn exact_id(&self) -> Option<&'n ObjectRef> {
        self.id.filter(|id| id.namespace.is_some())
    }

    /// A command on the pod, or else one that looks it up, of which the caution must not seem to warn.
    fn edit(&self, summary: &str, caution: Option<&str>, verb: &str, flags: &[&str]) -> Fix {
        let Some(id) = self.exact_id() else {
            let summary = [summary].into_iter().chain(caution).join(" ");
            return Fix::new(format!("{summary} To find the pod:")).run(list_pods(self.node.id));
        };
        caution.into_iter().fold(Fix::new(summary).edit(id, verb, flags), Fix::caution)
    }

    /// Names the annotation once: in the command or, where there can be none, in words.
    fn allow_eviction(&self, loss: &str, caution: Option<&str>, key: &str, value: &str) -> Fix {
        let annotation = format!("{key}={value}");
        let how = if self.exact_id().is_some() { String::new() } else { format!(", with the annotation {annotation}") };
        let summary = format!("If {loss} can be lost, mark it as safe to evict{how}.");
        self.edit(&summary, caution, "annotate", &["--overwrite", &annotation])
    }

    pub fn workload(&self) -> Option<&'a Workload> {
        let evidence = self.node.scene.evidence;
        evidence.get(evidence.root_of(self.id?))
    }

    /// The same annotation for the pods that follow.
    fn in_template(&self, key: &str, value: Option<&str>) -> Option<Fix> {
        let workload = self.workload().filter(|workload| {
            matches!(workload.meta.id.kind, Kind::Deployment | Kind::StatefulSet | Kind::DaemonSet)
        })?;
        let patch = json!({"spec": {"template": {"metadata": {"annotations": {key: value}}}}});
        let fix = Fix::new("Change the template too, or the next pod blocks its node again.")
            .patch(&workload.meta.id, &patch);
        Some(fix.changing_pods_of(&workload.meta.id).labelled("For good"))
    }

    fn annotated(&self, key: &str, does: &str) -> Point {
        let summary = "If the pod can be restarted, remove its annotation.";
        let fix = self.edit(summary, Some("It may then be evicted at any time."), "annotate", &[&format!("{key}-")]);
        let period = self.object.filter(|_| key == DO_NOT_DISRUPT).and_then(protected_period);
        let reason = match period {
            Some(period) => format!("Karpenter does not evict it until {} after its start.", time::span(period)),
            None => "The autoscaler does not evict such a pod to save a node.".to_owned(),
        };
        self.point(&POD_NOT_EVICTABLE, does, &reason, [fix].into_iter().chain(self.in_template(key, None)))
    }

    fn local_storage(&self) -> Point {
        let settings = self.node.scene.settings;
        let volumes = self.object.into_iter().flat_map(|pod| blocking_volumes(pod, settings)).collect_vec();
        let kinds = volumes
            .iter()
            .map(|volume| format!("{} {}", if volume.is_host_path { "hostPath" } else { "emptyDir" }, volume.name));
        let what = if volumes.is_empty() { "an emptyDir or a hostPath".to_owned() } else { words::list_some(kinds, 3) };
        let listed = self.object.and_then(|pod| pod.meta.annotations.get(SAFE_VOLUMES));
        let typo = if listed.is_some_and(|names| names.contains(' ')) {
            " Its safe-to-evict-local-volumes has a space, which spoils the name after it."
        } else {
            ""
        };
        let all =
            self.object.iter().flat_map(|pod| &pod.spec).flat_map(|spec| &spec.placement.constraints().local_volumes);
        let names = all.map(|volume| &volume.name).join(",");
        let (key, value) = if names.is_empty() || !settings.is_from(27) {
            (SAFE_TO_EVICT, "true")
        } else {
            (SAFE_VOLUMES, names.as_str())
        };
        let fix = self.allow_eviction("the pod's local data", None, key, value);
        let fixes = [fix].into_iter().chain(self.in_template(key, Some(value)));
        self.point(
            &POD_LOCAL_STORAGE,
            "has local storage",
            &format!("Eviction would lose what is in {what}.{typo}"),
            fixes,
        )
    }

    fn kube_system(&self) -> Point {
        let scene = self.node.scene;
        let timeout = scene.settings.system_pod_timeout().filter(|_| self.object.is_some_and(|pod| pod.spec.is_some()));
        let until = timeout.map(|timeout| format!(", until it is {} old", time::span(timeout))).unwrap_or_default();
        let reason = format!("The autoscaler does not evict a kube-system pod that has no PodDisruptionBudget{until}.");
        let mut fix = Fix::new("Give the pod a PodDisruptionBudget with maxUnavailable: 1.");
        if let Some((id, selector)) = self.id.zip(self.selector()) {
            let name = &scene.evidence.root_of(id).name;
            let words = ["create", "pdb", name, &format!("--selector={selector}"), "--max-unavailable=1"];
            fix =
                fix.run(shell::kubectl(id.namespace(), words)).caution("With one replica, it is down while it moves.");
        }
        self.point(&POD_KUBE_SYSTEM, "has no PDB", &reason, [fix])
    }

    /// Its workload's selector, or its own labels without those that differ between revisions.
    fn selector(&self) -> Option<Selector> {
        let of_labels = || {
            let lasting = self.object?.meta.labels.iter().filter(|(key, _)| {
                !key.ends_with("-hash") && !key.ends_with("/pod-name") && !key.ends_with("/pod-index")
            });
            Some(Selector(lasting.map(|(key, value)| Requirement::equals(key, value)).collect()))
        };
        self.workload()
            .and_then(|workload| workload.selector.clone())
            .or_else(of_labels)
            .filter(|selector| !selector.is_empty())
    }

    /// The autoscaler goes by the controller's kind alone, and so misses an operator's own Job or StatefulSet.
    fn orphaned(&self) -> Point {
        let owner = self.object.and_then(|pod| pod.meta.controller.get());
        if let Some(Owner { kind, api_version, .. }) = owner.filter(|owner| is_custom(&owner.api_version)) {
            let reason = format!("The autoscaler looks for it among Kubernetes' own, and takes the {kind} to be gone.");
            let fix = Fix::new(format!("Move the pod by hand. {}", tuning::TRUST_CONTROLLERS.advice(self.node.scene)));
            let does = format!("is controlled by a {kind} of {api_version}");
            return self.point(&POD_UNREPLICATED, &does, &reason, [fix]);
        }
        let fix = self.edit("Delete it if it is left over.", Some("That ends it for good."), "delete", &[]);
        self.point(&POD_UNREPLICATED, "has lost its controller", IRREPLACEABLE, [fix])
    }

    fn too_few_replicas(&self) -> Point {
        let reason = "Its controller's count is below the autoscaler's minimum.";
        let fix = Fix::new(format!("Run more replicas. {}", tuning::MIN_REPLICA_COUNT.advice(self.node.scene)));
        self.point(&POD_UNREPLICATED, "has too few replicas", reason, [fix])
    }

    fn unreplicated(&self) -> Point {
        let fix = |caution| self.allow_eviction("the pod", caution, SAFE_TO_EVICT, "true");
        match self.object.map(|pod| &pod.meta.controller) {
            Some(Known::Is(Owner { kind, name, .. })) => {
                let reason = "The autoscaler trusts only Kubernetes' own controllers, such as ReplicaSets, to create a pod again.";
                let for_all = Fix::new(tuning::TRUST_CONTROLLERS.advice(self.node.scene));
                self.point(&POD_UNREPLICATED, &format!("is controlled by {kind} {name}"), reason, [fix(None), for_all])
            }
            Some(Known::Absent) => {
                let fix = fix(Some("Once evicted, it is gone for good."));
                self.point(&POD_UNREPLICATED, "has no controller", IRREPLACEABLE, [fix])
            }
            _ => {
                let reason = "It is a bare pod or, unless a flag trusts every controller, an operator's.";
                let fix = fix(Some("Once evicted, a bare pod is gone for good."));
                self.point(&POD_UNREPLICATED, "has no controller that the autoscaler trusts", reason, [fix])
            }
        }
    }
}
