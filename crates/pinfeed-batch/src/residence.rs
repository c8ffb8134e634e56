//! Arrays that stay on the device, and the records that stand for their rows in a slot.
//!
//! A sample of such an array is still a view of the host's copy. Its address there gives its place on the
//! device, so rows find their way through any combinator or closure that passes them on.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bytemuck::{Pod, Zeroable};

use crate::error::Mistake;
use crate::{BoxError, DType};

/// Bytes that stay where they are for as long as a clone lives.
pub type SharedBytes = Arc<dyn AsRef<[u8]> + Send + Sync>;

/// An array of a data set, which a resident loader can keep on its devices.
#[derive(Clone)]
pub struct StoredArray {
    /// The same for all data sets that share these bytes, and for no others.
    pub id: usize,
    /// For messages.
    pub name: String,
    /// The length of what `load` gives.
    pub bytes: u64,
    /// Brings it into the host's memory. From then on the data set's rows are views of the result.
    pub load: Arc<dyn Fn() -> Result<SharedBytes, BoxError> + Send + Sync>,
}

/// A sample's row of one column, as a part of a stored array.
pub enum StoredRow<'a> {
    /// Values in row-major order, each of which fits the column's type exactly.
    Values {
        /// The values as they are stored.
        bytes: &'a [u8],
        /// Their type.
        dtype: DType,
        /// Whether the sample may just as well have been computed, and is then sent as it is.
        may_be_computed: bool,
    },
    /// A picture that is cropped, padded and flipped.
    Window(StoredWindow<'a>),
}

/// What a picture shows of stored u8 pixels. All else of it is black.
pub struct StoredWindow<'a> {
    /// The whole stored picture.
    pub pixels: &'a [u8],
    /// The rows and the columns of the result in which any of it shows.
    pub shown: [Range<usize>; 2],
    /// The place in `pixels` of the value at the top left of those, in the first channel.
    pub first: usize,
    /// From a value to that of the next row, column and channel.
    pub steps: [isize; 3],
}

/// The kernel's `Window`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct WindowRecord {
    first: u64,
    steps: [i32; 4],
    shown: [[u16; 2]; 2],
}

/// The arrays of one loader. They lie end to end on each device.
pub struct Residence {
    arrays: Vec<StoredArray>,
    /// In the order of their addresses, with none inside another.
    pieces: OnceLock<Vec<Piece>>,
}

struct Piece {
    bytes: SharedBytes,
    addresses: Range<usize>,
    /// Where it starts on the device.
    offset: u64,
}

/// Pieces start on a multiple of this, so that values are as well aligned there as within their array.
const ALIGNMENT: u64 = 256;

impl Residence {
    /// `None` if there are no arrays.
    pub fn new(mut arrays: Vec<StoredArray>) -> Option<Self> {
        arrays.sort_by_key(|array| array.id);
        arrays.dedup_by_key(|array| array.id);
        (!arrays.is_empty()).then(|| Self { arrays, pieces: OnceLock::new() })
    }

    /// The most that they take on a device. Nothing is read to tell this.
    pub fn bytes(&self) -> u64 {
        self.arrays.iter().fold(0, |sum, array| sum.saturating_add(array.bytes.next_multiple_of(ALIGNMENT)))
    }

    /// The name of the largest.
    pub fn largest(&self) -> &str {
        self.arrays.iter().max_by_key(|array| array.bytes).map_or("", |array| &array.name)
    }

    /// Brings the arrays into the host's memory, and gives each with its offset on a device.
    pub fn load(&self) -> Result<Vec<(u64, SharedBytes)>, BoxError> {
        if self.pieces.get().is_none() {
            let loaded = self.arrays.iter().map(|array| (array.load)()).collect::<Result<_, _>>()?;
            let _ = self.pieces.set(arrange(loaded));
        }
        Ok(self.pieces.wait().iter().map(|piece| (piece.offset, piece.bytes.clone())).collect())
    }

    /// Where `bytes` are on a device, if they are part of an array.
    #[inline]
    pub(crate) fn offset_of(&self, bytes: &[u8]) -> Option<u64> {
        if bytes.is_empty() {
            return Some(0);
        }
        let (pieces, wanted) = (self.pieces.get()?, addresses_of(bytes));
        let piece = pieces[..pieces.partition_point(|piece| piece.addresses.start <= wanted.start)].last()?;
        (wanted.end <= piece.addresses.end)
            .then(|| piece.offset + (wanted.start - piece.addresses.start) as u64)
    }

    /// The kernel's record of a row: its offset, and then a byte that is one more than the number of its type.
    #[inline]
    pub(crate) fn row_record(&self, bytes: &[u8], dtype: DType) -> Result<u64, Mistake> {
        Ok(self.offset_of(bytes).ok_or_else(|| not_resident("an array's row"))? << 8 | (dtype as u64 + 1))
    }

    #[inline]
    pub(crate) fn window_record(&self, window: &StoredWindow<'_>) -> Result<WindowRecord, Mistake> {
        let start = self.offset_of(window.pixels).ok_or_else(|| not_resident("a picture"))?;
        let ends = window.shown.clone().map(|range| [range.start, range.end]);
        if window.pixels.len() > i32::MAX as usize || ends.iter().any(|ends| ends[1] > u16::MAX.into()) {
            return Err(Mistake("a resident picture may have 65,535 pixels a side, and 2 GiB".into()));
        }
        let [row, column, channel] = window.steps.map(|step| step as i32);
        let shown = ends.map(|ends| ends.map(|end| end as u16));
        Ok(WindowRecord { first: start + window.first as u64, steps: [row, column, channel, 0], shown })
    }
}

fn arrange(mut loaded: Vec<SharedBytes>) -> Vec<Piece> {
    let addresses = |bytes: &SharedBytes| addresses_of((**bytes).as_ref());
    loaded.sort_by_key(|bytes| (addresses(bytes).start, std::cmp::Reverse(addresses(bytes).end)));
    let (mut pieces, mut end) = (Vec::<Piece>::new(), 0);
    for bytes in loaded {
        let addresses = addresses(&bytes);
        if !addresses.is_empty() && pieces.last().is_none_or(|last| last.addresses.end < addresses.end) {
            let offset = end;
            end += (addresses.len() as u64).next_multiple_of(ALIGNMENT);
            pieces.push(Piece { bytes, addresses, offset });
        }
    }
    pieces
}

#[inline]
fn addresses_of(bytes: &[u8]) -> Range<usize> {
    bytes.as_ptr().addr()..bytes.as_ptr().addr() + bytes.len()
}

#[cold]
fn not_resident(what: &str) -> Mistake {
    Mistake(format!(
        "{what} is not a view of the data set's arrays, so `resident(true)` cannot make it on the device; \
         pass rows on as they are, or leave `resident` out"
    ))
}
