//! What a request asks for, as its verb and URI tell.

use std::borrow::Cow;

use crate::base::Kind;
use crate::objects::{Part, Verb};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Request<'a> {
    pub verb: &'a str,
    /// Empty for the core group.
    pub group: &'a str,
    pub namespace: Option<&'a str>,
    pub resource: &'a str,
    pub name: Option<&'a str>,
    pub subresource: Option<&'a str>,
    pub query: &'a str,
}

impl<'a> Request<'a> {
    pub fn new(verb: &'a str, uri: &'a str) -> Self {
        let (path, query) = memchr::memchr(b'?', uri.as_bytes()).map_or((uri, ""), |at| (&uri[..at], &uri[at + 1..]));
        let mut steps = Steps(path);
        let group = if steps.skip_if("api") {
            ""
        } else if steps.skip_if("apis") {
            steps.next().unwrap_or_default()
        } else {
            return Self { verb, query, ..Self::default() };
        };
        if !steps.skip_if("v1") {
            steps.next();
        }
        let namespace = steps.skip_if("namespaces").then(|| steps.next()).flatten();
        let (resource, name, subresource) = (steps.next().unwrap_or_default(), steps.next(), steps.next());
        Self { verb, group, namespace, resource, name, subresource, query }
    }

    pub fn parameter(&self, name: &str) -> Option<Cow<'a, str>> {
        form_urlencoded::parse(self.query.as_bytes()).find_map(|(key, value)| (key == name).then_some(value))
    }

    /// The legacy format may give HTTP's methods.
    pub fn writing_verb(&self) -> Option<Verb> {
        match self.verb {
            "create" | "POST" => Some(Verb::Create),
            "update" | "PUT" => Some(Verb::Update),
            "patch" | "PATCH" => Some(Verb::Patch),
            "delete" | "DELETE" => Some(Verb::Delete),
            _ => None,
        }
    }

    pub fn part(&self) -> Option<Part> {
        match self.subresource {
            None => Some(Part::Main),
            Some("scale") => Some(Part::Scale),
            Some("status") => Some(Part::Status),
            Some("eviction") => Some(Part::Eviction),
            Some(_) => None,
        }
    }

    /// Whether some such request is kept. Its caller and its bodies decide the rest.
    pub fn may_matter(&self) -> bool {
        let (Some(verb), Some(part)) = (self.writing_verb(), self.part()) else { return false };
        match (self.resource, part) {
            ("pods", Part::Main) => verb == Verb::Delete,
            (_, Part::Scale | Part::Eviction)
            | ("replicasets", Part::Main)
            | (
                "deployments"
                | "statefulsets"
                | "replicationcontrollers"
                | "rollouts"
                | "deploymentconfigs"
                | "horizontalpodautoscalers",
                _,
            ) => true,
            (_, Part::Main) => self.group.contains('.') && !self.group.ends_with(".k8s.io"),
            (_, Part::Status) => false,
        }
    }

    pub fn kind(&self) -> Kind {
        Kind::from_resource(self.resource)
    }
}

/// What is left of a path. Every write in a log comes through here, and `split` takes three times as long.
struct Steps<'a>(&'a str);

impl<'a> Steps<'a> {
    fn skip_if(&mut self, step: &str) -> bool {
        let rest = self.0.strip_prefix('/').and_then(|rest| rest.strip_prefix(step));
        rest.filter(|rest| rest.is_empty() || rest.starts_with('/')).inspect(|rest| self.0 = rest).is_some()
    }

    fn next(&mut self) -> Option<&'a str> {
        let rest = self.0.strip_prefix('/')?;
        let step;
        (step, self.0) = rest.split_at(rest.bytes().position(|byte| byte == b'/').unwrap_or(rest.len()));
        Some(step).filter(|step| !step.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_uri_names_the_object() {
        let scale = Request::new("patch", "/apis/apps/v1/namespaces/shop/deployments/web/scale?dryRun=All&x=1");
        assert_eq!((scale.namespace, scale.name, scale.part()), (Some("shop"), Some("web"), Some(Part::Scale)));
        assert_eq!((scale.parameter("dryRun"), scale.parameter("dry")), (Some("All".into()), None));
        let node = Request::new("patch", "/api/v1/nodes/a/status");
        assert_eq!((node.namespace, node.resource, node.name), (None, "nodes", Some("a")));
    }

    #[test]
    fn only_writes_that_bear_on_counts_matter() {
        for (verb, uri, matters) in [
            ("update", "/apis/example.com/v1/namespaces/a/widgets/w/scale", true),
            ("get", "/apis/apps/v1/namespaces/a/deployments/w/scale", false),
            ("create", "/api/v1/namespaces/a/pods/p/eviction", true),
            ("create", "/api/v1/namespaces/a/pods", false),
            ("update", "/apis/apps/v1/namespaces/a/replicasets/r/status", false),
            ("update", "/apis/coordination.k8s.io/v1/namespaces/a/leases/l", false),
            ("patch", "/apis/cluster.x-k8s.io/v1/namespaces/a/machinesets/m", true),
        ] {
            assert_eq!(Request::new(verb, uri).may_matter(), matters, "{verb} {uri}");
        }
    }

    #[test]
    fn the_status_of_every_kind_with_a_count_matters() {
        use crate::base::Kind;
        for kind in Kind::NAMED.iter().filter(|kind| kind.is_scalable() && **kind != Kind::ReplicaSet) {
            let uri = format!("/apis/apps/v1/namespaces/a/{}/w/status", kind.plural().unwrap());
            assert!(Request::new("update", &uri).may_matter(), "{kind}");
        }
    }
}
