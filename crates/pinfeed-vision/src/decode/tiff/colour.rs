//! A TIFF's values as 8-bit RGB, where its tags say what colours they stand for.

use std::fmt::Display;

use bytemuck::{Pod, pod_read_unaligned};
use pinfeed_core::internal::Cast;
use pinfeed_core::{BoxError, DType};
use pinfeed_files::zeroed;

use super::page::Page;
use super::tags::{self, Tags, damaged};
use crate::decode::canvas::Canvas;
use crate::decode::failure::CURE;
use crate::geometry::Window;
use crate::memory::with_memory;

/// Floats are levels from 0 to 1, which filters overshoot a little. One beyond this is on another scale.
const FLOAT_LEVELS: std::ops::RangeInclusive<f32> = -0.5..=1.5;

/// The values of [`tags::EXTRA_BANDS`] for alpha that the colours have been multiplied by, and for plain alpha.
const PREMULTIPLIED: usize = 1;
const ALPHA: usize = 2;

enum Colours {
    Grey { is_inverted: bool },
    Rgb,
    Palette(Vec<[u8; 3]>),
    Cmyk,
}

/// The whole first page.
pub fn rgb(file: &[u8]) -> Result<Vec<u8>, BoxError> {
    let tags = Tags::first(file)?;
    let page = Page::of(tags)?;
    let (dtype, extra) = (page.packing.dtype, tags.number(tags::EXTRA_BANDS)?);
    let colours = Colours::of(tags, &page, extra)?;
    let is_premultiplied = extra == Some(PREMULTIPLIED)
        && page.bands > colours.bands()
        && matches!(colours, Colours::Grey { .. } | Colours::Rgb);
    let (bands, window) =
        (colours.bands() + usize::from(is_premultiplied), Window::whole(page.height, page.width));

    let zeros = |len| with_memory(len, || zeroed(len))?;
    let mut values = zeros(window.pixels() * bands * dtype.size())?;
    page.read(file, 0, &mut Canvas::new(&mut values, &window, bands, true, Cast { from: dtype, to: dtype }))?;
    if matches!(colours, Colours::Rgb) && page.packing.bits == 8 && !is_premultiplied {
        return Ok(values);
    }
    let mut rgb = zeros(3 * window.pixels())?;
    let pixels = rgb.as_chunks_mut().0.iter_mut().zip(values.chunks_exact(bands * dtype.size()));
    let white = || ((1 << page.packing.bits) - 1) as u32;
    match dtype {
        DType::U8 => colours.paint::<u8>(pixels, white(), is_premultiplied),
        DType::U16 => colours.paint::<u16>(pixels, white(), is_premultiplied),
        _ => paint_floats(pixels, is_premultiplied)?,
    }
    Ok(rgb)
}

impl Colours {
    /// `extra` is the kind of the first band that is no colour.
    fn of(tags: Tags<'_>, page: &Page, extra: Option<usize>) -> Result<Self, BoxError> {
        let (bands, dtype) = (page.bands, page.packing.dtype);
        let photometric = tags.number(tags::PHOTOMETRIC)?;
        if !matches!((dtype, photometric), (DType::U8 | DType::U16, _) | (DType::F32, Some(2))) {
            return Err(no_picture(format!("holds {dtype} values, which have no agreed black and white")));
        }
        let colours = match photometric {
            Some(0 | 1) if bands > 2 || bands == 2 && !matches!(extra, Some(PREMULTIPLIED | ALPHA)) => {
                return Err(no_picture(format!(
                    "has {bands} bands, and does not say which are red, green and blue"
                )));
            }
            Some(code @ (0 | 1)) => Self::Grey { is_inverted: code == 0 },
            Some(2) => Self::Rgb,
            Some(3) => Self::Palette(palette(tags, page.packing.bits)?),
            Some(5) => Self::Cmyk,
            Some(tags::YCBCR) if page.compression.gives_rgb() => Self::Rgb,
            Some(tags::YCBCR) => return Err(no_picture("is YCbCr outside a JPEG")),
            Some(8..=10) => return Err(no_picture("has L*a*b* colours")),
            Some(code) => return Err(no_picture(format!("has photometric interpretation {code}"))),
            None => return Err(no_picture("does not say what colours its values stand for")),
        };
        if bands < colours.bands() {
            return Err(no_picture(format!("has {bands} bands, and its colours need {}", colours.bands())));
        }
        Ok(colours)
    }

