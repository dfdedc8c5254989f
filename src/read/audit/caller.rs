//! Who made a request.

use std::sync::{Arc, Mutex};

use foldhash::HashSet;

use super::request::Request;
use super::shapes;
use crate::base::Text;
use crate::base::tree::Cursor;
use crate::objects::Caller;
use crate::objects::agent::{is_controller_manager, is_kubectl};
use crate::objects::service_account;
use crate::read::decode::meta::text;
use crate::read::lock;

/// A few callers make most requests, so each is kept once.
#[derive(Default)]
pub struct Callers(Mutex<HashSet<Arc<Caller>>>);

impl Callers {
    pub fn of(&self, record: Cursor<'_>, request: &Request<'_>) -> Arc<Caller> {
        let (caller, mut known) = (decode(record, request), lock(&self.0));
        known.get(&caller).cloned().unwrap_or_else(|| {
            let caller = Arc::new(caller);
            known.insert(caller.clone());
            caller
        })
    }
}

fn decode(record: Cursor<'_>, request: &Request<'_>) -> Caller {
    let user = record.at("user");
    // Elastic turns the dots in keys into underscores.
    let extra = |key: &str| {
        let is_key = |name: &str| name.bytes().map(|byte| if byte == b'_' { b'.' } else { byte }).eq(key.bytes());
        user.at("extra").entries().find(|(name, _)| is_key(name)).and_then(|(_, values)| values.items().find_map(text))
    };
    let name = text(user.at("username")).unwrap_or_default();
    let user_agent = text(record.at("userAgent"));
    // Without a URI, and before 1.19, only its body tells `kubectl apply` from `kubectl patch`.
    let is_apply = request.verb == "patch"
        && user_agent.as_deref().is_some_and(is_kubectl)
        && shapes::records_last_applied(record.at("requestObject"));
    Caller {
        impersonated: text(record.path("impersonatedUser.username")),
        person: extra("arn")
            .filter(|arn| *arn != name)
            .or_else(|| extra("sessionName").filter(|s| !name.contains(&**s))),
        field_manager: request
            .parameter("fieldManager")
            .map(Text::from)
            .or_else(|| is_apply.then(|| "kubectl-client-side-apply".into())),
        pod: extra("authentication.kubernetes.io/pod-name"),
        user: name,
        user_agent,
    }
}

/// Whether deleting pods is part of this caller's ordinary work, so that a deletion is an effect and not a cause.
pub fn tends_pods(user: &str, agent: &str) -> bool {
    const CONTROLLERS: [&str; 9] = [
        "replicaset-controller",
        "replication-controller",
        "statefulset-controller",
        "daemon-set-controller",
        "job-controller",
        "cronjob-controller",
        "namespace-controller",
        "generic-garbage-collector",
        "pod-garbage-collector",
    ];
    user.starts_with("system:node:")
        || agent.starts_with("kubelet/")
        || controller(user, agent).is_some_and(|name| CONTROLLERS.contains(&name))
}

/// Which part of kube-controller-manager this is. Where all share one user, the end of the user agent tells them apart.
pub fn controller<'a>(user: &'a str, agent: &'a str) -> Option<&'a str> {
    let is_shared = is_controller_manager(user, agent);
    let own = service_account(user).filter(|(namespace, _)| *namespace == "kube-system").map(|(_, name)| name);
    own.or_else(|| agent.rsplit(['/', ':']).next().filter(|_| is_shared))
}
