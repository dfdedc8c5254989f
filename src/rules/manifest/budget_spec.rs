//! Disruption budgets that the API server refuses.

use super::{full_name, is_unfilled_count, snapshots, unquote, will_refuse};
use crate::base::Portion;
use crate::controllers::nodes::budgets::is_valid;
use crate::objects::policy::Budget;
use crate::report::{Finding, Fix, rule};
use crate::rules::{Case, Diagnosis};

rule! {
    /// A PodDisruptionBudget has amounts that the API server refuses.
    ///
    /// ## Why
    ///
    /// A budget takes `minAvailable` or `maxUnavailable`, not both, as a whole number or a percentage up to 100%.
    /// Charts often render both when one has a default.
    ///
    /// ## Example
    ///
    /// ```yaml
    /// minAvailable: 1
    /// maxUnavailable: 1
    /// ```
    ///
    /// ## Fix
    ///
    /// Keep one of them. `maxUnavailable` stays right as the count changes.
    pub static PDB_SPEC_INVALID = "pdb-spec-invalid", Error;
}

pub fn check(case: &Case<'_>, out: &mut Diagnosis) {
    out.findings.extend(snapshots::<Budget>(case).filter(|budget| budget.meta.is_manifest()).filter_map(invalid));
}

fn invalid(budget: &Budget) -> Option<Finding> {
    let is_quoted = budget.has_text_amount && budget.amounts().all(|(_, amount)| !amount.text().ends_with('%'));
    let is_wrong =
        |(_, amount): &(&str, &Portion)| (is_quoted || !is_valid(amount)) && !is_unfilled_count(amount.text());
    let (field, fault, fix) = match (budget.amounts().find(is_wrong), budget.amounts().nth(1)) {
        (Some((field, amount)), _) => {
            let fix = unquote(amount.text()).unwrap_or("Write a whole number without quotes, or 0% to 100%.".into());
            (field, format!("{field} cannot be \"{amount}\""), fix)
        }
        (None, Some((field, _))) => {
            (field, "it has both minAvailable and maxUnavailable".to_owned(), "Keep one of them.".to_owned())
        }
        (None, None) => return None,
    };
    let meta = &budget.meta;
    let finding = PDB_SPEC_INVALID.finding(&meta.id, will_refuse(full_name(&meta.id), fault));
    Some(finding.cite(meta.cite(&format!("spec.{field}"))).fix(Fix::new(fix)))
}
