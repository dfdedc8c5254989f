//! Tests against a real control plane. They are ignored by default: `tests/live/run` starts a lab and runs them.

#[path = "../common/mod.rs"]
mod common;
#[path = "../workloads/evidence.rs"]
#[allow(dead_code, reason = "these tests use a part")]
mod evidence;
mod lab;

mod completion;
mod hpa;
mod incidents;
mod keep;
mod lint;
mod nodes;
mod simulate;
mod workloads;
mod writers;
