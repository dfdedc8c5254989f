use serde_json::json;

use super::Autoscaler;
use crate::base::Confidence;
use crate::objects::PodSpec;
use crate::objects::hpa::{Metric, Vpa};
use crate::report::{Finding, Fix, rule};
use crate::rules::Case;

rule! {
    /// An HPA and a VPA act on the same resource.
    ///
    /// ## Why
    ///
    /// Utilization is usage over requests. A VerticalPodAutoscaler moves the requests towards the usage, and so moves
    /// the HPA's reading: each reacts to what the other did, and neither settles.
    ///
    /// ## Example
    ///
    /// ```yaml
    /// kind: VerticalPodAutoscaler   # with no updatePolicy, it acts on CPU and memory
    /// spec:
    ///   targetRef: {kind: Deployment, name: web}
    /// ```
    ///
    /// ## Fix
    ///
    /// Leave the HPA's resource out of the VPA's `controlledResources`, or set `updateMode: "Off"`.
    pub static VPA_CONFLICT = "hpa-vpa-conflict", Warning;
}

/// The VPA that sets the requests that a metric is about.
pub fn controlling<'a>(case: &Case<'a>, template: Option<&PodSpec>, metric: &Metric) -> Option<&'a Vpa> {
    let resource = metric.id.resource()?;
    let containers = || template.into_iter().flat_map(PodSpec::lasting_containers);
    let controls = |vpa: &Vpa| match &metric.container {
        Some(name) => vpa.controls(Some(name), resource),
        None if containers().next().is_none() => vpa.controls(None, resource),
        None => containers().any(|container| vpa.controls(Some(&container.name), resource)),
    };
    case.family.all::<Vpa>().find(|vpa| vpa.acts != Some(false) && controls(vpa))
}

pub fn check(autoscaler: &Autoscaler<'_>) -> Option<Finding> {
    let template = autoscaler.template().map(|(_, spec)| spec);
    let conflicts = autoscaler
        .metrics()
        .iter()
        .filter_map(|metric| Some((metric, controlling(autoscaler.case, template, metric)?)));
    let (metric, vpa) = conflicts.min_by_key(|(metric, _)| metric.utilization_of().is_none())?;
    let (id, resource) = (&vpa.meta.id, &metric.id);
    let (hpa, scaled) = (&autoscaler.id.name, autoscaler.scaled());
    let summary = format!("VPA {} and HPA {hpa} both act on the {resource} of {scaled}.", id.name);
    let field = if vpa.meta.is_manifest() { "spec.targetRef.name" } else { "spec.updatePolicy.updateMode" };
    let name = resource.resource()?;
    let fix = Fix::new(format!("Set the VPA's updateMode to \"Off\", or leave {name} out of its controlledResources."));
    let off = json!({"spec": {"updatePolicy": {"updateMode": "Off"}}});
    // An average value does not depend on requests, so there the two only respond to the same load.
    let is_sure = vpa.acts == Some(true) && metric.utilization_of().is_some();
    Some(
        autoscaler
            .finding(&VPA_CONFLICT, summary)
            .at_most(if is_sure { Confidence::Confirmed } else { Confidence::Possible })
            .related([id])
            .fact("resource", name)
            .say("The VPA moves the requests towards the usage, and so moves the reading that the HPA scales on.")
            .cite(vpa.meta.cite(field))
            .cite_all(&autoscaler.cite(metric.goal_path()))
            .label(format!("its HPA scales on {resource}"))
            .fix(autoscaler.case.patch(fix, id, &off)),
    )
}
