//! One file: its objects, or why it has none.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::text::text_at;
use super::{header, syntax};
use crate::base::{Kind, SourceName};
use crate::evidence::Collector;
use crate::objects::{Bare, Form, Meta, Object};
use crate::read::decode::{self, Provenance};
use crate::report::Finding;
use crate::rules::{self, IGNORE_ANNOTATION};

/// The file that makes its folder a Helm chart.
pub const CHART: &str = "Chart.yaml";

pub struct File {
    pub name: SourceName,
    /// Absolute, with links followed.
    pub path: PathBuf,
    pub objects: Vec<Box<dyn Object>>,
    /// Objects that a cluster would not even recognise.
    pub unusable: Vec<Finding>,
    /// With those that were not worth keeping.
    pub object_count: usize,
    text: Text,
}

enum Text {
    /// A pipe cannot be read twice.
    Piped(String),
    Saved {
        fingerprint: u64,
    },
}

/// Why a file is not judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Skip {
    Template,
    Patch,
    Ignored,
    Other,
}

fn fingerprint(text: &str) -> u64 {
    foldhash::quality::FixedState::default().hash_one(text)
}

impl File {
    /// An error is a manifest that kubectl would not read either.
    pub fn parse(name: SourceName, path: PathBuf, text: String, is_piped: bool) -> Result<Result<Self, Skip>> {
        if text.contains("{{") && is_in_chart(&path) {
            return Ok(Err(Skip::Template));
        }
        if ["apiVersion", "kind", "metadata"].iter().filter(|key| text.contains(**key)).count() < 2 {
            return Ok(Err(Skip::Other));
        }
        let (mut seen, mut unusable, mut lacks_metadata) = (Collector::default(), Vec::new(), false);
        let provenance = Provenance { form: Some(Form::Manifest), ..Provenance::new(&name) };
        let outcome = syntax::documents(&text, |document| {
            unusable.extend(header::faults(document.cursor(), &name));
            if document.cursor().at("apiVersion").exists() {
                lacks_metadata |= !document.cursor().at("metadata").exists();
                decode::document(&document, provenance, &mut seen);
            }
        });
        let mut objects = seen.objects;
        if outcome.as_ref().is_err_and(|error| syntax::is_template_at(&text, error.line))
            || objects.iter().any(|object| object.meta().id.name.contains("{{"))
        {
            return Ok(Err(Skip::Template));
        }
        let error = outcome.err().filter(|_| text.contains("apiVersion"));
        if let Some((line, damage)) = syntax::damage(&text, error, lacks_metadata) {
            bail!("{name}:{line}: {damage}");
        }
        let object_count = count(&objects, &unusable);
        objects.iter().try_for_each(|object| check_ignored_names(object.meta()))?;
        unusable.retain(|finding| !finding.is_over());
        objects.retain(|object| !is_background(object.as_ref()));
        objects.shrink_to_fit();
        let text = if is_piped { Text::Piped(text) } else { Text::Saved { fingerprint: fingerprint(&text) } };
        let file = Self { name, path, objects, unusable, object_count, text };
        Ok(if object_count > 0 { Ok(file) } else { Err(Skip::Other) })
    }

    pub fn is_piped(&self) -> bool {
        matches!(self.text, Text::Piped(_))
    }

    /// As it was parsed. Few files are quoted or fixed, so it is read again rather than kept.
    pub fn text(&self) -> Result<Cow<'_, str>> {
        match &self.text {
            Text::Piped(text) => Ok(text.into()),
            Text::Saved { fingerprint: parsed } => {
                let text = text_at(&self.path)?;
                ensure!(fingerprint(&text) == *parsed, "it changed while it was checked");
                Ok(text.into())
            }
        }
    }
}

/// An object may be both decoded and unusable. One that is also a program is decoded twice.
fn count(objects: &[Box<dyn Object>], unusable: &[Finding]) -> usize {
    let decoded: HashSet<_> = objects.iter().map(|object| &object.meta().id).collect();
    decoded.len() + unusable.iter().filter(|finding| !decoded.contains(&finding.subject)).count()
}

/// Services, settings and permissions are half of a repository's objects, and no rule reads them. Of a Namespace, they
/// read only the annotations.
fn is_background(object: &dyn Object) -> bool {
    object.downcast::<Bare>().is_some_and(|Bare { meta }| {
        let is_plumbing = matches!(meta.api_group(), "" | "rbac.authorization.k8s.io" | "networking.k8s.io");
        is_plumbing && (meta.id.kind != Kind::Namespace || meta.annotations.is_empty())
    })
}

fn check_ignored_names(meta: &Meta) -> Result<()> {
    let outcome = rules::ignored_by(meta).try_for_each(|name| rules::named(name).map(drop));
    outcome.with_context(|| meta.cite(&format!("metadata.annotations.{IGNORE_ANNOTATION}")).to_string())
}

fn is_in_chart(path: &Path) -> bool {
    path.ancestors().any(|folder| folder.ends_with("templates") && folder.with_file_name(CHART).exists())
}

/// The files, by the name that findings cite them by.
pub struct Paths<'a>(HashMap<&'a SourceName, &'a Path>);

impl<'a> Paths<'a> {
    pub fn of(files: &'a [File]) -> Self {
        Self(files.iter().map(|file| (&file.name, file.path.as_path())).collect())
    }

    pub fn cited_by(&self, finding: &Finding) -> Vec<&'a Path> {
        finding.evidence.iter().filter_map(|origin| self.0.get(&origin.source).copied()).unique().collect()
    }
}
