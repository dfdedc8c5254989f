//! HPAs: quantities, the controller's arithmetic, every API version, and each rule where it fires and nearly does.

mod algorithm;
mod audited;
#[path = "../common/mod.rs"]
mod common;
mod counts;
mod failures;
mod manifests;
mod messages_alone;
mod neighbours;
mod over_time;
mod quantities;
mod requests;
mod shop;
mod targets;
mod versions;
