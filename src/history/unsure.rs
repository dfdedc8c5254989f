//! Audited writes that do not show what they did.

use super::audit::{SKEW, change_by, count_after, credit};
use super::writers::{self};
use super::{Change, LEAD};
use crate::base::Confidence;
use crate::objects::{Part, Write};

/// Gives each change that has no user the unsure write that came just before it, and keeps as possible changes the
/// writes to `/scale` whose outcome nothing shows.
pub fn name_writers(changes: &mut Vec<Change>, unsure: &[&Write]) {
    let mut is_used = vec![false; unsure.len()];
    for change in changes.iter_mut().filter(|change| !change.is_audited() && change.count == 1) {
        let (Some(start), Some(end)) = (change.time.or(change.earliest), change.place()) else { continue };
        let (start, end) = (start.shifted(-start.slack - SKEW).at, end.shifted(end.slack + LEAD).at);
        let nearby = unsure.iter().enumerate().skip(unsure.partition_point(|write| write.time < start));
        let fits = |write: &Write| {
            count_after(write).is_none_or(|count| Some(count) == change.to)
                && change.writer.zip(writers::of_write(write)).is_none_or(|(known, writer)| known.cause == writer.cause)
        };
        let candidates: Vec<_> = nearby
            .take_while(|(_, write)| write.time <= end)
            .filter(|(place, write)| !is_used[*place] && fits(write))
            .collect();
        let Some(&(place, write)) = candidates.last() else { continue };
        let is_alone = candidates.iter().all(|(_, other)| other.caller.user == write.caller.user);
        change.confidence = change.confidence.min(if is_alone { Confidence::Likely } else { Confidence::Possible });
        change.evidence.insert(0, write.origin.clone());
        (change.earliest, change.latest) = (None, None);
        credit(change, write);
        is_used[place] = true;
    }
    let unanswered = unsure.iter().zip(is_used).filter(|(write, is_used)| !is_used && write.part == Part::Scale);
    for (write, _) in unanswered {
        let place = changes.partition_point(|change| change.place().is_some_and(|time| time.at <= write.time));
        // A later change that starts from a known count has settled what this one did.
        if changes.get(place).is_none_or(|next| next.from.is_none()) {
            let why = Some("the log does not show whether the request succeeded".to_owned());
            changes.insert(place, Change { to: count_after(write), why, ..change_by(write, Confidence::Possible) });
        }
    }
}
