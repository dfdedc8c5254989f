//! An HPA's metrics, from a table's TARGETS or from `describe`, in the shape of autoscaling/v2.

use super::draft::Draft;
use super::values::{first_word, shown, typed_name};
use crate::objects::hpa::{SourceType, TargetType};

/// One metric's entries in `spec.metrics` and `status.currentMetrics`.
pub struct Metric {
    spec: Draft,
    status: Draft,
}

impl Metric {
    /// `source` is the type, and `identity` the fields that name the metric.
    fn new(line: u32, source: &str, identity: &Draft, measure: TargetType, values: &str) -> Option<Self> {
        let (current, target) = values.split_once('/')?;
        let (current, target) = (current.trim(), first_word(target.trim()).0);
        let measure = match measure {
            _ if target.ends_with('%') => TargetType::Utilization,
            TargetType::Utilization => return None,
            amount => amount,
        };
        let field = measure.field();
        let target = Draft::of(line, [("type", measure.name()), (field, amount(target)?)]).whole(true);
        let key =
            SourceType::named(source).map_or_else(|| source.to_ascii_lowercase(), |source| source.field().to_owned());
        let entry = |part, value| Draft::new(line).with("type", source).with(&key, identity.clone().with(part, value));
        // `1% (3m)`: the percentage, then the average behind it.
        let (first, average) = first_word(current);
        let status = match amount(first) {
            Some(first) => {
                let average = amount(average.trim_matches(['(', ')']));
                entry("current", Draft::new(line).with(field, first).with("averageValue", average))
            }
            // A reading that was marked up or cut is not a missing one.
            None if first.contains(char::is_numeric) => return None,
            None => Draft::new(line).with("type", ""),
        };
        Some(Self { spec: entry("target", target), status })
    }

    /// One of TARGETS: `cpu: 2%/70%`, `<unknown>/70%`, `5/10 (avg)`. Only newer servers name the resource.
    pub fn of_cell(line: u32, text: &str, is_kedas: bool) -> Option<Self> {
        let (resource, values) = text.split_once(':').map_or((None, text), |(name, rest)| (Some(name.trim()), rest));
        let source = match resource {
            // An Object metric prints this too, and is summed alike. But another API serves it, so one that is not
            // read must blame neither. KEDA makes no Object metrics.
            _ if values.ends_with("(avg)") && (is_kedas || amount(values).is_some()) => "External",
            None if !values.ends_with('%') => "Unknown",
            _ => "Resource",
        };
        Self::new(line, source, &Draft::new(line).with("name", resource), TargetType::AverageValue, values)
    }

    /// A line under `Metrics:`, as its label and `current / target`.
    pub fn of_field(line: u32, label: &str, values: &str) -> Option<Self> {
        let identity = Draft::new(line);
        let mut quoted = label.split(['"', '“', '”']).skip(1);
        if let Some(rest) = label.strip_prefix("resource ") {
            let container = quoted.next();
            let source = if container.is_some() { "ContainerResource" } else { "Resource" };
            let measure = if label.contains("percentage") { TargetType::Utilization } else { TargetType::AverageValue };
            let identity = identity.with("name", first_word(rest).0).with("container", container);
            return Self::new(line, source, &identity, measure, values);
        }
        let identity = identity.with("metric.name", quoted.next()?);
        let place = quoted.next()?.trim_start().strip_prefix("on ").map(|place| first_word(place).0);
        let is_average = place == Some("pods") || label.contains("target average value");
        let measure = if is_average { TargetType::AverageValue } else { TargetType::Value };
        let (source, identity) = match place.map(typed_name) {
            None => ("External", identity),
            Some(None) => ("Pods", identity),
            Some(Some((kind, name))) => {
                ("Object", identity.with("describedObject", Draft::of(line, [("kind", kind.as_str()), ("name", name)])))
            }
        };
        Self::new(line, source, &identity, measure, values)
    }

    /// The one metric of autoscaling/v1.
    pub fn of_cpu(line: u32, current: &str, target: &str) -> Option<Self> {
        Self::of_cell(line, &format!("cpu: {current}/{target}"), false)
    }
}

/// A quantity or a percentage, as opposed to `<unknown>` or `<waiting>`.
fn amount(text: &str) -> Option<&str> {
    let text = shown(text.trim_end_matches('%'))?;
    text.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit()).then_some(text)
}

pub fn set_metrics(hpa: &mut Draft, metrics: Vec<Metric>) {
    if !metrics.is_empty() {
        let (specs, statuses): (Vec<_>, Vec<_>) =
            metrics.into_iter().map(|metric| (metric.spec, metric.status)).unzip();
        hpa.set("spec.metrics", specs).set("status.currentMetrics", statuses);
    }
}

/// `Deployment/web`, with the `/scale` that the first releases added.
pub fn scale_target(line: u32, reference: &str) -> Option<Draft> {
    let (kind, name) =
        reference.strip_suffix("/scale").filter(|rest| rest.contains('/')).unwrap_or(reference).split_once('/')?;
    Some(Draft::of(line, [("kind", kind), ("name", name)]))
}
