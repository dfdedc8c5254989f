//! Chooses the one sentence that answers the question.

use foldhash::HashSet;
use itertools::Itertools;

use super::timeline::of_timeline;
use super::{Context, Diagnosis, hpa, workload};
use crate::base::{Confidence, Kind, ObjectRef, Origin, Source, words};
use crate::history::{Cause, Change};
use crate::report::{Block, Finding, Lead, Mode, Severity, Statement, Tone, changes};

pub fn choose(
    context: &Context<'_>,
    subjects: &[ObjectRef],
    changes: &[&Change],
    all: &mut Diagnosis,
) -> (String, Lead) {
    let finding = |wanted: fn(&Finding) -> bool| {
        let place = all
            .findings
            .iter()
            .position(|finding| !finding.is_aside && finding.explained_by.is_none() && wanted(finding));
        place.map(Lead::Finding)
    };
    let statement = |statement: &Option<Statement>| statement.clone().map(Lead::Statement);
    let is_one_note = matches!(all.findings.as_slice(), [only] if only.severity == Severity::Info && !only.is_aside);
    let mut lead = match context.mode {
        Mode::Timeline => finding(sums_up_timeline)
            .filter(|_| subjects.len() == 1)
            .unwrap_or_else(|| Lead::Statement(of_timeline(context, subjects, changes))),
        Mode::Explain if all.overview.is_some() => Lead::Statement(all.overview.take().unwrap_or_default()),
        Mode::Explain if subjects.len() == 1 => recent_drop(context, changes, all)
            .or_else(|| finding(Finding::stands))
            .or_else(|| finding(Finding::is_problem))
            .or_else(|| statement(&all.all_clear))
            .or_else(|| finding(|finding| !finding.is_over()))
            .unwrap_or_else(|| Lead::Statement(workload::last_word(context, &subjects[0], changes))),
        Mode::Explain if is_split(context.asked) && !all.findings.iter().any(Finding::is_problem) => {
            Lead::Statement(of_timeline(context, subjects, changes))
        }
        Mode::Scan if subjects.is_empty() && all.findings.is_empty() && all.all_clear.is_some() => {
            Lead::Statement(all.all_clear.take().unwrap_or_default())
        }
        // A paste that yields one note is answered by it.
        Mode::Scan if subjects.len() <= 1 && is_one_note && !context.evidence.has_read(Source::Objects) => {
            Lead::Finding(0)
        }
        Mode::Scan if subjects.is_empty() && matches!(&all.findings[..], [only] if only.is_problem()) => {
            Lead::Finding(0)
        }
        Mode::Explain | Mode::Scan | Mode::Lint | Mode::Simulate => {
            Lead::Statement(of_many(context, subjects, &all.findings))
        }
    };
    let is_rest_fine = !all.findings.iter().any(Finding::is_problem);
    // A snapshot shows only that the count is right just now.
    let has_history = [Source::Events, Source::AuditLog, Source::ControllerLog]
        .into_iter()
        .any(|source| context.evidence.has_read(source));
    let (verdict, reassurance) = match &mut lead {
        Lead::Finding(place) => {
            let finding = &mut all.findings[*place];
            finding.detail.append(&mut all.settings);
            (&mut finding.summary, finding.is_harmless.then_some("Nothing is broken. "))
        }
        Lead::Statement(statement) => {
            (&mut statement.summary, (statement.is_harmless && has_history).then_some("Nothing is wrong. "))
        }
    };
    verdict.insert_str(0, reassurance.filter(|_| is_rest_fine).unwrap_or_default());
    (verdict.clone(), lead)
}

/// Whether it says what the rows alone do not.
fn sums_up_timeline(finding: &Finding) -> bool {
    finding.stands() && [&workload::REPLICA_FIGHT, &workload::WORKLOAD_RECREATED].contains(&finding.rule)
}

/// Whether one name was found both with and without a namespace.
fn is_split(asked: &[ObjectRef]) -> bool {
    asked.iter().map(|id| &id.name).all_equal() && asked.iter().any(|id| id.namespace.is_none())
}

