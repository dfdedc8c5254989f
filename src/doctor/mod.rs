//! The logic of `doctor`: which sources can be read here, and how to get the rest.

mod text;

use jiff::Timestamp;
use serde::Serialize;

pub use text::text;

use crate::base::{Source, Window};
use crate::cluster::{Access, Cluster, Settings, State, setup};
use crate::evidence::cluster::Platform;
use crate::evidence::{Evidence, Present};
use crate::platform;
use crate::report::SCHEMA_VERSION;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Checkup {
    schema_version: u32,
    server: String,
    version: Option<String>,
    platform: Option<Platform>,
    namespace: Option<String>,
    sources: Vec<Access>,
    how_to_grant: String,
    how_to_enable_audit: Option<String>,
    rbac: String,
    audit_policy: String,
}

pub async fn check(cluster: &Cluster, settings: &Settings, namespace: Option<&str>) -> Checkup {
    let (mut sources, mut seen) = cluster.access(namespace).await;
    seen.cluster.merge(&platform::recognise::from_evidence(&seen));
    seen.cluster.invocation.namespace = namespace.map(str::to_owned);
    let evidence = Evidence::build(seen, Present::Exactly(Timestamp::now()));
    let facts = evidence.cluster();

    let (state, detail) = if facts.is_auditing_off() {
        (State::Absent, Some("auditing is off".to_owned()))
    } else {
        (State::Elsewhere, None)
    };
    sources.push(Access { name: "audit log", source: Source::AuditLog, state, detail, how_to_get: None });
    let how_to_grant = setup::how_to_grant(namespace);
    let how_to_enable_audit = platform::how_to_enable_audit(&evidence);
    for access in &mut sources {
        let is_log = matches!(access.source, Source::AuditLog | Source::ControllerLog | Source::AutoscalerLog);
        access.how_to_get = match access.state {
            State::Refused => Some(how_to_grant.clone()),
            State::Absent if access.source == Source::AuditLog => how_to_enable_audit.clone(),
            State::Absent | State::Elsewhere if is_log => {
                Some(platform::how_to_get(&evidence, access.source, None, Window::default()))
            }
            _ => None,
        };
    }
    Checkup {
        schema_version: SCHEMA_VERSION,
        server: settings.server(),
        version: cluster.version.clone(),
        platform: facts.platform,
        namespace: namespace.map(str::to_owned),
        sources,
        how_to_grant,
        how_to_enable_audit,
        rbac: setup::rbac(&cluster.catalog),
        audit_policy: setup::audit_policy(&cluster.catalog),
    }
}
