//! The data sets that need no Python, and their combinators.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use numpy::{PyArrayDescr, PyReadonlyArray1, PyUntypedArray};
use parking_lot::Mutex;
use pinfeed::{
    AnyArray, BoxError, Cifar, Concat, Dataset, Error, Image, ImageFiles, ImageFolder, IntoDataset,
    IntoImages, Storage, Tokens,
};
use pinfeed_core::internal::{check_index, forward, without_secrets};
use pyo3::prelude::*;
use pyo3::types::PyCFunction;

use crate::arrays::{Values, dtype_of};
use crate::error::Result;
use crate::leaf::Leaf;
use crate::picture::{File, Picture, Step, as_read_by_pillow};

pub type Leaves = Arc<dyn Dataset<Item = Vec<Leaf>>>;

/// Pictures, with their classes' names and a function that gives their labels if they have any; or arrays and their names.
type Opened = (Vec<Source>, Vec<String>, Option<Py<PyCFunction>>);

#[pyclass(frozen)]
pub struct Source {
    pub leaves: Leaves,
    /// Where it is one array, which can be cast or viewed as pictures.
    array: Option<AnyArray>,
}

impl Source {
    pub fn of<D: Dataset>(dataset: D, leaves: impl Fn(D::Item) -> Vec<Leaf> + Send + Sync + 'static) -> Self {
        Self { leaves: Arc::new(dataset.map_items(leaves)), array: None }
    }

    pub fn of_array(array: AnyArray) -> Self {
        Self { array: Some(array.clone()), ..Self::of(array, |row| vec![Leaf::Row(row)]) }
    }

    fn only_array(&self, treated: &str) -> pinfeed::Result<AnyArray> {
        self.array.clone().ok_or_else(|| Error::argument(format!("only a single array can be {treated}")))
    }

    fn of_labelled(pictures: impl Dataset<Item = (Image, i64)>) -> Self {
        Self::of(pictures, |(image, label)| {
            vec![Leaf::picture(Picture::new(image, false)), Leaf::Label(label)]
        })
    }
}

