//! The sources whose samples become Python's objects: those for detection, segmentation and sound.

use std::path::PathBuf;
use std::sync::Arc;

use pinfeed::{
    Coco, Dataset, MaskFolder, Sound, SoundFiles, SoundFolder, SoundManifest, SoundManifestOptions,
    SoundShards, SoundTable,
};
use pinfeed_files::TextTable;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyDict};

use crate::error::Result;
use crate::lazy;
use crate::leaf::Leaf;
use crate::picture::Picture;
use crate::source::{Source, storage_named};
use crate::table::{Syntax, Table, value_of};

/// The source, each picture's height and width, each one's id, the name of each label, and each one's labels.
type CocoParts = (Source, Vec<(usize, usize)>, Vec<String>, Vec<(i64, String)>, Vec<Vec<i64>>);

fn coco_parts(coco: Coco) -> CocoParts {
    let names = coco.categories().iter().map(|category| (category.label(), category.name().into())).collect();
    let source = Source::of(coco.clone(), |(image, objects)| {
        let objects = Leaf::object(move |py| Ok(lazy::Objects(objects.clone()).into_py_any(py)?));
        vec![Leaf::picture(Picture::new(image, false)), objects]
    });
    (source, coco.sizes(), coco.image_ids(), names, coco.labels())
}

#[pyfunction]
pub fn coco(
    py: Python<'_>,
    paths: [PathBuf; 2],
    contiguous_labels: bool,
    drop_bad_objects: bool,
    upright: bool,
    storage: &str,
) -> Result<CocoParts> {
    let options = Coco::options().contiguous_labels(contiguous_labels).drop_bad_objects(drop_bad_objects);
    let options = options.upright(upright).storage(storage_named(storage)?);
    Ok(py.detach(|| options.open(&paths[0], &paths[1]).map(coco_parts))?)
}

#[pyfunction]
pub fn mask_folder(
    py: Python<'_>,
    folders: [PathBuf; 2],
    image_suffix: String,
    mask_suffix: String,
    skip_unmasked: bool,
    storage: &str,
) -> Result<Source> {
    let options = MaskFolder::options().image_suffix(image_suffix).mask_suffix(mask_suffix);
    let options = options.skip_unmasked(skip_unmasked).storage(storage_named(storage)?);
    Ok(Source::of(py.detach(|| options.open(&folders[0], &folders[1]))?, |(image, mask)| {
        let mask = Leaf::object(move |py| Ok(lazy::Mask::narrow(py, mask.clone())?.into_any()));
        vec![Leaf::picture(Picture::new(image, false)), mask]
    }))
}

type Durations = dyn Fn() -> pinfeed::Result<Vec<usize>> + Send + Sync;

/// A source of sounds, with what is known of them all.
#[pyclass(frozen)]
pub struct Sounds {
    #[pyo3(get)]
    source: Py<Source>,
    #[pyo3(get)]
    classes: Vec<String>,
    #[pyo3(get)]
    labels: Option<Vec<i64>>,
    durations: Box<Durations>,
}

