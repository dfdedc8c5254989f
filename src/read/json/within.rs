//! Most of a document's bytes are in parts that no decoder reads. They are passed over, and stay unknown.

use crate::objects::LAST_APPLIED;

#[derive(Clone, Copy)]
pub enum Within {
    Document,
    AuditRecord,
    AuditBody,
    /// A response in Google's entry, which shows a patch's field manager nowhere else.
    GoogleResponse,
    FieldSet,
    /// A field set's `spec` or annotations, of whose fields only the presence matters.
    Fields,
}

impl Within {
    /// `None` for a value that is passed over.
    pub fn at(self, key: &str) -> Option<Self> {
        match (self, key) {
            (Self::Document | Self::AuditRecord, "requestObject" | "responseObject" | "request") => {
                Some(Self::AuditBody)
            }
            (Self::Document, "response") => Some(Self::GoogleResponse),
            (Self::GoogleResponse, "managedFields") => Some(Self::Document),
            (Self::Document, "fieldsV1") | (Self::FieldSet, "f:metadata") => Some(Self::FieldSet),
            (Self::FieldSet, "f:spec" | "f:annotations") => Some(Self::Fields),
            (Self::FieldSet | Self::Fields, _)
            | (Self::AuditRecord, "groups" | "sourceIPs" | "authorization.k8s.io/reason") => None,
            (Self::AuditBody | Self::GoogleResponse, _) if is_never_read_in_body(key) => None,
            _ => Some(self),
        }
    }

    /// What the rest of a map is, now that this key has been seen.
    pub fn after(self, key: &str) -> Self {
        if matches!((self, key), (Self::Document, "auditID")) { Self::AuditRecord } else { self }
    }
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
