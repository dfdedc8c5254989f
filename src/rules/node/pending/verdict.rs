//! From each group's prospects to the reason why a pod waits.

use itertools::Itertools;
use jiff::SignedDuration;

use super::prospects::{Fit, Outlook, Prospect};
use super::templates::Templates;
use super::wording::{citing, names, noun, program, table};
use super::{EXPECTED, NO_GROUP_FITS, closed, hearsay, rejections};
use crate::base::{Confidence, ObjectRef, Origin, Quantity, shell, time};
use crate::controllers::nodes::expander;
use crate::controllers::nodes::fit::Misfit;
use crate::objects::Pod;
use crate::objects::nodes::{Obstacle, Priorities, Refusal};
use crate::report::{Block, Finding, Fix, Severity};
use crate::rules::node::claims::USUAL_START;
use crate::rules::node::scene::Scene;
use crate::rules::node::testimony::Remark;
use crate::rules::node::{health, misfits};

/// The default of `--max-node-provision-time`.
const PROVISION_TIME: SignedDuration = SignedDuration::from_mins(15);

pub fn of<'a>(scene: &Scene<'a>, templates: &Templates<'a>, id: &ObjectRef, outlook: &Outlook<'a>) -> Vec<Finding> {
    let is_open = |prospect: &&Prospect<'_>| matches!(prospect.fit, Fit::Yes(_)) && prospect.closure.is_none();
    let halt_of = |prospect: &&Prospect<'_>| health::halt(scene, prospect.by);
    let (halted, open): (Vec<_>, Vec<_>) =
        outlook.prospects.iter().filter(is_open).partition(|prospect| halt_of(prospect).is_some());
    if let Some(halt) = halted.first().and_then(halt_of).filter(|_| open.is_empty()) {
        let summary = format!("{id} would fit {}, but the autoscaler is not working.", names(&halted));
        let finding = health::UNHEALTHY.finding(id, summary).at_most(halt.confidence);
        return vec![finding.cite_all(&halt.evidence).fixes(halt.fixes.clone())];
    }
    let findings = match outlook.chosen {
        Some((group, remark)) => vec![coming(scene, id, group, remark)],
        None if open.is_empty() => without_open_group(scene, id, outlook),
        // Pools that only labels name may not be autoscaled at all.
        None => Vec::from_iter((outlook.is_whole || outlook.is_logged).then(|| expected(scene, templates, id, &open))),
    };
    let pod = scene.evidence.get::<Pod>(id).map(|pod| &pod.meta.origin);
    let finish = |finding: Finding| {
        let finding = finding.show(table(outlook)).cite_all(pod);
        let doubt = "That is the autoscaler's last word on the pod, which may be out of date.";
        if outlook.is_stale { finding.at_most(Confidence::Likely).active(None).note("Note", doubt) } else { finding }
    };
    findings.into_iter().map(finish).collect()
}

/// No group is known both to fit the pod and to be able to grow.
fn without_open_group(scene: &Scene<'_>, id: &ObjectRef, outlook: &Outlook<'_>) -> Vec<Finding> {
    let left = outlook.prospects.iter().filter(|prospect| !prospect.is_ruled_out());
    let (untried, fitting): (Vec<_>, Vec<_>) = left.partition(|prospect| prospect.is_untried());
    let (skipped, unknown): (Vec<_>, Vec<_>) = untried.into_iter().partition(|prospect| prospect.closure.is_some());
    if !fitting.is_empty() {
        let most = if unknown.is_empty() { Confidence::Confirmed } else { Confidence::Likely };
        closed::fitting(scene, id, &fitting, most)
    } else if !skipped.is_empty() {
        let suits_a_node = hearsay::suits_a_node(scene, id);
        // A failing group may have no node for the scheduler to judge.
        let is_doubtful = suits_a_node == Some(false) && !skipped.iter().any(|group| group.is_failing());
        let misfit = no_group_fits(id, outlook, true).filter(|_| is_doubtful);
        let misfit = misfit.map(|misfit| misfit.say(format!("Or it needs {}.", closed::needs(&skipped))));
        misfit.into_iter().chain(closed::untried(scene, id, &skipped, outlook, suits_a_node)).collect()
    } else {
        let unexplained = || outlook.unexplained.as_ref().map(|origin| no_group_tried(id, origin));
        Vec::from_iter(no_group_fits(id, outlook, !unknown.is_empty()).or_else(unexplained))
    }
}

fn coming(scene: &Scene<'_>, id: &ObjectRef, group: &str, remark: Remark<'_>) -> Finding {
    let (name, waited) = (names(&[&Prospect::told(remark, Some(scene.groups.label(group)))]), remark.age(scene.now));
    let finding = if remark.span() > USUAL_START {
        let summary =
            format!("{id} still waits for the node that {name} has promised it for {}.", time::span(remark.span()));
        let advice = "See whether the node has joined and is ready. If so, the scheduler sees a limit that the autoscaler does not.";
        let fix = Fix::new(advice).run(shell::kubectl(None, ["get", "nodes"]));
        let finding = EXPECTED.finding(id, summary).severity(Severity::Warning).at_most(Confidence::Likely);
        finding.show(hearsay::schedulers_note(scene, id)).fix(fix).active(remark.is_fresh(scene.now).then_some(true))
    } else if waited > PROVISION_TIME {
        let summary =
            format!("{id} should have a node by now: one was ordered from {name} {} ago.", time::span(waited));
        EXPECTED.finding(id, summary).at_most(Confidence::Possible)
    } else {
        EXPECTED.finding(id, format!("A node is on its way for {id}, from {name}."))
    };
    finding.fact("group", group).cite(remark.origin().clone())
}

