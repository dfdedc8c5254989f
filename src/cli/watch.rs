//! `watch`: explains each change as it happens.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};

use super::gather::live_query;
use super::output::{IgnoreArgs, StyleArgs};
use super::subject::SubjectArgs;
use super::tell;
use crate::cluster::{self, Cluster, ConnectionArgs, Settings};
use crate::render::Format;
use crate::report::Report;
use crate::watch::{self, Audience, Recorder, Ticker};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Also append the redacted evidence to this file, which -f reads
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// When the recording has grown by this much, move it to FILE.1 and start anew
    #[arg(long, value_name = "MEGABYTES", requires = "record", value_parser = clap::value_parser!(u32).range(1..))]
    record_limit: Option<u32>,
    #[command(flatten)]
    subject: SubjectArgs,
    #[command(flatten)]
    style: StyleArgs,
    #[command(flatten)]
    ignore: IgnoreArgs,
    #[command(flatten)]
    connection: ConnectionArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let mut terminal = match args.style.format {
        Format::Text => Terminal::Text(Ticker::new(args.style.style())),
        Format::Json => Terminal::Json,
        _ => bail!("watch prints text or json. For another format, add --record FILE and run timeline -f FILE"),
    };
    let settings = Settings::load(&args.connection, false)?;
    let query = live_query(&args.subject, &settings)?;
    cluster::block_on(async {
        let cluster = Cluster::connect(&settings).await?;
        let list = cluster.watchlist(&query)?;
        if let Some(namespace) = &query.namespace {
            cluster.ensure_namespace(namespace).await?;
        }
        let limit = args.record_limit.map(|megabytes| u64::from(megabytes) << 20);
        let recorder = args.record.as_deref().map(|path| Recorder::open(path, limit)).transpose()?;
        watch::run(&cluster, &list, args.ignore.rules.clone(), recorder, &mut terminal, stop_signal()?).await
    })?;
    Ok(ExitCode::SUCCESS)
}

enum Terminal {
    Text(Ticker),
    Json,
}

impl Audience for Terminal {
    fn report(&mut self, report: &Report) -> io::Result<()> {
        let mut out = io::stdout().lock();
        match self {
            Self::Text(ticker) => ticker.print(report, &mut out),
            Self::Json => {
                watch::one_by_one(report).try_for_each(|one| writeln!(out, "{}", serde_json::to_string(&one)?))
            }
        }
    }

    fn status(&mut self, message: &str) {
        tell(message);
    }
}

/// Ctrl-C, or the signal with which a kubelet stops a container.
#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { interrupt.recv().await.unwrap_or_default() })
}
