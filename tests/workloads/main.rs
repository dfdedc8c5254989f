//! History and the workload rules, through the real binary: each rule where it fires, and where it nearly does.

#[path = "../common/mod.rs"]
mod common;

mod audit;
mod command_line;
mod events;
mod evidence;
mod expiry;
mod incidents;
mod logs;
mod lookalikes;
mod midway;
mod refusals;
mod rules;
mod stateful_sets;
mod wording;
