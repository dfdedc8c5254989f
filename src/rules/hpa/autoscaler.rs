//! One HPA under examination, with what the rules ask about it again and again.

use itertools::Itertools;
use jiff::SignedDuration;
use serde_json::{Value as Json, json};

use super::trouble::Trouble;
use super::{snapshot, warnings};
use crate::base::{Kind, ObjectRef, Origin, shell};
use crate::controllers::hpa::Pacing;
use crate::history::deletion;
use crate::objects::hpa::{Ability, Activity, Direction, Hpa, Limited, Metric};
use crate::objects::{Message, Pod, Workload};
use crate::report::{Finding, Fix, Mode, Rule, changes};
use crate::rules::Case;

pub struct Autoscaler<'a> {
    pub case: &'a Case<'a>,
    /// The HPA; or its target, which is all that the errors in a controller's log name.
    pub id: &'a ObjectRef,
    pub hpa: Option<Hpa>,
    pub target: Option<ObjectRef>,
    /// The target's snapshots, best first. In lint, the alternatives that this HPA may be applied with.
    pub workloads: Vec<&'a Workload>,
    pub troubles: Vec<Trouble>,
    /// The pods that the controller measures: all that the selector matches, whoever owns them.
    pub pods: Vec<&'a Pod>,
}

impl<'a> Autoscaler<'a> {
    pub fn all_in(case: &'a Case<'a>) -> Vec<Self> {
        let (evidence, root) = (case.evidence, &case.family.root);
        let ids = deletion::standing_hpas(&case.family);
        if case.mode == Mode::Lint {
            let alternatives = ids.flat_map(|id| evidence.snapshots::<Hpa>(id).map(move |hpa| (id, hpa)));
            return alternatives.map(|(id, hpa)| Self::new(case, id, Some(hpa.clone()))).collect();
        }
        let mut all = ids.map(|id| Self::new(case, id, snapshot::merged(evidence, id))).collect_vec();
        let is_logged = || evidence.events_of(root).iter().any(|event| matches!(event.message, Message::Hpa(_)));
        if case.family.ids_of(Kind::Hpa).next().is_none() && is_logged() {
            all.push(Self::new(case, root, None));
        }
        all
    }

    fn new(case: &'a Case<'a>, id: &'a ObjectRef, hpa: Option<Hpa>) -> Self {
        let stated = hpa.as_ref().and_then(|hpa| Some(hpa.target.as_ref()?.id(id)));
        let target = stated.or_else(|| Some(case.family.root.clone()).filter(|root| root.kind != Kind::Hpa));
        let troubles = warnings::troubles(case.evidence, id, hpa.as_ref(), target.as_ref());
        let mut workloads = target.iter().flat_map(|target| case.evidence.snapshots::<Workload>(target)).collect_vec();
        let is_beside = |workload: &&Workload| {
            hpa.as_ref().is_some_and(|hpa| hpa.meta.origin.source == workload.meta.origin.source)
        };
        if case.mode == Mode::Lint && workloads.iter().any(is_beside) {
            workloads.retain(is_beside);
        }
        let autoscaler = Self { case, id, hpa, target, workloads, troubles, pods: Vec::new() };
        Self { pods: autoscaler.measured_pods(), ..autoscaler }
    }

    /// What it scales, for prose.
    pub fn scaled(&self) -> String {
        self.target.as_ref().map_or_else(|| format!("the target of HPA {}", self.id), ToString::to_string)
    }

    /// `HPA shop/web`, for prose.
    pub fn named(&self) -> String {
        if self.id.kind == Kind::Hpa { format!("HPA {}", self.id) } else { format!("the HPA of {}", self.id) }
    }

    pub fn finding(&self, rule: &'static Rule, summary: impl AsRef<str>) -> Finding {
        rule.finding(self.id, changes::as_sentence(summary.as_ref())).related(&self.target)
    }

    /// Points at a field of the HPA.
    pub fn cite(&self, path: &str) -> Option<Origin> {
        self.hpa.as_ref().map(|hpa| hpa.meta.cite(path))
    }

    /// A change to the HPA's spec.
    pub fn patch(&self, summary: impl Into<String>, spec: &Json) -> Fix {
        let fix = Fix::new(summary);
        if self.is_in_cluster() { fix.patch(self.id, &json!({ "spec": spec })) } else { fix }
    }

