//! Which emitters may have written a line, by the words in it.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, Input, MatchKind};

use super::{Emitter, controller_manager, hpa, nodes, writers};
use crate::base::Kind;
use crate::evidence::Query;

pub struct Candidate {
    pub emitter: &'static Emitter,
    /// Other than kube-controller-manager.
    pub is_other_program: bool,
}

/// The emitters that a query needs. Each group has its own search, as one for over 64 needles cannot use SIMD.
pub struct Emitters {
    controller_manager: Group,
    other_programs: [Group; 2],
}

impl Emitters {
    pub fn for_query(query: &Query) -> &'static Self {
        static USUAL: LazyLock<Emitters> = LazyLock::new(|| Emitters::new(None));
        static FOR_PODS: LazyLock<Emitters> = LazyLock::new(|| Emitters::new(Some(&controller_manager::POD_DELETIONS)));
        if query.kind() == Some(Kind::Pod) { &FOR_PODS } else { &USUAL }
    }

    fn new(pod_deletions: Option<&'static Emitter>) -> Self {
        Self {
            controller_manager: Group::of(
                controller_manager::EMITTERS.iter().chain([&hpa::EMITTER]).chain(pod_deletions),
            ),
            other_programs: [Group::of(writers::EMITTERS), Group::of(nodes::EMITTERS)],
        }
    }

    /// In the order in which they are tried. A group is searched only when those before it have declined.
    pub(super) fn found_in(&self, text: &[u8]) -> impl Iterator<Item = Candidate> {
        let own = self.controller_manager.found_in(text).map(|emitter| Candidate { emitter, is_other_program: false });
        let others = self.other_programs.iter().flat_map(|group| group.found_in(text));
        own.chain(others.map(|emitter| Candidate { emitter, is_other_program: true }))
    }

    pub fn may_be_of_controller_manager(&self, text: &[u8]) -> bool {
        self.controller_manager.needles.is_match(text)
    }

    pub fn may_be_of_other_program(&self, line: &[u8]) -> bool {
        self.other_programs.iter().any(|group| group.needles.is_match(line))
    }
}

struct Group {
    emitters: Vec<&'static Emitter>,
    needles: AhoCorasick,
    /// For each needle, the bit of its emitter.
    owners: Vec<u32>,
}

impl Group {
    fn of(emitters: impl IntoIterator<Item = &'static Emitter>) -> Self {
        let emitters = Vec::from_iter(emitters);
        let owned = |(place, emitter): (usize, &&Emitter)| emitter.needles.iter().map(move |word| (1 << place, *word));
        let (owners, needles): (Vec<_>, Vec<_>) = emitters.iter().enumerate().flat_map(owned).unzip();
        let needles = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(needles);
        Self { emitters, needles: needles.expect("the needles are few and short"), owners }
    }

    fn found_in(&self, text: &[u8]) -> impl Iterator<Item = &'static Emitter> {
        // One needle may start inside another.
        let next = |start| self.needles.find(Input::new(text).range(start..));
        let found = std::iter::successors(next(0), |found| next(found.start() + 1));
        let bits = found.fold(0, |bits, found| bits | self.owners[found.pattern()]);
        self.emitters.iter().enumerate().filter(move |(place, _)| bits & 1 << place != 0).map(|(_, emitter)| *emitter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_needle_hides_another() {
        let emitters = Emitters::new(Some(&controller_manager::POD_DELETIONS));
        for group in emitters.other_programs.iter().chain([&emitters.controller_manager]) {
            for owner in &group.emitters {
                for needle in owner.needles {
                    assert!(group.found_in(needle.as_bytes()).any(|found| std::ptr::eq(found, *owner)), "{needle}");
                }
            }
        }
    }
}
