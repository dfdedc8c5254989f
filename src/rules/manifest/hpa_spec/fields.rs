//! Fields that the API version lacks, or that hold the wrong type of value.

use super::{Review, v2_target};
use crate::base::Confidence;
use crate::objects::hpa::{Hpa, NOT_A_LIST, Shape, StrayField, TargetType};
use crate::report::{Finding, Severity};
use crate::rules::manifest::is_unfilled_count;

impl Review<'_> {
    /// After the other checks, which tell whether the API server refuses the HPA even with its stray fields dropped.
    pub(super) fn fields(&self) -> Vec<Finding> {
        let is_refusal =
            |finding: &Finding| finding.severity == Severity::Error && finding.confidence == Confidence::Confirmed;
        let is_rest_refused = self.findings.iter().chain(&self.implied).any(is_refusal);
        let mut findings = Vec::new();
        let Hpa { meta, stray_fields, mistyped_fields, .. } = self.hpa;
        for field in stray_fields {
            let (id, version, name) = (&meta.id, &meta.api_version, &field.name);
            let place = field.path.strip_suffix(name.as_str()).unwrap_or_default().trim_end_matches('.');
            findings.push(if is_rest_refused {
                self.refusal(&field.path, format!("{version} has no field {name} in {place}"), advice(field))
            } else {
                let summary = format!(
                    "HPA {id} will be refused, or silently lose {name}: {version} has no such field in {place}."
                );
                self.finding(&field.path, summary, advice(field))
            });
        }
        for field in mistyped_fields {
            let name = field.path.rsplit('.').next().unwrap_or_default();
            let (fault, fix) = match field.value.as_str() {
                NOT_A_LIST => (format!("{name} is not a list"), "Start each entry with a dash.".to_owned()),
                _ => (format!("{name} is {}, which is not a whole number", field.value), as_number(&field.value)),
            };
            let confidence = if is_unfilled_count(&field.value) { Confidence::Possible } else { Confidence::Confirmed };
            findings.push(self.refusal(&field.path, fault, fix).at_most(confidence));
        }
        findings
    }
}

fn as_number(written: &str) -> String {
    match written.trim_matches('"').trim_end_matches('%').parse::<i32>() {
        Ok(number) => format!("Write {number}, with no quotes or unit."),
        Err(_) => "Write a whole number, with no quotes or unit.".to_owned(),
    }
}

fn advice(field: &StrayField) -> String {
    let name = field.name.as_str();
    match (name, field.value.as_deref()) {
        _ if field.belongs_to == Some(Shape::V2) => {
            "Write apiVersion: autoscaling/v2, and the metrics in its shape.".to_owned()
        }
        ("targetCPUUtilizationPercentage", Some(percent)) => as_metric("cpu", percent),
        ("targetMemoryUtilizationPercentage", Some(percent)) => as_metric("memory", percent),
        ("targetAverageUtilization", Some(percent)) => {
            format!("Write {}.", v2_target(TargetType::Utilization, percent))
        }
        ("targetAverageValue", Some(amount)) => format!("Write {}.", v2_target(TargetType::AverageValue, amount)),
        ("targetValue", Some(amount)) => format!("Write {}.", v2_target(TargetType::Value, amount)),
        ("metricName", Some(metric)) => format!("Write metric: {{name: {metric}}}."),
        ("metricSelector", _) => "Move it under metric, as selector.".to_owned(),
        _ => match field.meant {
            Some(known) if known == name => format!("Move {name} to where it belongs: check its indentation."),
            Some(known) => format!("Write {known}."),
            None => "Remove it, or check its spelling and indentation.".to_owned(),
        },
    }
}

fn as_metric(resource: &str, percent: &str) -> String {
    let target = v2_target(TargetType::Utilization, percent);
    format!("In autoscaling/v2, list it under metrics: {{type: Resource, resource: {{name: {resource}, {target}}}}}.")
}
