//! `pinfeed index`: the JPEG seek index, as a file.

use std::num::NonZero;
use std::path::PathBuf;

use anyhow::{Result, bail};
use bytesize::ByteSize;
use clap::Args;
use pinfeed::{Dataset, IndexBuilder};

use crate::cache::parse_bytes;
use crate::output::Output;
use crate::source::SourceOptions;
use crate::terminal::{self, count, printable};

#[derive(Args)]
pub struct Index {
    /// Class folders, a flat folder, one image, a manifest or tar shards
    path: PathBuf,
    /// The index file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The most bytes that the file may have [default: 1GiB]
    #[arg(long, value_name = "BYTES", value_parser = parse_bytes)]
    index_budget: Option<u64>,
    /// Worker threads [default: one a core]
    #[arg(long, value_name = "N")]
    workers: Option<NonZero<usize>>,
    #[command(flatten)]
    source: SourceOptions,
}

impl Index {
    pub fn run(self) -> Result<()> {
        Output::INDEX.check_replaceable(&self.out)?;
        let pictures = self.source.open_picture_files(&self.path)?;
        let bar = terminal::progress("indexing", pictures.len());
        let mut builder = IndexBuilder::new().on_progress(|done| bar.set_position(done as u64));
        if let Some(bytes) = self.index_budget {
            builder = builder.budget(bytes);
        }
        if let Some(workers) = self.workers {
            builder = builder.num_workers(workers.get());
        }
        let summary = builder.write(&pictures, |(image, _)| [image], &self.out)?;
        bar.finish_and_clear();

        summary.bad.iter().try_for_each(|error| terminal::print(printable(error)))?;
        terminal::print(printable(format_args!(
            "wrote {} ({}): {} indexed, {} over the budget, {} not baseline JPEG, {} bad",
            self.out.display(),
            ByteSize(summary.bytes),
            summary.indexed,
            summary.over_budget,
            summary.not_seekable,
            summary.bad.len()
        )))?;
        if !summary.bad.is_empty() {
            let bad = count(summary.bad.len(), "bad sample is", "bad samples are");
            bail!("{}: {bad} left out of the index, which serves the rest", self.path.display());
        }
        Ok(())
    }
}
