//! A ScaledObject's bounds and triggers, in plain words.

use itertools::Itertools;

use super::Keda;
use crate::controllers::cron::Window;
use crate::objects::writers::Trigger;
use crate::report::{Block, Statement};

impl Keda<'_> {
    /// The count, where an open window asks for just that.
    pub(super) fn held_by_window(&self) -> Option<i32> {
        let object =
            self.observed().filter(|object| object.holds("Active") == Some(true) && object.pauses.is_empty())?;
        let windows = object.triggers.iter().filter_map(|trigger| Window::of(trigger.window.as_ref()?).ok());
        let floor = windows.filter(|window| window.is_open(self.case.clock.now)).map(|window| window.replicas).max();
        self.count().filter(|count| Some(*count) == floor)
    }

    pub(super) fn settings(&self) -> Option<Statement> {
        let object = self.object?;
        let range =
            object.resting_count().zip(object.max_count()).map(|(min, max)| format!(" between {min} and {max}"));
        let summary = match self.held_by_window() {
            Some(count) => {
                format!("{} keeps {} at {count} or more while its cron window is open.", self.name(), self.workload())
            }
            None => format!("{} scales {}{}.", self.name(), self.workload(), range.unwrap_or_default()),
        };
        Some(Statement {
            detail: self.triggers().into_iter().collect(),
            evidence: vec![object.meta.origin.clone()],
            ..Statement::new(summary)
        })
    }

    pub(super) fn triggers(&self) -> Option<Block> {
        let rows = self
            .object?
            .triggers
            .iter()
            .map(|trigger| vec![trigger.scaler.to_string(), self.activation(trigger)])
            .collect_vec();
        (!rows.is_empty()).then(|| Block::table(&["TRIGGER", "ACTIVE WHEN"], rows))
    }

    fn activation(&self, trigger: &Trigger) -> String {
        let clock = self.case.clock;
        match (&trigger.window, &trigger.activation) {
            (Some(written), _) => {
                let Ok(window) = Window::of(written) else { return "never: KEDA refuses it".to_owned() };
                let verb = if window.is_open(clock.now) { "closes" } else { "opens" };
                let next = window.next_change(clock.now).map(|time| format!("; it {verb} at {}", clock.time(time)));
                let [start, end] = [&window.start, &window.end].map(|edge| edge.in_words().replacen("at ", "", 1));
                format!(
                    "from {start} to {end}, {}, for {} or more{}",
                    written.zone,
                    window.replicas,
                    next.unwrap_or_default()
                )
            }
            _ if trigger.is_resource() => "only while pods run: it cannot start one".to_owned(),
            (_, Some((key, value))) => format!("above {value} ({key})"),
            (_, None) => "above 0".to_owned(),
        }
    }
}
