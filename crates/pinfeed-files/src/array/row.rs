//! One sample of an array: a view of its file that writes itself into the batch.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use pinfeed_core::internal::{Cast, ColumnSpec, ListItem, SingleColumn, StoredRow, single_column_sample};
use pinfeed_core::{AnyElement, BoxError, DType, Element, Error, ErrorKind, Field, Result, Scratch};
use smallvec::SmallVec;

use crate::Bytes;

/// A row of an [`AnyArray`](crate::AnyArray). Its batch is a tensor whose type is known at run time.
#[derive(Clone)]
pub struct AnyRow {
    /// Row-major, in this machine's byte order, and checked to survive `cast`. Not aligned.
    bytes: Bytes,
    shape: SmallVec<[usize; 4]>,
    cast: Cast,
    is_rounded: bool,
}

impl AnyRow {
    #[inline]
    pub(crate) fn new(bytes: Bytes, shape: &[usize], from: DType, to: DType) -> Result<Self, BoxError> {
        Self::checked(bytes, shape, Cast { from, to }, false)
    }

    #[inline]
    pub(super) fn checked(bytes: Bytes, shape: &[usize], cast: Cast, rounds: bool) -> Result<Self, BoxError> {
        let is_rounded = rounds && !cast.always_fits();
        if is_rounded {
            cast.check_range(&bytes)?;
        } else {
            cast.check(&bytes)?;
        }
        Ok(Self { bytes, shape: SmallVec::from_slice(shape), cast, is_rounded })
    }

    /// The stored values as `dtype`, as with [`AnyArray::cast`](crate::AnyArray::cast).
    pub fn cast_to(self, dtype: DType) -> Result<Self> {
        if dtype == self.dtype() { Ok(self) } else { self.delivered_as(dtype, false) }
    }

    /// The stored values as `dtype`, as with [`AnyArray::cast_rounded`](crate::AnyArray::cast_rounded).
    pub fn cast_rounded_to(self, dtype: DType) -> Result<Self> {
        self.delivered_as(dtype, true)
    }

    fn delivered_as(self, to: DType, rounds: bool) -> Result<Self> {
        Self::checked(self.bytes, &self.shape, Cast { to, ..self.cast }, rounds)
            .map_err(|cause| Error::new(ErrorKind::Sample, cause))
    }

    /// The length of each axis. A row of a one-dimensional array has none.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The element type.
    pub fn dtype(&self) -> DType {
        self.cast.to
    }

    /// The same row with its type named. It is an error if that type is not `E`.
    #[inline]
    pub fn typed<E: Element>(self) -> Result<Row<E>> {
        check_type::<E>(self.cast.to).map_err(Error::argument)?;
        Ok(Row { row: self, element: PhantomData })
    }

    /// Writes the values into `out`, which has room for exactly that many of type `E`.
    #[inline]
    fn write_as<E: Element>(&self, out: &mut [E]) -> Result<(), BoxError> {
        assert_eq!(self.cast.to, E::DTYPE);
        // SAFETY: the slice covers exactly `out`, and elements have no padding. Any bytes are a valid
        // element except for `bool`, for which a `Cast` never copies and writes only 0 or 1.
        let bytes = unsafe { std::slice::from_raw_parts_mut(out.as_mut_ptr().cast(), size_of_val(out)) };
        self.write_bytes(bytes)
    }

    #[inline]
    fn write_bytes(&self, out: &mut [u8]) -> Result<(), BoxError> {
        if self.is_rounded {
            self.cast.round(&self.bytes, out)
        } else {
            Ok(self.cast.apply(&self.bytes, out)?)
        }
    }

    /// A device only makes exact casts, so a rounded row is sent to it as a computed one is.
    #[inline]
    fn stored(&self) -> Option<StoredRow<'_>> {
        (!self.is_rounded).then(|| StoredRow::Values {
            bytes: &self.bytes,
            dtype: self.cast.from,
            may_be_computed: false,
        })
    }
}

