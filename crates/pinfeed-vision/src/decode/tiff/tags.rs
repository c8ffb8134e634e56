//! The tags that say how a TIFF's pixels are stored.

use std::fmt::Display;

use pinfeed_core::BoxError;

use crate::decode::directory::{Directory, Field};
use crate::decode::failure;

pub const SUBFILE_TYPE: usize = 254;
pub const WIDTH: usize = 256;
pub const HEIGHT: usize = 257;
pub const BITS: usize = 258;
pub const COMPRESSION: usize = 259;
pub const PHOTOMETRIC: usize = 262;
pub const FILL_ORDER: usize = 266;
pub const DESCRIPTION: usize = 270;
pub const STRIP_OFFSETS: usize = 273;
pub const BANDS: usize = 277;
pub const ROWS_PER_STRIP: usize = 278;
pub const STRIP_LENGTHS: usize = 279;
pub const PLANAR: usize = 284;
pub const GROUP_3_OPTIONS: usize = 292;
pub const PREDICTOR: usize = 317;
pub const COLOUR_MAP: usize = 320;
pub const TILE_WIDTH: usize = 322;
pub const TILE_HEIGHT: usize = 323;
pub const TILE_OFFSETS: usize = 324;
pub const TILE_LENGTHS: usize = 325;
pub const EXTRA_BANDS: usize = 338;
pub const SAMPLE_FORMAT: usize = 339;
pub const JPEG_TABLES: usize = 347;
pub const CHROMA_SAMPLING: usize = 530;
/// The slices of a volume.
const SLICES: usize = 32997;
/// GDAL's value for pixels that have none, as text.
pub const NO_DATA: usize = 42113;

/// The value of [`PHOTOMETRIC`] for luma and chroma.
pub const YCBCR: usize = 6;

/// The cure for a stack that is stored in any other way.
pub const BY_PAGES: &str = "with a page for each slice";

/// A directory that is whole.
#[derive(Clone, Copy)]
pub struct Tags<'a>(pub Directory<'a>);

impl<'a> Tags<'a> {
    pub fn first(file: &'a [u8]) -> Result<Self, BoxError> {
        Self::whole(Directory::first(file))
    }

    pub fn next(self) -> Result<Option<Self>, BoxError> {
        self.0.link().filter(|&offset| offset > 0).map(|offset| Self::whole(self.0.at(offset))).transpose()
    }

    fn whole(directory: Option<Directory<'a>>) -> Result<Self, BoxError> {
        let whole = directory.filter(|directory| directory.link().is_some());
        whole.map(Self).ok_or_else(|| damaged("it ends before its list of tags does"))
    }

    /// It is an error if the values are not all in the file.
    pub fn field(self, tag: usize) -> Result<Option<Field>, BoxError> {
        match self.0.field(tag) {
            Some(field) if field.bytes(self.0.file).is_none() => {
                Err(damaged(format!("its tag {tag} claims {} values past its end", field.count)))
            }
            field => Ok(field.filter(|field| field.count > 0)),
        }
    }

    pub fn bytes(self, tag: usize) -> Result<Option<&'a [u8]>, BoxError> {
        Ok(self.field(tag)?.and_then(|field| field.bytes(self.0.file)))
    }

    /// The tag's first value.
    pub fn number(self, tag: usize) -> Result<Option<usize>, BoxError> {
        let first = |field: Field| field.value(self.0.file, 0).filter(|&value| value <= u32::MAX as usize);
        let no_number = || damaged(format!("its tag {tag} is no number of 32 bits"));
        self.field(tag)?.map(|field| first(field).ok_or_else(no_number)).transpose()
    }

    /// A size, which is not 0.
    pub fn size(self, tag: usize, default: Option<usize>) -> Result<usize, BoxError> {
        let size = self.number(tag)?.or(default).filter(|&size| size > 0);
        size.ok_or_else(|| damaged(format!("its tag {tag} is missing or 0")))
    }

    /// Refuses a page of several slices.
    pub fn check_is_flat(self) -> Result<(), BoxError> {
        if self.number(SLICES)? > Some(1) { Err(unread("is a volume in one page", BY_PAGES)) } else { Ok(()) }
    }

    /// Whether the tag's first `count` values, or as many as it has, are equal.
    pub fn is_uniform(self, tag: usize, count: usize) -> Result<bool, BoxError> {
        let Some(field) = self.field(tag)? else { return Ok(true) };
        let value = |place| field.value(self.0.file, place);
        Ok((1..field.count.min(count)).all(|place| value(place) == value(0)))
    }
}

pub fn damaged(cause: impl Display) -> BoxError {
    failure::damaged("TIFF", cause)
}

/// The error for a sound file that has `what`.
pub fn unread(what: impl Display, cure: &str) -> BoxError {
    format!("the TIFF {what}, which cannot be decoded; save it again {cure}").into()
}
