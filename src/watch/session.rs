//! Decides, update by update, what to keep, what to record and when to speak. It waits for nothing itself.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::explain::{Explainer, source};
use super::feeds::Feeds;
use super::record::{Record, What};
use super::store::{Novelty, Store, WINDOW};
use super::{Audience, Recorder};
use crate::base::{Gap, Kind, ObjectRef, Origin, Source, words};
use crate::cluster::watch::Update;
use crate::evidence::Listing;
use crate::read::saved::{self, Manifest, Note, Seen, Stamp};

/// The events that explain a change come a moment after it.
const SETTLING: Duration = Duration::from_secs(1);
/// After a break, resources come back one by one.
const REGROUPING: Duration = Duration::from_secs(10);
const HEARTBEAT: SignedDuration = SignedDuration::from_mins(1);

pub struct Session<'a> {
    explainer: Explainer,
    feeds: Feeds<'a>,
    audience: &'a mut dyn Audience,
    recorder: Option<Recorder>,
    store: Store,
    unreported: BTreeMap<ObjectRef, Unreported>,
    started: Timestamp,
    has_greeted: bool,
    /// Never runs backwards, so that stamps are in order and differ.
    now: Timestamp,
    last_heartbeat: Timestamp,
}

struct Unreported {
    since: Timestamp,
    noticed: Instant,
    count: usize,
}

impl<'a> Session<'a> {
    pub fn start(
        explainer: Explainer,
        feeds: Feeds<'a>,
        recorder: Option<Recorder>,
        audience: &'a mut dyn Audience,
    ) -> Result<Self> {
        let now = Timestamp::now();
        let mut session = Self {
            explainer,
            feeds,
            audience,
            recorder,
            store: Store::default(),
            unreported: BTreeMap::new(),
            started: now,
            has_greeted: false,
            now,
            last_heartbeat: now,
        };
        session.note(&session.heading())?;
        Ok(session)
    }

    pub fn update(&mut self, feed: usize, update: Update) -> Result<()> {
        self.advance();
        match update {
            Update::Object { json, how, after } => {
                let stamp = Stamp { how, at: self.now, after };
                Record::of(&json, stamp, feed).map_or(Ok(()), |record| self.keep(record))
            }
            Update::Listed { began } => self.listed(feed, began),
            Update::CountHidden => self.feeds.hide_count(feed, &self.explainer).map_or(Ok(()), |gap| self.refused(gap)),
            Update::Lost(failure) => {
                if let Some(complaint) = self.feeds.lose(feed, &failure) {
                    self.audience.status(&complaint);
                }
                Ok(())
            }
            Update::Resumed { since, has_relisted } => {
                self.feeds.resume(feed, (since, self.now), has_relisted);
                Ok(())
            }
            Update::Refused(failure) => {
                let kind = &self.feeds.resource(feed).kind;
                self.explainer.background.listings.retain(|listing| listing.kind != *kind);
                self.feeds.refuse(feed, failure);
                Ok(())
            }
        }
    }

    /// Says what is due. It is called several times a second.
    pub fn tick(&mut self) -> Result<()> {
        self.advance();
        if !self.feeds.have_all_answered() {
            return Ok(());
        }
        if let Some(reason) = self.feeds.why_useless(&self.explainer) {
            self.finish()?;
            bail!(reason);
        }
        self.greet()?;
        for gap in self.feeds.new_refusals(&self.explainer) {
            self.refused(gap)?;
        }
        self.speak(if self.feeds.is_any_lost() { REGROUPING } else { SETTLING })?;
        if self.now.duration_since(self.last_heartbeat) > HEARTBEAT && self.feeds.is_any_workload_followed() {
            self.last_heartbeat = self.now;
            self.note(&Note::Alive { at: self.now })?;
        }
        self.rotate()
    }

    pub fn finish(&mut self) -> Result<()> {
        if self.feeds.is_any_workload_followed() {
            self.note(&Note::Alive { at: Timestamp::now() })?;
        }
        self.speak(Duration::ZERO)
    }

    fn advance(&mut self) {
        let now = Timestamp::now();
        self.now = now.max(self.now.checked_add(SignedDuration::from_micros(1)).unwrap_or(now));
    }

    fn keep(&mut self, record: Record) -> Result<()> {
        if record.stamp.how == Seen::Deleted {
            if matches!(record.what, What::Object { .. }) {
                self.save(&record.line)?;
            }
            return self.forget(&record);
        }
        let (id, since, line) = (record.id.clone(), record.stamp.at, record.line.clone());
        let novelty = self.store.add(record);
        if novelty > Novelty::Routine {
            self.save(&line)?;
        }
        if novelty == Novelty::Count {
            let unreported =
                self.unreported.entry(id.clone()).or_insert(Unreported { since, noticed: Instant::now(), count: 0 });
            unreported.count += 1;
            // A burst must be told before the window drops its start.
            if unreported.count >= WINDOW / 2 {
                self.report_changes(&id)?;
            }
        }
        Ok(())
    }

