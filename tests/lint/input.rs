//! Which files are read, which are judged together, and what is silenced.

use crate::common::run;
use crate::{MISSPELT, Repository, SOUND, deployment, hpa, object};

const NONE: [&str; 0] = [];

#[test]
fn a_folder_is_walked_as_git_sees_it() {
    let bad = deployment("", MISSPELT);
    let repository =
        Repository::with(&[(".gitignore", "build/"), ("build/a.yaml", &bad), (".k8s/a.YML", &bad), ("a.txt", &bad)]);
    assert_eq!(repository.findings(". .k8s"), ["quantity-invalid .k8s/a.YML"]);
    assert_eq!(repository.findings("a.txt"), ["quantity-invalid a.txt"]);
}

#[test]
fn a_broken_file_is_named_and_the_others_are_still_checked() {
    let broken = "apiVersion: v1\nkind: ConfigMap\ndata:\n  rule: '{{ x }}'\n a: b\n";
    let repository =
        Repository::with(&[("a.yaml", broken), ("b.yaml", &deployment("", MISSPELT)), ("other.yaml", "a: [")]);
    let run = repository.lint(".");
    assert_eq!((run.status, run.stderr.lines().count()), (Some(2), 1), "{run:?}");
    assert!(run.stderr.starts_with("error: a.yaml:5: "), "{run:?}");
    assert!(run.stdout.contains("1 error in 1 object, but 1 file could not be read."), "{run:?}");
}

#[test]
fn an_object_that_no_cluster_would_recognise_is_no_clean_pass() {
    for (right, wrong, fix) in [
        ("name: web", "namespace: shop", "Add metadata.name."),
        ("apiVersion: apps/v1", "", "Add apiVersion: apps/v1."),
        ("kind: Deployment", "", "Add kind."),
        ("apps/v1", "v1", "Write apiVersion: apps/v1."),
        ("apps/v1", "apps.v1", "Write apiVersion: apps/v1."),
        ("Deployment", "deployment", "Write kind: Deployment"),
        ("\nspec:", "\nSpec:", "Write spec."),
        ("\nspec:\n", "\n  spec: {}\n", "Move spec out of metadata"),
    ] {
        let run = run("lint -", deployment("", SOUND).replace(right, wrong));
        assert!(run.stdout.contains(fix) && run.stdout.ends_with("1 error in 1 object.\n"), "{run:?}");
    }
    assert_eq!(run("lint -", deployment("", SOUND).replace("apps/v1", "example.com/v1")).status, Some(0));
}

#[test]
fn a_spec_line_at_the_wrong_depth_is_one_error_on_that_line() {
    let autoscaler = object("autoscaling/v2", "HorizontalPodAutoscaler", "web", "maxReplicas: 5");
    let scaled = object("keda.sh/v1alpha1", "ScaledObject", "web", "scaleTargetRef: {name: web}");
    let quota = object("v1", "ResourceQuota", "team", "hard: {pods: 2}");
    let slips = [deployment("", SOUND), autoscaler, scaled, quota.clone()].map(|it| it.replace("\nspec:", "\n  spec:"));
    let in_labels = quota.replace("\nspec:", "\n  labels:\n    spec:");
    let flat = quota.replace("  hard", "hard");
    for (slip, line) in slips.into_iter().zip([6; 4]).chain([(in_labels, 7), (flat, 6)]) {
        let run = run("lint -", slip);
        assert!(run.stdout.contains("it has no spec") && run.stdout.contains(&format!("<stdin>:{line}:")), "{run:?}");
        assert!(run.stdout.ends_with("1 error in 1 object.\n"), "{run:?}");
    }
    let patch = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {spec: large}}}";
    assert_eq!(run("lint -", patch).status, Some(0));
}

#[test]
fn damage_from_a_paste_is_named() {
    let sound = deployment("", SOUND);
    for (damaged, cause) in [
        (sound.replacen(": ", ":\u{a0}", 1), "no-break"),
        (sound.replace("  ", "\u{a0}\u{a0}"), "no-break"),
        (format!("```yaml\n{sound}```"), "fence"),
        (sound.replace("---", "$ cat web.yaml"), "prompt"),
    ] {
        let run = run("lint -", damaged);
        assert!(run.status == Some(2) && run.stderr.contains(cause), "{run:?}");
    }
}

