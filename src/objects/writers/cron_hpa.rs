//! Scheduled scalers. Several vendors share the kinds' names, so only the API group tells them apart.

use super::JobOutcome;
use crate::base::{Kind, Moment, ObjectRef, Origin, Text};
use crate::objects::{Meta, Target, impl_object};

#[derive(Clone, Debug)]
pub struct CronHpa {
    pub meta: Meta,
    pub target: Option<Target>,
    /// A target in another namespace, which only Tencent allows. It is named, and not followed.
    pub distant_target: Option<ObjectRef>,
    pub vendor: Vendor,
    /// Empty for an unknown vendor, whose fields could mean anything.
    pub jobs: Vec<Job>,
    /// A `timeZone` in the spec, for which no vendor has a field.
    pub wished_zone: Option<(Text, Origin)>,
}
impl_object!(CronHpa, target);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    Alibaba,
    Baidu,
    Huawei,
    Tencent,
    TkeStack,
    Unknown,
}

impl Vendor {
    /// Where every vendor installs its controller.
    pub const CONTROLLER_NAMESPACE: &str = "kube-system";

    pub const ALIBABA_CONTROLLER: &str = "kubernetes-cronhpa-controller";
    pub const BAIDU_CONTROLLER: &str = "cce-cronhpa-controller";
    pub const TKE_STACK_CONTROLLER: &str = "cron-hpa-controller";
    pub const TENCENT_CONTROLLER: &str = "tke-hpc-controller";

    pub const KNOWN: [Self; 5] = [Self::Alibaba, Self::Baidu, Self::Huawei, Self::Tencent, Self::TkeStack];

    pub fn of_group(group: &str) -> Self {
        match group {
            "autoscaling.alibabacloud.com" => Self::Alibaba,
            "cce.baidubce.com" => Self::Baidu,
            "autoscaling.cce.io" => Self::Huawei,
            "autoscaling.cloud.tencent.com" => Self::Tencent,
            "extensions.tkestack.io" => Self::TkeStack,
            _ => Self::Unknown,
        }
    }

    /// Where only its events were seen. Those of a CronHPA name their job, except TKEStack's.
    pub fn by_events(kind: &Kind, names_job: bool) -> Self {
        match kind {
            Kind::CronHpa if names_job => Self::Baidu,
            Kind::CronHpa => Self::TkeStack,
            Kind::HorizontalPodCronscaler => Self::Tencent,
            _ => Self::Alibaba,
        }
    }

    /// The Deployment of its controller.
    pub fn controller(self) -> Option<&'static str> {
        match self {
            Self::Alibaba => Some(Self::ALIBABA_CONTROLLER),
            Self::Baidu => Some(Self::BAIDU_CONTROLLER),
            Self::TkeStack => Some(Self::TKE_STACK_CONTROLLER),
            Self::Tencent => Some(Self::TENCENT_CONTROLLER),
            Self::Huawei | Self::Unknown => None,
        }
    }

    /// The vendor of a controller whose name `ends_with` tests. Forks of Alibaba's keep only the end of its name.
    pub fn of_controller(ends_with: impl Fn(&str) -> bool) -> Option<Self> {
        let named = Self::KNOWN.into_iter().find(|vendor| vendor.controller().is_some_and(&ends_with));
        named.or_else(|| ends_with("cronhpa-controller").then_some(Self::Alibaba))
    }

    /// The key under `spec` that names the target.
    pub fn target_key(self) -> &'static str {
        if self == Self::Tencent { "scaleTarget" } else { "scaleTargetRef" }
    }
}

#[derive(Clone, Debug)]
pub struct Job {
    /// Its position, from 1, where the vendor's jobs have no names.
    pub name: Text,
    pub schedule: Text,
    pub size: Option<i32>,
    /// What a Tencent job writes to an HPA in place of a size.
    pub min: Option<i32>,
    pub max: Option<i32>,
    pub runs_once: bool,
    pub is_disabled: bool,
    /// Its own and those of the whole object.
    pub exclusions: Vec<Exclusion>,
    /// Its place in the document, for [`Meta::cite`], and the key of its size there.
    pub path: String,
    pub size_key: &'static str,
    pub status: Option<JobStatus>,
}

/// An entry of `excludeDates`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exclusion {
    pub schedule: Text,
    pub path: String,
}

/// All that is kept of a job's past: its last run, until an edit or a restart of the controller erases it.
#[derive(Clone, Debug)]
pub struct JobStatus {
    /// `None` while it is only `Submitted`.
    pub outcome: Option<JobOutcome>,
    /// Of the run's end, or of the job's registration.
    pub time: Option<Moment>,
    pub origin: Origin,
}

impl Job {
    /// The count that it is meant to ensure.
    pub fn floor(&self) -> Option<i32> {
        self.size.or(self.min)
    }

    pub fn schedule_path(&self) -> String {
        format!("{}.schedule", self.path)
    }

    /// Its last run, and when that ended.
    pub fn last_run(&self) -> Option<(&JobOutcome, &JobStatus)> {
        let status = self.status.as_ref()?;
        Some((status.outcome.as_ref().filter(|outcome| !matches!(outcome, JobOutcome::NotRegistered { .. }))?, status))
    }

    pub fn size_path(&self) -> String {
        format!("{}.{}", self.path, self.size_key)
    }
}

impl CronHpa {
    pub fn cite_target(&self) -> Origin {
        self.meta.cite(&format!("spec.{}.name", self.vendor.target_key()))
    }

    pub fn enabled_jobs(&self) -> impl Iterator<Item = &Job> + Clone {
        self.jobs.iter().filter(|job| !job.is_disabled)
    }
}
