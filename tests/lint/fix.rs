//! `--fix` and `--diff`.

use std::fs;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::common::run;
use crate::{MISSPELT, Repository, deployment, hpa, object};

#[test]
fn a_diff_shows_the_edit_and_makes_none() {
    let before = deployment("", MISSPELT);
    let repository = Repository::with(&[("web.yaml", &before)]);
    let run = repository.lint("web.yaml --diff");
    assert_eq!((run.status, repository.text("web.yaml")), (Some(1), before));
    assert!(run.stdout.starts_with("--- web.yaml\n+++ web.yaml\n"), "{run:?}");
    assert!(run.stdout.contains("\n+        resources: {requests: {cpu: 500m, memory: 200M}}\n"), "{run:?}");
    assert_eq!(repository.lint("web.yaml --fix").stderr, "Fixed 1 value in 1 file.\n");
    assert_eq!(repository.lint("web.yaml --diff").status, Some(0));
}

#[test]
fn what_needs_a_decision_is_left_alone() {
    for resources in [
        "requests: {cpu: 500M, memory: 200m}",
        "requests: {memory: 1g}",
        "requests: {memory: &m 1GB}, limits: {memory: *m}",
    ] {
        let before = deployment("replicas: 2", resources) + &hpa("web", "maxReplicas: 5");
        let repository = Repository::with(&[("web.yaml", &before)]);
        assert_eq!(repository.lint(". --fix").status, Some(1));
        assert_eq!(repository.text("web.yaml"), before);
    }
}

#[test]
fn a_schedule_that_gains_a_comma_gains_quotes() {
    let target = "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}";
    let scaler = |schedule| {
        let spec = format!("{{{target}, jobs: [{{name: night, schedule: {schedule}, targetSize: 1}}]}}");
        object("autoscaling.alibabacloud.com/v1beta1", "CronHorizontalPodAutoscaler", "web", &spec)
    };
    let repository = Repository::with(&[("web.yaml", scaler("0 0 22-2 * * *"))]);
    assert_eq!(repository.lint(". --fix").status, Some(0));
    assert_eq!(repository.text("web.yaml"), scaler(r#""0 0 22-23,0-2 * * *""#));
}

#[test]
fn what_cannot_be_saved_as_it_was_is_refused() {
    let latin_1 = [deployment("", MISSPELT).as_bytes(), b"# caf\xe9\n"].concat();
    let repository = Repository::with(&[("web.yaml", &latin_1)]);
    let refused = repository.lint(". --fix");
    assert!(
        refused.status == Some(2) && refused.stderr.contains("cannot fix web.yaml: it is not saved as UTF-8"),
        "{refused:?}"
    );
    assert_eq!(fs::read(repository.path("web.yaml")).unwrap(), latin_1);
    assert_eq!(run("lint - --fix", latin_1).status, Some(2));
}

#[cfg(unix)]
#[test]
fn links_and_permissions_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let repository = Repository::with(&[("real.txt", deployment("", MISSPELT))]);
    fs::set_permissions(repository.path("real.txt"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.txt", repository.path("web.yaml")).unwrap();
    assert_eq!(repository.lint(". --fix").status, Some(0));
    assert!(repository.path("web.yaml").is_symlink());
    assert_eq!(fs::metadata(repository.path("real.txt")).unwrap().permissions().mode() & 0o777, 0o640);
}

/// Ways to write a container's limits, with `@` for the amount of memory.
const LAYOUTS: [&str; 6] = [
    "{limits: {memory: @}}",
    "{é: 200MB, limits: {\"memory\":   '@', cpu: 1}} # 1gi",
    "\n      limits:\n        memory: \"@\"   # was 200MB",
    "\n      limits:\n        memory:\n          @",
    "\n      limits: &shared\n        memory: @\n      requests: *shared",
    "\n      limits:\n        memory: 200MB\n        memory: @",
];
const SPELLINGS: [(&str, &str); 5] =
    [("200MB", "200M"), ("1gi", "1Gi"), ("512 Mi", "512Mi"), ("1.5GiB", "1.5Gi"), ("1Gi", "1Gi")];

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn only_the_misspelt_values_change(
        containers in prop::collection::vec((select(&LAYOUTS[..]), select(&SPELLINGS[..])), 1..5),
        start in select(&["", "\u{feff}", "# 审 200MB\n---\n"][..]),
        line_break in select(&["\n", "\r\n"][..]),
        end in select(&["", "\n", "\n\n\n"][..]),
    ) {
        let manifest = |is_fixed: bool| {
            let written = containers.iter().enumerate().map(|(place, (layout, (old, new)))| {
                format!("\n  - name: c{place}\n    resources: {}", layout.replace('@', if is_fixed { new } else { old }))
            });
            let pod = format!("apiVersion: v1\nkind: Pod\nmetadata: {{name: a}}\nspec:\n  containers:{}", written.collect::<String>());
            format!("{start}{pod}{end}").replace('\n', line_break)
        };
        let repository = Repository::with(&[("pod.yaml", manifest(false))]);
        prop_assert_eq!(repository.lint("pod.yaml --fix").status, Some(0));
        prop_assert_eq!(repository.text("pod.yaml"), manifest(true));
    }
}

#[test]
fn a_diff_has_the_byte_order_mark_of_its_file() {
    let quota = "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {memory: 2GB}}}\n";
    let diff = Repository::with(&[("q.yaml", format!("\u{feff}{quota}"))]).lint("q.yaml --diff").stdout;
    assert!(diff.contains(&format!("-\u{feff}{quota}+\u{feff}")), "{diff}");
}

#[test]
fn standard_input_is_not_fixed_under_any_name() {
    for name in ["-", "/dev/stdin", "/dev/fd/0"] {
        assert!(run(&format!("lint {name} --fix"), "").stderr.contains("cannot rewrite standard input"), "{name}");
    }
}
