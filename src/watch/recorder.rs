//! `--record`: appends a line for each record, unbuffered, so that a kill loses at most the line being written.

use std::fs::{self, File, TryLockError};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::read::saved::{Note, VERSION, start_of_recording};

#[derive(Debug)]
pub struct Recorder {
    path: PathBuf,
    file: File,
    /// Since the last snapshot of everything, which alone may be larger than the limit.
    written: u64,
    limit: Option<u64>,
}

impl Recorder {
    /// Goes on with a recording, and touches no other file.
    pub fn open(path: &Path, limit: Option<u64>) -> Result<Self> {
        let file = append_to(path).with_context(|| format!("cannot record to {}", path.display()))?;
        Ok(Self { path: path.to_owned(), written: file.metadata()?.len(), file, limit })
    }

    pub fn write(&mut self, line: &str) -> Result<()> {
        self.written = self.written.saturating_add(line.len() as u64 + 1);
        let outcome = self.file.write_all(format!("{line}\n").as_bytes());
        outcome.with_context(|| format!("cannot record to {}", self.path.display()))
    }

    pub fn note(&mut self, note: &Note) -> Result<()> {
        self.write(&serde_json::to_string(note)?)
    }

    pub fn is_full(&self) -> bool {
        self.limit.is_some_and(|limit| self.written >= limit)
    }

    /// Moves the file to `FILE.1`, and has `start` write what the new one needs to stand alone.
    pub fn rotate(&mut self, start: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let older = self.path.with_added_extension("1");
        if older.exists() {
            append_to(&older).with_context(|| format!("cannot replace {}", older.display()))?;
        }
        fs::rename(&self.path, &older).with_context(|| format!("cannot replace {}", older.display()))?;
        *self = Self::open(&self.path, self.limit)?;
        start(self)?;
        self.written = 0;
        Ok(())
    }
}

fn append_to(path: &Path) -> Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.read(true).append(true).create(true).open(path)?;
    ensure!(file.metadata()?.is_file(), "it is not a plain file");
    // Not every file system has locks.
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        bail!("another watch is recording there");
    }
    let (heading, mut start) = (start_of_recording(), Vec::new());
    (&file).take(heading.len() as u64).read_to_end(&mut start)?;
    if start.is_empty() {
        return Ok(file);
    }
    ensure!(start == heading.as_bytes(), "it exists, and is not a recording of format version {VERSION}");
    let mut last = [0];
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last)?;
    // A line that a kill cut short must not spoil the next.
    if last != *b"\n" {
        file.write_all(b"\n")?;
    }
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::saved::Manifest;

    fn start(recorder: &mut Recorder) -> Result<()> {
        recorder.note(&Note::Recording(Manifest { version: VERSION, ..Manifest::default() }))
    }

    #[test]
    fn only_a_recording_is_appended_to() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "precious").unwrap();
        assert!(Recorder::open(file.path(), None).is_err());
        assert_eq!(fs::read_to_string(&file).unwrap(), "precious");

        let cut = r#"{"whyscale":"recording","version":1,"writ"#;
        fs::write(&file, cut).unwrap();
        Recorder::open(file.path(), None).unwrap().write("next").unwrap();
        assert_eq!(fs::read_to_string(&file).unwrap(), format!("{cut}\nnext\n"));
    }

    #[test]
    fn a_full_recording_replaces_only_an_older_one() {
        let folder = tempfile::tempdir().unwrap();
        let older = folder.path().join("a.jsonl.1");
        let mut recorder = Recorder::open(&folder.path().join("a.jsonl"), Some(10)).unwrap();
        start(&mut recorder).unwrap();
        for line in ["the first line", "the second line"] {
            recorder.write(line).unwrap();
            assert!(recorder.is_full());
            recorder.rotate(start).unwrap();
            assert!(!recorder.is_full());
            assert_eq!(fs::read_to_string(&older).unwrap().lines().skip(1).collect::<Vec<_>>(), [line]);
        }
        fs::write(&older, "precious").unwrap();
        assert!(recorder.rotate(start).is_err());
    }
}
