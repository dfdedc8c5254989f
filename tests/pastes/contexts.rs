//! Pastes whose commands ask several clusters.

use itertools::Itertools;

use crate::{common, read};

fn table(name: &str) -> String {
    format!("NAME   READY   UP-TO-DATE   AVAILABLE   AGE\n{name}    2/2     2            2           9d\n")
}

/// The Deployments that are read, and why the rest is not. `WEB` and `API` stand for their tables.
fn outcome(paste: &str) -> (String, String) {
    let seen = read(&paste.replace("WEB", &table("web")).replace("API\n", &table("api"))).seen;
    let names = seen.objects.iter().map(|object| &object.meta().id.name).sorted().join(" ");
    (names, seen.skipped.iter().map(|skipped| &skipped.reason).join("; "))
}

const PROD: &str = "$ kubectl --context prod get deploy\nWEB";

#[test]
fn only_the_last_context_is_read() {
    for second in [
        "$ kubectl get deploy --context staging",
        "$ kubectl get deploy --context $STAGING",
        "$ kubectl get deploy",
        "kubectl get deploy",
        "$ kubectl config use-context staging\n$ kubectl get deploy",
        "$ kubectx staging && kubectl get deploy",
        "$ kubectl get deploy —context staging",
        "$ kubectl get deploy --kubeconfig other.yaml --context prod",
        "$ kubectl get deploy --context staging\nW0105 10:00:00.1 1 gcp.go:119] WARNING: the plugin is deprecated",
    ] {
        let (names, skipped) = outcome(&format!("{PROD}{second}\nAPI\n"));
        assert_eq!(names, "api", "{second}");
        assert!(skipped.contains("another context than that of line") && !skipped.contains("prod"), "{skipped}");
    }
}

#[test]
fn one_context_is_read_whole_however_it_is_reached() {
    for second in [
        "$ k get deploy --context=prod",
        "$ kubectx prod\nSwitched to context \"prod\".\n$ k get deploy",
        "$ kubectx dev\n$ kubectx -\nSwitched to context \"prod\".\n$ k get deploy",
        "$ kubectx prod\n$ k config use-context stagin\nerror: no context exists\n$ k get deploy",
        "$ kubectx prod\nkubectx shows prod, so it is right.\n$ k get deploy",
        "$ kubectx prod\n$ k get deploy; kubectx dev",
        "$ kubectx prod && k get deploy && kubectx dev",
    ] {
        assert_eq!(outcome(&format!("{PROD}{second}\nAPI\n")), ("api web".into(), String::new()), "{second}");
    }
}

#[test]
fn only_objects_displace_a_context() {
    for (tail, told) in [
        ("$ k --context prd get pods\nerror: context \"prd\" does not exist\n$\n", "gave an error"),
        ("$ k --context b get pods\nE0612 10:00:00.1 1 memcache.go:265] failed\nUnable to connect\n", "gave an error"),
        ("$ k get deploy > web.yaml\nana@host ~ %\n", "another context"),
        ("$ k get deploy --context a; k get hpa --context b\nAPI\n", "several contexts"),
    ] {
        let (names, skipped) = outcome(&format!("{PROD}{tail}"));
        assert!(names == "web" && skipped.contains(told), "{tail}: {names}, {skipped}");
    }
}

#[test]
fn a_sentence_or_a_script_is_no_command() {
    let script = "$ k --context prod get cronjob -o yaml\napiVersion: batch/v1\nkind: CronJob\nmetadata: {name: night}\n\
                  script: |\n  kubectl config use-context other\n  kubectl get deploy\nspec: {}\n";
    assert_eq!(outcome(&format!("{PROD}{script}")), ("web".into(), String::new()));
    assert_eq!(outcome(&format!("{PROD}kubectl get events shows nothing.\nAny idea?\n")).0, "web");
}

#[test]
fn a_subject_that_is_not_found_may_be_in_what_was_skipped() {
    let paste = format!("$ k --context a get deploy\n{}$ k --context b get deploy\n{}", table("web"), table("api"));
    let error = common::run("deploy/web -f -", paste).stderr;
    assert!(error.contains("named web") && error.contains("another context than that of line 4"), "{error}");
}

#[test]
fn a_switch_counts_however_it_is_made() {
    for switch in [
        "$ kubectl config use b",
        "$ kubectx\nSwitched to context \"b\".",
        "$ cd ops && kubectl config use-context b\nSwitched to context \"b\".",
        "$ aws eks update-kubeconfig --name b\nUpdated context b in /home/ana/.kube/config",
        "$ export KUBECONFIG=b.yaml",
    ] {
        assert_eq!(outcome(&format!("$ k get deploy\nWEB{switch}\n$ k get deploy\nAPI\n")).0, "api", "{switch}");
    }
    assert_eq!(outcome("$ k get deploy\nWEB$ cd ops\n$ k get deploy\nAPI\n").0, "api web");
}

#[test]
fn a_look_around_displaces_no_context() {
    let namespaces = "$ k --context b get ns\nNAME   STATUS   AGE\nshop   Active   9d\n";
    assert_eq!(outcome(&format!("{PROD}{namespaces}")).0, "web");
}

#[test]
fn a_notice_does_not_part_a_command_from_its_output() {
    for notice in ["Switched to context \"b\".", "E0612 10:00:00.1 1 memcache.go:265] failed", "Warning: old"] {
        let seen = read(&format!("$ kubectx b && kubectl get deploy -n shop\n{notice}\n{}", table("web"))).seen;
        assert_eq!(seen.objects[0].meta().id.to_string(), "shop/web", "{notice}");
    }
}

#[test]
fn the_prompts_of_root_are_no_comments() {
    let verdict = |second: &str| {
        let output = |context, count| {
            format!(
                "# kubectl --context {context} get deploy web -o yaml\napiVersion: apps/v1\nkind: Deployment\n\
                 metadata:\n  name: web\n  uid: {context}\nspec:\n  replicas: {count}\n"
            )
        };
        common::report("deploy/web", output("stage", 3) + &output(second, 0))
    };
    let report = verdict("prod");
    assert!(report["verdict"].to_string().contains("0 replicas") && report["skipped"].is_array(), "{report}");
    assert!(verdict("stage")["skipped"].is_null());
}

#[test]
fn a_file_and_a_name_each_tell_contexts_apart() {
    for (first, second) in [
        ("$ k --kubeconfig a config use a\n$ k --kubeconfig a", "$ k --kubeconfig a config use b\n$ k --kubeconfig a"),
        ("$ export KUBECONFIG=a\n$ k --context prod", "$ export KUBECONFIG=b\n$ k --context prod"),
    ] {
        assert_eq!(outcome(&format!("{first} get deploy\nWEB{second} get deploy\nAPI\n")).0, "api", "{second}");
    }
    let script = "$ k get cm -o yaml\napiVersion: v1\nkind: Secret\nscript: |\n  export KUBECONFIG=b\n";
    assert_eq!(outcome(&format!("$ k get deploy\nWEB{script}$ k get deploy\nAPI\n")).0, "api web");
}

#[test]
fn a_comment_in_a_manifest_is_no_prompt() {
    let manifest =
        |comment, name| format!("# {comment}\napiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: {name}\n");
    let file = manifest("kubectl get deploy", "web") + "---\n" + &manifest("kubectl --context prod get deploy", "api");
    assert!(common::report("scan", file)["verdict"].to_string().contains("2 workloads"));
}
