//! A file's marker segments.

mod frame;
mod script;
mod segments;
mod tidy;

pub(crate) use frame::{Component, Frame};
pub(crate) use script::{Part, ScanHeader};
pub(crate) use segments::CodeSpec;
pub use tidy::check_and_tidy;

use crate::{Error, Region};
use segments::{LOSSLESS, Segments};

/// A JPEG file whose header has been read.
#[derive(Clone)]
pub struct Jpeg<'a> {
    width: u32,
    height: u32,
    exif: Option<&'a [u8]>,
    components: &'a [[u8; 3]],
    process: u8,
    precision: u8,
    /// The frame, or what puts the file beyond this decoder.
    frame: Result<Frame<'a>, &'static str>,
}

impl<'a> Jpeg<'a> {
    /// Reads the header of any kind of JPEG. It allocates nothing and does not look at the scan.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let segments = Segments::read(bytes)?;
        let frame = match Frame::new(bytes, &segments) {
            Ok(frame) => Ok(frame),
            Err(Error::Unsupported(kind)) => Err(kind),
            Err(error) => return Err(error),
        };
        let Segments { width, height, exif, components, process, precision, .. } = segments;
        Ok(Self { width: width.into(), height: height.into(), exif, components, process, precision, frame })
    }

    /// The width in pixels, from 1 to 65,535.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The height in pixels, from 1 to 65,535.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// The same file at a half, a quarter or an eighth of its sides, rounded up, if `halvings` is 1, 2 or 3 and the
    /// file is supported. That is far less work than the whole, and its pixels are libjpeg-turbo's at that scale.
    pub fn reduced(&self, halvings: u32) -> Option<Self> {
        let frame =
            self.frame.clone().ok().filter(|frame| halvings <= 3 && frame.reduction << halvings <= 8)?;
        let frame = (0..halvings).fold(frame, |frame, _| frame.halved());
        Some(Self { width: frame.width as u32, height: frame.height as u32, frame: Ok(frame), ..*self })
    }

    /// The region that covers the picture.
    pub fn whole(&self) -> Region {
        Region { x: 0, y: 0, width: self.width, height: self.height }
    }

    /// The first EXIF block, from its TIFF header (`II` or `MM`) on.
    pub fn exif(&self) -> Option<&'a [u8]> {
        self.exif
    }

    /// Each component's sampling factors, across and down.
    pub fn sampling_factors(&self) -> impl Iterator<Item = (u8, u8)> {
        self.components.iter().map(|&[_, factors, _]| (factors >> 4, factors & 15))
    }

    /// The bits of a sample, which are nearly always 8.
    pub fn precision(&self) -> u8 {
        self.precision
    }

    /// `"arithmetic-coded"` or `"hierarchical"`, for a file that is either.
    pub fn rare_process(&self) -> Option<&'static str> {
        match self.process {
            ..=LOSSLESS => None,
            0xC9..=0xCB => Some("arithmetic-coded"),
            _ => Some("hierarchical"),
        }
    }

    /// Whether a [`Decoder`](crate::Decoder) reads this kind of JPEG. If not, it needs another decoder.
    pub fn is_supported(&self) -> bool {
        self.frame.is_ok()
    }

    /// The rows of MCUs, or 0 if the file is not supported.
    pub fn mcu_rows(&self) -> usize {
        self.frame.as_ref().map_or(0, |frame| frame.rows)
    }

    /// The MCUs in a row, or 0 if the file is not supported.
    pub fn mcu_columns(&self) -> usize {
        self.frame.as_ref().map_or(0, |frame| frame.columns)
    }

    pub(crate) fn frame(&self) -> Result<&Frame<'a>, Error> {
        self.frame.as_ref().map_err(|kind| Error::Unsupported(kind))
    }
}

impl std::fmt::Debug for Jpeg<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Jpeg")
            .field("width", &self.width)
            .field("height", &self.height)
            .field("unsupported", &self.frame.as_ref().err())
            .finish_non_exhaustive()
    }
}
