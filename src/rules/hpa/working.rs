//! A sum's working, for people: its table, and the readings at which it would come out otherwise.

use itertools::Itertools;

use super::sum::Sum;
use crate::base::Quantity;
use crate::controllers::hpa::{Aim, Gauge, Term};
use crate::objects::hpa::{Direction, Metric};
use crate::report::Block;

impl Sum<'_> {
    pub fn table(&self) -> Option<Block> {
        self.table_ending(None)
    }

    /// It ends in what decided the count: `minimum 3 → 3`.
    pub fn table_decided_by(&self, what: &str) -> Option<Block> {
        self.table_ending(Some(format!("{what} → {}", self.count())))
    }

    /// For a count that the readings do not lead to.
    pub fn table_overruled(&self) -> Option<Block> {
        self.table_decided_by("the controller's own sum")
    }

    /// It ends in the count that the bounds allow, if they cut the proposal.
    pub fn table_bounded(&self) -> Option<Block> {
        self.table_ending(self.bound().zip(self.wanted()).map(|(bound, wanted)| format!("{bound} → {wanted}")))
    }

    /// `minimum 3`, where a bound cuts the proposal.
    pub fn bound(&self) -> Option<String> {
        let (proposed, wanted) = self.proposed().zip(self.wanted()).filter(|(proposed, wanted)| proposed != wanted)?;
        Some(format!("{} {wanted}", if proposed < wanted { "minimum" } else { "maximum" }))
    }

    /// A row for each metric, then `outcome`.
    pub fn table_ending(&self, outcome: Option<String>) -> Option<Block> {
        let highest = self.proposed().filter(|_| self.terms.len() > 1).map(|count| format!("highest {count}"));
        let last = [highest, outcome].into_iter().flatten().join(", ");
        let last = (!last.is_empty()).then(|| vec![String::new(), String::new(), String::new(), last]);
        let row = |metric: &Metric| match self.terms.iter().find(|term| std::ptr::eq(term.gauge.metric, metric)) {
            Some(term) => Some(self.row(*term)),
            None => unread_row(metric),
        };
        let hidden =
            (!self.hpa.has_all_metrics).then(|| ["…", "not shown", "", "may be more"].map(str::to_owned).to_vec());
        let rows = self.hpa.metrics.iter().filter_map(row).chain(hidden).chain(last);
        let skipped = usize::from(self.hpa.metrics.iter().all(|metric| metric.id.name.is_none()));
        let header = &["METRIC", "NOW", "TARGET", "PODS NEEDED"][skipped..];
        (!self.terms.is_empty()).then(|| Block::table(header, rows.map(|row| row[skipped..].to_vec())))
    }

    fn row(&self, Term { gauge, proposal }: Term<'_>) -> Vec<String> {
        let (now, target) = (gauge.now(), gauge.target());
        let fraction = format!("{now}/{target}").replace('%', "");
        let arithmetic = if proposal.is_held && gauge.reading != gauge.aim.target() {
            format!("{fraction} = {:.2}, within tolerance → {}", proposal.ratio, proposal.replicas)
        } else {
            let exact = proposal.ratio * f64::from(self.current);
            format!("{} × {fraction} = {exact:.2} → {}", self.current, proposal.replicas)
        };
        vec![label(gauge.metric), format!("{now}{}", self.basis(gauge).unwrap_or_default()), target, arithmetic]
    }

    /// What a reading is a part of: ` of 200m` for a utilization, ` each, 31 in all` for a share.
    fn basis(&self, gauge: Gauge<'_>) -> Option<String> {
        if matches!(gauge.aim, Aim::Share(_)) {
            let total = Some(gauge.total(self.current)).filter(|total| *total != gauge.reading)?;
            return Some(format!(" each, {} in all", gauge.show(total)));
        }
        let resource = gauge.metric.utilization_of()?;
        Some(format!(" of {}", Quantity::in_words(resource, self.request_of_one_pod(gauge)?.into())))
    }

    /// `It grows when CPU passes 55%. It shrinks when CPU is down to 37%.`
    pub fn outlook(&self) -> Option<Block> {
        let count = Some(self.current).filter(|current| *current == self.count() && self.is_whole())?;
        let edges = |below: i32, [at, above]: [&str; 2]| -> Option<Vec<String>> {
            let edge = |term: &Term<'_>| {
                let edge = term.gauge.highest_reading_below(below, count, self.tolerance)?;
                // An amount is exact to a thousandth, and 90 reads better than 89.999.
                let is_next_rounder = edge % 10 == 9 && !matches!(term.gauge.aim, Aim::Utilization(_));
                let (verb, edge) = if is_next_rounder { (above, edge.saturating_add(1)) } else { (at, edge) };
                Some(format!("{} {verb} {}", self.name_of(term), term.gauge.show(edge)))
            };
            self.terms.iter().map(edge).collect()
        };
        let pacing = self.autoscaler.pacing();
        let grows = edges(count.saturating_add(1), ["passes", "reaches"])
            .filter(|_| self.hpa.maximum().is_none_or(|max| count < max) && !pacing.forbids(Direction::Up));
        let shrinks = edges(count, ["is down to", "falls below"])
            .filter(|_| self.may_shrink() && !pacing.forbids(Direction::Down));
        let grows = grows.map(|edges| format!("It grows when {}.", edges.join(" or ")));
        let shrinks = shrinks.map(|edges| format!("It shrinks when {}.", edges.join(" and ")));
        let text = [grows, shrinks].into_iter().flatten().join(" ");
        (!text.is_empty()).then_some(Block::Note { label: "Next", text })
    }
}

fn unread_row(metric: &Metric) -> Option<Vec<String>> {
    metric.current.is_absent().then(|| vec![label(metric), "<unknown>".to_owned(), String::new(), String::new()])
}

/// For the first column.
fn label(metric: &Metric) -> String {
    match (&metric.id.name, &metric.container) {
        (Some(name), Some(container)) => format!("{name} of {container}"),
        (Some(name), None) => name.to_string(),
        (None, _) => "(unnamed)".to_owned(),
    }
}
