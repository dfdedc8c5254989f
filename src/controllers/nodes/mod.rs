//! What cluster-autoscaler, Karpenter and the scheduler decide about nodes.

pub mod budgets;
pub mod cluster;
pub mod drain;
pub mod expander;
pub mod fit;
pub mod groups;
pub mod host;
pub mod karpenter;
pub mod provisioning;
mod refusals;
pub mod requests;
pub mod settings;
mod taints;
mod terms;
mod topology;
pub mod utilization;
