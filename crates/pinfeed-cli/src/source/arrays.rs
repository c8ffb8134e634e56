//! The arrays of one file, side by side.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use pinfeed::{AnyArray, AnyRow, Array, ArrayFile, BoxError, Dataset};

/// An array file, and the names of the arrays that are wanted from it: at least one.
pub struct Arrays {
    path: PathBuf,
    file: ArrayFile,
    names: Vec<String>,
}

impl Arrays {
    pub fn open(path: &Path, only: Option<&str>) -> Result<Self> {
        let file = ArrayFile::open(path)?;
        let names = only.map_or_else(|| file.names().map(Into::into).collect(), |name| vec![name.into()]);
        Ok(Self { path: path.into(), file, names })
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn each(&self) -> impl Iterator<Item = (&str, pinfeed::Result<AnyArray>)> {
        self.names.iter().map(|name| (name.as_str(), self.file.any(name)))
    }

    /// The one array, whose rows are to be viewed as pictures.
    pub fn pixels(&self) -> Result<Array<u8>> {
        match self.names.as_slice() {
            [name] => Ok(self.file.array(name)?),
            names => bail!("{}: choose the pictures among {names:?} with --array", self.path.display()),
        }
    }

    /// A data set with one row of each array in a sample.
    pub fn rows(&self) -> Result<ArrayRows> {
        const ADVICE: &str = "choose one array with --array";
        let mut arrays = Vec::<AnyArray>::new();
        for (name, array) in self.each() {
            let array = match array {
                Err(error) if self.names.len() > 1 => return Err(anyhow!("{error}; {ADVICE}")),
                array => array?,
            };
            if let Some(first) = arrays.first().filter(|first| first.len() != array.len()) {
                let (path, first_name) = (self.path.display(), &self.names[0]);
                bail!(
                    "{path}: {first_name:?} and {name:?} have {} and {} rows; {ADVICE}",
                    first.len(),
                    array.len()
                );
            }
            arrays.push(array);
        }
        if arrays[0].is_empty() {
            bail!("{}: the data set is empty: {:?} has no rows", self.path.display(), self.names[0]);
        }
        Ok(ArrayRows { path: self.path.clone(), arrays })
    }
}

/// At least one array, all of the same length.
pub struct ArrayRows {
    path: PathBuf,
    arrays: Vec<AnyArray>,
}

impl Dataset for ArrayRows {
    type Item = Vec<AnyRow>;

    fn len(&self) -> usize {
        self.arrays[0].len()
    }

    fn get(&self, index: usize) -> Result<Vec<AnyRow>, BoxError> {
        self.arrays.iter().map(|array| array.get(index)).collect()
    }

    fn name(&self, index: usize) -> Option<String> {
        Some(format!("{}[{index}]", self.path.display()))
    }

    fn will_need(&self, indices: &[usize]) {
        self.arrays.iter().for_each(|array| array.will_need(indices));
    }

    fn data_warnings(&self) -> Vec<String> {
        self.arrays.iter().flat_map(Dataset::data_warnings).collect()
    }

    fn fingerprint(&self) -> Option<u64> {
        self.arrays.iter().try_fold(0_u64, |hash, array| Some(hash.rotate_left(7) ^ array.fingerprint()?))
    }
}