#[pymethods]
impl Source {
    /// What the program makes of `PATH`.
    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf, options: &str) -> Result<Opened> {
        let options: pinfeed_cli::SourceOptions = serde_json::from_str(options)?;
        let opened = py.detach(|| options.open(&path));
        Ok(
            match opened.map_err(|error| {
                error.downcast().unwrap_or_else(|other| {
                    Error::argument(without_secrets(&format!("{other:#}")).into_owned())
                })
            })? {
                pinfeed_cli::Source::Pictures { pictures, classes, labels: Some(labels), .. } => {
                    let labels = PyCFunction::new_closure(py, None, None, move |arguments, _| {
                        Result::Ok(arguments.py().detach(&labels)?)
                    })?;
                    (vec![Self::of_labelled(pictures)], classes, Some(labels.unbind()))
                }
                pinfeed_cli::Source::Pictures { pictures, .. } => {
                    let alone = |(image, _)| vec![Leaf::picture(Picture::new(image, false))];
                    (vec![Self::of(pictures, alone)], Vec::new(), None)
                }
                pinfeed_cli::Source::Coco(_) => {
                    return Err(Error::argument("a COCO file is opened by `Coco`").into());
                }
                pinfeed_cli::Source::Arrays(arrays) => {
                    let each = arrays
                        .each()
                        .map(|(_, array)| array.map(Self::of_array))
                        .collect::<pinfeed::Result<_>>()?;
                    (each, arrays.names().into(), None)
                }
            },
        )
    }

    /// With its classes' names and its labels.
    #[staticmethod]
    fn image_folder(
        py: Python<'_>,
        root: PathBuf,
        classes: Vec<String>,
        storage: &str,
    ) -> Result<(Self, Vec<String>, Vec<i64>)> {
        let storage = storage_named(storage)?;
        let folder = py.detach(|| ImageFolder::open_with(root, storage)?.with_classes(classes))?;
        Ok((Self::of_labelled(folder.clone()), folder.classes().into(), folder.labels()))
    }

    #[staticmethod]
    fn image_files(paths: &Bound<'_, PyAny>, storage: &str, stand_for_pillow: bool) -> Result<Self> {
        let (py, storage) = (paths.py(), storage_named(storage)?);
        let paths = paths.try_iter()?.map(|path| path?.extract::<PathBuf>()).collect::<PyResult<Vec<_>>>()?;
        let files = py.detach(|| ImageFiles::from_paths(&paths, storage))?;
        let picture = move |image| vec![Leaf::picture(Picture::new(image, stand_for_pillow))];
        Ok(if stand_for_pillow { Self::of(PillowFiles(files), picture) } else { Self::of(files, picture) })
    }

    /// With its labels.
    #[staticmethod]
    fn cifar(py: Python<'_>, folder: PathBuf, is_training: bool) -> Result<(Self, Vec<i64>)> {
        let cifar = py.detach(|| if is_training { Cifar::train(folder) } else { Cifar::test(folder) })?;
        Ok((Self::of_labelled(cifar.clone().into_images()?), cifar.labels()))
    }

    /// `dtype` is that of files with no header.
    #[staticmethod]
    fn tokens(
        py: Python<'_>,
        paths: Vec<PathBuf>,
        dtype: Option<&str>,
        length: usize,
        stride: usize,
        has_targets: bool,
    ) -> Result<Self> {
        let tokens = py.detach(|| match dtype {
            None => Tokens::open(&paths),
            Some("uint8") => Tokens::raw::<u8>(&paths),
            Some("uint16") => Tokens::raw::<u16>(&paths),
            Some("uint32") => Tokens::raw::<u32>(&paths),
            Some("int32") => Tokens::raw::<i32>(&paths),
            Some("int64") => Tokens::raw::<i64>(&paths),
            Some(other) => {
                Err(Error::argument(format!("tokens are uint8, uint16, uint32, int32 or int64, not {other}")))
            }
        })?;
        let (windows, row) = (tokens.windows(length, stride)?, |row| Leaf::Row(pinfeed_files::untyped(row)));
        Ok(if has_targets {
            Self::of(windows.with_targets(), move |(inputs, targets)| vec![row(inputs), row(targets)])
        } else {
            Self::of(windows, move |window| vec![row(window)])
        })
    }

    #[staticmethod]
    fn array(array: &Bound<'_, PyUntypedArray>) -> Result<Self> {
        let Values { dtype, shape, bytes } = Values::of(array)?;
        Ok(Self::of_array(pinfeed_files::array_in_memory("array", bytes, dtype, shape)?))
    }

    #[staticmethod]
    fn labels(labels: PyReadonlyArray1<'_, i64>) -> Self {
        Self::of(labels.as_array().to_vec().into_dataset(), |label| vec![Leaf::Label(label)])
    }

    #[staticmethod]
    fn concat(parts: Vec<PyRef<'_, Self>>) -> Self {
        Self {
            leaves: Arc::new(parts.iter().map(|part| part.leaves.clone()).collect::<Concat<_>>()),
            array: None,
        }
    }

    pub fn zip(&self, other: &Self) -> Result<Self> {
        let joined = |(mut first, second): (Vec<_>, _)| (first.extend(second), first).1;
        Ok(Self::of(self.leaves.clone().zip(other.leaves.clone())?, joined))
    }

    fn subset(&self, indices: PyReadonlyArray1<'_, usize>) -> Result<Self> {
        Ok(Self { leaves: Arc::new(self.leaves.clone().subset(indices.as_array().to_vec())?), array: None })
    }

    fn cast(&self, dtype: &Bound<'_, PyArrayDescr>, rounds: bool) -> Result<Self> {
        let (array, dtype) = (self.only_array("cast")?, dtype_of(dtype)?);
        Ok(Self::of_array(if rounds { array.cast_rounded_to(dtype) } else { array.cast_to(dtype) }))
    }

    fn slice(&self, start: usize, end: usize) -> Result<Self> {
        Ok(Self::of_array(self.only_array("sliced")?.slice(start..end)?))
    }

    /// With a `horizon`, their targets too.
    fn windows(&self, length: usize, stride: usize, horizon: Option<usize>) -> Result<Vec<Self>> {
        let array = self.only_array("viewed as windows")?;
        let arrays = match horizon {
            Some(horizon) => <[_; 2]>::from(array.windows_with_targets(length, horizon, stride)?).into(),
            None => vec![array.windows(length, stride)?],
        };
        Ok(arrays.into_iter().map(Self::of_array).collect())
    }

    fn as_images(&self) -> Result<Self> {
        let array = self.only_array("viewed as pictures")?;
        Ok(Self::of(array.typed::<u8>()?.into_images()?, |image| {
            vec![Leaf::picture(Picture::new(image, false))]
        }))
    }

    /// Gives its pictures these steps, in place of any others.
    fn with_steps(&self, json: String) -> Result<Self> {
        // Kept for good, so that samples can name them with no count of references. A program has few.
        static KNOWN: Mutex<BTreeMap<String, &[Step]>> = Mutex::new(BTreeMap::new());
        let parsed: Vec<Step> = serde_json::from_str(&json)?;
        let steps = *KNOWN.lock().entry(json).or_insert_with(|| parsed.leak());
        Ok(Self::of(self.leaves.clone(), move |mut leaves| {
            for leaf in &mut leaves {
                if let Leaf::Picture(_, pending) = leaf {
                    *pending = steps;
                }
            }
            leaves
        }))
    }

    fn __len__(&self) -> usize {
        self.leaves.len()
    }

    fn name(&self, index: usize) -> Option<String> {
        (index < self.leaves.len()).then(|| self.leaves.name(index))?
    }

    fn blocks(&self) -> Vec<(usize, usize)> {
        self.leaves.blocks().into_iter().map(|block| (block.start, block.end)).collect()
    }

    /// One sample's leaves.
    fn load(&self, py: Python<'_>, index: usize) -> Result<Vec<Py<PyAny>>> {
        py.detach(|| self.leaves.load(index))?.into_iter().map(|leaf| leaf.into_object(py)).collect()
    }
}

pub fn storage_named(name: &str) -> pinfeed::Result<Storage> {
    match name {
        "mapped" => Ok(Storage::Mapped),
        "preloaded" => Ok(Storage::Preloaded),
        "uncached" => Ok(Storage::Uncached),
        other => Err(Error::argument(format!(
            "`storage` is \"mapped\", \"preloaded\" or \"uncached\", not {other:?}"
        ))),
    }
}

/// Files that torchvision would give to Pillow.
struct PillowFiles(ImageFiles);

impl Dataset for PillowFiles {
    type Item = Image;

    fn get(&self, index: usize) -> std::result::Result<Image, BoxError> {
        check_index(index, self.len())?;
        as_read_by_pillow(self.0.get(index), || File::Path(pinfeed_vision::internal::path_of(&self.0, index)))
    }

    forward!(len, name, will_need, fingerprint, data_warnings => |this| this.0);
}
