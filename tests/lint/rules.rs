//! Each rule where it fires, and where it nearly does.

use itertools::Itertools;

use crate::common::{finding, report, run};
use crate::{SOUND, deployment, findings, hpa, object, rule_of};

#[track_caller]
fn assert_finds(manifests: &[&str], expected: &str) {
    let report = run("lint - -o json", manifests.concat()).json();
    assert_eq!(findings(&report).map(rule_of).sorted().join(" "), expected, "{}", manifests.concat());
}

fn budget(name: &str, amount: &str) -> String {
    object("policy/v1", "PodDisruptionBudget", name, &format!("{{selector: {{matchLabels: {{app: web}}}}, {amount}}}"))
}

fn quota(hard: &str) -> String {
    object("v1", "ResourceQuota", "team", &format!("hard: {{{hard}}}"))
}

fn observed(manifest: &str) -> String {
    manifest.replace("metadata:\n", "metadata:\n  namespace: shop\n  resourceVersion: '7'\n")
}

#[test]
fn quantities() {
    for (resources, expected) in [
        ("requests: {memory: -1Gi}", "quantity-invalid"),
        ("requests: {memory: '${MEMORY}'}", "quantity-invalid?"),
        ("limits: {example.com/gpu: 2}", ""),
        ("requests: {example.com/gpu: 2}", "request-exceeds-limit"),
        ("requests: {memory: 2}", "quantity-wrong-unit"),
        ("requests: {memory: 1Mi}", ""),
        ("requests: {cpu: 250m, memory: 512Gi}", "quantity-wrong-unit?"),
        ("requests: {cpu: 32, memory: 512Gi}", ""),
        ("requests: {cpu: 0.5m}", "quantity-wrong-unit"),
        ("requests: {cpu: 1m}", ""),
        ("requests: {cpu: 500}", "quantity-wrong-unit"),
        ("requests: {cpu: 96}", ""),
        ("requests: {cpu: 96, memory: 1Gi}", "quantity-wrong-unit?"),
        ("limits: {cpu: 64, memory: 1Gi}", ""),
        ("limits: {cpu: 200, memory: 1Gi}", "quantity-wrong-unit"),
        ("requests: {cpu: 0, memory: 0}", ""),
        ("requests: {memory: 100M}, limits: {memory: 1Gi}", "quantity-mixed-units"),
        ("requests: {memory: 100M}, limits: {memory: 1G}", ""),
    ] {
        assert_finds(&[&deployment("", resources)], expected);
    }
    assert_finds(&[&quota("requests.memory: 64")], "quantity-wrong-unit");
    assert_finds(&[&quota("requests.cpu: 2k, pods: 500")], "");
}

#[test]
fn hpa_bounds() {
    let web = deployment("", SOUND);
    assert_finds(&[&web, &hpa("web", "minReplicas: 3, maxReplicas: 3")], "hpa-min-equals-max");
    assert_finds(&[&web, &hpa("web", "minReplicas: 3, maxReplicas: 4")], "");
    assert_finds(&[&web, &hpa("web", "maxReplicas: 9"), &quota("requests.cpu: 4")], "hpa-max-unreachable");
    assert_finds(&[&web, &hpa("web", "maxReplicas: 8"), &quota("requests.cpu: 4")], "");
    assert_finds(&[&deployment("replicas: 5", SOUND), &quota("pods: 4")], "pods-not-created");
    assert_finds(&[&deployment("replicas: 4", SOUND), &quota("pods: 4")], "");
}

#[test]
fn a_stray_field_is_one_fault() {
    let old = "maxReplicas: 5, metrics: [{type: Resource, resource: {name: cpu, targetAverageUtilization: 50}}]";
    assert_finds(&[&deployment("", SOUND), &hpa("web", old)], "hpa-spec-invalid");
}

