//! The manifest of an archive, which also heads a recording.

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::VERSION;
use crate::base::{Gap, Kind, ObjectRef, Origin, Source, SourceName, may_be_same, shell};
use crate::evidence::cluster::{ApiServer, ClusterFacts, Platform};
use crate::evidence::{Collector, Coverage, Invocation, Listing, Query, Skipped, typed_subject};

/// What is known of the evidence as a whole, and no record says.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Manifest {
    pub version: u32,
    pub written_by: String,
    pub captured_at: Timestamp,
    /// The present that answers count from, where it is known.
    pub now: Option<Timestamp>,
    pub scope: Scope,
    pub cluster: Cluster,
    pub listings: Vec<Listed>,
    pub coverage: Vec<Coverage>,
    pub gaps: Vec<Gap>,
    pub skipped: Vec<Skipped>,
    /// Kind, namespace and name of objects that only records of no other use named.
    pub mentions: Vec<(String, Option<String>, String)>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Scope {
    pub r#type: Option<String>,
    pub name: Option<String>,
    pub namespace: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Cluster {
    pub is_live: bool,
    pub context: Option<String>,
    pub platform: Option<Platform>,
    pub name: Option<String>,
    pub region: Option<String>,
    pub account: Option<String>,
    pub api_servers: Vec<ApiServer>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Listed {
    pub kind: String,
    pub namespace: Option<String>,
    pub proof: String,
}

impl Manifest {
    /// Of all that `seen` holds but its objects, events and writes.
    pub fn of(seen: &Collector, query: &Query, captured_at: Timestamp, now: Option<Timestamp>) -> Self {
        let ClusterFacts { is_live, invocation, platform, name, region, account, api_servers, .. } =
            seen.cluster.clone();
        let context = invocation.flags.iter().find_map(|flag| flag.strip_prefix("--context=")).map(str::to_owned);
        let listed = |listing: &Listing| Listed {
            kind: listing.kind.to_string(),
            namespace: listing.namespace.as_deref().map(str::to_owned),
            proof: listing.origin.excerpt.to_string(),
        };
        let mention = |id: &ObjectRef| (id.kind.to_string(), id.namespace().map(str::to_owned), id.name.to_string());
        Self {
            version: VERSION,
            written_by: concat!(env!("CARGO_PKG_NAME"), " ", env!("CARGO_PKG_VERSION")).to_owned(),
            captured_at,
            now,
            scope: Scope {
                r#type: query.type_word.clone(),
                name: query.name.clone(),
                namespace: query.namespace.clone(),
            },
            cluster: Cluster { is_live, context, platform, name, region, account, api_servers },
            listings: seen.listings.iter().map(listed).collect(),
            coverage: seen.coverage.clone(),
            gaps: seen.gaps.clone(),
            skipped: seen.skipped.clone(),
            mentions: seen.mentions.iter().sorted_unstable().dedup().map(mention).collect(),
        }
    }

    /// All but the time and whether it was live, which hold only if no other evidence is later.
    pub(super) fn restore(self, source: &SourceName, query: &Query) -> Collector {
        let Cluster { context, platform, name, region, account, api_servers, .. } = self.cluster;
        let flags = context.map(|context| format!("--context={context}")).into_iter().collect();
        let invocation = Invocation { flags, ..Invocation::default() };
        let listing = |Listed { kind, namespace, proof }| Listing {
            kind: Kind::new(&kind),
            namespace: namespace.map(Into::into),
            origin: Origin::new(source, None, &proof),
        };
        let mention = |(kind, namespace, name): &(String, Option<String>, String)| {
            ObjectRef::new(Kind::new(kind), namespace.as_deref(), name)
        };
        Collector {
            cluster: ClusterFacts { invocation, platform, name, region, account, api_servers, ..Default::default() },
            listings: self.listings.into_iter().map(listing).collect(),
            coverage: self.coverage,
            gaps: self.gaps.into_iter().chain(self.scope.gap(query).filter(|_| self.cluster.is_live)).collect(),
            skipped: self.skipped,
            mentions: self.mentions.iter().map(mention).collect(),
            ..Collector::default()
        }
    }
}

impl Scope {
    /// A cluster was asked only what one question needed.
    fn gap(&self, query: &Query) -> Option<Gap> {
        if may_be_same(self.name.as_ref(), query.name.as_ref())
            && may_be_same(self.namespace.as_ref(), query.namespace.as_ref())
        {
            return None;
        }
        let named = typed_subject(self.r#type.as_deref(), self.name.as_deref());
        let place = self.namespace.iter().map(|namespace| format!("namespace {namespace}"));
        let scope = named.into_iter().chain(place).join(" in ");
        let namespace = query.namespace.as_deref().or(self.namespace.as_deref());
        let collect = shell::whyscale_about(Some("collect"), None, namespace, &["--to", "namespace.tar.gz"]);
        let summary = format!("The archive was collected for {scope}, and may lack what bears on anything else.");
        Some(Gap::new(Source::Objects, summary, collect))
    }
}
