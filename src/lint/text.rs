//! A file as text.

use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::read;

/// A file is read whole. The manifests of a large cluster come to a tenth of this.
const MEGABYTES: u64 = 512;

pub fn text_of(input: impl Read) -> Result<String> {
    let mut bytes = Vec::new();

    let size = read::decoded(input).take((MEGABYTES << 20) + 1).read_to_end(&mut bytes)?;
    ensure!(size as u64 <= MEGABYTES << 20, "it is over the limit of {MEGABYTES} MB");
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub fn text_at(path: &Path) -> Result<String> {
    text_of(std::fs::File::open(path)?)
}