#[test]
fn budgets() {
    let web = deployment("replicas: 3", SOUND);
    assert_finds(&[&web, &budget("a", "minAvailable: 67%")], "pdb-blocks-eviction");
    assert_finds(&[&web, &budget("a", "minAvailable: 66%")], "");
    assert_finds(&[&web, &budget("a", "")], "pdb-blocks-eviction");
    assert_finds(&[&web, &budget("a", "maxUnavailable: 1"), &budget("b", "minAvailable: 1")], "pdb-blocks-eviction");
    assert_finds(&[&web, &budget("a", "minAvailable: 1, maxUnavailable: 1")], "pdb-spec-invalid");
    assert_finds(&[&deployment("replicas: 0", SOUND), &budget("a", "minAvailable: 1")], "");
}

#[test]
fn a_wrong_unit_in_a_cluster_comes_with_its_command() {
    let report = report("deploy/web", observed(&deployment("replicas: 1", "requests: {cpu: 500M}")));
    let finding = finding(&report, "quantity-wrong-unit").unwrap();
    assert_eq!(report["verdict"], finding["summary"]);
    assert_eq!(finding["fixes"][0]["command"], "kubectl -n shop set resources deploy/web -c app --requests=cpu=500m");
}

#[test]
fn no_command_puts_a_request_above_its_limit() {
    for (resources, verb) in [
        ("requests: {memory: 512}, limits: {memory: 256Mi}", " edit "),
        ("requests: {memory: 512}, limits: {memory: 512Mi}", " set resources "),
        ("requests: {cpu: 250m}, limits: {cpu: 200M}", " edit "),
        ("limits: {cpu: 200M}", " set resources "),
    ] {
        let report = report("deploy/web", observed(&deployment("replicas: 1", resources)));
        let command = finding(&report, "quantity-wrong-unit").unwrap()["fixes"][0]["command"].to_string();
        assert!(command.contains(verb), "{resources}: {command}");
    }
}

#[test]
fn a_wrong_unit_stands_for_the_limit_that_it_breaks_unless_it_is_silenced() {
    let manifest = deployment("", "requests: {memory: 100Mi}, limits: {memory: 200m}");
    for (flags, rule) in [("", "quantity-wrong-unit"), ("--ignore quantity-wrong-unit", "request-exceeds-limit")] {
        let output = run(&format!("lint - {flags}"), &manifest).stdout;
        assert!(
            output.starts_with(&format!("error[{rule}]")) && output.ends_with("1 error in 1 object.\n"),
            "{output}"
        );
    }
}

#[test]
fn a_quota_with_a_wrong_unit_is_one_problem() {
    let output = run("lint -", deployment("", SOUND) + &quota("requests.memory: 64")).stdout;
    assert!(
        output.starts_with("error[quantity-wrong-unit]") && output.ends_with("1 error in 2 objects.\n"),
        "{output}"
    );
}

#[test]
fn a_quota_that_is_too_small_is_one_problem() {
    for (cpu, rule) in [("800m", "pods-not-created"), ("500M", "quantity-wrong-unit")] {
        let web = deployment("", &format!("requests: {{cpu: {cpu}}}"));
        let output = run("lint -", web + &hpa("web", "minReplicas: 2, maxReplicas: 9") + &quota("cpu: 1")).stdout;
        assert!(
            output.starts_with(&format!("error[{rule}]")) && output.ends_with("\n1 error in 3 objects.\n"),
            "{output}"
        );
    }
}

#[test]
fn in_a_cluster_a_request_that_may_be_meant_is_only_a_note() {
    let report = report("deploy/web", observed(&deployment("replicas: 1", "requests: {cpu: 96, memory: 1Gi}")));
    let finding = finding(&report, "quantity-wrong-unit").unwrap();
    assert_eq!([&finding["severity"], &finding["confidence"]], ["info", "possible"]);
}

#[test]
fn counts() {
    for (count, expected) in [
        ("'2'", "manifest-invalid"),
        ("-1", "manifest-invalid"),
        ("1.5", "manifest-invalid"),
        ("0", ""),
        ("${N}", ""),
        ("COUNT", ""),
    ] {
        assert_finds(&[&deployment(&format!("replicas: {count}"), SOUND)], expected);
    }
}

