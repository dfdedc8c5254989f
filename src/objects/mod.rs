//! What the rules know of Kubernetes objects, events and audit records: data, and what its fields mean by
//! themselves, such as a default or what a toleration matches.
//!
//! These are not k8s-openapi's types, which cannot tell a field that is absent from one that was not seen.

pub mod agent;
mod event;
pub mod hpa;
mod meta;
pub mod nodes;
mod outline;
mod pod;
pub mod policy;
mod workload;
mod write;
pub mod writers;

use std::any::Any;
use std::fmt::Debug;

use crate::base::ObjectRef;

pub use event::{Carrier, Disruption, Event, Message, Refusal, WorkloadMessage};
pub use meta::{Condition, Form, LAST_APPLIED, Meta, Owner, Target, group_of, is_custom};
pub use outline::Outline;
pub use pod::{
    Container, ContainerRole, ContainerStatus, Phase, Pod, PodSpec, PodTemplate, ResourceList, Resources, Stall,
};
pub use workload::{Applied, FieldOwner, Strategy, Workload, WorkloadStatus};
pub use write::{Caller, Outcome, Part, Requested, Verb, Write, service_account};

/// Something that the evidence stores by type and indexes by name.
pub trait Object: Any + Debug + Send + Sync {
    fn meta(&self) -> &Meta;

    fn meta_mut(&mut self) -> &mut Meta;

    fn boxed_copy(&self) -> Box<dyn Object>;

    /// What this object scales, if it is an autoscaler. It joins that object's family.
    fn target(&self) -> Option<&Target> {
        None
    }
}

impl dyn Object {
    pub fn downcast<T: Object>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref()
    }

    /// What it scales, or else its controller.
    pub fn parent(&self) -> Option<ObjectRef> {
        let meta = self.meta();
        self.target().map(|target| target.id(&meta.id)).or_else(|| meta.controller_id())
    }
}

impl Clone for Box<dyn Object> {
    fn clone(&self) -> Self {
        self.boxed_copy()
    }
}

/// Implements [`Object`] for a struct with a `meta` field and, for autoscalers, `target: Option<Target>`.
macro_rules! impl_object {
    ($type:ty $(, $target:ident)?) => {
        impl $crate::objects::Object for $type {
            fn meta(&self) -> &$crate::objects::Meta {
                &self.meta
            }

            fn meta_mut(&mut self) -> &mut $crate::objects::Meta {
                &mut self.meta
            }

            fn boxed_copy(&self) -> Box<dyn $crate::objects::Object> {
                Box::new(self.clone())
            }

            $(fn target(&self) -> Option<&$crate::objects::Target> {
                self.$target.as_ref()
            })?
        }
    };
}
pub(crate) use impl_object;

/// An object of which only the metadata matters, such as a Namespace or an operator's resource.
#[derive(Clone, Debug)]
pub struct Bare {
    pub meta: Meta,
}
impl_object!(Bare);
