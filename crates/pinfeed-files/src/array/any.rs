//! An array whose element type is known only at run time. Typed arrays are built on it.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use pinfeed_core::internal::{Cast, StoredArray, check_index};
use pinfeed_core::{BoxError, DType, Dataset, Error, Result};
use xxhash_rust::xxh3::Xxh3;

use super::layout::Layout;
use super::reader::RowReader;
use super::stored::Stored;
use super::{AnyRow, prefetch};
use crate::storage::explain;

/// An array of whatever type its file or tensor holds, as a data set of its rows.
///
/// ```no_run
/// # use pinfeed_files::AnyArray;
/// let labels = AnyArray::open("train-labels-idx1-ubyte.gz")?.cast::<i64>();
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone)]
pub struct AnyArray {
    /// One for each file, and at least one. All have the same shape of row.
    parts: Vec<Part>,
    shape: Vec<usize>,
    /// The type that is delivered.
    dtype: DType,
    /// Whether a value that `dtype` lacks becomes the nearest that it has.
    rounds: bool,
}

#[derive(Clone)]
struct Part {
    origin: Origin,
    rows: RowReader,
    /// The index of its first row in the whole array.
    first: usize,
    /// The row of the file at which its first starts, and how many there are from each to the next.
    in_file: (usize, usize),
}

impl Part {
    fn row_in_file(&self, row: usize) -> usize {
        self.in_file.0.saturating_add(row.saturating_mul(self.in_file.1))
    }
}

/// Other rows over the values of one file's: the first is at `start` among those, and each is `step` after the last.
pub(super) struct View {
    pub layout: Layout,
    pub start: usize,
    pub step: usize,
}

/// What messages call an array.
#[derive(Clone)]
pub(crate) enum Origin {
    /// `member` is absent where the format holds one array.
    File {
        path: PathBuf,
        member: Option<String>,
        warnings: Vec<Arc<str>>,
    },
    Memory(&'static str),
}

impl Origin {
    pub fn error(&self, cause: impl fmt::Display) -> Error {
        match self {
            Self::File { path, member: Some(member), .. } => {
                Error::file(path, format!("array {member:?}: {cause}"))
            }
            Self::File { path, member: None, .. } => Error::file(path, cause.to_string()),
            Self::Memory(name) => Error::argument(format!("{name}: {cause}")),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File { path, member: Some(member), .. } => write!(f, "{}:{member}", path.display()),
            Self::File { path, member: None, .. } => path.display().fmt(f),
            Self::Memory(name) => f.write_str(name),
        }
    }
}

impl AnyArray {
    pub(super) fn new(origin: Origin, stored: Stored) -> Result<Self> {
        let rows = RowReader::new(stored).map_err(|cause| origin.error(cause))?;
        let (shape, dtype) = (rows.layout.shape.clone(), rows.layout.dtype);
        Ok(Self {
            parts: vec![Part { origin, rows, first: 0, in_file: (0, 1) }],
            shape,
            dtype,
            rounds: false,
        })
    }

    /// These rows followed by those of `next`, which must have their shape.
    pub(super) fn chain(mut self, next: Self) -> Self {
        assert_eq!(self.shape[1..], next.shape[1..]);
        let before = self.shape[0];
        self.parts.extend(next.parts.into_iter().map(|part| Part { first: before + part.first, ..part }));
        self.shape[0] += next.shape[0];
        self
    }

    /// The element type.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The length of each axis. The first is the number of samples.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// [`cast`](Self::cast) to a type that is known at run time.
    #[must_use]
    pub fn cast_to(self, dtype: DType) -> Self {
        Self { rounds: self.rounds && dtype == self.dtype, dtype, ..self }
    }

    /// [`cast_rounded`](Self::cast_rounded) to a type that is known at run time.
    #[must_use]
    pub fn cast_rounded_to(self, dtype: DType) -> Self {
        Self { rounds: true, dtype, ..self }
    }

