//! Metadata, and the small shapes that many kinds share.

use jiff::Timestamp;

use super::Provenance;
use crate::base::tree::{Cursor, Node};
use crate::base::{Kind, Known, Labels, ObjectRef, Operator, Origin, Quantity, Requirement, Selector, Text, url};
use crate::objects::{Condition, Form, LAST_APPLIED, Meta, Outline, Owner, ResourceList, Target, group_of};

pub fn decode(node: &Node<'_>, kind: Kind, api_version: Option<&str>, provenance: Provenance<'_>) -> Option<Meta> {
    let meta = without_outline(node, kind, api_version, provenance)?;
    let is_bulk = meta.form == Form::Observed
        && matches!(
            meta.id.kind,
            Kind::Pod
                | Kind::PodMetrics
                | Kind::Node
                | Kind::ReplicaSet
                | Kind::Job
                | Kind::PersistentVolume
                | Kind::PersistentVolumeClaim
                | Kind::NodeClaim
                | Kind::ConfigMap
        );
    Some(Meta { outline: (!is_bulk).then(|| Outline::of(node)), ..meta })
}

pub fn without_outline(
    node: &Node<'_>,
    kind: Kind,
    api_version: Option<&str>,
    provenance: Provenance<'_>,
) -> Option<Meta> {
    let document = node.cursor();
    let metadata = document.at("metadata");
    let name = name(document);
    let kind = kind.in_group(group_of(api_version.unwrap_or_default()));
    let id = ObjectRef::new(kind, metadata.at("namespace").text(), name.text()?);
    let form = provenance.form.unwrap_or_else(|| if is_observed(document) { Form::Observed } else { Form::Manifest });
    let annotations = metadata.at("annotations").entries().filter(|(key, _)| *key != LAST_APPLIED);
    Some(Meta {
        origin: Origin::new(provenance.source, name.line().or(document.line()), &format!("{} {id}", id.kind)),
        id,
        form,
        api_version: api_version.unwrap_or_default().into(),
        uid: text(metadata.at("uid")),
        resource_version: metadata.at("resourceVersion").parse(),
        generation: metadata.at("generation").parse(),
        created: metadata.at("creationTimestamp").moment(),
        deleted: metadata.at("deletionTimestamp").moment(),
        labels: labels(metadata.at("labels")),
        annotations: annotations.filter_map(|(key, value)| Some((key, value.text()?))).collect(),
        controller: controller(metadata.at("ownerReferences")),
        outline: None,
    })
}

/// Generators write `creationTimestamp: null` and a status of zeros into manifests, so neither proves a cluster.
fn is_observed(document: Cursor<'_>) -> bool {
    let has_status = document.at("status").entries().any(|(_, value)| match value.text() {
        Some(text) => !matches!(text, "0" | ""),
        None => value.items().next().is_some(),
    });
    has_status || has_server_metadata(document)
}

/// Whether it has metadata that only an API server fills in.
pub fn has_server_metadata(document: Cursor<'_>) -> bool {
    ["uid", "resourceVersion", "creationTimestamp"].iter().any(|key| document.at("metadata").at(key).exists())
}

/// The latest time that an object shows: it was captured no earlier.
pub fn last_touched(document: Cursor<'_>) -> Option<Timestamp> {
    const TIMES: [&str; 4] = ["lastTransitionTime", "lastUpdateTime", "lastProbeTime", "lastHeartbeatTime"];
    const OWN: [&str; 5] = [
        "metadata.creationTimestamp",
        "status.lastScaleTime",
        "status.lastActiveTime",
        "status.lastScheduleTime",
        "timestamp",
    ];
    let conditions =
        document.path("status.conditions").items().flat_map(|condition| TIMES.map(|key| condition.at(key)));
    let managed = document.path("metadata.managedFields").items().map(|entry| entry.at("time"));
    let own = OWN.map(|path| document.path(path));
    conditions.chain(managed).chain(own).filter_map(|time| time.moment()?.timestamp()).max()
}

fn controller(references: Cursor<'_>) -> Known<Owner> {
    let owner = |reference: Cursor<'_>| {
        Some(Owner {
            kind: Kind::new(reference.at("kind").text()?),
            name: text(reference.at("name"))?,
            api_version: text(reference.at("apiVersion")).unwrap_or_default(),
            uid: text(reference.at("uid")),
        })
    };
    references.known(Some).and_then(|references| {
        let controlling = references.items().find(|reference| reference.at("controller").parse() == Some(true));
        controlling.and_then(owner).map_or(Known::Absent, Known::Is)
    })
}

