//! A node whose requests keep it, put into words, with the sum.

use std::cmp::Ordering;

use super::catalogue::ABOVE_THRESHOLD;
use super::examined::Examined;
use super::percent::percent;
use super::point::{Point, Standing};
use super::tuning;
use crate::base::{Quantity, words};
use crate::controllers::nodes::requests::{Amounts, ratio};
use crate::controllers::nodes::utilization::Utilization;
use crate::objects::nodes::Share;
use crate::report::{Block, Fix};

const PARTS_SHOWN: usize = 4;

pub fn point(node: &Examined<'_, '_>, share: &Share) -> Point {
    let (id, settings) = (node.id, node.scene.settings);
    let resource = share.resource.as_deref();
    let (threshold, is_seen) = settings.threshold_for(share);
    let sum = node.utilization.as_ref().filter(|sum| sum.share() == *share);
    // The autoscaler's own word does not say what its threshold is.
    let is_unknown = !is_seen && sum.is_none();
    let limit = match share.ratio.total_cmp(&threshold) {
        // The autoscaler keeps it all the same, so it has a threshold of its own.
        Ordering::Less => "above the threshold".to_owned(),
        Ordering::Equal if is_unknown => "at or above the threshold".to_owned(),
        Ordering::Equal => format!("exactly at the {} threshold", percent(threshold)),
        Ordering::Greater if is_unknown => "above the threshold".to_owned(),
        Ordering::Greater if percent(share.ratio) == percent(threshold) => {
            format!("just above the {} threshold", percent(threshold))
        }
        Ordering::Greater => format!("above the {} threshold", percent(threshold)),
    };
    let at_least = if sum.is_some() && !node.is_sum_whole() { "at least " } else { "" };
    let summary = format!(
        "{id} is too full to remove: pods request {at_least}{} of its {}, {limit}.",
        percent(share.ratio),
        resource.unwrap_or("resources")
    );
    let setting = if share.is_gpu() { tuning::GPU_THRESHOLD } else { tuning::THRESHOLD };
    let mut finding = ABOVE_THRESHOLD
        .finding(id, summary)
        .fact("utilization", (share.ratio * 10_000.0).round() / 10_000.0)
        .fact("resource", resource)
        .say("The autoscaler counts requests, never usage.")
        .fix(Fix::new(format!("Lower requests that exceed what the pods use. {}", setting.advice(node.scene))));
    if let Some(sum) = sum {
        let amount = |milli: i64| Quantity::readable(sum.resource, milli.into());
        let whole = whole(node, sum);
        let excerpt = format!("{} {} requested of {whole}", sum.resource, amount(sum.requested));
        finding = finding.cite_all(&node.excerpt(&excerpt)).show([parts(sum, &whole)]);
        let fixed = sum.parts.iter().filter(|part| part.is_fixed).map(|part| part.amount).fold(0, i64::saturating_add);
        if settings.keeps_node_at(ratio(fixed, sum.allocatable), threshold) {
            let advice = tuning::IGNORE_DAEMONS.advice(node.scene);
            finding.fixes.insert(0, Fix::new(format!("DaemonSet and static pods alone fill it. {advice}")));
        }
    }
    Point::new(Standing::Full, limit, finding)
}

/// What the requests are a share of.
fn whole(node: &Examined<'_, '_>, sum: &Utilization<'_>) -> String {
    let amount = Quantity::readable(sum.resource, sum.allocatable.into());
    if node.object.is_none_or(|object| Amounts::of(&object.allocatable).get(sum.resource) == sum.allocatable) {
        return format!("{amount} allocatable");
    }
    let settings = node.scene.settings;
    let ignored = [(settings.ignores_daemon_sets(), "DaemonSets"), (settings.ignores_mirror_pods(), "static pods")];
    let ignored = ignored.into_iter().filter_map(|(is_ignored, pods)| is_ignored.then_some(pods));
    format!("{amount} left after {}", words::list(ignored))
}

/// The sum, with its largest parts.
fn parts(sum: &Utilization<'_>, whole: &str) -> Block {
    let amount = |milli: i64| Quantity::readable(sum.resource, milli.into());
    let row = |name: String, milli| vec![name, amount(milli), percent(ratio(milli, sum.allocatable))];
    let (largest, rest) = sum.parts.split_at(sum.parts.len().min(PARTS_SHOWN));
    let largest = largest.iter().map(|part| row(part.pod.to_string(), part.amount));
    let others = rest.iter().map(|part| part.amount).reduce(i64::saturating_add);
    let others = others.map(|milli| row(words::count(rest.len(), "other pod"), milli));
    let total = row(format!("in all, of {whole}"), sum.requested);
    Block::table(&["POD", &sum.resource.to_uppercase(), "SHARE"], largest.chain(others).chain([total]))
}
