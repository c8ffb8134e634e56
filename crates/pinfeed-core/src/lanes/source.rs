//! What a source of a resumable stream implements.

use std::ops::Range;

use crate::BoxError;
use crate::rng::GAMMA;

/// Records that are read in sequence from parts, such as files, and can be read again from any position.
///
/// A position is any number that grows through a part: a record's number, or its offset in bytes.
///
/// ```
/// # use pinfeed_core::{BoxError, Lanes, Part, PartReader, Positions, StreamSource};
/// struct Squares;
///
/// impl StreamSource for Squares {
///     type Item = u64;
///
///     fn parts(&self) -> Vec<Part> {
///         vec![Part::seekable(1000)]
///     }
///
///     fn open(&self, _: usize, positions: Positions) -> Result<PartReader<u64>, BoxError> {
///         Ok(Box::new(positions.range().map(|n| Ok((n, Ok(n * n))))))
///     }
/// }
///
/// let squares = Lanes::new(Squares);
/// ```
pub trait StreamSource: Send + Sync + 'static {
    /// What a record holds.
    type Item: Send + 'static;

    /// Its parts, which are the same on every rank and in every run.
    fn parts(&self) -> Vec<Part>;

    /// The records of `part` at `positions`, in order. Any others that it gives are passed over.
    fn open(&self, part: usize, positions: Positions) -> Result<PartReader<Self::Item>, BoxError>;

    /// What messages call a record, such as its file and line.
    fn name(&self, part: usize, position: u64) -> Option<String> {
        let _ = (part, position);
        None
    }

    /// A hash of the data, so that a state from other data with the same parts is refused.
    fn fingerprint(&self) -> Option<u64> {
        None
    }

    /// How many positions are worth a seek. A shuffle cuts the parts no finer.
    fn grain(&self) -> u64 {
        1
    }
}

/// Records with their positions. The inner error is one bad record, and follows the fault policy. The outer one
/// means that the rest of the part cannot be read, which no policy forgives.
pub type PartReader<T> = Box<dyn Iterator<Item = Result<(u64, Result<T, BoxError>), BoxError>> + Send>;

/// One part of a [`StreamSource`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub(super) size: u64,
    pub(super) is_seekable: bool,
}

impl Part {
    /// A part whose positions are below `len`, and which can be opened at any of them. Lanes get ranges of it.
    pub fn seekable(len: u64) -> Self {
        Self { size: len, is_seekable: true }
    }

    /// A part that can only be read from its start, and whose positions number its records. `size` is in proportion
    /// to how much it holds. Where lanes share it, each goes through all of it and keeps its own records.
    pub fn sequential(size: u64) -> Self {
        Self { size: size.max(1), is_seekable: false }
    }
}

/// The positions of a part that one lane wants.
#[derive(Clone, Debug)]
pub struct Positions {
    pub(super) range: Range<u64>,
    /// Of a sequential part, the positions whose hash is in here.
    pub(super) hashes: Range<u64>,
}

impl Positions {
    pub(super) const HASHES: u64 = 1 << 32;

    /// All of them are in this range. Of a seekable part they are the whole range.
    pub fn range(&self) -> Range<u64> {
        self.range.clone()
    }

    /// Whether `position` is one of them.
    #[inline]
    pub fn contains(&self, position: u64) -> bool {
        // Multiples of the golden ratio spread any run of positions evenly over the lanes.
        self.range.contains(&position) && self.hashes.contains(&(position.wrapping_mul(GAMMA) >> 32))
    }

    /// The share of the range's records that they are.
    pub fn share(&self) -> f64 {
        (self.hashes.end - self.hashes.start) as f64 / Self::HASHES as f64
    }
}
