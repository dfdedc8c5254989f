use super::Autoscaler;
use crate::base::Confidence;
use crate::objects::hpa::Refusal;
use crate::report::{Finding, Fix, rule};

rule! {
    /// The target exists, but reading or writing its scale fails.
    ///
    /// ## Why
    ///
    /// The controller works through the target's `/scale` subresource. An admission webhook or RBAC can refuse that,
    /// and a custom resource's scale may lack the selector by which its pods are found.
    ///
    /// ## Example
    ///
    /// ```text
    /// Warning  FailedRescale  New size: 6; reason: …; error: admission webhook "gate" denied the request
    /// ```
    ///
    /// ## Fix
    ///
    /// Let the controller's service account, `kube-system/horizontal-pod-autoscaler`, get and update the scale. For a
    /// custom resource, set `labelSelectorPath` in its definition.
    pub static SCALE_REFUSED = "hpa-scale-refused", Error;
}

pub fn by_error(autoscaler: &Autoscaler<'_>, because: &str, refusal: Option<&Refusal>) -> Finding {
    let finding = finding(autoscaler, because);
    match refusal {
        Some(Refusal { error, .. }) => finding.say(format!("The API server says: {error}")).fix(Fix::new(
            "Mend what the error names. The HPA acts as service account kube-system/horizontal-pod-autoscaler.",
        )),
        None => finding.at_most(Confidence::Possible).say("This output does not say why.").fix(autoscaler.find_out()),
    }
}

pub fn new_kind(autoscaler: &Autoscaler<'_>) -> Finding {
    finding(autoscaler, "the controller does not know its kind yet")
        .at_most(Confidence::Likely)
        .fix(Fix::new("Wait a minute: it looks for new kinds every 30 seconds."))
}

pub fn no_selector(autoscaler: &Autoscaler<'_>) -> Finding {
    finding(autoscaler, "its scale has no selector by which to find its pods").fix(Fix::new(
        "Set subresources.scale.labelSelectorPath in its CustomResourceDefinition, and have its operator fill that field.",
    ))
}

fn finding(autoscaler: &Autoscaler<'_>, because: &str) -> Finding {
    autoscaler.finding(&SCALE_REFUSED, format!("{} cannot autoscale, because {because}.", autoscaler.scaled()))
}
