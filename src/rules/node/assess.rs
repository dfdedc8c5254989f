//! One node's verdict: what the objects show, reconciled with what the autoscaler said.

use std::cell::OnceCell;

use jiff::SignedDuration;

use super::account::{Account, Verdict, is_past_threshold};
use super::computed::{self, Computed, PoolSizes};
use super::examined::{Examined, is_same_pod};
use super::point::{Point, Standing};
use super::scene::Scene;
use super::sight::Unseen;
use super::testimony::Remark;
use super::timer::Timer;
use super::{catalogue, health, node_holds, pod_holds, removal, tuning};
use crate::base::{Confidence, Kind, ObjectRef, time};
use crate::controllers::nodes::cluster::Stranded;
use crate::controllers::nodes::drain::stops_planning;
use crate::controllers::nodes::utilization::Utilization;
use crate::objects::Form;
use crate::objects::nodes::{Hold, PodHold, Program, Share, Taint};
use crate::report::Finding;

/// A passing state that lasts longer is a problem of its own.
const UNSETTLED: SignedDuration = SignedDuration::from_mins(30);

#[derive(Clone, Copy, Debug)]
pub struct Departure {
    /// How long from now, where that is known.
    pub wait: Option<SignedDuration>,
    pub has_begun: bool,
}

pub struct Assessment<'s, 'a> {
    pub node: Examined<'s, 'a>,
    pub account: Account<'a>,
    pub points: Vec<Point>,
    pub unseen: Vec<Unseen>,
    /// Whether its pods were tried on the other nodes.
    pub is_placed: bool,
    /// What the objects suggest, and the autoscaler's own verdict contradicts.
    pub overruled: Vec<String>,
    pub departure: Option<Departure>,
    timer: OnceCell<Timer>,
}

impl<'s, 'a> Assessment<'s, 'a> {
    pub fn of(scene: &'s Scene<'a>, id: &'s ObjectRef, pools: &PoolSizes<'_>, is_thorough: bool) -> Self {
        let node = Examined::new(scene, id);
        let Computed { holds, stranded, unseen } = Computed::of(&node, pools, is_thorough);
        let mut account = Account::of(scene.testimony, &id.name);
        // An old remark is all there is to go by only where the objects are not.
        let has_objects = node.object.is_some() && scene.sight.pods.is_some();
        account.verdict.take_if(|(_, remark)| has_objects && !remark.is_fresh(scene.now));
        let mut own = Self {
            node,
            account,
            points: Vec::new(),
            unseen,
            is_placed: stranded.is_some(),
            overruled: Vec::new(),
            departure: None,
            timer: OnceCell::new(),
        };
        own.reconcile(holds, &stranded.unwrap_or_default());
        if !has_objects {
            own.note_other_culprits();
        }
        own.note_removal();
        own
    }

    /// Makes a point of each computed hold that the autoscaler does not contradict, and of the one that it names.
    fn reconcile(&mut self, holds: Vec<(Hold, Confidence)>, stranded: &[Stranded<'_>]) {
        let mut said = match &self.account.verdict {
            Some((Verdict::Kept(hold), remark)) => Some((hold.clone(), *remark)),
            _ => None,
        };
        for (hold, confidence) in holds {
            let point = match &hold {
                Hold::NoPlace { pod: Some(pod) } => {
                    pod_holds::no_place(&self.node, Some(pod), stranded.iter().find(|lost| lost.pod.meta.id == *pod))
                }
                _ => self.point(&hold),
            };
            if let Some((_, remark)) = said.take_if(|(said, _)| self.is_same(said, &hold)) {
                self.points.push(point.with(|finding| finding.cite(remark.origin().clone())));
            } else if self.overrules(&hold) {
                self.overruled.push(point.brief);
            } else {
                let point = self.doubted(point, &hold);
                self.points.push(point.at_most(confidence.min(self.node.scene.trust_in_presence())));
            }
        }
        if let Some((hold, remark)) = said {
            let point = self.point(&hold);
            let point = match hold {
                Hold::Unsettled(why) if remark.span() > UNSETTLED => node_holds::stuck(&self.node, why, remark.span()),
                _ if self.is_mended(&hold) => removal::recheck(&self.node, &point.brief),
                _ => point,
            };
            self.points.push(self.as_told(point, remark));
        }
    }

    /// Weakens a hold that the cloud's own defaults would waive.
    fn doubted(&self, point: Point, hold: &Hold) -> Point {
        let is_local_storage = matches!(hold, Hold::Pod { why: PodHold::LocalStorage, .. });
        let cloud = self.node.scene.cloud.filter(|_| is_local_storage && !self.node.scene.settings.are_flags_seen());
        let Some(doubt) = cloud.map(tuning::local_storage_doubt) else { return point };
        let summary = format!("{} may stay because {}.", self.node.id, point.brief);
        let finding = Finding { summary, ..point.finding }.say(doubt).at_most(Confidence::Possible);
        Point::new(point.standing, format!("{}, which may not block", point.brief), finding)
    }

    /// A pod that Karpenter blamed a while ago may still block, unless it has since got as far as weighing prices.
    fn note_other_culprits(&mut self) {
        let confidence = match &self.account.verdict {
            Some((Verdict::Kept(Hold::Pod { .. } | Hold::Unsettled(_) | Hold::DoNotDisrupt), _)) => Confidence::Likely,
            Some((Verdict::Kept(_), _)) => Confidence::Possible,
            _ => return,
        };
        for (hold, remark) in &self.account.blamed {
            let point = self.as_told(self.point(hold), *remark).at_most(confidence);
            let blames = |known: &Point| {
                (known.finding.rule, &known.finding.related) == (point.finding.rule, &point.finding.related)
            };
            if remark.is_fresh(self.node.scene.now) && !self.points.iter().any(blames) {
                self.points.push(point);
            }
        }
    }

    pub fn is_karpenters(&self) -> bool {
        self.node.is_karpenters() || self.account.is_karpenters()
    }

    /// What stops the autoscaler that would remove it.
    pub fn halt(&self) -> Option<&'s Finding> {
        let has_no_labels = self.node.object.is_none_or(|node| node.meta.form == Form::Row);
        let is_karpenters = self.is_karpenters() || (has_no_labels && self.node.is_left_to_karpenter());
        let program = if is_karpenters { Program::Karpenter } else { Program::ClusterAutoscaler };
        health::halt(self.node.scene, program)
    }

