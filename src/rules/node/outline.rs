//! The answer about the autoscaler itself, where no node or pod was asked about or seen.

use super::departure::{about, cooldown};
use super::scene::Scene;
use crate::base::words;
use crate::objects::nodes::{Closure, GroupStatus};
use crate::report::{Block, Statement};

pub fn of(scene: &Scene<'_>) -> Option<Statement> {
    let pause = cooldown(scene).map(|pause| match pause.left {
        Some(left) => format!("All removals are paused for {} more, until {}.", about(left), pause.cause),
        None => format!("All removals are paused for {}.", pause.cause),
    });
    if scene.groups.is_empty() {
        return pause.map(Statement::new);
    }
    let full = scene.groups.iter().filter(|group| group.is_at_max()).count();
    let least = scene.groups.iter().filter(|group| group.is_at_min()).count();
    let groups = words::count(scene.groups.len(), "group");
    let summary = format!("cluster-autoscaler has {groups}: {full} at the maximum, and {least} at the minimum.");
    let rows = scene.groups.iter().map(|group| {
        let numbers = [group.target, group.min, group.max]
            .map(|number| number.map_or("-".to_owned(), |number| number.to_string()));
        [scene.label_of(&group.name).to_owned()].into_iter().chain(numbers).chain([state(group).to_owned()]).collect()
    });
    let table = Block::table(&["GROUP", "NODES", "MIN", "MAX", "STATE"], rows);
    Some(Statement { detail: pause.map(Block::Text).into_iter().chain([table]).collect(), ..Statement::new(summary) })
}

fn state(group: &GroupStatus) -> &'static str {
    match (&group.trouble, group.is_at_max(), group.is_at_min()) {
        (Some(Closure::Backoff { .. }), ..) => "backing off",
        (Some(_), ..) => "unhealthy",
        (_, true, true) => "cannot grow or shrink",
        (_, true, false) => "cannot grow",
        (_, false, true) => "cannot shrink",
        (_, false, false) => "-",
    }
}
