//! Paths to streams of text: folders are walked, and archives and compression are recognised by their first bytes.

mod gzip;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use itertools::Itertools;
use rayon::prelude::*;

use super::cut::Input;
use super::harvest::Harvest;
use super::in_order::InOrder;
use super::limits::{self, Limit};
use super::{Job, lock};
use crate::base::SourceName;
use crate::evidence::Skipped;

/// Enough to see a tar header's magic.
const MAGIC_BYTES: u64 = 512;
const COMPRESSED_BUFFER: usize = 128 << 10;

pub fn name_of(path: &Path) -> SourceName {
    if is_standard_input(path) { "standard input".into() } else { path.to_string_lossy().into() }
}

pub fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether another run would find the same there: not a pipe, nor one of this process's descriptors.
pub fn can_be_read_again(path: &Path) -> bool {
    let is_descriptor = ["/dev/fd", "/proc"].iter().any(|place| path.starts_with(place));
    !leads_to_standard_input(path) && !is_descriptor && (path.is_file() || path.is_dir())
}

struct Found {
    path: PathBuf,
    /// `None` for a pipe.
    size: Option<u64>,
    /// By the user, who is told if it cannot be read. A folder's files are only listed as skipped.
    is_named: bool,
}

pub fn paths(paths: &[PathBuf], job: &Job<'_>) -> Result<Harvest> {
    let mut harvest = Harvest::default();
    let mut files = Vec::new();
    for path in paths {
        find(path, &mut files, &mut harvest).with_context(|| format!("cannot read {}", path.display()))?;
    }
    let files = files.into_iter().unique_by(|file| file.path.clone()).collect_vec();
    if let Some(total) = files.iter().map(|file| file.size).sum() {
        job.progress.expect(total);
    }
    let read = |file: &Found| match file_or_pipe(file, job) {
        Err(error) if error.is::<limits::Refusal>() => Err(error),
        Err(error) if file.is_named => Err(error.context(format!("cannot read {}", name_of(&file.path)))),
        Err(error) => Ok(Harvest::skipping(&name_of(&file.path), format!("cannot be read: {error}"))),
        done => done,
    };
    let mut all = if let [only] = files.as_slice() { read(only) } else { in_parallel(&files, read) }?;
    all.merge(harvest);
    Ok(all)
}

/// Files are begun in their order, as a log's earlier records make many of its later ones needless. They are merged as
/// they come, so that few are held at once. Of several errors, the first file's is told.
fn in_parallel(files: &[Found], read: impl Fn(&Found) -> Result<Harvest> + Sync) -> Result<Harvest> {
    let done = Mutex::new((InOrder::default(), Ok(Harvest::default())));
    files.iter().enumerate().par_bridge().for_each(|(place, file)| {
        let harvest = read(file);
        let (order, all) = &mut *lock(&done);
        for harvest in order.add(place, harvest) {
            match (&mut *all, harvest) {
                (Ok(all), Ok(harvest)) => all.merge(harvest),
                (Ok(_), error) => *all = error,
                (Err(_), _) => {}
            }
        }
    });
    done.into_inner().unwrap_or_else(PoisonError::into_inner).1
}

fn find(path: &Path, files: &mut Vec<Found>, harvest: &mut Harvest) -> Result<()> {
    let metadata = if is_standard_input(path) { None } else { Some(fs::metadata(path)?) };
    if !metadata.as_ref().is_some_and(fs::Metadata::is_dir) {
        let size = metadata.filter(fs::Metadata::is_file).map(|metadata| metadata.len());
        files.push(Found { path: path.to_owned(), size, is_named: true });
        return Ok(());
    }
    fs::read_dir(path)?;
    let mut walk = ignore::WalkBuilder::new(path);
    walk.standard_filters(false).hidden(true).follow_links(true).sort_by_file_name(Ord::cmp);
    let before = files.len();
    for entry in walk.build() {
        match entry.and_then(|entry| Ok((entry.metadata()?, entry))) {
            Ok((metadata, entry)) if metadata.is_file() => {
                files.push(Found { path: entry.into_path(), size: Some(metadata.len()), is_named: false });
            }
            Ok(_) => {}
            Err(error) => harvest.unplaced.skip(Skipped::new(&name_of(path), None, format!("cannot be read: {error}"))),
        }
    }
    ensure!(files.len() > before, "the folder holds no files");
    Ok(())
}

fn file_or_pipe(found: &Found, job: &Job<'_>) -> Result<Harvest> {
    let name = name_of(&found.path);
    if is_standard_input(&found.path) {
        // With the usual 64 KB, the two ends of a pipe spend most of their time waking each other. It may be no pipe.
        #[cfg(target_os = "linux")]
        rustix::pipe::fcntl_setpipe_size(io::stdin(), 1 << 20).ok();
        return stream(&name, &mut io::stdin(), job);
    }
    let file = found.size.map(|_| found.path.as_path());
    Opening { name: &name, job, file, depth: 0 }.read(&mut job.progress.counting(File::open(&found.path)?))
}

pub fn stream(name: &SourceName, input: Input<'_>, job: &Job<'_>) -> Result<Harvest> {
    Opening { name, job, file: None, depth: 0 }.read(&mut job.progress.counting(input))
}

