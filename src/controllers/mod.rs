//! What Kubernetes' controllers do, as pure functions. Rules and `simulate` both call these.

pub mod admission;
pub mod cron;
pub mod hpa;
pub mod injection;
pub mod keda;
pub mod nodes;