#[test]
fn a_fault_that_a_later_version_mends_is_gone() {
    let version = |resources, number| observed(&deployment("replicas: 1", resources)).replace("'7'", number);
    for (wrong, is_found) in [("'6'", false), ("'8'", true)] {
        let report = report("deploy/web", version(SOUND, "'7'") + &version("requests: {cpu: 500M}", wrong));
        assert_eq!(finding(&report, "quantity-wrong-unit").is_some(), is_found);
    }
}

#[test]
fn an_old_version_that_a_cluster_still_serves_is_only_a_warning() {
    let old = hpa("web", "maxReplicas: 5").replace("autoscaling/v2", "autoscaling/v2beta2");
    let severity = |evidence| finding(&report("hpa/web", evidence), "api-version-removed").unwrap()["severity"].clone();
    assert_eq!(severity(observed(&old)), "warning");
    assert_eq!(severity(old), "error");
}

#[test]
fn pods_that_run_prove_a_large_request_right() {
    let large = observed(&deployment("replicas: 1", "requests: {cpu: 100, memory: 8Gi}"));
    for (ready, is_found) in [(0, true), (1, false)] {
        let report =
            report("deploy/web", format!("{large}status: {{replicas: 1, updatedReplicas: 1, readyReplicas: {ready}}}"));
        assert_eq!(finding(&report, "quantity-wrong-unit").is_some(), is_found);
    }
}

#[test]
fn names() {
    let named = |name: &str| deployment("", SOUND).replacen("name: web", &format!("name: {name}"), 1);
    for (name, expected) in [
        ("web.v2", ""),
        ("myWeb", "manifest-invalid"),
        ("web-", "manifest-invalid"),
        ("2024", "manifest-invalid"),
        ("'2024'", ""),
        ("web\n  namespace: my.shop", "manifest-invalid"),
        ("''\n  generateName: web-", ""),
        ("myWeb\n  annotations: {whyscale/ignore: manifest-invalid}", ""),
        ("APP_NAME", "manifest-invalid?"),
        ("web-$ENV", ""),
        ("RELEASE-NAME-web", ""),
    ] {
        assert_finds(&[&named(name)], expected);
    }
    assert_finds(&[&named("web.v2").replace("Deployment", "StatefulSet")], "manifest-invalid");
    assert_finds(&[&budget("My_Budget", "maxUnavailable: 1")], "");
    assert_finds(&[&object("keda.sh/v1alpha1", "ScaledObject", "my_web", "{}")], "manifest-invalid");
    assert_finds(&[&object("example.com/v1", "Settings", "my_web", "{}")], "");
}

#[test]
fn a_fix_has_the_manifests_own_values() {
    let metric =
        |block: &str| format!("maxReplicas: 5, metrics: [{{type: Resource, resource: {{name: cpu, {block}}}}}]");
    let old_style = hpa("web", &metric("targetAverageUtilization: 55"));
    let range = object("v1", "LimitRange", "all", "limits: [{type: Container, min: {cpu: 600m}, max: {cpu: 2}}]");
    for (manifest, expected) in [
        (old_style.replace("/v2", "/v2beta1"), "averageUtilization: 55}"),
        (old_style, "averageUtilization: 55}"),
        (hpa("web", &metric("targetAverageValue: 300m")), "{type: AverageValue, averageValue: 300m}"),
        (hpa("web", "maxReplicas: 5, targetCPUUtilizationPercentage: 45"), "averageUtilization: 45}"),
        (hpa("web", &metric("target: {type: Utilization, averageUtilization: 65%}")), "Write 65,"),
        (hpa("web", &metric("target: {type: Utilization, averageValue: 300m}")), "Write type: AverageValue,"),
        (hpa("web", &metric("target: {type: Utilization, averageUtilization: 65, averageValue: 1}")), "Keep the one"),
        (hpa("My_Web", "maxReplicas: 5"), "Write my-web,"),
        (deployment("replicas: '4'", SOUND), "Write 4,"),
        (budget("web", "minAvailable: '3'"), "Write 3,"),
        (deployment("", SOUND) + &range, "to 600m or more"),
    ] {
        let fix = run("lint - -o json", &manifest).json()["findings"][0]["fixes"][0].to_string();
        assert!(fix.contains(expected), "{manifest}{fix}");
    }
}