/// Whoever asks soon after a drop asks about that, though it is over. A problem that lasts still comes first.
fn recent_drop(context: &Context<'_>, changes: &[&Change], all: &Diagnosis) -> Option<Lead> {
    if all.findings.iter().any(|finding| finding.is_problem() && !finding.is_aside) {
        return None;
    }
    let mut unaided = changes.iter().rev().skip_while(|change| change.cause.is_autoscaler());
    let (drop, before) = (unaided.next()?, unaided.next().and_then(|before| before.to));
    // Older events do not say what a change started from.
    drop.from.or(before).zip(drop.to).filter(|(from, to)| from > to && context.is_soon_after(drop))?;
    let told = all.findings.iter().position(|finding| {
        finding.severity > Severity::Info && !finding.is_aside && tells_change(finding, &drop.evidence)
    });
    told.map(Lead::Finding).or_else(|| undone_drop(context, drop, changes.last()?).map(Lead::Statement))
}

/// Whether a finding's summary is the change that has this evidence.
pub fn tells_change(finding: &Finding, evidence: &[Origin]) -> bool {
    [&workload::REPLICAS_RESET, &workload::SCALED_TO_ZERO].contains(&finding.rule)
        && finding.evidence.first() == evidence.first()
}

/// The autoscaler's recovery would otherwise pass for the answer.
fn undone_drop(context: &Context<'_>, drop: &Change, last: &Change) -> Option<Statement> {
    let recovered = last.to.filter(|_| last.to > drop.to && drop.confidence > Confidence::Possible)?;
    let when = changes::when(drop, context.clock)?;
    let unclaimed = if drop.cause == Cause::Unknown { ", and no autoscaler claims it" } else { "" };
    let autoscaler = changes::as_sentence(&changes::who(last)?);
    let since = Block::Text(format!("That was {when}{unclaimed}. {autoscaler} has since scaled it to {recovered}."));
    Some(Statement {
        confidence: Some(drop.confidence),
        detail: vec![since],
        evidence: drop.evidence.clone(),
        ..Statement::new(changes::sentence(drop))
    })
}

fn of_many(context: &Context<'_>, subjects: &[ObjectRef], findings: &[Finding]) -> Statement {
    let nodes = subjects.iter().filter(|id| id.kind == Kind::Node).count();
    let unfound = findings.iter().filter(|finding| *finding.rule == hpa::TARGET_NOT_FOUND && finding.stands());
    let unfound: HashSet<_> = unfound.map(|finding| context.evidence.root_of(&finding.subject)).collect();
    let is_missing = |id: &&ObjectRef| unfound.contains(id) && context.evidence.objects_named(id).next().is_none();
    let missing = subjects.iter().filter(|id| id.kind != Kind::Node).filter(is_missing).count();
    let scope =
        [(subjects.len() - nodes - missing, "workload"), (nodes, "node")].into_iter().filter(|(number, _)| *number > 0);
    let scope = words::list(scope.map(|(number, noun)| words::count(number, noun)));
    let problems = Tone::tally(findings, &[Tone::Error, Tone::Warning, Tone::Possible]);
    let limit = if context.evidence.skipped().iter().any(|part| part.line.is_some()) {
        ", as far as the input could be read"
    } else {
        ""
    };
    let evidence = context.evidence;
    let has_object = |root| evidence.family(root).ids().any(|id| evidence.objects_named(id).next().is_some());
    Statement::new(match (problems, scope) {
        (None, scope) if scope.is_empty() => "The evidence shows no workload, autoscaler or node here.".to_owned(),
        (Some(problems), scope) if scope.is_empty() => format!("{problems}."),
        (Some(problems), scope) => format!("{problems} in {scope}."),
        (_, scope) if evidence.has_read(Source::Objects) && subjects.iter().any(has_object) => {
            format!("No scaling problem was found in {scope}{limit}.")
        }
        (_, scope) => {
            format!(
                "The records show no scaling problem in {scope}{limit}, though the objects themselves were not seen."
            )
        }
    })
}
