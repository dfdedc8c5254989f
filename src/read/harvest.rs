//! What has been read so far, kept apart by cluster: the histories of two clusters must never merge.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use itertools::Itertools;
use jiff::Timestamp;

use super::envelope::ClusterId;
use super::limits::Refusal;
use crate::base::{Source, SourceName, Window, printable, words};
use crate::evidence::{Collector, Skipped};

#[derive(Debug, Default)]
pub struct Harvest {
    /// Records whose envelope names no cluster.
    pub unplaced: Collector,
    placed: BTreeMap<ClusterId, Collector>,
    /// The times of a stream's log lines, including those that say nothing of use.
    log_span: Window,
    /// Whether a line was of some program other than kube-controller-manager.
    pub has_other_programs: bool,
    /// The first limit that was passed.
    refusal: Option<Refusal>,
    /// For each cluster, as their lists grow at different rates.
    thinning: BTreeMap<Option<ClusterId>, Thinning>,
}

impl Harvest {
    pub fn skipping(source: &SourceName, reason: impl Into<String>) -> Self {
        let mut harvest = Self::default();
        harvest.unplaced.skip(Skipped::new(source, None, reason));
        harvest
    }

    pub fn of(&mut self, cluster: Option<&ClusterId>) -> &mut Collector {
        match cluster {
            Some(cluster) => self.placed.entry(cluster.clone()).or_default(),
            None => &mut self.unplaced,
        }
    }

    pub fn collectors_mut(&mut self) -> impl Iterator<Item = &mut Collector> {
        self.placed.values_mut().chain([&mut self.unplaced])
    }

    pub fn saw_log_line_at(&mut self, time: Timestamp) {
        self.log_span = self.log_span.stretched_to(time);
    }

    pub fn refuse(&mut self, refusal: Refusal) {
        self.refusal.get_or_insert(refusal);
    }

    pub fn is_refused(&self) -> bool {
        self.refusal.is_some()
    }

    pub fn unless_refused(mut self) -> Result<Self> {
        self.refusal.take().map_or(Ok(self), |refusal| Err(refusal.into()))
    }

    pub fn has_no_records(&self) -> bool {
        self.placed.is_empty() && self.unplaced.is_empty()
    }

    /// Whether nothing was recognised, and nothing found damaged.
    pub fn is_blank(&self) -> bool {
        self.has_no_records() && self.unplaced.skipped.is_empty()
    }

    pub fn has_logs(&self) -> bool {
        let mut coverage = self.placed.values().chain([&self.unplaced]).flat_map(|seen| &seen.coverage);
        coverage.any(|coverage| matches!(coverage.source, Source::AuditLog | Source::ControllerLog))
    }

    /// At the end of a stream: the log that it turned out to be reaches as far as any of its lines.
    pub fn cover_log_span(&mut self) {
        let Window { since, until } = std::mem::take(&mut self.log_span);
        for seen in self.collectors_mut() {
            for source in [Source::ControllerLog, Source::AutoscalerLog] {
                if seen.coverage.iter().any(|coverage| coverage.source == source) {
                    seen.cover(source, since);
                    seen.cover(source, until);
                }
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        let Self { unplaced, placed, log_span, has_other_programs, refusal, thinning: _ } = other;
        self.has_other_programs |= has_other_programs;
        self.thinning.entry(None).or_default().absorb(&mut self.unplaced, unplaced);
        for (cluster, seen) in placed {
            let thinning = self.thinning.entry(Some(cluster.clone())).or_default();
            thinning.absorb(self.placed.entry(cluster).or_default(), seen);
        }
        [log_span.since, log_span.until].into_iter().flatten().for_each(|time| self.saw_log_line_at(time));
        self.refusal = self.refusal.take().or(refusal);
    }

    /// The records of the wanted cluster, or of the only one, with those that name none.
    pub fn of_one_cluster(self, wanted: Option<&str>) -> Result<Collector> {
        let Self { mut unplaced, placed, .. } = self;
        let clusters = placed.keys().cloned().collect_vec();
        let choices = || {
            let is_unique =
                |cluster: &ClusterId| clusters.iter().filter(|other| other.name == cluster.name).count() == 1;
            let names = clusters.iter().map(|id| if is_unique(id) { id.name.to_string() } else { id.full_name() });
            printable(&words::list_some(names, 20)).into_owned()
        };
        let chosen = placed.into_iter().filter(|(id, _)| wanted.is_none_or(|name| id.answers_to(name))).collect_vec();
        if let Some(name) = wanted.filter(|_| chosen.is_empty() && !clusters.is_empty()) {
            bail!("found no records of a cluster named {name}, only of {}", choices());
        }
        if !chosen.iter().tuple_combinations().all(|((a, _), (b, _))| a.may_be(b)) {
            bail!("the input holds records of several clusters: {}. Choose one with --cluster", choices());
        }
        for (cluster, seen) in chosen {
            unplaced.cluster.merge(&cluster.facts());
            unplaced.merge(seen);
        }
        Ok(unplaced)
    }
}

/// How long lists may grow before they are thinned: a node autoscaler repeats itself every few seconds, and a recording
/// has every version of an object. Each bound is twice what was left the last time, so that the work stays linear.
#[derive(Debug, Default)]
struct Thinning {
    events_left: usize,
    objects_left: usize,
}

impl Thinning {
    fn absorb(&mut self, seen: &mut Collector, more: Collector) {
        seen.merge(more);
        when_doubled(&mut seen.events, &mut self.events_left, super::logs::nodes::thin);
        when_doubled(&mut seen.objects, &mut self.objects_left, super::saved::thin);
    }
}

fn when_doubled<T>(list: &mut Vec<T>, left: &mut usize, thin: fn(&mut Vec<T>)) {
    if list.len() > 2 * *left {
        thin(list);
        *left = list.len();
    }
}
