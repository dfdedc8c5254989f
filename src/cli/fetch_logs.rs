//! `--fetch-logs`: runs the provider's command for each log that the question needs and the evidence lacks.

use anyhow::{Result, anyhow};
use itertools::Itertools;

use super::subject::TimeArgs;
use super::tell;
use crate::base::{Gap, Kind, ObjectRef, Source};
use crate::evidence::{Collector, Evidence, Present, Query};
use crate::{platform, read};

/// A command that fails leaves a gap, and what it printed until then.
pub fn run(
    seen: &mut Collector,
    query: &Query,
    time: &TimeArgs,
    present: Present,
    options: read::Options<'_>,
) -> Result<()> {
    let evidence = Evidence::build(seen.clone(), present);
    let window = time.window(evidence.now())?;
    // Only the log may know a workload that was deleted.
    let named = query
        .kind()
        .zip(query.name.as_ref())
        .map(|(kind, name)| ObjectRef::new(kind, query.namespace.as_deref(), name));
    let found = evidence.subjects(query).unwrap_or_default().into_iter().exactly_one().ok();
    let subject = found.filter(|_| named.is_some()).or(named);
    let has = |kind| match &subject {
        Some(subject) => evidence.family(subject).ids_of(kind).next().is_some(),
        None => !evidence.ids_of(&kind).is_empty(),
    };
    let wanted = [
        (Source::AuditLog, query.kind() != Some(Kind::Node)),
        (Source::ControllerLog, has(Kind::Hpa)),
        (Source::AutoscalerLog, evidence.has_all(&Kind::Node, None)),
    ];
    for (source, _) in wanted.into_iter().filter(|(source, is_wanted)| *is_wanted && !evidence.has_read(*source)) {
        let (recipe, log) = (platform::recipe(&evidence, source, subject.as_ref(), window), source.noun());
        let outcome = if recipe.is_runnable() {
            tell(&format!("fetching the {log}:\n{}", recipe.shell()));
            recipe.run(|program, output| {
                seen.merge(read::stream(&format!("{source} ({program})"), output, options)?);
                Ok(())
            })
        } else {
            Err(anyhow!("no command here can print it"))
        };
        if let Err(error) = outcome {
            tell(&format!("warning: the {log} was not fetched: {error:#}"));
            let how_to_get = platform::how_to_get(&evidence, source, subject.as_ref(), window);
            seen.gaps.push(Gap::new(source, format!("The {log} was not fetched: {error:#}."), how_to_get));
        }
    }
    Ok(())
}
