//! `.whyscale.toml`, which silences rules by path in its folder and below.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use itertools::Itertools;
use serde::Deserialize;

use super::text::text_at;
use crate::report::Rule;
use crate::rules;

pub const FILE_NAME: &str = ".whyscale.toml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(default)]
    ignore: Vec<WrittenEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenEntry {
    paths: Option<Vec<String>>,
    rules: Option<Vec<String>>,
}

struct Entry {
    folder: PathBuf,
    /// `None` for every file.
    paths: Option<Gitignore>,
    /// `None` for every rule.
    rules: Option<Vec<&'static Rule>>,
}

pub struct Settings(Vec<Entry>);

impl Settings {
    pub fn read(folders: &[&Path]) -> Result<Self> {
        let files = folders.iter().map(|folder| (folder, folder.join(FILE_NAME))).filter(|(_, path)| path.exists());
        let entries = files.map(|(folder, path)| entries(folder, &path).with_context(|| path.display().to_string()));
        entries.flatten_ok().try_collect().map(Self)
    }

    /// Whether a rule, or with `None` every rule, is silenced for a file or for the Helm template behind a part of it.
    pub fn silences(&self, file: &Path, template: Option<&str>, rule: Option<&'static Rule>) -> bool {
        let template = template.map(Path::new).filter(|template| !template.has_root());
        self.0.iter().any(|entry| {
            let Ok(file) = file.strip_prefix(&entry.folder) else { return false };
            let is_matched = |paths: &Gitignore| {
                template
                    .into_iter()
                    .chain([file])
                    .any(|path| paths.matched_path_or_any_parents(path, false).is_ignore())
            };
            entry.rules.as_ref().is_none_or(|rules| rule.is_some_and(|rule| rules.contains(&rule)))
                && entry.paths.as_ref().is_none_or(is_matched)
        })
    }
}

fn entries(folder: &Path, path: &Path) -> Result<Vec<Entry>> {
    let written: Written = toml::from_str(&text_at(path)?)?;
    let entry = |WrittenEntry { paths, rules }| {
        ensure!(paths.is_some() || rules.is_some(), "an [[ignore]] needs paths, rules or both");
        Ok(Entry {
            folder: folder.to_owned(),
            paths: paths.as_deref().map(patterns).transpose()?,
            rules: rules.map(|names| names.iter().map(|name| rules::named(name)).try_collect()).transpose()?,
        })
    };
    written.ignore.into_iter().map(entry).collect()
}

fn patterns(lines: &[String]) -> Result<Gitignore> {
    let mut builder = GitignoreBuilder::new(".");
    for line in lines {
        builder.add_line(None, line.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(line))?;
    }
    Ok(builder.build()?)
}
