//! One decoder per kind. YAML, JSON, describe text, tables and live answers all arrive here in Kubernetes' shape.

pub mod body;
pub mod event;
pub mod hpa;
pub mod meta;
pub mod nodes;
pub mod pod;
mod policy;
mod workload;
pub mod writers;

use crate::base::tree::{Cursor, Node};
use crate::base::{Kind, Source, SourceName};
use crate::evidence::Collector;
use crate::objects::{Bare, Form, Meta};

/// Where a document came from.
#[derive(Clone, Copy, Debug)]
pub struct Provenance<'a> {
    pub source: &'a SourceName,
    /// `None` tells a manifest from an observed object by its content.
    pub form: Option<Form>,
    /// Kind and API version for a document without its own: an item of a typed list.
    pub implied: Option<(&'a str, &'a str)>,
}

impl<'a> Provenance<'a> {
    pub fn new(source: &'a SourceName) -> Self {
        Self { source, form: None, implied: None }
    }
}

/// Decodes objects of the kinds that it knows, and hands the metadata back for any other.
type Decoder = fn(Meta, Cursor<'_>, &mut Collector) -> Option<Meta>;

/// Nodes come first, to see the autoscaler's own pod. Workloads come last, since that decoder takes any kind with a `spec.replicas`.
const DECODERS: [Decoder; 6] =
    [nodes::decode, pod::decode, hpa::decode, policy::decode, writers::decode, workload::decode];

/// Decodes an object, an event or a list of them. Returns whether it was one.
pub fn document(node: &Node<'_>, provenance: Provenance<'_>, out: &mut Collector) -> bool {
    let document = node.cursor();
    if event::is_event(document) {
        event::decode(document, provenance.source, out);
        return true;
    }
    if nodes::status::decode(document, provenance.source, out) {
        return true;
    }
    let Some(kind) = document.at("kind").text().or(provenance.implied.map(|(kind, _)| kind)) else { return false };
    let api_version = document.at("apiVersion").text().or(provenance.implied.map(|(_, version)| version));
    if let Some(item_kind) = listed_kind(document) {
        let implied = implied_by(document);
        for item in document.at("items").items().filter_map(Cursor::node) {
            self::document(item, Provenance { implied, ..provenance }, out);
        }
        out.cover(Source::of_kind(&Kind::new(item_kind)), None);
        return true;
    }
    // Nothing in a Secret is evidence.
    if kind == "Secret" {
        return true;
    }
    let Some(meta) = meta::decode(node, Kind::new(kind), api_version, provenance) else { return false };
    // The node autoscaler's status is a source of its own.
    if meta.id.kind != Kind::ConfigMap || !document.path("data.status").text().is_some_and(nodes::status::is_in) {
        out.cover(Source::of_kind(&meta.id.kind), meta::last_touched(document));
    }
    if let Some(meta) = DECODERS.iter().try_fold(meta, |meta, decode| decode(meta, document, out)) {
        out.add(Bare { meta: Meta { outline: meta.outline.clone().filter(|_| meta.is_manifest()), ..meta } });
    }
    true
}

/// If a document is a list, the kind of its items, which is empty for a plain `List`.
pub fn listed_kind(document: Cursor<'_>) -> Option<&str> {
    document.at("kind").text()?.strip_suffix("List").filter(|_| !document.path("metadata.name").exists())
}

/// The kind and API version that a typed list gives its items.
pub fn implied_by(list: Cursor<'_>) -> Option<(&str, &str)> {
    let kind = listed_kind(list).filter(|kind| !kind.is_empty())?;
    Some((kind, list.at("apiVersion").text().unwrap_or_default()))
}
