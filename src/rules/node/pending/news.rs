//! What the autoscaler has lately said of its groups, and of the whole cluster.

use itertools::Itertools;
use jiff::SignedDuration;

use super::prospects::Prospect;
use crate::base::Text;
use crate::objects::nodes::{Closure, Saying};
use crate::rules::node::scene::Scene;
use crate::rules::node::testimony::Remark;

const LONGEST_BACKOFF: SignedDuration = SignedDuration::from_mins(30);

/// A recent word that the cluster has all the nodes that it may, with no scale-up since.
pub fn cluster_limit<'a>(scene: &Scene<'a>) -> Option<(&'a Text, Remark<'a>)> {
    scene
        .testimony
        .unresolved(scene.now, |said| if let Saying::ClusterFull { limit } = said { Some(limit) } else { None })
}

/// Fills in the cloud's error, which the text status and most lines leave out. The longest wording says the most.
pub fn add_error(scene: &Scene<'_>, prospect: &mut Prospect<'_>) {
    const RECENT: usize = 8;
    let (known, reach) = match &prospect.closure {
        Some(Closure::Backoff { error }) => (error.as_ref(), SignedDuration::MAX),
        Some(Closure::UnhealthyOrBackoff) => (None, LONGEST_BACKOFF),
        _ => return,
    };
    let own = scene.testimony.news.iter().rev().filter(|news| prospect.name.is_none() || prospect.is_named(news.group));
    let errors = own.filter_map(|news| match news.closure() {
        Some(Closure::Backoff { error: Some(error) }) if news.remark.age(scene.now) <= reach => {
            Some((error, news.remark))
        }
        _ => None,
    });
    let longest = errors.take(RECENT).max_by_key(|(error, _)| error.len());
    if let Some((error, remark)) = longest.filter(|(error, _)| known.is_none_or(|known| known.len() < error.len())) {
        prospect.closure = Some(Closure::Backoff { error: Some(error.clone()) });
        prospect.origins.push(remark.origin().clone());
    }
}

/// The groups as they were last mentioned, where that was recently.
pub fn mentioned<'a>(scene: &Scene<'_>) -> Vec<Prospect<'a>> {
    // Karpenter makes a new claim as soon as one fails, so that shows no recovery.
    let telling =
        scene.testimony.news.iter().rev().filter(|news| !news.remark.is_karpenters() || news.closure().is_some());
    let latest = telling.unique_by(|news| news.group).filter(|news| news.remark.is_fresh(scene.now));
    latest
        .map(|news| Prospect { closure: news.closure().cloned(), ..Prospect::told(news.remark, Some(news.group)) })
        .collect()
}
