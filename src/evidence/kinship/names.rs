//! The names that controllers generate.

use crate::base;
use crate::base::{Kind, ObjectRef};

/// Of the random ending of a pod's name.
pub const RANDOM_LENGTH: usize = 5;
/// The API server shortens what comes before that ending, to fit this.
const LONGEST_NAME: usize = 63;

/// What an HPA is taken to scale where only its name was seen.
pub const HPA_NAMESAKES: [Kind; 2] = [Kind::Deployment, Kind::StatefulSet];
/// The kinds that add a random ending to their name, for a pod.
pub const POD_MAKERS: [Kind; 4] = [Kind::ReplicaSet, Kind::ReplicationController, Kind::DaemonSet, Kind::Job];

/// Whether a workload could have given a pod its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    Fits,
    /// It is the start of such a name, as a message that was cut off leaves it; or the kind's names are not known.
    MayFit,
    Foreign,
}

impl Naming {
    pub fn of(pod: &str, owner: &ObjectRef) -> Self {
        let stem = format!("{}-", owner.name);
        if !owner.kind.is_scalable() || stem.starts_with(pod) {
            return Self::MayFit;
        }
        if pod.len() >= LONGEST_NAME {
            let is_alike = pod.bytes().zip(stem.bytes()).take(LONGEST_NAME - RANDOM_LENGTH).all(|(a, b)| a == b);
            return if is_alike { Self::Fits } else { Self::Foreign };
        }
        let Some(added) = pod.strip_prefix(&stem) else { return Self::Foreign };
        let makes_sets = Kind::SET_MAKERS.contains(&owner.kind);
        let ending = match (&owner.kind, added.split_once('-')) {
            (Kind::StatefulSet, _) if is_number(added) => return Self::Fits,
            (kind, None) if (makes_sets || *kind == Kind::DeploymentConfig) && is_generated(added) => {
                return Self::MayFit;
            }
            (_, Some((hash, ending))) if makes_sets && is_template_hash(hash) => ending,
            (Kind::DeploymentConfig, Some((version, ending))) if is_number(version) => ending,
            (Kind::ReplicaSet | Kind::ReplicationController, None) => added,
            _ => return Self::Foreign,
        };
        match ending.len() {
            _ if ending.contains('-') => Self::Foreign,
            RANDOM_LENGTH => Self::Fits,
            ..RANDOM_LENGTH => Self::MayFit,
            _ => Self::Foreign,
        }
    }
}

/// The name of the Deployment or Rollout that would have given a ReplicaSet this one.
pub fn maker_of_set(name: &str) -> Option<&str> {
    name.rsplit_once('-').filter(|(_, hash)| is_template_hash(hash)).map(|(maker, _)| maker)
}

/// The name of the controller that gave a pod this name, or this `generateName`. A name that was shortened has lost it.
pub fn maker_of_pod(name: &str) -> Option<&str> {
    base::stem(name).filter(|_| name.ends_with('-') || name.len() < LONGEST_NAME)
}

/// All that may have generated this name, the nearest first.
pub fn makers(id: &ObjectRef) -> Vec<ObjectRef> {
    let (parent, set) = match id.kind {
        Kind::ReplicaSet => (None, Some(id.name.as_str())),
        Kind::Pod | Kind::PodMetrics => (base::stem(&id.name), base::stem(&id.name)),
        _ => (None, None),
    };
    let is_numbered = id.name.rsplit_once('-').is_some_and(|(_, end)| is_ordinal(end));
    let others = POD_MAKERS.into_iter().filter(|_| !is_numbered);
    let of_pod = [Kind::StatefulSet].into_iter().chain(others).map(|kind| (kind, parent));
    let of_set = Kind::SET_MAKERS.map(|kind| (kind, set.and_then(maker_of_set)));
    of_pod.chain(of_set).filter_map(|(kind, name)| Some(id.sibling(kind, name?))).collect()
}

fn is_number(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A `pod-template-hash`. Eight digits are rather a CronJob's minute, or a date.
fn is_template_hash(suffix: &str) -> bool {
    let shortest = if is_number(suffix) { 9 } else { 6 };
    (shortest..=10).contains(&suffix.len()) && is_generated(suffix)
}

/// Kubernetes generates names without vowels, so that they spell no words.
pub fn is_generated(suffix: &str) -> bool {
    suffix.bytes().all(|byte| byte.is_ascii_digit() || b"bcdfghjklmnpqrstvwxz".contains(&byte))
}

/// Whether the end of a pod's name is a StatefulSet's number. Five digits may as well be random.
pub fn is_ordinal(end: &str) -> bool {
    is_number(end) && end.len() < RANDOM_LENGTH
}

pub fn is_random(end: &str) -> bool {
    end.len() == RANDOM_LENGTH && is_generated(end)
}

#[cfg(test)]
mod tests {
    use super::Naming::{Fits, Foreign, MayFit};
    use super::*;

    #[test]
    fn each_kind_names_its_pods_in_its_own_way() {
        for (kind, pod, naming) in [
            (Kind::Deployment, "web-5d9c7b6f4d-x4mtq", Fits),
            (Kind::Deployment, "web-5d9c7b6f4d-x4", MayFit),
            (Kind::Deployment, "web-5d9", MayFit),
            (Kind::Deployment, "we", MayFit),
            (Kind::Deployment, "web-migrate-x4mtq", Foreign),
            (Kind::Deployment, "web-28519340-x4mtq", Foreign),
            (Kind::Deployment, "web-canary-5d9c7b6f4d-x4mtq", Foreign),
            (Kind::StatefulSet, "web-12", Fits),
            (Kind::StatefulSet, "web-backup-0", Foreign),
            (Kind::ReplicationController, "web-x4mtq", Fits),
            (Kind::ReplicationController, "web-db-x4mtq", Foreign),
            (Kind::DeploymentConfig, "web-3-x4mtq", Fits),
            (Kind::DeploymentConfig, "web-3-deploy", Foreign),
            (Kind::new("Widget"), "anything", MayFit),
        ] {
            assert_eq!(Naming::of(pod, &ObjectRef::new(kind, None, "web")), naming, "{pod}");
        }
    }

    #[test]
    fn a_long_name_loses_its_middle() {
        let owner = ObjectRef::new(Kind::Deployment, None, &"w".repeat(60));
        assert_eq!(["w", "v"].map(|letter| Naming::of(&(letter.repeat(58) + "x4mtq"), &owner)), [Fits, Foreign]);
    }
}
