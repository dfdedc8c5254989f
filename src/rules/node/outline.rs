//! The answer about the autoscaler itself, where no node or pod was asked about or seen.

use super::assumptions::assumed;
use super::cooldown::cooldown;
use super::departure::about;
use super::scene::Scene;
use crate::base::{Gap, Kind, Source, words};
use crate::objects::nodes::GroupStatus;
use crate::report::{Block, Statement};

pub fn of(scene: &Scene<'_>) -> Option<Statement> {
    let pause = cooldown(scene);
    let assumed = assumed(scene, pause.as_ref().is_some_and(|pause| pause.left.is_some()), false);
    let pause = pause.map(|pause| match pause.left {
        Some(left) => format!("All removals are paused for {} more, until {}.", about(left), pause.cause),
        None => format!("All removals are paused for {}.", pause.cause),
    });
    if scene.groups.is_empty() {
        return pause.map(|pause| Statement { detail: Vec::from_iter(assumed), ..Statement::new(pause) });
    }
    let full = scene.groups.iter().filter(|group| group.is_at_max()).count();
    let least = scene.groups.iter().filter(|group| group.is_at_min()).count();
    let groups = words::count(scene.groups.len(), "group");
    let unneeded = scene.groups.iter().try_fold(0, |sum: usize, group| sum.checked_add(group.candidates?));
    let unneeded = unneeded.map(|nodes| if nodes == 0 { "no node".to_owned() } else { words::count(nodes, "node") });
    let unneeded = unneeded.map(|nodes| format!(" It finds {nodes} unneeded.")).unwrap_or_default();
    let summary = format!(
        "cluster-autoscaler has {groups}: {full} at the maximum, and {least} at or below the minimum.{unneeded}"
    );
    let rows = scene.groups.iter().map(|group| {
        let numbers = [group.target, group.min, group.max, group.candidates]
            .map(|number| number.map_or("-".to_owned(), |number| number.to_string()));
        [scene.groups.label(&group.name).to_owned()]
            .into_iter()
            .chain(numbers)
            .chain([state(group).to_owned()])
            .collect()
    });
    let table = Block::table(&["GROUP", "NODES", "MIN", "MAX", "UNNEEDED", "STATE"], rows);
    Some(Statement {
        detail: pause.map(Block::Text).into_iter().chain([table]).chain(assumed).collect(),
        ..Statement::new(summary)
    })
}

/// Unless the status itself was asked about.
pub fn gap(scene: &Scene<'_>) -> Option<Gap> {
    let asked = scene.evidence.cluster().invocation.subject.as_deref();
    let is_wanted =
        scene.status.is_some() && scene.nodes.is_empty() && asked.is_none_or(|word| Kind::Node.answers_to(word));
    let summary = "The nodes and their pods, which would show why each node stays. The status names none.";
    is_wanted.then(|| scene.gap(Source::Objects, None, summary))
}

fn state(group: &GroupStatus) -> &'static str {
    match (&group.trouble, group.is_at_max(), group.is_at_min()) {
        (Some(trouble), ..) => trouble.brief(),
        (_, true, true) => "cannot grow or shrink",
        (_, true, false) => "cannot grow",
        (_, false, true) => "cannot shrink",
        (_, false, false) => "-",
    }
}
