//! The table. Accounts are the installers' defaults; a renamed one is still known by its program.

use super::Writer;
use crate::history::Cause::{self, Apply, Controller, CronHpa, Downscaler, GitOps, Helm, Hpa, Keda, Manual};
use crate::objects::agent::KEDA_ACCOUNT;
use crate::objects::writers::{Application, PARKED_FROM, Vendor};

impl Writer {
    /// A program that acts by itself.
    const fn new(tool: &'static str, cause: Cause) -> Self {
        Self {
            tool,
            name: tool,
            cause,
            is_run_by_hand: false,
            advice: None,
            unpinning: None,
            restores: ("at its next deploy", "its manifests"),
            is_suspect_by_mark: false,
            stand_in: None,
            runs_kubectl: false,
            libraries: &[],
            programs: &[],
            accounts: &[],
            marks: &[],
        }
    }

    const fn by_hand(tool: &'static str, cause: Cause) -> Self {
        Self { is_run_by_hand: true, ..Self::new(tool, cause) }
    }

    const fn called(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    const fn programs(self, programs: &'static [&'static str]) -> Self {
        Self { programs, ..self }
    }

    const fn accounts(self, accounts: &'static [&'static str]) -> Self {
        Self { accounts, ..self }
    }

    const fn marks(self, marks: &'static [&'static str]) -> Self {
        Self { marks, ..self }
    }

    const fn suspect_by_mark(self) -> Self {
        Self { is_suspect_by_mark: true, ..self }
    }

    const fn stand_in(self, advice: &'static str) -> Self {
        Self { stand_in: Some(advice), ..self.advice(advice) }
    }

    const fn through_kubectl(self) -> Self {
        Self { runs_kubectl: true, ..self }
    }

    const fn libraries(self, libraries: &'static [&'static str]) -> Self {
        Self { libraries, ..self }
    }

    const fn advice(self, advice: &'static str) -> Self {
        Self { advice: Some(advice), ..self }
    }

    const fn restores(self, when: &'static str, source: &'static str) -> Self {
        Self { restores: (when, source), ..self }
    }

    const fn unpinning(self, advice: &'static str) -> Self {
        Self { unpinning: Some(advice), ..self }
    }
}

macro_rules! writers {
    ($($name:ident = $writer:expr;)*) => {
        $(pub static $name: Writer = $writer;)*

        /// In the order of suspicion: what acts unasked comes before what only deploys.
        pub static ALL: &[&Writer] = &[$(&$name),*];
    };
}

const IN_THE_MANIFEST: &str = "Change replicas in the manifest, or leave it out if something else scales the workload.";
const IN_GIT: &str = "Change replicas in Git.";
const OUT_OF_GIT: &str = "Remove replicas from the manifest in Git.";
const OUT_OF_THE_CHART: &str = "Have the chart leave replicas out. Most do with autoscaling.enabled: true.";
const IN_THE_JOB: &str = "Change the job's size or schedule.";
const EXCLUDE: &str = "Annotate the workload downscaler/exclude=true, or change the downscaler/ schedule on the \
                       workload, on its namespace or in the downscaler's flags.";

