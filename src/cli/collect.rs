//! `collect`: saves the evidence as one redacted archive.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use jiff::Timestamp;

use super::gather::{Gathered, SourceArgs, present};
use super::subject::SubjectArgs;
use super::tell;
use super::time::TimeArgs;
use crate::archive::{Archive, Keeper};
use crate::base::{shell, words};
use crate::evidence::{Evidence, Invocation, Present};
use crate::read::saved::Manifest;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Where to save the archive, such as incident.tar.gz; - is standard output
    #[arg(long, value_name = "FILE")]
    to: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    subject: SubjectArgs,
    #[command(flatten)]
    time: TimeArgs,
    #[command(flatten)]
    sources: SourceArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    args.check_destination()?;
    let keeper = Keeper::default();
    let Gathered { seen, query, documents } = args.sources.read(&args.subject, &args.time, Some(&keeper))?;
    let present = present(&seen, &args.time);
    let now = if let Present::Exactly(now) = present { Some(now) } else { None };
    let manifest = Manifest::of(&seen, &query, Timestamp::now(), now);
    let evidence = Evidence::build(seen, present);
    evidence.subjects(&query)?;
    args.time.window(evidence.now())?;

    let archive = keeper.finish(manifest, documents, &args.sources.paths, &query)?;
    let records = words::count(archive.record_count(), "record");
    if args.to == Path::new("-") {
        archive.write(io::stdout().lock())?;
        tell(&format!("Saved {records}."));
    } else {
        args.save(archive).with_context(|| format!("cannot write {}", args.to.display()))?;
        tell(&format!(
            "Saved {records} to {}. To read it:\n  {}",
            args.to.display(),
            args.reading_command(&evidence.cluster().invocation)
        ));
    }
    tell(
        "It holds names, labels, images, users and messages, but of environments and arguments only scaling settings.",
    );
    for gap in evidence.gaps().iter().map(|gap| &gap.summary).unique() {
        tell(&format!("warning: {gap}"));
    }
    if args.time.has_bounds() {
        tell("note: --since and --until bound only the logs that --fetch-logs asks for. Give them again to read.");
    }
    Ok(ExitCode::SUCCESS)
}

impl Args {
    /// Before any work is done for nothing.
    fn check_destination(&self) -> Result<()> {
        let name = self.to.display();
        if self.to == Path::new("-") {
            ensure!(!io::stdout().is_terminal(), "an archive is not text: redirect standard output, or name a file");
        } else if let Ok(existing) = self.to.symlink_metadata() {
            ensure!(existing.is_file(), "{name} is not a plain file. Name a new one, or - for standard output");
            ensure!(self.force, "{name} exists. Choose another name, or add --force to replace it");
        } else {
            ensure!(self.folder().is_dir(), "cannot write {name}: there is no folder {}", self.folder().display());
        }
        Ok(())
    }

    fn folder(&self) -> &Path {
        self.to.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    /// The file appears whole or not at all.
    fn save(&self, archive: Archive) -> io::Result<()> {
        let mut draft = tempfile::Builder::new().prefix(".whyscale-").tempfile_in(self.folder())?;
        archive.write(&mut draft)?;
        draft.as_file().sync_all()?;
        let saved = if self.force { draft.persist(&self.to) } else { draft.persist_noclobber(&self.to) };
        saved.map(drop).map_err(|failure| failure.error)
    }

    fn reading_command(&self, Invocation { subject, namespace, .. }: &Invocation) -> String {
        shell::whyscale_about(None, subject.as_deref(), namespace.as_deref(), &["-f", &self.to.to_string_lossy()])
    }
}
