//! Finds and reads the files that the command line names.

use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow};
use ignore::WalkBuilder;
use itertools::Itertools;
use rayon::prelude::*;

use super::file::{File, Skip};
use super::kustomize::Kustomize;
use super::settings::Settings;
use super::text::{text_at, text_of};
use crate::base::{SourceName, is_repository_root};
use crate::read::{can_be_read_again, is_standard_input};

/// Fewer files than this are not worth starting threads for.
const MANY_FILES: usize = 32;

pub struct Input {
    pub(super) files: Vec<File>,
    pub(super) skipped: Vec<(SourceName, Skip)>,
    pub(super) settings: Settings,
    pub(super) kustomize: Kustomize,
    /// One for each file that could not be read, naming it.
    pub failures: Vec<Error>,
}

struct Found {
    name: SourceName,
    /// Absolute. Standard input counts as a file of the current folder.
    path: PathBuf,
}

impl Input {
    pub(super) fn read(paths: &[PathBuf]) -> Result<Self> {
        let (found, mut failures): (Vec<_>, Vec<_>) = paths.iter().flat_map(|path| walk(path)).partition_result();
        let found = found.into_iter().unique_by(|found| found.path.clone()).collect_vec();
        let folders = found.iter().flat_map(|found| folders_above(&found.path)).unique().collect_vec();
        let folders = within_repositories(&folders);
        let (settings, kustomize) = (Settings::read(&folders)?, Kustomize::read(&folders));

        let read = |found: &Found| {
            if settings.silences(&found.path, None, None) {
                Ok(Err(Skip::Ignored))
            } else if kustomize.is_patch(&found.path) {
                Ok(Err(Skip::Patch))
            } else {
                found.read()
            }
        };
        let outcomes: Vec<_> = if found.len() < MANY_FILES {
            found.iter().map(read).collect()
        } else {
            found.par_iter().map(read).collect()
        };
        let (mut files, mut skipped) = (Vec::new(), Vec::new());
        for (found, outcome) in found.into_iter().zip(outcomes) {
            match outcome {
                Ok(Ok(file)) => files.push(file),
                Ok(Err(reason)) => skipped.push((found.name, reason)),
                Err(failure) => failures.push(failure),
            }
        }
        Ok(Self { files, skipped, settings, kustomize, failures })
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }
}

impl Found {
    const STANDARD_INPUT_NAME: &str = "<stdin>";

    fn at(path: &Path) -> Result<Self> {
        let shown = path.strip_prefix(".").unwrap_or(path).to_string_lossy();
        let name = if is_standard_input(path) { Self::STANDARD_INPUT_NAME } else { &shown };
        // A pipe has no real path.
        let path = path.canonicalize().or_else(|_| std::path::absolute(path)).with_context(|| name.to_owned())?;
        Ok(Self { name: name.into(), path })
    }

    fn read(&self) -> Result<Result<File, Skip>> {
        let (text, is_piped) = match &*self.name {
            Self::STANDARD_INPUT_NAME => (text_of(std::io::stdin().lock()), true),
            _ => (text_at(&self.path), !can_be_read_again(&self.path)),
        };
        let text = text.with_context(|| format!("cannot read {}", self.name))?;
        File::parse(self.name.clone(), self.path.clone(), text, is_piped)
    }
}

/// A named file whatever it is called, or a folder's YAML and JSON files in order.
fn walk(path: &Path) -> Vec<Result<Found>> {
    if is_standard_input(path) || !path.is_dir() {
        return vec![Found::at(path)];
    }
    let mut walker = WalkBuilder::new(path);
    walker.hidden(false).require_git(false).git_global(false).sort_by_file_name(Ord::cmp);
    let entries = walker.filter_entry(|entry| entry.file_name() != ".git").build();
    let may_be_manifest = |path: &Path| {
        let has_extension = |known| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(known));
        ["yaml", "yml", "json"].into_iter().any(has_extension) && path.is_file()
    };
    let files = entries.filter_ok(|entry| may_be_manifest(entry.path()));
    files.map(|entry| Found::at(entry.map_err(|error| anyhow!("cannot read {error}"))?.path())).collect()
}

fn folders_above(file: &Path) -> impl Iterator<Item = &Path> {
    file.ancestors().skip(1)
}

/// Leaves out what lies above a repository: nothing there belongs to it.
fn within_repositories<'a>(folders: &[&'a Path]) -> Vec<&'a Path> {
    let roots = folders.iter().filter(|folder| is_repository_root(folder)).collect_vec();
    let is_inside = |folder: &Path| roots.iter().any(|root| folder.starts_with(root));
    let is_above = |folder: &Path| roots.iter().any(|root| root.starts_with(folder));
    folders.iter().copied().filter(|folder| is_inside(folder) || !is_above(folder)).collect()
}
