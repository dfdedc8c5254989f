//! Finds a node autoscaler among the containers of a Deployment or a pod.

use crate::base::tree::Cursor;
use crate::base::{Arguments, Flag, Quantity, Text};
use crate::evidence::Collector;
use crate::objects::Meta;
use crate::objects::nodes::{Installation, Program, Version};
use crate::read::decode::pod::given_to;

/// Adds an [`Installation`] if the pod spec runs an autoscaler, and hands the metadata on.
pub fn note(meta: Meta, spec: Cursor<'_>, out: &mut Collector) -> Meta {
    let found = spec.at("containers").items().find_map(|container| Some((container, program(container)?)));
    if let Some((container, program)) = found {
        let image = container.at("image");
        let excerpt = format!("{} runs {}", meta.id.typed_name(), image.text().unwrap_or_default());
        let origin = meta.cite_line(image.line(), &excerpt);
        let shows_flags = container.is_whole() || container.at("command").or(container.at("args")).exists();
        out.add(Installation {
            meta: Meta { origin, outline: None, ..meta.clone() },
            program,
            container: container.at("name").text().unwrap_or_default().into(),
            version: image.text().and_then(|image| Version::parse(repository_and_tag(image).1)),
            flags: shows_flags.then(|| flags(container)),
            memory_limit: container.path("resources.limits.memory").text().map(Quantity::parse),
        });
    }
    meta
}

fn program(container: Cursor<'_>) -> Option<Program> {
    let (repository, _) = repository_and_tag(container.at("image").text()?);
    let command = container.at("command").items().next().and_then(Cursor::text).unwrap_or_default();
    let is_autoscaler = |path: &str| {
        ["", "-amd64", "-arm64"].iter().any(|arch| path.trim_end_matches(arch).ends_with("cluster-autoscaler"))
    };
    if is_autoscaler(repository) || is_autoscaler(command) {
        Some(Program::ClusterAutoscaler)
    } else {
        ["karpenter/controller", "/karpenter"].iter().any(|end| repository.ends_with(end)).then_some(Program::Karpenter)
    }
}

fn repository_and_tag(image: &str) -> (&str, &str) {
    let image = image.split_once('@').map_or(image, |(named, _digest)| named);
    image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((image, ""))
}

fn flags(container: Cursor<'_>) -> Vec<(Text, Text)> {
    let kept = |Flag { name, value, is_joined }| {
        let name = name.strip_prefix("--").filter(|name| Installation::keeps(name))?;
        // Go gives a boolean flag only the value after its `=`.
        let value = if Installation::is_switch(name) && !is_joined { Arguments::BARE } else { &value };
        // None of them takes several words, and the next may be another flag.
        Some((name.into(), value.split_whitespace().next().unwrap_or_default().into()))
    };
    given_to(container).flags.into_iter().filter_map(kept).collect()
}
