//! What a watch follows, and the updates that it yields.

mod feed;

use std::convert::Infallible;

use anyhow::{Result, bail, ensure};
use futures::future::join_all;
use itertools::Itertools;
use jiff::Timestamp;
use tokio::sync::mpsc::Sender;

pub use super::scale::definition_name;

use self::feed::Feed;
use super::plan::{self, Outcomes, Plan};
use super::{Cluster, Failure, Resource, check_namespace, refusals};
use crate::base::{Gap, Kind};
use crate::evidence::{Collector, Listing, Query};
use crate::read::saved::Seen;

#[derive(Debug)]
pub enum Update {
    /// If it is late, it came about at some time since `after`.
    Object {
        json: String,
        how: Seen,
        after: Option<Timestamp>,
    },
    /// Every object that exists has been sent since this time.
    Listed {
        began: Timestamp,
    },
    /// An object has no `spec.replicas`, and the definition that says where its count is may not be read.
    CountHidden,
    Lost(Failure),
    /// After a new list, versions between the last that was sent and the list's are gone for good.
    Resumed {
        since: Timestamp,
        has_relisted: bool,
    },
    /// The last update of its resource.
    Refused(Failure),
}

/// What a watch follows.
#[derive(Debug)]
pub struct Watchlist {
    pub resources: Vec<Resource>,
    /// Of the kinds that the cluster does not serve.
    pub absent: Vec<Listing>,
    /// The API groups that did not say what they serve, and so cannot be followed.
    pub undescribed: Option<Gap>,
    /// With the type under the name that evidence knows it by.
    pub query: Query,
}

impl Cluster {
    /// Everything with a count, all that may change one, and events. Pods are many, and never change a count.
    pub fn watchlist(&self, query: &Query) -> Result<Watchlist> {
        if let Some(namespace) = &query.namespace {
            check_namespace(namespace)?;
        }
        let scalers = plan::scalers(&self.catalog).filter(|resource| resource.kind != Kind::Vpa);
        let all = self.catalog.scalable().chain(scalers).chain(self.catalog.get("", "events"));
        let resources = all.filter(|resource| resource.is_namespaced).sorted().dedup().cloned().collect_vec();

        let mut query = query.clone();
        if let Some(word) = &mut query.type_word {
            let Some(subject) = self.catalog.named(word) else { bail!(self.unknown_type(word)) };
            ensure!(
                resources.contains(subject) && !matches!(subject.kind, Kind::Event | Kind::CronJob),
                "{} have no replica count to watch. Name a workload or an autoscaler, such as deploy/web",
                subject.plural
            );
            subject.respell(word);
        }
        let plan = Plan { catalog: &self.catalog, query: &query, subject: None, given: &Collector::default() };
        let absent = plan.listings_by_discovery(&Outcomes::new()).collect();
        Ok(Watchlist { resources, absent, undescribed: refusals::undescribed(&self.catalog, &self.facts), query })
    }

    /// Sends each update with its resource's place in the list.
    pub async fn follow(&self, list: &Watchlist, updates: Sender<(usize, Update)>) -> Infallible {
        let namespace = list.query.namespace.as_deref();
        let feed = |(place, resource)| Feed::new(&self.api, resource, namespace, place, &updates).run();
        join_all(list.resources.iter().enumerate().map(feed)).await;
        std::future::pending().await
    }
}
