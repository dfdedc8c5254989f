//! The schedule of kube-downscaler and its forks.

use std::fmt;

use itertools::Itertools;

use crate::base::Text;

/// The annotation in which it keeps the count to restore.
pub const PARKED_FROM: &str = "downscaler/original-replicas";

/// One of the `downscaler/…` annotations that say when a workload runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hours {
    ForceDowntime,
    ForceUptime,
    DownscalePeriod,
    UpscalePeriod,
    Uptime,
    Downtime,
}

impl Hours {
    pub const ALL: [Self; 6] = [
        Self::ForceDowntime,
        Self::ForceUptime,
        Self::DownscalePeriod,
        Self::UpscalePeriod,
        Self::Uptime,
        Self::Downtime,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::ForceDowntime => "force-downtime",
            Self::ForceUptime => "force-uptime",
            Self::DownscalePeriod => "downscale-period",
            Self::UpscalePeriod => "upscale-period",
            Self::Uptime => "uptime",
            Self::Downtime => "downtime",
        }
    }
}

/// The settings in force, as they are written.
#[derive(Clone, Debug, Default)]
pub struct DownscalerSchedule(pub Vec<(Hours, Text)>);

impl DownscalerSchedule {
    pub fn get(&self, hours: Hours) -> Option<&str> {
        self.0.iter().find(|(own, _)| *own == hours).map(|(_, value)| value.as_str())
    }
}

/// `uptime Mon-Fri 07:00-19:00 Europe/Berlin`
impl fmt::Display for DownscalerSchedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().map(|(hours, value)| format!("{} {value}", hours.name())).format(", ").fmt(f)
    }
}
