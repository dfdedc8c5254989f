//! Verdicts which show that cluster-autoscaler does not run with the defaults that stand in for its unseen flags.

use super::account::{Account, Verdict, is_past_threshold};
use super::assess::Assessment;
use super::percent::percent;
use super::scene::Scene;
use crate::base::Origin;
use crate::controllers::nodes::settings::Settings;
use crate::objects::nodes::{Hold, Share};

/// A node on the wrong side of the default threshold.
#[derive(Clone, Debug)]
pub struct Disproof {
    /// Completes `The autoscaler`.
    pub deed: String,
    pub origin: Origin,
}

impl Disproof {
    /// From the last verdict on any node.
    pub fn in_log(scene: &Scene<'_>) -> Option<Self> {
        let disproofs = scene.testimony.nodes().filter_map(|node| {
            let account = Account::of(scene.testimony, node);
            let (verdict, remark) = account.verdict.as_ref()?;
            match verdict {
                Verdict::Kept(Hold::AboveThreshold(share)) => {
                    Self::of(scene.settings, node, share, false, remark.origin())
                }
                Verdict::Kept(hold) if !is_past_threshold(hold) => None,
                // Older releases log a node's share before they test it, so only a later verdict shows that it passed.
                _ => Self::of(scene.settings, node, account.below_threshold?, true, remark.origin()),
            }
        });
        disproofs.min_by(|a, b| a.origin.cmp(&b.origin))
    }

    /// From the node's own requests, if the autoscaler finds it unneeded, or else from the log.
    pub fn for_node(one: &Assessment<'_, '_>) -> Option<Self> {
        let scene = one.node.scene;
        let own = || {
            let origin = one.account.verdict.as_ref().map(|(_, remark)| remark.origin()).or(one.node.origin())?;
            Self::of(scene.settings, &one.node.id.name, &one.share()?, true, origin)
        };
        one.is_attested().then(own).flatten().or_else(|| scene.disproof().cloned())
    }

    fn of(settings: Settings<'_>, node: &str, share: &Share, has_passed: bool, origin: &Origin) -> Option<Self> {
        let (default, false) = settings.threshold_for(share) else { return None };
        let (is_odd, verb, side) = if has_passed {
            (share.ratio > default, "passes", "above")
        } else {
            (share.ratio < default, "keeps", "below")
        };
        is_odd.then(|| Self {
            deed: format!(
                "{verb} {node} with {} requested, {side} the default threshold of {}",
                percent(share.ratio),
                percent(default)
            ),
            origin: origin.clone(),
        })
    }
}
