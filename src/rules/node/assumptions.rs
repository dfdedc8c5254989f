//! What an answer about nodes takes for granted.

use itertools::Itertools;

use super::scene::Scene;
use crate::base::Confidence;
use crate::report::Block;

/// What an answer takes for granted: the autoscaler's settings, and that the files leave nothing out.
pub fn assumed(scene: &Scene<'_>, uses_settings: bool, uses_lists: bool) -> Option<Block> {
    let is_from_files = [scene.sight.nodes, scene.sight.pods, scene.sight.budgets].contains(&Some(Confidence::Likely));
    let lists = (uses_lists && is_from_files).then(|| "that the files hold every node, pod and PDB".to_owned());
    let text = of_settings(scene).filter(|_| uses_settings).into_iter().chain(lists).join("; ");
    (!text.is_empty()).then_some(Block::Note { label: "Assumes", text })
}

/// What was taken for granted about cluster-autoscaler.
fn of_settings(scene: &Scene<'_>) -> Option<String> {
    let release = format!("cluster-autoscaler 1.{}", scene.settings.version.minor);
    let though = if scene.disproof().is_some() { ", though its log shows another threshold" } else { "" };
    match (scene.settings.are_flags_seen(), scene.is_version_seen) {
        (true, true) => None,
        (true, false) => Some(release),
        (false, false) if !scene.nodes.is_empty() => Some(format!("{release} with its default flags{though}")),
        (false, _) => Some(format!("the autoscaler's default flags{though}")),
    }
}
