//! Assesses the nodes that were asked about, and reports on them.

use itertools::Itertools;

use super::assess::Assessment;
use super::claims::Nodeless;
use super::point::{Point, Standing};
use super::scene::Scene;
use super::sight::Unseen;
use super::testimony::node_of;
use super::{Kind, checklist, computed, table, turns};
use crate::base::{ObjectRef, Source, words};
use crate::objects::nodes::{Node, Saying};
use crate::report::{Mode, Severity, Statement};
use crate::rules::{Context, Diagnosis};

pub fn check(scene: &Scene<'_>, ids: &[&ObjectRef], out: &mut Diagnosis) {
    let pools = computed::pool_sizes(scene);
    let is_single = scene.mode == Mode::Explain && ids.len() == 1;
    // A log or an event also names nodes that have gone since.
    let exists = |id: &&ObjectRef| is_single || scene.sight.nodes.is_none() || scene.place_of(&id.name).is_some();
    let ids = ids.iter().copied().filter(exists).collect_vec();
    let mut assessments = ids.iter().map(|id| Assessment::of(scene, id, &pools, is_single)).collect_vec();
    // Whether a node can go depends on the others that can, named or not.
    if assessments.iter().any(Assessment::is_clear) {
        let others = scene.nodes.iter().map(|node| &node.meta.id).filter(|id| ids.binary_search(id).is_err());
        assessments.extend(others.map(|id| Assessment::of(scene, id, &pools, false)));
        turns::settle(scene, &mut assessments);
        assessments.truncate(ids.len());
    }
    if scene.mode == Mode::Explain {
        out.overview = match assessments.as_slice() {
            [] => out.overview.take(),
            [only] => Some(checklist::of(only)),
            all => Some(table::of(scene, all)),
        };
    }
    gaps(scene, &assessments, is_single, out);
    for assessment in assessments {
        let stays_anyway = assessment.standing() > Standing::HeldByPod;
        for Point { standing, finding, .. } in assessment.points {
            match stays_anyway && standing == Standing::HeldByPod {
                true if scene.mode == Mode::Scan => {}
                true => out.findings.push(finding.severity(Severity::Info).aside()),
                false => out.findings.push(finding),
            }
        }
    }
}

fn gaps(scene: &Scene<'_>, assessments: &[Assessment<'_, '_>], is_single: bool, out: &mut Diagnosis) {
    let is_wanted = |one: &Assessment<'_, '_>, unseen: Unseen| match one.standing() {
        // A log that calls it unneeded shows neither the timer's length nor whether the evictions will be allowed.
        Standing::Going => one.is_forecast_to_go() && matches!(unseen, Unseen::Node | Unseen::Pods),
        Standing::Unmanaged => false,
        standing => is_single || standing <= Standing::HeldByPod || unseen == Unseen::Status,
    };
    let unseen =
        assessments.iter().flat_map(|one| one.unseen.iter().copied().filter(move |unseen| is_wanted(one, *unseen)));
    let unseen = unseen.collect_vec();
    let subject = assessments.first().map(|only| only.node.id).filter(|_| is_single);
    out.gaps.extend(Unseen::gaps(&unseen, scene, subject));

    let skipped = scene
        .testimony
        .latest(|message| if let Saying::NotRechecked { nodes } = message { Some(*nodes) } else { None });
    let explained = assessments.iter().filter(|one| one.standing() == Standing::HeldByPod).count();
    let is_open = if is_single { assessments[0].standing() == Standing::Unknown } else { scene.sight.pods.is_none() };
    if let Some((nodes, _)) = skipped.filter(|(nodes, _)| *nodes > explained && is_open) {
        let kept = words::count(nodes, "node");
        let why = if assessments.is_empty() { String::new() } else { format!(", to show why it skips {kept}") };
        let summary = format!("At least 5m of the log{why}. It gives its reasons only that often.");
        out.gaps.push(scene.gap(Source::AutoscalerLog, subject, summary));
        if assessments.is_empty() {
            let summary = format!("The autoscaler keeps {kept}, and this part of its log does not say why.");
            out.all_clear = Some(Statement::new(summary));
        }
    }
}

/// The nodes among the subjects, in order. A pool or a claim that was asked about stands for its nodes.
pub fn nodes_among<'a>(context: &Context<'a>, subjects: &'a [ObjectRef]) -> Vec<&'a ObjectRef> {
    let evidence = context.evidence;
    // Karpenter says the same of a node and of its claim, so a scan needs the claims only where no node is named.
    let wants_claims = context.mode == Mode::Explain || subjects.iter().all(|id| id.kind != Kind::Node);
    let nodes_of = |id: &'a ObjectRef| match id.kind {
        Kind::Node => vec![id],
        Kind::NodePool if context.mode == Mode::Explain => {
            let members = evidence.all::<Node>().filter(|node| node.node_pool() == Some(&id.name));
            members.map(|node| &node.meta.id).collect()
        }
        Kind::NodeClaim if wants_claims && Nodeless::of(evidence, id).is_none() => {
            let node = ObjectRef::new(Kind::Node, None, node_of(evidence, id));
            vec![evidence.objects_named(&node).next().map_or(id, |node| &node.meta().id)]
        }
        _ => Vec::new(),
    };
    subjects.iter().flat_map(nodes_of).sorted().dedup().collect()
}
