//! Groups, put into words and into a table.

use itertools::Itertools;

use super::prospects::{Fit, Outlook, Prospect};
use crate::base::{Confidence, words};
use crate::objects::nodes::{Closure, Program};
use crate::report::{Block, Finding};
use crate::rules::node::misfits;

const GROUPS_SHOWN: usize = 10;

fn label(prospect: &Prospect<'_>) -> String {
    prospect.label.as_ref().map_or_else(|| words::count(prospect.groups, noun(&[prospect])), ToString::to_string)
}

/// Whose groups they are. A mix goes by cluster-autoscaler's terms.
pub fn program(prospects: &[&Prospect<'_>]) -> Program {
    let are_pools = prospects.iter().all(|prospect| prospect.by == Program::Karpenter);
    if are_pools { Program::Karpenter } else { Program::ClusterAutoscaler }
}

pub fn noun(prospects: &[&Prospect<'_>]) -> &'static str {
    program(prospects).group_noun()
}

/// `group a`, `groups a and b`, `2 groups`.
pub fn names(prospects: &[&Prospect<'_>]) -> String {
    let noun = noun(prospects);
    if prospects.iter().any(|prospect| prospect.name.is_none()) {
        return words::count(total(prospects), noun);
    }
    let labels = prospects.iter().map(|prospect| label(prospect)).unique().collect_vec();
    format!("{noun}{} {}", if labels.len() > 1 { "s" } else { "" }, words::list_some(labels, 3))
}

pub fn total(prospects: &[&Prospect<'_>]) -> usize {
    prospects.iter().map(|prospect| prospect.groups).sum()
}

pub fn citing(finding: Finding, prospects: &[&Prospect<'_>]) -> Finding {
    let group = prospects.first().and_then(|prospect| prospect.name.as_deref());
    finding.fact("group", group).cite_all(prospects.iter().take(GROUPS_SHOWN).flat_map(|prospect| &prospect.origins))
}

/// The group that a finding is about.
pub fn group_of(finding: &Finding) -> Option<&str> {
    finding.facts.get("group")?.as_str()
}

pub fn table(outlook: &Outlook<'_>) -> Option<Block> {
    let row = |prospect: &Prospect<'_>| {
        let state = prospect.closure.as_ref().map(Closure::brief);
        let state = prospect.size.as_deref().into_iter().chain(state).join(", ");
        let fit = match &prospect.fit {
            Fit::Yes(Confidence::Confirmed) => "yes".to_owned(),
            Fit::Yes(_) => "likely".to_owned(),
            Fit::No(misfit) => format!("no: {}", misfits::describe(misfit)),
            Fit::Refused(refusal) => format!("no: {}", refusal.words),
            Fit::Unknown => "not known".to_owned(),
        };
        vec![label(prospect), if state.is_empty() { "-".to_owned() } else { state }, fit]
    };
    let sorted = outlook.prospects.iter().sorted_by_key(|prospect| (prospect.is_ruled_out(), prospect.is_untried()));
    let more = outlook.prospects.len().checked_sub(GROUPS_SHOWN).filter(|more| *more > 0);
    let more = more.map(|more| vec![format!("{more} more"), String::new(), String::new()]);
    let is_telling = outlook.prospects.len() > 1 || outlook.prospects.iter().any(Prospect::is_ruled_out);
    is_telling.then(|| {
        Block::table(&["GROUP", "STATE", "WOULD THE POD FIT?"], sorted.take(GROUPS_SHOWN).map(row).chain(more))
    })
}