    pub fn timer(&self) -> &Timer {
        self.timer.get_or_init(|| Timer::of(self))
    }

    /// Whether it is expected to go, and has not begun to.
    pub fn is_forecast_to_go(&self) -> bool {
        self.departure.is_some_and(|departure| !departure.has_begun)
    }

    /// Whether the verdict rests on there being no other pod, budget or node.
    pub fn uses_lists(&self) -> bool {
        self.is_forecast_to_go() && !self.is_attested()
    }

    /// Whether the verdict rests on cluster-autoscaler's flags and release.
    pub fn uses_settings(&self) -> bool {
        let is_timed = self.is_forecast_to_go() && self.timer().disproof.is_none();
        !self.is_karpenters() && self.standing() != Standing::Unmanaged && (self.node.object.is_some() || is_timed)
    }

    pub fn standing(&self) -> Standing {
        self.points.iter().map(|point| point.standing).max().unwrap_or(Standing::Unknown)
    }

    /// Whether a pod is the worst of it, as against a removal that failed.
    pub fn is_held_by_pod(&self) -> bool {
        self.standing() == Standing::HeldByPod && !matches!(self.account.verdict, Some((Verdict::Failed(_), _)))
    }

    /// Whether changing a pod or an annotation is what it takes.
    pub fn is_freed_by_edit(&self) -> bool {
        matches!(self.standing(), Standing::HeldByPod | Standing::Forbidden)
    }

    pub fn share(&self) -> Option<Share> {
        let computed = self.node.utilization.as_ref().filter(|_| self.node.is_sum_whole()).map(Utilization::share);
        computed.or_else(|| match &self.account.verdict {
            Some((Verdict::Kept(Hold::AboveThreshold(share)), _)) => Some(share.clone()),
            _ => self.account.below_threshold.cloned(),
        })
    }

    /// Its share as a sort key. Bits order as the numbers do, since no ratio is negative.
    pub fn fullness(&self) -> Option<u64> {
        self.share().map(|share| share.ratio.to_bits())
    }

