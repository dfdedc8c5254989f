//! The real API server refuses what `lint` says it will, and accepts the rest; and the fixes for specs work.

use std::fs;

use itertools::Itertools;
use kubectl_whyscale::read::yaml;
use serde_json::Value;

use crate::common::{Run, finding, run, testdata};
use crate::lab::{Lab, User, eventually};

/// Whether lint is sure that the object itself is refused, as opposed to its pods.
fn is_said_to_be_refused(manifest: &str) -> bool {
    const RULES: [&str; 6] = [
        "manifest-invalid",
        "quantity-invalid",
        "request-exceeds-limit",
        "hpa-spec-invalid",
        "pdb-spec-invalid",
        "api-version-removed",
    ];
    let lint = run("lint - -o json", manifest);
    lint.status == Some(2)
        || lint.json()["findings"].as_array().unwrap().iter().any(|finding| {
            let is_about_itself = finding["related"].as_array().unwrap().is_empty();
            RULES.iter().any(|rule| finding["rule"] == *rule) && finding["severity"] == "error" && is_about_itself
        })
}

fn dry_run(user: &User<'_>, manifest: &str) -> Run {
    Run::of(&mut user.kubectl_command("create --dry-run=server -f -"), manifest)
}

#[track_caller]
fn assert_agreement(user: &User<'_>, samples: &[String]) {
    let outcomes = samples.iter().map(|sample| (sample, dry_run(user, sample))).collect_vec();
    let differs = |(sample, server): &&(&String, Run)| is_said_to_be_refused(sample) == (server.status == Some(0));
    let mut differences =
        outcomes.iter().filter(differs).map(|(sample, server)| format!("{sample}\n=> {}", server.stderr));
    let differences = differences.join("\n\n");
    assert!(differences.is_empty(), "{differences}");
    let accepted = outcomes.iter().filter(|(_, server)| server.status == Some(0)).count();
    assert!(0 < accepted && accepted < samples.len(), "{accepted} of {} were accepted", samples.len());
}

fn object(version: &str, kind: &str, spec: &str) -> String {
    format!("apiVersion: {version}\nkind: {kind}\nmetadata: {{name: sample}}\nspec: {{{spec}}}\n")
}

fn pod(resources: &str) -> String {
    object("v1", "Pod", &format!("containers: [{{name: app, image: app, resources: {{{resources}}}}}]"))
}

#[test]
#[ignore = "needs a lab"]
fn the_cases_of_built_in_kinds() {
    const CUSTOM: [&str; 5] = ["keda.sh", "autoscaling.k8s.io", "Cron", "argoproj.io", "example.com/v"];
    let user = Lab::common().namespace("lint-cases");
    let files = ignore::Walk::new(testdata("cases/lint")).map(|entry| entry.unwrap().into_path());
    let files = files.filter(|path| path.extension().is_some_and(|extension| extension == "yaml"));
    let manifests = files.filter(|path| !path.iter().any(|step| step == "whole-repository")).sorted();
    let texts = manifests.map(|path| fs::read_to_string(path).unwrap());
    let built_in = texts.filter(|text| !CUSTOM.iter().any(|mark| text.replace("CronJob", "").contains(mark)));
    let samples =
        built_in.map(|text| text.lines().filter(|line| !line.contains("  namespace: ")).join("\n")).collect_vec();
    assert!(samples.len() > 90, "{}", samples.len());
    assert_agreement(&user, &samples);
}