#[test]
fn a_new_version_warns_only_of_what_this_object_must_change() {
    let has_caution = |manifest: &str| run("lint -", manifest).stdout.contains("careful");
    let web = deployment("", SOUND).replace("apps/v1", "apps/v1beta1");
    let keep = budget("web", "maxUnavailable: 1").replace("policy/v1", "policy/v1beta1");
    assert!(!has_caution(&web) && has_caution(&web.replace("selector: {matchLabels: {app: web}}", "")));
    assert!(!has_caution(&keep) && has_caution(&keep.replace("matchLabels: {app: web}", "")));
}

#[test]
fn a_wrong_unit_that_crosses_a_limit_is_refused_before_anything_runs() {
    let range = |lists: &str| object("v1", "LimitRange", "team", &format!("limits: [{{type: Container, {lists}}}]"));
    for (manifest, is_refused) in [
        (deployment("", "requests: {memory: 100Mi}, limits: {memory: 200m}"), true),
        (deployment("", "limits: {memory: 200m}"), false),
        (deployment("", "requests: {cpu: 500M}, limits: {cpu: 1}"), true),
        (deployment("", "requests: {memory: 200m}, limits: {memory: 1Gi}"), false),
        (range("default: {memory: 1Gi}, max: {memory: 200m}"), true),
        (range("max: {memory: 200m}"), false),
    ] {
        let report = run("lint - -o json", &manifest).json();
        let summary = finding(&report, "quantity-wrong-unit").unwrap()["summary"].to_string();
        assert_eq!(summary.contains("will refuse"), is_refused, "{summary}");
    }
}

#[test]
fn replicas_that_argo_cd_applies_are_removed_in_git() {
    let case = crate::common::testdata("cases/reported/self-heal-fights-min-replicas");
    let lint = |files: &str| {
        crate::common::Run::of(crate::common::whyscale().current_dir(&case).arg("lint").args(files.split(' ')), "")
            .stdout
    };
    let synced = lint("docs-site.yaml application.yaml");
    assert!(synced.contains("in Git") && !synced.contains("edit-last-applied"), "{synced}");
    assert!(lint("docs-site.yaml").contains("edit-last-applied"));
}

#[test]
fn a_quota_must_hold_the_lowest_count_whoever_sets_it() {
    let keda = |min| {
        let triggers = "[{type: cpu, metricType: Utilization, metadata: {value: '50'}}]";
        let spec = format!("{{scaleTargetRef: {{name: web}}, minReplicaCount: {min}, triggers: {triggers}}}");
        deployment("", SOUND) + &object("keda.sh/v1alpha1", "ScaledObject", "web", &spec)
    };
    let scaled = |count| deployment(count, SOUND) + &hpa("web", "minReplicas: 5, maxReplicas: 9");
    for (manifests, is_found) in [(keda(5), true), (keda(4), false), (scaled(""), true), (scaled("replicas: 0"), false)]
    {
        let report = run("lint - -o json", manifests + &quota("pods: 4")).json();
        assert_eq!(finding(&report, "pods-not-created").is_some(), is_found, "{report}");
    }
}

#[test]
fn a_limit_ranges_ratio_is_not_among_its_ordered_amounts() {
    let range = |lists: &str| object("v1", "LimitRange", "team", &format!("limits: [{{type: Container, {lists}}}]"));
    assert_finds(&[&range("default: {cpu: 8}, max: {cpu: 4}")], "request-exceeds-limit");
    assert_finds(&[&range("max: {cpu: 8}, maxLimitRequestRatio: {cpu: 4}")], "");
}

#[test]
fn a_stray_field_is_lost_silently_only_if_the_rest_is_valid() {
    for (target, is_silent) in [("", false), (", target: {type: Utilization, averageUtilization: 50}", true)] {
        let metric = format!("{{type: Resource, resource: {{name: cpu, targetAverageUtilization: 50{target}}}}}");
        let report = run("lint - -o json", hpa("web", &format!("maxReplicas: 5, metrics: [{metric}]"))).json();
        let summary = finding(&report, "hpa-spec-invalid").unwrap()["summary"].to_string();
        assert_eq!(summary.contains("silently"), is_silent, "{summary}");
    }
}

