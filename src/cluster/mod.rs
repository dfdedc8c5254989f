//! The API server to evidence, through the same decoders as files. The only user of `kube`.
//!
//! A question is answered in rounds. [`plan`] says which requests the evidence so far calls for, they are made at
//! once, and their answers may call for more: an HPA names its target, whose selector finds its pods. Every request
//! is a GET, and none can name a Secret, since [`Catalog`] does not hold that resource.

mod access;
mod api;
mod catalog;
mod config;
mod control_plane;
mod discovery;
mod fetch;
mod names;
mod pinned;
mod plan;
pub mod refusals;
mod request;
mod scale;
pub mod setup;
mod survey;
pub mod watch;

use anyhow::{Context, Result};

pub use access::{Access, State};
pub use api::{Api, Failure};
pub use catalog::{Catalog, Resource};
pub use config::{ConnectionArgs, Settings};
pub use fetch::{Document, Keep};
pub use names::{contexts, names};
pub use refusals::scope;
pub use request::check_namespace;
pub use survey::Survey;

use crate::evidence::cluster::ClusterFacts;
use crate::platform;

/// A cluster that has answered, and said what it serves.
pub struct Cluster {
    pub api: Api,
    pub catalog: Catalog,
    /// Such as `v1.34.3-eks-113cf36`.
    pub version: Option<String>,
    pub facts: ClusterFacts,
    /// Where to look when a list across the cluster is refused. At first the context's namespace.
    pub home: String,
}

impl Cluster {
    /// May run a credential plugin, which inherits standard input: read `-` first.
    pub async fn connect(settings: &Settings) -> Result<Self> {
        let api = Api::new(settings)?;
        let (catalog, version) = futures::join!(Catalog::discover(&api), api.version());
        let catalog = catalog.map_err(|failure| failure.on_first_contact(settings))?;
        let mut facts = ClusterFacts { is_live: true, ..ClusterFacts::default() };
        facts.invocation.flags.clone_from(&settings.flags);
        facts.merge(&platform::recognise::from_kubeconfig(&settings.clues()));
        facts.merge(&platform::recognise::from_server(version.as_deref().unwrap_or_default(), catalog.groups()));
        Ok(Self { api, catalog, version, facts, home: settings.namespace().to_owned() })
    }
}

/// Runs requests to their end. One thread waits for them all, and others decode the answers.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.context("cannot set up network requests")?;
    let outcome = runtime.block_on(work);
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    outcome
}