#[test]
#[ignore = "needs a lab"]
fn hpa_specs() {
    const TARGET: &str = "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}";
    let sources = [
        ("Resource", "resource: {name: cpu"),
        ("ContainerResource", "containerResource: {name: cpu, container: app"),
        ("Pods", "pods: {metric: {name: rps}"),
        ("Object", "object: {metric: {name: rps}, describedObject: {apiVersion: v1, kind: Service, name: web}"),
        ("External", "external: {metric: {name: depth}"),
    ];
    let targets = [
        "type: Utilization, averageUtilization: 250",
        "type: Utilization, averageUtilization: 0",
        "type: Utilization, averageValue: 80",
        "type: AverageValue, averageValue: 500m",
        "type: AverageValue, averageValue: 0",
        "type: AverageValue, averageValue: 2K",
        "type: AverageValue, averageValue: 1, averageUtilization: 50",
        "type: Value, value: 10",
        "type: Value, value: -1",
        "type: Value, value: 10, averageValue: 1",
        "type: Average, averageValue: 1",
        "averageValue: 1",
    ];
    let metrics = sources.iter().cartesian_product(targets);
    let metrics = metrics
        .map(|((source, block), target)| format!("metrics: [{{type: {source}, {block}, target: {{{target}}}}}}}]"));
    let others = [
        "minReplicas: 5",
        "minReplicas: 6",
        "minReplicas: -1",
        "minReplicas: '2'",
        "minReplicas: 2.0",
        "minReplicas: 2.5",
        "minReplicas: null",
        "minReplicas: 0, metrics: [{type: External, external: {metric: {name: a}, target: {type: Value, value: 1}}}]",
        "metrics: []",
        "metrics: null",
        "metrics: [{}]",
        "metrics: {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}",
        "metrics: [{type: resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]",
        "metrics: [{type: Resource, resource: {name: cpu}}]",
        "metrics: [{type: Resource, resource: {target: {type: Utilization, averageUtilization: 50}}}]",
        "metrics: [{type: ContainerResource, containerResource: {name: cpu, target: {type: AverageValue, averageValue: 1}}}]",
        "metrics: [{type: Object, object: {metric: {name: a}, target: {type: Value, value: 1}}}]",
        "behavior: {}",
        "behavior: {scaleUp: {}}",
        "behavior: {scaleUp: {policies: []}}",
        "behavior: {scaleUp: {selectPolicy: Disabled, policies: []}}",
        "behavior: {scaleUp: {selectPolicy: max}}",
        "behavior: {scaleUp: {tolerance: 0.05}}",
        "behavior: {scaleUp: {tolerance: 5%}}",
        "behavior: {scaleDown: {stabilizationWindowSeconds: -1}}",
        "behavior: {scaleDown: {stabilizationWindowSeconds: 5m}}",
        "behavior: {scaleDown: {policies: [{type: Percent, value: 500, periodSeconds: 1}]}}",
        "behavior: {scaleDown: {policies: [{type: Pods, value: 0, periodSeconds: 15}]}}",
        "behavior: {scaleDown: {policies: [{type: Pods, value: 1}]}}",
        "behavior: {scaleDown: {policies: {type: Pods, value: 1, periodSeconds: 15}}}",
    ];
    let references = [
        "apiVersion: apps/v1, kind: Deployment",
        "apiVersion: apps/v1, name: web",
        "apiVersion: apps/v1, kind: Deployment, name: shop/web",
        "apiVersion: apps/v1, kind: Deployment, name: web, namespace: shop",
        "apiVersion: v1, kind: Deployment, name: web",
        "apiVersion: v1, kind: ReplicationController, name: web",
        "apiVersion: apps/v1/beta, kind: Deployment, name: web",
        "kind: Deployment, name: web",
        "kind: ReplicationController, name: web",
    ];
    let specs = metrics.chain(others.map(String::from)).map(|rest| format!("{TARGET}, maxReplicas: 5, {rest}"));
    let specs = specs.chain(references.map(|reference| format!("scaleTargetRef: {{{reference}}}, maxReplicas: 5")));
    let version_1 = ["0", "1", "'50'"]
        .map(|percent| format!("{TARGET}, maxReplicas: 5, targetCPUUtilizationPercentage: {percent}"));
    let samples = specs.map(|spec| object("autoscaling/v2", "HorizontalPodAutoscaler", &spec));
    let samples = samples.chain(version_1.map(|spec| object("autoscaling/v1", "HorizontalPodAutoscaler", &spec)));
    assert_agreement(&Lab::common().namespace("lint-hpa"), &samples.collect_vec());
}

