//! The rules that need only a spec, whether it comes from a manifest or from a cluster.

mod amount;
mod api_version;
mod budget;
mod budget_spec;
mod count;
mod hpa_frozen;
mod hpa_spec;
mod hpa_unreachable;
mod invalid;
mod invalid_quantity;
mod limits;
mod milli_display;
mod mixed_units;
mod placeholder;
mod refused_pods;
mod room;
mod views;
mod wording;
mod wrong_unit;

use std::hash::Hash;

use itertools::Itertools;

pub use api_version::{API_VERSION_REMOVED, removal};
pub use budget::PDB_BLOCKS_EVICTION;
pub use budget_spec::PDB_SPEC_INVALID;
pub use hpa_frozen::MIN_EQUALS_MAX;
pub use hpa_spec::HPA_SPEC_INVALID;
pub use hpa_unreachable::MAX_UNREACHABLE;
pub use invalid::MANIFEST_INVALID;
pub use invalid_quantity::QUANTITY_INVALID;
pub use limits::REQUEST_EXCEEDS_LIMIT;
pub use milli_display::MILLI_DISPLAY;
pub use mixed_units::MIXED_UNITS;
pub use placeholder::{is_placeholder, is_unfilled, is_unfilled_count};
pub use wording::{full_name, unquote, will_refuse};
pub use wrong_unit::WRONG_UNIT;

use self::views::{Spec, pods, snapshots, templates};
use super::{Case, Diagnosis};
use crate::report::{Finding, Mode, Rule, Severity};

pub static RULES: &[&Rule] = &[
    &HPA_SPEC_INVALID,
    &MIN_EQUALS_MAX,
    &MAX_UNREACHABLE,
    &API_VERSION_REMOVED,
    &MANIFEST_INVALID,
    &QUANTITY_INVALID,
    &WRONG_UNIT,
    &MIXED_UNITS,
    &MILLI_DISPLAY,
    &REQUEST_EXCEEDS_LIMIT,
    &PDB_BLOCKS_EVICTION,
    &PDB_SPEC_INVALID,
];

pub fn check(case: &Case<'_>, out: &mut Diagnosis) {
    let amounts = amount::all(case);
    let is_ruled_out = mixed_units::rule_out_mixtures(case, &amounts, out);
    let of_amounts = amounts.iter().filter_map(|amount| {
        invalid_quantity::check(amount)
            .or_else(|| wrong_unit::check(case, amount))
            .or_else(|| milli_display::check(amount))
            .or_else(|| mixed_units::check(amount).filter(|_| !is_ruled_out))
    });
    let exceeded = amounts.iter().filter_map(|amount| limits::check(case, amount)).collect_vec();
    let of_amounts = of_amounts.map(|finding| limits::blame(finding, &exceeded)).collect_vec();
    out.findings.extend(of_amounts.into_iter().chain(exceeded).unique_by(|finding| identity(case, finding)));

    api_version::check(case, out);
    hpa_spec::check(case, out);
    for hpa in case.family.all() {
        out.findings.extend(hpa_frozen::check(case, hpa));
        out.findings.extend(hpa_unreachable::check(case, hpa));
    }
    refused_pods::check(case, out);
    budget_spec::check(case, out);
    budget::check(case, out);
    milli_display::odd_readings(case, out);
}

/// Pods repeat their template's fault, and so do other views of it. In a lint, each place needs its own edit.
fn identity(case: &Case<'_>, finding: &Finding) -> impl Clone + Eq + Hash + use<> {
    let mut facts = finding.facts.clone();
    if finding.severity == Severity::Info {
        facts.remove("container");
    }
    let place = finding.evidence.first().filter(|_| case.mode == Mode::Lint).cloned();
    (finding.rule.name, facts, place)
}
