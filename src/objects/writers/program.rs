//! Workloads that are themselves writers of replicas, as their command lines and environments show.

use super::{DownscalerSchedule, Hours};
use crate::base::{Known, Moment, ObjectRef, Origin, Text, may_be_same};
use crate::objects::{Meta, impl_object};

/// It has the name of its Deployment or CronJob, and is kept beside it.
#[derive(Clone, Debug)]
pub struct Program {
    pub meta: Meta,
    pub role: Role,
    /// The one that runs a controller.
    pub container: Text,
    /// The setting that gives it its role.
    pub origin: Origin,
}
impl_object!(Program);

/// The settings that are read of a controller, and that an archive therefore keeps.
impl Program {
    pub const ZONE_VARIABLE: &str = "TZ";
    /// A downscaler's, each with its flag and its variable.
    pub const HOURS: [(Hours, &str, &str); 2] = [
        (Hours::Uptime, "--default-uptime", "DEFAULT_UPTIME"),
        (Hours::Downtime, "--default-downtime", "DEFAULT_DOWNTIME"),
    ];
    pub const PROPORTIONAL_FLAGS: [&str; 3] = ["--target", "--namespace", "--configmap"];

    pub fn flags(&self) -> Vec<&'static str> {
        match self.role {
            Role::Downscaler(_) => Self::HOURS.map(|(_, flag, _)| flag).into(),
            Role::Proportional { .. } => Self::PROPORTIONAL_FLAGS.into(),
            Role::CronController { .. } | Role::Script { .. } => Vec::new(),
        }
    }

    pub fn is_variable(name: &str) -> bool {
        name == Self::ZONE_VARIABLE || Self::HOURS.iter().any(|(.., variable)| *variable == name)
    }
}

#[derive(Clone, Debug)]
pub enum Role {
    /// A scheduled scaler's controller, with its `TZ`.
    CronController { zone: Known<Text> },
    /// With the schedule in its flags, for workloads that have none of their own.
    Downscaler(DownscalerSchedule),
    /// cluster-proportional-autoscaler.
    Proportional { target: ObjectRef, config_map: Option<Text> },
    /// A CronJob that runs `kubectl scale` or patches `replicas`.
    Script { commands: Vec<ScaleCommand>, schedule: Text, zone: Option<Text>, last_run: Option<Moment> },
}

/// What can be told of a command and one of its targets without running it: `None` for a variable or a selector.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScaleCommand {
    pub namespace: Option<Text>,
    /// As kubectl takes it: `deploy`, `statefulsets.apps`.
    pub kind: Option<Text>,
    pub name: Option<Text>,
    pub replicas: Option<i32>,
}

impl ScaleCommand {
    /// Whether no variable or selector leaves open which namespace and name it means.
    pub fn names(&self, workload: &ObjectRef) -> bool {
        self.may_reach(workload) && self.namespace.is_some() && self.name.is_some()
    }

    pub fn may_reach(&self, workload: &ObjectRef) -> bool {
        may_be_same(self.namespace.as_deref(), workload.namespace())
            && self.kind.as_ref().is_none_or(|kind| workload.kind.answers_to(kind))
            && self.name.as_ref().is_none_or(|name| *name == workload.name)
    }
}
