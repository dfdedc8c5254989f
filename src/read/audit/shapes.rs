//! Brings the providers' audit records into the shape of `audit.k8s.io`.

use itertools::Itertools;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::base::tree::{Cursor, Node, Value};
use crate::objects::agent::is_kubectl;
use crate::objects::{LAST_APPLIED, Part, Requested, Verb};
use crate::read::decode::body;
use crate::read::json;
use crate::read::logs::pairs;
use crate::read::reshape::{self, map, take, text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Native,
    Google,
    AzureTable,
}

impl Shape {
    pub const ALL: [Self; 3] = [Self::Native, Self::Google, Self::AzureTable];

    pub fn telling_field(self) -> &'static str {
        match self {
            Self::Native => "auditID",
            Self::Google => "protoPayload",
            Self::AzureTable => "AuditId",
        }
    }

    pub fn uri_and_verb_fields(self) -> [&'static str; 2] {
        match self {
            Self::Native => ["requestURI", "verb"],
            Self::Google => ["resourceName", "methodName"],
            Self::AzureTable => ["RequestUri", "Verb"],
        }
    }
}

/// The columns of Azure's tables, and the fields that they were made from.
const AZURE_COLUMNS: [(&str, &str); 14] = [
    ("AuditId", "auditID"),
    ("Level", "level"),
    ("Stage", "stage"),
    ("Verb", "verb"),
    ("RequestUri", "requestURI"),
    ("User", "user"),
    ("UserAgent", "userAgent"),
    ("ObjectRef", "objectRef"),
    ("RequestObject", "requestObject"),
    ("ResponseObject", "responseObject"),
    ("ResponseStatus", "responseStatus"),
    ("Annotations", "annotations"),
    ("RequestReceivedTime", "requestReceivedTimestamp"),
    ("StageReceivedTime", "stageTimestamp"),
];

/// Fields that tables hold as JSON in a string.
const NESTED: [&str; 7] =
    ["user", "impersonatedUser", "objectRef", "requestObject", "responseObject", "responseStatus", "annotations"];

pub fn native(mut record: Node<'_>) -> Node<'_> {
    if record.cursor().at("protoPayload").exists() {
        record = from_google(record);
    }
    for (key, node) in reshape::entries_mut(&mut record).into_iter().flatten() {
        if key.starts_with(char::is_uppercase)
            && let Some((_, field)) = AZURE_COLUMNS.iter().find(|(column, _)| column == key)
        {
            *key = (*field).into();
        }
        if matches!(&node.value, Value::Text(text) if matches!(text.as_ref(), "None" | "" | "null")) {
            node.value = Value::Null;
        }
    }
    record
}

pub fn parse_nested(record: &mut Node<'_>) {
    for (key, node) in reshape::entries_mut(record).into_iter().flatten() {
        if let Value::Text(text) = &node.value
            && NESTED.contains(&key.as_ref())
        {
            node.value = json::audit_body(text).map_or(Value::Null, |nested| nested.owned_copy().value);
        }
    }
}

/// A Cloud Audit Logs entry has no URI, so one is made of its resource name, its label for a dry run, and its bodies.
fn from_google(mut entry: Node<'_>) -> Node<'_> {
    let (fields, payload) = (entry.cursor(), entry.cursor().at("protoPayload"));
    let verb = google_verb(payload).map(str::to_owned);
    let path = google_path(payload.at("resourceName").text().unwrap_or_default());
    let is_dry_run = fields.at("labels").entries().any(|(label, _)| label == "command.gke.io/dryRun");
    let uri = match kubectl_manager(payload) {
        _ if is_dry_run => path + "?dryRun=All",
        Some(manager) => format!("{path}?fieldManager={}", utf8_percent_encode(manager, NON_ALPHANUMERIC)),
        None => path,
    };
    let is_under_way = fields.path("operation.first").exists() && !fields.path("operation.last").exists();
    let code = Node { value: Value::Number(http_status(payload).into()), ..Node::default() };
    let mut take = |path| take(&mut entry, path);
    map([
        ("auditID", take("operation.id").or_else(|| take("insertId"))),
        ("stage", Some(text(if is_under_way { "RequestReceived" } else { "ResponseComplete" }))),
        ("requestURI", Some(text(uri))),
        ("verb", verb.map(text)),
        ("user", Some(map([("username", take("protoPayload.authenticationInfo.principalEmail"))]))),
        ("userAgent", take("protoPayload.requestMetadata.callerSuppliedUserAgent")),
        ("responseStatus", (!is_under_way).then(|| map([("code", Some(code))]))),
        ("requestObject", take("protoPayload.request")),
        ("responseObject", take("protoPayload.response")),
        ("stageTimestamp", take("timestamp")),
        ("annotations", take("labels")),
    ])
}

fn google_verb(payload: Cursor<'_>) -> Option<&str> {
    payload.at("methodName").text().map(verb_of_method)
}

/// `io.k8s.apps.v1.deployments.patch`
pub fn verb_of_method(method: &str) -> &str {
    method.rsplit('.').next().unwrap_or(method)
}

/// `kubectl apply`, `edit` and `patch` may send the same patch. One that changes the count becomes its only owner.
fn kubectl_manager(payload: Cursor<'_>) -> Option<&str> {
    let agent = payload.path("requestMetadata.callerSuppliedUserAgent").text()?;
    let is_patch = google_verb(payload) == Some("patch");
    let sets_count = matches!(body::requested(payload.at("request"), Verb::Patch, Part::Main), Requested::Set(_));
    let owners = payload.path("response.metadata.managedFields").items().filter(|entry| body::owns_replicas(*entry));
    let manager = owners.exactly_one().ok()?.at("manager").text()?;
    (is_patch && sets_count && is_kubectl(agent) && manager.starts_with("kubectl-")).then_some(manager)
}

pub fn google_path(resource_name: &str) -> String {
    resource_name
        .strip_prefix("core/")
        .map_or_else(|| ["/apis/", resource_name].concat(), |rest| ["/api/", rest].concat())
}

/// From gRPC's code.
fn http_status(payload: Cursor<'_>) -> &'static str {
    match payload.path("status.code").text() {
        None | Some("0") => "200",
        Some("3" | "9" | "11") => "400",
        Some("16") => "401",
        Some("7") => "403",
        Some("5") => "404",
        Some("6" | "10") => "409",
        Some("8") => "429",
        Some(_) => "500",
    }
}

/// `AUDIT: id="…" method="patch" user="…" uri="…" response="200"`
pub fn from_legacy(line: &str) -> Node<'_> {
    let fields = pairs::parse(line.trim_start_matches("AUDIT:"));
    let field = |key: &str| {
        let (_, value) = fields.iter().find(|(name, _)| name == key)?;
        (!value.starts_with('<')).then(|| text(value.clone()))
    };
    let user = |key| field(key).map(|name| map([("username", Some(name))]));
    map([
        ("auditID", field("id")),
        ("stage", field("stage")),
        ("requestURI", field("uri")),
        ("verb", field("method")),
        ("user", user("user")),
        ("impersonatedUser", user("as")),
        ("userAgent", field("user-agent")),
        ("responseStatus", field("response").map(|code| map([("code", Some(code))]))),
    ])
}

/// Whether a patch is the one that client-side `kubectl apply` sends.
pub fn records_last_applied(patch: Cursor<'_>) -> bool {
    patch.path("metadata.annotations").at(LAST_APPLIED).exists()
}
