//! Copies the parts of a document that a [`Shape`] allows, and nothing else.

use serde_json::{Map, Value as Json, json};

use crate::base::tree::{Cursor, Value};
use crate::base::{Moment, url};
use crate::read::saved::{MOMENTS, PARTIAL};

#[derive(Clone, Copy)]
pub enum Shape {
    /// With all that is under it.
    Whole,
    /// That it is there, and nothing of what it holds.
    Presence,
    /// A map, or each map of a list. Names that share a shape are divided by spaces, and a final `*` is any ending.
    Fields(&'static [(&'static str, Shape)]),
    Made(fn(Cursor<'_>) -> Option<Json>),
}

impl Shape {
    pub fn copy(self, place: Cursor<'_>) -> Option<Json> {
        let node = place.node()?;
        match (self, &node.value) {
            (_, Value::Null) => Some(Json::Null),
            (Self::Made(make), _) => make(place),
            (_, Value::List(_)) => Some(place.items().filter_map(|item| self.copy(item)).collect()),
            (Self::Presence, _) => Some(json!({})),
            (_, Value::Map(_) | Value::PartialMap(_)) => Some(map(place, |key, value| self.of(key)?.copy(value))),
            (Self::Fields(_), _) => None,
            (Self::Whole, Value::Text(text)) => Some(url::masked(text).into()),
            (Self::Whole, Value::Moment(time)) => Some(moment(*time)),
            (Self::Whole, _) => serde_json::to_value(node).ok(),
        }
    }

    fn of(self, key: &str) -> Option<Self> {
        let Self::Fields(fields) = self else { return Some(self) };
        fields.iter().find(|(names, _)| is_among(key, names)).map(|(_, shape)| *shape)
    }
}

pub fn is_among(key: &str, names: &str) -> bool {
    let fits = |name: &str| name.strip_suffix('*').map_or(name == key, |start| key.starts_with(start));
    names.split_ascii_whitespace().any(fits)
}

/// The entries to which `keep` gives a value. A map that was seen in part says so.
pub fn map(place: Cursor<'_>, keep: impl Fn(&str, Cursor<'_>) -> Option<Json>) -> Json {
    let kept = place.entries().filter_map(|(key, value)| Some((key.to_owned(), keep(key, value)?)));
    kept.chain((!place.is_whole()).then(|| (PARTIAL.to_owned(), true.into()))).collect::<Map<_, _>>().into()
}

pub fn moment(time: Moment) -> Json {
    match MOMENTS.iter().find(|(basis, _)| *basis == time.basis).filter(|_| time != Moment::dated(time.at)) {
        Some((_, key)) => json!({*key: time.at, "slack": time.slack}),
        None => json!(time.at),
    }
}