#[derive(Clone, Copy)]
struct Opening<'a> {
    name: &'a SourceName,
    job: &'a Job<'a>,
    /// The file that has these very bytes, and so can be read at any offset.
    file: Option<&'a Path>,
    depth: usize,
}

impl Opening<'_> {
    fn read(self, input: Input<'_>) -> Result<Harvest> {
        if self.depth > limits::PACKINGS {
            return Err(Limit::Packings.passed_at(self.name, None).into());
        }
        let mut magic = Vec::new();
        input.take(MAGIC_BYTES).read_to_end(&mut magic)?;
        let mut input = Cursor::new(&magic).chain(input);
        let buffered = |input| BufReader::with_capacity(COMPRESSED_BUFFER, input);
        match magic.as_slice() {
            [0x1f, 0x8b, ..] => self.unpack(self.name, gzip::Members::new(buffered(input))),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                self.unpack(self.name, zstd::Decoder::with_buffer(buffered(input))?)
            }
            [b'P', b'K', 3, 4, ..] => self.zip(&mut input),
            [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', ..] | [0xfd, b'7', b'z', b'X', b'Z', ..] => {
                Ok(Harvest::skipping(self.name, "compressed with bzip2 or xz: pipe it through bzcat or xzcat to -f -"))
            }
            _ if magic.get(257..262) == Some(b"ustar") => self.tar(buffered(input)),
            _ => {
                let mut text = decoded(input);
                // Offsets in the file are offsets in the text only where there is no byte-order mark.
                let file = self.file.filter(|_| magic.first().is_some_and(u8::is_ascii));
                super::stream::read(self.name, &mut text, file, self.job)
            }
        }
    }

    /// Reads what a decompressor or an archive yields. If that is damaged or cut, what came before still counts.
    fn unpack(self, name: &SourceName, input: impl Read) -> Result<Harvest> {
        let mut input = UntilFault { input, fault: None };
        let mut harvest = Opening { name, file: None, depth: self.depth + 1, ..self }.read(&mut input)?;
        if let Some(fault) = input.fault {
            harvest.merge(unreadable_rest(name, &fault));
        }
        Ok(harvest)
    }

    fn member(self, path: &str, input: impl Read) -> Result<Harvest> {
        // macOS adds a `._NAME` of attributes for each file.
        if path.rsplit('/').next().is_some_and(|name| name.starts_with("._")) {
            return Ok(Harvest::default());
        }
        self.unpack(&format!("{}/{}", self.name, path.trim_start_matches("./")).into(), input)
    }

    fn tar(self, input: impl BufRead) -> Result<Harvest> {
        let mut harvest = Harvest::default();
        for entry in tar::Archive::new(input).entries()? {
            match entry {
                Ok(entry) if entry.header().entry_type().is_file() => {
                    let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
                    harvest.merge(self.member(&path, entry)?);
                }
                Ok(_) => {}
                Err(fault) => harvest.merge(unreadable_rest(self.name, &fault)),
            }
        }
        Ok(harvest)
    }

    /// A zip file's table of contents is at its end, so one that is piped or nested is set down in a file first.
    fn zip(self, input: Input<'_>) -> Result<Harvest> {
        let mut file = self.file.map_or_else(tempfile::tempfile, File::open)?;
        if self.file.is_none() {
            let most = limits::COPIED_GIGABYTES << 30;
            if io::copy(&mut input.take(most), &mut file)? == most {
                return Err(Limit::CopiedSize.passed_at(self.name, None).into());
            }
            file.rewind()?;
        }
        let mut archive = match zip::ZipArchive::new(BufReader::new(file)) {
            Ok(archive) => archive,
            Err(fault) => return Ok(unreadable_rest(self.name, &fault)),
        };
        let mut harvest = Harvest::default();
        for index in 0..archive.len() {
            match archive.by_index(index) {
                Ok(entry) if entry.is_file() => {
                    let path = String::from_utf8_lossy(entry.name_raw()).into_owned();
                    harvest.merge(self.member(&path, entry)?);
                }
                Ok(_) => {}
                Err(fault) => harvest.merge(Harvest::skipping(self.name, format!("a file in it: {fault}"))),
            }
        }
        Ok(harvest)
    }
}

fn unreadable_rest(name: &SourceName, fault: &dyn std::error::Error) -> Harvest {
    Harvest::skipping(name, format!("the rest of a damaged or cut file ({fault})"))
}

/// Ends at the first error, and keeps it.
struct UntilFault<R> {
    input: R,
    fault: Option<io::Error>,
}

impl<R: Read> Read for UntilFault<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.fault.is_some() {
            return Ok(0);
        }
        self.input.read(buffer).or_else(|fault| {
            if fault.kind() == io::ErrorKind::Interrupted {
                return Err(fault);
            }
            self.fault = Some(fault);
            Ok(0)
        })
    }
}

/// As UTF-8, by its byte-order mark and without it.
pub fn decoded(input: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input)
}

/// By `-`, or by a name that the system has for it.
pub fn leads_to_standard_input(path: &Path) -> bool {
    is_standard_input(path) || ["/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"].iter().any(|name| path == Path::new(name))
}
