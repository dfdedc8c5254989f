//! Karpenter's log, which is structured.

use super::Entry;
use crate::base::{Kind, ObjectRef};
use crate::evidence::Collector;
use crate::objects::nodes::{Closure, Program, Saying};
use crate::read::logs::{Emitter, LogLine};
use crate::read::messages::nodes::karpenter::{launch_failed, pool_of, unschedulable};

pub const EMITTER: Emitter = Emitter {
    needles: &[
        "ould not schedule pod",
        "found provisionable pod",
        "created nodeclaim",
        "launching nodeclaim",
        "insufficient capacity",
        "ignoring nodepool",
        "tainted node",
        "deleted node",
    ],
    parse,
};

fn parse(line: &LogLine<'_>, out: &mut Collector) -> bool {
    let sayings =
        if line.message == "found provisionable pod(s)" { pending(line) } else { Vec::from_iter(saying(line)) };
    let is_own = !sayings.is_empty();
    for (subject, says) in sayings {
        Entry::of(Program::Karpenter, line).record(subject, says, line.field("error").unwrap_or(&line.message), out);
    }
    is_own
}

/// `a/b, a/c and 3 other(s)`
fn pending(line: &LogLine<'_>) -> Vec<(ObjectRef, Saying)> {
    let paths = field(line, "Pods").unwrap_or_default();
    let paths = paths.split([',', ' ']).filter(|word| word.contains('/'));
    paths.map(|path| (ObjectRef::from_path(Kind::Pod, path), Saying::Unschedulable)).collect()
}

fn saying(line: &LogLine<'_>) -> Option<(ObjectRef, Saying)> {
    let (message, pool) = (line.message.as_ref(), field(line, "NodePool"));
    let error = line.field("error");
    let of_pool = |name: &str, says| Some((ObjectRef::new(Kind::NodePool, None, name), says));
    if let Some(rest) =
        ["could", "Could"].iter().find_map(|word| message.strip_prefix(word)?.strip_prefix(" not schedule pod"))
    {
        let pod = ObjectRef::from_path(Kind::Pod, &field(line, "Pod")?);
        return Some((pod, unschedulable(error.unwrap_or(rest), pool.as_deref())));
    }
    match message {
        "tainted node" | "deleted node" => {
            Some((ObjectRef::new(Kind::Node, None, &field(line, "Node")?), Saying::Removing { node: None }))
        }
        "created nodeclaim" => of_pool(pool.as_ref()?, Saying::Growing { group: pool.as_ref()?.into() }),
        "ignoring nodepool, not ready" => {
            of_pool(pool.as_ref()?, Saying::Closed { group: pool.as_ref()?.into(), why: Closure::PoolNotReady })
        }
        _ => {
            let error = error.unwrap_or(message);
            let has_failed = message == "failed launching nodeclaim"
                || error.starts_with("launching nodeclaim")
                || error.contains("insufficient capacity");
            let claim = field(line, "NodeClaim").filter(|_| has_failed)?;
            of_pool(pool_of(&claim), launch_failed(&claim, error))
        }
    }
}

/// Older releases write their keys in lower case.
fn field(line: &LogLine<'_>, key: &str) -> Option<String> {
    line.field(key).or_else(|| line.field(&key.to_ascii_lowercase())).map(name_of)
}

/// A reference without a namespace may still be JSON: `{"name": "general"}`.
fn name_of(reference: &str) -> String {
    let object = serde_json::from_str::<serde_json::Value>(reference).unwrap_or_default();
    object["name"].as_str().unwrap_or(reference).trim_start_matches('/').to_owned()
}
