//! The answer about many nodes: a count, and a table that starts with the smallest change that frees one.

use itertools::Itertools;
use jiff::SignedDuration;

use super::assess::Assessment;
use super::assumptions::assumed;
use super::departure::about;
use super::percent::share_cell;
use super::point::{Point, Standing};
use super::scene::Scene;
use crate::base::words;
use crate::report::{Block, Statement};

const ROWS_SHOWN: usize = 30;

/// The order of the table, with what is said of one node and of several.
const CLASSES: [(Standing, &str, &str); 9] = [
    (Standing::HeldByPod, "is held by its pods", "are held by their pods"),
    (Standing::Forbidden, "may not be removed", "may not be removed"),
    (Standing::Going, "will go", "will go"),
    (Standing::Queued, "is waiting", "are waiting"),
    (Standing::Unknown, "cannot be judged", "cannot be judged"),
    (Standing::AtMinimum, "is kept by its group's minimum", "are kept by their groups' minimum"),
    (Standing::Needed, "is needed", "are needed"),
    (Standing::Full, "is too full", "are too full"),
    (Standing::Unmanaged, "is unmanaged", "are unmanaged"),
];

pub fn of(scene: &Scene<'_>, all: &[Assessment<'_, '_>]) -> Statement {
    let rank = |one: &Assessment<'_, '_>| CLASSES.iter().position(|(standing, ..)| *standing == one.standing());
    let effort = |one: &Assessment<'_, '_>| {
        let blockers = if one.is_freed_by_edit() { one.points.len() } else { 0 };
        (rank(one), one.points.iter().all(Point::is_doubtful), blockers, one.fullness())
    };
    let sorted = all.iter().sorted_by_cached_key(|one| effort(one)).collect_vec();
    let (shown, hidden) = sorted.split_at(sorted.len().min(ROWS_SHOWN));

    // Names such as EKS's end in a domain that tells them apart no better.
    let domain =
        all.iter().map(|one| one.node.id.name.find('.').map_or("", |dot| &one.node.id.name[dot..])).all_equal_value();
    let is_address = |domain: &&str| domain.ends_with(|c: char| c.is_ascii_digit());
    let domain = domain.ok().filter(|domain| !is_address(domain)).unwrap_or_default();
    let staying = tally(sorted.iter().copied().filter(|one| one.standing() != Standing::Going));
    let mut detail = Vec::from_iter((!staying.is_empty()).then(|| Block::Text(format!("{staying}."))));
    detail.push(Block::table(&["NODE", "REQUESTED", "WHY IT STAYS"], shown.iter().map(|one| row(one, domain))));
    if !hidden.is_empty() {
        detail.push(Block::Note {
            label: "Not listed",
            text: format!("{}. -v has every node that could be judged.", tally(hidden.iter().copied())),
        });
    }
    let uses_settings = all.iter().any(Assessment::uses_settings);
    detail.extend(assumed(scene, uses_settings, all.iter().any(Assessment::uses_lists)));

    let easiest = sorted.first().filter(|one| one.is_freed_by_edit());
    let start = easiest.map(|one| {
        scene
            .ask_about("See the fix for the node that is easiest to free.", one.node.id, &scope(one))
            .labelled("Start with")
    });
    Statement { detail, fixes: start.into_iter().collect(), ..Statement::new(headline(all)) }
}

/// A user who may not list every pod sees the node's pods only through their namespace.
fn scope<'a>(one: &Assessment<'_, 'a>) -> Vec<&'a str> {
    let scene = one.node.scene;
    let is_narrow = scene.evidence.cluster().is_live && scene.sight.pods.is_none();
    let namespace = one.node.pods.first().and_then(|pod| pod.meta.id.namespace()).filter(|_| is_narrow);
    namespace.map(|namespace| vec!["-n", namespace]).unwrap_or_default()
}

fn headline(all: &[Assessment<'_, '_>]) -> String {
    let going = all.iter().filter(|one| one.standing() == Standing::Going).collect_vec();
    let may_go =
        |one: &Assessment<'_, '_>| one.standing() <= Standing::Unknown || one.points.iter().all(Point::is_doubtful);
    let (total, is_open) = (all.len(), all.iter().any(may_go));
    let waits: Option<Vec<_>> = going.iter().map(|one| one.departure?.wait).collect();
    let longest = waits.into_iter().flatten().max().filter(SignedDuration::is_positive);
    match (going.len(), longest) {
        (0, _) if is_open => format!("None of {total} nodes is known to be going."),
        (0, _) => format!("None of {total} nodes will go."),
        (count, Some(wait)) => format!("{count} of {total} nodes will go, within {}.", about(wait)),
        (count, None) => format!("{count} of {total} nodes will go."),
    }
}

fn tally<'r, 's: 'r, 'a: 's>(assessments: impl Iterator<Item = &'r Assessment<'s, 'a>>) -> String {
    let counts = assessments.counts_by(Assessment::standing);
    words::list(CLASSES.iter().filter_map(|(standing, one, several)| {
        counts.get(standing).map(|count| format!("{count} {}", if *count == 1 { one } else { several }))
    }))
}

fn row(one: &Assessment<'_, '_>, domain: &str) -> Vec<String> {
    let decisive = one.points.iter().filter(|point| point.standing == one.standing());
    let why = match decisive.min_by_key(|point| point.is_doubtful()) {
        Some(point) if one.standing() == Standing::HeldByPod && one.points.len() > 1 => {
            format!("{}, and {} more", point.brief, one.points.len() - 1)
        }
        Some(point) => point.brief.clone(),
        None => format!("unknown without {}", one.unseen.iter().min().map_or("more", |unseen| unseen.noun())),
    };
    let name = &one.node.id.name;
    vec![
        name.strip_suffix(domain).unwrap_or(name).to_owned(),
        one.share().as_ref().map_or("-".to_owned(), share_cell),
        why,
    ]
}
