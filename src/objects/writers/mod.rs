//! The other programs that write replicas: scheduled scalers, KEDA, GitOps tools and downscalers.

mod cron_hpa;
mod delivery;
mod downscaler;
mod keda;
mod message;
mod program;

pub use cron_hpa::{CronHpa, Exclusion, Job, JobStatus, Vendor};
pub use delivery::{Application, Canary, FluxResource, IgnoredReplicas, SleepFilter, SleepInfo, Sync};
pub use downscaler::{DownscalerSchedule, Hours, PARKED_FROM};
pub use keda::{CronWindow, Fallback, Fault, Pause, ScaledObject, Trigger, scaled_object_of};
pub use message::{Failure, JobOutcome, KedaMessage, KedaStep, Scaler, WriterMessage};
pub use program::{Program, Role, ScaleCommand};
