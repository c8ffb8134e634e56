//! The options for the cache of decoded pictures and for the JPEG seek index.

use std::path::PathBuf;

use bytesize::ByteSize;
use clap::Args;
use pinfeed::{ImageOptions, LoaderBuilder};

#[derive(Args)]
#[command(next_help_heading = "Cache and index")]
pub struct CacheOptions {
    /// Keep decoded pictures in this much RAM, such as 2GiB
    #[arg(long, value_name = "BYTES", value_parser = parse_bytes)]
    cache: Option<u64>,
    /// The most RAM for the seek index that is learned in the first epoch; 0 turns it off [default: 1GiB]
    #[arg(long, value_name = "BYTES", value_parser = parse_bytes)]
    index_budget: Option<u64>,
    /// Map a seek index from `pinfeed index`, and learn none
    #[arg(long, value_name = "FILE")]
    index: Option<PathBuf>,
    /// Let a JPEG decode at 1/2, 1/4 or 1/8 where it will be shrunk anyway, which changes its pixels slightly
    #[arg(long, conflicts_with = "cache")]
    reduced_decode: bool,
}

impl CacheOptions {
    pub fn apply<T>(&self, mut builder: LoaderBuilder<T>) -> LoaderBuilder<T> {
        if let Some(bytes) = self.cache {
            builder = builder.cache(bytes);
        }
        if let Some(bytes) = self.index_budget {
            builder = builder.index_budget(bytes);
        }
        if let Some(path) = &self.index {
            builder = builder.index_file(path);
        }
        builder.reduced_decode(self.reduced_decode)
    }
}

pub fn parse_bytes(text: &str) -> Result<u64, &'static str> {
    let size: ByteSize = text.trim().parse().map_err(|_| "give bytes as a number, or as in 500MB or 2GiB")?;
    Ok(size.as_u64())
}
