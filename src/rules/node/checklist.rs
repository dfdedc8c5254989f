//! The answer about one node: the verdict, then every check with its result.

use std::cmp::Reverse;

use itertools::Itertools;

use super::assess::Assessment;
use super::assumptions::assumed;
use super::catalogue::{POD_NO_PLACE, POD_PDB};
use super::percent::{percent, share_cell};
use super::point::{Point, Standing};
use super::sight::Unseen;
use crate::base::words;
use crate::objects::nodes::Saying;
use crate::report::{Block, Statement};

const BLOCKERS_SHOWN: usize = 8;
const FIXES_SHOWN: usize = 3;

pub fn of(one: &Assessment<'_, '_>) -> Statement {
    // The autoscaler's own order: what rules a node out first leads.
    let points =
        one.points.iter().sorted_by_key(|point| Reverse((point.standing, point.finding.confidence))).collect_vec();
    let mut answer = headline(one, &points);
    let mut fixes =
        points.iter().filter_map(|point| point.finding.fixes.first()).unique_by(|fix| (&fix.summary, &fix.command));
    let shown = fixes.by_ref().take(FIXES_SHOWN).cloned().collect_vec();
    let more = Some(fixes.count()).filter(|more| *more > 0);
    let more =
        more.map(|more| Block::Note { label: Block::POINTER, text: format!("-v has the fixes for {more} more.") });
    let assumed = assumed(one.node.scene, one.uses_settings(), one.uses_lists());
    answer.detail.extend([more, checks(one, &points), afterwards(one), assumed].into_iter().flatten());
    answer.fixes = if let [only] = points[..] { only.finding.fixes.clone() } else { shown };
    answer.evidence = points.iter().flat_map(|point| &point.finding.evidence).unique().cloned().collect();
    answer
}

/// The first point, or all of equal weight where pods are among them: by name for one pod, and else as a count.
fn headline(one: &Assessment<'_, '_>, points: &[&Point]) -> Statement {
    let id = one.node.id;
    let Some(first) = points.first() else {
        let unseen = words::list(one.unseen.iter().sorted().dedup().map(|unseen| unseen.noun()));
        let summary = match one.halt() {
            Some(_) => format!("{id} stays because the autoscaler has stopped scaling."),
            None => format!("Nothing that was seen keeps {id}, but whether it will go depends on {unseen}."),
        };
        return Statement { confidence: one.halt().map(|halt| halt.confidence), ..Statement::new(summary) };
    };
    let peers =
        points.iter().take_while(|point| point.standing == first.standing && !point.is_doubtful()).collect_vec();
    let pods = peers.iter().filter_map(|point| point.finding.facts.get("pod")?.as_str()).collect_vec();
    let summary = match (peers.len(), pods.iter().unique().count()) {
        (1, _) | (_, 0) => return Statement::from(&first.finding),
        (all, _) if all > pods.len() => format!("{all} things keep {id}."),
        (_, 1) => format!(
            "{id} stays because {} {}.",
            pods[0],
            words::list(peers.iter().map(|point| point.brief.trim_start_matches(pods[0]).trim_start()))
        ),
        (_, pods) => format!("{pods} pods keep {id}."),
    };
    Statement {
        confidence: Some(first.finding.confidence),
        ..Statement::new(format!("{summary} Each is enough by itself."))
    }
}

fn checks(one: &Assessment<'_, '_>, points: &[&Point]) -> Option<Block> {
    let blockers = points.iter().filter(|point| point.standing > Standing::Unknown).collect_vec();
    let row = |result: &str, text: String| vec![result.to_owned(), text];
    let blocked = blockers
        .iter()
        .take(BLOCKERS_SHOWN)
        .map(|point| row(if point.is_doubtful() { "maybe" } else { "BLOCKED" }, point.brief.clone()));
    let hidden = blockers.len().checked_sub(BLOCKERS_SHOWN).filter(|more| *more > 0);
    let hidden = hidden.map(|more| row("BLOCKED", format!("{more} more; -v lists them")));
    let overruled =
        one.overruled.iter().map(|brief| row("ignored", format!("{brief}, yet the autoscaler passes that")));
    let is_first_only = one.is_held_by_pod() && one.unseen.contains(&Unseen::Pods) && one.account.verdict.is_some();
    let unknown =
        is_first_only.then(|| row("unknown", "other pods: the autoscaler reports only the first blocker".to_owned()));
    // No autoscaler puts an unmanaged node to any test.
    let passed = if one.standing() == Standing::Unmanaged { Vec::new() } else { passed(one) };
    // A lone blocker would only repeat the verdict.
    let is_telling = blockers.len() > 1 || !passed.is_empty() || !one.overruled.is_empty();
    let passed = passed.into_iter().map(|text| row("ok", text)).chain(expendable(one).map(|text| row("ignored", text)));
    is_telling.then(|| Block::table(&[], passed.chain(blocked).chain(hidden).chain(overruled).chain(unknown)))
}