#[test]
#[ignore = "needs a lab"]
fn resources_and_policies() {
    let table = fs::read_to_string(testdata("cases/lint/quantities.tsv")).unwrap();
    let spellings = table.lines().filter(|row| !row.starts_with('#')).filter_map(|row| row.split('\t').next());
    // The server trims a no-break space that arrives as it is, and refuses one that the client has escaped.
    let spellings = spellings.filter(|spelling| !spelling.contains(r"\u00a0"));
    let pods = spellings.map(|spelling| format!("requests: {{memory: {spelling}}}")).chain(
        [
            "requests: {cpu: 1001m}, limits: {cpu: 1}",
            "requests: {cpu: 1}, limits: {cpu: 0}",
            "requests: {memory: null}",
            "requests: {memory: true}",
            "limits: {example.com/gpu: 2}",
            "limits: {example.com/gpu: 1500m}",
            "requests: {example.com/gpu: 1}",
            "requests: {example.com/gpu: 1}, limits: {example.com/gpu: 2}",
            "requests: {cpu: 1, hugepages-2Mi: 2Mi}, limits: {hugepages-2Mi: 4Mi}",
            "requests: {cpu: 1, hugepages-2Mi: 4Mi}, limits: {hugepages-2Mi: 4Mi}",
        ]
        .map(String::from),
    );
    let budgets = [
        "minAvailable: 1, maxUnavailable: 1",
        "minAvailable: 100%",
        "minAvailable: 101%",
        "minAvailable: -1",
        "minAvailable: '1'",
        "minAvailable: 0.5",
        "minAvailable: '', maxUnavailable: 1",
        "minAvailable: null, maxUnavailable: 0",
    ];
    let ranges = [
        "default: {cpu: 2}, max: {cpu: 1}",
        "default: {cpu: 1}, max: {cpu: 1}",
        "min: {cpu: 2}, defaultRequest: {cpu: 1}",
    ];
    let quotas = ["pods: 1.5", "pods: 10", "requests.memory: 4GB", "limits.cpu: -1", "requests.example.com/gpu: 4"];
    let samples = pods
        .map(|resources| pod(&resources))
        .chain(budgets.map(|spec| object("policy/v1", "PodDisruptionBudget", spec)))
        .chain(ranges.map(|limit| object("v1", "LimitRange", &format!("limits: [{{type: Container, {limit}}}]"))))
        .chain(
            [("apps/v1", "deployment"), ("v1", "Deployment"), ("autoscaling/v3", "HorizontalPodAutoscaler")]
                .map(|(version, kind)| object(version, kind, "")),
        )
        .chain(["'2'", "-1", "1.5", "2.0", "true", "null", "0"].map(|count| {
            let template = "{metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: app}]}}";
            object(
                "apps/v1",
                "Deployment",
                &format!("replicas: {count}, selector: {{matchLabels: {{a: b}}}}, template: {template}"),
            )
        }))
        .chain([pod("").replace("name: sample", "")])
        .chain(quotas.map(|hard| object("v1", "ResourceQuota", &format!("hard: {{{hard}}}"))));
    assert_agreement(&Lab::common().namespace("lint-resources"), &samples.collect_vec());
}

#[test]
#[ignore = "needs a lab"]
fn names() {
    const POD: &str = "containers: [{name: app, image: app}]";
    let workload =
        format!("selector: {{matchLabels: {{a: b}}}}, template: {{metadata: {{labels: {{a: b}}}}, spec: {{{POD}}}}}");
    let job = format!("template: {{spec: {{{POD}, restartPolicy: Never}}}}");
    let scaling = "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 2";
    // A kind for each syntax, with its longest name.
    let kinds = [
        (object("apps/v1", "Deployment", &workload), 253),
        (object("apps/v1", "StatefulSet", &workload), 63),
        (object("batch/v1", "Job", &job), 63),
        (object("batch/v1", "CronJob", &format!("schedule: '@daily', jobTemplate: {{spec: {{{job}}}}}")), 52),
        (object("autoscaling/v2", "HorizontalPodAutoscaler", scaling), 253),
        (object("policy/v1", "PodDisruptionBudget", ""), 253),
    ];
    let samples = kinds.iter().flat_map(|(manifest, longest)| {
        let odd = ["name: Web", "name: a.b", "name: a-.b", "name: a%b", "name: 12", "generateName: a-"];
        let long = [*longest, longest + 1].map(|length| format!("name: {}", "a".repeat(length)));
        odd.map(String::from).into_iter().chain(long).map(|name| manifest.replace("name: sample", &name))
    });
    assert_agreement(&Lab::common().namespace("lint-names"), &samples.collect_vec());
}

