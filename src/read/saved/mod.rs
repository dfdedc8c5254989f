//! What `collect` and `watch --record` write beside native records: the manifest, the recorder's notes and stamps, and
//! what pastes showed. `docs/keeping.md` describes the format.
//!
//! Each note is a JSON object that says what it is, so it is understood wherever it ends up: in an archive, in a folder
//! that the archive was unpacked to, or in a pipe.

mod manifest;
mod pasted;
mod recording;
mod thinning;

use std::sync::{Mutex, MutexGuard};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

pub use manifest::{Manifest, Scope};
pub use pasted::{EVENT_ROW, MOMENTS, PARTIAL, tag_of};
pub use recording::{Seen, Stamp, has_own_count, missed};
pub use thinning::thin;

use super::envelope::Context;
use super::harvest::Harvest;
use super::limits::Limit;
use super::reshape;
use super::tap::Native;
use crate::base::tree::{Cursor, Node};
use crate::base::{Gap, Kind, Origin, Source};
use crate::evidence::{Collector, Listing};

pub const VERSION: u32 = 1;
/// The first key of every note.
pub const TAG: &str = "whyscale";
/// How far the clocks of a cluster and of the machine that asked it may differ.
const SKEW: SignedDuration = SignedDuration::from_mins(1);

/// How a recording of this version begins: serde writes the tag of a [`Note`] first, then its fields in order.
pub fn start_of_recording() -> String {
    format!(r#"{{"{TAG}":"recording","version":{VERSION},"#)
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "whyscale", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Note {
    Archive(Manifest),
    /// A recorder starts.
    Recording(Manifest),
    /// Every object of a kind has been stamped since this time.
    Listed {
        at: Timestamp,
        api_version: String,
        kind: String,
        namespace: Option<String>,
    },
    /// The recorder was running, and had nothing to write.
    Alive {
        at: Timestamp,
    },
    /// The recorder could not follow the cluster.
    Break {
        from: Timestamp,
        to: Timestamp,
    },
    Refused(Gap),
}

pub(super) fn is_note(record: Cursor<'_>) -> bool {
    record.at(TAG).text().is_some()
}

pub(super) fn read(mut record: Node<'_>, context: Context<'_>, harvest: &mut Harvest) {
    let (source, job) = (context.stream.source, context.stream.job);
    if let Some(version) = record.cursor().at("version").parse().filter(|version| *version > u64::from(VERSION)) {
        return harvest.refuse(Limit::FormatVersion(version).passed_at(source, None));
    }
    if let Some(shown) = reshape::take(&mut record, "shown") {
        return pasted::read(record.cursor().at(TAG).text().unwrap_or_default(), shown, context, harvest);
    }
    let Ok(note) = serde_json::to_value(&record).and_then(serde_json::from_value) else {
        return context.damaged(harvest);
    };
    if !matches!(note, Note::Archive(_)) {
        context.tap(Native::Note(&note));
    }
    let (out, mut told) = (&mut harvest.unplaced, job.notes.told());
    match note {
        Note::Archive(manifest) => {
            told.present = told.present.max(manifest.now.map(|now| (now, manifest.cluster.is_live)));
            out.merge(manifest.restore(source, job.options.query));
        }
        Note::Recording(manifest) => {
            told.recordings.query.clone_from(job.options.query);
            told.recordings.starts.push(manifest.captured_at);
            out.cover(Source::Objects, Some(manifest.captured_at));
            out.merge(manifest.restore(source, job.options.query));
        }
        Note::Listed { at, api_version, kind, namespace } => {
            let origin = Origin::new(source, Some(context.line), &format!("the list of every {kind}"));
            let listing = Listing { kind: Kind::new(&kind), namespace: namespace.map(Into::into), origin };
            let latest = told
                .recordings
                .lists
                .entry((api_version, listing.kind.clone(), listing.namespace.clone()))
                .or_default();
            *latest = at.max(*latest);
            out.cover(Source::of_kind(&listing.kind), Some(at));
            out.listings.extend(Some(listing).filter(|listing| listing.kind != Kind::Event));
        }
        Note::Alive { at } => {
            told.recordings.signs_of_life.push(at);
            out.cover(Source::Objects, Some(at));
        }
        Note::Break { from, to } => told.recordings.breaks.push((from, to)),
        Note::Refused(gap) => out.gaps.push(gap),
    }
}

/// What notes have told that bears on all the other records, and so waits until they are read.
#[derive(Default)]
pub(super) struct Notes(Mutex<Told>);

#[derive(Default)]
struct Told {
    /// The latest archive's present, and whether a cluster was asked then.
    present: Option<(Timestamp, bool)>,
    recordings: recording::Recordings,
}

impl Notes {
    fn told(&self) -> MutexGuard<'_, Told> {
        super::lock(&self.0)
    }

    pub(super) fn apply_to(&self, seen: &mut Collector) {
        let mut told = self.told();
        told.recordings.apply_to(seen);
        let latest = seen.coverage.iter().filter_map(|coverage| coverage.to).max();
        let is_overtaken = |now: Timestamp| latest.is_some_and(|latest| latest.duration_since(now) > SKEW);
        if let Some((now, is_live)) = told.present.filter(|(now, _)| !is_overtaken(*now)) {
            (seen.cluster.captured, seen.cluster.is_live) = (Some(now), is_live);
        }
    }
}
