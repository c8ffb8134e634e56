//! What opening a source and one epoch leave in the page cache, for each storage.
//!
//!     page_cache SHARD.tar|TREE

use std::path::PathBuf;

use anyhow::{Context, Result};
use pinfeed::Storage;
use pinfeed_benches::disk::{cached_bytes, evict, reading_only, shuffled_epoch};

fn main() -> Result<()> {
    let path = PathBuf::from(std::env::args_os().nth(1).context("usage: page_cache SHARD.tar|TREE")?);
    for storage in [Storage::Uncached, Storage::Mapped] {
        evict(&path)?;
        let before = cached_bytes(&path)?;
        let rate = shuffled_epoch(reading_only(&path, storage)?)?;
        let after = cached_bytes(&path)?;
        println!("{storage:?}: {before} bytes cached before, {after} after; {rate:.0} samples/s");
    }
    Ok(())
}