/// `describe node` counts them, and they are lost with the node.
fn expendable(one: &Assessment<'_, '_>) -> Option<String> {
    let scene = one.node.scene;
    let pods = Some(scene.expendable_on(&one.node.id.name)).filter(|pods| !pods.is_empty())?;
    let names = words::list_some(pods.iter().map(|pod| &pod.meta.id), 3);
    let cutoff = scene.settings.priority_cutoff();
    Some(format!("{names}: a pod with a priority below {cutoff} does not count, and ends with the node"))
}

fn passed(one: &Assessment<'_, '_>) -> Vec<String> {
    let (node, scene) = (&one.node, one.node.scene);
    let has = |standing| one.points.iter().any(|point| point.standing == standing);
    let mut passed = Vec::new();
    if let Some(group) = node.group().filter(|group| !group.is_at_min() && !has(Standing::AtMinimum))
        && let Some((size, min)) = group.size_and_min()
    {
        let (label, size) = (scene.groups.label(&group.name), words::count(size, "node"));
        passed.push(format!("group {label} has {size}, above its minimum of {min}"));
    }
    if let Some(share) = one.share().filter(|_| !has(Standing::Full) && !node.is_karpenters()) {
        let (threshold, is_seen) = scene.settings.threshold_for(&share);
        // The autoscaler's own word does not say what its threshold is.
        let is_told = one.account.below_threshold.is_some() && !is_seen;
        if is_told {
            passed.push(format!("{} requested, below the threshold", share_cell(&share)));
        } else if share.ratio <= threshold {
            passed.push(format!("{} requested, within the {} threshold", share_cell(&share), percent(threshold)));
        }
    }
    if node.object.is_none() || one.unseen.contains(&Unseen::Pods) {
        return passed;
    }
    let movers = node.movers().count();
    let (stranded, held): (Vec<_>, Vec<_>) = (one.points.iter())
        .filter(|point| point.finding.facts.contains_key("pod"))
        .partition(|point| *point.finding.rule == POD_NO_PLACE);
    let is_unseen = |kinds: &[Unseen]| kinds.iter().any(|kind| one.unseen.contains(kind));
    let evictable = (held.is_empty() && !is_unseen(&[Unseen::Budgets])).then_some("may be evicted");
    let placeable = (one.is_placed && stranded.is_empty() && !is_unseen(&[Unseen::Volumes, Unseen::Devices]))
        .then_some(if movers == 1 { "fits elsewhere" } else { "fit elsewhere" });
    match words::list(evictable.into_iter().chain(placeable)) {
        _ if movers == 0 => passed.push("no pod would have to move".to_owned()),
        able if !able.is_empty() && one.overruled.is_empty() => {
            let pods = if movers == 1 { "one pod".to_owned() } else { words::count(movers, "pod") };
            passed.push(format!("the {pods} that would move {able}"));
        }
        _ => {}
    }
    passed
}

fn afterwards(one: &Assessment<'_, '_>) -> Option<Block> {
    let scene = one.node.scene;
    if !one.is_held_by_pod() || one.is_karpenters() || !scene.shows_autoscaler || one.halt().is_some() {
        return None;
    }
    if one.node.share_with_sidecars().is_some() {
        return None;
    }
    let timer = one.timer();
    let length = timer.length();
    let unless = if one.unseen.is_empty() { "" } else { ", if nothing else blocks it" };
    if one.awaits_refusal() {
        let (plan, unless) = if one.is_attested() {
            ("which finds the node unneeded, tries to remove it", "")
        } else {
            ("whose plan skips this check, tries to remove the node", unless)
        };
        let when = match timer.left() {
            Some(left) if left.is_positive() => format!("from {}, after {length} unneeded", scene.time_in(left)),
            Some(_) => "at any time now".to_owned(),
            None => format!("once it has been unneeded for {length}"),
        };
        let text = format!(
            "the autoscaler, {plan} {when}{unless}. The eviction is refused unless \
             this is fixed first."
        );
        return Some(Block::Note { label: "Then", text });
    }
    let recheck =
        scene.testimony.latest(|message| if let Saying::Recheck { after } = message { Some(*after) } else { None });
    let time =
        recheck.and_then(|(after, remark)| remark.time()?.checked_add(after).ok()).filter(|time| *time > scene.now);
    let when = match time {
        _ if one.points.iter().any(|point| *point.finding.rule == POD_PDB) => {
            "within 5m of the budget's allowing an eviction".to_owned()
        }
        Some(time) => format!("by {}", scene.clock.time(time)),
        None => "within 5m".to_owned(),
    };
    let text = format!(
        "the autoscaler looks again {when}, and removes the node once it has been unneeded for {length}{unless}."
    );
    Some(Block::Note { label: "Then", text })
}
