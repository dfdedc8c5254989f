//! Every rule, and the one that a name means.

use super::{hpa, manifest, node, workload, writers};
use crate::report::Rule;

pub fn catalogue() -> impl Iterator<Item = &'static Rule> {
    let listed = |rules: &'static [&'static Rule]| rules.iter().copied();
    [workload::RULES, hpa::RULES, manifest::RULES]
        .into_iter()
        .flat_map(listed)
        .chain(writers::rules())
        .chain(listed(node::RULES))
}

pub fn named(name: &str) -> anyhow::Result<&'static Rule> {
    const TYPOS: usize = 3;
    let distance = |rule: &Rule| strsim::levenshtein(rule.name, name);
    let similar = catalogue().filter(|rule| distance(rule) <= TYPOS || rule.name.contains(name));
    match similar.min_by_key(|rule| distance(rule)) {
        Some(rule) if rule.name == name => Ok(rule),
        nearest => {
            let guess = nearest.map(|rule| format!(" Did you mean {}?", rule.name)).unwrap_or_default();
            anyhow::bail!("no rule is named {name}.{guess} `kubectl whyscale rules` lists them")
        }
    }
}
