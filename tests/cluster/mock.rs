//! An API server that serves given objects, records what it is asked, and misbehaves on demand.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

/// Group, version, plural and kind.
const RESOURCES: [(&str, &str, &str, &str); 14] = [
    ("", "v1", "pods", "Pod"),
    ("", "v1", "events", "Event"),
    ("", "v1", "nodes", "Node"),
    ("", "v1", "secrets", "Secret"),
    ("", "v1", "configmaps", "ConfigMap"),
    ("", "v1", "namespaces", "Namespace"),
    ("apps", "v1", "deployments", "Deployment"),
    ("apps", "v1", "replicasets", "ReplicaSet"),
    ("autoscaling", "v2", "horizontalpodautoscalers", "HorizontalPodAutoscaler"),
    ("policy", "v1", "poddisruptionbudgets", "PodDisruptionBudget"),
    ("apiregistration.k8s.io", "v1", "apiservices", "APIService"),
    ("metrics.k8s.io", "v1beta1", "pods", "PodMetrics"),
    ("argoproj.io", "v1alpha1", "applications", "Application"),
    ("kustomize.toolkit.fluxcd.io", "v1", "kustomizations", "Kustomization"),
];

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With its query, decoded.
    pub url: String,
    headers: Vec<String>,
}

impl Request {
    pub fn path(&self) -> &str {
        self.url.split('?').next().unwrap()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }
}

pub enum Reply {
    Json(Value),
    Text(String),
    Status(u16),
    /// A 500 with this message.
    Fault(&'static str),
    Silence,
    HangUp,
}

type Override = dyn Fn(&Request) -> Option<Reply> + Send + Sync;

pub struct Mock {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Mock {
    pub fn serving(objects: Vec<Value>) -> Self {
        Self::with(objects, |_| None)
    }

    /// `first` answers the requests that it wants to.
    pub fn with(objects: Vec<Value>, first: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = mock.requests.clone();
        let answer: Arc<Override> = Arc::new(move |request| {
            requests.lock().unwrap().push(request.clone());
            first(request).or_else(|| discovery(request.path())).or_else(|| stored(&objects, request))
        });
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let answer = answer.clone();
                thread::spawn(move || converse(&stream, &*answer));
            }
        });
        mock
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn asked_for(&self, part: &str) -> usize {
        self.requests().iter().filter(|request| request.url.contains(part)).count()
    }
}

fn converse(mut stream: &TcpStream, answer: &Override) -> Option<()> {
    let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
    loop {
        let start = lines.next()?;
        let (method, rest) = start.split_once(' ')?;
        let url = percent_decode_str(&rest.split(' ').next()?.replace('+', " ")).decode_utf8_lossy().into_owned();
        let headers = lines.by_ref().take_while(|line| !line.is_empty()).collect();
        let reply = answer(&Request { method: method.to_owned(), url, headers });
        if method == "CONNECT" {
            // As a proxy, it tunnels to itself.
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").ok()?;
            continue;
        }
        let (code, body) = match reply.unwrap_or(Reply::Status(404)) {
            Reply::Json(value) => (200, value.to_string()),
            Reply::Text(text) => (200, text),
            Reply::Status(code) => {
                (code, json!({"kind": "Status", "code": code, "message": "the mock says no"}).to_string())
            }
            Reply::Fault(message) => (500, json!({"kind": "Status", "code": 500, "message": message}).to_string()),
            Reply::Silence => continue,
            Reply::HangUp => return None,
        };
        let head = format!("HTTP/1.1 {code} X\r\nretry-after: 0\r\ncontent-length: {}\r\n\r\n", body.len());
        stream.write_all((head + &body).as_bytes()).ok()?;
    }
}

