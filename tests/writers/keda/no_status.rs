//! A ScaledObject that KEDA has not seen to.

use serde_json::json;

use super::{failed, scaled_object};
use crate::evidence::{With, ask, deployment, explain, time};
use crate::{assert_has, common, fixes, graded, lint, screen};

#[test]
fn a_scaled_object_without_a_status_is_not_said_to_scale() {
    const RULE: &str = "keda-no-status";
    let applied = || scaled_object().with(json!({"metadata": {"uid": "q", "creationTimestamp": time(0)}}));
    let report = explain(&[applied(), deployment(0)]);
    assert_eq!(graded(&report, RULE), "warning likely true");
    assert!(!fixes(&report, "scaled-to-zero").contains("KEDA"));
    assert_has(screen("so/queue", &[applied()]), "warning: KEDA has written no status");
    assert_has(screen("scan", &[applied(), deployment(2)]), "warning: KEDA has written no status");

    let labelled = applied().with(json!({"metadata": {"labels": {"scaledobject.keda.sh/name": "queue"}}}));
    for report in [
        ask("scan", &[labelled]),
        ask("scan", &[applied(), failed(5)]),
        ask(&format!("scan --now {}", time(10)), &[applied()]),
        lint(&[applied()]),
    ] {
        assert_eq!(graded(&report, RULE), "", "{report:#}");
    }
}

#[test]
fn blank_cells_show_a_lack_of_status_and_missing_columns_do_not() {
    let scan = |table| graded(&common::report("scan", table), "keda-no-status");
    assert_eq!(
        scan("NAME    SCALETARGETNAME   READY   AGE\nqueue   web                       2d"),
        "warning likely true"
    );
    assert_eq!(scan("NAME    SCALETARGETNAME   READY   AGE\nqueue   web                       1s"), "");
    assert_eq!(scan("NAME    SCALETARGETNAME   MIN\nqueue   web               1"), "");
}
