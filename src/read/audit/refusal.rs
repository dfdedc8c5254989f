//! A pod that the API server would not let its controller create. The controller's event says the same, but expires.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::request::Request;
use super::{caller, request_of};
use crate::base::tree::Cursor;
use crate::base::{Kind, Moment, ObjectRef};
use crate::evidence::maker_of_pod;
use crate::objects::{Carrier, Part, Verb};
use crate::read::messages::Said;

pub struct PodRefusal<'a> {
    /// Or the start of it, which the API server would have completed.
    pub pod: &'a str,
    pub text: &'a str,
    owner: ObjectRef,
}

impl<'a> PodRefusal<'a> {
    /// What a record that is still unparsed is searched for.
    pub const STATUS: &'static str = "Failure";

    pub fn of(record: Cursor<'a>) -> Option<Self> {
        let request = Some(request_of(record)).filter(creates_pod)?;
        let field = |path| record.path(path).text();
        field("responseStatus.status").or_else(|| field("responseObject.status")).filter(|it| *it == Self::STATUS)?;
        // A conflict is no refusal, and a namespace that is being deleted takes its workloads along.
        field("responseStatus.code").filter(|code| matches!(*code, "400" | "403" | "422" | "500"))?;
        let text = field("responseStatus.message").or_else(|| field("responseObject.message"));
        let text = text.filter(|text| !text.contains("being terminated"))?;
        let controller = caller::controller(field("user.username")?, field("userAgent").unwrap_or_default())?;
        let kind = Kind::of_controller(controller).filter(Kind::is_scalable)?;
        let named = || text.strip_prefix("pods \"")?.split('"').next();
        let pod = field("requestObject.metadata.generateName").or(request.name).or_else(named)?;
        Some(Self { pod, text, owner: ObjectRef::new(kind, request.namespace, maker_of_pod(pod)?) })
    }

    pub(super) fn said(self, time: Moment) -> Said<'a> {
        Said::once(self.owner, "FailedCreate", self.text, Some(time), Carrier::AuditLog)
    }
}

/// Whether a record that is still unparsed may hold one.
pub fn may_be_refusal(request: &Request<'_>, record: &[u8]) -> bool {
    static FAILED: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(PodRefusal::STATUS));
    creates_pod(request) && FAILED.find(record).is_some()
}

fn creates_pod(request: &Request<'_>) -> bool {
    request.resource == "pods" && (request.writing_verb(), request.part()) == (Some(Verb::Create), Some(Part::Main))
}
