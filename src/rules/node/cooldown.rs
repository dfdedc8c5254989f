//! The pause of all removals after a scale-up, a removal or a failure.

use jiff::SignedDuration;

use super::scene::Scene;
use super::testimony::{GroupState, Remark};
use crate::base::Origin;
use crate::base::time::span;
use crate::objects::nodes::{Closure, Saying};

/// A pause of all removals.
pub struct Pause<'a> {
    pub left: Option<SignedDuration>,
    /// `10m after the last scale-up`
    pub cause: String,
    /// Only this group's, where the delays are local.
    pub group: Option<&'a str>,
    pub origin: &'a Origin,
}

pub fn cooldown<'a>(scene: &Scene<'a>) -> Option<Pause<'a>> {
    let settings = scene.settings;
    let pause = |remark: Remark<'a>, since: SignedDuration, delay: SignedDuration, what: &str| {
        let left = delay.saturating_sub(since).saturating_sub(remark.age(scene.now));
        let cause = format!("{} after the last {what}", span(delay));
        left.is_positive().then(|| Pause { left: Some(left), cause, group: None, origin: remark.origin() })
    };
    let logged =
        scene.testimony.latest(|message| if let Saying::Cooldown(cooldown) = message { Some(cooldown) } else { None });
    if let Some((cooldown, remark)) = logged.filter(|(_, remark)| remark.is_fresh(scene.now)) {
        let pauses = [
            (cooldown.since_add, settings.delay_after_add(), "scale-up"),
            (cooldown.since_delete, settings.delay_after_delete(), "removal"),
            (cooldown.since_failure, settings.delay_after_failure(), "failed removal"),
        ];
        let pauses = pauses.into_iter().filter_map(|(since, delay, what)| pause(remark, since?, delay, what));
        let cause = if cooldown.is_for_pending_pods {
            "pending pods that should fit on the existing nodes"
        } else {
            "a cooldown"
        };
        let endless = || Pause { left: None, cause: cause.to_owned(), group: None, origin: remark.origin() };
        return match cooldown.is_running {
            Some(false) => None,
            is_running => pauses.max_by_key(|pause| pause.left).or_else(|| is_running.map(|_| endless())),
        };
    }
    // A scale-up that the cloud refuses starts no cooldown.
    let mut news = scene.testimony.news.iter().filter(|news| !news.remark.is_karpenters());
    let last =
        news.rfind(|news| matches!(news.state, GroupState::Growing | GroupState::Closed(Closure::Backoff { .. })));
    let last = last.filter(|news| news.state == GroupState::Growing)?;
    let pause = pause(last.remark, SignedDuration::ZERO, settings.delay_after_add(), "scale-up")?;
    Some(Pause { group: settings.are_delays_local().then_some(last.group), ..pause })
}