    fn forget(&mut self, record: &Record) -> Result<()> {
        if record.count().is_some() {
            self.report_changes(&record.id)?;
            if let Some(report) = self.explainer.deletion(&record.id, self.store.around(&record.id)) {
                self.audience.report(&report)?;
            }
        }
        self.store.remove(record);
        Ok(())
    }

    fn listed(&mut self, feed: usize, began: Timestamp) -> Result<()> {
        let is_gone = |record: &&Record| record.feed == feed && record.stamp.at < began;
        for record in self.store.latest().filter(is_gone).cloned().collect_vec() {
            self.forget(&record)?;
        }
        let (resource, background) = (self.feeds.resource(feed), &mut self.explainer.background);
        background.cover(Source::of_kind(&resource.kind), Some(began));
        // Other workloads are left out of a change's evidence.
        let is_shown_whole = resource.kind != Kind::Event && (!resource.has_scale || resource.kind == Kind::ReplicaSet);
        if is_shown_whole && !background.listings.iter().any(|listing| listing.kind == resource.kind) {
            let origin = Origin::new(&source(), None, &format!("the list of {}", resource.plural));
            let namespace = self.explainer.query.namespace.as_deref().map(Into::into);
            background.listings.push(Listing { kind: resource.kind.clone(), namespace, origin });
        }
        let note = self.feeds.list(feed, began);
        self.note(&note)
    }

    fn greet(&mut self) -> Result<()> {
        if !std::mem::replace(&mut self.has_greeted, true) {
            let workloads = self.explainer.subjects(self.store.latest().map(|record| &*record.line))?;
            let greeting =
                format!("Watching {} {}. Ctrl-C stops.", words::count(workloads, "workload"), self.feeds.scope());
            self.audience.status(&greeting);
        }
        Ok(())
    }

    /// Tells of whatever has waited this long.
    fn speak(&mut self, waited: Duration) -> Result<()> {
        if let Some(outage) = self.feeds.ended_outage(waited) {
            if let Some((from, to)) = outage.blind {
                self.note(&Note::Break { from, to })?;
                self.audience.report(&self.explainer.missed(from, to))?;
            } else if outage.was_announced && !self.feeds.is_any_lost() {
                self.audience.status("Watching again. No change was missed.");
            }
        }
        let due = self.unreported.iter().filter(|(_, unreported)| unreported.noticed.elapsed() >= waited);
        let due = due.sorted_by_key(|(_, unreported)| unreported.since).map(|(id, _)| id.clone()).collect_vec();
        due.iter().try_for_each(|id| self.report_changes(id))
    }

    fn report_changes(&mut self, workload: &ObjectRef) -> Result<()> {
        let Some(Unreported { since, .. }) = self.unreported.remove(workload) else { return Ok(()) };
        let burst = self.explainer.changes(workload, since, self.store.around(workload));
        Ok(burst.map_or(Ok(()), |burst| self.audience.report(&burst))?)
    }

    fn refused(&mut self, gap: Gap) -> Result<()> {
        self.note(&Note::Refused(gap.clone()))?;
        self.audience.report(&self.explainer.gap(gap.clone()))?;
        self.explainer.background.gaps.push(gap);
        Ok(())
    }

    fn heading(&self) -> Note {
        let manifest = Manifest::of(&self.explainer.background, &self.explainer.query, self.started, None);
        // A recording holds the whole namespace, whatever is reported.
        Note::Recording(Manifest { scope: saved::Scope { r#type: None, name: None, ..manifest.scope }, ..manifest })
    }

    fn rotate(&mut self) -> Result<()> {
        let Some(mut recorder) = self.recorder.take_if(|recorder| recorder.is_full()) else { return Ok(()) };
        recorder.rotate(|recorder| {
            std::iter::once(self.heading()).chain(self.feeds.lists()).try_for_each(|note| recorder.note(&note))?;
            self.store.latest().try_for_each(|record| recorder.write(&record.line))
        })?;
        self.recorder = Some(recorder);
        Ok(())
    }

    fn save(&mut self, line: &str) -> Result<()> {
        self.recorder.as_mut().map_or(Ok(()), |recorder| recorder.write(line))
    }

    fn note(&mut self, note: &Note) -> Result<()> {
        self.recorder.as_mut().map_or(Ok(()), |recorder| recorder.note(note))
    }
}
