//! Shuffled reads from a cold disk, with read-ahead and without.
//!
//!     cold_reads SHARD.tar|TREE

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use pinfeed::Storage;
use pinfeed_benches::disk::{cached_bytes, evict, reading_only, shuffled_epoch};

const ROUNDS: usize = 5;

fn main() -> Result<()> {
    let path = PathBuf::from(std::env::args_os().nth(1).context("usage: cold_reads SHARD.tar|TREE")?);
    for cold in [true, false] {
        let mut rates = [Vec::new(), Vec::new()];
        for read_ahead in [false, true].repeat(ROUNDS) {
            let builder = reading_only(&path, Storage::Mapped)?.read_ahead(read_ahead);
            if cold {
                evict(&path)?;
                ensure!(cached_bytes(&path)? == 0, "the files stay cached: is this a ramdisk?");
            }
            rates[usize::from(read_ahead)].push(shuffled_epoch(builder)?);
        }
        for (mut rates, with) in rates.into_iter().zip(["without", "with"]) {
            rates.sort_by(f64::total_cmp);
            let (cache, median) = (if cold { "cold" } else { "cached" }, rates[ROUNDS / 2]);
            println!(
                "{cache}, {with} read-ahead: {median:.0} samples/s ({:.0} to {:.0})",
                rates[0],
                rates[ROUNDS - 1]
            );
        }
    }
    Ok(())
}
