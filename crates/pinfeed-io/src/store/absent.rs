//! In place of the object stores, in a build without them.

use std::io;
use std::ops::Range;
use std::path::Path;

use crate::fetcher::{Fetched, Job};
use crate::{Entry, Stamp};

fn absent<T>() -> io::Result<T> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "reading a URL needs pinfeed's feature `remote`"))
}

pub fn stat(_: &Path, _: &Job<'_>) -> io::Result<Stamp> {
    absent()
}

pub fn get(_: &Path, _: Option<Range<u64>>, _: Option<Stamp>, _: &Job<'_>) -> io::Result<Fetched> {
    absent()
}

pub fn list(_: &Path) -> io::Result<Vec<Entry>> {
    absent()
}
