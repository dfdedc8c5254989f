//! Every format tells the same things, and each of them once.

use crate::common::{Run, in_case, run, testdata, whyscale};

const AT_ZERO: &str = r#"
kind: Event
metadata: {name: e, namespace: shop}
involvedObject: {kind: Deployment, name: web, namespace: shop}
reason: ScalingReplicaSet
message: Scaled down replica set web-5d9c7b6f4d from 3 to 0
lastTimestamp: "2026-05-04T10:00:20Z"
"#;

#[test]
fn a_symptom_has_no_fix_of_its_own() {
    let question = "deploy/checkout -f audit.log.gz -f objects.yaml -v";
    let [text, markdown] =
        ["text", "markdown"].map(|format| in_case("recorded/apply-fights-hpa", &format!("{question} -o {format}")));
    assert_eq!((text.matches("warning: ").count(), text.matches("related: ").count()), (1, 1), "{text}");
    assert_eq!(["**warning**", "**related**"].map(|tone| markdown.matches(tone).count()), [1, 1], "{markdown}");
    for answer in [text, markdown] {
        assert_eq!(answer.matches("apply edit-last-applied").count(), 1, "{answer}");
    }
}

#[test]
fn the_finding_behind_an_answer_is_not_told_again() {
    let text = in_case("nodes/kube-system-pod-old-log", "node/aks-workers-40417723-6 -f autoscaler.log -v");
    for words in ["stays because", "maxUnavailable: 1", "autoscaler.log:6", "rules node-pod-kube-system"] {
        assert_eq!(text.matches(words).count(), 1, "{words} in {text}");
    }
}

#[test]
fn a_second_blocker_has_its_fix_once() {
    let question = "node/ip-10-23-53-205.eu-west-1.compute.internal -f objects.json.gz -f status.yaml -v";
    let text = in_case("autoscaler/one-budget-many-nodes", question);
    assert_eq!(text.matches("create pdb").count(), 1, "{text}");
}