    fn bands(&self) -> usize {
        match self {
            Self::Grey { .. } | Self::Palette(_) => 1,
            Self::Rgb => 3,
            Self::Cmyk => 4,
        }
    }

    /// Sets each pixel's RGB from its values, of which `white` is the highest.
    fn paint<'a, T: Pod + Into<u32>>(
        &self,
        pixels: impl Iterator<Item = (&'a mut [u8; 3], &'a [u8])>,
        white: u32,
        is_premultiplied: bool,
    ) {
        let levels: Vec<u8> = (0..=white).map(|value| ((255 * value + white / 2) / white) as u8).collect();
        for (rgb, pixel) in pixels {
            let value = |band| value_of::<T>(pixel, band).into();
            let straight = |band| match is_premultiplied {
                true => (value(band) * white).checked_div(value(self.bands())).unwrap_or(0).min(white),
                false => value(band),
            };
            let level = |value: u32| levels[value as usize];
            *rgb = match self {
                Self::Grey { is_inverted: false } => [level(straight(0)); 3],
                Self::Grey { is_inverted: true } => [level(white - straight(0)); 3],
                Self::Rgb => [0, 1, 2].map(|band| level(straight(band))),
                Self::Palette(colours) => colours[value(0) as usize],
                Self::Cmyk => {
                    let light = 1.0 - value(3) as f32 / white as f32;
                    [0, 1, 2].map(|band| level(((white - value(band)) as f32 * light) as u32))
                }
            };
        }
    }
}

fn paint_floats<'a>(
    pixels: impl Iterator<Item = (&'a mut [u8; 3], &'a [u8])>,
    is_premultiplied: bool,
) -> Result<(), BoxError> {
    for (rgb, pixel) in pixels {
        let alpha = if is_premultiplied { value_of(pixel, 3) } else { 1.0 };
        for (band, level) in rgb.iter_mut().enumerate() {
            let value: f32 = value_of(pixel, band);
            if !FLOAT_LEVELS.contains(&value) {
                return Err(no_picture(format!("holds the float {value}, where black is 0 and white is 1")));
            }
            // The cast clips.
            *level = if alpha > 0.0 { (value / alpha * 255.0).round() as u8 } else { 0 };
        }
    }
    Ok(())
}

#[inline]
fn value_of<T: Pod>(pixel: &[u8], band: usize) -> T {
    pod_read_unaligned(&pixel[band * size_of::<T>()..][..size_of::<T>()])
}

/// A colour for every index of so many `bits`.
fn palette(tags: Tags<'_>, bits: usize) -> Result<Vec<[u8; 3]>, BoxError> {
    let (map, count) = (tags.field(tags::COLOUR_MAP)?.filter(|map| map.count % 3 == 0), 1 << bits);
    let colour = |index| {
        let map = map.filter(|map| map.count >= 3 * count)?;
        let [red, green, blue] = [0, 1, 2].map(|band| map.value(tags.0.file, band * (map.count / 3) + index));
        Some([red?, green?, blue?])
    };
    let colours: Option<Vec<_>> = (0..count).map(colour).collect();
    let colours = colours.ok_or_else(|| damaged("its palette is missing or too short"))?;
    // Old writers store 8 bits, which as the 16 of the standard would be a palette of nothing but black.
    let shift = if colours.as_flattened().iter().all(|&level| level < 256) { 0 } else { 8 };
    Ok(colours.into_iter().map(|colour| colour.map(|level| (level >> shift) as u8)).collect())
}

fn no_picture(what: impl Display) -> BoxError {
    format!("the TIFF {what}; read its values with `Raster`, or {CURE}").into()
}
