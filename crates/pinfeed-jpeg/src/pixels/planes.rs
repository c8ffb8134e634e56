//! The samples of Y, Cb and Cr for a band of rows.

use crate::{
    crop::Crop,
    header::{Component, Frame},
    kernels::{Block, InstructionSet, SLOTS},
};

/// Lines are read and upsampled in whole multiples of this many samples, so that no loop has a slow tail.
pub const GROUP: usize = 32;
/// The size that a band aims at: it should stay in a core's second-level cache.
const BAND_BYTES: usize = 256 << 10;
/// Lanes idle at the end of each band, so even a very wide one has this many rows.
const MIN_BAND_ROWS: usize = 8;

/// Where one component lies within a row of MCUs.
#[derive(Clone, Copy, Default)]
struct Plane {
    offset: usize,
    stride: usize,
    lines: u32,
}

/// Where one block of an MCU goes.
#[derive(Clone, Copy)]
struct BlockPlace {
    quantisation: Block,
    /// Its place in the first MCU of a row, and what each further MCU adds.
    offset: usize,
    advance: usize,
    stride: usize,
    side: usize,
}

/// A ring of rows of MCUs, as wide as the crop: one band, and the last row of the band before.
#[derive(Default)]
pub struct Planes {
    samples: Vec<u8>,
    planes: [Plane; 3],
    places: Vec<BlockPlace>,
    row_bytes: usize,
    ring_rows: usize,
}

impl Planes {
    /// Makes room for `crop`, and returns the rows in a band.
    pub fn prepare(&mut self, frame: &Frame, crop: &Crop) -> usize {
        self.places.clear();
        self.row_bytes = 0;
        for (number, component) in frame.components().iter().enumerate() {
            let Component { across, down, side, .. } = *component;
            let (start, advance) = (self.row_bytes, side * across);
            let stride = advance * crop.columns.len();
            let mut quantisation = Block::ZERO;
            for (k, slot) in SLOTS.into_iter().enumerate() {
                quantisation.0[slot] = component.step(k) as i16;
            }
            self.places.extend((0..across * down).map(|block| {
                let offset = start + block / across * side * stride + block % across * side;
                BlockPlace { quantisation, offset, advance, stride, side }
            }));
            self.planes[number] = Plane { offset: start, stride, lines: (side * down) as u32 };
            self.row_bytes += side * down * stride;
        }
        let most = (BAND_BYTES / self.row_bytes).max(MIN_BAND_ROWS);
        // Bands of equal size, each of which gives every lane as many rows.
        let for_lanes = crop.rows.len().div_ceil(crop.rows.len().div_ceil(most)).next_multiple_of(4);
        let band_rows = if frame.is_plain() { for_lanes } else { 1 };
        self.ring_rows = band_rows + 1;
        let len = self.ring_rows * self.row_bytes + GROUP;
        if self.samples.len() < len {
            self.samples.resize(len, 0);
        }
        band_rows
    }

    /// Turns whole MCUs into samples, from the crop's `column` on, and leaves their blocks zero.
    #[inline(always)]
    pub fn take_blocks(&mut self, set: InstructionSet, row: usize, column: usize, blocks: &mut [Block]) {
        let samples = &mut self.samples[row % self.ring_rows * self.row_bytes..];
        for (column, mcu) in (column..).zip(blocks.chunks_exact_mut(self.places.len())) {
            for (block, place) in mcu.iter_mut().zip(&self.places) {
                let samples = &mut samples[place.offset + column * place.advance..];
                match place.side {
                    8 => set.inverse_dct(block, &place.quantisation, samples, place.stride),
                    side => set.reduced_dct(side, block, &place.quantisation, samples, place.stride),
                }
                *block = Block::ZERO;
            }
        }
    }

    /// A component's line `y`, from the crop's first MCU on. At least [`GROUP`] bytes follow its end.
    #[inline(always)]
    pub(super) fn line(&self, component: usize, y: usize) -> &[u8] {
        let Plane { offset, stride, lines } = self.planes[component];
        let (row, line) = (y as u32 / lines, y as u32 % lines);
        &self.samples
            [(row % self.ring_rows as u32) as usize * self.row_bytes + offset + line as usize * stride..]
    }
}
