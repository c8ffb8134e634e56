//! Files of token ids, cut into the windows that a language model trains on.

mod windows;

use std::fmt;
use std::path::Path;

use pinfeed_core::{DType, Element, Error, Result};

pub use windows::{TokenPairs, TokenWindows};

use crate::array::{AnyArray, ArrayFile, Records, is_npy};
use crate::{Blob, Storage};

/// The token ids in one or more files. No window ever crosses from one file into the next.
///
/// For offsets that are drawn afresh each epoch, take every window, with a stride of 1, and give the
/// loader `.order(Order::random(count))`.
///
/// ```no_run
/// # use pinfeed_files::Tokens;
/// let train = Tokens::raw::<u16>(&["train.bin"])?.windows(1024, 1)?.with_targets();
/// let valid = Tokens::raw::<u16>(&["valid.bin"])?.windows(1024, 1024)?.with_targets();
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Tokens {
    /// Each has one axis, of integers.
    files: Vec<AnyArray>,
}

impl Tokens {
    /// Opens files that each hold a one-dimensional array of integers and say its type, as `.npy` does.
    pub fn open(paths: &[impl AsRef<Path>]) -> Result<Self> {
        Self::open_with(paths, Storage::default())
    }

    /// Like [`open`](Self::open), with a choice of where the data is kept.
    pub fn open_with(paths: &[impl AsRef<Path>], storage: Storage) -> Result<Self> {
        Self::from_each(paths, |path| AnyArray::open_with(path, storage))
    }

    /// Opens files of little-endian ids of type `E`, usually `u16` or `u32`, with no header.
    ///
    /// A `.npy` file among them is read as such, and must hold `E`.
    pub fn raw<E: Element>(paths: &[impl AsRef<Path>]) -> Result<Self> {
        Self::raw_with::<E>(paths, Storage::default())
    }

    /// Like [`raw`](Self::raw), with a choice of where the data is kept.
    pub fn raw_with<E: Element>(paths: &[impl AsRef<Path>], storage: Storage) -> Result<Self> {
        Self::from_each(paths, |path| {
            let blob = Blob::open(path, storage)?;
            if !is_npy(&blob) {
                return Records::values::<E>(blob);
            }
            let array = ArrayFile::from_blob(path, blob)?.only()?;
            if array.dtype() != E::DTYPE {
                return Err(array.error(format!("it holds {} tokens, not {}", array.dtype(), E::DTYPE)));
            }
            Ok(array)
        })
    }

    fn from_each(
        paths: &[impl AsRef<Path>],
        open: impl Fn(&Path) -> Result<AnyArray> + Sync,
    ) -> Result<Self> {
        if paths.is_empty() {
            return Err(Error::argument("no token file was given"));
        }
        let paths = Vec::from_iter(paths.iter().map(AsRef::as_ref));
        Ok(Self {
            files: crate::open_each(paths[0], &paths, |path| open(path).and_then(check_holds_tokens))?,
        })
    }

    /// The number of tokens in all the files.
    pub fn count(&self) -> u64 {
        self.files.iter().map(|file| file.shape()[0] as u64).sum()
    }
}

fn check_holds_tokens(array: AnyArray) -> Result<AnyArray> {
    use DType::*;
    match (array.dtype(), array.shape()) {
        (U8 | I8 | U16 | I16 | U32 | I32 | U64 | I64, [_]) => Ok(array),
        (dtype, [_]) => Err(array.error(format!("it holds {dtype}, and tokens are integers"))),
        (_, shape) => Err(array.error(format!(
            "its shape is {shape:?}, and tokens have one axis; for a sequence a row, use `AnyArray` and `.cast::<i64>()`"
        ))),
    }
}

impl fmt::Debug for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tokens({} in {} files)", self.count(), self.files.len())
    }
}
