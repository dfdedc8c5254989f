mod fields;
mod metrics;

use std::fmt::Display;
use std::ops::RangeInclusive;

use super::{full_name, snapshots, will_refuse};
use crate::base::{Confidence, Kind, Known};
use crate::objects::hpa::{Hpa, Metric, Policy, PolicyUnit, ScalingRules, Selection, StrayField, TargetType};
use crate::report::{Finding, Fix, Severity, rule};
use crate::rules::{Case, Diagnosis};

rule! {
    /// An HPA has bounds, metrics or behavior that the API server refuses or silently drops.
    ///
    /// ## Why
    ///
    /// A refused HPA fails the deploy. A field that the API version lacks is worse: kubectl refuses it, but a tool that
    /// does not validate strictly drops it, and the HPA runs on defaults, such as 80% of CPU.
    ///
    /// ## Example
    ///
    /// ```yaml
    /// apiVersion: autoscaling/v2
    /// spec:
    ///   targetCPUUtilizationPercentage: 50   # a field of autoscaling/v1
    /// ```
    ///
    /// ## Fix
    ///
    /// The finding names the field, and what it may hold.
    pub static HPA_SPEC_INVALID = "hpa-spec-invalid", Error;
}

const WINDOW_SECONDS: RangeInclusive<i32> = 0..=3600;
const PERIOD_SECONDS: RangeInclusive<i32> = 1..=1800;

pub fn check(case: &Case<'_>, out: &mut Diagnosis) {
    for hpa in snapshots::<Hpa>(case).filter(|hpa| hpa.meta.is_manifest()) {
        let mut review = Review::of(hpa);
        // A target that is off by orders of magnitude has been reported with its effect.
        let is_new = |finding: &Finding| {
            finding.severity == Severity::Error || out.findings.iter().all(|known| known.evidence != finding.evidence)
        };
        review.findings.retain(is_new);
        out.findings.extend(review.findings);
    }
}

/// A metric's target of this type, as `autoscaling/v2` writes it.
pub fn v2_target(target_type: TargetType, amount: impl Display) -> String {
    format!("target: {{type: {}, {}: {amount}}}", target_type.name(), target_type.field())
}

struct Review<'a> {
    hpa: &'a Hpa,
    findings: Vec<Finding>,
    /// What a stray field leaves missing. It is no second fault, but it gets the HPA refused.
    implied: Vec<Finding>,
}

impl<'a> Review<'a> {
    fn of(hpa: &'a Hpa) -> Self {
        let mut review = Self { hpa, findings: Vec::new(), implied: Vec::new() };
        review.reference();
        review.bounds();
        for metric in hpa.metrics.iter().filter(|metric| !metric.is_default) {
            review.part(&metric.path, |review| review.metric(metric));
        }
        for (_, rules) in hpa.scaling_rules() {
            review.rules(rules);
        }
        review.findings.splice(..0, review.fields());
        review
    }

    fn finding(&self, path: &str, summary: String, fix: impl Into<String>) -> Finding {
        let meta = &self.hpa.meta;
        HPA_SPEC_INVALID.finding(&meta.id, summary).fact("field", path).cite(meta.cite(path)).fix(Fix::new(fix))
    }

    fn refusal(&self, path: &str, fault: impl Display, fix: impl Into<String>) -> Finding {
        self.finding(path, will_refuse(full_name(&self.hpa.meta.id), fault), fix)
    }

    fn refuse(&mut self, path: &str, fault: impl Display, fix: impl Into<String>) {
        self.findings.push(self.refusal(path, fault, fix));
    }

    /// Checks a part of the spec, whose faults may only follow from a stray or mistyped field in it, or meant as it.
    fn part(&mut self, path: &str, check: impl FnOnce(&mut Self)) {
        let is_inside =
            |field: &str| field.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        if self.hpa.mistyped_fields.iter().any(|field| is_inside(&field.path)) {
            return;
        }
        let start = self.findings.len();
        check(self);
        let is_meant = |field: &StrayField| field.meant.is_some_and(|name| path.ends_with(name));
        if self.hpa.stray_fields.iter().any(|field| is_inside(&field.path) || is_meant(field)) {
            self.implied.extend(self.findings.drain(start..));
        }
    }

