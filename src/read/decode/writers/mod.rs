//! Scheduled scalers, KEDA, GitOps resources, and workloads that write others' replicas.

mod cron_hpa;
mod delivery;
mod keda;
mod program;
mod script;

pub use delivery::is_unchanged;

use crate::base::Kind;
use crate::base::tree::Cursor;
use crate::evidence::Collector;
use crate::objects::Meta;
use crate::objects::writers::FluxResource;

pub fn decode(meta: Meta, document: Cursor<'_>, out: &mut Collector) -> Option<Meta> {
    match (&meta.id.kind, meta.id.kind.as_str(), meta.api_group()) {
        (Kind::ScaledObject, ..) => out.add(keda::decode(meta, document)),
        (Kind::Deployment | Kind::CronJob, ..) => {
            let Some(program) = program::decode(&meta, document) else { return Some(meta) };
            // The workload goes first, so that it stays the best snapshot of that name.
            super::workload::decode(meta, document, out);
            out.add(program);
        }
        (Kind::Application, _, "argoproj.io") => out.add(delivery::application(meta, document)),
        (_, _, FluxResource::KUSTOMIZE_GROUP | FluxResource::HELM_GROUP) => out.add(delivery::flux(meta, document)),
        (_, "SleepInfo", "kube-green.com") => out.add(delivery::sleep_info(meta, document)),
        (Kind::Canary, _, "flagger.app") => return delivery::canary(meta, document, out),
        (kind, ..) if kind.is_scheduled_scaler() => cron_hpa::decode(meta, document, out),
        _ => return Some(meta),
    }
    None
}

/// The items of a list. In `describe`, a list of one looks like the item itself.
fn listed(place: Cursor<'_>) -> impl Iterator<Item = Cursor<'_>> {
    let is_lone = place.text().is_some() || place.entries().next().is_some();
    place.items().chain(is_lone.then_some(place))
}