impl Sounds {
    fn new<D: Dataset + Clone>(
        py: Python<'_>,
        sounds: D,
        durations: fn(&D) -> pinfeed::Result<Vec<usize>>,
        parts: impl Fn(D::Item) -> (Sound, Option<Leaf>) + Send + Sync + 'static,
    ) -> Result<Self> {
        let source = Source::of(sounds.clone(), move |sample| {
            let (sound, other) = parts(sample);
            let sound = Leaf::object(move |py| Ok(lazy::Sound::of(py, sound.clone())?.into_any()));
            [sound].into_iter().chain(other).collect()
        });
        let durations = Box::new(move || durations(&sounds));
        Ok(Self { source: Py::new(py, source)?, classes: Vec::new(), labels: None, durations })
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct ManifestArguments {
    path_column: String,
    columns: Vec<String>,
    label_column: Option<String>,
    text_labels: bool,
    classes: Vec<String>,
    folder: Option<PathBuf>,
    suffix: String,
    spans: bool,
    syntax: Syntax,
    storage: String,
}

fn with_label((sound, label): (Sound, i64)) -> (Sound, Option<Leaf>) {
    (sound, Some(Leaf::Label(label)))
}

#[pymethods]
impl Sounds {
    #[staticmethod]
    fn folder(py: Python<'_>, root: PathBuf, classes: Vec<String>, storage: &str) -> Result<Self> {
        let storage = storage_named(storage)?;
        let folder = py.detach(|| SoundFolder::open_with(root, storage)?.with_classes(classes))?;
        let (classes, labels) = (folder.classes().into(), Some(folder.labels()));
        Ok(Self { classes, labels, ..Self::new(py, folder, SoundFolder::durations_ms, with_label)? })
    }

    /// Those in `folder`, or else `paths`.
    #[staticmethod]
    fn files(py: Python<'_>, folder: Option<PathBuf>, paths: Vec<PathBuf>, storage: &str) -> Result<Self> {
        let storage = storage_named(storage)?;
        let files = py.detach(|| match folder {
            Some(folder) => SoundFiles::open_with(folder, storage),
            None => SoundFiles::from_paths(paths, storage),
        })?;
        Self::new(py, files, SoundFiles::durations_ms, |sound| (sound, None))
    }

    #[staticmethod]
    fn manifest(py: Python<'_>, path: PathBuf, given: ManifestArguments) -> Result<Self> {
        let file = given.syntax.options();
        let options = SoundManifest::options().path_column(given.path_column).spans(given.spans).file(file);
        let options = options.suffix(given.suffix).storage(storage_named(&given.storage)?);
        let options = given.folder.into_iter().fold(options, SoundManifestOptions::folder);
        if let Some(column) = given.label_column {
            let options = options.label_column(column).text_labels(given.text_labels).classes(given.classes);
            let manifest = py.detach(|| options.open(path))?;
            let (classes, labels) = (manifest.classes().into(), Some(manifest.labels()));
            return Ok(Self {
                classes,
                labels,
                ..Self::new(py, manifest, SoundManifest::durations_ms, with_label)?
            });
        }
        let mut sounds =
            Self::new(py, py.detach(|| options.open_files(&path))?, SoundFiles::durations_ms, |sound| {
                (sound, None)
            })?;
        if !given.columns.is_empty() {
            let names = Vec::from_iter(given.columns.iter().map(String::as_str));
            let (texts, names) =
                (py.detach(|| TextTable::open(&path, &names, file))?, Arc::<[_]>::from(given.columns));
            let rows = Source::of(texts, move |texts| {
                let names = names.clone();
                vec![Leaf::object(move |py| {
                    Ok(names.iter().zip(&texts).into_py_dict(py)?.into_any().unbind())
                })]
            });
            sounds.source = Py::new(py, sounds.source.get().zip(&rows)?)?;
        }
        Ok(sounds)
    }

    #[staticmethod]
    fn shards(py: Python<'_>, path: PathBuf, member: Option<&str>, storage: &str) -> Result<Self> {
        let storage = storage_named(storage)?;
        let shards = py.detach(|| SoundShards::open_with(path, storage))?;
        Self::new(
            py,
            member.into_iter().fold(shards, SoundShards::sound_member),
            SoundShards::durations_ms,
            |(sound, sample)| {
                let members = Leaf::object(move |py| {
                    let dict = PyDict::new(py);
                    dict.set_item("__key__", sample.key())?;
                    let is_sound = |name: &&str| {
                        SoundFolder::EXTENSIONS.iter().any(|ending| name.rsplit('.').next() == Some(ending))
                    };
                    for name in sample.extensions().filter(|name| !is_sound(name)) {
                        dict.set_item(name, PyBytes::new(py, &py.detach(|| sample.read(name))?))?;
                    }
                    Ok(dict.into_any().unbind())
                });
                (sound, Some(members))
            },
        )
    }

    #[staticmethod]
    fn table(py: Python<'_>, table: &Table, column: &str) -> Result<Self> {
        let sounds = SoundTable::new(&table.0, column)?;
        // The sounds' column comes last.
        let (_, names) = sounds.table().columns().split_last().expect("it has the sounds");
        let names: Arc<[String]> = names.into();
        Self::new(py, sounds, SoundTable::durations_ms, move |(sound, row)| {
            let names = names.clone();
            let cells = Leaf::object(move |py| {
                let dict = PyDict::new(py);
                names
                    .iter()
                    .zip(row.cells())
                    .try_for_each(|(name, cell)| dict.set_item(name, value_of(py, cell)?))?;
                Ok(dict.into_any().unbind())
            });
            (sound, Some(cells))
        })
    }

    fn durations_ms(&self, py: Python<'_>) -> Result<Vec<usize>> {
        Ok(py.detach(|| (self.durations)())?)
    }
}
