//! Opening folders, manifests, shards and tables as pictures, with the options that each takes.

use std::path::Path;

use anyhow::{Result, bail};
use pinfeed::{Dataset, ImageFiles, ImageFolder, ImageManifest, ImageManifestOptions, ImageShards};

use super::{Source, SourceOptions};
use crate::{Usage, terminal};

impl SourceOptions {
    /// Class folders if there are pictures in subfolders; or else tar shards; or else pictures with no classes.
    pub(super) fn open_folder(&self, path: &Path, has_subfolders: bool, has_shards: bool) -> Result<Source> {
        if has_shards && self.names_members() {
            return self.open_shards(path);
        }
        let tree = has_subfolders.then(|| ImageFolder::open(path)).transpose()?;
        if let Some(tree) = tree.filter(|tree| !tree.is_empty()) {
            if has_shards {
                let text = format!("{}: its class folders are read, and not its tar files", path.display());
                terminal::remark("note", text);
            }
            let tree = tree.with_classes(&self.classes)?;
            return Ok(Source::labelled(tree.classes().into(), tree, |tree| Ok(tree.labels())));
        }
        if !self.classes.is_empty() {
            bail!(Usage(format!(
                "{}: this has no class folders, so --classes has no meaning",
                path.display()
            )));
        }
        if has_shards {
            return self.open_shards(path);
        }
        Ok(Source::unlabelled(ImageFiles::open(path)?, true))
    }

    pub(super) fn open_shards(&self, path: &Path) -> Result<Source> {
        let shards = self
            .picture_member
            .iter()
            .fold(ImageShards::open(path)?, |shards, name| shards.picture_member(name));
        let shards = self.label_member.iter().fold(shards, |shards, name| shards.label_member(name));
        Ok(if shards.has_labels() {
            Source::labelled(Vec::new(), shards, ImageShards::labels)
        } else {
            Source::unlabelled(shards.without_labels(), true)
        })
    }

    pub(super) fn open_manifest(&self, path: &Path) -> Result<Source> {
        type Options = ImageManifestOptions;
        let mut options = ImageManifest::options().text_labels(self.text_labels).classes(&self.classes);
        options = self.path_column.iter().fold(options, Options::path_column);
        options = self.label_column.iter().fold(options, Options::label_column);
        options = self.folder.iter().fold(options, Options::folder);
        options = self.suffix.iter().fold(options, Options::suffix);
        options = self.delimiter.into_iter().fold(options, Options::delimiter);
        options = self.header_row.iter().map(|line| line.get()).fold(options, Options::header_row);
        options = self.has_header.into_iter().fold(options, Options::has_header);
        options = self.quotes.into_iter().fold(options, Options::quotes);
        let manifest = options.open(path)?;
        Ok(Source::labelled(manifest.classes().into(), manifest, |manifest| Ok(manifest.labels())))
    }

    #[cfg(feature = "parquet")]
    pub(super) fn open_table(&self, path: &Path) -> Result<Source> {
        let image = self.image_column.as_deref().unwrap_or("image");
        let label = self.label_column.as_deref().unwrap_or("label");
        let options =
            self.split.iter().fold(pinfeed::Table::options(), |options, split| options.split(split));
        let table = pinfeed::ImageTable::new(&options.columns([image, label]).open(path)?, image, label)?;
        Ok(Source::labelled(table.classes().into(), table, pinfeed::ImageTable::labels))
    }

    #[cfg(not(feature = "parquet"))]
    pub(super) fn open_table(&self, path: &Path) -> Result<Source> {
        bail!("{}: tables need a build with the feature `parquet`", path.display())
    }
}
