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
use crate::text::TextOptions;

#[derive(Args)]
pub struct Export {
    /// Class folders, a flat folder, one image, a manifest, tar shards, an array file, a COCO file, or text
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
    #[command(flatten)]
    text: TextOptions,
}

impl Export {
    pub fn run(self) -> Result<()> {
        let launch = self.batches.launch()?;
        let out = launch.as_ref().map_or(self.out.clone(), |launch| self.out.join(launch.rank().to_string()));
        let summary = self.write(out)?;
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

    /// Gives a summary.
    fn write(&self, out: PathBuf) -> Result<String> {
        let is_resumed = !self.batches.resume.is_empty();
        if self.text.is_given() {
            let mut folder = Folder::new(out, &self.path, &["tokens"], is_resumed, |_| None);
            self.batches.load_text(&self.text, &self.path, &self.source, &mut folder)?;
            return Ok(folder.summary());
        }
        Ok(match self.source.open(&self.path)? {
            // Labels of 0 would pass for real ones where `PATH` is one class folder by mistake.
            Source::Pictures { is_flat: true, .. } if !self.flat => bail!(
                "{}: there are no class folders here, and no labels; add --flat to export its pictures, each with the label 0",
                self.path.display()
            ),
            Source::Pictures { pictures, .. } => {
                let names = pictures.clone();
                let mut folder =
                    Folder::new(out, &self.path, &["image", "label"], is_resumed, move |at| names.name(at));
                self.batches.load_pictures(pictures, &mut folder)?;
                folder.summary()
            }
            Source::Coco(coco) => {
                let (names, fields) = (coco.clone(), ["image", "boxes", "labels"]);
                let mut folder = Folder::new(out, &self.path, &fields, is_resumed, move |at| names.name(at));
                self.batches.load_objects(coco, &mut folder)?;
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
        })
    }
}
