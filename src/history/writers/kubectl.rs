//! kubectl's verbs, told apart by the field manager that each has set since 1.19.

use super::{
    KUBECTL, KUBECTL_APPLY, KUBECTL_CREATE, KUBECTL_EDIT, KUBECTL_PATCH, KUBECTL_REPLACE, KUBECTL_SCALE,
    KUBECTL_SERVER_SIDE, OC, OC_APPLY, OC_SCALE, Writer,
};
use crate::history::Cause;
use crate::objects::agent::{is_kubectl, program_of};
use crate::objects::{Part, Verb, Write};

pub fn is_manager(name: &str) -> bool {
    is_kubectl(name) || name.starts_with("kubectl-")
}

pub fn of_write(write: &Write) -> &'static Writer {
    let manager = write.caller.field_manager.as_deref();
    // Only a server-side apply names plain `kubectl` in the request.
    let is_apply = write.verb == Verb::Apply || write.verb == Verb::Patch && manager == Some("kubectl");
    let verb = match (of_manager(manager.unwrap_or_default(), write.part == Part::Scale, is_apply), write.verb) {
        (any, Verb::Update) if *any == KUBECTL => &KUBECTL_REPLACE,
        (verb, _) => verb,
    };
    if write.caller.user_agent.as_deref().map(program_of) == Some("oc") { in_oc(verb) } else { verb }
}

pub fn of_manager(name: &str, is_scale: bool, is_apply: bool) -> &'static Writer {
    let verb = match name {
        "kubectl-client-side-apply" | "kubectl-last-applied" => &KUBECTL_APPLY,
        "kubectl-replace" => &KUBECTL_REPLACE,
        "kubectl-create" => &KUBECTL_CREATE,
        "kubectl-edit" => &KUBECTL_EDIT,
        "kubectl-patch" => &KUBECTL_PATCH,
        _ if is_scale => &KUBECTL_SCALE,
        _ if is_apply => &KUBECTL_SERVER_SIDE,
        _ => &KUBECTL,
    };
    if name == "oc" { in_oc(verb) } else { verb }
}

fn in_oc(verb: &Writer) -> &'static Writer {
    match verb.cause {
        Cause::Apply => &OC_APPLY,
        _ if *verb == KUBECTL_SCALE => &OC_SCALE,
        _ => &OC,
    }
}
