//! The names that the API server takes for an object and for its namespace.

use super::{Fault, is_custom, is_unfilled};
use crate::base::tree::{Cursor, Value};
use crate::base::{Confidence, Kind, is_in_names};
use crate::read::decode::meta::name_key;

/// What older versions of `helm template` write where they are given no name.
const HELM_RELEASE: &str = "RELEASE-NAME";

#[derive(Clone, Copy)]
enum Syntax {
    /// Lower-case letters, digits and dashes.
    Label,
    /// Labels with dots between them, up to this length in all.
    Subdomain(usize),
    /// Whatever can be one step of a URL's path.
    PathSegment,
}

pub fn bears_on_scaling(object: Cursor<'_>) -> bool {
    Syntax::of(object).is_some()
}

pub fn fault(object: Cursor<'_>) -> Option<Fault> {
    let syntax = Syntax::of(object)?;
    check(object, name_key(object), syntax).or_else(|| check(object, "namespace", Syntax::Label))
}

fn check(object: Cursor<'_>, key: &str, syntax: Syntax) -> Option<Fault> {
    let place = object.at("metadata").at(key);
    let (field, name) = (format!("metadata.{key}"), place.text().filter(|name| !name.is_empty())?);
    if !matches!(place.node()?.value, Value::Text(_)) {
        return Some(Fault::new(field, format!("YAML reads its {key} as {name}, not as text"), "Put it in quotes."));
    }
    if is_unfilled(name) || name.contains(HELM_RELEASE) {
        return None;
    }
    // The server cuts a prefix short, and adds five characters.
    let stored = if key == "generateName" { format!("{name:.58}xxxxx") } else { name.to_owned() };
    let breach = syntax.breach(&stored)?;
    let fix = match respelt(name) {
        _ if has_capital_word(name) => {
            "If it is a placeholder, fill it in. Else write it in lower case, with dashes.".to_owned()
        }
        valid if syntax.breach(&valid).is_none() && key == "name" => {
            format!("Write {valid}, here and in what refers to it.")
        }
        _ if stored.len() > syntax.longest() => "Shorten it.".to_owned(),
        _ => "Write lower-case letters and digits, with dashes only between them.".to_owned(),
    };
    let confidence = if has_capital_word(name) { Confidence::Possible } else { Confidence::Confirmed };
    Some(Fault { confidence, ..Fault::new(field, format!("its {key} {breach}"), fix) })
}

/// As in `APP_NAME` or `web-ENV`, which a script may fill in.
fn has_capital_word(name: &str) -> bool {
    name.split(['-', '_', '.']).any(|word| word.len() > 1 && word.chars().all(char::is_uppercase))
}

fn respelt(name: &str) -> String {
    let dashed = name.to_ascii_lowercase().replace(|c: char| c.is_ascii_punctuation() || c.is_whitespace(), "-");
    dashed.trim_matches('-').to_owned()
}

impl Syntax {
    const LONGEST_LABEL: usize = 63;
    const USUAL: Self = Self::Subdomain(253);

    /// `None` for a kind that does not bear on scaling.
    fn of(object: Cursor<'_>) -> Option<Self> {
        let kind = Kind::new(object.at("kind").text()?);
        Some(match kind {
            Kind::Vpa | Kind::ScaledObject => Self::USUAL,
            _ if Kind::SCHEDULED_SCALERS.contains(&kind) => Self::USUAL,
            _ if is_custom(object) => kind.is_scalable().then_some(Self::USUAL)?,
            Kind::Pdb => Self::PathSegment,
            Kind::StatefulSet => Self::Label,
            // Its name becomes the value of a label, and a CronJob's becomes its Jobs' with 11 characters more.
            Kind::Job if object.path("spec.manualSelector").parse() != Some(true) => {
                Self::Subdomain(Self::LONGEST_LABEL)
            }
            Kind::CronJob => Self::Subdomain(Self::LONGEST_LABEL - 11),
            Kind::Job | Kind::DaemonSet | Kind::Pod | Kind::Hpa | Kind::LimitRange | Kind::ResourceQuota => Self::USUAL,
            _ => kind.is_scalable().then_some(Self::USUAL)?,
        })
    }

    fn longest(self) -> usize {
        match self {
            Self::Label => Self::LONGEST_LABEL,
            Self::Subdomain(longest) => longest,
            Self::PathSegment => usize::MAX,
        }
    }

    fn allows(self, character: char) -> bool {
        match (self, character) {
            (Self::PathSegment, _) => !matches!(character, '/' | '%'),
            (Self::Subdomain(_), '.') => true,
            _ => u8::try_from(character).is_ok_and(is_in_names),
        }
    }

    /// How a name breaks it, as the rest of a sentence.
    fn breach(self, name: &str) -> Option<String> {
        let has_loose_end = match self {
            Self::PathSegment => matches!(name, "" | "." | ".."),
            _ => name.split('.').any(|label| label.is_empty() || label.starts_with('-') || label.ends_with('-')),
        };
        Some(match name.chars().find(|character| !self.allows(*character)) {
            Some('A'..='Z') => "may not have capitals".to_owned(),
            Some(character) => format!("may not have {character:?} in it"),
            None if has_loose_end => "must start and end with a letter or digit, also beside a dot".to_owned(),
            None if name.len() > self.longest() => {
                format!("comes to {} characters, and {} is the most", name.len(), self.longest())
            }
            None => return None,
        })
    }
}