#[test]
fn an_object_that_the_next_replaces_is_no_clean_pass() {
    let joined = deployment("", SOUND) + &hpa("web", "maxReplicas: 5").replace("---\n", "");
    let report = run("lint - -o json", joined).json();
    let finding = &report["findings"][0];
    assert_eq!([&finding["rule"], &finding["subject"]["kind"]], ["manifest-invalid", "Deployment"]);
    assert_eq!(finding["evidence"][0]["line"], 16);
    assert_eq!(run("lint -", deployment("", SOUND) + "kind: Deployment\n").status, Some(0));
}

#[test]
fn the_command_that_renders_skipped_files_names_their_folder() {
    let repository = Repository::with(&[
        ("my chart/Chart.yaml", "name: web"),
        ("my chart/templates/web.yaml", "{{ include \"web\" . }}"),
        ("prod/kustomization.yaml", "patches: [{path: patches/a.yaml}]"),
        ("prod/patches/a.yaml", "[]"),
    ]);
    let notes = repository.lint(".").stderr;
    for command in ["helm template './my chart' |", "kubectl kustomize ./prod |"] {
        assert!(notes.contains(command), "{notes}");
    }
}

#[test]
fn finding_no_manifest_fails_unless_allowed() {
    let repository = Repository::with(&[("web.yaml", deployment("replicas: {{ .Values.count }}", SOUND))]);
    let run = repository.lint(".");
    assert_eq!(run.status, Some(2));
    assert!(run.stderr.contains("Skipped 1 unrendered template. Pipe"), "{run:?}");
    assert_eq!(repository.lint(". --allow-empty").status, Some(0));
}

#[test]
fn each_environment_is_judged_with_its_own_files() {
    let (pinned, free, autoscaler) =
        (deployment("replicas: 2", SOUND), deployment("", SOUND), hpa("web", "maxReplicas: 5"));
    for [staging, production, its_hpa] in
        [["staging/web.yaml", "prod/web.yaml", "prod/hpa.yaml"], ["web-staging.yaml", "web-prod.yaml", "hpa-prod.yaml"]]
    {
        let sound = Repository::with(&[(staging, &pinned), (production, &free), (its_hpa, &autoscaler)]);
        assert_eq!(sound.findings("."), NONE);
        let faulty = Repository::with(&[(staging, &free), (production, &pinned), (its_hpa, &autoscaler)]);
        assert_eq!(faulty.findings("."), [format!("replicas-pinned-with-autoscaler {production}")]);
    }
}

#[test]
fn overlays_share_their_base_and_not_each_other() {
    let overlay = "resources: [../base, hpa.yaml]";
    let repository = Repository::with(&[
        ("base/web.yaml", deployment("", MISSPELT).as_str()),
        ("a/kustomization.yaml", overlay),
        ("a/hpa.yaml", &hpa("web-a", "maxReplicas: 5")),
        ("b/kustomization.yaml", overlay),
        ("b/hpa.yaml", &hpa("web-b", "minReplicas: 6, maxReplicas: 5")),
    ]);
    assert_eq!(repository.findings("."), ["hpa-spec-invalid b/hpa.yaml", "quantity-invalid base/web.yaml"]);
}

#[test]
fn files_that_no_kustomization_builds_together_may_be_alternatives() {
    let first = hpa("first", "maxReplicas: 5");
    let second = object("keda.sh/v1alpha1", "ScaledObject", "second", "scaleTargetRef: {name: web}");
    for (whole, expected) in [("resources: [a]", "hpa-duplicate?"), ("resources: [a, b]", "hpa-duplicate")] {
        let repository = Repository::with(&[
            ("kustomization.yaml", whole),
            ("a/kustomization.yaml", "resources: [hpa.yaml]"),
            ("a/hpa.yaml", &first),
            ("b/kustomization.yaml", "resources: [c]"),
            ("b/c/kustomization.yaml", "resources: [keda.yaml]"),
            ("b/c/keda.yaml", &second),
        ]);
        assert_eq!(repository.findings("."), [format!("{expected} b/c/keda.yaml")]);
    }
}