#[test]
#[ignore = "needs a lab"]
fn selectors() {
    let workload = |version, kind, selector: &str, labels| {
        let template = format!("metadata: {{labels: {labels}}}, spec: {{containers: [{{name: app, image: app}}]}}");
        object(version, kind, &format!("selector: {selector}, template: {{{template}}}"))
    };
    let labels =
        ["{app: web}", "{app: web, tier: front}", "{app: api}", "{app: ''}", "{app: null}", "{tier: front}", "{}"];
    let expressions = ["In, values: [web, shop]", "NotIn, values: [web]", "Exists", "DoesNotExist"]
        .map(|operator| format!("{{matchExpressions: [{{key: app, operator: {operator}}}]}}"));
    let others = [
        "{matchLabels: {app: ''}}",
        "{matchLabels: {app: web, tier: front}}",
        "{matchLabels: {app: web}, matchExpressions: [{key: tier, operator: DoesNotExist}]}",
    ];
    let selectors = expressions.iter().map(String::as_str).chain(others);
    let kinds = ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"];
    let samples = labels.into_iter().flat_map(|labels| {
        let of_selectors = selectors.clone().map(move |selector| workload("apps/v1", "Deployment", selector, labels));
        let of_kinds = kinds.map(|kind| workload("apps/v1", kind, "{matchLabels: {app: web}}", labels));
        of_selectors.chain(of_kinds).chain([workload("v1", "ReplicationController", "{app: web}", labels)])
    });
    assert_agreement(&Lab::common().namespace("lint-selectors"), &samples.collect_vec());
}

#[test]
#[ignore = "needs a lab"]
fn pods_under_a_limit_range_or_a_quota() {
    let range = |limit| object("v1", "LimitRange", &format!("limits: [{{{limit}}}]"));
    let quota = |hard| object("v1", "ResourceQuota", &format!("hard: {{{hard}}}"));
    let policies = [
        range("type: Container, max: {cpu: 1}"),
        range("type: Container, min: {cpu: 200m}"),
        range("type: Container, default: {cpu: 500m}, defaultRequest: {cpu: 100m}"),
        range("type: Container, maxLimitRequestRatio: {cpu: 2}"),
        range("type: Pod, max: {cpu: 1}"),
        range("type: Pod, min: {cpu: 200m}"),
        quota("limits.cpu: 1"),
        quota("cpu: 1"),
        quota("requests.ephemeral-storage: 1Gi"),
    ];
    let resources = [
        "",
        "requests: {cpu: 100m}",
        "requests: {cpu: 2}",
        "limits: {cpu: 1}",
        "requests: {cpu: 500m}, limits: {cpu: 1}",
        "requests: {cpu: 100m}, limits: {cpu: 1001m}",
    ];
    for policy in policies {
        let user = Lab::common().namespace("lint-admission");
        user.apply(&policy);
        if policy.contains("ResourceQuota") {
            eventually("the quota is counted", || user.get("quota/sample")["status"]["used"].is_object());
        }
        for pod in resources.map(pod) {
            let is_refused = run("lint -", format!("{policy}---\n{pod}")).status == Some(1);
            // Admission sees a new policy a moment after it is stored.
            eventually(&format!("refused is {is_refused} for\n{policy}{pod}"), || {
                (dry_run(&user, &pod).status != Some(0)) == is_refused
            });
        }
    }
}

