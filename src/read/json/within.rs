//! Most of a document's bytes are in parts that no decoder reads. They are passed over, and stay unknown.

use crate::base::Kind;
use crate::base::tree::Value;
use crate::read::decode::meta::LAST_APPLIED;

#[derive(Clone, Copy)]
pub enum Within {
    Document,
    AuditRecord,
    /// A request or a response that is a patch or an HPA, or does not start with its kind.
    AuditBody,
    /// Further inside one, where a `kind` is that of some other object.
    BodyPart,
    /// A body of which only the identity and the count matter.
    CountedBody,
    FieldSet,
    /// A field set's `spec` or annotations, of whose fields only the presence matters.
    Fields,
}

impl Within {
    /// `None` for a value that is passed over.
    pub fn at(self, key: &str) -> Option<Self> {
        match (self, key) {
            (Self::Document | Self::AuditRecord, "requestObject" | "responseObject" | "request" | "response") => {
                Some(Self::AuditBody)
            }
            (Self::Document, "fieldsV1") | (Self::FieldSet, "f:metadata") => Some(Self::FieldSet),
            (Self::FieldSet, "f:spec" | "f:annotations") => Some(Self::Fields),
            (Self::FieldSet | Self::Fields, _)
            | (Self::AuditRecord, "groups" | "sourceIPs" | "authorization.k8s.io/reason") => None,
            (Self::AuditBody | Self::BodyPart, _) if is_never_read_in_body(key) => None,
            (Self::AuditBody, _) | (Self::CountedBody, "annotations") => Some(Self::BodyPart),
            (Self::CountedBody, _) if !bears_on_count(key) => None,
            _ => Some(self),
        }
    }

    /// What the rest of a map is, now that this entry has been seen.
    pub fn after(self, key: &str, value: &Value<'_>) -> Self {
        match (self, key, value) {
            (Self::Document, "auditID", _) => Self::AuditRecord,
            (Self::AuditBody, "kind", Value::Text(kind)) if is_counted(kind) => Self::CountedBody,
            _ => self,
        }
    }
}

fn is_counted(kind: &str) -> bool {
    kind == "Scale"
        || [Kind::Deployment, Kind::ReplicaSet, Kind::StatefulSet, Kind::Pod].iter().any(|k| k.as_str() == kind)
}

fn bears_on_count(key: &str) -> bool {
    matches!(
        key,
        "apiVersion"
            | "metadata"
            | "name"
            | "namespace"
            | "uid"
            | "resourceVersion"
            | "generation"
            | "spec"
            | "replicas"
    )
}

fn is_never_read_in_body(key: &str) -> bool {
    matches!(
        key,
        "managedFields"
            | "labels"
            | "ownerReferences"
            | "template"
            | "selector"
            | "strategy"
            | "containers"
            | "volumes"
            | "tolerations"
            | "containerStatuses"
            | LAST_APPLIED
    )
}
