//! Why a node does not take a pod, put into words.

use itertools::Itertools;

use crate::base::{Quantity, Requirement, Text, words};
use crate::controllers::nodes::fit::Misfit;
use crate::controllers::nodes::requests::PODS;
use crate::objects::nodes::{Obstacle, Program, Refusal};
use crate::report::Fix;

/// A word or two.
pub fn name(misfit: &Misfit<'_>) -> String {
    match misfit {
        Misfit::Resource { name, .. } => return (*name).to_owned(),
        Misfit::Selector(_) => "nodeSelector",
        Misfit::NodeAffinity(_) => "node affinity",
        Misfit::Volume { .. } => "volume",
        Misfit::Cordoned => "cordoned",
        Misfit::Unready => "NotReady",
        Misfit::Taint(_) => "taint",
        Misfit::HostPort(_) => "host port",
        Misfit::Affinity { .. } => "pod affinity",
        Misfit::AntiAffinity { .. } => "anti-affinity",
        Misfit::Spread { .. } => "topology spread",
    }
    .to_owned()
}

pub fn describe(misfit: &Misfit<'_>) -> String {
    match misfit {
        Misfit::Selector(requirement) => format!("its nodeSelector needs {requirement}"),
        Misfit::NodeAffinity(terms) => format!("its node affinity needs {}", terms.iter().format(" or ")),
        Misfit::Volume { claim, .. } => format!("the volume of claim {claim} is out of reach"),
        Misfit::Cordoned | Misfit::Unready => name(misfit),
        Misfit::Taint(taint) => format!("it does not tolerate {taint}"),
        Misfit::Resource { name: PODS, .. } => "no more pods are allowed there".to_owned(),
        Misfit::Resource { name, wanted, free } => {
            let amount = |milli: i64| Quantity::readable(name, milli.into());
            let left =
                if *free == 0 { "none is free".to_owned() } else { format!("at most {} is free", amount(*free)) };
            format!("it requests {} {name}, and {left}", amount(*wanted))
        }
        Misfit::HostPort(port) => format!("host port {port} is taken"),
        Misfit::Affinity { topology_key } => format!("no pod that it must be near is in the same {topology_key}"),
        Misfit::AntiAffinity { topology_key } => format!("a pod that it must avoid is in the same {topology_key}"),
        Misfit::Spread { topology_key } => format!("its spread over {topology_key} would exceed maxSkew"),
    }
}

pub fn fix(misfit: &Misfit<'_>) -> Fix {
    Fix::new(match misfit {
        Misfit::Selector(requirement) if is_of_platform(requirement) => {
            format!("Add nodes that have {requirement}. Drop that selector only if the pod's images run elsewhere too.")
        }
        Misfit::Selector(requirement) => {
            format!("Drop {requirement} from the pod's nodeSelector, or add nodes that have that label.")
        }
        Misfit::NodeAffinity(terms) if terms.iter().flat_map(|term| &term.labels.0).any(is_of_platform) => {
            "Add nodes that match the pod's node affinity, or loosen it, but keep the OS and architecture that its \
             images need."
                .to_owned()
        }
        Misfit::NodeAffinity(_) => "Loosen the pod's node affinity, or add nodes whose labels match it.".to_owned(),
        Misfit::Volume { claim, is_zonal: true } => {
            format!("Keep another node in the zone of claim {claim}, or move its data.")
        }
        Misfit::Volume { claim, .. } => {
            format!("The pod can run only where the volume of claim {claim} is: move the data.")
        }
        Misfit::Cordoned => "Uncordon the other nodes, if their maintenance is over.".to_owned(),
        Misfit::Unready => "Mend the nodes that are NotReady.".to_owned(),
        Misfit::Taint(taint) => format!("If the pod may run there, give it a toleration for {taint}."),
        Misfit::Resource { name, .. } => make_room(&[name]),
        Misfit::HostPort(port) => format!("Use a Service in place of host port {port}."),
        Misfit::Affinity { .. } => "Make the pod's affinity preferred, not required.".to_owned(),
        Misfit::AntiAffinity { .. } => {
            "If the pods may share a place at times, make the anti-affinity preferred, not required.".to_owned()
        }
        Misfit::Spread { .. } => "Raise the spread's maxSkew, or set whenUnsatisfiable: ScheduleAnyway.".to_owned(),
    })
}

/// The kubelet sets these labels from the machine, and an image built for another does not start.
fn is_of_platform(requirement: &Requirement) -> bool {
    matches!(requirement.key.trim_start_matches("beta."), "kubernetes.io/arch" | "kubernetes.io/os")
}

fn make_room(resources: &[&str]) -> String {
    let requested = resources.iter().filter(|name| **name != PODS).collect_vec();
    let what = match requested.len() {
        0 if !resources.is_empty() => return "Raise the nodes' limit on pods (maxPods).".to_owned(),
        0 => "requests".to_owned(),
        _ if requested.iter().all(|name| Quantity::counts_devices(name)) => {
            let devices = words::list(requested);
            return format!("Use nodes that have enough {devices}. They offer none until its device plugin runs.");
        }
        1 => format!("{} request", requested[0]),
        _ => format!("{} requests", words::list(requested)),
    };
    format!("Lower the pod's {what}, or use nodes that have more.")
}

/// Like [`name`], where there are only the autoscaler's words to go by.
pub fn refusal_name(refusal: &Refusal) -> Option<String> {
    let name = match refusal.obstacle {
        Obstacle::Labels => "nodeSelector or affinity",
        Obstacle::Taint => "taint",
        Obstacle::VolumeZone => "volume",
        Obstacle::InstanceType => "no instance type both suits it and is on offer",
        Obstacle::Size if refusal.lacking.is_empty() => "requests",
        Obstacle::Size => return Some(words::list(&refusal.lacking)),
        Obstacle::Claim => "volume claim",
        Obstacle::Other | Obstacle::Unexplained => return None,
    };
    Some(name.to_owned())
}

pub fn refusal_fix(refusal: &Refusal, by: Program, may_be_empty: bool) -> Fix {
    let group = by.group_noun();
    // cluster-autoscaler imagines the nodes of an empty group from its tags.
    let declare = |what| {
        if by == Program::ClusterAutoscaler && may_be_empty {
            format!(" An empty group must declare {what} in its tags or template.")
        } else {
            String::new()
        }
    };
    Fix::new(match refusal.obstacle {
        Obstacle::Labels => {
            format!("Change the pod's nodeSelector or affinity, or give a {group} those labels.{}", declare("them"))
        }
        Obstacle::Taint => {
            format!("If the pod may run there, give it a toleration. Or add a {group} that is meant for it.")
        }
        Obstacle::VolumeZone => format!("Add a {group} in the zone of the pod's volume.{}", declare("its zone")),
        Obstacle::InstanceType => "Allow more instance types, zones or capacity types. The pod's selectors, requests \
            and volumes narrow the choice, and so does a shortage at the cloud."
            .to_owned(),
        Obstacle::Size => {
            make_room(&refusal.lacking.iter().map(Text::as_str).collect_vec()) + &declare("its resources")
        }
        Obstacle::Claim => {
            "Mend the pod's PersistentVolumeClaim: no node helps until it exists and is bound.".to_owned()
        }
        Obstacle::Other | Obstacle::Unexplained => {
            format!("Change the pod, or add a {group} that suits it.{}", declare("its labels and resources"))
        }
    })
}
