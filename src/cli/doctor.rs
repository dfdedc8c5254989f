//! `doctor`: which sources can be read here, and how to get the rest.

use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::output::{StyleArgs, print};
use crate::cluster::{self, Cluster, ConnectionArgs, Settings, setup};
use crate::doctor::{check, text};
use crate::render::Format;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The namespace [default: the context's]
    #[arg(short, long)]
    namespace: Option<String>,
    /// Check every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Print only this YAML, ready to apply or save
    #[arg(long, value_name = "WHAT", value_enum)]
    print: Option<Manifest>,
    #[command(flatten)]
    style: StyleArgs,
    #[command(flatten)]
    connection: ConnectionArgs,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Manifest {
    Rbac,
    AuditPolicy,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let format = args.style.format;
    ensure!(args.print.is_some() || matches!(format, Format::Text | Format::Json), "doctor prints text or json");
    let settings = Settings::load(&args.connection, false)?;
    let namespace = settings.scope(args.namespace.as_deref(), args.all_namespaces);
    namespace.map(cluster::check_namespace).transpose()?;
    let text = cluster::block_on(async {
        let cluster = Cluster::connect(&settings).await?;
        if let (Some(namespace), None) = (namespace, args.print) {
            cluster.ensure_namespace(namespace).await?;
        }
        Ok(match (args.print, format) {
            (Some(Manifest::Rbac), _) => setup::rbac(&cluster.catalog),
            (Some(Manifest::AuditPolicy), _) => setup::audit_policy(&cluster.catalog),
            (None, Format::Json) => serde_json::to_string_pretty(&check(&cluster, &settings, namespace).await)? + "\n",
            (None, _) => text(&check(&cluster, &settings, namespace).await, args.style.style()),
        })
    })?;
    print(|out| out.write_all(text.as_bytes()))?;
    Ok(ExitCode::SUCCESS)
}
