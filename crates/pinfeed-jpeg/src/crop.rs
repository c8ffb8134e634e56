//! The MCUs that a region depends on.

use std::ops::Range;

use crate::{Error, Region, header::Frame};

/// A region known to lie inside its picture, and the MCUs that its pixels depend on.
pub(crate) struct Crop {
    pub x: Range<usize>,
    pub y: Range<usize>,
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

impl Crop {
    pub fn new(frame: &Frame, region: Region, output: &[u8]) -> Result<Self, Error> {
        let outside = || Error::BadRegion { region, width: frame.width as u32, height: frame.height as u32 };
        let x = span(region.x, region.width, frame.width).ok_or_else(outside)?;
        let y = span(region.y, region.height, frame.height).ok_or_else(outside)?;
        if output.len() != region.rgb_len() {
            return Err(Error::BadOutput { needed: region.rgb_len(), given: output.len() });
        }
        let stretches = || frame.components().iter().map(|component| component.stretch);
        let columns =
            mcus_under(&x, frame.mcu_width, stretches().any(|(across, _)| across == 2), frame.width);
        let rows = mcus_under(&y, frame.mcu_height, stretches().any(|(_, down)| down == 2), frame.height);
        Ok(Self { x, y, columns, rows })
    }
}

fn span(start: u32, len: u32, limit: usize) -> Option<Range<usize>> {
    let end = start.checked_add(len)? as usize;
    (len > 0 && end <= limit).then_some(start as usize..end)
}

fn mcus_under(pixels: &Range<usize>, side: usize, is_halved: bool, limit: usize) -> Range<usize> {
    // Along an axis with halved chroma, a pixel also draws on its nearer neighbour's sample.
    let margin = usize::from(is_halved);
    pixels.start.saturating_sub(margin) / side..(pixels.end + margin).min(limit).div_ceil(side)
}
