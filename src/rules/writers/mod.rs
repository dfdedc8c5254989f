//! Scheduled scalers, KEDA, GitOps tools and operators.

mod argo_cd;
mod cron_hpa;
mod drift;
mod keda;
mod owned;
mod undone;

pub use cron_hpa::{CONTROLLER_STOPPED, RULES as OF_SCHEDULES};
pub use undone::{move_to_scaled_object, warn_of_undone_fixes};

use serde::Serialize;
use serde_json::{Value, json};

use super::{Case, Diagnosis};
use crate::base::{Kind, ObjectRef};
use crate::objects::Meta;
use crate::report::{Block, Fix, Mode, Rule, Statement};

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    [&owned::OWNED_ELSEWHERE, &argo_cd::IGNORE_INEFFECTIVE]
        .into_iter()
        .chain(OF_SCHEDULES.iter().chain(keda::RULES).copied())
}

pub fn check(case: &Case<'_>, out: &mut Diagnosis) {
    out.findings.extend(owned::check(case));
    argo_cd::check(case, out);
    drift::check(case, out);
    keda::check(case, out);
    cron_hpa::check(case, out);
}

/// A merge patch.
fn patch(case: &Case<'_>, summary: impl Into<String>, object: &Meta, patch: &Value) -> Fix {
    case.patch(Fix::new(summary), &object.id, patch)
}

/// A JSON patch of the field at each path, since a merge patch would replace the whole list that holds it.
fn set<T: Serialize>(case: &Case<'_>, fix: Fix, object: &Meta, values: &[(String, T)]) -> Fix {
    let operation = |(path, value): &(String, T)| {
        let path = format!("/{}", path.replace('.', "/"));
        // `add` overwrites a field of an object, but would lengthen a list.
        let op = if path.ends_with(|c: char| c.is_ascii_digit()) { "replace" } else { "add" };
        json!({"op": op, "path": path, "value": value})
    };
    let operations = values.iter().map(operation).collect::<Value>().to_string();
    // The order of a list in a manifest need not be that in the cluster.
    if case.can_edit(&object.id) && !object.is_manifest() {
        fix.edit(&object.id, "patch", &["--type=json", "-p", &operations])
    } else {
        fix
    }
}

/// Adds an autoscaler's settings to whatever answers the question about it.
fn show_with_answer(case: &Case<'_>, out: &mut Diagnosis, statement: Statement) {
    if case.mode != Mode::Explain {
        return;
    }
    out.settings.extend(statement.detail.iter().cloned());
    out.all_clear = Some(statement);
}

/// Whether nothing else answers the question, so that an autoscaler's settings are the best that can be said.
fn is_unanswered(case: &Case<'_>, out: &Diagnosis) -> bool {
    let is_quiet = case.history.rescales().next().is_none() && out.findings.iter().all(|finding| finding.is_aside);
    case.mode == Mode::Explain && is_quiet && out.all_clear.is_none()
}

fn text(sentence: Option<String>) -> Option<Block> {
    sentence.map(Block::Text)
}

/// A `scaleTargetRef` that names it.
fn reference(target: &ObjectRef) -> Option<serde_json::Value> {
    let version = match target.kind {
        Kind::Hpa => "autoscaling/v1",
        _ => target.kind.api_version()?,
    };
    Some(json!({"apiVersion": version, "kind": target.kind, "name": target.name}))
}