#[test]
fn files_that_lie_far_apart_may_be_of_two_projects() {
    for (its_hpa, namespace, expected) in [
        ("samples/store/hpa.yaml", "default", "hpa-missing-request?"),
        ("samples/store/hpa.yaml", "shop", "hpa-missing-request"),
        ("scaling/web/hpa.yaml", "default", "hpa-missing-request"),
        ("scaling/hpa.yaml", "default", "hpa-missing-request"),
    ] {
        let placed = |text: String| text.replace("metadata:\n", &format!("metadata:\n  namespace: {namespace}\n"));
        let repository = Repository::with(&[
            ("apps/web/web.yaml", placed(deployment("", ""))),
            (its_hpa, placed(hpa("web", "maxReplicas: 5"))),
        ]);
        assert_eq!(repository.findings("."), [format!("{expected} apps/web/web.yaml")]);
        assert!(repository.lint(".").stdout.contains(its_hpa));
    }
}

#[test]
fn a_quota_stays_in_the_namespace_that_its_kustomization_gives_it() {
    let refused = ["pods-not-created? app/web.yaml"];
    for (setting, expected) in [("namespace: shop", &refused[..]), ("namespace: blog", &NONE), ("", &NONE)] {
        let repository = Repository::with(&[
            ("team/kustomization.yaml", "namespace: shop\nresources: [quota.yaml]".to_owned()),
            ("team/quota.yaml", object("v1", "ResourceQuota", "team", "hard: {pods: 2}")),
            ("app/kustomization.yaml", format!("{setting}\nresources: [web.yaml]")),
            ("app/web.yaml", deployment("replicas: 3", SOUND)),
        ]);
        assert_eq!(repository.findings("."), expected);
    }
}

#[test]
fn files_still_meet_in_an_overlay_that_sets_no_namespace() {
    let repository = Repository::with(&[
        ("base/kustomization.yaml", "resources: [web.yaml]"),
        ("base/web.yaml", &deployment("replicas: 3", SOUND)),
        ("scaling/kustomization.yaml", "resources: [hpa.yaml]"),
        ("scaling/hpa.yaml", &hpa("web", "maxReplicas: 5")),
        ("a/kustomization.yaml", "{namespace: a, resources: [../base]}"),
        ("b/kustomization.yaml", "{namespace: b, resources: [../scaling]}"),
        ("both/kustomization.yaml", "resources: [../base, ../scaling]"),
    ]);
    assert_eq!(repository.findings("."), ["replicas-pinned-with-autoscaler base/web.yaml"]);
}

#[test]
fn a_namespace_that_kustomize_replaces_may_be_anything() {
    for (setting, expected) in [("namespace: shop", &NONE[..]), ("", &["manifest-invalid base/web.yaml"])] {
        let repository = Repository::with(&[
            ("base/kustomization.yaml", "resources: [web.yaml]".to_owned()),
            ("base/web.yaml", deployment("", SOUND).replace("metadata:\n", "metadata:\n  namespace: set_me\n")),
            ("prod/kustomization.yaml", format!("{setting}\nresources: [../base]")),
        ]);
        assert_eq!(repository.findings("."), expected);
    }
}

#[test]
fn a_format_string_is_a_template() {
    for count in ["replicas: %s", "replicas: %COUNT%"] {
        assert!(run("lint -", deployment(count, SOUND)).stderr.contains("unrendered template"));
    }
}

/// The findings among 40 overlays of `web`, of which the last has `count`, and 600 common files with these others.
fn among_many(count: &str, others: &[(&str, String)]) -> Vec<String> {
    let overlays = (0..40)
        .map(|n| (format!("overlays/{n:02}/web.yaml"), deployment(if n == 39 { count } else { "replicas: 2" }, SOUND)));
    let common = (0..600).map(|n| (format!("base/{n}.yaml"), object("v1", "Service", &format!("other-{n}"), "{}")));
    let files = overlays.chain(common).chain(others.iter().map(|(name, text)| ((*name).to_owned(), text.clone())));
    let files: Vec<_> =
        files.map(|(name, text)| (name, text.replace("metadata:\n", "metadata:\n  namespace: shop\n"))).collect();
    Repository::with(&files.iter().map(|(name, text)| (name.as_str(), text)).collect::<Vec<_>>()).findings(".")
}

