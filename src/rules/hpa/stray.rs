//! An HPA that was meant for the workload asked about, and names a target that does not exist.

use super::lookalike::{is_named_after, lookalike};
use super::{Autoscaler, TARGET_NOT_FOUND, target};
use crate::base::{Kind, ObjectRef};
use crate::history::History;
use crate::report::Finding;
use crate::rules::Case;

/// A scan comes to such an HPA by itself.
pub fn check(case: &Case<'_>, earlier: &[Finding]) -> Option<Finding> {
    let (evidence, workload) = (case.evidence, &case.family.root);
    if !case.is_asked_alone() {
        return None;
    }
    let hpas = evidence.ids_of(&Kind::Hpa).iter().filter(|id| id.namespace == workload.namespace);
    let finding = hpas.filter(|hpa| points_past(hpa, evidence.root_of(hpa), workload)).find_map(|hpa| {
        let family = evidence.family(hpa);
        let its_case = Case { context: case.context, history: History::of(&family), family };
        let autoscalers = Autoscaler::all_in(&its_case);
        let stray = autoscalers.iter().find(|its| its.id == hpa && lookalike(its) == Some(workload))?;
        target::check(stray).filter(|finding| *finding.rule == TARGET_NOT_FOUND && !finding.is_over())
    })?;
    // It changed nothing, so a change or another problem comes first.
    let is_answer = case.history.is_uneventful() && !earlier.iter().any(Finding::is_problem);
    Some(if is_answer { finding } else { finding.aside() }.related([workload]))
}

/// An HPA that is named after its own missing target was rather left behind by that one.
fn points_past(hpa: &ObjectRef, target: &ObjectRef, workload: &ObjectRef) -> bool {
    let is_left_behind = is_named_after(&hpa.name, &target.name) && target.name.len() > workload.name.len();
    target.name == workload.name || is_named_after(&hpa.name, &workload.name) && !is_left_behind
}
