//! The allow-list: the fields that `read::decode` reads, for each type that it decodes to. All else is left out.
//!
//! A decoder that starts to read a field needs it here. `tests/keep` fails if a case's answer depends on a missing one.

use serde_json::{Value as Json, json};

use super::shape::Shape::{Fields, Made, Presence, Whole};
use super::shape::{self, Shape, is_among};
use crate::base::tree::Cursor;
use crate::base::url;
use crate::history::writers;
use crate::objects::hpa::{ApiService, Hpa, PodMetrics, Vpa};
use crate::objects::nodes::{Claim, Node, NodeClaim, NodePool, Priorities, Status, Volume};
use crate::objects::policy::{Budget, LimitRange, Quota};
use crate::objects::writers::{Application, Canary, CronHpa, FluxResource, ScaledObject, SleepInfo};
use crate::objects::{LAST_APPLIED, Object, Pod, Workload};
use crate::read::decode::meta::AppliedCounts;
use crate::read::decode::writers::is_unchanged;
use crate::read::saved::Stamp;

/// What is kept of an object beside [`IDENTITY`].
pub fn body_of(object: &dyn Object) -> Option<Shape> {
    fn is<T: Object>(object: &dyn Object) -> bool {
        object.downcast::<T>().is_some()
    }
    type Test = fn(&dyn Object) -> bool;
    const BODIES: &[(Test, Shape)] = &[
        (is::<Workload>, WORKLOAD),
        (is::<Pod>, POD),
        (is::<Hpa>, POLICY),
        (is::<Vpa>, POLICY),
        (is::<Budget>, POLICY),
        (is::<Quota>, POLICY),
        (is::<LimitRange>, POLICY),
        (is::<PodMetrics>, Fields(&[("timestamp window containers", Whole)])),
        (is::<ApiService>, Fields(&[("spec", Fields(&[("service", Whole)])), ("status", Fields(&[CONDITIONS]))])),
        (is::<Node>, NODE),
        (is::<Volume>, Fields(&[("spec", Fields(&[("nodeAffinity", Whole)]))])),
        (is::<Claim>, Fields(&[("spec", Fields(&[("volumeName", Whole)]))])),
        (is::<NodePool>, NODE_POOL),
        (is::<NodeClaim>, Fields(&[("status", Fields(&[("nodeName lastPodEventTime", Whole), CONDITIONS]))])),
        (is::<Status>, Fields(&[("data", Fields(&[("status", Whole)]))])),
        (is::<Priorities>, Fields(&[("data", Fields(&[("priorities", Whole)]))])),
        (is::<CronHpa>, CRON_HPA),
        (is::<ScaledObject>, SCALED_OBJECT),
        (is::<Application>, APPLICATION),
        (is::<FluxResource>, FLUX),
        (is::<Canary>, Fields(&[("spec", Fields(&[("targetRef", Whole)]))])),
        (is::<SleepInfo>, SLEEP_INFO),
    ];
    BODIES.iter().find(|(is_of_type, _)| is_of_type(object)).map(|(_, shape)| *shape)
}

pub const IDENTITY: Shape = Fields(&[("apiVersion kind", Whole), ("metadata", METADATA)]);

/// Labels are whole, since a selector may name any of them.
const METADATA: Shape = Fields(&[
    ("name generateName namespace uid resourceVersion generation creationTimestamp deletionTimestamp", Whole),
    ("labels ownerReferences", Whole),
    ("annotations", Made(annotations)),
    ("managedFields", Fields(&[("manager operation subresource time", Whole), ("fieldsV1", OWNED_FIELDS)])),
]);

const OWNED_FIELDS: Shape = Fields(&[
    ("f:spec", Fields(&[("f:replicas f:minReplicas f:maxReplicas", Presence)])),
    ("f:metadata", Fields(&[("f:annotations", Fields(&[("f:autoscaling.keda.sh/*", Presence)]))])),
]);