    pub fn soft_taint(&self) -> Option<&'a Taint> {
        self.node.object?.taint(Taint::DELETION_CANDIDATE)
    }

    /// Whether the autoscaler itself finds it unneeded.
    pub fn is_attested(&self) -> bool {
        matches!(self.account.verdict, Some((Verdict::Unneeded(_), _))) || self.soft_taint().is_some()
    }

    /// Whether its timer runs although budgets hold it: they refuse only the evictions, and not the plan.
    pub fn awaits_refusal(&self) -> bool {
        let scene = self.node.scene;
        let mut movers = self.node.movers();
        self.node.object.is_some_and(|node| node.leaving_taint().is_none())
            && !matches!(self.account.verdict, Some((Verdict::Kept(_), _)))
            && self.points.iter().all(|point| *point.finding.rule == catalogue::POD_PDB)
            && !movers.any(|pod| stops_planning(pod, &scene.budgets.covering(pod), scene.settings))
    }

    /// Nothing blocks it, and nothing that could was left unseen.
    pub fn is_clear(&self) -> bool {
        self.points.is_empty() && (self.is_attested() || self.unseen.is_empty())
    }

    /// Cites the remark that a point rests on, and says so if it is old.
    pub fn as_told(&self, point: Point, remark: Remark<'_>) -> Point {
        let now = self.node.scene.now;
        let point = point.with(|mut finding| {
            finding.evidence.insert(0, remark.origin().clone());
            finding
        });
        if remark.is_fresh(now) {
            return point;
        }
        let doubt =
            format!("The autoscaler last said so {} ago, so it may no longer hold.", time::span(remark.age(now)));
        point.with(|finding| finding.at_most(Confidence::Likely).active(None).say(doubt))
    }

    fn point(&self, hold: &Hold) -> Point {
        node_holds::point(&self.node, hold)
    }

    fn is_same(&self, said: &Hold, computed: &Hold) -> bool {
        let agree = |said: &Option<ObjectRef>, pod: &Option<ObjectRef>| {
            said.as_ref().zip(pod.as_ref()).is_none_or(|(said, pod)| {
                let covers = |pod| self.node.scene.budgets.covering(pod).iter().any(|budget| budget.meta.id == *said);
                if said.kind == pod.kind { is_same_pod(said, pod) } else { self.node.pod(pod).is_some_and(covers) }
            })
        };
        match (said, computed) {
            (Hold::Pod { why, culprit }, Hold::Pod { why: own, culprit: pod }) => why == own && agree(culprit, pod),
            (Hold::NoPlace { pod: culprit }, Hold::NoPlace { pod }) => agree(culprit, pod),
            _ => std::mem::discriminant(said) == std::mem::discriminant(computed),
        }
    }

    /// Whether the autoscaler got past a check that was redone here on assumptions.
    fn overrules(&self, hold: &Hold) -> bool {
        let are_flags_assumed = self.node.scene.trust_in_settings() < Confidence::Confirmed;
        let is_past = matches!(&self.account.verdict, Some((Verdict::Kept(said), _)) if is_past_threshold(said));
        match hold {
            Hold::NoGroup => self.is_attested() || is_past,
            Hold::NoPlace { .. } => self.is_attested(),
            Hold::AboveThreshold(_) => are_flags_assumed && (self.is_attested() || is_past),
            Hold::Pod { why, culprit: Some(pod) } => {
                let is_assumed = self.node.pod(pod).is_some_and(|pod| computed::depends_on_flags(pod, *why));
                self.is_attested() && is_assumed && (are_flags_assumed || self.node.scene.sight.budgets.is_none())
            }
            _ => false,
        }
    }

    /// Whether the objects show that what the autoscaler blamed has changed since.
    fn is_mended(&self, said: &Hold) -> bool {
        let (node, scene) = (&self.node, self.node.scene);
        let (why, culprit) = match said {
            Hold::Annotated | Hold::DoNotDisrupt => {
                return node.object.is_some_and(|node| node.meta.form == Form::Observed);
            }
            Hold::Pod { why, culprit: Some(culprit) } if culprit.kind == Kind::Pod => (Some(*why), culprit),
            Hold::NoPlace { pod: Some(culprit) } => (None, culprit),
            _ => return false,
        };
        match (node.own_pod(culprit), why) {
            (None, _) => node.object.is_some() && scene.sight.pods.is_some(),
            (
                Some(pod),
                Some(PodHold::NotSafeToEvict | PodHold::DoNotDisrupt | PodHold::LocalStorage | PodHold::Unreplicated),
            ) => pod.meta.form == Form::Observed,
            (Some(pod), Some(PodHold::KubeSystem)) => !scene.budgets.covering(pod).is_empty(),
            _ => false,
        }
    }

    /// A node that is being drained is past every check but its pods' budgets.
    fn note_removal(&mut self) {
        let taint = self.node.object.and_then(|node| node.leaving_taint());
        let point = match (&self.account.verdict, taint) {
            (Some((Verdict::Failed(why), remark)), _) => {
                return self.points.push(self.as_told(removal::failed(&self.node, why), *remark));
            }
            (Some((Verdict::Removing(start), remark)), _) => {
                self.as_told(removal::leaving(&self.node, taint, Some(*start)), *remark)
            }
            (_, Some(taint)) => removal::leaving(&self.node, Some(taint), None),
            _ => return,
        };
        self.points.retain(|point| *point.finding.rule == catalogue::POD_PDB);
        if self.points.is_empty() {
            self.points.push(point);
            self.departure = Some(Departure { wait: Some(SignedDuration::ZERO), has_begun: true });
        }
    }

    /// Whether the status counts no unneeded node in its group, and nothing later says otherwise.
    pub fn is_doubted_by_status(&self) -> bool {
        !self.is_attested() && self.node.group().is_some_and(|group| group.candidates == Some(0))
    }
}
