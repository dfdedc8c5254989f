//! "The object has been modified": the controller lost a race to another writer, and tries again.

use super::trouble::Trouble;
use super::{Autoscaler, Sum};
use crate::base::{Confidence, Moment};
use crate::objects::hpa::{Failure, HpaMessage};
use crate::objects::{Event, Message};
use crate::report::{Block, Statement};
use crate::rules::Diagnosis;

/// Beside a sum or a change it is a false lead, unless the HPA keeps losing.
pub fn explain(autoscaler: &Autoscaler<'_>, out: &mut Diagnosis) {
    let lost = autoscaler.holding().find(|trouble| matches!(trouble.failure, Failure::WriteConflict(_)));
    let Some(statement) = lost.map(|lost| of_scale(autoscaler, lost)).or_else(|| of_status(autoscaler)) else { return };
    let is_alone = Sum::of(autoscaler).is_none()
        && out.all_clear.is_none()
        && out.findings.iter().all(|finding| finding.is_aside)
        && autoscaler.case.history.is_uneventful();
    if is_alone || lost.is_some_and(|lost| !lost.is_brief()) {
        out.all_clear = Some(statement);
    } else {
        out.rule_out("\"the object has been modified\"", "the HPA lost a race to write, and tries again");
    }
}

fn of_scale(autoscaler: &Autoscaler<'_>, trouble: &Trouble) -> Statement {
    let summary = format!("The HPA tried to rescale {}, and something else wrote to it first.", autoscaler.scaled());
    let outlook = if trouble.is_brief() {
        "Once in a while that is harmless: it tries again at its next sync.".to_owned()
    } else {
        format!("It tries again at each sync, and has lost {} times: look for what else writes there.", trouble.count)
    };
    let table = Sum::of_readings(autoscaler).and_then(|sum| sum.table());
    let mut statement = statement(autoscaler, summary, trouble.last, &outlook);
    statement.detail.extend(table);
    Statement { evidence: vec![trouble.origin.clone()], ..statement }
}

fn of_status(autoscaler: &Autoscaler<'_>) -> Option<Statement> {
    let is_conflict = |event: &&Event| matches!(event.message, Message::Hpa(HpaMessage::StatusConflict));
    let event = autoscaler.case.evidence.events_of(autoscaler.id).iter().rfind(is_conflict)?;
    let summary = format!("FailedUpdateStatus does not stop {} from scaling.", autoscaler.named());
    let why = "The HPA changed while the controller was writing its status, which the next sync writes again.";
    Some(Statement { evidence: vec![event.origin.clone()], ..statement(autoscaler, summary, event.last, why) })
}

fn statement(autoscaler: &Autoscaler<'_>, summary: String, last: Option<Moment>, text: &str) -> Statement {
    let when = last.map(|last| format!(" It last happened {}.", autoscaler.case.clock.when(last)));
    Statement {
        confidence: Some(Confidence::Confirmed),
        detail: vec![Block::Text(format!("{text}{}", when.unwrap_or_default()))],
        fixes: vec![autoscaler.find_out().labelled("For its state")],
        ..Statement::new(summary)
    }
}