    pub fn set_window(&self, summary: String, direction: Direction, window: SignedDuration) -> Fix {
        self.patch(summary, &json!({"behavior": {direction.field(): {"stabilizationWindowSeconds": window.as_secs()}}}))
    }

    /// A change that no patch can make safely: a merge patch would replace the whole list of metrics.
    pub fn edit(&self, summary: impl Into<String>) -> Fix {
        let fix = Fix::new(summary);
        if self.is_in_cluster() { fix.edit(self.id, "edit", &[]) } else { fix }
    }

    fn is_in_cluster(&self) -> bool {
        self.id.kind == Kind::Hpa && self.case.can_edit(self.id)
    }

    pub fn metrics(&self) -> &[Metric] {
        self.hpa.as_ref().map_or(&[], |hpa| &hpa.metrics)
    }

    /// The metrics that kubectl shows as `<unknown>`.
    pub fn unread_metrics(&self) -> impl Iterator<Item = &Metric> {
        self.metrics().iter().filter(|metric| metric.current.is_absent())
    }

    /// For prose. A table names no metric before Kubernetes 1.30, and never an external one.
    pub fn name_of(&self, metric: &Metric) -> String {
        let place = self.metrics().iter().position(|other| std::ptr::eq(other, metric));
        match (&metric.id.name, place.filter(|_| self.metrics().len() > 1)) {
            (Some(_), _) => metric.id.to_string(),
            (None, Some(0)) => "the first metric".to_owned(),
            (None, Some(1)) => "the second metric".to_owned(),
            (None, Some(place)) => format!("metric {}", place + 1),
            (None, None) => "its metric".to_owned(),
        }
    }

    /// A `behavior` that was not seen is taken to be absent.
    pub fn pacing(&self) -> Pacing {
        Pacing::of(self.hpa.as_ref().and_then(Hpa::behavior))
    }

    pub fn ability(&self) -> Option<&Ability> {
        Some(&self.hpa.as_ref()?.status.ability.as_ref()?.meaning)
    }

    pub fn activity(&self) -> Option<&Activity> {
        Some(&self.hpa.as_ref()?.status.activity.as_ref()?.meaning)
    }

    pub fn has_conditions(&self) -> bool {
        self.hpa.as_ref().is_some_and(|hpa| hpa.status.shows_health())
    }

    pub fn has_scale_failed(&self) -> bool {
        matches!(self.ability(), Some(Ability::Failed(_)))
    }

    /// Whether its last sync got a count from the metrics.
    pub fn is_computing(&self) -> bool {
        self.activity() == Some(&Activity::Computed) && !self.has_scale_failed()
    }

    /// The target's count as the last sync found it. An empty status has 0, which says nothing.
    pub fn current(&self) -> Option<i32> {
        let hpa = self.hpa.as_ref().filter(|hpa| !hpa.meta.is_manifest())?;
        // Old releases of `describe` leave the count out.
        let implied = || match hpa.status.limited.as_ref().filter(|_| self.is_computing())?.meaning {
            Limited::ByMinimum => hpa.minimum(),
            Limited::ByMaximum => hpa.maximum(),
            Limited::No | Limited::ByRate(_) => Some(self.case.family.observed_count()?.1),
        };
        hpa.current_replicas.or_else(implied).filter(|count| *count > 0)
    }

    pub fn is_out_of_bounds(&self) -> bool {
        self.hpa.as_ref().zip(self.current()).is_some_and(|(hpa, current)| hpa.violated_bound(current).is_some())
    }

    /// The conditions hold the controller's own account. Where they were seen and are not enough, the cluster has more.
    pub fn find_out(&self) -> Fix {
        let id = self.id;
        let describe = shell::kubectl_on(id, "describe", &[]);
        let (summary, command) = if self.case.evidence.cluster().is_live {
            ("Read the HPA's conditions and events.", describe)
        } else if self.has_conditions() || id.kind != Kind::Hpa {
            ("Ask the cluster, which has the rest.", shell::whyscale(None, id, &[]))
        } else {
            (
                "Read the HPA's conditions, which say.",
                format!("{describe} | {}", shell::whyscale(None, id, &["-f", "-"])),
            )
        };
        Fix::new(summary).labelled("To find out").run(command)
    }

    /// Whether its last sync ended before it had a count.
    pub fn has_stopped(&self) -> bool {
        matches!(self.activity(), Some(Activity::Failed(_) | Activity::Disabled)) || self.has_scale_failed()
    }
}
