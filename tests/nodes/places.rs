//! Whether a node's pods fit elsewhere.

use serde_json::{Value, json};

use crate::fixture::{Cluster, HOSTNAME, ZONE, node, object, pod, requesting, rules};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

#[track_caller]
fn assert_stranded_only_in(stranded: &Cluster, placed: &Cluster) {
    assert_eq!(stranded.verdict(), ["node-pod-no-place"]);
    assert_eq!(placed.verdict(), ["node-removable"]);
}

/// With the pod `twin` on the only other node.
fn with_twin() -> Cluster {
    Cluster::new().with(pod("twin", Some("busy"), "1m"))
}

fn term(app: &str, key: &str) -> Value {
    json!({"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key})
}

#[test]
fn requests_must_fit_together() {
    let sized = |cpu| Cluster::new().spec("web", json!({"containers": requesting(cpu)}));
    assert_stranded_only_in(&sized("1401m"), &sized("1400m"));
    let second = |cpu| Cluster::new().with(pod("second", Some("idle"), cpu));
    assert_stranded_only_in(&second("901m"), &second("900m"));
}

#[test]
fn node_affinity_needs_one_of_its_terms() {
    let in_zones = |zones: &[&str]| {
        let terms =
            zones.iter().map(|zone| json!({"matchExpressions": [{"key": ZONE, "operator": "In", "values": [zone]}]}));
        let affinity = json!({"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms.collect::<Vec<_>>()}}});
        Cluster::new().label("busy", ZONE, "b").spec("web", json!({"affinity": affinity}))
    };
    assert_stranded_only_in(&in_zones(&["a"]), &in_zones(&["a", "b"]));
}

#[test]
fn a_taint_repels_unless_it_is_tolerated() {
    let tainted =
        || Cluster::new().spec("busy", json!({"taints": [{"key": "team", "value": "a", "effect": "NoSchedule"}]}));
    let tolerating = |value| tainted().spec("web", json!({"tolerations": [{"key": "team", "value": value}]}));
    assert_stranded_only_in(&tolerating("b"), &tolerating("a"));
}

#[test]
fn a_host_port_is_taken_for_one_protocol() {
    let listening =
        |protocol| json!({"containers": [{"name": "a", "ports": [{"hostPort": 53, "protocol": protocol}]}]});
    let beside = |protocol| with_twin().spec("web", listening("TCP")).spec("twin", listening(protocol));
    assert_stranded_only_in(&beside("TCP"), &beside("UDP"));
}

#[test]
fn anti_affinity_works_in_both_directions() {
    let avoiding =
        |pod, app| with_twin().spec(pod, json!({"affinity": {"podAntiAffinity": {REQUIRED: [term(app, HOSTNAME)]}}}));
    assert_stranded_only_in(&avoiding("web", "twin"), &avoiding("web", "dns"));
    assert_stranded_only_in(&avoiding("twin", "web"), &avoiding("twin", "other"));
}

#[test]
fn affinity_needs_its_partner_in_the_domain() {
    let near = |zone| {
        let cluster = Cluster::new().with(pod("agent", Some("idle"), "1m")).label("busy", ZONE, zone);
        let cluster = cluster.annotate("agent", "kubernetes.io/config.mirror", "1");
        cluster.spec("web", json!({"affinity": {"podAffinity": {REQUIRED: [term("agent", ZONE)]}}}))
    };
    assert_stranded_only_in(&near("b"), &near("a"));
    let partner_moves_too = near("b").without("agent").with(pod("agent", Some("idle"), "1m"));
    assert_eq!(partner_moves_too.verdict(), ["node-removable"]);
}

#[test]
fn the_emptied_node_counts_for_spread_in_some_releases() {
    let spread = |version, taints_policy: &str| {
        let mut constraint = term("web", HOSTNAME);
        constraint["maxSkew"] = 1.into();
        constraint["nodeTaintsPolicy"] = taints_policy.into();
        let cluster = with_twin().label("twin", "app", "web").autoscaler(version, &[]);
        cluster.spec("web", json!({"topologySpreadConstraints": [constraint]}))
    };
    assert_stranded_only_in(&spread("1.31.5", "Honor"), &spread("1.32.3", "Ignore"));
    assert_stranded_only_in(&spread("1.34.4", "Ignore"), &spread("1.34.4", "Honor"));
}

#[test]
fn a_volume_ties_a_pod_to_its_zone() {
    let mounting = || {
        Cluster::new().spec("web", json!({"volumes": [{"name": "a", "persistentVolumeClaim": {"claimName": "data"}}]}))
    };
    let bound = |zone| {
        mounting()
            .with(object("PersistentVolumeClaim", "data", json!({"spec": {"volumeName": "disk"}})))
            .with(object("PersistentVolume", "disk", json!({"metadata": {"labels": {ZONE: "a"}}})))
            .label("busy", ZONE, zone)
    };
    assert_stranded_only_in(&bound("b"), &bound("a"));
    assert_eq!(mounting().verdict(), [""; 0], "a volume that was not seen may be anywhere");
}

#[test]
fn a_volume_of_one_node_is_in_no_zone() {
    let is_zonal = |term: serde_json::Value| {
        let pinned = json!({"spec": {"nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}}});
        let cluster = Cluster::new()
            .spec("web", json!({"volumes": [{"name": "a", "persistentVolumeClaim": {"claimName": "data"}}]}))
            .with(object("PersistentVolumeClaim", "data", json!({"spec": {"volumeName": "disk"}})))
            .with(object("PersistentVolume", "disk", pinned))
            .label("busy", ZONE, "b");
        assert_eq!(cluster.verdict(), ["node-pod-no-place"]);
        cluster.report("node/idle").to_string().contains("in the zone of claim")
    };
    assert!(is_zonal(json!({"matchExpressions": [{"key": ZONE, "operator": "In", "values": ["a"]}]})));
    assert!(!is_zonal(json!({"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["idle"]}]})));
}

#[test]
fn only_release_1_28_cannot_place_a_sidecar() {
    let sidecar = json!({"initContainers": [{"name": "proxy", "image": "proxy", "restartPolicy": "Always"}]});
    let verdict = |version| Cluster::new().autoscaler(version, &[]).spec("web", sidecar.clone()).verdict();
    assert_eq!(verdict("1.28.7"), ["node-pod-no-place"]);
    assert_eq!(verdict("1.29.0"), ["node-removable"]);
}

#[test]
fn replicas_that_avoid_each_other_share_a_refusal_only_while_it_holds() {
    let term = json!({"labelSelector": {"matchLabels": {"app": "one"}}, "topologyKey": HOSTNAME});
    let avoiding = json!({"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}});
    let with_replicas_on = |nodes: &[&str]| {
        let cluster = Cluster::new().with(node("spare", "main")).group("main", 3, 0, 5);
        let cluster = nodes.iter().fold(cluster, |cluster, node| {
            let name = format!("on-{node}");
            cluster.with(pod(&name, Some(node), "100m")).label(&name, "app", "one").spec(&name, avoiding.clone())
        });
        rules(&cluster.report("nodes"))
    };
    assert_eq!(
        with_replicas_on(&["idle", "spare", "busy"]),
        ["node-above-threshold", "node-pod-no-place", "node-pod-no-place"]
    );
    assert_eq!(with_replicas_on(&["idle", "spare"]), ["node-above-threshold", "node-removable", "node-waiting"]);
}

#[test]
fn a_sidecar_that_would_fill_its_node_is_warned_of() {
    let caution = |cpu: &str| {
        let proxy = json!({"name": "proxy", "restartPolicy": "Always", "resources": {"requests": {"cpu": cpu}}});
        let cluster = Cluster::new().autoscaler("1.28.7", &[]).spec("web", json!({"initContainers": [proxy]}));
        let cluster = cluster.spec("dns", requesting("100m"));
        let text = crate::common::run("node/idle -f -", cluster.text()).stdout;
        (text.contains("too full"), text.contains("removes the node"))
    };
    assert_eq!([caution("10m"), caution("2")], [(false, true), (true, false)]);
}