    /// The rows that `view` makes of each file's, given their layout and the index of the first. `None` if it makes none.
    pub(super) fn viewed(
        &self,
        view: impl Fn(&Layout, usize) -> Result<Option<View>, String>,
    ) -> Result<Option<Self>> {
        let (mut parts, mut len) = (Vec::new(), 0);
        for part in &self.parts {
            let blame = |cause| part.origin.error(cause);
            let Some(View { layout, start, step }) = view(&part.rows.layout, part.first).map_err(blame)?
            else {
                continue;
            };
            let rows = RowReader::new(Stored { blob: part.rows.blob.clone(), layout }).map_err(blame)?;
            let (first, in_file) = (len, (part.row_in_file(start), part.in_file.1.saturating_mul(step)));
            len += rows.len();
            parts.push(Part { origin: part.origin.clone(), rows, first, in_file });
        }
        let shape = parts.first().map(|part| [&[len], &part.rows.layout.shape[1..]].concat());
        Ok(shape.map(|shape| Self { parts, shape, ..*self }))
    }

    pub(crate) fn error(&self, cause: impl fmt::Display) -> Error {
        self.parts[0].origin.error(cause)
    }

    /// The storage of an array that comes from one file.
    pub(crate) fn rows(&self) -> &RowReader {
        &self.parts[0].rows
    }

    /// The part that holds `index`, and the row's place in it.
    #[inline]
    fn locate(&self, index: usize) -> (&Part, usize) {
        let part = &self.parts[self.parts[1..].partition_point(|part| part.first <= index)];
        (part, index - part.first)
    }

    #[inline]
    pub(super) fn row(&self, index: usize) -> Result<AnyRow> {
        let (part @ Part { origin, rows, .. }, row) = self.locate(index);
        let blame =
            |cause: &dyn fmt::Display| origin.error(format_args!("row {}: {cause}", part.row_in_file(row)));
        let bytes = rows.read(row).map_err(|error| explain(error, |error| blame(&error.reason())))?;
        prefetch::start_of(&bytes);
        let cast = Cast { from: rows.layout.dtype, to: self.dtype };
        AnyRow::checked(bytes, &self.shape[1..], cast, self.rounds).map_err(|cause| blame(&cause))
    }
}

impl Dataset for AnyArray {
    type Item = AnyRow;

    #[inline]
    fn len(&self) -> usize {
        self.shape[0]
    }

    #[inline]
    fn get(&self, index: usize) -> Result<AnyRow, BoxError> {
        check_index(index, self.len())?;
        Ok(self.row(index)?)
    }

    fn name(&self, index: usize) -> Option<String> {
        let (part, row) = self.locate(index);
        (index < self.len()).then(|| format!("{}[{}]", part.origin, part.row_in_file(row)))
    }

    fn will_need(&self, indices: &[usize]) {
        for Part { rows, first, .. } in self.parts.iter().filter(|part| part.rows.gains_from_hints()) {
            let ours = indices.iter().filter_map(|index| index.checked_sub(*first));
            rows.blob.will_need(ours.filter(|&row| row < rows.len()).map(|row| rows.range(row)));
        }
    }

    fn data_warnings(&self) -> Vec<String> {
        let of_part = |part: &Part| match &part.origin {
            Origin::File { path, warnings, .. } => {
                warnings.iter().map(|warning| format!("{}: {warning}", path.display())).collect()
            }
            Origin::Memory(_) => Vec::new(),
        };
        self.parts.iter().flat_map(of_part).collect()
    }

    fn stored_arrays(&self) -> Vec<StoredArray> {
        let is_exact = |part: &&Part| {
            !self.rounds || Cast { from: part.rows.layout.dtype, to: self.dtype }.always_fits()
        };
        self.parts
            .iter()
            .filter(is_exact)
            .map(|part| part.rows.stored_array(part.origin.to_string()))
            .collect()
    }

    fn fingerprint(&self) -> Option<u64> {
        let mut hasher = Xxh3::new();
        self.parts.iter().try_for_each(|part| part.rows.hash(&mut hasher))?;
        Some(hasher.digest())
    }
}

impl fmt::Debug for AnyArray {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Array({} {:?} in {})", self.dtype, self.shape, self.parts[0].origin)
    }
}
