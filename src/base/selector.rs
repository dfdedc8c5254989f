//! Labels, and the selectors that match them.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::Text;

/// Labels or annotations. Objects have few, so a sorted slice beats a map.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Labels(Box<[(Text, Text)]>);

impl Labels {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.iter().find(|(name, _)| *name == key).map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<K: Into<Text>, V: Into<Text>> FromIterator<(K, V)> for Labels {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(key, value)| (key.into(), value.into())).sorted().collect())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    /// Node selectors only.
    GreaterThan,
    /// Node selectors only.
    LessThan,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Requirement {
    pub key: Text,
    pub operator: Operator,
    pub values: Vec<Text>,
}

impl Requirement {
    pub fn equals(key: &str, value: &str) -> Self {
        Self { key: key.into(), operator: Operator::In, values: vec![value.into()] }
    }

    /// Tests the value that an object has under this requirement's key.
    pub fn accepts(&self, value: Option<&str>) -> bool {
        let listed = || value.is_some_and(|value| self.values.iter().any(|allowed| allowed == value));
        let numbers = || Some((value?.parse::<i64>().ok()?, self.values.first()?.parse::<i64>().ok()?));
        match self.operator {
            Operator::In => listed(),
            Operator::NotIn => !listed(),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
            Operator::GreaterThan => numbers().is_some_and(|(value, bound)| value > bound),
            Operator::LessThan => numbers().is_some_and(|(value, bound)| value < bound),
        }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (key, values) = (&self.key, self.values.iter().join(","));
        match (self.operator, self.values.len()) {
            (Operator::In, 1) => write!(f, "{key}={values}"),
            (Operator::NotIn, 1) => write!(f, "{key}!={values}"),
            (Operator::In, _) => write!(f, "{key} in ({values})"),
            (Operator::NotIn, _) => write!(f, "{key} notin ({values})"),
            (Operator::Exists, _) => write!(f, "{key}"),
            (Operator::DoesNotExist, _) => write!(f, "!{key}"),
            (Operator::GreaterThan, _) => write!(f, "{key}>{values}"),
            (Operator::LessThan, _) => write!(f, "{key}<{values}"),
        }
    }
}

/// Requirements that must all hold. An empty selector matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Selector(pub Vec<Requirement>);

impl Selector {
    pub fn matches(&self, labels: &Labels) -> bool {
        self.first_unmet(|key| labels.get(key)).is_none()
    }

    /// Given the value of each label.
    pub fn first_unmet<'v>(&self, value_of: impl Fn(&str) -> Option<&'v str>) -> Option<&Requirement> {
        self.0.iter().find(|requirement| !requirement.accepts(value_of(&requirement.key)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The requirements that list values. Whatever it selects has one label from each.
    pub fn listings(&self) -> impl Iterator<Item = &Requirement> {
        self.0.iter().filter(|requirement| requirement.operator == Operator::In)
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.iter().format(","))
    }
}

/// The syntax of `kubectl -l`.
impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        static TERM: LazyLock<Regex> = LazyLock::new(|| {
            let word = "[A-Za-z0-9._/-]";
            Regex::new(&format!(
                r"^ *(!?) *({word}+)(?: *(==?|!=|<|>) *({word}*)| +(in|notin) *\(([^()]*)\))? *(?:,|$)"
            ))
            .expect("the pattern is valid")
        });
        let mut requirements = Vec::new();
        let mut rest = text.trim();
        while !rest.is_empty() {
            let not_a_term = || format!("`{rest}` is not a label selector such as app=web or 'tier in (a,b)'");
            let term = TERM.captures(rest).ok_or_else(not_a_term)?;
            let part = |first, second| term.get(first).or(term.get(second)).map(|found| found.as_str());
            let operator = match (&term[1], part(3, 5)) {
                ("!", None) => Operator::DoesNotExist,
                ("!", Some(_)) => return Err(not_a_term()),
                (_, None) => Operator::Exists,
                (_, Some("!=" | "notin")) => Operator::NotIn,
                (_, Some(">")) => Operator::GreaterThan,
                (_, Some("<")) => Operator::LessThan,
                (_, Some(_)) => Operator::In,
            };
            let values = part(4, 6).into_iter().flat_map(|list| list.split(',')).map(|value| value.trim().into());
            requirements.push(Requirement { key: term[2].into(), operator, values: values.collect() });
            rest = &rest[term[0].len()..];
        }
        Ok(Self(requirements))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kubectl_syntax_selects() {
        let labels = Labels::from_iter([("app", "web"), ("tier", "front")]);
        for (text, expected) in [
            ("", true),
            ("app=web", true),
            ("app==web, tier in (back, front)", true),
            ("app!=web", false),
            ("team notin (a),!canary,tier", true),
            ("app=we", false),
        ] {
            assert_eq!(text.parse::<Selector>().unwrap().matches(&labels), expected, "{text}");
        }
    }

    #[test]
    fn bad_syntax_is_refused() {
        for text in ["app in web", "!app=web", "=web", "a b"] {
            assert!(text.parse::<Selector>().is_err(), "{text}");
        }
    }
}