fn expected<'a>(scene: &Scene<'a>, templates: &Templates<'a>, id: &ObjectRef, open: &[&Prospect<'a>]) -> Finding {
    let offers =
        || open.iter().map(|prospect| templates.offer(scene, prospect.name.as_deref()?)).collect::<Option<Vec<_>>>();
    let offers = if open.len() > 1 { offers() } else { None };
    let priorities = scene.evidence.all::<Priorities>().next();
    let picked = offers.as_ref().and_then(|offers| expander::choose(scene.settings.expanders(), offers, priorities));
    let is_picked = |prospect: &&Prospect<'_>| {
        picked.as_ref().is_none_or(|picked| picked.iter().any(|offer| prospect.name.as_deref() == Some(offer.group)))
    };
    let left = open.iter().copied().filter(is_picked).collect_vec();
    let expander = scene.settings.expanders().join(",");
    let summary = match (left.len(), &picked) {
        (1, Some(_)) => format!("the {expander} expander would pick {}", names(&left)),
        (1, None) => format!("{} fits it and can grow", names(&left)),
        _ => format!("{} fit it and can grow", names(&left)),
    };
    let choice = (left.len() != 1).then(|| match picked {
        Some(_) => format!("The {expander} expander leaves the choice among them to chance."),
        None => "Which is picked rests on prices or priorities that were not seen.".to_owned(),
    });
    let finding = EXPECTED.finding(id, format!("{id} should get a new node: {summary}.")).at_most(Confidence::Likely);
    let finding = citing(finding, &left).show(choice.map(Block::Text));
    let refused = scene.evidence.get::<Pod>(id).and_then(|pod| pod.condition("PodScheduled")?.since);
    match refused.map(|since| since.age(scene.now)).filter(|waited| *waited > PROVISION_TIME) {
        Some(waited) => finding.at_most(Confidence::Possible).say(format!(
            "But it has waited for {}, longer than a node takes. Its events or the autoscaler's log may say why.",
            time::span(waited)
        )),
        None => finding,
    }
}

fn no_group_fits(id: &ObjectRef, outlook: &Outlook<'_>, are_some_untried: bool) -> Option<Finding> {
    let tried = outlook.prospects.iter().filter(|prospect| prospect.is_ruled_out()).collect_vec();
    let noun = noun(&tried);
    let computed = tried
        .iter()
        .filter_map(|prospect| if let Fit::No(misfit) = &prospect.fit { Some(misfit.clone()) } else { None });
    let nearest = Misfit::nearest(computed);
    let told = rejections::any_of(&tried.iter().filter_map(|prospect| prospect.refusal()).collect_vec());
    let may_be_empty = tried.iter().any(|prospect| !prospect.has_nodes);
    let (cause, fix) = match (&told, &nearest) {
        (None | Some(Refusal { obstacle: Obstacle::Unexplained, .. }), Some(misfit)) => {
            (Some(misfits::name(misfit)), misfits::fix(misfit))
        }
        (Some(told), _) => (misfits::refusal_name(told), misfits::refusal_fix(told, program(&tried), may_be_empty)),
        (None, None) => return None,
    };
    let (scope, confidence) = match (are_some_untried, outlook.is_whole) {
        (false, true) => ("", Confidence::Confirmed),
        (false, false) if told.is_some() => ("", Confidence::Likely),
        _ => (" that has nodes now", Confidence::Possible),
    };
    let cause = cause.map(|cause| format!(" The nearest miss: {cause}.")).unwrap_or_default();
    let summary = format!("{id} gets no node: it would not fit on a new node of any {noun}{scope}.{cause}");
    let mut finding = NO_GROUP_FITS.finding(id, summary).at_most(confidence).fix(fix);
    if matches!(nearest, Some(Misfit::Resource { name, .. }) if !Quantity::counts_devices(name)) {
        finding = finding.say("A new node has its allocatable resources free, less what its DaemonSet pods request.");
    }
    let mut finding = citing(finding, &tried);
    finding.facts.remove("group");
    Some(finding)
}

fn no_group_tried(id: &ObjectRef, origin: &Origin) -> Finding {
    NO_GROUP_FITS
        .finding(id, format!("{id} gets no node, and the autoscaler lists no group that it tried."))
        .at_most(Confidence::Possible)
        .say("It may have discovered none. The oldest releases give no reason at all.")
        .cite(origin.clone())
        .fix(Fix::new("Check that autoscaling is on for a group, and that the group has the tags for auto-discovery."))
}