impl SingleColumn for AnyRow {
    type Element = AnyElement;

    #[inline]
    fn spec(&self, _: &mut Scratch) -> Result<ColumnSpec, BoxError> {
        Ok(ColumnSpec::new(self.dtype(), &self.shape))
    }

    #[inline]
    fn write_row(&self, row: &mut [u8], _: &mut Scratch) -> Result<(), BoxError> {
        self.write_bytes(row)
    }

    #[inline]
    fn stored_row(&self) -> Result<Option<StoredRow<'_>>, BoxError> {
        Ok(self.stored())
    }
}

single_column_sample!([] AnyRow => AnyElement);

impl ListItem for AnyRow {}

impl fmt::Debug for AnyRow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Row({} {:?})", self.dtype(), self.shape())
    }
}

/// A row of an [`Array`](crate::Array): a view of the file, copied once, straight into the batch.
#[derive(Clone)]
pub struct Row<E> {
    /// Its type is `E`.
    row: AnyRow,
    element: PhantomData<E>,
}

impl<E: Element> Row<E> {
    /// The length of each axis. A row of a one-dimensional array has none.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.row.shape()
    }

    /// The stored values as `T`, as with [`AnyArray::cast`](crate::AnyArray::cast).
    pub fn cast<T: Element>(self) -> Result<Row<T>> {
        self.row.cast_to(T::DTYPE)?.typed()
    }

    /// The stored values as `T`, as with [`AnyArray::cast_rounded`](crate::AnyArray::cast_rounded).
    pub fn cast_rounded<T: Element>(self) -> Result<Row<T>> {
        self.row.cast_rounded_to(T::DTYPE)?.typed()
    }

    /// The values in row-major order: borrowed from the file if they are aligned there and need no cast.
    pub fn values(&self) -> Cow<'_, [E]> {
        match bytemuck::checked::try_cast_slice(&self.row.bytes) {
            Ok(values) if self.row.cast.is_copy() => Cow::Borrowed(values),
            _ => {
                let mut values = vec![E::default(); self.shape().iter().product()];
                self.row.write_as(&mut values).expect(CHECKED);
                Cow::Owned(values)
            }
        }
    }

    /// The value of a row that has exactly one, such as a label.
    #[inline]
    pub fn item(&self) -> Option<E> {
        (self.row.bytes.len() == self.row.cast.from.size()).then(|| {
            let mut value = [E::default()];
            self.row.write_as(&mut value).expect(CHECKED);
            value[0]
        })
    }
}

const CHECKED: &str = "the cast was checked when the row was made";

impl Row<u8> {
    /// The values as shared bytes, with no copy unless they need a cast: for `Image::from_pixels`, say.
    #[inline]
    pub fn into_bytes(self) -> Bytes {
        if self.row.cast.is_copy() { self.row.bytes } else { self.values().into_owned().into() }
    }
}

impl<E: Element> Field for Row<E> {
    type Element = E;
    const WRITES_WHOLE_ROW: bool = true;

    #[inline]
    fn shape(&self) -> impl AsRef<[usize]> {
        self.row.shape()
    }

    #[inline]
    fn write(&self, row: &mut [E], _: &mut Scratch) -> Result<(), BoxError> {
        self.row.write_as(row)
    }

    #[inline]
    fn stored_values(&self) -> Option<StoredRow<'_>> {
        self.row.stored()
    }
}

impl<E> fmt::Debug for Row<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.row.fmt(f)
    }
}

/// The same row, with its type known only at run time.
#[inline]
pub fn untyped<E>(row: Row<E>) -> AnyRow {
    row.row
}

#[inline]
pub(super) fn check_type<E: Element>(found: DType) -> Result<(), String> {
    let wanted = E::DTYPE;
    if found == wanted {
        return Ok(());
    }
    let method = if (Cast { from: found, to: wanted }).may_round() { "cast_rounded" } else { "cast" };
    Err(format!("it holds {found}, not {wanted}; open it as {found} and call `.{method}::<{wanted}>()`"))
}
