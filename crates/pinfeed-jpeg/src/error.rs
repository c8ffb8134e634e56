//! Why a JPEG was not decoded.

use crate::Region;

/// Why a JPEG was not decoded. Rows are rows of MCUs, which are 8 or 16 pixels high.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes do not start as a JPEG does.
    #[error("the file is not a JPEG")]
    NotJpeg,
    /// The bytes end before the first scan starts.
    #[error("the JPEG ends inside its header")]
    CutHeader,
    /// The header breaks the format's rules, in the way given.
    #[error("the JPEG's header is damaged: {0}")]
    BadHeader(&'static str),
    /// The file is of a kind, given here, that needs another decoder.
    #[error("the seeking decoder does not read a JPEG that {0}")]
    Unsupported(&'static str),
    /// The scan ends before the picture is whole.
    #[error("the JPEG ends after {complete} of its {rows} rows")]
    CutScan {
        /// The rows that are whole.
        complete: usize,
        /// The rows that the header promises.
        rows: usize,
    },
    /// A file of several scans ends before they have covered the picture.
    #[error("the JPEG is cut short: some of its scans are missing")]
    MissingScans,
    /// The file has more scans than any encoder needs, each of which would cost a pass over the picture.
    #[error("the JPEG has more than 256 scans")]
    TooManyScans,
    /// The scan holds something that no encoder writes.
    #[error("the JPEG is damaged in or before row {row} of its {rows} rows: {cause}")]
    BadScan {
        /// The row, counted from 1, in which the damage showed.
        row: usize,
        /// The rows that the header promises.
        rows: usize,
        /// What was found there.
        cause: &'static str,
    },
    /// The index is malformed, or was learned from another file.
    #[error("the seek index does not belong to this JPEG")]
    BadIndex,
    /// The region is empty, or reaches outside the picture.
    #[error("the region {region} is empty or outside the JPEG's {width}x{height} pixels")]
    BadRegion {
        /// The region asked for.
        region: Region,
        /// The picture's width.
        width: u32,
        /// The picture's height.
        height: u32,
    },
    /// The output is not the size of the region.
    #[error("the region needs an output of {needed} bytes, not {given}")]
    BadOutput {
        /// Three bytes for each pixel of the region.
        needed: usize,
        /// The output's length.
        given: usize,
    },
}
