//! Bytes to evidence.
//!
//! [`open`] turns paths into streams of text. [`layout`] tells from the start of each how it divides into records,
//! and [`cut`] divides it, a block at a time on every core. The [`sieve`] drops what cannot matter before it is
//! parsed. [`envelope`] peels the rest until an audit record, a log line or an object is left, so that no parser
//! knows which export it came in.

pub mod audit;
mod colours;
mod cut;
pub mod decode;
mod envelope;
mod harvest;
mod in_order;
pub mod json;
mod layout;
pub mod limits;
pub mod logs;
pub mod messages;
mod open;
mod progress;
mod reshape;
pub mod saved;
mod sieve;
mod stream;
mod tap;
pub mod text;
pub mod yaml;

use std::io::Read;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use itertools::Itertools;
use memchr::memmem::Finder;

use crate::base::{SourceName, printable, words};
use crate::evidence::{Collector, Query};
use harvest::Harvest;
pub use open::{can_be_read_again, decoded, is_standard_input, leads_to_standard_input};
pub use tap::{Native, Tap, Tapped};

#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    /// Lets the readers skip what cannot bear on the answer.
    pub query: &'a Query,
    /// `--cluster`: which cluster's records to keep, where an export holds several.
    pub cluster: Option<&'a str>,
    pub shows_progress: bool,
    pub tap: Option<&'a dyn Tap>,
}

impl<'a> Options<'a> {
    pub fn new(query: &'a Query) -> Self {
        Self { query, cluster: None, shows_progress: false, tap: None }
    }
}

/// What all the threads of one reading share.
struct Job<'a> {
    options: Options<'a>,
    namespace: Option<Finder<'a>>,
    sightings: audit::FirstSightings,
    callers: audit::Callers,
    emitters: OnceLock<&'static logs::Emitters>,
    notes: saved::Notes,
    progress: progress::Progress,
}

impl<'a> Job<'a> {
    fn new(options: Options<'a>) -> Self {
        Self {
            options,
            namespace: sieve::scope(options.query),
            sightings: audit::FirstSightings::default(),
            callers: audit::Callers::default(),
            emitters: OnceLock::new(),
            notes: saved::Notes::default(),
            progress: progress::Progress::new(options.shows_progress),
        }
    }

    fn emitters(&self) -> &logs::Emitters {
        self.emitters.get_or_init(|| logs::Emitters::for_query(self.options.query))
    }

    fn finish(self, mut harvest: Harvest) -> Result<Collector> {
        self.sightings.add_to(&mut harvest);
        let mut seen = harvest.of_one_cluster(self.options.cluster)?;
        self.notes.apply_to(&mut seen);
        seen.name_as_asked(self.options.query);
        Ok(seen)
    }
}

/// Reads files, folders, archives and, for `-`, standard input. To find nothing in them is an error.
pub fn paths(paths: &[PathBuf], options: Options<'_>) -> Result<Collector> {
    let job = Job::new(options);
    let harvest = open::paths(paths, &job)?;
    let seen = job.finish(harvest)?;
    let is_empty_pipe = matches!(paths, [path] if is_standard_input(path))
        && matches!(&seen.skipped[..], [only] if only.reason == stream::EMPTY);
    if seen.is_empty() && !paths.is_empty() && !is_empty_pipe {
        bail!(nothing_recognised(paths, &seen));
    }
    Ok(seen)
}

/// Reads an API server's answer: an object, or a page of a list. Its records have no lines.
pub fn answer(name: &str, body: &[u8]) -> Result<Collector> {
    let text = body.to_str_lossy();
    let (document, _) = json::first_value(&text, 0).with_context(|| format!("the answer to {name} is not JSON"))?;
    let mut seen = Collector::default();
    decode::document(&document, decode::Provenance::new(&name.into()), &mut seen);
    Ok(seen)
}

/// Reads one stream, such as a pod's log or a command's output. It may hold nothing.
pub fn stream(name: &str, mut input: impl Read + Send, options: Options<'_>) -> Result<Collector> {
    let job = Job::new(options);
    let harvest = open::stream(&SourceName::from(name), &mut input, &job)?;
    let mut seen = job.finish(harvest)?;
    seen.skipped.retain(|skipped| !stream::NOTHING_FOUND.contains(&skipped.reason.as_str()));
    Ok(seen)
}

/// A thread's panic is raised again where it is joined, so the others need not mind it.
pub(crate) fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

fn nothing_recognised(paths: &[PathBuf], seen: &Collector) -> String {
    const SHOWN: usize = 5;
    let causes = seen.skipped.iter().sorted_by_key(|skipped| skipped.line.is_none()).take(SHOWN);
    let causes = causes.map(|skipped| format!("\n  {}", printable(&skipped.to_string())));
    format!(
        "found no evidence in {}{}\nExpected objects, events, an audit log, a controller's log, or the output of kubectl.",
        words::list_some(paths.iter().map(|path| open::name_of(path)), SHOWN),
        causes.format("")
    )
}
