//! An image file's content, whose header is parsed once and which is hashed at most once.

use std::sync::OnceLock;

use pinfeed_core::BoxError;
use pinfeed_files::{Bytes, identify_impostor};
use pinfeed_jpeg::Jpeg;

use super::directory;
use super::library::Format;
use crate::extension::Key;

type JpegHeader<'a> = Option<Jpeg<'a>>;

self_cell::self_cell!(
    struct Parsed {
        owner: Bytes,
        #[covariant]
        dependent: JpegHeader,
    }
);

pub struct EncodedFile {
    parsed: Parsed,
    pub format: Format,
    /// The key of the stamp that it was read under, if the cache is to know it by that.
    pub alias: Option<Key>,
    key: OnceLock<Key>,
}

impl EncodedFile {
    pub fn new(bytes: Bytes, alias: Option<Key>) -> Result<Self, BoxError> {
        let unknown = "the file is not a JPEG, PNG, WebP, BMP, GIF, TIFF or PNM image";
        let format = Format::of(&bytes).ok_or_else(|| identify_impostor(&bytes).unwrap_or(unknown))?;
        let parsed =
            Parsed::try_new(bytes, |bytes| (format == Format::JPEG).then(|| Jpeg::parse(bytes)).transpose())?;
        Ok(Self { parsed, format, alias, key: OnceLock::new() })
    }

    pub fn bytes(&self) -> &[u8] {
        self.parsed.borrow_owner()
    }

    pub fn jpeg(&self) -> Option<&Jpeg<'_>> {
        self.parsed.borrow_dependent().as_ref()
    }

    /// The header of a JPEG that our own decoder reads.
    pub fn seekable(&self) -> Option<&Jpeg<'_>> {
        self.jpeg().filter(|jpeg| jpeg.is_supported())
    }

    /// The most that our own decoder allocates: a copy of the scan and 12 bytes an MCU, in vectors that double.
    pub fn seeking_bytes(&self) -> usize {
        2 * (self.bytes().len() + self.jpeg().map_or(0, |jpeg| 12 * jpeg.mcu_rows() * jpeg.mcu_columns()))
    }

    pub fn key(&self) -> Key {
        *self.key.get_or_init(|| Key::of(self.bytes()))
    }

    pub fn width_and_height(&self) -> Result<(u32, u32), BoxError> {
        match self.jpeg() {
            Some(jpeg) => Ok((jpeg.width(), jpeg.height())),
            None => self.format.width_and_height(self.bytes()),
        }
    }

    /// From 1, which is upright, to 8. Metadata that is absent or damaged says nothing, which is 1.
    pub fn orientation(&self) -> u8 {
        let orientation = match self.jpeg() {
            Some(jpeg) => jpeg.exif().and_then(directory::orientation),
            None => self.format.orientation(self.bytes()),
        };
        orientation.unwrap_or(1)
    }
}
