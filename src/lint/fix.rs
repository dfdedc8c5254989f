//! `--fix` and `--diff`: the edits that have one right answer, and no other byte.

use std::borrow::Cow;
use std::fs;
use std::io::Write;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use similar::TextDiff;

use super::Input;
use super::file::File;
use super::lines::Lines;
use crate::report::{Replacement, Report};

/// One file's text, before and after.
pub struct Edit<'a> {
    file: &'a File,
    old: Cow<'a, str>,
    new: String,
    /// How many values it changes.
    pub values: usize,
}

/// Reads each file again as its turn comes.
pub fn plan<'a>(input: &'a Input, report: &'a Report) -> impl Iterator<Item = Result<Edit<'a>>> {
    let replacements =
        report.findings.iter().flat_map(|finding| &finding.fixes).filter_map(|fix| fix.replacement.as_ref());
    let by_file = replacements.into_group_map_by(|replacement| &replacement.field.source);
    let edits = input.files.iter().filter_map(move |file| Some(Edit::of(file, by_file.get(&file.name)?)));
    edits.filter_ok(|edit| edit.values > 0)
}

/// Where the value is written, and what to write there. One behind an anchor, an alias or a tag may serve other
/// fields too, and is not found.
fn locate(
    text: &str,
    lines: &Lines<'_>,
    Replacement { field, old, new }: &Replacement,
) -> Option<(Range<usize>, String)> {
    let key = lines.offset(field.line?, field.column?)?;
    let value = text[key..].split_once(':')?.1.trim_start();
    let (value, new) = match value.strip_prefix(['"', '\'']) {
        Some(quoted) => (quoted, new.clone()),
        // In `{a: 1, b: 2}`, a comma would end the value.
        None if new.contains(',') => (value, format!("\"{new}\"")),
        None => (value, new.clone()),
    };
    let start = text.len() - value.len();
    value.starts_with(old).then(|| (start..start + old.len(), new))
}

impl<'a> Edit<'a> {
    fn of(file: &'a File, replacements: &[&Replacement]) -> Result<Self> {
        let old = file.text().with_context(|| format!("cannot fix {}", file.name))?;
        let lines = Lines::of(&old);
        let found = replacements.iter().filter_map(|replacement| locate(&old, &lines, replacement));
        let (mut new, mut copied, mut values) = (String::new(), 0, 0);
        for (place, value) in found.sorted_by_key(|(place, _)| place.start).dedup_by(|a, b| a.0 == b.0) {
            new.extend([&old[copied..place.start], &value]);
            (copied, values) = (place.end, values + 1);
        }
        new.push_str(&old[copied..]);
        Ok(Self { file, old, new, values })
    }

    pub fn has_a_file(&self) -> bool {
        !self.file.is_piped()
    }

    /// A unified diff, for `patch -p0`.
    pub fn diff(&self) -> String {
        let (name, mark) = (&self.file.name, self.stored_mark().unwrap_or_default());
        TextDiff::from_lines([mark, &self.old].concat(), [mark, &self.new].concat())
            .unified_diff()
            .header(name, name)
            .to_string()
    }

    /// Replaces the file in one step, so that no reader sees half of it.
    pub fn save(&self) -> Result<()> {
        self.replace_file().with_context(|| format!("cannot fix {}", self.file.name))
    }

    /// The byte-order mark that the file has before its text, if any.
    fn stored_mark(&self) -> Result<&'static str> {
        ensure!(self.has_a_file(), "it is no file");
        let stored = fs::read(&self.file.path)?;
        let mark = stored.strip_suffix(self.old.as_bytes());
        ["", "\u{feff}"].into_iter().find(|known| mark == Some(known.as_bytes())).context("it is not saved as UTF-8")
    }

    fn replace_file(&self) -> Result<()> {
        let path = &self.file.path;
        let metadata = fs::metadata(path)?;
        ensure!(metadata.is_file() && !metadata.permissions().readonly(), "it is read-only");
        let mark = self.stored_mark()?;

        let mut copy = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        copy.write_all([mark, &self.new].concat().as_bytes())?;
        copy.as_file().set_permissions(metadata.permissions())?;
        // Root in a CI container must not take the file from its owner. Others may not give one away, and need not.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            fchown(copy.as_file(), Some(metadata.uid()), Some(metadata.gid())).ok();
        }
        copy.as_file().sync_all()?;
        copy.persist(path)?;
        Ok(())
    }
}
