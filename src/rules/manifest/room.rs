//! How many of a workload's pods a quota holds.

use super::Spec;
use crate::base::{Known, Origin, Quantity};
use crate::controllers::admission;
use crate::objects::policy::Quota;
use crate::report::Fix;
use crate::rules::Case;

pub fn quotas<'a>(case: &Case<'a>) -> impl Iterator<Item = &'a Quota> + use<'a> {
    case.evidence.in_namespace::<Quota>(case.family.root.namespace()).filter(|quota| !quota.is_scoped)
}

/// Under one key of a quota.
pub struct Room<'a> {
    pub quota: &'a Quota,
    pub key: &'a str,
    pub pods: i32,
    hard: &'a Quantity,
    share: i128,
    others: i128,
}

pub fn tightest_quota<'a>(case: &Case<'a>, spec: Spec<'_>) -> Option<Room<'a>> {
    let ranges = case.family.limit_ranges();
    let running = case.family.observed_count().and_then(|(workload, _)| workload.status.replicas);
    let keys = quotas(case).flat_map(|quota| quota.hard.iter().map(move |(key, hard)| (quota, key, hard)));
    let rooms = keys.filter_map(|(quota, key, hard)| {
        let share = admission::quota_share(spec.pod, key, &ranges).filter(|share| *share > 0)?;
        let others = match (quota.used.get(key).map(Quantity::milli), running) {
            (Known::Is(Ok(used)), Some(running)) => used.saturating_sub(share.saturating_mul(running.into())).max(0),
            _ => 0,
        };
        let pods = (hard.milli().ok()?.saturating_sub(others).max(0) / share).try_into().ok()?;
        Some(Room { quota, key, pods, hard, share, others })
    });
    rooms.min_by_key(|room| room.pods)
}

impl Room<'_> {
    /// Whether other workloads' present use was taken off.
    pub fn counts_others(&self) -> bool {
        self.others > 0
    }

    pub fn origin(&self) -> Origin {
        self.quota.meta.cite(&Quota::path_of(self.key))
    }

    fn readable(&self, milli: i128) -> String {
        Quantity::readable(admission::resource_of(self.key), milli)
    }

    pub fn sum(&self) -> String {
        let others =
            if self.counts_others() { format!(", others use {}", self.readable(self.others)) } else { String::new() };
        format!("It allows {} of {}{others}, and each pod takes {}.", self.hard, self.key, self.readable(self.share))
    }

    pub fn raise_for(&self, pods: i32, alternative: &str) -> Fix {
        let needed = self.readable(self.share.saturating_mul(pods.into()).saturating_add(self.others));
        Fix::new(format!("Raise {} in the quota above {needed}, {alternative}.", self.key))
    }
}
