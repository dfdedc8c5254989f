//! How each followed resource fares. An outage hits them all, and is told once.

use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::explain::Explainer;
use crate::base::{Gap, Source, shell};
use crate::cluster::refusals::{self, Refusal};
use crate::cluster::watch::{Watchlist, definition_name};
use crate::cluster::{Failure, Resource};
use crate::read::saved::Note;

pub struct Feeds<'a> {
    list: &'a Watchlist,
    each: Vec<Feed>,
    outage: Option<Outage>,
}

#[derive(Default)]
struct Feed {
    state: State,
    listed: Option<Timestamp>,
    is_count_hidden: bool,
}

#[derive(Default)]
enum State {
    #[default]
    Starting,
    Followed,
    Lost,
    Refused {
        failure: Failure,
        is_told: bool,
    },
}

#[derive(Default)]
pub struct Outage {
    /// The time for which some workloads' versions are gone.
    pub blind: Option<(Timestamp, Timestamp)>,
    pub was_announced: bool,
    last_resumed: Option<Instant>,
}

impl<'a> Feeds<'a> {
    pub fn new(list: &'a Watchlist) -> Self {
        Self { list, each: list.resources.iter().map(|_| Feed::default()).collect(), outage: None }
    }

    pub fn resource(&self, feed: usize) -> &'a Resource {
        &self.list.resources[feed]
    }

    pub fn scope(&self) -> String {
        refusals::scope(self.list.query.namespace.as_deref())
    }

    pub fn list(&mut self, feed: usize, began: Timestamp) -> Note {
        (self.each[feed].state, self.each[feed].listed) = (State::Followed, Some(began));
        self.listed(self.resource(feed), began)
    }

    /// The latest list of each resource.
    pub fn lists(&self) -> impl Iterator<Item = Note> {
        self.all().filter_map(|(resource, feed)| Some(self.listed(resource, feed.listed?)))
    }

    fn listed(&self, resource: &Resource, at: Timestamp) -> Note {
        let served = resource.api_resource();
        Note::Listed {
            at,
            api_version: served.api_version,
            kind: served.kind,
            namespace: self.list.query.namespace.clone(),
        }
    }

    /// Returns what to say, unless it has been said.
    pub fn lose(&mut self, feed: usize, failure: &Failure) -> Option<String> {
        let what = if let State::Starting = std::mem::replace(&mut self.each[feed].state, State::Lost) {
            &self.resource(feed).plural
        } else if std::mem::replace(&mut self.outage.get_or_insert_default().was_announced, true) {
            return None;
        } else {
            "the cluster"
        };
        Some(format!("Cannot watch {what}: {failure}. Trying again."))
    }

    pub fn resume(&mut self, feed: usize, (from, to): (Timestamp, Timestamp), has_relisted: bool) {
        self.each[feed].state = State::Followed;
        let has_missed = has_relisted && self.resource(feed).has_scale;
        let outage = self.outage.get_or_insert_default();
        outage.last_resumed = Some(Instant::now());
        if has_missed {
            outage.blind = Some((outage.blind.map_or(from, |(earlier, _)| earlier.min(from)), to));
        }
    }

    pub fn refuse(&mut self, feed: usize, failure: Failure) {
        self.each[feed].state = State::Refused { failure, is_told: false };
    }

    /// Returns the gap, unless it has been told.
    pub fn hide_count(&mut self, feed: usize, explainer: &Explainer) -> Option<Gap> {
        if std::mem::replace(&mut self.each[feed].is_count_hidden, true) {
            return None;
        }
        let resource = self.resource(feed);
        let summary = format!(
            "Changes to {} may be missed: you may not get the CustomResourceDefinition that says where their count is (403).",
            resource.plural
        );
        let check = shell::kubectl(None, ["auth", "can-i", "get", &format!("crd/{}", definition_name(resource)), "-A"]);
        Some(Gap::new(Source::Objects, summary, shell::aimed(&check, &explainer.background.cluster.invocation.flags)))
    }

    /// The outage, once no resource has come back for this long.
    pub fn ended_outage(&mut self, quiet: Duration) -> Option<Outage> {
        self.outage.take_if(|outage| outage.last_resumed.is_some_and(|resumed| resumed.elapsed() >= quiet))
    }

    pub fn have_all_answered(&self) -> bool {
        !self.each.iter().any(|feed| matches!(feed.state, State::Starting))
    }

    /// One that never answered holds nothing up.
    pub fn is_any_lost(&self) -> bool {
        self.each.iter().any(|feed| matches!(feed.state, State::Lost) && feed.listed.is_some())
    }

    pub fn is_any_workload_followed(&self) -> bool {
        self.all().any(|(resource, feed)| resource.has_scale && matches!(feed.state, State::Followed))
    }

    /// Silence must not pass for "nothing changes".
    pub fn why_useless(&self, explainer: &Explainer) -> Option<String> {
        let refusal = |(resource, feed): (&'a Resource, &Feed)| match &feed.state {
            State::Refused { failure, .. } => Some((resource, failure.clone())),
            _ => None,
        };
        let is_subject = |resource: &Resource| explainer.query.names(&resource.kind);
        let of_subject = self.all().filter(|(resource, _)| is_subject(resource)).find_map(refusal);
        let workloads = self.all().filter(|(resource, _)| resource.has_scale).map(refusal).collect::<Option<Vec<_>>>();
        let (what, failure) = match of_subject {
            Some((resource, failure)) => (resource.plural.as_str(), failure),
            None => ("workloads", workloads?.pop()?.1),
        };
        Some(format!(
            "cannot watch {what} {}: {failure}\nA watch needs the verbs list and watch. To check: {}",
            self.scope(),
            explainer.doctor()
        ))
    }

    pub fn new_refusals(&mut self, explainer: &Explainer) -> Vec<Gap> {
        let namespace = self.list.query.namespace.as_deref();
        let untold = self.list.resources.iter().zip(&mut self.each).filter_map(|(resource, feed)| {
            let State::Refused { failure, is_told } = &mut feed.state else { return None };
            let (source, what) = (Source::of_kind(&resource.kind), resource.plural.clone());
            (!std::mem::replace(is_told, true)).then_some(Refusal { source, what, namespace, failure })
        });
        refusals::gaps(untold, ("watch", "Watching"), explainer.cluster())
    }

    fn all(&self) -> impl Iterator<Item = (&'a Resource, &Feed)> {
        self.list.resources.iter().zip(&self.each)
    }
}
