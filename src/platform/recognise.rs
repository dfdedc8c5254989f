//! Tells the platform from the traces that it leaves in a kubeconfig, on the API server, on objects and in logs.

use itertools::Itertools;

use crate::base::{Arguments, Kind, Labels};
use crate::evidence::Collector;
use crate::evidence::cluster::{ClusterFacts, Platform};

/// The log in which GKE's cluster-autoscaler records its decisions.
pub const GKE_VISIBILITY_LOG: &str = "cluster-autoscaler-visibility";

/// What a kubeconfig says of one cluster.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clues<'a> {
    pub host: &'a str,
    pub cluster: &'a str,
    /// Of the credential plugin.
    pub plugin_arguments: &'a [String],
    pub aws_profile: Option<&'a str>,
}

fn on(platform: Platform, name: Option<&str>, region: Option<&str>, account: Option<&str>) -> ClusterFacts {
    let [name, region, account] = [name, region, account].map(|text| text.map(str::to_owned));
    ClusterFacts { platform: Some(platform), name, region, account, ..ClusterFacts::default() }
}

fn only(platform: Option<Platform>) -> ClusterFacts {
    ClusterFacts { platform, ..ClusterFacts::default() }
}

/// Many exports name no cluster, but show by their first bytes which platform wrote them.
pub fn from_log(head: &[u8]) -> Option<Platform> {
    const MARKS: [(&str, Platform); 8] = [
        ("kube-apiserver-audit-", Platform::Eks),
        ("\"logStreamName\"", Platform::Eks),
        ("\"kube-audit", Platform::Aks),
        ("AKSAudit", Platform::Aks),
        ("AKSControlPlane", Platform::Aks),
        ("__topic__", Platform::Ack),
        (" k3s[", Platform::K3s),
        ("\"k3s.service\"", Platform::K3s),
    ];
    let start = &head[..head.len().min(4096)];
    MARKS.iter().find(|(mark, _)| memchr::memmem::find(start, mark.as_bytes()).is_some()).map(|(_, platform)| *platform)
}

pub fn from_kubeconfig(clues: &Clues<'_>) -> ClusterFacts {
    let given = Arguments::parse(clues.plugin_arguments.iter().map(String::as_str));
    let argument = |flag| given.flag(&[flag]);
    let eks = |name: Option<&str>, region: Option<&str>| {
        let name = argument("--cluster-name").or(name);
        on(Platform::Eks, name, region.or(argument("--region")), argument("--profile").or(clues.aws_profile))
    };
    let named = NamedCluster::parse(clues.cluster);
    if let Some(NamedCluster { platform: Platform::Eks, name, region, .. }) = named {
        eks(Some(name), Some(region))
    } else if let Some((endpoint, _)) = clues.host.split_once(".eks.amazonaws.com") {
        eks(argument("-i").or(argument("--cluster-id")), endpoint.rsplit('.').next())
    } else if argument("--cluster-name").is_some() && clues.plugin_arguments.iter().any(|word| word == "eks") {
        eks(None, None)
    } else if let Some(NamedCluster { platform, name, region, account }) = named {
        on(platform, Some(name), Some(region), account)
    } else if clues.host.ends_with(".azmk8s.io") {
        on(Platform::Aks, Some(clues.cluster).filter(|name| !name.is_empty()), None, None)
    } else {
        ClusterFacts::default()
    }
}

pub fn from_server<'a>(version: &str, mut groups: impl Iterator<Item = &'a str>) -> ClusterFacts {
    only(
        from_version(version)
            .or_else(|| groups.any(|group| group == "config.openshift.io").then_some(Platform::OpenShift)),
    )
}

/// From the labels of nodes, or failing those their names, or the users that an audit log shows.
pub fn from_evidence(seen: &Collector) -> ClusterFacts {
    let metas = || seen.objects.iter().map(|object| object.meta());
    let mut facts = ClusterFacts::default();
    for node in metas().filter(|meta| meta.id.kind == Kind::Node) {
        facts.merge(&from_node(&node.labels, &node.annotations));
    }
    let by_name = || {
        let ids =
            metas().map(|meta| &meta.id).chain(seen.events.iter().map(|event| &event.subject)).chain(&seen.mentions);
        let nodes = ids.filter(|id| id.kind == Kind::Node).map(|id| &id.name);
        nodes.chain(seen.pod_hosts()).find_map(|name| first_mark(&NAME_MARKS, [name.as_str()].into_iter()))
    };
    let by_mark = || metas().find_map(|meta| first_mark(&OBJECT_MARKS, meta.annotations.iter().map(|(key, _)| key)));
    let by_user = || first_mark(&USER_MARKS, seen.writes.iter().map(|write| write.caller.user.as_str()));
    facts.platform = facts.platform.or_else(by_name).or_else(by_mark).or_else(by_user);
    facts
}

/// Prefixes of a node's label or annotation keys. The clouds come first: some build on kubeadm.
const NODE_MARKS: [(&str, Platform); 9] = [
    ("eks.amazonaws.com/", Platform::Eks),
    ("alpha.eksctl.io/", Platform::Eks),
    ("cloud.google.com/gke-", Platform::Gke),
    ("kubernetes.azure.com/", Platform::Aks),
    ("ack.aliyun.com", Platform::Ack),
    ("alibabacloud.com/nodepool-id", Platform::Ack),
    ("node.openshift.io/", Platform::OpenShift),
    ("k3s.io/", Platform::K3s),
    ("kubeadm.alpha.kubernetes.io/", Platform::Kubeadm),
];

