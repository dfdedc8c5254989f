//! The autoscaler's last word on a node, read in the light of the remarks before it.

use jiff::SignedDuration;

use super::testimony::{LOG_IS_FRESH, Remark, Testimony};
use crate::objects::nodes::{Hold, Saying, Share};

/// Karpenter reports a failed drain as soon as any pod is left, so only one that lasts is stuck.
pub const USUAL_DRAIN: SignedDuration = SignedDuration::from_mins(10);

#[derive(Clone, Debug, Default)]
pub struct Account<'a> {
    pub verdict: Option<(Verdict<'a>, Remark<'a>)>,
    /// Its requests, when they were last found low enough.
    pub below_threshold: Option<&'a Share>,
    /// The pods that Karpenter has blamed. Its events name one at a time, and take turns.
    pub blamed: Vec<(&'a Hold, Remark<'a>)>,
    /// What stopped a removal that was due. The next loop calls the node unneeded again, and meets the same end.
    setback: Option<(Verdict<'a>, Remark<'a>)>,
    simulation: Option<Remark<'a>>,
}

#[derive(Clone, Debug)]
pub enum Verdict<'a> {
    Kept(Hold),
    /// For how long, at the time of the remark.
    Unneeded(Option<SignedDuration>),
    /// With the remark that it began with.
    Removing(Remark<'a>),
    Failed(&'a str),
}

impl<'a> Account<'a> {
    pub fn of(testimony: &Testimony<'a>, node: &str) -> Self {
        let mut account = Self::default();
        for &remark in testimony.on_node(node) {
            if let Some(verdict) = account.hear(testimony, remark) {
                account.verdict = Some((verdict, remark));
            }
        }
        if let Some((Verdict::Unneeded(_), last)) = account.verdict {
            let setback = account.setback.take().filter(|(_, remark)| remark.is_within(LOG_IS_FRESH, last));
            account.verdict = setback.or(account.verdict.take());
        }
        account
    }

    pub fn is_karpenters(&self) -> bool {
        self.verdict.as_ref().is_some_and(|(_, remark)| remark.is_karpenters())
    }

    /// The verdict that a remark amounts to, if it is a new one.
    fn hear(&mut self, testimony: &Testimony<'a>, remark: Remark<'a>) -> Option<Verdict<'a>> {
        match remark.message {
            Saying::Simulating => self.simulation = Some(remark),
            Saying::BelowThreshold(share) => {
                self.below_threshold = Some(share);
                self.verdict.take_if(|(verdict, _)| matches!(verdict, Verdict::Kept(hold) if !is_past_threshold(hold)));
            }
            Saying::Kept(Hold::NoPlace { pod: None }) => {
                let pod = testimony.homeless_before(remark, self.simulation.take()).cloned();
                return Some(Verdict::Kept(Hold::NoPlace { pod }));
            }
            Saying::Kept(hold) => return Some(self.kept(hold, remark)),
            // `may be removed` comes in every loop, before the line that has the timer.
            Saying::Unneeded { lasted } => return Some(Verdict::Unneeded(lasted.or_else(|| self.timer_at(remark)))),
            Saying::Removing { .. } => return self.removing(remark),
            Saying::Draining { words } => return Some(self.draining(words, remark)),
            Saying::RemovalFailed { why } => {
                self.setback = Some((Verdict::Failed(why), remark));
                return Some(Verdict::Failed(why));
            }
            _ => {}
        }
        None
    }

    fn kept(&mut self, hold: &'a Hold, remark: Remark<'a>) -> Verdict<'a> {
        let was_due = matches!(self.verdict, Some((Verdict::Unneeded(_), _)));
        match hold {
            Hold::GroupAtMin { .. } | Hold::ClusterAtMin if was_due => {
                self.setback = Some((Verdict::Kept(hold.clone()), remark));
            }
            Hold::Pod { .. } if remark.is_karpenters() => {
                self.blamed.retain(|(known, _)| *known != hold);
                self.blamed.push((hold, remark));
            }
            _ => {}
        }
        self.below_threshold.take_if(|_| !is_past_threshold(hold));
        Verdict::Kept(hold.clone())
    }

    /// Karpenter goes on saying that a node is being deleted while its drain is stuck.
    fn removing(&self, remark: Remark<'a>) -> Option<Verdict<'a>> {
        match self.verdict {
            Some((Verdict::Failed(_), _)) if remark.is_karpenters() => None,
            Some((Verdict::Removing(start), _)) => Some(Verdict::Removing(start)),
            _ => Some(Verdict::Removing(remark)),
        }
    }

    fn draining(&self, words: &'a str, remark: Remark<'a>) -> Verdict<'a> {
        let start = match self.verdict {
            Some((Verdict::Failed(_), _)) => return Verdict::Failed(words),
            Some((Verdict::Removing(start), _)) => start,
            _ => remark,
        };
        let mut firsts = [start, remark].into_iter().filter_map(|remark| remark.event.first);
        let is_stuck = remark.time().is_some_and(|time| firsts.any(|first| first.age(time) > USUAL_DRAIN));
        if is_stuck { Verdict::Failed(words) } else { Verdict::Removing(start) }
    }

    fn timer_at(&self, later: Remark<'_>) -> Option<SignedDuration> {
        let (Verdict::Unneeded(Some(lasted)), earlier) = self.verdict.as_ref()? else { return None };
        Some(lasted.saturating_add(earlier.age(later.time()?)))
    }
}

/// Whether the autoscaler checks this only after the node's requests have passed.
pub fn is_past_threshold(hold: &Hold) -> bool {
    matches!(hold, Hold::Pod { .. } | Hold::NoPlace { .. } | Hold::ClusterAtMin)
}
