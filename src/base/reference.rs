use std::fmt;

use serde::Serialize;

use super::{Kind, Text};

/// Which object. The namespace is `None` for cluster-scoped objects, and where the evidence does not show it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct ObjectRef {
    pub kind: Kind,
    pub namespace: Option<Text>,
    pub name: Text,
}

impl ObjectRef {
    pub fn new(kind: Kind, namespace: Option<&str>, name: &str) -> Self {
        let namespace = namespace.filter(|namespace| !namespace.is_empty() && !kind.is_cluster_scoped());
        Self { kind, namespace: namespace.map(Text::from), name: name.into() }
    }

    /// From `namespace/name` or a bare name, as logs print them.
    pub fn from_path(kind: Kind, path: &str) -> Self {
        match path.split_once('/') {
            Some((namespace, name)) => Self::new(kind, Some(namespace), name),
            None => Self::new(kind, None, path),
        }
    }

    /// Another object in the same namespace.
    pub fn sibling(&self, kind: Kind, name: &str) -> Self {
        Self::new(kind, self.namespace(), name)
    }

    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    /// `deploy/web`. For a command, use [`super::shell`], which quotes it.
    pub fn typed_name(&self) -> String {
        format!("{}/{}", self.kind.short(), self.name)
    }
}

/// `namespace/name`, or the name alone.
impl fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{namespace}/{}", self.name),
            None => f.write_str(&self.name),
        }
    }
}

/// Whether a namespace's name may hold this byte.
pub fn is_in_names(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')
}
