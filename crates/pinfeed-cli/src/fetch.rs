//! The options for data behind URLs, which every command takes.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use pinfeed::{FetchOptions, Result};

use crate::cache::parse_bytes;

#[derive(Args)]
#[command(next_help_heading = "URLs and compressed data")]
pub struct Fetching {
    /// Keep what is fetched in this folder, for later epochs, runs and other ranks
    #[arg(long, global = true, value_name = "DIR")]
    disk_cache: Option<PathBuf>,
    /// The most that the disk cache holds [default: 10GiB]
    #[arg(long, global = true, value_name = "BYTES", value_parser = parse_bytes, requires = "disk_cache")]
    disk_cache_size: Option<u64>,
    /// The most RAM for what is fetched ahead [default: 512MiB]
    #[arg(long, global = true, value_name = "BYTES", value_parser = parse_bytes)]
    fetch_budget: Option<u64>,
    /// The most RAM for inflated shards and decoded parts of tables [default: 2GiB]
    #[arg(long, global = true, value_name = "BYTES", value_parser = parse_bytes)]
    block_budget: Option<u64>,
    /// The most reads under way at once [default: 256]
    #[arg(long, global = true, value_name = "N")]
    requests: Option<usize>,
    /// For how long a request is tried again [default: 120]
    #[arg(long, global = true, value_name = "SECONDS")]
    patience: Option<u32>,
}

impl Fetching {
    pub fn apply(self) -> Result<()> {
        let mut options = FetchOptions::new();
        if let Some(folder) = self.disk_cache {
            options = options.disk_cache(folder, self.disk_cache_size.unwrap_or(10 << 30));
        }
        options = self.fetch_budget.into_iter().fold(options, FetchOptions::budget);
        options = self.block_budget.into_iter().fold(options, FetchOptions::block_budget);
        options = self.requests.into_iter().fold(options, FetchOptions::requests);
        let patience = self.patience.map(|seconds| Duration::from_secs(seconds.into()));
        patience.into_iter().fold(options, FetchOptions::patience).apply()
    }
}
