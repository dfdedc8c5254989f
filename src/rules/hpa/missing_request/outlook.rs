//! What a container without a request uses, what it should request, and what the HPA will do then.

use super::{Autoscaler, Lack};
use crate::base::{Known, Quantity, words};
use crate::controllers::hpa::{Aim, Sample, Standing, Tolerance, milli, pod_request, usage};
use crate::objects::{Container, Pod};
use crate::report::Block;

/// The most that the container uses in any pod.
pub fn used(autoscaler: &Autoscaler<'_>, resource: &str, container: &str) -> Option<i64> {
    autoscaler.pods.iter().filter_map(|pod| usage(autoscaler.sample_of(pod)?, resource, Some(container))).max()
}

/// What it uses, rounded up; without a sample, a small service's worth. The API server refuses more than the limit.
pub fn suggested(autoscaler: &Autoscaler<'_>, lack: &Lack<'_>) -> i64 {
    const MI: u64 = 1000 << 20;
    let (step, default) = if lack.resource == "cpu" { (10, 100) } else { (16 * MI, 128 * MI) };
    let used = lack.container.as_ref().and_then(|name| used(autoscaler, lack.resource, name));
    let rounded = used.and_then(|used| used.max(1).unsigned_abs().checked_next_multiple_of(step));
    let limit = lack.listed(autoscaler).and_then(|own| milli(own.resources.limits.get(lack.resource).value()?));
    let amount = i64::try_from(rounded.unwrap_or(default)).unwrap_or(i64::MAX);
    limit.filter(|limit| *limit > 0).map_or(amount, |limit| amount.min(limit))
}

pub fn table(autoscaler: &Autoscaler<'_>, lack: &Lack<'_>) -> Option<Block> {
    let spec = lack.in_pods.first()?.spec.as_ref()?;
    let seen = autoscaler.pods.iter().filter(|pod| pod.spec.is_some()).count();
    let pods = format!("{} of {}", lack.in_pods.len(), words::count(seen, "pod"));
    let is_unlisted = autoscaler.template().is_some() && lack.listed(autoscaler).is_none();
    let place = match lack.mended(autoscaler) {
        _ if lack.in_template.is_some() => format!("← in the template, and in {pods}"),
        Some(request) => format!("← in {pods}; the template has {request}"),
        None if is_unlisted => format!("← in {pods}; the template has no such container"),
        None => format!("← in {pods}"),
    };
    let using = |container: &Container| used(autoscaler, lack.resource, &container.name);
    let is_measured = spec.lasting_containers().any(|container| using(container).is_some());
    let row = |container: &Container| {
        let request = container.resources.requests.get(lack.resource).value().map_or("none", Quantity::text);
        let using = using(container).map_or("?".to_owned(), |used| Quantity::readable(lack.resource, used.into()));
        let mark = if Some(&container.name) == lack.container.as_ref() { place.as_str() } else { "" };
        let cells = [Some(container.name.as_str()), Some(request), is_measured.then_some(&using), Some(mark)];
        cells.into_iter().flatten().map(str::to_owned).collect()
    };
    let header: &[_] = if is_measured { &["CONTAINER", "REQUEST", "USING", ""] } else { &["CONTAINER", "REQUEST", ""] };
    Some(Block::table(header, spec.lasting_containers().map(row)))
}

/// The reading and the count that today's usage would give, once the request is there.
pub fn then(autoscaler: &Autoscaler<'_>, lack: &Lack<'_>) -> Option<Block> {
    let (hpa, metric, current) = (autoscaler.hpa.as_ref()?, lack.metric?, autoscaler.current()?);
    let aim = Aim::of(metric).filter(|_| hpa.metrics.len() == 1)?;
    let suggested = Quantity::parse(&format!("{}m", suggested(autoscaler, lack)));
    let mended = lack.mended(autoscaler).unwrap_or(&suggested);
    let sample = |pod: &&Pod| {
        let used = usage(autoscaler.sample_of(pod)?, lack.resource, metric.container.as_deref())?;
        let request = pod_request(pod.spec.as_ref()?, metric, |container| {
            let is_mended = Some(&container.name) == lack.container.as_ref();
            if is_mended { Known::Is(mended) } else { container.resources.requests.get(lack.resource) }
        })?;
        Some(Sample { standing: Standing::Ready(used), request })
    };
    let samples: Vec<_> = autoscaler.pods.iter().filter(|pod| pod.is_active()).map(sample).collect::<Option<_>>()?;
    let proposal = aim.propose_for_pods(&samples, current, Tolerance::of(hpa.behavior()))?;
    let count = hpa.bounded(proposal.replicas)?;
    let outcome =
        if count == current { format!("stays at {count}") } else { format!("goes from {current} to {count}") };
    let (name, reading, target) = (&metric.id, proposal.reading, aim.target());
    let text = format!("{name} reads {reading}% for a target of {target}%, and the count {outcome}.");
    Some(Block::Note { label: "Then", text })
}
