//! `watch`: explains each change as it happens.
//!
//! Every update is redacted and stamped first, so what is reported and what is recorded are the same evidence. A
//! change is two successive snapshots with different counts, which needs no event. A new list is a gap, not a change.

mod explain;
mod feeds;
mod record;
mod recorder;
mod session;
mod store;
mod text;

use std::io;
use std::pin::pin;
use std::time::Duration;

use anyhow::Result;
use tokio::sync::mpsc;
use tokio::time::{MissedTickBehavior, interval};

pub use explain::one_by_one;
pub use recorder::Recorder;
pub use text::Ticker;

use crate::cluster::Cluster;
use crate::cluster::watch::Watchlist;
use crate::evidence::Collector;
use crate::report::{Report, Rule};

const TICK: Duration = Duration::from_millis(200);
/// Beyond this, updates wait in the network.
const QUEUE: usize = 256;

pub trait Audience {
    /// A burst of one workload's changes, a deletion or a gap.
    fn report(&mut self, report: &Report) -> io::Result<()>;

    /// How the watch itself is doing.
    fn status(&mut self, message: &str);
}

/// Runs until `stop`, or until nothing is left that may be watched.
pub async fn run(
    cluster: &Cluster,
    list: &Watchlist,
    ignored: Vec<&'static Rule>,
    recorder: Option<Recorder>,
    audience: &mut dyn Audience,
    stop: impl Future<Output = ()>,
) -> Result<()> {
    let mut background =
        Collector { cluster: cluster.facts.clone(), listings: list.absent.clone(), ..Collector::default() };
    background.gaps.extend(list.undescribed.clone());
    background.cluster.invocation.namespace.clone_from(&list.query.namespace);
    let explainer = explain::Explainer { query: list.query.clone(), background, ignored };
    let mut session = session::Session::start(explainer, feeds::Feeds::new(list), recorder, audience)?;

    let (sender, mut updates) = mpsc::channel(QUEUE);
    let (mut following, mut stop) = (pin!(cluster.follow(list, sender)), pin!(stop));
    let mut ticks = interval(TICK);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            never = &mut following => match never {},
            Some((feed, update)) = updates.recv() => session.update(feed, update)?,
            _ = ticks.tick() => session.tick()?,
            () = &mut stop => break,
        }
    }
    while let Ok((feed, update)) = updates.try_recv() {
        session.update(feed, update)?;
    }
    session.finish()
}
