//! One thing to ask of the API server.

use std::fmt;

use kube::Resource as _;
use kube::api::{DynamicObject, GetParams, ListParams, LogParams};

use super::Resource;
use super::api::Failure;
use crate::base::{Kind, LIVE, Source, Text, is_in_names};
use crate::objects::nodes::Installation;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Request {
    pub resource: Resource,
    /// `None` for every namespace, and for cluster-scoped resources.
    pub namespace: Option<Text>,
    pub part: Part,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    All,
    /// With a label selector.
    Labelled(String),
    /// With a field selector.
    Where(String),
    Named(Text),
    /// Of an APIService that may not be read: whether its API answers, which anyone may ask.
    Health {
        group: String,
        version: String,
    },
    Log {
        pod: Text,
        container: Text,
        source: Source,
    },
}

impl Request {
    pub fn new(resource: &Resource, namespace: Option<&str>, part: Part) -> Self {
        let namespace = namespace.filter(|_| resource.is_namespaced).map(Text::from);
        Self { resource: resource.clone(), namespace, part }
    }

    pub fn autoscaler_log(pods: &Resource, pod: &Installation) -> Self {
        let (id, container) = (&pod.meta.id, pod.container.clone());
        Self::new(pods, id.namespace(), Part::Log { pod: id.name.clone(), container, source: Source::AutoscalerLog })
    }

    pub fn source(&self) -> Source {
        match (&self.part, &self.resource.kind) {
            (Part::Log { source, .. }, _) => *source,
            // These are asked for only to learn of something else.
            (_, Kind::ApiService) => Source::Metrics,
            (_, Kind::ConfigMap) => Source::AutoscalerStatus,
            (_, kind) => Source::of_kind(kind),
        }
    }

    /// What is asked for, wherever: `pods`, `deploy/web`.
    pub fn what(&self) -> String {
        match &self.part {
            Part::Named(name) => format!("{}/{name}", self.resource.kind.short()),
            Part::Health { group, .. } => group.clone(),
            Part::Log { pod, .. } => format!("the log of {pod}"),
            _ if self.resource.kind == Kind::PodMetrics => "pod metrics".to_owned(),
            _ => self.resource.plural.clone(),
        }
    }

    /// The name that its evidence is cited by.
    pub fn origin(&self) -> String {
        format!("{self}{LIVE}")
    }

    pub fn page_url(&self, size: u32, continue_token: Option<String>) -> Result<String, Failure> {
        let mut params = ListParams { limit: Some(size), continue_token, ..ListParams::default() };
        match &self.part {
            Part::Labelled(selector) => params.label_selector = Some(selector.clone()),
            Part::Where(selector) => params.field_selector = Some(selector.clone()),
            _ => {}
        }
        self.url(|collection| collection.list(&params))
    }

    pub fn object_url(&self, name: &str) -> Result<String, Failure> {
        self.url(|collection| collection.get(name, &GetParams::default()))
    }

    pub fn log_url(&self, pod: &str, params: &LogParams) -> Result<String, Failure> {
        self.url(|collection| collection.logs(pod, params))
    }

    /// Names come from labels and logs as well as from the user. kube checks an object's, but not its namespace.
    fn url(
        &self,
        build: impl FnOnce(kube::core::Request) -> Result<http::Request<Vec<u8>>, kube::core::request::Error>,
    ) -> Result<String, Failure> {
        self.namespace.as_deref().map(check_namespace).transpose()?;
        let collection = DynamicObject::url_path(&self.resource.api_resource(), self.namespace.as_deref());
        let request = build(kube::core::Request::new(collection));
        request.map(|request| request.uri().to_string()).map_err(|error| Failure::NoAnswer(error.to_string()))
    }
}

pub fn check_namespace(name: &str) -> Result<(), Failure> {
    if name.is_empty() || !name.bytes().all(is_in_names) {
        return Err(Failure::NoAnswer(format!("{name:?} cannot be the name of a namespace")));
    }
    Ok(())
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.what())?;
        self.namespace.iter().try_for_each(|namespace| write!(f, " in {namespace}"))
    }
}
