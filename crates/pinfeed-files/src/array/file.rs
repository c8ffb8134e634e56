//! A file of one or more named arrays.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};

use pinfeed_core::{Element, Error, Result};

use super::any::Origin;
use super::format::{self, Member};
use super::stored::Stored;
use super::{AnyArray, Array};
use crate::{Blob, Bytes, Storage};

/// The arrays in a file, by name.
///
/// The format is told from the content: `.npy`, `.npz`, safetensors, IDX, the output of `torch.save`, a
/// pickle of NumPy arrays, or a CIFAR batch. No code in a file is ever run. Where a file holds one array
/// without a name, that array is called `data`.
///
/// ```no_run
/// # use pinfeed_files::ArrayFile;
/// let file = ArrayFile::open("mnist.npz")?;
/// let images = file.array::<u8>("x_train")?;
/// let labels = file.any("y_train")?.cast::<i64>();
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
pub struct ArrayFile {
    path: PathBuf,
    members: Vec<Member>,
    /// The place of each name in `members`. `None` for a name that several have.
    places: HashMap<String, Option<usize>>,
}

impl ArrayFile {
    /// Opens a file and lists its arrays. One that cannot be read is an error only when it is asked for.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, Storage::default())
    }

    /// Like [`open`](Self::open), with a choice of where the data is kept.
    pub fn open_with(path: impl AsRef<Path>, storage: Storage) -> Result<Self> {
        Self::from_blob(path.as_ref(), Blob::open(&path, storage)?)
    }

    /// The arrays in the content of a file, such as a member of a shard. Messages call it `name`.
    pub fn from_bytes(name: impl AsRef<Path>, bytes: impl Into<Bytes>) -> Result<Self> {
        Self::from_blob(name.as_ref(), bytes.into().into())
    }

    /// Reads `blob`, which messages call `path`.
    pub(crate) fn from_blob(path: &Path, blob: Blob) -> Result<Self> {
        let path = &crate::url::shown(path);
        let members = format::members(path, &blob.into()).map_err(|cause| Error::file(path, cause))?;
        Ok(Self::new(path, members))
    }

    pub(super) fn new(path: &Path, members: Vec<Member>) -> Self {
        let mut places = HashMap::with_capacity(members.len());
        for (place, member) in members.iter().enumerate() {
            places.entry(member.name().to_owned()).and_modify(|found| *found = None).or_insert(Some(place));
        }
        Self { path: crate::url::shown(path), members, places }
    }

    /// The names of the arrays, in the file's order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.members.iter().filter(|member| member.is_listed).map(Member::name)
    }

    /// The array called `name`, which must hold `E`.
    pub fn array<E: Element>(&self, name: &str) -> Result<Array<E>> {
        self.any(name)?.typed()
    }

    /// The array called `name`, whatever it holds.
    pub fn any(&self, name: &str) -> Result<AnyArray> {
        let (origin, stored) = self.stored(name)?;
        AnyArray::new(origin, stored)
    }

    pub(super) fn stored(&self, name: &str) -> Result<(Origin, Stored)> {
        let member = match self.places.get(name) {
            Some(&Some(place)) => &self.members[place],
            Some(None) => return Err(self.error(format!("several of its arrays are called {name:?}"))),
            None => return Err(self.error(format!("it has no array {name:?}; it has {}", self.listing()))),
        };
        let origin = Origin::File {
            path: self.path.clone(),
            member: member.name.clone(),
            warnings: Vec::from_iter(member.warning.clone()),
        };
        let stored = member.load().map_err(|cause| origin.error(cause))?;
        Ok((origin, stored))
    }

    pub(crate) fn only(&self) -> Result<AnyArray> {
        self.any(self.only_name()?)
    }

    pub(super) fn only_name(&self) -> Result<&str> {
        let mut names = self.names();
        match (names.next(), names.next()) {
            (Some(name), None) => Ok(name),
            _ => Err(self.error(format!("it has several arrays, so choose one by name: {}", self.listing()))),
        }
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.places.contains_key(name)
    }

    pub(super) fn error(&self, cause: String) -> Error {
        Error::file(&self.path, cause)
    }

    fn listing(&self) -> String {
        const SHOWN: usize = 20;
        let shown = self.names().take(SHOWN).map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ");
        match self.names().skip(SHOWN).count() {
            0 => shown,
            more => format!("{shown} and {more} more"),
        }
    }
}

impl AnyArray {
    /// Opens a file that holds one array, in any format that [`ArrayFile`] reads.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, Storage::default())
    }

    /// Like [`open`](Self::open), with a choice of where the data is kept.
    pub fn open_with(path: impl AsRef<Path>, storage: Storage) -> Result<Self> {
        ArrayFile::open_with(path, storage)?.only()
    }
}

impl fmt::Debug for ArrayFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ArrayFile({} in {:?})", self.listing(), self.path)
    }
}
