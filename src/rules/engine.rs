//! Runs every check on the subjects, and gathers the report.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashSet;
use itertools::Itertools;
use jiff::tz::TimeZone;
use rayon::prelude::*;

use super::silence::is_ignored;
use super::{Case, Context, Diagnosis, hpa, manifest, node, symptoms, verdict, workload, writers};
use crate::base::time::Clock;
use crate::base::{Gap, Kind, ObjectRef, Source, Window};
use crate::evidence::Evidence;
use crate::history::{Change, History};
use crate::objects::Workload;
use crate::report::{ChangeRow, Finding, Mode, Report, Rule, SCHEMA_VERSION};

/// Fewer families or changes than this are not worth starting threads for.
const MANY: usize = 64;

const CHECKS: [fn(&Case<'_>, &mut Diagnosis); 5] =
    [workload::check, hpa::check, manifest::check, writers::check, writers::warn_of_undone_fixes];

#[derive(Clone, Debug)]
pub struct Question {
    pub mode: Mode,
    pub subjects: Vec<ObjectRef>,
    pub window: Window,
    pub zone: TimeZone,
    pub ignored: Vec<&'static Rule>,
}

impl Question {
    /// What is wrong with these manifests?
    pub fn lint(evidence: &Evidence, ignored: &[&'static Rule]) -> Self {
        let (subjects, ignored) = (evidence.ids().to_vec(), ignored.to_vec());
        Self { mode: Mode::Lint, subjects, window: Window::default(), zone: TimeZone::UTC, ignored }
    }

    /// Why are these as they are? Of all time, with no rule silenced.
    pub fn explain(subjects: Vec<ObjectRef>, zone: TimeZone) -> Self {
        Self { mode: Mode::Explain, subjects, window: Window::default(), zone, ignored: Vec::new() }
    }
}

pub fn answer(evidence: &Evidence, question: &Question) -> Report {
    let clock = Clock { now: evidence.now(), is_now_exact: evidence.is_now_exact(), zone: question.zone.clone() };
    let context =
        Context { evidence, clock: &clock, mode: question.mode, window: question.window, asked: &question.subjects };
    let roots = question.subjects.iter().map(|id| evidence.root_of(id)).unique().cloned().collect_vec();
    let Examined { diagnosis: mut all, histories } = examine_all(context, question, &roots);
    add_nodes(&context, question, &mut all);
    all.findings.sort_by_key(|finding| Reverse(rank(finding)));

    let changes = interleaved(histories);
    let troubled = all.findings.iter().filter(|finding| finding.is_problem() && finding.subject.kind == Kind::Pod);
    let troubled: HashSet<_> = troubled.map(|finding| &finding.subject).collect();
    let counts =
        |root: &ObjectRef| question.mode == Mode::Explain || is_subject(evidence, root) || troubled.contains(root);
    let subjects = roots.into_iter().filter(counts).collect_vec();
    let is_overview = question.mode == Mode::Explain && all.overview.is_some();
    let (verdict, lead) =
        verdict::choose(&context, &subjects, &changes.iter().map(Box::as_ref).collect_vec(), &mut all);
    // Among several workloads, a cleared suspect would not say of which.
    if subjects.len() > 1 && subjects.iter().any(|id| id.kind != Kind::Node) {
        all.ruled_out.clear();
    }
    Report {
        schema_version: SCHEMA_VERSION,
        verdict,
        changes: rows(changes),
        findings: all.findings,
        ruled_out: all.ruled_out.into_iter().unique().collect(),
        coverage: evidence.coverage().to_vec(),
        gaps: gaps(evidence, all.gaps),
        skipped: evidence.skipped().to_vec(),
        unreadable: Vec::new(),
        simulation: None,
        lead,
        is_overview,
        cited_lines: BTreeMap::new(),
        mode: question.mode,
        subjects,
        bounds: all.bounds,
        clock,
    }
    .aimed(&evidence.cluster().invocation.flags)
}

/// A change is large, and boxed it is not copied when histories are merged.
type Changes = Vec<Box<Change>>;

#[derive(Default)]
struct Examined {
    diagnosis: Diagnosis,
    /// The changes of each family that has any.
    histories: Vec<Changes>,
}

impl Examined {
    fn and(mut self, later: Self) -> Self {
        self.diagnosis.absorb(later.diagnosis);
        self.histories.extend(later.histories);
        self
    }
}

fn examine_all(context: Context<'_>, question: &Question, roots: &[ObjectRef]) -> Examined {
    let examine = |root| examine(context, question, root);
    if roots.len() < MANY {
        roots.iter().map(examine).fold(Examined::default(), Examined::and)
    } else {
        roots.par_iter().map(examine).reduce(Examined::default, Examined::and)
    }
}

fn examine(context: Context<'_>, question: &Question, root: &ObjectRef) -> Examined {
    let family = context.evidence.family(root);
    let case = Case { context, history: History::of(&family).within(context.window), family };
    let mut diagnosis = Diagnosis::default();
    for check in CHECKS {
        check(&case, &mut diagnosis);
    }
    let changes = case.history.changes.into_iter().map(Box::new).collect_vec();
    let histories = if changes.is_empty() { Vec::new() } else { vec![changes] };
    Examined { diagnosis: sift(diagnosis, context.evidence, question), histories }
}

/// By time. Each family's own order stands, also where its times are missing.
fn interleaved(histories: Vec<Changes>) -> Changes {
    let keyed = |(family, changes): (usize, Changes)| {
        changes.into_iter().map(move |change| ((change.place().map(|time| time.at), family), change))
    };
    let merged = histories.into_iter().enumerate().map(keyed).kmerge_by(|(a, _), (b, _)| a < b);
    merged.map(|(_, change)| change).collect()
}

fn rows(changes: Changes) -> Vec<ChangeRow> {
    let row = |change: Box<Change>| ChangeRow::from(*change);
    if changes.len() < MANY {
        changes.into_iter().map(row).collect()
    } else {
        changes.into_par_iter().map(row).collect()
    }
}

fn add_nodes(context: &Context<'_>, question: &Question, all: &mut Diagnosis) {
    let mut of_nodes = Diagnosis::default();
    node::check(context, &question.subjects, &mut of_nodes);
    let mut of_nodes = sift(of_nodes, context.evidence, question);
    symptoms::mark_related(all.findings.iter().filter(|cause| cause.stands()), &mut of_nodes.findings);
    // That a pod gets no node is sure, even where the reason is not.
    symptoms::mark_related(of_nodes.findings.iter().filter(|cause| !cause.is_over()), &mut all.findings);
    all.absorb(of_nodes);
}

/// Whether a scan counts it: a ConfigMap or a quota is only background.
fn is_subject(evidence: &Evidence, root: &ObjectRef) -> bool {
    root.kind.is_scalable()
        || matches!(root.kind, Kind::Node | Kind::Hpa)
        || evidence.get::<Workload>(root).is_some()
        || evidence.family(root).ids().nth(1).is_some_and(|member| member.kind != Kind::PodMetrics)
        || !evidence.writes_to(root).is_empty() && !matches!(root.kind, Kind::Pod | Kind::ScaledObject)
}

/// Drops what the user has silenced, and marks the symptoms of one family's causes.
fn sift(mut diagnosis: Diagnosis, evidence: &Evidence, question: &Question) -> Diagnosis {
    diagnosis.findings.retain(|finding| !is_ignored(finding, evidence, question));
    symptoms::mark(&mut diagnosis.findings);
    diagnosis
}

/// Equal ranks keep the order of the checks.
fn rank(finding: &Finding) -> impl Ord + use<> {
    (finding.explained_by.is_none(), finding.stands(), finding.severity, !finding.is_aside, finding.confidence)
}

/// One audit log closes that gap for every subject, so it is named once; a failed attempt to fetch it says the most.
fn gaps(evidence: &Evidence, found: Vec<Gap>) -> Vec<Gap> {
    // One command for the objects needs only one reason.
    let mut commands = HashSet::default();
    let found =
        found.into_iter().filter(|gap| gap.source != Source::Objects || commands.insert(gap.how_to_get.clone()));
    let gaps = evidence.gaps().iter().cloned().chain(found);
    gaps.unique_by(|gap| (gap.source, (gap.source != Source::AuditLog).then(|| gap.summary.clone()))).collect()
}
