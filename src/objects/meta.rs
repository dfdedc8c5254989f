//! What every object has.

use super::Outline;
use crate::base::{Kind, Known, Labels, Moment, ObjectRef, Origin, Text};

/// The annotation that holds a whole manifest, with any secrets in it.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// How an object was seen, from the least to the most trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    /// What someone means to apply. It may never have reached a cluster.
    Manifest,
    /// A row of `kubectl get`.
    Row,
    /// The text of `kubectl describe`.
    Described,
    /// The whole object, from a cluster.
    Observed,
}

#[derive(Clone, Debug)]
pub struct Meta {
    pub id: ObjectRef,
    pub form: Form,
    pub origin: Origin,
    /// Empty where unknown.
    pub api_version: Text,
    pub uid: Option<Text>,
    pub resource_version: Option<u64>,
    pub generation: Option<i64>,
    pub created: Option<Moment>,
    /// `deletionTimestamp`.
    pub deleted: Option<Moment>,
    pub labels: Labels,
    /// Without `last-applied-configuration`, which is large and may hold secrets.
    pub annotations: Labels,
    /// The owner reference that has `controller: true`.
    pub controller: Known<Owner>,
    /// Not kept for what controllers make in bulk, such as observed pods and nodes.
    pub outline: Option<Outline>,
}

impl Meta {
    pub fn is_manifest(&self) -> bool {
        self.form == Form::Manifest
    }

    pub fn api_group(&self) -> &str {
        group_of(&self.api_version)
    }

    /// Whether it is only a part of its controller, as a ReplicaSet is of a Deployment.
    pub fn is_part(&self) -> bool {
        self.controller.get().is_some_and(|owner| self.id.kind.is_part_of(&owner.kind))
    }

    pub fn controller_id(&self) -> Option<ObjectRef> {
        self.controller.get().map(|owner| self.id.sibling(owner.kind.clone(), &owner.name))
    }

    /// Points at one field, such as `spec.template.spec.containers.0.resources`, or at the nearest that exists.
    pub fn cite(&self, path: &str) -> Origin {
        self.outline
            .as_ref()
            .and_then(|outline| outline.cite(&self.origin, path))
            .unwrap_or_else(|| self.origin.clone())
    }

    /// A line of this object, or its first where that is not known.
    pub fn cite_line(&self, line: Option<u64>, excerpt: &str) -> Origin {
        Origin::new(&self.origin.source, line.or(self.origin.line), excerpt)
    }
}

pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owner {
    pub kind: Kind,
    pub name: Text,
    pub api_version: Text,
    pub uid: Option<Text>,
}

/// A `scaleTargetRef`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub api_version: Known<Text>,
    pub kind: Kind,
    pub name: Text,
}

impl Target {
    /// A target lives in its autoscaler's namespace.
    pub fn id(&self, autoscaler: &ObjectRef) -> ObjectRef {
        autoscaler.sibling(self.kind.clone(), &self.name)
    }

    pub fn api_group(&self) -> Known<&str> {
        match &self.api_version {
            Known::Is(version) => Known::Is(group_of(version)),
            Known::Absent => Known::Absent,
            Known::Unknown => Known::Unknown,
        }
    }
}

/// One of `status.conditions`. Texts that are not shown are empty.
#[derive(Clone, Debug)]
pub struct Condition {
    pub name: Text,
    /// `None` for `Unknown`.
    pub holds: Option<bool>,
    pub reason: Text,
    pub message: Text,
    /// `lastTransitionTime`.
    pub since: Option<Moment>,
    /// `lastUpdateTime` or `lastProbeTime`.
    pub updated: Option<Moment>,
    pub line: Option<u64>,
}

impl Condition {
    pub fn named<'a>(conditions: &'a [Self], name: &str) -> Option<&'a Self> {
        conditions.iter().find(|condition| condition.name == name)
    }

    pub fn cite(&self, object: &Meta) -> Origin {
        let status = self.holds.map_or("Unknown", |holds| if holds { "True" } else { "False" });
        let excerpt = format!("{}={status} {} {}", self.name, self.reason, self.message);
        object.cite_line(self.line, excerpt.trim_end())
    }
}

/// The group of a custom resource has a dot.
pub fn is_custom(api_version: &str) -> bool {
    group_of(api_version).contains('.')
}
