//! Runs every check on the subjects, and gathers the report.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use jiff::tz::TimeZone;
use rayon::prelude::*;

use super::{Case, Context, Diagnosis, hpa, manifest, node, verdict, workload, writers};
use crate::base::time::Clock;
use crate::base::{Gap, Kind, ObjectRef, Source, Window};
use crate::evidence::Evidence;
use crate::history::{Change, History};
use crate::objects::{Meta, Workload};
use crate::report::{ChangeRow, Finding, Mode, Report, Rule, SCHEMA_VERSION};

pub const IGNORE_ANNOTATION: &str = "whyscale/ignore";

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
    mark_related_symptoms(all.findings.iter().filter(|cause| cause.stands()), &mut of_nodes.findings);
    // That a pod gets no node is sure, even where the reason is not.
    mark_related_symptoms(of_nodes.findings.iter().filter(|cause| cause.active != Some(false)), &mut all.findings);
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
    let standing = diagnosis.findings.iter().filter(|finding| finding.stands());
    let links = links(standing).map(|(cause, symptom)| (symptom.name, cause.rule)).collect_vec();
    let causes: HashMap<_, _> = links.into_iter().rev().collect();
    let left: HashSet<_> = diagnosis.findings.iter().map(|finding| finding.rule.name).collect();
    for finding in &mut diagnosis.findings {
        // Nothing may hide behind a cause that was silenced.
        let stated = finding.explained_by.filter(|cause| left.contains(cause.name));
        finding.explained_by = stated.or(causes.get(finding.rule.name).copied());
    }
    diagnosis
}

/// Findings about a pending pod and about its workload explain each other, through an object that both name.
fn mark_related_symptoms<'a>(causes: impl Iterator<Item = &'a Finding>, symptoms: &mut [Finding]) {
    let links = links(causes).flat_map(|(cause, symptom)| {
        // A budget may hold an unready pod for another reason, so only the workload links those.
        let ids = cause.objects().filter(move |id| *symptom != node::POD_PDB || id.kind != Kind::Pod);
        ids.map(move |id| ((id, symptom.name), cause.rule))
    });
    let causes: HashMap<_, _> = links.collect();
    for finding in symptoms {
        let cause = finding.objects().find_map(|id| causes.get(&(id, finding.rule.name)).copied());
        finding.explained_by = finding.explained_by.or(cause);
    }
}

/// Each finding, with each rule that it explains.
fn links<'a>(causes: impl Iterator<Item = &'a Finding>) -> impl Iterator<Item = (&'a Finding, &'static Rule)> {
    causes.flat_map(|cause| cause.explains.iter().map(move |symptom| (cause, *symptom)))
}

fn is_ignored(finding: &Finding, evidence: &Evidence, question: &Question) -> bool {
    let objects = finding.objects().flat_map(|id| evidence.objects_named(id));
    question.ignored.contains(&finding.rule)
        || objects.flat_map(|object| ignored_by(object.meta())).any(|name| name == finding.rule.name)
}

/// The rules that an object's annotation names, as they are written.
pub fn ignored_by(meta: &Meta) -> impl Iterator<Item = &str> {
    let names = meta.annotations.get(IGNORE_ANNOTATION).into_iter().flat_map(|names| names.split(','));
    names.map(str::trim).filter(|name| !name.is_empty())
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
