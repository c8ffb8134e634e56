//! Opening a `PATH`, of whichever kind, as pictures, as arrays or as a COCO file.

mod arrays;
mod kind;
mod pictures;

use std::fmt;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use pinfeed::{Coco, Corpus, Dataset, Image, ImageFiles, IntoImages, ManifestOptions, Storage};
use serde::Deserialize;

pub use self::arrays::{ArrayRows, Arrays};
use self::kind::{Kind, looks_like_coco};
use crate::{Usage, terminal};

/// Pictures and their labels.
pub type Pictures = Arc<dyn Dataset<Item = (Image, i64)>>;

/// Finds every picture's label, and reads no picture.
pub type Labels = Box<dyn Fn() -> pinfeed::Result<Vec<i64>> + Send + Sync>;

pub enum Source {
    /// At least one picture. `classes` names the labels, and is empty where they are plain numbers.
    Pictures {
        pictures: Pictures,
        classes: Vec<String>,
        /// `None` where there are none, and each picture is given a 0.
        labels: Option<Labels>,
        /// Whether this is a folder with no class folders, or shards with no labels, whose labels are all 0.
        is_flat: bool,
    },
    Arrays(Arrays),
    /// At least one picture.
    Coco(Coco),
}

#[derive(Debug)]
pub struct NoPictures {
    path: PathBuf,
    /// The data set's, which may say what was left out.
    warnings: Vec<String>,
}

impl fmt::Display for NoPictures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: the data set is empty: it has no pictures", self.path.display())?;
        self.warnings.iter().try_for_each(|warning| write!(f, "; {warning}"))
    }
}

#[derive(Args, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Reading PATH")]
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
    /// Whether a manifest has a header; without one, its columns are the path and the label
    #[arg(long, value_name = "BOOL")]
    has_header: Option<bool>,
    /// Whether " quotes a manifest's cells
    #[arg(long, value_name = "BOOL")]
    quotes: Option<bool>,
    /// The folder that a manifest's paths start from [default: its own]
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
    /// What to put after each of a manifest's paths, such as .jpg
    #[arg(long, value_name = "TEXT")]
    suffix: Option<String>,
    /// The classes of class folders or of a manifest, in the order of their labels
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    classes: Vec<String>,
    /// The extension of a shard's pictures, such as left.png [default: each sample's first]
    #[arg(long, value_name = "EXTENSION")]
    picture_member: Option<String>,
    /// The extension of a shard's labels [default: cls]
    #[arg(long, value_name = "EXTENSION")]
    label_member: Option<String>,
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
                match self.open_folder(path, has_subfolders, has_shards)? {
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
            Kind::Shards => self.open_shards(path)?,
            Kind::Arrays => Source::Arrays(Arrays::open(path, self.array.as_deref())?),
        };
        if let Source::Pictures { pictures, .. } = &source {
            ensure!(
                !pictures.is_empty(),
                NoPictures { path: path.into(), warnings: pictures.data_warnings() }
            );
        }
        Ok(source)
    }

    /// Of these options, only the split and the syntax of CSV have a meaning for text.
    pub fn open_text(&self, path: &Path) -> Result<Corpus> {
        let Self { delimiter, header_row, has_header, quotes, .. } = *self;
        if *self
            != (Self {
                split: self.split.clone(),
                delimiter,
                header_row,
                has_header,
                quotes,
                ..Self::default()
            })
        {
            bail!(Usage(
                "the flags for manifests and arrays have no meaning for text; see --text-column".into()
            ));
        }
        let options = delimiter.into_iter().fold(ManifestOptions::new(), ManifestOptions::delimiter);
        let options = header_row.map(NonZero::get).into_iter().fold(options, ManifestOptions::header_row);
        let options = has_header.into_iter().fold(options, ManifestOptions::has_header);
        let options = quotes.into_iter().fold(options, ManifestOptions::quotes);
        Ok(self.split.iter().fold(Corpus::open(path)?.csv_options(options), Corpus::split))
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
        ensure!(!coco.is_empty(), NoPictures { path: path.into(), warnings: coco.data_warnings() });
        Ok(coco)
    }

    fn names_members(&self) -> bool {
        self.picture_member.is_some() || self.label_member.is_some()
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
        let has_syntax = self.delimiter.is_some()
            || self.header_row.is_some()
            || self.has_header.or(self.quotes).is_some();
        if (names_columns || has_syntax || self.folder.is_some() || self.suffix.is_some())
            && kind != Kind::Manifest
        {
            bail!(Usage(format!("{path}: this is not a manifest, so it has no columns to choose")));
        }
        if self.names_members() && !matches!(kind, Kind::Shards | Kind::Folder { has_shards: true, .. }) {
            bail!(Usage(format!("{path}: this has no tar shards, so it has no members to choose")));
        }
        if !self.classes.is_empty() && !matches!(kind, Kind::Manifest | Kind::Folder { .. }) {
            bail!(Usage(format!(
                "{path}: this is neither a folder nor a manifest, so --classes has no meaning"
            )));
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
    fn labelled<D: Dataset<Item = (Image, i64)>>(
        classes: Vec<String>,
        pictures: D,
        labels: fn(&D) -> pinfeed::Result<Vec<i64>>,
    ) -> Self {
        let pictures = Arc::new(pictures);
        let same = pictures.clone();
        Self::Pictures { pictures, classes, labels: Some(Box::new(move || labels(&same))), is_flat: false }
    }

    fn unlabelled(images: impl Dataset<Item = Image>, is_flat: bool) -> Self {
        let pictures = Arc::new(images.map_items(|image| (image, 0)));
        Self::Pictures { pictures, classes: Vec::new(), labels: None, is_flat }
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
