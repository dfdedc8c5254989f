//! The flags that say where evidence comes from, and gathering it.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use indicatif::ProgressBar;
use jiff::Timestamp;

use super::subject::SubjectArgs;
use super::time::TimeArgs;
use super::{fetch_logs, tell};
use crate::cluster::{self, Cluster, ConnectionArgs, Document, Keep, Settings};
use crate::evidence::{Collector, Evidence, Invocation, Present, Query, typed_subject};
use crate::read::Tap;
use crate::{platform, read};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Evidence")]
pub struct SourceArgs {
    /// Read a file, folder, archive or - instead of the cluster; repeatable. Formats are recognised by content
    #[arg(short = 'f', long = "filename", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Read the cluster as well as the files
    #[arg(long)]
    live: bool,
    /// Also run the provider's command that a missing log calls for (aws, gcloud, az…), and read its output
    #[arg(long)]
    fetch_logs: bool,
    #[command(flatten)]
    pub connection: ConnectionArgs,
}

/// What the files and the cluster showed, before it is put in order.
pub struct Gathered {
    pub seen: Collector,
    /// With its namespace and type settled.
    pub query: Query,
    /// The cluster's answers, if they were to be kept.
    pub documents: Vec<Document>,
}

/// The evidence, and the query with its namespace settled.
pub fn gather(subject: &SubjectArgs, sources: &SourceArgs, time: &TimeArgs) -> Result<(Evidence, Query)> {
    let Gathered { seen, query, .. } = sources.read(subject, time, None)?;
    let present = present(&seen, time);
    Ok((Evidence::build(seen, present), query))
}

/// `--now`, else when an archive was captured or the cluster read, else whatever the evidence shows.
pub(super) fn present(seen: &Collector, time: &TimeArgs) -> Present {
    let wall_clock = Timestamp::now();
    time.now
        .or(seen.cluster.captured)
        .or(seen.cluster.is_live.then_some(wall_clock))
        .map_or(Present::FromEvidence { wall_clock }, Present::Exactly)
}

/// The query, in the context's namespace unless it has another or needs none.
pub fn live_query(subject: &SubjectArgs, settings: &Settings) -> Result<Query> {
    let query = subject.query()?;
    let has_none = subject.all_namespaces || query.kind().is_some_and(|kind| kind.is_cluster_scoped());
    let namespace = settings.scope(query.namespace.as_deref(), has_none).map(str::to_owned);
    Ok(Query { namespace, ..query })
}

impl SourceArgs {
    pub fn is_live(&self) -> bool {
        is_live(self.live, !self.paths.is_empty())
    }

    /// The tap is shown the records of files and fetched logs. With one, the cluster's answers are kept.
    pub fn read(&self, subject: &SubjectArgs, time: &TimeArgs, tap: Option<&dyn Tap>) -> Result<Gathered> {
        let keep = if tap.is_some() { Keep::Documents } else { Keep::Evidence };
        ensure!(
            self.is_live() || !self.fetch_logs,
            "--fetch-logs contacts the cluster's provider: with -f, add --live"
        );
        let mut query = subject.query()?;
        if is_piped() && !self.paths.iter().any(|path| read::leads_to_standard_input(path)) {
            tell("hint: standard input is a pipe, and is read only with -f -");
        }
        let settings = self.is_live().then(|| Settings::load(&self.connection, !self.paths.is_empty())).transpose()?;
        if let Some(settings) = &settings {
            query = live_query(subject, settings)?;
        }
        // Files come first, since a credential plugin would take its input from the pipe.
        let files = read::paths(&self.paths, self.options(&query, tap))?;
        let mut gathered = match settings {
            Some(settings) => with_cluster(&settings, subject.query()?.namespace, &query, files, keep)?,
            None if files.is_empty() => bail!("found no evidence in standard input, which is empty"),
            None => Gathered { seen: files, query, documents: Vec::new() },
        };
        let Gathered { seen, query, .. } = &mut gathered;
        seen.cluster.merge(&platform::recognise::from_evidence(seen));
        self.note_invocation(query, &mut seen.cluster.invocation);
        if self.fetch_logs {
            fetch_logs::run(seen, query, time, present(seen, time), self.options(query, tap))?;
        }
        Ok(gathered)
    }

    /// For the commands that ask again. A pipe cannot be read twice.
    fn note_invocation(&self, query: &Query, invocation: &mut Invocation) {
        let is_lasting = |path: &&PathBuf| read::can_be_read_again(path);
        invocation.subject = typed_subject(query.type_word.as_deref(), query.name.as_deref());
        invocation.namespace.clone_from(&query.namespace);
        invocation.files = self.paths.iter().filter(is_lasting).map(|path| path.display().to_string()).collect();
        invocation.had_pipe = invocation.files.len() < self.paths.len();
        if !self.is_live() {
            let flags = self.connection.flags_beside_files();
            // An archive's context stands, unless another cluster is named.
            if flags.iter().any(|flag| flag.starts_with("--context=") || flag.starts_with("--server=")) {
                invocation.flags.clear();
            }
            invocation.flags.extend(flags);
        }
        invocation.cluster_in_files =
            self.connection.cluster.clone().filter(|name| !invocation.flags.contains(&format!("--cluster={name}")));
    }

    fn options<'a>(&'a self, query: &'a Query, tap: Option<&'a dyn Tap>) -> read::Options<'a> {
        let (cluster, shows_progress) = (self.connection.cluster.as_deref(), io::stderr().is_terminal());
        read::Options { cluster, shows_progress, tap, ..read::Options::new(query) }
    }
}

/// `home` is `-n`, which the query of a node does not have.
fn with_cluster(
    settings: &Settings,
    home: Option<String>,
    query: &Query,
    files: Collector,
    keep: Keep,
) -> Result<Gathered> {
    let mut survey = cluster::block_on(async {
        let mut cluster = Cluster::connect(settings).await?;
        cluster.home = home.unwrap_or(cluster.home);
        // It draws only on a terminal, and only once a login is over.
        let spinner = ProgressBar::new_spinner().with_message("Reading the cluster");
        spinner.enable_steady_tick(Duration::from_millis(200));
        let survey = cluster.survey(query, &files, keep).await;
        spinner.finish_and_clear();
        survey
    })?;
    survey.seen.merge(files);
    Ok(Gathered { seen: survey.seen, query: survey.query, documents: survey.documents })
}

#[cfg(unix)]
fn is_piped() -> bool {
    use std::os::unix::fs::FileTypeExt;
    std::fs::metadata("/dev/stdin").is_ok_and(|input| input.file_type().is_fifo())
}

#[cfg(not(unix))]
fn is_piped() -> bool {
    !io::stdin().is_terminal()
}

/// Whether the cluster is read.
pub fn is_live(has_live_flag: bool, has_files: bool) -> bool {
    has_live_flag || !has_files
}