writers! {
    // Autoscalers and schedulers.
    HPA = Writer::new("horizontal-pod-autoscaler", Hpa)
        .called("the HPA")
        // GKE runs the HPA inside its VPA recommender, which writes no count of its own.
        .programs(&["horizontal-pod-autoscaler", "vpa-recommender"])
        .accounts(&["kube-system/horizontal-pod-autoscaler", "system:vpa-recommender", "system:hpa-controller"]);
    CRON_HPA = Writer::new(Vendor::ALIBABA_CONTROLLER, CronHpa)
        .called("the CronHPA")
        .programs(&[Vendor::ALIBABA_CONTROLLER])
        .accounts(&["*kubernetes-cronhpa-controller"])
        .advice(IN_THE_JOB);
    TENCENT_HPC = Writer::new(Vendor::TENCENT_CONTROLLER, CronHpa)
        .called("the HorizontalPodCronscaler")
        .programs(&[Vendor::TENCENT_CONTROLLER, "hpc-manager"])
        .accounts(&["hpc-manager", Vendor::TENCENT_CONTROLLER])
        .advice(IN_THE_JOB);
    TKESTACK_CRON_HPA = Writer::new(Vendor::TKE_STACK_CONTROLLER, CronHpa)
        .called("the CronHPA")
        .programs(&[Vendor::TKE_STACK_CONTROLLER])
        .accounts(&[Vendor::TKE_STACK_CONTROLLER])
        .advice(IN_THE_JOB);
    BAIDU_CRON_HPA = Writer::new(Vendor::BAIDU_CONTROLLER, CronHpa)
        .called("the CronHPA")
        .programs(&[Vendor::BAIDU_CONTROLLER])
        .accounts(&[Vendor::BAIDU_CONTROLLER])
        .advice(IN_THE_JOB);
    OTHER_CRON_HPA = Writer::new("scheduled scaler", CronHpa).called("the CronHPA").advice(IN_THE_JOB);
    KEDA = Writer::new("KEDA", Keda)
        .programs(&["keda", "keda-operator"])
        .accounts(&[KEDA_ACCOUNT])
        .advice("Change the ScaledObject: minReplicaCount: 1, with no idleReplicaCount and no pause, keeps a pod running.");
    KNATIVE = Writer::new("Knative", Controller)
        .called("Knative's autoscaler")
        .accounts(&["knative-serving/controller", "knative-serving/autoscaler"])
        .marks(&["serving.knative.dev/revision"])
        .advice("Set autoscaling.knative.dev/min-scale on the template of the Knative Service.");
    PROPORTIONAL = Writer::new("cluster-proportional-autoscaler", Controller)
        .programs(&["cluster-proportional-autoscaler"])
        .accounts(&[
            "kube-system/kube-dns-autoscaler",
            "kube-system/dns-autoscaler",
            "kube-system/coredns-autoscaler",
            "*cluster-proportional-autoscaler",
        ])
        .advice("Edit linear or ladder in the ConfigMap that the autoscaler's --configmap flag names.");
    GO_DOWNSCALER = Writer::new("GoKubeDownscaler", Downscaler)
        .programs(&["gokubedownscaler"])
        .accounts(&["*go-kube-downscaler", "*gokubedownscaler"])
        .marks(&["downscaler/downscale-replicas"])
        .advice(EXCLUDE);
    DOWNSCALER = Writer::new("kube-downscaler", Downscaler)
        .programs(&["kube-downscaler", "py-kube-downscaler"])
        .libraries(&["pykube*"])
        .accounts(&["*kube-downscaler", "*downscaler", "kube-downscaler/*", "py-kube-downscaler/*"])
        .marks(&[PARKED_FROM, "downscaler/uptime", "downscaler/downtime", "downscaler/force-downtime",
                 "downscaler/downscale-period"])
        .advice(EXCLUDE);
    KUBE_GREEN = Writer::new("kube-green", Downscaler)
        .programs(&["kube-green"])
        .accounts(&["kube-green-controller-manager", "kube-green/*"])
        .advice("List the workload under excludeRef in the namespace's SleepInfo, or change its sleepAt and wakeUpAt.");

    // Owners and delivery controllers.
    ROLLOUTS = Writer::new("Argo Rollouts", Controller)
        .programs(&["rollouts-controller"])
        .accounts(&["*argo-rollouts"])
        .stand_in("Scale the Rollout, and aim any HPA at it.");
    FLAGGER = Writer::new("Flagger", Controller)
        .programs(&["flagger"])
        .accounts(&["*flagger"])
        .stand_in("The -primary workload serves between releases. Scale it through the Canary's autoscalerRef.");
    PROMETHEUS_OPERATOR = Writer::new("prometheus-operator", Controller)
        .programs(&["PrometheusOperator"])
        .accounts(&["*prometheus-operator"])
        .marks(&["prometheus-operator-input-hash", "app.kubernetes.io/managed-by=prometheus-operator"])
        .advice("Change spec.replicas on the resource that owns the workload, or set its spec.paused.");
    OPERATOR = Writer::new("operator", Controller)
        .called("the operator")
        .advice("Change the count on the resource that owns the workload.");
    UNIDLING = Writer::new("unidling-controller", Controller)
        .called("OpenShift's idling")
        .accounts(&["openshift-infra/unidling-controller"])
        .marks(&["idling.alpha.openshift.io/idled-at"])
        .advice("Send a request to its Service, which restores the previous count, or scale it by hand.");
    DEPLOYMENT_CONFIG = Writer::new("deploymentconfig-controller", Controller)
        .called("its DeploymentConfig")
        .accounts(&["openshift-infra/deploymentconfig-controller"])
        .advice("Scale the DeploymentConfig, not its ReplicationController.");
    KYVERNO = Writer::new("Kyverno", Controller)
        .accounts(&["kyverno-background-controller"])
        .programs(&["background-controller"])
        .marks(&["policies.kyverno.io/last-applied-patches"])
        .suspect_by_mark()
        .advice("Change the policy that mutates it, or add a PolicyException.");

    // Appliers, which restore a manifest's number.
    ARGO_CD = Writer::new("Argo CD", GitOps)
        .programs(&["argocd-controller", "argocd-application-controller"])
        .accounts(&["*argocd-application-controller", "argocd-manager"])
        .marks(&[Application::TRACKING_ID, Application::INSTANCE_LABEL])
        .advice(IN_GIT)
        .unpinning(OUT_OF_GIT);
    FLUX_HELM = Writer::new("Flux", GitOps)
        .called("Flux's helm-controller")
        .programs(&["helm-controller"])
        .accounts(&["flux-system/helm-controller"])
        .marks(&["helm.toolkit.fluxcd.io/name"])
        .advice("Change the count in the HelmRelease's values, or have the chart leave replicas out.")
        .unpinning(OUT_OF_THE_CHART);
    FLUX = Writer::new("Flux", GitOps)
        .programs(&["kustomize-controller"])
        .accounts(&["kustomize-controller"])
        .marks(&["kustomize.toolkit.fluxcd.io/name"])
        .advice(IN_GIT)
        .unpinning(OUT_OF_GIT);
    FLEET = Writer::new("Fleet", GitOps)
        .programs(&["fleetagent", "fleet-agent"])
        .accounts(&["fleet-agent"])
        .marks(&["objectset.rio.cattle.io/*"])
        .advice(IN_GIT)
        .unpinning(OUT_OF_GIT);
    ADDON_MANAGER = Writer::new("addon-manager", GitOps)
        .through_kubectl()
        .accounts(&["system:addon-manager"])
        .marks(&["addonmanager.kubernetes.io/mode=Reconcile"])
        .restores("within a minute", "the provider's add-on settings")
        .advice("Use the provider's settings for this add-on: it is applied from the control plane every minute.")
        .unpinning("Turn the add-on's own count off in the provider's settings, or delete the autoscaler.");
    SPINNAKER = Writer::new("Spinnaker", Apply)
        .through_kubectl()
        .accounts(&["spinnaker*", "spin-clouddriver*", "spinnaker/*"])
        .marks(&["moniker.spinnaker.io/*", "artifact.spinnaker.io/*", "app.kubernetes.io/managed-by=spinnaker"])
        .advice("Annotate the manifest strategy.spinnaker.io/use-source-capacity: \"true\", or change replicas there.");
    HELM = Writer::by_hand("Helm", Helm)
        .programs(&["helm"])
        .marks(&["meta.helm.sh/release-name", "app.kubernetes.io/managed-by=Helm"])
        .restores("at the next upgrade", "the chart's values")
        .advice("Change the count in the chart's values, or have the chart leave replicas out when it autoscales.")
        .unpinning(OUT_OF_THE_CHART);
    TERRAFORM = Writer::by_hand("Terraform", Apply)
        .programs(&["HashiCorp", "Terraform", "terraform-provider-*"])
        .advice("Change replicas in the configuration, or add lifecycle { ignore_changes = [spec[0].replicas] }.")
        .unpinning("Remove replicas from the configuration, and add lifecycle { ignore_changes = [spec[0].replicas] }.");
    PULUMI = Writer::by_hand("Pulumi", Apply)
        .programs(&["pulumi-kubernetes*", "pulumi-resource-kubernetes"])
        .marks(&["pulumi.com/*", "app.kubernetes.io/managed-by=pulumi"])
        .advice("Change replicas in the program, or set ignoreChanges: [\"spec.replicas\"].")
        .unpinning("Remove replicas from the program.");
    VELERO = Writer::new("Velero", Controller)
        .programs(&["velero", "velero-server"])
        .accounts(&["velero/velero", "velero/velero-server"])
        .marks(&["velero.io/restore-name"])
        .suspect_by_mark();

    // Consoles: a person clicked, whatever account made the request.
    KUBESPHERE = Writer::by_hand("KubeSphere", Manual)
        .called("the KubeSphere console")
        .programs(&["ks-apiserver"])
        .accounts(&["kubesphere-system/kubesphere"])
        .marks(&["kubesphere.io/creator", "kubesphere.io/relatedHPA"]);
    RANCHER = Writer::by_hand("Rancher", Manual)
        .called("the Rancher console")
        .programs(&["rancher"])
        .accounts(&["cattle-system/*", "cattle-impersonation-system/*"])
        .marks(&["field.cattle.io/creatorId", "cattle.io/timestamp"]);
    ARGO_CD_CONSOLE = Writer::by_hand("Argo CD", Manual)
        .called("the Argo CD console")
        .programs(&["argocd-server"])
        .accounts(&["*argocd-server"]);
    DASHBOARD = Writer::by_hand("Kubernetes Dashboard", Manual)
        .called("the Kubernetes Dashboard")
        .programs(&["dashboard", "dashboard-api"])
        .accounts(&["kubernetes-dashboard"]);
    LENS = Writer::by_hand("node-fetch", Manual).called("Lens or another Node.js client").programs(&["node-fetch"]);
    K9S = Writer::by_hand("k9s", Manual).programs(&["k9s"]);
    BROWSER = Writer::by_hand("browser", Manual).called("a web console").programs(&["Mozilla"]);

    // kubectl and oc, whose verbs have a module of their own.
    KUBECTL = Writer::by_hand("kubectl", Manual);
    KUBECTL_SCALE = Writer::by_hand("kubectl", Manual).called("kubectl scale");
    KUBECTL_EDIT = Writer::by_hand("kubectl", Manual).called("kubectl edit");
    KUBECTL_PATCH = Writer::by_hand("kubectl", Manual).called("kubectl patch");
    KUBECTL_CREATE = Writer::by_hand("kubectl", Apply).called("kubectl create");
    KUBECTL_APPLY = Writer::by_hand("kubectl", Apply).called("kubectl apply").advice(IN_THE_MANIFEST);
    KUBECTL_SERVER_SIDE = Writer::by_hand("kubectl", Apply).called("kubectl apply --server-side").advice(IN_THE_MANIFEST);
    KUBECTL_REPLACE = Writer::by_hand("kubectl", Apply)
        .called("kubectl replace")
        .advice("Use kubectl apply, with no replicas in the manifest: replace always sets the count, to 1 if none is given.");
    OC = Writer::by_hand("oc", Manual);
    OC_SCALE = Writer::by_hand("oc", Manual).called("oc scale");
    OC_APPLY = Writer::by_hand("oc", Apply).called("oc apply").advice(IN_THE_MANIFEST);

    // These evict pods, and leave the count alone.
    VPA_UPDATER = Writer::new("vpa-updater", Controller)
        .called("the VPA updater")
        .programs(&["vpa-updater"])
        .accounts(&["*vpa-updater"])
        .advice("Set the VPA's updateMode to Off, or narrow its controlledResources.");
    DESCHEDULER = Writer::new("descheduler", Controller)
        .called("the descheduler")
        .programs(&["descheduler"])
        .accounts(&["descheduler-sa", "*descheduler"])
        .advice("Tune the descheduler's policy, or add a PodDisruptionBudget.");
}