/// As clusters before 1.27 answer; the live tests meet the aggregated form.
fn discovery(path: &str) -> Option<Reply> {
    let group =
        |(name, version, ..): (&str, &str, &str, &str)| json!({"name": name, "versions": [{"version": version}]});
    Some(Reply::Json(match path {
        "/version" => json!({"gitVersion": "v1.26.0"}),
        "/api" => json!({"versions": ["v1"]}),
        "/apis" => {
            let mut groups: Vec<_> = RESOURCES.into_iter().filter(|(name, ..)| !name.is_empty()).map(group).collect();
            groups.dedup();
            json!({"groups": groups})
        }
        _ => {
            let served = RESOURCES.iter().filter(|(group, version, ..)| path == root(group, version));
            let resources = served.flat_map(|(group, _, plural, kind)| {
                let namespaced = !["Node", "Namespace", "APIService"].contains(kind);
                let names = [plural.to_string()].into_iter().chain((*group == "apps").then(|| format!("{plural}/scale")));
                names.map(move |name| json!({"name": name, "kind": kind, "namespaced": namespaced, "singularName": "", "verbs": []}))
            });
            let resources = Some(resources.collect::<Vec<_>>()).filter(|resources| !resources.is_empty())?;
            json!({"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": "", "resources": resources})
        }
    }))
}

fn root(group: &str, version: &str) -> String {
    if group.is_empty() { format!("/api/{version}") } else { format!("/apis/{group}/{version}") }
}

/// Selectors are ignored.
fn stored(objects: &[Value], request: &Request) -> Option<Reply> {
    RESOURCES.iter().find_map(|(group, version, plural, kind)| {
        let parts: Vec<_> = request.path().strip_prefix(&root(group, version))?.split('/').skip(1).collect();
        let (namespace, name) = match parts.as_slice() {
            [found, rest @ ..] if found == plural && rest.len() <= 1 => (None, rest.first()),
            ["namespaces", namespace, found, rest @ ..] if found == plural && rest.len() <= 1 => {
                (Some(*namespace), rest.first())
            }
            _ => return None,
        };
        let is_here = |object: &&Value| namespace.is_none_or(|name| object["metadata"]["namespace"] == name);
        let mut found = objects.iter().filter(|object| object["kind"] == *kind).filter(is_here);
        Some(Reply::Json(match name {
            Some(name) => found.find(|object| object["metadata"]["name"] == *name)?.clone(),
            None => json!({"kind": format!("{kind}List"), "metadata": {}, "items": found.collect::<Vec<_>>()}),
        }))
    })
}

/// An observed object in the namespace `shop`.
pub fn object(api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
    let metadata = json!({"name": name, "namespace": "shop", "uid": name, "creationTimestamp": "2026-05-01T08:00:00Z"});
    let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "status": {}});
    object["spec"] = spec;
    object
}

pub fn deployment(name: &str, replicas: u32) -> Value {
    object("apps/v1", "Deployment", name, json!({"replicas": replicas, "selector": {"matchLabels": {"app": "web"}}}))
}

pub fn hpa(name: &str, kind: &str, target: &str) -> Value {
    let target = json!({"apiVersion": "apps/v1", "kind": kind, "name": target});
    object("autoscaling/v2", "HorizontalPodAutoscaler", name, json!({"scaleTargetRef": target, "maxReplicas": 5}))
}

/// The namespace `shop`, where `web` is at 0 and nothing says why.
pub fn shop() -> Vec<Value> {
    vec![object("v1", "Namespace", "shop", json!({})), deployment("web", 0)]
}

/// The audit record that says why.
pub fn audit_record() -> String {
    let record = json!({
        "kind": "Event", "apiVersion": "audit.k8s.io/v1", "level": "RequestResponse", "auditID": "a1",
        "stage": "ResponseComplete", "verb": "patch", "user": {"username": "ana"}, "userAgent": "kubectl/v1.34.3",
        "requestURI": "/apis/apps/v1/namespaces/shop/deployments/web/scale",
        "objectRef": {"resource": "deployments", "namespace": "shop", "name": "web", "apiGroup": "apps", "subresource": "scale"},
        "responseStatus": {"code": 200}, "requestObject": {"spec": {"replicas": 0}},
        "requestReceivedTimestamp": "2026-05-09T10:49:11Z", "stageTimestamp": "2026-05-09T10:49:11Z",
    });
    format!("{record}\n")
}
