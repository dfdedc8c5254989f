//! The rules that need only a spec, whether it comes from a manifest or from a cluster.

mod amount;
mod api_version;
mod budget;
mod count;
mod hpa_bounds;
mod hpa_spec;
mod invalid;
mod invalid_quantity;
mod limits;
mod refused_pods;
mod room;
mod spelling;
mod views;
mod wording;
mod wrong_unit;

use std::hash::Hash;

use itertools::Itertools;

pub use api_version::{API_VERSION_REMOVED, removal};
pub use budget::{PDB_BLOCKS_EVICTION, PDB_SPEC_INVALID};
pub use hpa_bounds::{MAX_UNREACHABLE, MIN_EQUALS_MAX};
pub use hpa_spec::HPA_SPEC_INVALID;
pub use invalid::MANIFEST_INVALID;
pub use invalid_quantity::QUANTITY_INVALID;
pub use limits::REQUEST_EXCEEDS_LIMIT;
pub use spelling::{MILLI_DISPLAY, MIXED_UNITS};
pub use wording::{full_name, unquote, will_refuse};
pub use wrong_unit::WRONG_UNIT;

use self::views::{Spec, limit_ranges, pods, snapshots, templates};
use super::{Case, Diagnosis};
use crate::base::Confidence;
use crate::objects::Meta;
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
    let is_ruled_out = spelling::rule_out_mixtures(case, &amounts, out);
    let of_amounts = amounts.iter().filter_map(|amount| {
        invalid_quantity::check(amount)
            .or_else(|| wrong_unit::check(case, amount))
            .or_else(|| spelling::milli_display(amount))
            .or_else(|| spelling::mixed_units(amount).filter(|_| !is_ruled_out))
    });
    let exceeded = amounts.iter().filter_map(|amount| limits::check(case, amount)).collect_vec();
    let of_amounts = of_amounts.map(|finding| limits::blame(finding, &exceeded)).collect_vec();
    out.findings.extend(of_amounts.into_iter().chain(exceeded).unique_by(|finding| identity(case, finding)));

    api_version::check(case, out);
    hpa_spec::check(case, out);
    hpa_bounds::check(case, out);
    refused_pods::check(case, out);
    budget::check(case, out);
    spelling::odd_readings(case, out);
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

/// How sure it is that two objects share a namespace. Without one, manifests in two folders may well go to two.
fn together(a: &Meta, b: &Meta) -> Confidence {
    let folder = |meta: &Meta| std::path::Path::new(&*meta.origin.source).parent().map(ToOwned::to_owned);
    if a.id.namespace.is_some() || folder(a) == folder(b) { Confidence::Confirmed } else { Confidence::Possible }
}

/// A risk that has not struck yet does not say why the count is what it is.
fn as_risk(case: &Case<'_>, finding: Finding) -> Finding {
    if case.mode == Mode::Explain { finding.aside() } else { finding }
}

/// What envsubst, Flux or a template engine would replace.
pub fn is_placeholder(text: &str) -> bool {
    text.trim_start_matches('"').starts_with(['$', '<'])
        || ["${", "{{", "#{", "__"].iter().any(|mark| text.contains(mark))
}
