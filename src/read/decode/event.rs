//! Events, in the core API and in `events.k8s.io`.

use crate::base::tree::Cursor;
use crate::base::{Kind, Moment, ObjectRef, Source, SourceName};
use crate::evidence::Collector;
use crate::objects::{Carrier, group_of};
use crate::read::messages::Said;

/// By its fields: exporters leave `kind` out, and audit records have the same one.
pub fn is_event(document: Cursor<'_>) -> bool {
    subject(document).exists() && document.at("reason").exists()
}

fn subject(event: Cursor<'_>) -> Cursor<'_> {
    event.at("involvedObject").or(event.at("regarding"))
}

/// Whether it states when it last happened.
pub fn has_time(event: Cursor<'_>) -> bool {
    last_time(event).or(event.at("eventTime")).exists()
}

fn last_time(event: Cursor<'_>) -> Cursor<'_> {
    event.path("series.lastObservedTime").or(event.at("lastTimestamp")).or(event.at("deprecatedLastTimestamp"))
}

pub fn decode(event: Cursor<'_>, source: &SourceName, out: &mut Collector) {
    let either = |core, new| event.path(core).or(event.path(new));
    let created = event.at("eventTime").or(event.path("metadata.creationTimestamp"));
    let first = either("firstTimestamp", "deprecatedFirstTimestamp").or(created).moment();
    let last = last_time(event).moment().or(first);
    out.cover(Source::Events, last.and_then(Moment::timestamp));

    let about = subject(event);
    let (Some(kind), Some(name)) = (about.at("kind").text(), about.at("name").text()) else { return };
    let group = group_of(about.at("apiVersion").text().unwrap_or_default());
    let namespace = about.at("namespace").or(event.path("metadata.namespace")).text();
    let count = event.path("series.count").or(either("count", "deprecatedCount")).parse().unwrap_or(1);
    let first = first.map(|first| to_the_nanosecond(first, event.path("metadata.name").text()));
    let message = either("message", "note");
    let said = Said {
        subject: ObjectRef::new(Kind::new(kind).in_group(group), namespace, name),
        subject_uid: about.at("uid").text(),
        emitter: either("source.component", "deprecatedSource.component")
            .or(either("reportingComponent", "reportingController"))
            .text(),
        reason: event.at("reason").text().unwrap_or_default(),
        text: message.text().unwrap_or_default(),
        first,
        last: if count == 1 && first.zip(last).is_some_and(|(a, b)| a.at.as_second() == b.at.as_second()) {
            first
        } else {
            last
        },
        count,
        carrier: Carrier::Api,
    };
    said.record(source, message.line(), out);
}

/// An event's name is its subject's, a dot, and the nanosecond of its first occurrence in hexadecimal.
pub fn split_name(name: &str) -> Option<(&str, i64)> {
    let (subject, time) = name.rsplit_once('.').filter(|(_, time)| time.len() >= 15)?;
    Some((subject, i64::from_str_radix(time, 16).ok()?))
}

/// An event's times are whole seconds, but its name tells more.
fn to_the_nanosecond(first: Moment, name: Option<&str>) -> Moment {
    let named = || jiff::Timestamp::from_nanosecond(split_name(name?)?.1.into()).ok();
    named().filter(|exact| exact.as_second() == first.at.as_second()).map_or(first, Moment::dated)
}