    fn reference(&mut self) {
        const PATH: &str = "spec.scaleTargetRef";
        let target = self.hpa.target.as_ref();
        let Some(target) = target.filter(|target| !target.name.is_empty() && !target.kind.as_str().is_empty()) else {
            let fix = "Name the workload's apiVersion, kind and name.";
            return self.part(PATH, |review| review.refuse(PATH, "scaleTargetRef lacks a kind or a name", fix));
        };
        if target.name.contains(['/', '%']) {
            let fix = "Write the name alone: the target is in the HPA's namespace.";
            self.refuse(&format!("{PATH}.name"), format!("{} is not a name", target.name), fix);
        }
        let version = target.api_version.get().map_or("", |version| version.as_str());
        let is_right = match version.matches('/').count() {
            0 => target.kind == Kind::ReplicationController,
            slashes => slashes == 1,
        };
        if !is_right {
            let fix = "Write the target's own apiVersion, such as apps/v1.";
            let refusal = self.refusal(&format!("{PATH}.apiVersion"), "scaleTargetRef names no API group", fix);
            let refusal = refusal.say("Before Kubernetes 1.34 it is accepted, and never finds its target.");
            self.part(PATH, |review| review.findings.push(refusal));
        }
    }

    fn bounds(&mut self) {
        const MAX: &str = "spec.maxReplicas";
        let hpa = self.hpa;
        match (hpa.minimum(), hpa.max) {
            (_, Known::Absent) => {
                self.part(MAX, |review| review.refuse(MAX, "it has no maxReplicas", "Add maxReplicas."));
            }
            (_, Known::Is(max @ ..1)) => self.refuse(MAX, format!("maxReplicas is {max}"), "Write 1 or more."),
            (Some(min), Known::Is(max)) if min > max => {
                let fault = format!("minReplicas, {min}, is above maxReplicas, {max}");
                self.refuse("spec.minReplicas", fault, "Lower minReplicas, or raise maxReplicas.");
            }
            _ => {}
        }
        let Some(min @ ..1) = hpa.minimum() else { return };
        let fix = "Write 1 or more. KEDA can scale to zero.";
        let refusal = self.refusal("spec.minReplicas", format!("minReplicas is {min}"), fix);
        self.findings.push(if min == 0 && hpa.metrics.iter().any(Metric::has_one_value) {
            refusal.at_most(Confidence::Likely).say("Only a cluster with the feature gate HPAScaleToZero accepts it.")
        } else {
            refusal
        });
    }

    fn rules(&mut self, rules: &ScalingRules) {
        let path = &rules.path;
        if let Some(seconds) = rules.window_seconds {
            self.within(path, "stabilizationWindowSeconds", seconds, &WINDOW_SECONDS);
        }
        if let Some(Selection::Invalid(name)) = &rules.selection {
            let fault = format!("{name} is not a selectPolicy");
            self.refuse(&format!("{path}.selectPolicy"), fault, "Write Max, Min or Disabled.");
        }
        let path = format!("{path}.policies");
        if rules.policies.as_ref().is_some_and(Vec::is_empty) {
            let fix = "List one, or leave policies out for the defaults.";
            self.part(&path, |review| review.refuse(&path, "policies lists no policy", fix));
        }
        for (index, policy) in rules.policies.iter().flatten().enumerate() {
            let path = format!("{path}.{index}");
            self.part(&path, |review| review.policy(&path, policy));
        }
    }

    fn policy(&mut self, path: &str, policy: &Policy) {
        if let PolicyUnit::Invalid(name) = &policy.unit {
            self.refuse(&format!("{path}.type"), format!("\"{name}\" is not a policy type"), "Write Pods or Percent.");
        }
        if policy.value < 1 {
            let fix = "Write 1 or more. To forbid scaling this way, write selectPolicy: Disabled.";
            self.refuse(&format!("{path}.value"), "a policy's value is not above 0", fix);
        }
        self.within(path, "periodSeconds", policy.period_seconds, &PERIOD_SECONDS);
    }

    fn within(&mut self, parent: &str, field: &str, seconds: i32, range: &RangeInclusive<i32>) {
        if !range.contains(&seconds) {
            let fix = format!("Write {} to {}.", range.start(), range.end());
            self.refuse(&format!("{parent}.{field}"), format!("{field} cannot be {seconds}"), fix);
        }
    }
}
