use itertools::Itertools;
use kubectl_whyscale::base::Known;
use kubectl_whyscale::evidence::{Collector, Query};
use kubectl_whyscale::objects::hpa::{ApiService, Hpa};
use kubectl_whyscale::objects::nodes::{Node, Status};
use kubectl_whyscale::objects::policy::{Budget, LimitRange, Quota};
use kubectl_whyscale::objects::writers::{CronHpa, Program, Role};
use kubectl_whyscale::objects::{Bare, ContainerRole, Object, Pod, PodSpec, Workload};
use kubectl_whyscale::read::{Options, paths};

use crate::common::testdata;
use crate::{names, object, read, sample};

/// The describes and the objects that they show.
struct Pair {
    described: Collector,
    observed: Collector,
}

impl Pair {
    fn new(edit: fn(&str) -> String) -> Self {
        let text = sample("printed/describe.txt").lines().map(edit).join("\n");
        let observed = paths(&[testdata("printed/objects.json.gz")], Options::new(&Query::default())).unwrap();
        Self { described: read(&text).seen, observed }
    }

    #[track_caller]
    fn agree<T: Object>(&self, name: &str, facts: impl Fn(&T) -> String) {
        assert_eq!(facts(object(&self.described, name)), facts(object(&self.observed, name)), "{name}");
    }

    fn agree_on_built_in_kinds(&self) {
        for name in ["web", "web-7d778df59b", "db", "agent", "legacy", "nightly"] {
            self.agree(name, workload);
        }
        self.agree("web", |web: &Workload| format!("{:?} {:?}", web.strategy, web.meta.created));
        self.agree("web-7d778df59b-gwmsb", |pod: &Pod| {
            format!("{:?}", (spec(pod.spec.as_ref().unwrap()), &pod.node, pod.phase, pod.meta.controller_id()))
        });
        self.agree("web", |hpa: &Hpa| {
            let metrics =
                hpa.metrics.iter().map(|metric| (&metric.id, &metric.container, &metric.described, metric.goal()));
            format!("{:?}", (hpa.min, hpa.max, hpa.current_replicas, &hpa.behavior, metrics.collect_vec()))
        });
        self.agree("web", |pdb: &Budget| {
            let counts = [pdb.disruptions_allowed, pdb.current_healthy, pdb.desired_healthy];
            format!("{:?}", (&pdb.selector, &pdb.min_available, counts))
        });
        self.agree("team", |quota: &Quota| format!("{:?}", (&quota.hard.amounts, &quota.used.amounts)));
        self.agree("bounds", |range: &LimitRange| format!("{:?}", range.limits));
        self.agree("node-1", |node: &Node| {
            format!("{:?}", (&node.taints, &node.allocatable, node.is_cordoned, node.is_unready(), &node.meta.labels))
        });
    }
}

fn spec(spec: &PodSpec) -> String {
    let constraints = spec.placement.constraints();
    let tolerations = spec.placement.tolerations.iter().sorted_by_key(|toleration| &toleration.key);
    format!(
        "{:?}",
        (&spec.containers, tolerations.collect_vec(), &constraints.node_selector, &constraints.local_volumes)
    )
}

fn workload(workload: &Workload) -> String {
    let template = workload.template.as_ref().unwrap();
    let (id, labels) = (&workload.meta.id, &workload.meta.labels);
    let own = (id, labels, workload.desired(), &workload.selector, workload.meta.controller_id());
    format!("{:?}", (own, &template.labels, &template.annotations, spec(&template.spec)))
}

#[test]
fn a_describe_says_what_the_object_says() {
    let pair = Pair::new(str::to_owned);
    pair.agree_on_built_in_kinds();
    pair.agree("canary", workload);
    pair.agree("web", |web: &Workload| format!("{:?}", ["note", "lines"].map(|key| web.meta.annotations.get(key))));
    let seen = &pair.described;
    assert_eq!(object::<ApiService>(seen, "v1beta1.metrics.k8s.io").available.as_ref().unwrap().holds, Some(true));
    assert!(object::<Bare>(seen, "shop").meta.annotations.get("downscaler/uptime").unwrap().ends_with("Berlin"));
    assert_eq!(seen.objects.iter().find_map(|object| object.downcast::<Status>()).unwrap().groups.len(), 1);
    assert!(seen.skipped.is_empty(), "{:?}", seen.skipped);
}