#[test]
fn among_many_overlays_each_still_meets_what_bears_on_it() {
    let budget = |selector| {
        object("policy/v1", "PodDisruptionBudget", "keep", &format!("{{minAvailable: 1, selector: {selector}}}"))
    };
    let api = |resources| ("base/api.yaml", deployment("", resources).replace("web", "api"));
    for selector in ["{matchLabels: {app: web}}", "{matchExpressions: [{key: app, operator: Exists}]}"] {
        let budget = [("base/budget.yaml", budget(selector))];
        assert_eq!(among_many("replicas: 1", &budget), ["pdb-blocks-eviction base/budget.yaml"]);
    }
    let both = budget("{matchExpressions: [{key: app, operator: In, values: [web, api]}]}");
    assert_eq!(among_many("replicas: 1", &[("overlays/39/budget.yaml", both), api(SOUND)]), NONE);

    let quota = ("overlays/39/quota.yaml", object("v1", "ResourceQuota", "team", "hard: {cpu: 2}"));
    let shared = ("base/quota.yaml", object("v1", "ResourceQuota", "all", "hard: {pods: 2}"));
    let large = api("requests: {cpu: 3}");
    assert_eq!(among_many("", &[quota.clone(), large.clone()]), ["pods-not-created base/api.yaml"]);
    assert_eq!(among_many("", &[shared.clone(), quota, large]), ["pods-not-created base/api.yaml"]);
    assert_eq!(among_many("replicas: 3", &[shared]), ["pods-not-created overlays/39/web.yaml"]);

    let autoscaler = ("overlays/39/hpa.yaml", hpa("any", "maxReplicas: 5").replace("web", "api"));
    assert_eq!(among_many("", &[autoscaler.clone(), api("")]), ["hpa-missing-request base/api.yaml"]);
    let range =
        ("base/range.yaml", object("v1", "LimitRange", "all", "limits: [{type: Container, default: {cpu: 1}}]"));
    assert_eq!(among_many("", &[autoscaler, api(""), range]), NONE);
}

#[test]
fn a_doubt_about_one_overlay_is_not_cleared_by_another() {
    let budget =
        object("policy/v1", "PodDisruptionBudget", "web", "{minAvailable: 1, selector: {matchLabels: {app: web}}}");
    let repository = Repository::with(&[
        ("base/budget.yaml", budget),
        ("staging/web.yaml", deployment("replicas: 1", SOUND)),
        ("prod/web.yaml", deployment("replicas: 3", SOUND)),
    ]);
    assert_eq!(repository.findings("."), ["pdb-blocks-eviction? base/budget.yaml"]);
}

#[test]
fn an_autoscaler_without_its_target_is_no_clean_pass() {
    let autoscaler = hpa("web", "maxReplicas: 5");
    assert!(run("lint -", &autoscaler).stdout.contains("Not checked"));
    assert!(!run("lint -", autoscaler + &deployment("", SOUND)).stdout.contains("Not checked"));
}

#[test]
fn an_injected_sidecar_is_no_clean_pass() {
    let is_doubted = |annotations: &str| {
        let web = deployment("", SOUND).replace("{labels:", &format!("{{annotations: {{{annotations}}}, labels:"));
        run("lint -", web + &hpa("web", "maxReplicas: 5")).stdout.contains("linkerd-proxy in Deployment web")
    };
    assert!(is_doubted("linkerd.io/inject: enabled"));
    assert!(!is_doubted("linkerd.io/inject: disabled"));
    assert!(!is_doubted("linkerd.io/inject: enabled, config.linkerd.io/proxy-cpu-request: 50m"));
}

#[test]
#[cfg_attr(not(unix), ignore = "needs /dev/stdin")]
fn a_named_pipe_is_quoted_like_a_file() {
    assert!(run("lint /dev/stdin", deployment("", MISSPELT)).stdout.contains("memory: 200MB}"));
}

#[test]
fn a_patch_is_a_fragment_and_may_mend_its_base() {
    let repository = Repository::with(&[
        ("base/web.yaml", deployment("replicas: 2", SOUND) + &hpa("web", "maxReplicas: 5")),
        ("prod/kustomization.yaml", "resources: [../base]\npatches: [{path: patches/free.yaml}]".into()),
        ("prod/patches/free.yaml", deployment("replicas: null", MISSPELT)),
    ]);
    assert_eq!(repository.findings("."), ["replicas-pinned-with-autoscaler? base/web.yaml"]);
    assert_eq!(repository.findings("prod/patches/free.yaml --allow-empty"), NONE);
}