#[test]
#[ignore = "needs a lab"]
fn each_fix_removes_its_finding() {
    let workload = |kind, list| {
        let containers = format!("{list}: [{{name: odd, image: app, resources: {{requests: {{memory: 200m}}}}}}]");
        let others = if list == "containers" { "" } else { "containers: [{name: app, image: app}]" };
        let template = format!("metadata: {{labels: {{app: web}}}}, spec: {{{containers}, {others}}}");
        object("apps/v1", kind, &format!("selector: {{matchLabels: {{app: web}}}}, template: {{{template}}}"))
    };
    let metric = "{type: Resource, resource: {name: memory, target: {type: AverageValue, averageValue: 200m}}}";
    let target = "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: sample}";
    let hpa =
        object("autoscaling/v2", "HorizontalPodAutoscaler", &format!("{target}, maxReplicas: 2, metrics: [{metric}]"));
    let budget = object("policy/v1", "PodDisruptionBudget", "selector: {}, minAvailable: 1");
    let sound = workload("Deployment", "containers").replace("200m", "200Mi");
    let range = object("v1", "LimitRange", "limits: [{type: Container, default: {memory: 200m}}]");
    for (manifest, rule) in [
        (workload("Deployment", "containers"), "quantity-wrong-unit"),
        (workload("StatefulSet", "initContainers"), "quantity-wrong-unit"),
        (workload("DaemonSet", "containers").replace("requests", "limits"), "quantity-wrong-unit"),
        (
            workload("Deployment", "containers").replace("200m}", "200m}, limits: {memory: 100Mi}"),
            "quantity-wrong-unit",
        ),
        (object("v1", "ResourceQuota", "hard: {requests.memory: 200m}"), "quantity-wrong-unit"),
        (range, "quantity-wrong-unit"),
        (format!("{sound}---\n{hpa}"), "quantity-wrong-unit"),
        (format!("{sound}---\n{budget}"), "pdb-blocks-eviction"),
    ] {
        let user = Lab::common().namespace("lint-fixes");
        user.apply(&manifest);
        let report = user.report("scan");
        let found = finding(&report, rule).unwrap_or_else(|| panic!("{manifest}{report:#}"));
        let command = found["fixes"][0]["command"].as_str().unwrap();
        user.follow(&format!("KUBE_EDITOR='sed -i -e s/200m/200Mi/ -e s/100Mi/200Mi/' {command}"));
        eventually(&format!("the effect of {command}"), || finding(&user.report("scan"), rule).is_none());
    }
}

#[test]
#[ignore = "needs a lab"]
fn a_budget_without_an_amount_stops_evictions_until_it_is_fixed() {
    let user = Lab::common().namespace("lint-budget");
    user.deploy("web", 2);
    user.apply(&object("policy/v1", "PodDisruptionBudget", "selector: {}"));
    let status = || user.get("pdb/sample")["status"].clone();
    eventually("the budget to be counted", || status()["currentHealthy"] == 2);
    assert_eq!(status()["disruptionsAllowed"], 0);
    let report = user.report("deploy/web");
    user.follow(finding(&report, "pdb-blocks-eviction").unwrap()["fixes"][0]["command"].as_str().unwrap());
    eventually("an eviction to be allowed", || status()["disruptionsAllowed"] == 1);
}

#[test]
#[ignore = "needs a lab"]
fn the_command_for_skipped_patches_lints_their_overlay() {
    let user = Lab::common().namespace("lint-kustomize");
    let notes = run(&format!("lint '{}'", testdata("cases/lint/whole-repository/kustomize").display()), "").stdout;
    let command = notes.lines().find_map(|line| Some(line.split_once("To check an overlay: ")?.1)).unwrap();
    assert_eq!(user.follow(command), "No scaling problem in 2 objects.\n");
}

#[test]
#[ignore = "needs a lab"]
fn yaml_means_what_it_means_to_kubectl() {
    let manifest = "\
apiVersion: example.com/v1
kind: Sample
metadata: {name: sample}
scalars: [on, Off, y, NO, oN, ~, Null, 0777, 089, 0o17, 0x1F, 0b11, -0x1f, 1_000, _1, 1e3, 1E-2, .5, +.5, 5., 1.10, +1, -0,
  1e, 1.2.3, 12:30, 2027-01-02, 0x, 1e400, '1', !!str 1, !!int '1', 500m, 1Gi, e3, +, ., 007]
keys: {on: 1, 1.0: 2, 010: 3, twice: 1, twice: 2}
a: &a {x: 1, z: 1}
b: &b {x: 2, w: 2}
merged: [{<<: *a, x: 3}, {x: 3, <<: *a}, {<<: [*a, *b]}, {'<<': 1}]
";
    let user = Lab::common().namespace("lint-yaml");
    let expected: Value = serde_json::from_str(&user.pipe("label --local -f - seen- -o json", manifest)).unwrap();
    let mut read = Value::Null;
    yaml::documents(manifest, 1, |document| read = serde_json::to_value(document).unwrap()).unwrap();
    for part in ["scalars", "keys", "merged"] {
        assert_eq!(read[part], expected[part]);
    }
}
