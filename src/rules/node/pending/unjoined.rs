//! Nodes that an autoscaler ordered, and that have not joined the cluster.

use itertools::Itertools;
use jiff::SignedDuration;

use super::wording::group_of;
use super::{BACKOFF, EXPECTED};
use crate::base;
use crate::base::{Confidence, Kind, ObjectRef, Origin, time};
use crate::controllers::nodes::groups::is_same_group;
use crate::objects::nodes::{Program, Saying};
use crate::report::{Finding, Fix, Severity};
use crate::rules::node::claims::Nodeless;
use crate::rules::node::scene::Scene;

/// It waits 15 minutes for each attempt, and may back off for as long between two.
const RECENT: SignedDuration = SignedDuration::from_mins(30);
const SEE_MACHINES: &str = "See at the cloud whether the machines started. If so, their kubelet's log says why they did \
    not join: often credentials, the network or the start-up script.";

pub struct Unjoined<'a> {
    /// cluster-autoscaler's status, a NodePool or a NodeClaim.
    pub subject: ObjectRef,
    /// Older releases name only the machine.
    group: Option<&'a str>,
    story: String,
    advice: &'static str,
    origin: &'a Origin,
}

impl<'a> Unjoined<'a> {
    /// The most telling first.
    pub fn lately(scene: &Scene<'a>) -> Vec<Self> {
        let groups = scene.status.iter().flat_map(|status| &status.groups);
        let counted = groups.filter(|group| group.long_unregistered > Some(0));
        let counted = counted.map(|group| Self::given_up(scene, scene.status_id(), Some(&group.name), &group.origin));
        let recent = scene.testimony.general.iter().rev().filter(|remark| remark.age(scene.now) <= RECENT);
        let told = recent.filter_map(|remark| {
            let Saying::NeverJoined { group } = remark.message else { return None };
            let subject = if remark.is_karpenters() { remark.event.subject.clone() } else { scene.status_id() };
            Some(Self::given_up(scene, subject, group.as_deref(), remark.origin()))
        });
        let claims = scene.evidence.ids().iter().filter_map(|id| Self::stuck(scene, id));
        let given_up = counted.chain(told).unique_by(|one| one.group).sorted_by_key(|one| one.group.is_none());
        given_up.chain(claims).collect()
    }

    fn given_up(scene: &Scene<'_>, subject: ObjectRef, group: Option<&'a str>, origin: &'a Origin) -> Self {
        let noun =
            if subject.kind == Kind::NodePool { Program::Karpenter } else { Program::ClusterAutoscaler }.group_noun();
        let from = group.map(|group| format!(" from {noun} {}", scene.groups.label(group))).unwrap_or_default();
        let story = format!("nodes that the autoscaler ordered{from} never joined the cluster");
        Self { subject, group, story, advice: SEE_MACHINES, origin }
    }

    fn stuck(scene: &Scene<'a>, id: &'a ObjectRef) -> Option<Self> {
        let Nodeless { waited, launch_error, origin } = Nodeless::of(scene.evidence, id).filter(Nodeless::is_stuck)?;
        let (story, advice) = match launch_error {
            Some(error) => (format!("NodeClaim {id} gets no machine ({error})"), "Mend what the error names."),
            None => {
                (format!("NodeClaim {id} has had no node for {}, longer than most", time::span(waited)), SEE_MACHINES)
            }
        };
        Some(Self { subject: id.clone(), group: base::stem(&id.name), story, advice, origin })
    }

    /// Casts doubt on a node that is expected for a pod, and offers a cause where there is none.
    pub fn dash_hopes(&self, id: &ObjectRef, findings: &mut Vec<Finding>) {
        if findings.iter().all(|finding| *finding.rule == EXPECTED && self.may_concern(finding)) {
            let summary = format!("{id} may get no node: {}.", self.story);
            findings.insert(0, self.advised(BACKOFF.finding(id, summary)).at_most(Confidence::Possible));
        }
    }

    /// Whether they may be of the group that a finding is about.
    pub fn may_concern(&self, finding: &Finding) -> bool {
        self.group.zip(group_of(finding)).is_none_or(|(own, other)| is_same_group(own, other))
    }

    pub fn finding(&self) -> Finding {
        let finding = if self.subject.kind == Kind::NodeClaim {
            BACKOFF.finding(&self.subject, format!("{}.", self.story))
        } else {
            BACKOFF.finding(&self.subject, format!("A scale-up failed: {}.", self.story)).active(None)
        };
        self.advised(finding).severity(Severity::Warning)
    }

    fn advised(&self, finding: Finding) -> Finding {
        finding.fact("group", self.group).cite(self.origin.clone()).fix(Fix::new(self.advice))
    }
}