#[test]
fn a_silenced_cause_hides_no_symptom() {
    let question = "deploy/mailer -f audit.log.gz -f objects.yaml";
    let usual = in_case("recorded/hpa-at-zero", &format!("{question} -o json"));
    assert!(usual.contains(r#""explainedBy": "scaled-to-zero""#), "{usual}");
    let text = in_case("recorded/hpa-at-zero", &format!("{question} --ignore scaled-to-zero"));
    assert!(text.starts_with("warning: ") && text.contains("HPA"), "{text}");
}

#[test]
fn a_document_keeps_the_doubt_about_the_order() {
    let question = "deploy/storefront -f terminal.txt -f terminal-2.txt -o";
    for format in ["text", "markdown", "html"] {
        let answer = in_case("writers/cronhpa-and-hpa-on-one-deployment", &format!("{question} {format}"));
        assert!(answer.contains("guess."), "{answer}");
    }
}

#[test]
fn a_document_names_the_suspects() {
    let job = r"
apiVersion: batch/v1
kind: CronJob
metadata: {name: down, namespace: shop}
spec:
  schedule: 0 10 * * *
  jobTemplate:
    spec: {template: {spec: {containers: [{name: a, command: [sh, -c, kubectl scale deploy $X --replicas=$N]}]}}}
";
    let markdown = run("deploy/web -f - -o markdown", format!("{AT_ZERO}---{job}")).stdout;
    assert!(markdown.contains("Possibly") && markdown.contains("CronJob down"), "{markdown}");
    assert!(!run("deploy/web -f - -o markdown", AT_ZERO).stdout.contains("Possibly"));
}

#[test]
fn a_timeline_says_where_changes_are_missing() {
    const CAVEAT: &str = "The counts do not join up";
    let broken = in_case("writers/downscaler-uptime-on-namespace", "timeline -f downscaler.log");
    assert!(broken.contains(CAVEAT) && broken.contains('┌'), "{broken}");
    assert!(!in_case("recorded/apply-fights-hpa", "timeline -f audit.log.gz").contains(CAVEAT));
}

#[test]
fn a_time_from_an_age_is_marked_as_rough() {
    let text =
        in_case("writers/cronhpa-and-hpa-on-one-deployment", "deploy/storefront -f terminal.txt -f terminal-2.txt");
    assert!(text.contains("first ~03-11"), "{text}");
    assert!(!in_case("recorded/apply-fights-hpa", "timeline -f audit.log.gz").contains('~'));
}

#[test]
fn the_next_question_asks_for_the_pipe_again() {
    assert!(run("deploy/web -f -", AT_ZERO).stdout.contains("# Save what you piped in"));
    assert!(!in_case("recorded/scale-to-zero", "deploy/cart -f events.json").contains("piped in"));
}

#[test]
fn a_change_without_a_namespace_says_where_it_lands() {
    const CAUTION: &str = "No namespace was seen";
    assert_eq!(run("deploy/web -f -", AT_ZERO.replace(", namespace: shop", "")).stdout.matches(CAUTION).count(), 1);
    assert!(!run("deploy/web -f -", AT_ZERO).stdout.contains(CAUTION));
}

#[test]
fn a_context_given_beside_files_aims_the_fix() {
    let text = run("deploy/web -f - --context prod", AT_ZERO).stdout;
    assert!(text.contains("kubectl --context=prod -n shop scale"), "{text}");
}

#[test]
fn a_finding_that_adds_no_reason_joins_the_answer() {
    let text = in_case("writers/keda-fallback-scales-down", "deploy/edge-api -f objects.yaml -f events.json -v");
    for words in ["cannot read its prometheus trigger", "objects.yaml:52", "rules keda-trigger-failing"] {
        assert_eq!(text.matches(words).count(), 1, "{words} in {text}");
    }
}

#[test]
fn a_timeline_says_once_when_its_change_was() {
    let text = in_case("recorded/scale-to-zero", "timeline deploy/cart -f audit.log.gz -f objects.yaml -v");
    assert_eq!(["That was", "It is still at 0"].map(|words| text.matches(words).count()), [1, 1], "{text}");
}

#[test]
fn only_the_flag_outranks_no_color() {
    let is_coloured = |choice| {
        let run = Run::of(whyscale().env("CLICOLOR_FORCE", "1").args(["rules", "--color", choice]), "");
        run.stdout.contains('\u{1b}')
    };
    assert_eq!(["auto", "always"].map(is_coloured), [false, true]);
}

#[test]
fn repeats_keep_their_own_reasons_and_end_where_the_count_did() {
    let json = in_case("writers/flux-resets-every-interval", "timeline deploy/cms -f events.json -o json");
    let report: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert!(report["verdict"].as_str().unwrap().contains("7 changes"), "{json}");
    assert_eq!(report["changes"].as_array().unwrap().last().unwrap()["to"], 4);
}

#[test]
fn an_owner_does_not_hide_that_the_pods_were_made_again() {
    let text = in_case("writers/operator-undoes-manual-scale", "sts/alertmanager-main -f objects.yaml -f events.txt");
    assert!(text.contains("itself deleted and remade"), "{text}");
}

#[test]
fn a_budget_and_the_node_that_it_holds_are_one_problem() {
    let text = in_case("autoscaler/flags-change-the-verdict", "scan -f objects.yaml.gz -f status.yaml");
    assert_eq!(text.matches("patch pdb/ingest").count(), 1, "{text}");
}

#[test]
fn a_question_about_one_node_asks_for_the_pipe_again() {
    let case = testdata("cases/autoscaler/pods-that-block");
    let asks_again = |objects| {
        let mut command = whyscale();
        command.current_dir(&case).args(["nodes", "-f", "status.yaml", "-f", objects]);
        let text = Run::of(&mut command, std::fs::read(case.join("objects.json.gz")).unwrap()).stdout;
        text.split_once("Start with").unwrap().1.lines().nth(1).unwrap().contains("piped in")
    };
    assert!(asks_again("-") && !asks_again("objects.json.gz"));
}

#[test]
fn a_count_that_was_noted_again_since_is_not_promised() {
    let text =
        |more| in_case("writers/downscaler-uptime-on-namespace", &format!("deploy/portal -f objects.yaml{more}"));
    assert!(text("").contains("goes back to 3") && !text(" -f audit.log.gz").contains("back to 3"));
}

#[test]
fn a_scan_counts_causes_and_what_it_saw() {
    let hidden = in_case("autoscaler/managed-autoscaler-hidden", "scan -f objects.json.gz -f status.yaml");
    assert!(hidden.contains("1 of 2 pods ready") && !hidden.contains("held by PDB session"), "{hidden}");
    assert!(in_case("nodes/group-below-its-minimum", "scan -f ca.log -f status.yaml").contains("were not seen"));
    let from_log = in_case("autoscaler/pending-pods-no-group-full", "scan -f ca.log.gz");
    assert_eq!(from_log.matches("kubectl get nodes,").count(), 1, "{from_log}");
    assert!(in_case("nodes/karpenter-nodepool-limit-json-log", "scan -f karpenter.log").contains("in 2 workloads"));
}

#[test]
fn a_schedule_is_given_once() {
    for question in ["deploy/nexus -f events.json", "scan -A"] {
        let text = in_case("recorded/nightly-service-account", &format!("{question} -f objects.yaml"));
        assert_eq!(text.matches("22 *").count(), 1, "{text}");
    }
}

#[test]
fn only_a_short_answer_points_to_the_long_one() {
    let question = "node/ip-10-20-122-79.eu-west-1.compute.internal -f objects.json.gz -f status.yaml";
    let points = |flag| in_case("autoscaler/mixed-30-nodes", &format!("{question}{flag}")).contains("-v has the fixes");
    assert_eq!(["", " -v"].map(points), [true, false]);
}

#[test]
fn advice_and_doubt_follow_what_was_seen() {
    let keda = |files| in_case("writers/keda-below-activation-value", &format!("deploy/csv-writer -f {files}"));
    assert_eq!(["keda-operator.log", "objects.yaml"].map(|file| keda(file).contains("still holds")), [true, false]);
    let question = "pod/checkout-c9794d748-k4ddt -n tools -f ca.log.gz";
    let pod = |more| in_case("autoscaler/pending-pods-no-group-full", &format!("{question}{more}"));
    assert_eq!(["", " -f status.yaml"].map(|more| pod(more).contains("An empty group")), [true, false]);
    for window in ["", " --since 10m"] {
        let paused = in_case(
            "writers/keda-paused-at-zero",
            &format!("deploy/invoicer -f events.txt -f scaledobjects.txt{window}"),
        );
        assert!(paused.contains("a fixed count"), "{paused}");
    }
    let held = "node/ip-10-20-173-158.eu-west-1.compute.internal -f ca.log -f objects.json.gz -f status.yaml";
    assert!(!in_case("autoscaler/one-budget-many-nodes", held).contains("looks again by"));
    let errors = in_case("reported/new-api-version-old-fields", "scan -f after.yaml");
    assert!(errors.contains("spec.metrics.0") && errors.contains("spec.metrics.1"), "{errors}");
}

#[test]
fn no_undo_is_offered_where_a_rollout_runs_the_pods() {
    let text = in_case("writers/rollout-takes-over-deployment", "deploy/profile -f audit.log.gz");
    assert!(text.contains("Scale the Rollout") && !text.contains("--replicas"), "{text}");
}

#[test]
fn a_long_fight_lasts_to_the_nearest_hour() {
    let text = in_case("reported/self-heal-fights-min-replicas", "hpa/docs-site -f terminal.txt");
    assert!(text.contains("in 14h."), "{text}");
}

#[test]
fn a_device_that_no_node_has_is_not_lowered() {
    let question = "pod/sitemap-5fc58dd689-hws9h -f objects.json.gz -f status.yaml";
    let text = in_case("autoscaler/pending-pods-no-group-full", question);
    assert!(text.contains("device plugin") && !text.contains("Lower") && !text.contains("DaemonSet"), "{text}");
}

#[test]
fn a_clouds_setting_is_hedged_until_the_pods_are_seen() {
    let text = in_case("autoscaler/version-1-28", "node/aks-general-25974668-vmss000001 -f ca.log.gz");
    assert!(text.split_whitespace().collect::<Vec<_>>().join(" ").contains("if AKS runs the autoscaler"), "{text}");
}

#[test]
fn a_pod_that_does_not_count_is_named() {
    let question = "node/ip-10-21-129-185.eu-west-1.compute.internal -f objects.yaml.gz -f status.yaml";
    assert!(
        in_case("autoscaler/requests-and-thresholds", question).contains("web/search: a pod with a priority below")
    );
}

#[test]
fn an_undo_that_was_taken_back_before_says_so() {
    let is_warned = |case, question| in_case(case, question).contains("has taken it to 0 before");
    assert!(is_warned("exports/loki-logcli", "deploy/nexus -f query.jsonl"));
    assert!(!is_warned("exports/powershell-utf16", "deploy/mailer -f audit.log"));
}

#[test]
fn a_wrong_unit_does_not_pass_for_the_reason_of_a_count() {
    let text = in_case("recorded/quantity-units", "deploy/milli -f objects.yaml");
    assert!(text.starts_with("monitoring/milli has the 2 pods that it needs") && text.contains("0.2"), "{text}");
}

#[test]
fn a_timeline_says_which_writers_are_unknown() {
    let text = in_case("recorded/hpa-at-zero", "timeline -n notify -f controller-manager.log");
    assert!(text.contains("1 by HPA mailer and 1 by an unknown writer"), "{text}");
}

#[test]
fn a_missing_target_is_no_workload() {
    assert!(in_case("recorded/hpa-wiring", "scan -f objects.yaml -f events.json").contains("in 4 workloads."));
}
