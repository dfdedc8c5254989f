//! What a failing metric does to the workload. The count cannot fall, and any other metric can still add pods.

use super::Autoscaler;
use super::trouble::Trouble;
use crate::objects::hpa::{Metric, MetricFailure, MetricsApi};

impl Autoscaler<'_> {
    /// `shop/web cannot autoscale`. `fails` picks the metrics that the cause is known to reach.
    pub fn consequence(&self, trouble: Option<&Trouble>, fails: impl Fn(&Metric) -> bool) -> String {
        let holds = trouble.is_none_or(Trouble::may_hold);
        let goes_on = holds && self.is_computing() && self.metrics().len() > 1;
        let reported = goes_on.then_some(true).or(trouble.and_then(|trouble| trouble.is_partial));
        let what = match reported.or_else(|| self.reads_another(trouble, fails)) {
            Some(true) => "scale down",
            Some(false) => "autoscale",
            None => "scale down, and perhaps not up",
        };
        let verb = match trouble {
            _ if !holds => "could not",
            Some(trouble) if trouble.is_sporadic && trouble.active.is_none() => "at times cannot",
            _ => "cannot",
        };
        format!("{} {verb} {what}", self.scaled())
    }

    /// By the HPA's list of metrics. Up to Kubernetes 1.25, one that fails keeps its last reading.
    fn reads_another(&self, trouble: Option<&Trouble>, fails: impl Fn(&Metric) -> bool) -> Option<bool> {
        let hpa = self.hpa.as_ref()?;
        let is_spared =
            |metric: &&Metric| hpa.metrics.len() > 1 && !trouble.is_some_and(|trouble| silences(trouble, metric));
        let spared = || hpa.metrics.iter().filter(is_spared);
        if spared().any(Metric::is_read) {
            return Some(true);
        }
        (hpa.has_all_metrics && spared().all(|metric| metric.current.is_absent() || fails(metric))).then_some(false)
    }
}

/// CPU and memory come in one sample, so where that cannot be had, both fail.
fn silences(trouble: &Trouble, metric: &Metric) -> bool {
    use MetricFailure::{ApiAbsent, ApiDown, ApiForbidden, NoPods, NoSamples, NotFound};
    let Some((failing, ApiAbsent | ApiDown | ApiForbidden(_) | NoPods | NoSamples | NotFound)) = trouble.metric()
    else {
        return false;
    };
    [failing, &metric.id].iter().all(|id| id.resource().is_some_and(MetricsApi::samples))
}
