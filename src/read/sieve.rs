//! Drops records that cannot bear on the answer, before they are parsed.
//!
//! The sieve goes by namespace and never by name. All that explains a workload is in its namespace, while the names
//! of its relatives (an HPA, the target of an HPA, an operator's resource) are learnt too late for one pass. When in
//! doubt it admits: the parsers decide again.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::audit::{self, FirstSightings, Glance};
use super::envelope::ClusterId;
use super::logs::OLD_SIZE;
use crate::base::{Kind, is_in_names};
use crate::evidence::Query;

/// Up to 1.25, the HPA's line has no namespace. Of its words, these have the rarest letters and so are found soonest.
static RESCALE: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(OLD_SIZE));
static ESCAPE: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(r"\u00"));
static METADATA: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("metadata"));
static BRACE: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("{"));

/// The namespace that bounds what a query needs. A node's pods are in all of them.
pub fn scope(query: &Query) -> Option<Finder<'_>> {
    let is_about_nodes = query.kind().is_some_and(|kind| kind.is_cluster_scoped() || kind == Kind::ConfigMap);
    query.namespace.as_deref().filter(|_| !is_about_nodes).map(Finder::new)
}

#[derive(Clone, Copy)]
pub struct Sieve<'a> {
    pub namespace: Option<&'a Finder<'a>>,
    pub sightings: &'a FirstSightings,
    /// The lines of autoscalers other than the HPA name groups and nodes as often as namespaces.
    pub has_other_programs: bool,
}

impl<'a> Sieve<'a> {
    pub fn is_in_scope(self, namespace: Option<&str>) -> bool {
        self.namespace.zip(namespace).is_none_or(|(wanted, found)| wanted.needle() == found.as_bytes())
    }

    /// Whether a line, or an item of an export, may matter.
    pub fn admits(self, record: &[u8], cluster: Option<&ClusterId>) -> bool {
        self.admits_at(Glance::at(record), record, cluster)
    }

    pub fn admits_at(self, glance: Option<Glance<'_>>, record: &[u8], cluster: Option<&ClusterId>) -> bool {
        if let Some(glance) = glance {
            return self.namespace.is_none_or(|namespace| glance.may_be_in(namespace))
                && glance.with_request(|request| {
                    self.is_in_scope(request.namespace)
                        && (request.may_matter() || audit::may_be_refusal(request, record))
                        && !self.sightings.has_earlier(cluster, request, || audit::completed(record), record)
                });
        }
        let Some(namespace) = self.namespace.filter(|_| !self.has_other_programs) else { return true };

        find_name(namespace, record).is_some()
            || RESCALE.find(record).is_some()
            || has_escaped_name(record)
            || may_be_object(record)
    }

    /// For a block of lines, most of which are klog's.
    pub fn skipper<'b>(self, block: &'b [u8]) -> Option<Skipper<'a, 'b>> {
        let namespace = self.namespace.filter(|_| !self.has_other_programs)?;
        Some(Skipper { block, namespace, hits: [None; 3] })
    }
}

/// Searching a block once is several times faster than searching each of its short lines.
pub struct Skipper<'a, 'b> {
    block: &'b [u8],
    namespace: &'a Finder<'a>,
    /// The last result of each search.
    hits: [Option<usize>; 3],
}

impl Skipper<'_, '_> {
    /// No log line that matters lies wholly between `from` and the offset that this returns.
    pub fn next_hit(&mut self, from: usize) -> usize {
        let rest = &self.block[from..];
        let searches: [&dyn Fn() -> Option<usize>; 3] =
            [&|| find_name(self.namespace, rest), &|| RESCALE.find(rest), &|| BRACE.find(rest)];
        let hits = self.hits.iter_mut().zip(searches).map(|(hit, search)| {
            *hit.insert(hit.filter(|hit| *hit >= from).unwrap_or_else(|| from + search().unwrap_or(rest.len())))
        });
        hits.min().unwrap_or(from)
    }
}

/// `prod` is not `prod-eu`. What stands before a name may be the end of an escape, so proves nothing.
fn find_name(name: &Finder<'_>, text: &[u8]) -> Option<usize> {
    let mut from = 0;
    loop {
        let start = from + name.find(text.get(from..)?)?;
        if !text.get(start + name.needle().len()).copied().is_some_and(is_in_names) {
            return Some(start);
        }
        from = start + 1;
    }
}

/// JSON may spell any letter as `\u0061`.
fn has_escaped_name(record: &[u8]) -> bool {
    let code = |start: usize| u8::from_str_radix(str::from_utf8(record.get(start + 4..start + 6)?).ok()?, 16).ok();
    ESCAPE.find_iter(record).filter_map(code).any(is_in_names)
}

/// Objects are kept from every namespace: a pod's fit depends on all the others.
fn may_be_object(record: &[u8]) -> bool {
    let is_note = record.get(2..).is_some_and(|rest| rest.starts_with(super::saved::TAG.as_bytes()));
    is_note || METADATA.find(record).is_some() && !audit::is_mentioned(record)
}