#[test]
fn a_new_version_gives_the_shape_of_every_metric() {
    let metrics = "[{type: Resource, resource: {name: cpu, targetAverageUtilization: 55}}, \
        {type: Pods, pods: {metricName: jobs, targetAverageValue: 7}}]";
    let old = hpa("web", &format!("maxReplicas: 5, metrics: {metrics}")).replace("/v2", "/v2beta1");
    let fixes = finding(&run("lint - -o json", old).json(), "api-version-removed").unwrap()["fixes"].to_string();
    for shape in ["averageUtilization: 55}", "metric: {name: jobs} and target: {type: AverageValue, averageValue: 7}"] {
        assert!(fixes.contains(shape), "{fixes}");
    }
    assert!(!fixes.contains("name: cpu"), "{fixes}");
}

#[test]
fn only_a_request_beyond_every_machine_fits_no_node() {
    for (cpu, fits_none) in [("1000", true), ("100", false)] {
        let report = run("lint - -o json", deployment("", &format!("requests: {{cpu: {cpu}, memory: 1Gi}}"))).json();
        let summary = finding(&report, "quantity-wrong-unit").unwrap()["summary"].to_string();
        assert_eq!(summary.contains("no node can"), fits_none, "{summary}");
    }
}

#[test]
fn a_required_field_that_went_astray_is_one_fault() {
    let advice = |spec: &str| {
        let report = run("lint - -o json", hpa("web", spec)).json();
        assert!(findings(&report).all(|finding| finding["summary"].as_str().unwrap().contains("will refuse")));
        findings(&report).map(|finding| finding["fixes"][0]["summary"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(advice("maxReplica: 5"), ["Write maxReplicas."]);
    assert_eq!(advice("behavior: {maxReplicas: 5}"), ["Move maxReplicas to where it belongs: check its indentation."]);
    assert_eq!(advice("minReplica: 5"), ["Add maxReplicas.", "Write minReplicas."]);
}

#[test]
fn every_list_is_opened_and_every_placeholder_passes() {
    let status = |list: &str, label: &str| {
        let template =
            format!("{{metadata: {{labels: {{app: '{label}'}}}}, spec: {{containers: [{{name: a, image: x}}]}}}}");
        let spec = format!("{{selector: {{matchLabels: {{app: web}}}}, template: {template}}}");
        let item = format!("{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web}}, spec: {spec}}}");
        crate::common::run("lint -", format!("apiVersion: v1\nkind: {list}\nitems:\n- {item}\n")).status
    };
    assert_eq!([status("List", "other"), status("DeploymentList", "other")], [Some(1); 2]);
    assert_eq!(["web", "@APP@", "x$APP"].map(|label| status("List", label)), [Some(0); 3]);
}

#[test]
fn any_field_of_an_hpa_is_told_from_its_misspelling() {
    let advice = |spec: &str| run("lint -", hpa("web", &format!("maxReplicas: 5, {spec}"))).stdout;
    assert!(advice("behavior: {scaleUp: {tolerence: 1}}").contains("Write tolerance."));
    assert!(advice("time: 1").contains("Remove it"));
}

#[test]
fn a_maximum_that_becomes_the_default_request_is_judged_as_one() {
    let status = |lists: &str| {
        let spec = format!("{{limits: [{{type: Container, max: {{cpu: 500M}}{lists}}}]}}");
        run("lint -", format!("{{apiVersion: v1, kind: LimitRange, metadata: {{name: a}}, spec: {spec}}}")).status
    };
    assert_eq!(["", ", default: {cpu: 1}"].map(status), [Some(1), Some(0)]);
}

#[test]
fn an_annotation_silences_an_object_without_a_version_too() {
    let status = |rule| {
        let metadata = format!("{{name: web, annotations: {{whyscale/ignore: {rule}}}}}");
        run("lint -", format!("kind: Deployment\nmetadata: {metadata}\nspec: {{}}\n")).status
    };
    assert_eq!(["manifest-invalid", "replicas-pinned"].map(status), [Some(0), Some(1)]);
}

#[test]
fn a_placeholder_passes_in_a_budget_too() {
    let status = |amount| run("lint -", budget("a", &format!("minAvailable: '{amount}'"))).status;
    assert_eq!(["@COUNT@", "((count))", "two"].map(status), [Some(0), Some(0), Some(1)]);
}

#[test]
fn budgets_in_two_folders_may_be_for_two_environments() {
    let status = |other| {
        let spec = "{maxUnavailable: 1, selector: {matchLabels: {app: web}}}";
        let budget = |name| {
            format!("{{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {{name: {name}}}, spec: {spec}}}")
        };
        let pods = "{metadata: {labels: {app: web}}, spec: {containers: [{name: a, image: x}]}}";
        let workload = format!(
            "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web}}, \
             spec: {{replicas: 3, selector: {{matchLabels: {{app: web}}}}, template: {pods}}}}}"
        );
        let files = [("prod/web.yaml", workload), ("prod/a.yaml", budget("a")), (other, budget("b"))];
        let files =
            files.map(|(name, text)| (name, text.replace("metadata: {name:", "metadata: {namespace: shop, name:")));
        crate::Repository::with(&files).lint(". --fail-on warning").status
    };
    assert_eq!(["prod/b.yaml", "staging/b.yaml"].map(status), [Some(1), Some(0)]);
}

#[test]
fn a_counts_placeholder_is_told_from_what_a_renderer_printed() {
    let placeholders = ["MAX_REPLICAS", "_N_", "'%N%'", "replicaCount", "'[[ .Values.n ]]'"];
    for count in placeholders.into_iter().chain(["many", "None", "2K", "'%!s(int64=1)'"]) {
        let expected = |doubted, refused| if placeholders.contains(&count) { doubted } else { refused };
        let (workload, scaler) = (deployment("", SOUND), hpa("web", &format!("maxReplicas: {count}")));
        assert_finds(&[&workload, &scaler], expected("hpa-spec-invalid?", "hpa-spec-invalid"));
        assert_finds(&[&deployment(&format!("replicas: {count}"), SOUND)], expected("", "manifest-invalid"));
        assert_finds(&[&budget("web", &format!("maxUnavailable: {count}"))], expected("", "pdb-spec-invalid"));
    }
    assert_finds(&[&deployment("", SOUND), &hpa("web", "maxReplicas: {value: 3}")], "hpa-spec-invalid");
    assert_finds(&[&deployment("", "requests: {cpu: '{cpu}'}")], "quantity-invalid?");
}

#[test]
fn a_quota_cites_the_field_that_gives_the_count() {
    let manifests = [deployment("replicas: 1", SOUND), hpa("web", "minReplicas: 5, maxReplicas: 9"), quota("pods: 3")];
    let report = run("lint - -o json", manifests.concat()).json();
    let over = findings(&report).find(|finding| finding["summary"].to_string().contains("uota")).unwrap();
    let cited = over["evidence"].to_string();
    assert!(cited.contains("minReplicas: 5") && !cited.contains("replicas: 1"), "{cited}");
}

#[test]
fn a_quota_on_storage_bounds_claims() {
    assert!(run("lint -", quota("requests.storage: 100")).stdout.contains("no volume claim fits"));
}

#[test]
fn the_kind_that_was_meant_is_a_near_spelling_or_else_of_its_group() {
    for (kind, meant) in [("HPA", "HorizontalPodAutoscaler"), ("Deploymnet", "Deployment")] {
        let text = run("lint -", object("autoscaling/v2", kind, "web", "{}")).stdout;
        assert!(text.contains(&format!("Write kind: {meant},")), "{text}");
    }
}

#[test]
fn an_empty_name_gives_way_to_a_generated_one() {
    let manifest = hpa("''\n  generateName: web-", "minReplicas: 5, maxReplicas: 2");
    assert!(run("lint -", manifest).stdout.contains("HPA web-:"));
}
