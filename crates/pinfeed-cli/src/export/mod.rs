//! `pinfeed export`: the batches that a model would get, as files.

mod folder;
mod npy;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use clap::Args;
use pinfeed::Dataset;

use self::folder::Folder;
use crate::batches::BatchOptions;
use crate::source::{Source, SourceOptions};
use crate::terminal;

#[derive(Args)]
pub struct Export {
    /// Class folders, a flat folder, one image, a manifest, tar shards or an array file
    path: PathBuf,
    /// Where to write `<batch>.<field>.npy` and `samples.jsonl`; under a launcher, a folder for each rank in it
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Take a folder of pictures that has no class folders, and give each the label 0
    #[arg(long)]
    flat: bool,
    #[command(flatten)]
    batches: BatchOptions,
    #[command(flatten)]
    source: SourceOptions,
}

impl Export {
    pub fn run(self) -> Result<()> {
        let launch = self.batches.launch()?;
        let out = launch.as_ref().map_or(self.out.clone(), |launch| self.out.join(launch.rank().to_string()));
        let is_resumed = self.batches.resume.is_some();
        let summary = match self.source.open(&self.path)? {
            // Labels of 0 would pass for real ones where `PATH` is one class folder by mistake.
            Source::Pictures { is_flat: true, .. } if !self.flat => bail!(
                "{}: there are no class folders here; add --flat to export its pictures, each with the label 0",
                self.path.display()
            ),
            Source::Pictures { pictures, .. } => {
                let names = pictures.clone();
                let mut folder =
                    Folder::new(out, &self.path, &["image", "label"], is_resumed, move |at| names.name(at));
                self.batches.load_pictures(pictures, &mut folder)?;
                folder.summary()
            }
            Source::Arrays(arrays) => {
                let rows = Arc::new(arrays.rows()?);
                let names = rows.clone();
                let mut folder =
                    Folder::new(out, &self.path, arrays.names(), is_resumed, move |at| names.name(at));
                self.batches.load_rows(rows, &mut folder)?;
                folder.summary()
            }
        };
        match launch {
            None => folder::warn_of_export_in(&self.out.join("0")),
            Some(launch) if launch.rank() == 0 => {
                folder::warn_of_export_in(&self.out);
                folder::warn_of_export_in(&self.out.join(launch.world().to_string()));
            }
            Some(_) => {}
        }
        terminal::print(terminal::printable(summary))
    }
}
