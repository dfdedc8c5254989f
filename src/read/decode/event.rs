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

pub fn decode(event: Cursor<'_>, source: &SourceName, out: &mut Collector) {
    let either = |core, new| event.path(core).or(event.path(new));
    let created = event.at("eventTime").or(event.path("metadata.creationTimestamp"));
    let first = either("firstTimestamp", "deprecatedFirstTimestamp").or(created).moment();
    let last =
        event.path("series.lastObservedTime").or(either("lastTimestamp", "deprecatedLastTimestamp")).moment().or(first);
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

/// An event's times are whole seconds, but its name ends in the nanosecond of its first occurrence, in hexadecimal.
fn to_the_nanosecond(first: Moment, name: Option<&str>) -> Moment {
    let named =
        || jiff::Timestamp::from_nanosecond(i64::from_str_radix(name?.rsplit_once('.')?.1, 16).ok()?.into()).ok();
    named().filter(|exact| exact.as_second() == first.at.as_second()).map_or(first, Moment::dated)
}
