//! Resources that deploy workloads, or park them.

use crate::base::{Kind, Known, Moment, ObjectRef, Origin, Requirement, Text, may_be_same};
use crate::objects::{Meta, impl_object};

/// Argo CD's.
#[derive(Clone, Debug)]
pub struct Application {
    pub meta: Meta,
    /// The namespace of manifests that name none.
    pub destination: Option<Text>,
    /// The repository, without credentials, and the path or chart in it.
    pub source: Option<String>,
    pub heals_itself: Known<bool>,
    /// Its count of self-heals, of whichever resources. Releases differ in when they reset it.
    pub heal_attempts: u32,
    pub ignored: Vec<IgnoredReplicas>,
    /// `syncPolicy.syncOptions`.
    pub sync_options: Vec<Text>,
    /// What its status says that it manages. Empty in a manifest.
    pub resources: Vec<ObjectRef>,
    pub last_sync: Option<Sync>,
}
impl_object!(Application);

impl Application {
    pub const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
    pub const INSTANCE_LABEL: &str = "argocd.argoproj.io/instance";
    pub const RESPECT_IGNORED: &str = "RespectIgnoreDifferences=true";

    /// The Application that an object's tracking ID or labels name. Helm charts set one of those labels too.
    pub fn named_by(object: &Meta) -> Option<&str> {
        let labels = [Self::INSTANCE_LABEL, "app.kubernetes.io/instance"];
        let label = || labels.iter().find_map(|key| object.labels.get(key));
        // `[NAMESPACE_]APPLICATION:…`, of which a label holds the part before the colon.
        object.annotations.get(Self::TRACKING_ID).or_else(label)?.split(':').next()?.rsplit('_').next()
    }

    /// Whether a sync, too, leaves alone what `ignoreDifferences` hides.
    pub fn respects_ignored(&self) -> bool {
        self.sync_options.iter().any(|option| option == Self::RESPECT_IGNORED)
    }

    /// The entry that hides this workload's count. One in `argocd-cm` may do so too.
    pub fn ignoring(&self, workload: &ObjectRef) -> Option<&IgnoredReplicas> {
        self.ignored.iter().find(|rule| rule.missing_group.is_none() && rule.names(workload))
    }

    /// Whether no sync writes this workload's count.
    pub fn leaves_alone(&self, workload: &ObjectRef) -> bool {
        self.respects_ignored() && self.ignoring(workload).is_some()
    }

    /// Whether it puts this workload's count back unasked.
    pub fn heals_count_of(&self, workload: &ObjectRef) -> bool {
        self.heals_itself.value() == Some(true) && self.ignoring(workload).is_none()
    }
}

/// An entry of `ignoreDifferences` that covers `spec.replicas`. `None` matches anything.
#[derive(Clone, Debug)]
pub struct IgnoredReplicas {
    pub kind: Option<Kind>,
    pub name: Option<Text>,
    pub namespace: Option<Text>,
    /// Argo CD matches the group too, and reads a missing one as the core group. The entry then hides nothing.
    pub missing_group: Option<&'static str>,
    /// Its place in `ignoreDifferences`.
    pub index: usize,
    pub origin: Origin,
}

impl IgnoredReplicas {
    pub fn names(&self, workload: &ObjectRef) -> bool {
        self.kind.as_ref().is_none_or(|kind| *kind == workload.kind)
            && self.name.as_ref().is_none_or(|name| *name == workload.name)
            && may_be_same(self.namespace.as_deref(), workload.namespace())
    }
}

#[derive(Clone, Debug)]
pub struct Sync {
    pub started: Option<Moment>,
    pub finished: Option<Moment>,
    pub is_self_heal: bool,
    /// What it changed.
    pub configured: Vec<ObjectRef>,
    pub origin: Origin,
}

/// A Kustomization or a HelmRelease.
#[derive(Clone, Debug)]
pub struct FluxResource {
    pub meta: Meta,
    pub interval: Option<Text>,
    pub is_suspended: bool,
    /// Whether it restores the manifests at each interval, and not only when they change.
    pub corrects_drift: bool,
}
impl_object!(FluxResource);

impl FluxResource {
    pub const HELM_GROUP: &str = "helm.toolkit.fluxcd.io";
    pub const KUSTOMIZE_GROUP: &str = "kustomize.toolkit.fluxcd.io";

    /// The HelmRelease, or else the Kustomization, that an object's labels name.
    pub fn named_by(object: &Meta) -> Option<ObjectRef> {
        Self::all_named_by(object).next().map(|(_, id)| id)
    }

    /// Each with its API group. Flux labels what it deploys with `GROUP/name` and `GROUP/namespace`.
    pub fn all_named_by(object: &Meta) -> impl Iterator<Item = (&'static str, ObjectRef)> {
        let kinds = [(Self::HELM_GROUP, Kind::HelmRelease), (Self::KUSTOMIZE_GROUP, Kind::Kustomization)];
        kinds.into_iter().filter_map(|(group, kind)| {
            let label = |key| object.labels.get(&format!("{group}/{key}"));
            Some((group, ObjectRef::new(kind, label("namespace"), label("name")?)))
        })
    }
}

/// Flagger's.
#[derive(Clone, Debug)]
pub struct Canary {
    pub meta: Meta,
    /// It rests at 0 between releases.
    pub workload: ObjectRef,
}
impl_object!(Canary);

/// kube-green's. It puts its namespace's workloads to sleep.
#[derive(Clone, Debug)]
pub struct SleepInfo {
    pub meta: Meta,
    /// In cron's notation, as are the two times' `HH:MM`.
    pub weekdays: Text,
    pub sleep_at: Text,
    pub wake_at: Option<Text>,
    pub zone: Option<Text>,
    /// The kinds that it scales.
    pub suspended: Vec<Kind>,
    pub excluded: SleepFilter,
    pub included: SleepFilter,
}
impl_object!(SleepInfo);

/// All entries of `excludeRef` or `includeRef`. kube-green pools them, whatever entry a label stands in.
#[derive(Clone, Debug)]
pub struct SleepFilter {
    pub workloads: Vec<(Kind, Text)>,
    pub labels: Vec<Requirement>,
}

impl SleepFilter {
    fn names_of(&self, kind: &Kind) -> Vec<&Text> {
        self.workloads.iter().filter(|(own, _)| own == kind).map(|(_, name)| name).collect()
    }
}

impl SleepInfo {
    pub fn zone(&self) -> &str {
        self.zone.as_deref().unwrap_or("UTC")
    }

    /// Any one label excludes, and inclusion takes them all. Included names narrow only their own kind.
    pub fn covers(&self, workload: &Meta) -> bool {
        let (kind, name) = (&workload.id.kind, &workload.id.name);
        let has = |label: &Requirement| label.accepts(workload.labels.get(&label.key));
        let included = self.included.names_of(kind);
        self.suspended.contains(kind)
            && !self.excluded.names_of(kind).contains(&name)
            && !self.excluded.labels.iter().any(has)
            && (included.is_empty() || included.contains(&name))
            && self.included.labels.iter().all(has)
    }
}