#[test]
fn a_patch_mends_only_what_its_kustomization_builds() {
    let patching =
        |name| format!("patches: [{{target: {{name: '{name}'}}, patch: '[{{op: remove, path: /spec/replicas}}]'}}]");
    let is_doubted = |prod: String, name| {
        let repository = Repository::with(&[
            ("base/web.yaml", deployment("replicas: 2", SOUND) + &hpa("web", "maxReplicas: 5")),
            ("base/kustomization.yaml", "resources: [web.yaml]".into()),
            ("free/kustomization.yaml", format!("kind: Component\n{}", patching(name))),
            ("prod/kustomization.yaml", prod),
        ]);
        repository.findings(".") == ["replicas-pinned-with-autoscaler? base/web.yaml"]
    };
    assert!(is_doubted(format!("resources: [../base]\n{}", patching("api|web")), "none"));
    assert!(is_doubted("resources: [../base]\ncomponents: [../free]".into(), "web"));
    assert!(!is_doubted(format!("resources: [../base]\n{}", patching("we")), "web"));
    assert!(!is_doubted(patching(".*"), "web"));
    let remote = |name| format!("resources: ['https://git.example/shop//base?ref=v1']\n{}", patching(name));
    assert!(is_doubted(remote("web"), "none") && !is_doubted(remote(".*"), "none"));
}

#[test]
fn settings_silence_rules_by_path_and_by_helm_template() {
    let bad = deployment("", MISSPELT);
    let settings = "[[ignore]]\npaths = ['./vendor/', 'cache/templates']\nrules = ['quantity-invalid']\n[[ignore]]\npaths = ['junk.*']";
    let repository = Repository::with(&[
        (".whyscale.toml", settings),
        ("vendor/a.yaml", &bad),
        ("own/a.yaml", &bad),
        ("own/junk.yaml", "apiVersion: [kind"),
        ("rendered.yaml", &bad.replace("---", "---\n# Source: cache/templates/web.yaml")),
    ]);
    assert_eq!(repository.findings("."), ["quantity-invalid own/a.yaml"]);
    assert_eq!(repository.run_in("vendor", "lint a.yaml").status, Some(0));
    assert_eq!(repository.lint("own --ignore quantity-invalid").status, Some(0));
}

#[test]
fn an_unknown_rule_name_is_an_error_wherever_it_stands() {
    let annotated = |rule| {
        deployment("", MISSPELT)
            .replace("metadata:\n", &format!("metadata:\n  annotations: {{whyscale/ignore: {rule}}}\n"))
    };
    assert_eq!(run("lint -", annotated("quantity-invalid")).status, Some(0));
    let repository =
        Repository::with(&[(".whyscale.toml", "[[ignore]]\nrules = ['quantity-invalud']"), ("a.yaml", "")]);
    for run in [
        run("lint -", annotated("quantity-invalud")),
        repository.lint("."),
        run("lint - --ignore quantity-invalud", ""),
    ] {
        assert_eq!(run.status, Some(2));
        assert!(run.stderr.contains("Did you mean quantity-invalid?"), "{run:?}");
    }
}

#[test]
fn utf_16_and_json_streams_keep_their_places() {
    let wide: Vec<u8> =
        format!("\u{feff}{}", deployment("", MISSPELT)).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let pod = r#"{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"},"spec":{"containers":[{"name":"a","resources":{"limits":{
	"memory":"1gi"}}}]}}"#;
    for (input, line, column) in [(wide, 15, 43), (format!("{{}}\n{pod}").into_bytes(), 3, 2)] {
        let report = run("lint - -o json", input).json();
        let place = &report["findings"][0]["evidence"][0];
        assert_eq!((&place["line"], &place["column"]), (&line.into(), &column.into()));
    }
}

#[test]
fn a_selector_must_match_the_template() {
    let labelled =
        |labels: &str| deployment("", SOUND).replace("{labels: {app: web}}", &format!("{{labels: {labels}}}"));
    let found = |labels| Repository::with(&[("a.yaml", labelled(labels))]).findings(".");
    for labels in ["{app: api}", "{app: null}", "{tier: web}", "{}"] {
        assert_eq!(found(labels), ["manifest-invalid a.yaml"], "{labels}");
    }
    for labels in ["{app: web, tier: front}", "{app: '${APP}'}"] {
        assert_eq!(found(labels), [""; 0], "{labels}");
    }
    let built = [("a.yaml", labelled("{}")), ("kustomization.yaml", "resources: [a.yaml]".to_owned())];
    assert_eq!(Repository::with(&built).findings("."), ["manifest-invalid? a.yaml"]);
}
