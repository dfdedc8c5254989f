//! KEDA's cron trigger, which is a window and not an instant.

use std::fmt;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{Dialect, Refusal, Schedule};
use crate::base::time;
use crate::objects::writers::CronWindow;

#[derive(Clone, Debug)]
pub struct Window {
    pub start: Schedule,
    pub end: Schedule,
    pub zone: TimeZone,
    /// A floor while it is open: other triggers may ask for more.
    pub replicas: i32,
}

/// Why KEDA refuses a trigger.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WindowError {
    Start(Refusal),
    End(Refusal),
    Empty,
    Zone,
    Replicas,
}

impl WindowError {
    /// The setting at fault, in the trigger's `metadata`.
    pub fn key(&self) -> &'static str {
        match self {
            Self::Start(_) => "start",
            Self::End(_) | Self::Empty => "end",
            Self::Zone => "timezone",
            Self::Replicas => "desiredReplicas",
        }
    }
}

impl fmt::Display for WindowError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Start(refusal) | Self::End(refusal) => refusal.fmt(f),
            Self::Empty => f.write_str("it equals the start"),
            Self::Zone => f.write_str("it must be a name such as Europe/Berlin"),
            Self::Replicas => f.write_str("it must be a number, and from KEDA 2.16 above 0"),
        }
    }
}

impl Window {
    pub fn of(trigger: &CronWindow) -> Result<Self, WindowError> {
        let start = Dialect::Keda.parse(&trigger.start).map_err(WindowError::Start)?;
        let end = Dialect::Keda.parse(&trigger.end).map_err(WindowError::End)?;
        if trigger.start == trigger.end {
            return Err(WindowError::Empty);
        }
        let replicas = trigger.replicas.filter(|replicas| *replicas > 0).ok_or(WindowError::Replicas)?;
        Ok(Self { start, end, replicas, zone: time::zone(&trigger.zone).ok_or(WindowError::Zone)? })
    }

    /// It is open while its next end comes no later than its next start.
    pub fn is_open(&self, time: Timestamp) -> bool {
        let [start, end] = [&self.start, &self.end].map(|edge| edge.next_after(time, &self.zone));
        end.zip(start).is_some_and(|(end, start)| end <= start)
    }

    /// When it next opens, or closes if it is open.
    pub fn next_change(&self, time: Timestamp) -> Option<Timestamp> {
        let edge = if self.is_open(time) { &self.end } else { &self.start };
        edge.next_after(time, &self.zone)
    }
}
