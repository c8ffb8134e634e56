//! Opening a `PATH`, of whichever kind, as pictures, as arrays or as a COCO file.

mod arrays;
mod kind;

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use pinfeed::{
    Coco, Dataset, Image, ImageFiles, ImageFolder, ImageManifest, ImageShards, IntoImages, Storage,
};
use serde::Deserialize;

pub use self::arrays::{ArrayRows, Arrays};
use self::kind::{Kind, looks_like_coco};
use crate::{Usage, terminal};

/// Pictures and their labels.
pub type Pictures = Arc<dyn Dataset<Item = (Image, i64)>>;

pub enum Source {
    /// At least one picture. `classes` names the labels, and is empty where they are plain numbers.
    Pictures {
        pictures: Pictures,
        classes: Vec<String>,
        /// Whether this is a folder with no class folders, whose labels are all 0.
        is_flat: bool,
    },
    Arrays(Arrays),
    /// At least one picture.
    Coco(Coco),
}

#[derive(Args, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Manifests, tables, array files and COCO files")]
pub struct SourceOptions {
    /// A manifest's column of paths [default: path]
    #[arg(long, value_name = "NAME")]
    path_column: Option<String>,
    /// A table's column of pictures [default: image]
    #[arg(long, value_name = "NAME")]
    image_column: Option<String>,
    /// The split to take from a folder of tables, such as train
    #[arg(long, value_name = "NAME")]
    split: Option<String>,
    /// A manifest's or a table's column of labels [default: label]
    #[arg(long, value_name = "NAME")]
    label_column: Option<String>,
    /// Take a manifest's labels as text, even where they look like numbers
    #[arg(long)]
    text_labels: bool,
    /// The character between a manifest's cells, or `tab` [default: whichever of , ; tab | fits]
    #[arg(long, value_name = "CHAR", value_parser = parse_delimiter)]
    delimiter: Option<char>,
    /// The line of a manifest that names its columns, counted from 1
    #[arg(long, value_name = "LINE")]
    header_row: Option<NonZero<u64>>,
    /// Take only this array of an array file
    #[arg(long, value_name = "NAME")]
    array: Option<String>,
    /// Read a COCO annotation file, whose pictures are in this folder
    #[arg(long, value_name = "DIR")]
    images: Option<PathBuf>,
    /// Leave out COCO annotations with a malformed box, an unknown category or an unlisted picture
    #[arg(long, requires = "images")]
    drop_bad_objects: bool,
}

impl SourceOptions {
    pub fn open(&self, path: &Path) -> Result<Source> {
        if self.images.is_some() {
            return self.open_coco(path).map(Source::Coco);
        }
        let kind = Kind::of(path).with_context(|| path.display().to_string())?;
        self.check_fit(path, kind)?;
        let source = match kind {
            Kind::Folder { has_tables: true, .. }
                if self.split.is_some() || self.image_column.is_some() || self.label_column.is_some() =>
            {
                self.open_table(path)?
            }
            Kind::Folder { has_subfolders, has_shards, has_tables } => {
                match open_folder(path, has_subfolders, has_shards)? {
                    Source::Pictures { pictures, .. } if has_tables && pictures.is_empty() => {
                        self.open_table(path)?
                    }
                    source => {
                        if has_tables {
                            terminal::remark(
                                "note",
                                format!(
                                    "{}: its pictures are read, and not its tables; for those, give --image-column",
                                    path.display()
                                ),
                            );
                        }
                        source
                    }
                }
            }
            Kind::Table => self.open_table(path)?,
            Kind::Image => Source::unlabelled(ImageFiles::from_paths([path], Storage::default())?, false),
            Kind::Manifest => match self.open_manifest(path) {
                Err(_) if looks_like_coco(path) => bail!(needs_images(path)),
                opened => opened?,
            },
            Kind::Shards => Source::labelled(Vec::new(), ImageShards::open(path)?),
            Kind::Arrays => Source::Arrays(Arrays::open(path, self.array.as_deref())?),
        };
        if let Source::Pictures { pictures, .. } = &source {
            ensure!(!pictures.is_empty(), "{}: the data set is empty: it has no pictures", path.display());
        }
        Ok(source)
    }

    /// Of these options, only the split has a meaning for text.
    pub fn split_of_text(&self) -> Result<Option<&str>> {
        if *self != (Self { split: self.split.clone(), ..Self::default() }) {
            bail!(Usage(
                "the flags for manifests and arrays have no meaning for text; see --text-column".into()
            ));
        }
        Ok(self.split.as_deref())
    }

    /// For work that is about decoding, where an array's pixels will not do.
    pub fn open_picture_files(&self, path: &Path) -> Result<Pictures> {
        match self.open(path)? {
            Source::Arrays(_) => {
                bail!("{}: this is an array file, and picture files are needed", path.display())
            }
            source => source.into_pictures(),
        }
    }

