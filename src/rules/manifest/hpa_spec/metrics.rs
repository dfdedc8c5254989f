//! Each entry of `spec.metrics`.

use super::Review;
use crate::objects::hpa::{Metric, Shape, SourceType, TargetType};
use crate::report::Severity;

impl Review<'_> {
    pub(super) fn metric(&mut self, metric: &Metric) {
        let (path, written) = (&metric.path, metric.written_type.as_deref());
        let Some(source) = written.and_then(SourceType::named) else {
            let fault =
                written.map_or("a metric has no type".to_owned(), |name| format!("{name} is not a metric type"));
            let fix = "Write type: Resource, ContainerResource, Pods, Object or External.";
            return self.refuse(&format!("{path}.type"), fault, fix);
        };
        let (name, field) = (source.name(), source.field());
        if metric.blocks != [source] {
            let fault = format!("a metric of type {name} needs the block `{field}`, and no other");
            return self.refuse(&format!("{path}.type"), fault, "Make the type and the block under it agree.");
        }
        let needs = [
            ("name", metric.id.name.is_none()),
            ("container", source == SourceType::ContainerResource && metric.container.is_none()),
            ("describedObject", source == SourceType::Object && metric.described.is_none()),
        ];
        for (missing, _) in needs.into_iter().filter(|(_, is_missing)| *is_missing) {
            let fault = format!("its {name} metric has no {missing}");
            self.refuse(&format!("{path}.{field}"), fault, format!("Add the {missing}."));
        }
        self.target(metric, source);
    }

    fn target(&mut self, metric: &Metric, source: SourceType) {
        let (target, id) = (&metric.target, &metric.id);
        let path = format!("{}.{}.target", metric.path, source.field());
        let written_type = target.written_type.as_deref();
        if Shape::of(&self.hpa.meta.api_version) == Some(Shape::V2) && target.known_type().is_none() {
            let fault = written_type
                .map_or(format!("the target for {id} has no type"), |name| format!("{name} is not a target type"));
            self.refuse(&format!("{path}.type"), fault, "Write type: Utilization, AverageValue or Value.");
        }
        let (percent, average, total) =
            (target.utilization.is_some(), target.average_value.is_some(), target.value.is_some());
        let (has_one, has_both, fields) = match source {
            SourceType::Resource | SourceType::ContainerResource => {
                (percent || average, percent && average, "averageUtilization or averageValue")
            }
            SourceType::Pods => (average, false, "averageValue"),
            SourceType::Object => (total || average, false, "value or averageValue"),
            SourceType::External => (total || average, total && average, "value or averageValue"),
        };
        if has_both {
            let fault = format!("the target for {id} may have {fields}, not both");
            return self.refuse(&path, fault, "Keep the one that matches its type.");
        } else if !has_one {
            let fault = format!("the target for {id} needs {fields}");
            return self.refuse(&path, fault, format!("Set {fields}, to match the type."));
        }
        let amounts = target.amounts().filter_map(|field| Some((&field.path, field.value.milli().ok()?)));
        let percents = target.utilization.iter().map(|field| (&field.path, field.value.into()));
        for (path, _) in amounts.chain(percents).filter(|(_, size)| *size <= 0) {
            self.refuse(path, format!("the target for {id} is not above 0"), "Write a target above 0.");
        }
        let (surprise, fix) = match (source, target.known_type()) {
            (SourceType::Resource | SourceType::ContainerResource, Some(TargetType::Utilization)) if average => {
                ("is an amount, not a percentage", "Write type: AverageValue, or for a percentage averageUtilization.")
            }
            (SourceType::Object, Some(TargetType::Value)) if metric.goal().is_none() => {
                ("is never read", "Write type: AverageValue, or for a total rename averageValue to value.")
            }
            (SourceType::Object, Some(TargetType::AverageValue)) if metric.goal().is_none() => {
                ("is never read", "Write type: Value, or for an amount per pod rename value to averageValue.")
            }
            _ => return,
        };
        let summary =
            format!("In HPA {}, the target for {id} {surprise}: its field does not match its type.", self.hpa.meta.id);
        self.findings.push(self.finding(metric.goal_path(), summary, fix).severity(Severity::Warning));
    }
}
