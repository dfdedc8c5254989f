//! An event that says why no group grows for a pod. cluster-autoscaler's counts the groups, and names none.

use itertools::Itertools;

use super::prospects::{Fit, Outlook, Prospect};
use crate::objects::nodes::{Cause, Closure, Refusal, Rejection};
use crate::rules::node::testimony::Remark;

pub fn add(rejections: &[Rejection], remark: Remark<'_>, outlook: &mut Outlook<'_>) {
    if rejections.is_empty() {
        outlook.unexplained = Some(remark.origin().clone());
        return;
    }
    let told = rejections.iter().map(|rejection| as_prospect(rejection, remark)).collect_vec();
    let (mut known, others): (Vec<_>, _) = outlook.prospects.drain(..).partition(|known| Some(known.by) == remark.by);
    let is_blank = |prospect: &Prospect<'_>| prospect.is_untried() && prospect.closure.is_none();
    let is_settled = |prospect: &Prospect<'_>| prospect.is_ruled_out() || prospect.closure.is_some();
    // Named groups tell more than counted ones, if they are as many.
    let are_as_many = known.len() >= told.iter().map(|told| told.groups).sum() && known.iter().all(is_settled);
    if known.is_empty() || !(outlook.is_whole || are_as_many) {
        known = told;
    } else if outlook.is_whole && known.iter().all(is_blank) && count_closed(&told) > 0 {
        // The status has no such group any more, and nothing else is known.
        (outlook.is_stale, known) = (true, told);
    } else {
        apply(&told, remark, &mut known);
    }
    outlook.prospects = [known, others].concat();
}

fn as_prospect<'a>(rejection: &Rejection, remark: Remark<'_>) -> Prospect<'a> {
    let (fit, closure) = match &rejection.cause {
        Cause::Closed(closure) => (Fit::Unknown, Some(closure.clone())),
        Cause::Refused(refusal) => (Fit::Refused(refusal.clone()), None),
    };
    Prospect { groups: rejection.groups, fit, closure, ..Prospect::told(remark, rejection.name.as_deref()) }
}

fn count_closed(prospects: &[Prospect<'_>]) -> usize {
    prospects.iter().filter(|prospect| prospect.closure.is_some()).map(|prospect| prospect.groups).sum()
}

fn apply<'a>(told: &[Prospect<'a>], remark: Remark<'_>, known: &mut [Prospect<'a>]) {
    let cluster_limit =
        told.iter().filter_map(|told| told.closure.as_ref()).find(|why| matches!(why, Closure::ClusterLimit(_)));
    // If a group has opened since, the event says nothing of whether the pod fits there.
    let were_all_tried = count_closed(told) <= count_closed(known);
    let refusal = any_of(&told.iter().filter_map(Prospect::refusal).collect_vec()).filter(|_| were_all_tried);
    for prospect in known {
        match told.iter().find(|told| told.name.as_deref().is_some_and(|name| prospect.is_named(name))) {
            _ if prospect.is_ruled_out() => {}
            Some(own) if own.closure.is_some() => prospect.closure.clone_from(&own.closure),
            Some(own) => prospect.fit = own.fit.clone(),
            None if prospect.closure.is_some() => {}
            None if cluster_limit.is_some() => prospect.closure = cluster_limit.cloned(),
            None => prospect.fit = refusal.clone().map_or(prospect.fit.clone(), Fit::Refused),
        }
        prospect.origins.push(remark.origin().clone());
    }
}

/// The nearest obstacle, with all that they say.
pub fn any_of(refusals: &[&Refusal]) -> Option<Refusal> {
    Some(Refusal {
        obstacle: refusals.iter().map(|refusal| refusal.obstacle).max()?,
        lacking: refusals.iter().flat_map(|refusal| &refusal.lacking).unique().cloned().collect(),
        words: refusals.iter().map(|refusal| &refusal.words).unique().join(", or ").into(),
    })
}
