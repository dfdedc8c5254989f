//! How sure it is that manifests meet in one cluster.

use std::path::Path;

use itertools::Itertools;

use crate::base::Confidence;
use crate::objects::Meta;
use crate::report::{Finding, Mode};

/// How sure it is that two objects share a namespace. Without one, manifests in two folders may well go to two.
pub fn together(a: &Meta, b: &Meta) -> Confidence {
    let folder = |meta: &Meta| Path::new(&*meta.origin.source).parent().map(ToOwned::to_owned);
    if a.id.namespace.is_some() || folder(a) == folder(b) { Confidence::Confirmed } else { Confidence::Possible }
}

/// How sure it is that these objects are in one cluster at one time.
fn applied_together(mode: Mode, objects: &[&Meta]) -> Confidence {
    let sources = || objects.iter().map(|meta| Path::new(&*meta.origin.source));
    match objects.iter().map(|meta| meta.is_manifest()).all_equal_value() {
        Ok(false) => Confidence::Confirmed,
        Ok(true) if sources().all_equal() => Confidence::Confirmed,
        // `lint` weighs the folders itself, as it knows what is built together.
        Ok(true) if mode == Mode::Lint || sources().map(Path::parent).all_equal() => Confidence::Likely,
        // Manifests in different folders may be for different environments.
        _ => Confidence::Possible,
    }
}

/// For a finding that holds only if all of these are applied.
pub fn of_rivals(finding: Finding, mode: Mode, rivals: &[&Meta]) -> Finding {
    Finding { is_of_rivals: true, ..finding.at_most(applied_together(mode, rivals)) }
}
