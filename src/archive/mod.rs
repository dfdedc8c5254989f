//! `collect`: evidence as one tar.gz of redacted native records, which `-f` reads like any other files.
//!
//! Nothing is kept unless [`allowed`] names it, so a secret in a place that nobody thought of stays out.

mod allowed;
mod programs;
pub mod redact;
mod shape;
mod spool;

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, Result};
use foldhash::HashMap;
use itertools::Itertools;
use sirocco::deflate;

use self::spool::{Slot, Spool, Written};
use crate::base::{LIVE, SourceName};
use crate::cluster::Document;
use crate::evidence::Query;
use crate::read::saved::{Manifest, Note};
use crate::read::{self, Native, Tap, Tapped};

/// Redacts records as they are read, and sets them aside until their order is known.
#[derive(Debug, Default)]
pub struct Keeper(Mutex<Kept>);

#[derive(Debug, Default)]
struct Kept {
    spool: Spool,
    sources: BTreeMap<SourceName, Vec<(Place, Slot)>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Line(u64),
    /// The reader of pastes puts them in order itself.
    Pasted(usize),
}

impl Tap for Keeper {
    fn see(&self, Tapped { source, line, time, record }: Tapped<'_>) {
        let Some(text) = redact::record(record, time) else { return };
        let Kept { spool, sources } = &mut *read::lock(&self.0);
        let records = sources.entry(source.clone()).or_default();
        let place = if matches!(record, Native::Pasted(_)) { Place::Pasted(records.len()) } else { Place::Line(line) };
        records.push((place, spool.add(text)));
    }
}

impl Keeper {
    /// Adds a cluster's answers, and keeps the order in which all was read: of equal snapshots, the first counts.
    pub fn finish(
        self,
        manifest: Manifest,
        answers: Vec<Document>,
        paths: &[PathBuf],
        query: &Query,
    ) -> Result<Archive> {
        let mut order = answers.iter().map(|answer| answer.name.clone()).unique().collect_vec();
        order.extend(paths.iter().map(|path| path.display().to_string()));
        for Document { name, bytes, .. } in answers {
            read::stream(&name, bytes.as_slice(), read::Options { tap: Some(&self), ..read::Options::new(query) })?;
        }
        let Kept { spool, sources } = std::mem::take(&mut *read::lock(&self.0));
        let lines = spool.finish().context("cannot write a temporary file (set TMPDIR to a folder with room)")?;
        let rank = |name: &SourceName| (order.iter().position(|start| name.starts_with(start)), PathBuf::from(&**name));
        let (sources, records): (Vec<_>, Vec<_>) =
            sources.into_iter().sorted_by_cached_key(|(name, _)| rank(name)).unzip();
        let members = member_names(&sources).zip(records);
        let members = members.map(|(name, records)| Member { name, records: in_order(records) });
        Ok(Archive { manifest, members: members.collect(), lines })
    }
}

/// Without those that were read twice. Records that share a line stay as they came.
fn in_order(mut records: Vec<(Place, Slot)>) -> Vec<Slot> {
    records.sort_unstable_by_key(|(place, slot)| (*place, slot.fingerprint, slot.offset));
    records.dedup_by_key(|(place, slot)| (*place, slot.fingerprint));
    records.sort_unstable_by_key(|(place, slot)| (*place, slot.offset));
    records.into_iter().map(|(_, slot)| slot).collect()
}

/// `03-pods-in-shop.jsonl`. Manifests in two folders may be for two environments, so folders stay apart, but unnamed.
fn member_names(sources: &[SourceName]) -> impl Iterator<Item = String> {
    const LONGEST: usize = 64;
    let digits = sources.len().to_string().len().max(2);
    let mut folders = HashMap::default();
    sources.iter().zip(1_usize..).map(move |(source, number)| {
        let of_file = || source.rsplit_once(['/', '\\']).unwrap_or(("", source));
        let (folder, own) = source.strip_suffix(LIVE).map_or_else(of_file, |request| ("", request));
        let folder = match *folders.entry(folder).or_insert(number) {
            1 => String::new(),
            first => format!("{first:0digits$}/"),
        };
        let words = own.trim_end_matches(".jsonl").split(|c: char| !c.is_ascii_alphanumeric() && c != '.');
        format!("{folder}{number:0digits$}-{:.LONGEST$}.jsonl", words.filter(|word| !word.is_empty()).join("-"))
    })
}

#[derive(Debug)]
pub struct Archive {
    manifest: Manifest,
    members: Vec<Member>,
    lines: Written,
}

#[derive(Debug)]
struct Member {
    name: String,
    records: Vec<Slot>,
}

impl Archive {
    pub fn record_count(&self) -> usize {
        self.members.iter().map(|member| member.records.len()).sum()
    }

    pub fn write(mut self, out: impl Write) -> io::Result<()> {
        let mut tar = tar::Builder::new(deflate::Writer::new(sirocco::Format::Gzip, deflate::Level::DEFAULT, out));
        let modified = self.manifest.captured_at.as_second().try_into().unwrap_or_default();
        let mut add = |name: &str, size: u64, content: &mut dyn Read| {
            let mut header = tar::Header::new_ustar();
            header.set_size(size);
            header.set_mode(0o644);
            header.set_mtime(modified);
            tar.append_data(&mut header, name, content)
        };
        let manifest = serde_json::to_string_pretty(&Note::Archive(self.manifest))? + "\n";
        add("manifest.json", manifest.len() as u64, &mut manifest.as_bytes())?;
        for Member { name, records } in self.members {
            add(&name, records.iter().map(|slot| slot.size).sum(), &mut self.lines.read(&records))?;
        }
        tar.into_inner()?.finish()?.flush()
    }
}
