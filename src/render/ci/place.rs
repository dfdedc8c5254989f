//! Where a finding is, as CI systems want it: relative to the repository.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::helm_template;
use crate::base::{Origin, is_repository_root};
use crate::report::Finding;

pub struct Place {
    /// With forward slashes. Absolute only outside the repository.
    pub path: String,
    pub line: Option<u64>,
    pub column: Option<u32>,
}

/// The Git repository around the current folder, or else that folder.
pub struct Repository(PathBuf);

impl Repository {
    pub fn current() -> Self {
        let here = Path::new(".").canonicalize().unwrap_or_default();
        Self(here.ancestors().find(|folder| is_repository_root(folder)).unwrap_or(&here).to_owned())
    }

    /// `None` for what came from a cluster or a pipe, unless Helm names a template.
    pub fn place_of(&self, finding: &Finding) -> Option<Place> {
        let template = || Some(Place { path: helm_template(finding)?.to_owned(), line: None, column: None });
        finding.evidence.first().and_then(|origin| self.place(origin)).or_else(template)
    }

    pub fn place(&self, origin: &Origin) -> Option<Place> {
        let file = Path::new(&*origin.source).canonicalize().ok().filter(|file| file.is_file())?;
        let path = match file.strip_prefix(&self.0) {
            Ok(inside) => inside.iter().map(|step| step.to_string_lossy()).join("/"),
            Err(_) => file.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
        };
        Some(Place { path, line: origin.line, column: origin.column })
    }
}
