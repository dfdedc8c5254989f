//! Karpenter's log, which is structured.

use itertools::Itertools;
use serde_json::Value;

use super::{Entry, pod};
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
        "terminating due to registration",
        "disrupting node",
        "disrupting via",
        "tainted node",
        "deleted node",
    ],
    parse,
};

fn parse(line: &LogLine<'_>, out: &mut Collector) -> bool {
    let sayings = match line.message.as_ref() {
        "found provisionable pod(s)" => pending(line),
        message if message.starts_with("disrupting ") => disrupted(line),
        _ => Vec::from_iter(saying(line)),
    };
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
    paths.map(|path| (pod(path), Saying::Unschedulable)).collect()
}

/// Older releases list them in the message: `terminating 1 nodes NAME/TYPE/CAPACITY and replacing with…`.
fn disrupted(line: &LogLine<'_>) -> Vec<(ObjectRef, Saying)> {
    let listed: Vec<Value> =
        line.field("disrupted-nodes").and_then(|list| serde_json::from_str(list).ok()).unwrap_or_default();
    let named =
        |entry: &Value, kind: Kind| Some(ObjectRef::new(kind.clone(), None, entry[kind.to_string()]["name"].as_str()?));
    let in_fields =
        listed.iter().filter_map(|entry| named(entry, Kind::Node).or_else(|| named(entry, Kind::NodeClaim)));
    let paths = line.message.split([' ', ',']).filter_map(|word| word.split('/').collect_tuple());
    let in_message = paths.map(|(name, _type, _capacity)| ObjectRef::new(Kind::Node, None, name));
    in_fields.chain(in_message).map(|node| (node, Saying::Removing { node: None })).collect()
}

fn saying(line: &LogLine<'_>) -> Option<(ObjectRef, Saying)> {
    let (message, pool) = (line.message.as_ref(), field(line, "NodePool"));
    let error = line.field("error");
    let of_pool = |name: &str, says| Some((ObjectRef::new(Kind::NodePool, None, name), says));
    if let Some(rest) =
        ["could", "Could"].iter().find_map(|word| message.strip_prefix(word)?.strip_prefix(" not schedule pod"))
    {
        return Some((pod(&field(line, "Pod")?), unschedulable(error.unwrap_or(rest), pool.as_deref())));
    }
    match message {
        "tainted node" | "deleted node" => {
            Some((ObjectRef::new(Kind::Node, None, &field(line, "Node")?), Saying::Removing { node: None }))
        }
        "created nodeclaim" => of_pool(pool.as_ref()?, Saying::Growing { group: pool.as_ref()?.into() }),
        "ignoring nodepool, not ready" => {
            of_pool(pool.as_ref()?, Saying::Closed { group: pool.as_ref()?.into(), why: Closure::PoolNotReady })
        }
        _ if message.starts_with("terminating due to registration") => {
            let claim = field(line, "NodeClaim")?;
            of_pool(pool_of(&claim), Saying::NeverJoined { group: Some(pool_of(&claim).into()) })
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

fn field(line: &LogLine<'_>, key: &str) -> Option<String> {
    line.field_in_any_case(key).map(name_of)
}

/// A reference without a namespace may still be JSON: `{"name": "general"}`.
fn name_of(reference: &str) -> String {
    let object = serde_json::from_str::<Value>(reference).unwrap_or_default();
    object["name"].as_str().unwrap_or(reference).trim_start_matches('/').to_owned()
}
