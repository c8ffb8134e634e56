//! Prints each member of some shards as pinfeed reads it: name, size and CRC-32.
//!
//!     shard_values SHARDS
//!
//! `storage/tarfile_shard.py` prints the same lines from Python.

use anyhow::{Context, Result};
use pinfeed::TarShards;

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1).context("usage: shard_values SHARDS")?;
    for sample in TarShards::open(path)?.samples() {
        for extension in sample.extensions() {
            let data = sample.read(extension)?;
            println!("{}.{extension} {} {}", sample.key(), data.len(), crc32fast::hash(&data));
        }
    }
    Ok(())
}
