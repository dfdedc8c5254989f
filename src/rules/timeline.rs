//! Sums up many changes in one sentence.

use foldhash::HashSet;
use itertools::Itertools;

use super::{Context, workload};
use crate::base::{Confidence, ObjectRef, Source, words};
use crate::history::{Change, moves};
use crate::report::{Block, Statement, changes};

/// A record without a namespace passes any `-n`, so it leads only where no other does.
pub fn of_timeline(context: &Context<'_>, subjects: &[ObjectRef], changes: &[&Change]) -> Statement {
    let (placed, unplaced): (Vec<_>, Vec<_>) = changes.iter().partition(|change| change.subject.namespace.is_some());
    let mut statement = if placed.is_empty() || unplaced.is_empty() {
        of_changes(context, subjects, changes)
    } else {
        of_changes(context, &subjects.iter().filter(|id| id.namespace.is_some()).cloned().collect_vec(), &placed)
    };
    let strays = unplaced.iter().map(|change| changes::named(&change.subject)).unique().collect_vec();
    let names = words::list_some(&strays, 3);
    // A paste is of the namespace that its user chose; a controller's log is of them all.
    if !unplaced.is_empty() && !placed.is_empty() {
        let more = words::count(Change::occurrences(unplaced), "more change");
        statement.detail.push(Block::Text(format!("Not counted: {more} to {names}, whose namespace is not shown.")));
    } else if !unplaced.is_empty() && context.evidence.has_read(Source::ControllerLog) {
        statement.detail.push(Block::Text(format!("The log does not show the namespace of {names}: it may be any.")));
    }
    statement
}

fn of_changes(context: &Context<'_>, subjects: &[ObjectRef], changes: &[&Change]) -> Statement {
    let rescales = moves(changes);
    let number = Change::occurrences(rescales.iter().copied());
    match (rescales.as_slice(), subjects) {
        ([] | [_], [only]) => workload::last_word(context, only, changes),
        ([], []) => Statement::new("The evidence shows no workload here.".to_owned()),
        ([], _) => Statement::new(format!(
            "The evidence shows no change to the count of {}.",
            words::count(subjects.len(), "workload")
        )),
        ([.., last], _) => {
            let moved: HashSet<_> = rescales.iter().map(|change| &change.subject).collect();
            let scope = if moved.len() == 1 { last.subject.to_string() } else { words::count(moved.len(), "workload") };
            let when = changes::when(last, context.clock).map(|when| format!(", {when}")).unwrap_or_default();
            let detail = vec![Block::Text(format!("The last{when}: {}", changes::sentence(last)))];
            let by = if moved.len() == 1 { by_whom(&rescales) } else { String::new() };
            Statement { detail, ..Statement::new(format!("{} to {scope}{by}.", words::count(number, "change"))) }
        }
    }
}

/// `: 2 by HPA web and 1 by ana`
fn by_whom(rescales: &[&Change]) -> String {
    let who = |change: &&Change| changes::who(change).filter(|_| change.confidence > Confidence::Possible);
    let writers =
        rescales.iter().map(|change| who(change).unwrap_or_else(|| changes::UNKNOWN_WRITER.to_owned())).collect_vec();
    let share = |writer: &String| {
        let own = rescales.iter().zip(&writers).filter(|(_, who)| *who == writer).map(|(change, _)| *change);
        format!("{} by {writer}", Change::occurrences(own))
    };
    match writers.iter().unique().collect_vec()[..] {
        [only] if only == changes::UNKNOWN_WRITER => " are recorded, but not who made them".to_owned(),
        [only] => format!(" are recorded, all by {only}"),
        ref few @ ([_, _] | [_, _, _]) => format!(": {}", words::list(few.iter().copied().map(share))),
        ref many => format!(", by {}", words::list_some(many, 2)),
    }
}