/// Annotations whose values are read.
const ANNOTATIONS: &str = "
    whyscale/ignore deployment.kubernetes.io/* autoscaling.alpha.kubernetes.io/* autoscaling.keda.sh/paused*
    cluster-autoscaler.kubernetes.io/* karpenter.sh/do-not-disrupt kubernetes.io/config.mirror
    cluster.x-k8s.io/machine cluster.x-k8s.io/cluster-api-autoscaler-*
    downscaler/* idling.alpha.openshift.io/idled-at argocd.argoproj.io/tracking-id meta.helm.sh/release-name";

fn annotations(all: Cursor<'_>) -> Option<Json> {
    let kept = |key: &str, value: Cursor<'_>| match writers::is_mark(key, value.text().unwrap_or_default()) {
        _ if key == LAST_APPLIED => Some(last_applied(value).unwrap_or_default().into()),
        _ if is_among(key, ANNOTATIONS) || Stamp::is_key(key) => Whole.copy(value),
        Some(true) => Whole.copy(value),
        // Some marks are copies of the manifest.
        Some(false) => Some("".into()),
        None => None,
    };
    all.node().map(|_| shape::map(all, kept))
}

fn last_applied(annotation: Cursor<'_>) -> Option<String> {
    Some(serde_json::json!({"spec": AppliedCounts::of(annotation)?}).to_string())
}

const CONDITIONS: (&str, Shape) = ("conditions", Whole);

/// Kinds that hold only numbers, names and selectors.
pub const POLICY: Shape = Fields(&[("spec status", Whole)]);

const WORKLOAD: Shape = Fields(&[
    (
        "spec",
        Fields(&[
            ("replicas ordinals selector paused workloadRef schedule timeZone suspend", Whole),
            ("strategy", Fields(&[("type rollingUpdate", Whole)])),
            ("template", TEMPLATE),
            ("jobTemplate", Fields(&[("spec", Fields(&[("template", TEMPLATE)]))])),
        ]),
    ),
    (
        "status",
        Fields(&[
            ("replicas readyReplicas updatedReplicas availableReplicas observedGeneration", Whole),
            ("selector newReplicaSet lastScheduleTime", Whole),
            CONDITIONS,
        ]),
    ),
]);

const TEMPLATE: Shape =
    Fields(&[("metadata", Fields(&[("labels", Whole), ("annotations", Made(annotations))])), ("spec", POD_SPEC)]);

const POD_SPEC: Shape = Fields(&[
    ("nodeName serviceAccountName serviceAccount resources overhead priority terminationGracePeriodSeconds", Whole),
    ("nodeSelector affinity tolerations topologySpreadConstraints schedulingGates", Whole),
    ("resourceClaims", Presence),
    (
        "containers initContainers",
        Fields(&[
            ("name image resources restartPolicy", Whole),
            ("ports", Fields(&[("hostPort hostIP protocol", Whole)])),
        ]),
    ),
    ("volumes", Fields(&[("name emptyDir persistentVolumeClaim", Whole), ("hostPath", Presence)])),
]);

const POD: Shape = Fields(&[
    ("spec", POD_SPEC),
    (
        "status",
        Fields(&[
            ("phase reason message startTime nominatedNodeName", Whole),
            CONDITIONS,
            (
                "containerStatuses initContainerStatuses",
                Fields(&[
                    ("name ready restartCount", Whole),
                    // A termination message is the container's own output.
                    ("state lastState", Fields(&[("waiting terminated", Fields(&[("reason", Whole)]))])),
                ]),
            ),
        ]),
    ),
]);

const NODE: Shape = Fields(&[
    ("spec", Fields(&[("taints unschedulable providerID", Whole)])),
    (
        "status",
        Fields(&[
            ("allocatable pods requested", Whole),
            ("nodeInfo", Fields(&[("kubeletVersion", Whole)])),
            CONDITIONS,
        ]),
    ),
]);

const NODE_POOL: Shape = Fields(&[
    (
        "spec",
        Fields(&[
            ("disruption limits weight", Whole),
            (
                "template",
                Fields(&[
                    ("metadata", Fields(&[("labels", Whole)])),
                    ("spec", Fields(&[("requirements taints", Whole)])),
                ]),
            ),
        ]),
    ),
    ("status", Fields(&[("resources", Whole), CONDITIONS])),
]);

const CRON_HPA: Shape = Fields(&[
    (
        "spec",
        Fields(&[
            ("scaleTargetRef scaleTarget excludeDates timeZone timezone", Whole),
            (
                "jobs crons rules",
                Fields(&[(
                    "name ruleName schedule targetSize targetReplicas minSize maxSize runOnce disable excludeDates",
                    Whole,
                )]),
            ),
        ]),
    ),
    ("status", Fields(&[CONDITIONS])),
]);

const SCALED_OBJECT: Shape = Fields(&[
    (
        "spec",
        Fields(&[
            ("scaleTargetRef minReplicaCount maxReplicaCount idleReplicaCount cooldownPeriod fallback", Whole),
            ("advanced", Fields(&[("horizontalPodAutoscalerConfig", Whole)])),
            (
                "triggers",
                Fields(&[
                    ("type metricType", Whole),
                    // The other settings are hosts, queries and connection strings.
                    (
                        "metadata",
                        Fields(&[("activation* timezone start end desiredReplicas type containerName", Whole)]),
                    ),
                ]),
            ),
        ]),
    ),
    ("status", Fields(&[("scaleTargetKind hpaName lastActiveTime health", Whole), CONDITIONS])),
]);

const APPLICATION: Shape = Fields(&[
    (
        "spec",
        Fields(&[
            ("ignoreDifferences", Whole),
            ("syncPolicy", Fields(&[("automated syncOptions", Whole)])),
            ("destination", Fields(&[("namespace", Whole)])),
            ("source sources", Fields(&[("path chart", Whole), ("repoURL", Made(repository))])),
        ]),
    ),
    (
        "status",
        Fields(&[
            ("resources", Fields(&[("kind namespace name", Whole)])),
            (
                "operationState",
                Fields(&[
                    ("startedAt finishedAt", Whole),
                    ("operation", Fields(&[("sync", Fields(&[("autoHealAttemptsCount", Whole)]))])),
                    (
                        "syncResult",
                        Fields(&[(
                            "resources",
                            Fields(&[("kind namespace name", Whole), ("message", Made(sync_result))]),
                        )]),
                    ),
                ]),
            ),
        ]),
    ),
]);

fn repository(place: Cursor<'_>) -> Option<Json> {
    Some(url::address(place.text()?).into())
}

/// A failed apply quotes its patch.
fn sync_result(message: Cursor<'_>) -> Option<Json> {
    is_unchanged(message.text()?).then(|| json!("unchanged"))
}

const FLUX: Shape =
    Fields(&[("spec", Fields(&[("interval suspend driftDetection", Whole), ("ignore", Fields(&[("paths", Whole)]))]))]);

const SLEEP_INFO: Shape = Fields(&[(
    "spec",
    Fields(&[(
        "weekdays sleepAt wakeUpAt timeZone suspendDeployments suspendStatefulSets excludeRef includeRef",
        Whole,
    )]),
)]);

pub const EVENT: Shape = Fields(&[
    ("apiVersion kind type reason message note involvedObject regarding count deprecatedCount series", Whole),
    ("eventTime firstTimestamp lastTimestamp deprecatedFirstTimestamp deprecatedLastTimestamp", Whole),
    ("reportingComponent reportingController", Whole),
    ("source deprecatedSource", Fields(&[("component", Whole)])),
    ("metadata", Fields(&[("name namespace creationTimestamp", Whole)])),
]);

/// Without its bodies and annotations.
pub const AUDIT: Shape = Fields(&[
    (
        "apiVersion kind level auditID stage verb requestURI userAgent objectRef requestReceivedTimestamp stageTimestamp",
        Whole,
    ),
    ("responseStatus", Fields(&[("code", Whole)])),
    ("impersonatedUser", Fields(&[("username", Whole)])),
    (
        "user",
        Fields(&[
            ("username", Whole),
            (
                "extra",
                Fields(&[(
                    "arn sessionName authentication.kubernetes.io/pod-name authentication_kubernetes_io/pod-name",
                    Whole,
                )]),
            ),
        ]),
    ),
]);

/// Of anything but an HPA.
pub const AUDIT_BODY: Shape = Fields(&[
    ("apiVersion kind dryRun", Whole),
    ("deleteOptions", Fields(&[("dryRun", Whole)])),
    (
        "metadata",
        Fields(&[("name namespace uid resourceVersion generation", Whole), ("annotations", Made(annotations))]),
    ),
    ("spec", Fields(&[("replicas", Whole)])),
]);

const GKE_DECISIONS: (&str, Shape) =
    ("noDecisionStatus decision resultInfo atomicRecommendation finalRecommendation", Whole);
pub const DECISION: Shape =
    Fields(&[("timestamp logName", Whole), GKE_DECISIONS, ("jsonPayload", Fields(&[GKE_DECISIONS]))]);
