//! A message is parsed once. Every carrier (an API event, a log line, a table row) yields a [`Said`], and one parser
//! per emitter turns its text into a typed value, in every wording.

pub mod hpa;
pub mod nodes;
pub mod workload;
pub mod writers;

use crate::base::{Kind, Moment, ObjectRef, Origin, SourceName, url};
use crate::evidence::Collector;
use crate::objects::{Carrier, Event, Message};

/// An event whose text has not been parsed yet.
#[derive(Clone, Debug)]
pub struct Said<'a> {
    pub subject: ObjectRef,
    pub subject_uid: Option<&'a str>,
    /// Such as `deployment-controller`. `kubectl get events` does not show it.
    pub emitter: Option<&'a str>,
    pub reason: &'a str,
    pub text: &'a str,
    pub first: Option<Moment>,
    pub last: Option<Moment>,
    pub count: u32,
    pub carrier: Carrier,
}

/// The second argument is the text without the prefix of a combined event.
type Parser = fn(&Said<'_>, &str) -> Option<Message>;

/// Other writers come first, as some borrow the HPA's reasons.
const PARSERS: [Parser; 4] = [writers::parse, hpa::parse, workload::parse, nodes::parse];

impl<'a> Said<'a> {
    /// One occurrence, as a log line has it.
    pub fn once(subject: ObjectRef, reason: &'a str, text: &'a str, time: Option<Moment>, carrier: Carrier) -> Self {
        Self { subject, subject_uid: None, emitter: None, reason, text, first: time, last: time, count: 1, carrier }
    }

    /// Keeps the event if it bears on scaling; otherwise only that its subject exists.
    pub fn record(self, source: &SourceName, line: Option<u64>, out: &mut Collector) {
        // Reports quote the text, and are shared.
        let text = url::masked(self.text);
        let said = Said { text: &text, ..self };
        match PARSERS.iter().find_map(|parse| parse(&said, said.uncombined_text())) {
            Some(message) => said.record_as(message, source, line, out),
            None if said.subject.kind != Kind::Pod => out.mention(said.subject),
            None => {}
        }
    }

    /// For a log line that is no event, whose reader has worked out the meaning itself.
    pub fn record_as(self, message: Message, source: &SourceName, line: Option<u64>, out: &mut Collector) {
        let text = self.uncombined_text();
        out.events.push(Event {
            origin: Origin::new(source, line, text),
            is_combined: text.len() != self.text.trim().len(),
            subject: self.subject,
            subject_uid: self.subject_uid.filter(|uid| !uid.is_empty()).map(Into::into),
            message,
            first: self.first,
            last: self.last,
            count: self.count.max(1),
            carrier: self.carrier,
        });
    }

    fn uncombined_text(&self) -> &'a str {
        let text = self.text.trim();
        text.strip_prefix("(combined from similar events):").map_or(text, str::trim_start)
    }
}