/// All that is read of a last-applied configuration.
#[derive(Debug, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AppliedCounts {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replicas: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_replicas: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_replicas: Option<i32>,
}

impl AppliedCounts {
    pub fn of(annotation: Cursor<'_>) -> Option<Self> {
        #[derive(serde::Deserialize)]
        struct Manifest {
            spec: AppliedCounts,
        }
        Some(serde_json::from_str::<Manifest>(annotation.text()?).ok()?.spec)
    }
}

pub fn text(place: Cursor<'_>) -> Option<Text> {
    place.text().map(Text::from)
}

pub fn labels(map: Cursor<'_>) -> Labels {
    map.entries().map(|(key, value)| (key, value.text().unwrap_or_default())).collect()
}

pub fn resource_list(map: Cursor<'_>) -> ResourceList {
    let amounts = map.entries().filter_map(|(name, amount)| Some((name.into(), Quantity::parse(amount.text()?))));
    ResourceList { amounts: amounts.collect(), is_whole: map.is_whole() }
}

/// A `LabelSelector`, a ReplicationController's plain map, or the text that `describe` and `/scale` show.
pub fn selector(place: Cursor<'_>) -> Option<Selector> {
    if let Some(text) = place.text() {
        return text.parse().ok();
    }
    place.node()?;
    let (labels, expressions) = (place.at("matchLabels"), place.at("matchExpressions"));
    let is_plain = !place.entries().any(|(key, _)| matches!(key, "matchLabels" | "matchExpressions"));
    Some(Selector(equalities(if is_plain { place } else { labels }).chain(requirements(expressions)).collect()))
}

/// `matchExpressions`, of a label or a node selector.
pub fn requirements(expressions: Cursor<'_>) -> impl Iterator<Item = Requirement> {
    expressions.items().filter_map(|expression| {
        let operator = match expression.at("operator").text()? {
            "In" => Operator::In,
            "NotIn" => Operator::NotIn,
            "Exists" => Operator::Exists,
            "DoesNotExist" => Operator::DoesNotExist,
            "Gt" => Operator::GreaterThan,
            "Lt" => Operator::LessThan,
            _ => return None,
        };
        let values = expression.at("values").items().filter_map(text).collect();
        Some(Requirement { key: text(expression.at("key"))?, operator, values })
    })
}

/// A `scaleTargetRef`. Some autoscalers let the kind default.
pub fn target(reference: Cursor<'_>, default_kind: Option<Kind>) -> Option<Target> {
    Some(Target {
        api_version: reference.at("apiVersion").known(text),
        kind: reference.at("kind").text().map(Kind::new).or(default_kind)?,
        name: text(reference.at("name"))?,
    })
}

pub fn condition(entry: Cursor<'_>) -> Option<Condition> {
    Some(Condition {
        name: text(entry.at("type"))?,
        holds: entry.at("status").text().and_then(|status| status.to_ascii_lowercase().parse().ok()),
        reason: text(entry.at("reason")).unwrap_or_default(),
        message: url::masked(entry.at("message").text().unwrap_or_default()).into(),
        since: entry.at("lastTransitionTime").moment(),
        updated: entry.at("lastUpdateTime").or(entry.at("lastProbeTime")).moment(),
        line: entry.at("reason").or(entry.at("type")).line(),
    })
}

pub fn conditions(list: Cursor<'_>) -> Vec<Condition> {
    list.items().filter_map(condition).collect()
}

pub fn name(document: Cursor<'_>) -> Cursor<'_> {
    document.at("metadata").at(name_key(document)).or(document.path("metadata.name"))
}

pub fn condition_of(document: Cursor<'_>, name: &str) -> Option<Condition> {
    Condition::named(&conditions(document.path("status.conditions")), name).cloned()
}

/// A map of labels to match. Kubernetes reads a null as an empty value.
pub fn equalities(map: Cursor<'_>) -> impl Iterator<Item = Requirement> {
    let texts = map.entries().filter_map(|(key, value)| Some((key, value.text().or((!value.exists()).then_some(""))?)));
    texts.map(|(key, value)| Requirement::equals(key, value))
}

/// The key of the metadata from which it gets its name.
pub fn name_key(object: Cursor<'_>) -> &'static str {
    if object.path("metadata.name").text().is_some_and(|name| !name.is_empty()) { "name" } else { "generateName" }
}