#[test]
fn built_in_kinds_need_no_indentation() {
    let pair = Pair::new(|line| line.split_whitespace().join(" "));
    pair.agree_on_built_in_kinds();
    assert!(pair.described.skipped.iter().all(|skipped| skipped.reason.contains("indentation")));
    assert_eq!(pair.described.skipped[0].count, 2, "the Rollout and the APIService");
}

#[test]
fn kinds_are_told_without_a_prompt() {
    let text = sample("printed/describe.txt");
    let bare = text.lines().map(|line| if line.starts_with('$') { "" } else { line }).join("\n");
    assert_eq!(names(&read(&bare).seen), names(&read(&text).seen));
}

#[test]
fn a_deployment_lists_its_replica_sets() {
    let seen = read(&sample("cases/reported/reverted-rollout-is-not-zero/terminal.txt")).seen;
    let deployment = object::<Workload>(&seen, "scraper-main");
    assert_eq!(deployment.status.new_replica_set.as_deref(), Some("scraper-main-84bd6c579f"));
    let old = object::<Workload>(&seen, "scraper-main-6f49c8b7d5");
    assert_eq!((old.desired(), old.meta.controller_id()), (Some(0), Some(deployment.meta.id.clone())));
    assert_eq!(old.meta.origin.line, Some(15));
}

#[test]
fn a_request_is_absent_only_if_nothing_was_left_out() {
    let request = |prompt: &str, rest: &str| {
        let text = format!("{prompt}\nName: p\nNamespace: n\nNode: <none>\nContainers:\n  app:\n    Image: x\n{rest}");
        let seen = read(&text).seen;
        object::<Pod>(&seen, "p").spec.as_ref().unwrap().containers[0].resources.requests.get("cpu").map(|_| ())
    };
    assert_eq!(request("", "Events: <none>"), Known::Absent);
    assert_eq!(request("", "    Environment: <none>"), Known::Absent);
    assert_eq!(request("", ""), Known::Unknown);
    assert_eq!(request("", "    ...\n    Environment: <none>\nEvents: <none>"), Known::Unknown);
    assert_eq!(request("$ kubectl describe pod p | grep -v cpu", "Events: <none>"), Known::Unknown);
}

#[test]
fn an_init_container_that_still_runs_is_a_sidecar() {
    let text = "Name: p\nNamespace: n\nNode: a/10.0.0.1\nStatus: Running\nInit Containers:
  setup:\n    Image: x\n    State: Terminated\n  proxy:\n    Image: x\n    State: Running\nContainers:
  app:\n    Image: x\n    State: Waiting\n      Reason: CrashLoopBackOff\n    Last State: Terminated
      Reason: OOMKilled\n    Ready: False\n    Restart Count: 4\n";
    let seen = read(text).seen;
    let pod = object::<Pod>(&seen, "p");
    let roles = pod.spec.as_ref().unwrap().containers.iter().map(|container| container.role).collect_vec();
    assert_eq!(roles, [ContainerRole::Init, ContainerRole::Sidecar, ContainerRole::Main]);
    let app = &pod.troubled_containers[0];
    assert_eq!(
        (app.restarts, app.waiting.as_deref(), app.last_exit.as_deref()),
        (4, Some("CrashLoopBackOff"), Some("OOMKilled"))
    );
    assert_eq!(pod.node.get().unwrap(), "a");
}

#[test]
fn a_cron_job_shows_whether_and_when_it_runs() {
    let text = "Name: night\nNamespace: shop\nSchedule: 0 10 * * *\nConcurrency Policy: Allow\nSuspend: True
Pod Template:\n  Containers:\n   main:\n    Image: kubectl\n    Args:\n      scale deploy/web --replicas=0
Last Schedule Time: Sat, 09 May 2026 10:00:00 +0000";
    let seen = read(text).seen;
    let Role::Script { last_run, .. } = object::<Program>(&seen, "night").role else { panic!("{seen:?}") };
    let is_suspended = object::<Workload>(&seen, "night").is_suspended;
    assert_eq!((is_suspended, last_run.unwrap().timestamp()), (true, "2026-05-09T10:00:00Z".parse().ok()));
}

#[test]
fn a_metric_that_cannot_be_read_leaves_the_list_open() {
    let has_all = |second: &str| {
        let head =
            "Name: web\nReference: Deployment/web\nMetrics: ( current / target )\n  resource cpu on pods: 5m / 50m";
        object::<Hpa>(&read(&format!("{head}\n  {second}\nMin replicas: 1")).seen, "web").has_all_metrics
    };
    assert!(has_all("resource memory on pods: 6Mi / 9Mi"));
    for second in ["resource memory on pods: 6Mi", "<unknown metric type \"x\">", "..."] {
        assert!(!has_all(second), "{second}");
    }
}