    pub fn open_coco(&self, path: &Path) -> Result<Coco> {
        let Self { images: Some(images), drop_bad_objects, .. } = self else { bail!(needs_images(path)) };
        if *self
            != (Self { images: self.images.clone(), drop_bad_objects: *drop_bad_objects, ..Self::default() })
        {
            bail!(Usage("the flags for manifests, tables and arrays have no meaning for a COCO file".into()));
        }
        let coco = Coco::options().drop_bad_objects(*drop_bad_objects).open(path, images)?;
        ensure!(!coco.is_empty(), "{}: the data set is empty: it has no pictures", path.display());
        Ok(coco)
    }

    fn open_manifest(&self, path: &Path) -> Result<Source> {
        let mut options = ImageManifest::options().text_labels(self.text_labels);
        if let Some(name) = &self.path_column {
            options = options.path_column(name);
        }
        if let Some(name) = &self.label_column {
            options = options.label_column(name);
        }
        if let Some(delimiter) = self.delimiter {
            options = options.delimiter(delimiter);
        }
        if let Some(line) = self.header_row {
            options = options.header_row(line.get());
        }
        let manifest = options.open(path)?;
        Ok(Source::labelled(manifest.classes().into(), manifest))
    }

    #[cfg(feature = "parquet")]
    fn open_table(&self, path: &Path) -> Result<Source> {
        let image = self.image_column.as_deref().unwrap_or("image");
        let label = self.label_column.as_deref().unwrap_or("label");
        let options =
            self.split.iter().fold(pinfeed::Table::options(), |options, split| options.split(split));
        let table = pinfeed::ImageTable::new(&options.columns([image, label]).open(path)?, image, label)?;
        Ok(Source::labelled(table.classes().into(), table))
    }

    #[cfg(not(feature = "parquet"))]
    fn open_table(&self, path: &Path) -> Result<Source> {
        bail!("{}: tables need a build with the feature `parquet`", path.display())
    }

    fn check_fit(&self, path: &Path, kind: Kind) -> Result<()> {
        let path = path.display();
        if self.array.is_some() && kind != Kind::Arrays {
            bail!(Usage(format!("{path}: this is not an array file, so --array has no meaning")));
        }
        let is_table = matches!(kind, Kind::Table | Kind::Folder { has_tables: true, .. });
        if (self.image_column.is_some() || self.split.is_some()) && !is_table {
            bail!(Usage(format!(
                "{path}: this is not a table, so --image-column and --split have no meaning"
            )));
        }
        let names_columns =
            self.path_column.is_some() || self.label_column.is_some() && !is_table || self.text_labels;
        if (names_columns || self.delimiter.is_some() || self.header_row.is_some()) && kind != Kind::Manifest
        {
            bail!(Usage(format!("{path}: this is not a manifest, so it has no columns to choose")));
        }
        Ok(())
    }
}

fn needs_images(path: &Path) -> Usage {
    let path = pinfeed_files::url::shown(path);
    Usage(format!(
        "{}: to read it as a COCO annotation file, give the folder of its pictures as --images",
        path.display()
    ))
}

fn parse_delimiter(text: &str) -> Result<char, &'static str> {
    if text.eq_ignore_ascii_case("tab") || text == "\\t" {
        Ok('\t')
    } else {
        text.parse().or(Err("give one character, or `tab`"))
    }
}

impl Source {
    fn labelled(classes: Vec<String>, pictures: impl Dataset<Item = (Image, i64)>) -> Self {
        Self::Pictures { pictures: Arc::new(pictures), classes, is_flat: false }
    }

    fn unlabelled(images: ImageFiles, is_flat: bool) -> Self {
        let pictures = Arc::new(images.map_items(|image| (image, 0)));
        Self::Pictures { pictures, classes: Vec::new(), is_flat }
    }

    /// The pictures, or an array's rows viewed as pictures.
    pub fn into_pictures(self) -> Result<Pictures> {
        match self {
            Self::Pictures { pictures, .. } => Ok(pictures),
            Self::Coco(coco) => Ok(Arc::new(coco.map_items(|(image, _)| (image, 0)))),
            Self::Arrays(arrays) => {
                Ok(Arc::new(arrays.pixels()?.into_images()?.map_items(|image| (image, 0))))
            }
        }
    }
}

/// Class folders if there are pictures in subfolders; or else tar shards; or else pictures with no classes.
fn open_folder(path: &Path, has_subfolders: bool, has_shards: bool) -> Result<Source> {
    let tree = has_subfolders.then(|| ImageFolder::open(path)).transpose()?;
    if let Some(tree) = tree.filter(|tree| !tree.is_empty()) {
        if has_shards {
            let text = format!("{}: its class folders are read, and not its tar files", path.display());
            terminal::remark("note", text);
        }
        return Ok(Source::labelled(tree.classes().into(), tree));
    }
    if has_shards {
        return Ok(Source::labelled(Vec::new(), ImageShards::open(path)?));
    }
    Ok(Source::unlabelled(ImageFiles::open(path)?, true))
}
