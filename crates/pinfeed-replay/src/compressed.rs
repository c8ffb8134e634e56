//! Arrays that the actor compresses, and the loader's workers expand straight into the batch.

use std::cell::RefCell;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use pinfeed_core::internal::{ColumnSpec, ListItem, SingleColumn, single_column_sample};
use pinfeed_core::{BoxError, Element, Error, Result, Scratch};
use smallvec::SmallVec;

use crate::lz4;

#[derive(Clone, Copy, Debug)]
enum Codec {
    Lz4,
    #[cfg(feature = "zstd")]
    Zstd,
}

/// An array of numbers that is kept compressed, and arrives in the batch as it was.
///
/// A clone shares the bytes, so an observation that ends one transition and starts the next is
/// compressed and stored once.
///
/// ```
/// # use pinfeed_replay::Compressed;
/// let frames = Compressed::lz4(&[7_u8; 4 * 84 * 84], [4, 84, 84])?;
/// assert!(frames.stored_bytes() < 200);
/// # Ok::<(), pinfeed_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Compressed<E> {
    bytes: Arc<[u8]>,
    shape: SmallVec<[usize; 4]>,
    codec: Codec,
    element: PhantomData<E>,
}

thread_local! {
    /// Where a codec writes, so that only the bytes that it used are allocated.
    static OUTPUT: RefCell<Vec<u8>> = RefCell::default();
}

impl<E: Element> Compressed<E> {
    /// Compresses `elements`, which hold `shape` in row-major order, with LZ4 on the calling thread.
    pub fn lz4(elements: &[E], shape: impl AsRef<[usize]>) -> Result<Self> {
        let bound = lz4_flex::block::get_maximum_output_size(size_of_val(elements));
        Self::new(elements, shape.as_ref(), Codec::Lz4, bound, |input, output| {
            Ok(lz4_flex::block::compress_into(input, output)?)
        })
    }

    /// Like [`lz4`](Self::lz4), with Zstandard at its level 1: smaller, and slower both ways.
    #[cfg(feature = "zstd")]
    pub fn zstd(elements: &[E], shape: impl AsRef<[usize]>) -> Result<Self> {
        use zstd::zstd_safe::{CCtx, compress_bound, get_error_name};
        thread_local! {
            static ENCODER: RefCell<CCtx<'static>> = RefCell::default();
        }
        let bound = compress_bound(size_of_val(elements));
        Self::new(elements, shape.as_ref(), Codec::Zstd, bound, |input, output| {
            Ok(ENCODER
                .with_borrow_mut(|encoder| encoder.compress(output, input, 1))
                .map_err(get_error_name)?)
        })
    }

    /// `compress` writes `bound` bytes at most, and returns how many.
    fn new(
        elements: &[E],
        shape: &[usize],
        codec: Codec,
        bound: usize,
        compress: impl FnOnce(&[u8], &mut [u8]) -> Result<usize, BoxError>,
    ) -> Result<Self> {
        let count = elements.len();
        if shape.iter().try_fold(1_usize, |product, &axis| product.checked_mul(axis)) != Some(count) {
            return Err(Error::argument(format!("{count} elements do not have the shape {shape:?}")));
        }
        let bytes = OUTPUT.with_borrow_mut(|output| {
            output.resize(bound.max(output.len()), 0);
            let used = compress(bytemuck::cast_slice(elements), output).map_err(Error::argument)?;
            Ok(Arc::from(&output[..used]))
        })?;
        Ok(Self { bytes, shape: shape.into(), codec, element: PhantomData })
    }

    /// The size after compression.
    pub fn stored_bytes(&self) -> usize {
        self.bytes.len()
    }

    /// The elements, for a `map` that changes them. A batch needs no such copy.
    pub fn to_vec(&self) -> Vec<E> {
        let len = self.shape.iter().product::<usize>() * size_of::<E>();
        // As `u64`s, which are aligned for any element.
        let mut words = vec![0_u64; len.div_ceil(size_of::<u64>())];
        let bytes = &mut bytemuck::cast_slice_mut(&mut words)[..len];
        self.expand(bytes).expect("these bytes were compressed here");
        bytemuck::checked::cast_slice(bytes).to_vec()
    }

    fn expand(&self, row: &mut [u8]) -> Result<(), BoxError> {
        let filled = match self.codec {
            Codec::Lz4 => lz4::expand(&self.bytes, row).is_some(),
            #[cfg(feature = "zstd")]
            Codec::Zstd => {
                thread_local! {
                    static DECODER: RefCell<zstd::zstd_safe::DCtx<'static>> = RefCell::default();
                }
                DECODER.with_borrow_mut(|decoder| decoder.decompress(row, &self.bytes)) == Ok(row.len())
            }
        };
        if filled {
            Ok(())
        } else {
            Err(format!("{self:?} does not fill a row of {} bytes", row.len()).into())
        }
    }
}

impl<E: Element> SingleColumn for Compressed<E> {
    type Element = E;

    fn spec(&self, _: &mut Scratch) -> Result<ColumnSpec, BoxError> {
        Ok(ColumnSpec::new(E::DTYPE, &self.shape))
    }

    fn write_row(&self, row: &mut [u8], _: &mut Scratch) -> Result<(), BoxError> {
        self.expand(row)
    }
}

single_column_sample!([E: Element] Compressed<E> => E);

impl<E: Element> ListItem for Compressed<E> {}

impl<E: Element> fmt::Debug for Compressed<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Compressed({} {:?}, {} bytes of {:?})", E::DTYPE, self.shape, self.bytes.len(), self.codec)
    }
}
