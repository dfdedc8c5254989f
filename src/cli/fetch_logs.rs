//! `--fetch-logs`: runs the provider's command for each log that the question needs and the evidence lacks.

use anyhow::{Result, anyhow};

use super::tell;
use super::time::TimeArgs;
use crate::base::Gap;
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
    let (wanted, subject) = platform::wanted_logs(&evidence, query);
    for source in wanted {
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
