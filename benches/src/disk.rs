//! Epochs over files on a disk, and what the page cache holds of those files.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use pinfeed::prelude::*;
use pinfeed::{LoaderBuilder, Storage, TarShards};

/// A tar shard or a class-folder tree, as a number for each sample that takes all of its bytes but no decoding.
pub fn reading_only(path: &Path, storage: Storage) -> Result<LoaderBuilder<i64>> {
    if path.is_dir() {
        let tree = ImageFolder::open_with(path, storage)?;
        return Ok(Loader::builder(tree).map(|(image, _), _| image.width() as i64));
    }
    Ok(Loader::builder(TarShards::open_with(path, storage)?).try_map(|sample, _| {
        // A byte of each page, because a mapped member is not read until it is touched.
        let mut sum = 0;
        for extension in sample.extensions() {
            sum += sample.read(extension)?.iter().step_by(4096).map(|&byte| i64::from(byte)).sum::<i64>();
        }
        Ok(sum)
    }))
}

/// The samples a second of one shuffled epoch, from building the loader to its last batch.
pub fn shuffled_epoch(builder: LoaderBuilder<i64>) -> Result<f64> {
    let start = Instant::now();
    let loader = builder.batch_size(64).shuffle(true).build(Host)?;
    let mut samples = 0;
    for batch in &loader {
        samples += batch?.shape()[0];
    }
    Ok(samples as f64 / start.elapsed().as_secs_f64())
}

/// Drops the data of `path`, or of the files below it, from the page cache.
pub fn evict(path: &Path) -> Result<()> {
    for file in files_in(path)? {
        let file = File::open(file)?;
        file.sync_data()?;
        // SAFETY: the descriptor is open, and advice touches no memory of this process.
        ensure!(unsafe { libc::posix_fadvise(file.as_raw_fd(), 0, 0, libc::POSIX_FADV_DONTNEED) } == 0);
    }
    Ok(())
}

/// How many bytes of `path`, or of the files below it, are in the page cache. The files must be yours.
pub fn cached_bytes(path: &Path) -> Result<usize> {
    let mut cached = 0;
    for file in files_in(path)? {
        // SAFETY: the mapping is never read, `sysconf` has no conditions, and `pages` has an entry for
        // each page of the mapping.
        unsafe {
            let map = memmap2::Mmap::map(&File::open(file)?)?;
            let page_size = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let mut pages = vec![0; map.len().div_ceil(page_size)];
            ensure!(libc::mincore(map.as_ptr() as _, map.len(), pages.as_mut_ptr()) == 0);
            cached += pages.iter().filter(|&&page| page & 1 == 1).count() * page_size;
        }
    }
    Ok(cached)
}

fn files_in(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut files = Vec::new();
    for entry in fs::read_dir(path)? {
        files.extend(files_in(&entry?.path())?);
    }
    Ok(files)
}