#[test]
fn an_hpa_in_the_layout_of_v1() {
    let text = "Name:\t\t\tweb\nNamespace:\t\tshop\nReference:\t\tDeployment/web/scale\nTarget CPU utilization:\t50%
Current CPU utilization:\t12%\nMin replicas:\t\t1\nMax replicas:\t\t4\nNo events.\n";
    let seen = read(text).seen;
    let hpa = object::<Hpa>(&seen, "web");
    assert_eq!(hpa.target.as_ref().unwrap().name, "web");
    assert_eq!(hpa.metrics[0].utilization_of(), Some("cpu"));
    assert_eq!(hpa.metrics[0].current.get().unwrap().utilization, Some(12));
    assert!(hpa.behavior.is_unknown());
}

#[test]
fn a_node_lists_its_pods() {
    let seen = read(&sample("cases/nodes/karpenter-spot-has-too-few-options/describe.txt")).seen;
    let node = object::<Node>(&seen, "ip-10-64-77-31.us-east-2.compute.internal");
    let last = node.listed_pods.last().unwrap();
    assert_eq!((node.listed_pods.len(), last.id.to_string().as_str()), (3, "tasks/exporter-6b7d9c8f54-d2n7v"));
    assert_eq!(last.requests.get("memory").value().unwrap().text(), "1024Mi");
    assert_eq!(node.requested.get("cpu").value().unwrap().text(), "650m");
}

#[test]
fn a_custom_resource_has_its_lists_back() {
    let seen = read(&sample("cases/writers/cronhpa-and-hpa-on-one-deployment/terminal.txt")).seen;
    let cron = object::<CronHpa>(&seen, "storefront-hours");
    assert_eq!(
        cron.jobs.iter().map(|job| job.name.as_str()).collect_vec(),
        ["sale-up", "sale-down", "evening-up", "evening-down"]
    );
    assert_eq!(cron.target.as_ref().unwrap().name, "storefront");
}

#[test]
fn conditions_complete_the_only_hpa() {
    let row = "web   Deployment/web   2%/70%   3   9   3   5d\n";
    let rest = "\nIt says:\n\nConditions:\n  Type  Status  Reason  Message\n  ScalingLimited  True  TooFewReplicas  less than the minimum\n";
    let seen = read(&format!("{row}{rest}")).seen;
    let hpa = object::<Hpa>(&seen, "web");
    assert_eq!((seen.objects.len(), hpa.min), (1, Known::Is(3)));
    assert_eq!(hpa.status.limited.as_ref().unwrap().condition.line, Some(7));

    let seen = read(&format!("{row}{}{rest}", row.replacen("web", "api", 1))).seen;
    assert!(["web", "api"].iter().all(|name| object::<Hpa>(&seen, name).status.limited.is_none()));
}

#[test]
fn a_window_that_was_left_out_is_unknown() {
    let is_partial = |down: &str| {
        let paste = format!(
            "Name: web\nReference: Deployment/web\nMin replicas: 2\nMax replicas: 9\nBehavior:\n  Scale Up:\n    \
             Select Policy: Max\n  Scale Down:\n    {down}\nDeployment pods: 8 current / 8 desired\nEvents: <none>\n"
        );
        object::<Hpa>(&read(&paste).seen, "web").behavior().unwrap().is_partial
    };
    assert!(is_partial("...") && !is_partial("Select Policy: Max"));
    assert!(!is_partial("Select Policy: Disabled\n    ..."));
}

#[test]
fn what_follows_a_cut_is_of_no_direction_unless_both_headings_show() {
    let behavior = |body: &str| {
        let paste =
            format!("Name: web\nReference: Deployment/web\nMin replicas: 2\nMax replicas: 9\nBehavior:\n{body}");
        object::<Hpa>(&read(&paste).seen, "web").behavior().cloned().unwrap()
    };
    let cut = "    Stabilization Window: 0 seconds\n    ...\n      - Type: Pods  Value: 1  Period: 600 seconds\n";
    assert!(behavior(&format!("  Scale Up:\n{cut}")).up.unwrap().policies.is_none());
    assert_eq!(behavior(&format!("  Scale Down:\n{cut}")).down.unwrap().policies.unwrap().len(), 1);
}
