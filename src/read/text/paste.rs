//! What one paste holds. Objects wait here until its end, as a piece cut from its heading may belong to any of them.

use itertools::Itertools;

use super::command::Command;
use super::draft::Draft;
use super::events::Row;
use super::lines::{self, Line};
use super::{Foreign, Format, Item, Tap};
use crate::base::{Kind, ObjectRef, SourceName};
use crate::evidence::{Collector, Skipped, only_object};
use crate::objects::Form;
use crate::read::decode::{self, Provenance};

pub struct Paste<'a> {
    pub source: &'a SourceName,
    pub tap: Tap<'a>,
    pub out: &'a mut Collector,
    /// The one whose output is being read.
    pub command: Command,
    foreign: &'a mut dyn FnMut(Foreign<'_>, &mut Collector),
    objects: Vec<Seen>,
    fragments: Vec<Fragment>,
    stray_events: Vec<(Kind, Row)>,
}

struct Seen {
    id: ObjectRef,
    form: Form,
    line: u32,
    draft: Draft,
}

/// Part of a `describe`, without the line that names the object.
pub struct Fragment {
    pub kind: Kind,
    /// From the prompt.
    pub id: Option<ObjectRef>,
    pub line: u32,
    pub draft: Draft,
}

impl<'a> Paste<'a> {
    pub fn new(
        source: &'a SourceName,
        tap: Tap<'a>,
        out: &'a mut Collector,
        foreign: &'a mut dyn FnMut(Foreign<'_>, &mut Collector),
    ) -> Self {
        Self {
            source,
            tap,
            out,
            command: Command::default(),
            foreign,
            objects: Vec::new(),
            fragments: Vec::new(),
            stray_events: Vec::new(),
        }
    }

    pub fn add(&mut self, id: ObjectRef, form: Form, line: u32, draft: Draft) {
        self.objects.push(Seen { id, form, line, draft });
    }

    pub fn add_fragment(&mut self, fragment: Fragment) {
        self.fragments.push(fragment);
    }

    /// An event of which only the subject's kind is known.
    pub fn add_stray_event(&mut self, kind: Kind, row: Row) {
        self.stray_events.push((kind, row));
    }

    pub fn hand_over(&mut self, format: Format, lines: &[Line<'_>]) {
        if let Some(first) = lines.first() {
            (self.foreign)(Foreign { format, text: &lines::join(lines), first_line: first.number }, self.out);
        }
    }

    pub fn skip(&mut self, line: u32, reason: &str) {
        self.out.skip(Skipped::new(self.source, Some(line.into()), reason));
    }

    pub fn finish(mut self) {
        let kinds = self.fragments.iter().map(|fragment| &fragment.kind);
        let kinds = kinds.chain(self.stray_events.iter().map(|(kind, _)| kind)).unique();
        let only: foldhash::HashMap<_, _> = kinds.map(|kind| (kind.clone(), self.only_object(kind))).collect();
        let places = self.objects.iter().enumerate().filter(|_| !self.fragments.is_empty());
        let mut latest: foldhash::HashMap<_, _> = places.map(|(place, seen)| (seen.id.clone(), place)).collect();

        for Fragment { kind, id, line, draft } in std::mem::take(&mut self.fragments) {
            let id = id.unwrap_or_else(|| only[&kind].clone());
            if let Some(&place) = latest.get(&id) {
                self.objects[place].complete(draft);
            } else {
                latest.insert(id.clone(), self.objects.len());
                self.add(id, Form::Row, line, draft);
            }
        }
        for (kind, row) in std::mem::take(&mut self.stray_events) {
            let subject = only[&kind].clone();
            if let Some(workload) = super::events::scaled_by_keda(&row).filter(|_| subject.name.is_empty()) {
                row.clone().record(workload, &mut self);
            }
            row.record(subject, &mut self);
        }
        // Of equal snapshots the evidence prefers the first, and the last in a terminal is the newest.
        for Seen { id, form, line, mut draft } in self.objects.into_iter().rev() {
            draft.on(line).set("kind", id.kind.as_str());
            draft.set("metadata.name", id.name.as_str()).set("metadata.namespace", id.namespace());
            let provenance = Provenance { form: Some(form), ..Provenance::new(self.source) };
            let node = draft.into_node();
            (self.tap)(line, Item::Object(&node, Some(form)));
            decode::document(&node, provenance, self.out);
        }
    }

    /// The paste's one object of a kind. Failing that, one without a name, which other files may yet give it.
    fn only_object(&self, kind: &Kind) -> ObjectRef {
        let only = only_object(self.objects.iter().map(|seen| &seen.id), kind);
        only.cloned().unwrap_or_else(|| ObjectRef::new(kind.clone(), None, ""))
    }
}

impl Seen {
    /// Any part of a `describe` is more exact than a row.
    fn complete(&mut self, mut fragment: Draft) {
        if self.form == Form::Row {
            std::mem::swap(&mut self.draft, &mut fragment);
        }
        self.draft.fill_from(fragment);
    }
}