/// Of a node's name. `ip-10-…` is left out: it shows AWS, but not who runs the control plane.
const NAME_MARKS: [(&str, Platform); 4] =
    [("gke-", Platform::Gke), ("gk3-", Platform::Gke), ("aks-", Platform::Aks), ("fargate-ip-", Platform::Eks)];

const OBJECT_MARKS: [(&str, Platform); 3] = [
    ("openshift.io/", Platform::OpenShift),
    ("autopilot.gke.io/", Platform::Gke),
    ("kubeadm.kubernetes.io/", Platform::Kubeadm),
];

const USER_MARKS: [(&str, Platform); 4] = [
    ("eks:", Platform::Eks),
    ("aksService", Platform::Aks),
    ("system:serviceaccount:openshift-", Platform::OpenShift),
    ("system:k3s-", Platform::K3s),
];

fn first_mark<'a>(marks: &[(&str, Platform)], texts: impl Iterator<Item = &'a str>) -> Option<Platform> {
    let places = texts.filter_map(|text| marks.iter().position(|(prefix, _)| text.starts_with(prefix)));
    places.min().map(|place| marks[place].1)
}

fn from_node(labels: &Labels, annotations: &Labels) -> ClusterFacts {
    let region = labels.get("topology.kubernetes.io/region");
    match first_mark(&NODE_MARKS, labels.iter().chain(annotations.iter()).map(|(key, _)| key)) {
        Some(Platform::Eks) => on(Platform::Eks, labels.get("alpha.eksctl.io/cluster-name"), region, None),
        Some(Platform::Ack) => on(Platform::Ack, labels.get("ack.aliyun.com"), region, None),
        other => only(other),
    }
}

/// What the name says that a provider's tool gives a cluster in a kubeconfig.
#[derive(Clone, Copy)]
pub struct NamedCluster<'a> {
    pub platform: Platform,
    pub name: &'a str,
    pub region: &'a str,
    /// The AWS account or the Google project.
    pub account: Option<&'a str>,
}

impl<'a> NamedCluster<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        if let Some(["arn", _, "eks", region, account, resource]) = text.split(':').collect_array() {
            Some(Self {
                platform: Platform::Eks,
                name: resource.strip_prefix("cluster/")?,
                region,
                account: Some(account),
            })
        } else if let Some((name, region)) = text.strip_suffix(".eksctl.io").and_then(|rest| rest.rsplit_once('.')) {
            Some(Self { platform: Platform::Eks, name, region, account: None })
        } else if let Some(["gke", project, region, name]) = text.split('_').collect_array() {
            Some(Self { platform: Platform::Gke, name, region, account: Some(project) })
        } else {
            None
        }
    }
}

pub fn from_version(version: &str) -> Option<Platform> {
    const MARKS: [(&str, Platform); 4] =
        [("-eks-", Platform::Eks), ("-gke.", Platform::Gke), ("-aliyun", Platform::Ack), ("+k3s", Platform::K3s)];
    MARKS.iter().find(|(mark, _)| version.contains(mark)).map(|(_, platform)| *platform)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kubeconfig_names_the_cluster() {
        let facts = |host, cluster, arguments: &str| {
            let plugin_arguments = &arguments.split(' ').map(str::to_owned).collect::<Vec<_>>();
            from_kubeconfig(&Clues { host, cluster, plugin_arguments, aws_profile: None })
        };
        let prod = on(Platform::Eks, Some("prod"), Some("eu-west-1"), None);
        assert_eq!(facts("", "arn:aws:eks:eu-west-1:123:cluster/prod", ""), prod);
        assert_eq!(facts("", "prod.eu-west-1.eksctl.io", ""), prod);
        assert_eq!(facts("AB12.gr7.eu-west-1.eks.amazonaws.com", "mine", "token -i prod"), prod);
        assert_eq!(facts("proxy", "mine", "--region=eu-west-1 eks get-token --cluster-name prod"), prod);
        let gke = on(Platform::Gke, Some("prod"), Some("europe-west1"), Some("acme"));
        assert_eq!(facts("192.0.2.1", "gke_acme_europe-west1_prod", ""), gke);
        assert_eq!(facts("p-dns.hcp.westeurope.azmk8s.io", "prod", ""), on(Platform::Aks, Some("prod"), None, None));
        assert_eq!(facts("192.0.2.1", "eks-like", "login --cluster-name prod"), ClusterFacts::default());
    }

    #[test]
    fn the_server_shows_its_distribution() {
        let platform = |version, group| from_server(version, [group].into_iter()).platform;
        assert_eq!(platform("v1.30.4-eks-a737599", ""), Some(Platform::Eks));
        assert_eq!(platform("v1.30.5-gke.1014001", ""), Some(Platform::Gke));
        assert_eq!(platform("v1.30.1-aliyun.1", ""), Some(Platform::Ack));
        assert_eq!(platform("v1.31.1+k3s1", ""), Some(Platform::K3s));
        assert_eq!(platform("v1.31.1", "config.openshift.io"), Some(Platform::OpenShift));
        assert_eq!(platform("v1.31.1", "apps"), None);
    }

    #[test]
    fn a_cloud_outranks_the_kubeadm_that_it_builds_on() {
        let annotations = Labels::from_iter([("kubeadm.alpha.kubernetes.io/cri-socket", "")]);
        assert_eq!(from_node(&Labels::default(), &annotations), only(Some(Platform::Kubeadm)));
        let labels = Labels::from_iter([("ack.aliyun.com", "c123")]);
        assert_eq!(from_node(&labels, &annotations), on(Platform::Ack, Some("c123"), None, None));
    }
}
