//! Writes to `/status` are most of an audit log, and each shows the whole object. The earliest for each object tells
//! the count before the first change, unless its creation does; the others tell nothing new, but for an HPA's
//! rescales, failures and recoveries.

use std::hash::BuildHasher;
use std::sync::{LazyLock, Mutex};

use bstr::ByteSlice;
use foldhash::HashMap;
use foldhash::quality::FixedState;
use itertools::Itertools;
use jiff::Timestamp;
use jiff::fmt::temporal::DateTimeParser;
use memchr::memmem::Finder;

use super::request::Request;
use super::{native, worth};
use crate::base::Kind;
use crate::objects::hpa::HpaStatus;
use crate::objects::{Part, Write};
use crate::read::envelope::ClusterId;
use crate::read::harvest::Harvest;
use crate::read::lock;

/// Small, as it is searched for every status between blocks that flush the cache.
type Earliest = HashMap<Key, (Timestamp, Option<Box<Status>>)>;

type Status = (Option<ClusterId>, Write);

/// A hash of the cluster and the object.
#[derive(PartialEq, Eq, Hash)]
struct Key(u64);

impl Key {
    fn new(cluster: Option<&ClusterId>, request: &Request<'_>) -> Self {
        Self(FixedState::default().hash_one((cluster, request.resource, request.namespace, request.name)))
    }
}

#[derive(Default)]
pub struct FirstSightings(Mutex<Earliest>);

impl FirstSightings {
    /// Keeps the write if it is the earliest so far, and says whether it was.
    pub fn offer(&self, cluster: Option<&ClusterId>, request: &Request<'_>, write: Write) -> bool {
        let (key, mut earliest) = (Key::new(cluster, request), lock(&self.0));
        let is_earliest = earliest.get(&key).is_none_or(|(time, known)| {
            (write.time, Some(&write.origin)) < (*time, known.as_ref().map(|status| &status.1.origin))
        });
        if is_earliest {
            earliest.insert(key, (write.time, Some(Box::new((cluster.cloned(), write)))));
        }
        is_earliest
    }

    /// A creation that shows the count makes every later status needless.
    pub fn note_creation(&self, cluster: Option<&ClusterId>, request: &Request<'_>, time: Timestamp) {
        let (key, mut earliest) = (Key::new(cluster, request), lock(&self.0));
        if earliest.get(&key).is_none_or(|(known, _)| time <= *known) {
            earliest.insert(key, (time, None));
        }
    }

    /// Whether a record, whose `text` is still unparsed, is a status that tells nothing, since an earlier one is known.
    pub fn has_earlier(
        &self,
        cluster: Option<&ClusterId>,
        request: &Request<'_>,
        time: impl FnOnce() -> Option<Timestamp>,
        text: &[u8],
    ) -> bool {
        if request.name.is_none() || request.part() != Some(Part::Status) {
            return false;
        }
        let key = Key::new(cluster, request);
        let known = lock(&self.0).get(&key).map(|(time, _)| *time);
        let Some(time) = known.and_then(|known| time().filter(|time| known < *time)) else { return false };
        Kind::Hpa.plural() != Some(request.resource) || shows_no_rescale(text) && has_long_been_healthy(text, time)
    }

    pub fn add_to(&self, harvest: &mut Harvest) {
        let firsts = std::mem::take(&mut *lock(&self.0)).into_values().filter_map(|(_, first)| first);
        for first in firsts.sorted_unstable_by(|a, b| (&a.1.origin, &a.1.subject).cmp(&(&b.1.origin, &b.1.subject))) {
            let (cluster, write) = *first;
            harvest.of(cluster.as_ref()).writes.push(write);
        }
    }
}

/// The API server writes the time after the bodies, and always at one length. Few capitals follow it.
pub fn completed(record: &[u8]) -> Option<Timestamp> {
    const KEY: &[u8] = br#","stageTimestamp":""#;
    const LENGTH: usize = "2026-05-09T00:01:28.059474Z".len();
    let record = native::is_native(record).then_some(record)?;
    let time = memchr::memrchr_iter(b'Z', record).find_map(|zone| {
        let (before, time) = record[..=zone].split_last_chunk::<LENGTH>()?;
        before.ends_with(KEY).then_some(time)
    })?;
    DateTimeParser::new().parse_timestamp(time).ok()
}

/// Whether the status has `"currentReplicas":N,"desiredReplicas":N`, or there is none. The response repeats the request.
fn shows_no_rescale(record: &[u8]) -> bool {
    static DESIRED: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(r#""desiredReplicas":"#));
    DESIRED.find(record).is_none_or(|start| {
        let after = &record[start + DESIRED.needle().len()..];
        let count = &after[..after.iter().take_while(|byte| byte.is_ascii_digit()).count()];
        let current = record[..start].strip_suffix(b",").and_then(|before| before.strip_suffix(count));
        current.is_some_and(|before| before.ends_with(br#""currentReplicas":"#))
    })
}

/// By `"AbleToScale","status":"True","lastTransitionTime":"…"` and its twin, which v1 has escaped in an annotation.
fn has_long_been_healthy(record: &[u8], written: Timestamp) -> bool {
    static NAMES: LazyLock<[Finder<'_>; 2]> =
        LazyLock::new(|| [HpaStatus::ABILITY, HpaStatus::ACTIVITY].map(Finder::new));
    fn after<'a>(text: &'a [u8], word: &str) -> Option<&'a [u8]> {
        text[text.iter().position(|byte| !br#"\",:"#.contains(byte))?..].strip_prefix(word.as_bytes())
    }
    let healthy_since = |status| {
        let time = after(after(after(status, "True")?, "lastTransitionTime")?, "")?;
        DateTimeParser::new().parse_timestamp(&time[..=time.find_byte(b'Z')?]).ok()
    };
    NAMES.iter().all(|name| {
        // managedFields mention the name too.
        let mut mentions = name.find_iter(record).map(|start| &record[start + name.needle().len()..]).peekable();
        mentions.peek().is_none()
            || mentions
                .find_map(|rest| after(rest, "status"))
                .and_then(healthy_since)
                .is_some_and(|since| !worth::has_just_turned(since, written))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_status_that_has_long_been_healthy_stays_unparsed() {
        let status = |holds: &str, since: &str| {
            format!(r#"{{"type":"ScalingActive","status":"{holds}","lastTransitionTime":"2026-05-09T{since}Z"}}"#)
        };
        for (text, is_skipped) in [
            (status("True", "09:00:00"), true),
            (status("True", "09:00:00").replace('"', "\\\""), true),
            (status("True", "09:59:59"), false),
            (status("False", "09:00:00"), false),
            (r#"{"status":"False","type":"AbleToScale"}"#.to_owned(), false),
        ] {
            let written = "2026-05-09T10:00:00Z".parse().unwrap();
            assert_eq!(has_long_been_healthy(text.as_bytes(), written), is_skipped, "{text}");
        }
    }
}
