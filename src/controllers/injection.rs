//! Sidecars that well-known webhooks add to a pod, and that its template therefore does not show.

use crate::objects::PodTemplate;

struct Injector {
    container: &'static str,
    /// The annotation that turns it on, with its values, where by default the sidecar has no requests.
    bare_if: Option<(&'static str, &'static [&'static str])>,
    /// The annotations that give it requests.
    cpu: &'static str,
    memory: &'static str,
}

const INJECTORS: [Injector; 4] = [
    Injector {
        container: "istio-proxy",
        bare_if: None,
        cpu: "sidecar.istio.io/proxyCPU",
        memory: "sidecar.istio.io/proxyMemory",
    },
    Injector {
        container: "linkerd-proxy",
        bare_if: Some(("linkerd.io/inject", &["enabled", "ingress"])),
        cpu: "config.linkerd.io/proxy-cpu-request",
        memory: "config.linkerd.io/proxy-memory-request",
    },
    Injector {
        container: "daprd",
        bare_if: Some(("dapr.io/enabled", &["true"])),
        cpu: "dapr.io/sidecar-cpu-request",
        memory: "dapr.io/sidecar-memory-request",
    },
    Injector {
        container: "vault-agent",
        bare_if: None,
        cpu: "vault.hashicorp.com/agent-requests-cpu",
        memory: "vault.hashicorp.com/agent-requests-mem",
    },
];

impl Injector {
    fn annotation(&self, resource: &str) -> &'static str {
        if resource == "cpu" { self.cpu } else { self.memory }
    }
}

/// How the injector of a container is told its request.
pub fn request_annotation(container: &str, resource: &str) -> Option<&'static str> {
    INJECTORS.iter().find(|injector| injector.container == container).map(|injector| injector.annotation(resource))
}

/// A sidecar that the template asks for, and whose request it leaves to the injector's settings.
pub fn sidecar_without_request(template: &PodTemplate, resource: &str) -> Option<&'static str> {
    let annotation = |key| template.annotations.get(key);
    let is_bare = |injector: &&Injector| {
        injector.bare_if.is_some_and(|(key, values)| annotation(key).is_some_and(|value| values.contains(&value)))
            && annotation(injector.annotation(resource)).is_none()
    };
    INJECTORS.iter().find(is_bare).map(|injector| injector.container)
}
